"""Two routes to one answer must agree. Each is a function of a trial and its dice, tried on a share of all machines."""

import contextlib
import copy
import re

import numpy as np

import linkwright as lw
from machines.checker import Disagreement
from machines.draft import term
from machines.formulas import evaluate
from machines.rewriting import joints_of
from machines.trial import DURATION, NotApplicable, agree, applies

ROUTES = []
DENSE = 1500  # steps, for a mean by the trapezoidal rule
NUDGE = 1e-4  # for a derivative by differences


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
        coarse, dense = trial.whole, whole(trial, trial.model, DENSE)
    applies(len(dense) == DENSE + 1, "an event ends the run")
    same = along(trial, coarse) == along(trial, dense)[:: DENSE // 6]  # on a jump, the last digit decides the side
    same[[0, -1]] = False
    for name, found, other in zip(names, dense.statistics(names), coarse.statistics(names)):
        values = dense[name]
        agree("rows", name, coarse[name][same], values[:: DENSE // 6][same])
        summary = found.to_dict()
        for field in ("min", "max", "mean", "rms"):
            agree(f"summary's {field}", name, other.to_dict()[field], summary[field])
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
            error = np.abs(np.diff(y, 2)).sum() / (2 * DENSE)  # no less than the rule's, with corners and jumps
            expected = (y.sum() - (y[0] + y[-1]) / 2) / DENSE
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
    applies("'flow'" not in str(trial.keys), "with its flow reversed, a cylinder would take another path")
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
        "a freedom has no mass, or friction has no one answer",
        "any mass|no inertia|cannot hold|no consistent|undetermined|share",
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
