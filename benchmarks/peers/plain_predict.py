"""New images labelled by a plain timm loop."""

import sys
from pathlib import Path

import timm
import torch
from PIL import Image

tag, folder = sys.argv[1:]
size = {"img_size": 224} if tag.startswith("vit") else {}
model = timm.create_model(tag, pretrained=True, num_classes=2, **size).eval()
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model) | {"input_size": 224})
files = sorted(Path(folder).rglob("*.png"))
with torch.no_grad():
    for start in range(0, len(files), 32):
        batch = torch.stack([transform(Image.open(file).convert("RGB")) for file in files[start : start + 32]])
        print(model(batch).softmax(1).tolist())
