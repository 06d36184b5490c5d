using System.Data;
using System.Data.Common;
using System.Text.Json;

namespace Lakedex;

/// <summary>Fills a record's properties from the columns of the same names. It disposes of the rows.</summary>
internal static class Records
{
    public static List<T> Read<T>(DbDataReader rows)
    {
        using (rows)
        {
            var records = new List<T>();
            while (rows.Read())
            {
                records.Add(Current<T>(rows));
            }
            return records;
        }
    }

    public static Advice ReadAdvice(DbDataReader rows)
    {
        using (rows)
        {
            var (recommendations, skipped) = (new List<Recommendation>(), new List<SkippedQuery>());
            while (rows.Read())
            {
                if (rows["problem"] is string problem)
                {
                    long number = rows.GetFieldValue<long[]>("queries")[0];
                    skipped.Add(new(number, rows.GetFieldValue<string[]>("query_texts")[0], problem));
                }
                else
                {
                    recommendations.Add(Current<Recommendation>(rows));
                }
            }
            return new(recommendations, skipped);
        }
    }

    private static T Current<T>(DbDataReader rows)
    {
        T record = Activator.CreateInstance<T>();
        foreach (var property in typeof(T).GetProperties())
        {
            object value = rows[JsonNamingPolicy.SnakeCaseLower.ConvertName(property.Name)];
            property.SetValue(record, Conversions.To(property.PropertyType, value is DBNull ? null : value));
        }
        return record;
    }
}
