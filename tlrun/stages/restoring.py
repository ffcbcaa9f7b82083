"""A saved model, from its last stage, its tuned layers and its head. It needs none of training's libraries."""

import dataclasses

from tlrun.config.schema import AnyStage, Estimator, Relate, Ridge, Train
from tlrun.errors import InputError
from tlrun.models.heads import Head, NearestVector
from tlrun.models.network import POOLED, Network, weights_of
from tlrun.models.stored import State
from tlrun.stages.base import Model
from tlrun.stages.ridge import LinearHead
lazy from tlrun.stages.estimator import EstimatorHead


def restore(last: AnyStage, untrained: Network, layers: State, head: State, classes: int) -> Model:
    model = _model(last, untrained.changed(layers), head, classes)
    # The folds' models then share one prefix, which runs once for them all.
    is_shared = layers.keys().isdisjoint(weights_of(untrained.up_to(model.layer)))
    return dataclasses.replace(model, network=untrained) if is_shared else model


def _model(stage: AnyStage, network: Network, head: State, classes: int) -> Model:
    match stage:
        case Ridge():
            return Model(network, POOLED, LinearHead(**head), stage.flips)
        case Estimator():
            return Model(network, stage.layer, EstimatorHead.from_state(head))
        case Relate():
            return Model(network, stage.output, NearestVector(head["vectors"]))
        case Train():
            nearest = stage.head == "nearest"
            made = NearestVector(head["vectors"]) if nearest else Head.from_state(stage, head, network.layout, classes)
            return Model(network, stage.frozen, made, stage.flips, network, stage.output)
    raise InputError("The saved strategy ends in a stage that gives no class.")
