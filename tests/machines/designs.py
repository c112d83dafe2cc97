"""Routes through the design commands, each against sweeps or runs of single designs."""

import copy

import numpy as np

import linkwright as lw
from linkwright.design.target import target_of
from machines.formulas import PLAIN, evaluate
from machines.rewriting import joints_of
from machines.routes import DENSE, NUDGE, route, some_columns, unless_refused, whole
from machines.trial import DURATION, agree, applies


def numbers_in(tree, path=()):
    """The path of each place's coordinate, and of each plain value."""
    for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if isinstance(child, dict | list):
            yield from numbers_in(child, (*path, key))
        elif path[:1] == ("points",) or (isinstance(child, str) and PLAIN.match(child)):
            yield *path, key


def replaced(keys, path, value):
    keys = entry = copy.deepcopy(keys)
    for key in path[:-1]:
        entry = entry[key]
    entry[path[-1]] = value
    return keys


class Family:
    """The machines that differ in one number: as one model with the parameter `varied`, and as typed one by one."""

    def __init__(self, trial, dice, sections):
        paths = [path for path in numbers_in(trial.keys) if path[0] in sections and not {"law", "cut_for"} & set(path)]
        paths = [path for path in paths if path[-3:-2] != ("inertia",)]  # a tensor must stay symmetric
        applies(paths, "it has no number to vary")
        self.keys, self.path = trial.keys | {"exact": True}, dice.choice(paths)  # a parameter is never rounded
        typed = trial.keys
        for key in self.path:
            typed = typed[key]
        self.unit = PLAIN.match(typed)[2] if isinstance(typed, str) else "m"
        self.size, self.value = evaluate(f"1 {self.unit}"), evaluate(typed)
        self.step = 1.0 if self.path[0] == "points" else abs(self.value) or 1.0
        parameters = {"varied": self.text(0)} | trial.section("parameters")
        self.model = lw.Model(**replaced(self.keys | {"parameters": parameters}, self.path, "varied"))

    def text(self, share):
        return f"{(self.value + share * self.step) / self.size:.17g} {self.unit}"

    def typed(self, share):
        return lw.Model(**replaced(self.keys, self.path, self.text(share)))


def measured(trial, dice):
    """Some measures, the options that give their motion, and a function that takes them from a model's own summary."""
    applies(trial.is_timed or "range" in trial.lead, "its ends depend on the design")
    applies(not joints_of(trial, "geneva"), "a Geneva drive has one right shape")
    pairs = [
        (field, name) for name in some_columns(trial, dice, 3) for field in (dice.choice(["max", "min"]), "mean", "rms")
    ]

    def take(model):
        motion = whole(trial, model, 1)
        summaries = motion.statistics([name for _, name in pairs])
        found = np.array([summary.to_dict()[field] for summary, (field, _) in zip(summaries, pairs)], dtype=float)
        applies(
            np.isfinite(found).all() and not any(e["kind"] == "jam" for e in motion.events), "a measure has no value"
        )
        return found

    return [f"{field}({name})" for field, name in pairs], {} if trial.is_swept else {"duration": DURATION}, take


DESIGNED = ("points", "bodies", "masses", "loads", "springs", "gravity", "parameters")


@route(0.015)
def study_and_single_designs(trial, dice):
    measures, options, take = measured(trial, dice)
    family, shares = Family(trial, dice, DESIGNED), [-0.01, 0.003, 0.01]
    with unless_refused("a design is refused"):
        expected = np.array([take(family.typed(share)) for share in shares[::2]])
    found = lw.study(family.model, {"varied": list(map(family.text, shares))}, measures, workers=1, **options)
    for measure, values in zip(measures, expected.T):
        agree("a study", f"{measure} by {family.path}", found[measure][::2], values)


@route(0.015)
def derivatives_and_differences(trial, dice):
    measures, options, take = measured(trial, dice)
    applies(trial.is_swept or dice.random() < 0.3, "a run's derivatives are differences too")
    family = Family(trial, dice, DESIGNED)
    with unless_refused("a design is refused"):
        below, here, above = (take(family.typed(way * NUDGE)) for way in (-1, 0, 1))
    found = lw.sensitivity(family.model, measures, ["varied"], **options)
    slopes = np.sort([here - below, above - here], axis=0) / (NUDGE * family.step)
    for measure, value, (low, high) in zip(measures, here, slopes.T):
        agree("a measure", measure, found.values[measure], value)
        if (slope := found.derivatives[measure]["varied"]) is not None and np.isfinite(slope):
            allowed = 1e-4 * (1 + abs(value) / family.step / (1 + abs(slope)))
            agree("a derivative", f"{measure} by {family.path}", slope, np.clip(slope, low, high), allowed)


@route(0.1)
def best_design(trial, dice):
    """The mean energy of a sweep is linear in a mass. So its best is at a bound, and its band is its slope's."""
    goal = trial.section("optimize")
    applies(goal, "it has no goal")
    applies(trial.is_swept and not goal.get("settle") and "'solve'" not in str(trial.keys), "its goal is not linear")
    (name,) = goal["bounds"]
    low, high = (0.45 if "conditions" in goal else 0.4), 4.0
    options = {"static": goal.get("static", False), "drive": goal.get("drive")}
    with unless_refused("a design is refused"):
        ends = [lw.sweep(trial.model.with_values({name: x}), **options).summary["energy"]["mean"] for x in (low, high)]
    applies(None not in ends, "a measure has no value")
    best = min(ends) if "minimize" in goal else max(ends)
    agree("the best design", name, lw.optimize(trial.model, starts=1, workers=1).value, best, 1e-4)
    typed, mass = trial.keys["tolerances"][name], trial.model.parameters[name]
    width = 0.04 if isinstance(typed, list) else 0.02 * mass if typed.endswith("%") else 0.02
    band = lw.tolerance(trial.model, "mean(energy)", samples=0, workers=1, **options).measures["mean(energy)"]
    agree("a worst case", name, np.ptp(band.worst_case), width * abs(ends[1] - ends[0]) / (high - low))


@route(0.5)
def missed_target(trial, dice):
    """The root mean square of each mark's least distance from many rows."""
    target = trial.section("target")
    applies(target and trial.is_swept, "it has no target, or cannot be swept")
    dense, marks = whole(trial, trial.model, DENSE), np.array(target["marks"])
    path = np.transpose(dense.arrays([f"{target['point']}.{k}" for k in "xyz"[: marks.shape[1]]]))
    squares = np.sum((path[:, None] - marks) ** 2, axis=2)
    if "angles" in target:
        width = np.linalg.norm(marks[:, None] - marks, axis=2).max()
        squares += (2 * width * np.sin((dense[target["on"]][:, None] - list(map(evaluate, target["angles"]))) / 2)) ** 2
    agree("a target", "target.error", target_of(trial.model).error(dense) ** 2, squares.min(axis=0).mean(), 1e-4)
