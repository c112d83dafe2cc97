"""The same machine, written in another way, must give the same result.

A rewriting takes a trial and its dice, and gives a `Twin`.
"""

import copy
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from machines import frames
from machines.checker.bodies import rotation
from machines.draft import X, Z
from machines.formulas import BRACKETED, PLAIN, evaluate, growth_of
from machines.frames import Frame, combination, is_spatial, map_texts, padded, reframed, substituted
from machines.trial import applies

REWRITINGS = []
PLACED = (".bending", ".stress", ".buckling")  # these depend on where a torque is taken to act


@dataclass
class Twin:
    keys: dict
    formula_of: Callable = lambda name: name  # each of the first machine's columns, in the twin's, or None
    scale: float = 1.0
    files: dict = field(default_factory=dict)  # that its keys name: their texts
    may_be_open: bool = False  # it may leave more undetermined


def rewriting(function):
    REWRITINGS.append(function)
    return function


def joints_of(trial, *types):
    return [joint for joint in trial.section("joints").values() if joint["type"] in types]


def has_own_axes(joint):
    """A bushing with a stiffness for each axis of its first body."""
    return joint["type"] == "bushing" and any(isinstance(x, list) for key, x in joint.items() if key != "bodies")


def random_frame(dice, spatial):
    axis = np.array([dice.gauss(0, 1) for _ in "xyz"]) if spatial else Z
    R = rotation(axis / np.linalg.norm(axis), np.array(dice.uniform(-3, 3)))
    return Frame(R, np.array([dice.uniform(-2, 2), dice.uniform(-2, 2), dice.uniform(-2, 2) * spatial]))


@rewriting
def moved(trial, dice):
    far = dice.choice([1, 1, 30]) * random_frame(dice, is_spatial(trial.keys) and "curves" not in trial.keys).d
    return Twin(*reframed(trial.keys, Frame(d=far)))


@rewriting
def turned(trial, dice):
    applies(not any(map(has_own_axes, trial.section("joints").values())), "a bushing has axes of its own")
    return Twin(
        *reframed(trial.keys, Frame(random_frame(dice, is_spatial(trial.keys) and "curves" not in trial.keys).R))
    )


@rewriting
def mirrored(trial, dice):
    keys, formula_of = reframed(trial.keys, Frame(np.diag([1.0, -1.0, 1.0])))
    for joint in keys.get("joints", {}).values():
        if "sense" in joint:
            joint["sense"] = "counterclockwise" if joint["sense"] == "clockwise" else "clockwise"
    return Twin(keys, formula_of)


@rewriting
def in_own_frames(trial, dice):
    """Bodies are given by their lengths, or by coordinates in any frame."""
    spatial, own, shapes = is_spatial(trial.keys), {}, {}
    fixed = {j["bodies"][0] for j in trial.section("joints").values() if has_own_axes(j) or (spatial and "curve" in j)}
    sliding = {
        body for joint in joints_of(trial, "prismatic") for body in joint["bodies"] if spatial
    }  # their axes stay parallel
    for name, body in trial.keys["bodies"].items():
        if name == "ground" or name in fixed:
            continue
        places = [padded(trial.keys["points"][point]) for point in body["points"]]
        spans = np.array(places) - places[0]
        rank, x = np.linalg.matrix_rank(spans, tol=1e-9), spans[:2][-1] / (np.linalg.norm(spans[:2][-1]) or 1)
        sides = [f"{np.linalg.norm(a - b):.17g} m" for a, b in zip(places, places[1:] + places[:1])]
        if name not in sliding and len(places) == 2 and x[0] > -0.99 and dice.random() < 0.7:
            R, shapes[name] = frames.shortest_turn(X, x).T, {"length": sides[0]}
        elif name not in sliding and len(places) == 3 and rank == 2 and dice.random() < 0.7:
            z = np.cross(*spans[1:]) / np.linalg.norm(np.cross(*spans[1:])) if spatial else Z
            R, shapes[name] = np.array([x, np.cross(z, x), z]), {"lengths": sides}
        else:
            R, d = random_frame(dice, spatial)
            own[name] = Frame(R if rank > spatial and name not in sliding else np.eye(3), d)
            shapes[name] = {
                "points": {point: own[name].places(trial.keys["points"][point]) for point in body["points"]}
            }
            continue
        own[name] = Frame(R, -R @ places[0])
    keys, formula_of = reframed(trial.keys, Frame(), own)
    for name, shape in shapes.items():
        body = keys["bodies"][name]
        body |= shape
        if isinstance(body.get("center"), list):
            body["center_in"] = dice.choice(["own", "sketch"])
            body |= {"center": trial.keys["bodies"][name]["center"]} if body["center_in"] == "sketch" else {}
    return Twin(keys, formula_of)


