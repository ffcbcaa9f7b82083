"""Backbones, their cuts, and the heads that go on them."""

from tlrun import process

with process.without_compiler(), process.light_imports():
    import timm  # noqa: F401
