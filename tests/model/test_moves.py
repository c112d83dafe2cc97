"""Expressions in the moves of a sequence."""

import math

import numpy as np
import pytest
from support.equation_checks import assert_holds
from support.examples import example

import linkwright as lw


def body_after(*moves, **keys):
    bodies = {"arm": {"points": {"O": [0, 0], "P": [1, 0]}, "mass": 1}}
    joints = {"j": {"type": "sequence", "bodies": ["ground", "arm"], "moves": list(moves)}}
    return lw.Model(parameters={"R": "0.2 m", "w": "3 rad/s"}, gravity=[0, -9.8], bodies=bodies, joints=joints, **keys)


@pytest.mark.parametrize(
    ("move", "start", "column", "value"),
    [
        ("rz(q + pi/2)", "30 deg", "arm.angle", math.radians(120)),
        ("rz(90[deg] - q)", "30 deg", "arm.angle", math.radians(60)),
        ("rz(q/2)", "400 deg", "P.y", math.sin(math.radians(200))),
        ("rz(q/R)", "0.1 m", "arm.angle", 0.5),
        ("y(R*q)", "2 rad", "O.y", 0.4),
        ("y(R - 2*q)", "30 mm", "O.y", 0.14),
    ],
)
def test_a_move_that_is_linear_in_its_coordinate(move, start, column, value):
    model = body_after(move, start={"q": start})
    assert lw.simulate(model, at=[0])[column] == pytest.approx(value)
    assert_holds(lw.equations(model))


def test_three_free_turns_with_offsets():
    top = {"points": {"O": [0, 0, 0], "P": [0, 0, 1]}, "mass": 1, "inertia": [1, 1.5, 2]}
    moves = ["rz(a - pi/2)", "ry(-b)", "rx(2*c)"]
    joints = {"j": {"type": "sequence", "bodies": ["ground", "top"], "moves": moves}}
    start = {"a": "30 deg", "b": "20 deg", "c": "10 deg", "c_dot": "1 rad/s"}
    model = lw.Model(gravity=[0, 0, -9.8], bodies={"top": top}, joints=joints, start=start)
    run = lw.simulate(model, at=[0])
    assert np.degrees(run.arrays(["top.yaw", "top.pitch", "top.roll", "a"]))[:, 0] == pytest.approx([-60, -20, 20, 30])
    assert_holds(lw.equations(model))


def test_moves_in_time_do_work():
    run = lw.simulate(body_after("y(R*sin(w*t))", "x(R*t/1[s])", "rz(q)"), duration=1, steps=5)
    assert run["O.y"] == pytest.approx(0.2 * np.sin(3 * run["t"]))
    assert run["j_1.effort"] == pytest.approx(0.5 * (run["O.ay"] + run["P.ay"]) + 9.8)
    assert run.accuracy["energy"] < 1e-8


def test_the_torque_that_spins_the_hoop():
    run = lw.simulate(example("bead_on_hoop"), duration=1, steps=7)
    assert run["spin.effort"] == pytest.approx(0.1 * 0.5**2 * 6 * np.sin(2 * run["theta"]) * run["theta_dot"], abs=1e-9)


def test_the_bead_rests_to_one_side():
    modes = lw.modes(example("bead_on_hoop"))
    assert modes.pose["theta"] == pytest.approx(math.acos(9.81 / (0.5 * 6**2)))


@pytest.mark.parametrize(
    ("move", "words"),
    [
        ("rz(pi*sin(q))", "must be linear"),
        ("x(q*q/R)", "must be linear"),
        ("rz(mod(q, 360[deg]))", "must be linear"),
        ("rz(0*q)", "must be linear"),
        ("rz(a + b)", "one new coordinate at most"),
        ("rz(q + w*t)", "not both"),
        ("rz(R*t)", "angle"),
        ("rz(q + 0.5)", "deg"),
        ("x(R*q/360)", "deg"),
    ],
)
def test_other_expressions_are_refused(move, words):
    with pytest.raises(lw.ModelError, match=f"joints.j.moves.*{words}"):
        body_after(move)
