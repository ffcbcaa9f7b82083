"""Backbones, their cuts, and the heads that go on them."""

import torch

from tlrun import process

with process.without_compiler(torch.compiler), process.light_imports():
    import timm  # noqa: F401
