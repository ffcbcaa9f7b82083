"""Turns overrides into a job: its configuration, its recipes, and the settings that it ignores."""

import math

lazy from msgspec import structs

from tlrun.config import catalogue, overrides, selection
from tlrun.config.compose import compose
from tlrun.config.manifest import ModelFolder, source_of
from tlrun.config.overrides import Overrides, as_typed, tuned_key
from tlrun.config.schema import (
    RANDOM_WEIGHTS,
    AnyStage,
    Backbone,
    Config,
    Denoise,
    Descent,
    Estimator,
    Job,
    Recipe,
    Relate,
    Ridge,
    Train,
)
from tlrun.errors import InputError, listing

_EXAMPLE_STRATEGY = {Train: "finetune", Ridge: "probe", Estimator: "svm", Relate: "atdl", Denoise: "atdl_source"}
_TUNABLE = ("backbone", "strategy", *catalogue.INHERITED_BY_STAGES)
# These change where or how fast a result is made, or are described by the data itself.
NOT_DISTINGUISHING = ("out", "cache", "model", "accelerator", "cv.fold", "dataset.path", "dataset.root")


def job(typed: Overrides) -> Job:
    fixed = {key: value for key, value in typed.items() if not tuned_key(key)}
    config, choices = compose(fixed)
    tuned = {tuned: values for key, values in typed.items() if (tuned := tuned_key(key))}
    candidates = [
        candidate
        for line in config.tune.candidates or [""]
        for candidate in overrides.grid(overrides.parse(line.split(), sweep=True) | tuned)
    ]
    distinct: dict[str, Recipe] = {}  # a tuned setting that the strategy ignores makes no new candidate
    for recipe in (_recipe(fixed, candidate, choices) for candidate in candidates):
        distinct.setdefault(repr((recipe.backbone, recipe.stages)), recipe)
    recipes = tuple(distinct.values())

    settings = {key: as_typed(value) for key, value in (choices | _defaults_worth_showing(config) | typed).items()}
    settings["backbone"] = settings.pop("backbone.name", settings["backbone"])
    if source := source_of(config.backbone):
        settings["backbone"] = source.manifest().settings["backbone"]
        settings["backbone.weights"] = source.path.resolve().parent.name
    ignored = {
        key: why
        for key in [*settings, *typed]
        if (why := _why_ignored(key, recipes, choices["strategy"]) or selection.why_ignored(key, config.selection))
    }
    shown = {key: value for key, value in settings.items() if key not in (*NOT_DISTINGUISHING, *tuned, *ignored)}
    shown |= {group: "tuned" for group in ("backbone", "strategy") if tuned.keys() & {group, f"{group}.name"}}
    return Job(
        config=config,
        recipes=recipes,
        settings=shown,
        notes=tuple(why for key, why in ignored.items() if key in typed),
    )


def _recipe(fixed: Overrides, candidate: Overrides, choices: dict[str, str]) -> Recipe:
    for key in candidate:
        if key.partition(".")[0] not in _TUNABLE:
            raise InputError(f"{key} is not a setting of the model, so it cannot be tuned.")
    if candidate.get("backbone", choices["backbone"]) != choices["backbone"]:
        # What was typed for one backbone, such as a file of weights, does not fit another.
        fixed = {
            key: value for key, value in fixed.items() if not key.startswith("backbone.") or value == RANDOM_WEIGHTS
        }
    config, _ = compose(fixed | candidate)
    backbone = config.backbone
    if source := source_of(backbone):
        backbone = _of_source(source, backbone, fixed | candidate)
        config, _ = compose(fixed | candidate | {"backbone.lr_factor": backbone.lr_factor})  # stages refer to it
    stages = tuple(map(_with_own_epochs, config.strategy.stages))
    _check_order(stages)
    if starts_afresh(stages):
        backbone = structs.replace(backbone, weights=RANDOM_WEIGHTS)
    name = " ".join(f"{key}={as_typed(value)}" for key, value in candidate.items())
    return Recipe(name=name, backbone=backbone, stages=stages)


