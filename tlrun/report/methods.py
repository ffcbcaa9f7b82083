"""A methods paragraph, written from what the runs saved."""

import re
from pathlib import Path
from typing import Any

import msgspec

from tlrun.config.datasets import Windows
from tlrun.config.schema import RANDOM_WEIGHTS
from tlrun.data import hounsfield
from tlrun.data.volumes import contrast
from tlrun.report.bootstrap import RESAMPLES
from tlrun.report.formats import caveat_line
from tlrun.report.ranking import Ranking
from tlrun.report.runs import Run

_OPTIMIZERS = {"adam": "Adam", "rmsprop": "RMSprop", "sgd": "SGD"}
_LOSSES = {"cross_entropy": "cross-entropy", "mse": "squared error", "squared_error": "squared error"}
_NEW_HEADS = {"flatten": "a new dense head", "attention": "a new attention head"}
_SOFTWARE = {"tlrun": "tlrun", "torch": "PyTorch", "timm": "timm", "scikit-learn": "scikit-learn"}


def paragraph(ranking: Ranking) -> str:
    best, config = ranking.best, ranking.best.folder.config()
    sentences = [
        _data(best),
        *(_slices if best.is_of_scans else _windows)(best, config["dataset"]),
        *_selection(best, config.get("selection", {"kind": "all"})),
        _external_test(best.external) if best.external else _split(best, config),
        _model(ranking, config),
        *_statistics(ranking),
        _software(best),
    ]
    return " ".join([*sentences, caveat_line(list(best.caveats))]).strip()


def _data(run: Run) -> str:
    data = run.data
    groups = f" from {data['groups']} {run.nouns.group}s" if run.has_own_groups else ""
    positive = f", with {data['positive']} as the positive class" if data["positive"] else ""
    classes = f"{len(data['classes'])} classes ({', '.join(data['classes'])})"
    return f"The data set {data['name']} had {data['samples']} samples{groups} in {classes}{positive}."


def _windows(run: Run, dataset: dict[str, Any]) -> list[str]:
    if not run.recordings:
        return []
    stride = f", every {dataset['stride']:g} s," if dataset["stride"] else ""
    cut = f"windows of {dataset['window']:g} s{stride}" if dataset["window"] else "events"
    source = "all windows" if run.settings.get("protocol") == "published" else "the training side"
    shared = "a range of {:g} to {:g}".format(*dataset["range"]) if dataset["range"] else f"the range of {source}"
    drawn = {
        "raw": "line plots, each scaled alone",
        "transformed": f"line plots scaled to {shared}",
        "spectrogram": f"spectrograms, with colours set by {shared}",
    }[dataset["picture"]]
    return [f"The samples were {cut} from {run.recordings['count']} recordings, drawn as {drawn}."]


def _slices(run: Run, dataset: dict[str, Any]) -> list[str]:
    assert run.recordings is not None
    windows = hounsfield.windows(msgspec.convert(dataset["window"], Windows | None))
    ranges = ", ".join(f"{low:g} to {high:g}" for low, high in windows)
    shown = {
        "ct": f"CT was windowed to {ranges} HU{', as three channels' if len(windows) > 1 else ''}.",
        "mr": "MR was scaled between the percentiles {:g} and {:g} of each volume.".format(*contrast.PERCENTILES),
    }
    return [
        f"The samples were the axial slices of {run.recordings['count']} scans.",
        *(sentence for modality, sentence in shown.items() if run.recordings["modality"] in (None, modality)),
        "A patient's class came from the mean probability of their tested slices.",
    ]


def _selection(run: Run, selection: dict[str, Any]) -> list[str]:
    match selection["kind"]:
        case "all":
            return []
        case "rknet":
            how = f"Slices were filtered by K-means (k = {selection['clusters']}) on {selection['network']} features"
            how += ", fitted on the training side alone"
        case "masks":
            how = "Only slices with a mask were used, "
            how += "cropped to it" if selection["mode"] == "crop" else "blanked outside it"
        case _:
            how = "Only listed slices were used"
    counts = run.summary.get("selection")
    return [how + (f", which dropped {counts['dropped']:.0%} of the test slices." if counts else ".")]


def _split(run: Run, config: dict[str, Any]) -> str:
    cv, rows = config["cv"], run.by_sample.rows
    folds, repeats = rows["fold"].nunique(), rows["repeat"].nunique()
    if cv["kind"] == "leave_out":
        design = f"by leaving out each of the {folds} values of {cv['column']} in turn"
    elif run.summary["split"].get("names"):
        design = "on a test set that the data defined" if folds == 1 else f"on {folds} folds that the data defined"
    elif cv["kind"] == "holdout":
        design = f"on a stratified hold-out set of {cv['test_share']:.0%}"
    else:
        design = f"by stratified {folds}-fold cross-validation"
    again = f", repeated {repeats} times" if repeats > 1 else ""
    whole = run.data["groups"] and (rows.groupby("group")["unit"].nunique() == 1).all()
    kept = f", with each {run.units.removesuffix('s')} kept on one side of every split" if whole else ""
    fewer = f" Each fold was trained on at most {cv['per_class']} samples a class." if cv.get("per_class") else ""
    aside = f" A reserve of {cv['reserve']:.0%} was set aside first, and not used." if cv.get("reserve") else ""
    return f"Models were scored {design}{again}{kept}.{fewer}{aside}"


