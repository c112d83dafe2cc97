"""The report as a file."""

import os
from dataclasses import dataclass, field

from linkwright import files
from linkwright.errors import ModelError
from linkwright.model.model import Model
from linkwright.reporting.clips import Choice
from linkwright.reporting.content import content_of
from linkwright.reporting.page import page
from linkwright.results.motion import Motion


@dataclass(frozen=True)
class Report:
    html: str = field(repr=False)
    sections: list[str]  # those that apply to the model
    notes: list[str]  # what is not shown, and why

    def save(self, path: str | os.PathLike[str]) -> None:
        files.write_text(path, self.html)


def report(
    subject: Model | Motion,
    output: str | os.PathLike[str] | None = None,
    *,
    drive: str | None = None,
    duration: float | str | None = None,
    steps: int | None = None,
) -> Report:
    """One offline HTML page with all that applies to a model. It is written to `output`, if that is given.

    It plays the sweep of `drive`, or a simulation of `duration`, or else what suits the model. Given a motion in
    place of a model, it plays that.
    """
    choice = Choice(drive, duration, steps)
    if not isinstance(subject, Model | Motion):
        raise ModelError("A report is of a model, or of the result of sweep or simulate. Read a file with load().")
    if isinstance(subject, Motion) and choice != Choice():
        raise ModelError("A motion is shown as it is. To choose a drive, a duration or steps, pass its model.")
    content = content_of(subject, choice)
    sections = [name for name, markup in content.sections.items() if markup and name != "notes"]
    result = Report(page(content), sections, content.notes)
    if output is not None:
        result.save(output)
    return result
