"""The folder through which a command and its workers speak. Hydra carries only its path and a job's number."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tlrun.files import replacing
from tlrun.results import Failure


@dataclass(frozen=True)
class Board:
    path: Path

    def post(self, number: int, order: object) -> None:
        self._write("orders", number, order)

    def take(self, number: int) -> object:
        self._write("taken", number, None)
        return pickle.loads((self.path / "orders" / str(number)).read_bytes())

    def was_taken(self, number: int) -> bool:
        """Since this was last asked."""
        mark = self.path / "taken" / str(number)
        taken = mark.exists()
        mark.unlink(missing_ok=True)
        return taken

    def report(self, number: int, failure: Failure | None) -> None:
        self._write("reports", number, failure)

    def new_reports(self) -> Iterator[tuple[int, Failure | None]]:
        for file in (self.path / "reports").glob("[0-9]*"):
            yield int(file.name), pickle.loads(file.read_bytes())
            file.unlink()

    def _write(self, tray: str, number: int, content: object) -> None:
        with replacing(self.path / tray / str(number), durable=False) as partial:
            partial.write_bytes(pickle.dumps(content))
