"""`dataset=demo`: simulated gene networks. They stand for no real cells or patients."""

import numpy as np
from PIL import Image, ImageDraw

from tlrun.config.datasets import Demo
from tlrun.data.images import ImageArray
from tlrun.data.samples import Samples

# How strongly a new gene prefers well-connected partners. The ranges overlap, so some
# pictures are ambiguous and no method is perfect.
_ATTRACTION = {"diffuse": (0.0, 1.1), "hubs": (0.9, 2.0)}
_SIDE = 224
_GENES = 70


def read(settings: Demo) -> Samples:
    labels = [sorted(_ATTRACTION)[number % 2] for number in range(settings.count)]
    return Samples(
        name="simulated-demo",
        ids=[f"{label}/network_{number:04}" for number, label in enumerate(labels)],
        pictures=[_network(label, np.random.default_rng(number)) for number, label in enumerate(labels)],
        labels=labels,
        simulated=True,
    )


def _network(label: str, rng: np.random.Generator) -> ImageArray:
    attraction = rng.uniform(*_ATTRACTION[label])
    places = np.full((_GENES, 2), _SIDE / 2)
    degrees = np.ones(_GENES)
    image = Image.new("RGB", (_SIDE, _SIDE), "white")
    pen = ImageDraw.Draw(image)
    for gene in range(1, _GENES):
        pull = np.cumsum(degrees[:gene] ** attraction)
        partner = np.searchsorted(pull, rng.uniform(0, pull[-1]))
        degrees[partner] += 1
        places[gene] = np.clip(places[partner] + rng.normal(0, 24, 2), 8, _SIDE - 8)
        pen.line([*places[gene], *places[partner]], fill="grey")
    for place, degree in zip(places, degrees, strict=True):
        pen.circle(tuple(place), 1 + np.sqrt(degree), fill="firebrick" if degree > 3 else "steelblue")
    return ImageArray(np.asarray(image))
