"""No step passes over a pulse, and no summary misses one, however it is typed."""

import math

import pytest

import linkwright as lw

# Each with its integral over time
PULSES = {
    "((1+cos(t-3.3))/2)^4000000": 2 * math.sqrt(math.pi / 4e6) * (1 - 1 / 32e6),
    "((((1+cos(t-3.3))/2)^64)^64)^64": 2 * math.sqrt(math.pi / 64**3) * (1 - 1 / (8 * 64**3)),
    "1/(1+(10000*(t-3.3))^8)": 1e-4 * math.pi / 4 / math.sin(math.pi / 8),
    "1e-24/(1e-24+(t-3.3)^4)": 1e-6 * math.pi / math.sqrt(2),
    "1/(1+(1000*(t-3.3))^2)^8": 1e-3 * math.pi * 429 / 2048,
    "1/cosh(100*(t-3.3))": math.pi / 100,
    "1/cosh(5000*(t-3.3))^2": 2 / 5000,
    "cosh(5000*(t-3.3))^-3": math.pi / 10000,
    "4/((1+exp(3000*(t-3.3)))*(1+exp(-3000*(t-3.3))))": 4 / 3000,
    "4*sinh(3000*(t-3.3))^2/cosh(3000*(t-3.3))^4": 8 / 9000,
    "24*exp(3000*(t-3.3))/(2+3*exp(3000*(t-3.3)))^2": 24 / 18000,
    "1/exp((10000*(t-3.3))^2)": 1e-4 * math.sqrt(math.pi),
    "exp(-(10000*(t-3.3))^2)": 1e-4 * math.sqrt(math.pi),
}
CRANK = {
    "points": {"O": [0, 0], "A": [1, 0]},
    "bodies": {"ground": {"points": ["O"]}, "crank": {"points": ["O", "A"], "mass": 1}},
}


@pytest.mark.parametrize("speed", [0, 1])
@pytest.mark.parametrize("pulse", PULSES)
def test_a_pulse_gives_its_whole_impulse(pulse, speed):
    load = {"body": "crank", "torque": f"{1 / PULSES[pulse]!r}*({pulse})"}
    model = lw.Model(**CRANK | {"loads": {"kick": load}, "start": {"crank.omega": f"{speed} rad/s"}})
    assert lw.simulate(model, at=[5])["crank.omega"][0] == pytest.approx(speed + 3, rel=1e-7)


@pytest.mark.parametrize("pulse", PULSES)
def test_a_pulse_is_not_lost_where_no_balance_of_energy_would_show_it(pulse):
    """That is in a state, and in the latest steps of a Simulation."""
    meter = {"rate": f"{1 / PULSES[pulse]!r}[1/s]*({pulse})", "start": 0}
    simulation = lw.Simulation(lw.Model(**CRANK, states={"total": meter}, start={"crank.omega": "1 rad/s"}))
    simulation.step(5.0)
    assert simulation["total"] == pytest.approx(1, rel=1e-7)


@pytest.mark.parametrize("pulse", PULSES)
def test_a_bump_that_is_only_in_an_output_is_in_its_summary(pulse):
    model = lw.Model(**CRANK | {"outputs": {"bump": pulse}, "start": {"crank.omega": "1 rad/s"}})
    found = lw.simulate(model, duration=5, steps=1).summary["bump"]
    assert (found["max"], found["mean"]) == pytest.approx((1, PULSES[pulse] / 5), rel=1e-6)


def test_a_motion_may_be_a_step_whose_exponential_is_beyond_any_float():
    """1/(2 + 3 exp(-kt)) rises by a half, and its greatest slope is k/8."""
    law = {"on": "crank.angle", "motion": "1[rad]/(2 + 3*exp(-1000*(t-3.3)))"}
    found = lw.sweep(lw.Model(**CRANK, drives={"turn": law}), stop="5 s").summary
    assert (found["crank.angle"]["max"], found["crank.omega"]["max"]) == pytest.approx((0.5, 125))
    assert found["crank.omega"]["max_at"] == pytest.approx(3.3 + math.log(1.5) / 1000)


@pytest.mark.parametrize("friction", [{}, {"friction": 0.1}])
@pytest.mark.parametrize("formula", ["log(1 + exp(1000*t))/1000", "sqrt(1 - t/1[s])"])
def test_a_formula_that_loses_its_value_is_named(formula, friction):
    rail = {"type": "prismatic", "bodies": ["ground", "block"], "through": "O", "axis": [1, 0], "at": "P"} | friction
    keys = {
        "gravity": [0, -10],
        "points": {"O": [0, 0], "P": [0, 0]},
        "bodies": {"ground": {"points": ["O"]}, "block": {"points": ["P"], "mass": 1}},
        "joints": {"rail": rail},
        "loads": {"push": {"on": "rail.travel", "effort": f"5[N]*{formula}"}},
    }
    with pytest.raises(lw.AnalysisError, match="the formula of push has no value") as refused:
        lw.simulate(lw.Model(**keys, start={"P.vx": 3}), duration=2)
    assert refused.value.key == "loads.push"
    driven = lw.sweep(lw.Model(**keys, drives={"ram": {"on": "rail.travel", "speed": 1, "range": [0, 2]}}), steps=2)
    assert "the formula of push has no value" in driven.undetermined_among(["ram.effort"])["reason"]


def test_a_bead_crosses_a_narrow_hill_of_force():
    """The force does 4 J of work against it, out of 9."""
    bead = {"points": {"P": [0, 0]}, "bodies": {"bead": {"points": ["P"], "mass": 2}}, "start": {"P.vx": 3}}
    model = lw.Model(**bead, loads={"hill": {"on": "P.x", "effort": "-200[N]/cosh((P.x - 7[m])/1[cm])^2"}})
    assert lw.simulate(model, at=[5])["P.vx"][0] == pytest.approx(math.sqrt(5))


@pytest.mark.parametrize("motion", ["sinh(300*(t-3.3))/cosh(301*(t-3.3))^3", "sqrt(t/1[s] - 1)"])
def test_a_motion_with_no_value_at_the_start_is_refused(motion):
    with pytest.raises(lw.AnalysisError, match="turn: its motion has no value at t = 0"):
        lw.sweep(lw.Model(**CRANK, drives={"turn": {"on": "crank.angle", "motion": f"1[rad]*{motion}"}}))
