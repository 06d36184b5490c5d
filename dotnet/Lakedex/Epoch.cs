namespace Lakedex;

/// <summary>1970-01-01, from which DuckDB and Arrow count.</summary>
internal static class Epoch
{
    public static readonly int Day = DateOnly.FromDateTime(DateTime.UnixEpoch).DayNumber;

    public static long TicksTo(DateTime time) => time.Ticks - DateTime.UnixEpoch.Ticks;

    public static DateTime After(long ticks) => new(checked(DateTime.UnixEpoch.Ticks + ticks));
}
