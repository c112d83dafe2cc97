"""The inverse problem: the motion that a drive gives, and the forces that it takes.

Poses solve g(q) = 0 with the drive's row equal to its value. Forces then solve J^T lambda = Q - M q'' at each row.
"""

from collections.abc import Sequence

import numpy as np

from linkwright import limits
from linkwright.algebra.expr import Expr
from linkwright.analyses.crossings import NamedEvents
from linkwright.analyses.path import Path
from linkwright.analyses.record import Record, Rows, evenly, listed, row_count, table_pieces
from linkwright.analyses.sampling import Sample
from linkwright.errors import AnalysisError, ModelError, suggest
from linkwright.kernel.layout import Floats
from linkwright.model.model import Model, expect_model
from linkwright.model.parts import Drive
from linkwright.results.motion import Abscissa, Motion
from linkwright.system.system import System

Value = float | str


def sweep(
    model: Model,
    *,
    drive: str | None = None,
    at: Value | Sequence[Value] | Floats | None = None,
    start: Value | None = None,
    stop: Value | None = None,
    steps: int = 360,
    static: bool = False,
) -> Motion:
    """Motion and forces over a drive's range, else its cycle, else from limit to limit. The other drives hold still.

    Values are text with a unit, as in the file, or numbers in SI and radians. `at` gives a row each; otherwise there
    are `steps` + 1 rows from `start` to `stop`. `static` leaves out inertia and viscous damping.
    """
    expect_model(model)
    drives, count = model.mechanism.drives, row_count(steps)
    if drive is not None and drive not in drives:
        raise ModelError(f"There is no drive '{drive}'. {suggest(drive, drives)}")
    if at is not None and (start is not None or stop is not None):
        raise ModelError("Give either the values to be at, or where to sweep from and to, but not both.")
    part = drives.get(drive or next(iter(drives), ""))
    if part is not None and part.motion is not None:
        from linkwright.analyses.law_sweep import sweep_in_time

        return sweep_in_time(model, part, at, start, stop, steps, static)
    if part is None and any(value is not None for value in (at, start, stop)):
        raise ModelError("The model has no drive, so there is no value to sweep to. Add one under [drives].")
    if part is None:
        path, clocks = Path(model, None, static), np.zeros(1)
    else:
        asked = [
            None if raw is None else model.value(key, raw, part.on.dimension)
            for key, raw in (("from", start), ("to", stop))
        ]
        values = None if at is None else np.array([model.value("at", raw, part.on.dimension) for raw in listed(at)])
        path = Path(model, part.name, static)
        clocks = evenly(*_stroke(path, part.name, *asked), count) if values is None else values / path.scale
    low, high = float(clocks.min()), float(clocks.max())
    for clock in (high, low) if part is not None else ():
        if not path.reach(clock):
            raise _out_of_reach(path, part, clock)  # type: ignore[arg-type]
    trajectory, instance = path.trajectory(), path.instance
    record = Record(
        instance,
        [Rows(trajectory, *trajectory.places(clocks), slice(None))],
        lambda: [(trajectory, low, high)],
        lambda: NamedEvents(instance).add(trajectory, low, high, last=True),
    )
    record.check_tables()
    abscissa = None if part is None else Abscissa(part.on.text, part.on.dimension, clocks * path.scale)
    return Motion("sweep", instance.model, record, abscissa, drive=None if part is None else part.name, static=static)


def _stroke(path: Path, name: str, start: float | None, stop: float | None) -> tuple[float, float]:
    """The clocks of the first and last rows."""
    drive, ends = path.instance.mechanism.drives[name], [None if x is None else x / path.scale for x in (start, stop)]
    if drive.range is not None:
        stated = (path.instance.constants(drive.range) / path.scale).tolist()
        ends = [given if given is not None else end for given, end in zip(ends, stated)]
    first, last = ends
    if first is not None and last is not None:
        return first, last
    direction = -1 if path.pace.speed < 0 else 1
    if (cycle := path.cycle(direction)) is not None:
        first = path.start if first is None else first
        return first, first + direction * cycle * _repeats(path, direction * cycle) if last is None else last
    if first is None and (first := path.limit(-direction)) is None and last is not None:
        first = path.start
    if last is None:
        last = path.limit(direction)
    if first is None or last is None:
        raise AnalysisError(
            f"drives.{name}: within {limits.TURNS} turns, or sizes of the mechanism, "
            f"{drive.on.text} comes to no cycle and not to "
            "a limit at both ends. Give the drive a range = [low, high], or use --from and --to."
        )
    return first, last


def _periodic_tables(system: System) -> list[Expr]:
    return [node for node in table_pieces(system) if node.data[0]]


def _repeats(path: Path, cycle: float) -> int:
    """How often the poses go round before each periodic table does too, as a four-stroke's pressure card."""
    if not (tables := path.instance.system.cached(_periodic_tables)) or not path.reach(path.start + cycle):
        return 1
    trajectory = path.trajectory()
    ends = Sample(trajectory, *trajectory.places(np.array([path.start, path.start + cycle])))
    periods = np.diff(ends.values([table.args[0] for table in tables]))[:, 0] / [table.data[0] for table in tables]
    counts = np.arange(1, limits.TURNS + 1)
    shares = counts[:, None] * periods
    whole = (abs(shares - np.round(shares)) < 1e-6).all(axis=1)
    return int(counts[whole.argmax()])


def _out_of_reach(path: Path, drive: Drive, clock: float) -> AnalysisError:
    def show(clock: float, digits: int = 8) -> str:
        return path.instance.model.units.show(clock * path.scale, drive.on.dimension, digits)

    leg = path.leg(1 if clock >= path.home else -1)
    if leg.runaway:
        return AnalysisError(
            f"drives.{drive.name}: as {drive.on.text} nears {show(leg.asymptote, 5)}, {leg.runaway} would run off to "
            "infinity. Give the drive a range = [low, high] short of that, or use --from and --to."
        )
    if leg.end == "singular pose":
        return AnalysisError(
            f"drives.{drive.name}: {drive.on.text} cannot reach {show(clock)}. "
            f"At {show(leg.stepper.clock)} the mechanism comes to "
            "a singular pose with no one smooth way on. Choose a value before it, or change a length a little."
        )
    ends = [show(end) for end in (path.limit(-1), path.limit(1)) if end is not None]
    return AnalysisError(
        f"drives.{drive.name}: {drive.on.text} cannot reach {show(clock)}, "
        f"because the mechanism {'meets a stop, and ' if leg.end == 'stop' else ''}locks at {' and '.join(ends)}. "
        f"Choose a value {'between them' if len(ends) > 1 else 'before that'}, or sketch another assembly branch."
    )
