"""Usage: export.py FOLDER

Writes a pretrained ResNet-18 to FOLDER as resnet18.onnx, and its classes' names as labels.txt.
"""

import sys
from pathlib import Path

import timm
import torch
from timm.data import ImageNetInfo


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    classes = ImageNetInfo()
    names = (classes.index_to_description(i) for i in range(classes.num_classes()))
    (folder / "labels.txt").write_text("".join(f"{name}\n" for name in names))
    torch.onnx.export(
        timm.create_model("resnet18.a1_in1k", pretrained=True).eval(),
        (torch.zeros(1, 3, 224, 224),),
        folder / "resnet18.onnx",
        input_names=["image"],
        output_names=["logits"],
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
