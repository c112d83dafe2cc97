"""A model's file with the sketch of another branch.

The sketch does more than choose a branch. It shapes the bodies that only list their points, gives them their own axes,
and is the default for some keys of joints. Whatever would change with it is first written out. The new file is then
assembled, and is given out only if it is the same mechanism in the wanted pose.
"""

import dataclasses
import itertools
import math
import re
from typing import Any

import numpy as np
import tomlkit

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import Vector
from linkwright.analyses.branches.poses import Poses
from linkwright.errors import AnalysisError, LinkwrightError, listing
from linkwright.joints.base import Joint
from linkwright.kernel.layout import Floats
from linkwright.model.edits import spelt
from linkwright.model.model import Model
from linkwright.model.parts import GROUND
from linkwright.model.values.units import is_unit, parse_unit
from linkwright.precision import TOUCHING
from linkwright.solver.kinematics.assembly import assemble
from linkwright.solver.kinematics.mobility import mobility_of

_DIGITS = 14  # of the mechanism's size: a shape that is taken from the new sketch is the old one, to rounding
_POINTER = 0.125  # in sizes of the mechanism: how far from its body a point is put to show a direction
_AS_WANTED = 1e-6  # in sizes of the mechanism: a double root is assembled no more exactly
_WITH_UNIT = re.compile(r"\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?\s*([^\W\d]+)\s*")
# The keys of a planar body that mean the same however its own axes lie.
_WITHOUT_AXES = {"points", "mass", "inertia", "stiffness", "width", "thickness", "hole", "diameter", "wall"}
_WITHOUT_AXES |= {"material", "density", "modulus", "yield_strength", "layer"}


def sketched_at(model: Model, state: Floats) -> Model:
    """As little of the file is changed as will do."""
    fault = ""
    for every_point, pointers in ((False, False), (True, False), (True, True)):
        sketch = _Sketch(model, state, every_point, pointers)
        try:
            other = model.resketched(sketch.text())
            if not (fault := sketch.fault_of(other)):
                return other
        except LinkwrightError as error:
            fault = f"it would be refused: {str(error).rstrip('.')}"
    raise AnalysisError(f"This branch cannot be written as a sketch, since {fault}. Sketch it by hand.")


def _entry(table: Any, *keys: str) -> Any:
    """The file's own keys may be in any letter case, but a name that matches exactly comes first."""
    for key in keys:
        table = table[spelt(table, key)]
    return table


