"""The frozen part of a network, from a picture to the activations that training starts from."""

import functools
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from tlrun.config.schema import Flip
from tlrun.data.samples import Picture
from tlrun.hashing import digest
from tlrun.models.compute import Compute
from tlrun.models.fast import for_inference
from tlrun.models.network import POOLED, Network, fingerprint

_VERSION = 1  # raise it when the same settings come to give other values
FLIPPED_AXES: dict[Flip | None, tuple[int, ...]] = {None: (), "horizontal": (-1,), "vertical": (-2,), "both": (-2, -1)}
RESIZING = "the whole picture to {size} x {size}, without cropping, by Pillow's bicubic filter with reducing_gap=3"


def as_pixels(image: Image.Image, size: int) -> np.ndarray:
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC, reducing_gap=3))


class Prefix:
    def __init__(self, network: Network, layer: str, compute: Compute) -> None:
        self._size, self._normalise, self._device = network.size, network.normalise, compute.device
        self._dtype = compute.dtype_of(network.name)
        self._stored_dtype = torch.float32 if layer == POOLED else self._dtype
        self._graph = network.up_to(layer)
        self._pixels_only = layer == "input"
        # On a processor, a core that works alone on two images keeps them in its own cache.
        self._batch = 2 if compute.device.type == "cpu" else 32

    def key(self, flip: Flip | None) -> str:
        return digest(_VERSION, self._size, flip, None if self._pixels_only else self._computation)

    def run(self, pictures: Sequence[Picture], flip: Flip | None, advance: Callable[[int], None]) -> Tensor:
        """A row for each picture. A row depends on neither its neighbours nor the number of threads."""
        if not self._pixels_only:
            _ = self._fast  # built here, not by several threads at once
        threads = torch.get_num_threads()
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        try:
            rows = []
            batches = itertools.batched(pictures, self._batch, strict=False)
            for batch in pool.map(lambda batch: self._run_batch(batch, flip), batches, buffersize=4 * threads):
                rows.append(batch)
                advance(len(batch))
            return torch.cat(rows).contiguous()
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    def _run_batch(self, pictures: Sequence[Picture], flip: Flip | None) -> Tensor:
        arrays = [as_pixels(picture.load(), self._size) for picture in pictures]
        if not self._pixels_only:
            arrays += arrays[-1:] * (self._batch - len(arrays))  # one shape, so one set of kernels
        pixels = torch.from_numpy(np.stack(arrays)).permute(0, 3, 1, 2)
        if flip:
            pixels = pixels.flip(FLIPPED_AXES[flip])
        if self._pixels_only:
            return pixels.contiguous()
        with torch.inference_mode():
            inputs = self._normalise(pixels.to(self._device)).to(self._dtype)
            return self._fast(inputs)[: len(pictures)].to("cpu", self._stored_dtype).contiguous()

    @functools.cached_property
    def _fast(self) -> nn.Module:
        return for_inference(self._graph, self._dtype, self._device)

    @functools.cached_property
    def _computation(self) -> str:
        scaling = [self._normalise.mean.tolist(), self._normalise.std.tolist()]
        return digest(fingerprint(self._graph), scaling, str(self._dtype), self._device.type)
