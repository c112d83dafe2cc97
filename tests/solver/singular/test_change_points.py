"""Bouncing, turning back and resting on a change point."""

import numpy as np
import pytest
from numpy import cos, pi, sin
from scipy.integrate import solve_ivp
from scipy.special import ellipk
from support.closed_forms import assert_close
from support.flat_linkages import (
    TIMES,
    G,
    folding,
    folding_acceleration,
    integrated,
    linkage,
    parallelogram,
    places,
    scissor,
    swinging,
)

import linkwright as lw


def test_a_scissor_lift_falls_flat_and_lies_on_its_stop():
    run = lw.simulate(scissor(3, 0.5, stops={"floor": {"on": "up0.angle", "min": 0, "restitution": 0.3}}), at=[5])
    assert_close([run["L3.y"], run["R3.y"], run["R0.x"] - 1], 0)
    assert_close(run["floor.effort"], 9 * G, 1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [0, 1e-7, -1e-5, 1e-3])
@pytest.mark.parametrize("restitution", [0, 0.5, 1])
def test_a_parallelogram_bounces_on_its_change_point(stop, restitution):
    bench = {"bench": {"on": "OA.angle", "min": f"{stop} rad", "restitution": restitution}}
    run = lw.simulate(parallelogram(stops=bench), duration=0.7, steps=70)
    assert_close([run["AB.angle"], run["QB.omega"] - run["OA.omega"]], 0, 1e-8)
    energy = run["OA.omega"] ** 2 / 120 + 0.2 * G * (sin(run["OA.angle"]) - sin(stop))
    bounces = np.searchsorted(places(run, "impact"), run["t"])
    assert bounces[-1] > 0
    assert_close(energy, 0.2 * G * (sin(1) - sin(stop)) * restitution ** (2.0 * bounces), 1e-8)
    if restitution < 1:
        assert_close(run["bench.effort"][-1], 0.2 * G * cos(stop), 1e-8)


def test_lying_on_a_change_point_the_rod_has_no_force():
    run = lw.simulate(parallelogram(stops={"bench": {"on": "OA.angle", "min": 0}}), at=[0.05, 1])
    assert np.isnan(run["AB.tension"]).tolist() == [False, True]
    assert "change point" in run.undetermined["reason"]
    impact = next(event for event in run.events if event["kind"] == "impact")
    assert impact["impulse"] == pytest.approx(np.sqrt(24 * G * sin(1)) / 60)


def test_a_rising_torque_lifts_a_parallelogram_off_its_change_point():
    lift = {"lift": {"on": "OA.angle", "effort": f"{0.2 * G} * t / 1[s] * 1[N*m]"}}
    run = lw.simulate(parallelogram(0, stops={"bench": {"on": "OA.angle", "min": 0}}, loads=lift), at=[0.5, 1.3])
    found = solve_ivp(lambda t, y: [y[1], 12 * G * (t - cos(y[0]))], (1, 1.3), [0, 0], "DOP853", rtol=1e-13, atol=1e-14)
    assert_close(run["QB.angle"], [0, found.y[0, -1]], 1e-8)
    assert_close(run["bench.effort"], [0.1 * G, 0], 1e-8)


