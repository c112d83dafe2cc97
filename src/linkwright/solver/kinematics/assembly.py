"""Assembly: from a rough sketch to an exact pose on the sketch's branch.

The [start] values hold first; then each drive keeps its sketched value where it can; the rest is nearest the sketch.
"""

import math
from dataclasses import dataclass

import numpy as np

from linkwright import dimensions as dim
from linkwright.errors import AnalysisError, LinkwrightError, listing
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.model import Model
from linkwright.model.parts import GROUND
from linkwright.precision import TOUCHING
from linkwright.readings import Assumption
from linkwright.solver.kinematics.start import Plan, reach_start, slide
from linkwright.solver.kinematics.turns import Turns, nearer_design, read_sketch, refuse_doubtful_turns, settle_turns
from linkwright.solver.projection import is_closed, project
from linkwright.solver.workspace import Shelved, Workspace
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.switching import gaps
from linkwright.system.system import System

_SKETCHED_CLEAR = 0.02  # in sizes of the mechanism: a contact sketched further off its plane is meant to be open
_SKETCHED_ON = 1e-3  # in sizes of the mechanism, or radians: a sketch that is less far beyond a stop is on it, rounded
_BLAMED_IN_LINE = 1e-3  # of the largest misfit: the parts with more are named when a sketch is in line
_BLAMED_OPEN = 1e-2  # the same when a loop cannot close
_TILT_WORTH_SAYING = 1e-3  # of the gap, in sizes of the mechanism: a smaller angle is left out of the message


@dataclass(frozen=True)
class Assembly:
    workspace: Workspace
    state: Floats  # the start pose, at rest
    near: Floats | None  # a pose on the way from the sketch, which tells the branch if the start is singular
    clear: Flags  # the rows of contacts that [start] puts clear of their planes
    touching: Floats  # the start pose or, if a contact is clear, the assembled sketch
    turns: Turns
    assumed: tuple[Assumption, ...]


class NoAssembly(AnalysisError):
    """The loops cannot close. `state` is the nearest that they come, and `parts` are those in the loop."""

    def __init__(self, message: str, workspace: Workspace, state: Floats, parts: list[str], gap: float) -> None:
        advice = "Check those lengths and directions, or sketch the points nearer to where they belong."
        super().__init__(message, key=workspace.model.key_of(parts), advice=advice)
        self.workspace, self.state, self.parts, self.gap = workspace, state, parts, gap

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return AnalysisError, (str(self),)


def assemble(model: Model) -> Assembly:
    """The start pose of a model. It is computed once, and each call gets it with a workspace of its own."""
    return model.derived(_shelved).take()


def _shelved(model: Model) -> Shelved[Assembly]:
    return Shelved(assemble_afresh(model))


