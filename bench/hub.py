"""Exports a model from Hugging Face with its trained weights, and writes a sample to check it by."""

import argparse
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from export import write_whole
from torch import Tensor, nn

WHISPER = "openai/whisper-tiny"
GPT2_LAYERS = 6


class Outputs(nn.Module):
    """Gives the fields `wanted` of a model's result."""

    def __init__(self, model: nn.Module, inputs: str, wanted: str) -> None:
        super().__init__()
        self.model, self.inputs, self.wanted = model, inputs.split(), wanted.split()

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        result = self.model(**dict(zip(self.inputs, tensors, strict=True)))
        return [result[name] for name in self.wanted]


class CachedDecoder(nn.Module):
    """Takes each layer's past keys and values, and gives the logits and the longer ones."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        tokens, mask, *past = tensors
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        result = self.model(input_ids=tokens, attention_mask=mask, past_key_values=cache)
        layers = result.past_key_values.layers
        return [result.logits, *(half for layer in layers for half in (layer.keys, layer.values))]


class LogMel(nn.Module):
    """Whisper's features, of 30 seconds at 16 kHz."""

    def __init__(self) -> None:
        super().__init__()
        filters = transformers.WhisperFeatureExtractor.from_pretrained(WHISPER).mel_filters
        self.filters = nn.Buffer(torch.tensor(filters.T, dtype=torch.float32))
        self.window = nn.Buffer(torch.hann_window(400))

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        spectra = torch.stft(tensors[0], 400, 160, window=self.window, return_complex=True)
        levels = (self.filters @ spectra[..., :-1].abs() ** 2).clamp(min=1e-10).log10()
        return [(levels.maximum(levels.amax((1, 2), keepdim=True) - 8) + 4) / 4]


@dataclass(frozen=True)
class Input:
    shape: tuple[int | str, ...]  # a name is a size that the export leaves open
    fill: Callable[[list[int]], Tensor] = torch.randn


@dataclass(frozen=True)
class Published:
    make: Callable[[], nn.Module]
    inputs: Mapping[str, Input]
    traced: Mapping[str, int]  # the sizes to export with; torch.export takes a 1 for a constant

    def network(self) -> nn.Module:
        return self.make().eval()

    def example(self, sizes: Mapping[str, int]) -> dict[str, Tensor]:
        torch.manual_seed(0)
        return {
            name: each.fill([sizes[size] if isinstance(size, str) else size for size in each.shape])
            for name, each in self.inputs.items()
        }


def tokens(shape: list[int]) -> Tensor:
    return torch.randint(1000, 20000, shape)


def ones(shape: list[int]) -> Tensor:
    return torch.ones(shape, dtype=torch.int64)


def padded(shape: list[int]) -> Tensor:
    """A mask whose last eighth is padding."""
    return ones(shape) * (torch.arange(shape[-1]) < shape[-1] * 7 // 8)


def wrapped(
    load: Callable[[], nn.Module], inputs: Mapping[str, Input], wanted: str, **traced: int
) -> Published:
    return Published(lambda: Outputs(load(), " ".join(inputs), wanted), inputs, traced)


def whisper() -> nn.Module:
    return transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER, use_cache=False)


class WhisperDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = whisper()

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        return [self.model(decoder_input_ids=tensors[0], encoder_outputs=tensors[1:]).logits]


PUBLISHED = {
    "distilbert": wrapped(
        lambda: transformers.AutoModel.from_pretrained("distilbert/distilbert-base-uncased"),
        {
            "input_ids": Input(("batch", "length"), tokens),
            "attention_mask": Input(("batch", "length"), padded),
        },
        "last_hidden_state",
        batch=2,
        length=16,
    ),
    "distilgpt2": Published(
        lambda: CachedDecoder(
            transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
        ),
        {
            "input_ids": Input(("batch", "length"), tokens),
            "attention_mask": Input(("batch", "total"), ones),
        }
        | {
            f"past_{half}_{layer}": Input(("batch", 12, "past", 64))
            for layer in range(GPT2_LAYERS)
            for half in ("key", "value")
        },
        {"batch": 2, "length": 3, "past": 5, "total": 8},
    ),
    "whisper_log_mel": Published(LogMel, {"audio": Input(("batch", 480000))}, {"batch": 2}),
    "whisper_encoder": wrapped(
        lambda: whisper().get_encoder(),
        {"input_features": Input(("batch", 80, 3000))},
        "last_hidden_state",
        batch=2,
    ),
    "whisper_decoder": Published(
        WhisperDecoder,
        {"input_ids": Input(("batch", "length"), tokens), "encoded": Input(("batch", 1500, 384))},
        {"batch": 2, "length": 4},
    ),
    "wav2vec2": wrapped(
        lambda: transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h"),
        {"input_values": Input(("batch", "samples"))},
        "logits",
        batch=2,
        samples=16000,
    ),
    "dinov2": wrapped(
        lambda: transformers.AutoModel.from_pretrained("facebook/dinov2-small"),
        {"pixel_values": Input(("batch", 3, 224, 224))},
        "last_hidden_state",
        batch=2,
    ),
    "detr": wrapped(
        lambda: transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50"),
        {
            "pixel_values": Input(("batch", 3, 480, 640)),
            "pixel_mask": Input(("batch", 480, 640), padded),
        },
        "logits pred_boxes",
        batch=2,
    ),
}


def write_onnx(model: Published, path: Path) -> None:
    """With the exporter's defaults. Only the inputs and their open sizes are named."""
    open_axes = tuple(
        {axis: size for axis, size in enumerate(each.shape) if isinstance(size, str)}
        for each in model.inputs.values()
    )
    torch.onnx.export(
        model.network(),
        tuple(model.example(model.traced).values()),
        path,
        input_names=list(model.inputs),
        dynamic_shapes=(open_axes,),
        verbose=False,
    )


def write_sample(model: Published, sizes: Mapping[str, int], path: Path) -> None:
    """The inputs under their names, and PyTorch's outputs in f64 as arr_0, arr_1 and so on."""
    inputs = model.example(sizes)
    wide = (x.double() if x.is_floating_point() else x for x in inputs.values())
    with torch.no_grad():
        outputs = model.network().double()(*wide)
    np.savez(path, *(y.numpy() for y in outputs), **{name: x.numpy() for name, x in inputs.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=PUBLISHED)
    parser.add_argument("onnx", type=Path, help="is kept if it exists")
    parser.add_argument("sample", type=Path)
    parser.add_argument("sizes", nargs="*", metavar="NAME=VALUE", help="the sample's")
    options = parser.parse_args()
    model = PUBLISHED[options.model]
    sizes = {name: int(value) for name, value in (each.split("=") for each in options.sizes)}
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not options.onnx.exists():
        print(f"  export {options.onnx}", file=sys.stderr)
        write_whole(options.onnx, partial(write_onnx, model))
    write_whole(options.sample, partial(write_sample, model, sizes))


if __name__ == "__main__":
    main()
