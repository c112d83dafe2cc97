"""What takes a new body's freedoms away: a tie to another body, a drive, or its release to move by itself."""

import numpy as np

from machines.draft import Position, Z, couple, push, require, unit
from machines.limbs import LAWS, feature, follower, friction, held, line_through, oval, touching

TIES = []


def ends(m, limb):
    near = m.point_on(limb.body, limb.place)
    other = m.other_than(limb.body)
    far = m.point_on(other, m.place(near))
    span = m.place(near) - m.place(far)
    require(np.linalg.norm(span) > 0.5)
    limb.hold(push(m.place(near), unit(span)))
    return near, other, far, np.linalg.norm(span)


def unloaded(m, *points):
    """A point may become a pin only while nothing else names it, since that would leave its body in doubt."""
    others = repr([m.section(each) for each in m.keys if each not in ("points", "bodies")] + m.positions)
    require(not any(f"{point}{after}" in others for point in points for after in "'.,)"))


@feature(TIES, 3)
def rod(m, limb):
    near, _, far, _ = ends(m, limb)
    unloaded(m, near, far)
    m.add("bodies", "rod", {"points": m.rng.sample([near, far], 2)})


@feature(TIES, 1.5)
def link(m, limb):
    near, other, far, length = ends(m, limb)
    m.joint("distance", other, limb.body, ends=[far, near], **m.maybe(0.4, length=f"{length:.15g} m"))


@feature(TIES, 1.5)
def slot(m, limb):
    """Either body may have the slot."""
    first, second = m.rng.sample([m.other_than(limb.body), limb.body], 2)
    require(second != "ground" or m.chance(0.5))
    point, axis = m.point_on(second, limb.place), m.direction()
    across = m.direction(across=axis)
    limb.hold(*(push(m.place(point), v) for v in [across, np.cross(axis, across)][: 1 + m.spatial]))
    line, travel = line_through(m, first, second, point, axis)
    joint = m.joint("slot", first, second, **line, **friction(m, 0.15))
    m.positions.append(Position(f"{joint}.travel", "m", travel, f"{joint}.speed"))


@feature(TIES)
def second_pin(m, limb):
    place = limb.place + m.offset(1)
    limb.hold(*(push(place, v[:3]) for v in m.shifts))
    m.point(place, m.other_than(limb.body), limb.body)


@feature(TIES, 1.5)
def foot(m, limb):
    other, shapes = m.other_than(limb.body), ["point", "disk"] + ["sphere", "cylinder"] * m.spatial
    keys, place, normal, axis = touching(m, other, limb, m.point_on(limb.body, limb.place), shapes)
    limb.hold(push(place, normal))
    if keys.get("shape") == "cylinder":
        limb.hold(couple(np.cross(normal, axis)))
    else:
        keys |= friction(m, 0.15)
    m.joint("contact", other, limb.body, **keys, **held(m, limb))


@feature(TIES, plane=False)
def crossing(m, limb):
    point, axis, axis2 = m.point_on(limb.body, limb.place), m.direction(), m.direction()
    require(abs(axis @ axis2) < 0.7)
    meeting = m.place(point) + m.number(-0.5, 0.5) * axis2
    limb.hold(push(meeting, unit(np.cross(axis, axis2))))
    keys = {"through": meeting + m.number(-0.5, 0.5) * axis, "axis": axis, "axis2": axis2}
    m.joint("crossing", m.other_than(limb.body), limb.body, at=point, **keys)


@feature(TIES, 0.5)
def skate(m, limb):
    point, across = m.point_on(limb.body, limb.place), m.direction()
    limb.hold(push(m.place(point), across))
    m.joint("skate", m.other_than(limb.body), limb.body, at=point, axis2=across)


