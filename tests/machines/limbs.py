"""The joints of a random machine. It grows by one limb at a time, on the bodies that it has so far.

A **mount** joins the new body to its parent, and says which freedoms that leaves. `ties.py` takes some of them away.
"""

import math

import numpy as np

from machines.draft import Position, X, Y, Z, couple, push, require, shift, turn, unit

MOUNTS = []
LAWS = ["harmonic", "parabolic", "cycloidal", "poly345", "poly4567", "modified_sine", "modified_trapezoid"]


def feature(registry, weight=1.0, plane=True, space=True):
    def register(function):
        function.weight, function.plane, function.space = weight, plane, space
        registry.append(function)
        return function

    return register


def efficiency(m):
    return m.maybe(0.4, efficiency=m.number(0.7, 0.98))


def friction(m, share=0.25):
    return m.maybe(share, friction=m.number(0.02, 0.15))


def held(m, limb):
    """In a run, a contact may lift off unless it `holds`."""
    if m.is_driven or m.chance(0.6):
        return {"holds": True} if m.chance(0.8) or not m.is_driven else {}
    m.free.append(limb.body)
    return m.maybe(0.6, restitution=m.number(0.1, 0.7))


def angle_of(joint, axis):
    return Position(f"{joint}.angle", "rad", 0.0, f"{joint}.omega", couple(axis))


def line_through(m, first, second, point, axis):
    """The keys of a line of the first body that the point lies on, and its travel there."""
    travel = m.pick([0.0, 0.5, m.number(-1, 1)])
    through = m.place(point) - travel * axis
    if travel and m.chance(0.3):
        through = m.point(through, first)
        axis = [through, m.point(m.place(through) + axis, first)] if m.chance(0.3) else axis
    return {"through": through, "axis": axis, "at": point}, travel


def slider(m, limb, kind, **keys):
    axis, point = m.direction(), m.point(limb.place, limb.body)
    line, travel = line_through(m, limb.parent, limb.body, point, axis)
    if kind != "slot":
        keys |= m.maybe(0.2, axis2=axis)
    joint = m.joint(kind, limb.parent, limb.body, **line, **keys)
    limb.positions.append(Position(f"{joint}.travel", "m", travel, f"{joint}.speed", push(limb.place, axis)))
    return joint, axis


def oval(m, place, outward, is_formula=False):
    """The name of a closed convex curve that passes through a place, and faces this way there."""
    a, b = m.number(0.6, 0.9), m.number(0.6, 0.9)
    centre, along = place - a * outward, np.cross(Z, outward)
    if is_formula or m.chance(0.6):
        x, y = (
            f"{centre[i]:.15g}[m] + {a * outward[i]:.15g}[m]*cos(s) + {b * along[i]:.15g}[m]*sin(s)" for i in (0, 1)
        )
        return m.add("curves", "oval", {"x": x, "y": y, "range": [0, "2*pi"]})
    turns = np.arange(-3, 9) * math.pi / 6
    points = [[float(x) for x in (centre + a * math.cos(s) * outward + b * math.sin(s) * along)[:2]] for s in turns]
    keys = {"smoothing": 0} | m.maybe(0.5, unit="m", interpolation="spline")  # a fit would depend on the axes
    return m.add("curves", "oval", {"points": points, "closed": True, **keys})


def touching(m, first, limb, point, shapes):
    """The keys of a shape on a plane, the place where they touch, the normal, and the shape's axis."""
    normal, shape, radius = m.direction(), m.pick(shapes), m.number(0.2, 0.5)
    keys, down, axis = {"shape": shape, "radius": radius}, -normal, None
    if shape == "point":
        keys, radius = m.maybe(0.5, shape=shape), 0.0
    elif m.spatial and shape != "sphere":
        axis = m.direction(across=normal)
        if shape == "disk":
            axis = unit(axis + (0 if m.is_square else m.number(-0.4, 0.4)) * normal)
            down = -unit(normal - (normal @ axis) * axis)
        keys["axis2"] = axis
    place = m.place(point) + radius * down
    through = place + m.number(-1, 1) * m.direction(across=normal)
    if "radius" in keys:
        keys["radius"] = f"{radius} m"
    return {"through": through, "normal": normal, "at": point, **keys}, place, normal, axis


