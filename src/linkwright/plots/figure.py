"""`plot`: the mechanism, curves of its quantities, or both."""

import io
import os
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Real

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linkwright import scene as scenes
from linkwright.errors import AnalysisError, ModelError
from linkwright.model.model import Model
from linkwright.plots import saving
from linkwright.plots.curves import Curves, draw_bars, grouped
from linkwright.plots.drawing import Drawing
from linkwright.plots.layout import fit_stage, lay_out, usual_size
from linkwright.plots.poses import film_rows, row_at, start_row
from linkwright.plots.spatial import VIEW
from linkwright.plots.style import GREY, RC, short
from linkwright.plots.vectors import fields_of
from linkwright.presentation.selection import main_curves, picked
from linkwright.presentation.series import Series, row_order, series_of, with_peaks
from linkwright.presentation.series import along as places
from linkwright.presentation.text import with_held
from linkwright.results.motion import Motion
from linkwright.scene.showing import default_motion
from linkwright.scene.tracing import traced_points
from linkwright.solver.kinematics.assembly import assemble

PANELS = 8
STEPS = 720  # where no motion is given
_LETTERS_PER_INCH = 13  # of a caption, so that it wraps within a narrow figure
_CAPTION: dict = {"loc": "left", "size": 9, "color": GREY}


class Picture(Figure):
    """A figure that shows itself in a notebook, whether or not pyplot is in use."""

    columns: Sequence[str] = ()
    notes: Sequence[str] = ()  # why there is no motion, or why it ends early

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=180, facecolor="white")
        return buffer.getvalue(), {"width": round(90 * self.get_figwidth())}


def plot(
    subject: Motion | Model,
    /,
    *columns: str,
    x: str | None = None,
    output: str | os.PathLike[str] | None = None,
    mechanism: bool | None = None,
    curves: bool = True,
    pose: float | str | None = None,
    trace: str | Sequence[str] | None = None,
    vectors: str | Sequence[str] = (),
    view: Sequence[float] | None = None,
    title: str | None = None,
    size: Sequence[float] | None = None,
    dpi: float | None = None,
    seconds: float = 4.0,
    show: bool = False,
) -> Picture:
    """A Matplotlib figure of a motion, in the file's units. A model is swept or simulated first, as suits it.

    `columns` are names, patterns or expressions, drawn against `x`: by default the drive or time. With none, the main
    ones are drawn beside the mechanism. `output` writes a PNG, SVG, PDF or animated GIF, and `show` opens a window.

    The mechanism is drawn at the row nearest `pose`, with the paths of the points in `trace`; a spatial one is seen
    from `view`, an azimuth and an elevation in degrees. `size` is in inches, and a GIF lasts `seconds`.
    `vectors` names loads, joints, pins such as "rod.A", or rates such as "A.v", to draw as arrows along their paths.
    """
    film = output is not None and saving.format_of(output) == "gif"
    dpi = numbers_within("dpi", [(100 if film else 150) if dpi is None else dpi], 1, 20, 2400)[0]
    frames = round(saving.FRAME_RATE * numbers_within("seconds", [seconds], 1, 0.1, 60)[0]) if film else 1
    azimuth, elevation = numbers_within("view", VIEW if view is None else view, 2, -360, 360)
    if not isinstance(subject, Motion | Model):
        own = " It has a plot() of its own." * hasattr(subject, "plot")
        raise ModelError(f"plot takes a model, or the result of sweep or simulate, not {type(subject).__name__}.{own}")
    if not curves and (columns or x):
        raise ModelError("Either name columns to draw, or ask for no curves, but not both.")
    motion, notes = (subject, []) if isinstance(subject, Motion) else default_motion(subject, STEPS)
    model = subject.model if isinstance(subject, Motion) else subject
    moves = motion is not None and len(motion) > 1
    if (motion is None and (columns or x or vectors or pose is not None)) or (film and not moves):
        raise AnalysisError(" ".join([f"There is no motion to {'animate' if film else 'plot'}.", *notes]))
    across, groups = _columns(motion, columns, x) if motion is not None and curves else (None, [])
    drawn = (
        (not columns or film or pose is not None or trace is not None or not curves or bool(vectors))
        if mechanism is None
        else mechanism
    )
    if not drawn and not groups:
        raise ModelError("There is nothing to plot. Name a column, or keep the mechanism in the picture.")
    inches = numbers_within("size", size, 2, 2, 100) if size is not None else usual_size(drawn, groups)
    saving.check_size(inches, dpi, frames)

    with matplotlib.rc_context(RC):
        figure = _new_figure(inches, dpi if film else 100, show)
        figure.columns, figure.notes = [each.name for group in groups for each in group], notes
        stage, panels = lay_out(figure, drawn, len(groups), shared=moves)
        lines = _draw_columns(figure, panels, motion, across, groups)
        row, rows, drawing = 0, np.zeros(1, int), None
        if drawn or film:
            scene = scenes.of_model(model) if motion is None else scenes.of_motion(motion)
            if motion is not None:
                row = start_row(model, scene) if pose is None else row_at(motion, scene, pose)
                rows = film_rows(motion, scene, frames) if film else np.array([row])
            if stage is not None:
                fields = fields_of(motion, vectors) if motion is not None and vectors else []
                drawing = Drawing(stage, model, scene, traced_points(scene, trace), (azimuth, elevation), rows, fields)
                _explain(stage, notes)
                fit_stage(figure, stage, panels, groups, resize=size is None)
                saving.check_size(figure.get_size_inches().tolist(), dpi, frames)
        _head(figure, model.name if title is None else title)
        pose_at = partial(_pose, motion, drawing, lines if drawn or film else None)
        if film and output is not None:
            saving.save_gif(figure, output, rows, pose_at)
        pose_at(row)
        if output is not None and not film:
            saving.save_still(figure, output, dpi)
    if show:
        from matplotlib import pyplot

        pyplot.show()
    return figure


