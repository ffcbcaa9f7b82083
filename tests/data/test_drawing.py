"""What a window looks like."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from recordings import wave

from benchmarks.drawing import Plotter
from tlrun.data import drawing


def ink(values, scale=None):
    return 1 - np.asarray(drawing.line(np.asarray(values), scale).convert("L")) / 255


@given(st.integers(0, 999_999))
def test_a_spike_of_one_point_in_a_million_is_drawn_in_its_place(place):
    values = np.zeros(1_000_000, dtype=np.float32)
    values[place] = 1

    assert ink(values)[15].argmax() == pytest.approx(place / 1e6 * drawing.SIDE - 0.5, abs=1)
    assert ink(values)[15].sum() == pytest.approx(1, abs=0.51)


@pytest.mark.parametrize("points", [2, 30, 400, 5000])
def test_a_line_looks_like_matplotlibs(points):
    values = wave(0, seconds=50)[:points]
    theirs = 1 - np.asarray(Image.open(Plotter().save(values)).convert("L")) / 255

    assert np.corrcoef(ink(values).ravel(), theirs.ravel())[0, 1] > 0.85


def test_only_a_shared_scale_shows_height():
    assert np.allclose(ink(wave(0)), ink(4 * wave(0) + 7), atol=0.15)
    heights = [ink(factor * wave(0), (-100, 100)).any(axis=1).sum() for factor in (1, 4)]
    assert heights[1] / heights[0] == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize(("scale", "row"), [(None, 112), ((5, 5), 112), ((0, 1), 0), ((8, 9), 223)])
def test_a_flat_trace_is_a_level_line_that_never_leaves_the_picture(scale, row):
    drawn = ink(np.full(50, 5.0), scale)

    assert (drawn.argmax(axis=0) == row).all()
    assert drawn.sum() == pytest.approx(drawing.SIDE, rel=0.02)


@pytest.mark.parametrize(("rate", "seconds"), [(200, 4), (400, 4), (200, 3000)])
def test_a_tone_lies_at_its_frequency_whatever_the_rate(rate, seconds):
    tone = 500 + np.sin(2 * np.pi * 25 * np.arange(rate * seconds) / rate)
    brightness = np.asarray(drawing.spectrogram(tone, 2, band=200 / rate).convert("L")).mean(axis=1)

    assert brightness.argmax() == pytest.approx(0.75 * drawing.SIDE, abs=6)
