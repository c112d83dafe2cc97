"""Laws and reduced equations that depend on how the bodies are placed, against sweeps and the textbook."""

import numpy as np
import pytest
import sympy
from support.examples import example

import linkwright as lw

TURNTABLE = """
parameters = { m = "1 kg", R = "0.05 m", J = "0.001 kg*m^2", Omega = "3 rad/s" }
gravity = [0, 0, -9.81]
points = { C = [0.2, 0, 0.05] }
bodies.table = { points = { O = [0, 0, 0] } }
bodies.ball = { points = ["C"], mass = "m", inertia = ["J", "J", "J"] }
coordinates = { x = "C.x", y = "C.y" }
outputs.n = "ball.wz"
joints.shaft = { type = "sequence", bodies = ["ground", "table"], moves = ["rz(Omega*t)"] }

[joints.roll]
type = "rolling"
bodies = ["table", "ball"]
through = [0, 0, 0]
normal = [0, 0, 1]
at = "C"
shape = "sphere"
radius = "R"
"""
ANKLE = """
drives = { pitch = { on = "p", range = ["-20 deg", "20 deg"] }, roll.on = "r" }
motors = { left.on = "upper.angle", right.on = "lower.angle" }
start.r = "7 deg"

[points]
O = [0, 0, 0]
M = [0, 4, 25]
N = [0, -4, 18]
A = [-5, 4, 25]
B = [-5, -4, 18]
C = [-6, 3, 1]
D = [-6, -3, 1]

[bodies]
ground.points = ["O", "M", "N"]
high.points = ["M", "A"]
low.points = ["N", "B"]
long.points = ["A", "C"]
short.points = ["B", "D"]
foot.points = ["O", "C", "D"]

[joints]
upper = { type = "revolute", bodies = ["ground", "high"], at = "M", axis = [0, 1, 0] }
lower = { type = "revolute", bodies = ["ground", "low"], at = "N", axis = [0, 1, 0] }
cross = { type = "sequence", bodies = ["ground", "foot"], moves = ["ry(p)", "rx(r)"] }
"""
ARM = """
points = { O = [0, 0], A = [0.3, 0.4], T = [0.7, 0.1] }
bodies = { ground.points = ["O"], upper.points = ["O", "A"], fore.points = ["A", "T"] }
drives = { across = { on = "T.x", range = [0.2, 0.8] }, up.on = "T.y" }
motors = { shoulder.on = "upper.angle", elbow.on = "fore.angle - upper.angle" }
"""


def assert_law(model, name, inputs, parameters=()):
    """`inputs` are the law's only symbols, each with its column."""
    solutions, motion = lw.equations(model, solve=name).solutions, lw.sweep(model, steps=7)
    values = {symbol: motion[column] for symbol, column in inputs.items()} | dict(parameters)
    for step, law in solutions.items():
        values[step] = sympy.lambdify(
            list(map(sympy.Symbol, values)), law.subs({x: sympy.Symbol(x.name) for x in law.free_symbols})
        )(*values.values())
    assert np.asarray(values[name], float) == pytest.approx(motion[name], abs=1e-9)


@pytest.mark.slow
def test_an_oar_is_placed_step_by_step():
    model = example("rowing")
    assert_law(model, "T.x", {"theta_bearing1": "bearing1.angle"})
    assert not any("are whole" in note for note in lw.equations(model).notes)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["upper.angle", "lower.angle"])
def test_a_motor_is_given_by_the_drives(name):
    assert_law(lw.Model.from_toml(ANKLE), name, {"p": "p", "r": "r"})


@pytest.mark.parametrize("name", ["upper.angle", "fore.angle - upper.angle"])
def test_a_motor_is_given_by_a_path_that_is_no_coordinate(name):
    assert_law(lw.Model.from_toml(ARM), name, {"T_x": "T.x", "T_y": "T.y"})


@pytest.mark.parametrize("name", ["upper.omega", "fore.omega - upper.omega", "upper.alpha"])
def test_a_motor_has_its_rates_from_those_of_the_path(name):
    moving = ARM.replace('0.8] }, up.on = "T.y"', '0.8], speed = 2 }, up = { on = "T.y", speed = -0.5 }')
    rates = {"": "", "_dot": "v", "_ddot": "a"}
    inputs = {f"T_{x}{suffix}": f"T.{rate}{x}" for x in "xy" for suffix, rate in rates.items()}
    assert_law(lw.Model.from_toml(moving), name, inputs)


@pytest.mark.parametrize("name", ["rocker.omega", "B.vx"])
def test_a_speed_is_given_by_that_of_the_input(name):
    inputs = {"theta2": "crank.angle", "theta2_dot": "crank.omega"}
    model = example("four_bar")
    assert_law(model, name, inputs, lw.equations(model).parameters)


def test_the_speed_of_an_input_has_no_law():
    with pytest.raises(lw.AnalysisError, match="no constraint ties it"):
        lw.equations(example("four_bar"), solve="crank.omega")


def test_a_ball_on_a_turntable_has_the_equations_of_the_textbook():
    reduced = lw.equations(lw.Model.from_toml(TURNTABLE), independent=["x", "y", "n"]).to_dict()["reduced"]
    expected = {
        "x": "(m + J/R**2)*x_ddot + J/R**2*Omega*y_dot",
        "y": "(m + J/R**2)*y_ddot - J/R**2*Omega*x_dot",
        "n": "J*n_dot",
    }
    assert all(sympy.expand(f"{reduced[name]} - ({text})") == 0 for name, text in expected.items())
