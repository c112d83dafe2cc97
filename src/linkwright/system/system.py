"""A mechanism's unknowns, constraints and forces. `builder.build_system` makes it, and it never changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from linkwright.algebra.calculus import Rates
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import Choices, Vector
from linkwright.collector import collector_paused
from linkwright.joints.equations import JointEquations
from linkwright.kernel.layout import Flags
from linkwright.model.parts import GROUND, Mechanism
from linkwright.system.compile.function import Function
from linkwright.system.coordinates import CONSTRAINTS, Constraint
from linkwright.system.forces import Forces
from linkwright.system.frames import BodyFrame, GroundFrame
from linkwright.system.geometry import Geometry
from linkwright.system.inertia import Inertia
from linkwright.system.quantities import Quantities
from linkwright.system.work import Work

__all__ = ["CONSTRAINTS", "System"]
Made = TypeVar("Made")
LAST_PIVOT = 2.0**-10  # weighs an equation with two roots, so that a known motion decides the force wherever it can


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class System:
    """One serves a mechanism, whatever the values of its parameters, and any number of calls and threads."""

    mechanism: Mechanism
    geometry: Geometry
    forces: Forces
    work: Work
    quantities: Quantities

    q: tuple[Expr, ...]  # each one's data is (what it belongs to, its name)
    sketch: tuple[Scalar, ...]  # of q
    rows: tuple[Constraint, ...]
    angles: tuple[Expr, ...]
    multipliers: tuple[Expr, ...]  # of the rows, and then the force variables

    # A state is q, its velocities and accelerations, time, the angles, the multipliers and a tangent.
    state_rows: dict[Expr, int]
    state_size: int
    Q: slice
    V: slice
    A: slice
    T: slice
    ANGLES: slice
    MULTIPLIERS: slice
    TANGENT: slice

    _built: dict[Any, Any] = field(default_factory=dict, init=False)

    # What its geometry has.

    @property
    def spatial(self) -> bool:
        return self.mechanism.spatial

    @property
    def forces_follow_loads(self) -> bool:
        """Whether a joint has a force that grows with its load either way, as a gear's radial force does."""
        return any(equations.forces for equations in self.joint_equations.values())

    @property
    def size(self) -> float:
        return self.geometry.coordinates.size

    @property
    def origin(self) -> tuple[float, ...]:
        return self.geometry.coordinates.origin

    @property
    def reach(self) -> float:
        return self.geometry.coordinates.reach

    @property
    def choices(self) -> Choices:
        return self.geometry.coordinates.choices

    @property
    def owners(self) -> dict[str, list[str]]:
        return self.geometry.coordinates.owners

    @property
    def captures(self) -> Mapping[str, Sequence[tuple[Expr, Scalar]]]:
        return self.geometry.coordinates.captures

    @property
    def ground(self) -> BodyFrame | GroundFrame:
        return self.geometry.frames[GROUND]

    @property
    def moving(self) -> Mapping[str, BodyFrame]:
        return self.geometry.moving

    @property
    def inertias(self) -> Mapping[str, Inertia]:
        return self.forces.masses.inertias

    @property
    def joint_equations(self) -> Mapping[str, JointEquations]:
        return self.geometry.joint_equations

    @property
    def rates(self) -> Rates:
        return self.geometry.rates

    @property
    def tangent(self) -> Mapping[Expr | None, Expr]:
        return self.geometry.tangent

    def frame(self, body: str) -> BodyFrame | GroundFrame:
        return self.geometry.frames[body]

    def is_shared(self, point: str) -> bool:
        return self.geometry.coordinates.is_shared(point)

    def pin(self, point: str) -> Vector:
        return self.geometry.coordinates.pin(point)

    def rows_of(self, kind: str, name: str) -> list[int]:
        return list(self.geometry.coordinates.rows_of(kind, name))

    # What is built from it when first asked for.

    @property
    def equations(self) -> tuple[Scalar, ...]:
        """Of motion, one for each coordinate, then one for each force variable. Each equals zero."""
        return self.cached(_equations)

    def mask(self, *kinds: str, order: int | None = None) -> Flags:
        """Which rows are of these kinds (and order). The result is shared, so it is read-only."""
        return self.cached(_mask, kinds, order)

    def function(self, roots: Sequence[Scalar], fixed: Sequence[Expr] = ()) -> Function:
        return Function(self.rates.expand(roots), self.state_rows, fixed)

    def cached(self, make: Callable[..., Made], *args: Any) -> Made:
        """`make(self, *args)`, built once. Every later call shares the result, so it must hold no buffers."""
        key = (make, *args)
        if key not in self._built:
            with collector_paused():
                self._built.setdefault(key, make(self, *args))  # of two threads, the first wins
        result: Made = self._built[key]
        return result


def _mask(system: System, kinds: tuple[str, ...], order: int | None) -> Flags:
    mask = np.array([row.kind in kinds and order in (None, row.order) for row in system.rows], dtype=np.bool_)
    mask.flags.writeable = False
    return mask


def _equations(system: System) -> tuple[Scalar, ...]:
    forces = system.forces
    scale = system.size / forces.unit
    motion = [forces.gradient.get(q, 0.0) / forces.unit for q in system.q]
    readings = {unknown: unknown - scale * system.quantities.resolve(x) for unknown, x in forces.variables.items()}
    return *motion, *(LAST_PIVOT * x if unknown in forces.two_valued else x for unknown, x in readings.items())
