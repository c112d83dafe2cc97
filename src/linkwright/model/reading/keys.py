"""The keys of one part's table, as a joint or a force element asks for them."""

from typing import Any

from linkwright import dimensions as dim
from linkwright.algebra.expr import Scalar
from linkwright.dimensions import Dimension
from linkwright.errors import ModelError
from linkwright.model.section import Section
from linkwright.model.values.scope import Scope, under


class TableReader:
    def __init__(self, where: str, table: Section, scope: Scope) -> None:
        self._table_key, self._table, self._scope = where, table, scope
        self.spatial, self.choices, self.given = scope.spatial, scope.choices, table.given

    def _where(self, key: str | None) -> str:
        return f"{self._table_key}.{key}" if key else self._table_key

    def has(self, key: str) -> bool:
        return key in self.given

    def raw(self, key: str) -> Any:
        return getattr(self._table, key)

    def error(self, message: str, key: str | None = None) -> ModelError:
        return ModelError.at(self._where(key), message)

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self.raw(key)) if self.has(key) else default

    def share(self, key: str, zero: bool = True) -> Scalar:
        value = self._scope.positive(self._where(key), self.raw(key), dim.NUMBER, zero)
        if self.choices.is_positive(value - 1.0):
            with under(self._where(key), self.raw(key)):
                raise ModelError('this is a share, so it is at most 1. Write 0.9 or "90 %"')
        return value

    def dimension_of(self, key: str) -> Dimension:
        with under(self._where(key), self.raw(key)):
            term = self._scope.term(self.raw(key))
        is_over_length = term.dimension.length < 0 or (term.is_bare and term.is_divided)
        is_turn = term.tally.pis > 0 and is_over_length and not term.dimension.angle  # as pi is in 2*pi/lead
        return term.dimension.times(dim.ANGLE, is_turn)
