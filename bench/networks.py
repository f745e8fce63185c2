"""Races whole networks at batch 1. `specs` are those in specs/, against ONNX Runtime and ncnn.
`onnx` are PyTorch's exports, compiled straight from their files, against ONNX Runtime."""

import argparse
import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import nncc
import numpy as np
from racing import (
    Contender,
    Failure,
    aligned,
    build,
    keep_freed_memory,
    model_race_parser,
    take_turns,
)
from results import Result
from runtimes import Peer, ncnn_variants, onnx_runtime
from support import Support

TOLERANCE = 1e-3  # of the largest output
TURN_SECONDS = 0.03
HEAT_ROUNDS = 7
NCNN_GOAL = 1.0
IMPORT_GOAL = 1 / 1.1
CONVOLUTIONAL_GOAL = 1.3  # for the geometric mean of the imported ones
COLUMNS = "{:>7} {:>9} {:>9} {:>6}{:1} {:>5} {:>5} {:>5} {:>6} {:>6}  {:<43} {}"


@dataclass(frozen=True)
class Network:
    title: str
    model: str  # its name in models.py
    goal: float  # against ONNX Runtime
    exporter: str = "torchscript"
    spec: tuple[str, ...] = ()  # what `nncc build` takes; without it, the exported file
    is_convolutional: bool = True

    @property
    def name(self) -> str:
        """The kernel's."""
        return self.model if self.spec else f"{self.model}_{self.exporter}"

    def files(self, folder: Path) -> dict[str, Path]:
        endings = {"onnx": f"_{self.exporter}.onnx", "operations": ".operations"}
        if self.spec:
            endings |= {"ncnn": ".param", "weights": ".npz"}
        return {kind: folder / (self.model + ending) for kind, ending in endings.items()}


SUITES = {
    "specs": [
        Network("ResNet-18", "resnet18", 2.0, spec=("specs/resnet.lua", "-D", "depth=18")),
        Network("ResNet-50", "resnet50", 1.3, spec=("specs/resnet.lua", "-D", "depth=50")),
        Network("MobileNetV2", "mobilenet_v2", 1.2, spec=("specs/mobilenet_v2.lua",)),
        Network("LeNet-5", "lenet5", 2.0, spec=("specs/lenet5.lua",)),
    ],
    "onnx": [
        Network(f"{title}, {exporter}", model, IMPORT_GOAL, exporter, (), is_convolutional)
        for title, model, is_convolutional in [
            ("ResNet-18", "resnet18", True),
            ("ResNet-50", "resnet50", True),
            ("MobileNetV3", "mobilenet_v3", True),
            ("U-Net", "unet", True),
            ("LSTM", "lstm", False),
            ("transformer", "transformer", False),
        ]
        for exporter in ("torchscript", "dynamo")
    ],
}


def export_missing(networks: Sequence[Network], folder: Path) -> None:
    """In another process, which keeps PyTorch out of this one."""
    files = dict.fromkeys(path for network in networks for path in network.files(folder).values())
    if missing := [path for path in files if not path.exists()]:
        script = Path(__file__).with_name("export.py")
        if subprocess.run([sys.executable, "-B", script, *missing], check=False).returncode:
            sys.exit("error: the models were not exported")


def library_of(network: Network, options: argparse.Namespace) -> Path:
    spec = network.spec or (str(network.files(options.models)["onnx"]),)
    words = [*spec, "-D", "batch=1", *options.build_flags]
    return build(options.nncc, words, options.output / "networks" / network.name)


def difference(ours: np.ndarray, peer: Peer) -> float:
    (theirs,), name = peer.outputs(), peer.contender.name
    if ours.shape != theirs.shape:
        raise Failure(f"its output has the shape {ours.shape}, and that of {name} {theirs.shape}")
    error = float(np.abs(ours - theirs).max() / np.abs(theirs).max())
    if not error <= TOLERANCE:
        raise Failure(f"its output differs from that of {name} by {error:.1e} of the largest")
    return error


def fastest(peers: Sequence[Peer]) -> Peer:
    take_turns([peer.contender for peer in peers], HEAT_ROUNDS, TURN_SECONDS / 3)
    return min(peers, key=lambda peer: peer.contender.over(peers[0].contender))


