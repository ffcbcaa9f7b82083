"""Backbones, their cuts, and the heads that go on them."""
