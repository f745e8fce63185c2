"""What the races in Python share: their options, building, and timing in turns."""

import argparse
import ctypes
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

CACHE_LINE = 64


class Failure(Exception):
    """Ends one race."""


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def race_parser(
    description: str | None, rounds: int, threads: str = "1,2"
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--nncc", default="build/bin/nncc")
    parser.add_argument("--output", type=Path, default="build/bench", help="as make left it")
    parser.add_argument("--results", type=Path, help="adds the results to this file")
    parser.add_argument(
        "--threads",
        type=lambda text: [positive(word) for word in text.split(",")],
        default=threads,
        help="the numbers of threads (default %(default)s)",
    )
    parser.add_argument("--rounds", type=positive, default=rounds, help="turns for each contender")
    return parser


def model_race_parser(
    description: str | None, rounds: int, threads: str = "1,2"
) -> argparse.ArgumentParser:
    """For a race that exports whole models, and builds them."""
    parser = race_parser(description, rounds, threads)
    parser.add_argument("--models", type=Path, default="build/models", help="keeps the exports")
    parser.add_argument("--build-flags", type=str.split, default=[], help="more for `nncc build`")
    return parser


def output_of(*command: str) -> str:
    run = subprocess.run(command, capture_output=True, errors="replace", check=False)
    if run.returncode:
        raise Failure(f"`{' '.join(command)}` failed:\n{run.stderr.rstrip()}")
    return run.stdout


def build(nncc: str, words: Sequence[str], folder: Path) -> Path:
    """`words` are for `nncc build`, and the first is the spec. Gives the path for `nncc.load`."""
    folder.mkdir(parents=True, exist_ok=True)
    output_of(nncc, "build", *words, "--emit", "shared", "-o", str(folder))
    return folder.resolve() / f"lib{Path(words[0]).stem}.so"


def aligned(array: np.ndarray) -> np.ndarray:
    """A row-major copy that starts on a cache line."""
    memory = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, memory, offset=-memory.ctypes.data % CACHE_LINE)
    copy[...] = array
    return copy


def keep_freed_memory() -> None:
    """Else glibc gives a peer's buffers back to the system, and each call pays page faults."""
    trim_threshold, mmap_threshold = -1, -3
    mallopt = ctypes.CDLL(None).mallopt
    if not (mallopt(trim_threshold, 1 << 30) and mallopt(mmap_threshold, 32 << 20)):
        sys.exit("error: mallopt failed, which would slow the peers down")


def is_running(task: Path) -> bool:
    try:
        return (task / "stat").read_text().rpartition(") ")[2].startswith("R")
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_for_quiet() -> None:
    """A pool's threads spin after their work, on the cores that the next contender needs."""
    own, deadline = str(threading.get_native_id()), time.monotonic() + 10
    while any(is_running(task) for task in Path("/proc/self/task").iterdir() if task.name != own):
        if time.monotonic() > deadline:
            sys.exit("error: a thread never stops spinning; is OMP_WAIT_POLICY set?")
        time.sleep(1e-3)


def seconds_per_call(run: Callable[[], object], turn_seconds: float) -> float:
    """An untimed call first wakes the threads and takes back the caches."""
    run()
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < turn_seconds or not count:
        run()
        count += 1
    return elapsed / count


@dataclass
class Contender:
    name: str
    run: Callable[[], object]
    # The same calls from Python with no work behind them. Their time is taken off that of `run`.
    idle: Callable[[], object] | None = None
    rounds: list[float] = field(default_factory=list)

    def take_turn(self, seconds: float) -> None:
        overhead = seconds_per_call(self.idle, seconds / 20) if self.idle else 0
        self.rounds.append(seconds_per_call(self.run, seconds) - overhead)

    @property
    def seconds(self) -> float:
        return statistics.median(self.rounds)

    def over(self, other: "Contender") -> float:
        """The median of each round's quotient, which is steadier than that of the medians."""
        return statistics.median(a / b for a, b in zip(self.rounds, other.rounds, strict=True))


def take_turns(
    contenders: Sequence[Contender], rounds: int, turn_seconds: float, one_pool: bool = False
) -> None:
    """The order reverses each round, so that none always follows the same rival."""
    for contender in contenders:
        contender.rounds.clear()
    for number in range(rounds):
        for contender in contenders[:: -1 if number % 2 else 1]:
            if not one_pool:
                wait_for_quiet()
            contender.take_turn(turn_seconds)