@feature(MOUNTS, 5)
def hinge(m, limb, is_shaft=False):
    axis, point = m.axis(), m.point(limb.place, limb.parent, limb.body)
    keys = {"axis": axis} | m.maybe(0.2, axis2=axis) if m.spatial else {}
    if m.chance(0.2):
        keys |= {"friction": m.number(0.05, 0.2), "radius": m.value(0.03, 0.15, "m")}
        m.rough.append(point)
    joint = m.joint("revolute", limb.parent, limb.body, at=point, **keys)
    limb.twists, limb.positions = [turn(limb.place, axis)], [angle_of(joint, axis)]
    if not m.spatial:
        m.shafts.append((limb.body, limb.parent, point, joint))


@feature(MOUNTS, 1.5)
def pin(m, limb):
    """A shared point. It may be one that joins two bodies already."""
    smooth = [each for each in m.points_of(limb.parent) if each not in m.rough and len(m.owners(each)) > 1]
    if smooth and m.chance(0.4):
        m.points_of(limb.body).append(point := m.pick(smooth))
        limb.place = m.place(point)
    else:
        m.point(limb.place, limb.parent, limb.body)
    limb.twists = m.turns(limb.place)


@feature(MOUNTS, 3)
def slide(m, limb):
    limb.twists = [shift(slider(m, limb, "prismatic", **friction(m))[1])]


@feature(MOUNTS, plane=False)
def sleeve(m, limb):
    joint, axis = slider(m, limb, "cylindrical")
    limb.twists = [shift(axis), turn(limb.place, axis)]
    limb.positions.append(angle_of(joint, axis))


@feature(MOUNTS, plane=False)
def screw(m, limb):
    lead = m.signed(0.8, 3)
    rough = m.maybe(0.4, friction=m.number(0.03, 0.15), radius=m.value(0.1, 0.3, "m"))
    joint, axis = slider(m, limb, "screw", lead=f"{lead} m", **rough)
    limb.twists = [turn(limb.place, axis) + lead / math.tau * shift(axis)]
    limb.positions.append(angle_of(joint, axis))


@feature(MOUNTS, 0.7)
def pin_in_slot(m, limb):
    limb.twists = [shift(slider(m, limb, "slot", **friction(m))[1]), *m.turns(limb.place)]


@feature(MOUNTS, 0.5)
def bead(m, limb):
    """A curve lies in its body's xy plane."""
    limb.place, outward = limb.place * [1, 1, 0], m.direction(across=Z)
    curve = oval(m, limb.place, outward)
    m.joint("slot", limb.parent, limb.body, curve=curve, at=m.point(limb.place, limb.body), **friction(m))
    limb.twists = [shift(np.cross(Z, outward)), *m.turns(limb.place)]


@feature(MOUNTS, 0.8, plane=False)
def face(m, limb):
    normal, point = m.direction(), m.point(limb.place, limb.body)
    along = m.direction(across=normal)
    keys = {"through": limb.place + m.number(-1, 1) * along, "normal": normal} | m.maybe(0.3, axis2=normal)
    joint = m.joint("planar", limb.parent, limb.body, at=point, **keys)
    limb.twists = [shift(along), shift(np.cross(normal, along)), turn(limb.place, normal)]
    limb.positions = [angle_of(joint, normal)]


@feature(MOUNTS, plane=False)
def universal(m, limb):
    axis, point = m.direction(), m.point(limb.place, limb.parent, limb.body)
    axis2 = m.direction(across=axis)
    m.joint("universal", limb.parent, limb.body, at=point, axis=axis, axis2=axis2)
    limb.twists = [turn(limb.place, axis), turn(limb.place, axis2)]


