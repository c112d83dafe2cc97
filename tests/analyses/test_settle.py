"""Settled sweeps, against closed forms."""

import numpy as np
import pytest
from scipy.optimize import brentq
from support.examples import example

import linkwright as lw


def finger(**more):
    spec = {
        "parameters": {"k": "1 N*m/rad"},
        "points": {"O": [0, 0], "E": [0.1, 0], "T": [0.2, 0]},
        "bodies": {"ground": {"points": ["O"]}, "inner": {"points": ["O", "E"]}, "outer": {"points": ["E", "T"]}},
        "joints": {"knuckle": {"type": "revolute", "bodies": ["inner", "outer"], "at": "E"}},
        "springs": {"tendon": {"on": "knuckle.angle", "stiffness": "k", "free": 0}},
        "loads": {"grip": {"at": "T", "force": [0, -5]}},
        "drives": {"motor": {"on": "inner.angle"}},
    }
    return lw.Model(**spec | more)


def bend(angle, k=1.0):
    return brentq(lambda x: k * x + 0.5 * np.cos(angle + x), -1, 1, xtol=1e-14)


def events(motion, kind):
    return [event["at"] for event in motion.events if event["kind"] == kind]


def test_a_sprung_finger_over_a_turn():
    motion = lw.sweep(finger(), settle=True, steps=24)
    angle = motion["inner.angle"]
    assert angle[-1] == pytest.approx(2 * np.pi)
    assert motion["knuckle.angle"] == pytest.approx(list(map(bend, angle)), abs=1e-11)
    assert motion["motor.effort"] == pytest.approx(5 * motion["T.x"], abs=1e-11)
    assert not motion.events


def test_it_meets_a_stop_and_leaves_it():
    motion = lw.sweep(finger(stops={"end": {"on": "knuckle.angle", "min": "-0.3 rad"}}), settle=True, start=-2, stop=2)
    expected = np.maximum(list(map(bend, motion["inner.angle"])), -0.3)
    assert motion["knuckle.angle"] == pytest.approx(expected, abs=1e-9)
    assert motion["end.effort"] == pytest.approx(expected + 0.5 * np.cos(motion["inner.angle"] + expected), abs=1e-9)
    assert events(motion, "stop") == pytest.approx([0.3 - np.arccos(0.6), 0.3 + np.arccos(0.6)])
    assert ["above" in event["message"] for event in motion.events] == [True, False]


def handle(x):
    """Where the latch's handle holds its slider at x."""
    return 0.06 + x + 10 * x * (1 - 0.05 / np.hypot(x, 0.04))


FOLD = np.sqrt((10 * 0.05 * 0.04**2 / 11) ** (2 / 3) - 0.04**2)  # where that has no slope


def test_a_latch_snaps_at_its_folds_and_comes_back_another_way():
    motion = lw.sweep(example("latch"), settle=True, both_ways=True, steps=30)
    snaps = {event["way"]: event["at"] for event in motion.events if event["kind"] == "snap"}
    assert snaps == pytest.approx({"out": handle(-FOLD), "back": handle(FOLD)}, abs=1e-12)
    slider, hand = motion["S.x"], motion["H.x"]
    assert handle(slider) == pytest.approx(hand, abs=1e-11)
    assert (np.sign(slider[:31]) == np.sign(hand[:31] - snaps["out"])).all()
    assert (np.sign(slider[31:]) == np.sign(hand[31:] - snaps["back"])).all()
    peak = motion.statistics(["hand.effort"])[0].max
    assert peak == pytest.approx(2000 * (0.05 ** (2 / 3) - 0.04 ** (2 / 3)) ** 1.5)


def test_a_sweep_goes_to_its_first_row_and_sets_out_from_there():
    motion = lw.sweep(example("latch"), settle=True, start="90 mm", stop="30 mm")
    assert events(motion, "snap") == pytest.approx([handle(FOLD)])


def test_a_column_buckles_at_its_critical_load():
    model = lw.Model(
        points={"O": [0, 0], "P": [0, 1], "H": [0, 2]},
        bodies={"ground": {"points": ["O"]}, "column": {"points": ["O", "P"]}, "hand": {"points": ["H"]}},
        constraints={"upright": "H.x = 0"},
        springs={
            "foot": {"on": "column.angle", "stiffness": 1, "free": "90 deg"},
            "press": {"on": "H.y - P.y", "stiffness": 2, "free": 1},
        },
        drives={"push": {"on": "H.y", "range": [2, 1]}},
    )
    motion = lw.sweep(model, settle=True, steps=7)
    assert events(motion, "change point") == pytest.approx([1.5])
    assert not events(motion, "snap")
    lean = abs(motion["column.angle"] - np.pi / 2)
    assert lean[:4] == pytest.approx(0, abs=1e-12)
    assert lean[4:] / np.sin(lean[4:]) == pytest.approx(2 * (1 - motion["H.y"][4:] + np.cos(lean[4:])))