@feature(TIES, 1.5, space=False)
def cam(m, limb):
    point, outward = m.point_on(limb.body, limb.place), m.direction()
    limb.hold(push(m.place(point), outward))
    keys, radius = follower(m, np.cross(Z, outward))
    is_inside = "axis2" not in keys and m.chance(0.25)
    curve = oval(m, m.place(point) - radius * outward, -outward if is_inside else outward, is_formula=True)
    keys |= {"side": "inside"} if is_inside else m.maybe(0.3, side="outside")
    m.joint("cam", m.other_than(limb.body), limb.body, curve=curve, at=point, **keys, **held(m, limb))


def taken_position(m, limb):
    position = m.pick(limb.positions) if limb.positions and m.chance(0.7) else m.position_of(limb.body)
    limb.hold(position.wrench)
    return position


@feature(TIES)
def constraint(m, limb):
    """The limb follows a joint that was there before it, in positions or in velocities."""
    leader, position = m.pick(m.positions), taken_position(m, limb)
    require(position.body is None)
    ratio = f"{m.signed(0.2, 0.7)}[{position.unit}/{leader.unit}]"
    if position.rate and m.chance(0.3):
        equation = f"{position.rate} = {ratio}*{leader.rate}"
    else:
        moved = f"({leader.on} - {leader.value:.15g}[{leader.unit}])"
        if m.chance(0.5):
            moved = f"1[{leader.unit}]*sin({moved}*1[rad/{leader.unit}])"
        equation = f"{position.on} = {position.value:.15g}[{position.unit}] + {ratio}*{moved}"
    m.add("constraints", "tie", equation)


def drive(m, limb):
    m.first_twist = m.first_twist if m.section("drives") else limb.twists[0]
    position = taken_position(m, limb)
    size, is_lead = {"m": 0.08, "rad": 0.3}[position.unit], not m.section("drives")
    if m.shafts and position.on.startswith(m.shafts[0][3]) and is_lead:
        size *= m.pick([1, 1, 4])
    keys, amount = position.keys, m.signed(0.4 * size, size)
    if m.pace == "motion" and (is_lead or m.chance(0.7)):
        rise, fall = (m.pick([*LAWS, "ramp", "trapezoidal"]) for _ in "ab")
        law = m.pick(
            [
                f"sin({m.number(3, 7)}[rad/s]*t)",
                f"{rise}(t, 0, {m.number(0.5, 1)}[s])",
                f"({rise}(t, 0, 0.4[s]) - {fall}(t, 0.7[s], 1.1[s]))",
            ]
        )
        keys["motion"] = f"{position.value:.15g}[{position.unit}] + {amount}[{position.unit}]*{law}"
    elif m.pace == "speed" and (is_lead or m.chance(0.7)):
        keys["speed"] = f"{amount * 2:.3g} {position.unit}/s"
    if is_lead and m.is_driven and m.pace != "motion" and (position.unit == "m" or m.chance(0.85)):
        keys["range"] = [position.at(-m.pick([0, 0.5, 1]) * size), position.at(m.pick([0.5, 1]) * size)]
    if is_lead and m.pace == "static":
        keys |= m.maybe(0.3, way=m.pick(["rising", "falling"]))
    m.add("drives", "drive", keys)


def release(m, limb):
    """Leaves a freedom to the forces. It may start with a speed, and have a stop or a spring."""
    position = taken_position(m, limb)
    m.free.append(limb.body)
    if position.rate and m.chance(0.6):
        m.keys.setdefault("start", {})[position.rate] = f"{m.signed(0.2, 1)} {position.unit}/s"
    if position.body is None and m.chance(0.2):
        limits = {"min": position.at(-m.number(0.03, 0.2)), "max": position.at(m.number(0.03, 0.2))}
        limits = dict(m.rng.sample(sorted(limits.items()), m.pick([1, 2])))
        m.add("stops", "stop", {"on": position.on, **limits, **m.maybe(0.6, restitution=m.number(0.1, 0.8))})
    if m.chance(0.4):
        spring = {"stiffness": m.value(10, 40, f"{position.effort}/{position.unit}"), "free": position.at()}
        m.add("springs", "spring", position.keys | spring)
