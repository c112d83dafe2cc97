"""For each joint type, a model in which it is the only joint `j`, between two bodies that tumble in free flight.

The first body is `a` and the second `b`. Each entry gives the joint's keys, how many freedoms it leaves between the
two, and its own statement of what holds: a function of the two bodies' states that returns values that stay zero.
"""

import functools
from dataclasses import dataclass

import numpy as np

import linkwright as lw


def unit(*v):
    return np.array(v) / np.linalg.norm(v)


def inner(u, v):
    return (u * v).sum(axis=-1)


AXIS, OTHER, ACROSS = unit(2, 1, 2), unit(-1, 3, 1), unit(1, -2, 0)
THROUGH = np.array([0.2, -0.1, 0.3])
ON_LINE, ON_PLANE = THROUGH + 0.7 * AXIS, THROUGH + 0.5 * ACROSS
LINE = {"through": THROUGH, "axis": AXIS, "at": "P"}
PLANE = {"through": THROUGH, "normal": AXIS, "at": "P"}
FLAT_AXIS, FLAT_NORMAL, FLAT_THROUGH = unit(3, 4, 0), unit(-4, 3, 0), np.array([0.2, -0.1, 0])
FLAT_LINE = {"through": FLAT_THROUGH[:2], "axis": FLAT_AXIS[:2], "at": "P"}
FLAT_PLANE = {"through": FLAT_THROUGH[:2], "normal": FLAT_NORMAL[:2], "at": "P", "shape": "disk", "radius": 0.3}
RIM = 0.3 * np.sqrt(1 - (AXIS @ OTHER) ** 2)  # the height of the tilted disk's centre


@dataclass
class Fixture:
    keys: dict
    P: np.ndarray  # where the joint's point is sketched
    freedoms: int
    holds: object
    spatial: bool = True
    shared: bool = False
    end: np.ndarray | None = None  # where the first body has a point E
    bearing: str | None = None  # the force at P with which a link or a guide keeps wheels in mesh
    curve: dict | None = None  # the first body's, which is named c
    is_sprung: bool = False  # its reaction does work, which it stores


class Body:
    """A body's state along a motion, from three marker points (two in the plane). Its frame is the world's at first."""

    def __init__(self, motion, name):
        self.spatial = f"{name}0.z" in motion.columns
        self.spec = motion.model.to_dict()["bodies"][name]
        origin, *tips = (self._marker(motion, f"{name}{i}") for i in range(3 if self.spatial else 2))
        x = tips[0] - origin
        y = tips[1] - origin if self.spatial else np.cross([0, 0, 1], x)
        z = [np.cross(x[0], y[0]), np.cross(x[1], y[0]) + np.cross(x[0], y[1])]
        z.append(np.cross(x[2], y[0]) + 2 * np.cross(x[1], y[1]) + np.cross(x[0], y[2]))
        self.axes = np.stack([x, y, np.array(z)], axis=-1)  # the rotation and its two rates
        self.R, self.origin = self.axes[0], origin
        self.sketched = padded(motion.model.to_dict()["points"][f"{name}0"])
        self.omega = sum(np.cross(self.axes[0, ..., i], self.axes[1, ..., i]) for i in range(3)) / 2
        self.alpha = sum(np.cross(self.axes[0, ..., i], self.axes[2, ..., i]) for i in range(3)) / 2

    def _marker(self, motion, point):
        names = [f"{point}.{rate}{x}" for rate in ("", "v", "a") for x in "xyz"[: 2 + self.spatial]]
        values = np.array(motion.arrays(names)).reshape(3, 2 + self.spatial, -1).swapaxes(1, 2)
        return np.pad(values, [(0, 0), (0, 0), (0, 1 - self.spatial)])

    def point(self, own, order=0):
        return self.origin[order] + self.axes[order] @ (padded(own) - self.sketched)

    def velocity_at(self, p):
        return self.origin[1] + np.cross(self.omega, p - self.origin[0])


def padded(v):
    return np.array([*v, 0.0][:3], dtype=float)


def offset(a, b, P):
    return b.point(P) - a.point(THROUGH if a.spatial else FLAT_THROUGH)


def on_line(a, b, P):
    return [np.cross(offset(a, b, P), a.R @ (AXIS if a.spatial else FLAT_AXIS))]