def _external_test(external: dict[str, Any]) -> str:
    role = "the reserve, set aside before training," if external["reserve"] else "an external test set"
    return f"It was {role} for the saved model of the run {external['run']}, which was not trained further."


def _model(ranking: Ranking, config: dict[str, Any]) -> str:
    count, recipes = len(ranking.runs), config["recipes"]
    subject = f"Of {count} configurations, the best by {ranking.title}" if count > 1 else "The model"
    if len(recipes) > 1:
        verb = {"blend": "blended", None: "came from"}.get(config.get("tune", {}).get("keep"), "chose among")
        listed = "; ".join(recipe["name"] for recipe in recipes)
        return f"{subject} {verb} {len(recipes)} candidates inside each training fold ({listed})."
    backbone, stages = recipes[0]["backbone"], recipes[0]["stages"]
    own = f"the weights of {Path(ranking.best.settings.get('backbone.weights') or str(backbone['weights'])).name}"
    weights = {None: "its pretrained weights", RANDOM_WEIGHTS: "random weights"}.get(backbone["weights"], own)
    size = f" at {backbone['size']} pixels" if backbone["size"] else ""
    steps = " Then ".join(f"{_stage(stage)}." for stage in stages)
    return f"{subject} used {backbone['name']} ({backbone['library']}){size} with {weights}, and {steps}"


def _stage(stage: dict[str, Any]) -> str:
    flips = f", with flipped views ({', '.join(stage['flips'])})" if stage.get("flips") else ""
    match stage["kind"]:
        case "ridge":
            return (
                f"a class-balanced ridge classifier was fitted to its pooled frozen features{flips}, "
                "with the penalty and the calibration chosen inside each training fold"
            )
        case "estimator":
            parameters = ", ".join(f"{name}={value}" for name, value in stage["parameters"].items())
            read = "scaled pixels" if stage["layer"] == "input" else f"standardised output of layer {stage['layer']}"
            reduced = f", reduced to {stage['components']} principal components" if stage.get("components") else ""
            return f"{stage['estimator']}({parameters}) was fitted to the {read}{reduced}"
        case "train":
            return _training(stage) + flips
        case "denoise":
            return f"its layers were pretrained in turn as denoising autoencoders (noise {stage['noise']:g})"
        case "relate":
            repelled = ", and the vectors were repelled" if stage["repulsion"] else ""
            return f"each class's mean output of layer {stage['output']} was taken as its relation vector{repelled}"
    raise ValueError(stage["kind"])


def _training(stage: dict[str, Any]) -> str:
    optimizer, head = stage["optimizer"], _NEW_HEADS.get(stage["head"])
    layers = "all layers" if stage["frozen"] == "input" else f"the layers after {stage['frozen']}"
    if stage["frozen"] == stage["output"]:
        what = f"{head or 'a head'} on the frozen network was"
    else:
        what = f"{layers} and {head} were" if head else f"{layers} were"
    details = {
        "learning rate": optimizer["lr"],
        "momentum": optimizer["momentum"],
        "weight decay": optimizer["weight_decay"],
        "batch size": stage["batch_size"],
        "dropout": stage["dropout"],
        "label smoothing": stage["label_smoothing"],
        "gradient norm limit": stage["clip_norm"],
        "early-stopping patience": stage["patience"],
    }
    listed = [f"{name} {value:g}" for name, value in details.items() if value]
    listed += [f"rate factor {factor:g} for {layer}" for layer, factor in stage["lr_factors"].items() if factor != 1]
    listed += ["warm-up and cosine decay"] if stage["schedule"] == "cosine" else []
    loss = ("class-balanced " if stage["class_weights"] else "") + _LOSSES.get(stage["loss"], stage["loss"])
    epochs = f"{stage['epochs']} epoch{'s' if stage['epochs'] > 1 else ''}"
    return f"{what} trained for {epochs} on {loss} with {_OPTIMIZERS[optimizer['name']]} ({', '.join(listed)})"


def _statistics(ranking: Ranking) -> list[str]:
    units = ranking.best.units
    pooled = "Scores are of the pooled out-of-fold predictions, except AUROC, which is the mean over folds."
    sentences = [
        *([] if ranking.best.external else [pooled]),
        f"95% intervals are expanded percentile intervals from {RESAMPLES:,} bootstrap resamples of the {units}.",
    ]
    if any(len(pair.first.summary["folds"]) > 1 for pair in ranking.pairs):
        sentences.append(
            "Configurations on the same folds were compared by the corrected resampled t-test (Nadeau and Bengio), "
            "with Holm's adjustment over all pairs."
        )
    if ranking.corrected:
        sentences.append(
            "The best score was corrected for its selection by bootstrap bias-corrected cross-validation "
            "(Tsamardinos et al. 2018)."
        )
    return sentences


def _software(run: Run) -> str:
    environment = run.summary["environment"]
    versions = ", ".join(f"{title} {environment['libraries'][name]}" for name, title in _SOFTWARE.items())
    device = f"{environment['cores']} CPU cores" if environment["device"] == "cpu" else environment["device"]
    frozen, trained = (
        re.sub(r"\b32\b", "float32", run.summary["precision"][part]).replace("bf16", "bfloat16")
        for part in ("frozen", "trained")
    )
    precision = f"Frozen layers computed in {frozen}, and trained ones in {trained}."
    return f"We used {versions}, on {device}, with seed {run.settings['seed']}. {precision}"
