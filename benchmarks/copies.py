"""How many planted copies are found, how many distinct images are joined, and how the checks' time grows.

python -m benchmarks.copies rates FOLDER_OR_NPZ...
python -m benchmarks.copies growth [COUNT...]
"""

import argparse
import io
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from tlrun.config.datasets import Arrays, Folder
from tlrun.data import arrays, inspection, loading, storage
from tlrun.data.copies import Copies
from tlrun.data.decoding import is_image
from tlrun.data.images import ImageArray, ImageFile, Raster

PLANTED = 30  # of each kind, each from another original


def jpeg(image: Image.Image, quality: int) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def scaled(image: Image.Image, factor: float, method: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    return image.resize((round(image.width * factor), round(image.height * factor)), method)


CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "turned": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "JPEG 90": lambda image: jpeg(image, 90),
    "JPEG 50": lambda image: jpeg(image, 50),
    "half size": lambda image: scaled(image, 0.5),
    "3/4, nearest": lambda image: scaled(image, 0.75, Image.Resampling.NEAREST),
    "224 x 224": lambda image: image.resize((224, 224), Image.Resampling.BILINEAR),
    "3/4, turned, JPEG 75": lambda image: jpeg(scaled(image, 0.75).transpose(Image.Transpose.TRANSPOSE), 75),
}


def copies_among(pictures: list[Raster]) -> Copies:
    findings = inspection.inspect([str(at) for at in range(len(pictures))], pictures, cached=False)
    return Copies.from_matches([facts.pixels for facts in findings.facts], findings.alike)


def rates(path: Path) -> None:
    if path.is_dir():
        files = {name: file for name, file in storage.in_folder(path).items() if is_image(name)}
        names, pictures = list(files), [ImageFile(file) for file in files.values()]
    else:
        samples = arrays.read(Arrays(path=str(path)))
        names, pictures = list(samples.ids), list(samples.pictures)
    sets = copies_among(pictures).sets()
    print(f"{path}: {len(pictures)} images as they are; {sum(map(len, sets))} joined in {len(sets)} sets")
    for members in sets[:5]:
        print("   ", *(names[at] for at in members[:5]))

    originals = np.random.default_rng(0).permutation(len(pictures))[: PLANTED * len(CHANGES)].reshape(len(CHANGES), -1)
    planted = [
        ImageArray(np.asarray(change(pictures[at].load())))
        for change, row in zip(CHANGES.values(), originals, strict=True)
        for at in row
    ]
    alike = copies_among(pictures + planted).alike
    found = alike[originals] == alike[len(pictures) :].reshape(originals.shape)
    print("  found:", "; ".join(f"{name} {row.sum()}/{len(row)}" for name, row in zip(CHANGES, found, strict=True)))


def growth(counts: list[int]) -> None:
    """On simulated 96 x 96 JPEG files."""
    rng, written = np.random.default_rng(0), 0
    with tempfile.TemporaryDirectory() as root:
        for label in "01":
            Path(root, label).mkdir()
        for count in sorted(counts):
            for number in range(written, written := count):
                image = Image.fromarray(rng.integers(0, 256, (12, 12, 3), dtype=np.uint8))
                image.resize((96, 96), Image.Resampling.BILINEAR).save(f"{root}/{number % 2}/{number}.jpg")
            start = time.process_time()
            loading.load(Folder(path=root), cached=False)
            seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
            print(f"{count} images: {seconds:.1f} s of CPU, {1e3 * seconds / count:.2f} ms each, {peak:.0f} MB at most")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["rates", "growth"])
    parser.add_argument("values", nargs="*")
    options = parser.parse_args()
    if options.measure == "growth":
        growth([int(value) for value in options.values] or [5_000, 15_000, 50_000])
    else:
        for value in options.values:
            rates(Path(value))
