"""Generated code far from the start: it is right at a regular pose, or it fails aloud."""

import ctypes
import math
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from support.equation_checks import same

import linkwright as lw


def in_python(eq, folder):
    module = {}
    exec(compile(eq.to_numpy().encode(), "motion.py", "exec"), module)
    return lambda q, v: module["accelerations"](0.0, q, v)


def in_c(eq, folder):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    (folder / "motion.c").write_text(eq.to_c())
    command = "cc -std=c99 -pedantic -Wall -Wextra -Werror -shared -fPIC motion.c -o motion.so -lm"
    subprocess.run(shlex.split(command), check=True)
    library, n, m = ctypes.CDLL(str(folder / "motion.so")), len(eq.q), len(eq.multipliers)

    def accelerations(q, v):
        M, f, A, c = np.zeros((n, n)), np.zeros(n), np.zeros((m, n)), np.zeros(m)
        inputs = [np.array(x, float) for x in (q, v, list(eq.parameters.values()))]
        if library.equations(ctypes.c_double(0), *(x.ctypes for x in (*inputs, M, f, A, c))):
            assert all(np.isnan(x).all() for x in (M, f, A, c))
            raise ValueError
        return np.linalg.solve(np.block([[M, A.T], [A, np.zeros((m, m))]]), np.concatenate([f, c]))[:n]

    return accelerations


@pytest.fixture(params=[in_python, in_c])
def compiled(request, folder):
    return lambda eq: request.param(eq, folder)


def test_a_cart_on_two_wheels_at_every_heading(derived, compiled):
    accelerations = compiled(derived("two_wheels"))
    forward = 15 / (12 + 2 * 0.005 / 0.1**2)
    turning = 5 * 0.25 / (0.5 + 10 * 0.05**2 + 2 * (0.0025 + 0.25**2 * (1 + 0.005 / 0.1**2)))
    for heading in np.radians([0, 20, 90, 180, 270]):
        right, left = ((forward + side * 0.25 * turning) / 0.1 for side in (1, -1))
        expected = [forward * math.cos(heading), forward * math.sin(heading), turning, right, left]
        assert accelerations([0, 0, heading, 0, 0], [0] * 5) == pytest.approx(expected, abs=1e-11)


def test_a_third_crank_carries_a_parallelogram_through_its_flat_pose(compiled):
    model = lw.Model.from_toml("""
        gravity = [0, -9.81]
        points = { O = [0, 0], P = [2, 0], Q = [1, 1], A = [0.6, 0.8], B = [2.6, 0.8], C = [1.6, 1.8] }
        coordinates = { a = "one.angle", b = "two.angle", c = "three.angle" }
        [bodies]
        ground.points = ["O", "P", "Q"]
        one.points = ["O", "A"]
        two.points = ["P", "B"]
        three.points = ["Q", "C"]
        plate = { points = ["A", "B", "C"], mass = 2, center = "C", inertia = 1 }
        """)
    eq = lw.equations(model)
    accelerations, count = compiled(eq), len(eq.q)
    for angle in np.radians(np.arange(0, 360, 45)):
        q, v = [angle] * 3 + [0] * (count - 3), [2] * 3 + [0] * (count - 3)
        q[3:] = list(eq.start.values())[3:]
        assert accelerations(q, v)[:3] == pytest.approx([-9.81 * math.cos(angle)] * 3, abs=1e-9)


def test_a_change_point_fails_aloud(compiled):
    model = lw.Model.from_toml("""
        points = { O = [0, 0], P = [2, 0], A = [0.6, 0.8], B = [2.6, 0.8] }
        coordinates = { a = "one.angle", b = "two.angle", c = "bar.angle" }
        bodies.ground.points = ["O", "P"]
        bodies.one.points = ["O", "A"]
        bodies.two.points = ["P", "B"]
        bodies.bar = { points = ["A", "B"], mass = 2 }
        """)
    accelerations = compiled(lw.equations(model))
    assert accelerations([1, 1, 0], [1, 1, 0]) == pytest.approx([0, 0, 0], abs=1e-12)
    with pytest.raises(ValueError):
        accelerations([math.pi, math.pi, 0], [1, 1, 0])


