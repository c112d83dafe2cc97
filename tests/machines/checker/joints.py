"""Each joint holds what its type says, and gives no force along what it leaves free, apart from its friction.

A type's law is the function of its name in `LAWS`.
"""

import math
import re

import numpy as np

from machines.checker.bodies import rotation
from machines.checker.rows import MOVING, STILL, Action, Z, cross, dot, norm, times, unit
from machines.formulas import RISES

LAWS = {}


def law(function):
    LAWS[function.__name__] = function
    return function


class Joint:
    def __init__(self, rows, name):
        self.rows, self.name, self.keys = rows, name, rows.keys["joints"][name]
        self.first, self.second = (rows.bodies[body] for body in self.keys["bodies"])
        shared = [point for point in self.second.points if point in self.first.points]
        pair = self.keys.get("centers") or self.keys.get("ends")
        self.at = rows.place(pair[1] if pair else self.keys.get("at") or [*shared, *self.second.points][0])
        self.force, self.moment = rows.vector(f"{name}.f"), rows.vector(f"{name}.m")
        self.acts_at = self.at  # where it bears on its first body
        self.spin = self.second.omega - self.first.omega

    def __getitem__(self, quantity):
        return self.rows[f"{self.name}.{quantity}"]

    def value(self, key, default=0):
        return self.rows.value(self.keys.get(key, default))

    def own(self, key):
        """A direction as sketched."""
        typed = self.keys.get(key) or self.keys.get("axis") or self.keys.get("normal") or Z
        if isinstance(typed[0], str):
            start, end = (self.rows.values(self.rows.keys["points"][point]) for point in typed)
            return unit(end - start)
        return unit(self.rows.values(typed))

    def direction(self, key):
        return (self.second if key == "axis2" else self.first).R @ self.own(key)

    @property
    def offset(self):
        through = self.keys["through"]
        return self.at - self.first.place(through if isinstance(through, str) else self.rows.values(through))

    @property
    def turned(self):
        return self.first.R.swapaxes(1, 2) @ self.second.R

    def slip(self, place):
        return self.second.velocity(place) - self.first.velocity(place)

    def moment_about(self, place):
        return self.moment + cross(self.at - place, self.force)

    def holds(self, what, found, expected=0.0):
        self.rows.agree(f"{what} of a {self.keys['type']} joint", self.name, found, expected)

    def bears(self, what, found, expected=0.0):
        self.rows.agree(f"{what} of a {self.keys['type']} joint", self.name, found, expected, self.force, self.moment)

    def rubs(self, resistance, limit, way):
        """Coulomb's law. What stands still may bear up to its limit in a run, and bears nothing in a sweep."""
        still = 0.0 if self.rows.is_swept else np.clip(resistance, -limit, limit)
        sliding = np.where(np.abs(way) > MOVING, -limit * np.sign(way), np.clip(resistance, -limit, limit))
        self.bears("friction", resistance, np.where(np.abs(way) < STILL, still, sliding))

    def way(self, quantity):
        rate = {"angle": "omega", "travel": "speed"}[quantity]
        return self.rows.way(f"{self.name}.{quantity}") if self.rows.is_static else self[rate]

    def turns(self):
        self.holds("turn", self.turned, rotation(self.own("axis"), self["angle"]))

    def plays(self, key, shift, force):
        """It is within its play, and bears only at the edge, back toward the middle. A sweep presses it to the edge."""
        reach, size = self.value(key) / 2, norm(shift)
        self.holds("play", np.maximum(size, reach), reach)
        self.bears("force within the play", force, times(-norm(force) / reach, shift))
        if self.rows.is_swept:
            self.holds("pressed play", size, reach)

    def across(self, key, way):
        """The shift of a joint whose play is along one direction, as far as the motion has it."""
        if key not in self.keys:
            return 0.0
        self.plays(key, times(self["play"], way), times(dot(self.force, way), way))
        return 0.0 if self.rows.is_swept else times(self["play"], way)

    def slides(self):
        axis = self.direction("axis")
        self.holds("travel", self.offset - self.across("clearance", cross(Z, axis)), times(self["travel"], axis))
        self.bears("axial force", self["axial"], dot(self.force, axis))
        self.bears("radial force", self["radial"], norm(cross(self.force, axis)))
        return axis

    def presses(self, place, normal, pressure):
        """A point that touches, with friction against its slip."""
        self.acts_at, slip = place, self.slip(place)
        self.bears("moment", self.moment_about(place))
        self.bears("normal force", dot(self.force, normal), pressure)
        along, limit = self.force - times(pressure, normal), self.value("friction") * np.abs(pressure)
        self.rows.at_most("friction beyond its limit", self.name, norm(along), limit, self.force)
        is_sliding = (norm(slip) > MOVING)[:, None]
        self.bears("friction", along, np.where(is_sliding, -times(limit / (norm(slip) + 1e-300), slip), np.nan))

    def is_closed(self, gap):
        """1 where it touches, or else no number. One that may lift off never sinks in, pulls, or acts across a gap."""
        if self.rows.is_swept or self.keys.get("holds"):
            self.holds("gap", gap)
            return np.ones(self.rows.count)
        self.holds("gap", np.minimum(gap, 0))
        self.bears("pull", np.minimum(self["normal"], 0))
        self.bears("force across a gap", norm(self.force) * (gap > 1e-6))
        return np.where(gap < 1e-9, 1, np.nan)


