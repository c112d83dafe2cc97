"""Whether straight bodies and their pins hold: inner forces, stress and buckling, as expressions in the state.

Each force is traced to a station on the body's line. A station may move, as a pin in a slot does, so they are sorted
by comparisons within the expression. The greatest value is an expression too, so that summaries, events and
derivatives treat it as any other force. Nothing is built until such a quantity is read.
"""

import math
from collections.abc import Iterator
from functools import cached_property

from linkwright.algebra import expr as ex
from linkwright.algebra import extremes
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar
from linkwright.errors import ModelError, suggest
from linkwright.model.parts import GROUND, Body
from linkwright.model.shapes.kinds import Plate
from linkwright.model.strength import CrossSection, cross_section, holes_of, of_section
from linkwright.system.forces import Forces
from linkwright.system.strength.actions import Actions
from linkwright.system.strength.beam import BESIDE, Beam, Stretch
from linkwright.system.strength.line import Line, is_straight
from linkwright.system.strength.tension import first_half, pull, tension


class Strength:
    """Nothing is built until it is asked for."""

    def __init__(self, forces: Forces) -> None:
        self._forces, self._geometry, self._mechanism = forces, forces.geometry, forces.geometry.mechanism
        self._beams: dict[str, Beam] = {}

    @cached_property
    def _actions(self) -> Actions:
        return Actions(self._forces)

    def columns(self) -> Iterator[str]:
        """Only bodies with a cross-section, and pins in holes, are listed. Any other is worked out if it is named."""
        for name, body in self._mechanism.bodies.items():
            if body.shape is None:
                continue
            if name != GROUND and cross_section(body) and is_straight(self._geometry.moving[name]):
                yield from (f"{name}.{each}" for each in of_section(body))
            for point in holes_of(body):
                if name == GROUND and not self._geometry.coordinates.is_shared(point):
                    continue
                yield f"{name}.{point}.shear_stress"
                if isinstance(body.shape, Plate) and body.shape.thickness is not None:
                    yield f"{name}.{point}.bearing_stress"

    def beam(self, name: str) -> Beam:
        if name not in self._beams:
            if (frame := self._geometry.moving.get(name)) is None:
                raise ModelError(f"No moving body is named '{name}'. {suggest(name, self._geometry.moving)}")
            if not is_straight(frame):
                why = "its points do not lie in line" if len(frame.base) > 1 else "it has no length"
                raise ModelError(f"Inner forces are found along straight bodies, and {name} is not one: {why}.")
            line = Line(frame)
            self._beams.setdefault(name, Beam(line, self._actions.on(line), self._mechanism.spatial))
        return self._beams[name]

    def _bar(self, name: str) -> Line:
        if not (frame := self._geometry.moving[name]).in_line:
            raise ModelError(f"the two points of {name} are at one place, so it has no tension")
        return Line(frame)

    def tension(self, name: str) -> Scalar:
        line, inertia = self._bar(name), self._forces.masses.inertias[name]
        return tension(line, self._actions.from_outside(line), inertia, self._mechanism.gravity)

    def has_known_mass(self, name: str) -> Scalar:
        """1 if the model says how a bar's mass lies along it, and 0 if not."""
        return first_half(self._bar(name), self._forces.masses.inertias[name]).known

    def pull(self, name: str) -> Scalar:
        """A bar's tension, without what its own mass adds."""
        line = self._bar(name)
        return pull(line, self._actions.from_outside(line))

    def of_beam(self, name: str, attribute: str) -> Scalar:
        beam, body = self.beam(name), self._mechanism.bodies[name]
        if attribute == "stress":
            return _greatest_stress(beam, body)
        if attribute == "buckling":
            return self._buckling(beam)
        curves = [{"axial_force": [x.axial], "shear": x.shear, "bending": x.bending} for x in beam.stretches]
        size = extremes.greatest(extremes.greatest_sum([each[attribute]]) for each in curves)
        return ex.sqrt(size * size)  # a summary fits the square under a root, which has no kink at zero

    def _buckling(self, beam: Beam) -> Scalar:
        """The share of the critical load about the weaker axis, with pinned ends: Euler's, or Johnson's if it is short.

        The span and each overhang have their own compression. By Dunkerley's rule, the sum of their shares errs on the
        safe side. An overhang's is what it would add to the span's as a mast, whose length counts twice.
        """
        line, body = beam.line, beam.line.frame.body
        section = _section(body, "buckling")
        if body.modulus is None or body.yield_strength is None:
            raise ModelError(f"{body.name}.buckling needs Young's modulus. Give the body a material or a modulus.")
        joined = {point for joint in self._actions.joints[body.name] for point in (joint.at, joint.first_point)}
        is_shared = self._geometry.coordinates.is_shared
        held = [station for point, station in line.stations.items() if point in joined or is_shared(point)] or [0.0]
        first, last = extremes.least(held), extremes.greatest(held)
        span = last - first
        total = span * span * _compression_between(beam, first, last)
        for start, end in ((0.0, first), (last, line.length)):
            total += 4.0 * (end - start) * (end - start + span) * _compression_between(beam, start, end)
        of_euler = total / (math.pi**2 * body.modulus * extremes.least(section.second_moments))
        of_yield = _compression_between(beam, 0.0, line.length) / (body.yield_strength * section.area)
        # The parabola gives 4 y^2 / (4 y - e). It leaves Euler's curve, as its tangent, at half the yield strength.
        short = extremes.greatest([2.0 * of_yield - of_euler, 0.0])
        return of_euler + short * extremes.quotient(short, 2.0 * of_yield + short)

    def of_pin(self, name: str, point: str, attribute: str) -> Scalar:
        """The pin fills the hole, and is in single shear. Its force is the largest on any of its bodies."""
        plate, forces = self._mechanism.bodies[name].shape, self._actions.through_pin(name, point)
        assert isinstance(plate, Plate)
        frame, diameter = self._geometry.frames[name], plate.holes[point].diameter
        if self._mechanism.spatial and (name == GROUND or self._geometry.moving[name].spins):
            along = frame.vector(plate.axes[2])  # that part of a force neither shears nor bears
            forces = [vec.cross(along, force) for force in forces]
        if attribute == "shear_stress":
            area = math.pi / 4 * diameter * diameter
        elif plate.thickness is None:
            raise ModelError(f"{name}.{point}.bearing_stress needs the thickness of {name}. Give it one.")
        else:
            area = diameter * plate.thickness
        stresses = [vec.scale(1.0 / area, force) for force in forces]
        return ex.sqrt(extremes.greatest(vec.inner(stress, stress) for stress in stresses))


