"""Races trained int8 networks at batch 1, against the faster of ONNX Runtime and OpenVINO. The
first run downloads them from Hugging Face, and quantizes those that are published in f32."""

import argparse
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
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
from runtimes import onnx_runtime, openvino

TURN_SECONDS = 0.03
# Quantizing moves the results far more than rounding does, so this bounds our distance from f32 by
# the peers' own.
MOST_DISTANCE = 1.5
COLUMNS = "{:>7} {:>8} {:>8} {:>8} {:>6}{:1} {:>5} {:>6} {:>6} {:>8}  {}"


@dataclass(frozen=True)
class Network:
    title: str
    name: str  # as quantize.py has it
    goal: float  # where the peers lack VNNI, and saturate their sums
    sizes: Mapping[str, int] = field(default_factory=dict)

    def files(self, folder: Path) -> tuple[Path, Path]:
        """The model and its sample."""
        return folder / f"{self.name}_int8.onnx", folder / f"{self.name}_int8_sample.npz"


NETWORKS = [
    Network("ResNet-18", "resnet18", 1.5),
    Network("ResNet-50", "resnet50", 1.15),
    Network("MobileNetV2", "mobilenet_v2", 1.2),
    Network("MiniLM, 128 tokens", "minilm", 1.1, {"batch_size": 1, "sequence_length": 128}),
]


def library_of(network: Network, options: argparse.Namespace) -> Path:
    """What is missing is made in another process, which keeps PyTorch out of this one."""
    model, sample = network.files(options.models)
    if not (model.exists() and sample.exists()):
        script = Path(__file__).with_name("quantize.py")
        command = [sys.executable, "-B", str(script), network.name, str(model), str(sample)]
        if subprocess.run(command, check=False).returncode:
            raise Failure("it was not quantized")
    sizes = [f"-D{name}={size}" for name, size in network.sizes.items()]
    words = [str(model), *sizes, *options.build_flags]
    return build(options.nncc, words, options.output / "quantized" / network.name)


def root_mean_square(x: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(x))))


def race_on(threads: int, network: Network, library: Path, options: argparse.Namespace) -> None:
    model, sample = network.files(options.models)
    saved = dict(np.load(sample))
    exact = saved.pop("arr_0")
    inputs = {name: aligned(x) for name, x in saved.items()}
    kernel = nncc.load(library, threads=threads)
    call = kernel.bind(**inputs)
    peers = [onnx_runtime(model, threads, inputs, network.sizes), openvino(model, threads, inputs)]
    outputs = [list(call().values()), *(peer.outputs() for peer in peers)]
    distances = [root_mean_square(y - exact) / root_mean_square(exact) for (y,) in outputs]
    if not distances[0] <= MOST_DISTANCE * min(distances[1:]):
        raise Failure(f"it is {distances[0]:.3f} from f32, and a peer {min(distances[1:]):.3f}")

    ours, rivals = Contender("nncc", call), [p.contender for p in peers]
    take_turns([ours, *rivals], options.rounds, TURN_SECONDS)
    fastest = min(rivals, key=lambda rival: rival.over(ours))
    result = Result(
        *("quantized", network.title, kernel.target, threads),
        peer=f"the faster of {rivals[0].name} and {rivals[1].name}",
        ratio=fastest.over(ours),
        goal=1.0 if "vnni" in kernel.target else network.goal,
        seconds=ours.seconds,
        peer_seconds=fastest.seconds,
    )
    result.save(options.results)
    times = (f"{1e3 * each.seconds:.2f}" for each in (ours, *rivals))
    ratio = f"{result.ratio:.2f}", "!" if result.falls_short else "", f"{result.goal:.2f}"
    errors = (f"{each:.3f}" for each in distances)
    print(COLUMNS.format(threads, *times, *ratio, *errors, network.title), flush=True)


def main() -> None:
    parser = model_race_parser(__doc__, rounds=15)
    parser.add_argument("--filter", default="", help="only the models whose name contains this")
    options = parser.parse_args()
    networks = [each for each in NETWORKS if options.filter in each.name]
    if not networks:
        sys.exit(f"error: the filter fits none of {', '.join(each.name for each in NETWORKS)}")
    keep_freed_memory()
    print(
        f"int8 networks at batch 1, medians of {options.rounds} rounds, in milliseconds.\n"
        "The ratio is the faster peer's time over nncc's; ! marks one under its goal.\n"
        "Then comes each side's distance from the f32 results, as a share of their rms.\n"
    )
    sides = ["nncc", "ORT", "OpenVINO"]
    print(COLUMNS.format("threads", *sides, "ratio", "", "goal", *sides, "network"), flush=True)
    failed = False
    for network in networks:
        try:
            library = library_of(network, options)
            for threads in options.threads:
                race_on(threads, network, library, options)
        except Failure as failure:
            print(f"FAILED: {network.name}: {failure}", flush=True)
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
