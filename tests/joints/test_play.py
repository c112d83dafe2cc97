"""Clearance and backlash: in a tolerance, in a sweep and in a run."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from support import loose_slider_crank

import linkwright as lw
from linkwright import limits
from linkwright.scene.build import of_model
from linkwright.scene.shapes import Dot, Gear

PINS = {"O": ("ground", "crank"), "A": ("crank", "link"), "B": ("link", "arm"), "Q": ("arm", "ground")}
CRANK, LINK, ARM, SPAN, C = 0.045, 0.245, 0.06, 0.25, 1e-4


def wiper(pins=PINS, **more):
    keys = {
        "points": {"O": [0, 0], "Q": [SPAN, 0], "A": [CRANK, 0], "B": [0.285, 0.049]},
        "bodies": {
            "ground": {"points": ["O", "Q"]},
            "crank": {"points": ["O", "A"], "length": CRANK},
            "link": {"points": ["A", "B"], "length": LINK},
            "arm": {"points": ["Q", "B"], "length": ARM},
        },
        "joints": {
            f"pin_{at}": {"type": "revolute", "bodies": list(PINS[at]), "at": at, "clearance": C} for at in pins
        },
        "loads": {"blade": {"body": "arm", "torque": "-4[N*m]*sign(arm.omega)"}},
        "drives": {"motor": {"on": "crank.angle", "speed": "45 rpm"}},
    }
    return lw.Model(**keys | more)


def arm_angle(crank, link=LINK):
    reach = CRANK * np.exp(1j * crank) - SPAN
    return np.angle(reach) % math.tau - np.arccos((ARM**2 + abs(reach) ** 2 - link**2) / (2 * ARM * abs(reach)))


def per_length(crank):
    """The arm's turn for a unit change in the link's length. Every pin of a four-bar bears along its link."""
    return (arm_angle(crank, LINK + 1e-6) - arm_angle(crank, LINK - 1e-6)) / 2e-6


def test_lost_motion_near_a_dead_centre_is_right_or_undetermined():
    """With the crank at 180 deg, the link and the arm are 0.06 mm short of lying in line."""
    link, keys = CRANK + SPAN - ARM + 0.6 * C, wiper("A").to_dict()
    keys["bodies"]["link"]["length"] = link
    motion = lw.sweep(lw.Model(**keys, outputs={"lost": "lost_motion(arm.angle)"}), steps=720)
    crank, is_known = motion["crank.angle"], np.isfinite(motion["lost"])
    exact = arm_angle(crank, link - C / 2) - arm_angle(crank, link + C / 2)
    assert motion["lost"][is_known] == pytest.approx(exact[is_known], rel=0.01)
    assert is_known[abs(crank - math.pi) > 0.25].all()
    assert motion.summary["lost"]["max"] is None
    assert "dead centre" in motion.undetermined_among(["lost"])["reason"]


def gears(**mesh):
    return lw.Model(
        points={"O": [0, 0], "Q": [0.1, 0]},
        bodies={
            "ground": {"points": ["O", "Q"]},
            "pinion": {"points": ["O"], "mass": 1, "inertia": 0.01},
            "wheel": {"points": ["Q"], "mass": 1, "inertia": 0.27},
        },
        joints={
            "mesh": {"type": "gear", "bodies": ["pinion", "wheel"], "centers": ["O", "Q"], "teeth": [20, 60]} | mesh
        },
        loads={"motor": {"body": "pinion", "torque": 1}},
    )


def hanging(mass=1, **pin):
    return lw.Model(
        gravity=[0, -10],
        points={"O": [0, 0]},
        bodies={"ground": {"points": ["O"]}, "wheel": {"points": ["O"], "mass": mass, "inertia": 0.01}},
        joints={"pin": {"type": "revolute", "bodies": ["ground", "wheel"], "at": "O", "clearance": 1e-3} | pin},
    )


def times_of(motion, kind):
    return [event["at"] for event in motion.events if event["kind"] == kind]


# In a sweep.


def test_lost_motion_is_that_of_a_link_longer_by_all_the_clearances():
    motion = lw.sweep(wiper(), steps=12)
    crank = motion["crank.angle"]
    assert motion["arm.angle"] == pytest.approx(arm_angle(crank), abs=1e-12)
    assert motion["lost_motion(arm.angle)"] == pytest.approx(4 * C * abs(per_length(crank)), rel=1e-7)


def test_the_arm_lags_by_half_of_its_lost_motion():
    motion = lw.sweep(wiper("OA"), at=[1.0, 4.0])
    lag = -np.sign(motion["arm.omega"]) * C * abs(per_length(motion["crank.angle"]))
    assert motion["B.dx"] + 1j * motion["B.dy"] == pytest.approx(1j * ARM * np.exp(1j * motion["arm.angle"]) * lag)
    assert np.hypot(motion["pin_A.play_x"], motion["pin_A.play_y"]) == pytest.approx(C / 2)


def test_a_pin_knocks_where_the_arm_turns_back():
    def slope(crank):
        return arm_angle(crank + 1e-5) - arm_angle(crank - 1e-5)

    ends = [brentq(slope, 0, 1), brentq(slope, 3, 4)]
    assert times_of(lw.sweep(wiper("B")), "knock") == pytest.approx(ends, abs=1e-8)


def shaken_weight(speed):
    """A crank that carries nothing but a mass at its pin. There the force is m (w^2 r + g), as vectors."""
    return lw.Model(
        gravity=[0, -10],
        points={"O": [0, 0], "A": [0.1, 0]},
        bodies={"ground": {"points": ["O"]}, "crank": {"points": ["O", "A"]}},
        masses={"A": 1},
        joints={"pin": {"type": "revolute", "bodies": ["ground", "crank"], "at": "O", "clearance": C}},
        drives={"motor": {"on": "crank.angle", "speed": f"{speed} rad/s"}},
    )


@pytest.mark.parametrize("speed, knocks", [(10, [math.pi / 2]), (10.1, [math.pi / 2]), (13, []), (7, [])])
def test_a_force_that_nearly_vanishes_as_it_swings_round_knocks(speed, knocks):
    assert times_of(lw.sweep(shaken_weight(speed)), "knock") == pytest.approx(knocks, abs=0.02)


def test_a_knock_at_the_start_of_a_cycle_is_found_once():
    model = lw.Model(**shaken_weight(10).to_dict() | {"gravity": [-10, 0]})
    assert times_of(lw.sweep(model), "knock") == [0.0]


def test_a_pin_with_no_load_has_no_place():
    motion = lw.sweep(wiper(loads={}), steps=4)
    assert np.isnan(motion["B.dx"]).all()
    assert "carries no load" in motion.undetermined_among(["B.dx"])["reason"]
    assert np.isfinite(motion["lost_motion(arm.angle)"]).all()


def test_play_and_stiffness_add_up():
    keys = wiper("A").to_dict()
    keys["bodies"]["link"]["stiffness"] = 1e6
    motion = lw.sweep(lw.Model(**keys), at=[1.0])
    stretch = motion["link.tension"] / 1e6 + np.sign(motion["link.tension"]) * C / 2
    turn = per_length(1.0) * stretch
    assert motion["B.dy"] == pytest.approx(ARM * np.cos(motion["arm.angle"]) * turn, rel=1e-6)


def test_play_among_redundant_bars_leaves_their_shares_open():
    keys = wiper("A").to_dict()
    keys["bodies"]["link"]["stiffness"] = 1e6
    keys["bodies"]["twin"] = dict(keys["bodies"]["link"])
    motion = lw.sweep(lw.Model(**keys), at=[1.0])
    assert np.isnan([motion[name] for name in ("link.tension", "B.dx", "lost_motion(B.x)")]).all()
    assert "their fit" in motion.undetermined_among(["B.dx"])["reason"]


def test_backlash_is_lost_at_the_wheel():
    drive = {"drives": {"turn": {"on": "pinion.angle", "speed": "1 rad/s"}}}
    motion = lw.sweep(lw.Model(**gears(backlash=2e-4).to_dict() | drive), steps=2)
    assert motion["lost_motion(wheel.angle)"] == pytest.approx(2e-4 / 0.075)


# In a tolerance.


@pytest.mark.slow
def test_each_joint_has_its_share_of_a_band():
    found = lw.tolerance(wiper(), ["at(arm.angle, 1[rad])", "range(arm.angle)"], ["arm.angle"], steps=6)
    one = C / 2 * abs(per_length(1.0))
    band = found.measures["at(arm.angle, 1[rad])"]
    assert band.worst_case - band.nominal == pytest.approx([-4 * one, 4 * one], rel=1e-6)
    assert band.shares == pytest.approx({f"pin_{at}.clearance": 0.25 for at in PINS})
    assert band.std == pytest.approx(2 * one / 2, rel=0.06)  # across a disk, the deviation is half of the radius

    crank = np.linspace(0, math.tau, 100_001)
    ends = crank[[arm_angle(crank).argmin(), arm_angle(crank).argmax()]]
    stroke = found.measures["range(arm.angle)"]
    assert stroke.worst_case[1] - stroke.nominal == pytest.approx(2 * C * abs(per_length(ends)).sum(), rel=1e-4)
    along = found.columns["arm.angle"]
    assert along.worst_case[1] - along.nominal == pytest.approx(2 * C * abs(per_length(found.abscissa.values)))


def test_play_adds_to_the_tolerances_of_parameters():
    keys = wiper("A").to_dict() | {"parameters": {"b": f"{LINK} m"}, "tolerances": {"b": "0.2 mm"}}
    keys["bodies"]["link"]["length"] = "b"
    found = lw.tolerance(lw.Model(**keys), ["first(arm.angle)", "peak(motor.effort)"], samples=0)
    slope = abs(per_length(0.0))
    assert found.measures["first(arm.angle)"].effects == pytest.approx(
        {"b": 2e-4 * slope, "pin_A.clearance": 5e-5 * slope}
    )
    assert any("not in the band of peak(motor.effort)" in note for note in found.notes)


def test_a_clearance_may_be_studied_from_zero():
    keys = wiper("A").to_dict() | {"parameters": {"c": "0.1 mm"}}
    keys["joints"]["pin_A"]["clearance"] = "c"
    model, lost = lw.Model(**keys), "first(lost_motion(arm.angle))"
    found = lw.study(model, {"c": ["0 mm", "0.1 mm", "0.2 mm"]}, [lost])
    assert found.measures[lost] == pytest.approx(np.array([0, 1e-4, 2e-4]) * abs(per_length(0.0)))


# In a run.


def test_a_pin_falls_and_bounces_in_its_hole():
    motion, fall = lw.simulate(hanging(restitution=0.5), at=[0.005, 0.1]), math.sqrt(1e-3 / 10)
    assert times_of(motion, "impact")[:3] == pytest.approx([fall, 2 * fall, 2.5 * fall], rel=1e-10)
    assert motion["pin.play_y"] == pytest.approx([-5 * 0.005**2, -5e-4])
    assert motion["pin.f"] == pytest.approx([0, 10])


def test_a_pinion_crosses_its_backlash_alone():
    motion = lw.simulate(gears(backlash=2e-4), at=[0.005, 0.1])
    assert times_of(motion, "impact") == pytest.approx([math.sqrt(2 * 1e-4 / 0.025 / 100)])
    assert motion["pinion.omega"] == pytest.approx([0.5, 0.1 / (0.01 + 0.27 / 9)])


def test_a_rough_hole_rolls_on_its_pin_as_a_hoop_does():
    """Its swing is that of a pendulum as long as the radial clearance, with the hoop's inertia added."""
    keys = hanging(friction=0.5, radius=0.1).to_dict() | {"gravity": [0.01, -10]}
    keys["loads"] = {"nudge": {"body": "wheel", "at": "O", "force": ["0.01[N]*(1 + sign(t - 0.02[s]))", 0]}}
    keys["events"] = {
        "middle": {"on": "pin.play_x", "value": 5e-4 * 0.003 / math.hypot(1, 0.003), "direction": "rising"}
    }
    found = times_of(lw.simulate(lw.Model(**keys), duration=0.2), "event")
    assert np.diff(found) == pytest.approx(math.tau * math.sqrt(5e-4 * (1 + 0.01 / 0.1005**2) / 10), rel=1e-5)


