"""Tensors that have nothing but DLPack, written apart from the package's own code for it."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p

CPU, CUDA = 1, 2
FLOAT32, BFLOAT16 = (2, 32), (4, 16)

new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Managed(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("rank", c_int32),
        ("dtype", c_uint8 * 2),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("offset", c_uint64),
        ("owner", c_void_p),
        ("deleter", c_void_p),
    )


class Raw:
    """A producer from before DLPack 1, for memory that the test keeps alive."""

    NAME = b"dltensor"

    def __init__(self, address, shape, strides=None, dtype=FLOAT32, device=(CPU, 0), offset=0):
        sizes = c_int64 * len(shape)
        steps = sizes(*strides) if strides else None
        self.managed = Managed(address, device, len(shape), dtype, 1, sizes(*shape), steps, offset)
        self.streams = []

    def __dlpack_device__(self):
        return tuple(self.managed.device)

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return new_capsule(ctypes.addressof(self.managed), self.NAME, None)


class Hidden:
    """A NumPy array, by NumPy's own DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__
