"""Opens the user's MLflow server, or the SQLite store in the output folder."""

import functools
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from tlrun.files import replacing
from tlrun.tracking.tracker import database, sqlite_uri, users_server

EXPERIMENT = "tlrun"

type Connect = Callable[[], AbstractContextManager[tuple[MlflowClient, str]]]


@contextmanager
def prepared_store(out: Path) -> Iterator[Connect]:
    """Does the slow part early and elsewhere. Connecting then gives a client and an experiment's id."""
    with tempfile.TemporaryDirectory(prefix="tlrun-") as scratch:
        empty = Path(scratch) / "mlflow.db"
        if not users_server() and not database(out).exists():
            SqlAlchemyStore(sqlite_uri(empty), _artifacts(out)).engine.dispose()

        @contextmanager
        def connect() -> Iterator[tuple[MlflowClient, str]]:
            # Two commands on one folder take turns, so neither a store nor a run is made twice.
            with FileLock(out / ".mlflow.lock"):
                if empty.exists() and not database(out).exists():
                    # A store that is cut short while it is made never opens again.
                    with replacing(database(out)) as partial:
                        shutil.copyfile(empty, partial)
                client = _client(users_server() or sqlite_uri(database(out)))
                yield client, _experiment(client, None if users_server() else _artifacts(out))

        yield connect


@functools.cache
def _client(uri: str) -> MlflowClient:
    return MlflowClient(uri)


def _experiment(client: MlflowClient, artifacts: str | None) -> str:
    experiment = client.get_experiment_by_name(EXPERIMENT)
    if experiment is None:
        return client.create_experiment(EXPERIMENT, artifacts)
    if experiment.lifecycle_stage == "deleted":  # its name cannot be used again
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def _artifacts(out: Path) -> str:
    return (out / "mlflow-artifacts").as_uri()
