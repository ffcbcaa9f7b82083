"""The device and the number formats of a run."""

from dataclasses import dataclass

import torch

from tlrun.errors import InputError


@dataclass(frozen=True)
class Compute:
    device: torch.device
    frozen_dtype: torch.dtype
    mixed_training: bool
    """Whether trained layers compute in bfloat16. Their weights are always float32."""

    @property
    def precision(self) -> dict[str, str]:
        return {
            "frozen": "bf16" if self.frozen_dtype == torch.bfloat16 else "32",
            "trained": "bf16" if self.mixed_training else "32",
        }


def settle(accelerator: str, precision: str) -> Compute:
    gpu = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
    if accelerator == "gpu" and gpu is None:
        raise InputError("accelerator=gpu, but PyTorch finds no GPU. Set accelerator=auto.")
    device = torch.device(gpu if gpu and accelerator != "cpu" else "cpu")
    if precision == "bf16" and not _has_bfloat16(device):
        raise InputError(f"precision=bf16, but this {device.type} has no bfloat16. Set precision=auto.")
    if precision == "32" or not _has_bfloat16(device):
        return Compute(device, torch.float32, mixed_training=False)
    return Compute(device, torch.bfloat16, mixed_training=precision == "bf16" or device.type == "cuda")


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
