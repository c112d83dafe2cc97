"""A joint given as elementary moves, whose named amounts are coordinates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, Self

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import IDENTITY, ZERO, Rotation, Vector
from linkwright.deferred import frozen_dataclass
from linkwright.joints import keys
from linkwright.joints.base import Joint
from linkwright.joints.chains import Chain, Freedom, NotExportable, StartPose
from linkwright.joints.equations import Frame, JointContext, JointEquations
from linkwright.joints.glyphs import Glyph, Hoop
from linkwright.joints.keys import JointReader, Key, KeyReader
from linkwright.joints.motions import Move, follow

_MOVE = re.compile(r"\s*(r?)([xyz])\s*\((.*)\)\s*", re.IGNORECASE)
_FREEDOMS_OF_A_BODY = 6


@frozen_dataclass(kw_only=True)
class MoveSequence(Joint):
    steps: tuple[Move, ...]

    type = "sequence"
    needs = (
        Key(
            "moves",
            keys.POSITIONS,
            'Moves from the first frame to the second, such as `"x(a)"`, `"rz(psi + pi/2)"` or `"rz(Omega*t)"`.',
        ),
    )
    is_symbolic = True

    @classmethod
    def read_moves(cls, reader: KeyReader) -> tuple[Move, ...]:
        return tuple(_read_move(text, reader) for text in reader.raw("moves"))

    @classmethod
    def read(cls, reader: JointReader) -> Self:
        return cls(**reader.common(), steps=reader.moves or ())

    def equations(self, first: Frame, second: Frame, context: JointContext) -> JointEquations:
        # Three free turns at the end bind nothing. As unknowns they would bring gimbal lock, so they are read instead.
        free = self._ends_in_ball()
        leading = self.steps[:-3] if free else self.steps
        amounts = [
            move.amount if move.name is None else context.coordinate(move.name, move.amount, move.turns)
            for move in leading
        ]
        p, R = follow(leading, amounts, (first.point(ZERO), tuple(map(first.vector, IDENTITY))))
        S = tuple(map(second.vector, IDENTITY))
        equations = JointEquations(lengths=vec.sub(second.point(ZERO), p))
        if free:
            amounts += _euler_angles(self.steps[-3:], vec.compose(vec.transpose(R), S))
        else:
            equations.angles = [vec.inner(R[1], S[0]), vec.inner(R[2], S[0]), vec.inner(R[2], S[1])]
            equations.guides = [*vec.sub(R[0], S[0]), *vec.sub(R[1], S[1])]
        equations.measures = {move.name: move.coordinate_at(x) for move, x in zip(self.steps, amounts) if move.name}
        return equations

    def _ends_in_ball(self) -> bool:
        axes = [move.axis for move in self.steps[-3:] if move.turns and move.name and not move.bound]
        return len(axes) == 3 and axes[0] != axes[1] != axes[2]

    def meeting_point(self, second: Frame, measures: Mapping[str, Scalar]) -> Vector:
        """Where its last coordinate acts. The constant moves after that only lead on to the body's own origin."""
        last = max((i for i, move in enumerate(self.steps) if move.name), default=len(self.steps))
        onward = self.steps[last + 1 :]
        p, R = follow(onward, [move.amount for move in onward], (ZERO, IDENTITY))
        return second.point(vec.unrotate(R, vec.scale(-1.0, p)))

    @property
    def moves(self) -> tuple[Move, ...]:
        return self.steps

    def with_moves(self, moves: tuple[Move, ...]) -> Self:
        return replace(self, steps=moves)

    def glyphs(self) -> Sequence[Glyph]:
        match self.steps:
            case (Move(turns=True, name=str(), law=None) as turn, Move(turns=False, name=None) as reach) if (
                turn.axis != reach.axis
            ):
                return [Hoop(IDENTITY[turn.axis], reach.amount)]
        return []  # it stands for no hardware

    def export(self, start: StartPose) -> Chain:
        pose = start.first.point(ZERO), tuple(map(start.first.vector, IDENTITY))
        freedoms = []
        for move in self.steps:
            amount = move.amount
            if move.name:
                slope, coordinate = start.value(move.slope), start.equations.measures[move.name]
                if move.law is not None:
                    raise NotExportable(
                        f"{start.program} has no joint that moves in time. Use a coordinate and a drive"
                    )
                if abs(slope) != 1:
                    raise NotExportable(f"{start.program} has no joint that moves by a multiple of {move.name}")
                anchor, axis = start.values([*pose[0], *pose[1][move.axis]]).reshape(2, 3)
                kind: Literal["hinge", "slide"] = "hinge" if move.turns else "slide"
                freedoms.append(Freedom(kind, slope * axis, anchor, move.name, start.value(coordinate)))
                amount = move.amount_at(coordinate)
            pose = follow([move], [amount], pose)
        if len(freedoms) > _FREEDOMS_OF_A_BODY:
            raise NotExportable(f"{start.program} allows a body six coordinates at most")
        if self._ends_in_ball():  # as hinges, they would bring gimbal lock
            freedoms[-3:] = [Freedom("ball", freedoms[-1].axis, freedoms[-1].anchor)]
        return Chain(freedoms, start.at)


def _read_move(text: str, reader: KeyReader) -> Move:
    if not (match := _MOVE.fullmatch(text)):
        raise reader.error(f'"{text}" is not a move. Write x(a), y(a), z(a), rx(a), ry(a) or rz(a).', "moves")
    turns, axis, amount = bool(match[1]), "xyz".index(match[2].lower()), match[3].strip()
    move = reader.move("moves", amount, turns, axis)
    if not reader.spatial and turns != (axis == 2):
        raise reader.error(f'"{text}" leaves the plane. A planar model has x, y and rz.', "moves")
    return move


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


TYPES = (MoveSequence,)
