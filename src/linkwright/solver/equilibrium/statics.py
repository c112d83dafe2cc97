"""Stable rest at one value of the drives. The mechanism creeps with the forces, so it crosses no ridge of energy."""

from dataclasses import dataclass

import numpy as np

from linkwright.algebra.rank import least_squares, null_spaces
from linkwright.errors import AnalysisError
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import LONG_ROUNDING, SHORT_ROUNDING
from linkwright.solver.equilibrium.moves import Bounds, advance, gradients
from linkwright.solver.equilibrium.search import CREEPING, NO_STIFFNESS, NoEquilibrium, Tendency, equilibrium
from linkwright.solver.projection import CLOSED, is_closed, project
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.resting import Statics
from linkwright.system.compile.sparse import generic_vector

_NO_PUSH = 1e-14  # of the stiffest spring's force over a size: less is its rounding
_TIP = 1e-6  # in sizes: the nudge that it gets where it is balanced on a ridge
_FARTHEST = 1e3  # in sizes
_FORCE_STEPS = 8  # of Newton's method, for forces that depend on forces


class NothingHolds(AnalysisError):
    """A freedom has no rest, or rests anywhere."""


@dataclass(kw_only=True, eq=False)
class Unbalanced(Tendency):
    """The push is a force, in units of `load`. It needs no mass."""

    load: float

    def after(self, state: Floats, bounds: Bounds, z: Floats) -> "Unbalanced":
        return _unbalanced(self.workspace, state, bounds)

    @property
    def softest(self) -> Floats:
        """As a z of length 1. Its sense does not depend on rounding."""
        values, vectors = np.linalg.eig(self.K)
        z = vectors[:, values.real.argmin()].real
        sense = np.copysign(1.0, self.moves @ z @ generic_vector(len(self.moves)))
        return np.asarray(sense * z / np.linalg.norm(z))


@dataclass(frozen=True)
class Rest:
    state: Floats  # with its multipliers
    rows: Flags  # those that hold, with the stops that it lies on
    load: float
    tipped: bool = False  # it was balanced on a ridge, and could as well have gone the other way


def independent(workspace: Workspace, state: Floats, rows: Flags) -> Flags:
    """Enough of the rows to carry any load that they all could."""
    workspace.rank(workspace.linearise(state).entries, rows)
    return workspace.JT.pivots().columns


def tendency(workspace: Workspace, state: Floats, rows: Flags) -> Unbalanced:
    """It fills in the state's multipliers, as those that leave the least push."""
    return _unbalanced(workspace, state, Bounds(rows, np.zeros(workspace.m), np.zeros(workspace.m)))


def _unbalanced(workspace: Workspace, state: Floats, bounds: Bounds) -> Unbalanced:
    system, n, rows = workspace.system, workspace.n, bounds.rows
    statics = system.cached(Statics)
    tape, (count, _) = statics.function.bind(workspace.values), statics.pattern.shape
    carrying = independent(workspace, state, rows)
    freedoms = null_spaces(gradients(workspace, state)[carrying], int(carrying.sum()))[1]
    unknown = np.flatnonzero(np.append(carrying, np.ones(count - n, np.bool_)))
    along = np.vstack([freedoms, np.zeros((count - n, freedoms.shape[1]))])
    multipliers = state[system.MULTIPLIERS]
    multipliers[:] = 0.0
    for _ in range(_FORCE_STEPS):
        found = statics.function.at(tape, state)
        if not np.isfinite(found).all():
            raise AnalysisError("It cannot settle: a force has no value on the way, as the root of a negative number.")
        slopes = statics.pattern.dense(found[count:])
        sides = np.column_stack([found[:count], slopes[:, :n] @ freedoms])
        solved = least_squares(np.hstack([slopes[:, n + unknown], along]), sides, SHORT_ROUNDING, relative=True)
        change = solved[: len(unknown), 0]
        multipliers[unknown] -= change
        load = max(abs(slopes[:, :n]).max(), abs(multipliers).max(initial=0.0), abs(found[:count]).max()) or 1.0
        if abs(change).max(initial=0.0) <= LONG_ROUNDING * load:
            break
    free = solved[len(unknown) :] / load
    return Unbalanced(
        workspace=workspace,
        state=state,
        bounds=bounds,
        moves=freedoms,
        push=-free[:, 0],
        K=free[:, 1:],
        least_pull=_NO_PUSH * load,
        faint=_NO_PUSH,
        load=float(load),
    )


def closed_on_stops(workspace: Workspace, state: Floats, rows: Flags, aims: Floats) -> Flags | None:
    """Bring a pose to the aims, on any stops that it would pass. Gives the rows that then hold, or else None."""
    system = workspace.system
    on_positions = np.array([row.order == 0 for row in system.rows], np.bool_)
    rows = rows & ~system.mask("stop")
    before = state.copy()
    while is_closed(workspace, project(workspace, state, rows & on_positions, aims)):
        gaps = np.where(system.mask("stop") & ~rows, workspace.linearise(state).values, 0.0)
        if gaps.min(initial=0.0) >= -CLOSED:
            return rows
        rows[gaps.argmin()] = True
        state[:] = before
    return None


def come_to_rest(workspace: Workspace, state: Floats, rows: Flags, aims: Floats) -> Rest:
    """From a closed pose."""
    moved: tuple[Floats, Bounds] | None = state.copy(), Bounds(rows, aims, np.zeros(workspace.m))
    tipped = False
    for _ in range(workspace.n + 1):  # each ridge takes one unstable direction away
        if moved is None:
            break
        try:
            here = equilibrium(_unbalanced(workspace, *moved), CREEPING, _FARTHEST * workspace.system.reach)
        except NoEquilibrium as failure:
            raise _nothing_holds(workspace, failure.direction, "would never come to rest") from None
        if here.least_stiffness > NO_STIFFNESS:
            return Rest(here.state, here.bounds.rows, here.load, tipped)
        if here.least_stiffness > -NO_STIFFNESS:
            raise _nothing_holds(workspace, here.moves @ here.softest, "would rest anywhere")
        tipped, moved = True, advance(workspace, here.state, here.bounds, _TIP * here.moves @ here.softest)
    raise _nothing_holds(workspace, here.moves @ here.softest, "would never come to rest")


def _nothing_holds(workspace: Workspace, direction: Floats, outcome: str) -> NothingHolds:
    return NothingHolds(
        f"Nothing holds {workspace.movers(direction, 0.1)}, which {outcome}.",
        advice="Give that freedom a spring, a stop or a drive.",
    )
