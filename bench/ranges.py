"""Races one library of MiniLM, for every batch and length, against ONNX Runtime and against builds
of one length each. Then races one library of wav2vec2, which has no mask, against ONNX Runtime. The
first run downloads both models from Hugging Face."""

import argparse
import random
import statistics
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import nncc
import numpy as np
from huggingface_hub import hf_hub_download
from published import Workload, distance, exported
from racing import (
    Contender,
    Failure,
    aligned,
    build,
    keep_freed_memory,
    model_race_parser,
    positive,
    take_turns,
)
from results import Result
from runtimes import onnx_runtime

LONGEST, LARGEST_BATCH = 256, 8
SAMPLE_RATE, AUDIO_SECONDS = 16000, (0.5, 1.37, 4.01, 10)
TOLERANCE = 1e-3  # of the largest output
TURN_SECONDS = 0.03
PEER_GOAL, FIXED_GOAL, LEAST_GOAL = 1.1, 0.9, 0.9
FIXED = "a build of that length"
COLUMNS = "{:>7} {:>9} {:>9} {:>6} {:>9} {:>6} {:>7}  {}"


def race(
    title: str,
    model: Path,
    libraries: Sequence[Path],
    inputs: Mapping[str, np.ndarray],
    sizes: Mapping[str, int],
    threads: int,
    options: argparse.Namespace,
) -> list[Result]:
    """Races the first library against the peer, which knows the sizes, and against any second."""
    peer = onnx_runtime(model, threads, inputs, sizes)
    kernels = [nncc.load(each, threads=threads) for each in libraries]
    calls, wanted = [kernel.bind(**inputs) for kernel in kernels], peer.outputs()
    apart = max(distance(list(call().values()), wanted) for call in calls)
    if not apart <= TOLERANCE * np.abs(wanted[0]).max():
        raise Failure(f"{title} is {apart:.1e} from the peer")

    ours = Contender("nncc", calls[0])
    rivals = [peer.contender, *(Contender(FIXED, each) for each in calls[1:])]
    take_turns([ours, *rivals], options.rounds, TURN_SECONDS)
    cells = [
        cell for each in rivals for cell in (f"{1e3 * each.seconds:.2f}", f"{each.over(ours):.2f}")
    ]
    row = [threads, f"{1e3 * ours.seconds:.2f}", *[*cells, "", ""][:4], f"{apart:.0e}", title]
    print(COLUMNS.format(*row), flush=True)
    return [
        Result(
            *("ranges", title, kernels[0].target, threads, each.name),
            ratio=each.over(ours),
            seconds=ours.seconds,
            peer_seconds=each.seconds,
        )
        for each in rivals
    ]


def draw_lengths(count: int) -> list[int]:
    """One from each of so many equal parts of the range."""
    draw, ends = random.Random(0), [LONGEST * i // count for i in range(count + 1)]
    return [draw.randint(ends[i] + 1, ends[i + 1]) for i in range(count)]


def summarize(
    title: str, results: Sequence[Result], ratio: float, goal: float, path: Path | None
) -> None:
    first = results[0]
    result = Result("ranges", title, first.target, first.threads, first.peer, ratio, goal)
    result.save(path)
    print(f"{title}, against {first.peer}: {ratio:.2f}{'!' if result.falls_short else ''}")


def race_minilm(options: argparse.Namespace) -> None:
    model = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    folder = options.output / "ranges" / "minilm"
    start = time.perf_counter()
    ranges = [f"-Dbatch_size=1..{LARGEST_BATCH}", f"-Dsequence_length=1..{LONGEST}"]
    library = build(options.nncc, [str(model), *ranges, *options.build_flags], folder)
    share = (folder / "libmodel.so").stat().st_size / model.stat().st_size
    print(
        f"MiniLM built in {time.perf_counter() - start:.1f} s, to {share:.3f} of the model's size."
    )

    def race_at(batch: int, length: int) -> list[list[Result]]:
        sizes = {"batch_size": batch, "sequence_length": length}
        words = [
            str(model),
            *(f"-D{name}={size}" for name, size in sizes.items()),
            *options.build_flags,
        ]
        fixed = build(options.nncc, [*words, "--no-validate"], folder / f"{batch}x{length}")
        ids = np.random.default_rng(length).integers(1000, 20000, (batch, length))
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        inputs = {name: aligned(x) for name, x in inputs.items()}
        title = f"MiniLM, {batch} x {length}"
        return [
            race(title, model, [library, fixed], inputs, sizes, each, options)
            for each in options.threads
        ]

    drawn = [race_at(1, length) for length in draw_lengths(options.lengths)]
    others = [race_at(*sizes) for sizes in ((1, 1), (1, 5), (LARGEST_BATCH, 37))]
    for turn in range(len(options.threads)):
        for rival, goal in enumerate((PEER_GOAL, FIXED_GOAL)):
            results = [each[turn][rival] for each in drawn]
            mean = statistics.geometric_mean(each.ratio for each in results)
            summarize(
                "MiniLM, geometric mean over the lengths", results, mean, goal, options.results
            )
        results = [each[turn][0] for each in drawn + others]
        least = min(each.ratio for each in results)
        summarize("MiniLM, the worst size", results, least, LEAST_GOAL, options.results)


def race_wav2vec2(options: argparse.Namespace) -> None:
    counts = [int(SAMPLE_RATE * seconds) for seconds in AUDIO_SECONDS]
    model = exported(Workload("wav2vec2", "wav2vec2", {"samples": counts[0]}), options.models)
    words = [str(model), "-Dbatch=1", f"-Dsamples={counts[0]}..{counts[-1]}", *options.build_flags]
    library = build(options.nncc, words, options.output / "ranges" / "wav2vec2")
    for seconds, count in zip(AUDIO_SECONDS, counts, strict=True):
        audio = np.random.default_rng(count).standard_normal((1, count), np.float32)
        inputs, sizes = {"input_values": aligned(audio)}, {"batch": 1, "samples": count}
        for threads in options.threads:
            results = race(
                f"wav2vec2, {seconds} s", model, [library], inputs, sizes, threads, options
            )
            results[0].save(options.results)


def main() -> None:
    races = {"minilm": race_minilm, "wav2vec2": race_wav2vec2}
    parser = model_race_parser(__doc__, rounds=7)
    parser.add_argument("--filter", choices=races, help="only this model")
    parser.add_argument("--lengths", type=positive, default=8, help="how many to draw for MiniLM")
    options = parser.parse_args()
    keep_freed_memory()
    print(
        f"One library for every length, medians of {options.rounds} rounds. Each ratio is the time\n"
        "before it over nncc's, and ! marks a miss. Then comes the largest difference from the peer.\n"
    )
    print(
        COLUMNS.format(
            "threads", "nncc ms", "peer ms", "ratio", "fixed ms", "ratio", "apart", "sizes"
        )
    )
    try:
        for name in [options.filter] if options.filter else races:
            races[name](options)
    except Failure as failure:
        sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    main()
