"""Modes about steady motions, against published values and closed forms."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw

g = 9.81


def roots(result):
    assert result.about == "steady motion"
    return [mode.eigenvalue for mode in result.modes]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("v", "expected", "stability"),
    [
        (0, [3.13164324790656, -3.13164324790656, 5.53094371765393, -5.53094371765393], "unstable"),
        (5, [-0.32286642900409, -0.77534188219585 + 4.46486771378823j, -14.07838969279822], "stable"),
        (10, [0.16105338653172, -3.72016840437287 + 10.90681139476287j, -24.62459635017404], "unstable"),
    ],
)
def test_the_benchmark_bicycle(v, expected, stability):
    """Meijaard, Papadopoulos, Ruina and Schwab (2007), table 2."""
    result = lw.modes(lw.example("bicycle", v=v))
    assert [mode.eigenvalue for mode in result.modes] == pytest.approx(expected, abs=1e-11)
    assert (result.stability, result.zeros, result.notes) == (stability, 6, [])


@pytest.mark.slow
def test_a_standing_bicycle_falls_as_its_published_matrices_say():
    M = np.array([[80.81722, 2.31941332208709], [2.31941332208709, 0.29784188199686]])
    K = g * np.array([[-80.95, -2.59951685249872], [-2.59951685249872, -0.80329488458618]])
    modes = lw.modes(lw.example("bicycle", v=0)).modes
    assert len(modes) == 4  # two ways to fall, each with its reverse in time
    for mode in modes:
        shape = np.array([mode.shape["frame.rx"], mode.shape["steer.angle"]])
        assert mode.eigenvalue**2 * M @ shape == pytest.approx(-K @ shape, rel=1e-9)


@pytest.mark.slow
def test_a_bicycle_whose_wheel_is_driven():
    keys = example("bicycle").to_dict()
    model = lw.Model(
        **keys | {"start": None, "drives": {"pedals": {"on": "rear_hub.angle", "speed": "-50/3*1[rad/s]"}}}
    )
    assert roots(lw.modes(model))[1] == pytest.approx(-0.77534188219585 + 4.46486771378823j, abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.01, 0.5, 0.9999, 1.0001, 2, 50])
def test_a_coin_is_stable_above_its_critical_speed(share):
    r = 0.012
    v = share * math.sqrt(g * r / 3)
    result, square = lw.modes(lw.example("upright_coin", v=v)), 0.8 * g / r - 2.4 * (v / r) ** 2
    expected = [math.sqrt(square), -math.sqrt(square)] if share < 1 else [1j * math.sqrt(-square)]
    assert roots(result) == pytest.approx(expected, rel=1e-8)
    assert result.stability == ("unstable" if share < 1 else "neutral")


def test_a_coin_that_rolls_in_a_circle_nods_as_a_run_does():
    lean, yaw_rate, r = 0.3, -1.0, 0.3
    # Steady for a thin disk: 6 yaw' spin' cos(lean) + 5 yaw'^2 sin(lean) cos(lean) + 4 g/r sin(lean) = 0.
    spin_rate = -(5 * yaw_rate**2 * math.cos(lean) + 4 * g / r) * math.tan(lean) / (6 * yaw_rate)
    start = {"lean": f"{lean} rad", "lean_dot": 0, "yaw_dot": f"{yaw_rate} rad/s", "spin_dot": f"{spin_rate} rad/s"}
    keys = example("rolling_disk").to_dict()
    (root,) = roots(lw.modes(lw.Model(**keys | {"start": start})))
    run = lw.simulate(lw.Model(**keys | {"start": start | {"lean_dot": "1e-6 rad/s"}}), duration=2, steps=20)
    assert root.real == 0
    assert run["lean_dot"] / 1e-6 == pytest.approx(np.cos(root.imag * run["t"]), abs=1e-4)


@pytest.mark.parametrize("spin", [40, 150, 20000])
def test_a_sleeping_top(spin):
    A, C, weight = 4e-5 + 0.1 * 0.04**2, 7e-5, 0.1 * g * 0.04
    found = roots(lw.modes(lw.example("top", spin=f"{spin} rad/s")))
    expected = 1j * np.roots([A, -C * spin, weight])
    assert found == pytest.approx(sorted(expected, key=lambda z: (round(abs(z), 6), -z.real)), rel=1e-8)


def test_a_precessing_top_nutates():
    A, C, weight, tilt, precession = 2e-4, 7e-5, 0.1 * g * 0.04, 0.5, 4.0
    axis = np.array([math.sin(tilt), 0, math.cos(tilt)])
    axial = (weight / precession + A * precession * math.cos(tilt)) / C
    omega = precession * (np.array([0, 0, 1]) - math.cos(tilt) * axis) + axial * axis
    top = {"points": ["O", "G"], "length": 0.04, "mass": 0.1, "center": "G", "inertia": [C, 4e-5, 4e-5]}
    model = lw.Model(
        gravity=[0, 0, -g],
        points={"O": [0, 0, 0], "G": 0.04 * axis},
        bodies={"ground": {"points": ["O"]}, "top": top},
        start={f"top.w{x}": f"{w} rad/s" for x, w in zip("xyz", omega)},
    )
    square = precession**2 - 2 * weight / A * math.cos(tilt) + (weight / A / precession) ** 2
    result = lw.modes(model)
    assert roots(result) == pytest.approx([1j * math.sqrt(square)], rel=1e-10)
    assert "at 4 rad/s" in result.notes[0]


@pytest.mark.parametrize(
    ("axis", "expected"), [("x", [2j / 6**0.5]), ("y", [2 / 8**0.5, -2 / 8**0.5]), ("z", [2j / 3**0.5])]
)
def test_a_free_brick_is_unstable_about_its_middle_axis(axis, expected):
    brick = {"points": ["G"], "mass": 1, "center": "G", "inertia": [2, 3, 4]}
    model = lw.Model(points={"G": [1, 2, 3]}, bodies={"brick": brick}, start={f"brick.w{axis}": "2 rad/s", "G.vx": 0})
    assert roots(lw.modes(model)) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("digits", [17, 4])
def test_a_conical_pendulum_even_if_its_speed_is_rounded(digits):
    omega = math.sqrt(g / 0.8)
    model = lw.Model(
        gravity=[0, 0, -g],
        points={"O": [0, 0, 0], "P": [0.6, 0, -0.8]},
        bodies={"ground": {"points": ["O"]}, "cord": {"points": ["O", "P"]}},
        masses={"P": 1},
        start={"P.vy": round(0.6 * omega, digits)},
    )
    result = lw.modes(model)
    assert roots(result) == pytest.approx([1j * omega * math.sqrt(1 + 3 * 0.64)], rel=max(1e-11, 10.0**-digits))
    assert ("not quite steady" in result.notes[0]) == (digits == 4)


@pytest.mark.parametrize("rpm", [40, 60, 80, 300])
def test_a_governor_opens_to_its_steady_angle(rpm):
    result, omega = lw.modes(lw.example("governor", speed=f"{rpm} rpm")), rpm * math.tau / 60
    cosine = min(1.0, g / (0.3 * omega**2))
    square = omega**2 * (1 - cosine**2) if cosine < 1 else g / 0.3 - omega**2
    assert result.pose["P.z"] == pytest.approx(0.4 - 0.3 * cosine, rel=1e-11)
    assert roots(result) == pytest.approx([1j * math.sqrt(square)], rel=1e-10)


def test_a_spinning_arm_stiffens_a_hinged_blade():
    model = lw.Model.from_toml("""
        points = { O = [0, 0], H = [0.2, 0], T = [1.0, 0.6] }
        bodies = { ground.points = ["O"], hub.points = ["O", "H"], blade = { points = ["H", "T"], mass = 3 } }
        drives.rotor = { on = "hub.angle", motion = "30[rad/s]*t" }
        """)
    assert roots(lw.modes(model)) == pytest.approx([30j * math.sqrt(1.5 * 0.2)], rel=1e-11)
    drives = {"rotor": {"on": "hub.angle", "speed": "30 rad/s"}}
    falling = lw.modes(lw.Model(**model.to_dict() | {"gravity": [0, -g], "drives": drives}))
    assert falling.about == "equilibrium"
    assert "(rotor) are held still" in falling.notes[0]


@pytest.mark.parametrize("v", [2, -2])
def test_a_sleigh_is_stable_with_its_blade_behind(v):
    keys = example("sleigh").to_dict()
    result = lw.modes(lw.Model(**keys | {"start": {"K.vx": v, "sleigh.omega": 0}}))
    assert roots(result) == pytest.approx([-2 * 0.4 * v / (0.1 + 2 * 0.4**2)], rel=1e-11)


def test_a_body_at_its_terminal_speed():
    model = lw.Model(
        gravity=[0, -10],
        points={"P": [0, 0]},
        bodies={"drop": {"points": ["P"], "mass": 2}},
        loads={"drag": {"at": "P", "force": ["-0.2*P.vx*sqrt(P.vx^2 + P.vy^2)", "-0.2*P.vy*sqrt(P.vx^2 + P.vy^2)"]}},
        start={"P.vy": -10},
    )
    assert roots(lw.modes(model)) == pytest.approx([-1, -2])


SHAFT = """
points = { O = [0, 0], Q = [1, 0] }
springs.shaft = { on = "motor_end.angle - fan.angle", stiffness = 600, free = 0 }
drives.motor = { on = "motor_end.angle", speed = "10 rad/s" }
bodies.ground.points = ["O", "Q"]
bodies.motor_end = { points = ["O"], mass = 1, inertia = 2 }
bodies.fan = { points = ["Q"], mass = 1, inertia = 3 }
"""


@pytest.mark.parametrize(
    ("extra", "torque", "slope"),
    [
        ('loads.air = { body = "fan", torque = "-0.3*fan.omega^2*sign(fan.omega)" }', 30, 6),
        (
            'gravity = [0, -9.81]\njoints.bearing = { type = "revolute", bodies = ["ground", "fan"], at = "Q", '
            "friction = 0.2, radius = 0.1 }",
            0.2 * 0.1 * g,
            0,
        ),
    ],
)
def test_friction_counts_where_it_slides(extra, torque, slope):
    result = lw.modes(lw.Model.from_toml(SHAFT + extra))
    assert roots(result) == pytest.approx([max(np.roots([3, slope, 600]), key=np.imag)])
    assert result.pose["motor.effort"] == pytest.approx(torque)
    assert "friction" not in " ".join(result.notes)


def test_friction_that_falls_with_speed_makes_a_block_on_a_belt_unstable():
    text = """
    points.P = [0, 0]
    bodies.block = { points = ["P"], mass = 2 }
    joints.rail = { type = "prismatic", bodies = ["ground", "block"], through = [0, 0], axis = [1, 0], at = "P" }
    springs.tie = { on = "P.x", stiffness = 100, free = 0 }
    loads.belt = { on = "P.x", effort = "-(4 + 2*exp(-abs(P.vx - 0.1)/0.1))*sign(P.vx - 0.1)" }
    """
    result = lw.modes(lw.Model.from_toml(text))
    assert result.pose["P.x"] == pytest.approx((4 + 2 / math.e) / 100)
    assert result.modes[0].eigenvalue == pytest.approx(max(np.roots([2, -20 / math.e, 100]), key=np.imag))


@pytest.mark.slow
def test_friction_that_would_brake_a_free_spin_is_left_out_and_named():
    text = SHAFT.replace('drives.motor = { on = "motor_end.angle", speed = "10 rad/s" }', "")
    text += 'loads.seal = { body = "fan", torque = "-sign(fan.omega)" }\n'
    result = lw.modes(lw.Model.from_toml(text + 'start = { "fan.omega" = "9 rad/s", "motor_end.omega" = "9 rad/s" }'))
    assert roots(result) == pytest.approx([1j * math.sqrt(600 * (1 / 2 + 1 / 3))])
    assert "friction in seal is left out" in " ".join(result.notes)
