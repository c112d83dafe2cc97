"""Runs in joint coordinates: against closed forms, and against the same runs in basic coordinates."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import ellipj, ellipk
from support import joint_fixtures
from support.coordinates import basic_coordinates, joint_coordinates, joint_steps_counted

import linkwright as lw
from linkwright.solver.workspace import system_of
from linkwright.system.compile.flows import MotionProgram

WHEEL = """
points = { O = [0, 0, 0], P = [0.6, 0.8, 0] }
bodies.ground.points = ["O"]
bodies.wheel = { points = ["O", "P"], mass = 2, center = [0, 0, 0], inertia = [0.3, 0.3, 0.5] }
joints.axle = { type = "revolute", bodies = ["ground", "wheel"], at = "O", axis = [0, 0, 1] }
"""
PENDULUM = """
gravity = [0, 0, -9.81]
points = { O = [0, 0, 0], P = [1, 0, 0] }
bodies.ground.points = ["O"]
bodies.rod = { points = ["O", "P"], mass = 1 }
joints.pivot = { type = "revolute", bodies = ["ground", "rod"], at = "O", axis = [0, 1, 0] }
"""
PARALLELOGRAM = """
gravity = [0, 0, -9.81]
points = { O = [0, 0, 0], Q = [2, 0, 0], A = [0.6, 0, 0.8], B = [2.6, 0, 0.8] }
start."o.omega" = "3 rad/s"
[bodies]
ground.points = ["O", "Q"]
left = { points = ["O", "A"], mass = 1 }
top = { points = ["A", "B"], mass = 1 }
right = { points = ["Q", "B"], mass = 1 }
[joints]
o = { type = "revolute", bodies = ["ground", "left"], at = "O", axis = [0, 1, 0] }
a = { type = "revolute", bodies = ["left", "top"], at = "A", axis = [0, 1, 0] }
q = { type = "revolute", bodies = ["ground", "right"], at = "Q", axis = [0, 1, 0] }
"""


def run(text, **options):
    return lw.simulate(lw.Model.from_toml(text), **{"steps": 20} | options)


def assert_same_in_both(make):
    with joint_coordinates() as steps:
        found = make()
        columns = dict(found.columns.items())
    assert sum(steps)
    with basic_coordinates():
        expected = make()
        for name, values in expected.columns.items():
            assert columns[name] == approx(values, rel=1e-8, abs=1e-8, nan_ok=True), name
    assert [event["kind"] for event in found.events] == [event["kind"] for event in expected.events]
    assert [event["at"] for event in found.events] == approx([event["at"] for event in expected.events], abs=1e-9)
    return found


def test_a_pendulum_follows_jacobis_functions_with_no_basic_equations():
    with joint_steps_counted() as steps:
        motion = run(PENDULUM, duration=10)
    rate = math.sqrt(1.5 * 9.81)
    from_bottom = 2 * np.arcsin(math.sqrt(0.5) * ellipj(ellipk(0.5) - rate * motion["t"], 0.5)[0])
    assert motion["P.x"] == approx(np.sin(from_bottom), abs=1e-10)
    assert sum(steps) and not any(key[0] is MotionProgram for key in system_of(motion.model)._built)


def test_a_steady_turn_keeps_its_digits_and_counts_its_turns():
    motion = run(WHEEL + 'start."axle.omega" = "500 rad/s"', duration=10)
    turn = 500 * motion["t"]
    assert motion["axle.angle"] == approx(turn, abs=1e-10)
    assert motion["P.x"] + 1j * motion["P.y"] == approx((0.6 + 0.8j) * np.exp(1j * turn), abs=1e-10)


def test_a_rod_that_is_balanced_upright_stays_so():
    upright = PENDULUM.replace('"P"], mass', '"P"], length = 1, mass').replace("P = [1, 0, 0]", "P = [0, 0, 1]")
    own_frame = upright.replace('points = ["O", "P"], length = 1', "points = { O = [0, 0, 0], P = [1, 0, 0] }")
    for text in (upright, own_frame):
        with basic_coordinates():
            stays = not run(text, duration=30)["P.x"].any()
        assert stays and not run(text, duration=30)["P.x"].any()


@pytest.mark.slow
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("name", ["revolute", "universal", "prismatic", "cylindrical", "fixed", "sequence"])
def test_each_joint_carries_a_body_on_one_that_floats_or_is_fixed(name, reverse):
    keys = joint_fixtures.keys_of(name)
    if reverse:  # the tree then reaches the joint's second body first
        keys["bodies"]["ground"] = {"points": ["b1"]}
        keys["joints"]["mount"] = {"type": "revolute", "bodies": ["ground", "b"], "at": "b1", "axis": [1, 2, 2]}
        keys["start"] = {"mount.omega": "1 rad/s"}
    assert_same_in_both(lambda: lw.simulate(lw.Model(**keys), duration=2, steps=5))


@pytest.mark.slow
def test_a_loop_with_a_redundant_row():
    assert_same_in_both(lambda: lw.simulate(lw.example("bricard"), duration=3, steps=10))


def test_a_stop_is_struck_as_in_basic_coordinates():
    stop = 'stops.end = { on = "pivot.angle", max = "120 deg", restitution = 0.9 }'
    motion = assert_same_in_both(lambda: run(PENDULUM + stop, duration=6))
    assert sum(event["kind"] == "impact" for event in motion.events) > 3


def test_a_typed_friction_sticks_as_in_basic_coordinates():
    brake = 'loads.brake = { on = "pivot.angle", effort = "-0.4[N*m]*sign(pivot.omega)" }'
    motion = assert_same_in_both(lambda: run(PENDULUM + brake, duration=12))
    assert motion["pivot.omega"][-1] == approx(0, abs=1e-12)


def test_a_pin_with_friction_keeps_basic_coordinates():
    with joint_coordinates() as steps:
        run(PENDULUM.replace("axis = [0, 1, 0]", "axis = [0, 1, 0], friction = 0.1, radius = 0.05"), duration=2)
    assert not steps


def test_a_change_point_is_left_to_basic_coordinates():
    with joint_coordinates():
        motion = run(PARALLELOGRAM, duration=5)
    assert any(event["kind"] == "change point" for event in motion.events)
    assert motion["B.x"] - motion["A.x"] == approx(2, abs=1e-9)


def test_a_torque_with_no_series_at_the_start():
    motion = run(WHEEL + 'loads.push = { on = "axle.angle", effort = "1[N*m]*(1 + sqrt(t/1[s]))" }', duration=1)
    assert motion["axle.alpha"] == approx(2 * (1 + np.sqrt(motion["t"])), abs=1e-5)
    assert motion["axle.angle"][-1] == approx(1 + 8 / 15, abs=1e-9)


def test_a_changed_axis_needs_no_new_equations():
    model = lw.Model.from_toml("parameters.lean = 0.2\n" + PENDULUM.replace("[0, 1, 0]", '[0, 1, "lean"]'))
    lw.simulate(model, duration=0.1)
    with joint_steps_counted() as steps:
        motion = lw.simulate(model.with_parameters(lean=0.75), duration=2)
    assert sum(steps) and system_of(motion.model) is system_of(model)
    assert motion["P.y"] == approx(-0.75 * motion["P.z"], abs=1e-12)
    assert motion["pivot.omega"] ** 2 == approx(-3 * 9.81 * motion["P.z"], abs=1e-9)


def test_a_run_that_proves_stiff_goes_on_with_its_turns_counted():
    drag = 'springs.drag = { on = "axle.angle", damping = "5e4 N*m*s/rad" }\n'
    push = 'loads.push = { on = "axle.angle", effort = 5e5 }'
    with joint_steps_counted() as steps:
        motion = run(WHEEL + drag + push, duration=2)
    assert 0 < sum(steps) < 200
    assert motion["axle.angle"][1:] == approx(10 * (motion["t"][1:] - 1e-5), abs=1e-8)
