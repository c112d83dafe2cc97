"""A box on three, four or six rough feet: it rests, breaks away, slides, spins, tips and stops."""

# ruff: noqa: E501 (a joint in TOML is one line)

import math
import re

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.optimize import minimize

import linkwright as lw
from linkwright.solver.dynamics.integrate import Run

G, MASS, MU, INERTIA = 9.81, 10, 0.3, 0.2
LIMIT = MU * MASS * G
THREE = [(0.2, 0), (-0.1, 0.15), (-0.1, -0.15)]  # their centroid is under the centre of mass
FOUR = [(-0.2, -0.15), (0.2, -0.15), (0.2, 0.15), (-0.2, 0.15)]
SIX = [*FOUR, (0, -0.15), (0, 0.15)]
EVERY = pytest.mark.parametrize("feet", [THREE, FOUR, SIX], ids=["three", "four", "six"])


def box(feet, more="", height=0.1, gravity=(0, 0, -G), mus=None, bounce=0):
    lines = [f"gravity = {list(gravity)}", f"points.G = [0, 0, {height}]", f"points.H = [0, 0.1, {height}]"]
    for i, ((x, y), mu) in enumerate(zip(feet, mus or [MU] * len(feet))):
        lines.append(f"points.F{i} = [{x}, {y}, 0]")
        lines.append(
            f'joints.foot{i} = {{ type = "contact", bodies = ["ground", "box"], through = [0, 0, 0], '
            f'normal = [0, 0, 1], at = "F{i}", friction = {mu}, restitution = {bounce} }}'
        )
    points = [*(f"F{i}" for i in range(len(feet))), "G", "H"]
    lines.append(f'bodies.box = {{ points = {points}, mass = {MASS}, center = "G", inertia = [0.1, 0.15, {INERTIA}] }}')
    return lw.Model.from_toml("\n".join([*lines, more]))


def push(x, y=0, at="G"):
    return f'loads.push = {{ at = "{at}", force = ["{x}", "{y}", 0] }}\n'


def moving(vx=0, vy=0, spin=0):
    return f'start = {{ "G.vx" = {vx}, "G.vy" = {vy}, "box.wz" = "{spin} rad/s" }}\n'


def times_of(motion, kind):
    return [event["at"] for event in motion.events if event["kind"] == kind]


def total(feet, quantity):
    return " + ".join(f"foot{i}.{quantity}" for i in range(len(feet)))


@pytest.mark.slow
@EVERY
def test_it_breaks_away_when_the_push_reaches_the_friction_of_its_whole_weight(feet):
    run, loose = lw.simulate(box(feet, push("12*t", "16*t")), at=[1.4, 2]), LIMIT / 20
    assert times_of(run, "slip") == approx([loose] * len(feet), abs=1e-7)
    assert len(run.events) == len(feet)
    travel = np.array([0, 20 / MASS * (2 - loose) ** 3 / 6])
    assert (run["G.x"], run["G.y"]) == (approx(0.6 * travel, abs=1e-7), approx(0.8 * travel, abs=1e-7))
    assert run[total(feet, "normal")] == approx(MASS * G)
    assert run[total(feet, "fx")] == approx([-12 * 1.4, -0.6 * LIMIT])


@pytest.mark.slow
def test_no_one_foot_is_given_a_force_as_four_begin_to_slide():
    times = LIMIT / 20 + np.geomspace(1e-5, 0.3, 200)
    run = lw.simulate(box(FOUR, push("12*t", "16*t")), at=times)
    assert np.isnan(run["foot0.normal"]).all() and run.summary["foot0.normal"]["max"] is None
    assert run[total(FOUR, "fy")] == approx(-0.8 * LIMIT, rel=1e-5)
    assert run.accuracy["energy"] < 1e-8


@EVERY
def test_it_slides_to_a_stop_and_stays_there(feet):
    run = lw.simulate(box(feet, moving(1.2, -0.5)), at=[0.2, 5])
    assert times_of(run, "stick") == approx([1.3 / (MU * G)] * len(feet), abs=1e-6)
    assert run["G.x"][1] == approx(1.2 * 1.3 / (2 * MU * G), abs=1e-8)
    assert run["G.vx"] == approx([1.2 * (1 - 0.2 * MU * G / 1.3), 0], abs=1e-9)
    assert np.isnan(run["foot0.normal"]).all() == (len(feet) > 3)


