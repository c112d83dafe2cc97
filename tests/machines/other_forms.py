"""Routes through another form of the machine: a linear model, generated code, an export and a saved file."""

import copy
import re
import tempfile
from pathlib import Path

import numpy as np

import linkwright as lw
from machines.checker import Disagreement
from machines.designs import Family, replaced
from machines.rewriting import joints_of
from machines.routes import NUDGE, columns_agree, has_friction, positions_of, route, unless_refused
from machines.trial import NotApplicable, agree, applies


def calmed(trial):
    """The same machine with nothing that rubs, strikes, switches or is driven, so that it has a smooth rest."""
    keys = {
        name: copy.deepcopy(x) for name, x in trial.keys.items() if name not in ("start", "stops", "events", "optimize")
    }
    for name, drive in keys.get("drives", {}).items():
        keys["drives"][name] = {key: drive[key] for key in ("on", "body") if key in drive}
    for entry in [*keys.get("joints", {}).values(), *keys.get("motors", {}).values()]:
        for key in ("efficiency", "back_efficiency", "clearance", "backlash", "restitution"):
            entry.pop(key, None)
    for joint in keys.get("joints", {}).values():
        if joint.pop("friction", None) and joint["type"] in ("revolute", "screw"):
            del joint["radius"]
        if joint["type"] in ("contact", "cam"):
            joint["holds"] = True
    abrupt = re.compile(r"abs\(|max\(|sign\(|table|friction|\*t\)")
    for section in {"loads", "springs"} & set(keys):
        keys[section] = {name: entry for name, entry in keys[section].items() if not abrupt.search(str(entry))}
    states = str([trial.section("states"), trial.section("motors")])
    applies(not abrupt.search(states) and "every" not in states, "it has no smooth rest")
    return keys


@route(0.04)
def linear_and_run(trial, dice):
    """A small step of the input, from a small offset of the states."""
    from scipy.linalg import expm

    applies(not trial.is_swept, "it has no freedom")
    applies(not joints_of(trial, "rolling", "skate"), "its rest depends on the way there")
    applies(
        not re.search(
            r"(omega|speed|\.v.|_dot) =|/s\]\*t\)'", str([trial.section("constraints"), trial.section("joints")])
        ),
        "it has a constraint in time or velocities",
    )
    keys = calmed(trial)
    family = Family(type(trial)(keys, False), dice, ("loads", "gravity"))
    outputs = positions_of(trial)
    with unless_refused("it finds no rest"):
        linear = lw.linearize(family.model, "varied", outputs)
    applies(linear.about == "equilibrium" and linear.states, "it finds no rest")
    count, time = len(linear.states), 0.3 / max(1, np.abs(np.linalg.eigvals(linear.A)).max())
    offset = np.array([dice.uniform(-1, 1) for _ in linear.states] + [family.step])
    expected = (
        np.hstack([linear.C, linear.D])
        @ expm(time * np.block([[linear.A, linear.B], [np.zeros((1, count + 1))]]))
        @ offset
    )

    def run(way):
        changed = replaced(keys, family.path, family.text(way * NUDGE))
        for name, x in zip(linear.states, offset):
            value = f"{linear.operating_point[name] + way * NUDGE * x:.17g} {trial.motion.dimension(name).unit}"
            if name in trial.section("states"):
                changed["states"][name]["start"] = value
            else:
                changed.setdefault("start", {})[name] = value
        return np.ravel(lw.simulate(lw.Model(**changed), at=time).arrays(outputs))

    with unless_refused("its rest is on another branch"):
        above, below = run(1), run(-1)
    rest = np.array([linear.operating_point[name] for name in outputs])
    applies(
        np.abs(above + below - 2 * rest).max() < 0.01 * np.abs(above - below).max(), "its rest is on another branch"
    )
    agree("a linear model", f"the step of {family.path}", expected, (above - below) / (2 * NUDGE), 1e-3)


@route(0.02)
def generated_code(trial, dice):
    """Its M a - f is taken up by the constraints alone, where no drive acts."""
    applies(len(trial.keys["bodies"]) <= 3 and not trial.section("drives"), "it is driven, or too large to be quick")
    applies(not {"stops", "states"} & set(trial.keys) and not has_friction(trial), "it has no code")
    applies(all(joint.get("holds") for joint in joints_of(trial, "contact", "rolling")), "a contact may open")
    with unless_refused("it has no code"):
        equations, code = lw.equations(trial.model, budget=3), {}
        exec(equations.to_numpy(), code)
    applies(not any("not in these equations" in note for note in equations.notes), "it has no code")
    may_fold = any("until a root" in note for note in equations.notes)  # past that, its coordinates name another pose
    run = trial.analyse(equations.model, trial.places[::5] * (0.02 if may_fold else 1))
    for t, (q, v, a) in zip(run["t"], equations.along(run).transpose(2, 0, 1)):
        try:
            found = code["accelerations"](t, q, v)
        except ValueError as error:
            raise NotApplicable("the code's coordinates do not reach so far") from error
        agree("generated code", f"the accelerations at {t}", found, a)


@route(0.08)
def exported_and_imported(trial, dice):
    """The points move alike. MJCF gives a body with no mass a token one, so they do so only to five digits."""
    applies(not trial.is_swept or trial.is_timed or "speed" in trial.lead, "it does not move in time")
    with tempfile.TemporaryDirectory() as folder, unless_refused("the format cannot hold it"):
        path = Path(
            folder, "machine.urdf" if not {"drives", "motors", "loads", "springs"} & set(trial.keys) else "machine.xml"
        )
        first = lw.simulate(trial.model, at=[0.1, 0.2])
        applies(not first.events, "it has an impact")
        lw.export(trial.model, path)
        try:
            imported = lw.import_model(path).model
            second = lw.simulate(imported, at=[0.1, 0.2])
        except lw.LinkwrightError as error:
            raise Disagreement("its own export is refused", error) from error
    points = [point for point in trial.keys["points"] if f"{point}.x" in second.columns]
    applies(len(points) > 1, "it has only one point")
    spans = [f"distance({a}, {b})" for i, a in enumerate(points) for b in points[:i]] + [f"{p}.v" for p in points]
    agree("an import", path.suffix, second.arrays(spans), first.arrays(spans), 1e-3)


@route(0.01)
def saved_and_read(trial, dice):
    again = trial.analyse(lw.Model.from_toml(trial.model.to_toml()), trial.places)
    columns_agree("a saved model", dict(again.columns.items()), trial.columns, trial.columns)
