"""Races the training step of examples/train_fashion_mnist against the same step in PyTorch."""

import argparse
import ctypes
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from descriptor import Kernel
from training_peer import Peer, dropout_mask

LAYOUTS = {"channels_last": torch.channels_last, "contiguous": torch.contiguous_format}
FLOOR = 3.0
RATE = 0.02
# The second step is the first to use the momentum and the advanced dropout state.
CHECKED_STEPS = 2
# Of a tensor's change, in the Euclidean norm. Rounding may move a ReLU's or a pooling's choice.
TOLERANCE = 5e-3
TURN_SECONDS = 0.05
COLUMNS = "{:>7} {:>9} {:>11} {:>6}{:1} {:>15}  {}"


def keep_freed_memory() -> None:
    """Else glibc gives PyTorch's buffers back to the system, and each step pays page faults."""
    trim_threshold, mmap_threshold = -1, -3
    mallopt = ctypes.CDLL(None).mallopt
    if not (mallopt(trim_threshold, 1 << 30) and mallopt(mmap_threshold, 32 << 20)):
        sys.exit("error: mallopt failed, which would slow PyTorch down")


def load_parallel(folder: Path) -> ctypes.c_void_p:
    """Two OpenMP runtimes would spin against each other, so nncc must run on PyTorch's."""
    parallel = ctypes.c_void_p.in_dll(ctypes.CDLL(str(folder / "libparallel.so")), "parallel")
    runtimes = set(re.findall(r"/\S*/lib[gi]?omp[-.\d]\S*", Path("/proc/self/maps").read_text()))
    if len(runtimes) != 1:
        sys.exit(f"error: the race needs one OpenMP runtime, but has {sorted(runtimes)}")
    return parallel


def fill_tensors(library: ctypes.CDLL, tensors: dict[str, np.ndarray]) -> None:
    Kernel(library, "initialize", tensors)()
    random = np.random.default_rng(0)
    tensors["images"][...] = random.integers(256, size=tensors["images"].shape)
    tensors["labels"][...] = random.integers(10, size=tensors["labels"].shape)
    tensors["rate"][...] = RATE


def compare(what: str, ours: np.ndarray, theirs: np.ndarray, tolerance: float) -> float:
    error = float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))
    if not error <= tolerance:
        sys.exit(f"error: {what} differs from PyTorch's by {error:.1e} of its size")
    return error


def check(step: Kernel, tensors: dict[str, np.ndarray], peers: Sequence[Peer]) -> float:
    """Takes the same steps on every side, and returns the largest error of a tensor's change."""
    start = {name: tensor.copy() for name, tensor in tensors.items()}
    for _ in range(CHECKED_STEPS):
        mask = dropout_mask(tensors["dropout.state"], len(tensors["labels"]))
        step()
        for peer in peers:
            compare("the loss", tensors["loss"], peer.step(mask).numpy(), 1e-4)
    return max(
        compare(name, tensors[name] - start[name], tensor.numpy() - start[name], TOLERANCE)
        for peer in peers
        for name, tensor in peer.weights().items()
    )


def seconds_per_step(step: Callable[[], object]) -> float:
    """One turn. Its first step, which refills the caches, is not timed."""
    step()
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < TURN_SECONDS:
        step()
        count += 1
    return elapsed / count


def race(folder: Path, threads: int, rounds: int) -> None:
    torch.set_num_threads(threads)
    library = ctypes.CDLL(str(folder / "libfashion_mnist.so"))
    tensors: dict[str, np.ndarray] = {}
    step = Kernel(library, "train_step", tensors, threads, load_parallel(folder))
    fill_tensors(library, tensors)
    peers = {name: Peer(tensors, layout) for name, layout in LAYOUTS.items()}
    error = check(step, tensors, list(peers.values()))

    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(rounds):
        ours.append(seconds_per_step(step))
        for name, peer in peers.items():
            theirs[name].append(seconds_per_step(peer.step))

    best = min(theirs, key=lambda name: statistics.median(theirs[name]))
    ratio = statistics.median(other / own for other, own in zip(theirs[best], ours, strict=True))
    print(
        COLUMNS.format(
            threads,
            f"{1e3 * statistics.median(ours):.2f}",
            f"{1e3 * statistics.median(theirs[best]):.2f}",
            f"{ratio:.2f}",
            "" if ratio >= FLOOR else "!",
            step.workspace.size,
            f"{step.target} against {best}, differing by {error:.0e}",
        ),
        flush=True,
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the libraries that training.mk builds")
    parser.add_argument("--threads", type=positive, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=positive, default=21)
    options = parser.parse_args()
    keep_freed_memory()
    print(
        f"A training step against PyTorch {torch.__version__}, "
        f"medians of {options.rounds} rounds.\n"
        f"The ratio is PyTorch's time over nncc's; ! marks one under {FLOOR:g}.\n"
    )
    print(COLUMNS.format("threads", "nncc ms", "PyTorch ms", "ratio", "", "workspace bytes", "row"))
    for threads in options.threads:
        race(options.folder.resolve(), threads, options.rounds)
    print()


if __name__ == "__main__":
    main()
