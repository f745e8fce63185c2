"""Races the models of hub.py at batch 1, compiled straight from the files of PyTorch's default
exporter, against ONNX Runtime. The first run downloads 1 GB of weights from Hugging Face."""

import argparse
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import nncc
import numpy as np
from racing import (
    Contender,
    Failure,
    aligned,
    build,
    keep_freed_memory,
    model_race_parser,
    take_turns,
)
from results import Result
from runtimes import onnx_runtime

TOLERANCE = 1e-3
TURN_SECONDS = 0.05
GOAL = 1.0
COLUMNS = "{:>7} {:>9} {:>9} {:>6}{:1} {:>7} {:>7} {:>7}  {}"


@dataclass(frozen=True)
class Workload:
    title: str
    model: str  # its name in hub.py
    lengths: Mapping[str, int] = field(default_factory=dict)

    @property
    def sizes(self) -> dict[str, int]:
        return {"batch": 1, **self.lengths}

    @property
    def name(self) -> str:
        return "_".join([self.model, *(f"{name}{size}" for name, size in self.lengths.items())])

    def files(self, folder: Path) -> tuple[Path, Path]:
        """The model and its sample."""
        return folder / f"{self.model}.onnx", folder / f"{self.name}_sample.npz"


WORKLOADS = [
    Workload("DistilBERT, 128 tokens", "distilbert", {"length": 128}),
    Workload("DistilGPT2, prompt of 64", "distilgpt2", {"length": 64, "past": 0, "total": 64}),
    Workload("DistilGPT2, 1 after 127", "distilgpt2", {"length": 1, "past": 127, "total": 128}),
    Workload("Whisper tiny, log-mel of 30 s", "whisper_log_mel"),
    Workload("Whisper tiny, encoder", "whisper_encoder"),
    Workload("Whisper tiny, decoder, 16 tokens", "whisper_decoder", {"length": 16}),
    Workload("DINOv2 small at 224", "dinov2"),
    Workload("DETR ResNet-50 at 480x640", "detr"),
]


def exported(workload: Workload, folder: Path) -> Path:
    """What is missing is exported in another process, which keeps PyTorch out of this one."""
    model, sample = workload.files(folder)
    sizes = [f"{name}={size}" for name, size in workload.sizes.items()]
    if not (model.exists() and sample.exists()):
        command = [sys.executable, "-B", str(Path(__file__).with_name("hub.py")), workload.model]
        if subprocess.run([*command, model, sample, *sizes], check=False).returncode:
            raise Failure("it was not exported")
    return model


def library_of(workload: Workload, options: argparse.Namespace) -> Path:
    sizes = [f"-D{name}={size}" for name, size in workload.sizes.items()]
    words = [str(exported(workload, options.models)), *sizes, *options.build_flags]
    return build(options.nncc, words, options.output / "published" / workload.name)


def distance(left: Sequence[np.ndarray], right: Sequence[np.ndarray]) -> float:
    if [y.shape for y in left] != [y.shape for y in right]:
        raise Failure("the outputs differ in their shapes")
    return float(np.max([np.abs(a - b).max() for a, b in zip(left, right, strict=True)]))


def race_on(threads: int, workload: Workload, library: Path, options: argparse.Namespace) -> None:
    model, sample = workload.files(options.models)
    saved = dict(np.load(sample))
    exact = [saved.pop(name) for name in list(saved) if name.startswith("arr_")]
    inputs = {name: aligned(x) for name, x in saved.items()}
    kernel = nncc.load(library, threads=threads)
    call, peer = kernel.bind(**inputs), onnx_runtime(model, threads, inputs, workload.sizes)
    outputs, peer_outputs = list(call().values()), peer.outputs()
    apart = distance(outputs, peer_outputs)
    error, peer_error = distance(outputs, exact), distance(peer_outputs, exact)
    if not (apart <= TOLERANCE or error <= peer_error):
        raise Failure(
            f"it is {apart:.1e} from the peer, and {error:.1e} from f64 "
            f"where the peer is {peer_error:.1e}"
        )

    ours, theirs = Contender("nncc", call), peer.contender
    take_turns([ours, theirs], options.rounds, TURN_SECONDS)
    result = Result(
        *("published", workload.title, kernel.target, threads, theirs.name),
        ratio=theirs.over(ours),
        goal=GOAL,
        seconds=ours.seconds,
        peer_seconds=theirs.seconds,
    )
    result.save(options.results)
    times = (f"{1e3 * each.seconds:.2f}" for each in (ours, theirs))
    ratio = f"{result.ratio:.2f}", "!" if result.falls_short else ""
    errors = (f"{each:.0e}" for each in (apart, error, peer_error))
    print(COLUMNS.format(threads, *times, *ratio, *errors, workload.title), flush=True)


def main() -> None:
    parser = model_race_parser(__doc__, rounds=15)
    parser.add_argument("--filter", default="", help="only the models whose name contains this")
    options = parser.parse_args()
    workloads = [each for each in WORKLOADS if options.filter in each.name]
    if not workloads:
        sys.exit(f"error: the filter fits none of {', '.join(each.name for each in WORKLOADS)}")
    keep_freed_memory()
    print(
        f"Published models at batch 1, against ONNX Runtime, medians of {options.rounds} rounds.\n"
        "The ratio is the peer's time over nncc's; ! marks one under 1.\n"
        "Then come the outputs' largest absolute differences: between the two,\n"
        "and of each from PyTorch in f64.\n"
    )
    headings = ["threads", "nncc ms", "peer ms", "ratio", "", "apart", "nncc", "peer", "model"]
    print(COLUMNS.format(*headings), flush=True)
    failed = False
    for workload in workloads:
        try:
            library = library_of(workload, options)
            for threads in options.threads:
                race_on(threads, workload, library, options)
        except Failure as failure:
            print(f"FAILED: {workload.name}: {failure}", flush=True)
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
