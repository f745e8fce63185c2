"""Writes a trained network as an int8 ONNX model, and a sample with the results of its f32 form."""

import argparse
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import skimage.data
import timm
import torch
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from PIL import Image
from transformers import AutoTokenizer

IMAGE_MODELS = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "mobilenet_v2": "mobilenetv2_100.ra_in1k",
}
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "rocket")
CALIBRATION_CROPS = 16
TOKENS = 128
SENTENCE = "A compiler that knows every size in advance can leave nothing to chance. "

Inputs = dict[str, np.ndarray]


def crops(network: torch.nn.Module, seed: int) -> Iterator[Inputs]:
    """Parts of a few photographs, as the network takes them."""
    torch.manual_seed(seed)
    settings = timm.data.resolve_model_data_config(network)
    transform = timm.data.create_transform(**settings, is_training=True, color_jitter=0)
    while True:
        for name in PHOTOGRAPHS:
            yield {"x": transform(Image.fromarray(getattr(skimage.data, name)()))[None].numpy()}


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, network: torch.nn.Module) -> None:
        source = crops(network, seed=0)
        self.remaining = [next(source) for _ in range(CALIBRATION_CROPS)]

    def get_next(self) -> Inputs | None:
        return self.remaining.pop() if self.remaining else None


def quantize_image_model(name: str, exact: Path, quantized: Path) -> Inputs:
    """In the QDQ format, with u8 activations and i8 weights that have a scale for each filter."""
    network = timm.create_model(IMAGE_MODELS[name], pretrained=True).eval()
    sample = next(crops(network, seed=1))
    example = (torch.from_numpy(sample["x"]),)
    torch.onnx.export(network, example, exact, input_names=["x"], dynamo=False)
    quantization.quantize_static(
        exact,
        quantized,
        Calibration(network),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    return sample


def fetch_text_model(exact: Path, quantized: Path) -> Inputs:
    """Its publisher quantized it, and the activations find their scales in each call."""
    shutil.copyfile(hf_hub_download(TEXT_MODEL, "onnx/model.onnx"), exact)
    shutil.copyfile(hf_hub_download(TEXT_MODEL, "onnx/model_quantized.onnx"), quantized)
    tokenizer = AutoTokenizer.from_pretrained(TEXT_MODEL)
    tokens = tokenizer(SENTENCE * TOKENS, max_length=TOKENS, truncation=True, return_tensors="np")
    return {"token_type_ids": np.zeros_like(tokens["input_ids"]), **tokens}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*IMAGE_MODELS, "minilm"])
    parser.add_argument("model", type=Path)
    parser.add_argument("sample", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    options.model.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.model.parent) as folder:
        exact, quantized, sample = (Path(folder, name) for name in ("f32", "int8", "sample.npz"))
        if options.name in IMAGE_MODELS:
            inputs = quantize_image_model(options.name, exact, quantized)
        else:
            inputs = fetch_text_model(exact, quantized)
        (wanted,) = onnxruntime.InferenceSession(exact).run(None, inputs)
        np.savez(sample, wanted, allow_pickle=False, **inputs)
        quantized.replace(options.model)
        sample.replace(options.sample)


if __name__ == "__main__":
    main()