def check_joints(rows):
    for name, keys in rows.section("joints").items():
        joint = Joint(rows, name)
        LAWS[keys["type"]](joint)
        if keys["type"] not in ("bushing", "sequence"):
            power = dot(joint.force, joint.slip(joint.at)) + dot(joint.moment, joint.spin)
            joint.bears("power", -power, joint["loss"] if f"{name}.loss" in rows else 0.0)
        force, moment = joint.force, joint.moment_about(joint.acts_at)
        if keys["type"] in ("revolute", "universal", "fixed"):  # its pins are counted with all the others
            for point in set(joint.first.points) & set(joint.second.points):
                if point == keys.get("at") or keys["type"] == "fixed":
                    sign, body = (-1, joint.first) if joint.second.name == "ground" else (1, joint.second)
                    pin = sign * rows.vector(f"{body.name}.{point}.f")
                    force, moment = force - pin, moment - cross(rows.place(point) - joint.acts_at, pin)
        hub = joint.acts_at if keys["type"] in ("crossing", "sequence") else joint.at  # a wheel bears on its axle
        rows.actions[joint.second.name].append(Action(hub, force, moment + cross(joint.acts_at - hub, force)))
        rows.actions[joint.first.name].append(Action(joint.acts_at, -force, -moment))


@law
def revolute(j):
    axis = j.direction("axis")
    j.turns()
    if "clearance" in j.keys:
        j.plays("clearance", j.rows.vector(f"{j.name}.play_"), j.force)
    j.rubs(dot(j.moment, axis), j.value("friction") * j.value("radius") * norm(cross(j.force, axis)), j.way("angle"))


@law
def universal(j):
    axis, axis2 = j.direction("axis"), j.direction("axis2")
    j.holds("cross", dot(axis, axis2))
    j.bears("moment", cross(j.moment, cross(axis, axis2)))


@law
def prismatic(j):
    j.slides()
    j.holds("turn", j.turned, np.eye(3) + 0 * j.turned)
    j.rubs(j["axial"], j.value("friction") * j["radial"], j.way("travel"))


@law
def cylindrical(j):
    axis = j.slides()
    j.turns()
    j.bears("free force", np.stack([j["axial"], dot(j.moment, axis)], -1))


@law
def screw(j):
    axis, pitch, radius = j.slides(), j.value("lead") / math.tau, j.value("radius", 1)
    j.turns()
    j.holds("lead", j["speed"], pitch * j["omega"])
    tangential, slope = dot(j.moment, axis) / radius, math.atan2(pitch, radius)
    along = tangential * math.cos(slope) + j["axial"] * math.sin(slope)  # the thread
    normal = j["axial"] * math.cos(slope) - tangential * math.sin(slope)
    j.rubs(along, j.value("friction") * np.abs(normal), j.way("angle"))