@contextmanager
def still(
    title: str, size: Sequence[float], dpi: float | None, output: str | os.PathLike[str] | None, show: bool
) -> Iterator[Picture]:
    """An empty figure to draw in, which is then saved or shown."""
    if output is not None and saving.format_of(output) == "gif":
        raise ModelError(f"{output}: this picture has no motion to animate. Write a .png, .svg or .pdf.")
    inches = numbers_within("size", size, 2, 2, 100)
    (dpi,) = numbers_within("dpi", [150 if dpi is None else dpi], 1, 20, 2400)
    saving.check_size(inches, dpi, 1)
    with matplotlib.rc_context(RC):
        figure = _new_figure(inches, 100, show)
        _head(figure, title)
        yield figure
        if output is not None:
            saving.save_still(figure, output, dpi)
    if show:
        from matplotlib import pyplot

        pyplot.show()


def _head(figure: Figure, title: str) -> None:
    if title:
        figure.suptitle(short(title, int(9 * figure.get_figwidth())), x=0.012, ha="left", size=12, weight="bold")


def sketch(model: Model) -> Picture:
    """The start pose alone. If the model does not assemble, the nearest pose with its gap, and the reason."""
    notes = []
    try:
        assemble(model)
    except AnalysisError as error:
        notes.append(str(error))
    with matplotlib.rc_context(RC):
        figure = _new_figure([6.0, 4.2], 100, windowed=False)
        stage = figure.add_subplot()
        Drawing(stage, model, scenes.of_model(model), [], VIEW, np.zeros(1, int)).show(0)
        _explain(stage, notes)
    return figure


def _draw_columns(
    figure: Figure, panels: list[Axes], motion: Motion | None, across: Series | None, groups: list[list[Series]]
) -> Curves | None:
    if motion is None or across is None or not groups:
        draw_bars(groups, panels)
        return None
    lines = Curves(motion, across, groups, panels)
    if keys := lines.event_keys:
        figure.legend(keys.values(), keys.keys(), loc="outside lower right", ncols=min(len(keys), 4))
    return lines


def _pose(motion: Motion | None, drawing: Drawing | None, lines: Curves | None, row: int) -> list[Artist]:
    """Bring a figure to a row. Returns what moved."""
    moved = [*(drawing.show(row) if drawing else ()), *(lines.show(row) if lines else ())]
    if drawing is not None and motion is not None and (along := motion.abscissa) is not None:
        value = places(motion)[row]
        caption = f"{short(along.name, 40)} = {motion.model.units.show(value, along.dimension, 4)}"
        caption += short(with_held(motion.held), 50)
        moved.append(drawing.axes.set_title(caption, **_CAPTION))
    return moved


def _explain(stage: Axes, notes: list[str]) -> None:
    fitting = int(_LETTERS_PER_INCH * stage.figure.bbox.width / stage.figure.dpi)
    stage.set_title(textwrap.fill(short(" ".join(notes), 400), min(80, fitting)), **_CAPTION)


def numbers_within(name: str, given: Sequence[float], count: int, low: float, high: float) -> list[float]:
    values = list(given) if isinstance(given, Sequence | np.ndarray) else []
    if len(values) != count or not all(isinstance(x, Real) and low <= x <= high for x in values):
        shown = values[0] if count == len(values) == 1 else given
        raise ModelError(
            f"{name} must be {'a number' if count == 1 else 'two numbers'} from {low} to {high}, not {shown!r}."
        )
    return list(map(float, values))


def _columns(motion: Motion, columns: Sequence[str], x: str | None) -> tuple[Series | None, list[list[Series]]]:
    """What goes across, if there are rows to go along, and the curves of each panel."""
    plots, across = [picked(motion, columns)], None
    order = row_order(motion)
    if motion.abscissa is not None and len(motion) > 1:
        (across,) = series_of(motion, [motion.abscissa.name if x is None else motion.model.measure(x).text], order)
        if np.isnan(across.values).all():
            raise AnalysisError(f"{across.name} has no value along this motion, so nothing can be drawn against it.")
        plots = plots if plots[0] else main_curves(motion, across.name)
    groups = [group for names in plots if names for group in grouped(series_of(motion, names, order))]
    if len(groups) > PANELS:
        raise ModelError(f"These columns have {len(groups)} units, and a figure holds {PANELS} panels at most.")
    return across, groups if across is None else [with_peaks(motion, group, order) for group in groups]


def _new_figure(inches: list[float], dpi: float, windowed: bool) -> Picture:
    if not windowed:
        return Picture(figsize=(inches[0], inches[1]), dpi=dpi, layout="constrained")
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(inches[0], inches[1]), dpi=dpi, layout="constrained", FigureClass=Picture)
    assert isinstance(figure, Picture)
    return figure