@pytest.mark.parametrize("beyond", [0, 1e-9, -1e-9, 1e-6, -1e-6, 1e-3, -1e-3])
def test_a_swing_turns_back_on_or_near_a_change_point(beyond):
    speed, times = np.sqrt(24 * G * (1 + sin(beyond))), np.linspace(0, 2, 41)
    run = lw.simulate(parallelogram(-pi / 2, start={"OA.omega": f"{speed} rad/s"}), at=times)
    assert_close([run["OA.angle"], run["QB.angle"]], [integrated(swinging, -pi / 2, speed, times)] * 2, 1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("damping", [3, 12])
@pytest.mark.parametrize("tolerance", [1e-6, 1e-12])
def test_a_slider_crank_comes_to_rest_folded(damping, tolerance):
    times = np.linspace(0, 60, 61)
    run = lw.simulate(
        folding(springs={"d": {"on": "OA.angle", "damping": f"{damping} N*m*s/rad"}}), at=times, tolerance=tolerance
    )
    angle = integrated(lambda *y: folding_acceleration(*y, damping), -0.8, 0, times)
    assert_close([run["OA.angle"], run["B.x"]], [angle, 2 * cos(angle)], max(1e-9, 10 * tolerance))


def test_a_pendulum_swings_from_a_parallelogram_that_lies_on_its_stop():
    A = 0.1 * np.exp(0.3j)
    points = {"O": 0, "Q": 0.3, "A": A, "B": A + 0.3, "P": A + 0.3 + 0.2 * np.exp(-1.2j)}
    model = linkage(points, ["OA", "AB", "QB", "BP"], "OQ", stops={"bench": {"on": "OA.angle", "min": 0}})
    run = lw.simulate(model, at=0.5 + TIMES)
    assert_close([run["QB.angle"], run["AB.angle"]], 0)
    expected = integrated(lambda angle, _: -7.5 * G * cos(angle), run["BP.angle"][0], run["BP.omega"][0], TIMES)
    assert_close(run["BP.angle"], expected, 1e-8)


@pytest.mark.slow
def test_a_stiff_stretch_reports_every_change_point():
    A = 0.1 * np.exp(1j)
    springs = {
        "shaft": {"on": "OA.angle - OK.angle", "stiffness": "20 N*m/rad", "free": 0},
        "brake": {"on": "OK.angle", "damping": "40 N*m*s/rad"},
        "drag": {"on": "OA.angle", "damping": "1 N*m*s/rad"},
    }
    points, loads = {"O": 0, "Q": 0.3, "A": A, "B": A + 0.3, "K": A / 5}, {"m": {"on": "OK.angle", "effort": "200 N*m"}}
    model = linkage(points, ["OA", "AB", "QB", "OK"], "OQ", springs=springs, loads=loads)
    run = lw.simulate(model, duration=1.4, steps=14)
    assert_close(run["AB.angle"], 0, 1e-8)
    assert_close(lw.simulate(model, at=places(run, "change point"))["OA.angle"], pi * np.arange(1, 3), 1e-7)


@pytest.mark.parametrize("angle", [-0.8, -1.5, -2.5, -pi / 2 + 1e-5])
def test_a_folded_slider_crank_has_its_modes(angle):
    found = lw.modes(folding(angle))
    assert_close(found.frequencies, [np.sqrt(3 * G / 8) / (2 * pi)], 1e-9)
    assert "change point" in " ".join(found.notes)


@pytest.mark.slow
@pytest.mark.parametrize("angle", [0, 0.4, -1])
@pytest.mark.parametrize("tilt", [0, 1e-7, 1e-3])
def test_a_parallelogram_that_hangs_flat_has_a_pendulums_frequency(angle, tilt):
    keys = parallelogram(angle).to_dict() | {"gravity": [G * cos(tilt), G * sin(tilt)]}
    assert_close(lw.modes(lw.Model(**keys)).frequencies, [np.sqrt(12 * G) / (2 * pi)], 1e-9)


@pytest.mark.slow
def test_a_pendulum_has_its_mode_on_a_parallelogram_that_lies_on_its_stop():
    A = 0.1 * np.exp(0.3j)
    points = {"O": 0, "Q": 0.3, "A": A, "B": A + 0.3, "P": A + 0.3 + 0.2 * np.exp(-1.2j)}
    found = lw.modes(linkage(points, ["OA", "AB", "QB", "BP"], "OQ", stops={"bench": {"on": "OA.angle", "min": 0}}))
    assert_close(found.frequencies, [np.sqrt(7.5 * G) / (2 * pi)], 1e-9)
    assert_close(found.pose["bench.effort"], 0.3 * G, 1e-8)


@pytest.mark.parametrize("tolerance", [1e-8, 1e-10, 1e-12])
def test_forces_close_to_where_a_swing_grazes_a_change_point_are_right_or_have_no_value(tolerance):
    turn = ellipk(0.5) / np.sqrt(12 * G)
    model = parallelogram(-pi / 2, start={"OA.omega": f"{np.sqrt(24 * G)} rad/s"})
    run = lw.simulate(
        model,
        at=np.add.outer(turn * np.array([1, 3, 5]), [0, 1e-4, 1e-3, 3e-3, 1e-2, 0.1]).ravel(),
        tolerance=tolerance,
    )
    known = ~np.isnan(run["AB.tension"])
    assert known.reshape(3, -1)[:, -2:].all()
    # The two cranks are alike, so each takes half of what moves the rod, and its middle carries nothing.
    assert_close(run["AB.tension"][known], 0, 1e-4)


def test_a_drive_holds_a_parallelogram_on_its_change_point():
    law = {"motor": {"on": "OA.angle", "motion": "1[rad] * cos(min(t/1[s], pi/2))^2"}}
    run = lw.simulate(parallelogram(drives=law), at=[2, 3])
    assert_close([run["QB.angle"], run["motor.effort"] - 0.2 * G], 0)


@pytest.mark.slow
def test_a_flat_parallelogram_bounces_on_the_floor():
    floor = {
        "type": "contact",
        "bodies": ["ground", "QB"],
        "at": "B",
        "through": "O",
        "normal": [0, 1],
        "restitution": 0.5,
    }
    run = lw.simulate(parallelogram(joints={"floor": floor}, start={"OA.angle": "1 rad"}), at=[0.2, 1])
    expected = lw.simulate(
        parallelogram(stops={"bench": {"on": "OA.angle", "min": 0, "restitution": 0.5}}), at=[0.2, 1]
    )
    assert_close([run["OA.angle"], run["QB.angle"]], [expected["OA.angle"]] * 2, 1e-8)
    assert_close(run["floor.normal"], [0, 2 * G], 1e-8)


def test_friction_that_feels_a_force_with_no_bound_is_refused_by_name():
    pin = {"type": "revolute", "bodies": ["ground", "OA"], "at": "O", "friction": 0.1, "radius": 0.005}
    with pytest.raises(lw.AnalysisError, match="friction"):
        lw.simulate(parallelogram(0, joints={"pin": pin}, loads={"brake": {"body": "QB", "torque": 1}}), at=0.1)


@pytest.mark.parametrize("misfit", [1e-9, 1e-5])
def test_a_near_parallelogram_is_not_bridged(misfit):
    keys = parallelogram(stops={"bench": {"on": "OA.angle", "min": 0}}).to_dict()
    for bar, length in {"OA": 0.1, "AB": 0.3, "QB": 0.1 + misfit}.items():
        keys["bodies"][bar]["length"] = length
    rise = np.arccos((0.3**2 - 0.2**2 - (0.1 + misfit) ** 2) / (0.4 * (0.1 + misfit)))
    assert_close(lw.simulate(lw.Model(**keys), at=1)["QB.angle"], rise, 1e-6)


@pytest.mark.slow
def test_a_stiff_damper_lets_a_slider_crank_creep_to_rest_folded():
    times = np.array([1000, 2000, 4000])
    run = lw.simulate(folding(springs={"d": {"on": "OA.angle", "damping": "3000 N*m*s/rad"}}), at=times)
    creep = 2 * np.arctan(np.tan((pi / 2 - 0.8) / 2) * np.exp(-G * times / 3000)) - pi / 2  # inertia is negligible
    assert_close([run["OA.angle"], run["B.x"]], [creep, 2 * cos(creep)], 1e-5)


def parallelograms(folds, lengths, is_chain):
    """Each hangs on the one before, or else on the first crank. It folds where the cranks lie along its base."""
    bases = np.r_[0, lengths * np.exp(1j * folds)]
    points, bodies = {}, {"ground": {"points": [f"O{i}" for i in range(len(bases))]}}
    for i, pivot in enumerate(np.cumsum(bases) if is_chain else bases):
        points |= {f"{name}{i}": [z.real, z.imag] for name, z in (("O", pivot), ("A", pivot + 0.04 * np.exp(1.24j)))}
        bodies[f"crank{i}"] = {"points": [f"O{i}", f"A{i}"]}
        bodies |= {f"rod{i}": {"points": [f"A{is_chain * (i - 1)}", f"A{i}"]}} if i else {}
    return lw.Model(points=points, bodies=bodies, drives={"motor": {"on": "crank0.angle", "speed": "1 rad/s"}})


@pytest.mark.parametrize(("count", "is_chain"), [(2, True), (2, False), (3, True), (3, False)])
def test_each_of_several_parallelograms_folds_at_its_own_angle(count, is_chain):
    random = np.random.default_rng(count + 2 * is_chain)
    for _ in range(5):
        folds = random.uniform(0, 0.6) + np.cumsum(np.radians(10 ** random.uniform(-2, 1, count)))
        model = parallelograms(random.permutation(folds), random.uniform(0.06, 0.15, count), is_chain)
        expected = np.r_[folds + pi, folds + 2 * pi]
        assert places(lw.sweep(model, steps=2), "change point") == pytest.approx(expected, abs=1e-8)
        assert places(lw.simulate(model, duration=2 * pi), "change point") == pytest.approx(expected - 1.24, abs=1e-8)


def test_folds_too_near_to_tell_apart_have_one_event_between_them():
    model = parallelograms(np.array([0.3, 0.3 + 1e-7]), np.array([0.1, 0.12]), is_chain=True)
    expected = 0.3 + 0.5e-7 + np.array([pi, 2 * pi])
    assert places(lw.sweep(model, steps=2), "change point") == pytest.approx(expected, abs=0.5e-7)
