"""An earlier run's trained network, as the weights that a later run starts from."""

from tlrun.config.manifest import ModelFolder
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


def _only_part(source: ModelFolder) -> str:
    part, *others = source.parts()
    if others:
        raise InputError(
            f"{source.path.parent} keeps a model for each fold, and a source must be one network. Run the command "
            "that made it again with model=refit: its finished folds are not repeated."
        )
    return part
