"""The training step of examples/train_fashion_mnist/fashion_mnist.lua, in PyTorch."""

import numpy as np
import torch
from torch import nn

DROPPED_SHARE = 0.25
MOMENTUM = 0.9
FEATURES = 32 * 7 * 7


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 16, 3, padding=1, bias=False)
        self.norm1 = nn.BatchNorm2d(16)
        self.conv2 = nn.Conv2d(16, 32, 3, padding=1, bias=False)
        self.norm2 = nn.BatchNorm2d(32)
        self.linear = nn.Linear(FEATURES, 10)

    def forward(self, x: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        x = nn.functional.max_pool2d(self.norm1(self.conv1(x)).relu_(), 2)
        x = nn.functional.max_pool2d(self.norm2(self.conv2(x)).relu_(), 2)
        x = x.permute(0, 2, 3, 1).flatten(1)
        if mask is None:
            return self.linear(nn.functional.dropout(x, DROPPED_SHARE))
        return self.linear(x * mask / (1 - DROPPED_SHARE))


class Peer:
    """Starts from a copy of the spec's tensors. Its images are made floats outside the step."""

    def __init__(self, tensors: dict[str, np.ndarray], layout: torch.memory_format) -> None:
        self.network = Network().to(memory_format=layout)
        for name, tensor in self.weights().items():
            tensor.copy_(torch.from_numpy(tensors[name]))
        self.optimizer = torch.optim.SGD(
            self.network.parameters(), lr=float(tensors["rate"]), momentum=MOMENTUM, fused=True
        )
        self.images = torch.empty(tensors["images"].shape, memory_format=layout)
        self.images.copy_(torch.from_numpy(tensors["images"]) / 255)
        self.labels = torch.from_numpy(tensors["labels"]).long()

    def weights(self) -> dict[str, torch.Tensor]:
        """The parameters and the running statistics."""
        state = self.network.state_dict()
        return {name: tensor for name, tensor in state.items() if tensor.is_floating_point()}

    def step(self, mask: torch.Tensor | None = None) -> torch.Tensor:
        """Returns the loss. Without `mask` PyTorch draws its own."""
        self.optimizer.zero_grad()
        loss = nn.functional.cross_entropy(self.network(self.images, mask), self.labels)
        loss.backward()
        self.optimizer.step()
        return loss.detach()


def dropout_mask(state: np.ndarray, batch: int) -> torch.Tensor:
    """The mask that nn.dropout draws from `state`, by Philox4x32-10."""
    seed, offset = (int(word) for word in state)
    low = 0xFFFFFFFF
    counter = np.arange(offset, offset + batch * FEATURES // 4, dtype=np.uint64)
    words = [counter & low, counter >> 32, counter * 0, counter * 0]
    key = [seed & low, seed >> 32 & low]
    for _ in range(10):
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [
            second >> 32 ^ words[1] ^ key[0],
            second & low,
            first >> 32 ^ words[3] ^ key[1],
            first & low,
        ]
        key = [key[0] + 0x9E3779B9 & low, key[1] + 0xBB67AE85 & low]
    kept = np.stack(words, axis=1) >= int(DROPPED_SHARE * 2**32)
    return torch.from_numpy(kept.reshape(batch, FEATURES))