@rewriting
def with_named_frames(trial, dice):
    """Each body is in a frame that is turned anyhow, and carries a named one that has the axes of the sketch."""
    applies(is_spatial(trial.keys), "a planar joint has no zero")
    applies(not any(has_own_axes(j) or "curve" in j for j in trial.section("joints").values()), "a joint has own axes")
    old = copy.deepcopy(trial.keys)
    for joint in old.get("joints", {}).values():
        if joint["type"] in ("revolute", "prismatic", "cylindrical", "screw", "planar"):
            joint.pop("axis2", None)
            joint["zero"] = {}
    own = {name: random_frame(dice, True) for name in old["bodies"] if name != "ground"}
    keys, formula_of = reframed(old, Frame(), own)
    for name, frame in own.items():
        body = keys["bodies"][name]
        body["points"] = {point: frame.places(old["points"][point]) for point in body["points"]}
        body["turned"] = frame.inverse.turn_keys()
        body |= {"center_in": "own"} if isinstance(body.get("center"), list) else {}
        at = dice.choice([*body["points"], frame.d.tolist()])
        keys.setdefault("frames", {})[f"{name}_axes"] = {"body": name, "at": at, **frame.turn_keys()}
    for name, load in substituted(old, formula_of).get("loads", {}).items():
        if load.get("frame") in own:
            keys["loads"][name] = load | {"frame": f"{load['frame']}_axes"}

    def by_frames(name):
        stem, _, last = name.partition(".")
        is_turn = last in ("yaw", "pitch", "roll") or (last in ("wx", "wy", "wz") and f"{stem}.yaw" in trial.columns)
        return f"{stem}_axes.{last}" if stem in own and is_turn else formula_of(name)

    return Twin(keys, by_frames)


def map_values(keys, change):
    """Changes every number that has a unit. `change` gives the new number and unit."""

    def in_text(text):
        if found := PLAIN.match(text):
            return "{:.17g} {}".format(*change(float(found[1]), found[2]))
        return BRACKETED.sub(lambda found: "{:.17g}[{}]".format(*change(float(found[1]), found[2])), text)

    return map_texts(keys, in_text)


def scale_places(keys, factor):
    """All the bare lengths."""
    frame = Frame(factor * np.eye(3))
    keys["points"] = {name: frame.places(place) for name, place in keys["points"].items()}
    entries = [(body, frames.PLACES_OF_A_BODY) for body in keys["bodies"].values()]
    entries += [(joint, frames.PLACES_OF_A_JOINT) for joint in keys.get("joints", {}).values()]
    entries += [(curve, ["points"]) for curve in keys.get("curves", {}).values() if curve.pop("unit", "m")]
    for entry, names in entries:
        entry |= {name: frame.places(entry[name]) for name in names if name in entry}


@rewriting
def scaled(trial, dice):
    scale = dice.choice([0.003, 0.07, 13.0, 400.0])
    keys = map_values(trial.keys, lambda x, unit: (x * scale ** growth_of(unit), unit))
    scale_places(keys, scale)
    for table in keys.get("tables", {}).values():
        table |= {k: [x * scale ** growth_of(table[f"{k}_unit"]) for x in table[k]] for k in "xy"}
        table |= {"period": table["period"] * scale ** growth_of(table["x_unit"])} if "period" in table else {}
    return Twin(keys, scale=scale)


OTHER_UNITS = {
    "m": ("in", 0.0254),
    "kg": ("lb", 0.45359237),
    "N": ("lbf", 4.4482216152605),
    "rad": ("deg", math.pi / 180),
}


@rewriting
def in_inches(trial, dice):
    def convert(x, unit):
        size = evaluate(unit, lambda name: OTHER_UNITS.get(name, (name, 1.0))[1])
        return x / size, re.sub(r"[a-zA-Z]+", lambda found: OTHER_UNITS.get(found[0], found)[0], unit)

    keys = map_values(trial.keys, convert)
    scale_places(keys, 1 / 0.0254)
    return Twin(keys | {"length_unit": "in"})


AWKWARD = [
    "E",
    "I",
    "N",
    "S",
    "m",
    "g",
    "e",
    "x",
    "y",
    "z",
    "lambda",
    "gamma",
    "in",
    "deg",
    "A_1",
    "a",
    "A",
    "v",
    "_k",
    "angle",
]


