using System.Runtime.InteropServices;

namespace Lakedex.Interop;

internal enum Code
{
    Ok,
    Error,
    Usage,
    NotFound,
    Storage,
    Conflict,
    Unsupported,
    Cancelled,
}

internal static class Errors
{
    /// <summary>It must follow the call on the same thread, which has the message.</summary>
    public static void Check(Code code, CancellationToken cancellationToken = default)
    {
        if (code == Code.Ok)
        {
            return;
        }
        string message = Marshal.PtrToStringUTF8(Native.lakedex_last_error())!;
        throw code switch
        {
            Code.Usage => new UsageException(message),
            Code.NotFound => new NotFoundException(message),
            Code.Storage => new StorageException(message),
            Code.Conflict => new ConflictException(message),
            Code.Unsupported => new UnsupportedException(message),
            Code.Cancelled => new OperationCanceledException(cancellationToken),
            _ => new LakedexException(message),
        };
    }

    /// <summary>For what one of a stream's callbacks has just returned.</summary>
    public static Code OfErrno(int errno) => errno == 0 ? Code.Ok : Native.lakedex_last_code();
}