def assemble_afresh(model: Model, fewest: bool = True) -> Assembly:
    """`fewest` is as for `reach_start`."""
    workspace = Workspace(model)
    system, plan = workspace.system, workspace.system.cached(Plan)
    state = np.zeros(system.state_size)
    state[system.Q] = workspace.constants(system.sketch)
    nearby = _nearby_turns(model, len(system.angles))
    read_sketch(workspace, state, nearby)
    sketched_angles = state[system.ANGLES].copy()
    _capture(workspace, "sketched", state)
    if plan.has_moves:  # a sequence's coordinates follow the sketch of its bodies
        project(workspace, state, plan.unwelded | system.mask("guide"), columns=plan.moves)
    sketch, asked = state[system.Q].copy(), workspace.constants(plan.aims)
    sketched, _, entries = workspace.linearise(state)
    if not math.isfinite(sketched.sum() + entries.sum()):
        bad = np.bincount(workspace.closure.J.rows, ~np.isfinite(entries), workspace.m) > 0
        raise AnalysisError(
            f"{listing(workspace.parts(bad | ~np.isfinite(sketched)))}: this has no direction as sketched, "
            "like a distance of zero, a disk that lies flat, or pulleys that overlap. Change the sketch or the start.",
            key=workspace.model.key_of(workspace.parts(bad | ~np.isfinite(sketched))),
        )
    if parts := workspace.parts(~np.isfinite(asked)):
        raise AnalysisError(
            f"{listing(parts)}: its motion has no value at t = 0. Look for a division by zero, a root of a negative "
            "number, or an exp, sinh or cosh of over 700.",
            key=workspace.model.key_of(parts),
        )

    aims = np.where(plan.drives, sketched, asked)
    wished = plan.drives | (plan.asked & (abs(sketched - asked) < TOUCHING))
    try:
        held = _close(workspace, state, plan.unwelded, wished, aims)
    except AnalysisError:  # a box cannot stand on all its corners, so leave open the contacts that are sketched clear
        workspace.apart[:] = _sketched_clear(system, sketched)
        if not workspace.apart.any():
            raise
        state[system.Q] = sketch
        held = _close(workspace, state, plan.unwelded & ~workspace.apart, wished, aims)
    closed = plan.closed & ~workspace.apart
    slide(workspace, state, sketch, plan.unwelded & closed | held, aims)
    _capture(workspace, "assembled", state)
    near, had_choice = None, False
    touching = state.copy()
    liftable = plan.liftable
    if plan.has_start:
        tries = [(closed, [held & plan.drives])]
        if plan.has_contacts:
            kept = _contacts_to_keep(workspace, plan, state, closed, fewest)
            tries += [(closed & ~liftable, [contacts, held & plan.drives]) for contacts in kept]
        is_sketched = fewest and (abs(sketched - asked)[plan.asked] < TOUCHING).all()
        for rows, wishes in tries:
            try:
                if is_sketched and rows is not closed:  # the sketch shows it lifted, and seating it first would turn it
                    state[system.Q], state[system.ANGLES] = sketch, sketched_angles
                    seated = (liftable & closed & ~_sketched_clear(system, sketched)) | (held & plan.drives)
                    seated = _close(workspace, state, rows | plan.asked, seated, aims)
                    slide(workspace, state, sketch, rows | plan.asked | seated, aims)
                    _refuse_sunk(workspace, plan, state)
                    break
                near, had_choice = reach_start(workspace, plan, state, aims, wishes, sketch, rows, fewest)
                _refuse_sunk(workspace, plan, state)
                break
            except AnalysisError:
                if wishes is tries[-1][1]:
                    raise
                state[:] = touching
        near = near if rows is closed else None
    _refuse_sunk(workspace, plan, state)
    clear = liftable & (workspace.linearise(state).values > TOUCHING) if plan.has_contacts else liftable
    if workspace.mechanism.stops:
        _back_onto_stops(workspace, state, closed & ~clear | plan.asked, plan.drives, aims)
    settle_turns(workspace, state, nearby)
    if nearby is None:
        refuse_doubtful_turns(workspace, state)
    if near is not None:
        near[system.ANGLES] = state[system.ANGLES]
        workspace.wind(near)
    turns = Turns(sketched_angles, state[system.ANGLES].copy())
    assumed = _moved_unnamed(workspace, touching, state) if had_choice else ()
    touching = touching if plan.has_contacts and clear.any() else state
    return Assembly(workspace, state, near, clear, touching, turns, assumed)


def _sketched_clear(system: System, sketched: Floats) -> Flags:
    clear = np.zeros(len(sketched), np.bool_)
    for gap in system.cached(gaps):
        clear[[gap.row, *gap.others]] = not gap.is_stop and sketched[gap.row] > _SKETCHED_CLEAR
    return clear


def _contacts_to_keep(workspace: Workspace, plan: Plan, state: Floats, closed: Flags, fewest: bool) -> list[Flags]:
    """What to try if not all can stay closed: as many as can, or else none.

    But a table that is raised could keep either pair of feet down. Nothing says which, so such rivals all open.
    """
    contacts = plan.liftable & closed
    rivals = workspace.redundant_constraints(workspace.linearise(state).entries, closed | plan.asked)
    raised = any(workspace.system.rows[i].is_length for i in np.flatnonzero(rivals & workspace.system.mask("start")))
    return [contacts & ~rivals] * (fewest and raised) + [contacts, np.zeros_like(contacts)]


def _refuse_sunk(workspace: Workspace, plan: Plan, state: Floats) -> None:
    if plan.has_contacts and (sunk := plan.liftable & (workspace.linearise(state).values < -TOUCHING)).any():
        raise AnalysisError.at(
            "start", f"this puts {listing(workspace.parts(sunk))} below its plane. Start it on the plane, or above."
        )


def _moved_unnamed(workspace: Workspace, sketched: Floats, state: Floats) -> tuple[Assumption, ...]:
    system = workspace.system
    changed = [system.q[j].data for j in np.flatnonzero(abs(state - sketched)[system.Q] > TOUCHING)]
    if not (moved := listing((name for kind, name in changed if kind == "point"), 6)):
        return ()
    message = f"The start leaves some freedom, so as few points as can be were moved from the sketch: {moved}."
    return (Assumption("start", "start", message),)


def _back_onto_stops(workspace: Workspace, state: Floats, rows: Flags, drives: Flags, aims: Floats) -> None:
    """Put a start that rounding leaves just beyond its stops onto them. The drives keep their values, if they can."""
    values = workspace.linearise(state).values
    beyond = workspace.system.mask("stop") & (values < -TOUCHING)
    if not beyond.any() or values[beyond].min() < -_SKETCHED_ON:
        return
    for held in (rows | drives, rows):
        trial = state.copy()
        if is_closed(workspace, project(workspace, trial, held | beyond, np.where(drives, values, aims))):
            state[:] = trial
            return


