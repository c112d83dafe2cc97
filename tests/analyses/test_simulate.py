"""Motion in time, against closed forms and published solutions."""

import tracemalloc

import numpy as np
import pytest
from numpy import cos, exp, pi, sin
from scipy.integrate import solve_ivp
from scipy.special import ellipj, ellipk
from support.closed_forms import assert_close, force_of, path_of
from support.examples import example

import linkwright as lw

PENDULUM = """
gravity = [0, -9.81]
points = { O = [0, 0], P = [1.5, 0] }
bodies.ground.points = ["O"]
bodies.rod = { points = ["O", "P"], mass = 2 }
"""
QUARTER = ellipk(0.5) / np.sqrt(9.81)  # of the period, from the horizontal
ROTOR = """
points.O = [0, 0]
bodies.ground.points = ["O"]
bodies.rotor = { points = ["O"], mass = 1, inertia = 0.5 }
"""
PARTICLE = "points.P = [0, 0]\nbodies.ball = { points = ['P'], mass = 2 }\n"


def run_of(text, **options):
    return lw.simulate(lw.Model.from_toml(text), **options)


def integrated(rates, start, times):
    return solve_ivp(rates, (0, times[-1]), start, "DOP853", times, rtol=1e-13, atol=1e-13).y


def swing(t):
    return -pi / 2 + 2 * np.arcsin(np.sqrt(0.5) * ellipj(np.sqrt(9.81) * (t + QUARTER), 0.5)[0])


def test_the_default_tolerance_gives_nine_digits_of_a_pendulum():
    run = run_of(PENDULUM, duration=30, steps=20)
    angle = swing(run["t"])
    assert_close(run["rod.angle"], angle)
    center = 0.75 * exp(1j * angle) * (-9.81j * cos(angle) + 2 * 9.81 * sin(angle))
    assert_close(force_of(run, "rod.O"), 2 * (center + 9.81j))


@pytest.mark.parametrize("tolerance", [1e-4, 1e-7, 1e-10])
def test_the_error_follows_the_tolerance(tolerance):
    run = run_of(PENDULUM, duration=5, steps=20, tolerance=tolerance)
    assert_close(run["rod.angle"], swing(run["t"]), 10 * tolerance)


def test_rows_are_samples():
    few, many = (lw.simulate(example("falling_rocker"), duration=8, steps=steps) for steps in (2, 2000))
    assert_close(few["B.vx"], many["B.vx"][::1000], 1e-14)


def test_andrews_squeezer_matches_its_published_solution():
    """The reference solution in the Test Set for IVP Solvers (Mazzia and Magherini, Bari)."""
    run = lw.simulate(example("andrews"), at="0.03 s")
    published = {
        "crank.angle": 15.810771196299,
        "crank.omega": 1139.92030215121,
        "plate.angle": -1.52997408666417,
        "upper_jaw.angle": 0.52440996588053,
        "lower_jaw.angle": -0.522715585752634,
    }
    assert {name: run[name][0] for name in published} == pytest.approx(published, rel=1e-6)


def test_a_damped_oscillator_and_the_work_of_its_damper():
    run, rate = lw.simulate(example("oscillator"), duration=6, steps=12), np.sqrt(25 - 1 / 16)
    t = run["t"]
    assert_close(run["P.x"] - 0.5, 0.1 * exp(-t / 4) * (cos(rate * t) + sin(rate * t) / (4 * rate)))
    assert_close(run["energy"], run["P.vx"] ** 2 + 25 * (run["P.x"] - 0.5) ** 2)
    assert run.accuracy["work"] == pytest.approx(run["energy"][-1] - 0.25)
    assert run.accuracy["energy"] < 1e-12


@pytest.mark.parametrize("torque", ["4*(1 - rotor.omega/10[rad/s])", "4[N*m]*(1 - rotor.omega/10[rad/s])"])
def test_a_motor_runs_up_its_torque_speed_line(torque):
    run = run_of(ROTOR + f'loads.motor = {{ body = "rotor", torque = "{torque}" }}', duration=5, steps=5)
    assert_close(run["rotor.angle"], 10 * (run["t"] - 1.25 * (1 - exp(-0.8 * run["t"]))))


def test_a_load_that_switches_is_followed_exactly():
    run = run_of(PARTICLE + 'loads.kick = { at = "P", force = ["max(0, t - 1)", "sign(2 - t)"] }', at=[0.5, 3])
    assert_close(path_of(run, "P")[0], [0.0625j, 2 / 3 + 1.75j], 1e-12)


def test_an_orbit_closes_after_keplers_period():
    text = """
        points = { S = [0, 0], P = [1, 0] }
        bodies = { ground.points = ["S"], planet = { points = ["P"], mass = 1 } }
        springs.pull = { on = "distance(S, P)", effort = "-1/distance(S, P)^2" }
        start."P.vy" = 0.4
    """
    run = run_of(text, duration=2 * pi / (2 - 0.16) ** 1.5, steps=1)
    assert_close(path_of(run, "P")[:2, -1], [1, 0.4j])
    assert run.summary["P.x"]["min"] == pytest.approx(1 - 2 / (2 - 0.16))