def aligned(a, b, P):
    return [(a.R - b.R) @ AXIS]


def unturned(a, b, P):
    return [a.R - b.R]


def together(a, b, P):
    return [a.point(P) - b.point(P)]


def perpendicular(a, b, P):
    return [inner(a.R @ AXIS, b.R @ ACROSS)]


def threaded(a, b, P):
    turn = 2 * np.pi * (inner(offset(a, b, P), a.R @ AXIS) - 0.7) / 0.4
    return [
        b.R @ ACROSS - np.cos(turn)[:, None] * (a.R @ ACROSS) - np.sin(turn)[:, None] * (a.R @ np.cross(AXIS, ACROSS))
    ]


def lowest(a, b, P, shape):
    """The point of b's shape that is nearest a's plane, and that plane's normal."""
    normal = up = a.R @ (AXIS if a.spatial else FLAT_NORMAL)
    if shape == "disk":
        up = np.cross(b.R @ OTHER, np.cross(normal, b.R @ OTHER))
        up /= np.linalg.norm(up, axis=1, keepdims=True)
    return b.point(P) - 0.3 * up * (shape != "point"), normal


def touching(shape):
    def holds(a, b, P):
        p, normal = lowest(a, b, P, shape)
        return [inner(p - a.point(THROUGH if a.spatial else FLAT_THROUGH), normal)]

    return holds


def rolling(shape):
    def holds(a, b, P):
        p, _ = lowest(a, b, P, shape)
        return [*touching(shape)(a, b, P), b.velocity_at(p) - a.velocity_at(p)]

    return holds


def unpivoted(a, b, P):
    return [inner(b.omega - a.omega, a.R @ AXIS)]


def meeting(a, b, P):
    return [inner(np.cross(a.R @ AXIS, b.R @ OTHER), offset(a, b, P))]


def skating(a, b, P):
    return [inner(b.point(P, 1) - a.velocity_at(b.point(P)), b.R @ (OTHER if a.spatial else FLAT_AXIS))]


def slides_in_x(a, b, P):
    return [np.cross(b.point([0, 0, 0]) - a.point([0, 0, 0]), a.R[..., 0])]


def slides_in_x_and_turns_about_y(a, b, P):
    return [*slides_in_x(a, b, P), (a.R - b.R)[..., 1]]


def geared(first, second):
    """Seen from the line of centres, the wheels turn in the inverse ratio of these sizes."""

    def holds(a, b, P):
        line, rate = (b.point(P, order) - a.point(FLAT_THROUGH, order) for order in (0, 1))
        carrier = np.cross(line, rate) / 0.7**2
        return [first * (a.omega - carrier) + second * (b.omega - carrier)]

    return holds


def geneva_pin(angle):
    return FLAT_THROUGH + 0.35 * (np.cos(angle) * FLAT_AXIS + np.sin(angle) * FLAT_NORMAL)


def indexed(start):
    """With six slots, the textbook ratio holds while the crank is within 60 degrees of the line of centres."""

    def holds(a, b, P):
        cosine = inner(a.point(geneva_pin(start)) - a.point(FLAT_THROUGH), offset(a, b, P)) / (0.35 * 0.7)
        return geared(np.maximum(2 * cosine - 1, 0)[:, None] / (5 - 4 * cosine)[:, None], 1)(a, b, P)

    return holds


def apart(a, b, P):
    span = offset(a, b, P)
    return [inner(span, span) - 0.7**2]


def face_on_disc(a, b, P):
    return [inner(offset(a, b, P), b.R @ FLAT_AXIS) - 0.7]


def disc(radius):
    return {"x": f"0.2 + {radius}*cos(s)", "y": f"-0.1 + {radius}*sin(s)", "range": [0, "2*pi"]}


def both(*parts):
    return lambda a, b, P: [value for part in parts for value in part(a, b, P)]


def _contacts(kind, holds, freedoms):
    shapes = {
        "point": ({}, 0),
        "sphere": ({"shape": "sphere", "radius": 0.3}, 0.3),
        "disk": ({"shape": "disk", "radius": 0.3, "axis2": OTHER}, RIM),
        "cylinder": ({"shape": "cylinder", "radius": 0.3, "axis2": ACROSS}, 0.3),
    }
    return {
        f"{kind} {shape}": Fixture(
            PLANE | keys | HELD,
            ON_PLANE + height * AXIS,
            count,
            both(holds(shape), *[perpendicular] * (shape == "cylinder")),
        )
        for (shape, (keys, height)), count in zip(shapes.items(), freedoms)
    }


