"""One run's folder as an MLflow parent run with a child for each fold. Recording twice adds nothing."""

import json
import re
import time
from collections.abc import Iterator
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag

from tlrun.hashing import digest
from tlrun.results import RunFolder

_ARTIFACTS = ("config.yaml", "predictions.parquet", "summary.json", "failure.json")
_LONGEST_VALUE = 6000


def record(client: MlflowClient, experiment: str, folder: RunFolder) -> bool:
    """Whether there was anything to add."""
    description, summary, failure = folder.description(), folder.summary(), folder.failure()
    key, folds = description["key"], summary["folds"] if summary else []
    caveats = "; ".join(description["caveats"])
    kind = "external test" if description.get("external") else "cross-validation"
    tags = {"tlrun.key": key, "tlrun.kind": kind, "tlrun.caveats": caveats, "mlflow.note.content": caveats}
    by_part = _known_parts(client, experiment, key)

    def find_or_create(part: str, name: str, extra: dict[str, str], seconds: float) -> Run:
        began = _now() - int(1000 * seconds)
        return by_part.get(part) or client.create_run(experiment, began, tags | extra | {"tlrun.part": part}, name)

    parent = find_or_create("parent", folder.path.name, {}, summary["seconds"]["total"] if summary else 0)
    state = digest(len(folds), failure)
    if parent.data.tags.get("tlrun.state") == state:
        return False
    for fold in folds:
        name = f"fold {fold['fold']}" + (f", repeat {fold['repeat']}" if fold["repeat"] else "")
        link = {"mlflow.parentRunId": parent.info.run_id}
        child = find_or_create(name, name, link, sum(fold["seconds"].values()))
        if child.info.status != "FINISHED":
            _record_fold(client, child, fold, description["settings"])

    facts = {
        "tlrun.folds": f"{len(folds)} of {description['split']['folds']}",
        "tlrun.classes": json.dumps(description["data"]["classes"], ensure_ascii=False),
        "tlrun.positive": description["data"]["positive"] or "",
        "tlrun.failure": failure["cause"] if failure else "",
    } | dict(_flatten(description["environment"], "tlrun.environment."))
    # Only at first: the same run may be typed in another way later, and a parameter cannot change.
    settings = {} if parent.data.params else _parameters(folder.config(), description)
    client.log_batch(parent.info.run_id, _summary_metrics(summary, parent), _params(settings), _tags(facts))
    for name in _ARTIFACTS:
        if (folder.path / name).exists():
            client.log_artifact(parent.info.run_id, str(folder.path / name))
    client.set_terminated(parent.info.run_id, "FAILED" if failure else "FINISHED")
    client.set_tag(parent.info.run_id, "tlrun.state", state)
    return True


def _known_parts(client: MlflowClient, experiment: str, key: str) -> dict[str, Run]:
    known = client.search_runs([experiment], f"tags.`tlrun.key` = '{key}'", max_results=50_000)
    by_part: dict[str, Run] = {}
    # A request that is repeated after a time-out may create a run twice. The spare one stays empty.
    for run in sorted(known, key=lambda run: not run.data.params):
        if by_part.setdefault(run.data.tags["tlrun.part"], run) is not run and not run.data.params:
            client.delete_run(run.info.run_id)
    return by_part


def _record_fold(client: MlflowClient, child: Run, fold: dict[str, Any], settings: dict[str, str]) -> None:
    scores = fold["metrics"] | {"train_accuracy": fold["train_accuracy"]} | dict(_flatten(fold["seconds"], "seconds/"))
    metrics = _metrics(scores, child)
    for point in fold["curve"]:
        values = {f"curve/{name}": value for name, value in point.items() if name != "step"}
        metrics += _metrics(values, child, int(point["step"]))
    chosen = {f"chosen.{name}": value for name, value in fold["choices"].items()}
    place = {"repeat": fold["repeat"], "fold": fold["fold"]}
    client.log_batch(child.info.run_id, metrics, _params(settings | place | chosen))
    client.set_terminated(child.info.run_id)


def _summary_metrics(summary: dict[str, Any] | None, parent: Run) -> list[Metric]:
    if summary is None:
        return []
    values = dict(summary["metrics"])
    for part in ("fold_mean", "fold_std", "seconds", "size"):
        values |= _flatten(summary[part], f"{part}/")
    for number, (name, scores) in enumerate(summary["per_class"].items()):
        # MLflow refuses most punctuation in a key. The number keeps HER2+ apart from HER2-.
        values |= _flatten(scores, f"class_{number}_{re.sub(r'[^\w\-]', '_', name)[:100]}/")
    return _metrics(values, parent, step=len(summary["folds"]))


def _parameters(config: dict[str, Any], description: dict[str, Any]) -> dict[str, Any]:
    kept = {name: config[name] for name in ("dataset", "backbone", "strategy", "cv")}
    return dict(_flatten(kept | {"precision": description["precision"]}, "")) | description["settings"]


def _flatten(tree: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif value is not None:
            yield f"{prefix}{name}", value


def _metrics(values: dict[str, float | None], run: Run, step: int = 0) -> list[Metric]:
    """They carry the run's own time, so MLflow keeps one copy however often they are sent."""
    return [Metric(name, value, run.info.start_time, step) for name, value in values.items() if value is not None]


def _params(values: dict[str, Any]) -> list[Param]:
    return [Param(re.sub(r"[^\w.\-]", "_", name), str(value)[:_LONGEST_VALUE]) for name, value in values.items()]


def _tags(values: dict[str, Any]) -> list[RunTag]:
    return [RunTag(name, str(value)[:_LONGEST_VALUE]) for name, value in values.items()]


def _now() -> int:
    return time.time_ns() // 1_000_000
