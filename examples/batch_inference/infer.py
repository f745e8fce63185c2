"""Runs an ONNX model over a large set of inputs, in batches, on the workers of a Dask cluster."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import nncc
import numpy as np
from distributed import Client, LocalCluster, get_worker

Batch = dict[str, np.ndarray]


def infer(batch: Batch, model: nncc.Model) -> tuple[Batch, str]:
    """Runs on a worker. The first call there compiles the model, or finds it in the cache."""
    return model(**batch), get_worker().address


def check_batch_is_first(model: nncc.Model, batch_name: str) -> None:
    """Batches are cut and joined along the first axis, which would scramble any other tensor."""
    for size in model.ranges[batch_name]:
        described = model.describe(**{batch_name: size})
        for name in model.inputs | model.outputs:
            if described[name].shape[:1] != (size,):
                sys.exit(f"error: the first axis of '{name}' is not '{batch_name}'")


def split(inputs: Mapping[str, np.ndarray], size: int) -> Iterator[Batch]:
    counts = {name: len(array) for name, array in inputs.items()}
    if len(set(counts.values())) != 1 or 0 in counts.values():
        sys.exit(f"error: the inputs need the same number of rows, and some, but have {counts}")
    for first in range(0, max(counts.values()), size):
        yield {name: array[first : first + size] for name, array in inputs.items()}


def infer_all(client: Client, model: nncc.Model, batches: list[Batch]) -> Batch:
    # Each worker gets the model once, and its threads share it.
    shared = client.scatter(model, broadcast=True)
    tasks = client.map(infer, client.scatter(batches, hash=False), model=shared, pure=False)
    results, workers = zip(*client.gather(tasks))
    for worker, count in sorted(Counter(workers).items()):
        print(f"{worker} ran {count} batches")
    return {name: np.concatenate([each[name] for each in results]) for name in model.outputs}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model", type=Path, help="an ONNX file, whose inputs and outputs have the batch first")
    add("inputs", type=Path, help="an .npz file with an array for each input")
    add("outputs", type=Path, help="a new .npz file, which gets an array for each output")
    add("--batch-name", default="batch", help="the model's name for that size (%(default)s)")
    add("--batch", type=int, default=32, help="the most rows in one call (%(default)s)")
    add("-D", dest="sizes", action="append", default=[], help="another size, as NAME=VALUE")
    add("--scheduler", help="the address of a cluster; without it, one starts on this machine")
    add("--workers", type=int, default=2, help="of a cluster on this machine (%(default)s)")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    if options.outputs.exists():
        sys.exit(f"error: {options.outputs} exists already")
    # The range lets one library take the last batch too, which may be short.
    sizes = {options.batch_name: (1, max(options.batch, 2))}
    model = nncc.compile(options.model, sizes, flags=[f"-D{size}" for size in options.sizes])
    check_batch_is_first(model, options.batch_name)
    with np.load(options.inputs) as inputs:
        batches = list(split({name: inputs[name] for name in model.inputs}, options.batch))

    if options.scheduler:
        with Client(options.scheduler) as client:
            outputs = infer_all(client, model, batches)
    else:
        cluster = LocalCluster(
            n_workers=options.workers, threads_per_worker=1, dashboard_address=None
        )
        with cluster, Client(cluster) as client:
            outputs = infer_all(client, model, batches)
    with options.outputs.open("xb") as file:
        np.savez(file, allow_pickle=False, **outputs)


if __name__ == "__main__":
    try:
        main()
    except (nncc.Error, KeyError, OSError, TypeError, ValueError) as error:
        sys.exit(f"error: {error}")
