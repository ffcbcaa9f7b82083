"""The SQLite store in the output folder, as far as it needs no MLflow."""

import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path
from urllib.parse import quote

lazy from filelock import FileLock

EXPERIMENT = "tlrun"
# MLflow keeps absolute addresses of files in these tables and columns.
_ADDRESSES = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def database(out: Path) -> Path:
    return out.absolute() / "mlflow.db"


def sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix())}"


def artifacts(out: Path) -> str:
    return (out.resolve() / "mlflow-artifacts").as_uri()


def turn(out: Path) -> AbstractContextManager[object]:
    """Commands on one folder take turns, so that neither a store nor a run is made twice."""
    return FileLock(out / ".mlflow.lock")


def mend(out: Path) -> None:
    """Points the store at the folder where it now lies, and indexes the tags by which a run is found."""
    with closing(sqlite3.connect(database(out), timeout=30)) as connection, connection:
        connection.execute("CREATE INDEX IF NOT EXISTS tlrun_keys ON tags (key, value)")
        found = connection.execute("SELECT artifact_location FROM experiments WHERE name = ?", [EXPERIMENT]).fetchone()
        if found and found[0] != artifacts(out):
            for table, column in _ADDRESSES:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": found[0], "new": artifacts(out)},
                )
