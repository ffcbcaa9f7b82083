"""An earlier run's trained network, as the weights that a later run starts from."""

from timm.data import ImageNetInfo

from tlrun.config.manifest import ModelFolder, source_of
from tlrun.config.schema import Backbone, Train
from tlrun.errors import InputError
from tlrun.hashing import digest, file_digest
from tlrun.models import stored
from tlrun.models.stored import State


def identity(source: ModelFolder) -> str:
    return digest(source.manifest().checksums, file_digest(source.part(_only_part(source))))


def trained(source: ModelFolder) -> tuple[Backbone, State, State]:
    """What it started from, the layers that it trained, and its head, if that can serve as the output layer."""
    state, facts = stored.read(source.part(_only_part(source)))
    recipe = source.manifest().recipes[facts["recipes"][0]]
    layers, head, last = stored.under("0.layers.", state), stored.under("0.head.dense.0.", state), recipe.stages[-1]
    fits = isinstance(last, Train) and last.output == "pool" and last.head == "flatten" and not last.hidden
    if len(facts["recipes"]) > 1 or not (layers or fits):
        raise InputError(
            f"{source.path.parent} has no network of its own to hand on. Train the source with strategy=finetune."
        )
    return source.located(recipe.backbone), layers, head if fits else {}


def output_names(backbone: Backbone, count: int) -> list[str] | None:
    """The classes that its `count` outputs stand for, where those are known."""
    if source := source_of(backbone):
        manifest = source.manifest()
        own = not any(getattr(recipe.stages[-1], "head", None) == "nearest" for recipe in manifest.recipes)
        return list(manifest.classes) if own and len(manifest.classes) == count else None
    if backbone.weights is None and count == 1000:
        return [name.partition(",")[0] for name in map(ImageNetInfo().index_to_description, range(count))]
    return None


def _only_part(source: ModelFolder) -> str:
    part, *others = source.parts()
    if others:
        raise InputError(
            f"{source.path.parent} keeps a model for each fold, and a source must be one network. Run the command "
            "that made it again with model=refit: its finished folds are not repeated."
        )
    return part
