using Microsoft.Win32.SafeHandles;

namespace Lakedex.Interop;

internal sealed class ConnectionHandle() : SafeHandleZeroOrMinusOneIsInvalid(ownsHandle: true)
{
    protected override bool ReleaseHandle()
    {
        Native.lakedex_close(handle);
        return true;
    }
}

internal sealed class ValuesHandle() : SafeHandleZeroOrMinusOneIsInvalid(ownsHandle: true)
{
    protected override bool ReleaseHandle()
    {
        Native.lakedex_values_free(handle);
        return true;
    }
}
