namespace Lakedex.Interop;

/// <summary>A native connection. Calls take turns, so that a token cancels only its own.</summary>
internal sealed class Session(ConnectionHandle handle) : IDisposable
{
    private readonly SemaphoreSlim _turn = new(1);
    private volatile bool _disposed;

    public Session Connect()
    {
        ThrowIfDisposed();
        Errors.Check(Native.lakedex_connect(handle, out ConnectionHandle other));
        return new(other);
    }

    public void Run(Func<ConnectionHandle, Code> call, CancellationToken cancellationToken)
    {
        _turn.Wait(cancellationToken);
        try
        {
            ThrowIfDisposed();
            using var pin = new Pin(handle);
            try
            {
                using var registration = cancellationToken.Register(() => Native.lakedex_cancel(handle));
                Errors.Check(call(handle), cancellationToken);
            }
            finally
            {
                Native.lakedex_resume(handle);
            }
        }
        finally
        {
            _turn.Release();
        }
    }

    // The semaphore holds no handle, and a running call has yet to release it.
    public void Dispose()
    {
        _disposed = true;
        handle.Dispose();
    }

    private void ThrowIfDisposed() => ObjectDisposedException.ThrowIf(_disposed, typeof(LakedexConnection));
}
