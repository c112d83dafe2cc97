"""Linear models, against transfer functions by hand and Pinocchio's derivatives."""

import json
import math

import numpy as np
import pytest
from scipy import signal
from support.controlled import HELD_ROD, dc_motor, slider, wheel
from support.examples import example

import linkwright as lw

FREQUENCIES = [0.0, 0.3, 1.5, 40.0]
S = 1j * math.tau * np.array(FREQUENCIES)


def test_a_pid_loop_has_its_transfer_functions():
    found = lw.linearize(
        lw.Model.from_toml(HELD_ROD), "target", ["rod.angle", "u.effort", "rod.O.fy"], frequencies=FREQUENCIES
    )
    weight = -4.905 * math.sin(0.2)
    angle = (20 * S + 30) / np.polyval([1 / 3, 2, 20 + weight, 30], S)
    assert found.states == ["rod.angle", "rod.omega", "e"]
    assert found.response["rod.angle"]["target"] == pytest.approx(angle, abs=1e-12)
    assert found.response["u.effort"]["target"] == pytest.approx((S**2 / 3 + weight) * angle, abs=1e-11)
    assert found.response["rod.O.fy"]["target"] == pytest.approx(0.5 * math.cos(0.2) * S**2 * angle, abs=1e-11)
    assert found.operating_point["u.effort"] == pytest.approx(4.905 * math.cos(0.2))


def test_the_matrices_go_into_scipy():
    found = lw.linearize(lw.Model.from_toml(HELD_ROD), "target", "rod.angle")
    _, steps = signal.step(signal.StateSpace(*found.matrices), T=np.linspace(0, 20, 50))
    assert steps[-1] == pytest.approx(1)


def test_a_motor_is_linearised_about_its_steady_speed():
    found = lw.linearize(dc_motor(L=1e-4), "V", "wheel.omega", frequencies=FREQUENCIES[1:])
    assert found.states == ["wheel.angle", "wheel.omega", "i"]
    assert found.response["wheel.omega"]["V"] == pytest.approx(10 / np.polyval([1e-4, 2, 1], S[1:]))
    with pytest.raises(lw.AnalysisError, match="changes as it goes on"):
        lw.linearize(dc_motor(L=1e-4), "V", "sin(wheel.angle)")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count"), [("falling_rocker", 2), ("quarter_car", 4), ("governor", None), ("bicycle", None)]
)
def test_the_eigenvalues_of_a_are_those_of_the_modes(name, count):
    found = lw.linearize(example(name))
    roots = np.linalg.eigvals(found.A)
    assert count in (None, len(found.states))
    assert found.roots
    for root in found.roots:
        assert abs(roots - root).min() < 1e-7 * abs(root)


def test_a_pair_of_gears_has_two_states():
    model = lw.Model.from_toml("""
        parameters.u = 0
        points = { O = [0, 0], Q = [0.3, 0] }
        bodies.ground.points = ["O", "Q"]
        bodies.a = { points = ["O"], mass = 1, center = "O", inertia = 1 }
        bodies.b = { points = ["Q"], mass = 1, center = "Q", inertia = 8 }
        constraints.mesh = "a.omega = -2*b.omega"
        loads.motor = { on = "a.angle", effort = "u - 6*a.angle" }
    """)
    found = lw.linearize(model, "u", "b.angle")
    assert found.states == ["a.angle", "a.omega"]
    assert np.block([[found.A, found.B], [found.C, found.D]]) == pytest.approx(
        np.array([[0, 1, 0], [-2, 0, 1 / 3], [-0.5, 0, 0]])
    )


