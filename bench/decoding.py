"""Races specs/llama.lua on SmolLM2-135M against llama.cpp, built for this processor. Then checks
that it and an exported DistilGPT2 generate PyTorch's tokens, and that unused room in their caches
costs no time. The first run downloads both models from Hugging Face."""

import argparse
import math
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import nncc
import numpy as np
import onnx
from decoders import Decoder, carried_gpt2, llama, llama_cpp_decoder, narrowed_gguf
from huggingface_hub import snapshot_download
from published import Workload, exported
from racing import Contender, Failure, build, keep_freed_memory, model_race_parser, take_turns
from results import Result

SMOLLM, DISTILGPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
SPEC = Path(__file__).parent.parent / "specs" / "llama.lua"
ROOM, LITTLE_ROOM, TIMED_POSITION, TURN_SECONDS = 2048, 128, 100, 0.1
COLUMNS = "{:>7} {:>8} {:>8} {:>6}{:1} {:>6} {:>6}  {}"

Sample = Mapping[str, np.ndarray]  # from continuation.py


@dataclass(frozen=True)
class Weights:
    title: str
    flags: str
    peers: Sequence[str]  # llama.cpp's types
    goal: float
    prompt_goal: float = 0


WEIGHTS = [
    Weights("16 bits", "", ["F16", "BF16"], 1.05),
    Weights("8 bits", "--weight-type int8", ["Q8_0"], 1.5),
    Weights("4 bits", "--weight-type int4", ["Q4_0"], 1.25, 1.2),
    Weights("4 bits, rounded activations", "--weight-type int4 --round-activations", ["Q4_0"], 1.8),
]


def sample_of(model: str, folder: Path, *gguf: Path) -> Sample:
    """What is missing is written by another process, which keeps PyTorch out of this one."""
    path = folder / f"{Path(model).name}_continuation.npz"
    command = [sys.executable, "-B", str(Path(__file__).with_name("continuation.py")), model]
    is_missing = not all(each.exists() for each in (path, *gguf))
    if is_missing and subprocess.run([*command, path, *gguf], check=False).returncode:
        raise Failure(f"PyTorch did not run {model}")
    return dict(np.load(path))


def build_llama(checkpoint: Path, flags: str, room: int, options: argparse.Namespace) -> Path:
    words = [str(SPEC), f"-Dcheckpoint={checkpoint}", f"-Droom={room}", "-Dcount=1..128"]
    folder = options.output / "decoding" / f"llama{flags.replace(' ', '_')}_{room}"
    return build(options.nncc, [*words, *flags.split(), *options.build_flags], folder)


def error_of(decoder: Decoder, sample: Sample) -> float:
    """The distance of some positions' logits from PyTorch's, as a share of their spread."""
    prompt, first = sample["prompt"].tolist(), TIMED_POSITION
    logits = [decoder(prompt[:first], 0)().copy()]
    logits += [decoder([token], at)().copy() for at, token in enumerate(prompt[first:], first)]
    wanted = sample["logits"][first - 1 :]
    return float((np.array(logits) - wanted).std(axis=1).mean() / wanted.std(axis=1).mean())


def race_weights(
    weights: Weights, library: Path, sample: Sample, options: argparse.Namespace
) -> None:
    """The peer gets the fastest of its types, with and without flash attention."""
    files = [narrowed_gguf(options.models / "smollm2" / "F32.gguf", kind) for kind in weights.peers]
    prompt, target = sample["prompt"].tolist(), nncc.load(library, "llama_token").target
    jobs = [
        ("a token", prompt[TIMED_POSITION : TIMED_POSITION + 1], TIMED_POSITION, weights.goal),
        (f"a prompt of {len(prompt)}", prompt, 0, weights.prompt_goal),
    ]
    for threads in options.threads:
        decoders = [llama(library, threads)]
        decoders += [llama_cpp_decoder(f, threads, ROOM, x) for f in files for x in (False, True)]
        errors = [error_of(each, sample) for each in decoders[:2]]
        if not errors[0] <= 1.25 * errors[1] < 1:
            raise Failure(f"in {weights.title}, nncc and llama.cpp are {errors} from PyTorch")
        for decoder in decoders[2:]:
            decoder(prompt, 0)()
        for job, tokens, position, goal in jobs:
            ours, *rivals = (Contender("", each(tokens, position)) for each in decoders)
            take_turns(rivals, 1 if len(tokens) > 1 else 3, TURN_SECONDS)
            best = min(rivals, key=lambda rival: rival.seconds)
            take_turns([ours, best], options.rounds, TURN_SECONDS)
            result = Result(
                *("decoding", f"{job}, {weights.title}", target, threads, "llama.cpp"),
                ratio=best.over(ours),
                goal=goal,
                seconds=ours.seconds,
                peer_seconds=best.seconds,
            )
            result.save(options.results)
            rates = (f"{len(tokens) / each.seconds:.1f}" for each in (ours, best))
            ratio = f"{result.ratio:.2f}", "!" if result.falls_short else ""
            cells = [
                threads,
                *rates,
                *ratio,
                *(f"{x:.1g}" if x < 0.01 else f"{x:.2f}" for x in errors),
            ]
            print(COLUMNS.format(*cells, result.workload), flush=True)


