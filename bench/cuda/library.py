"""Calls a kernel through its descriptor. The package nncc waits for each call, so it could not be
captured in a graph."""

import ctypes
from collections.abc import Mapping
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import torch
from graphs import Gpu
from racing import Failure

# These follow include/nncc/abi.h.
OUTPUT = 4
DTYPES = [torch.float64, torch.float32, torch.float16, torch.bfloat16]


class Message(Structure):
    _fields_ = (("code", c_int), ("text", ctypes.c_char * 2044))


class Context(Structure):
    _fields_ = (
        *(("workspace", c_void_p), ("workspace_size", c_size_t), ("threads", c_int)),
        *(("parallel", c_void_p), ("pool", c_void_p), ("stream", c_void_p)),
        ("reserved", c_void_p * 4),
    )


class Argument(Structure):
    _fields_ = (
        *(("name", c_char_p), ("role", c_int), ("dtype", c_int), ("rank", c_int)),
        *(("shape", c_int64 * 8), ("strides", c_int64 * 8), ("size", c_size_t)),
    )


class Descriptor(Structure):
    _fields_ = (
        *(("size", c_size_t), ("name", c_char_p), ("target", c_char_p)),
        *(("arguments", POINTER(Argument)), ("argument_count", c_size_t)),
        *(("workspace_size", c_size_t), ("workspace_per_thread", c_size_t)),
        *(("packed_size", c_size_t), ("packed_id", ctypes.c_uint64)),
        ("pack", CFUNCTYPE(c_int, POINTER(Context), c_void_p, c_size_t, POINTER(c_void_p))),
        ("call", CFUNCTYPE(c_int, POINTER(Context), c_void_p, POINTER(c_void_p))),
        ("query", CFUNCTYPE(c_int, POINTER(Context), c_int)),
    )


class Kernel:
    """One whose arguments are tensors of floats, and whose only output comes last."""

    def __init__(
        self, gpu: Gpu, library: Path, name: str, given: Mapping[str, torch.Tensor]
    ) -> None:
        """Copies its inputs and weights from `given`, and packs."""
        self._kernel = kernel = Descriptor.in_dll(ctypes.CDLL(str(library)), f"{name}_kernel")
        self._tensors = []
        for each in kernel.arguments[: kernel.argument_count]:
            shape, strides = each.shape[: each.rank], each.strides[: each.rank]
            tensor = torch.empty_strided(
                shape, strides, dtype=DTYPES[each.dtype], device=gpu.device
            )
            if each.role != OUTPUT:
                tensor.copy_(given[each.name.decode()])
            self._tensors.append(tensor)
        self._arguments = (c_void_p * len(self._tensors))(*map(gpu.address, self._tensors))

        sizes = kernel.workspace_size, kernel.packed_size
        self._memory = [torch.empty(size, dtype=torch.uint8, device=gpu.device) for size in sizes]
        workspace, self._packed = map(gpu.address, self._memory)
        self._message = Message()
        self._context = Context(workspace, kernel.workspace_size, stream=gpu.stream)
        self._context.reserved[1] = ctypes.addressof(self._message)
        self._check(kernel.pack(self._context, self._packed, kernel.packed_size, self._arguments))
        self.wait()

    def __call__(self) -> torch.Tensor:
        self._check(self._kernel.call(self._context, self._packed, self._arguments))
        return self._tensors[-1]

    def wait(self) -> None:
        self._check(self._kernel.query(self._context, 1))

    def _check(self, status: int) -> None:
        if status:
            raise Failure(f"nncc's kernel gave the status {status}. {self._message.text.decode()}")
