"""All that the race against PyTorch asks of a GPU: addresses, a stream, graphs and events."""

from collections.abc import Callable

import torch

WARMING_CALLS = 3
BURST_SECONDS = 5e-3


class Gpu:
    """The first one. Both sides enqueue their work on its stream."""

    device = "cuda"

    def __init__(self) -> None:
        self.name = torch.cuda.get_device_name()
        major, minor = torch.cuda.get_device_capability()
        self.architecture = 10 * major + minor
        self._stream = torch.cuda.Stream()
        torch.cuda.set_stream(self._stream)
        self.stream: int = self._stream.cuda_stream

    def address(self, tensor: torch.Tensor) -> int:
        return tensor.data_ptr()

    def capture(self, call: Callable[[], torch.Tensor]) -> tuple[Callable[[], float], torch.Tensor]:
        """Gives a function that replays a burst of calls and returns the seconds for each, and the
        result that a replay leaves. Code is loaded, and cuDNN's algorithms are timed, before."""
        for _ in range(WARMING_CALLS):
            call()
        calls = 1 + int(BURST_SECONDS / self._time(call))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self._stream):
            for _ in range(calls - 1):
                call()
            result = call()
        return lambda: self._time(graph.replay) / calls, result

    def _time(self, enqueue: Callable[[], object]) -> float:
        """The first run keeps the GPU busy while the host enqueues the second."""
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        enqueue()
        start.record()
        enqueue()
        end.record()
        end.synchronize()
        return 1e-3 * start.elapsed_time(end)
