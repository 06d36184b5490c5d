namespace Lakedex.Arrow;

/// <summary>Reads a value that is not NULL. <paramref name="place"/> includes the array's offset.</summary>
internal unsafe delegate object? Decoder(ArrowArray* array, long place);

/// <summary>How the arrays of one type are read.</summary>
internal sealed unsafe record Column(string SqlType, Type Type, Decoder Decode)
{
    /// <summary>False for the types whose first buffer is no bitmap of their NULLs.</summary>
    public bool HasValidity { get; init; } = true;

    public static bool Bit(byte* bits, long place) => (bits[place / 8] & (1 << (int)(place % 8))) != 0;

    public object? Read(ArrowArray* array, long row) =>
        HasValidity && IsNull(array, row) ? null : Decode(array, array->Offset + row);

    public bool IsNull(ArrowArray* array, long row) => HasValidity
        ? array->Buffers[0] != null && !Bit(array->Buffers[0], array->Offset + row)
        : Read(array, row) is null;
}
