"""Every law that a machine must keep, and how often each is tried."""

import tempfile
from pathlib import Path

import numpy as np

import linkwright as lw
from machines import designs, other_forms, routes  # noqa: F401  (each adds its routes)
from machines.checker import Disagreement, check
from machines.coordinates import in_both_coordinates
from machines.formulas import evaluate
from machines.lanes import in_a_lane_and_alone
from machines.rewriting import REWRITINGS
from machines.trial import agree, applies, as_toml


def balanced(trial, dice):
    read = trial.motion.__getitem__ if dice.random() < 0.2 else None
    with np.errstate(all="ignore"):
        trial.tally += check(trial.keys, trial.columns, trial.is_swept, read)


def model_of(twin):
    if not twin.files:
        return lw.Model(**twin.keys)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in twin.files.items():
            Path(folder, name).write_text(text)
        return lw.Model.from_toml(as_toml(twin.keys), folder=folder)


def is_comparable(trial, name):
    """A cam at rest is where its law begins, and its curvature jumps there.

    Nothing says where along a bar that stretches a joint holds it, unless that is at a pin.
    """
    stem, _, last = name.partition(".")
    if "law" in trial.section("joints").get(stem, {}) and last in ("curvature", "curvature_radius", "stress"):
        return np.ptp(trial.columns[trial.keys["joints"][stem]["on"]]) > 1e-9
    if not name.endswith((".dx", ".dy", ".dz")):
        return True
    joints = [joint for joint in trial.section("joints").values() if joint["type"] not in ("revolute", "distance")]
    return not any("stiffness" in trial.keys["bodies"].get(body, {}) for joint in joints for body in joint["bodies"])


def same_when(rewrite):
    def law(trial, dice):
        twin = rewrite(trial, dice)

        def growth(name):
            length, mass, time, *_ = trial.motion.dimension(name)
            return twin.scale ** (length + 3 * mass + time) if twin.scale != 1 else 1.0

        try:
            places = trial.places * growth("t" if trial.is_timed else trial.lead["on"])
            columns = dict(trial.analyse(model_of(twin), places).columns.items())
        except lw.LinkwrightError as error:
            raise Disagreement("the twin is refused", error) from error
        for name, expected in trial.columns.items():
            if (formula := twin.formula_of(name)) and is_comparable(trial, name):
                try:
                    found = (
                        columns[formula] if formula in columns else evaluate(formula, columns.__getitem__)
                    ) / growth(name)
                except KeyError:  # the twin does not list it
                    continue
                if twin.may_be_open or formula != name:  # one component may be determined where the others are not
                    found = np.where(np.isnan(found), expected, found)
                agree(f"the column {name.rpartition('.')[2]}", name, found, expected)

    law.__name__, law.share = rewrite.__name__, 0.045
    return law


balanced.share = 1.0
_OWN = balanced, in_both_coordinates, in_a_lane_and_alone
LAWS = {law.__name__: law for law in (*_OWN, *map(same_when, REWRITINGS), *routes.ROUTES)}


def laws_for(trial):
    """The checker always, and each other law on its share of all machines."""
    return [name for name, law in LAWS.items() if trial.dice(f"use {name}").random() < law.share]


def hold(trial, name):
    applies(not trial.model.snapped, "its rounded geometry was made exact, so it is no longer what its keys say")
    LAWS[name](trial, trial.dice(name))