def _section(body: Body, attribute: str, point: str | None = None) -> CrossSection:
    if (section := cross_section(body, point)) is None:
        raise ModelError(
            f"{body.name}.{attribute} needs a cross-section. Give the body a width and a thickness, or a diameter."
        )
    return section


def _greatest_stress(beam: Beam, body: Body) -> Scalar:
    whole = _section(body, "stress")
    cuts = [(stretch, whole) for stretch in beam.stretches]
    cuts += [(stretch, _section(body, "stress", point)) for point in holes_of(body) for stretch in beam.beside(point)]
    return extremes.greatest(_stress(stretch, section, beam.has_own_axes) for stretch, section in cuts)


def _stress(stretch: Stretch, section: CrossSection, has_own_axes: bool) -> Scalar:
    """At a plate's corner, the stresses of its two moments add. One that is free to spin is taken at its worst."""
    direct = [[x / section.area for x in stretch.axial]]
    if has_own_axes:
        bent = [[[x / modulus for x in moment]] for moment, modulus in zip(stretch.bending, section.moduli)]
    else:
        weakness = ex.sqrt(ex.total(1.0 / (modulus * modulus) for modulus in section.moduli))
        bent = [[[weakness * x for x in moment] for moment in stretch.bending]]
    return extremes.greatest_sum([direct, *bent])


def _compression_between(beam: Beam, start: Scalar, end: Scalar) -> Scalar:
    """The greatest in the stretches that reach in between two stations."""
    margin = BESIDE * beam.line.length
    return extremes.greatest(
        extremes.step(each.end - start - margin) * extremes.step(end - each.start - margin) * _compression(each)
        for each in beam.stretches
    )


def _compression(stretch: Stretch) -> Scalar:
    """The greatest in a stretch, or zero."""
    _, slope, bend = stretch.axial
    level = extremes.within(extremes.quotient(-slope, 2.0 * bend), 0.0, 1.0)
    return extremes.greatest([0.0, *(-extremes.value_at(stretch.axial, u) for u in (0.0, 1.0, level))])
