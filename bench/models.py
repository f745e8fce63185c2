"""The networks that are raced, in PyTorch. Every run gives them the same weights."""

from collections.abc import Callable
from dataclasses import dataclass

import timm
import torch
import torchvision
from torch import nn
from torch.nn import functional


class LeNet5(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 6, 5)
        self.conv2 = nn.Conv2d(6, 16, 5)
        self.fc1 = nn.Linear(16 * 5 * 5, 120)
        self.fc2 = nn.Linear(120, 84)
        self.fc3 = nn.Linear(84, 10)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = functional.max_pool2d(self.conv1(x).relu(), 2)
        x = functional.max_pool2d(self.conv2(x).relu(), 2)
        return self.fc3(self.fc2(self.fc1(x.flatten(1)).relu()).relu())


def two_convolutions(channels: int, filters: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs in (channels, filters):
        convolution = nn.Conv2d(inputs, filters, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(filters), nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    """Three levels down and up, from 32 channels to 256."""

    def __init__(self) -> None:
        super().__init__()
        widths = (32, 64, 128)
        self.down = nn.ModuleList(map(two_convolutions, (3, *widths), widths))
        self.bottom = two_convolutions(128, 256)
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * n, n, 2, stride=2) for n in widths[::-1])
        self.merge = nn.ModuleList(two_convolutions(2 * n, n) for n in widths[::-1])
        self.head = nn.Conv2d(32, 2, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skipped = []
        for down in self.down:
            skipped.append(down(x))
            x = functional.max_pool2d(skipped[-1], 2)
        x = self.bottom(x)
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([skipped.pop(), up(x)], dim=1))
        return self.head(x)


class Recurrent(nn.Module):
    """Classifies a sequence by the last output of a two-layer LSTM."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(64, 128, num_layers=2, batch_first=True)
        self.head = nn.Linear(128, 10)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(self.lstm(x)[0][:, -1])


def transformer() -> nn.Module:
    # nn.TransformerEncoder would copy one layer, and the exporters would store its weights once.
    layers = (
        nn.TransformerEncoderLayer(256, 4, 1024, dropout=0, activation="gelu", batch_first=True)
        for _ in range(4)
    )
    return nn.Sequential(*layers)


@dataclass(frozen=True)
class Model:
    make: Callable[[], nn.Module]
    shape: tuple[int, ...]  # of the input, without its batch
    trained: bool = False

    def example(self, batch: int) -> torch.Tensor:
        return torch.randn(batch, *self.shape, generator=torch.Generator().manual_seed(batch))

    def network(self) -> nn.Module:
        torch.manual_seed(0)
        network = self.make()
        if not self.trained:
            settle_batch_norms(network, self.example(4))
        return network.eval()


def settle_batch_norms(network: nn.Module, batch: torch.Tensor) -> None:
    """With PyTorch's initial statistics the signal fades, and any two outputs would agree."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            nn.init.uniform_(layer.weight, 0.5, 1.5)
            nn.init.uniform_(layer.bias, 0.0, 1.0)
    with torch.no_grad():
        network.train()(batch)


def pretrained(name: str) -> Model:
    return Model(lambda: timm.create_model(name, pretrained=True), IMAGE, trained=True)


IMAGE = (3, 224, 224)
MODELS = {
    "resnet18": pretrained("resnet18.a1_in1k"),
    "resnet50": pretrained("resnet50.a1_in1k"),
    "mobilenet_v2": Model(torchvision.models.mobilenet_v2, IMAGE),
    "mobilenet_v3": Model(torchvision.models.mobilenet_v3_large, IMAGE),
    "lenet5": Model(LeNet5, (1, 32, 32)),
    "unet": Model(UNet, (3, 128, 128)),
    "lstm": Model(Recurrent, (50, 64)),
    "transformer": Model(transformer, (64, 256)),
}
