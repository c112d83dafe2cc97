"""A bar's tension and its stretch, against the balance of its outer half."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.examples import example

import linkwright as lw

TURNS = [np.eye(3), *Rotation.random(2, rng=np.random.default_rng(3)).as_matrix()]


def hinged(R, force, **keys):
    """An arm of 1 m in space, which leans out of the plane that it turns in."""
    return {
        "points": {"O": [0, 0, 0], "A": (R @ [0.48, 0.64, 0.6]).tolist()},
        "bodies": {"ground": {"points": ["O"]}, "arm": {"points": ["O", "A"], **keys}},
        "joints": {"hinge": {"type": "revolute", "bodies": ["ground", "arm"], "at": "O", "axis": R[:, 2].tolist()}},
        "loads": {"push": {"at": "A", "force": (R @ force).tolist()}},
        "drives": {"motor": {"on": "hinge.angle", "speed": "2 rad/s"}},
    }


def whirled(speed=3, **keys):
    model = lw.Model(
        points={"O": [0, 0], "A": [1, 0]},
        bodies={"ground": {"points": ["O"]}, "bar": {"points": ["O", "A"], **keys}},
        loads={"pull": {"at": "A", "force": [5, 0]}},
        drives={"motor": {"on": "bar.angle", "speed": f"{speed} rad/s"}},
    )
    return lw.sweep(model, at=0)


@pytest.mark.parametrize("R", TURNS)
def test_a_hinged_arm_stretches_only_by_the_force_along_it(R):
    force, along = np.array([-80, 60, 50]), np.array([0.48, 0.64, 0.6])
    motion = lw.sweep(lw.Model(**hinged(R, force, stiffness=1e5)), at=0)
    assert motion["arm.tension"] == pytest.approx(30)
    assert [motion[f"A.d{x}"][0] for x in "xyz"] == pytest.approx(R @ along * 30 / 1e5)


@pytest.mark.parametrize("R", TURNS)
def test_a_whirling_rod_stretches_by_its_mean_tension(R):
    """At a station s, the tension is m (w sin(a))^2 (1 - s^2)/2."""
    motion = lw.sweep(lw.Model(**hinged(R, [0, 0, 0], mass=3, stiffness=1e5)), at=0)
    load = 3 * (2 * 0.8) ** 2
    assert motion["arm.tension"] == pytest.approx(3 / 8 * load)
    assert math.hypot(*(motion[f"A.d{x}"][0] for x in "xyz")) == pytest.approx(load / 3 / 1e5)


@pytest.mark.parametrize("R", TURNS)
def test_a_hinged_arm_and_a_stay_share_a_load_by_their_stiffness(R):
    """The stay goes on in the arm's line, so the part of the load across that line is the hinge's and the motor's."""
    spec = hinged(R, np.array([-80, 60, 50]), stiffness=1e5)
    spec["points"]["B"] = [2 * x for x in spec["points"]["A"]]
    spec["bodies"] |= {"ground": {"points": ["O", "B"]}, "stay": {"points": ["A", "B"], "stiffness": 2e5}}
    spec["joints"]["hinge"]["type"] = "fixed"
    del spec["joints"]["hinge"]["axis"], spec["drives"]
    motion = lw.sweep(lw.Model(**spec))
    assert [motion["arm.tension"][0], motion["stay.tension"][0]] == pytest.approx([10, -20])


@pytest.mark.parametrize("R", TURNS[:2])
def test_the_pumps_barrel_carries_no_more_when_it_is_turned(R):
    """The piston's side force lies along the barrel's line only by the plate's tilt, and by the piston's whirl."""
    keys = example("piston_pump").to_dict()
    tilt = math.radians(18)
    keys["points"] = {
        name: (R @ place).tolist() for name, place in (("A", [80, 0, 0]), ("B", [80, 0, 30]), ("J", [-10, 0, 30]))
    }
    del keys["bodies"]["barrel"]["solids"], keys["parameters"]
    keys["joints"]["shaft"]["axis"], keys["joints"]["bore"]["axis"] = R[:, 0].tolist(), (-R[:, 0]).tolist()
    keys["joints"]["plate"]["normal"] = (R @ [math.cos(tilt), 0, math.sin(tilt)]).tolist()
    motion = lw.sweep(lw.Model(**keys), steps=5)
    whirl, cosine = 0.1 * 0.03 * (60 * math.pi) ** 2, np.cos(motion["theta"])
    thrust = 3000 + whirl * math.tan(tilt) * cosine
    assert motion["barrel.tension"] == pytest.approx(whirl + thrust * math.tan(tilt) * cosine)


