"""The inverse problem: the motion that the drives give, and the forces that it takes.

Poses solve g(q) = 0 with each drive's row equal to its value. Forces then solve J^T lambda = Q - M q'' at each row.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from linkwright.algebra.expr import is_zero
from linkwright.analyses.cam_sense import refuse_unstated_sense, without_sense
from linkwright.analyses.sweep.stroke import span_assumed, stroke
from linkwright.errors import AnalysisError, ModelError, listing
from linkwright.kernel.layout import Floats
from linkwright.limits import SEARCH_STEPS
from linkwright.model.model import Model, expect_model, locating_errors
from linkwright.model.parts import Drive
from linkwright.model.way import way_assumed, way_of
from linkwright.results.motion import Abscissa, Motion
from linkwright.solver.kinematics.continuation import Path
from linkwright.solver.kinematics.pacing import SweptDrives, refuse_states, swept_drives
from linkwright.solver.output.balances import Balances, Care
from linkwright.solver.output.crossings import swept_events
from linkwright.solver.output.record import Record, Samples, evenly, listed, row_count
from linkwright.solver.stepper import PATH_TOLERANCE
from linkwright.solver.trajectory import Trajectory
from linkwright.solver.workspace import system_of
from linkwright.system.settings import ALONG

Value = float | str
_USUAL = Care(PATH_TOLERANCE)
_RETRACED = SEARCH_STEPS // 2  # the most steps of a repair, so that the search for a cycle or a limit does not give up


@locating_errors
def sweep(
    model: Model,
    *,
    drive: str | None = None,
    at: Value | Sequence[Value] | Floats | None = None,
    start: Value | None = None,
    stop: Value | None = None,
    steps: int = 360,
    static: bool = False,
    both_ways: bool = False,
    settle: bool = False,
) -> Motion:
    """Motion and forces over a drive's range, else its cycle, else from limit to limit.

    Every drive moves as its keys say, and rows are at values of the lead: the first drive with a speed, or else the
    first. With `drive`, that one moves alone.

    Values are text with a unit, as in the file, or numbers in SI and radians. `at` gives a row each; otherwise there
    are `steps` + 1 rows from `start` to `stop`. `static` leaves out inertia and viscous damping. With
    `both_ways`, the same rows follow backward, with the speeds reversed. `settle` is static too, and lets the
    freedoms that no drive moves come to stable rest at each pose. That pose depends on the way there, so `at` then
    gives rows of the sweep from `start` to `stop`.
    """
    if at is not None and not settle and (start is not None or stop is not None):
        raise ModelError("Give either the values to be at, or where to sweep from and to, but not both.")
    return sweep_rows(model, drive, at, start, stop, steps, static, both_ways, settle)


@locating_errors
def sweep_rows(
    model: Model,
    drive: str | None,
    at: Value | Sequence[Value] | Floats | None,
    start: Value | None,
    stop: Value | None,
    steps: int = 1,
    static: bool = False,
    both_ways: bool = False,
    settle: bool = False,
    care: Care = _USUAL,
) -> Motion:
    """As `sweep`, but `at` may always pick rows of the sweep from `start` to `stop`, which is passed the same way."""
    expect_model(model)
    refuse_states(model)
    drives, count = swept_drives(model, drive), row_count(steps)
    part, static = drives.lead, static or settle
    if both_ways:
        _check_reversible(model, drives)
    if drives.in_time and settle:
        raise ModelError(
            "A sweep cannot settle while a drive follows a motion law. Give the drive a range in its place.",
            key="drives",
        )
    if drives.in_time:
        from linkwright.analyses.sweep.law_sweep import sweep_in_time

        return sweep_in_time(model, drives, at, start, stop, steps, static)
    if part is None and any(value is not None for value in (at, start, stop)):
        raise ModelError("The model has no drive, so there is no value to sweep to. Add one under [drives].")
    if part is None:
        path, clocks, way, assumed = _path(model, drives, static, settle, care), np.zeros(1), 1, []
    else:
        asked = [
            None if raw is None else model.value(key, raw, part.on.dimension)
            for key, raw in (("from", start), ("to", stop))
        ]
        values = None if at is None else np.array([model.value("at", raw, part.on.dimension) for raw in listed(at)])
        path = _path(model, drives, static, settle, care)
        first, last = (None if x is None else x / path.scale for x in asked)
        lead = path.workspace.mechanism.drives[part.name]
        if values is None:
            span, why = stroke(path, lead, first, last)
            clocks = evenly(*span, count)
        else:
            clocks, why = values / path.scale, None
        if first is not None or last is not None:
            ends = (float(clocks[0]), float(clocks[-1])) if values is None else _ends(path, lead, first, last)
            path.settings[ALONG] = float(way_of(lead, path.at_start, ends))
        way = int(path.settings[ALONG])
        assumed = way_assumed(model.mechanism, lead, way, path.at_start)
        if settle:
            first = float(clocks[0]) if values is None else _first_row(path, lead, first, last)
            _trace(path, part, np.array([first]))
            path = path.moved_to(first)
    _trace(path, part, clocks)
    trajectory, workspace, balances = path.trajectory(), path.workspace, Balances()
    record = _record(trajectory, clocks, balances)
    if not settle and (more := care.after(balances.failure, trajectory.clocks[-1] - trajectory.clocks[0], _RETRACED)):
        return sweep_rows(model, drive, at, start, stop, steps, static, both_ways, care=more)
    if both_ways:
        from linkwright.solver.output.out_and_back import OutAndBack, way_back

        if (back := path.moved_to(float(clocks[-1]))) is not path:
            _trace(back, part, clocks)
            trajectory = back.trajectory()
        returned = _record(way_back(trajectory, float(clocks[-1])), clocks[::-1].copy(), balances)
        record = OutAndBack(record, returned, balances)
        clocks = np.append(clocks, clocks[::-1])
    balances.judge_poses()
    if settle:  # its poses rest on the forces
        balances.judge_forces()
    abscissa = None if part is None else Abscissa(part.on.text, part.on.dimension, clocks * path.scale)
    motion = Motion(
        "sweep", workspace.model, record, abscissa, drive=None if part is None else part.name, static=static
    )
    motion.held, motion.both_ways = drives.held, both_ways
    motion.settled, motion.way = settle, way
    motion.assumptions += [] if both_ways else assumed
    motion.assumptions += [] if part is None else span_assumed(part, why)
    refuse_unstated_sense(motion)
    return motion


def expect_senses(model: Model) -> None:
    """For what makes no sweep of its own: refuse a cam that the usual one turns clockwise, unless it says so."""
    if without_sense(model):
        with suppress(AnalysisError):
            sweep(model, steps=1)


def _path(model: Model, drives: SweptDrives, static: bool, settle: bool, care: Care) -> Path:
    lead, others = drives.lead.name if drives.lead else None, tuple(other.name for other in drives.others)
    if settle:
        from linkwright.analyses.settling.path import SettledPath, has_loose_freedoms

        if has_loose_freedoms(model):
            return SettledPath(model, lead, others)
    return Path(model, lead, static, others, care.longest)


def _ends(path: Path, lead: Drive, first: float | None, last: float | None) -> tuple[float, float] | None:
    try:
        return stroke(path, lead, first, last).ends
    except AnalysisError:  # its rows may still be within reach
        return None


def _first_row(path: Path, lead: Drive, first: float | None, last: float | None) -> float:
    """Where the whole sweep would begin. If it has no stroke, that is the start."""
    if first is not None:
        return first
    ends = _ends(path, lead, None, last)
    return ends[0] if ends and path.reach(ends[0]) else path.start


def _trace(path: Path, lead: Drive | None, clocks: Floats) -> None:
    for clock in (float(clocks.max()), float(clocks.min())):
        if lead is not None and not path.reach(clock):
            raise _out_of_reach(path, lead, clock)


def _record(trajectory: Trajectory, clocks: Floats, balances: Balances) -> Record:
    low, high = float(clocks.min()), float(clocks.max())
    record = Record(
        trajectory.workspace,
        [Samples(trajectory, *trajectory.places(clocks), slice(None))],
        lambda: [(trajectory, low, high)],
        lambda: swept_events(trajectory, low, high),
        balances,
    )
    record.check_tables()
    balances.add(trajectory, low, high)
    return record


def _check_reversible(model: Model, drives: SweptDrives) -> None:
    if drives.lead is None:
        raise ModelError("The model has no drive, so there is no way out and back. Add one under [drives].")
    for drive in drives.moving:
        if drive.motion is not None and drive.cylinder and drive.cylinder.flow is not None:
            raise ModelError.at(
                f"{drive.key}.cylinder.flow",
                "at one flow a telescopic cylinder is swept in time, and so only one way. "
                "Sweep it again with the opposite flow, or leave the flow out for a static sweep both ways.",
            )
        if drive.motion is not None:
            raise ModelError.at(
                f"{drive.key}.motion",
                "a law says for itself which way it goes, so it cannot be swept both ways. "
                "Add the way back to the law, or give the drive a speed and a range in its place.",
            )
    system = system_of(model)
    for row in system.rows:
        if row.kind == "constraint" and not is_zero(system.quantities.partial_rate(row.value)):
            raise ModelError(
                f"{row.name} moves with time, so the way back would not pass the same poses. Make it a drive.",
                key=model.key_of([row.name]),
            )


def _out_of_reach(path: Path, drive: Drive, clock: float) -> AnalysisError:
    def show(clock: float, digits: int = 8) -> str:
        return path.workspace.model.units.show(clock * path.scale, drive.on.dimension, digits)

    half = path.half(1 if clock >= path.home else -1)
    if half.runaway:
        return AnalysisError.at(
            f"drives.{drive.name}",
            f"as {drive.on.text} nears {show(half.asymptote, 5)}, {half.runaway} would run off to infinity.",
            advice="Give the drive a range = [low, high] short of that, or use --from and --to.",
        )
    if half.end == "singular pose":
        return AnalysisError.at(
            f"drives.{drive.name}",
            f"{drive.on.text} cannot reach {show(clock)}. "
            f"At {show(half.stepper.clock)} the mechanism comes to "
            "a singular pose with no one smooth way on.",
            advice="Choose a value before it, or change a length a little.",
        )
    ends = [show(end) for end in (path.limit(-1), path.limit(1)) if end is not None]
    within = "between them" if len(ends) > 1 else "before that"
    together = f" with {listing(path.drive_rates.others)} moving too" if path.advancing else ""
    return AnalysisError.at(
        f"drives.{drive.name}",
        f"{drive.on.text} cannot reach {show(clock)}{together}, "
        f"because the mechanism {'meets a stop, and ' if half.end == 'stop' else ''}locks at {' and '.join(ends)}.",
        advice=f"Choose a value {within}, or sketch another assembly branch.",
    )