def test_gears_keep_their_mesh():
    spec = example("planetary").to_dict()
    spec["bodies"]["ring"] = {"points": ["O"]}
    spec["joints"]["outer"]["bodies"][0] = "ring"
    spec["springs"] = {"anchor": {"on": "ring.angle", "stiffness": "400 N*m/rad", "free": 0}}
    motion = lw.sweep(lw.Model(**spec), settle=True, steps=4)
    assert motion["ring.angle"] == pytest.approx(-80 / 400)
    assert motion["carrier.angle"] == pytest.approx(0.2 * motion["sun.angle"] - 0.16, abs=1e-9)


def test_redundant_constraints_settle_too():
    spec = example("three_cranks").to_dict()
    spec["points"]["W"] = [2.3, -0.6]
    spec["bodies"]["bob"] = {"points": ["A2", "W"], "mass": 1}
    motion = lw.sweep(lw.Model(**spec), settle=True, start="10 deg", stop="170 deg", steps=8)
    assert motion["W.x"] == pytest.approx(motion["A2.x"])
    assert motion["motor.effort"] == pytest.approx(21 * 9.81 * motion["A1.x"], abs=1e-8)


@pytest.mark.slow
def test_it_goes_from_limit_to_limit():
    spec = example("triple_rocker").to_dict()
    rigid = lw.sweep(lw.Model(**spec), steps=1).abscissa.values
    pin = next(point for point in spec["points"] if point not in spec["bodies"]["ground"]["points"])
    spec["points"]["W"] = [spec["points"][pin][0], -1000]
    spec["bodies"]["bob"] = {"points": [pin, "W"], "mass": 1}
    settled = lw.sweep(lw.Model(**spec | {"gravity": [0, "-9.81 m/s^2"]}), settle=True, steps=1)
    assert settled.abscissa.values == pytest.approx(rigid, abs=1e-8)


def test_the_gripper_wraps_round_its_object():
    motion = lw.sweep(example("gripper"), settle=True, steps=50)
    assert motion["knuckle.angle"][:20] == pytest.approx(0, abs=1e-12)
    assert motion["K.x"][-20:] == pytest.approx(0.025)
    moment = -motion["near.effort"] * motion["K.y"] - motion["far.fx"] * motion["T.y"]
    assert motion["motor.effort"] == pytest.approx(moment, abs=1e-9)
    assert motion["far.fx"][-1] < 0


@pytest.mark.slow
def test_the_suspension_is_where_a_damped_run_comes_to_rest():
    spec = example("bushed_suspension").to_dict()
    settled = lw.sweep(lw.Model(**spec), settle=True, at="280 mm")
    spec["masses"] = dict.fromkeys(["LF", "LR", "LB", "UB", "TO", "C"], "1 kg")
    for joint in spec["joints"].values():
        joint["damping"] = "5000 N*s/m"
    run = lw.simulate(lw.Model(**spec), at=[0.5])
    assert settled["toe"] == pytest.approx(run["toe"], rel=1e-6)


def test_too_few_drives_offers_it_only_where_there_are_springs():
    with pytest.raises(lw.AnalysisError, match="--settle"):
        lw.sweep(finger())
    with pytest.raises(lw.AnalysisError, match="Too few drives") as refusal:
        lw.sweep(finger(springs={}))
    assert "--settle" not in str(refusal.value)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"springs": {}, "loads": {}}, "Nothing holds outer, which would rest anywhere"),
        ({"springs": {}, "loads": {"twist": {"on": "outer.angle", "effort": 1}}}, "outer, which would never come"),
        ({"loads": {"rub": {"on": "knuckle.angle", "effort": "-0.1[N*m]*sign(knuckle.omega)"}}}, "friction"),
        ({"drives": {"motor": {"on": "inner.angle", "motion": "t*1[rad/s]"}}}, "motion law"),
    ],
)
def test_refusals(more, words):
    with pytest.raises(lw.LinkwrightError, match=words):
        lw.sweep(finger(**more), settle=True)


def test_designs_settle_too():
    options = {"start": 0, "stop": 0.6, "settle": True}
    found = lw.study(finger(), {"k": [1.0, 2.0, 3.0]}, ["last(knuckle.angle)"], workers=1, **options)
    assert found["last(knuckle.angle)"] == pytest.approx([bend(0.6, k) for k in (1, 2, 3)])