def check_model(
    title: str,
    library_with: Callable[[int], Path],
    open_decoder: Callable[[Path, int], Decoder],
    sample: Sample,
    size: int,
    options: argparse.Namespace,
) -> None:
    libraries = [library_with(room) for room in (ROOM, LITTLE_ROOM)]
    decoders, prompt = [open_decoder(each, 1) for each in libraries], sample["prompt"].tolist()
    logits = decoders[0](prompt, 0)()
    for position, wanted in enumerate(sample["continuation"].tolist(), len(prompt)):
        if logits.argmax() != wanted:
            raise Failure(f"{title}'s token {position} is {logits.argmax()}, and not {wanted}")
        logits = decoders[0]([wanted], position)()
    decoders[1](prompt[:TIMED_POSITION], 0)()
    token = [prompt[TIMED_POSITION]]
    roomy, small = (Contender("", each(token, TIMED_POSITION)) for each in decoders)
    take_turns([roomy, small], 2 * options.rounds, TURN_SECONDS)
    print(
        f"{title} generates PyTorch's {len(sample['continuation'])} tokens, from a library of "
        f"{libraries[0].stat().st_size / size:.3f} of the weights' size.\n"
        f"Token {TIMED_POSITION} takes {1e3 * roomy.seconds:.1f} ms with room for {ROOM}, which is "
        f"{roomy.over(small):.3f} of its time with room for {LITTLE_ROOM}."
    )


def checkpoint_of(model: str) -> Path:
    return Path(snapshot_download(model, allow_patterns=["config.json", "model.safetensors"]))


def race_smollm(options: argparse.Namespace) -> None:
    checkpoint = checkpoint_of(SMOLLM)
    sample = sample_of(SMOLLM, options.models, options.models / "smollm2" / "F32.gguf")
    print(
        f"SmolLM2-135M in tokens a second, medians of {options.rounds} rounds; ! marks a ratio under "
        "its goal.\nAn error is the distance of the logits from PyTorch's, as a share of their spread.\n"
    )
    print(COLUMNS.format("threads", "nncc", "peer", "ratio", "", "error", "peer's", "workload"))
    for weights in WEIGHTS:
        if options.weights in weights.title:
            race_weights(
                weights, build_llama(checkpoint, weights.flags, ROOM, options), sample, options
            )


def check_smollm(options: argparse.Namespace) -> None:
    checkpoint, sample = checkpoint_of(SMOLLM), sample_of(SMOLLM, options.models)
    size = (checkpoint / "model.safetensors").stat().st_size
    check_model(
        "SmolLM2",
        lambda room: build_llama(checkpoint, "", room, options),
        llama,
        sample,
        size,
        options,
    )


def check_distilgpt2(options: argparse.Namespace) -> None:
    lengths = {"length": 1, "past": 127, "total": 128}
    model = exported(Workload("DistilGPT2", "distilgpt2", lengths), options.models)
    graph = onnx.load(model, load_external_data=False).graph
    pairs = zip(graph.output[1:], graph.input[2:], strict=True)
    words = [str(model), "-Dbatch=1", "-Dlength=1", "-Dtotal=past+1", *options.build_flags]
    words += [f"--carry={present.name}={past.name}" for present, past in pairs]

    def library_with(room: int) -> Path:
        folder = options.output / "decoding" / f"distilgpt2_{room}"
        return build(options.nncc, [*words, f"-Dpast=0..{room - 1}"], folder)

    size = sum(4 * math.prod(each.dims) for each in graph.initializer)
    sample = sample_of(DISTILGPT2, options.models)
    check_model("DistilGPT2", library_with, carried_gpt2, sample, size, options)


def main() -> None:
    parts = {"race": race_smollm, "smollm": check_smollm, "distilgpt2": check_distilgpt2}
    parser = model_race_parser(__doc__, rounds=7)
    parser.add_argument("--filter", choices=parts, help="only this part")
    parser.add_argument("--weights", default="", help="races only those whose title has this text")
    options = parser.parse_args()
    keep_freed_memory()
    try:
        for name in [options.filter] if options.filter else parts:
            parts[name](options)
    except Failure as failure:
        sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    main()
