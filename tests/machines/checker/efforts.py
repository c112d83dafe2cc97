"""Drives, motors, loads, springs, stops and constraints: what each gives, and where that acts."""

import numpy as np

from machines.checker.bodies import on_point
from machines.checker.joints import Joint
from machines.checker.rows import MOVING, STILL, Action, Z, dot, times, unit
from machines.formulas import evaluate

_NUDGE = 1e-5  # for the slope of a formula by each of its positions
_MOTOR_LAWS = {"torque", "dc", "induction"}
_POSITION_OF = {"omega": "angle", "speed": "travel", "vx": "x", "vy": "y", "vz": "z"}


def apply(rows, on, effort, body=None):
    """Puts an effort along a formula on the bodies whose positions, or velocities, it holds."""
    names = {}
    evaluate(on, lambda name: names.setdefault(name, rows.look_up(name)))
    for name, value in names.items():
        if name != "t" and np.ndim(value):
            ends = [evaluate(on, (names | {name: value + way * _NUDGE}).get) for way in (1, -1)]
            _apply_along(rows, name, effort * (ends[0] - ends[1]) / (2 * _NUDGE), body)


def _apply_along(rows, name, effort, body):
    stem, _, last = name.removesuffix("_dot").partition(".")
    last = _POSITION_OF.get(last, last)
    if stem in rows.section("coordinates"):
        apply(rows, rows.keys["coordinates"][stem], effort, body)
    elif stem == "distance":
        a, b = last.split(".")
        force = times(effort, unit(rows.place(b) - rows.place(a)))
        on_point(rows, b, force, body)
        on_point(rows, a, -force, body)
    elif stem in rows.keys["points"]:
        on_point(rows, stem, times(effort, np.eye(3)["xyz".index(last)]), body)
    elif stem in rows.bodies:
        rows.actions[stem].append(Action(None, rows.zero, times(effort, Z)))
    elif last:
        joint = Joint(rows, stem)
        along = times(effort, joint.direction("axis"))
        # A ram pushes from `through`.
        base = joint.at - times(joint["travel"], joint.direction("axis")) if last == "travel" else joint.at
        for each, place, v in ((joint.second, joint.at, along), (joint.first, base, -along)):
            place = each.place(joint.keys["at"]) if joint.keys.get("at") in each.holes else place
            rows.actions[each.name].append(Action(place, *((rows.zero, v) if last == "angle" else (v, rows.zero))))
    else:
        rows.efforts[stem] += effort


def _gives(rows, name, keys, effort=None):
    """The element's column of effort acts along its `on`, and its power goes with that."""
    found = rows[f"{name}.effort"]
    if effort is not None:
        rows.agree("law of an effort", name, found, effort)
    apply(rows, keys["on"], found, keys.get("body"))
    rows.agree("power of an effort", name, rows[f"{name}.power"], found * rows.rate(keys["on"]), found)


def _typed(rows, name, keys):
    """The value of an `effort` or a `friction`. A friction that stands still may bear anything up to its size."""
    text = str(keys.get("effort", 0))
    if "sign(" not in text and "friction" not in keys:
        return rows.value(text)
    size = np.abs(rows.value(text.partition("*sign")[0] if "sign(" in text else keys["friction"]))
    way = rows.way(keys["on"])
    rows.at_most("typed friction beyond its size", name, np.abs(rows[f"{name}.effort"]), size)
    if "friction" in keys:
        rows.agree("loss of a typed friction", name, rows[f"{name}.loss"], -rows[f"{name}.power"])
    return np.where(np.abs(way) > MOVING, -size * np.sign(way), np.nan)


def check_drive(rows, name, keys):
    is_relieved = any(not _MOTOR_LAWS & motor.keys() for motor in rows.section("motors").values())
    _gives(rows, name, keys, 0.0 if is_relieved else rows.value(keys["effort"]) if "effort" in keys else None)
    if "flow" in keys.get("cylinder", {}):
        rows.agree("flow of a cylinder", name, rows[f"{name}.flow"], rows.value(keys["cylinder"]["flow"]))
    elif "motion" in keys:
        rows.agree("motion of a drive", name, rows.value(keys["on"]), rows.value(keys["motion"]))
    elif not rows.is_swept:
        speed = rows.value(keys.get("speed", 0)) + rows.value(keys.get("acceleration", 0)) * rows["t"]
        rows.agree("speed of a drive", name, rows.rate(keys["on"]), speed)
    elif "acceleration" not in keys:
        rows.agree("speed of a drive", name, rows.rate(keys["on"]), rows.value(keys.get("speed", 0)))
    _check_gearbox(rows, name, keys)


