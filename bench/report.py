"""Prints a file of results as the Markdown tables of docs/performance.md, or as its chart."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from chart import draw
from results import Result, grouped, read_results

# The suites whose results are ratios, in the order of the page.
TITLES = {
    "kernels": "Operators",
    "sweep": "Random convolutions",
    "specs": "Whole networks",
    "onnx": "Imported networks",
    "tuning": "The cost model",
    "training": "Training",
}


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading. A column that has nothing under it is left out."""
    columns = [(cells[0], "---", *cells[1:]) for cells in zip(*rows, strict=True) if any(cells[1:])]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}" if value else ""


def ratio_text(result: Result | None) -> str:
    if not result:
        return ""
    return f"**{result.ratio:.2f}**" if result.falls_short else f"{result.ratio:.2f}"


def ratio_table(results: Sequence[Result]) -> str:
    """A column of ratios for each target and number of threads. The times are the first one's."""
    settings = list(grouped(results, lambda result: (result.target, result.threads)))
    peers = list(grouped(results, lambda result: result.peer))
    only_peer = peers[0] if len(peers) == 1 else None
    heading = [
        "workload",
        "peer",
        "nncc, µs",
        f"{only_peer or 'peer'}, µs",
        "share of peak",
        "goal",
    ]
    heading += [f"`{name}`" if count == 1 else f"{count} threads" for name, count in settings]
    rows = [heading]
    for (workload, peer), same in grouped(results, lambda r: (r.workload, r.peer)).items():
        by_setting = {(result.target, result.threads): result for result in same}
        first = by_setting.get(settings[0])
        cells = [workload, "" if only_peer else peer, "", "", ""]
        if first:
            cells[2:4] = three_digits(1e6 * first.seconds), three_digits(1e6 * first.peer_seconds)
            cells[4] = f"{first.share:.0%}" if first.share else ""
        cells.append(three_digits(round(same[0].goal, 2)))
        rows.append(cells + [ratio_text(by_setting.get(setting)) for setting in settings])
    return table(rows)


def time_range(seconds: Sequence[float]) -> str:
    scale, unit = (1e3, "ms") if max(seconds) >= 1e-4 else (1e6, "µs")
    least, most = (three_digits(scale * end(seconds)) for end in (min, max))
    return f"{least} to {most} {unit}" if most else ""


def jit_table(results: Sequence[Result]) -> str:
    rows = [["path", "nncc", "oneDNN, to create the primitive"]]
    for suite, same in grouped(results, lambda result: result.suite).items():
        ours, theirs = [r.seconds for r in same], [r.peer_seconds for r in same]
        rows.append([suite.removeprefix("jit "), time_range(ours), time_range(theirs)])
    return table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=("tables", "chart"))
    parser.add_argument("results", type=Path)
    options = parser.parse_args()
    if not options.results.is_file():
        sys.exit(f"error: there is no {options.results}; `make bench` writes it")
    results = read_results(options.results)
    suites = grouped(results, lambda result: result.suite)
    sections = {title: suites[suite] for suite, title in TITLES.items() if suite in suites}
    if options.form == "chart":
        if not any(result.threads == 1 for section in sections.values() for result in section):
            sys.exit(f"error: {options.results} has no ratio on one thread to draw")
        print(draw(sections))
        return
    print("A ratio is the peer's time over nncc's. One in bold is under its goal.")
    for title, section in sections.items():
        print(f"\n## {title}\n\n{ratio_table(section)}")
    if jit := [result for result in results if result.suite.startswith("jit ")]:
        print(f"\n## The JIT\n\n{jit_table(jit)}")


if __name__ == "__main__":
    main()