def test_a_free_linkage_of_massless_bars_keeps_its_momentum():
    run, masses = lw.simulate(example("two_bar"), duration=2, steps=8), np.array([1, 2, 1.5])[:, None, None]
    points = np.array([path_of(run, point) for point in ("P1", "P2", "P3")])
    center = (masses * points).sum(axis=0) / 4.5
    assert_close(center[0], center[0, 0] + center[1, 0] * run["t"] - 4.905j * run["t"] ** 2)
    spin = (masses[:, 0] * np.conj((points - center)[:, 0]) * (points - center)[:, 1]).imag.sum(axis=0)
    assert_close(spin, spin[0])


def test_a_drive_moves_one_freedom_and_the_other_swings():
    run = lw.simulate(example("shaken_pendulum"), duration=3, steps=6)

    def rates(t, y):
        return y[1], -(9.81 * sin(y[0]) - 3.6 * sin(6 * t) * cos(y[0])) * 1.5 / 0.8

    lean, _ = integrated(rates, [0, -0.6 * 1.5 / 0.8], run["t"])  # the start of least kinetic energy
    assert_close(run["rod.angle"] + pi / 2, lean)
    assert_close(run["shaker.effort"], 1.5 * (run["P.ax"] + run["T.ax"]))


def test_a_bead_on_a_turning_rod_flies_out_as_cosh():
    text = """
        points = { O = [0, 0], P = [1, 0] }
        bodies = { ground.points = ["O"], rod.points = ["O"], bead = { points = ["P"], mass = 3 } }
        joints.wire = { type = "slot", bodies = ["rod", "bead"], through = "O", axis = [1, 0], at = "P" }
        drives.motor = { on = "rod.angle", speed = "2 rad/s" }
    """
    run = run_of(text, duration=2, steps=4)
    assert_close(run["wire.travel"], np.cosh(2 * run["t"]))
    assert_close(run["motor.effort"], 3 * 4 * np.sinh(4 * run["t"]))


def test_a_drive_with_an_acceleration_speeds_up_in_time():
    run = run_of(ROTOR + 'drives.m = { on = "rotor.angle", speed = "1 rad/s", acceleration = "4 rad/s^2" }', at=[2])
    assert_close([run["rotor.angle"], run["rotor.omega"], run["m.effort"]], [[10], [9], [2]])


def test_a_constraint_in_time_winds_up_a_pendulum():
    text = """
        points = { O = [0, 0], P = [2, 0] }
        bodies = { ground.points = ["O"], bob = { points = ["P"], mass = 3 } }
        constraints.string = "distance(O, P) = 2 - t/2"
        start."P.vy" = 1
    """
    run = run_of(text, duration=3, steps=3)
    assert_close(run["string.effort"], -3 * 4 / (2 - run["t"] / 2) ** 3)
    assert lw.check(run.model).time_dependent == ["string"]


def test_a_wheel_rolls_down_at_two_thirds_of_the_free_rate():
    run, slope = lw.simulate(example("wheel"), duration=2, steps=2), np.radians(20)
    assert_close(run["C.x"], 9.81 * sin(slope) * run["t"] ** 2 / 3)
    assert_close(run["wheel.angle"], -run["C.x"] / 0.3)
    assert_close(force_of(run, "tread"), 4 * 9.81 * (-sin(slope) / 3 + 1j * cos(slope)))


def test_the_sleigh_follows_chaplygins_equations():
    run = lw.simulate(example("sleigh"), duration=5, steps=5)
    speed, omega = integrated(lambda t, y: (0.4 * y[1] ** 2, -0.8 * y[0] * y[1] / 0.42), [-1, 0.5], run["t"])
    assert_close(run["sleigh.omega"], omega)
    assert_close(path_of(run, "K")[1], speed * exp(1j * run["sleigh.angle"]))


def test_redundant_cranks_swing_as_one_pendulum():
    keys = example("three_cranks").to_dict() | {"drives": {}, "start": {"first.angle": "-30 deg"}}
    run = lw.simulate(lw.Model(**keys), duration=3, steps=6)
    angle, _ = integrated(lambda t, y: (y[1], -9.81 / 0.5 * cos(y[0])), [-pi / 6, 0], run["t"])
    assert_close(run["third.angle"], angle)


def test_open_start_velocities_are_those_of_least_kinetic_energy():
    text = 'points = { A = [0, 0], B = [3, 0] }\nbodies.rod = { points = ["A", "B"], mass = 1 }\nstart."A.vy" = 2'
    assert_close(path_of(run_of(text, at=0), "B")[1], -1j)  # as after a blow at A: it turns about the point at 2/3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pendulum", "falling_rocker"])
