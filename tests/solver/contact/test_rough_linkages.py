"""Linkages with friction in every joint, against a free-body solution written here."""

# ruff: noqa: E501 (a joint in TOML is one line)

import cmath
import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from support.examples import example

import linkwright as lw

G = 9.81
CRANK, ROD = 0.05, 0.2
MAIN, BIG_END, SMALL_END = 0.02, 0.015, 0.008  # the pins' radii


def slider_crank(more, mu=0.1, guide=None, size=1, mass=1):
    """Times are the same at every size, and torques go as mass times size squared."""
    return lw.Model.from_toml(f"""
    gravity = [0, {-G * size}]
    points = {{ O = [0, 0], A = [{0.035 * size}, {0.035 * size}], B = [{0.23 * size}, 0] }}
    bodies.ground.points = ["O"]
    bodies.crank = {{ points = ["O", "A"], length = {CRANK * size}, mass = {2 * mass} }}
    bodies.rod = {{ points = ["A", "B"], length = {ROD * size}, mass = {0.6 * mass} }}
    bodies.piston = {{ points = ["B"], mass = {0.4 * mass} }}
    joints.main = {{ type = "revolute", bodies = ["ground", "crank"], at = "O", radius = {MAIN * size}, friction = {mu} }}
    joints.big = {{ type = "revolute", bodies = ["crank", "rod"], at = "A", radius = {BIG_END * size}, friction = {mu} }}
    joints.small = {{ type = "revolute", bodies = ["rod", "piston"], at = "B", radius = {SMALL_END * size}, friction = {mu} }}
    joints.guide = {{ type = "prismatic", bodies = ["ground", "piston"], through = "O", axis = [1, 0], at = "B", friction = {guide or mu} }}
    {more}
    """)


def cross(a, b):
    return (a.conjugate() * b).imag


def torque(angle, omega, alpha, way, load=0.0, mu=0.1):
    """That the crank needs, from each body's balance. Vectors are complex; `way` is the sense in which it turns."""
    lean = -math.asin(CRANK * math.sin(angle) / ROD)
    crank, rod = cmath.rect(CRANK, angle), cmath.rect(ROD, lean)
    ratio = -crank.real / rod.real
    a_A = crank * (1j * alpha - omega**2)
    rod_alpha = (rod.imag * (ratio * omega) ** 2 - a_A.imag) / rod.real
    a_B = a_A + rod * (1j * rod_alpha - (ratio * omega) ** 2)
    sliding, normal = np.sign(-way * (crank + ratio * rod).imag), 0.0
    for _ in range(20):
        on_piston = 0.4 * (a_B + 1j * G) - load - 1j * normal + mu * abs(normal) * sliding
        on_rod = 0.6 * ((a_A + a_B) / 2 + 1j * G) + on_piston
        big_end = -mu * BIG_END * abs(on_rod) * np.sign((ratio - 1) * way)
        small_end = -mu * SMALL_END * abs(on_piston) * np.sign(ratio * way)
        normal -= (big_end + small_end - cross(rod / 2, on_rod + on_piston) - 0.05 * ROD**2 * rod_alpha) / rod.real
    main = mu * MAIN * abs(a_A + 2j * G + on_rod) * way
    return 2 * CRANK**2 / 3 * alpha + cross(crank, 1j * G + on_rod) + big_end + main


def free_acceleration(angle, omega, way, mu):
    alpha = 0.0
    for _ in range(6):
        needed = torque(angle, omega, alpha, way, mu=mu)
        alpha -= needed * 1e-3 / (torque(angle, omega, alpha + 1e-3, way, mu=mu) - needed)
    return alpha


@pytest.mark.parametrize(("speed", "size", "mass"), [(30, 1, 1), (0, 1, 1), (-30, 1e-5, 1e-12), (-30, 1e3, 1e8)])
def test_a_sweep_gives_the_torque_either_way_and_at_any_scale(speed, size, mass):
    angles = np.linspace(0.1, 6.2, 23)
    more = f"""
    loads.gas = {{ at = "B", body = "piston", force = [{-50 * size * mass}, 0] }}
    drives.motor = {{ on = "crank.angle", speed = "{speed} rad/s" }}"""
    motion = lw.sweep(slider_crank(more, size=size, mass=mass), at=angles)
    expected = [torque(angle, speed, 0, np.sign(speed) or 1, -50) for angle in angles]
    assert motion["motor.effort"] / (mass * size**2) == approx(expected, abs=1e-10)