@rewriting
def renamed(trial, dice):
    old = [name for entries in trial.keys.values() if isinstance(entries, dict) for name in entries]
    old += re.findall(r"\((\w+)\)", str([joint.get("moves") for joint in trial.section("joints").values()]))
    old = sorted({name for name in old if re.fullmatch(r"[a-zA-Z_]+\d+", name)})
    new = dict(zip(old, dice.sample(AWKWARD + [f"n{i}k" for i in range(len(old))], len(old))))

    def rename(text):
        return re.sub(r"(?<!\w)[a-zA-Z_]+\d+", lambda found: new.get(found[0], found[0]), text)

    return Twin(map_texts(trial.keys, rename), rename)


@rewriting
def reordered(trial, dice):
    def shuffled(entries):
        return dict(dice.sample(list(entries.items()), len(entries)))

    keys = copy.deepcopy(trial.keys)
    keys = shuffled({k: shuffled(x) if isinstance(x, dict) and k != "drives" else x for k, x in keys.items()})
    kept = {joint["bodies"][1] for joint in joints_of(trial, "fixed", "sequence")}  # their moments are about the first
    for name, body in keys["bodies"].items():
        if name not in kept:
            dice.shuffle(body["points"])

    def formula_of(name):
        stem, _, last = name.partition(".")
        if last == "angle" and stem in keys["bodies"]:
            return combination(
                [1], [name], frames.sketched_angle(trial.keys, stem) - frames.sketched_angle(keys, stem), "rad"
            )
        return None if name.endswith(PLACED) else name

    return Twin(substituted(keys, formula_of), formula_of)


@rewriting
def swapped(trial, dice):
    """A joint's two bodies change places."""
    kinds = ("revolute", "universal", "fixed", "distance", "gear", "belt")
    names = [name for name, joint in trial.section("joints").items() if joint["type"] in kinds]
    names = [name for name in names if "clearance" not in trial.keys["joints"][name]]  # its point is one body's
    applies(names, "no joint can be swapped")
    chosen = dice.choice(names)
    old = trial.keys["joints"][chosen]
    first = trial.keys["bodies"].get(old["bodies"][0], {"points": []})["points"]
    is_moved = old["type"] == "fixed" and old.get("at") not in [*first, None]  # `at` is a point of the second body
    is_soft_pin = "stiffness" in old and old["type"] in ("revolute", "universal", "fixed") and not is_moved
    applies(not (is_moved and "turn_stiffness" in old), "a weld that gives cannot be moved")

    def formula_of(name):
        stem, _, last = name.partition(".")
        if is_moved and (last.endswith("_stress") or (last == "tension" and stem in old["bodies"])):
            return None
        if is_soft_pin and last in ("dx", "dy", "dz"):  # its point is the first body's
            return None
        if stem == chosen and last in ("angle", "omega", "alpha"):
            return f"(-{name})"
        return None if (stem == chosen and last not in ("tension", "loss")) or name.endswith(PLACED) else name

    keys = substituted(trial.keys, formula_of)
    joint = keys["joints"][chosen]
    joint |= {key: joint[key][::-1] for key in ("bodies", "ends", "centers", "teeth", "radii") if key in joint}
    if joint["type"] == "universal":
        joint["axis"], joint["axis2"] = joint["axis2"], joint["axis"]
    if is_moved:
        joint["at"] = first[0]
    return Twin(keys, formula_of)


@rewriting
def at_another_pose(trial, dice):
    """The bodies keep their own frames, and the sketch shows one of the rows."""
    applies(trial.is_swept, "a run starts from its sketch")
    applies(not joints_of(trial, "screw", "bushing", "sequence"), "a joint counts from the sketch")
    applies(not re.search("'(law|normal)': .*'width'|'law'", str(trial.keys)), "a joint counts from the sketch")
    applies(trial.is_timed or "*t)" not in str(trial.keys), "the time counts from the sketch")
    is_meshed = joints_of(trial, "rolling", "skate", "gear", "belt", "rack", "geneva") or trial.section("constraints")
    applies(not (trial.is_timed and is_meshed), "it would slip on the way back to its start")
    row = dice.randrange(len(trial.places))
    now = {name: values[row] for name, values in trial.columns.items()}
    applies(all(abs(x) < 3.1 for name, x in now.items() if name.endswith(".angle")), "an angle is on another turn")
    keys, spatial = copy.deepcopy(trial.keys), is_spatial(trial.keys)
    sketch = trial.keys["points"]
    keys["points"] = {point: [float(now[f"{point}.{k}"]) for k in "xyz"[: 2 + spatial]] for point in sketch}
    for name, body in keys["bodies"].items():
        places = np.array([sketch[point] for point in body["points"]])
        is_shown = np.linalg.matrix_rank(places - places[0], tol=1e-9) > spatial or name.startswith(("rod", "ground"))
        applies(is_shown, "the sketch does not show how a body is turned")
        body |= {"center_in": "own"} if isinstance(body.get("center"), list) else {}
        body["points"] = body["points"] if name == "ground" else {point: sketch[point] for point in body["points"]}
    for joint in keys.get("joints", {}).values():
        if "ends" in joint:
            joint["length"] = f"{math.dist(*(sketch[point] for point in joint['ends'])):.17g} m"
    curved = [name for name, joint in trial.section("joints").items() if "curve" in joint]
    return Twin(keys, lambda name: None if name == "t" or name in [f"{each}.travel" for each in curved] else name)


