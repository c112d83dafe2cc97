"""Start values that leave freedoms move as few points as they can."""

import cmath
import math

import pytest

import linkwright as lw


def place(motion, point):
    return complex(motion[f"{point}.x"][0], motion[f"{point}.y"][0])


def car(heading, **keys):
    front, across = 2.8 * cmath.exp(1j * heading), [-math.sin(heading), math.cos(heading)]
    return lw.Model(
        points={"R": [0, 0], "F": [front.real, front.imag]},
        bodies={"wheel": {"points": ["F"], "mass": 10, "inertia": 0.5}, "car": {"points": ["R", "F"], "mass": 1500}},
        joints={
            "rear": {"type": "skate", "bodies": ["ground", "car"], "at": "R", "axis2": across},
            "front": {"type": "skate", "bodies": ["ground", "wheel"], "at": "F", "axis2": across},
            "king": {"type": "revolute", "bodies": ["car", "wheel"], "at": "F"},
        },
        drives={"steer": {"on": "king.angle", "motion": "20 deg"}},
        **keys,
    )


@pytest.mark.parametrize("heading", [0, 0.7, -2.5])
@pytest.mark.parametrize(
    ("start", "rear", "turn"),
    [
        ({}, 0, 0),
        ({"R.x": 30}, 30, 0),
        ({"R.y": -4}, -4j, 0),
        ({"car.angle": 1}, 0, 1),
        ({"R.x": 9, "car.angle": 1}, 9, 1),
    ],
)
def test_a_free_base_keeps_what_is_not_named(heading, start, rear, turn):
    start = start | ({"car.angle": f"{heading + 1} rad"} if turn else {})
    motion = lw.simulate(car(heading, start=start), at=0)
    assert place(motion, "R") == pytest.approx(rear, abs=1e-9)
    assert place(motion, "F") == pytest.approx(rear + 2.8 * cmath.exp(1j * (heading + turn)), abs=1e-9)
    assert motion["king.angle"][0] == pytest.approx(math.radians(20))


def cart(**start):
    return lw.Model(
        gravity=[0, -9.81],
        points={"A": [0, 0], "P": [0, 1]},
        bodies={"cart": {"points": ["A"], "mass": 1}, "pole": {"points": ["A", "P"], "mass": 5}},
        joints={
            "rail": {"type": "prismatic", "bodies": ["ground", "cart"], "through": [0, 0], "axis": [1, 0], "at": "A"}
        },
        start=start,
    )


@pytest.mark.parametrize(
    ("start", "foot", "tip"),
    [
        ({"pole.angle": "60 deg"}, 0, cmath.exp(1j * math.pi / 3)),
        ({"A.x": 3}, 3, 3 + 1j),
        ({"P.x": 0.6}, 0, 0.6 + 0.8j),
    ],
)
def test_a_cart_and_its_pole(start, foot, tip):
    motion = lw.simulate(cart(**start), at=0)
    assert [place(motion, "A"), place(motion, "P")] == pytest.approx([foot, tip], abs=1e-9)
    assert [each["kind"] for each in motion.assumed] == ["start"]


def test_a_chain_bends_at_the_link_that_is_named_and_no_nearer_to_the_ground():
    names = "OABC"
    model = lw.Model(
        points={name: [0, -i] for i, name in enumerate(names)},
        bodies={"ground": {"points": ["O"]}} | {a + b: {"points": [a, b], "mass": 1} for a, b in ("OA", "AB", "BC")},
        start={"BC.angle": "0 deg"},
    )
    motion = lw.simulate(model, at=0)
    assert [place(motion, name) for name in "ABC"] == pytest.approx([-1j, -2j, 1 - 2j], abs=1e-9)
    assert motion.assumed[-1]["message"].endswith(": C.")


def test_a_sketch_that_has_the_start_values_is_not_moved():
    """The rod is drawn in the air, where the start puts it. Seating it on the floor first would turn it."""
    model = lw.Model.from_toml("""
        points = { A = [0, 0.1], B = [0.6, 0.9] }
        bodies.rod = { points = ["A", "B"], mass = 2 }
        joints.tip = { type = "contact", bodies = ["ground", "rod"], through = [0, 0], normal = [0, 1], at = "A" }
        start."A.y" = 0.1
    """)
    start = lw.simulate(model, at=0)
    assert [start[name][0] for name in ("A.x", "A.y", "B.x", "B.y")] == pytest.approx([0, 0.1, 0.6, 0.9])
