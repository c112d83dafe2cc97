"""Two routes to one answer must agree. Each is a function of a trial and its dice, tried on a share of all machines."""

import contextlib
import copy
import re
import tempfile
from pathlib import Path

import numpy as np

import linkwright as lw
from linkwright.design.target import target_of
from machines.checker import Disagreement
from machines.draft import term
from machines.formulas import PLAIN, evaluate
from machines.rewriting import joints_of
from machines.trial import DURATION, NotApplicable, agree, applies

ROUTES = []
_DENSE = 1500  # steps, for a mean by the trapezoidal rule
_NUDGE = 1e-4  # for a derivative by differences


def route(share):
    def register(function):
        function.share = share
        ROUTES.append(function)
        return function

    return register


@contextlib.contextmanager
def unless_refused(why, words=""):
    """For a route that does not take every machine."""
    try:
        yield
    except lw.LinkwrightError as error:
        if not re.search(words, str(error)):
            raise
        raise NotApplicable(why) from error


def columns_agree(what, found, expected, names, **options):
    for name in names:
        agree(f"{what}, in {name.rpartition('.')[2]}", name, found[name], expected[name], **options)


def positions_of(trial):
    return [name for point in trial.keys["points"] for k in "xyz" if (name := f"{point}.{k}") in trial.columns]


def some_columns(trial, dice, count):
    """Those that are numbers, and smooth ones. A size is among them if there is one, since its mean is the hardest."""
    names = [
        name
        for name, values in trial.columns.items()
        if np.isfinite(values).all() and np.ptp(values) > 1e-3 and not name.endswith(("yaw", "roll", "radius"))
    ]
    applies(len(names) >= count, "nothing changes")
    sizes = [name for name in names if name.endswith((".v", ".a", ".f"))] or names
    return list(dict.fromkeys([dice.choice(sizes), *dice.sample(names, count - 1)]))


def has_friction(trial):
    return re.search(r"'friction'|sign\(", str(trial.keys))


def has_play(trial):
    return re.search("'clearance'|'backlash'", str(trial.keys))


def whole(trial, model, steps):
    return lw.sweep(model, steps=steps) if trial.is_swept else lw.simulate(model, duration=DURATION, steps=steps)


def along(trial, motion):
    return motion["t" if trial.is_timed else trial.lead["on"]]


