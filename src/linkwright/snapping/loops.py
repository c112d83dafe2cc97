"""A mechanism's position constraints g(q, x) = 0, in its coordinates q and the changes x of its rounded numbers."""

import copy
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.arrays import largest
from linkwright.algebra.calculus import substitute
from linkwright.algebra.expr import Expr, Scalar
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.model import Model
from linkwright.precision import EPSILON
from linkwright.solver.kinematics.start import Plan
from linkwright.solver.projection import project
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.programs import jacobian

_SLACK = 10  # a misfit adds up the roundings of many numbers, some of them on a lever
_LARGEST_SLACK = 0.03  # beyond this, a misfit cannot be told from a motion


class Slopes:
    """Some expressions' gradients by the rounded numbers, as a dense matrix."""

    def __init__(self, workspace: Workspace, roots: Sequence[Scalar], unknowns: Sequence[Expr]) -> None:
        self._workspace = workspace
        self._pattern, entries = jacobian(roots, unknowns, ex.PARAMETER, highest=False)
        self._function = workspace.compiled(entries)

    def at(self, state: Floats) -> Floats:
        return self._pattern.dense(self._function.at(self._function.bind(self._workspace.values), state))


class LoopMisfit(NamedTuple):
    misfit: Floats  # g
    J: Floats  # its gradient by the coordinates


class Loops:
    """Lengths are in sizes of the mechanism. `slack` bounds the misfit that its rounding could cause."""

    def __init__(self, model: Model, rounding: float, size: float, unknowns: Sequence[Expr] = ()) -> None:
        self.workspace = workspace = Workspace(model)
        self.system, self.unknowns, self.n = workspace.system, unknowns, workspace.n
        self.slack = min(_SLACK * rounding * max(1.0, size / self.system.size), _LARGEST_SLACK)
        self.exact = 8 * EPSILON * self.system.reach  # what the kernel takes for no misfit at a change point
        self._plan = self.system.cached(Plan)
        self._whole = self
        self._choose(self._plan.closed)
        self._winds = any(ex.kinds_of(self.system.rows[i].value) & ex.WINDING for i in self.rows)
        self.set(np.zeros(len(unknowns)))

    def _choose(self, is_chosen: Flags) -> None:
        self.rows, pattern = np.flatnonzero(is_chosen), self.workspace.closure.J
        self._entries = np.flatnonzero(is_chosen[pattern.rows])
        self._places = np.searchsorted(self.rows, pattern.rows[self._entries]), pattern.columns[self._entries]

    def without(self, parts: Collection[str]) -> "Loops":
        """What is left if some parts are taken out."""
        if not parts:
            return self
        rest = copy.copy(self)
        rest._choose(self._plan.closed & np.array([row.name not in parts for row in self.system.rows]))
        return rest

    def set(self, changes: Floats) -> None:
        """Give the rounded numbers these changes, and draw the sketch with them."""
        workspace, system, plan = self.workspace, self.system, self._plan
        workspace.set(zip(self.unknowns, changes.tolist()))
        self.sketch = state = np.zeros(system.state_size)
        state[system.Q] = workspace.constants(system.sketch)
        state[system.ANGLES] = workspace.constants(plan.near)
        workspace.wind(state)
        self._capture("sketched", state)
        if plan.has_moves:
            project(workspace, state, plan.unwelded | system.mask("guide"), columns=plan.moves)
        if system.captures["assembled"]:
            self._capture("assembled", self._assembled())

    def _capture(self, when: str, state: Floats) -> None:
        if captures := self.system.captures[when]:
            settings, values = zip(*captures)
            self.workspace.set(zip(settings, self.workspace.evaluate(values, state).tolist()))

    def _assembled(self) -> Floats:
        state = self.sketch.copy()
        project(self.workspace, state, self._plan.unwelded | self.system.mask("guide"))
        return state

    def home(self) -> Floats:
        """The pose nearest the sketch, with its loops closed as well as they can be."""
        return self.sketch if self.is_drawn() else self._assembled()

    def is_drawn(self) -> bool:
        """Whether the sketch is a pose itself, as it is when all bodies take their shapes from it."""
        return largest(self.linearise(self.sketch).misfit) <= self.exact

    def moved(self, state: Floats, step: Floats) -> Floats:
        state = state.copy()
        state[: self.n] += step
        if self._winds:
            self.workspace.wind(state)
        return state

    def linearise(self, state: Floats) -> LoopMisfit:
        values, _, entries = self.workspace.linearise(state)
        J = np.zeros((len(self.rows), self.n))
        J[self._places] = entries[self._entries]
        return LoopMisfit(values[self.rows], J)

    def by_numbers(self, state: Floats) -> Floats:
        """The gradient of g."""
        if not self.unknowns:
            return np.empty((len(self.rows), 0))
        return self._whole._slopes.at(state)[self._whole.rows.searchsorted(self.rows)]

    @cached_property
    def _slopes(self) -> Slopes:
        """A weld or a thread holds what it finds in the sketch, so that changes with the numbers too."""
        system = self.system
        captures = [pair for pairs in system.captures.values() for pair in pairs]
        held = substitute([value for _, value in captures], dict(zip(system.q, system.sketch)))
        rows = substitute([system.rows[i].value for i in self.rows], {pair[0]: x for pair, x in zip(captures, held)})
        return Slopes(self.workspace, rows, self.unknowns)

    @cached_property
    def sketch_slopes(self) -> Slopes:
        return Slopes(self.workspace, self.system.sketch, self.unknowns)

    def parts(self, stresses: Floats) -> list[str]:
        """The parts that carry some self-stresses, which are the columns."""
        share = np.linalg.norm(stresses, axis=1)
        redundant_constraints = np.zeros(self.workspace.m, np.bool_)
        redundant_constraints[self.rows] = share > 0.02 * share.max()
        names = self.workspace.parts(redundant_constraints)
        return [name for name in self.system.moving if name in names] or names