HELD = {"holds": True}
GENEVA = {"centers": ["C", "P"], "slots": 6, "at": "E"}
ON_CURVE = HELD | {"curve": "c", "at": "P"}
CENTERS, LINKED = {"centers": ["C", "P"]}, {"spatial": False, "bearing": "b.P.f"}
FLAT_ON_LINE = FLAT_THROUGH + 0.7 * FLAT_AXIS
FLAT_ABOVE = FLAT_ON_LINE + 0.3 * FLAT_NORMAL
RUBBER = {"at": "P", "stiffness": 30, "turn_stiffness": 4}
FIXTURES = {
    "bushing": Fixture(RUBBER, ON_LINE, 6, both(), is_sprung=True),
    "bushing in the plane": Fixture(RUBBER, FLAT_THROUGH, 3, both(), spatial=False, is_sprung=True),
    "revolute": Fixture({"at": "P", "axis": AXIS}, ON_LINE, 1, both(together, aligned), shared=True),
    "universal": Fixture(
        {"at": "P", "axis": AXIS, "axis2": ACROSS}, ON_LINE, 2, both(together, perpendicular), shared=True
    ),
    "prismatic": Fixture(LINE, ON_LINE, 1, both(on_line, unturned)),
    "cylindrical": Fixture(LINE, ON_LINE, 2, both(on_line, aligned)),
    "screw": Fixture(LINE | {"lead": 0.4}, ON_LINE, 1, both(on_line, aligned, threaded)),
    "slot": Fixture(LINE, ON_LINE, 4, on_line),
    "planar": Fixture(PLANE, ON_PLANE, 3, both(touching("point"), aligned)),
    "fixed": Fixture({"at": "P"}, ON_LINE, 0, both(together, unturned)),
    "crossing": Fixture(LINE | {"axis2": OTHER}, ON_LINE + 0.4 * OTHER, 5, meeting),
    "skate": Fixture({"at": "P", "axis2": OTHER}, ON_LINE, 5, skating),
    "sequence": Fixture({"moves": ["x(s)", "ry(q)"]}, ON_LINE, 2, slides_in_x_and_turns_about_y),
    "distance": Fixture({"ends": ["E", "P"]}, ON_LINE, 5, apart, end=THROUGH),
    "distance in the plane": Fixture(
        {"ends": ["E", "P"], "length": 0.7}, FLAT_ON_LINE, 2, apart, False, end=FLAT_THROUGH
    ),
    **_contacts("contact", touching, (5, 5, 5, 4)),
    **_contacts("rolling", rolling, (3, 3, 3, 1)),
    "rolling without pivoting": Fixture(
        PLANE | HELD | {"shape": "sphere", "radius": 0.3, "pivot": False},
        ON_PLANE + 0.3 * AXIS,
        2,
        both(rolling("sphere"), unpivoted),
    ),
    "revolute in the plane": Fixture({"at": "P"}, FLAT_ON_LINE, 1, together, spatial=False, shared=True),
    "prismatic in the plane": Fixture(FLAT_LINE, FLAT_ON_LINE, 1, both(on_line, unturned), spatial=False),
    "slot in the plane": Fixture(FLAT_LINE, FLAT_ON_LINE, 2, on_line, spatial=False),
    "fixed in the plane": Fixture({"at": "P"}, FLAT_ON_LINE, 0, both(together, unturned), spatial=False),
    "sequence in the plane": Fixture({"moves": ["x(s)", "rz(q)"]}, FLAT_ON_LINE, 2, slides_in_x, spatial=False),
    "skate in the plane": Fixture({"at": "P", "axis2": FLAT_AXIS[:2]}, FLAT_ON_LINE, 2, skating, spatial=False),
    "contact in the plane": Fixture(FLAT_PLANE | HELD, FLAT_ABOVE, 2, touching("sphere"), spatial=False),
    "rolling in the plane": Fixture(FLAT_PLANE | HELD, FLAT_ABOVE, 1, rolling("sphere"), spatial=False),
    "cam with a roller": Fixture(ON_CURVE | {"radius": 0.2}, FLAT_ON_LINE, 2, apart, False, curve=disc(0.5)),
    "cam with a knife edge": Fixture(ON_CURVE, FLAT_ON_LINE, 2, apart, False, curve=disc(0.7)),
    "cam with a face": Fixture(
        ON_CURVE | {"shape": "flat", "axis2": FLAT_NORMAL[:2]},
        FLAT_ON_LINE + 0.2 * FLAT_NORMAL,
        2,
        face_on_disc,
        False,
        curve=disc(0.7),
    ),
    "slot along a curve": Fixture({"curve": "c", "at": "P"}, FLAT_ON_LINE, 2, apart, False, curve=disc(0.7)),
    "geneva with its pin in": Fixture(GENEVA, FLAT_ON_LINE, 1, indexed(0.3), **LINKED, end=geneva_pin(0.3)),
    "geneva while locked": Fixture(GENEVA, FLAT_ON_LINE, 1, indexed(2.5), **LINKED, end=geneva_pin(2.5)),
    "gear": Fixture(CENTERS | {"teeth": [20, 50]}, FLAT_ON_LINE, 1, geared(20, 50), **LINKED),
    "gear in a ring": Fixture(
        CENTERS | {"teeth": [20, 50], "internal": True}, FLAT_ON_LINE, 1, geared(20, -50), **LINKED
    ),
    "belt": Fixture(CENTERS | {"radii": [0.1, 0.3]}, FLAT_ON_LINE, 1, geared(1, -3), **LINKED),
    "belt crossed": Fixture(CENTERS | {"radii": [0.1, 0.3], "crossed": True}, FLAT_ON_LINE, 1, geared(1, 3), **LINKED),
    "rack": Fixture(
        {"normal": FLAT_NORMAL[:2], "at": "P", "radius": 0.3},
        FLAT_ABOVE,
        1,
        rolling("sphere"),
        False,
        bearing="guide.f",
    ),
}