@pytest.mark.slow
def test_optimize_finds_the_softest_spring_that_bends_little_enough():
    asked = {"minimize": "k", "bounds": {"k": [1.0, 9.0]}, "conditions": "min(knuckle.angle) >= -0.1 rad"}
    model = finger(drives={"motor": {"on": "inner.angle", "range": ["-20 deg", "40 deg"]}})  # it bends most when level
    best = lw.optimize(model, settle=True, starts=1, workers=1, **asked)
    assert best.model.parameters["k"] == pytest.approx(5, rel=1e-5)


def test_a_very_stiff_bushing_acts_as_a_pin():
    joint = {"type": "bushing", "bodies": ["inner", "outer"], "at": "F", "stiffness": 1e9, "turn_stiffness": 1}
    model = finger(
        points={"O": [0, 0], "E": [0.1, 0], "F": [0.1, 0], "T": [0.2, 0]},
        bodies={"ground": {"points": ["O"]}, "inner": {"points": ["O", "E"]}, "outer": {"points": ["F", "T"]}},
        joints={"knuckle": joint},
        springs={},
    )
    motion = lw.sweep(model, settle=True, steps=12)
    angle = motion["inner.angle"]
    assert motion["outer.angle"] - angle == pytest.approx(list(map(bend, angle)), abs=1e-9)
    assert len(motion.source.rows[0].trajectory.ends) < 200


def toggle(tip=(47, 17), **more):
    """A spring pulls the lever to its stop at 20 degrees. It goes over at 200, and comes back at 160."""
    spec = {
        "length_unit": "mm",
        "parameters": {"k": "2 N/mm"},
        "points": {"O": [0, 0], "H": [-30, 0], "T": list(tip)},
        "bodies": {"ground": {"points": ["O"]}, "handle": {"points": ["O", "H"]}, "lever": {"points": ["O", "T"]}},
        "springs": {"over": {"on": "distance(H, T)", "stiffness": "k", "free": 40}},
        "stops": {"seat": {"on": "lever.angle", "min": "-20 deg", "max": "20 deg"}},
        "drives": {"hand": {"on": "handle.angle", "range": ["150 deg", "220 deg"]}},
    }
    return lw.Model(**spec | more)


def test_one_value_is_a_row_of_the_whole_sweep():
    model = toggle(tip=(47, -17))  # it snaps on the way to its first row
    assert np.degrees(lw.sweep(model, settle=True, steps=7)["lever.angle"][[3, 4, 6]]) == pytest.approx([20, 20, -20])
    rows = lw.sweep(model, settle=True, at=["180 deg", "210 deg", "190 deg"])
    assert np.degrees(rows["lever.angle"]) == pytest.approx([20, -20, 20])
    from_above = lw.sweep(model, settle=True, at="180 deg", start="220 deg")
    assert np.degrees(from_above["lever.angle"]) == pytest.approx(-20)


@pytest.mark.parametrize(("side", "ends", "angle"), [(-17, {}, 20), (17, {"start": "220 deg", "stop": "150 deg"}, -20)])
def test_a_measure_agrees_with_the_sweep_that_it_describes(side, ends, angle):
    measure = "at(lever.angle, 180[deg])"
    found = lw.study(toggle(tip=(47, side)), {"k": ["1 N/mm"]}, measure, settle=True, workers=1, **ends)
    assert np.degrees(found[measure]) == pytest.approx(angle)


def test_a_sketch_that_is_rounded_to_just_beyond_a_stop_starts_on_it():
    model = toggle(tip=(46.98, 17.1))
    assert np.degrees(lw.sweep(model, settle=True, at="170 deg")["lever.angle"]) == pytest.approx(20)
    run = lw.simulate(toggle(tip=(46.98, 17.1), masses={"T": "1 kg"}), at=[0, 0.01])
    assert np.degrees(run["lever.angle"]) == pytest.approx(20)
    assert np.degrees(run["handle.angle"]) == pytest.approx(180)
    for wrong in (toggle(tip=(47, 20)), toggle(start={"lever.angle": "20.01 deg"})):
        with pytest.raises(lw.AnalysisError, match="beyond it"):
            lw.sweep(wrong, settle=True)


@pytest.mark.slow
def test_a_robot_under_constant_torques_never_comes_to_rest():
    with pytest.raises(lw.AnalysisError, match="never come to rest"):
        lw.sweep(example("two_wheeled_robot"), settle=True)


def test_a_wall_far_along_a_level_way_is_reached():
    model = lw.Model(
        points={"P": [0, 0]},
        bodies={"bead": {"points": ["P"]}},
        constraints={"wire": "P.y = 0"},
        loads={"push": {"on": "P.x", "effort": "1[N] - 2[N/m]*max(P.x - 30[m], 0[m])"}},
    )
    assert lw.sweep(model, settle=True)["P.x"] == pytest.approx(30.5)
