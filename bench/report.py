"""Prints a file of results as the Markdown tables of docs/performance.md, or as its chart."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from chart import draw
from results import Result, grouped, read_results

# The suites whose results are ratios, in the order of the page.
TITLES = {
    "kernels": "Operators",
    "sweep": "Random convolutions",
    "specs": "Whole networks",
    "onnx": "Imported networks",
    "published": "Published models",
    "ranges": "One library for every length",
    "quantized": "int8 networks",
    "narrow": "Narrow weights",
    "attention": "Attention",
    "decoding": "SmolLM2-135M",
    "tuning": "The cost model",
    "training": "Training",
}

Setting = tuple[str, int]  # a target and a number of threads


def setting_of(result: Result) -> Setting:
    return result.target, result.threads


def sections_of(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Groups the ratios by their suite and their peer, under a title that names both."""
    ratios = [result for suite in TITLES for result in results if result.suite == suite]
    return grouped(ratios, lambda result: f"{TITLES[result.suite]}, against {result.peer}")


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading. A column that has nothing under it is left out."""
    columns = [(cells[0], "---", *cells[1:]) for cells in zip(*rows, strict=True) if any(cells[1:])]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}" if value else ""


def ratio_row(same: Sequence[Result], settings: Sequence[Setting]) -> list[str]:
    """The results of one workload. The times are those of the first setting."""
    by_setting = {setting_of(result): result for result in same}
    times = ["", "", ""]
    if first := by_setting.get(settings[0]):
        share = f"{first.share:.0%}" if first.share else ""
        times = [three_digits(1e6 * first.seconds), three_digits(1e6 * first.peer_seconds), share]
    ratios = [f"{by_setting[each].ratio:.2f}" if each in by_setting else "" for each in settings]
    return [same[0].workload, *times, *ratios]


def ratio_table(sections: Mapping[str, Sequence[Result]]) -> str:
    """Has a column of ratios for each setting, and a row that names each section."""
    settings = list(grouped(chain(*sections.values()), setting_of))
    heading = ["workload", "nncc, µs", "peer, µs", "share of peak"]
    heading += [
        f"ratio, `{target}`" if threads == 1 else f"ratio, {threads} threads"
        for target, threads in settings
    ]
    rows = [heading]
    for title, results in sections.items():
        rows.append([f"*{title}*"] + [""] * (len(heading) - 1))
        workloads = grouped(results, lambda result: result.workload)
        rows += [ratio_row(same, settings) for same in workloads.values()]
    return table(rows)


def time_range(seconds: Sequence[float]) -> str:
    scale, unit = (1e3, "ms") if max(seconds) >= 1e-4 else (1e6, "µs")
    least, most = (three_digits(scale * end(seconds)) for end in (min, max))
    return f"{least} to {most} {unit}" if most else ""


def jit_table(results: Sequence[Result]) -> str:
    rows = [["the JIT's path", "nncc", "oneDNN, to create the primitive"]]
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
    sections = sections_of(results)
    if options.form == "chart":
        if not any(result.threads == 1 for section in sections.values() for result in section):
            sys.exit(f"error: {options.results} has no ratio on one thread to draw")
        print(draw(sections))
        return
    tables = [ratio_table(sections)] if sections else []
    if jit := [result for result in results if result.suite.startswith("jit ")]:
        tables.append(jit_table(jit))
    print("\n\n".join(tables))


if __name__ == "__main__":
    main()
