"""A joint given as elementary moves, whose named amounts are coordinates."""

from collections.abc import Sequence

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import IDENTITY, ZERO, Rotation, Vector
from linkwright.joints.base import Binding, Frame, Joint, JointType, Move, Site


def follow(moves: Sequence[Move], amounts: Sequence[Scalar], pose: tuple[Vector, Rotation]) -> tuple[Vector, Rotation]:
    """The origin and axes that the moves reach from a pose."""
    p, R = pose
    for move, amount in zip(moves, amounts):
        if move.turns:
            R = vec.compose(R, vec.turn_about(move.axis, amount))
        else:
            p = vec.add(p, vec.scale(amount, R[move.axis]))
    return p, R


def sequence(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    moves, last = joint.moves, joint.moves[-3:]
    # Three free turns at the end bind nothing. As unknowns they would bring gimbal lock, so they are read instead.
    free = (
        len(last) == 3
        and all(move.turns and move.name and not move.bound for move in last)
        and last[0].axis != last[1].axis != last[2].axis
    )
    leading = moves[:-3] if free else moves
    amounts = [move.amount if move.name is None else site.coordinate(move) for move in leading]
    p, R = follow(leading, amounts, (first.point(ZERO), tuple(map(first.vector, IDENTITY))))
    S = tuple(map(second.vector, IDENTITY))
    binding = Binding(lengths=vec.sub(second.point(ZERO), p))
    if free:
        amounts += _euler_angles(last, vec.compose(vec.transpose(R), S))
    else:
        binding.angles = [vec.inner(R[1], S[0]), vec.inner(R[2], S[0]), vec.inner(R[2], S[1])]
        binding.guides = [*vec.sub(R[0], S[0]), *vec.sub(R[1], S[1])]
    binding.measures = {move.name: amount for move, amount in zip(moves, amounts) if move.name}
    return binding


def _euler_angles(moves: Sequence[Move], R: Rotation) -> list[Scalar]:
    """The three turns that make R, each on the branch of its sketched value."""
    i, j, k = (move.axis for move in moves)
    other = 3 - i - j
    handed = 1.0 if (j - i) % 3 == 1 else -1.0
    # The second axis lies at right angles to the first and the last. Its line, unlike its sense, passes smoothly
    # through gimbal lock, so the first angle is half of that which the line's square makes.
    x, y = handed * R[k][other], -R[k][j]
    first = 0.5 * _winding(2.0 * (x * y), x * x - y * y, 2.0 * moves[0].amount)
    rest = vec.compose(vec.transpose(vec.turn_about(i, first)), R)
    second = _winding(vec.cross(IDENTITY[k], rest[k])[j], rest[k][k], moves[1].amount)
    line = vec.transpose(rest)[j]
    return [first, second, _winding(vec.cross(line, IDENTITY[j])[k], line[j], moves[2].amount)]


def _winding(y: Scalar, x: Scalar, near: Scalar) -> Scalar:
    return ex.call("angle", y, x, data=near)


TYPES = {"sequence": JointType(sequence, ("moves",))}
