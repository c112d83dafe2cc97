"""Slow modes beside stiff ones, and motions that are prescribed in time, against closed forms."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw

g = 9.81
RATIOS = [1e4, 1e7, 1e10, 1e14]


def roots(result):
    return [mode.eigenvalue for mode in result.modes]


def masses_in_a_row(masses, springs):
    """Along a slanted line, so that no coordinate is exact. Each spring is (from, to, stiffness, damping)."""
    return lw.Model(
        points={f"P{i}": [0.6 * i, 0.8 * i] for i in range(len(masses))},
        bodies={f"b{i}": {"points": [f"P{i}"], "mass": m} for i, m in enumerate(masses)},
        joints={
            f"j{i}": {"type": "slot", "bodies": ["ground", f"b{i}"], "through": [0, 0], "axis": [3, 4], "at": f"P{i}"}
            for i in range(len(masses))
        },
        springs={
            f"s{n}": {
                "on": f"j{j}.travel" if i is None else f"j{j}.travel - j{i}.travel",
                "stiffness": k,
                "damping": max(c, 0),
                "free": 0.1 if i is None else 1.01 * (j - i),
            }
            for n, (i, j, k, c) in enumerate(springs)
        },
        loads={
            f"feed{j}": {"on": f"j{j}.travel", "effort": f"{-c}[N*s/m]*j{j}.speed"} for _, j, _, c in springs if c < 0
        },
    )


@pytest.mark.parametrize("ratio", RATIOS)
@pytest.mark.parametrize("small", [1000, 1e-3])
@pytest.mark.parametrize("soft", [100, -100])
def test_a_soft_spring_beside_a_stiff_one(ratio, small, soft):
    big, hard = 1000, 100 * ratio
    result = lw.modes(masses_in_a_row([big, small], [(None, 0, soft, 0), (0, 1, hard, 0)]))
    total, product = (soft + hard) / big + hard / small, soft * hard / (big * small)
    fast = (total + math.sqrt(total**2 - 4 * product)) / 2
    slow = math.sqrt(abs(product / fast))
    expected = [1j * slow] if soft > 0 else [slow, -slow]
    assert roots(result) == pytest.approx([*expected, 1j * math.sqrt(fast)], rel=1e-8)
    assert (result.stability, result.zeros) == ("neutral" if soft > 0 else "unstable", 0)
    assert result.pose["j0.travel"] == pytest.approx(0.1, abs=1e-10)
    assert result.modes[0].shape["j1.travel"] / result.modes[0].shape["j0.travel"] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("ratio", RATIOS[2:])
def test_a_true_zero_beside_a_slow_mode_and_a_stiff_one(ratio):
    result = lw.modes(masses_in_a_row([2, 1, 3], [(0, 1, 6, 0), (1, 2, 6 * ratio, 0)]))
    assert roots(result) == pytest.approx([1j * math.sqrt(6 / 2 + 6 / 4), 1j * math.sqrt(8 * ratio)], rel=1e-8)
    assert result.zeros == 2


def test_three_scales_of_stiffness():
    result = lw.modes(masses_in_a_row([1, 1, 2], [(None, 0, 4, 0), (0, 1, 3e7, 0), (1, 2, 2e14, 0)]))
    assert roots(result) == pytest.approx([1j, 1j * math.sqrt(4e7), 1j * math.sqrt(3e14)], rel=1e-6)


@pytest.mark.parametrize("ratio", RATIOS[2:])
@pytest.mark.parametrize("damping", [0.4, -0.4])
@pytest.mark.parametrize("stiff_damping", [1e3, 1e12])
def test_damping_of_a_slow_mode(ratio, damping, stiff_damping):
    result = lw.modes(masses_in_a_row([1, 1], [(None, 0, 8, damping), (0, 1, 8 * ratio, stiff_damping)]))
    expected = complex(-damping / 4, math.sqrt(4 - (damping / 4) ** 2))
    assert min(roots(result), key=lambda root: abs(root - expected)) == pytest.approx(expected, rel=1e-7)
    assert (result.stability, result.zeros) == ("stable" if damping > 0 else "unstable", 0)


def test_a_slow_creep_beside_a_stiff_spring():
    result = lw.modes(masses_in_a_row([1, 3], [(None, 0, 0, 0.02), (0, 1, 1e14, 0)]))
    assert (roots(result)[0], result.zeros) == (pytest.approx(-0.005, rel=1e-7), 1)


def bob_on_a_spring(stiffness, sketch, gravity=g):
    return lw.Model.from_toml(f"""
        gravity = [0, {-gravity}]
        points = {{ O = [0, 0], P = {sketch} }}
        bodies = {{ ground.points = ["O"], bob = {{ points = ["P"], mass = 2 }} }}
        springs.cord = {{ on = "distance(O, P)", stiffness = {stiffness}, free = 0.7 }}
        """)


@pytest.mark.parametrize("ratio", RATIOS)
@pytest.mark.parametrize("up", [-1, 1])
def test_a_stiff_cord_swings_to_rest(ratio, up):
    stiffness = 20 * ratio
    result, length = lw.modes(bob_on_a_spring(stiffness, [0.35, 0.6 * up])), 0.7 - up * 2 * g / stiffness
    rate = math.sqrt(g / length)
    assert (result.pose["P.x"], result.pose["P.y"]) == pytest.approx((0, up * length), abs=1e-9)
    assert roots(result)[:-1] == pytest.approx([rate, -rate] if up > 0 else [1j * rate], rel=1e-7)


@pytest.mark.parametrize("ratio", RATIOS)
def test_a_stiff_cord_with_no_load_gives_no_false_mode(ratio):
    result = lw.modes(bob_on_a_spring(20 * ratio, [0.35, 0.6], gravity=0))
    assert (roots(result), result.zeros) == (pytest.approx([1j * math.sqrt(10 * ratio)]), 2)


def hoop(motor, stiff=""):
    radius = "r" if stiff else -0.5
    return lw.Model.from_toml(f"""
        gravity = [0, 0, -9.81]
        bodies.hoop.points = {{ O = [0, 0, 0] }}
        bodies.bead = {{ points = {{ P = [0, 0, 0] }}, mass = 0.1 }}
        joints.spin = {{ type = "sequence", bodies = ["ground", "hoop"], moves = ["rz(phi)"] }}
        joints.wire = {{ type = "sequence", bodies = ["hoop", "bead"], moves = ["ry(theta)", "z({radius})"] }}
        start.theta = "50 deg"
        {motor}
        {stiff}
        """)


@pytest.mark.parametrize(
    "motor",
    [
        'constraints.motor = "phi = 6[rad/s]*t"',
        'constraints.motor = "sin(phi + 6[rad/s]*t) = 0"',
        'constraints.motor = "phi_dot = 6[rad/s]"',
        'drives.motor = { on = "phi", motion = "6[rad/s]*t" }',
    ],
)
def test_a_steady_spin_however_it_is_written(motor):
    result, angle = lw.modes(hoop(motor)), math.acos(g / 18)
    assert (result.about, result.pose["theta"]) == ("steady motion", pytest.approx(angle, rel=1e-10))
    assert roots(result) == pytest.approx([6j * math.sin(angle)], rel=1e-9)
    assert not any("held" in note for note in result.notes)


@pytest.mark.parametrize("ratio", RATIOS[1:])
def test_a_steady_spin_with_a_stiff_part(ratio):
    stiff = f'start.r = -0.5\nsprings.wire = {{ on = "r", stiffness = {4 * ratio}, free = -0.5 }}'
    result, angle = lw.modes(hoop('constraints.motor = "phi = 6[rad/s]*t"', stiff)), math.acos(g / 18)
    assert result.pose["theta"] == pytest.approx(angle, rel=1e-5)
    assert roots(result) == pytest.approx([6j * math.sin(angle), 1j * math.sqrt(40 * ratio)], rel=1e-5)


def test_a_slot_that_turns_by_its_own_equation():
    model = lw.Model.from_toml("""
        points.P = [1, 0]
        points.O = [0, 0]
        bodies = { ground.points = ["O"], bead = { points = ["P"], mass = 2 } }
        constraints.slot = "P.y*cos(3[rad/s]*t) = P.x*sin(3[rad/s]*t)"
        springs.tie = { on = "distance(O, P)", stiffness = 50, free = 0.8 }
        """)
    result = lw.modes(model)
    assert (result.pose["P.x"], result.pose["P.vy"]) == pytest.approx((1.25, 3.75))
    assert roots(result) == pytest.approx([4j], rel=1e-9)


@pytest.mark.parametrize("law", ["3[rad/s^2]*t^2", "6[rad/s]*t + 1[rad/s^5]*t^5", "1[rad]*sin(6*t)"])
@pytest.mark.parametrize("form", ['constraints.motor = "phi = {}"', 'drives.motor = {{ on = "phi", motion = "{}" }}'])
def test_a_spin_that_is_not_steady_is_refused(form, law):
    with pytest.raises(lw.AnalysisError, match="by motor leads to no steady state"):
        lw.modes(hoop(form.format(law)))


def test_a_shaken_pendulum_is_refused():
    with pytest.raises(lw.AnalysisError, match="leads to no steady state"):
        lw.modes(example("shaken_pendulum"))


@pytest.mark.parametrize(
    "road",
    [
        {"constraints": {"road": "j0.travel = 0.1[m]*sin(9[rad/s]*t)"}},
        {"drives": {"road": {"on": "j0.travel", "motion": "0.1[m]*sin(9[rad/s]*t)"}}},
    ],
)
def test_shaking_leaves_the_modes_of_a_linear_model(road):
    model = lw.Model(**masses_in_a_row([1, 2], [(0, 1, 50, 4)]).to_dict() | road)
    assert np.array(roots(lw.modes(model))) == pytest.approx([complex(-1, math.sqrt(24))], rel=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("stiffness", [1e6, 1e12, 1e14])
def test_a_soft_instability_is_no_symmetry_of_a_steady_motion(stiffness):
    keys = masses_in_a_row([3, 1], [(None, 0, -4, 0), (0, 1, stiffness, 0)]).to_dict()
    keys["points"]["O"] = [0, 1]
    keys["bodies"] |= {"ground": {"points": ["O"]}, "wheel": {"points": ["O"], "inertia": 1}}
    result = lw.modes(lw.Model(**keys, drives={"rotor": {"on": "wheel.angle", "speed": "30 rad/s"}}))
    assert (result.about, roots(result)[:2]) == ("steady motion", pytest.approx([1, -1], rel=1e-6))


@pytest.mark.parametrize("stiffness", [1e9, 1e14])
def test_weight_ends_the_steady_spin_of_a_stiff_blade(stiffness):
    keys = lw.Model.from_toml(f"""
        points = {{ O = [0, 0], H = [0.2, 0], M = [0.6, 0.3], T = [1.0, 0.6] }}
        bodies.ground.points = ["O"]
        bodies.hub.points = ["O", "H"]
        bodies.a = {{ points = ["H", "M"], mass = 3 }}
        bodies.b = {{ points = ["M", "T"], mass = 3 }}
        springs.splice = {{ on = "b.angle - a.angle", stiffness = {stiffness}, free = 0 }}
        drives.rotor = {{ on = "hub.angle", speed = "30 rad/s" }}
        """).to_dict()
    assert roots(lw.modes(lw.Model(**keys)))[0] == pytest.approx(30j * math.sqrt(1.5 * 0.2), rel=1e-7)
    assert lw.modes(lw.Model(**keys | {"gravity": [0, -g]})).about == "equilibrium"


def test_a_pendulum_on_a_winch_is_refused():
    model = lw.Model.from_toml("""
        gravity = [0, -9.81]
        points = { O = [0, 0], P = [0.6, -0.8] }
        bodies = { ground.points = ["O"], bob = { points = ["P"], mass = 1 } }
        drives.winch = { on = "distance(O, P)", motion = "1[m] + 0.1[m/s]*t" }
        """)
    with pytest.raises(lw.AnalysisError, match="by winch leads to no steady state"):
        lw.modes(model)


def test_a_pivot_that_two_constraints_carry_round_a_circle():
    model = lw.Model.from_toml("""
        points = { C = [0.2, 0], P = [0.9, 0.3] }
        bodies.rod = { points = ["C", "P"], length = 0.8, mass = 3 }
        constraints = { x = "C.x = 0.2[m]*cos(30[rad/s]*t)", y = "C.y = 0.2[m]*sin(30[rad/s]*t)" }
        """)
    assert roots(lw.modes(model)) == pytest.approx([30j * math.sqrt(1.5 * 0.2 / 0.8)], rel=1e-9)


def test_a_blade_that_is_spun_through_gears():
    model = lw.Model.from_toml("""
        points = { O = [0, 0], A = [0.3, 0], H = [0.5, 0], T = [1.1, 0.4] }
        bodies.ground.points = ["O", "A"]
        bodies.pinion = { points = ["O"], inertia = 1 }
        bodies.hub.points = ["A", "H"]
        bodies.blade = { points = ["H", "T"], length = 0.8, mass = 3 }
        joints.mesh = { type = "gear", bodies = ["pinion", "hub"], centers = ["O", "A"], teeth = [10, 20] }
        drives.motor = { on = "pinion.angle", speed = "60 rad/s" }
        """)
    assert roots(lw.modes(model)) == pytest.approx([30j * math.sqrt(1.5 * 0.2 / 0.8)], rel=1e-9)


def pendulum_with(**forces):
    bodies = {"ground": {"points": ["O"]}, "rod": {"points": ["O", "P"]}}
    return lw.Model(gravity=[0, -g], points={"O": [0, 0], "P": [0, -1]}, bodies=bodies, masses={"P": 1}, **forces)


@pytest.mark.parametrize(
    "forces",
    [
        {"loads": {"pump": {"on": "P.x", "effort": "-(4 + 2*cos(7*t))*P.x"}}},
        {"loads": {"pump": {"on": "P.x", "effort": "-(4 + 2*sin(7*t))*(P.x - 0.3)"}}},
        {"loads": {"pump": {"on": "P.x", "effort": "-sin(7*t)*P.vx"}}},
        {"loads": {"pump": {"at": "P", "force": [0, "3*sin(7*t)"]}}},
        {"loads": {"pump": {"on": "P.x", "effort": "-cos(7*t)*P.x - z"}}, "states": {"z": {"rate": "P.x - z"}}},
    ],
)
def test_a_stiffness_or_damping_that_changes_in_time_is_refused(forces):
    with pytest.raises(lw.AnalysisError, match=r"through pump, the stiffness or the damping"):
        lw.modes(pendulum_with(**forces))


def test_a_force_that_only_shakes_leaves_the_frequency():
    model = pendulum_with(loads={"shake": {"on": "P.x", "effort": "sin(7*t)"}})
    assert roots(lw.modes(model)) == pytest.approx([1j * math.sqrt(g)])