class _Sketch:
    """`every_point` also moves those that are where the first branch has them.

    `pointers` adds points to each turned body that has too few to show which way it faces.
    """

    def __init__(self, model: Model, state: Floats, every_point: bool, pointers: bool) -> None:
        assembly = assemble(model)
        self._workspace, self._state, self._start = assembly.workspace, state, assembly.state
        self._model, self._mechanism, self._system = model, assembly.workspace.mechanism, assembly.workspace.system
        self._pointers, self._count = pointers, 3 if self._system.spatial else 2
        self._document: Any = tomlkit.parse(model.to_toml())
        self._typed = _entry(self._document, "points").unwrap() if model.spec.points else {}
        self._snapped = {change.key[:depth] for change in model.snap.changes for depth in (2, 3)}
        self._spinning = {self._system.rows[spin.row].name for spin in mobility_of(model).spins}
        self._places = {}
        for point, sketched in self._mechanism.sketch.items():
            position = self._system.geometry.position(point)
            place = self._workspace.evaluate(position, state)
            before = self._numbers(sketched) if every_point else self._workspace.evaluate(position, self._start)
            has_moved = abs(place - before).max() > TOUCHING * self._system.size
            if ("points", point) in self._snapped or (has_moved and (every_point or point in self._typed)):
                self._places[point] = place
        self._moved = [
            name for name, body in self._mechanism.bodies.items() if not self._places.keys().isdisjoint(body.points)
        ]

    def text(self) -> str:
        for name in self._mechanism.bodies.keys() - {GROUND}:
            if name in self._moved and self._mechanism.bodies[name].drawn and self._needs_own_frame(name):
                self._write_shape(name)
        for name in self._system.moving if self._pointers else ():
            self._add_pointers(name)
        for joint in self._mechanism.joints.values():
            if self._pointers or joint.first in self._moved or joint.second in self._moved:
                self._write_axes(joint)
        for point, place in self._places.items():
            self._write_point(point, place)
        self._write_start()
        return tomlkit.dumps(self._document)

    def _numbers(self, constants: tuple[Scalar, ...]) -> Floats:
        return self._workspace.constants(constants)

    def _length(self, metres: float, like: Any = None) -> float | str:
        """In the unit that `like` was typed in."""
        typed = _WITH_UNIT.fullmatch(like) if isinstance(like, str) else None
        unit = typed[1] if typed and is_unit(typed[1]) else None
        size = parse_unit(unit)[0] if unit else self._model.units.length
        value = round(float(metres) / size, _DIGITS - 1 - math.floor(math.log10(self._system.size / size)))
        number = int(value) if value.is_integer() else value
        return f"{number} {unit}" if unit else number

    def _lengths(self, place: Floats) -> list[float | str]:
        return [self._length(x) for x in place[: self._count]]

    def _needs_own_frame(self, name: str) -> bool:
        """Whether anything is lost if the body takes its shape and its axes from the new sketch."""
        mechanism, given = self._mechanism, self._model.spec.bodies[name].given
        return (
            self._system.spatial
            or bool(given - _WITHOUT_AXES)
            or any(isinstance(x, Expr) for place in mechanism.bodies[name].points.values() for x in place)
            or any(name in (joint.first, joint.second) for joint in mechanism.joints.values())
            or any(name == load.frame for load in mechanism.loads.values())
        )

    def _write_shape(self, name: str) -> None:
        """Give a body the old sketch as its own-frame coordinates."""
        shape = tomlkit.inline_table()
        for point, place in self._mechanism.bodies[name].points.items():
            typed = self._typed.get(point)
            shape[point] = [
                typed[i] if typed and i < len(typed) and ("points", point, i) not in self._snapped else self._length(x)
                for i, x in enumerate(self._numbers(place)[: self._count])
            ]
        body = _entry(self._document, "bodies", name)
        body[spelt(body, "points")] = shape

    def _add_pointers(self, name: str) -> None:
        frame, body = self._system.moving[name], self._mechanism.bodies[name]
        table, given = _entry(self._document, "bodies", name), self._model.spec.bodies[name].given
        units = [x for unit in frame.units for x in unit]
        has_turned = np.ptp([self._workspace.evaluate(units, at) for at in (self._state, self._start)], axis=0)
        is_rod = "mass" in given and "inertia" not in given and len(body.points) > 1
        if not (has_turned > TOUCHING).any() or body.shape is not None or is_rod or "length" in given:
            return  # a further point would change what these mean
        if body.drawn:
            self._write_shape(name)
        if "mass" in given and "center" not in given:
            table["center"] = self._lengths(self._numbers(body.center))
        if "mass" in given and "inertia" not in given:
            table["inertia"] = 0
        for direction in self._open_directions(name):
            ahead = vec.add(frame.origin_B, vec.scale(_POINTER * self._system.size, direction))
            names = (f"{name}_{number}" for number in itertools.count(1))
            pointer = next(each for each in names if each not in self._mechanism.sketch and each not in self._places)
            _entry(table, "points")[pointer] = self._lengths(self._numbers(ahead))
            self._places[pointer] = self._workspace.evaluate(frame.point(ahead), self._state)

    def _open_directions(self, name: str) -> list[Vector]:
        """Those of a body that its points do not show. One that spins idly shows only the line of its spin."""
        frame = self._system.moving[name]
        if name not in self._spinning:
            return list(frame.basis[len(frame.arms) : len(frame.arms) + len(frame.units)])
        joints = [joint for joint in self._mechanism.joints.values() if name in (joint.first, joint.second)]
        axes = [getattr(joint, "axis" if name == joint.first else "axis2", None) for joint in joints]
        return [] if frame.arms else [axis for axis in axes if axis is not None][:1]

    def _write_axes(self, joint: Joint) -> None:
        """State the directions that were taken from the sketch."""
        table, spec = _entry(self._document, "joints", joint.name), self._model.spec.joints[joint.name]
        axis, axis2 = getattr(joint, "axis", None), getattr(joint, "axis2", None)
        if "axis" not in spec.given or axis is None:
            return
        named = [word for word in _entry(table, "axis").unwrap() if word in self._mechanism.sketch]
        if not self._mechanism.bodies[joint.first].points.keys() >= set(named):
            table[spelt(table, "axis")] = self._direction(axis)
        if axis2 is not None and not {"axis2", "zero"} & spec.given:
            is_same = np.allclose(self._numbers(axis), self._numbers(axis2), rtol=0, atol=TOUCHING)
            table["axis2"] = _entry(table, "axis").unwrap() if is_same and not named else self._direction(axis2)

    def _direction(self, axis: tuple[Scalar, ...]) -> list[float]:
        return [round(x, _DIGITS + 1) + 0.0 for x in self._numbers(axis)[: self._count].tolist()]

    def _write_point(self, point: str, place: Floats) -> None:
        points = self._document.setdefault(spelt(self._document, "points"), {})
        if point not in self._typed:
            points[point] = self._lengths(place)
            return
        sketched = self._numbers(self._mechanism.sketch[point])
        for i, typed in enumerate(self._typed[point]):
            if ("points", point, i) in self._snapped or abs(
                place[i] - sketched[i]
            ) > 10.0**-_DIGITS * self._system.size:
                points[point][i] = self._length(place[i], typed)

    def _write_start(self) -> None:
        """A position under [start] that differs on this branch would lead away from it."""
        now, before = (self._workspace.linearise(state).values for state in (self._state, self._start))
        for i in np.flatnonzero(self._system.mask("start", order=0) & (abs(now - before) > TOUCHING)):
            row = self._system.rows[i]
            table, key = _entry(self._document, "start"), row.name
            while key not in table:  # a dotted name without quotes is a table within a table
                first, _, key = key.partition(".")
                table = table[first]
            dimension = self._mechanism.start[row.name].on.dimension
            table[key] = self._model.units.show(now[i] * row.scale, dimension, _DIGITS)

    def fault_of(self, other: Model) -> str:
        """How another model fails to be this mechanism on the wanted branch. Empty if it does not."""
        assembly = assemble(other)
        wanted, got = Poses(self._workspace).at(self._state), Poses(assembly.workspace).at(assembly.state)
        for name, joint in self._mechanism.joints.items():
            if not self._spinning.isdisjoint((joint.first, joint.second)):
                wanted.pop(f"{name}.angle", None)  # it holds an idle spin, so any value will do
        wrong = []
        for name, value in wanted.items():
            error, dimension = got.get(name, math.inf) - value, self._model.measure(name).dimension
            if dimension.is_angular and math.isfinite(error):
                error = math.remainder(error, math.tau)
            if abs(error) > _AS_WANTED * self._system.size**dimension.length:
                wrong.append(name)
        if wrong:
            return f"the file would be assembled with another {listing(wrong, 4)}"
        for name, joint in self._mechanism.joints.items():
            old, new = (
                self._workspace.model.evaluate(*_constants(joint)),
                other.evaluate(*_constants(other.mechanism.joints[name])),
            )
            is_designed = "law" in self._model.spec.joints[name].given and joint.second in self._moved
            if is_designed or len(old) != len(new) or not np.allclose(old, new, atol=TOUCHING * self._system.size):
                return f"{name} is shaped by the sketch, and would change with it"
        return ""


def _constants(joint: Joint) -> list[Scalar]:
    """The numbers and vectors that a joint was read as."""
    values = [getattr(joint, field.name) for field in dataclasses.fields(joint)]
    parts = [x for value in values for x in (value if type(value) is tuple else [value])]
    return [x for x in parts if isinstance(x, float | Expr) and not ex.kinds_of(x) & ex.VARYING]
