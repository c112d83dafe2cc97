"""From the assembled sketch to the values of [start], by moving there on its branch."""

import math
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import substitute
from linkwright.algebra.expr import Scalar
from linkwright.errors import AnalysisError, listing
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import LONG_ROUNDING, SHORT_ROUNDING, TINY, TOUCHING
from linkwright.solver.kinematics.fewest_moves import carry_bases, move_fewest
from linkwright.solver.projection import is_closed, project, pull_toward
from linkwright.solver.singular.bridge import linearise_at
from linkwright.solver.singular.departure import FLAT, Departure, is_singular, undecided
from linkwright.solver.stepper import PATH_TOLERANCE, Stepper
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.flows import PathProgram, targets
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.settings import FORWARD
from linkwright.system.switching import liftable_rows
from linkwright.system.system import CONSTRAINTS, System

AS_SKETCHED = 1e-14  # in sizes of the mechanism: a pose that closing has moved less was sketched exactly
_SHORTEST_STRIDE = 1e-7  # of the way to the start values: a homotopy that needs shorter ones has met a limit
_BLAMED = 1e-3  # of the largest misfit: the start values with more are named as disagreeing


class Reached(NamedTuple):
    near: Floats | None  # a pose on the way, which tells the branch if the start is singular
    had_choice: bool  # the start values leave freedoms


class Plan:
    """What assembly needs of a system, whatever its parameters."""

    def __init__(self, system: System) -> None:
        mechanism, rows = system.mechanism, system.rows
        welds = {setting for setting, _ in system.captures["assembled"]}
        late = [
            bool(ex.kinds_of(r.value) & ex.SETTING) and bool(welds.intersection(ex.nodes_of([r.value], ex.SETTING)))
            for r in rows
        ]
        self.closed = system.mask(*CONSTRAINTS, order=0)
        self.unwelded = self.closed & ~np.array(late, dtype=np.bool_)
        self.aims: list[Scalar] = [0.0] * len(rows)
        self.asked = system.mask("start", order=0).copy()  # by [start], or by a drive's motion at t = 0
        for i, row in enumerate(rows):
            if row.kind == "start":
                self.aims[i] = mechanism.start[row.name].value / row.scale
            elif row.kind == "drive" and (law := mechanism.drives[row.name].motion) is not None:
                self.aims[i], self.asked[i] = substitute([law / row.scale], {ex.t: 0.0})[0], True
        self.drives = system.mask("drive") & ~self.asked
        bound = set(ex.nodes_of([row.value for row, on in zip(rows, self.closed) if on], ex.WINDING))
        asked = set(ex.nodes_of([row.value for row, on in zip(rows, self.asked) if on], ex.WINDING))
        self.wrapped = np.array([a.data is None and a not in bound | asked for a in system.angles], dtype=np.bool_)
        self.turnable = {  # asked angles, which may be reached the shorter way round
            i: system.state_rows[row.value]
            for i, row in enumerate(rows)
            if self.asked[i] and row.value in asked - bound and row.value.op == "angle"
        }
        self.near = [0.0 if angle.data is None else angle.data for angle in system.angles]
        self.moves = np.array([q.data[0] == "coordinate" for q in system.q], dtype=np.bool_)
        self.has_moves, self.has_start = bool(self.moves.any()), bool(self.asked.any())
        self.liftable = system.cached(liftable_rows) & self.closed
        self.has_contacts = bool(self.liftable.any())


def slide(workspace: Workspace, state: Floats, sketch: Floats, rows: Flags, aims: Floats) -> None:
    if (
        abs(state[: workspace.n] - sketch).max() > AS_SKETCHED
        and workspace.rank(workspace.linearise(state).entries, rows) < workspace.n
    ):
        pull_toward(workspace, state, sketch, rows, aims)


def _independent(workspace: Workspace, entries: Floats, rows: Flags, candidates: Flags) -> Flags:
    """As many of the candidates as add to the rank of `rows`, the earlier ones first."""
    rank = workspace.rank(entries, rows)
    if workspace.rank(entries, rows | candidates) == rank + np.count_nonzero(candidates):
        return candidates
    chosen = np.zeros_like(candidates)
    for i in np.flatnonzero(candidates):
        chosen[i] = True
        chosen[i] = workspace.rank(entries, rows | chosen) > rank
        rank += int(chosen[i])
    return chosen