@rewriting
def in_space(trial, dice):
    """A planar machine, whose bodies are kept parallel to the plane."""
    applies(not is_spatial(trial.keys), "it is in space already")
    applies(
        not joints_of(trial, "cam", "bushing")
        and not re.search("'(friction|clearance|outline|layer|stiffness': '\\d{4})", str(trial.keys)),
        "it has a part that differs in space",
    )
    keys = copy.deepcopy(trial.keys)
    entries = [keys, *(each for name in ("bodies", "joints", "loads") for each in keys.get(name, {}).values())]
    for entry in entries:
        for key in ("gravity", "center", "through", "axis", "axis2", "normal", "force", "direction"):
            if isinstance(entry.get(key), list) and entry[key][0] not in keys["points"]:
                entry[key].append(0)
        entry |= {"inertia": [entry["inertia"]] * 3} if "inertia" in entry else {}
        entry |= {"torque": [0, 0, entry["torque"]]} if "torque" in entry else {}
        entry |= {"axis": [0, 0, 1]} if entry.get("type") == "revolute" else {}
        entry |= {"shape": "sphere"} if entry.get("shape") == "disk" else {}
    for name, body in keys["bodies"].items():
        body |= {"planar": True} if name != "ground" else {}
        body |= {"normal": [0, 0, 1]} if "width" in body else {}
    keys["points"] = {name: [*place, 0] for name, place in keys["points"].items()}
    shaped = [
        f"{name}." for name, body in keys["bodies"].items() if {"width", "diameter"} & set(body)
    ]  # its mass is laid out otherwise
    inner = tuple(stem + last for stem in shaped for last in ("tension", "bending", "stress", "buckling"))
    return Twin(keys, lambda name: None if name in inner else name, may_be_open=True)


@rewriting
def from_files(trial, dice):
    """Tables and curves come from CSV files, and outlines from drawings or their pieces."""
    keys, files = copy.deepcopy(trial.keys), {}

    def as_csv(name, entry, rows):
        files[f"{name}.csv"] = "x,y\n" + "".join(f"{x!r},{y!r}\n" for x, y in rows)
        entry |= {"file": f"{name}.csv"} | (
            {"decimal_point": True} if "x_unit" in entry and dice.random() < 0.3 else {}
        )

    for name, table in keys.get("tables", {}).items():
        as_csv(name, table, zip(table.pop("x"), table.pop("y")))
    for name, curve in keys.get("curves", {}).items():
        if "points" in curve:
            as_csv(name, curve, curve.pop("points"))
    for name, body in keys["bodies"].items():
        if corners := body.get("outline"):
            body["outline"], sides = f"{name}_edge", list(zip(corners, corners[1:] + corners[:1]))
            if dice.random() < 0.5:
                lines = "".join("0\nLINE\n8\nedge\n10\n{}\n20\n{}\n11\n{}\n21\n{}\n".format(*a, *b) for a, b in sides)
                files[f"{name}.dxf"] = f"0\nSECTION\n2\nENTITIES\n{lines}0\nENDSEC\n0\nEOF\n"
                curve = {"file": f"{name}.dxf", "layer": "edge"}
            else:
                curve = {"pieces": [[1, [a[0], b[0] - a[0]], [a[1], b[1] - a[1]], 0, 0, 0] for a, b in sides]}
                if isinstance(body.get("hole"), dict):
                    holes = [(keys["points"][point], evaluate(size) / 2) for point, size in body.pop("hole").items()]
                    curve["cutouts"] = [[[math.tau, [x], [y], radius, 0, 1]] for (x, y), radius in holes]
            keys.setdefault("curves", {})[body["outline"]] = curve
    applies(keys != trial.keys, "nothing can come from a file")
    return Twin(keys, files=files)