def race_on(threads: int, network: Network, library: Path, options: argparse.Namespace) -> Result:
    """Reports a result for each peer, and returns ONNX Runtime's."""
    files, support = network.files(options.models), Support(options.output)
    weights = np.load(files["weights"]) if network.spec else None
    model = nncc.load(library, network.name, threads=threads, weights=weights)
    (x,) = (each.zeros() for each in model.inputs.values())
    x[...] = np.random.default_rng(0).standard_normal(x.shape)
    call, their_x = model.bind(x), aligned(x)
    peers = [(onnx_runtime(files["onnx"], threads, {"x": their_x}, {"batch": 1}), network.goal)]
    if network.spec:
        peers.append((fastest(ncnn_variants(files["ncnn"], threads, their_x)), NCNN_GOAL))
    (y,) = call().values()
    errors = [difference(y, peer) for peer, _ in peers]

    run_peak, peak_operations = support.peak(threads)
    ours, peak = Contender("nncc", call), Contender("peak", run_peak)
    take_turns([ours, peak, *(peer.contender for peer, _ in peers)], options.rounds, TURN_SECONDS)

    work = int(files["operations"].read_text()) / peak_operations
    results = []
    for (peer, goal), error in zip(peers, errors, strict=True):
        theirs = peer.contender
        result = Result(
            *(options.suite, network.title, model.target, threads, theirs.name),
            ratio=theirs.over(ours),
            goal=goal,
            seconds=ours.seconds,
            peer_seconds=theirs.seconds,
            share=work * peak.over(ours),
        )
        print_result(result, peer, work * peak.over(theirs), peak_operations / peak.seconds, error)
        result.save(options.results)
        results.append(result)
    return results[0]


def print_result(result: Result, peer: Peer, peer_share: float, peak: float, error: float) -> None:
    line = COLUMNS.format(
        result.threads,
        f"{1e6 * result.seconds:.1f}",
        f"{1e6 * result.peer_seconds:.1f}",
        f"{result.ratio:.2f}",
        "!" if result.falls_short else "",
        f"{result.goal:.2f}" if result.threads == 1 else "",
        f"{result.share:.0%}",
        f"{peer_share:.0%}",
        f"{peak / 1e9:.1f}",
        f"{error:.0e}",
        f"{result.peer} {peer.settings}",
        result.workload,
    )
    print(line, flush=True)


def report_mean(results: Sequence[Result], path: Path | None) -> None:
    first = results[0]
    mean = Result(
        *(first.suite, "the convolutional ones' geometric mean", first.target, first.threads),
        peer=first.peer,
        ratio=statistics.geometric_mean(result.ratio for result in results),
        goal=CONVOLUTIONAL_GOAL,
    )
    goal = f"{'!' if mean.falls_short else ''} (goal {mean.goal:.2f})" if mean.threads == 1 else ""
    print(f"Threads: {mean.threads}. Geometric mean of the convolutional: {mean.ratio:.2f}{goal}")
    mean.save(path)


def read_options() -> argparse.Namespace:
    parser = model_race_parser(__doc__, rounds=15)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--filter", default="", help="only the kernels whose name contains this")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    suite = SUITES[options.suite]
    networks = [network for network in suite if options.filter in network.name]
    if not networks:
        sys.exit(f"error: the filter fits none of {', '.join(network.name for network in suite)}")
    export_missing(networks, options.models)
    keep_freed_memory()
    # Each turn waits for the last one's threads to rest, and LLVM's OpenMP would spin for 200 ms.
    os.environ.setdefault("KMP_BLOCKTIME", "10")
    print(
        f"Whole networks ({options.suite}) at batch 1, medians of {options.rounds} rounds.\n"
        "The ratio is the peer's time over nncc's; ! marks one under its goal.\n"
        "The shares of the peak, in GFLOP/s, count the direct algorithms' operations.\n"
        "The error is the outputs' largest difference, over the largest output.\n"
    )
    headings = ["threads", "nncc us", "peer us", "ratio", "", "goal", "nncc", "peer", "peak"]
    print(COLUMNS.format(*headings, "error", "peer", "network"), flush=True)
    results: dict[Network, list[Result]] = {}
    for network in networks:
        try:
            library = library_of(network, options)
            results[network] = [race_on(n, network, library, options) for n in options.threads]
        except Failure as failure:
            print(f"FAILED: {network.name}: {failure}", flush=True)
    convolutional = [network for network in suite if network.is_convolutional]
    if options.suite == "onnx" and all(network in results for network in convolutional):
        print()
        for same_threads in zip(*(results[network] for network in convolutional), strict=True):
            report_mean(same_threads, options.results)
    sys.exit(len(results) < len(networks))


if __name__ == "__main__":
    main()
