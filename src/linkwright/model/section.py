"""What the sections of a model file's schema are made from."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from linkwright.joints.keys import TURN, Form

# Values are checked where they are read, which knows the dimension that each needs.
_VALUE = {"type": ["number", "string"]}
_VECTOR = {"type": "array", "items": _VALUE, "minItems": 2, "maxItems": 3}
Value = Annotated[Any, WithJsonSchema(_VALUE)]
Vector = Annotated[Any, WithJsonSchema(_VECTOR)]
Place = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "string"}, _VECTOR]})]
Pair = Annotated[Any, WithJsonSchema(_VECTOR | {"maxItems": 2})]
Corners = Annotated[Any, WithJsonSchema({"type": "array", "items": _VECTOR | {"maxItems": 2}})]
Names = Annotated[list[str], Field(min_length=2, max_length=2)]
Word = Annotated[str, BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)]
_POINTS = {
    "anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "object", "additionalProperties": _VECTOR}]
}
_INERTIA = {"anyOf": [_VALUE, _VECTOR, {"type": "array", "items": _VECTOR}]}
_DATA = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "number"}}]}
_WITH_UNIT = {
    "type": "object",
    "properties": {"value": _VALUE, "unit": {"type": "string"}},
    "required": ["value"],
    "additionalProperties": False,
}
_ON_BODY = _WITH_UNIT | {"properties": {"mass": _VALUE, "body": {"type": "string"}}, "required": ["mass"]}


Mass = Annotated[Any, WithJsonSchema({"anyOf": [_VALUE, _ON_BODY]})]
Output = Annotated[Any, WithJsonSchema({"anyOf": [_VALUE, _WITH_UNIT]})]
Turn = Annotated[Any, WithJsonSchema(dict(TURN.schema))]
Points = Annotated[Any, WithJsonSchema(_POINTS)]
Inertia = Annotated[Any, WithJsonSchema(_INERTIA)]
Outline = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": _VECTOR}]})]
Holes = Annotated[Any, WithJsonSchema({"anyOf": [_VALUE, {"type": "object", "additionalProperties": _VALUE}]})]
Layers = Annotated[Any, WithJsonSchema({"type": ["integer", "array"], "items": {"type": "integer"}})]
Data = Annotated[Any, WithJsonSchema(_DATA)]


def key(description: str, default: Any = None) -> Any:
    return Field(default, description=description)


def field_of(form: Form, description: str, is_needed: bool = False) -> tuple[Any, Any]:
    """The annotation and the field of a key that a joint or a force element declares."""
    default = ... if is_needed else None
    if form.checked_as is Any:  # as most are, and Pydantic takes far longer over an annotated one
        return Any, Field(default, description=description, json_schema_extra=dict(form.schema))
    checked_as = form.checked_as if is_needed else form.checked_as | None
    return Annotated[checked_as, WithJsonSchema(dict(form.schema))], key(description, default)


def words(*options: str) -> Any:
    return WithJsonSchema({"enum": list(options)})


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _ignore_letter_case(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        lowered = {str(name).lower(): value for name, value in table.items()}
        if len(lowered) < len(table):
            raise ValueError("a key is given twice, in different letter cases. Keep one")
        return lowered

    @property
    def given(self) -> set[str]:
        return {name for name in self.model_fields_set if getattr(self, name) is not None}