@pytest.mark.slow
def test_a_slider_crank_strikes_as_one_with_a_very_stiff_pin_does():
    """The elastic law gives back 0.913 for a restitution of 0.9, whatever its stiffness."""
    keys = lw.Model.from_toml(loose_slider_crank.MODEL).to_dict()
    keys["joints"]["pin"]["restitution"] = loose_slider_crank.true_restitution()
    found = times_of(lw.simulate(lw.Model(**keys), duration=0.003), "impact")
    expected = loose_slider_crank.elastic_run(1e7 * loose_slider_crank.STEEL, 0.003, 5)[0][:, 0]
    assert found[:5] == pytest.approx(expected, rel=1e-3)


def test_a_rattle_without_end_is_refused_early(monkeypatch):
    monkeypatch.setattr(limits, "RATTLES", 200)
    with pytest.raises(lw.AnalysisError, match=r"t = 0\.39 s, pin rattles.*about 2 s"):
        lw.simulate(hanging(restitution=1), duration=1000)


# Elsewhere.


def test_modes_are_those_of_the_tight_joints():
    keys = gears(backlash=2e-4).to_dict() | {"loads": {}}
    keys["springs"] = {"s": {"on": "pinion.angle", "stiffness": 4, "free": 0}}
    found = lw.modes(lw.Model(**keys))
    assert np.abs(found.eigenvalues)[:, 1] == pytest.approx(math.sqrt(4 / 0.04))
    assert any("play in mesh is left out" in note for note in found.notes)


