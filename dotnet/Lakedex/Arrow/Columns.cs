using System.Runtime.InteropServices;
using System.Text;
using System.Text.Json;

namespace Lakedex.Arrow;

/// <summary>Finds the reader for a type of DuckDB's Arrow export, and reads the nested types.</summary>
internal static unsafe class Columns
{
    public static (string Name, Column Column)[] ChildrenOf(ArrowSchema* schema)
    {
        var children = new (string, Column)[schema->ChildCount];
        for (int i = 0; i < children.Length; i++)
        {
            children[i] = (Marshal.PtrToStringUTF8(schema->Children[i]->Name) ?? "", Of(schema->Children[i]));
        }
        return children;
    }

    private static Column Of(ArrowSchema* schema)
    {
        string format = Marshal.PtrToStringUTF8(schema->Format)!;
        if (schema->Dictionary != null)
        {
            return Enum(Scalars.Of(format, null), Of(schema->Dictionary));
        }
        return format.Split(':') switch
        {
            ["+l" or "+L"] => List(Of(schema->Children[0]), wide: format == "+L"),
            ["+w", string size] => Array(Of(schema->Children[0]), int.Parse(size, provider: null)),
            ["+s"] => Struct(ChildrenOf(schema)),
            ["+m"] => Map(ChildrenOf(schema->Children[0])),
            ["+us", _] => Union(ChildrenOf(schema)),
            _ => Scalars.Of(format, ExtensionOf(schema->Metadata)),
        };
    }

    /// <summary>The name of an extension type. For one of DuckDB's own, it is the name in SQL.</summary>
    private static string? ExtensionOf(byte* metadata)
    {
        var entries = new Dictionary<string, string>();
        byte* next = metadata + sizeof(int);
        for (int left = metadata == null ? 0 : *(int*)metadata; left > 0; left--)
        {
            entries[TakeText(ref next)] = TakeText(ref next);
        }
        string? name = entries.GetValueOrDefault("ARROW:extension:name");
        if (name != "arrow.opaque")
        {
            return name;
        }
        using var details = JsonDocument.Parse(entries["ARROW:extension:metadata"]);
        return details.RootElement.GetProperty("type_name").GetString();
    }

    private static string TakeText(ref byte* next)
    {
        int size = *(int*)next;
        next += sizeof(int) + size;
        return Encoding.UTF8.GetString(next - size, size);
    }

    private static Column Enum(Column codes, Column words) => new("ENUM", words.Type, (array, place) =>
        words.Read(array->Dictionary, Convert.ToInt64(codes.Decode(array, place), provider: null)));

    private static Column List(Column item, bool wide) => new($"{item.SqlType}[]", typeof(object[]), (array, place) =>
        Items(
            item, array->Children[0], Scalars.OffsetAt(array, place, wide), Scalars.OffsetAt(array, place + 1, wide)));

    private static Column Array(Column item, int size) => new($"{item.SqlType}[{size}]", typeof(object[]),
        (array, place) => Items(item, array->Children[0], place * size, (place + 1) * size));

    private static object?[] Items(Column item, ArrowArray* array, long start, long end)
    {
        var items = new object?[end - start];
        for (int i = 0; i < items.Length; i++)
        {
            items[i] = item.Read(array, start + i);
        }
        return items;
    }

    private static Column Struct((string Name, Column Column)[] fields) =>
        new($"STRUCT({Listed(fields)})", typeof(Dictionary<string, object?>), (array, place) =>
        {
            var values = new Dictionary<string, object?>(fields.Length);
            for (int i = 0; i < fields.Length; i++)
            {
                // The fields of `(1, 2)` have no names.
                string name = fields[i].Name is "" ? $"{i + 1}" : fields[i].Name;
                values.Add(name, fields[i].Column.Read(array->Children[i], place));
            }
            return values;
        });

    private static Column Map((string Name, Column Column)[] entry)
    {
        (Column key, Column value) = (entry[0].Column, entry[1].Column);
        return new($"MAP({key.SqlType}, {value.SqlType})", typeof(Dictionary<object, object?>), (array, place) =>
        {
            var map = new Dictionary<object, object?>();
            ArrowArray* entries = array->Children[0];
            for (long i = Scalars.OffsetAt(array, place, false); i < Scalars.OffsetAt(array, place + 1, false); i++)
            {
                long row = entries->Offset + i;
                map.Add(key.Read(entries->Children[0], row)!, value.Read(entries->Children[1], row));
            }
            return map;
        });
    }

    private static Column Union((string Name, Column Column)[] members) =>
        new($"UNION({Listed(members)})", typeof(object), (array, place) =>
        {
            byte tag = array->Buffers[0][place];
            return members[tag].Column.Read(array->Children[tag], place);
        })
        { HasValidity = false };

    private static string Listed((string Name, Column Column)[] fields) =>
        string.Join(", ", fields.Select(field => $"{field.Name} {field.Column.SqlType}".TrimStart()));
}
