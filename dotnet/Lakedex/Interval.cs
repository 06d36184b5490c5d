namespace Lakedex;

/// <summary>SQL's <c>INTERVAL</c>. One without months can also be read as a <see cref="TimeSpan"/>.</summary>
public readonly record struct Interval(int Months, int Days, long Microseconds);
