"""Every setting, with its type and its range. docs/settings.md says what each one does."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from tlrun.config.cv import AnyCV
from tlrun.config.datasets import AnyDataset
from tlrun.config.selection import AnySelection
from tlrun.config.types import Count, Index, NonNegative, Positive, Probability, Settings, Share

type Flip = Literal["horizontal", "vertical", "both"]
type Pooling = Literal["token", "mean", "max", "std"]

RANDOM_WEIGHTS = "random"


class Backbone(Settings, frozen=True, kw_only=True):
    name: str
    library: Literal["timm", "torchvision", "tlrun"] = "timm"
    options: dict[str, Any] = {}
    weights: str | None = None
    size: Annotated[int, Meta(ge=16, le=2048)] | None = None
    cuts: dict[str, str] = {}
    depths: tuple[str, ...] = ()
    lr_factor: Positive = 1.0
    bfloat16: bool = True


class Optimizer(Settings, frozen=True, kw_only=True):
    name: Literal["adam", "rmsprop", "sgd"]
    lr: Positive
    momentum: Probability = 0.0
    weight_decay: NonNegative = 0.0


class Curves(Settings, frozen=True, kw_only=True):
    every: Count | None = None
    held_out: bool = False


class Augment(Settings, frozen=True, kw_only=True):
    mirror: tuple[Literal["horizontal", "vertical"], ...] = ()
    rotation: Annotated[float, Meta(ge=0, le=180)] = 0.0
    shift: Probability = 0.0
    colour: Probability = 0.0
    angles: tuple[Annotated[float, Meta(gt=-360, lt=360)], ...] = ()
    views: Annotated[int, Meta(ge=1, le=100)] = 4
    live: bool = False
    seed: Index = 0

    @property
    def is_random(self) -> bool:
        return bool(self.mirror or self.rotation or self.shift or self.colour)


class Stage(Settings, tag_field="kind", frozen=True, kw_only=True):
    """`kind` names the module of `tlrun.stages` that fits it."""

    augment: Augment = Augment()

    @property
    def reads(self) -> str | None:
        """The frozen layer whose output it starts from. None is the pooled depths."""
        return None

    @property
    def tunes_up_to(self) -> str | None:
        return None

    @property
    def ignores_weights(self) -> bool:
        """Whether the backbone's weights make no difference to it."""
        return False


class Descent(Stage, frozen=True, kw_only=True):
    """A stage that takes gradient steps."""

    schedule: Literal["constant", "cosine"] = "constant"
    clip_norm: Positive | None = None
    of_epochs: tuple[Probability, Annotated[float, Meta(gt=0, le=1)]] = (0.0, 1.0)
    """The part of the epochs that is this stage's, so that phases can share one number of steps."""
    # Taken from the top level unless the stage has its own.
    epochs: Count
    batch_size: Count
    optimizer: Optimizer


class Train(Descent, tag="train", frozen=True, kw_only=True):
    frozen: str
    output: str
    reinitialise: str | None = None
    flips: tuple[Flip, ...] = ()
    head: Literal["flatten", "attention", "nearest", "none"] = "flatten"
    hidden: Count | None = None
    dropout: Probability = 0.0
    loss: Literal["cross_entropy", "mse", "squared_error"] = "cross_entropy"
    label_smoothing: Probability = 0.0
    class_weights: Literal["balanced"] | None = None
    lr_factors: dict[str, NonNegative] = {}
    batch_norm: Literal["batch", "frozen"] = "batch"
    patience: Count | None = None
    validation_share: Share = 0.2
    curves: Curves

    @property
    def reads(self) -> str:
        return self.frozen

    @property
    def tunes_up_to(self) -> str:
        return self.output

    @property
    def ignores_weights(self) -> bool:
        return self.reinitialise == "input"


class Denoise(Descent, tag="denoise", frozen=True, kw_only=True):
    noise: Probability = 0.2

    @property
    def reads(self) -> str:
        return "input"

    @property
    def ignores_weights(self) -> bool:
        return True


class Relate(Stage, tag="relate", frozen=True, kw_only=True):
    output: str = "logits"
    repulsion: bool = True
    squared_pairs: bool = False

    @property
    def reads(self) -> str:
        return self.output


class Ridge(Stage, tag="ridge", frozen=True, kw_only=True):
    flips: tuple[Flip, ...] = ()
    poolings: Annotated[tuple[Pooling, ...], Meta(min_length=1)]
    depths: Annotated[tuple[Index, ...], Meta(min_length=1)] | None = None
    penalties: Annotated[tuple[Positive, ...], Meta(min_length=1)] = (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)


class Estimator(Stage, tag="estimator", frozen=True, kw_only=True):
    layer: str
    estimator: Annotated[str, Meta(pattern=r"^sklearn\.")]
    parameters: dict[str, Any] = {}
    components: Count | None = None

    @property
    def reads(self) -> str:
        return self.layer

    @property
    def ignores_weights(self) -> bool:
        return self.layer == "input"


type AnyStage = Train | Ridge | Estimator | Relate | Denoise


class Strategy(Settings, frozen=True, kw_only=True):
    stages: tuple[AnyStage, ...]


class Tune(Settings, frozen=True, kw_only=True):
    candidates: tuple[str, ...] = ()
    keep: Literal["best", "blend"] = "best"
    folds: Annotated[int, Meta(ge=2)] = 3


class Config(Settings, frozen=True, kw_only=True):
    dataset: AnyDataset
    backbone: Backbone
    strategy: Strategy
    optimizer: Optimizer
    cv: AnyCV
    selection: AnySelection
    tune: Tune = Tune()
    augment: Augment = Augment()
    curves: Curves = Curves()
    epochs: Count
    batch_size: Count
    seed: Annotated[int, Meta(ge=0, lt=2**32)]
    protocol: Literal["strict", "published"]
    precision: Literal["auto", "bf16", "32"]
    accelerator: Literal["auto", "cpu", "gpu"]
    model: Literal["folds", "refit", "none"]
    cache: bool
    out: str


class Recipe(Settings, frozen=True, kw_only=True):
    """One way to make a model. A run has one, or several for the tuner to choose among."""

    name: str
    backbone: Backbone
    stages: tuple[AnyStage, ...]


class Job(Settings, frozen=True, kw_only=True):
    config: Config
    recipes: tuple[Recipe, ...]
    settings: dict[str, str]
    """What tells this job from others, as a user would type it; ignored settings are left out."""
    notes: tuple[str, ...]
