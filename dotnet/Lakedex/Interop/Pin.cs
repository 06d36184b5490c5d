using System.Runtime.InteropServices;

namespace Lakedex.Interop;

/// <summary>Keeps a handle open, even if another thread disposes of it or the collector finds it unused.</summary>
internal readonly ref struct Pin
{
    private readonly SafeHandle _handle;

    public Pin(SafeHandle handle)
    {
        bool added = false;
        handle.DangerousAddRef(ref added);
        _handle = handle;
    }

    public void Dispose() => _handle.DangerousRelease();
}
