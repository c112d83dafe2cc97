"""A planar model in basic coordinates, and the terms of its equations at a state:

M q'' + J^T lambda = Q,    J q'' = c
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from linkwright.algebra.calculus import dot
from linkwright.algebra.expr import Scalar
from linkwright.algebra.rank import SOLVED, rank_of, singular_values
from linkwright.algebra.vectors import Choices, Vector
from linkwright.errors import ModelError, listing
from linkwright.model.model import Model
from linkwright.model.parts import GROUND, Body
from linkwright.model.reading.bodies import span
from linkwright.results.motion import Motion
from linkwright.serna.equations import applied, constraints
from linkwright.serna.jets import Jet
from linkwright.serna.links import Link
from linkwright.serna.pose import Pose
from linkwright.serna.scope import check_scope, refusal
from linkwright.serna.state import Floats, State
from linkwright.solver.dynamics.initial_state import initial_state
from linkwright.solver.output.sampling import expression


class Linkage:
    """`coordinates` names q, `M` is its constant mass matrix, and `links[name].masses` are the equivalent masses."""

    def __init__(self, model: Model) -> None:
        check_scope(model)
        self.started = initial_state(model)
        self.model, self.mechanism = self.started.workspace.model, self.started.workspace.mechanism
        system = self.started.workspace.system
        if clear := self.started.workspace.parts(system.mask("joint") & ~self.started.rows):
            raise refusal(f"contacts that are open, as {listing(clear)} is at the start")
        self.size = system.size
        self._numbers: dict[Scalar, float] = {}
        self._at_start: dict[tuple[str, str], Any] = {}
        self.owners: dict[str, list[str]] = {}
        for body in self.mechanism.bodies.values():
            for point in body.points:
                self.owners.setdefault(point, []).append(body.name)
        self.links = {name: self._link(body) for name, body in self.mechanism.bodies.items() if name != GROUND}
        self._lay_out()
        self.start = self._state(lambda keys: self.started.workspace.evaluate(keys, self.started.state))
        self._add_masses()

        rows = list(constraints(Pose(self, self.start)))
        self.rows = [name for name, _ in rows]  # the part that each constraint comes from
        self.on_velocities = np.array([row.order == 1 for _, row in rows], dtype=np.bool_)
        J = self.terms().J
        self.row_sizes = np.where(J.any(axis=1), np.linalg.norm(J, axis=1), 1.0)
        self.rank = rank_of(J / self.row_sizes[:, None], SOLVED)

    def number(self, constant: Scalar) -> float:
        if constant not in self._numbers:
            self._numbers[constant] = self.model.evaluate(constant)[0]
        return self._numbers[constant]

    def planar(self, vector: Vector) -> complex:
        return complex(self.number(vector[0]), self.number(vector[1]))

    def at_start(self, key: tuple[str, str], x: Jet) -> Any:
        """The value that x had at the start, which is the first pose that asks."""
        return self._at_start.setdefault(key, x.value)

    def _link(self, body: Body) -> Link:
        pins = [point for point in body.points if len(self.owners[point]) > 1]
        carrying = span({point: body.points[point] for point in [*pins, *body.points]}, Choices())[:2]
        points = {name: self.planar(place) for name, place in body.points.items()}
        turns = self.started.workspace.system.moving[body.name].turns
        if turns and len(carrying) == 1:  # a wheel or a slider gets a second point, on its own x axis
            carrying.append(f"{body.name}'")
            points[carrying[1]] = points[carrying[0]] + self.size
        inertia = self.number(body.mass), self.planar(body.center), self.number(body.inertia[2][2])
        return Link(body.name, points, list(dict.fromkeys([*carrying, *pins])), turns, *inertia)

    def _lay_out(self) -> None:
        """Number the copies of the basic points, and tie each to q or to the ground."""
        self.slots: list[tuple[str | None, str]] = [(name, p) for name, link in self.links.items() for p in link.basic]
        self.slots += [(None, point) for point, owners in self.owners.items() if len(owners) > 1]
        ground = {name: self.planar(place) for name, place in self.mechanism.bodies[GROUND].points.items()}
        self.points = list(dict.fromkeys(point for _, point in self.slots if point not in ground))
        if not self.points:
            raise refusal("a model whose points are all fixed to the ground")
        self.coordinates = [f"{point}.{axis}" for point in self.points for axis in "xy"]
        same = np.array([[point == other for other in self.points] for _, point in self.slots])
        self.copies = np.kron(same, np.eye(2))
        self.fixed = np.array([ground.get(point, 0) for _, point in self.slots], dtype=complex).view(float)
        self.slopes = np.kron(np.eye(len(self.slots)), [1, 1j])

    def _add_masses(self) -> None:
        pose, size = Pose(self, self.start), len(self.fixed)
        self.M_copies = np.zeros((size, size))
        for name, link in self.links.items():
            C = link.carriers @ np.array([pose.basic[name, point].slope for point in link.basic])
            self.M_copies += (C.conj().T @ link.masses.matrix @ C).real
        for point, mass in self.mechanism.masses.items():
            C = pose.named(point, self.mechanism.mass_bodies.get(point)).slope + np.zeros(size)
            self.M_copies += self.number(mass) * np.outer(C.conj(), C).real
        self.M = self.copies.T @ self.M_copies @ self.copies
        # Gravity acts on every mass as an acceleration of all the points would.
        self.weights = self.M_copies @ np.full(len(self.slots), self.planar(self.mechanism.gravity)).view(float)

    def state(self, motion: Motion, row: int) -> State:
        """The state at a row of a run of the same model."""
        if motion.kind != "simulate":
            raise ModelError("The state must come from a run of simulate, whose rows are in time.")
        if motion.model.mechanism is not self.mechanism or motion.model.values != self.model.values:
            raise ModelError("That motion is of another model. Make both from the same model object.")
        if not -len(motion) <= row < len(motion):
            raise ModelError(f"There is no row {row}: the motion has {len(motion)}.")
        return self._state(lambda keys: motion.source.values(keys)[:, row])

    def _state(self, read: Callable[[Sequence[Scalar]], Floats]) -> State:
        names, keys = self._state_keys
        values, n = read(keys), len(self.coordinates)
        t, *angles = values[2 * n :].tolist()
        return State(values[:n].copy(), values[n : 2 * n].copy(), t, dict(zip(names, angles)))

    @cached_property
    def _state_keys(self) -> tuple[list[str], list[Scalar]]:
        """The names of the angles, and the kernel's expressions for q, v, t and those angles."""
        workspace, system = self.started.workspace, self.started.workspace.system
        home = {point: link for link in self.links.values() for point in link.basic}
        q: list[Scalar] = []
        for point in self.points:
            frame, own = system.moving[home[point].name], home[point].points[point]
            q += (frame.named(point) if point in self.owners else frame.point((own.real, own.imag, 0.0)))[:2]
        names = [f"{name}.angle" for name, link in self.links.items() if link.turns]
        names += [f"{name}.angle" for name, joint in self.mechanism.joints.items() if joint.type == "revolute"]
        return names, [*q, *map(dot, q), *(expression(workspace, name) for name in ("t", *names))]

    def terms(self, state: State | None = None) -> Terms:
        """The terms of the equations at a state, or at the start."""
        return Terms(self, state or self.start)


