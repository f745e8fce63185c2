"""Races attention in f32 against the faster of PyTorch and ONNX Runtime."""

import argparse
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import nncc
import numpy as np
import torch
from onnx import TensorProto, helper
from racing import Contender, Failure, aligned, build, keep_freed_memory, race_parser, take_turns
from results import Result
from runtimes import Peer, bind_onnx

DEPTH, TOLERANCE, TURN_SECONDS = 64, 1e-5, 0.05
COLUMNS = "{:>7} {:>9} {:>10} {:>9} {:>6}{:1} {:>12}  {}"


@dataclass(frozen=True)
class Workload:
    heads: int
    length: int
    is_causal: bool
    goal: float

    @property
    def title(self) -> str:
        return f"{self.heads} {'causal ' if self.is_causal else ''}heads of {self.length}"


WORKLOADS = [
    Workload(12, 512, False, 1.1),
    Workload(9, 1024, True, 1.5),
    Workload(9, 4096, True, 0),
]


def pytorch(workload: Workload, threads: int, inputs: Mapping[str, np.ndarray]) -> Peer:
    torch.set_num_threads(threads)
    q, k, v = map(torch.from_numpy, inputs.values())
    attend = torch.nn.functional.scaled_dot_product_attention

    def run() -> list[np.ndarray]:
        return [attend(q, k, v, is_causal=workload.is_causal).numpy()]

    return Peer(Contender("PyTorch", run), run)


def onnx_peers(workload: Workload, threads: int, inputs: Mapping[str, np.ndarray]) -> list[Peer]:
    """The standard operator, and ONNX Runtime's own, which takes the heads side by side."""
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]

    def bind(operator: str, tensors: Mapping[str, np.ndarray], **attributes: object) -> Peer:
        ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "qkvy"]
        node = helper.make_node(operator, list("qkv"), ["y"], **attributes)
        graph = helper.make_graph([node], "attention", ends[:3], ends[3:])
        model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
        return bind_onnx(model.SerializeToString(), threads, tensors, {})

    shape = (1, workload.length, workload.heads, DEPTH)
    joined = {name: aligned(x.swapaxes(1, 2).reshape(*shape[:2], -1)) for name, x in inputs.items()}
    causal = int(workload.is_causal)
    own = bind(
        "MultiHeadAttention",
        joined,
        domain="com.microsoft",
        num_heads=workload.heads,
        unidirectional=causal,
    )

    def split_heads(_alive: object = joined) -> list[np.ndarray]:
        return [own.outputs()[0].reshape(shape).swapaxes(1, 2)]

    return [bind("Attention", inputs, is_causal=causal), Peer(own.contender, split_heads)]


def race(workload: Workload, options: argparse.Namespace) -> None:
    words = [str(Path(__file__).with_suffix(".lua")), *options.build_flags]
    words += [f"-Dheads={workload.heads}", f"-Dlength={workload.length}"]
    words += [f"-Dcausal={str(workload.is_causal).lower()}"]
    library = build(options.nncc, words, options.output / "attention" / str(workload.length))
    random, shape = np.random.default_rng(0), (1, workload.heads, workload.length, DEPTH)
    inputs = {name: aligned(random.standard_normal(shape, np.float32)) for name in "qkv"}
    for threads in options.threads:
        model = nncc.load(library, threads=threads)
        call = model.bind(**inputs)
        peers = [pytorch(workload, threads, inputs), *onnx_peers(workload, threads, inputs)]
        for peer in peers:
            if not (apart := np.abs(call()["y"] - peer.outputs()[0]).max()) <= TOLERANCE:
                raise Failure(f"{workload.title} is {apart:.1e} from {peer.contender.name}")

        ours, rivals = Contender("nncc", call), [peer.contender for peer in peers]
        take_turns([ours, *rivals], options.rounds, TURN_SECONDS)
        best = min(rivals, key=lambda rival: rival.seconds)
        result = Result(
            *("attention", workload.title, model.target, threads, "the faster peer"),
            ratio=best.over(ours),
            goal=workload.goal,
            seconds=ours.seconds,
            peer_seconds=best.seconds,
        )
        result.save(options.results)
        seconds = ours.seconds, rivals[0].seconds, min(each.seconds for each in rivals[1:])
        ratio = f"{result.ratio:.2f}", "!" if result.falls_short else ""
        times = (f"{1e3 * each:.2f}" for each in seconds)
        size = f"{model.workspace_size / 1e6:.2f}"
        print(COLUMNS.format(threads, *times, *ratio, size, workload.title), flush=True)


def main() -> None:
    parser = race_parser(__doc__, rounds=9)
    parser.add_argument("--build-flags", type=str.split, default=[], help="more for `nncc build`")
    options = parser.parse_args()
    keep_freed_memory()
    print(
        f"Attention with heads of {DEPTH} features, medians of {options.rounds} rounds.\n"
        "The ratio is the faster peer's time over nncc's; ! marks one under its goal.\n"
    )
    heading = "threads", "nncc ms", "PyTorch ms", "ORT ms", "ratio", "", "workspace MB", "workload"
    print(COLUMNS.format(*heading))
    try:
        for workload in WORKLOADS:
            race(workload, options)
    except Failure as failure:
        sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    main()