@law
def slot(j):
    j.bears("moment", j.moment)
    if "curve" not in j.keys:
        j.slides()
        j.rubs(j["axial"], j.value("friction") * j["radial"], j.way("travel"))
        return
    slip = j.slip(j.at)
    if "clearance" in j.keys and not j.rows.is_swept:  # off the curve, the pin's speed is not that of its travel
        j.rows.at_most("play", j.name, np.abs(j["play"]), j.value("clearance") / 2)
        return
    j.holds("travel", norm(slip), np.abs(j["speed"]))
    tangent = times(1 / np.where(np.abs(j["speed"]) > MOVING, j["speed"], np.nan), slip)
    j.rubs(dot(j.force, tangent), j.value("friction") * norm(cross(j.force, tangent)), j["speed"])


@law
def planar(j):
    normal = j.direction("normal")
    j.holds("gap", dot(j.offset, normal))
    j.holds("turn", j.turned, rotation(j.own("normal"), j["angle"]))
    j.bears("free force", cross(j.force, normal) + times(dot(j.moment, normal), normal))


@law
def fixed(j):
    j.holds("place", j.first.place(np.zeros(3)), j.second.place(np.zeros(3)))
    j.holds("turn", j.first.R, j.second.R)


@law
def distance(j):
    start, j.acts_at = map(j.rows.place, j.keys["ends"])
    j.holds(
        "length", norm(j.acts_at - start), norm(j.second.sketch[j.keys["ends"][1]] - j.first.sketch[j.keys["ends"][0]])
    )
    j.bears("tension", j.force, times(j["tension"], unit(start - j.acts_at)))
    j.rows.unplaced.add(j.first.name)
    j.bears("moment", j.moment_about(j.acts_at))


@law
def bushing(j):
    def by_axis(key):
        typed = j.keys.get(key, 0)
        return j.rows.values(typed if isinstance(typed, list) else [typed] * 3)

    def own(v):
        return dot(j.first.R.swapaxes(1, 2), v[:, None])

    j.rows.unplaced.add(j.first.name)
    shift = own(j.at - j.first.place(j.second.sketch[j.keys["at"]]))
    j.holds("shift", j.rows.vector(f"{j.name}.shift_"), shift)
    j.bears("force", own(j.force), -by_axis("stiffness") * shift - by_axis("damping") * own(j.slip(j.at)))
    sine = (j.turned - j.turned.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]] / 2
    angle = np.arctan2(norm(sine), (np.trace(j.turned, axis1=1, axis2=2) - 1) / 2)
    turn = times(1 / np.sinc(angle / math.pi), sine)
    if not j.rows.spatial:  # there it counts its turns, which one row cannot tell
        turn = (
            np.where(
                np.abs(own(j.moment + j.spin * by_axis("turn_damping"))) < 3 * by_axis("turn_stiffness"), turn, np.nan
            )
            if "turn_stiffness" in j.keys
            else turn
        )
    if not isinstance(j.keys.get("turn_stiffness"), list):
        j.bears("moment", own(j.moment), -by_axis("turn_stiffness") * turn - by_axis("turn_damping") * own(j.spin))
    j.rows.potential += (dot(by_axis("stiffness"), shift**2) + dot(by_axis("turn_stiffness"), turn**2)) / 2


def touching(j):
    """The place of the shape that is nearest to the plane, the plane's normal, and whether the two touch."""
    down = normal = j.direction("normal")
    if j.rows.spatial and j.keys.get("shape") == "disk":
        axis = j.direction("axis2")
        down = unit(normal - times(dot(normal, axis), axis))
    place = j.at - j.value("radius") * down
    j.holds("place", j.rows.vector(f"{j.name}."), place)
    return place, normal, j.is_closed(dot(j.offset + place - j.at, normal))


@law
def contact(j):
    place, normal, is_closed = touching(j)
    if j.keys.get("shape") != "cylinder":
        j.presses(place, normal, j["normal"])
        return
    j.acts_at, axis = place, j.direction("axis2")
    j.holds("tilt", is_closed * dot(axis, normal))
    j.bears("normal force", j.force, times(j["normal"], normal))
    j.bears("moment", cross(j.moment_about(place), cross(axis, normal)))


