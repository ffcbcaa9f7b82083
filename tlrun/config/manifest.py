"""What a saved model says of itself, and where its files lie. docs/format.md lays it out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from tlrun.config.datasets import AnyDataset
from tlrun.config.schema import Backbone, Recipe
from tlrun.config.selection import AnySelection
from tlrun.config.types import Settings
from tlrun.errors import InputError

FORMAT = 1
REFIT = "all-data"

# With these, timm and torchvision would open a file or an address that the saved model names.
_UNSAFE_OPTIONS = ("checkpoint", "pretrained", "cache", "weights")


class FilterNetwork(Settings, frozen=True, kw_only=True):
    """That of selection=rknet, kept like a recipe's."""

    backbone: Backbone
    checksum: str


class Manifest(Settings, frozen=True, kw_only=True):
    format: int = FORMAT
    kept: Literal["folds", "refit"]
    folds: tuple[str, ...]
    classes: tuple[str, ...]
    positive: str | None
    settings: dict[str, str]
    caveats: tuple[str, ...]
    dataset: AnyDataset
    scaling: dict[str, tuple[float, float]]
    selection: AnySelection
    recipes: tuple[Recipe, ...]
    """Where a backbone's weights have no tag, `weights` names their file in the model's folder."""
    checksums: tuple[str, ...]
    """Of each recipe's frozen weights."""
    bfloat16: tuple[str, ...]
    """The backbones whose frozen layers ran in it."""
    filter_network: FilterNetwork | None = None


@dataclass(frozen=True)
class ModelFolder:
    path: Path

    @classmethod
    def of(cls, run: Path | str) -> ModelFolder:
        """Takes a run's folder, or the `model` folder from it, under any name."""
        path = Path(run).expanduser()
        return cls(path if (path / "model.json").exists() else path / "model")

    @property
    def manifest_file(self) -> Path:
        return self.path / "model.json"

    @property
    def seen_file(self) -> Path:
        return self.path / "seen.json"

    def part(self, name: str) -> Path:
        """The trained weights of a fold, or of the refit."""
        return self.path / f"{Path(name).name}.safetensors"

    def parts(self) -> list[str]:
        """Those that make the model: the refit, or else the folds that are finished."""
        manifest = self.manifest()
        names = [name for name in ([REFIT] if manifest.kept == "refit" else manifest.folds) if self.part(name).exists()]
        if not names:
            raise InputError(f"{self.path} holds no trained weights. Run the command that made it again.")
        return names

    def manifest(self) -> Manifest:
        if not self.manifest_file.exists():
            raise InputError(self._why_missing())
        try:
            content = msgspec.json.decode(self.manifest_file.read_bytes(), type=dict)
            if content.get("format", FORMAT) > FORMAT:
                raise InputError(f"{self.path} was written by a newer tlrun. Upgrade tlrun to use it.")
            manifest = msgspec.convert(content, Manifest)
        except (OSError, TypeError, msgspec.MsgspecError) as error:
            raise InputError(f"Cannot read {self.manifest_file}: {error}.") from error
        for each in filter(None, (*manifest.recipes, manifest.filter_network)):
            if unsafe := [name for name in each.backbone.options if name.startswith(_UNSAFE_OPTIONS)]:
                raise InputError(f"{self.manifest_file} sets backbone.options.{unsafe[0]}, which a model may not.")
        return manifest

    def located(self, backbone: Backbone) -> Backbone:
        """A saved backbone, with the whole path of its weights."""
        stored = backbone.weights and str(self.path / Path(backbone.weights).name)
        return msgspec.structs.replace(backbone, weights=stored)

    def _why_missing(self) -> str:
        run = self.path.parent
        if (run / "run.json").exists():
            return f"{run} keeps no model. Run the command that made it again, with model=folds or model=refit."
        if inside := sorted([*run.glob("runs/*/model"), *run.glob("*/model")]):
            return f"{run} holds several things. Name one run's folder, such as {inside[0].parent}."
        return f"{run} is not a run's folder. Those lie in OUT/runs."


def source_of(backbone: Backbone) -> ModelFolder | None:
    """The run that `backbone.weights` names, if it names one."""
    named = backbone.weights not in (None, "random") and Path(str(backbone.weights)).expanduser().is_dir()
    return ModelFolder.of(str(backbone.weights)) if named else None