@feature(MOUNTS, 0.7)
def weld(m, limb):
    require(limb.parent != "ground")
    is_shared = m.chance(0.3)
    point = m.point(limb.place, limb.body, *[limb.parent] * is_shared)
    m.joint("fixed", limb.parent, limb.body, **({"at": point} if m.chance(0.7) or not is_shared else {}))


@feature(MOUNTS)
def sequence(m, limb):
    """Its moves lead to the new body's place, do their work there, and lead back."""
    m.point(limb.place, limb.body)
    kinds = ["x", "y", "z", "rx", "ry", "rz"] if m.spatial else ["x", "y", "rz"]
    moves = []
    for kind in m.rng.sample(kinds, m.pick([1, 1, 2, 3])):
        axis, name = {"x": X, "y": Y, "z": Z}[kind[-1]], m.name("angle" if kind[0] == "r" else "travel")
        if m.pace == "motion" and not m.is_driven and m.chance(0.2):
            moves.append(f"{kind}({m.signed(0.2, 0.5)}[{'rad' if kind[0] == 'r' else 'm'}/s]*t)")
            continue
        moves.append(f"{kind}({name})")
        is_turn = kind[0] == "r"
        limb.twists.append(turn(limb.place, axis) if is_turn else shift(axis))
        wrench = couple(axis) if is_turn else push(limb.place, axis)
        limb.positions.append(Position(name, "rad" if is_turn else "m", 0.0, f"{name}_dot", wrench))
    there, back = ([f"{k}({way * x:.15g}[m])" for k, x in zip("xyz", limb.place) if x] for way in (1, -1))
    m.joint("sequence", limb.parent, limb.body, moves=[*there, *moves, *back])


@feature(MOUNTS, 0.8)
def wheel(m, limb):
    shapes = ["sphere", "disk", "cylinder", "point"] if m.spatial else ["disk"]
    keys, place, normal, axis = touching(m, limb.parent, limb, m.point(limb.place, limb.body), shapes)
    limb.twists = [turn(place, axis)] if keys.get("shape") == "cylinder" else m.turns(place)
    if keys.get("shape") in ("sphere", "disk") and m.spatial and m.chance(0.4):
        keys["pivot"] = False
        limb.hold(couple(normal))
    m.joint("rolling", limb.parent, limb.body, **keys, **held(m, limb))


@feature(MOUNTS, 0.4)
def loose(m, limb):
    m.point(limb.place, limb.body)
    limb.twists = [*m.shifts, *m.turns(limb.place)]


def meshing(m, limb, spacing=None):
    """Hinges the limb beside a shaft, on the body that carries that. Gives the shaft, and the two centres."""
    shaft, limb.parent, centre, _ = m.pick(m.shafts)
    limb.place = m.place(centre) + (spacing or m.number(0.6, 1.2)) * m.direction()
    hinge(m, limb)
    limb.twists = []
    return shaft, [centre, m.shafts[-1][2]]


@feature(MOUNTS, 2, space=False)
def gear(m, limb):
    shaft, centers = meshing(m, limb)
    teeth, keys = m.rng.sample([20, 30, 45, 60], 2), m.maybe(0.3, pressure_angle=m.value(14, 25, "deg"))
    m.joint(
        "gear", shaft, limb.body, centers=centers, teeth=teeth, **keys, **efficiency(m), **m.maybe(0.3, internal=True)
    )


@feature(MOUNTS, 1, space=False)
def planet(m, limb):
    """It rides on an arm, round a gear of the body that carries the arm."""
    limb.parent, sun, centre, _ = m.pick(m.shafts)
    limb.place = m.place(centre) + m.number(0.6, 1.2) * m.direction()
    hinge(m, limb)
    limb.twists, teeth = [], m.rng.sample([20, 30, 45, 60], 2)
    m.joint(
        "gear",
        sun,
        limb.body,
        centers=[centre, m.shafts[-1][2]],
        teeth=teeth,
        **m.maybe(0.3, internal=True),
        **efficiency(m),
    )


