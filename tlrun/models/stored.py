"""Named tensors in a safetensors file, with a few facts and a checksum."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import torch
from msgspec import MsgspecError, json
from safetensors.torch import save_file
from torch import Tensor

from tlrun.errors import InputError
from tlrun.files import replacing
from tlrun.hashing import digest

type State = dict[str, Tensor]


def checksum(state: Mapping[str, Tensor]) -> str:
    names = sorted(state)
    return digest(names, *(state[name].detach().cpu().reshape(-1).view(torch.uint8).numpy() for name in names))


def under(prefix: str, state: Mapping[str, Tensor]) -> State:
    return {name.removeprefix(prefix): value for name, value in state.items() if name.startswith(prefix)}


def prefixed(prefix: str, state: Mapping[str, Tensor]) -> State:
    return {prefix + name: value for name, value in state.items()}


def write(path: Path, state: Mapping[str, Tensor], facts: object = None) -> None:
    plain = {name: value.detach().cpu().contiguous() for name, value in state.items()}
    text = json.encode(facts).decode()
    with replacing(path) as partial:
        try:
            save_file(plain, partial, {"facts": text, "checksum": digest(text, checksum(plain))})
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from error
        partial.chmod(path.parent.stat().st_mode & 0o666)  # safetensors would keep it from colleagues


def read(path: Path) -> tuple[State, Any]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            state, about = {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
        if about["checksum"] != digest(about["facts"], checksum(state)):
            raise ValueError("its checksum does not match")
        return state, json.decode(about["facts"])
    except (OSError, ValueError, KeyError, TypeError, MsgspecError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is damaged: {error}. Copy it again, or delete it and train again.") from error
