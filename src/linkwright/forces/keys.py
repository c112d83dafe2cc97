"""How a force element declares its keys, and what it may ask while it reads them. The terms are those of joints."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol, TypedDict

from linkwright.algebra.expr import Scalar, value_of
from linkwright.algebra.vectors import Rotation, Vector
from linkwright.dimensions import NUMBER, Dimension
from linkwright.forces.measures import Measure
from linkwright.joints.keys import DIRECTION, FLAG, POINT, TWO_VALUES, VALUE, Form, Key, TableKeys

__all__ = ["FLAG", "POINT", "TWO_VALUES", "VALUE", "Form", "Key"]

BODY = Form({"type": "string"}, str)
VECTOR = Form(DIRECTION.schema)
VALUE_OR_VECTOR = Form({"anyOf": [VALUE.schema, VECTOR.schema]})
# A table in one of these is smoothed, since its second derivative is an acceleration.
POSITION = Form({"type": "string"}, str)
MOTION = Form(VALUE.schema)

PIN_BODY = Key("body", BODY, "The body that it acts on at a shared point, in place of the pin.")
COUNT = Key("count", VALUE, "How many of them work side by side; 1 by default.")


class Table(NamedTuple):
    """The keys of a table within an element's own, such as a datasheet."""

    needs: tuple[Key, ...]
    may_have: tuple[Key, ...]


def table_of(*needs: Key, may_have: tuple[Key, ...] = ()) -> Form:
    """The form of a key that holds such a table. `ForceReader.within` reads it."""
    return Form({}, Table(needs, may_have))


class CommonFields(TypedDict):
    """The fields that every force element has."""

    name: str
    quantities: tuple[str, ...]


class ForceReader(TableKeys, Protocol):
    """An element's table.

    A value is a constant unless `order` is given. With 0 it may hold time and positions, with 1 velocities too, and
    with FORCE_ORDER accelerations and other forces.
    """

    @property
    def given(self) -> set[str]:
        """The keys that the table has."""

    def common(self) -> CommonFields: ...

    def within(self, key: str) -> "ForceReader":
        """For the keys of a table that stands under this key."""

    def value(self, key: str, dimension: Dimension, raw: Any = None, order: int | None = None) -> Scalar:
        """Zero if the key is left out. `raw` is read in place of the key's own value."""

    def positive(self, key: str, dimension: Dimension, zero: bool = False) -> Scalar:
        """With `zero` it may be zero, and is so if the key is left out."""

    def vector(self, key: str, dimension: Dimension, order: int | None = None) -> Vector: ...

    def direction(self, key: str, order: int | None = None) -> Vector:
        """A vector of any size but zero."""

    def position(self, key: str) -> Measure:
        """A position quantity, or an expression in some, such as `distance(A, B)`."""

    def body(self, key: str) -> str | None:
        """None if the key is left out."""

    def frame(self, key: str) -> tuple[str | None, Rotation]:
        """For a body or a named frame: the body, and the axes in its own. None if the key is left out."""

    def point(self, key: str, body: str | None = None) -> str:
        """A point of any body, or of this one."""

    def carrier(self, points: Iterable[str]) -> str | None:
        """The body that takes a force at these points, if the file names none. None is the pin."""

    def assume(self, kind: str, message: str, former: tuple[str, str, Any] | None = None) -> None:
        """Say what convention was followed. `former` is what earlier releases meant: words, a key and its value."""


def read_count(sheet: ForceReader) -> Scalar:
    count = sheet.positive(COUNT.name, NUMBER) if sheet.has(COUNT.name) else 1.0
    if not sheet.choices.is_negligible(count - round(value_of(count))):
        raise sheet.error("this is a whole number of parts.", COUNT.name)
    return count
