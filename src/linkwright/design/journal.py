"""The rows of a study that is under way, appended as they come so that it can resume."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from linkwright.design.batch import Outcomes
from linkwright.errors import ModelError
from linkwright.kernel.layout import Integers
from linkwright.results.motion import as_text_cell

_END = "."  # closes each row, so that one cut short is known


class Journal:
    """A CSV file of designs, values and notes. Its name holds the study's fingerprint, so no other study reads it."""

    def __init__(self, path: Path, outcomes: Outcomes) -> None:
        """Fill in the outcomes that the file has, if it is there."""
        self.path, self._outcomes = path, outcomes
        names = [*(parameter.name for parameter in outcomes.job.parameters), *outcomes.job.question.measures]
        if not path.is_file():
            self._append([["design", *map(as_text_cell, names), "note", "end"]])
            return
        self._append([[]])  # the last run may have ended within a line
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            for line in file:
                try:
                    self._restore(next(csv.reader([line])), len(names))
                except (ValueError, IndexError, csv.Error):
                    continue  # that design is tried again

    def _restore(self, row: list[str], width: int) -> None:
        number, *cells, note, end = row
        outcomes, i, values = self._outcomes, int(number), list(map(float, cells))
        design = outcomes.designs[i].tolist()
        if end == _END and len(values) == width and values[: len(design)] == design:
            outcomes.values[i], outcomes.notes[i], outcomes.done[i] = (
                values[len(design) :],
                note.removeprefix("'"),
                True,
            )

    def add(self, numbers: Integers) -> None:
        found = self._outcomes
        self._append(
            [i, *found.designs[i].tolist(), *found.values[i].tolist(), as_text_cell(found.notes[i]), _END]
            for i in numbers.tolist()
        )

    def _append(self, rows: Iterable[Sequence[object]]) -> None:
        csv.writer(text := io.StringIO()).writerows(rows)
        try:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(text.getvalue())
        except OSError as error:
            raise ModelError(f"Cannot write in the folder {self.path.parent}: {error.strerror}.") from None

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