@pytest.mark.slow
def test_a_six_axis_arm_agrees_with_pinocchios_derivatives():
    pin = pytest.importorskip("pinocchio")
    keys = example("six_axis_arm").to_dict()
    p = keys["parameters"]
    right = math.pi / 2
    table = [
        (0, p["d1"], 0, right),
        (right, 0, p["a2"], 0),
        (0, 0, p["a3"], right),
        (0, p["d4"], 0, -right),
        (0, 0, 0, right),
        (0, p["d6"], 0, 0),
    ]
    arm, parent, placement = pin.Model(), 0, pin.SE3.Identity()
    for i, (offset, d, a, twist) in enumerate(table, 1):
        parent = arm.addJoint(parent, pin.JointModelRZ(), placement, f"axis{i}")
        placement = pin.SE3(pin.utils.rotate("z", offset), np.zeros(3))
        placement *= pin.SE3(pin.utils.rotate("x", twist), np.array([a, 0.0, d]))
        center = [x and (-p[x[1:]] if x[0] == "-" else p[x]) for x in keys["bodies"][f"link{i}"]["center"]]
        moments = np.diag([p[f"I{x}{i}"] for x in "xyz"])
        arm.appendBodyToJoint(parent, pin.Inertia(p[f"m{i}"], np.array(center, float), moments), placement)
    q, rest, data = np.array([0.3, -0.7, 0.5, 0.9, -0.6, 0.2]), np.zeros(6), arm.createData()
    holding = pin.rnea(arm, data, q, rest, rest).copy()
    by_q, by_v, by_torque = pin.computeABADerivatives(arm, data, q, rest, holding)

    del keys["drives"]
    axes = range(1, 7)
    keys["parameters"] |= {f"u{i}": float(holding[i - 1]) for i in axes}
    keys["loads"] = {f"motor{i}": {"on": f"q{i}", "effort": f"u{i} - 0.5*q{i}_dot"} for i in axes}
    keys["start"] = {f"q{i}": f"{q[i - 1]} rad" for i in axes}
    found = lw.linearize(lw.Model(**keys), [f"u{i}" for i in axes])
    assert found.states == [f"q{i}{rate}" for rate in ("", "_dot") for i in axes]
    none = np.zeros((6, 6))
    assert pytest.approx(np.block([[none, np.eye(6)], [by_q, by_v - 0.5 * by_torque]]), abs=1e-8) == found.A
    assert pytest.approx(np.vstack([none, by_torque]), abs=1e-8) == found.B


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("wheel.angle", lw.ModelError, "no parameter 'wheel.angle' to be an input"),
        ("twice", lw.ModelError, "a formula in other parameters"),
        ("J", lw.AnalysisError, "it is part of a mass"),
        ("spare", lw.AnalysisError, "no force, drive, state or output depends on it"),
    ],
)
def test_what_is_no_input_is_refused(name, error, words):
    model = wheel("u - wheel.angle", "J", parameters={"u": 0, "J": 1, "spare": 1, "twice": "2*u"})
    with pytest.raises(error, match=words):
        lw.linearize(model, name)


def test_an_undamped_resonance_has_no_response():
    with pytest.raises(lw.AnalysisError, match="no bound"):
        lw.linearize(wheel("u - 2*wheel.angle", parameters={"u": 0}), "u", frequencies=1 / math.tau)


@pytest.mark.slow
def test_the_commands_give_the_response_and_its_diagram(cli, tmp_path):
    (file := tmp_path / "rod.toml").write_text(HELD_ROD)
    asked = cli("linearize", str(file), "--input", "target", "--output", "rod.angle", "--frequency", "0 Hz", "--json")
    assert json.loads(asked.out)["response"]["rod.angle"]["target"] == [pytest.approx([1, 0])]
    assert cli("plot", str(file), "rod.angle", "--input", "target", "-o", str(tmp_path / "bode.svg")).status == 0
    assert "gain (dB)" in (tmp_path / "bode.svg").read_text()


def test_the_bode_diagram_reaches_a_sharp_peak():
    model = wheel("u - 2*wheel.angle - 0.004*wheel.omega", parameters={"u": 0})
    gain, phase = (axes.lines[0].get_ydata() for axes in lw.linearize(model, "u", "wheel.angle").plot().axes)
    assert gain.max() == pytest.approx(20 * math.log10(250), abs=0.1)
    assert phase[[0, -1]] == pytest.approx([0, -180], abs=0.1)


@pytest.mark.parametrize(
    ("effort", "output", "states"),
    [
        ("u - (2 + sin(t))*P.x", "P.x", {}),
        ("u*sin(t) - P.x", "P.x", {}),
        ("u - P.x", "P.x*cos(t)", {}),
        ("u - P.x", "z", {"z": {"rate": "P.x - (2 + sin(t))*z"}}),
        ("u - P.x", "z", {"z": {"rate": "sin(t)*P.x - z"}}),
    ],
)
def test_a_slope_that_changes_in_time_is_refused(effort, output, states):
    model = slider("0", **states).to_dict() | {"loads": {"push": {"on": "P.x", "effort": effort}}}
    with pytest.raises(lw.AnalysisError, match="changes in time"):
        lw.linearize(lw.Model(**model, parameters={"u": 0}), "u", output)


def test_a_shake_that_is_only_added_changes_no_matrix():
    found = lw.linearize(wheel("u - 8*wheel.angle + sin(t)", parameters={"u": 0}), "u", "wheel.angle + sin(t)")
    assert np.hstack([found.A, found.B]) == pytest.approx(np.array([[0, 1, 0], [-4, 0, 0.5]]))


def test_an_input_may_be_a_load_in_a_bodys_axes_even_where_that_is_zero():
    drone = lw.Model(
        gravity=[0, 0, -10],
        parameters={"left": "5 N", "right": "5 N", "yaw": "0 N*m"},
        points={"C": [0, 0, 0]},
        bodies={"drone": {"points": ["C"], "mass": 1, "inertia": [0.01, 0.015, 0.02]}},
        loads={
            "thrust": {"at": "C", "force": [0, 0, "left + right"], "frame": "drone"},
            "turn": {"body": "drone", "torque": ["0.2[m]*(left - right)", 0, "yaw"], "frame": "drone"},
        },
    )
    found = lw.linearize(drone, ["left", "right", "yaw"])
    rows = [found.states.index(name) for name in ("C.vz", "drone.wx", "drone.wz")]
    assert found.B[rows] == pytest.approx(np.array([[1, 1, 0], [20, -20, 0], [0, 0, 50]]))
