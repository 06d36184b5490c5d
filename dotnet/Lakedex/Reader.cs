using System.Collections;
using System.Data;
using System.Data.Common;
using System.Diagnostics.CodeAnalysis;
using Lakedex.Arrow;
using Lakedex.Interop;

namespace Lakedex;

/// <summary>The rows of an Arrow stream, of which it holds one batch at a time.</summary>
internal sealed class Reader : DbDataReader
{
    private readonly Session _session;
    private readonly Exported<ArrowArrayStream> _stream;
    private readonly CancellationToken _ofQuery;
    private readonly (string Name, Column Column)[] _columns;
    private Exported<ArrowArray>? _batch;
    private long _length;
    private long _row = -1;
    private bool _hadRows;
    private bool _closed;

    public unsafe Reader(Session session, Exported<ArrowArrayStream> stream, CancellationToken cancellationToken)
    {
        (_session, _stream, _ofQuery) = (session, stream, cancellationToken);
        using var schema = new Exported<ArrowSchema>();
        Errors.Check(Errors.OfErrno(stream.Pointer->GetSchema(stream.Pointer, schema.Pointer)), cancellationToken);
        _columns = Columns.ChildrenOf(schema.Pointer);
    }

    public override int Depth => 0;
    public override int FieldCount => _columns.Length;
    public override int RecordsAffected => -1;
    public override bool IsClosed => _closed;
    public override bool HasRows => _hadRows || Fetch(_ofQuery);
    public override object this[int ordinal] => GetValue(ordinal);
    public override object this[string name] => GetValue(GetOrdinal(name));

    public override bool Read() => Read(_ofQuery);

    public override Task<bool> ReadAsync(CancellationToken cancellationToken) => _row + 1 < _length
        ? base.ReadAsync(cancellationToken)
        : Task.Run(() => ReadUnderBoth(cancellationToken), cancellationToken);

    public override bool NextResult()
    {
        End();
        return false;
    }

    public override void Close()
    {
        End();
        _closed = true;
    }

    public override string GetName(int ordinal) => _columns[ordinal].Name;
    public override string GetDataTypeName(int ordinal) => _columns[ordinal].Column.SqlType;
    public override Type GetFieldType(int ordinal) => _columns[ordinal].Column.Type;

    [SuppressMessage("Usage", "CA2201", Justification = "IDataRecord's contract names this exception.")]
    public override int GetOrdinal(string name)
    {
        int exact = Array.FindIndex(_columns, column => column.Name == name);
        int found = exact >= 0
            ? exact
            : Array.FindIndex(_columns, column => column.Name.Equals(name, StringComparison.OrdinalIgnoreCase));
        return found >= 0 ? found : throw new IndexOutOfRangeException($"The result has no column '{name}'.");
    }

    public override DataTable GetSchemaTable()
    {
        var table = new DataTable("SchemaTable");
        table.Columns.Add(SchemaTableColumn.ColumnName, typeof(string));
        table.Columns.Add(SchemaTableColumn.ColumnOrdinal, typeof(int));
        table.Columns.Add(SchemaTableColumn.ColumnSize, typeof(int));
        table.Columns.Add(SchemaTableColumn.DataType, typeof(Type));
        table.Columns.Add("DataTypeName", typeof(string));
        table.Columns.Add(SchemaTableColumn.AllowDBNull, typeof(bool));
        for (int i = 0; i < FieldCount; i++)
        {
            table.Rows.Add(GetName(i), i, -1, GetFieldType(i), GetDataTypeName(i), true);
        }
        return table;
    }

    public override unsafe bool IsDBNull(int ordinal)
    {
        using var pin = new Pin(CurrentBatch());
        return _columns[ordinal].Column.IsNull(_batch!.Pointer->Children[ordinal], _row);
    }

    public override unsafe object GetValue(int ordinal)
    {
        using var pin = new Pin(CurrentBatch());
        return _columns[ordinal].Column.Read(_batch!.Pointer->Children[ordinal], _row) ?? DBNull.Value;
    }

    public override T GetFieldValue<T>(int ordinal) => GetValue(ordinal) switch
    {
        T value => value,
        DBNull when Nullable.GetUnderlyingType(typeof(T)) is not null => default!,
        DBNull => throw new InvalidCastException($"The column '{GetName(ordinal)}' is NULL here. Ask IsDBNull first."),
        object value => (T)Conversions.To(typeof(T), value)!,
    };

