"""Independent speeds that are no coordinate's rate: a forward speed, or an angular velocity in body axes."""

import numpy as np
import pytest
import sympy
from support.equation_checks import read, same
from support.examples import example

import linkwright as lw

MASS = "(m_c + 2*m_w + 2*I_w/r**2)"
INERTIA = "(I_c + m_c*d**2 + 2*m_w*b**2 + 2*I_d + 2*I_w*b**2/r**2)"


@pytest.fixture(scope="module")
def robot():
    model = example("two_wheeled_robot")
    return lw.equations(model, form="manipulator", inputs=["tau_R", "tau_L"], independent=["v", "omega"])


def test_a_robot_in_its_forward_speed_and_rate_of_turn(robot):
    assert same(robot.reduced["v"], f"{MASS}*v_dot - m_c*d*omega**2 - (tau_R + tau_L)/r")
    assert same(robot.reduced["omega"], f"{INERTIA}*omega_dot + m_c*d*v*omega - b*(tau_R - tau_L)/r")
    assert robot.dependent_speeds["x_dot"] == read("v*cos(theta)")
    assert same(robot.dependent_speeds["phi_L_dot"], "(v - b*omega)/r")
    assert robot.to_dict()["named_speeds"]["omega"] == "theta_dot"
    assert "v_dot - m_c*d*omega^2 = (tau_L + tau_R)/r" in str(robot)
    assert r"\dot{\omega}" in robot.to_latex()


def test_its_code_holds_on_the_motion(robot):
    module = {}
    exec(robot.to_numpy(), module)
    motion = lw.simulate(robot.model, at=[3.0])
    q, v, a = robot.along(motion)[..., 0]
    M, C, G, B = module["reduced_manipulator"](3.0, q, v)
    speeds = [motion["v"][0], motion["omega"][0]]
    rates = [a[0] * np.cos(q[2]) + a[1] * np.sin(q[2]), a[2]]
    assert M @ rates + C @ speeds + G == pytest.approx(B @ [0.05, 0.03])
    assert abs(C + C.T).max() < 1e-12


def test_a_named_speed_beside_a_coordinate_in_the_order_asked(model):
    eq = lw.equations(model("two_wheeled_robot"), independent=["theta", "v"])
    assert list(eq.reduced) == ["theta", "v"]
    assert same(eq.reduced["theta"], f"{INERTIA}*theta_ddot + m_c*d*v*theta_dot - b*(tau_R - tau_L)/r")


def test_eulers_equations():
    body = lw.Model(
        parameters={"A": "1 kg*m^2", "B": "2 kg*m^2", "C": "2.5 kg*m^2"},
        bodies={"top": {"points": {"O": [0, 0, 0]}, "mass": 1, "inertia": ["A", "B", "C"]}},
        joints={"j": {"type": "sequence", "bodies": ["ground", "top"], "moves": ["rz(psi)", "rx(theta)", "rz(phi)"]}},
        outputs={
            "p": "psi_dot*sin(theta)*sin(phi) + theta_dot*cos(phi)",
            "q": "psi_dot*sin(theta)*cos(phi) - theta_dot*sin(phi)",
            "r": "psi_dot*cos(theta) + phi_dot",
        },
        start={"theta": "1 rad"},
    )
    reduced = lw.equations(body, independent=list("pqr")).reduced
    book = ["A*p_dot + (C - B)*q*r", "B*q_dot + (A - C)*r*p", "C*r_dot + (B - A)*p*q"]
    assert [sympy.expand(x - read(text)) for x, text in zip(reduced.values(), book)] == [0, 0, 0]


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["A.v", "omega"], "not linear"),
        (["G.x", "omega"], "not linear"),
        (["G.ax", "omega"], "not linear"),
        (["omgea", "v"], "Did you mean 'omega'"),
        (["theta", "omega"], "tie together theta_dot and omega"),
    ],
)
def test_what_cannot_be_a_speed(model, names, words):
    with pytest.raises(lw.LinkwrightError, match=words):
        lw.equations(model("two_wheeled_robot"), independent=names)
