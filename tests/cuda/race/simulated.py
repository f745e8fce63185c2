"""The race against PyTorch, with nncc's side in a graph on the simulator and PyTorch on the CPU."""

import ctypes
import sys
import time
from ctypes import byref, c_size_t, c_void_p

import pytorch_race
import torch
from library import Kernel
from workloads import Attention, ResNet50

driver = ctypes.CDLL("libcuda.so.1")


def must(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def made_by(name, *arguments):
    handle = c_void_p()
    must(name, byref(handle), *arguments)
    return handle


def extent(tensor):
    return c_void_p(tensor.data_ptr()), c_size_t(tensor.untyped_storage().nbytes())


class SimulatedGpu:
    """Each of nncc's tensors has a twin on the simulator."""

    name, device, architecture = "The simulator", "cpu", 80

    def __init__(self):
        must("cuInit", 0)
        must("cuCtxSetCurrent", made_by("cuDevicePrimaryCtxRetain", 0))
        self.stream = made_by("cuStreamCreate", 0).value
        self.twins = {}

    def address(self, tensor):
        if not tensor.numel():
            return 0
        host, size = extent(tensor)
        twin = self.twins[host.value] = made_by("cuMemAlloc_v2", size)
        must("cuMemcpyHtoD_v2", twin, host, size)
        return twin.value

    def capture(self, call):
        result, stream, graph = call(), c_void_p(self.stream), c_void_p()
        if not isinstance(call, Kernel):
            return timed(lambda: result.copy_(call())), result
        must("cuStreamBeginCapture_v2", stream, 0)
        call()
        must("cuStreamEndCapture", stream, byref(graph))
        instance = made_by("cuGraphInstantiateWithFlags", graph, ctypes.c_ulonglong(0))
        host, size = extent(result)

        def replay():
            call.wait()
            must("cuMemcpyHtoD_v2", self.twins[host.value], host, size)
            must("cuGraphLaunch", instance, stream)
            must("cuMemcpyDtoH_v2", host, self.twins[host.value], size)

        return timed(replay), result


def timed(work):
    def replay():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return replay


def convolution_add_relu(x, weight, shortcut, alpha, *rest):
    return torch.relu(torch.conv2d(x, weight, *rest) + alpha * shortcut)


def stand_in(name, function):
    """PyTorch's own parser sees the arguments first, and then finds no cuDNN."""
    real = getattr(torch, name)

    def checked(*arguments):
        try:
            return real(*arguments)
        except NotImplementedError:
            return function(*arguments)

    setattr(torch, name, checked)


stand_in("cudnn_convolution_add_relu", convolution_add_relu)
stand_in("cudnn_convolution_relu", lambda x, w, *rest: convolution_add_relu(x, w, 0, 1, *rest))
torch.compiler.set_stance("force_eager")  # Its compiler for the CPU would take minutes.
workloads = [ResNet50(1, 32), Attention(2, 2, 48, 48, 16, causal=True), Attention(1, 2, 1, 80, 32)]
sys.exit(pytorch_race.race_all(SimulatedGpu(), workloads, pytorch_race.read_options()))
