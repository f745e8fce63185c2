"""What is raced against PyTorch, and the ways in which PyTorch can compute it."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
import torchvision
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils import fuse_conv_bn_eval

Call = Callable[[], Tensor]


@dataclass(frozen=True)
class Setup:
    tensors: Mapping[str, Tensor]  # nncc's inputs and weights, by name
    reference: Call  # in f32, from the same values
    variants: Mapping[str, Call]


def fold_batch_norms(network: nn.Module) -> nn.Module:
    """In torchvision's ResNet, a batch norm is the next child after its convolution."""
    network = copy.deepcopy(network)
    for parent in list(network.modules()):
        for (name, child), (next_name, norm) in list(pairwise(parent.named_children())):
            if isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, fuse_conv_bn_eval(child, norm))
                setattr(parent, next_name, nn.Identity())
    return network


def fused_layer(layer: nn.Conv2d, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
    """The convolution, its bias, any shortcut and the ReLU, in one call of cuDNN."""
    rest = layer.bias, layer.stride, layer.padding, layer.dilation, layer.groups
    if shortcut is None:
        return torch.cudnn_convolution_relu(x, layer.weight, *rest)
    return torch.cudnn_convolution_add_relu(x, layer.weight, shortcut, 1, *rest)


def fused_resnet(network: nn.Module, x: Tensor) -> Tensor:
    x = network.maxpool(fused_layer(network.conv1, x))
    for block in (*network.layer1, *network.layer2, *network.layer3, *network.layer4):
        shortcut = x if block.downsample is None else block.downsample(x)
        x = fused_layer(block.conv2, fused_layer(block.conv1, x))
        x = fused_layer(block.conv3, x, shortcut)
    return network.fc(network.avgpool(x).flatten(1))


def random_resnet50(images: Tensor) -> nn.Module:
    """The batch norms take their statistics from `images`, so that the signal lasts. The residual
    branches are weak, as in a trained network, or they would magnify every rounding."""
    network = torchvision.models.resnet50().to(images.device)
    for name, layer in network.named_modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            nn.init.constant_(layer.weight, 0.1 if name.endswith("bn3") else 1.0)
            nn.init.uniform_(layer.bias, 0.0, 0.5)
    network.train()(images)
    return network.eval()


@dataclass(frozen=True)
class ResNet50:
    batch: int
    size: int = 224
    kernel = "resnet50"

    def __str__(self) -> str:
        return f"ResNet-50, {self.batch}x3x{self.size}x{self.size}"

    def words(self, specs: Path) -> list[str]:
        sizes = f"-Dbatch={self.batch}", f"-Dsize={self.size}"
        return [str(specs / "resnet.lua"), "-Ddepth=50", "-Dlayout=channels_last", *sizes]

    def set_up(self, dtype: torch.dtype, device: str) -> Setup:
        last = torch.channels_last
        images = torch.randn(max(self.batch, 16), 3, self.size, self.size, device=device)
        network = random_resnet50(images).to(dtype).float()
        x = images[: self.batch].to(dtype, memory_format=last)
        folded = fold_batch_norms(network).to(dtype, memory_format=last)
        torch.compiler.reset()
        variants = {
            "folded": partial(folded, x),
            "fused by cuDNN": partial(fused_resnet, folded, x),
            "torch.compile": partial(torch.compile(folded, dynamic=False), x),
        }
        return Setup({"images": x, **network.state_dict()}, partial(network, x.float()), variants)


@dataclass(frozen=True)
class Attention:
    batch: int
    heads: int
    queries: int
    keys: int
    depth: int
    causal: bool = False  # only with as many queries as keys, since the two align them otherwise
    kernel = "attention"

    def __str__(self) -> str:
        kind = "causal attention" if self.causal else "attention"
        return f"{kind}, {self.batch}x{self.heads}x{self.queries}x{self.depth}, {self.keys} keys"

    def words(self, specs: Path) -> list[str]:
        settings = (f"-D{name}={str(value).lower()}" for name, value in vars(self).items())
        return [str(Path(__file__).with_name("attention.lua")), *settings]

    def set_up(self, dtype: torch.dtype, device: str) -> Setup:
        q, k, v = (
            torch.randn(self.batch, self.heads, rows, self.depth, device=device).to(dtype)
            for rows in (self.queries, self.keys, self.keys)
        )

        def attend(backend: SDPBackend, *tensors: Tensor) -> Tensor:
            with sdpa_kernel(backend):
                return scaled_dot_product_attention(*tensors, is_causal=self.causal)

        backends = {
            "flash": SDPBackend.FLASH_ATTENTION,
            "cuDNN": SDPBackend.CUDNN_ATTENTION,
            "efficient": SDPBackend.EFFICIENT_ATTENTION,
            "math": SDPBackend.MATH,
        }
        return Setup(
            {"q": q, "k": k, "v": v},
            lambda: attend(SDPBackend.MATH, q.float(), k.float(), v.float()),
            {name: partial(attend, backend, q, k, v) for name, backend in backends.items()},
        )


Workload = ResNet50 | Attention
WORKLOADS: list[Workload] = [
    ResNet50(32),
    ResNet50(1),
    Attention(8, 12, 2048, 2048, 64),
    Attention(8, 12, 2048, 2048, 64, causal=True),
    Attention(8, 32, 1, 4096, 128),
]
