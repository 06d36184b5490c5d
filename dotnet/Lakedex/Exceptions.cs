using System.Data.Common;

namespace Lakedex;

/// <summary>The base of all of lakedex's errors. The message has the cause and the remedy.</summary>
public class LakedexException(string message) : DbException(message);

/// <summary>A wrong argument, wrong SQL, an unknown column, a name that is taken, or a busy connection.</summary>
public sealed class UsageException(string message) : LakedexException(message);

/// <summary>No such index or table.</summary>
public sealed class NotFoundException(string message) : LakedexException(message);

/// <summary>A file is damaged, or cannot be read or written.</summary>
public sealed class StorageException(string message) : LakedexException(message);

/// <summary>Another process changed the index first. Trying again is safe.</summary>
public sealed class ConflictException(string message) : LakedexException(message)
{
    /// <inheritdoc/>
    public override bool IsTransient => true;
}

/// <summary>A table feature, a file format, a type or a DuckDB version that lakedex does not support.</summary>
public sealed class UnsupportedException(string message) : LakedexException(message);
