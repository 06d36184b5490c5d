using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace Lakedex.Arrow;

/// <summary>A structure of Arrow's C interfaces, which its producer knows how to release.</summary>
internal interface IExported
{
    nint Release { get; }
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct ArrowSchema : IExported
{
    public nint Format;
    public nint Name;
    public byte* Metadata;
    public long Flags;
    public long ChildCount;
    public ArrowSchema** Children;
    public ArrowSchema* Dictionary;
    public nint Release { get; }
    public nint PrivateData;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct ArrowArray : IExported
{
    public long Length;
    public long NullCount;
    public long Offset;
    public long BufferCount;
    public long ChildCount;
    public byte** Buffers;
    public ArrowArray** Children;
    public ArrowArray* Dictionary;
    public nint Release { get; }
    public nint PrivateData;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct ArrowArrayStream : IExported
{
    public delegate* unmanaged<ArrowArrayStream*, ArrowSchema*, int> GetSchema;
    public delegate* unmanaged<ArrowArrayStream*, ArrowArray*, int> GetNext;
    public nint GetLastError;
    public nint Release { get; }
    public nint PrivateData;
}

/// <summary>Room for such a structure. It releases what a producer has put there.</summary>
internal sealed unsafe class Exported<T> : SafeHandleZeroOrMinusOneIsInvalid
    where T : unmanaged, IExported
{
    public Exported() : base(ownsHandle: true) => SetHandle((nint)NativeMemory.AllocZeroed((nuint)sizeof(T)));

    /// <summary>Valid while a <see cref="Interop.Pin"/> of the handle lasts.</summary>
    public T* Pointer => (T*)handle;

    protected override bool ReleaseHandle()
    {
        if (Pointer->Release != 0)
        {
            ((delegate* unmanaged<nint, void>)Pointer->Release)(handle);
        }
        NativeMemory.Free(Pointer);
        return true;
    }
}
