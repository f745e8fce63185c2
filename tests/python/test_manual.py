"""Runs the Python of the README and of the manual, and the example that uses a cluster."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from models import save, save_encoder, save_layers
from numpy.testing import assert_allclose, assert_array_equal

PROJECT = Path(__file__).parents[2]
INFER = sys.executable, PROJECT / "examples/batch_inference/infer.py"


def run_page(page):
    """Gives the variables that it leaves. PyTorch's lines have tests of their own."""
    blocks = re.findall(
        r"^```python\n(.*?)^```", (PROJECT / page).read_text(), re.MULTILINE | re.DOTALL
    )
    assert blocks, f"{page} has no Python"
    variables = {}
    for block in blocks:
        if "torch" not in block:
            exec(compile(block, page, "exec"), variables)  # noqa: S102
    return variables


def test_the_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = save_encoder("minilm.onnx")
    readme = run_page("README.md")
    assert_array_equal(readme["outputs"]["last_hidden_state"], words[readme["ids"]])
    assert Path("generated/minilm.h").is_file() and Path("generated/libminilm.a").is_file()
    run_page("docs/python.md")


def test_a_pickled_model_runs_on_two_workers(tmp_path):
    x = np.random.default_rng(0).standard_normal((203, 32), np.float32)
    wanted = save_layers(tmp_path / "layers.onnx")(x)
    np.savez(tmp_path / "x.npz", x=x)
    command = [*INFER, "layers.onnx", "x.npz", "y.npz", "--batch", "8"]
    report = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
    counts = list(map(int, re.findall(r"ran (\d+) batches", report)))
    assert len(counts) == 2 and sum(counts) == 26
    with np.load(tmp_path / "y.npz") as outputs:
        assert_allclose(outputs["y"], wanted, atol=1e-5)
        assert_array_equal(outputs["best"][:, 0], x.argmax(axis=1))


def test_the_example_joins_only_along_the_batch(tmp_path):
    save(tmp_path / "t.onnx", "t (float[batch, 4] x) => (float[4, batch] y) { y = Transpose(x) }")
    command = [*INFER, "t.onnx", "x.npz", "y.npz", "--batch", "4"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "the first axis of 'y' is not 'batch'" in done.stderr
