"""The rows of a study that is under way, appended as they come so that it can resume."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from linkwright.errors import ModelError
from linkwright.results.motion import as_text_cell

_END = "."  # closes each row, so that one cut short is known


class Journal:
    """A CSV file of design numbers, values and notes. Its name holds the study's fingerprint, so no other study reads it."""

    def __init__(self, path: Path, headings: Sequence[str]) -> None:
        self.path, self._headings = path, ["design", *map(as_text_cell, headings), "note", "end"]

    def read(self) -> Iterator[tuple[int, list[float], str]]:
        if not self.path.is_file():
            return
        with self.path.open(encoding="utf-8", errors="replace", newline="") as file:
            for line in file:
                try:
                    number, *values, note, end = row = next(csv.reader([line]))
                    if len(row) == len(self._headings) and end == _END:
                        yield int(number), [float(value) for value in values], note.removeprefix("'")
                except (ValueError, csv.Error):
                    continue  # that design is run again

    def open(self) -> None:
        """Begin a new line, since the last run may have ended within one."""
        self._append([[]] if self.path.exists() else [self._headings])

    def add(self, rows: Iterable[tuple[int, Sequence[float], str]]) -> None:
        self._append([number, *values, as_text_cell(note), _END] for number, values, note in rows)

    def _append(self, rows: Iterable[Sequence[object]]) -> None:
        csv.writer(text := io.StringIO()).writerows(rows)
        try:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(text.getvalue())
        except OSError as error:
            raise ModelError(f"Cannot write {self.path}: {error.strerror}.") from None

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
