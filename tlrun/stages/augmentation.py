"""Changed views of the training pictures. A view is a picture like any other, so it is cached like one."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageStat
from torchvision.transforms import InterpolationMode
from torchvision.transforms import functional as transforms

from tlrun.config.schema import Augment
from tlrun.data.samples import Picture
from tlrun.data.turned import Turned
from tlrun.hashing import digest

_LARGEST_SIDE = 1024  # a larger picture is shrunk first: the network will see less than that
_COLOUR_CHANGES = (transforms.adjust_brightness, transforms.adjust_contrast, transforms.adjust_saturation)


@dataclass(frozen=True)
class RandomView:
    """Its changes are drawn from its digest, and so depend on neither the fold nor the order of work."""

    picture: Picture
    augment: Augment
    number: int

    @functools.cached_property
    def digest(self) -> str:
        a = self.augment
        return digest(self.picture.digest, a.mirror, a.rotation, a.shift, a.colour, a.seed, self.number)

    def load(self) -> Image.Image:
        augment, rng = self.augment, np.random.default_rng(int(self.digest, 16))
        image = self.picture.load()
        if max(image.size) > _LARGEST_SIDE:
            image = image.reduce(-(-max(image.size) // _LARGEST_SIDE))
        for direction in augment.mirror:
            if rng.random() < 0.5:
                image = transforms.hflip(image) if direction == "horizontal" else transforms.vflip(image)
        if augment.colour:
            for change in _COLOUR_CHANGES:
                image = change(image, 1 + rng.uniform(-1, 1) * augment.colour)
            image = transforms.adjust_hue(image, rng.uniform(-1, 1) * augment.colour / 10)
        if augment.rotation or augment.shift:
            angle = rng.uniform(-1, 1) * augment.rotation
            shift = (rng.uniform(-1, 1, 2) * augment.shift * image.size).tolist()
            # Black corners would be found in no test picture.
            fill = ImageStat.Stat(image).median
            image = transforms.affine(image, angle, shift, 1.0, [0.0], InterpolationMode.BILINEAR, fill)
        return image


def fixed_views(pictures: Sequence[Picture], augment: Augment) -> list[Sequence[Picture]]:
    """The pictures themselves, then a list of the same length for each view."""
    count = augment.views if augment.is_random else 0
    return [
        pictures,
        *([Turned(picture, angle) for picture in pictures] for angle in augment.angles),
        *([RandomView(picture, augment, number) for picture in pictures] for number in range(count)),
    ]
