"""The parameters that a study changes. Their values are as in `Model.parameters`: SI, or as typed if bare."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.dimensions import Dimension
from linkwright.errors import ModelError, suggest
from linkwright.model import parser, terms
from linkwright.model.model import Model
from linkwright.model.scope import under
from linkwright.model.units import parse_unit


@dataclass(frozen=True)
class Parameter:
    name: str
    value: float
    dimension: Dimension
    unit: str  # the one that the file gives it in
    size: float  # of that unit

    def read(self, model: Model, where: str, raw: Any, deviation: bool = False) -> float:
        """A value for it, or a deviation from its value, given as in the file."""
        raw = raw.item() if hasattr(raw, "item") else raw
        if not deviation:
            model.refuse_metres(self.name, raw)
        with under(where, raw):
            term = model.scope.term(raw)
            if ex.kinds_of(term.value) & ex.VARYING:
                raise ModelError("this must be a constant")
            if self.unit:
                return model.evaluate(terms.convert(term, self.dimension, model.units))[0]
            # A bare parameter counts in the file's length unit where it is a length, and in SI elsewhere.
            return model.evaluate(term.value)[0] / (model.units.length if term.dimension == dim.LENGTH else 1.0)

    def exactly(self, value: float) -> float | str:
        """The value as a file would give it, to the last digit."""
        return f"{value!r} {self.dimension.unit}" if self.dimension != dim.NUMBER else value

    def written(self, value: float, digits: int = 10) -> float | str:
        """The value as a person would give it."""
        number = f"{value / self.size + 0.0:.{digits}g}"
        return f"{number} {self.unit}" if self.unit else float(number)

    def show(self, value: float, digits: int = 6) -> str:
        return f"{value / self.size + 0.0:.{digits}g} {self.unit}".strip()

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


def choose(model: Model, names: Iterable[str], where: str) -> tuple[Model, tuple[Parameter, ...]]:
    """The named parameters, and the model with each of them a plain number, though the file derives it from others."""
    named, values, parameters = model.mechanism.parameters, model.parameters, []
    raws: dict[str, Any] = next((table for key, table in model.to_dict().items() if key.lower() == "parameters"), {})
    for name in dict.fromkeys(names):
        if name not in named:
            hint = suggest(str(name), named) if named else "Name the value under [parameters], and use that name."
            raise ModelError(f"{where}: there is no parameter '{name}'. {hint}")
        dimension = named[name].dimension
        unit = "" if dimension == dim.NUMBER else parser.unit_in(raws[name]) or model.units.unit_for(dimension)[0]
        parameters.append(Parameter(name, values[name], dimension, unit, parse_unit(unit)[0] if unit else 1.0))
    derived = {
        p.name: p.exactly(p.value)
        for p in parameters
        if p.name not in model.mechanism.leaves or (p.unit and not named[p.name].typed)
    }
    return model.with_parameters(**derived) if derived else model, tuple(parameters)


def changed(model: Model, parameters: Sequence[Parameter], values: Iterable[float]) -> Model:
    return model.with_values({p.name: float(value) for p, value in zip(parameters, values)})


def typical_size(parameter: Parameter, span: float) -> float:
    """What a change in it is small beside. `span` is the mechanism's size."""
    if parameter.dimension == dim.ANGLE:
        return 1.0
    if parameter.dimension == dim.LENGTH:
        return max(abs(parameter.value), 0.01 * span)
    return abs(parameter.value) or 1.0


def inside(lows: Sequence[float], highs: Sequence[float]) -> tuple[float, ...]:
    """Values within some ranges that are special in no way: not zero, not equal, not at an end."""
    shares = (0.2 + 0.6 * math.modf(math.sqrt(2) * (i + 1))[0] for i in range(len(lows)))
    return tuple(float(low + share * (high - low)) for low, high, share in zip(lows, highs, shares))
