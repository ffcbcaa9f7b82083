"""The device and the number formats of a run."""

from dataclasses import dataclass

import torch

from tlrun.config.manifest import Manifest
from tlrun.config.schema import Job
from tlrun.errors import InputError, listing


@dataclass(frozen=True)
class Compute:
    device: torch.device
    frozen_dtype: torch.dtype
    mixed_training: bool
    """Whether trained layers compute in bfloat16. Their weights are always float32."""
    spared: frozenset[str] = frozenset()
    """Backbones that stay in float32 beside others that do not."""

    def dtype_of(self, backbone: str) -> torch.dtype:
        return torch.float32 if backbone in self.spared else self.frozen_dtype

    @property
    def precision(self) -> dict[str, str]:
        but = f", but 32 for {listing(sorted(self.spared))}" if self.spared else ""
        return {
            "frozen": f"bf16{but}" if self.frozen_dtype == torch.bfloat16 else "32",
            "trained": "bf16" if self.mixed_training else "32",
        }


def settle(job: Job, remote_gpu: bool = False) -> Compute:
    """A cluster's login node has no GPU to ask, so it plans for one that has bfloat16."""
    device = torch.device("cuda") if remote_gpu else _device(job.config.accelerator)
    precision, has_bfloat16 = job.config.precision, remote_gpu or _has_bfloat16(device)
    if precision == "bf16":
        if not has_bfloat16:
            raise InputError(f"precision=bf16, but this {device.type} has no bfloat16. Set precision=auto.")
        return Compute(device, torch.bfloat16, mixed_training=True)
    if precision == "32" or not has_bfloat16:
        return Compute(device, torch.float32, mixed_training=False)
    backbones = [recipe.backbone for recipe in job.recipes]
    on_gpu = device.type == "cuda"
    if not any(backbone.bfloat16 for backbone in backbones):
        return Compute(device, torch.float32, mixed_training=on_gpu)
    spared = frozenset(backbone.name for backbone in backbones if not backbone.bfloat16)
    return Compute(device, torch.bfloat16, mixed_training=on_gpu, spared=spared)


def as_saved(manifest: Manifest, accelerator: str) -> Compute:
    """The precision that a model was trained with, where this machine has it."""
    device = _device(accelerator)
    others = frozenset(recipe.backbone.name for recipe in manifest.recipes).difference(manifest.bfloat16)
    dtype = torch.bfloat16 if manifest.bfloat16 and _has_bfloat16(device) else torch.float32
    return Compute(device, dtype, mixed_training=False, spared=others if manifest.bfloat16 else frozenset())


def _device(accelerator: str) -> torch.device:
    gpu = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
    if accelerator == "gpu" and gpu is None:
        raise InputError("accelerator=gpu, but PyTorch finds no GPU. Set accelerator=auto.")
    return torch.device(gpu if gpu and accelerator != "cpu" else "cpu")


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