def test_friction_follows_a_drive_that_turns_back():
    times = np.linspace(0.01, 2, 30)
    run = lw.simulate(
        slider_crank('drives.motor = { on = "crank.angle", motion = "1[rad] + 2[rad]*sin(5*t)" }'), at=times
    )
    expected = [torque(1 + 2 * s, 10 * c, -50 * s, np.sign(c)) for s, c in zip(np.sin(5 * times), np.cos(5 * times))]
    assert run["motor.effort"] == approx(expected, abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("way", [1, -1])
def test_an_unknown_load_is_what_friction_leaves_of_the_torque(way):
    angles = [0.5, 1, 2, 4, 5]
    more = f"""
    loads.work = {{ at = "B", body = "piston", direction = [1, 0], solve = true }}
    drives.motor = {{ on = "crank.angle", speed = "{5 * way} rad/s", effort = {3 * way} }}"""
    motion = lw.sweep(slider_crank(more), at=angles)
    assert [torque(x, 5 * way, 0, way, load) for x, load in zip(angles, motion["work.magnitude"])] == approx(
        [3 * way] * 5
    )
    (locked,) = motion.events  # around the dead centre, where no force on the piston turns the crank
    assert locked["kind"] == "self-locking"
    assert locked["at"] < np.pi < locked["until"] < locked["at"] + 0.3
    # At its ends, the load that the torque moves would just drive the crank back if that were let go.
    ends = [locked["at"], locked["until"]]
    loads = lw.sweep(slider_crank(more), at=ends, static=True)["work.magnitude"]
    assert [torque(x, 0, 0, -way, load) for x, load in zip(ends, loads)] == approx([0, 0], abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("mu", "way"), [(0.02, 1), (0.002, -1)])
def test_a_short_self_locking_span_has_both_its_ends(mu, way):
    more = f"""
    loads.work = {{ at = "B", body = "piston", direction = [1, 0], solve = true }}
    drives.motor = {{ on = "crank.angle", speed = "{5 * way} rad/s", effort = {3 * way} }}"""
    model = slider_crank(more, mu)
    ends = [event[end] for event in lw.sweep(model).events for end in ("at", "until")]
    loads = lw.sweep(model, at=ends, static=True)["work.magnitude"]
    assert [torque(x, 0, 0, -way, load, mu) for x, load in zip(ends, loads)] == approx([0] * 4, abs=1e-5)


def test_a_coasting_crank_keeps_its_friction_as_each_joint_reverses():
    more = 'start = { "crank.angle" = "1 rad", "crank.omega" = "60 rad/s" }'
    run = lw.simulate(slider_crank(more, mu=0.02), at=np.linspace(0.01, 0.1, 10))
    angles, omegas = run["crank.angle"], run["crank.omega"]
    expected = solve_ivp(lambda _, y: [y[1], free_acceleration(*y, 1, 0.02)], [0, 0.1], [1, 60], rtol=1e-8, atol=1e-8)
    assert [angles[-1], omegas[-1]] == approx(expected.y[:, -1], rel=1e-5)
    assert run["crank.alpha"] == approx([free_acceleration(*y, 1, 0.02) for y in zip(angles, omegas)], rel=1e-9)
    assert run.events == []
    assert run.accuracy["energy"] < 1e-9


@pytest.mark.parametrize("way", [1, -1])
def test_all_joints_break_away_together(way):
    more = f'start."crank.angle" = "0.8 rad"\nloads.motor = {{ body = "crank", torque = "0.45 + {0.1 * way}*t" }}'
    run = lw.simulate(slider_crank(more), at=1)
    loose = (torque(0.8, 0, 0, way) - 0.45) / (0.1 * way)
    assert [(event["kind"], event["at"]) for event in run.events] == [("slip", approx(loose, abs=1e-8))] * 4


def test_a_linkage_with_no_load_needs_no_torque_and_does_not_self_lock():
    keys = example("rough_slider_crank").to_dict()
    del keys["loads"]
    motion = lw.sweep(lw.Model(**keys), steps=4)
    assert list(motion["motor.effort"]) == [0] * 5
    assert (motion.events, motion.efficiency) == ([], None)


def gears(more):
    return lw.Model.from_toml(f"""
    points = {{ O = [0, 0], Q = [0.3, 0] }}
    bodies.ground.points = ["O", "Q"]
    bodies.pinion = {{ points = ["O"], mass = 1, inertia = 0.01 }}
    bodies.wheel = {{ points = ["Q"], mass = 1, inertia = 0.08 }}
    joints.mesh = {{ type = "gear", bodies = ["pinion", "wheel"], centers = ["O", "Q"], teeth = [20, 40] }}
    joints.first = {{ type = "revolute", bodies = ["ground", "pinion"], at = "O", radius = 0.02, friction = 0.2 }}
    joints.second = {{ type = "revolute", bodies = ["ground", "wheel"], at = "Q", radius = 0.03, friction = 0.2 }}
    {more}
    """)


@pytest.mark.parametrize("way", [1, -1])
def test_tooth_forces_make_friction_in_the_bearings(way):
    more = f'loads.out = {{ body = "wheel", torque = 10 }}\ndrives.motor = {{ on = "pinion.angle", speed = "{way} rad/s" }}'
    motion, secant = lw.sweep(gears(more), steps=1), 1 / math.cos(math.radians(20))
    expected = 10 * (0.1 + way * 0.004 * secant) / (0.2 - way * 0.006 * secant)
    assert motion["motor.effort"] == approx(expected)
    assert motion.efficiency == approx((5 / expected) ** way)


def test_gears_in_rough_bearings_speed_up_steadily():
    run, secant = (
        lw.simulate(gears('loads.motor = { body = "pinion", torque = 1 }'), at=1),
        1 / math.cos(math.radians(20)),
    )
    assert run["pinion.omega"] == approx(1 / (0.01 + 0.04 * (0.1 + 0.004 * secant) / (0.2 - 0.006 * secant)))


def test_a_rack_is_pressed_against_its_guide():
    expected = 20 * G * 0.025 / (1 - 0.15 * math.tan(math.radians(20)))
    assert lw.sweep(example("rack"), steps=1)["motor.effort"] == approx(expected)


@pytest.mark.parametrize(("mu", "degrees", "omega"), [(0.4, 161, -5), (0.15, 180, 0), (0.15, 4, 4)])
def test_a_linkage_swings_to_and_fro_until_friction_can_hold_it(mu, degrees, omega):
    more = f'start = {{ "crank.angle" = "{degrees} deg", "crank.omega" = "{omega} rad/s" }}'
    run = lw.simulate(slider_crank(more, mu), at=10)
    assert [event["kind"] for event in run.events] == ["stick"] * 4
    assert torque(run["crank.angle"][0], 0, 0, -1, mu=mu) < 0 < torque(run["crank.angle"][0], 0, 0, 1, mu=mu)
    assert run.accuracy["energy"] < 1e-9


@pytest.mark.slow
def test_the_last_tiny_bounces_are_no_stick_and_slip():
    more = """
    start."crank.angle" = "0.8 rad"
    stops.end = { on = "B.x", max = 0.24, restitution = 0.9 }
    springs.push = { on = "B.x", stiffness = 200, free = 0.4, body = "rod" }"""
    run = lw.simulate(slider_crank(more, guide=0.6), at=10)
    assert sorted(event["kind"] for event in run.events if event["kind"] != "impact") == ["rest", *["stick"] * 4]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_a_random_linkage_at_rest_breaks_away_at_the_torque_that_its_free_bodies_need(seed):
    random = np.random.default_rng(seed)
    angle, mu, way = random.uniform(0.3, 2.8), random.uniform(0.02, 0.3), random.choice([-1, 1])
    smooth = torque(angle, 0, 0, way, mu=0)
    needed = torque(angle, 0, 0, way, mu=mu) - smooth
    peak = needed * random.uniform(1.1, 4)
    more = f'start."crank.angle" = "{angle} rad"\nloads.motor = {{ body = "crank", torque = "{smooth} + {peak}*sin(5*t)" }}'
    run = lw.simulate(slider_crank(more, mu), at=0.7)
    first = [(event["kind"], event["at"]) for event in run.events[:4]]
    assert first == [("slip", approx(math.asin(needed / peak) / 5, abs=1e-7))] * 4
    assert run.accuracy["energy"] < 1e-7


def test_a_start_with_no_torque_yet_is_no_jam():
    more = 'start."crank.angle" = "45 deg"\nloads.motor = { body = "crank", torque = "0.01*sin(5*t)" }'
    keys = slider_crank(more).to_dict()
    del keys["gravity"]
    run = lw.simulate(lw.Model(**keys), at=[0.01, 1])
    # With no weight and hardly any speed, inertia is the only load, so the acceleration goes with the torque.
    per_torque = 1 / (torque(math.pi / 4, 0, 1e9, 1) / 1e9)
    assert run["crank.alpha"][0] == approx(0.01 * math.sin(0.05) * per_torque, rel=1e-4)
