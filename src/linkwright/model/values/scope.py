"""What the names in a model's expressions mean, and reading values with the key that they stand under."""

import graphlib
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra import piecewise
from linkwright.algebra import vectors as vec
from linkwright.algebra.curves import Curve
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import Choices, Rotation, Vector
from linkwright.dimensions import Dimension
from linkwright.errors import ModelError, suggest
from linkwright.forces import FORCE_KINDS
from linkwright.forces.measures import FORCE_ORDER as FORCE_ORDER
from linkwright.forces.measures import Measure, Quantity
from linkwright.limits import LARGEST_NUMBER
from linkwright.model.reading.shaft_laws import ShaftLaws
from linkwright.model.shapes.kinds import Plate, Shape
from linkwright.model.values import parser, terms
from linkwright.model.values.places import Unclear
from linkwright.model.values.spellings import as_masses
from linkwright.model.values.term import Tally
from linkwright.model.values.terms import Term
from linkwright.model.values.units import COMMON, Units
from linkwright.readings import Assumption, Edit, Reading

_SECTIONS = {"body": "bodies", "pin": "bodies", "move": "joints", "friction": "joints", "speed": "drives"}
_SECTIONS |= {"play": "joints"} | {kind.kind: section for section, kind in FORCE_KINDS.items()}
YIELDING = {"mod", "unwrap", "once", "lost_motion", *piecewise.CAM_LAWS}  # functions whose names a table may have
OF_MOTION = ("initial", "rate", "lost_motion")  # functions that need more than the present state
Attributes = Mapping[str, tuple[Dimension, int]]  # each name's dimension, and how many time derivatives it holds


@contextmanager
def under(where: str, raw: Any = None, key: str | None = None) -> Iterator[None]:
    """Put the key, and its value, in front of any message from the block, and give the error that key.

    `key` is needed only if `where` is words for it.
    """
    try:
        yield
    except ModelError as error:
        shown = (
            "" if raw is None else f" = {raw!r:.80}".replace("'", '"') if isinstance(raw, str) else f" = {raw!r:.80}"
        )
        error.reword(f"{where}{shown}: ")
        if isinstance(error, Unclear):
            error.find_in(raw, key or where)
        if error.key is None:  # an inner key is nearer to the mistake
            error.key = key or where
            error.value = error.value or (str(raw) if isinstance(raw, str | int | float) else None)
        raise


def in_order(definitions: Mapping[str, Any], section: str) -> list[str]:
    """Names, each after those that it uses."""
    uses = {name: sorted(parser.names_in(raw) & definitions.keys()) for name, raw in definitions.items()}
    try:
        return list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        circle = " -> ".join(reversed(error.args[1]))
        raise ModelError.at(section, f"these are defined in a circle: {circle}. Give one of them a value.") from None