@route(0.04)
def other_steps(trial, dice):
    """Rows are only samples. The summary encloses them, and its mean and RMS are those of many rows."""
    names = some_columns(trial, dice, 4)
    with unless_refused("the run ends early", "At t ="):
        coarse, dense = trial.whole, whole(trial, trial.model, _DENSE)
    applies(len(dense) == _DENSE + 1, "an event ends the run")
    for name, found, same in zip(names, dense.statistics(names), coarse.statistics(names)):
        values = dense[name]
        agree("rows", name, coarse[name][1:-1], values[:: _DENSE // 6][1:-1])
        summary = found.to_dict()
        for field in ("min", "max", "mean", "rms"):
            agree(f"summary's {field}", name, same.to_dict()[field], summary[field])
        if not np.isfinite(values).all() or None in [summary[field] for field in ("min", "max", "mean", "rms")]:
            continue
        agree("rows beyond the extremes", name, np.clip(values, summary["min"], summary["max"]), values)
        reach = np.abs(np.diff(values)).max()
        applies(trial.is_swept or reach < 0.2 * np.ptp(values), "a run may have a brief peak")
        if summary["max"] - values.max() > 3 * reach + 1e-6 or values.min() - summary["min"] > 3 * reach + 1e-6:
            applies(trial.is_swept, "a run may have a brief peak")
            raise Disagreement("extremes beyond the rows", f"{name} has {summary}")
        for field, power in (("mean", 1), ("rms", 2)):
            y = values**power
            error = np.abs(np.diff(y, 2)).sum() / (2 * _DENSE)  # no less than the rule's, with corners and jumps
            expected = (y.sum() - (y[0] + y[-1]) / 2) / _DENSE
            mean = summary[field] ** power
            agree(field, name, mean, np.clip(mean, expected - error, expected + error))


@route(0.5)
def events_between_rows(trial, dice):
    """An event is where its quantity has its value, and there is one wherever many rows pass that."""
    applies(trial.section("events"), "it has no event")
    with unless_refused("the run ends early", "At t ="):
        dense = whole(trial, trial.model, 300)
    x = along(trial, dense)
    for name, keys in trial.section("events").items():
        applies(not keys.get("stop") and (trial.is_timed or "range" in trial.lead), "its ends are open")
        found = np.array([event["at"] for event in dense.events if event.get("name") == name])
        value = evaluate(keys["value"])
        if len(found):
            agree("place of an event", name, trial.analyse(trial.model, found)[keys["on"]], value)
        for k in np.flatnonzero(np.diff(np.sign(dense[keys["on"]] - value))):
            if keys.get("direction", "either") == "either" and not any((found - x[k]) * (found - x[k + 1]) < 1e-12):
                raise Disagreement("a missed event", f"{name}, between {x[k]} and {x[k + 1]}")


@route(0.5)
def bounces(trial, dice):
    """Newton's law of impact, at the first one on a stop."""
    applies(trial.section("stops") and not has_friction(trial), "it has no stop, or friction may lessen a bounce")
    first = next((event for event in trial.motion.events if event["kind"] == "impact"), {})
    applies(first.get("name") in trial.section("stops"), "no stop is struck first")
    stop, around = trial.keys["stops"][first["name"]], first["at"] + np.array([-2e-7, -1e-7, 1e-7, 2e-7])
    with unless_refused("the run ends early", "At t ="):
        positions = lw.simulate(trial.model, at=list(around))[stop["on"]]
    applies(len(positions) == 4, "an event ends the run")
    before, _, after = np.diff(positions) / np.diff(around)
    agree("a bounce", first["name"], after, -stop.get("restitution", 0) * before, 1e-4)


@route(1.0)
def samples_and_rows(trial, dice):
    """A sampled state holds what its update was at the last sample that has arrived, or else its start."""
    sampled = {name: keys for name, keys in trial.section("states").items() if "every" in keys}
    applies(sampled, "nothing is sampled")
    times = trial.columns["t"][2::5]
    for name, keys in sampled.items():
        every = evaluate(keys["every"])
        taken = np.floor((times - evaluate(keys.get("delay", 0))) / every) * every
        updates = lw.simulate(trial.model, at=list(taken.clip(0)))[keys["update"]]
        agree("a sample", name, trial.columns[name][2::5], np.where(taken < 0, evaluate(keys["start"]), updates))


@route(0.1)
def stepped_and_run(trial, dice):
    """Stepping from Python, with a parameter held at its own value, changes nothing."""
    applies(not trial.is_swept and not trial.section("events"), "it is swept, or an event may end its run")
    names = dice.sample(sorted(name for name in trial.columns if not name.endswith((".power", ".inertia"))), 12)
    held = {name: x for name, x in trial.model.parameters.items() if name.startswith("p")}
    with unless_refused("it starts at a dead centre", "dead centre"):
        simulation = lw.Simulation(trial.model)
    for row in range(2, len(trial.columns["t"]), 5):
        with unless_refused("the parameter is more than a force's", "cannot change during a run"):
            simulation.step(trial.columns["t"][row] - simulation.time, **held)
        for name in names:
            agree("a step", name, simulation[name], trial.columns[name][row])
    for name in names:
        agree("a stepped motion", name, simulation.motion()[name][1:], trial.columns[name][2::5])


@route(0.15)
def swept_and_run(trial, dice):
    applies(trial.is_swept, "it cannot be swept")
    applies(
        trial.is_timed or ("speed" in trial.lead and "acceleration" not in trial.lead), "its sweep is no motion in time"
    )
    applies(all(joint.get("holds") for joint in joints_of(trial, "contact", "rolling", "cam")), "a contact may open")
    applies(not has_play(trial), "a run follows its play")
    rows = np.flatnonzero(trial.columns["t"] > 0)[::5]
    applies(len(rows), "its rows are before the start")
    run = lw.simulate(trial.model, at=list(trial.columns["t"][rows]))
    expected = {name: values[rows] for name, values in trial.columns.items() if name in run.columns}
    columns_agree("a run", dict(run.columns.items()), expected, expected)


@route(0.1)
def out_and_back(trial, dice):
    """The way back is the sweep of a machine whose speeds are reversed."""
    applies(not trial.is_timed and "range" in trial.lead and "speed" in trial.lead, "it has no speed and range")
    applies("*t)" not in str(trial.keys), "a force depends on the time")
    keys = copy.deepcopy(trial.keys)
    for drive in keys["drives"].values():
        drive |= {"speed": f"-{term(drive['speed'])}"} if "speed" in drive else {}
    both = dict(lw.sweep(trial.model, at=list(trial.places[::5]), both_ways=True).columns.items())
    back = dict(trial.analyse(lw.Model(**keys), trial.places[::5][::-1]).columns.items())
    second_half = {name: values[len(values) // 2 :] for name, values in both.items()}
    columns_agree("the way back", second_half, back, set(both) & set(back) - {"t"})


@route(0.08)
def efforts_fed_back(trial, dice):
    """With loads in place of its drives, which give the same efforts, it starts with the same accelerations."""
    drives = trial.section("drives")
    applies(drives and not trial.section("motors") and "'solve'" not in str(trial.keys), "no drive gives an effort")
    applies(not has_friction(trial) or all("speed" in drive for drive in drives.values()), "friction starts at rest")
    applies(all(joint.get("holds") for joint in joints_of(trial, "contact", "rolling", "cam")), "a contact may open")
    applies(not has_play(trial) and "'law'" not in str(trial.keys), "it starts loose, or where a law begins")
    keys = copy.deepcopy(trial.keys)
    keys["coordinates"] = trial.section("coordinates") | {f"of_{name}": drive["on"] for name, drive in drives.items()}
    first = lw.simulate(lw.Model(**keys), at=0)
    del keys["drives"]
    keys.pop("optimize", None)
    for name, drive in drives.items():
        unit, effort = ("rad", "N*m") if "angle" in drive["on"] else ("m", "N"), first[f"{name}.effort"][0]
        applies(np.isfinite(effort), "an effort is undetermined")
        load = {key: drive[key] for key in ("on", "body") if key in drive}
        keys.setdefault("loads", {})[name] = load | {"effort": f"{effort:.17g} {unit[1]}"}
        keys.setdefault("start", {})[f"of_{name}_dot"] = f"{first[f'of_{name}_dot'][0]:.17g} {unit[0]}/s"
    with unless_refused(
        "a freedom has no mass, or friction has no one answer", "any mass|cannot hold|no consistent|undetermined|share"
    ):
        free = lw.simulate(lw.Model(**keys), at=0)
    names = [re.sub(r"\.(.)$", r".a\1", name) for name in positions_of(trial)]
    columns_agree("an acceleration", dict(zip(names, free.arrays(names))), dict(zip(names, first.arrays(names))), names)


@route(0.01)
def counted_freedoms(trial, dice):
    found = lw.check(trial.model)
    if (found.mobility - found.idle == len(trial.section("drives"))) != trial.is_swept:
        applies(trial.is_swept, "the generator does not count the freedoms of a run")
        raise Disagreement("mobility", f"{found.mobility}, of which {found.idle} are idle")


# Designs.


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
        below, here, above = (take(family.typed(way * _NUDGE)) for way in (-1, 0, 1))
    found = lw.sensitivity(family.model, measures, ["varied"], **options)
    slopes = np.sort([here - below, above - here], axis=0) / (_NUDGE * family.step)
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
    dense, marks = whole(trial, trial.model, _DENSE), np.array(target["marks"])
    path = np.transpose(dense.arrays([f"{target['point']}.{k}" for k in "xyz"[: marks.shape[1]]]))
    squares = np.sum((path[:, None] - marks) ** 2, axis=2)
    if "angles" in target:
        width = np.linalg.norm(marks[:, None] - marks, axis=2).max()
        squares += (2 * width * np.sin((dense[target["on"]][:, None] - list(map(evaluate, target["angles"]))) / 2)) ** 2
    agree("a target", "target.error", target_of(trial.model).error(dense) ** 2, squares.min(axis=0).mean(), 1e-4)


# Other programs' forms.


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
        changed = replaced(keys, family.path, family.text(way * _NUDGE))
        for name, x in zip(linear.states, offset):
            value = f"{linear.operating_point[name] + way * _NUDGE * x:.17g} {trial.motion.dimension(name).unit}"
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
    agree("a linear model", f"the step of {family.path}", expected, (above - below) / (2 * _NUDGE), 1e-3)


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
    run = trial.analyse(equations.model, trial.places[::5])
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