@law
def rolling(j):
    j.acts_at, normal, is_closed = touching(j)
    j.holds("slip", times(is_closed, j.slip(j.acts_at)))
    j.bears("normal force", dot(j.force, normal), j["normal"])
    moment = j.moment_about(j.acts_at)
    if j.keys.get("shape") == "cylinder":
        j.bears("moment", dot(moment, j.direction("axis2")))
    elif j.keys.get("pivot", True):
        j.bears("moment", moment)
    else:
        j.bears("moment", cross(moment, normal))
        j.holds("pivoting", is_closed * dot(j.spin, normal))


@law
def skate(j):
    across = j.direction("axis2")
    j.holds("slip", dot(j.slip(j.at), across))
    j.bears("free force", np.hstack([cross(j.force, across), j.moment]))


@law
def crossing(j):
    axis, axis2 = j.direction("axis"), j.direction("axis2")
    j.acts_at = j.at + times(j["travel2"], axis2)
    j.holds("meeting", j.offset + j.acts_at - j.at, times(j["travel"], axis))
    j.bears("free force", np.hstack([cross(j.force, cross(axis, axis2)), j.moment_about(j.acts_at)]))


@law
def sequence(j):
    """It passes on all that goes from one body to the other, and so also the efforts on its coordinates."""
    moves = [re.fullmatch(r"(r?)([xyz])\((.*)\)", move).groups() for move in j.keys["moves"]]
    timed = [i for i, (*_, text) in enumerate(moves) if text.endswith("*t")]
    place, R = j.first.place(np.zeros(3)), j.first.R
    for i, (turns, k, text) in enumerate(moves):
        own, amount = np.eye(3)["xyz".index(k)], j.rows.value(text) + j.rows.zero[:, 0]
        along = dot(j.moment_about(place) if turns else j.force, R @ own)
        if i in timed:
            j.bears("effort", along, j.rows[j.name + f"_{timed.index(i) + 1}" * (len(timed) > 1) + ".effort"])
        elif text in j.rows:
            j.bears("effort", along, j.rows.efforts[text])
        j.acts_at = place + times(amount * (not turns), R @ own) if i in timed or text in j.rows else j.acts_at
        place, R = (place, R @ rotation(own, amount)) if turns else (place + times(amount, R @ own), R)
    j.holds("place", j.second.place(np.zeros(3)), place)
    j.holds("turn", j.second.R, R)


@law
def cam(j):
    place, rows = j.rows.vector(f"{j.name}."), j.rows
    if j.keys.get("shape") == "flat":
        normal = cross(Z, j.direction("axis2"))
        normal = times(np.sign(dot(normal, j.force) * j["normal"]), normal)
    elif j.value("radius"):
        normal = unit(j.at - place)
    else:  # a knife edge's normal is known only from its slip
        slip = j.slip(j.at)
        normal = cross(Z, times(1 / np.where(norm(slip) > MOVING, norm(slip), np.nan), slip))
        normal = times(np.sign(dot(normal, j.force) * j["normal"]), normal)
    j.presses(place, normal, j["normal"])
    if rows.is_swept or j.keys.get("holds"):
        j.holds("gap", dot(j.at - place, normal), j.value("radius") + 0 * dot(normal, normal))
        j.holds("approach", dot(j.slip(place), normal))
    else:
        j.bears("pull", np.minimum(j["normal"], 0))
    if "law" in j.keys:
        _check_cam_law(j)


def _check_cam_law(j):
    guide = Joint(j.rows, j.keys["on"].split(".")[0])
    turned = guide.first.R.swapaxes(1, 2) @ j.first.R
    way = -1 if j.keys.get("sense") == "clockwise" else 1
    angle, start = way * np.arctan2(turned[:, 1, 0], turned[:, 0, 0]) % math.tau, 0.0
    lift = norm(j.second.sketch[j.keys["at"]] - guide.first.sketch[guide.keys["through"]])
    for step in j.keys["law"]:
        end = start + j.rows.value(step.get("over") or step["dwell"])
        if "rise" in step:
            shape = RISES.get(step["shape"], lambda x, x0, x1: np.where(x < x0, 0, np.where(x > x1, 1, np.nan)))
            is_known = "constant_velocity" not in step or (angle < start) | (angle > end)
            lift = lift + j.rows.value(step["rise"]) * np.where(is_known, shape(angle, start, end), np.nan)
        start = end
    j.holds("law", guide["travel"], lift)