@EVERY
@pytest.mark.parametrize("slope", [0.29, 0.31])
def test_it_slides_down_a_slope_that_is_steeper_than_the_friction_angle(feet, slope):
    down = G / math.hypot(1, slope)
    run = lw.simulate(box(feet, gravity=(0.8 * slope * down, 0.6 * slope * down, -down)), at=[0, 2])
    assert run["G.ax"] == approx(0.8 * max(0, slope - MU) * down, abs=1e-7)
    assert run["G.y"][1] == approx(2 * 0.6 * max(0, slope - MU) * down, abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("feet", [THREE, FOUR], ids=["three", "four"])
def test_it_is_shaken_to_and_fro_like_a_block_on_a_rail(feet):
    block = f"""
    gravity = [0, {-G}]
    points.G = [0, 0]
    bodies.block = {{ points = ["G"], mass = {MASS} }}
    joints.rail = {{ type = "prismatic", bodies = ["ground", "block"], through = [0, 0], axis = [1, 0], at = "G", friction = {MU} }}
    loads.push = {{ at = "G", force = ["40*sin(5*t)", 0] }}
    """
    expected = lw.simulate(lw.Model.from_toml(block), duration=1.3, steps=13)["G.x"]
    assert lw.simulate(box(feet, push("40*sin(5*t)")), duration=1.3, steps=13)["G.x"] == approx(expected, abs=1e-7)


@pytest.mark.slow
def test_a_push_that_only_just_passes_the_limit_is_not_missed():
    run = lw.simulate(box(FOUR, push(f"{LIMIT * 1.001}*sin(t)")), at=[3])
    assert times_of(run, "slip") == approx([math.asin(1 / 1.001)] * 4, abs=1e-6)


def test_spinning_about_its_centre_it_slows_alike_however_four_feet_share_its_weight():
    run, slowing = lw.simulate(box(FOUR, moving(spin=10)), at=[0.1, 1]), LIMIT * 0.25 / INERTIA
    assert run["box.wz"] == approx([10 - 0.1 * slowing, 0], abs=1e-8)
    assert times_of(run, "stick") == approx([10 / slowing] * 4, abs=1e-6)


def friction_on(feet, vx, vy, spin, angle=0.0):
    """The force and moment of three feet that carry a third of the weight each."""
    arms = np.array([complex(*foot) for foot in feet]) * np.exp(1j * angle)
    slips = vx + 1j * vy + 1j * spin * arms
    forces = -LIMIT / 3 * slips / abs(slips)
    return np.array([forces.sum().real, forces.sum().imag, (arms.conj() * forces).sum().imag])


def test_on_three_feet_it_slides_and_spins_as_newton_and_euler_say():
    def rates(_, y):
        return [*y[3:], *friction_on(THREE, *y[3:], y[2]) / [MASS, MASS, INERTIA]]

    expected = solve_ivp(rates, (0, 0.4), [0, 0, 0, 2, 0, 6], rtol=1e-11, atol=1e-12).y[:, -1]
    run = lw.simulate(box(THREE, moving(2, 0, 6), height=0), at=[0.4, 3])
    assert [run[key][0] for key in ("G.x", "G.y", "G.vx", "G.vy", "box.wz")] == approx(expected[[0, 1, 3, 4, 5]])
    assert len(times_of(run, "stick")) == 3 and run["G.vx"][1] == approx(0, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("at", [(0, 0.1), (0, 0.6)], ids=["all slide", "it turns about a foot"])
def test_pushed_off_centre_it_breaks_away_at_the_limit_load(at):
    """That is the least, over all centres of turning, of friction's moment over the push's arm."""

    def load(centre):
        return LIMIT / 3 * sum(math.dist(centre, foot) for foot in THREE) / abs(at[1] - centre[1])

    least = minimize(load, [-0.05, -0.2], method="Nelder-Mead", options={"xatol": 1e-11, "fatol": 1e-12}).fun
    more = push("10*t") + f'loads.twist = {{ body = "box", torque = [0, 0, "{-10 * at[1]}*t"] }}'
    run = lw.simulate(box(THREE, more, height=0), at=[least / 10 + 0.05])
    assert times_of(run, "slip")[0] == approx(least / 10, abs=1e-6)
    assert run["box.wz"][0] < 0 and run.accuracy["energy"] < 1e-6


def test_a_tall_box_tips_over_its_front_feet_before_it_slides():
    run = lw.simulate(box(FOUR, push("10*t"), height=1, mus=[0.8] * 4), at=[MASS * G * 0.02 + 0.01])
    assert {(event["kind"], event["name"]) for event in run.events} == {("lift-off", "foot0"), ("lift-off", "foot3")}
    assert times_of(run, "lift-off") == approx([MASS * G * 0.02] * 2, abs=1e-7)
    assert run["box.wy"] == approx(10 * 0.01**2 / 2 / (0.15 + MASS * 1.04), rel=1e-3)
    assert run["F1.x"] == approx(0.2, abs=1e-12)


def test_dropped_flat_it_loses_the_friction_of_its_weight_since_the_start():
    thrown = 'start = { "F0.z" = 0.05, "F1.z" = 0.05, "F2.z" = 0.05, "G.vx" = 2 }'
    assert lw.simulate(box(FOUR, thrown), at=[0.3])["G.vx"] == approx(2 - MU * G * 0.3)


def test_a_light_push_off_centre_leaves_four_feet_at_rest():
    assert lw.simulate(box(FOUR, push(15, at="H")), at=[2])["G.x"] == approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("more", "mus"),
    [(push(40, at="H"), None), (moving(1, 0, 5), None), (moving(1), [0.2, 0.4, 0.2, 0.4])],
    ids=["pushed off centre", "sliding and spinning", "unlike feet"],
)
def test_a_motion_that_depends_on_the_share_is_refused(more, mus):
    with pytest.raises(lw.AnalysisError, match="depends on how foot0, foot1, foot2 and foot3 share the load"):
        lw.simulate(box(FOUR, more, mus=mus), duration=1)


def test_the_motion_is_given_until_the_share_first_matters():
    """Whichever diagonal carries the box, it holds at least until the smoother one would slide."""
    with pytest.raises(lw.AnalysisError, match="share the load") as caught:
        lw.simulate(box(FOUR, push("10*t"), height=0, mus=[0.2, 0.4, 0.2, 0.4]), duration=5, steps=50)
    assert float(re.search(r"t = (\S+) s", str(caught.value))[1]) == approx(0.2 * MASS * G / 10, abs=1e-4)
    assert caught.value.motion["G.x"] == approx([0] * 20, abs=1e-12)


@pytest.mark.slow
def test_a_share_that_matters_for_only_a_moment_is_refused():
    """The push passes the friction of the smoother diagonal, and stays below that of any even share."""
    limit, peak = 0.2 * MASS * G, 0.21 * MASS * G
    for mus in ([0.2, 0.4, 0.2, 0.4], [0.4, 0.2, 0.4, 0.2]):
        with pytest.raises(lw.AnalysisError, match="share the load") as caught:
            lw.simulate(box(FOUR, push(f"{peak}*exp(-(100*(t - 2.5))^2)"), height=0, mus=mus), duration=5)
        when = float(re.search(r"t = (\S+) s", str(caught.value))[1])
        assert when == approx(2.5 - math.sqrt(math.log(peak / limit)) / 100, abs=1e-4)


def test_sliding_friction_that_feels_the_open_share_of_a_stuck_hinge_is_refused():
    """Three supports keep the hinge still, so its torque is open, and with it the load on the one rough foot."""
    text = """
    gravity = [0, -9.81]
    points = { A = [0, 0], K = [0.5, 0.1], B = [1, 0] }
    bodies = { left = { points = ["A", "K"], mass = 1 }, right = { points = ["K", "B"], mass = 1 } }
    joints.hinge = { type = "revolute", bodies = ["left", "right"], at = "K", radius = 0.03, friction = 0.3 }
    joints.foot = { type = "contact", bodies = ["ground", "right"], through = [0, 0], normal = [0, 1], at = "B", friction = 0.5 }
    stops = { heel = { on = "A.y", min = 0 }, knee = { on = "K.y", min = 0.1 } }
    start = { "A.vx" = 1, "K.vx" = 1, "B.vx" = 1 }
    """
    with pytest.raises(lw.AnalysisError, match=r"depends on how .* share the load"):
        lw.simulate(lw.Model.from_toml(text), duration=0.2)


def test_an_open_share_of_a_stuck_hinge_does_not_matter_if_all_supports_are_as_rough():
    text = """
    gravity = [0, -9.81]
    points = { A = [0, 0], K = [0.4, 0.1], B = [1, 0] }
    bodies = { left = { points = ["A", "K"], mass = 1 }, right = { points = ["K", "B"], mass = 2 } }
    joints.hinge = { type = "revolute", bodies = ["left", "right"], at = "K", radius = 0.03, friction = 0.3 }
    start = { "A.vx" = 1, "K.vx" = 1, "B.vx" = 1 }
    """
    for point, body, y in (("A", "left", 0), ("K", "left", 0.1), ("B", "right", 0)):
        text += f'joints.at{point} = {{ type = "contact", bodies = ["ground", "{body}"], through = [0, {y}], normal = [0, 1], at = "{point}", friction = 0.2 }}\n'
    assert lw.simulate(lw.Model.from_toml(text), at=[0.3])["K.vx"] == approx(1 - 0.2 * G * 0.3)


def stool(count, more):
    """Its feet are on a circle of radius 0.4, to five decimals."""
    angles = math.radians(13) + math.tau * np.arange(count) / count
    return box([(round(0.4 * math.cos(a), 5), round(0.4 * math.sin(a), 5)) for a in angles], more, height=0.3)


@pytest.mark.slow
@pytest.mark.parametrize("count", [4, 5, 6])
def test_a_round_stool_turns_once_a_growing_torque_passes_its_friction(count):
    run = lw.simulate(stool(count, 'loads.twist = { body = "box", torque = [0, 0, "16*t"] }'), at=[2])
    assert run["box.wz"] == approx(16 / INERTIA * (2 - 0.4 * LIMIT / 16) ** 2 / 2, rel=1e-4)


@pytest.mark.parametrize("count", [5, 6])
def test_a_round_stool_spins_to_a_stop(count):
    run = lw.simulate(stool(count, moving(spin=5)), duration=0.2)
    assert times_of(run, "stick") == approx([5 * INERTIA / (LIMIT * 0.4)] * count, rel=1e-4)


@pytest.mark.slow
def test_the_work_of_friction_is_known_while_the_slip_is_finding_its_direction():
    run = lw.simulate(box(FOUR, push("-60*t", "-64*t"), height=0, gravity=(2.12, 0, -G)), at=[0.6])
    assert run.accuracy["energy"] < 1e-8


@pytest.mark.slow
def test_it_breaks_away_under_a_push_that_takes_most_of_an_hour_to_grow(monkeypatch):
    """Its tiny slip swerves in 1e-8 s, so it needs implicit steps, and those must settle the guards on that slip."""
    chunks, checked = [], Run.checked
    monkeypatch.setattr(Run, "checked", lambda run, steps, status: chunks.append(steps) or checked(run, steps, status))
    run = lw.simulate(box(FOUR, push("0.01*t")), at=[3000])
    assert run["G.x"] == approx(0.001 * (3000 - 100 * LIMIT) ** 3 / 6)
    assert 0 < sum(len(steps.table) for steps in chunks) < 5000


@pytest.mark.slow
def test_a_tall_box_that_is_tipped_rocks_back_to_where_it_stood():
    run = lw.simulate(box(FOUR, push("40*(1 - ramp(t, 0.1, 0.12))"), height=0.8, mus=[0.8] * 4), at=[3])
    assert (run["G.x"][0], run["G.z"][0], run["G.vx"][0]) == approx((0, 0.8, 0), abs=1e-9)
    assert run.accuracy["energy"] < 1e-8
