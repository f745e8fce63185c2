"""The peers in the races of whole networks. Each takes the caller's input, and no half types."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import ncnn
import numpy as np
import onnxruntime
import openvino as ov
from onnx import TensorProto, helper
from racing import Contender, aligned

# Its own choice of algorithm is not always its fastest, so it is also tried without each of these.
NCNN_ALGORITHMS = ("winograd63_convolution", "winograd_convolution", "sgemm_convolution")
ONE_ZERO = np.zeros(1, np.float32)


@dataclass
class Peer:
    contender: Contender
    outputs: Callable[[], list[np.ndarray]]  # runs the network
    settings: str = ""


def bind_onnx(
    model: Path | bytes, threads: int, inputs: Mapping[str, np.ndarray], sizes: Mapping[str, int]
) -> Peer:
    """With every optimization, fixed sizes, and its tensors bound once."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    for name, size in sizes.items():
        options.add_free_dimension_override_by_name(name, size)
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    outputs = [aligned(y) for y in session.run(None, inputs)]
    binding = session.io_binding()
    for name, x in inputs.items():
        binding.bind_input(name, "cpu", 0, x.dtype, x.shape, x.ctypes.data)
    for output, y in zip(session.get_outputs(), outputs, strict=True):
        binding.bind_output(output.name, "cpu", 0, y.dtype, y.shape, y.ctypes.data)

    def run() -> list[np.ndarray]:
        session.run_with_iobinding(binding)
        return outputs

    return Peer(Contender(f"ONNX Runtime {onnxruntime.__version__}", run), run)


def onnx_runtime(
    path: Path, threads: int, inputs: Mapping[str, np.ndarray], sizes: Mapping[str, int]
) -> Peer:
    """The caller keeps `inputs` alive."""
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1])] for name in "xy"]
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "empty", *ends)
    empty = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    peer = bind_onnx(path, threads, inputs, sizes)
    peer.contender.idle = bind_onnx(empty.SerializeToString(), 1, {"x": ONE_ZERO}, {}).outputs
    return peer


def openvino(path: Path, threads: int, inputs: Mapping[str, np.ndarray]) -> Peer:
    """With fixed sizes, tuned for latency. The caller keeps `inputs` alive."""
    core = ov.Core()
    model = core.read_model(path)
    model.reshape({name: list(x.shape) for name, x in inputs.items()})
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    for name, x in inputs.items():
        request.set_tensor(name, ov.Tensor(x, shared_memory=True))

    def run() -> list[np.ndarray]:
        return list(request.infer(share_outputs=True).values())

    return Peer(Contender(f"OpenVINO {ov.__version__.partition('-')[0]}", run), run)


def bind_ncnn(network: ncnn.Net, x: np.ndarray) -> Callable[[], ncnn.Mat]:
    image = ncnn.Mat(x[0]).clone()
    source, result = network.input_names()[0], network.output_names()[0]

    def run() -> ncnn.Mat:
        extractor = network.create_extractor()
        extractor.input(source, image)
        return extractor.extract(result)[1]

    return run


def ncnn_without(algorithm: str | None, path: Path, threads: int, x: np.ndarray) -> Peer:
    network, empty = ncnn.Net(), ncnn.Net()
    network.opt.num_threads = threads
    for option in dir(network.opt):
        if option.startswith(("use_fp16", "use_bf16")) or option == f"use_{algorithm}":
            setattr(network.opt, option, False)
    if network.load_param(str(path)) or network.load_model(str(path.with_suffix(".bin"))):
        raise RuntimeError(f"ncnn cannot load {path}")
    empty.load_param_mem("7767517\n2 2\nInput x 0 1 x\nNoop y 1 1 x y\n")
    empty.load_model_mem(b"")
    run = bind_ncnn(network, x)
    return Peer(
        Contender(f"ncnn {ncnn.__version__}", run, bind_ncnn(empty, x.reshape(1, -1)[:, :1])),
        lambda: [np.array(run())[np.newaxis]],
        f"no {algorithm}" if algorithm else "",
    )


def ncnn_variants(path: Path, threads: int, x: np.ndarray) -> list[Peer]:
    return [ncnn_without(algorithm, path, threads, x) for algorithm in (None, *NCNN_ALGORITHMS)]
