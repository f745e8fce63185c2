"""Finding the first node whose result differs, by bisection.

One build with every tensor as an output would fuse nothing, and could hide the fault. So each step
cuts the model after some node, and compares only the tensors that cross the cut."""

import bisect
from collections.abc import Iterator

import numpy as np
import onnx

from nncc.compare.difference import Difference
from nncc.compare.trial import Feeds, Trial


def _reads(node: onnx.NodeProto) -> Iterator[str]:
    """With what its branches and bodies read."""
    yield from node.input
    for attribute in node.attribute:
        yield from (output.name for output in attribute.g.output)
        for inner in attribute.g.node:
            yield from _reads(inner)


def _active_nodes(graph: onnx.GraphProto, feeds: Feeds) -> list[onnx.NodeProto]:
    """Those on a path from an input to an output, in their order."""
    varying, needed = set(feeds), {output.name for output in graph.output}
    nodes = []
    for node in graph.node:
        if not varying.isdisjoint(_reads(node)):
            varying.update(filter(None, node.output))
            nodes.append(node)
    active = []
    for node in reversed(nodes):
        if not needed.isdisjoint(node.output):
            needed.update(filter(None, _reads(node)))
            active.append(node)
    return active[::-1]


def name_first_node(trial: Trial, feeds: Feeds) -> str:
    graph = trial.proto.graph
    nodes = _active_nodes(graph, feeds)
    last_read = {name: index for index, node in enumerate(nodes) for name in _reads(node) if name}
    last_read |= {output.name: len(nodes) for output in graph.output}
    made = {name: i for i, node in enumerate(nodes) for name in node.output if name in last_read}
    results = zip(made, trial.bind_peer(feeds, list(made))() if made else ())
    # A sequence cannot be compared as one tensor, and --outputs would split a name at a comma.
    wanted = {n: x for n, x in results if isinstance(x, np.ndarray) and "," not in n}
    found: dict[int, str] = {}

    def differs_after(cut: int) -> bool:
        names = [name for name in wanted if made[name] <= cut < last_read[name]]
        outputs = trial.bind(trial.compile(names), feeds)().values() if names else ()
        for name, got in zip(names, outputs):
            difference = Difference.between(got, wanted[name], trial.options.tolerance)
            if not difference.is_allowed:
                found[cut] = f"{name}: {difference}"
        return cut in found

    print(f"Looking for the first of {len(nodes)} nodes that differs.", flush=True)
    first = bisect.bisect_left(range(len(nodes)), True, key=differs_after)
    if first == len(nodes):
        return (
            "No node that depends on an input differs once ONNX Runtime's optimizations are off. "
            "So those cause the mismatch, or else it is in a constant or a sequence."
        )
    node = nodes[first]
    name = f"'{node.name}'" if node.name else f"that makes '{node.output[0]}'"
    return f"The first node that differs is the {node.op_type} node {name}.\n{found[first]}"