def check_motor(rows, name, keys):
    _gives(rows, name, keys)
    _check_gearbox(rows, name, keys)
    if not _MOTOR_LAWS & keys.keys():
        return
    speed = rows[f"{name}.rotor_speed"]
    if "dc" in keys:
        voltage, resistance, constant = (rows.value(keys["dc"][key]) for key in ("voltage", "resistance", "constant"))
        rows.agree("voltage of a motor", name, resistance * rows[f"{name}.current"] + constant * speed, voltage)
        torque = constant * rows[f"{name}.current"]
    else:
        torque = rows.value(keys["torque"]) if "torque" in keys else _induction_torque(rows, keys["induction"], speed)
    rows.agree("law of a motor", name, rows[f"{name}.rotor_torque"], torque)
    rows.potential += rows.value(keys.get("rotor_inertia", 0)) * speed**2 / 2


def _induction_torque(rows, plate, speed):
    plate = {key: rows.value(x) for key, x in plate.items()}
    slip, most = 1 - speed / plate["synchronous"], plate["breakdown"]
    peak = (1 - plate["speed"] / plate["synchronous"]) * (most + np.sqrt(most**2 - 1))
    share, at_rest = (2 * most / (s / peak + peak / s) for s in (slip, 1))
    share += (plate.get("starting", at_rest) - at_rest) * np.interp(slip, [peak, 1], [0, 1]) ** 2
    return share * plate["power"] / plate["speed"]


def _check_gearbox(rows, name, keys):
    effort, usages = rows[f"{name}.effort"], []
    if "ratio" in keys:
        ratio, way = rows.value(keys["ratio"]), rows.way(keys["on"])
        rows.agree("speed of a rotor", name, rows[f"{name}.rotor_speed"], ratio * rows.rate(keys["on"]), ratio)
        forward = rows.value(keys.get("efficiency", 1))
        backward = rows.value(keys.get("back_efficiency", 2 - 1 / forward))
        share = np.where(np.abs(way) > MOVING, np.where(effort * way > 0, 1 / forward, backward), np.nan)
        if rows.is_swept or not _MOTOR_LAWS & keys.keys():  # else it may be holding a load
            is_still = np.all(rows.groups[f"{name}.rotor_speed"] ** 2 < STILL**2, axis=1) & (np.abs(way) < 1e-9)
            share = np.where(is_still, 1, share)
        spinning = rows.value(keys.get("rotor_inertia", 0)) * rows.second_rate(rows.groups[f"{name}.rotor_speed"].T)
        torque = rows[f"{name}.rotor_torque"]
        rows.agree("torque of a rotor", name, torque, share * effort / ratio + spinning)
        rows.agree("power of a rotor", name, rows[f"{name}.rotor_power"], torque * rows[f"{name}.rotor_speed"])
        usages += [_usage(rows, torque, keys["max_rotor_torque"])] if "max_rotor_torque" in keys else []
    if sheet := keys.get("cylinder"):
        bore, rod = (np.pi / 4 * sheet.get("count", 1) * rows.value(sheet.get(key, 0)) ** 2 for key in ("bore", "rod"))
        speed, pressure = rows.rate(keys["on"]), rows[f"{name}.pressure"]
        pulls = (effort < 0) & ("rod" in sheet)
        rows.agree("pressure of a cylinder", name, pressure * np.where(pulls, rod - bore, bore), effort)
        rows.agree("speed of a cylinder", name, rows[f"{name}.flow"] / np.where(speed < 0, bore - rod, bore), speed)
        usages += [pressure / rows.value(sheet["pressure"])] if "pressure" in sheet else []
    usages += [_usage(rows, effort, keys["max_effort"])] if "max_effort" in keys else []
    if usages:
        rows.agree("usage", name, rows[f"{name}.usage"], np.max(usages, axis=0))


def _usage(rows, effort, limit):
    low, high = map(rows.value, limit) if isinstance(limit, list) else (-rows.value(limit), rows.value(limit))
    return np.maximum(effort / low, effort / high)


