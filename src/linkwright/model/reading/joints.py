"""Reads joints. Each type reads its own keys; this gives it values, points and directions in its bodies' frames."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from linkwright import dimensions as dim
from linkwright import hooks
from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.curves import Curve, fix
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import Rotation, Vector
from linkwright.dimensions import Dimension
from linkwright.errors import ModelError, listing, suggest
from linkwright.joints import JOINT_TYPES
from linkwright.joints.base import Joint
from linkwright.joints.keys import OF_ANY_JOINT, CommonFields, Linkage
from linkwright.joints.motions import Move, follow
from linkwright.model.frames import place_on, read_turn
from linkwright.model.joint_schema import JointSpec
from linkwright.model.parts import GROUND, Body, Mechanism
from linkwright.model.reading.bodies import Placer
from linkwright.model.reading.keys import TableReader
from linkwright.model.reading.moves import read_move
from linkwright.model.schema import ModelSpec
from linkwright.model.values.places import Unclear
from linkwright.model.values.scope import Scope, under

Variant = Callable[[str, str], Mechanism]  # the file without one key of its joints, and with parameters given as JSON
_CLEARLY = 4  # times as near to one curve as to another
_ROUGHLY_ALIGNED = math.radians(20)  # a sketch may be off by this much; more means that another axis is meant


def check_keys(name: str, spec: JointSpec, model: ModelSpec, spatial: bool) -> None:
    where = f"joints.{name}"
    if spec.type not in JOINT_TYPES:
        raise ModelError.at(where, f"unknown type '{spec.type}'. {suggest(spec.type, JOINT_TYPES)}", value="type")
    kind = JOINT_TYPES[spec.type]
    if not (kind.in_space if spatial else kind.in_plane):
        raise ModelError.at(
            where, f"a {spec.type} joint needs a model whose points have {2 if spatial else 3} components."
        )
    if refused := spec.given & kind.refuses.keys():
        raise ModelError.at(where, kind.refuses[min(refused)], value=min(refused))
    own = [key.name for key in kind.all_keys()]
    if extra := spec.given - {"type", "bodies", *own, *(key.name for key in OF_ANY_JOINT)}:
        raise ModelError.at(
            where, f"a {spec.type} joint has no '{min(extra)}'. Its keys are {listing(own)}.", value=min(extra)
        )
    needed = (*kind.needs, *(kind.needs_in_space if spatial else ()))
    if missing := [key.name for key in needed if key.name not in spec.given]:
        raise ModelError.at(where, f"a {spec.type} joint needs {listing(repr(key) for key in missing)}.")
    for body in spec.bodies:
        if body != GROUND and body not in model.bodies:
            raise ModelError.at(
                f"{where}.bodies", f"there is no body '{body}'. {suggest(body, [GROUND, *model.bodies])}"
            )
    if spec.bodies[0] == spec.bodies[1]:
        raise ModelError.at(f"{where}.bodies", "a joint needs two different bodies.")


class Reader(TableReader):
    """One joint's table, as a `joints.keys.JointReader`. Only its moves are read before the bodies are placed."""

    def __init__(
        self, name: str, model: ModelSpec, folder: Path, start: Mapping[str, Any], scope: Scope, variant: Variant
    ) -> None:
        spec = model.joints[name]
        super().__init__(f"joints.{name}", spec, scope)
        self._file, self._variant = (model, folder), variant
        self.earlier: Sequence[Joint] = ()
        self._name, self._spec, self._start = name, spec, start
        self._kind = JOINT_TYPES[spec.type]
        self._bodies: Mapping[str, Body] = {}
        self._sketch: Mapping[str, Vector] = {}
        self._timed = 0  # moves that follow time
        self.moves: tuple[Move, ...] | None = self._kind.read_moves(self)

    def placers(self) -> dict[str, Placer]:
        """How the second body's frame follows from the first's, if the joint says."""
        if self.moves is None:
            return {}
        first, second = self._spec.bodies
        return {second: (first, partial(follow, self.moves, [move.amount for move in self.moves]))}

    @property
    def is_read_last(self) -> bool:
        return self._kind.is_read_last

    def joint(self, bodies: Mapping[str, Body], sketch: Mapping[str, Vector], earlier: Sequence[Joint] = ()) -> Joint:
        self._bodies, self._sketch, self.earlier = bodies, sketch, earlier
        return self._kind.read(self)

    @property
    def bodies(self) -> Mapping[str, Body]:
        return self._bodies

    def linkage(self, key: str) -> Linkage:
        spec, folder = self._file
        found: Linkage = hooks.follower_linkage(spec, folder, self._name, key, self._scope)
        return found

    def with_parameters(self, key: str) -> tuple[Joint, Mapping[str, Body]]:
        values, known = self.raw(key), self._file[0].parameters
        if not isinstance(values, dict):
            raise self.error('give a table of parameters and their values, such as { roller = "10 mm" }.', key)
        if unknown := [name for name in values if name not in known]:
            raise self.error(f"there is no parameter '{unknown[0]}'. {suggest(unknown[0], known)}", key)
        fix([self._scope.names[name].value for name in known if name not in values], self.choices)
        with under(self._where(key)):
            mechanism = self._variant(key, json.dumps(values))
        return mechanism.joints[self._name], mechanism.bodies

    # Values.

    def value(self, key: str, dimension: Dimension, raw: Any = None) -> Scalar:
        return self._scope.value(self._where(key), self.raw(key) if raw is None else raw, dimension)

    def positive(self, key: str, dimension: Dimension, zero: bool = False, raw: Any = None) -> Scalar:
        return self._scope.positive(self._where(key), self.raw(key) if raw is None else raw, dimension, zero)

    def move(self, key: str, text: str, turns: bool, axis: int) -> Move:
        try:
            move = read_move(self._where(key), text, Move(turns, axis, 0.0, None), self._start, self._scope)
        except Unclear as error:
            typed = f"{'r' * turns}{'xyz'[axis]}({text})".replace(" ", "").lower()
            for whole in self.raw(key):
                if whole.replace(" ", "").lower() == typed:
                    error.find_in(whole, self._where(key))
            raise
        if move.law is None:
            return move
        self._timed += 1
        return move._replace(name=f"{self._name}.{self._timed}", bound=True)

    # Points and directions.

    @property
    def _first(self) -> Body:
        return self._bodies[self._spec.bodies[0]]

    @property
    def _second(self) -> Body:
        return self._bodies[self._spec.bodies[1]]

    @property
    def keeps_to_plane(self) -> bool:
        return not self.spatial or all(body.planar or body.name == GROUND for body in (self._first, self._second))

    def common(self, at: str | None = None) -> CommonFields:
        first, second = self._first, self._second
        shared = tuple(point for point in second.points if point in first.points)
        if at is None and self.has("at"):
            at = self.raw("at")
            place_on(second, self._where("at"), at, self._scope)
            if self._kind.shares_point and at not in shared:
                raise self.error(f"both bodies must have this point. Add '{at}' to those of {first.name}.", "at")
        at = at or next(iter([*shared, *second.points]), None)
        return CommonFields(
            name=self._name, first=first.name, second=second.name, at=at, shared=shared, zero=self._zero
        )

    @property
    def _zero(self) -> Rotation | None:
        if not self.has("zero"):
            return None
        if not self.spatial or self.has("axis2"):
            reason = "it decides axis2 too, so give only one of them" if self.spatial else "this is for joints in space"
            raise self.error(f"{reason}.", "zero")
        return read_turn(self._where("zero"), self.raw("zero"), self._scope)

    def refuse_pin(self, key: str, point: str) -> None:
        if point in self._first.points and point in self._second.points:
            raise self.error(f"both bodies name '{point}', which pins them. Remove it from {self._first.name}.", key)

    def point_pair(self, key: str) -> tuple[str, str]:
        one, other = self.raw(key)
        place_on(self._first, self._where(key), one, self._scope)
        place_on(self._second, self._where(key), other, self._scope)
        return one, other

    def sketched(self, point: str) -> Vector:
        return self._sketch[point]

    def sketched_on_first(self, point: str) -> Vector:
        return self.sketched_on(self._first.name, point)

    def sketched_on(self, body: str, point: str) -> Vector:
        if body == GROUND:
            return self._sketch[point]
        base, own = next(iter(self._bodies[body].points.items()))
        return vec.add(own, vec.unrotate(self._bodies[body].sketched, vec.sub(self._sketch[point], self._sketch[base])))

    def curve(self, key: str, follower: str | None = None) -> Curve:
        name, scope = self.raw(key), self._scope
        with under(self._where(key), name):
            edge = scope.curve(name, as_outline=True)
            if follower is None or not (holes := scope.cutouts[name]):
                return scope.curve(name)
            # A follower between the edge and a hole could be in a groove, or on the inside of a ring.
            at = complex(*vec.values(self.sketched_on_first(follower))[:2])
            arms, *others = (curve.outline @ (1, 1j) - at for curve in (edge, *holes))
            is_outside = abs(np.angle(np.roll(arms, 1) * arms.conj()).sum()) < math.pi
            is_on = _CLEARLY * abs(arms).min() < min(abs(each).min() for each in others)
            return scope.curve(name, as_outline=is_outside or is_on)

    def show(self, value: float, dimension: Dimension) -> str:
        return self._scope.units.show(value, dimension)

    def place(self, key: str) -> tuple[Vector, str | None]:
        raw = self.raw(key)
        return place_on(self._first, self._where(key), raw, self._scope), raw if isinstance(raw, str) else None

    def direction(self, key: str, toward_at: bool = False) -> Vector:
        first, second = self._first, self._second
        if toward_at and first.drawn and second.drawn:
            # A strut's axis runs from one ball to the other, though the second is not a point of the barrel.
            at = self.raw("at")
            first = replace(first, points={at: second.points[at]} | first.points)
        return direction_on(first, self._where(key), self.raw(key), self._scope)

    def second_direction(self, key: str) -> Vector:
        return direction_on(self._second, self._where(key), self.raw(key), self._scope)

    def aligned_direction(self, key: str, axis: Vector) -> Vector:
        if zero := self._zero:
            return vec.unrotate(zero, axis)
        if self.has(key):
            return self.second_direction(key)
        first, second = self._first, self._second
        sketched = vec.rotate(first.sketched, axis)
        if second.drawn:
            return sketched
        cosine = vec.inner(sketched, vec.rotate(second.sketched, axis))
        if not self.choices.is_positive(cosine - math.cos(_ROUGHLY_ALIGNED)):
            angle = math.degrees(math.acos(max(-1.0, ex.value_of(cosine))))
            raise self.error(
                f"in the sketch, this axis of {first.name} and the same components in {second.name}'s own frame "
                f"are {angle:.0f} degrees apart. Give {key}, the direction in {second.name}'s frame that it lies along."
            )
        return axis


def direction_on(body: Body, where: str, raw: Any, scope: Scope) -> Vector:
    """A unit vector in a body's frame, from its components or from two of the body's points."""
    if isinstance(raw, list | tuple) and len(raw) == 2 and all(isinstance(p, str) and p in scope.points for p in raw):
        vector = vec.sub(place_on(body, where, raw[1], scope), place_on(body, where, raw[0], scope))
    else:
        vector = any_vector(where, raw, scope)
    if not scope.choices.is_positive(vec.inner(vector, vector)):
        with under(where, raw):
            raise ModelError("a direction cannot be zero")
    return vec.unit(vector)


def any_vector(where: str, raw: Any, scope: Scope, order: int | None = None) -> Vector:
    """A vector of which only the direction matters, so that it may be of numbers or of lengths."""
    with under(where, raw):
        parts = [scope.term(part) for part in raw] if isinstance(raw, list | tuple) else []
    dimension = next((part.dimension for part in parts if not part.is_bare), dim.NUMBER)
    if dimension != dim.NUMBER:
        return scope.vector(where, raw, dimension, order)
    with scope.units.ignoring_uses():  # it says nothing of what its bare parameters are
        return scope.vector(where, raw, dimension, order)
