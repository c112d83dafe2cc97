"""Steady motions, as equilibria that are seen from frames which move steadily. At rest, so are the frames."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from linkwright.algebra.arrays import largest
from linkwright.algebra.rank import null_space
from linkwright.analyses.modes.linearisation import Linearisation
from linkwright.analyses.modes.steadiness import StateSpace, Symmetry, symmetry_near
from linkwright.analyses.modes.stiffness import LEAST_RATE, balance_of, stays_balanced
from linkwright.kernel.layout import Floats
from linkwright.precision import SHORT_ROUNDING
from linkwright.solver.equilibrium.moves import Bounds, gradients
from linkwright.solver.equilibrium.search import BALANCED, FALLING, NEWTON, Tendency, search
from linkwright.solver.kinematics.integrability import reach_of

_NEARLY = 2e-3  # a start that is this near to a steady motion was meant to be one


def steady_motion(start: StateSpace) -> tuple[StateSpace, Symmetry] | None:
    """The one that the start is nearly in or, if something keeps it moving, that it leads to."""
    linear = start.linear
    with suppress(np.linalg.LinAlgError):
        if not (symmetry := symmetry_near(start)):
            return None
        if space := _balanced(start, symmetry):
            return space, symmetry
        is_vehicle = linear.driven and reach_of(linear.workspace.model).nonholonomic.any()
        if is_vehicle and (tracked := search(tracking(start, symmetry), NEWTON)):
            symmetry = symmetry_near(tracked.space)
            if symmetry and (space := _balanced(tracked.space, symmetry)):
                return space, symmetry
    return None


def _balanced(start: StateSpace, symmetry: Symmetry) -> StateSpace | None:
    linear, V = start.linear, start.linear.workspace.system.V
    first = accelerating(start, symmetry.twists)
    found = search(first, NEWTON, _NEARLY)
    if found is None or largest((found.state - linear.state)[V]) > _NEARLY * largest(linear.state[V]):
        found = (search(first, FALLING) or search(first, NEWTON)) if linear.driven else None
    return found.space if found and stays_balanced(found.space, symmetry.twists, linear.typical_rate) else None


def least_pull(linear: Linearisation) -> float:
    return max(BALANCED * linear.load_rate**2, SHORT_ROUNDING * linear.typical_rate**2)


@dataclass(kw_only=True, eq=False)
class Accelerating(Tendency):
    """The push is an acceleration. It moves only as the mechanism can, so wheels roll and gears keep their phase."""

    space: StateSpace
    twists: Floats
    start_rate: float
    speeds: Floats  # how they follow the pose, as in `Balance`

    def after(self, state: Floats, bounds: Bounds, z: Floats) -> "Accelerating":
        linear, system = self.space.linear, self.workspace.system
        if self.twists.any():
            moved = linear.changes[system.Q, : linear.speeds].T @ (state - linear.state)[system.Q]
            state[system.V] += linear.changes[system.V, : linear.speeds] @ moved
            state[system.V] += linear.changes[system.V, linear.positions : -1] @ self.speeds @ np.append(1.0, moved)
        there = Linearisation(self.workspace, state, bounds, LEAST_RATE * self.start_rate)
        return accelerating(StateSpace(there), self.twists, self.start_rate)


def accelerating(space: StateSpace, twists: Floats, start_rate: float | None = None) -> Accelerating:
    linear = space.linear
    start_rate = start_rate or linear.typical_rate
    balance, poses = balance_of(space, twists, start_rate), linear.changes[: linear.workspace.n, : linear.speeds]
    return Accelerating(
        workspace=linear.workspace,
        state=linear.state,
        bounds=linear.bounds,
        moves=poses @ balance.moves,
        push=balance.push,
        K=-balance.K,
        least_pull=least_pull(linear),
        mismatch=balance.mismatch / np.sqrt(balance.unit),
        stiff=balance.stiff,
        offset=poses @ balance.offset,
        is_settled=balance.settled,
        space=space,
        twists=twists,
        start_rate=start_rate,
        speeds=balance.speeds,
    )


@dataclass(kw_only=True, eq=False)
class Tracking(Tendency):
    """For a vehicle that is kept moving. Its trailer swings into line over a long way, and by no move on the spot.

    So here its wheels may slip. The push is every rate in the frames, and z is the pose, the speeds and the symmetry.
    """

    space: StateSpace
    symmetry: Symmetry

    def after(self, state: Floats, bounds: Bounds, z: Floats) -> "Tracking":
        linear, (twists, others), V = self.space.linear, self.symmetry, self.workspace.system.V
        moves, amounts = np.split(z, [len(z) - len(others)])
        state[V] += linear.changes[V, :-1] @ _free_changes(linear) @ moves
        twists = twists + linear.typical_rate * np.tensordot(amounts, others, 1)
        rows = bounds.rows | (linear.bounds.rows & reach_of(self.workspace.model).nonholonomic)
        there = Linearisation(self.workspace, state, bounds._replace(rows=rows))
        return tracking(StateSpace(there), Symmetry(twists, others))


def tracking(space: StateSpace, symmetry: Symmetry) -> Tracking:
    linear, workspace = space.linear, space.linear.workspace
    (rates, A), free = space.relative(symmetry.twists), _free_changes(linear)
    turns = space.to_x @ space.moved(symmetry.others, space.y, True).T
    return Tracking(
        workspace=workspace,
        state=linear.state,
        bounds=linear.bounds._replace(rows=linear.bounds.rows & ~reach_of(workspace.model).nonholonomic),
        moves=np.hstack([linear.changes[: workspace.n, :-1] @ free, np.zeros((workspace.n, turns.shape[1]))]),
        push=rates,
        K=np.hstack([-A @ free, turns]),
        least_pull=least_pull(linear),
        space=space,
        symmetry=symmetry,
    )


def _free_changes(linear: Linearisation) -> Floats:
    """Those of x, as columns, that break no constraint but the ones which no route can bring back."""
    workspace = linear.workspace
    kept = linear.bounds.rows & ~reach_of(workspace.model).nonholonomic
    return null_space(gradients(workspace, linear.state)[kept] @ linear.changes[: workspace.n, :-1])