def check_load(rows, name, keys):
    if "on" in keys:
        _gives(rows, name, keys, rows[f"{name}.magnitude"] if keys.get("solve") else _typed(rows, name, keys))
        return
    typed = keys.get("force") or keys.get("direction") or keys["torque"]
    vector = rows.values(typed if isinstance(typed, list) else [0, 0, typed]) + rows.zero
    if keys.get("solve"):
        vector = times(rows[f"{name}.magnitude"], unit(vector))
    vector = dot(rows.bodies[keys.get("frame", "ground")].R, vector[:, None])
    found = rows.vector(f"{name}.m" if "torque" in keys else f"{name}.f")
    rows.agree("law of a load", name, found, vector)
    if "torque" in keys:
        rows.actions[keys["body"]].append(Action(None, rows.zero, found))
    else:
        on_point(rows, keys["at"], found, keys.get("body"))
    velocity = rows.bodies[keys["body"]].omega if "torque" in keys else rows.vector(f"{keys['at']}.v")
    rows.agree("power of a load", name, rows[f"{name}.power"], dot(found, velocity), found)


def _check_gas_spring(rows, name, keys):
    gas = {key: rows.value(raw) for key, raw in ({"progression": 1, "friction": 0, "count": 1} | keys["gas"]).items()}
    inward, way = (gas["length"] - rows.value(keys["on"])) / gas["stroke"], rows.way(keys["on"])
    force = gas["count"] * gas["force"] * (1 + (gas["progression"] - 1) * inward)
    friction = gas["count"] * gas["friction"]
    rows.at_most("friction of a gas spring", name, np.abs(rows[f"{name}.effort"] - force), friction + 1e-6 * force)
    _gives(rows, name, keys, np.where(np.abs(way) > MOVING, force - friction * np.sign(way), np.nan))
    rows.potential += gas["count"] * gas["force"] * gas["stroke"] * (inward + (gas["progression"] - 1) * inward**2 / 2)
    ends = {"on": keys["on"], "min": float(np.mean(gas["length"] - gas["stroke"])), "max": keys["gas"]["length"]}
    check_stop(rows, f"{name}_end", ends)


def check_spring(rows, name, keys):
    if "gas" in keys:
        return _check_gas_spring(rows, name, keys)
    stiffness, stretch = rows.value(keys.get("stiffness", 0)), rows.value(keys["on"]) - rows.value(keys.get("free", 0))
    damping = rows.value(keys["damping"]) * rows.rate(keys["on"]) if "damping" in keys else 0.0
    _gives(rows, name, keys, _typed(rows, name, keys) - stiffness * stretch - damping)
    rows.potential += stiffness * stretch**2 / 2


def check_stop(rows, name, keys):
    _gives(rows, name, keys)
    effort, position = rows[f"{name}.effort"], rows.value(keys["on"])
    above, below = position - rows.value(keys.get("min", -1e9)), rows.value(keys.get("max", 1e9)) - position
    rows.agree("gap of a stop", name, np.minimum(np.minimum(above, below), 0), 0.0)
    allowed = np.clip(effort, np.where(below < 1e-6, -np.inf, 0), np.where(above < 1e-6, np.inf, 0))
    rows.agree("push of a stop", name, effort, allowed)


def check_constraint(rows, name, equation):
    left, right = equation.split("=")
    rows.agree("constraint", name, rows.value(left.strip()), rows.value(right.strip()))
    apply(rows, f"{left} - ({right})", rows[f"{name}.effort"])


def check_formula(rows, name, keys):
    rows.agree("formula", name, rows[name], rows.value(keys["value"] if isinstance(keys, dict) else keys))


def check_state(rows, name, keys):
    rows.agree("rate of a state", name, rows.rate(name), rows.value(keys.get("rate", 0)))


SECTIONS = {
    "drives": check_drive,
    "motors": check_motor,
    "loads": check_load,
    "springs": check_spring,
    "stops": check_stop,
    "constraints": check_constraint,
    "coordinates": check_formula,
    "outputs": check_formula,
    "states": check_state,
}


def check_efforts(rows):
    for section, check in SECTIONS.items():
        for name, keys in rows.section(section).items():
            check(rows, name, keys)
