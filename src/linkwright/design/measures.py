"""Measures: single numbers that describe a whole motion, such as `peak(motor.effort)` or `range(B.x)/a`.

A measure is a formula in the parameters and in reductions, each of which stands for one column over the motion.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.calculus import adjoints
from linkwright.algebra.expr import Expr, Scalar
from linkwright.design.target import ERROR, target_of
from linkwright.dimensions import Dimension
from linkwright.errors import ModelError, suggest
from linkwright.model.model import Model
from linkwright.model.values import parser, terms
from linkwright.model.values.scope import OF_MOTION, under, unknown_function
from linkwright.model.values.terms import Term
from linkwright.solver.workspace import system_of
from linkwright.system.compile.function import Constants
from linkwright.system.system import System

REDUCTIONS = (
    "max",
    "min",
    "peak",
    "range",
    "mean",
    "rms",
    "impulse",
    "max_at",
    "min_at",
    "first",
    "last",
    "at",
    "transmission",
    "lift_off",
    "order",
)
_WITH_A_VALUE = {"at": "write at(QUANTITY, VALUE)", "order": "write order(QUANTITY, NUMBER)"}
_COMPARISON = re.compile(r"(<=|>=|==|[<>=≤≥])")
_SENSES = {"<=": "<=", "<": "<=", "≤": "<=", ">=": ">=", ">": ">=", "≥": ">=", "=": "=", "==": "="}


class Reduction(NamedTuple):
    kind: str
    column: Scalar  # resolved in the system's state
    leaf: Expr  # what stands for it in formulas
    where: Scalar = 0.0  # for "at"; for "order", which one
    in_time: bool = False  # `where` is a time, and not the drive's value
    bearing: str = ""  # for "life"


class Measures:
    """Some measures and conditions, compiled for one mechanism. A condition gives two formulas, one for each side."""

    def __init__(self, model: Model, texts: Sequence[str], conditions: Sequence[str], along: Dimension | None) -> None:
        """`along` is the dimension of the swept value, or of time. A structure has none."""
        self.units, self._scope, self._system, self._along = model.units, model.scope, system_of(model), along
        self._model = model
        self.reductions: list[Reduction] = []
        self.formulas: list[Scalar] = []
        self.dimensions: list[Dimension] = []
        self.senses: list[str] = []
        self._sizes: set[Scalar] = set()  # that are never negative
        for text in texts:
            with under("measure", text):
                measure = self._scope.column(self._parse(text), text)
            self.formulas.append(measure.value)
            self.dimensions.append(measure.dimension)
        for text in conditions:
            with under("optimize.conditions", text):
                self._add_condition(text)
        self.values = Constants(self.formulas)

    @cached_property
    def gradients(self) -> list[tuple[list[Expr], Constants]]:
        """For each formula: the parameters and reductions in it, and its slope by each."""
        found = [adjoints([(formula, 1.0)], ex.PARAMETER | ex.SETTING, highest=False) for formula in self.formulas]
        return [(list(slopes), Constants(list(slopes.values()))) for slopes in found]

    def is_size(self, x: Scalar) -> bool:
        """Whether a formula's form shows that it is never negative."""
        if not isinstance(x, Expr):
            return x >= 0
        return x in self._sizes or x.op == "sqrt" or (x.op in ("add", "mul", "div") and all(map(self.is_size, x.args)))

    def _parse(self, text: str) -> Term:
        if not isinstance(text, str):
            raise ModelError('a measure is text, such as "peak(motor.effort)"')
        marked = re.sub(r"\btransmission\s*\(\s*(\w+)\s*\)", r"transmission(_pin_\1)", text)
        if "life" not in self._scope.tables:
            marked = re.sub(r"\blife\s*\(\s*(\w+)\s*\)", r"_life_of_\1", marked)
        if ERROR in marked:
            marked = re.sub(rf"(?<![\w.]){re.escape(ERROR)}\b", lambda _: target_of(self._model).measure, marked)
        term = parser.parse(marked, self)
        if not ex.kinds_of(term.value) & ex.VARYING:
            return term
        if self._along is not None:
            raise ModelError(
                "this changes along the motion, and a measure is one number. "
                "Put it in max(), min(), peak(), range(), mean(), rms() or at( , VALUE)"
            )
        return self.function("first", [term])

    def _add_condition(self, text: str) -> None:
        parts = _COMPARISON.split(text)
        if len(parts) != 3:
            raise ModelError('a condition has one <=, >= or =, as in "transmission(B) >= 40 deg"')
        sides = [self._scope.rescaled(self._parse(part.strip())) for part in parts[::2]]
        for side, other in (sides, sides[::-1]):
            if side.plain:
                terms.convert(side, other.dimension, self.units)  # refuses a bare angle, or the wrong unit
        values, lead = terms.agree(sides, self.units)
        self.formulas += values
        self.dimensions += [lead.dimension] * 2
        self.senses.append(_SENSES[parts[1]])

    # What the parser asks for.

    def name(self, name: str) -> Term:
        if name.startswith("_pin_"):
            return Term(_transmission_cosine(self._system, self._scope.point(name.removeprefix("_pin_"))))
        if name.startswith("_life_of_"):
            return self._life(name.removeprefix("_life_of_"))
        return self._scope.name(name)

    def distance(self, first: str, second: str) -> Term:
        return self._scope.distance(first, second)

    def clearance(self, first: str, second: str) -> Term:
        return self._scope.clearance(first, second)

    def function(self, name: str, args: list[Term]) -> Term:
        known = [*REDUCTIONS, *terms.ARITY, *self._scope.tables, *OF_MOTION]
        if name not in known:
            raise unknown_function(name, known)
        if name not in REDUCTIONS or (name in ("max", "min") and len(args) > 1):
            return self._scope.function(name, args)
        if len(args) != 1 + (name in _WITH_A_VALUE):
            raise ModelError(_WITH_A_VALUE.get(name, f"{name} takes one quantity"))
        if any(ex.kinds_of(arg.value) & ex.SETTING for arg in args) and not name == "transmission":
            raise ModelError(f"{name}() takes a quantity, and not what is already one number for the whole motion")
        if name in ("at", "min_at", "max_at") and self._along is None:
            raise ModelError(f"the model has no drive, so {name}() has no meaning. Name the quantity alone")
        term = replace(args[0], plain=False)
        column = self._system.quantities.resolve(term.value)
        if name == "transmission":
            if ex.kinds_of(term.value) & ex.QUANTITY or not ex.kinds_of(column) & ex.VARYING:
                raise ModelError("transmission takes the name of a moving pin, as in transmission(B)")
            return Term(ex.call("acos", self._reduce("cosine", column)), dim.ANGLE)
        if name == "lift_off":
            if term.dimension != dim.FORCE or self._along in (None, dim.TIME):
                raise ModelError("lift_off takes a contact's force, as in lift_off(lift.normal), in a sweep of a drive")
            return Term(self._reduce(name, column), (self._along or dim.NUMBER).rate(), typed=True)
        if name == "range":
            self._sizes.add(extent := self._reduce("max", column) - self._reduce("min", column))
            return replace(term, value=extent)
        if name == "order":
            if ex.kinds_of(args[1].value) & ex.VARYING:
                raise ModelError("order() needs a constant after the quantity, as in order(shaking.fx, 2)")
            return replace(term, value=self._reduce(name, column, terms.convert(args[1], dim.NUMBER, self.units)))
        if name == "at":
            return replace(term, value=self._reduce(name, column, *self._place(args[1])))
        value = self._reduce(name, column)
        if name == "impulse":
            return replace(term, value=value, dimension=term.dimension.rate(-1))
        return Term(value, self._along or dim.NUMBER) if name.endswith("_at") else replace(term, value=value)

    def _life(self, joint: str) -> Term:
        rated = [name for name, each in self._system.mechanism.joints.items() if each.bearing]
        if joint not in rated:
            raise ModelError(f"'{joint}' is not a joint that has a rating. {suggest(joint, rated)}")
        load = self._system.quantities.resolve(self._scope.name(f"{joint}.f").value)
        self.reductions.append(Reduction("life", load, ex.leaf(ex.SETTING, "life"), bearing=joint))
        self._sizes.add(self.reductions[-1].leaf)
        return Term(self.reductions[-1].leaf, dim.TIME, typed=True)

    def _place(self, term: Term) -> tuple[Scalar, bool]:
        assert self._along is not None
        if ex.kinds_of(term.value) & ex.VARYING:
            raise ModelError("at() needs a constant after the quantity, as in at(B.x, 30[deg])")
        in_time = term.dimension == dim.TIME
        return terms.convert(term, dim.TIME if in_time else self._along, self.units), in_time

    def _reduce(self, kind: str, column: Scalar, where: Scalar = 0.0, in_time: bool = False) -> Expr:
        self.reductions.append(Reduction(kind, column, ex.leaf(ex.SETTING, kind), where, in_time))
        if kind in ("rms", "peak", "impulse", "order") or (
            isinstance(column, Expr) and column.op == "sqrt" and not kind.endswith("_at")
        ):
            self._sizes.add(self.reductions[-1].leaf)
        return self.reductions[-1].leaf