def line_of_centres(j):
    """The first centre, the way to the second, their distance, and each body's rate of turning against that line."""
    start, end = map(j.rows.place, j.keys["centers"])
    toward, spacing = unit(end - start), norm(end - start)
    carrier = cross(toward, j.second.velocity(end) - j.first.velocity(start))[:, 2] / spacing
    j.rows.unplaced |= {j.first.name, j.second.name}
    return start, toward, spacing, (j.first.omega[:, 2] - carrier, j.second.omega[:, 2] - carrier)


def loses(j, friction, force, speed):
    """With a friction along each side's `speed`, the driven side has `efficiency` times the force of the driver."""
    efficiency = j.value("efficiency", 1)
    way = 0 * speed + np.sqrt(STILL * MOVING) if j.rows.is_static else speed
    j.rubs(friction, np.abs(force) * (1 - efficiency) / (1 + efficiency), way)


def teeth_bear(j, pitch_point, apart, speed, push, lever):
    """A unit of friction adds the force `push` and the moment `lever` about the pitch point."""
    along, friction = cross(Z, apart), j.moment_about(pitch_point)[:, 2] / lever
    whole, j.force = j.force, j.force - times(friction, push)
    loses(j, friction, dot(j.force, along), speed)
    if np.ndim(j.across("backlash", along)):
        j.holds("slip", dot(j.slip(pitch_point), along), j.rows.rate(f"{j.name}.play"))
    elif j.rows.is_swept or not any("clearance" in keys for keys in j.rows.section("joints").values()):
        j.holds("slip", j.slip(pitch_point))
    tangent = math.tan(j.value("pressure_angle", "20 deg"))
    j.bears("separating force", dot(j.force, apart), tangent * norm(cross(j.force, apart)))
    j.acts_at, j.force = pitch_point, whole
    j.bears("moment", j.moment_about(pitch_point)[:, :2])


@law
def gear(j):
    start, toward, spacing, rates = line_of_centres(j)
    first, second = j.keys["teeth"]
    is_internal = j.keys.get("internal", False)
    share = first / (first - second if is_internal else first + second)
    radius, push, lever = share * spacing, (1 - 2 * share) * cross(Z, toward), -2 * share * (1 - share) * spacing
    teeth_bear(j, start + times(radius, toward), -toward if is_internal else toward, radius * rates[0], push, lever)


@law
def rack(j):
    j.rows.unplaced |= {j.first.name, j.second.name}
    radius, normal = j.value("radius"), j.direction("normal")
    teeth_bear(j, j.at - radius * normal, normal, radius * j.spin[:, 2], cross(Z, normal), 2 * radius)


@law
def belt(j):
    start, toward, spacing, rates = line_of_centres(j)
    first, second = map(j.rows.value, j.keys["radii"])
    second *= -1 if j.keys.get("crossed") else 1
    j.holds("slip", first * rates[0], second * rates[1])
    pull = j.moment_about(start + times(spacing, toward))[:, 2] / second  # the left span's tension, less the right's
    friction = (pull * (first - second) - dot(j.force, cross(Z, toward)) * spacing) / (2 * first)
    loses(j, friction, pull - friction, first * rates[0])
    total, sine = np.maximum(2 * j.value("pretension"), np.abs(pull - friction)), (first - second) / spacing
    j.bears(
        "force",
        j.force - times(dot(j.force, cross(Z, toward)), cross(Z, toward)),
        times(-total * np.sqrt(1 - sine**2), toward),
    )


@law
def geneva(j):
    start, toward, spacing, rates = line_of_centres(j)
    pin, ratio = j.rows.place(j.keys["at"]), math.sin(math.pi / j.keys["slots"])
    cosine = dot(unit(pin - start), toward)
    j.holds("ratio", rates[1], -rates[0] * ratio * np.maximum(cosine - ratio, 0) / (1 - 2 * ratio * cosine + ratio**2))
    is_in = cosine > ratio
    j.bears("moment", j.moment_about(np.where(is_in[:, None], pin, start)))
    j.bears("force along the slot", is_in * dot(j.force, unit(pin - start - times(spacing, toward))))
    j.bears("pin force", np.where(is_in, j["pin_force"], j["lock_force"]), norm(j.force))