def test_play_shows_in_the_drawing():
    assert {dot.name for dot in of_model(wiper("AB")).shapes if isinstance(dot, Dot) and dot.is_loose} == {"A", "B"}
    assert [gear.is_loose for gear in of_model(gears(backlash=2e-4)).shapes if isinstance(gear, Gear)] == [True, True]


def with_pin(**keys):
    data = wiper("A").to_dict()
    data["joints"]["pin_A"] |= keys
    return lw.Model(**data)


@pytest.mark.parametrize(
    "attempt, words",
    [
        (lambda: with_pin(clearance=0.1), "pin_A.clearance.*a fifth of the length"),
        (lambda: with_pin(clearance=-1e-4), "pin_A.clearance"),
        (lambda: with_pin(clearance="1 deg"), "pin_A.clearance"),
        (lambda: lw.sweep(with_pin(clearance=1e-12)), "pin_A.clearance.*too small"),
        (lambda: with_pin(restitution=1.2), "pin_A.restitution"),
        (lambda: gears(restitution=0.5), "mesh.restitution.*no backlash"),
        (lambda: gears(backlash=0.004), "mesh.backlash.*thickness of a tooth"),
        (lambda: lw.simulate(hanging(mass=0), duration=1), "Within the play, wheel can move"),
        pytest.param(lambda: lw.equations(gears(backlash=2e-4)), "mesh.backlash", marks=pytest.mark.slow),
        (lambda: lw.simulate(hanging(), duration=1, formulation="dependent"), r"clearance \(joints.pin\)"),
        (lambda: lw.sweep(wiper("A", outputs={"x": "lost_motion(B.vx)"})), "takes a position"),
        (lambda: lw.sweep(wiper("A", loads={"x": {"body": "arm", "torque": "1[N]*pin_A.play_x"}})), "cannot depend"),
    ],
)
def test_what_cannot_be_is_refused_by_name(attempt, words):
    with pytest.raises(lw.LinkwrightError, match=words):
        attempt()


@pytest.mark.parametrize("ending", ["xml", "urdf"])
def test_exports_refuse_play(ending, tmp_path):
    with pytest.raises(lw.LinkwrightError, match=r"joints\.pin\.clearance"):
        lw.export(hanging(), tmp_path / f"model.{ending}")
