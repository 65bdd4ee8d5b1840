"""A pytest plugin: as much of CuPy as dtypekit and its tests use, on the simulator.

The simulator is loaded first, and so stands in for libdtypekit_cuda. Its memory cannot be touched
from the host, and its work waits until somebody waits for that very stream.
"""

import ctypes
import os
import sys
import types
from ctypes import byref, c_size_t, c_void_p

import numpy as np

runtime = ctypes.CDLL(os.environ["DTYPEKIT_TEST_SIMULATOR"])
DL_CUDA, DL_BFLOAT = 2, 4
pointer_of = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(name, *args):
    assert getattr(runtime, name)(*args) == 0, name


def created(name, *args):
    handle = c_void_p()
    call(name, byref(handle), *args)
    return handle.value or 0


class Stream:
    def __init__(self, non_blocking=True, ptr=None):
        self.ptr = created("cudaStreamCreateWithFlags", 1) if ptr is None else ptr

    def __enter__(self):
        streams.append(self)
        return self

    def __exit__(self, *_):
        streams.pop()

    def synchronize(self):
        call("cudaStreamSynchronize", c_void_p(self.ptr))

    def begin_capture(self):
        call("cudaStreamBeginCapture", c_void_p(self.ptr), 0)

    def end_capture(self):
        graph = c_void_p()
        call("cudaStreamEndCapture", c_void_p(self.ptr), byref(graph))
        ready = c_void_p(created("cudaGraphInstantiate", graph, c_size_t(0)))
        return types.SimpleNamespace(
            launch=lambda: call("cudaGraphLaunch", ready, c_void_p(streams[-1].ptr))
        )


streams = [Stream(ptr=0)]


class Device:
    id = 0

    def __enter__(self):
        pass

    def __exit__(self, *_):
        pass


def copy(dst, src, size_bytes):
    stream = c_void_p(streams[-1].ptr)
    call("cudaMemcpyAsync", c_void_p(dst), c_void_p(src), c_size_t(size_bytes), 4, stream)
    streams[-1].synchronize()


def at(address, like):
    """A NumPy array with the layout of `like`, which must never be read."""
    interface = like.view(f"V{like.itemsize}").__array_interface__ | {"data": (address, False)}
    return np.asarray(types.SimpleNamespace(__array_interface__=interface)).view(like.dtype)


class ndarray:
    """Memory is never freed, since queued work may still use it."""

    device = Device()

    def __init__(self, layout):
        self.layout = layout
        self.shape, self.strides, self.dtype = layout.shape, layout.strides, layout.dtype
        self.data = types.SimpleNamespace(ptr=layout.ctypes.data)

    def __getitem__(self, index):
        return ndarray(self.layout[index])

    @property
    def T(self):
        return ndarray(self.layout.T)

    def reshape(self, *shape):
        return ndarray(self.layout.reshape(*shape, copy=False))

    def get(self):
        array = np.empty_like(self.layout)
        copy(array.ctypes.data, self.data.ptr, array.nbytes)
        return array

    def set(self, array):
        copy(self.data.ptr, array.ctypes.data, array.nbytes)

    def __float__(self):
        return float(self.get())

    def __dlpack_device__(self):
        return DL_CUDA, 0

    def __dlpack__(self, *, stream=None, max_version=None):
        is_bfloat = self.dtype.name == "bfloat16"
        exported = self.layout.view(np.uint16) if is_bfloat else self.layout
        capsule = exported.__dlpack__(max_version=max_version)
        tensor = pointer_of(capsule, b"dltensor_versioned") + 32
        ctypes.c_int32.from_address(tensor + 8).value = DL_CUDA
        if is_bfloat:
            ctypes.c_uint8.from_address(tensor + 20).value = DL_BFLOAT
        return capsule


def allocate(like):
    return ndarray(at(created("cudaMalloc", c_size_t(max(like.nbytes, 1))), like))


def asarray(array):
    made = allocate(array)
    made.set(array)
    return made


cupy = sys.modules["cupy"] = types.ModuleType("cupy")
cupy.ndarray, cupy.asarray = ndarray, asarray
cupy.empty = lambda shape, dtype: allocate(np.empty(shape, dtype))
cupy.empty_like = lambda like, dtype: allocate(np.empty_like(like.layout, dtype))
cupy.cuda = types.SimpleNamespace(Stream=Stream, get_current_stream=lambda _: streams[-1])