def reach_start(
    workspace: Workspace,
    plan: Plan,
    state: Floats,
    aims: Floats,
    wishes: list[Flags],
    sketch: Floats,
    closed: Flags,
    fewest: bool,
) -> Reached:
    """Move continuously to the start values, holding `closed`, and each of `wishes` where it can.

    Freedoms that are left go to move the `fewest` points, or else to move all points as little as can be.
    """
    values, _, entries = workspace.linearise(state)
    if abs(values - aims)[plan.asked].max() < SHORT_ROUNDING:
        return Reached(None, False)
    if abs(values - aims)[plan.asked].max() > FLAT and is_singular(workspace, state, closed):
        _leave_singular_sketch(workspace, plan, state, aims, closed)
        values, _, entries = workspace.linearise(state)
    # [start] comes first: joints' values lead to one pose, where a tool's place may lead to several.
    moved = _independent(workspace, entries, closed, plan.asked & workspace.system.mask("start"))
    moved = moved | _independent(workspace, entries, closed | moved, plan.asked & ~moved)
    rows = closed | moved
    for wished in wishes:
        rows = rows | _independent(workspace, entries, rows, wished)
    determined = workspace.rank(entries, rows) == workspace.n
    fewest &= not determined
    if fewest:
        sketch = sketch + carry_bases(workspace, state, rows & ~plan.asked, moved, aims)
    home, near, stops = state[: workspace.n].copy(), None, []
    for long_way in (False, True) if plan.turnable else (False,):
        trial = state.copy()
        for i, place in plan.turnable.items():
            turns = round((aims[i] - values[i]) / math.tau)
            turns -= long_way * int(math.copysign(1, aims[i] - values[i] - math.tau * turns))
            trial[place] = state[place] + math.tau * turns
        arrived, near = (_trace if determined else _homotopy)(workspace, trial, rows, aims)
        stops.append(trial)
        if arrived:
            break
    else:
        raise _out_of_reach(workspace, moved, stops, aims)
    state[:] = trial
    if (
        plan.asked & ~moved
    ).any():  # at an extreme of its own, such as a pendulum's lowest point, a value only seems bound
        rows = closed | plan.asked
        _name_as_asked(workspace, plan, state, aims, plan.asked & ~moved)
        trial[:] = state
        if not is_closed(workspace, project(workspace, trial, rows, aims)):
            trial[: workspace.n] = state[: workspace.n] + 0.02 * generic_vector(workspace.n)
            if not is_closed(workspace, misfit := project(workspace, trial, rows, aims)):
                _check_start(workspace, plan, state, aims, misfit)
                return Reached(near, not determined)
        state[:] = trial
    if fewest:
        pull_toward(workspace, state, sketch, rows, aims, move_fewest(workspace, state, home, rows, closed, aims))
    else:
        slide(workspace, state, sketch, rows, aims)
    return Reached(near, not determined)


def _name_as_asked(workspace: Workspace, plan: Plan, state: Floats, aims: Floats, rows: Flags) -> None:
    """One pose has many names: an angle on any turn, and two sets of yaw, pitch and roll. Take what some rows ask."""
    system = workspace.system

    def misses(at: Floats) -> Floats:
        return np.asarray(aims - workspace.linearise(at).values)

    for angles in system.geometry.steered.values():
        places, other = [system.q.index(angle) for angle in angles], state.copy()
        other[places] = state[places] * (1, -1, 1) + math.pi
        workspace.wind(other)
        state[:] = max(state, other, key=lambda at: np.cos(misses(at)[rows]).sum())
        for i in np.flatnonzero(rows).tolist():
            if system.rows[i].value is angles[1]:
                state[places[1]] += math.tau * round(misses(state)[i] / math.tau)
    for i, place in plan.turnable.items():
        state[place] += math.tau * round(misses(state)[i] / math.tau) * rows[i]


def _leave_singular_sketch(workspace: Workspace, plan: Plan, state: Floats, aims: Floats, closed: Flags) -> None:
    """Move a sketch that lies on a change point a little toward the start values, along the branch that is meant."""
    every_row, nothing = np.ones(workspace.m, np.bool_), np.zeros(workspace.m)
    branches = Departure(workspace, state, closed, ~every_row, nothing).choose()
    piers = [pier for bridge in branches for pier in bridge.piers(bridge.state)[[0, -1]]]
    if not piers:
        return
    values = linearise_at(workspace, state, plan.asked, np.array(piers)[:, : workspace.n])[0]
    here = workspace.linearise(state).values
    changes = values - here[plan.asked]
    wanted = (aims - here)[plan.asked]
    # A branch on which the start values cannot change is not meant. Several of them may tell the others apart.
    sizes = np.linalg.norm(changes, axis=1)
    agreement = np.where(sizes > FLAT**2, changes @ wanted / np.maximum(sizes, TINY), -np.inf)
    best = np.sort(agreement.reshape(-1, 2).max(axis=1))
    if len(best) > 1 and best[-2] > best[-1] - FLAT * abs(best[-1]):
        raise undecided(workspace, state, closed, "start: the mechanism is sketched", "")
    state[:] = piers[agreement.argmax()]
    workspace.wind(state)


