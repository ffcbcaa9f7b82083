"""Writes the explanations of some samples into a folder."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from tlrun import terminal
from tlrun.data.samples import Samples
from tlrun.errors import InputError, suggestion
from tlrun.explaining import drawing, layers, maps
from tlrun.files import replacing
from tlrun.saved.opening import SavedModel
from tlrun.spreadsheet import write_csv


def explain(model: SavedModel, samples: Samples, to: Path, asked: str | None, shown_layers: Sequence[str]) -> int:
    """Explains the class that is asked for, or else each sample's predicted one. Returns the number of maps."""
    if asked is not None and asked not in model.classes:
        raise InputError(f"The model has no class {asked}. {suggestion(asked, model.classes)}")
    network = model.parts[0].predictor.members[0][1].final
    for layer in shown_layers:
        network.position(layer)

    rows = model.label(samples)
    rows["explained"] = rows["predicted"] if asked is None else asked
    rows["map"] = [f"{number:04}-{_file_name(name)}.png" for number, name in enumerate(rows["sample"])]
    places = {name: at for at, name in enumerate(samples.ids)}
    drawn = {part.shared_range: model.pictures(samples, part) for part in model.parts}
    with terminal.progress("explaining", len(rows)) as advance:
        for row in rows.to_dict("records"):
            images = {shared: pictures[places[row["sample"]]].load() for shared, pictures in drawn.items()}
            views = [(part.predictor, images[part.shared_range]) for part in model.parts]
            cells, image = maps.activation_map(views, model.classes.index(row["explained"])), views[0][1]
            caption = f"{row['explained']}: {row[f'p_{row["explained"]}']:.2f}   {'; '.join(model.manifest.caveats)}"
            _save(drawing.overlay(image, cells, caption), file := to / row["map"])
            np.save(file.with_suffix(".npy"), cells)
            for layer in shown_layers:
                tiles = layers.activations(network, layer, image)
                _save(drawing.tiled(tiles), to / f"layer-{_file_name(layer)}" / row["map"])
            advance(1)

    if (filters := layers.first_filters(network)) is not None:
        _save(drawing.tiled(filters), to / "first-filters.png")
    for layer in shown_layers:
        _save(drawing.tiled(layers.learned_features(network, layer)), to / f"layer-{_file_name(layer)}" / "learned.png")
    write_csv(rows, to / "maps.csv")
    return len(rows)


def _file_name(name: str) -> str:
    return re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[-80:]


def _save(picture: Image.Image, path: Path) -> None:
    with replacing(path) as partial:
        picture.save(partial, "PNG", compress_level=2)
