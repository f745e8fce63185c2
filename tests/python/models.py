"""Small ONNX models."""

import numpy as np
import onnx
from onnx import numpy_helper, parser


def save(path, text, external=False, **weights):
    model = parser.parse_model(f'<ir_version: 9, opset_import: ["" : 18]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(w, name) for name, w in weights.items())
    for node in model.graph.node:
        node.name = f"/{node.output[0]}"
    onnx.save(model, path, save_as_external_data=external, location="data.bin", size_threshold=0)
    return path


def save_layers(path, external=False, seed=0):
    """Gives the function that it computes."""
    w = np.random.default_rng(seed).standard_normal((32, 40), np.float32)
    text = """layers (float[batch, 32] x) => (float[batch, 40] y, int64[batch, 1] best) {
        positive = Relu(x)
        squashed = Tanh(positive)
        product = MatMul(squashed, w)
        negated = Neg(product)
        y = Abs(negated)
        best = ArgMax<axis = 1>(x)
    }"""
    save(path, text, external, w=w)
    return lambda x: np.abs(np.tanh(np.maximum(x, 0)) @ w)


def save_encoder(path):
    """It has the inputs, the output and the sizes of MiniLM. Gives its table of words."""
    words = np.random.default_rng(0).standard_normal((30522, 384), np.float32)
    tokens = "int64[batch_size, sequence_length]"
    text = f"""encoder ({tokens} input_ids, {tokens} attention_mask, {tokens} token_type_ids)
        => (float[batch_size, sequence_length, 384] last_hidden_state) {{
        kept = Mul(input_ids, attention_mask)
        ids = Add(kept, token_type_ids)
        last_hidden_state = Gather(words, ids)
    }}"""
    save(path, text, words=words)
    return words
