"""Steady running, against closed forms, published periods and long runs."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import ellipk
from support.controlled import slider, wheel

import linkwright as lw

LOADED = "100*(1 - wheel.omega/12[rad/s]) - 30*(1 + sin(wheel.angle))"


def started(model, **start):
    return lw.Model(**model.to_dict(), start={name.replace("_", "."): value for name, value in start.items()})


@pytest.mark.parametrize("speed", ["0 rad/s", "8 rad/s", "40 rad/s"])
def test_a_flywheel_agrees_with_many_turns_of_its_equation(speed):
    def rates(angle, x):
        return (100 * (1 - x[0] / 12) - 30 * (1 + math.sin(angle))) / (2 * x[0]), 1 / x[0]

    turns = solve_ivp(
        rates, (0, 14 * math.tau), [8, 0], "DOP853", [13 * math.tau, 14 * math.tau], rtol=1e-12, atol=1e-12
    )
    cycle = lw.simulate(wheel(LOADED, start={"wheel.omega": speed}), periodic=True)
    assert cycle.period == pytest.approx(np.diff(turns.y[1])[0], rel=1e-9)
    assert cycle["t"][[0, -1]] == pytest.approx([0, cycle.period])
    assert cycle["wheel.angle"][[0, -1]] == pytest.approx([0, math.tau], abs=1e-9)
    assert cycle["wheel.omega"][[0, -1]] == pytest.approx(turns.y[0], rel=1e-9)
    assert cycle.to_dict()["period"] == cycle.period


def test_a_heavy_flywheel_is_not_waited_for():
    """It takes thousands of turns to settle. Over a cycle the motor's mean torque, by angle, is the load's."""
    cycle = lw.simulate(wheel(LOADED, 5000, start={"wheel.omega": "8 rad/s"}), periodic=True)
    assert cycle.summary["wheel.omega"]["rms"] ** 2 * cycle.period / math.tau == pytest.approx(8.4, rel=1e-8)


def test_a_lightly_damped_forced_vibration_is_its_particular_solution():
    cycle = lw.simulate(slider("sin(3*t) - 4*P.x - 0.002*P.vx"), periodic=True)
    assert cycle.period == pytest.approx(math.tau / 3)
    assert cycle["P.x"] == pytest.approx((np.exp(3j * cycle["t"]) / (4 - 9 + 0.006j)).imag, abs=1e-9)


def test_two_waves_share_a_period_and_a_state_takes_part():
    model = slider("lag - 4*P.x - P.vx", lag={"rate": "sin(2*t) + sin(3*t) - lag"}, work={"rate": "push.power"})
    cycle = lw.simulate(model, periodic=True)
    t = cycle["t"]
    wanted = sum((np.exp(1j * w * t) / (1 + 1j * w) / (4 - w * w + 1j * w)).imag for w in (2, 3))
    assert cycle.period == pytest.approx(math.tau)
    assert cycle["P.x"] == pytest.approx(wanted, abs=1e-9)
    assert cycle["work"][0] == 0


@pytest.mark.parametrize("gate", ["ramp(t, 0, 5)", "ramp(t, 100, 101)", "(1 - exp(-t/3))"])
def test_a_soft_start_is_left_behind(gate):
    cycle = lw.simulate(slider(f"{gate}*sin(3*t) - 4*P.x - P.vx"), periodic=True)
    assert cycle["P.x"] == pytest.approx((np.exp(3j * cycle["t"]) / (4 - 9 + 3j)).imag, abs=1e-8)


def test_van_der_pols_oscillator_grows_to_its_known_period():
    model = started(slider("(1 - P.x^2/1[m^2])*P.vx - P.x"), P_x=0.001)
    assert lw.simulate(model, periodic=True).period == pytest.approx(6.663286859323130, rel=1e-9)


def test_a_pendulum_keeps_the_swing_that_it_starts_with():
    cycle = lw.simulate(wheel("-2*sin(wheel.angle)", start={"wheel.angle": "2 rad"}), periodic=True)
    assert cycle.period == pytest.approx(4 * ellipk(math.sin(1) ** 2), rel=1e-9)


def test_a_cycle_may_hold_impacts():
    """A bouncing mass that is pushed along its way, which makes up for what each bounce loses."""
    keys = started(slider("-10 + 4*tanh(P.vx/1[m/s]) - P.vx"), P_x=1).to_dict()
    model = lw.Model(**keys, stops={"floor": {"on": "P.x", "min": 0, "restitution": 0.9}})
    impacts = [event["at"] for event in lw.simulate(model, duration=80, steps=1).events if event["kind"] == "impact"]
    assert lw.simulate(model, periodic=True).period == pytest.approx(impacts[-1] - impacts[-2], rel=1e-5)


def test_a_driven_mechanism_repeats_with_its_drive():
    cycle = lw.simulate(lw.example("slider_crank"), periodic=True, at=[0.0, 0.01])
    assert cycle.period == pytest.approx(0.04)
    assert cycle["crank.angle"] == pytest.approx(np.radians([45, 135]))


@pytest.mark.parametrize(
    ("effort", "words"),
    [
        ("1 - P.x - P.vx", "is at rest"),
        ("1 - P.vx", "has not begun to repeat"),
        ("sin(t) + sin(sqrt(2)*t) - P.x - P.vx", "share no period"),
        pytest.param("sin(t) - 2*P.x", "has not begun to repeat", marks=pytest.mark.slow),
    ],
)
def test_a_run_that_settles_to_no_cycle_says_why(effort, words):
    with pytest.raises(lw.AnalysisError, match=f"settles to no cycle.*{words}"):
        lw.simulate(slider(effort), periodic=True)


@pytest.mark.slow
def test_bounces_that_grow_are_no_cycle():
    keys = started(slider("-10 + 2*tanh(P.vx/1[m/s])"), P_x=1).to_dict()
    with pytest.raises(lw.AnalysisError, match="settles to no cycle"):
        lw.simulate(lw.Model(**keys, stops={"floor": {"on": "P.x", "min": 0, "restitution": 0.9}}), periodic=True)


def test_rows_and_summary_can_begin_later():
    run = lw.simulate(slider("2"), duration=3, start="1 s", steps=2)
    assert run["P.x"] == pytest.approx([1, 4, 9])
    assert run.summary["P.vx"]["mean"] == pytest.approx(4)


@pytest.mark.parametrize(
    "options",
    [
        {"periodic": True, "duration": 1},
        {"start": 2, "duration": 1},
        {"start": 1, "at": 2},
        {"start": -1, "duration": 1},
    ],
)
def test_options_that_contradict_are_refused(options):
    with pytest.raises(lw.ModelError):
        lw.simulate(slider("2"), **options)


@pytest.mark.slow
def test_a_flywheel_is_sized_as_the_textbook_does():
    """Against a nearly constant torque, J = E/(delta w^2), where E = 60 J is the swing in energy."""
    model = wheel(
        "10*(1 - wheel.omega/100[rad/s]) - 5 - 30*sin(wheel.angle)",
        "J",
        parameters={"J": 1},
        start={"wheel.omega": "50 rad/s"},
    )
    swing = "range(wheel.omega)/mean(wheel.omega)"
    goal = {"minimize": "J", "conditions": [f"{swing} <= 0.01"], "bounds": {"J": [0.5, 5]}, "periodic": True}
    best = lw.optimize(lw.Model(**model.to_dict(), optimize=goal), starts=1, workers=1)
    assert best.value == pytest.approx(60 / (0.01 * 50**2), rel=1e-4)
    found = lw.study(model, {"J": [2.4, 4.8]}, swing, periodic=True, workers=1)
    assert found[swing] == pytest.approx([0.01, 0.005], rel=1e-4)


def test_the_equivalent_inertia_gives_the_kinetic_energy():
    """For a slider-crank, from the speeds of its three bodies."""
    motion = lw.sweep(lw.example("slider_crank"), steps=12)
    vx, vy = (motion[f"(A.v{x} + B.v{x})/2"] for x in "xy")
    rod = 0.6 * (vx**2 + vy**2) + 0.6 * 0.2**2 / 12 * motion["rod.omega"] ** 2
    wanted = 1.5 * 0.05**2 / 3 + (rod + 0.4 * motion["B.vx"] ** 2) / motion["crank.omega"] ** 2
    assert "motor.inertia" in motion.columns
    assert motion["motor.inertia"] == pytest.approx(wanted)


ONE_WAY = "5*max(0, sign(wheel.omega))"


@pytest.mark.parametrize(
    "push, speed, angle",
    [("3", 0, 0.0), ("7", 0, 2.0), ("-1", 0, -1.0), ("3", -1.5, -0.75), ("3 - 3*t", 0, -0.25), ("5*t", 0, 5 / 12)],
)
def test_a_load_on_one_stroke_holds_against_less_and_only_that_way(push, speed, angle):
    """An inertia of 2, after 2 s. The load holds any push from 0 to 5, from whichever side the wheel came to rest."""
    run = lw.simulate(wheel(f"{push} - {ONE_WAY}", start={"wheel.omega": f"{speed} rad/s"}), at=2)
    assert run["wheel.angle"] == pytest.approx([angle], abs=1e-8)


def test_a_load_on_one_stroke_gives_nothing_on_a_part_that_a_drive_holds():
    model = wheel(f"-{ONE_WAY}", drives={"hand": {"on": "wheel.angle"}})
    assert lw.simulate(model, at=1)["hand.effort"] == pytest.approx([0])
    assert lw.sweep(model, at=[1], both_ways=True)["hand.effort"] == pytest.approx([5, 0], abs=1e-12)


def test_a_machine_that_stalls_on_its_working_stroke_is_said_to_rest():
    with pytest.raises(lw.AnalysisError, match="is at rest by"):
        lw.simulate(wheel(f"3 - {ONE_WAY}", start={"wheel.omega": "1 rad/s"}), periodic=True)


def test_the_search_counts_each_change_of_a_friction_as_work(monkeypatch):
    """A machine that keeps gaining speed has ever more of them, and each takes far longer than a step."""
    monkeypatch.setattr("linkwright.analyses.periodic._CELLS", 100_000)
    model = wheel("20 - 5*cos(wheel.angle)*sign(cos(wheel.angle)*wheel.omega)", start={"wheel.omega": "10 rad/s"})
    with pytest.raises(lw.AnalysisError, match=r"by t = \d(\.\d*)? s .* keep gaining speed"):
        lw.simulate(model, periodic=True)


def test_a_cam_comes_round_and_its_follower_with_it():
    law = [{"rise": rise, "over": "180 deg", "shape": "cycloidal"} for rise in (0.02, -0.02)]
    model = lw.Model(
        points={"O": [0, 0], "R": [0, 0.05]},
        bodies={"ground": {"points": ["O"]}, "cam": {"points": ["O"]}, "follower": {"points": ["R"], "mass": 0.5}},
        joints={
            "guide": {"type": "prismatic", "bodies": ["ground", "follower"], "through": "O", "axis": [0, 1], "at": "R"},
            "lift": {"type": "cam", "bodies": ["cam", "follower"], "at": "R", "radius": 0.01, "on": "R.y", "law": law},
        },
        loads={"work": {"at": "R", "force": [0, -200]}},
        drives={"motor": {"on": "cam.angle", "speed": "30 rad/s"}},
    )
    cycle = lw.simulate(model, periodic=True, steps=2)
    assert cycle.period == pytest.approx(math.tau / 30)
    assert cycle["R.y"] == pytest.approx([0.05, 0.07, 0.05])


def test_a_bead_goes_round_a_closed_groove_in_a_period_of_its_own():
    """A push of 6 N against a drag of 2 N s/m gives 3 m/s."""
    model = lw.Model(
        points={"P": [1, 0]},
        curves={"ring": {"x": "1[m]*cos(s)", "y": "1[m]*sin(s)", "range": [0, "2*pi"]}},
        bodies={"bead": {"points": ["P"], "mass": 1}},
        joints={"groove": {"type": "slot", "bodies": ["ground", "bead"], "curve": "ring", "at": "P"}},
        loads={"push": {"on": "groove.travel", "effort": "6[N] - 2[N*s/m]*groove.speed"}},
    )
    cycle = lw.simulate(model, periodic=True, steps=2)
    assert cycle.period == pytest.approx(math.tau / 3)
    assert cycle["groove.travel"] == pytest.approx([0, math.pi, math.tau], abs=1e-6)


def test_the_turn_of_a_sequence_comes_round():
    model = lw.Model(
        bodies={"rotor": {"points": {"O": [0, 0]}, "mass": 1, "inertia": 1}},
        joints={"axle": {"type": "sequence", "bodies": ["ground", "rotor"], "moves": ["rz(phi)"]}},
        loads={"motor": {"on": "phi", "effort": "4[N*m] - 2[N*m*s/rad]*phi_dot"}},
    )
    cycle = lw.simulate(model, periodic=True, steps=2)
    assert cycle.period == pytest.approx(math.pi)
    assert cycle["phi"] == pytest.approx([0, math.pi, math.tau], abs=1e-6)


@pytest.mark.slow
def test_a_rimless_wheel_travels_on():
    feet = {f"F{i}": [math.sin(i * math.tau / 8), 1 - math.cos(i * math.tau / 8)] for i in range(8)}
    floor = {"type": "contact", "bodies": ["ground", "wheel"], "through": [0, 0], "normal": [0, 1], "friction": 2}
    model = lw.Model(
        gravity=[1.2, -9.7],
        points=feet | {"C": [0, 1]},
        bodies={"wheel": {"points": ["C", *feet], "mass": 1, "center": "C", "inertia": 0.1}},
        joints={f"on_{foot}": floor | {"at": foot} for foot in feet},
        start={"wheel.omega": "-1.5 rad/s", "C.vx": 1.5},
    )
    with pytest.raises(lw.AnalysisError, match="wheel travels on"):
        lw.simulate(model, periodic=True)


@pytest.mark.parametrize(("inertia", "speed", "says"), [(1e8, 8, "gains 12.6 J"), (1e6, 10.01, "loses 0.0628 J")])
def test_a_wheel_that_creeps_toward_its_speed_is_not_taken_for_steady(inertia, speed, says):
    """In each turn, it gains 2 pi times what its torque is above zero."""
    model = lw.Model(
        points={"O": [0, 0], "A": [0.1, 0]},
        bodies={"ground": {"points": ["O"]}, "wheel": {"points": ["O", "A"], "mass": 1, "inertia": inertia}},
        loads={"motor": {"body": "wheel", "torque": "10[N*m] - 1[N*m*s/rad]*wheel.omega"}},
        start={"wheel.omega": f"{speed} rad/s"},
    )
    with pytest.raises(lw.AnalysisError, match=says):
        lw.simulate(model, periodic=True)