@feature(MOUNTS, 1.5, space=False)
def belt(m, limb):
    shaft, centers = meshing(m, limb)
    keys = m.maybe(0.4, crossed=True) | m.maybe(0.5, pretension=m.value(1, 20, "N")) | efficiency(m)
    m.joint("belt", shaft, limb.body, centers=centers, radii=[m.value(0.1, 0.28, "m") for _ in "ab"], **keys)


@feature(MOUNTS, 1.2, space=False)
def geneva(m, limb):
    slots, spacing = m.pick([3, 4, 6, 8]), m.number(0.9, 1.3)
    shaft, centers = meshing(m, limb, spacing)
    toward, angle = unit(limb.place - m.place(centers[0])), m.signed(0.05, 1.5)
    arm = spacing * math.sin(math.pi / slots) * (math.cos(angle) * toward + math.sin(angle) * np.cross(Z, toward))
    keys = m.maybe(0.4, lock_radius=f"{0.6 * np.linalg.norm(arm):.3g} m")
    point = m.point(m.place(centers[0]) + arm, shaft)
    m.joint("geneva", shaft, limb.body, centers=centers, slots=slots, at=point, **keys)


@feature(MOUNTS, 1.2, space=False)
def rack(m, limb):
    shaft, limb.parent, centre, _ = m.pick(m.shafts)
    _, axis = slider(m, limb, "prismatic", **friction(m))
    keys = {"normal": m.pick([-1, 1]) * np.cross(Z, axis), "radius": m.value(0.2, 0.5, "m")} | efficiency(m)
    m.joint("rack", limb.body, shaft, at=centre, **keys, **m.maybe(0.3, pressure_angle=m.value(14, 25, "deg")))


def follower(m, along):
    """The keys of a roller, a knife edge or a face, and the roller's radius."""
    radius = m.number(0.05, 0.15)
    kind = m.pick(["roller", "knife", "flat"])
    if kind != "roller":
        return ({"shape": "flat", "axis2": along} if kind == "flat" else {}) | friction(m), 0.0
    materials = m.pick([["steel", "bronze"], ["cast iron", {"modulus": "150 GPa", "poisson": 0.3}]])
    stress = m.maybe(0.4, width=m.value(0.02, 0.1, "m"), materials=materials)
    return {"radius": f"{radius} m"} | m.maybe(0.3, shape="roller") | stress, radius


@feature(MOUNTS, 1.5, space=False)
def designed_cam(m, limb):
    shaft, limb.parent, centre, _ = m.pick(m.shafts)
    outward = m.direction()
    limb.place = m.place(centre) + m.number(0.9, 1.3) * outward
    point = m.point(limb.place, limb.body)
    guide = m.joint("prismatic", limb.parent, limb.body, through=centre, axis=outward, at=point, **friction(m))
    rise, (up, top, down) = m.number(0.05, 0.12), m.pick([(120, 60, 120), (100, 20, 140), (150, 30, 150)])
    law = [
        {"rise": f"{rise} m", "over": f"{up} deg", "shape": m.pick(LAWS)} | m.maybe(0.3, constant_velocity="30 deg"),
        {"dwell": f"{top} deg"},
        {"rise": f"{-rise} m", "over": f"{down} deg", "shape": m.pick(LAWS)},
        {"dwell": f"{360 - up - top - down} deg"},
    ]
    keys, radius = follower(m, np.cross(Z, outward))
    keys["sense"] = m.pick(["clockwise", "counterclockwise"])
    if radius and m.chance(0.3):
        keys["radius"] = m.add("parameters", "p", keys["radius"])
        keys["cut_for"] = {keys["radius"]: f"{radius} m"}
    m.joint("cam", shaft, limb.body, at=point, on=f"{guide}.travel", law=law, holds=True, **keys)