def _transmission_cosine(system: System, pin: str) -> Scalar:
    """Of the angle between the two links at a pin, or between the one link and the normal to a slide."""
    mechanism, place = system.mechanism, system.quantities.position(pin)
    joints = mechanism.joints.values()
    slides = [(j, j.line) for j in joints if j.line and j.at == pin and not system.spatial]
    lines = [system.frame(j.first).vector(vec.cross(vec.Z, line.axis)) for j, line in slides]
    for name in system.owners[pin]:
        others = [p for p in mechanism.bodies[name].points if p != pin and system.is_shared(p)]
        pivots = [p for p in others if p in system.ground.body.points]
        if others and not any(j.alignment and j.second == name for j, _ in slides):
            lines.append(vec.unit(vec.sub(system.quantities.position((pivots or others)[0]), place)))
    if len(lines) != 2 or pin in system.ground.body.points:
        raise ModelError(f"{pin} is not a pin between two moving links, or a link and a slide in the plane")
    return vec.inner(*lines)


def measures_of(model: Model, texts: tuple[str, ...], conditions: tuple[str, ...], along: Dimension | None) -> Measures:
    known = model.mechanism.derived.setdefault("measures", {})
    if (key := (texts, conditions, along)) not in known:
        known.setdefault(key, Measures(model, *key))
    measures: Measures = known[key]
    return measures
