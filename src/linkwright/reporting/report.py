"""The report as a file."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from linkwright import files
from linkwright.errors import ModelError
from linkwright.model.model import Model, locating_errors
from linkwright.reporting.derivation import Derivation
from linkwright.results.motion import Motion


@dataclass(frozen=True)
class Report:
    html: str = field(repr=False)
    sections: list[str]  # those that apply to the model
    notes: list[str]  # what is not shown, and why

    def _repr_html_(self) -> str:
        """In a frame of its own, so that its styles and scripts leave the notebook alone."""
        return (
            f'<iframe title="Linkwright report" sandbox="allow-scripts allow-downloads" srcdoc="{escape(self.html)}" '
            'style="width:100%;height:720px;border:0"></iframe>'
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        _check_ending(path)
        files.write_text(path, self.html)


def _check_ending(path: str | os.PathLike[str]) -> None:
    target = Path(path)
    if target.suffix.lower() not in (".html", ".htm") and not (target.is_fifo() or target.is_char_device()):
        raise ModelError(
            f"{path}: a report is a web page, so end its name with .html. "
            "For a PDF, open the page in a browser and print it to a file."
        )


@locating_errors
def report(
    subject: Model | Motion,
    output: str | os.PathLike[str] | None = None,
    *,
    drive: str | None = None,
    duration: float | str | None = None,
    steps: int | None = None,
    both_ways: bool = False,
    settle: bool = False,
    periodic: bool = False,
    equations: float = 1.0,
) -> Report:
    """One offline HTML page with all that applies to a model. It is written to `output`, if that is given.

    It plays the sweep of `drive`, or a simulation of `duration`, or else what suits the model. Given a motion in
    place of a model, it plays that. `equations` is the seconds allowed for deriving them; 0 leaves them out.
    With `both_ways` the sweep goes out and back, and with `settle` the freedoms that no drive moves come to rest.
    With `periodic` it plays one cycle of steady running.
    """
    if not isinstance(subject, Model | Motion):
        raise ModelError("A report is of a model, or of the result of sweep or simulate. Read a file with load().")
    if isinstance(subject, Motion) and ((drive, duration, steps) != (None,) * 3 or both_ways or settle or periodic):
        raise ModelError("A motion is shown as it is. To choose a drive, a duration or steps, pass its model.")
    if isinstance(equations, bool) or not isinstance(equations, int | float) or not 0 <= equations <= 3600:
        raise ModelError(f"equations: give the seconds to wait for them, from 0 to 3600, not {equations!r:.40}.")
    if output is not None:
        _check_ending(output)
    model = subject.model if isinstance(subject, Motion) else subject
    with ExitStack() as stack:
        if equations:
            derivation = Derivation(model, equations)
            stack.callback(derivation.stop)
        # These take a second to import, which the derivation's process spends on its own imports.
        from linkwright.reporting.clips import Choice
        from linkwright.reporting.content import content_of
        from linkwright.reporting.page import page
        from linkwright.reporting.reach import reach
        from linkwright.reporting.vibration import vibration

        choice = Choice(drive, duration, steps, both_ways=both_ways, settle=settle, periodic=periodic)
        content = content_of(subject, choice)
        content.sections["workspace"] = model.derived(reach)
        content.sections["modes"], content.data["modes"] = vibration(model)
        if equations and "findings" in content.shown:
            content.sections["equations"] = derivation.section()
            content.notes.extend(filter(None, [derivation.note]))
    result = Report(page(content), content.shown, content.notes)
    if output is not None:
        result.save(output)
    return result
