"""Races the training step of examples/train_fashion_mnist against the same step in PyTorch."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import nncc
import numpy as np
import torch
from racing import Contender, keep_freed_memory, race_parser, take_turns
from results import Result
from training_peer import Peer, dropout_mask

LAYOUTS = {"channels_last": torch.channels_last, "contiguous": torch.contiguous_format}
GOAL = 3.0
RATE = 0.02
# The second step is the first to use the momentum and the advanced dropout state.
CHECKED_STEPS = 2
# Of a tensor's change, in the Euclidean norm. Rounding may move a ReLU's or a pooling's choice.
TOLERANCE = 5e-3
TURN_SECONDS = 0.05
COLUMNS = "{:>7} {:>9} {:>11} {:>6}{:1} {:>5} {:>15}  {}"


def first_tensors(library: Path, step: nncc.Model) -> dict[str, np.ndarray]:
    tensors = {name: argument.zeros() for name, argument in step.describe().items()}
    tensors |= nncc.load(library, "initialize")()
    random = np.random.default_rng(0)
    tensors["images"][...] = random.integers(256, size=tensors["images"].shape)
    tensors["labels"][...] = random.integers(10, size=tensors["labels"].shape)
    tensors["rate"][...] = RATE
    return tensors


def compare(what: str, ours: np.ndarray, theirs: np.ndarray, tolerance: float) -> float:
    error = float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))
    if not error <= tolerance:
        sys.exit(f"error: {what} differs from PyTorch's by {error:.1e} of its size")
    return error


def check(step: nncc.Call, tensors: dict[str, np.ndarray], peers: Sequence[Peer]) -> float:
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


def race(threads: int, options: argparse.Namespace) -> None:
    torch.set_num_threads(threads)
    library = options.output / "training/libfashion_mnist.so"
    model = nncc.load(library, "train_step", threads=threads)
    tensors = first_tensors(library, model)
    step = model.bind(**tensors)
    peers = {name: Peer(tensors, layout) for name, layout in LAYOUTS.items()}
    error = check(step, tensors, list(peers.values()))

    ours = Contender("nncc", step)
    theirs = [Contender(name, peer.step) for name, peer in peers.items()]
    take_turns([ours, *theirs], options.rounds, TURN_SECONDS)
    best = min(theirs, key=lambda contender: contender.seconds)
    result = Result(
        *("training", "a training step", model.target, threads, f"PyTorch {torch.__version__}"),
        ratio=best.over(ours),
        goal=GOAL,
        seconds=ours.seconds,
        peer_seconds=best.seconds,
    )
    line = COLUMNS.format(
        threads,
        f"{1e3 * result.seconds:.2f}",
        f"{1e3 * result.peer_seconds:.2f}",
        f"{result.ratio:.2f}",
        "!" if result.falls_short else "",
        f"{GOAL:.2f}" if threads == 1 else "",
        model.workspace_size,
        f"{model.target} against {best.name}, differing by {error:.0e}",
    )
    print(line, flush=True)
    result.save(options.results)


def main() -> None:
    options = race_parser(__doc__, rounds=21).parse_args()
    keep_freed_memory()
    print(
        f"A training step against PyTorch {torch.__version__}, "
        f"medians of {options.rounds} rounds.\n"
        "The ratio is PyTorch's time over nncc's; ! marks one under its goal.\n"
    )
    headings = ["threads", "nncc ms", "PyTorch ms", "ratio", "", "goal", "workspace bytes", "row"]
    print(COLUMNS.format(*headings))
    for threads in options.threads:
        race(threads, options)


if __name__ == "__main__":
    main()
