"""Reads force elements. Each kind reads its own keys; this gives it values, positions, points and bodies."""

from collections.abc import Collection, Iterable
from copy import copy
from functools import partial
from typing import Any

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import IDENTITY, Rotation, Vector
from linkwright.dimensions import Dimension
from linkwright.errors import listing, suggest
from linkwright.forces.base import ForceElement
from linkwright.forces.keys import CommonFields
from linkwright.forces.measures import FORCE_ORDER, Measure
from linkwright.joints.base import Joint
from linkwright.model.reading.joints import any_vector
from linkwright.model.reading.keys import TableReader
from linkwright.model.reading.masses import carrier
from linkwright.model.section import Section
from linkwright.model.values.scope import Scope
from linkwright.readings import RELEASES, Assumption, Edit, Reading


class Reader(TableReader):
    """One element's table, as a `forces.keys.ForceReader`. Making it puts the element's quantities in the scope."""

    def __init__(
        self,
        kind: type[ForceElement],
        name: str,
        spec: Section,
        bodies: Collection[str],
        joints: Collection[Joint],
        scope: Scope,
    ) -> None:
        super().__init__(f"{kind.section}.{name}", spec, scope)
        self.kind, self.name, self._bodies, self._joints = kind, name, bodies, joints
        self.positions: dict[str, Measure] = {}  # those that have been read, by their keys
        self._declared = {**kind.declare(self), "power": dim.POWER}
        speeds = {name: (each, 1) for name, each in self._declared.items() if name in kind.speed_names}
        forces = {name: (each, FORCE_ORDER) for name, each in self._declared.items() if name not in speeds}
        scope.offer(kind.kind, (name,), forces, yielding=kind.details)
        scope.offer("speed", (name,), speeds)

    def element(self) -> ForceElement:
        element = self.kind.read(self)
        for each in element.companions:
            effort = dim.ENERGY.per(each.positions[0].dimension)
            self._scope.offer(
                each.kind, (each.name,), {"effort": (effort, FORCE_ORDER), "power": (dim.POWER, FORCE_ORDER)}
            )
        return element

    def within(self, key: str) -> "Reader":
        inner, table = copy(self), self.raw(key)
        TableReader.__init__(inner, self._where(key), table, self._scope)
        return inner

    def _typed(self, key: str) -> Any:
        return self.raw(key) if self.has(key) else 0

    def common(self) -> CommonFields:
        return {"name": self.name, "quantities": tuple(self._declared)}

    def value(self, key: str, dimension: Dimension, raw: Any = None, order: int | None = None) -> Scalar:
        return self._scope.value(self._where(key), self._typed(key) if raw is None else raw, dimension, order)

    def positive(self, key: str, dimension: Dimension, zero: bool = False) -> Scalar:
        return self._scope.positive(self._where(key), self._typed(key), dimension, zero)

    def vector(self, key: str, dimension: Dimension, order: int | None = None) -> Vector:
        return self._scope.vector(self._where(key), self.raw(key), dimension, order)

    def direction(self, key: str, order: int | None = None) -> Vector:
        vector = any_vector(self._where(key), self.raw(key), self._scope, order)
        if all(ex.value_of(x) == 0 for x in vector):
            raise self.error("a direction cannot be zero.", key)
        return vector

    def position(self, key: str) -> Measure:
        if key not in self.positions:
            self.positions[key] = self._scope.measure(self._where(key), self.raw(key))
        return self.positions[key]

    def body(self, key: str) -> str | None:
        name: str | None = self.raw(key)
        if name is not None and name in self._scope.frames:
            raise self.error(f"'{name}' is a frame. Name its body: {key} = \"{self._scope.frames[name][0]}\".", key)
        if name is not None and name not in self._bodies:
            raise self.error(f"there is no body '{name}'. {suggest(name, self._bodies)}", key)
        return name

    def frame(self, key: str) -> tuple[str | None, Rotation]:
        name, frames = self.raw(key), self._scope.frames
        if name is not None and name not in frames and name not in self._bodies:
            raise self.error(
                f"there is no body '{name}', nor such a frame. {suggest(name, [*self._bodies, *frames])}", key
            )
        return frames.get(name, (name, IDENTITY))

    def point(self, key: str, body: str | None = None) -> str:
        name: str = self.raw(key)
        owners = self._scope.points
        if name not in owners:
            raise self.error(f"no body has a point '{name}'. {suggest(name, owners)}", key)
        if body is not None and body not in owners[name]:
            raise self.error(f"'{name}' is a point of {listing(owners[name])}, not of {body}.")
        return name

    def carrier(self, points: Iterable[str]) -> str | None:
        where, naming = f"{self.kind.section}.{self.name}", partial(Edit, key=(self.kind.section, self.name, "body"))
        return next(filter(None, (carrier(where, point, self._joints, self._scope, naming) for point in points)), None)

    def assume(self, kind: str, message: str, former: tuple[str, str, Any] | None = None) -> None:
        reading = former and Reading(former[0], (Edit(former[2], (self.kind.section, self.name, former[1])),), RELEASES)
        self._scope.assumed.append(Assumption(kind, f"{self.kind.section}.{self.name}", message, former=reading))
