"""Opens the user's MLflow server, or the SQLite store in the output folder."""

import functools
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from mlflow import MlflowClient
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from tlrun.files import replacing
from tlrun.tracking.database import EXPERIMENT, artifacts, database, mend, sqlite_uri, turn
from tlrun.tracking.tracker import users_server

type Connect = Callable[[], AbstractContextManager[tuple[MlflowClient, str]]]


@contextmanager
def prepared_store(out: Path) -> Iterator[Connect]:
    """Does the slow part early and elsewhere. Connecting then gives a client and an experiment's id."""
    with tempfile.TemporaryDirectory(prefix="tlrun-") as scratch:

        @functools.cache
        def empty_store() -> Path:
            path = Path(scratch) / "mlflow.db"
            SqlAlchemyStore(sqlite_uri(path), artifacts(out)).engine.dispose()
            return path

        if server := users_server():
            _client(server).get_experiment_by_name(EXPERIMENT)  # one that is down is named before the first run ends
        elif not database(out).exists():
            empty_store()

        @contextmanager
        def connect() -> Iterator[tuple[MlflowClient, str]]:
            with turn(out):
                if not server:
                    if not database(out).exists():
                        _put_in_place(empty_store(), database(out))
                    mend(out)
                client = _client(server or sqlite_uri(database(out)))
                yield client, _experiment(client, None if server else artifacts(out))

        yield connect


def _put_in_place(empty: Path, path: Path) -> None:
    """A store that is cut short while it is made never opens again, and nor does one with another's journal."""
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    with replacing(path) as partial:
        shutil.copyfile(empty, partial)


@functools.cache
def _client(uri: str) -> MlflowClient:
    return MlflowClient(uri)


def _experiment(client: MlflowClient, location: str | None) -> str:
    experiment = client.get_experiment_by_name(EXPERIMENT)
    if experiment is None:
        return client.create_experiment(EXPERIMENT, location)
    if experiment.lifecycle_stage == "deleted":  # its name cannot be used again
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id
