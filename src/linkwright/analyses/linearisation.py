"""The equations of motion, linearised exactly about a state.

A small change that keeps to the constraints has coordinates x: one for each independent position, then one for each
independent speed. Time is frozen at zero, except that drives may move at constant rates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import derivatives, dot, substitute
from linkwright.algebra.expr import Scalar
from linkwright.analyses.instance import DEPENDENT, Instance
from linkwright.kernel.layout import Flags, Floats, Integers
from linkwright.system.friction import Friction
from linkwright.system.function import Function, Values
from linkwright.system.sparse import scattered
from linkwright.system.system import CONSTRAINTS, System

_BLOCK = 256  # changes that are evaluated together


class Differential:
    """Expressions at t = 0, and their exact changes as the coordinates, their rates and the multipliers change."""

    def __init__(self, system: System, expressions: Sequence[Scalar]) -> None:
        roots = system.rates.expand(substitute(expressions, {ex.t: 0.0}))
        changes = {node: ex.leaf(ex.COORDINATE, "change") for node in system.state_rows}
        rows = system.state_rows | {changes[node]: system.state_size + i for node, i in system.state_rows.items()}
        self.size, self.values = system.state_size, Function(roots, system.state_rows)
        self.velocities = system.V
        self.changes = Function(derivatives(roots, ex.COORDINATE | ex.MULTIPLIER, changes.__getitem__), rows)

    def at(self, values: Values, state: Floats) -> Floats:
        return self.values.at(self.values.bind(values), state)

    def along(self, values: Values, state: Floats, places: Integers, changes: Floats | None = None) -> Floats:
        """A column for each column of `changes` to some places in the state. By default, for each place alone."""
        count = len(places) if changes is None else changes.shape[1]
        tape, out = self.changes.bind(values), np.empty((len(self.changes.results), count))
        for start in range(0, count, _BLOCK):
            width = min(_BLOCK, count - start)
            inputs = np.zeros((2 * self.size, width))
            inputs[: self.size] = state[:, None]
            block = slice(start, start + width)
            inputs[self.size + places] = np.eye(count, width, -start) if changes is None else changes[:, block]
            out[:, block] = self.changes.over(tape, inputs)
            if np.isnan(out[:, block]).any():  # drag such as vx * sqrt(vx^2 + vy^2) has its slope at rest as a limit
                inputs[self.velocities] += 1e-100 * scattered(len(state))[self.velocities, None]
                limit = self.changes.over(tape, inputs)
                out[:, block] = np.where(abs(limit) < 1e30, limit, np.nan)
        return out


class Bounds(NamedTuple):
    """The rows that hold: the value of each position row, and the rate of each. Also the frictions that slide."""

    rows: Flags
    aims: Floats
    rates: Floats
    sliding: frozenset[tuple[Friction, float]] = frozenset()  # each with its way


def _levels(system: System) -> tuple[Differential, Differential]:
    """The rows as equations in the velocities; and in the accelerations, after the equations of motion."""
    can_hold = system.mask(*CONSTRAINTS, "drive", "spin", "stop")
    speeds = [(row.value if row.order else dot(row.value)) if on else 0.0 for row, on in zip(system.rows, can_hold)]
    return Differential(system, speeds), Differential(system, [*system.forces.equations, *map(dot, speeds)])


def _independent(rows: Floats) -> tuple[Integers, Floats]:
    """Which rows are independent, and an orthonormal basis of all that they allow."""
    Q, R, order = qr(rows.T, pivoting=True)
    rank = np.count_nonzero(abs(np.diag(R)) > DEPENDENT)
    return order[:rank], Q[:, rank:]


def gradients(instance: Instance, state: Floats) -> Floats:
    """J, as a dense matrix."""
    J, pattern = np.zeros((instance.m, instance.n)), instance.closure.J
    J[pattern.rows, pattern.columns] = instance.linearise(state)[2]
    return J


class Linearisation:
    """At a closed pose. Raises LinAlgError where the equations have no solution.

    `state` has the velocities brought onto the constraints, and the accelerations and multipliers that follow.
    `changes` has a column for each coordinate of x, and a last one for a second's move of the drives: the changes of
    q, q' and q''. The first `speeds` of the `positions` are in the directions that the mechanism can move in.
    `pace` is a typical rate, in 1/s. It is the unit of the speeds in x.
    """

    def __init__(self, instance: Instance, state: Floats, bounds: Bounds, least_pace: float = 0.0) -> None:
        system, n, J = instance.system, instance.n, gradients(instance, state)
        self.instance, self.bounds, self.state = instance, bounds, state.copy()
        self.values = values = instance.values | {friction.sliding: way for friction, way in bounds.sliding}
        if not np.isfinite(J[bounds.rows]).all():
            raise np.linalg.LinAlgError
        on_speeds = np.array([row.order > 0 for row in system.rows], dtype=np.bool_)
        closed, rolling = np.flatnonzero(bounds.rows & ~on_speeds), np.flatnonzero(bounds.rows & on_speeds)
        chosen, poses = _independent(J[closed])
        closed = closed[chosen]
        chosen, allowed = _independent(J[rolling] @ poses)
        self.kept = kept = np.concatenate([closed, rolling[chosen]])
        self.positions, self.speeds = poses.shape[1], allowed.shape[1]
        poses = poses @ np.hstack([allowed, _independent(allowed.T)[1]])

        speeds, dynamics = system.cached(_levels)
        inverse, places = np.linalg.pinv(J[kept], 0.0), np.arange(system.state_size)
        self.state[system.V] -= inverse @ (speeds.at(values, self.state) - bounds.rates)[kept]
        dq = np.column_stack([poses, np.zeros((n, self.speeds)), inverse @ (bounds.rates * ~on_speeds)[kept]])
        dv = -inverse @ speeds.along(values, self.state, places[system.Q], dq)[kept]
        dv[:, self.positions : -1] = poses[:, : self.speeds]

        count, multipliers = len(system.forces.equations), places[system.MULTIPLIERS]
        equations = np.concatenate([np.arange(count), count + kept])
        unknowns = np.concatenate([places[system.A], multipliers[kept], multipliers[instance.m :]])
        self.state[system.A] = self.state[system.MULTIPLIERS] = 0.0
        for _ in range(30):
            matrix = dynamics.along(values, self.state, unknowns)[equations]
            change = np.linalg.solve(matrix, dynamics.at(values, self.state)[equations])
            self.state[unknowns] -= change
            # Only forces that read forces make it nonlinear.
            left = abs(change).max() if system.forces.readings or bounds.sliding else 0.0
            if left <= 1e-13 * abs(self.state[unknowns]).max():
                break
        if not left <= 1e-8 * abs(self.state[unknowns]).max():
            raise np.linalg.LinAlgError
        forcing = dynamics.along(values, self.state, places[: 2 * n], np.vstack([dq, dv]))[equations]
        da = -np.linalg.solve(matrix, forcing)[:n]
        self.changes = np.vstack([dq, dv, da])
        if not np.isfinite(self.changes).all() or not np.isfinite(self.state).all():
            raise np.linalg.LinAlgError

        gravity = instance.constants(instance.mechanism.gravity) / system.size
        loads = np.concatenate([self.state[unknowns], da[:, : self.positions].ravel(), gravity])
        self.pace = float(max(np.sqrt(abs(loads).max()), abs(self.state[system.V]).max(), least_pace)) or 1.0
        self.changes[:, self.positions : -1] *= self.pace

    def slipping(self) -> frozenset[tuple[Friction, float]]:
        """The frictions that slide at this state, each with its way."""
        system = self.instance.system
        speeds = gradients(self.instance, self.state) @ self.state[system.V] + self.instance.linearise(self.state)[1]
        slips = {friction: speeds[list(friction.rows)] for friction in system.forces.frictions}
        return frozenset(
            (friction, float(np.sign(slip[0])) if len(slip) == 1 else 1.0)
            for friction, slip in slips.items()
            if abs(slip).max(initial=0.0) > 1e-9 * self.pace
        )
