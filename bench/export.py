"""Writes the networks of models.py in the forms that the races read."""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pnnx
import torch
from models import MODELS, Model
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def write_onnx(model: Model, path: Path, dynamo: bool) -> None:
    """With the exporter's defaults, an input `x`, an output `y`, and a first axis named `batch`."""
    torch.onnx.export(
        model.network(),
        (model.example(2),),  # torch.export takes a size of 1 for a constant
        path,
        input_names=["x"],
        output_names=["y"],
        dynamo=dynamo,
        dynamic_shapes=({0: "batch"},) if dynamo else None,
        dynamic_axes=None if dynamo else {"x": {0: "batch"}, "y": {0: "batch"}},
        verbose=False,
    )


def write_ncnn(model: Model, path: Path) -> None:
    """The weights go beside it, in a .bin. Unless told, pnnx would round them to f16."""
    example = model.example(1)
    with tempfile.TemporaryDirectory() as folder:
        torch.jit.trace(model.network(), example).save(f"{folder}/traced.pt")
        command = [pnnx.EXEC_PATH, "traced.pt", f"inputshape={list(example.shape)}", "fp16=0"]
        command += [f"ncnnparam={path}", f"ncnnbin={path.with_suffix('.bin')}"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(f"{run.stderr}error: pnnx did not write {path.name}")


def write_weights(model: Model, path: Path) -> None:
    state = model.network().state_dict()
    np.savez(path, **{name: tensor.numpy() for name, tensor in state.items()})


def write_operations(model: Model, path: Path) -> None:
    """Of the direct algorithms, at batch 1. The counter does not see into fused operators."""
    network, counter = model.network(), FlopCounterMode(display=False)
    with torch.backends.mkldnn.flags(enabled=False), sdpa_kernel(SDPBackend.MATH), counter:
        network(model.example(1))
    path.write_text(f"{counter.get_total_flops()}\n")


WRITERS: dict[str, Callable[[Model, Path], None]] = {
    "_torchscript.onnx": partial(write_onnx, dynamo=False),
    "_dynamo.onnx": partial(write_onnx, dynamo=True),
    ".param": write_ncnn,
    ".npz": write_weights,
    ".operations": write_operations,
}
FILES = {
    name + ending: partial(write, model)
    for name, model in MODELS.items()
    for ending, write in WRITERS.items()
}


def write_whole(path: Path, write: Callable[[Path], None]) -> None:
    """The file appears last, after its companions, so an interrupted export is made again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        write(Path(folder, path.name))
        for file in sorted(Path(folder).iterdir(), key=lambda file: file.name == path.name):
            file.replace(path.with_name(file.name))


def main() -> None:
    names = f"A file's name is one of {', '.join(MODELS)}, and then one of {', '.join(WRITERS)}."
    parser = argparse.ArgumentParser(description=__doc__, epilog=names)
    parser.add_argument("files", type=Path, nargs="+")
    files = parser.parse_args().files
    if unknown := [path for path in files if path.name not in FILES]:
        parser.error(f"cannot write {unknown[0]}. {names}")
    warnings.simplefilter("ignore")
    for path in files:
        print(f"  export {path}", file=sys.stderr)
        write_whole(path.resolve(), FILES[path.name])


if __name__ == "__main__":
    main()
