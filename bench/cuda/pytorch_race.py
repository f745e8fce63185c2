"""Races whole ResNet-50, and attention, against PyTorch on the first GPU."""

import argparse
import os
import statistics
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from graphs import Gpu
from library import Kernel
from racing import Failure, build, positive
from workloads import WORKLOADS, Call, Workload

FIRST_WITH_TF32 = 80
COLUMNS = "{:<4} {:>10} {:>10} {:>6} {:>6} {:>6}  {:<15} {}"


@dataclass(frozen=True)
class Precision:
    name: str
    dtype: torch.dtype
    flags: tuple[str, ...]
    tolerance: float  # of the largest output


PRECISIONS = [
    Precision("f32", torch.float32, (), 1e-3),
    Precision("tf32", torch.float32, ("--tf32",), 1e-2),
    Precision("f16", torch.float16, ("-Ddtype=f16",), 2e-2),
]


@dataclass
class Entrant:
    name: str
    replay: Callable[[], float]
    error: float
    rounds: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return statistics.median(self.rounds)


def allow_tf32(allowed: bool) -> None:
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = allowed


def enter(gpu: Gpu, name: str, call: Call, expected: torch.Tensor, tolerance: float) -> Entrant:
    """What is checked is what the graph writes."""
    replay, result = gpu.capture(call)
    result.fill_(torch.nan)
    replay()
    error = float((result.float() - expected).abs().max() / expected.abs().max())
    if not error <= tolerance:
        raise Failure(f"{name} is off by {error:.1e} of the largest output")
    return Entrant(name, replay, error)


def race(gpu: Gpu, workload: Workload, precision: Precision, options: argparse.Namespace) -> None:
    torch.manual_seed(0)
    allow_tf32(False)
    setup = workload.set_up(precision.dtype, gpu.device)
    expected = setup.reference()
    allow_tf32(precision.name == "tf32")

    words = [*workload.words(options.specs), *precision.flags, f"--target=sm_{gpu.architecture}"]
    with tempfile.TemporaryDirectory() as folder:
        library = build(options.nncc, [*words, *options.build_flags], Path(folder))
        kernel = Kernel(gpu, library, workload.kernel, setup.tensors)
    ours, peers = enter(gpu, "nncc", kernel, expected, precision.tolerance), []
    for name, call in setup.variants.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                peers.append(enter(gpu, name, call, expected, precision.tolerance))
        except (RuntimeError, Failure) as error:
            print(f"     without PyTorch's {name}: {str(error).strip().splitlines()[0][:100]}")
    if not peers:
        raise Failure("PyTorch has no way to compute it")

    for number in range(options.rounds):
        for entrant in [ours, *peers][:: -1 if number % 2 else 1]:
            entrant.rounds.append(entrant.replay())
    kernel.wait()
    best = min(peers, key=lambda peer: peer.seconds)
    ratio = statistics.median(a / b for a, b in zip(best.rounds, ours.rounds, strict=True))
    times = (f"{1e6 * each.seconds:.1f}" for each in (best, ours))
    errors = (f"{each.error:.0e}" for each in (best, ours))
    print(COLUMNS.format(precision.name, *times, f"{ratio:.2f}", *errors, best.name, workload))


def race_all(gpu: Gpu, workloads: Sequence[Workload], options: argparse.Namespace) -> int:
    """Gives the number of races that failed."""
    rows = [
        (precision, workload)
        for precision in PRECISIONS
        if precision.name != "tf32" or gpu.architecture >= FIRST_WITH_TF32
        for workload in workloads
        if options.filter in f"{precision.name} {workload}"
    ]
    if not rows:
        sys.exit(f"error: the filter fits no row; one is called 'f16 {workloads[0]}'")
    print(
        f"{gpu.name}, PyTorch {torch.__version__}, in CUDA graphs, timed by events.\n"
        "A ratio above 1 means that nncc is faster than the fastest of PyTorch's variants.\n"
        "An error is the largest difference from PyTorch in f32, over the largest output.\n"
    )
    headings = "PyTorch us", "nncc us", "ratio", "theirs", "ours", "variant", "workload"
    print(COLUMNS.format("type", *headings))
    torch.backends.cudnn.benchmark = True
    torch.set_grad_enabled(False)
    failures = 0
    for precision, workload in rows:
        try:
            race(gpu, workload, precision, options)
        except Failure as failure:
            print(f"FAILED: {precision.name} {workload}: {failure}")
            failures += 1
        sys.stdout.flush()
    return failures


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nncc", default="build/bin/nncc")
    parser.add_argument("--specs", type=Path, default="specs")
    parser.add_argument("--filter", default="", help="only the rows with this, as in 'f16 ResNet'")
    parser.add_argument("--rounds", type=positive, default=15, help="turns for each contender")
    parser.add_argument("--build-flags", type=str.split, default=[], help="more for `nncc build`")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    os.environ.pop("NVIDIA_TF32_OVERRIDE", None)  # which could keep PyTorch from TF32
    if not torch.cuda.is_available():
        sys.exit("error: the race needs a GPU, and a PyTorch that was built with CUDA")
    sys.exit(race_all(Gpu(), WORKLOADS, options) > 0)


if __name__ == "__main__":
    main()