    public override int GetValues(object[] values)
    {
        int count = Math.Min(values.Length, FieldCount);
        for (int i = 0; i < count; i++)
        {
            values[i] = GetValue(i);
        }
        return count;
    }

    public override bool GetBoolean(int ordinal) => GetFieldValue<bool>(ordinal);
    public override byte GetByte(int ordinal) => GetFieldValue<byte>(ordinal);
    public override short GetInt16(int ordinal) => GetFieldValue<short>(ordinal);
    public override int GetInt32(int ordinal) => GetFieldValue<int>(ordinal);
    public override long GetInt64(int ordinal) => GetFieldValue<long>(ordinal);
    public override float GetFloat(int ordinal) => GetFieldValue<float>(ordinal);
    public override double GetDouble(int ordinal) => GetFieldValue<double>(ordinal);
    public override decimal GetDecimal(int ordinal) => GetFieldValue<decimal>(ordinal);
    public override DateTime GetDateTime(int ordinal) => GetFieldValue<DateTime>(ordinal);
    public override Guid GetGuid(int ordinal) => GetFieldValue<Guid>(ordinal);
    public override string GetString(int ordinal) => GetFieldValue<string>(ordinal);

    public override char GetChar(int ordinal) =>
        GetString(ordinal) is [char only] ? only : throw new InvalidCastException("The text is not one character.");

    public override long GetBytes(int ordinal, long dataOffset, byte[]? buffer, int bufferOffset, int length) =>
        CopyPart(GetFieldValue<byte[]>(ordinal), dataOffset, buffer, bufferOffset, length);

    public override long GetChars(int ordinal, long dataOffset, char[]? buffer, int bufferOffset, int length) =>
        CopyPart(GetString(ordinal).AsSpan(), dataOffset, buffer, bufferOffset, length);

    public override IEnumerator GetEnumerator() => new DbEnumerator(this);

    private static int CopyPart<T>(ReadOnlySpan<T> whole, long start, T[]? buffer, int bufferOffset, int length)
    {
        if (buffer is null)
        {
            return whole.Length;
        }
        ReadOnlySpan<T> rest = whole[checked((int)Math.Min(start, whole.Length))..];
        int count = Math.Min(length, rest.Length);
        rest[..count].CopyTo(buffer.AsSpan(bufferOffset));
        return count;
    }

    private Exported<ArrowArray> CurrentBatch()
    {
        ObjectDisposedException.ThrowIf(_closed, this);
        return _row >= 0 ? _batch! : throw new InvalidOperationException("The reader is at no row. Call Read first.");
    }

    private bool ReadUnderBoth(CancellationToken cancellationToken)
    {
        using var both = CancellationTokenSource.CreateLinkedTokenSource(_ofQuery, cancellationToken);
        try
        {
            return Read(both.Token);
        }
        catch (OperationCanceledException) when (cancellationToken.IsCancellationRequested)
        {
            throw new OperationCanceledException(cancellationToken);
        }
    }

    private bool Read(CancellationToken cancellationToken)
    {
        if (_row + 1 >= _length && !Fetch(cancellationToken))
        {
            return false;
        }
        _row++;
        return true;
    }

    private unsafe bool Fetch(CancellationToken cancellationToken)
    {
        ObjectDisposedException.ThrowIf(_closed, this);
        if (_stream.IsClosed)
        {
            return false;
        }
        DropBatch();
        using var streamPin = new Pin(_stream);
        var batch = _batch = new Exported<ArrowArray>();
        using var batchPin = new Pin(batch);
        _session.Run(_ => Errors.OfErrno(_stream.Pointer->GetNext(_stream.Pointer, batch.Pointer)), cancellationToken);
        _length = batch.Pointer->Length;
        _hadRows |= _length > 0;
        if (_length == 0)
        {
            End();
        }
        return _length > 0;
    }

    private void DropBatch()
    {
        (_row, _length) = (-1, 0);
        _batch?.Dispose();
    }

    private void End()
    {
        DropBatch();
        _stream.Dispose();
    }
}
