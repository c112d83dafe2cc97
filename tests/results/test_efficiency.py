"""Efficiency and self-locking are the same whichever effort is solved for, and however the friction is written."""

import math

import pytest
from support.examples import example

import linkwright as lw


def locked(motion):
    return [x for event in motion.events if event["kind"] == "self-locking" for x in (event["at"], event["until"])]


def slope(mu, loads, speed=1, **drive):
    """A block that moves up a slope of 3 in 4."""
    rail = {"type": "prismatic", "bodies": ["ground", "block"], "through": [0, 0], "axis": [4, 3], "at": "P"}
    return lw.Model(
        points={"P": [0, 0]},
        bodies={"block": {"points": ["P"]}},
        joints={"rail": rail | {"friction": mu}},
        loads=loads,
        drives={"pull": {"on": "rail.travel", "range": [0, 1], **({"speed": speed} if speed else {}), **drive}},
    )


WEIGHT = {"weight": {"at": "P", "force": [0, -100]}}
HAND = {"hand": {"at": "P", "direction": [4, 3], "solve": True}}


def typed(force):
    return {"rub": {"on": "rail.travel", "friction": f"{force} N"}}


@pytest.mark.parametrize("speed", [1, -1])
@pytest.mark.parametrize("mu", [0.5, 0.9])
@pytest.mark.parametrize("form", ["joint", "typed", "solved", "typed and solved", "half each"])
def test_a_slope_has_one_efficiency_in_every_form(form, mu, speed):
    in_joint = 0.5 if form == "half each" else float("typed" not in form)
    loads = WEIGHT | (typed(80 * mu * (1 - in_joint)) if in_joint < 1 else {}) | (HAND if "solved" in form else {})
    motion = lw.sweep(slope(mu * in_joint, loads, speed, **({"effort": 0} if "solved" in form else {})))
    expected = 60 / (60 + 80 * mu) if speed > 0 else max(0, 1 - 80 * mu / 60)
    assert motion.efficiency == pytest.approx(expected, abs=1e-9)
    assert motion["efficiency"] == pytest.approx(expected, abs=1e-9)
    assert locked(motion) == pytest.approx([0, 1] if mu > 0.75 else [])


@pytest.mark.parametrize("mu", [0.5, 0.9])
def test_a_stated_effort_that_lifts_a_solved_load(mu):
    motion = lw.sweep(slope(mu, {"weight": {"at": "P", "direction": [0, -1], "solve": True}}, effort=100))
    assert motion.efficiency == pytest.approx(60 / (60 + 80 * mu))
    assert locked(motion) == pytest.approx([0, 1] if mu > 0.75 else [])


@pytest.mark.parametrize("stroke", ["max(0, sign(rail.speed))", "(1 + sign(rail.speed))/2"])
def test_a_load_of_one_stroke_is_work_and_no_loss(stroke):
    motion = lw.sweep(slope(0.5, WEIGHT | {"cut": {"on": "rail.travel", "effort": f"-40[N]*{stroke}"}}))
    assert motion.efficiency == pytest.approx(100 / 140)


@pytest.mark.parametrize("effort", ["-1[kN] - 2[kN]*max(0, sign(rail.speed))", "-1[kN] - 2[kN]*sign(rail.speed)"])
def test_nothing_is_lost_unless_it_is_declared_to_be_friction(effort):
    motion = lw.sweep(slope(0, {"well": {"on": "rail.travel", "effort": effort}}))
    assert (motion.efficiency, locked(motion)) == (None, [])
    formers = [each.former.edits for each in motion.model.mechanism.assumed if each.kind == "friction"]
    assert formers == [((True, ("loads", "well", "friction")),)] * ("max" not in effort)


@pytest.mark.parametrize("section", ["loads", "springs"])
@pytest.mark.parametrize(
    "keys",
    [{"effort": -60, "friction": 40}, {"effort": "-60[N] - 40[N]*sign(rail.speed)", "friction": True}],
)
def test_only_the_friction_of_an_element_is_its_loss(section, keys):
    model = lw.Model(**slope(0, {}, speed=2).to_dict() | {section: {"seal": {"on": "rail.travel", **keys}}})
    motion = lw.sweep(model)
    assert (motion.efficiency, motion["seal.loss"][0], motion["seal.effort"][0]) == pytest.approx((0.6, 80, -100))


@pytest.mark.parametrize(
    "keys, says",
    [
        ({"on": "rail.travel", "effort": 3, "friction": True}, "no sign of a velocity"),
        ({"on": "rail.travel", "friction": -3}, "cannot be negative"),
        ({"at": "P", "force": [1, 0], "friction": 3}, "needs a position"),
        ({"on": "rail.travel", "effort": "3[N]*sign(P.vx)", "friction": 3}, "entry of its own"),
    ],
)
def test_unclear_friction_is_refused(keys, says):
    with pytest.raises(lw.ModelError, match=says):
        slope(0, {"seal": keys})


def test_a_reversing_force_is_what_a_wiper_works_against():
    motion = lw.sweep(example("wiper"))
    assert (motion.efficiency, motion.events) == (None, [])


def test_a_friction_hinge_holds_a_lid_near_the_upright():
    lid = lw.Model(
        gravity=[0, -10],
        points={"O": [0, 0], "T": [1, 0]},
        bodies={"ground": {"points": ["O"]}, "lid": {"points": ["O", "T"], "mass": 2}},
        loads={"hinge": {"body": "lid", "torque": "-4[N*m]*sign(lid.omega)", "friction": True}},
        drives={"hand": {"on": "lid.angle", "range": [0, "180 deg"]}},
    )
    assert locked(lw.sweep(lid)) == pytest.approx([math.acos(0.4), math.acos(-0.4)])


@pytest.mark.parametrize("mu", [0.5, 0.9])
def test_a_drive_with_a_law_self_locks_too(mu):
    model = slope(mu, WEIGHT, None, motion="cycloidal(t, 0, 2)")
    assert locked(lw.sweep(model)) == pytest.approx([0, 2] if mu > 0.75 else [], abs=1e-4)


def test_it_locks_only_from_where_it_is_loaded():
    late = {"weight": {"at": "P", "force": [0, "-100[N/m]*max(0, rail.travel - 0.7[m])"]}}
    assert locked(lw.sweep(slope(0.9, late))) == pytest.approx([0.7, 1])


@pytest.mark.parametrize("stop", ["0.8 s", "1.2 s"])
def test_a_dead_centre_in_the_middle_of_a_stretch_does_not_hide_its_self_locking(stop):
    """The ram's weight does no work on a level guide, so it can never turn the crank."""
    guide = {"type": "prismatic", "bodies": ["ground", "ram"], "through": "O", "axis": [1, 0], "at": "B"}
    model = lw.Model(
        gravity=[0, -9.81],
        points={"O": [0, 0], "A": [-0.06, 0], "B": [0.14, 0]},
        bodies={
            "ground": {"points": ["O"]},
            "crank": {"points": ["O", "A"]},
            "rod": {"points": ["A", "B"]},
            "ram": {"points": ["B"], "mass": 12},
        },
        joints={"guide": guide | {"friction": 0.15}},
        drives={"motor": {"on": "crank.angle", "motion": "pi + 2*pi*cycloidal(t, 0, 0.8)"}},
    )
    assert locked(lw.sweep(model, stop=stop)) == pytest.approx([0, 0.8])