def _nearby_turns(model: Model, count: int) -> Turns | None:
    """Those that a design with changed parameters follows. It has none if the file's own design cannot be assembled."""
    for design in (nearer_design(model), model.original) if count else ():
        if design is not None and (turns := design.derived(_turns)) is not None and len(turns.started) == count:
            return turns
    return None


def _turns(model: Model) -> Turns | None:
    try:
        return assemble(model).turns
    except LinkwrightError:
        return None


def check_clearances(assembly: Assembly, contacts_open: bool) -> None:
    """Refuse a start beyond a stop and, unless contacts may be open, one that is clear of a contact."""
    workspace, stops = assembly.workspace, assembly.workspace.system.mask("stop")
    if not contacts_open and assembly.touching is not assembly.state:
        raise AnalysisError(
            f"The start leaves {listing(workspace.parts(assembly.clear))} clear, but a sweep keeps contacts closed.",
            key=workspace.model.key_of(workspace.parts(assembly.clear)),
        )
    if workspace.mechanism.stops:
        values = workspace.linearise(assembly.state).values
        for i in np.flatnonzero(stops & (values < -TOUCHING)):
            row = workspace.system.rows[i]
            on = (stop := workspace.mechanism.stops[row.name]).on
            raise AnalysisError.at(
                stop.key,
                f"at the start, {on.text} is "
                f"{workspace.model.units.show(-values[i] * row.scale, on.dimension)} "
                "beyond it. Sketch the mechanism within its stops, or give a value under [start].",
            )


def _capture(workspace: Workspace, when: str, state: Floats) -> None:
    if captures := workspace.system.captures[when]:
        settings, values = zip(*captures)
        workspace.set(zip(settings, workspace.evaluate(values, state).tolist()))


def _close(workspace: Workspace, state: Floats, rows: Flags, wished: Flags, aims: Floats) -> Flags:
    """Close the loops, holding as many of the wished rows as can be. Returns those."""
    rows, sketch = rows | workspace.system.mask("guide"), state.copy()
    if is_closed(workspace, misfit := project(workspace, state, rows | wished, aims)):
        return wished
    held = np.zeros_like(wished)
    if wished.any():
        state[:] = sketch
        misfit = project(workspace, state, rows, aims)
    if not is_closed(workspace, misfit):
        raise _diagnose(workspace, state, rows, misfit)
    for i in np.flatnonzero(wished)[:50] if np.count_nonzero(wished) > 1 else ():
        trial = state.copy()
        held[i] = True
        held[i] = is_closed(workspace, project(workspace, trial, rows | held, aims))
        if held[i]:
            state[:] = trial
    return held


def _diagnose(workspace: Workspace, state: Floats, rows: Flags, misfit: Floats) -> AnalysisError:
    """A sketch that is all in line can stall though the loops would close. Tell that from a real gap."""
    trial = state.copy()
    trial[: workspace.n] += 0.02 * generic_vector(workspace.n)
    other = project(workspace, trial, rows)
    if is_closed(workspace, other):
        parts = workspace.parts(abs(misfit) > _BLAMED_IN_LINE * abs(misfit).max())
        return AnalysisError(
            f"The sketch of {listing(parts)} is in line, so it does not "
            "show which way to assemble. Move a point off the line, to the side that you mean.",
            key=workspace.model.key_of(parts),
        )
    return _no_assembly(workspace, *((trial, other) if other @ other < misfit @ misfit else (state, misfit)))


def _no_assembly(workspace: Workspace, state: Floats, misfit: Floats) -> NoAssembly:
    system, units = workspace.system, workspace.model.units
    open_rows = abs(misfit) > _BLAMED_OPEN * abs(misfit).max()
    gap = tilt = 0.0
    for i in np.flatnonzero(open_rows & ~system.mask("guide")):
        row, error = system.rows[i], misfit[i] * system.rows[i].scale
        if row.side is not None:  # the row is a difference of squares
            side = workspace.constants([row.side])[0]
            error = math.sqrt(max(side * side + 2 * side * error, 0.0)) - side
        if row.is_length:
            gap += abs(error)
        else:
            tilt += abs(misfit[i])
    parts = workspace.parts(open_rows)
    grounded = any(
        GROUND in system.owners[p] for name in parts if name in system.moving for p in system.moving[name].body.points
    )
    sizes = [
        units.show(x, d, 4)
        for x, d, least in ((gap, dim.LENGTH, 0.0), (tilt, dim.ANGLE, _TILT_WORTH_SAYING * gap / system.size))
        if x > least
    ]
    message = (
        f"Cannot assemble: the loop through {listing([*parts, *[GROUND] * grounded])} stays open by "
        f"{listing(sizes) or 'a twist'}."
    )
    return NoAssembly(message, workspace, state, parts, gap)
