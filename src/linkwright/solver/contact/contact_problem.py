"""From a mechanism at one state to a complementarity problem: how its gaps and frictions answer to their forces."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from linkwright.algebra.expr import Scalar
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import TINY
from linkwright.solver.contact.complementarity import Cone, Problem
from linkwright.solver.velocities import bordered_mass
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.function import Function, Values
from linkwright.system.friction import Friction
from linkwright.system.switching import Gap
from linkwright.system.system import System

_RIGID = 1e-13  # of its gradient's square: a row that gives way less than this is held by the others
_LARGE = 2.0**80  # times a change: beside it, the forces that are there already are lost in the rounding


class Contacts(NamedTuple):
    """The parts whose forces are sought."""

    gaps: list[Gap]  # that touch
    still: list[Friction]  # that may stick
    sliding: dict[Friction, float]  # each with its way: +1 or -1 along one row, 1 on a plane


def gradients(workspace: Workspace, entries: Floats, rows: Sequence[int]) -> Floats:
    """Some rows of J, in full."""
    J, dense = workspace.closure.J, np.zeros((len(rows), workspace.n))
    for place, row in enumerate(rows):
        own = J.rows == row
        dense[place, J.columns[own]] = entries[own]
    return dense


def _normals(system: System, friction: Friction) -> tuple[Scalar, ...]:
    return tuple(system.quantities.resolve(x) for x in friction.normal)


def normal_forces(
    workspace: Workspace, friction: Friction, state: Floats, changes: Floats, values: Values | None = None
) -> tuple[Floats, Floats]:
    """The components of a friction's normal force at a state, and how they change with each column of changes to it."""
    function = workspace.compiled(workspace.system.cached(_normals, friction))
    return growth(function, values or workspace.values, state, changes)


def growth(function: Function, values: Values, state: Floats, changes: Floats) -> tuple[Floats, Floats]:
    """Some forces at a state, and how they grow with each column of changes to its accelerations and multipliers."""
    states = np.concatenate([state[:, None], state[:, None] + _LARGE * changes], axis=1)
    found = function.over(function.bind(values), states)
    return found[:, 0], (found[:, 1:] - found[:, :1]) / _LARGE


def no_consistent_contact(system: System, gap: Gap) -> str:
    if any(system.rows[i].order for i in gap.others):
        held, advice = "gripping", 'Let it slip, as a "contact" with less friction'
    else:
        held, advice = "kept level", "It tips onto an end, so use a disk at each end"
    return (
        f"the contact {gap.name} has no consistent motion: {held}, it would have to pull, and let go, it would sink "
        f"in. {advice}, or set holds = true"
    )


class Responses:
    """What a unit force on each row of some contacts does, while other `rows` hold.

    `signs` has the generalised force of each typed sign, which need not lie along its row.
    """

    def __init__(
        self, workspace: Workspace, state: Floats, rows: Flags, contacts: Contacts, signs: Mapping[Friction, Floats]
    ) -> None:
        system, n = workspace.system, workspace.n
        self.workspace, self.contacts = workspace, contacts
        self.frictions = [*contacts.still, *(each for each in contacts.sliding if not each.is_sign)]
        self.rows = [i for gap in contacts.gaps for i in (gap.row, *gap.others)]
        self.rows += [i for friction in self.frictions for i in friction.rows]
        _, drifts, entries = workspace.linearise(state)
        self.J = J = gradients(workspace, entries, self.rows)
        self.velocities: Floats = J @ state[system.V] + drifts[self.rows]
        pushes, multipliers = J.copy(), -np.ones(len(J))
        self.factors = bordered_mass(workspace, state, rows, entries=entries)[0]
        self.capacities: dict[Friction, float] = {}
        for friction, force in signs.items():
            (place,) = self.places(friction.rows)
            # A sign that has no force here, or whose force helps its slip, can hold nothing.
            capacity = self.capacities[friction] = max(0.0, self._multiple(force, J[place]))
            pushes[place] = force / capacity if capacity else J[place]
            multipliers[place] = -1 / capacity if capacity else 0.0
        self.changes = np.zeros((system.state_size, len(J)))  # to a state's accelerations and multipliers
        for place, push in enumerate(pushes):
            response = self.factors.solve(np.concatenate([push, np.zeros(workspace.m)]))
            response[n + self.rows[place]] = multipliers[place]
            self.changes[system.A, place] = response[:n]
            self.changes[system.MULTIPLIERS, place][: workspace.m] = response[n:]
        self.matrix = J @ self.changes[system.A]
        self.rigid = self.matrix.diagonal() < _RIGID * (J * J).sum(axis=1)
        if self.rigid.any():
            self.matrix[self.rigid], self.matrix[:, self.rigid] = 0.0, 0.0

    def _multiple(self, force: Floats, gradient: Floats) -> float:
        """A force as a multiple of a row's gradient, judged by what each does to that row.

        In basic coordinates the two may also differ by forces that the joints take up, and those must not count.
        """
        motion = self.factors.solve(np.concatenate([gradient, np.zeros(self.workspace.m)]))[: len(gradient)]
        if not gradient @ motion > _RIGID * (gradient @ gradient):
            motion = gradient
        return float(force @ motion / (gradient @ motion + TINY))

    def places(self, rows: Sequence[int]) -> list[int]:
        return [self.rows.index(row) for row in rows]

    def cones(
        self, state: Floats, forces: Floats, values: Values | None = None, jump: Floats | None = None
    ) -> list[Cone]:
        """For each friction. `forces` are those that the state holds, or the impulses that a `jump` from it holds."""
        workspace, system = self.workspace, self.workspace.system
        changes = self.changes if jump is None else np.column_stack([self.changes, jump])
        cones = []
        for friction in self.frictions:
            places = self.places(friction.rows)
            if friction.is_sign:
                cones.append(Cone(places, np.array([self.capacities[friction]]), np.zeros((1, len(self.rows)))))
                continue
            factor = workspace.constants([friction.coefficient])[0] * system.size / system.forces.unit
            normal, gain = normal_forces(workspace, friction, state, changes, values)
            if jump is not None:
                normal, gain = gain[:, -1], gain[:, :-1]
            cones.append(Cone(places, factor * (normal - gain @ forces), factor * gain, self._direction(friction)))
        return cones

    def _direction(self, friction: Friction) -> Floats | None:
        if friction not in self.contacts.sliding:
            return None
        if len(friction.rows) == 1:
            return np.array([self.contacts.sliding[friction]])
        slip = self.velocities[self.places(friction.rows)]
        direction: Floats = slip / (np.linalg.norm(slip) + TINY)
        return direction

    def problem(self, free: Floats, cones: list[Cone], least: float = 0.0) -> Problem:
        gaps = self.contacts.gaps
        grips = [self.places(gap.others) for gap in gaps]
        return Problem(self.matrix, free, self.places([gap.row for gap in gaps]), grips, cones, least)