class Terms:
    """g: the constraints' misfits. g_dot: those of their rates. J q'' = c is their second derivative. Q: the forces."""

    def __init__(self, linkage: Linkage, state: State) -> None:
        self.linkage, self.state, self.pose, self.M = linkage, state, Pose(linkage, state), linkage.M
        rows = [row for _, row in constraints(self.pose)]
        self.J_copies = np.zeros((len(rows), len(linkage.fixed)))
        for i, row in enumerate(rows):
            self.J_copies[i] = row.slope
        self.J = self.J_copies @ linkage.copies
        levels = [(0.0, row.value, -row.rate) if row.order else (row.value, row.rate, -row.curve) for row in rows]
        self.g, self.g_dot, self.c = np.array(levels).reshape(-1, 3).T

    @cached_property
    def Q_copies(self) -> Floats:
        Q: Floats = self.linkage.weights + sum((np.conj(force) * x.slope).real for x, force in applied(self.pose))
        return Q

    @cached_property
    def Q(self) -> Floats:
        return self.linkage.copies.T @ self.Q_copies

    @cached_property
    def unit_J(self) -> Floats:
        """J with rows of about unit size, whatever they measure."""
        return self.J / self.linkage.row_sizes[:, None]

    @cached_property
    def kept(self) -> NDArray[np.intp]:
        """The rows of J without the redundant ones."""
        if self.linkage.rank == len(self.J):
            return np.arange(len(self.J))
        return np.sort(qr(self.unit_J.T, mode="r", pivoting=True, check_finite=False)[1][: self.linkage.rank])

    @cached_property
    def clearance(self) -> float:
        """How far J is from losing rank: about 1 in an ordinary pose, and 0 in a singular one."""
        return float(singular_values(self.unit_J)[: self.linkage.rank].min(initial=1.0))
