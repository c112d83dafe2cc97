"""What exact geometry must meet: loops that close at a pose, a pose that is singular, and parallel directions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from linkwright.algebra import vectors as vec
from linkwright.algebra.arrays import largest
from linkwright.algebra.expr import Scalar
from linkwright.algebra.rank import EXACT, null_spaces, split
from linkwright.algebra.vectors import Vector
from linkwright.errors import listing
from linkwright.kernel.layout import Floats
from linkwright.precision import DEPENDENT
from linkwright.snapping.loops import Loops, Slopes

_DIFFERENCE = 1e-5  # the step of a central difference. Most rows are quadratic, and for them it is exact
_IN_MISFITS, _MOST_ERROR = 10.0, 0.02  # the error of gradients at a pose that is not yet exact, and the most of that
_NEWTON_STEPS, _UNSTEADY = 15, 4  # the first few need not gain, since they sort out which loop is the singular one
_LONGEST = 0.5  # a longer step toward a singular pose is beyond what a linear model can tell


class Linear(NamedTuple):
    """misfit + by_pose dq + by_numbers dx = 0, where only `rank` directions of dq count."""

    misfit: Floats
    by_pose: Floats
    by_numbers: Floats
    rank: int | None = None  # None leaves it to the singular values


class Eliminated:
    """The same equations with the pose taken out: `misfit` is the part that no change of pose can take up."""

    def __init__(self, linear: Linear) -> None:
        error = min(max(_IN_MISFITS * largest(linear.misfit), DEPENDENT), _MOST_ERROR)
        self._by_pose = split(linear.by_pose, error if linear.rank is None else EXACT, most=linear.rank)
        U, self._linear = self._by_pose.columns, linear
        self.misfit = linear.misfit - U @ (U.T @ linear.misfit)
        self.by_numbers = linear.by_numbers - U @ (U.T @ linear.by_numbers)

    def step(self, change: Floats) -> Floats:
        """The change of pose that goes with a change of the numbers."""
        return -self._by_pose.solve(self._linear.misfit + self._linear.by_numbers @ change)


class Condition(Protocol):
    def linearise(self, loops: Loops) -> Linear: ...

    def moved(self, loops: Loops, step: Floats) -> Condition: ...

    def clause(self, loops: Loops) -> str:
        """What is so, once it is met."""


@dataclass(frozen=True)
class Closed:
    """The loops close at a pose, where J has this rank."""

    state: Floats
    rank: int
    without: frozenset[str] = frozenset()  # parts that do not count

    def linearise(self, loops: Loops) -> Linear:
        loops = loops.without(self.without)
        return Linear(*loops.linearise(self.state), loops.by_numbers(self.state), self.rank)

    def moved(self, loops: Loops, step: Floats) -> Closed:
        return replace(self, state=loops.moved(self.state, step))

    def clause(self, loops: Loops) -> str:
        verb = "can move" if self.rank < loops.n else "can be assembled"
        return f"{listing(self.parts(loops), 6)} {verb}"

    def parts(self, loops: Loops) -> list[str]:
        loops = loops.without(self.without)
        return loops.parts(null_spaces(loops.linearise(self.state).J, self.rank)[0])

    def settled(self, loops: Loops) -> tuple[Closed, float]:
        """The pose nearby that comes nearest to this with the numbers as they are, and its misfit."""
        pose = self
        still = np.zeros(len(loops.unknowns))
        before = np.inf
        for count in range(_NEWTON_STEPS):
            linear = pose.linearise(loops)
            misfit = largest(linear.misfit)
            if not np.isfinite(misfit + linear.by_pose.sum()):
                return pose, np.inf
            if misfit <= loops.exact or (misfit > 0.9 * before and (count > _UNSTEADY or misfit < loops.slack)):
                break
            step, before = Eliminated(linear).step(still), misfit
            if largest(step) > _LONGEST:
                break
            pose = pose.moved(loops, step)
        return pose, misfit


@dataclass(frozen=True)
class Singular(Closed):
    """The loops close at a pose where J has only this rank: U^T J V = 0, for its last singular vectors U and V."""

    is_sketch: bool = False  # and that pose is the sketch itself

    def linearise(self, loops: Loops) -> Linear:
        loops = loops.without(self.without)
        g, J = loops.linearise(self.state)
        stresses, motions = (each.T for each in null_spaces(J, self.rank))
        misfit, by_pose, by_numbers = [g], [J], [loops.by_numbers(self.state)]
        for motion in motions:  # second derivatives commute, so J v changes with q as J does along v
            ahead, behind = (loops.moved(self.state, h * motion) for h in (_DIFFERENCE, -_DIFFERENCE))
            weights = stresses / (2 * _DIFFERENCE)
            misfit.append(stresses @ J @ motion)
            by_pose.append(weights @ (loops.linearise(ahead).J - loops.linearise(behind).J))
            by_numbers.append(weights @ (loops.by_numbers(ahead) - loops.by_numbers(behind)))
        if self.is_sketch:
            misfit.append((self.state - loops.sketch)[: loops.n])
            by_pose.append(np.eye(loops.n))
            by_numbers.append(-loops.sketch_slopes.at(self.state) if loops.unknowns else np.empty((loops.n, 0)))
        return Linear(np.concatenate(misfit), np.vstack(by_pose), np.vstack(by_numbers))

    def clause(self, loops: Loops) -> str:
        return f"{listing(self.parts(loops), 6)} {'start at' if self.is_sketch else 'pass through'} a change point"


class Shaped:
    """Some expressions in the sketch's numbers are zero, whatever the pose."""

    def __init__(self, loops: Loops, rows: Sequence[Scalar], clause: str) -> None:
        self._rows = list(rows)
        self._slopes = Slopes(loops.workspace, self._rows, loops.unknowns)
        self._clause = clause

    def linearise(self, loops: Loops) -> Linear:
        misfit = loops.workspace.constants(self._rows)
        return Linear(misfit, np.empty((len(misfit), 0)), self._slopes.at(loops.sketch))

    def moved(self, loops: Loops, step: Floats) -> Shaped:
        return self

    def clause(self, loops: Loops) -> str:
        return self._clause


def parallel(loops: Loops, directions: Sequence[Vector], clause: str) -> Shaped:
    """Some directions in the sketch are parallel to the first."""
    return Shaped(loops, [x for other in directions[1:] for x in vec.cross(directions[0], other)], clause)
