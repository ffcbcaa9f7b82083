"""From the bytes of an image file to upright pixels, with no depth lost."""

import io

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
lazy import imagecodecs
lazy import tifffile

from tlrun.data import dicom, dicom_images, limits
from tlrun.data.pixels import Choice, Pixels, check_size

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", *dicom.SUFFIXES)

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_BIT_DEPTH = 24  # its place in the header
_MOST_UNNAMED_CHANNELS = 16


def is_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def decode(content: bytes, choice: Choice) -> Pixels:
    """The content decides the format, whatever the file is called."""
    if dicom.starts_like_one(content):
        return dicom_images.pixels(content, choice)
    return _tiff(content, choice) if content.startswith(_TIFF_SIGNATURES) else _by_pillow(content, choice)


def _by_pillow(content: bytes, choice: Choice) -> Pixels:
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF"))
    except UnidentifiedImageError as error:
        raise ValueError(
            "it is not a PNG, JPEG, TIFF, BMP, WebP or DICOM image" if content else "it is empty"
        ) from error
    except Image.DecompressionBombError as error:
        raise ValueError(f"it has more pixels than the limit, {limits.PIXELS:,}. Cut it into tiles") from error
    check_size(*image.size)
    format = "JPEG" if image.format == "MPO" else str(image.format)
    if format not in ("JPEG", "TIFF"):  # a camera's further frames are previews
        image.seek(choice.page_among(getattr(image, "n_frames", 1)))
    if format == "PNG" and content[_PNG_BIT_DEPTH] == 16:  # of colours, Pillow would keep the high byte alone
        values = np.atleast_3d(
            _upright(imagecodecs.png_decode(content), image.getexif().get(ExifTags.Base.Orientation))
        )
        return _with_alpha(values, values.shape[2] in (2, 4), format, choice)
    ImageOps.exif_transpose(image, in_place=True)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    opacity = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        opacity = image.getchannel("A")
    if image.mode != mode:
        image = image.convert(mode)
    return Pixels.from_array(np.asarray(image), format, choice) if choice.channels else Pixels(image, format, opacity)


def _tiff(content: bytes, choice: Choice) -> Pixels:
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        stacks = [series for series in file.series if not series.keyframe.is_reduced] or file.series
        if not stacks:
            raise ValueError("it is truncated")
        layouts = [_layout(series.axes, series.shape) for series in stacks]
        pages = [
            (series, layout, page) for series, layout in zip(stacks, layouts, strict=True) for page in range(layout[1])
        ]
        series, (order, count, shape), page = pages[choice.page_among(len(pages))]
        check_size(*shape[:2])
        limits.check("it", series.nbytes, "bytes when unpacked", limits.FILE_BYTES, "Save its pages apart.")
        tags = series.keyframe
        colours = tifffile.PHOTOMETRIC(tags.photometric).name
        if len(file.pages) == 1 and colours not in ("MINISBLACK", "RGB") and tags.bitspersample <= 8:
            return _by_pillow(content, choice)  # it knows palettes, inks and fax
        values = series.asarray(maxworkers=1).transpose(order).reshape(count, *shape)[page]
        if colours == "MINISWHITE":
            values = ~values if values.dtype == bool else 2**tags.bitspersample - 1 - values
        elif colours == "PALETTE":
            values = np.asarray(tags.colormap).T[values[..., 0]]
        has_alpha = len(tags.extrasamples) == 1 and tags.extrasamples[0] != tifffile.EXTRASAMPLE.UNSPECIFIED
        return _with_alpha(_upright(values, tags.tags.valueof("Orientation")), has_alpha, "TIFF", choice)


def _layout(axes: str, shape: tuple[int, ...]) -> tuple[list[int], int, tuple[int, int, int]]:
    """The order that makes a TIFF's axes pages x height x width x channels, the pages, and a page's shape."""
    if axes == "QYX" and shape[2] <= _MOST_UNNAMED_CHANNELS < shape[0]:  # an array saved with its channels last
        axes = "YXC"
    channels = [at for at, axis in enumerate(axes) if axis in "CS"]
    pages = [at for at, axis in enumerate(axes) if axis not in "YXCS"]
    plane = [axes.index("Y"), axes.index("X")]
    count, depth = (int(np.prod([shape[at] for at in each])) for each in (pages, channels))
    return [*pages, *plane, *channels], count, (shape[plane[0]], shape[plane[1]], depth)


def _with_alpha(values: np.ndarray, has_alpha: bool, format: str, choice: Choice) -> Pixels:
    if not has_alpha or choice.channels:
        return Pixels.from_array(values, format, choice)
    alpha = values[..., -1]
    # Writers call any fourth channel alpha. In a deep image that is nowhere opaque, it is a stain.
    opaque = np.iinfo(alpha.dtype).max if alpha.dtype.kind in "iu" else 1
    if format == "TIFF" and alpha.dtype != np.uint8 and np.mean(alpha == opaque) < 0.05:
        return Pixels.from_array(values, format, choice)
    return Pixels.from_array(values[..., :-1], format, choice, alpha)


def _upright(values: np.ndarray, orientation: int | None) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    return values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