def test_ten_thousand_swings_do_not_drift(name):
    model = lw.Model.from_toml(PENDULUM) if name == "pendulum" else example(name)
    link = list(model.mechanism.bodies)[1]
    first = lw.simulate(lw.Model(**model.to_dict(), events={"back": {"on": f"{link}.omega"}}), duration=12, steps=600)
    swings = [event["at"] for event in first.events if event["at"] > 0]
    run = lw.simulate(model, duration=10_000 * (swings[1] - swings[0]), steps=200, tolerance=1e-14)
    bars = {name: body for name, body in model.to_dict()["bodies"].items() if name != "ground"}

    def kinetic_and_potential(motion):
        ends = [(body["mass"], *(path_of(motion, point) for point in body["points"])) for body in bars.values()]
        kinetic = sum(m * (abs(A[1] + B[1]) ** 2 / 8 + abs(A[1] - B[1]) ** 2 / 24) for m, A, B in ends)
        return kinetic, sum(m * 9.81 * (A[0] + B[0]).imag / 2 for m, A, B in ends)

    kinetic, potential = kinetic_and_potential(first)
    assert_close(sum(kinetic_and_potential(run)), potential[0], scale=kinetic.max())
    for body in bars.values():
        assert_close(run["distance({}, {})".format(*body["points"])], body.get("length", 1.5), 1e-12)


def test_named_events_are_found_to_full_precision():
    events = """
        events.bottom = { on = "rod.angle", value = "-90 deg" }
        events.back = { on = "P.x", direction = "rising" }
    """
    found = [(event["name"], event["at"]) for event in run_of(PENDULUM + events, duration=6 * QUARTER, steps=1).events]
    assert_close([at for name, at in found if name == "bottom"], QUARTER * np.array([1, 3, 5]), 1e-12)
    assert_close([at for name, at in found if name == "back"], [3 * QUARTER], 1e-12)


def test_two_passages_close_together_are_both_found():
    text = PARTICLE + 'gravity = [0, -2]\nstart."P.vy" = 2\nevents.high = { on = "P.y", value = "1 - 1e-8" }'
    assert_close([event["at"] for event in run_of(text, duration=50).events], [1 - 1e-4, 1 + 1e-4])


def test_an_event_can_end_the_run():
    run = run_of(PENDULUM + 'events.down = { on = "P.x", stop = true }', duration=10, steps=50)
    assert_close(run["t"], [0, 0.2, 0.4, QUARTER], 1e-12)
    assert run.summary["P.x"]["min"] == pytest.approx(0, abs=1e-11)


def test_an_event_may_watch_a_force_in_a_sweep():
    text = PENDULUM + 'drives.motor.on = "rod.angle"\nevents.half = { on = "motor.effort", value = "9.81*0.75" }'
    assert_close([event["at"] for event in lw.sweep(lw.Model.from_toml(text)).events], [pi / 3, 5 * pi / 3], 1e-12)


def test_ctrl_c_keeps_the_rows_so_far():
    def interrupt(share):
        if share > 1e-3:
            raise KeyboardInterrupt

    run = run_of(PENDULUM, duration=1e5, steps=100_000, progress=interrupt)
    assert 100 <= len(run) < 50_000
    assert run.events[-1]["kind"] == "interrupted"
    assert_close(run["rod.angle"][:100], swing(np.arange(100.0)), 1e-8)


@pytest.mark.slow
def test_memory_follows_the_rows_and_not_the_steps():
    def peak(duration):
        tracemalloc.start()
        run_of(PENDULUM, duration=duration, steps=10)["P.x"]
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(12_000) < 1.5 * peak(4_000)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PENDULUM.replace(", mass = 2", ""), ["rod", "mass", "t = 0"]),
        (PARTICLE + 'loads.f = { at = "P", force = ["1/(1 - t)^2", 0] }', ["ball", "t = 1 s"]),
        (PARTICLE + 'loads.f = { at = "P", force = ["2*(1 + P.vx^2)", 0] }', ["ball", "t = 1.570796"]),
        (PARTICLE + 'loads.f = { at = "P", force = ["sqrt(1 - t)", 0] }', ["t = 1"]),
        (
            PENDULUM + 'start."P.x" = 1.2\ndrives.lift = { on = "P.y", speed = 0.5 }\nstart."P.y" = 0.9',
            ["lift", "t = 1.2 s", "limit"],
        ),
        (PENDULUM + 'start = { "P.vy" = 1, "rod.omega" = "5 rad/s" }', ["P.vy", "rod.omega"]),
        (PENDULUM + 'start = { "P.vx" = 1 }', ["P.vx"]),
        (PENDULUM + 'start = { "P.y" = 1, "rod.angle" = "10 deg" }', ["P.y", "rod.angle"]),
        (PENDULUM + 'start = { "P.y" = 2 }', ["P.y = 2 m", "out of reach"]),
    ],
)
def test_a_run_that_cannot_go_on_says_why_and_when(text, words):
    with pytest.raises(lw.AnalysisError) as failure:
        run_of(text, duration=3)
    assert all(word in str(failure.value) for word in words), failure.value