def _trace(workspace: Workspace, state: Floats, rows: Flags, aims: Floats) -> tuple[bool, Floats | None]:
    """Follow the one path to the aims with series steps, which pass change points on the smooth branch."""
    program, n = workspace.system.cached(PathProgram, "start"), workspace.n
    values = workspace.linearise(state).values
    length = max(abs(aims - values)[rows].max(), TOUCHING)
    settings = {FORWARD: 1.0}
    for i, aim in workspace.system.cached(targets).items():
        settings |= {aim.value: values[i], aim.rate: (aims[i] - values[i]) / length}
    stepper = Stepper(workspace, program, settings, state, 0.0, rows[program.indices], PATH_TOLERANCE)
    status = k.FULL
    for _ in range(1000):
        steps, status = stepper.run(length, 16, 1.0)
        if status != k.FULL:
            break
    stepper.store(state)
    if stepper.clock < length * (1 - LONG_ROUNDING) or not len(steps.table):
        workspace.wind(state)
        return False, None
    near = state.copy()
    near[:n], state[:n] = steps.polynomials[-1, :n, 0], steps.pose_at(length)[:n]
    workspace.wind(state)
    project(workspace, state, rows, aims)
    return True, near


def _homotopy(workspace: Workspace, state: Floats, rows: Flags, aims: Floats) -> tuple[bool, Floats | None]:
    """Reach the aims in short stages, each by the least change, where they leave some freedom."""
    n, values = workspace.n, workspace.linearise(state).values
    done = 0.0  # the share of the way
    stride = min(1.0, 0.1 / max(abs(aims - values)[rows].max(), TOUCHING))
    trend = np.zeros(n)
    passed: list[Floats] = []
    for _ in range(5000):
        if done >= 1 or stride < _SHORTEST_STRIDE:
            break
        stride, trial = min(stride, 1 - done), state.copy()
        trial[:n] += stride * trend
        guess = trial[:n].copy()
        goal = aims if stride == 1 - done else values + (done + stride) * (aims - values)
        closed = is_closed(workspace, project(workspace, trial, rows, goal))
        if not closed or (correction := abs(trial[:n] - guess).max()) > 0.2:
            stride /= 3
            continue
        trend = (trial[:n] - state[:n]) / stride
        done = 1.0 if goal is aims else done + stride
        passed.append(state.copy())
        state[:] = trial
        stride *= 2 if correction < 0.01 else 1
    return done >= 1, next((pose for pose in passed[::-1] if abs(pose - state)[:n].max() > 10 * FLAT), None)


def _show(workspace: Workspace, row: int | np.integer, value: float) -> str:
    mechanism, part = workspace.mechanism, workspace.system.rows[row]
    on = mechanism.start[part.name].on if part.kind == "start" else mechanism.drives[part.name].on
    return f"{on.text} = {mechanism.units.show(value * part.scale, on.dimension, 9)}"


def _asked_by(workspace: Workspace, row: int | np.integer) -> str:
    part = workspace.system.rows[row]
    return f" (where the motion of {part.name} begins)" * (part.kind == "drive")


def _out_of_reach(workspace: Workspace, rows: Flags, stops: list[Floats], aims: Floats) -> AnalysisError:
    asked = listing(_show(workspace, i, aims[i]) for i in np.flatnonzero(rows))
    reached = listing(_show(workspace, i, workspace.linearise(stops[0]).values[i]) for i in np.flatnonzero(rows))
    how_far = f"Moving there from the sketch, the mechanism gets only to {reached}."
    parts = [workspace.system.rows[i] for i in np.flatnonzero(rows)]
    if all(part.kind == "drive" for part in parts):
        return AnalysisError.at(
            f"drives.{parts[0].name}.motion",
            f"at t = 0 the motion asks for {asked}, which is out of reach. {how_far}",
            advice="Begin the motion within reach, or sketch the mechanism nearer to its first pose.",
        )
    return AnalysisError.at(
        "start",
        f"{asked} is out of reach. {how_far}",
        advice="Choose another start, or sketch the mechanism nearer to it and clear of any pose with links in line.",
    )


def _check_start(workspace: Workspace, plan: Plan, state: Floats, aims: Floats, misfit: Floats) -> None:
    """Start values beyond those that fix the pose may be rounded, but must not disagree."""
    values = workspace.linearise(state).values
    if len(wrong := np.flatnonzero(plan.asked & (abs(values - aims) > TOUCHING))):
        involved = np.flatnonzero(plan.asked & (abs(misfit) > _BLAMED * abs(misfit).max()))
        involved = involved if len(involved) else wrong
        raise AnalysisError.at(
            "start",
            f"{listing(_show(workspace, i, aims[i]) + _asked_by(workspace, i) for i in involved)} cannot hold, "
            "given the constraints. "
            f"With the rest, the mechanism has {_show(workspace, wrong[0], values[wrong[0]])}. "
            "Change or remove that entry.",
        )
