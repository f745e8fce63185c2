"""Measures how much more a call on a tiny model costs from Python than from C."""

import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import nncc
import numpy as np
from racing import Contender, build, race_parser, take_turns
from support import Support

GOAL_SECONDS = 5e-6
TURN_SECONDS = 0.01
CALLS = 200  # in one run of a contender, to spread the cost of the timer and of ctypes
SIZES = {"batch": 2, "length": 5}
TITLES = {"one": "1 input, 1 output", "several": "3 inputs, 2 outputs, 2 ranges"}
COLUMNS = "{:>7} {:>9} {:>8}{:1}  {}"


def repeated(call: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        for _ in range(CALLS):
            call()

    return run


def race(library: Path, name: str, support: Support, rounds: int) -> None:
    model, random = nncc.load(library, name), np.random.default_rng(0)
    sizes = {size: SIZES[size] for size in model.ranges}
    tensors = {each.name: each.zeros() for each in model.describe(**sizes).values()}
    for key, tensor in tensors.items():
        tensor[...] = sizes.get(key, random.integers(-9, 9, tensor.shape))
    inputs = {key: tensors[key] for key in model.inputs}
    from_c = support.calls_from_c(library, name, list(tensors.values()), CALLS)
    if from_c() or any((y != tensors[key]).any() for key, y in model(**inputs).items()):
        sys.exit(f"error: the outputs of '{name}' differ between C and Python")

    values = tuple(inputs.values())
    in_c = Contender("C", from_c)
    ways = [
        Contender("by name", repeated(lambda: model(**inputs))),
        Contender("by position", repeated(lambda: model(*values))),
        Contender("bound", repeated(model.bind(*values))),
    ]
    take_turns([in_c, *ways], rounds, TURN_SECONDS, one_pool=True)
    for way in ways:
        added = statistics.median(a - b for a, b in zip(way.rounds, in_c.rounds)) / CALLS
        times = (f"{1e6 * each:.2f}" for each in (in_c.seconds / CALLS, way.seconds / CALLS, added))
        print(COLUMNS.format(*times, "!" * (added > GOAL_SECONDS), f"{TITLES[name]}, {way.name}"))


def main() -> None:
    options = race_parser(__doc__, rounds=21, threads="1").parse_args()
    words = [str(Path(__file__).with_suffix(".lua")), "-Dbatch=1..8", "-Dlength=1..256"]
    library = build(options.nncc, words, options.output / "overhead")
    print(
        f"One call of a tiny model in microseconds, as medians of {options.rounds} rounds.\n"
        f"! marks where Python adds more than {1e6 * GOAL_SECONDS:g}.\n"
    )
    print(COLUMNS.format("from C", "Python", "added", "", "call"))
    for name in TITLES:
        race(library, name, Support(options.output), options.rounds)


if __name__ == "__main__":
    main()
