"""Gears, racks and belts. Each binds one velocity, so it meshes in whatever phase it starts."""

from collections.abc import Sequence

from linkwright.algebra import expr as ex
from linkwright.algebra import piecewise
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import Vector, Z
from linkwright.joints.base import Binding, Frame, Joint, JointType, Push, Site, point_at


def _centre_line(joint: Joint, first: Frame, second: Frame) -> tuple[Vector, Vector, Scalar]:
    """The first centre, the direction to the second, and their distance, all seen along z."""
    p_WC = first.named(joint.centers[0])
    line = (*vec.sub(second.named(joint.centers[1]), p_WC)[:2], 0.0)
    distance = vec.norm(line)
    return p_WC, vec.scale(1.0 / distance, line), distance


def _mesh(joint: Joint, first: Frame, second: Frame, p_WP: Vector, apart: Vector) -> Binding:
    """No slip at the pitch point P. Loaded either way, the teeth also push the second body along `apart`."""
    slip = vec.sub(second.velocity_at(p_WP), first.velocity_at(p_WP))

    def pushes(forces: Sequence[Scalar]) -> list[Push]:
        return [(vec.inner(apart, slip), piecewise.magnitude(forces[0]) * ex.call("tan", joint.pressure_angle))]

    return Binding([vec.inner(vec.cross(Z, apart), slip)], pushes=pushes)


def gear(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    p_WC, along, distance = _centre_line(joint, first, second)
    teeth, other = joint.sizes[0], -joint.sizes[1] if joint.internal else joint.sizes[1]
    p_WP = vec.add(p_WC, vec.scale(distance * ex.divide(teeth, teeth + other), along))
    return _mesh(joint, first, second, p_WP, vec.scale(-1.0 if joint.internal else 1.0, along))


def rack(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    normal = first.vector(joint.axis)
    return _mesh(joint, first, second, vec.sub(point_at(joint, second), vec.scale(joint.radius, normal)), normal)


def belt(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    """One span keeps its length. A belt only pulls, so whichever span the load would push is made taut by both."""
    p_WC, along, distance = _centre_line(joint, first, second)
    radius, other = joint.sizes[0], joint.sizes[1] if joint.internal else -joint.sizes[1]
    sine = ex.divide(radius - other, distance)  # of the angle between a span and the line of centres
    cosine = ex.sqrt(1.0 - sine * sine)
    outward = vec.combine((sine, cosine), (along, vec.cross(Z, along)))
    leaves = first.velocity_at(vec.add(p_WC, vec.scale(radius, outward)))
    arrives = second.velocity_at(vec.add(second.named(joint.centers[1]), vec.scale(other, outward)))

    def pushes(forces: Sequence[Scalar]) -> list[Push]:
        mean = piecewise.larger(joint.pretension, 0.5 * piecewise.magnitude(forces[0]))
        return [(distance, -cosine * (2.0 * mean + forces[0]))]

    return Binding([vec.inner(vec.cross(outward, Z), vec.sub(arrives, leaves))], pushes=pushes)


TYPES = {
    "gear": JointType(gear, ("centers", "teeth"), ("internal", "pressure_angle"), flat=True),
    "rack": JointType(rack, ("normal", "at", "radius"), ("pressure_angle",), flat=True),
    "belt": JointType(belt, ("centers", "radii"), ("crossed", "pretension"), flat=True),
}
