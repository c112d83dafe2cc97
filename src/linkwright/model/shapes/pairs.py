"""The clearance between two shapes, as a node whose value the sampler supplies from the poses in its arguments."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import Vector
from linkwright.joints.equations import Frame
from linkwright.model.parts import Body
from linkwright.model.shapes.kinds import Plate, RoundBar, Shape


class Carried(NamedTuple):
    """A shape on a body, with the own-frame places of the pins that join it to the other of a pair."""

    body: Body
    shape: Shape
    pins: tuple[Vector, ...] = ()


def between_bodies(frames: Mapping[str, Frame], bodies: Sequence[Body], spatial: bool, with_depth: bool = True) -> Expr:
    shared = [point for point in bodies[0].points if point in bodies[1].points]
    pair = [Carried(body, body.shape, tuple(body.points[point] for point in shared)) for body in bodies if body.shape]
    return between(frames, pair[0], pair[1], spatial, with_depth)


def between(
    frames: Mapping[str, Frame], first: Carried, second: Carried, spatial: bool, with_depth: bool = False
) -> Expr:
    """Unless `with_depth`, which is slow, only the sign of an overlap counts."""
    poses = [x for each in (first, second) for x in pose_of(frames[each.body.name], each.shape, spatial)]
    return Expr("clearance", tuple(poses), ex.SUPPLIED, data=((first, second), with_depth))


def pose_of(frame: Frame, shape: Shape, spatial: bool) -> tuple[Scalar, ...]:
    """In space, a bar's two ends. In the plane, x and y of the body's origin, and of its x axis."""
    if spatial:
        assert isinstance(shape, RoundBar)
        return (*frame.point(shape.ends[0]), *frame.point(shape.ends[1]))
    if isinstance(shape, Plate) and len(shape.corners) == 1:  # a disc, whose body may have no turn
        return (*vec.sub(frame.point(shape.corners[0]), shape.corners[0])[:2], 1.0, 0.0)
    return (*frame.point(vec.ZERO)[:2], *frame.vector(vec.X)[:2])
