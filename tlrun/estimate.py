"""A job's rough cost, from timing its network on a few of its pictures. Nothing is trained."""

import itertools
import time
from dataclasses import dataclass

import torch

from tlrun import strategy
from tlrun.config.schema import Descent, Job
from tlrun.data.folds import Split
from tlrun.data.samples import Samples
from tlrun.models import backbones
from tlrun.models.compute import settle
from tlrun.models.network import POOLED
from tlrun.models.prefix import Prefix
from tlrun.stages.augmentation import fixed_views

_TIMED_PICTURES = 8
_STEP_IN_FORWARD_PASSES = 6  # forward and backward, without the shortcuts of frozen inference


@dataclass(frozen=True)
class Cost:
    seconds: float
    cache_bytes: int


def cost(job: Job, samples: Samples, split: Split) -> Cost:
    config = job.config
    compute = settle(job)
    pictures = samples.pictures[:: max(1, len(samples) // _TIMED_PICTURES)][:_TIMED_PICTURES]
    trained_on = sum(len(fold.train) for fold in split.folds if config.cv.fold in (None, fold.number))
    if len(job.recipes) > 1:
        trained_on *= config.tune.folds

    def of_one_picture(prefix: Prefix) -> Cost:
        prefix.run(pictures[:2], None, lambda steps: None)  # the first call also sets the network up
        count = max(len(pictures), prefix.batch * torch.get_num_threads())  # a part of a batch costs a whole one
        start = time.perf_counter()
        rows = prefix.run(list(itertools.islice(itertools.cycle(pictures), count)), None, lambda steps: None)
        return Cost((time.perf_counter() - start) / count, rows[0].nbytes)

    frozen: dict[tuple[str, object], Cost] = {}
    training = 0.0
    for recipe in job.recipes:
        strategy.check(recipe, config.seed)
        network = backbones.load(recipe.backbone, config.seed)
        for stage in recipe.stages:
            prefix = Prefix(network, stage.reads or POOLED, compute)
            each = of_one_picture(prefix)
            views = itertools.product((None, *getattr(stage, "flips", ())), range(len(fixed_views([], stage.augment))))
            frozen |= {(prefix.key(None), view): each for view in views}
            if isinstance(stage, Descent) and stage.tunes_up_to not in (None, stage.reads):
                suffix = of_one_picture(Prefix(network, str(stage.tunes_up_to), compute)).seconds - each.seconds
                training += max(suffix, 0) * _STEP_IN_FORWARD_PASSES * stage.epochs * trained_on
    return Cost(
        training + len(samples) * sum(each.seconds for each in frozen.values()),
        config.cache * len(samples) * sum(each.cache_bytes for each in frozen.values()),
    )
