"""The file that every benchmark adds its results to, a line of JSON each, for report.py."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(frozen=True)
class Result:
    """results.h has the same fields. A number that does not apply is 0."""

    suite: str
    workload: str
    target: str
    threads: int
    peer: str
    ratio: float  # the peer's time over ours
    goal: float = 0  # for the ratio on one thread
    seconds: float = 0
    peer_seconds: float = 0
    share: float = 0  # ours, of the processor's peak

    @property
    def falls_short(self) -> bool:
        return self.threads == 1 and self.ratio < self.goal

    def save(self, path: Path | None) -> None:
        if path:
            with path.open("a", encoding="utf-8") as file:
                print(json.dumps(asdict(self)), file=file)


def read_results(path: Path) -> list[Result]:
    """Of a workload that was raced more than once, the last result, in the place of the first."""
    results = (Result(**json.loads(line)) for line in path.read_text("utf-8").splitlines())
    return list({(r.suite, r.workload, r.target, r.threads, r.peer): r for r in results}.values())


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In the order in which the keys first appear."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
