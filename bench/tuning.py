"""Measures the cost model: races random convolutions, as `nncc build` plans them, against
themselves after `nncc tune`. The tuner's own times would favour the luckiest candidate."""

import argparse
import json
import shutil
import statistics
import sys
from collections.abc import Mapping

import nncc
import numpy as np
from racing import Contender, Failure, build, output_of, positive, race_parser, take_turns
from results import Result

LIMIT = 1.10  # for the geometric mean of the untuned time over the tuned one
TOLERANCE = 2e-4  # of the largest output
TURN_SECONDS = 0.008
COLUMNS = "{:>10} {:>9} {:>8}  {:<62} {}"


def changes(report: str) -> str:
    """What the tuner chose, where that is not what the estimate ranks first."""
    texts = []
    for step in json.loads(report)["steps"]:
        first = min(step["candidates"], key=lambda candidate: candidate["rank"])
        winner = next(candidate for candidate in step["candidates"] if candidate["winner"])
        if winner is not first:
            texts.append(f"{first['name']} -> {winner['name']}")
    return "; ".join(texts) or "none"


def random_tensors(arguments: Mapping[str, nncc.Argument]) -> dict[str, np.ndarray]:
    random = np.random.default_rng(len(arguments))
    tensors = {name: argument.zeros() for name, argument in arguments.items()}
    for tensor in tensors.values():
        tensor[...] = random.standard_normal(tensor.shape)
    return tensors


def race(parameters: list[str], threads: int, options: argparse.Namespace) -> tuple[float, str]:
    """Gives the untuned time over the tuned one, and the target."""
    folder = options.output / "tuning" / "_".join([*parameters, str(threads)])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    spec = ["specs/convolution.lua", *(word for pair in parameters for word in ("-D", pair))]
    tuning = ["--tuning", str(folder / "tuning")]
    report = output_of(options.nncc, "tune", *spec, *tuning, "--threads", str(threads), "--json")
    libraries = (
        build(options.nncc, spec, folder / "untuned"),
        build(options.nncc, spec + tuning, folder / "tuned"),
    )
    kernels = [nncc.load(library, threads=threads) for library in libraries]
    weights, inputs = random_tensors(kernels[0].weights), random_tensors(kernels[0].inputs)
    for kernel in kernels:
        kernel.pack(weights)
    calls = [kernel.bind(**inputs) for kernel in kernels]
    (first,), (second,) = (call().values() for call in calls)
    if not np.abs(first - second).max() < TOLERANCE * np.abs(first).max():
        raise Failure("the tuned kernel's output differs")

    untuned, tuned = (Contender("nncc", call) for call in calls)
    take_turns([untuned, tuned], options.rounds, TURN_SECONDS, one_pool=True)
    times = (f"{1e6 * contender.seconds:.2f}" for contender in (untuned, tuned))
    ratio = untuned.over(tuned)
    print(COLUMNS.format(*times, f"{ratio:.2f}", changes(report), " ".join(parameters)), flush=True)
    return ratio, kernels[0].target


def race_all(shapes: list[list[str]], threads: int, options: argparse.Namespace) -> None:
    print(COLUMNS.format("untuned us", "tuned us", "quotient", "the tuner's change", "convolution"))
    ratios, targets = zip(*(race(shape, threads, options) for shape in shapes), strict=True)
    mean = statistics.geometric_mean(ratios)
    workload = f"{options.sweep} convolutions, seed {options.seed}: geometric mean"
    result = Result("tuning", workload, targets[0], threads, "nncc, tuned", 1 / mean, 1 / LIMIT)
    print(
        f"\nThreads: {threads}. Geometric mean: {mean:.3f}{'!' if result.falls_short else ''} "
        f"(at most {LIMIT:.2f}, on one thread). Highest: {max(ratios):.2f}"
    )
    result.save(options.results)


def main() -> None:
    parser = race_parser(__doc__, rounds=15, threads="1")
    parser.add_argument("--sweep", type=positive, default=20, help="the number of convolutions")
    parser.add_argument("--seed", type=positive, default=1000, help="not one that was fitted on")
    options = parser.parse_args()
    print(f"The untuned time over the tuned one, as medians of {options.rounds} rounds.\n")
    try:
        draw = ["--sweep", str(options.sweep), "--seed", str(options.seed), "--list"]
        rows = output_of(str(options.output / "race"), *draw).splitlines()
        for threads in options.threads:
            race_all([row.split()[1:] for row in rows], threads, options)
    except Failure as failure:
        sys.exit(f"error: {failure}")


if __name__ == "__main__":
    main()