class Scope:
    def __init__(self, units: Units, spatial: bool) -> None:
        self.units = units
        self.bare = units.found  # the parameters that are typed without a unit
        self.spatial = spatial
        self.choices = Choices()
        self.shaft_laws = ShaftLaws(self.choices)
        self.names: dict[str, Term] = {"pi": Term(math.pi, tally=Tally(pis=1)), "t": Term(ex.t, dim.TIME)}
        self.as_masses: dict[str, tuple[str, tuple[str, ...]]] = {}  # of the parameters typed in lb-in and its kin
        self.tables: dict[str, Callable[[Term], Term]] = {}
        self.curves: dict[str, Curve] = {}
        self.cutouts: dict[str, list[Curve]] = {}  # the holes that are drawn within each curve
        self.shapes: dict[str, Shape | None] = {}  # of each body
        self.points: dict[str, list[str]] = {}  # the bodies of each
        self.frames: Mapping[str, tuple[str, Rotation]] = {}  # the body and the axes of each named frame
        self.first_value: Callable[[Scalar], Scalar] | None = None  # makes initial() a constant, where it must be one
        self.assumed: list[Assumption] = []  # the conventions that reading the file has followed
        self.formulas: dict[tuple[str, str], Measure] = {}  # the values that were worked out, by key and text
        self._owners: dict[str, list[tuple[str, tuple[str, ...], Attributes]]] = {}

    def define(self, name: str, term: Term) -> None:
        if name in self.names:
            raise ModelError(f"the name '{name}' is already taken. Choose another")
        self.names[name] = term

    def define_usable(self, name: str, term: Term) -> None:
        if not re.fullmatch(parser.NAME, name):
            raise ModelError("a name for use in expressions has letters, digits and _, and starts with a letter")
        self.define(name, term)

    def offer(self, kind: str, owner: tuple[str, ...], attributes: Attributes, yielding: Collection[str] = ()) -> None:
        """Make `owner.attribute` a name, for each attribute. Those `yielding` give way to a part of the same name."""
        others = self._owners.setdefault(".".join(owner), [])
        for other_kind, _, taken in others:
            if clash := (taken.keys() & attributes.keys()).difference(yielding):
                name = ".".join(owner)
                raise ModelError(
                    f"{name}.{min(clash)} could be of the {other_kind} or the {kind}. Rename one of them.",
                    key=f"{_SECTIONS.get(kind, kind + 's')}.{owner[0]}",
                )
        others.append((kind, owner, attributes))

    def quantity(self, quantity: Quantity, dimension: Dimension, order: int) -> Term:
        return Term(Expr("leaf", (), ex.QUANTITY, order, data=quantity), dimension)

    def find(self, name: str) -> Term | None:
        if name not in self.names:
            owner, _, attribute = name.rpartition(".")
            for kind, parts, attributes in self._owners.get(owner, []):
                if kind == "point" and attribute in ("v", "a"):
                    self.names.setdefault(name, self._size_of(name, attributes[attribute][0]))
                elif attribute in attributes:
                    self.names.setdefault(name, self.quantity(Quantity(kind, parts, attribute), *attributes[attribute]))
        return self.names.get(name)

    def _size_of(self, name: str, dimension: Dimension) -> Term:
        """A.v, from A.vx and its fellows."""
        return Term(vec.norm(tuple(part.value if (part := self.find(name + x)) else 0.0 for x in "xyz")), dimension)

    def name(self, name: str) -> Term:
        if term := self.find(name):
            return term
        owner, _, attribute = name.rpartition(".")
        if (owner or name) in self._owners:
            owner = owner or name
            known = [f"{owner}.{each}" for _, _, attributes in self._owners[owner] for each in attributes]
            raise ModelError(f"'{name}' is not a quantity. {suggest(name if attribute != owner else '', known)}")
        if owner:
            raise ModelError(f"nothing is named '{owner}'. {suggest(owner, self._owners)}")
        if name in terms.ARITY or name in self.tables:
            raise ModelError(f"'{name}' is a function. Put its value in parentheses, as in {name}(x)")
        if name == "g":
            gravity = Reading("as gravity", (Edit("9.81 m/s^2", ("parameters", "g")),))
            raise ModelError(
                "unknown name 'g'. For gravity, put g = \"9.81 m/s^2\" under [parameters]", readings=[gravity]
            )
        unit = f" As a unit it goes in brackets after a number, as in 2[{name}]." if name in COMMON else ""
        known = [each for each in list(self.names) if "." not in each and "(" not in each]
        raise ModelError(f"unknown name '{name}'. {suggest('pi' if name == 'π' else name, known)}{unit}")

    def function(self, name: str, args: list[Term]) -> Term:
        is_table = name in self.tables and name in YIELDING
        if name in piecewise.LAWS and not is_table:
            return self._rise(name, args)
        if name in terms.ARITY and not is_table:
            return terms.apply(name, args, self.units)
        if name not in (*self.tables, *OF_MOTION, "once"):
            raise unknown_function(name, [*terms.ARITY, *self.tables, "distance", "clearance", *OF_MOTION, "once"])
        if len(args) != (wanted := 2 if name == "rate" else 1):
            raise ModelError(f"{name} takes {wanted} value(s), not {len(args)}")
        if name in self.tables:
            return self.tables[name](args[0])
        if name == "once":
            return replace(args[0], value=self.shaft_laws.once(args[0].value))
        if name == "initial" and self.first_value:
            return replace(args[0], value=self.first_value(args[0].value), plain=False)
        if name == "lost_motion" and (ex.order_of(args[0].value) or ex.kinds_of(args[0].value) & ex.SUPPLIED):
            raise ModelError("lost_motion takes a position, such as lost_motion(rocker.angle) or lost_motion(B.x)")
        node = Expr(name, tuple(arg.value for arg in args), ex.SUPPLIED | ex.QUANTITY)
        return replace(terms.divide(*args) if name == "rate" else args[0], value=node, plain=False)

    def _rise(self, name: str, args: list[Term]) -> Term:
        term = terms.apply(name, args, self.units)
        values, lead = terms.agree(args, self.units)
        if dim.ANGLE in (args[0].dimension, lead.dimension):
            self.shaft_laws.note_rise(term.value, piecewise.LAWS[name], *values)
        elif lead.dimension == dim.NUMBER:
            angles = {each.value for each in list(self.names.values()) if each.dimension == dim.ANGLE}
            self.shaft_laws.note_rise_on_number(term.value, piecewise.LAWS[name], angles, *values)
        return term

    def point(self, name: Any) -> str:
        if not isinstance(name, str) or name not in self.points:
            raise ModelError(f"no body has a point '{name}'. {suggest(str(name), self.points)}")
        return name

    def curve(self, name: Any, as_outline: bool = False) -> Curve:
        if not isinstance(name, str) or name not in self.curves:
            raise ModelError(f"there is no curve '{name}' under [curves]. {suggest(str(name), self.curves)}".strip())
        if (cutouts := self.cutouts[name]) and not as_outline:
            raise ModelError(
                f"'{name}' is drawn as {len(cutouts) + 1} separate curves, and only a plate's outline may have holes. "
                "Put the curve on a layer of its own"
            )
        return self.curves[name]

    def distance(self, first: str, second: str) -> Term:
        if self.point(first) == self.point(second):
            raise ModelError("a distance needs two different points")
        name = f"distance({first}, {second})"
        return self.names.setdefault(name, self.quantity(Quantity("distance", (first, second)), dim.LENGTH, 0))

    def clearance(self, first: str, second: str) -> Term:
        for body in (first, second):
            if body not in self.shapes:
                raise ModelError(
                    f"there is no body '{body}'. {suggest(body, self.shapes) if self.shapes else ''}".strip()
                )
            if self.shapes[body] is None:
                wanted = "a diameter" if self.spatial else "a width or an outline"
                raise ModelError(f"{body} has no shape, so it has no clearance. Give it {wanted}")
            if self.spatial and isinstance(self.shapes[body], Plate):
                raise ModelError(f"in space, a clearance is between round bars, and {body} is a plate")
        if first == second:
            raise ModelError("a clearance needs two different bodies")
        leaf = Expr("leaf", (), ex.QUANTITY | ex.SUPPLIED, data=Quantity("clearance", (first, second)))
        return self.names.setdefault(f"clearance({first}, {second})", Term(leaf, dim.LENGTH))

    def rescaled(self, term: Term) -> Term:
        """A term that others must fit, with its bare parameters' units if they change its number, as in "P.x/r"."""
        in_si = terms.in_si(term, self.units)
        return term if in_si.value is term.value else in_si

    def column(self, term: Term, text: str) -> Measure:
        term = terms.alone(terms.in_si(term, self.units), self.units)
        return Measure(term.value, term.dimension.simplest, text)

    def with_laws_repeated(self, term: Term, text: str) -> Term:
        return replace(
            term, value=self.shaft_laws.repeated(term.value, text, lambda x: self.units.show(x, term.dimension))
        )

    def term(self, raw: Any, within: str | None = None) -> Term:
        """`within` is the whole value, if `raw` is only a part of it."""
        term = (self.find(raw) if isinstance(raw, str) and "." in raw else None) or parser.parse(raw, self)
        value = term.value
        if ex.kinds_of(value) & ex.VARYING:
            return self.with_laws_repeated(term, within or raw)
        if not self.choices.is_positive(LARGEST_NUMBER**2 - value * value):
            raise ModelError("this has no finite value. Look for a division by zero, or a root of a negative number")
        return term

    def value(self, where: str, raw: Any, dimension: Dimension, order: int | None = None) -> Scalar:
        """A value in SI. It may vary if `order` is given, with up to that many time derivatives."""
        with under(where, raw):
            try:
                value = terms.convert(term := self.term(raw), dimension, self.units)
            except ModelError as error:
                if (unit := parser.unit_in(raw)) in self.names:
                    raise ModelError(f"{error}. To multiply by {unit}, put * before it") from None
                error.readings = error.readings or self._as_masses(raw, dimension)
                raise
            _check_use(value, order)
            if isinstance(raw, str) and not term.plain and raw.strip(" -") not in self.names:
                self.formulas[where, raw] = Measure(value, dimension, raw)
            return value

    def _as_masses(self, raw: Any, dimension: Dimension) -> tuple[Reading, ...]:
        """The reading in which a weight's unit in a formula that does not fit, such as oz-in, is that of a mass."""
        edits = [Edit(text, ("parameters", name)) for name, (text, _) in self.as_masses.items()]
        releases = [releases for _, releases in self.as_masses.values()]
        if own := as_masses(raw):
            edits, releases = [Edit(own[0])], [own[1]]
        with suppress(ModelError):
            if edits and dimension.times(dim.LENGTH.rate(2)).fits(self.term(raw).dimension):
                return (Reading("as a mass", tuple(edits), min(releases, key=len)),)
        return ()

    def positive(self, where: str, raw: Any, dimension: Dimension, zero: bool = False) -> Scalar:
        value = self.value(where, raw, dimension)
        if self.choices.is_positive(-value) if zero else not self.choices.is_positive(value):
            with under(where, raw):
                raise ModelError(f"{dimension.noun} here must be {'zero or more' if zero else 'more than zero'}")
        return value

    def vector(self, where: str, raw: Any, dimension: Dimension, order: int | None = None) -> Vector:
        size = 3 if self.spatial else 2
        if not isinstance(raw, list | tuple) or len(raw) != size:
            comma = " (write decimals with a point)" if isinstance(raw, list) and len(raw) > size else ""
            with under(where, raw):
                kind = "spatial" if self.spatial else "planar"
                raise ModelError(f"the model's points make it {kind}, so this needs a list of {size} values{comma}")
        return (*(self.value(where, part, dimension, order) for part in raw), 0.0)[:3]

    def measure(self, where: str, raw: Any, order: int = 0) -> Measure:
        """An expression in quantities, with up to `order` time derivatives."""
        with under(where, raw):
            term = self.term(raw)
            _check_use(term.value, order)
            if not ex.kinds_of(term.value) & (ex.QUANTITY if order <= FORCE_ORDER else ex.VARYING):
                raise ModelError("this must name something that moves, such as crank.angle or distance(A, B)")
            term = terms.alone(self.rescaled(term), self.units)
            return Measure(term.value, term.dimension, str(raw).strip())


def _check_use(value: Scalar, order: int | None) -> None:
    if order is None and ex.kinds_of(value) & ex.VARYING:
        raise ModelError("this must be a constant, so it can use parameters but not t or quantities")
    if order is not None and order <= FORCE_ORDER and ex.kinds_of(value) & ex.SUPPLIED:
        raise ModelError(
            "lost_motion(), clearance(), initial() and rate() can be used only in [outputs] and [events], "
            "and initial() in drives and constraints too"
        )
    if order is not None and ex.order_of(value) > order:
        raise ModelError(f"only {'positions and velocities' if order else 'positions'} and time can be used here")


def unknown_function(name: str, known: list[str]) -> ModelError:
    hint = suggest("log" if name == "ln" else name, known)
    if name.lower() in ("clip", "clamp", "sat", "saturate", "limit"):
        hint = "To keep x between a and b, write min(max(x, a), b)."
    return ModelError(f"unknown function '{name}'. {hint}")