def _with_own_epochs(stage: AnyStage) -> AnyStage:
    if not isinstance(stage, Descent):
        return stage
    first, last = (math.ceil(round(share * stage.epochs, 6)) for share in stage.of_epochs)
    return structs.replace(stage, epochs=max(1, last - first), of_epochs=(0.0, 1.0))


def _check_order(stages: tuple[AnyStage, ...]) -> None:
    if not stages or isinstance(stages[-1], Denoise):
        raise InputError("A strategy needs at least one stage, and its last must classify.")
    related = None
    for stage in stages:
        related = stage.output if isinstance(stage, Relate) else related
        if isinstance(stage, Train) and (stage.head == "nearest") != (stage.output == related):
            raise InputError("strategy.head=nearest and a relate stage on the same output go together, as in atdl.")


def check_labels(recipes: tuple[Recipe, ...], classes: list[str]) -> None:
    """A kept output layer must have been trained on the same classes."""
    for recipe in recipes:
        if any(isinstance(stage, Train) and stage.head == "none" for stage in recipe.stages):
            source = source_of(recipe.backbone)
            if list(source.manifest().classes) != classes if source else recipe.backbone.weights is None:
                has = f"It has: {listing(source.manifest().classes)}." if source else "Set backbone.weights=RUN."
                raise InputError(f"To keep the output layer, a source needs the classes {listing(classes)}. {has}")


def _of_source(source: ModelFolder, typed: Backbone, words: Overrides) -> Backbone:
    """A source model brings its architecture along, so that need not be typed again."""
    saved = {recipe.backbone.name: recipe.backbone for recipe in source.manifest().recipes}
    if len(saved) > 1 or ("backbone" in words and typed.name not in saved):
        raise InputError(f"backbone.weights={typed.weights} holds {listing(saved)}, and not {typed.name} alone.")
    changed = {name: getattr(typed, name) for name in Backbone.__struct_fields__ if f"backbone.{name}" in words}
    return structs.replace(*saved.values(), **changed | {"weights": typed.weights})


def _defaults_worth_showing(config: Config) -> Overrides:
    if config.tune.candidates:  # each candidate has training settings of its own
        return {"seed": config.seed}
    training = {"optimizer.lr": config.optimizer.lr, "epochs": config.epochs, "batch_size": config.batch_size}
    return training | {"seed": config.seed}


def _why_ignored(key: str, recipes: tuple[Recipe, ...], strategy: str) -> str | None:
    stages = [stage for recipe in recipes for stage in recipe.stages]
    root, _, rest = (tuned_key(key) or key).partition(".")
    field = rest.partition(".")[0] if root == "strategy" else root
    users = [kind for kind in _EXAMPLE_STRATEGY if field in kind.__struct_fields__]
    if users and not any(isinstance(stage, tuple(users)) for stage in stages):
        return f"strategy={strategy} ignores {key}; strategy={_EXAMPLE_STRATEGY[users[0]]} uses it."
    optimizers = {stage.optimizer.name for stage in stages if isinstance(stage, Train)}
    if key == "optimizer.momentum" and optimizers == {"adam"}:
        return f"optimizer=adam ignores {key}; optimizer=sgd uses it."
    if key == "augment.live" and not optimizers:
        return f"strategy={strategy} ignores {key}; strategy=finetune uses it."
    if key in ("augment.views", "augment.live", "augment.seed") and not any(s.augment.is_random for s in stages):
        return f"{key} is ignored without augment.mirror, augment.rotation, augment.shift or augment.colour."
    if key == "backbone.weights" and all(starts_afresh(recipe.stages) for recipe in recipes):
        return f"strategy={strategy} ignores {key}; strategy=finetune uses it."
    if key in ("tune.keep", "tune.folds") and len(recipes) == 1:
        return f"strategy={strategy} ignores {key}; strategy=auto uses it."
    return None


def starts_afresh(stages: tuple[AnyStage, ...]) -> bool:
    return stages[0].ignores_weights
