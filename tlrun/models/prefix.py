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

_VERSION = 2  # raise it when the same settings come to give other values
_PIXELS_A_CORE = 2 * 224**2
FLIPPED_AXES: dict[Flip | None, tuple[int, ...]] = {None: (), "horizontal": (-1,), "vertical": (-2,), "both": (-2, -1)}
RESIZING = "the whole picture to {size} x {size}, without cropping, by Pillow's bicubic filter with reducing_gap=3"


def as_pixels(image: Image.Image, size: int) -> np.ndarray:
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC, reducing_gap=3))


class Prefix:
    def __init__(self, network: Network, layer: str, compute: Compute, and_deepest: bool = False) -> None:
        """With `and_deepest`, the pooled depths' pass gives the deepest layer's activations too."""
        self._size, self._normalise, self._device = network.size, network.normalise, compute.device
        self._dtype = compute.dtype_of(network.name)
        self._stored_dtypes = (torch.float32 if layer == POOLED else self._dtype, self._dtype)
        self._graph = network.up_to(layer)
        self._running = network.pooled(and_deepest=True) if and_deepest else self._graph
        self._pixels_only = layer == "input"
        # On a processor, a core that works alone on a few pictures' worth of pixels keeps them in its own cache.
        self.batch = min(max(_PIXELS_A_CORE // self._size**2, 2), 32) if compute.device.type == "cpu" else 32

    def key(self, flip: Flip | None) -> str:
        return digest(_VERSION, self._size, flip, None if self._pixels_only else self._computation)

    @functools.cached_property
    def row_bytes(self) -> int:
        blank = np.zeros((self._size, self._size, 3), np.uint8)
        return sum(output.nbytes for output in self._run_batch([blank], None))

    def run(self, pictures: Sequence[Picture], flip: Flip | None, advance: Callable[[int], None]) -> Tensor:
        return self.outputs(pictures, flip, advance)[0]

    def outputs(self, pictures: Sequence[Picture], flip: Flip | None, advance: Callable[[int], None]) -> list[Tensor]:
        """Each output, with a row for each picture. A row depends on neither its neighbours nor the threads."""
        if not self._pixels_only:
            _ = self._fast  # built here, not by several threads at once

        def run_batch(batch: Sequence[Picture]) -> list[Tensor]:
            return self._run_batch([as_pixels(picture.load(), self._size) for picture in batch], flip)

        threads = torch.get_num_threads()
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        try:
            done = []
            batches = itertools.batched(pictures, self.batch, strict=False)
            for outputs in pool.map(run_batch, batches, buffersize=4 * threads):
                done.append(outputs)
                advance(len(outputs[0]))
            return [torch.cat(rows).contiguous() for rows in zip(*done, strict=True)]
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    def _run_batch(self, arrays: list[np.ndarray], flip: Flip | None) -> list[Tensor]:
        padding = [] if self._pixels_only else arrays[-1:] * (self.batch - len(arrays))  # one shape, so one kernel
        pixels = torch.from_numpy(np.stack(arrays + padding)).permute(0, 3, 1, 2)
        if flip:
            pixels = pixels.flip(FLIPPED_AXES[flip])
        if self._pixels_only:
            return [pixels.contiguous()]
        with torch.inference_mode():
            outputs = self._fast(self._normalise(pixels.to(self._device)).to(self._dtype))
            typed = zip(outputs if isinstance(outputs, tuple) else [outputs], self._stored_dtypes, strict=False)
            return [values[: len(arrays)].to("cpu", dtype).contiguous() for values, dtype in typed]

    @functools.cached_property
    def _fast(self) -> nn.Module:
        return for_inference(self._running, self._dtype, self._device)

    @functools.cached_property
    def _computation(self) -> str:
        scaling = [self._normalise.mean.tolist(), self._normalise.std.tolist()]
        return digest(fingerprint(self._graph), scaling, str(self._dtype), self._device.type)
