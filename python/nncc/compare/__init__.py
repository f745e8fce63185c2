"""`python -m nncc compare`: checks a model against ONNX Runtime, and races the two."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import onnxruntime

import nncc
from nncc.compare.difference import Difference
from nncc.compare.search import name_first_node
from nncc.compare.trial import Failure, Trial

ROUNDS, TURN_SECONDS = 9, 0.03
REST_SECONDS = 0.05  # in which one side's threads stop spinning on the other's cores
SHARED_OPTIONS = {
    "--target": "NAME",
    "--algorithm": "NAME",
    "--optimize": "GOAL",
    "--weight-type": "TYPE",
}


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return name, value


def _read_options(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m nncc compare",
        description="Checks every output of a model against ONNX Runtime's, and races the two. "
        "After a mismatch, it names the first node that differs.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.onnx")
    for option, name, meaning in (
        ("-D", "sizes", "set a size or give it a range; any other is read from --in, or is 1"),
        ("--at", "at", "call with this value of a size that has a range, not its highest"),
        ("--constant", "constants", "fix an input"),
    ):
        repeated = {"action": "append", "default": [], "metavar": "NAME=VALUE"}
        add(option, dest=name, type=_assignment, help=meaning, **repeated)  # type: ignore[arg-type]
    add("--in", dest="sample", type=Path, metavar="FILE", help="inputs, as .npz or safetensors")
    add("--seed", type=int, default=0, metavar="N", help="for the other inputs (0)")
    add("--tolerance", type=float, metavar="SHARE", help="the error to allow in floats (1e-3)")
    add("--threads", type=int, default=1, metavar="N", help="for each side (1)")
    add("--tuning", type=Path, metavar="FILE", help="as for nncc build")
    for option, value in SHARED_OPTIONS.items():
        add(option, dest=option, metavar=value, help="as for nncc build")
    options = parser.parse_args(words)
    given = {option: getattr(options, option) for option in SHARED_OPTIONS}
    options.flags = [f"{option}={value}" for option, value in given.items() if value]
    return options


def _take_turn(run: Callable[[], object]) -> float:
    """The seconds of one call. An untimed one first wakes the threads and fills the caches."""
    time.sleep(REST_SECONDS)
    run()
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < TURN_SECONDS or not count:
        run()
        count += 1
    return elapsed / count


def _race(ours: Callable[[], object], theirs: Callable[[], object], setting: str) -> None:
    rounds = [(_take_turn(ours), _take_turn(theirs)) for _ in range(ROUNDS)]
    own, peer = (1e3 * statistics.median(side) for side in zip(*rounds))
    ratio = statistics.median(peer / own for own, peer in rounds)
    print(f"nncc takes {own:.4g} ms, and ONNX Runtime {onnxruntime.__version__} {peer:.4g} ms.")
    print(f"nncc is {ratio:.2f} times as fast, {setting}.")


def _compare(options: argparse.Namespace) -> bool:
    trial = Trial(options)
    model = trial.compile()
    feeds = trial.make_feeds(model)
    ours, theirs = trial.bind(model, feeds), trial.bind_peer(feeds)
    outputs, wanted = ours(), theirs()
    differences = [
        Difference.between(got, peer, options.tolerance)
        for got, peer in zip(outputs.values(), wanted, strict=True)
    ]
    for name, difference in zip(outputs, differences):
        print(f"{'ok' if difference.is_allowed else 'MISMATCH'}: {name}: {difference}", flush=True)
    threads = f"{options.threads} {'thread' if options.threads == 1 else 'threads'}"
    _race(ours, theirs, f"for {model.target} on {threads}")
    if all(difference.is_allowed for difference in differences):
        return True
    print(name_first_node(trial, feeds))
    return False


def main(words: Sequence[str]) -> int:
    options = _read_options(words)
    try:
        return 0 if _compare(options) else 1
    except nncc.CompileError as error:
        print(error, file=sys.stderr)
    except (Failure, nncc.Error, OSError, TypeError, ValueError) as error:
        print(f"{options.model}: error: {error}", file=sys.stderr)
    return 1
