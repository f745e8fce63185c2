"""Races a linear layer whose weights are narrow against the same in f32."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import nncc
import numpy as np
from racing import Contender, Failure, build, race_parser, take_turns
from results import Result

TURN_SECONDS = 0.05
COLUMNS = "{:>7} {:>9} {:>9} {:>6}{:1} {:>5} {:>7}  {}"
# How far each type may move the results, as a share of their rms, on normally distributed weights.
MOST_ERRORS = {"f16": 5e-4, "bf16": 4e-3, "int8": 1e-2, "int4": 0.15}
TYPES = list(MOST_ERRORS)
ROUNDED = "int4, rounded"
MOST_ERRORS[ROUNDED] = MOST_ERRORS["int4"]


@dataclass(frozen=True)
class Layer:
    rows: int
    inputs: int
    outputs: int
    goals: dict[str, float]


LAYERS = [
    # Even in 4 bits its weights are far larger than the caches.
    Layer(1, 4096, 49152, {"f16": 1.6, "bf16": 1.6, "int8": 3, "int4": 3.5, ROUNDED: 3.5}),
    Layer(128, 768, 3072, dict.fromkeys(TYPES, 1 / 1.1)),
    Layer(128, 4096, 4096, dict.fromkeys(TYPES, 1 / 1.1)),
]


def race_on(threads: int, layer: Layer, options: argparse.Namespace) -> None:
    shape = f"{layer.rows}x{layer.inputs}x{layer.outputs}"
    sizes = [f"-D{name}={getattr(layer, name)}" for name in ("rows", "inputs", "outputs")]
    words = [str(Path(__file__).with_suffix(".lua")), *sizes, *options.build_flags]
    random = np.random.default_rng(0)
    x = random.standard_normal((layer.rows, layer.inputs), np.float32)
    w = random.standard_normal((layer.outputs, layer.inputs), np.float32)
    w.flags.writeable = False  # or each model would keep a copy
    models = {}
    for kind in ("f32", *layer.goals):
        flags = [] if kind == "f32" else ["--weight-type", kind.split(",")[0]]
        flags += ["--round-activations"] if kind == ROUNDED else []
        folder = options.output / "narrow" / f"{shape}_{kind.replace(', ', '_')}"
        library = build(options.nncc, words + flags, folder)
        models[kind] = nncc.load(library, threads=threads, weights={"w": w})
    contenders = {kind: Contender(kind, model.bind(x)) for kind, model in models.items()}
    take_turns(list(contenders.values()), options.rounds, TURN_SECONDS, one_pool=True)

    (exact,), plain = models["f32"](x).values(), contenders["f32"]
    for kind, goal in layer.goals.items():
        (y,), ours = models[kind](x).values(), contenders[kind]
        error = float(np.linalg.norm(y - exact) / np.linalg.norm(exact))
        if not error <= MOST_ERRORS[kind]:
            raise Failure(f"{shape} in {kind} is {error:.1e} from f32")
        result = Result(
            *("narrow", f"{shape}, {kind}", models[kind].target, threads, "nncc in f32"),
            ratio=plain.over(ours),
            goal=goal,
            seconds=ours.seconds,
            peer_seconds=plain.seconds,
        )
        result.save(options.results)
        times = (f"{1e3 * each.seconds:.2f}" for each in (ours, plain))
        ratio = f"{result.ratio:.2f}", "!" if result.falls_short else "", f"{goal:.2f}"
        print(COLUMNS.format(threads, *times, *ratio, f"{error:.0e}", result.workload), flush=True)


def main() -> None:
    parser = race_parser(__doc__, rounds=11, threads="1")
    parser.add_argument("--build-flags", type=str.split, default=[], help="more for `nncc build`")
    options = parser.parse_args()
    print(
        f"Linear layers of rows x inputs x outputs, medians of {options.rounds} rounds.\n"
        "The ratio is the time in f32 over the narrow one; ! marks one under its goal.\n"
        "The error is the distance from the f32 results, as a share of their rms.\n"
    )
    print(COLUMNS.format("threads", "narrow ms", "f32 ms", "ratio", "", "goal", "error", "layer"))
    try:
        for layer in LAYERS:
            for threads in options.threads:
                race_on(threads, layer, options)
    except Failure as failure:
        sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    main()
