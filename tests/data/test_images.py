"""Images of every kind give the pixels that a viewer shows."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support import picture

from tlrun.config.datasets import Folder
from tlrun.data import loading, scaling
from tlrun.data.decoding import decode
from tlrun.data.pixels import Choice


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def shown(content, scaling=None, **choice):
    return np.asarray(decode(content, Choice(**choice)).eight_bit(scaling).convert("RGB")).astype(int)


def rewrite(images, write, suffix=".tif"):
    for file in list(images.glob("*/*.png")):
        content = write(np.asarray(Image.open(file)))
        file.unlink()
        file.with_suffix(suffix).write_bytes(content)


def pixels_of(folder, **settings):
    return np.stack([each.load() for each in loading.load(Folder(path=str(folder), **settings)).pictures]).astype(int)


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("PNG", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *(("TIFF", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK")),
        *(("JPEG", mode) for mode in ("L", "RGB", "CMYK")),
        ("BMP", "P"),
        ("WEBP", "RGB"),
    ],
)
def test_every_mode_shows_its_colours(format, mode):
    image = picture(0).convert(mode)

    assert np.abs(shown(saved(image, format)) - np.asarray(image.convert("RGB"))).mean() < (
        5 if format in "JPEG WEBP" else 1e-9
    )


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate", "jpeg", "packbits"])
def test_compressed_tiffs_are_read(compression):
    assert np.abs(shown(saved(picture(0), "TIFF", compression=compression)) - np.asarray(picture(0))).mean() < 5


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("format", "mode"), [("PNG", "RGB"), ("TIFF", "RGB"), ("TIFF", "P"), ("PNG", "I;16")])
def test_orientation_is_applied(format, mode, orientation):
    image = picture(0).resize((20, 12)).convert("L" if mode == "I;16" else mode)
    (exif := Image.Exif())[0x0112] = orientation
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(image, "PNG", exif=exif))))

    assert (shown(saved(image.convert(mode), format, exif=exif), (0, 255)) == upright.convert("RGB")).all()


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_transparency_is_laid_on_white(format):
    values = np.zeros((8, 8, 4), np.uint8)
    values[:4, :, 3] = 255

    assert shown(saved(Image.fromarray(values), format, lossless=True))[[0, -1], 0].tolist() == [[0] * 3, [255] * 3]


DEEP = {
    "12-bit TIFF": (".tif", lambda values: tiff(values.astype(np.uint16) * 16, photometric="rgb")),
    "16-bit planar TIFF": (
        ".TIFF",
        lambda values: tiff(np.moveaxis(values, 2, 0) * np.uint16(257), photometric="rgb", planarconfig="separate"),
    ),
    "12-bit PNG": (".png", lambda values: imagecodecs.png_encode(values.astype(np.uint16) * 16)),
    "float TIFF": (".tif", lambda values: tiff(values / 255, photometric="rgb")),
    "float TIFF to 255": (".tif", lambda values: tiff(values.astype(np.float32), photometric="rgb")),
}


@pytest.mark.parametrize("kind", DEEP)
def test_deep_images_give_the_pixels_of_their_8_bit_twins(images, kind):
    twins = pixels_of(images)
    rewrite(images, DEEP[kind][1], DEEP[kind][0])

    assert np.abs(pixels_of(images) - twins).max() <= 1


def test_scaling_is_stated_and_saved_and_can_be_set(train, images):
    rewrite(images, DEEP["12-bit TIFF"][1])
    done = train()

    assert "0 to 4095" in done.stderr
    assert done.summary["data"]["scaling"] == {"16-bit": [0, 4095]}
    assert done.summary["metrics"]["balanced_accuracy"] > 0.9
    other = train("dataset.range=[100,3000]")
    assert other.summary["data"]["scaling"] == {"16-bit": [100, 3000]}
    assert not np.allclose(other.probabilities, done.probabilities)


@given(low=st.integers(-2000, 40_000), span=st.integers(50, 20_000), unit=st.sampled_from([1, 1e-6]))
def test_any_range_keeps_its_contrast_despite_a_hot_pixel(low, span, unit):
    stack = np.random.default_rng(0).uniform(low, low + span, (4, 64, 64, 1)) * unit
    stack[0, 0, 0] = 65535
    black, white = scaling.shared_range(np.array([scaling.extent(each) for each in stack]), unit == 1)

    assert 0.24 <= span * unit / (white - black) <= 1.01


@pytest.mark.parametrize(
    ("write", "setting", "typed"),
    [
        (lambda values: tiff(np.stack([values * 0, values]), photometric="rgb"), "dataset.page", {"page": 1}),
        (
            lambda values: saved(
                Image.new("RGB", (9, 9)), "TIFF", save_all=True, append_images=[Image.fromarray(values)]
            ),
            "dataset.page",
            {"page": 1},
        ),
        (
            lambda values: tiff(
                np.moveaxis(np.dstack([values // 2, values]), 2, 0), imagej=True, metadata={"axes": "CYX"}
            ),
            "dataset.channels",
            {"channels": (3, 4, 5)},
        ),
        (lambda values: tiff(np.dstack([values // 2, values])), "dataset.channels", {"channels": (3, 4, 5)}),
        (
            lambda values: tiff(np.dstack([values, values[..., 0]]) * np.uint16(257), photometric="rgb"),
            "dataset.channels",
            {"channels": (0, 1, 2)},
        ),
    ],
    ids=["stack", "pages of two sizes", "ImageJ channels", "channels last", "a stain called alpha"],
)
def test_pages_and_channels_must_be_picked(refusal, images, write, setting, typed):
    twins = pixels_of(images)
    rewrite(images, write)

    assert setting in refusal("dataset=folder", f"dataset.path={images}")
    assert (pixels_of(images, **typed) == twins).all()


def test_every_unreadable_file_is_named_at_once(refusal, images):
    whole = {
        suffix: saved(picture(0, side=99), format)
        for suffix, format in [("png", "PNG"), ("jpg", "JPEG"), ("tif", "TIFF")]
    }
    broken = {f"half.{suffix}": content[: len(content) // 2] for suffix, content in whole.items()}
    broken |= {"empty.png": b"", "text.jpg": b"<html>", "nan.tif": tiff(np.full((8, 8), np.nan))}
    broken["deep.png"] = imagecodecs.png_encode(np.asarray(picture(0)) * np.uint16(200))[:-900]
    for name, content in broken.items():
        (images / "ill" / name).write_bytes(content)

    message = refusal("dataset=folder", f"dataset.path={images}")

    assert all(f"ill/{name}" in message for name in broken)


@pytest.mark.parametrize("side", [9_000, 100_000])
def test_an_image_past_the_limit_is_refused_from_its_header(refusal, images, side):
    content = saved(picture(0), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    (images / "ill" / "slide.png").write_bytes(content[:12] + header + zlib.crc32(header).to_bytes(4) + content[33:])

    message = refusal("dataset=folder", f"dataset.path={images}")

    assert "ill/slide.png" in message
    assert "80,000,000" in message
