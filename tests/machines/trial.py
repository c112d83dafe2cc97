"""One machine under test: its keys, its first result, and the rows that every law compares."""

import json
import random
import re
from collections import Counter
from functools import cached_property

import numpy as np

import linkwright as lw
from machines.checker import Disagreement, stencil

DURATION = 0.6  # s, of a run
_OPEN_AT_ZERO = (".tension", ".bending", ".stress", "efficiency")  # at 0 or 0/0, rounding decides if they have a value
_NOUGHT = 1e-9
_HERTZ = 1e6  # Pa, at a cam under about 1 N. It goes as the force's root, so rounding alone makes 0.03 Pa
GROUPS = 4  # of rows
TOLERANCE = 1e-6  # between two routes to one column, as a share of its greatest size plus 1


class NotApplicable(Exception):
    """A law says nothing about this machine. The argument says why."""


def applies(condition, why):
    if not condition:
        raise NotApplicable(why)


class Trial:
    def __init__(self, keys, is_swept, seed=0):
        self.keys, self.is_swept, self.seed = keys, is_swept, seed
        self.tally = Counter()

    def dice(self, law):
        """Each law has its own, so that it does the same whichever others are tried."""
        return random.Random(f"{self.seed} {law}")

    def section(self, name):
        return self.keys.get(name, {})

    @cached_property
    def model(self):
        return lw.Model(**self.keys)

    @cached_property
    def is_timed(self):
        return not self.is_swept or any("motion" in drive for drive in self.section("drives").values())

    @cached_property
    def lead(self):
        drives = list(self.section("drives").values())
        return next((drive for drive in drives if "speed" in drive or "flow" in drive.get("cylinder", {})), drives[0])

    @cached_property
    def whole(self):
        """The result from end to end."""
        return lw.sweep(self.model, steps=6) if self.is_swept else lw.simulate(self.model, duration=DURATION, steps=6)

    @cached_property
    def ends(self):
        if not self.is_swept and not any(event.get("stop") for event in self.section("events").values()):
            return 0.0, DURATION
        return tuple(self.whole["t" if self.is_timed else self.lead["on"]][[0, -1]])

    @cached_property
    def places(self):
        """Of the rows: times, or values of the lead."""
        dice = self.dice("rows")
        return stencil(*self.ends, [(k + dice.uniform(0.1, 0.9)) / GROUPS for k in range(GROUPS)])

    def analyse(self, model, places):
        at = [f"{x:.17g} s" for x in places] if self.is_timed else list(places)
        return lw.sweep(model, at=at) if self.is_swept else lw.simulate(model, at=at)

    @cached_property
    def motion(self):
        return self.analyse(self.model, self.places)

    @cached_property
    def columns(self):
        return dict(self.motion.columns.items())


def agree(what, name, found, expected, tolerance=TOLERANCE):
    """Each must have a number wherever the other has."""
    found, expected = np.broadcast_arrays(np.array(found, dtype=float), np.array(expected, dtype=float))
    is_nought = np.fmin(np.abs(found), np.abs(expected)) < _NOUGHT  # rounding may decide whether that has a value
    is_excused = (np.isnan(found) != np.isnan(expected)) & (is_nought | name.endswith(_OPEN_AT_ZERO))
    found = np.where(is_excused, expected, found)
    unit = _HERTZ if re.fullmatch(r"cam\d+\.stress", name) else 1
    scale = unit + np.abs(expected[np.isfinite(expected)]).max(initial=0)
    if not (is_close := np.isclose(found, expected, rtol=0, atol=tolerance * scale, equal_nan=True)).all():
        row = np.argmin(is_close)
        pair = found.flat[row], expected.flat[row]
        raise Disagreement(
            what + " (no number)" * bool(np.isnan(pair).any()), f"{name} has {pair[0]}, for {pair[1]}, in row {row}"
        )


def as_toml(keys):
    def key(name):
        return name if re.fullmatch(r"\w+", name) else json.dumps(name)

    def inline(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key(k)} = {inline(x)}" for k, x in value.items()) + " }"
        return f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else json.dumps(value)

    lines = []
    for name, value in keys.items():
        is_long = isinstance(value, dict) and name != "points"
        pairs = [(f"{name}.{key(k)}", x) for k, x in value.items()] if is_long else [(name, value)]
        lines += [f"{path} = {inline(x)}\n" for path, x in pairs]
    return "".join(lines)
