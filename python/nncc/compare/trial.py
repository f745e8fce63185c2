"""One model, its sizes and its inputs, set up alike for nncc and for ONNX Runtime."""

import argparse
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from safetensors.numpy import load_file

import nncc
from nncc.argument import Array

Feeds = dict[str, Array]  # by the model's own names


class Failure(Exception):
    pass


@contextmanager
def _explained(start: str) -> Iterator[None]:
    """For libraries whose exceptions share no class of their own."""
    try:
        yield
    except Exception as cause:
        raise Failure(f"{start}: {cause}") from cause


def _plain(name: str) -> str:
    """nncc knows a size by this name too."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", name)


def _read_sample(path: Path | None) -> Feeds:
    if not path:
        return {}
    with _explained(f"cannot read '{path}'"):
        return dict(np.load(path)) if path.suffix == ".npz" else load_file(path)


def _random(argument: nncc.Argument, random: np.random.Generator) -> Array:
    """Wide integers are 0 or 1, which suit an index as well as a mask."""
    if argument.dtype.kind not in "biu":
        return np.asarray(random.standard_normal(argument.shape), argument.dtype)
    is_byte = argument.dtype in (np.int8, np.uint8)
    return np.asarray(random.integers(256 if is_byte else 2, size=argument.shape)).astype(
        argument.dtype
    )


def _constant(value: onnx.ValueInfoProto, text: str) -> Array:
    """`text` is that of --constant, which nncc has accepted."""
    declared = value.type.tensor_type
    elements = json.loads(text.replace("{", "[").replace("}", "]"))
    array = np.array(elements, onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type))
    shape = [axis.dim_value or -1 for axis in declared.shape.dim]
    return array.reshape(shape) if array.ndim else np.full(shape, array)


class Trial:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        with _explained("cannot read it as an ONNX model"):
            self.proto = onnx.load(options.model, load_external_data=False)
        self._constants = dict(options.constants)
        not_inputs = {each.name for each in self.proto.graph.initializer} | set(self._constants)
        self.inputs = [each for each in self.proto.graph.input if each.name not in not_inputs]
        self._sample = _read_sample(options.sample)
        if self._sample and not any(each.name in self._sample for each in self.inputs):
            names = ", ".join(each.name for each in self.inputs)
            raise Failure(f"'{options.sample}' has none of the model's inputs, which are {names}")
        self._seen = dict(self._sizes_in(self._sample))
        self._sizes = self._choose_sizes()

    def _open_axes(self) -> Iterator[tuple[str, str, int]]:
        """The name of the size, the input and the axis."""
        for value in self.inputs:
            for axis, size in enumerate(value.type.tensor_type.shape.dim):
                if not size.HasField("dim_value") or size.dim_value < 0:
                    yield size.dim_param or _plain(f"{value.name}_{axis}"), value.name, axis

    def _sizes_in(self, feeds: Feeds) -> Iterator[tuple[str, int]]:
        for size, name, axis in self._open_axes():
            if name in feeds and axis < feeds[name].ndim:
                yield size, feeds[name].shape[axis]

    def _choose_sizes(self) -> dict[str, int | str]:
        sizes: dict[str, int | str] = dict(self.options.sizes)
        for size, _, _ in self._open_axes():
            if _plain(size) in map(_plain, sizes):
                continue
            if size in self._seen:
                sizes[size] = self._seen[size]
            elif not re.search(r"[-+*/%()]", size):  # nncc computes an expression.
                sizes[size] = 1
                print(f"The size '{size}' is 1, since neither -D nor --in sets it.", flush=True)
        return sizes

    def compile(self, outputs: Sequence[str] = ()) -> nncc.Model:
        """With `outputs`, those come first. The inputs follow, so that the cut drops none."""
        options = self.options
        flags = [*options.flags, *(f"--constant={name}={text}" for name, text in options.constants)]
        if outputs:
            flags += [f"--outputs={name}" for name in (*outputs, *(x.name for x in self.inputs))]
        return nncc.compile(
            options.model, self._sizes, threads=options.threads, tuning=options.tuning, flags=flags
        )

    def make_feeds(self, model: nncc.Model) -> Feeds:
        seen = {_plain(name): size for name, size in self._seen.items()}
        sizes = {name: seen[_plain(name)] for name in model.ranges if _plain(name) in seen}
        described = model.describe(**sizes | {name: int(text) for name, text in self.options.at})
        random, feeds = np.random.default_rng(self.options.seed), {}
        for value, name in zip(self.inputs, model.inputs, strict=True):
            given = self._sample.get(value.name)
            feeds[value.name] = _random(described[name], random) if given is None else given
        if unset := [name for name in feeds if name not in self._sample]:
            print(f"These inputs are random: {', '.join(unset)}.", flush=True)
        return feeds

    @staticmethod
    def bind(model: nncc.Model, feeds: Feeds) -> Callable[[], dict[str, Any]]:
        values = tuple(feeds.values())
        return lambda: model(*values)

    def bind_peer(self, feeds: Feeds, outputs: Sequence[str] = ()) -> Callable[[], list[Any]]:
        """With every optimization and fixed sizes. Or, with `outputs`, node by node to give those."""
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = self.options.threads
        settings.log_severity_level = 4
        for name, size in self._sizes_in(feeds):
            settings.add_free_dimension_override_by_name(name, size)
        model: Path | bytes = self.options.model
        if outputs:
            settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            folder = str(self.options.model.absolute().parent)
            settings.add_session_config_entry(
                "session.model_external_initializers_file_folder_path", folder
            )
            opened = onnx.ModelProto()
            opened.CopyFrom(self.proto)
            del opened.graph.output[:]
            opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
            model = opened.SerializeToString()
        declared = {each.name: each for each in self.proto.graph.input}
        feeds = feeds | {n: _constant(declared[n], text) for n, text in self._constants.items()}
        with _explained("ONNX Runtime cannot run it"):
            session = onnxruntime.InferenceSession(model, settings, ["CPUExecutionProvider"])
            has_sequences = any(isinstance(each, list) for each in session.run(None, feeds))

        def run() -> list[Any]:
            results: list[Any] = session.run(None, feeds)
            if outputs or not has_sequences:
                return results
            return [x for each in results for x in (each if isinstance(each, list) else [each])]

        return run