def keys_of(name):
    """The model's keys. Gravity and a torque on each body make the joint carry load in every direction that it can."""
    fixture, rng = FIXTURES[name], np.random.default_rng(7)
    size = 3 if fixture.spatial else 2
    points, bodies, loads = {"P": fixture.P[:size]}, {}, {}
    for body, mass in (("a", 3.0), ("b", 2.0)):
        origin, markers = rng.uniform(-1, 1, size), [f"{body}{i}" for i in range(size)]
        points |= dict(zip(markers, origin + np.eye(size, k=-1)))
        spread = rng.uniform(-0.6, 0.6, (6, 3))
        tensor = np.sum(spread**2) * np.eye(3) - spread.T @ spread
        bodies[body] = {
            "points": ["P"] * (body == "b" or fixture.shared) + markers,
            "mass": mass,
            "center": rng.uniform(-0.5, 0.5, size),
            "inertia": tensor if fixture.spatial else tensor[2, 2],
        }
        loads[f"twist_{body}"] = {"body": body, "torque": rng.uniform(-2, 2, 3 if fixture.spatial else None)}
    joints = {"j": {"type": name.split()[0], "bodies": ["a", "b"], **fixture.keys}}
    if fixture.end is not None:
        points["E"] = fixture.end[:size]
        bodies["a"]["points"].append("E")
    if fixture.bearing == "guide.f":
        joints["guide"] = {"type": "contact", "bodies": ["a", "b"], **FLAT_PLANE, **HELD}
    elif fixture.bearing:
        points["C"], bodies["link"] = FLAT_THROUGH[:2], {"points": ["C", "P"]}
        bodies["a"]["points"].append("C")
    start = {"a.wx": "0.8 rad/s", "a.wz": "-0.5 rad/s"} if fixture.spatial else {"a.omega": "0.8 rad/s"}
    return {
        "gravity": [1.0, -2.0, 0.5][:size],
        "points": points,
        "bodies": bodies,
        "joints": joints,
        "curves": {"c": fixture.curve} if fixture.curve else {},
        "loads": loads,
        "start": start | {"b0.vx": 0.4},
    }


@functools.cache
def model_of(name):
    return lw.Model(**keys_of(name))
