"""Makes rounded geometry exact, within its own rounding. docs/inside/methods.md gives the method.

The result is a list of new values, with which every variant of the model is read, so it is not on the parameters'
tape. Parallelograms get conditions of their own, which are linear in the numbers, and so settle what the others fix
only to second order.
"""

from dataclasses import replace

from linkwright.errors import LinkwrightError
from linkwright.model.model import Model
from linkwright.model.parts import Mechanism
from linkwright.model.snap import Snap
from linkwright.snapping.four_bars import four_bars, loop_count
from linkwright.snapping.numbers import Number, rounded_numbers

_REACH = 12  # last digits: the most that a four-bar's margin changes if each coordinate changes by one


def find_snap(model: Model) -> Snap:
    """The changes that a model, as it is typed, needs."""
    mechanism = model.mechanism
    loops = loop_count(mechanism)
    if not loops or not (numbers := rounded_numbers(model.spec, mechanism)):
        return Snap()
    snap = Snap() if loops == 1 and _is_ordinary_four_bar(mechanism, numbers) else _searched(model, numbers)
    return replace(snap, rounding=min(number.allowance for number in numbers))


def _is_ordinary_four_bar(mechanism: Mechanism, numbers: list[Number]) -> bool:
    """Whether its one loop is a planar four-bar that is far from any change point."""
    digit = max(number.allowance * number.size for number in numbers)
    return not mechanism.spatial and any(loop.margin > _REACH * digit for loop in four_bars(mechanism))


def _searched(model: Model, numbers: list[Number]) -> Snap:
    import numpy as np

    from linkwright.snapping.search import snap_geometry

    try:
        with np.errstate(all="ignore"):
            return snap_geometry(model, numbers)
    except (LinkwrightError, np.linalg.LinAlgError):  # a row with no value, say, which any analysis will explain
        return Snap()