@pytest.mark.parametrize(
    ("keys", "outer_moment"),
    [
        ({"mass": 2}, 0.75),
        ({"mass": 2, "center": [0.5, 0], "inertia": 1 / 6}, 0.75),  # a uniform rod's figures
        ({"mass": 2, "center": [0.25, 0], "inertia": 0.375}, 0.5),  # all of it is at the ends
        ({"mass": 2, "center": [0.8, 0.3], "inertia": 0}, 1.6),
        ({"mass": 2, "center": [0.2, 0.3], "inertia": 0}, 0),
        ({"inertia": 4}, 0),
        ({"mass": 2, "diameter": 0.2}, 0.75),
        (  # a strip and a half disc, less a hole
            {"width": 0.2, "thickness": 0.01, "density": 100, "hole": {"A": 0.1}},
            0.1 * 0.75 + math.pi * 0.005 * (1 + 0.4 / (3 * math.pi)) - math.pi * 0.0025,
        ),
    ],
)
def test_the_middle_holds_the_mass_that_lies_beyond_it(keys, outer_moment):
    assert whirled(**keys)["bar.tension"] == pytest.approx(5 + 9 * outer_moment)


@pytest.mark.parametrize(("center", "inertia"), [([0, 0], 0.4), ([0.4, 0], 0.2), ([0.5, 0], 0)])
def test_a_bar_whose_mass_is_not_known_along_it_has_a_tension_only_at_rest(center, inertia):
    keys = {"mass": 2, "center": center, "inertia": inertia}
    motion = whirled(**keys)
    assert np.isnan(motion["bar.tension"]).all()
    assert motion.undetermined["columns"] == ["bar.tension"]
    assert motion.undetermined["reason"].startswith("the tension of bar depends on how the mass lies")
    assert whirled(0, **keys)["bar.tension"] == pytest.approx(5)


def test_a_collar_pulls_on_the_middle_only_from_beyond_it():
    model = lw.Model(
        points={"O": [0, 0], "A": [1, 0], "C": [0.2, 0]},
        bodies={"ground": {"points": ["O"]}, "bar": {"points": ["O", "A"]}, "collar": {"points": ["C"]}},
        joints={
            "root": {"type": "fixed", "bodies": ["ground", "bar"], "at": "O"},
            "slide": {"type": "slot", "bodies": ["bar", "collar"], "through": "O", "axis": [1, 0], "at": "C"}
            | {"friction": 0.5},
        },
        loads={"weight": {"at": "C", "force": [0, -10]}},
        drives={"pull": {"on": "C.x", "range": [0.2, 0.9]}},
    )
    assert lw.sweep(model, at=[0.3, 0.7])["bar.tension"] == pytest.approx([0, 5], abs=1e-9)


def test_no_force_may_depend_on_an_undetermined_tension():
    def pendulum(**keys):
        return lw.Model(
            gravity=[10, 0],
            points={"O": [0, 0], "A": [1, 0]},
            bodies={"ground": {"points": ["O"]}, "bar": {"points": ["O", "A"], "mass": 2, **keys}},
            loads={"drag": {"on": "bar.angle", "effort": "0.1[m]*bar.tension"}},
        )

    assert lw.simulate(pendulum(), at=[0])["drag.effort"] == pytest.approx(1)
    with pytest.raises(lw.ModelError, match="how the mass lies"):
        lw.simulate(pendulum(center=[0.4, 0], inertia=0.2), at=[0])
