"""The keys of a model file that only design studies read."""

from linkwright.model.section import Section, Value

Tolerance = Value


class OptimizeSpec(Section):
    """An objective, bounds and conditions."""
