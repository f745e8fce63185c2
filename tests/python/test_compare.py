import re
import subprocess
import sys

import numpy as np
import pytest
from models import save, save_layers
from nncc.compare import main
from nncc.compare.difference import Difference


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    save_layers(path := tmp_path_factory.mktemp("compare") / "layers.onnx", external=True)
    return str(path)


def test_a_model_that_agrees_is_checked_and_raced(layers):
    report = subprocess.check_output([sys.executable, "-m", "nncc", "compare", layers], text=True)
    assert "The size 'batch' is 1" in report
    assert "ok: y: largest error" in report and "ok: best: 0 of 1 elements differ" in report
    assert re.search(r"nncc is [\d.]+ times as fast", report)


def test_a_mismatch_names_the_first_node(layers, capsys):
    assert main([layers, "-D", "batch=1..8", "--at", "batch=5", "--weight-type", "int8"]) == 1
    report = capsys.readouterr().out
    assert "MISMATCH: y: largest error" in report and "ok: best: 0 of 5 elements" in report
    assert "The first node that differs is the MatMul node '/product'.\nproduct: largest" in report


def test_given_inputs_constants_and_sequences(tmp_path, capsys):
    text = """parts (float[?, 2] x, float unused, int64 n) => (seq(float[?, 1]) parts, int64[?, 2] y) {
        parts = SplitToSequence<axis = 1>(x)
        whole = Cast<to = 7>(x)
        y = Add(whole, n)
    }"""
    np.savez(sample := tmp_path / "x.npz", x=np.ones((3, 2), np.float32))
    model = save(tmp_path / "parts.onnx", text)
    assert main([str(model), "--in", str(sample), "--constant", "n=4"]) == 0
    report = capsys.readouterr().out
    assert "These inputs are random: unused." in report
    assert "ok: parts.1:" in report and "ok: y: 0 of 6 elements differ" in report


def test_bad_files_are_named(layers, tmp_path, capsys):
    (tmp_path / "bad.onnx").write_text("no model")
    np.savez(tmp_path / "other.npz", z=0)
    for words, message in (
        ([tmp_path / "bad.onnx"], "bad.onnx: error: cannot read it as an ONNX model"),
        ([layers, "--in", tmp_path / "bad.onnx"], "error: cannot read '"),
        ([layers, "--in", tmp_path / "other.npz"], "has none of the model's inputs, which are x"),
        ([layers, "-D", "bach=2"], "did you mean 'batch'?"),
    ):
        assert main(list(map(str, words))) == 1
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("got", "wanted", "is_allowed"),
    [
        ([np.nan, np.inf, 0], [np.nan, np.inf, 0], True),
        ([np.nan, 1], [1.0, 1], False),
        ([1.0, 1], [np.nan, 1], False),
        ([-np.inf], [np.inf], False),
        ([1e-9], [0.0], False),
        ([1.0], [[1.0]], False),
        ([], [], True),
        (2**60 + 1, 2**60, False),
    ],
)
def test_what_counts_as_a_difference(got, wanted, is_allowed):
    assert Difference.between(got, np.array(wanted), None).is_allowed == is_allowed
