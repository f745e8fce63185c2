"""Models from PyTorch, by way of its ONNX exporter."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nncc.argument import AnyPath
from nncc.model import Model
from nncc.source import Parameters, Spec


def _export(module: Any, example_inputs: Any, **options: Any) -> Any:
    import torch

    positional: tuple[Any, ...]
    if isinstance(example_inputs, Mapping):
        positional, named = (), dict(example_inputs)
    elif isinstance(example_inputs, tuple | list):
        positional, named = tuple(example_inputs), {}
    else:
        positional, named = (example_inputs,), {}
    modes = [(each, each.training) for each in module.modules()]
    module.eval()
    try:
        return torch.onnx.export(
            module, positional, kwargs=named, dynamo=True, verbose=False, **options
        )
    finally:
        for each, mode in modes:
            each.training = mode


def from_torch(
    module: Any,
    example_inputs: Any,
    parameters: Parameters | None = None,
    *,
    dynamic_shapes: Any = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    threads: int = 1,
    target: str = "native",
    tuning: AnyPath | None = None,
    flags: Sequence[str] = (),
) -> Model:
    """Exports a `torch.nn.Module` for inference, with the weights that it has now, and compiles it.

    `example_inputs` is a tensor, a tuple of arguments or a dict of keyword arguments. The next
    three keywords are those of `torch.onnx.export`, and the rest are those of `nncc.compile`."""
    names = {"input_names": input_names, "output_names": output_names}
    program = _export(module, example_inputs, dynamic_shapes=dynamic_shapes, **names)
    path = f"{type(module).__name__.lower()}.onnx"
    with tempfile.TemporaryDirectory() as folder:
        program.save(Path(folder, path))  # with a second file, if the weights pass 2 GB
        contents = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
    spec = Spec.of(path, contents, parameters, target=target, tuning=tuning, flags=flags)
    return Model(spec, threads, None)
