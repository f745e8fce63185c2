"""cuda_figures.py NNCC: checks what plans and machine code show of whole networks on an H100.

It needs nvcc and cuobjdump, but no GPU, and fails if a figure misses its limit. docs/cuda.md has
the figures.
"""

import json
import operator
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TARGET = "sm_90"
PROCESSORS = 132
LARGE_STEP = 4e6
RESNET = ["specs/resnet.lua", "-D", "depth=50", "-D", "batch=32"]
REDUCTIONS = ["squared_error", "batch_norm_training", "long_softmax", "embedding_gradient"]


@dataclass
class Routine:
    """One CUDA function, as it was assembled."""

    registers: int
    stack_bytes: int
    shared_bytes: int
    instructions: list[tuple[int, str]]  # each with its address

    def main_loop(self) -> list[str]:
        """The shortest loop that holds every HMMA."""
        products = [address for address, text in self.instructions if "HMMA" in text]
        loops = [
            (int(branch[1], 16), address)
            for address, text in self.instructions
            if (branch := re.search(r"\bBRA\b.* 0x(\w+)", text))
        ]
        start, end = min(
            (loop for loop in loops if loop[0] <= products[0] and products[-1] <= loop[1]),
            key=lambda loop: loop[1] - loop[0],
        )
        return [text for address, text in self.instructions if start <= address <= end]


@dataclass
class Launch:
    """One step of a call."""

    routine: Routine
    layers: list[str]
    summary: str
    moved_bytes: float
    blocks: int
    threads: int

    def resident_blocks(self) -> int:
        """How many a multiprocessor holds at once, by the CUDA programming guide's limits."""
        registers = -(-self.routine.registers // 8) * 8
        by_shared = (228 << 10) // (self.routine.shared_bytes + 1024)
        return min(65536 // (registers * self.threads), by_shared, 2048 // self.threads, 32)

    def others_per_hmma(self) -> float:
        loop = self.routine.main_loop()
        count = sum("HMMA" in text for text in loop)
        return (len(loop) - count) / count


@dataclass
class Kernel:
    workspace_bytes: int
    launches: list[Launch]


@dataclass
class Library:
    routines: list[Routine]
    kernels: dict[str, Kernel]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def assemble(folder: Path, host_code: str) -> dict[str, Routine]:
    cubin = folder / "figures.cubin"
    nvcc = shlex.split(os.environ.get("NVCC", "nvcc"))
    output_of(*nvcc, "-cubin", f"-arch={TARGET}", folder / "figures.cu", "-o", cubin)
    usage = output_of("cuobjdump", "-res-usage", cubin)
    listings = output_of("cuobjdump", "-sass", cubin).split("Function : ")[1:]
    code = {listing.split()[0]: listing for listing in listings}
    dynamic = dict(re.findall(r'\{"(nncc_\w+)", (\d+)', host_code))
    return {
        name: Routine(
            int(registers),
            int(stack),
            int(shared) + int(dynamic[name]),
            [(int(at, 16), text) for at, text in re.findall(r"/\*(\w{4,})\*/ +(.*?);", code[name])],
        )
        for name, registers, stack, shared in re.findall(
            r"(nncc_\w+_\d+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", usage
        )
        if not name.startswith("nncc_mark_")
    }


def build(nncc: str, *arguments: str) -> Library:
    options = [*arguments, "--target", TARGET]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = ["--emit", "source", "--no-validate", "--name", "figures", "-o", name]
        output_of(nncc, "build", *options, *source)
        host_code = (folder / "figures.c").read_text()
        routines = assemble(folder, host_code)

    kernels = {}
    for kernel in json.loads(output_of(nncc, "inspect", *options, "--json"))["kernels"]:
        table = host_code.split(f"nncc_{kernel['name']}_call_steps[] = ")[1].split("};")[0]
        rows = re.findall(r"\{(nncc_\w+),[^}]*\.blocks = (\d+),\s+\.threads = (\d+)", table)
        launches = [
            Launch(
                routines[routine],
                step["layers"],
                step["schedules"][0]["summary"],
                step["bytes"],
                int(blocks),
                int(threads),
            )
            for step, (routine, blocks, threads) in zip(kernel["steps"], rows, strict=True)
            if step["kind"] != "check"
        ]
        kernels[kernel["name"]] = Kernel(kernel["workspace_size"], launches)
    return Library(list(routines.values()), kernels)


def row(subject: str, figure: str, value: float, relation: str, limit: float) -> bool:
    """Prints it, and returns whether it keeps to its limit."""
    holds = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}[relation]
    verdict = "" if holds(value, limit) else "yes"
    print(f"| {subject} | {figure} | {value:.4g} | {relation} {limit:g} | {verdict} |", flush=True)
    return not verdict


def check_library(subject: str, library: Library) -> list[bool]:
    launches = [launch for kernel in library.kernels.values() for launch in kernel.launches]
    spilt = max(routine.stack_bytes for routine in library.routines)
    resident = min(
        launch.resident_blocks()
        for launch in launches
        if " tiles" in launch.summary or " queries by " in launch.summary
    )
    blocks = min(launch.blocks for launch in launches if launch.moved_bytes > LARGE_STEP)
    return [
        row(subject, "most bytes spilt by a kernel", spilt, "at most", 0),
        row(subject, "fewest blocks of a tile to a multiprocessor", resident, "at least", 2),
        row(subject, "fewest blocks in a step of over 4 MB", blocks, "at least", PROCESSORS),
    ]


def check_half_resnet(nncc: str) -> list[bool]:
    subject, library = "ResNet-50, f16", build(nncc, *RESNET, "-D", "dtype=f16")
    launches = library.kernels["resnet50"].launches
    others = max(
        launch.others_per_hmma()
        for launch in launches
        if " tiles" in launch.summary and any(name.endswith(".conv2") for name in launch.layers)
    )
    moved = sum(launch.moved_bytes for launch in launches)
    return [
        *check_library(subject, library),
        row(subject, "most other instructions to an HMMA in a 3x3 main loop", others, "at most", 3),
        row(subject, "GB moved", moved / 1e9, "under", 2.1),
    ]


def check_others(nncc: str) -> list[bool]:
    library = build(nncc, "tools/cuda_report.lua")
    results = check_library("reductions and attention", library)
    for name in REDUCTIONS:
        blocks = library.kernels[name].launches[0].blocks
        results.append(row(name, "blocks in the first launch", blocks, "at least", PROCESSORS))
    for name in ("attention_f16", "attention_f32"):
        megabytes = library.kernels[name].workspace_bytes / 1e6
        results.append(row(name, "MB of workspace at 8x12x2048x64", megabytes, "under", 64))
    return results


def main(nncc: str) -> int:
    print(f"Batch 32, {TARGET}, from plans and machine code. None of these is a time.\n")
    print("| of | figure | value | limit | misses |\n| --- | --- | --- | --- | --- |")
    results = [
        *check_library("ResNet-50, f32", build(nncc, *RESNET)),
        *check_library("ResNet-50, TF32", build(nncc, *RESNET, "--tf32")),
        *check_half_resnet(nncc),
        *check_others(nncc),
    ]
    print(f"\nFigures that miss their limits: {results.count(False)}.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