@pytest.mark.parametrize("joint", ["slot", "prismatic"])
def test_a_distance_that_has_passed_through_zero_fails_aloud(compiled, joint):
    model = lw.Model.from_toml(f"""
        points = {{ O = [0, 0], P = [1, 0] }}
        bodies = {{ ground.points = ["O"], block = {{ points = ["P"], mass = 2 }} }}
        joints.rail = {{ type = "{joint}", bodies = ["ground", "block"], through = "O", axis = [1, 0], at = "P" }}
        springs.tie = {{ on = "distance(O, P)", stiffness = 10, free = 0.5 }}
        """)
    accelerations = compiled(lw.equations(model))
    assert accelerations([2], [0]) == pytest.approx([-7.5])
    with pytest.raises(ValueError):
        accelerations([-2], [0])


def test_a_coordinate_at_its_dead_centre_fails_aloud(compiled):
    model = lw.Model.from_toml("""
        gravity = [0, -9.81]
        points = { O = [0, 0], P = [0.6, -0.8] }
        bodies = { ground.points = ["O"], rod.points = ["O", "P"] }
        masses.P = 1
        coordinates.x = "P.x"
        """)
    accelerations = compiled(lw.equations(model))
    assert accelerations([0.6], [0]) == pytest.approx([-9.81 * 0.6 * 0.8])
    for x in (1 - 1e-15, 1.1):
        with pytest.raises(ValueError), np.errstate(all="ignore"):
            accelerations([x], [0])


def pan_and_tilt(twist):
    return lw.Model.from_toml(f"""
        gravity = [0, 0, "-g"]
        parameters = {{ g = 9.81, m = 1, l = 0.4 }}
        bodies.pan.points = {{ O = [0, 0, 0] }}
        bodies.tilt = {{ points = {{ P = [0, 0, 0] }}, mass = "m" }}
        joints.j1 = {{ type = "sequence", bodies = ["ground", "pan"], moves = ["rz(q1)", "rx({twist})"] }}
        joints.j2 = {{ type = "sequence", bodies = ["pan", "tilt"], moves = ["rz(q2)", "x(l)"] }}
        start = {{ q1 = "0.3 rad", q2 = "-1 rad" }}
        """)


@pytest.mark.parametrize(
    ("twist", "up"),
    [
        ("90 deg", 1),
        ("-90 deg", -1),
        ("pi/2", 1),
        ("270 deg", -1),
        ('30 deg)", "rx(60 deg', 1),
        ("1.57079632679 rad", 1),
    ],
)
def test_a_twist_of_a_quarter_turn(twist, up):
    expected = f"m*l**2*(q2_dot**2 + q1_dot**2*cos(q2)**2)/2 - {up}*m*g*l*sin(q2)"
    assert same(lw.equations(pan_and_tilt(twist)).lagrangian, expected)


def test_gimbal_lock_fails_aloud(folder):
    with pytest.raises(ValueError, match="gimbal lock"):
        in_python(lw.equations(pan_and_tilt("90 deg")), folder)([0, math.pi / 2], [1, 1])


def test_a_quick_return_with_its_lever_upright(derived, compiled):
    eq = derived("shaper")
    model = lw.Model(**eq.model.to_dict() | {"drives": {}, "start": {"theta": "90 deg", "theta_dot": "3 rad/s"}})
    eq = lw.equations(model)
    q, v, a = eq.along(lw.simulate(eq.model, at=0))[:, :, 0]
    assert q[1] == pytest.approx(math.pi / 2)
    assert compiled(eq)(q, v) == pytest.approx(a, abs=1e-9)
