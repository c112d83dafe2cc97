"""Limits, change points, forces with no bound, and forces that rigid-body statics leaves open."""

import numpy as np
import pytest
from numpy import cos, pi, sin
from scipy.special import ellipj, ellipkinc
from support.closed_forms import assert_close, crank_pin, elbow, fixed, path_of, xy
from support.examples import example

import linkwright as lw


def places(motion, kind):
    return [event["at"] for event in motion.events if event["kind"] == kind]


def four_bar(a, b, c, d, angle=1.0, side=1, **more):
    A = crank_pin(a, [angle], 1.0)
    return lw.Model(
        points={"O": [0, 0], "Q": [d, 0], "A": xy(A[0, 0]), "B": xy(elbow(A, b, fixed(d, [0]), c, side)[0, 0])},
        bodies={
            "ground": {"points": ["O", "Q"]},
            "crank": {"points": ["O", "A"], "length": a},
            "coupler": {"points": ["A", "B"], "length": b},
            "rocker": {"points": ["Q", "B"], "length": c},
        },
        **({"drives": {"motor": {"on": "crank.angle", "speed": "1 rad/s"}}} | more),
    )


def test_a_sweep_runs_from_limit_to_limit_where_speeds_have_no_bound():
    motion, limit = lw.sweep(example("triple_rocker"), steps=4), np.arccos((9 + 16 - 4.5**2) / 24)
    assert_close(motion["crank.angle"], np.linspace(-limit, limit, 5), 1e-12)
    assert_close(places(motion, "limit"), [-limit, limit], 1e-12)
    A = 3 * np.exp(1j * np.array([-limit, limit]))
    assert_close(path_of(motion, "B")[0, [0, -1]], A + (4 - A) * 2 / 4.5)
    assert np.isnan(motion["rocker.omega"]).tolist() == [True, False, False, False, True]
    assert_close(motion["A.vx"], -3 * sin(motion["crank.angle"]))
    assert motion.summary["rocker.omega"]["max"] is None and motion.summary["rocker.omega"]["min"] is None


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-8])
def test_rows_close_to_a_limit_keep_their_digits(gap):
    angles = [np.arccos((9 + 16 - 4.5**2) / 24) - gap]
    exact = elbow(crank_pin(3, angles, 1.0), 2, fixed(4, angles), 2.5, 1)
    for found, expected in zip(path_of(lw.sweep(example("triple_rocker"), at=angles), "B"), exact):
        assert_close(found, expected, max(1e-11, 1e-14 / gap))


def test_a_piston_drives_its_crank_between_the_dead_centres():
    keys = example("slider_crank").to_dict() | {"drives": {"ram": {"on": "slide.travel"}}}
    assert lw.check(lw.Model(**keys)).range["ram"] == pytest.approx(np.sqrt([0.15**2 - 4e-4, 0.25**2 - 4e-4]), 1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_a_parallelogram_stays_one_through_its_change_points(seed):
    rng = np.random.default_rng(seed)
    a, d = rng.uniform(0.2, 5, 2) * 10 ** rng.uniform(-5, 3)
    start = rng.uniform(0.1, 3)
    motion = lw.sweep(four_bar(a, d, a, d, start), at=[start, pi, pi + 1e-7, 2 * pi, 8, -4])
    assert_close(path_of(motion, "B"), crank_pin(a, motion["crank.angle"], 1.0) + fixed(d, range(6)), 1e-8)
    assert_close(places(motion, "change point"), [-pi, 0, pi, 2 * pi], 1e-9)


def test_a_crossed_parallelogram_stays_crossed():
    motion = lw.sweep(four_bar(1, 3, 1, 3, side=-1), steps=16)
    A = np.exp(1j * motion["crank.angle"])
    assert_close(path_of(motion, "B")[0], A + 3 * (3 - A) / np.conj(3 - A))  # mirrored in the diagonal AQ
    assert_close(places(motion, "change point"), [pi, 2 * pi])


def test_a_kite_needs_two_turns_for_its_cycle():
    motion = lw.sweep(four_bar(1, 2, 2, 1), steps=14)
    half = motion["crank.angle"] / 2
    assert half[-1] - half[0] == pytest.approx(2 * pi)
    assert_close(path_of(motion, "B")[0], np.exp(1j * half) * (cos(half) + np.sqrt(4 - sin(half) ** 2)))


def test_an_isosceles_slider_crank_passes_its_pivot():
    model = lw.Model.from_toml("""
        points = { O = [0, 0], A = [0.8, 0.6], B = [1.6, 0] }
        bodies.ground.points = ["O"]
        bodies.crank = { points = ["O", "A"], length = 1 }
        bodies.rod = { points = ["A", "B"], length = 1 }
        joints.guide = { type = "slot", bodies = ["ground", "rod"], through = "O", axis = [1, 0], at = "B" }
        drives.motor = { on = "crank.angle", speed = "1 rad/s" }
    """)
    motion = lw.sweep(model, start=0, stop=2 * pi, steps=8)
    assert_close(motion["B.ax"], -2 * cos(motion["crank.angle"]))
    assert_close(places(motion, "change point"), [pi / 2, 3 * pi / 2])


@pytest.mark.parametrize("misfit", [1e-3, 1e-6, 1e-9, 1e-12])
def test_a_near_parallelogram_turns_sharply_or_locks(misfit):
    angles = np.array([2.0, 4.0, 6.0, 7.0])
    motion = lw.sweep(four_bar(1, 3, 1 + misfit, 3), at=angles)
    assert_close(path_of(motion, "B")[0], elbow(crank_pin(1, angles, 1.0), 3, fixed(3, angles), 1 + misfit, 1)[0])
    assert motion.events == []
    result = lw.check(four_bar(1, 3, 1 - misfit, 3))
    low, high = 2 * np.arcsin(np.sqrt(misfit * np.array([4 + misfit, 8 - misfit]) / 12))
    assert_close(result.range["motor"], [low, pi - high], 1e-15 / np.sqrt(misfit) + 1e-12)
    assert "parallelogram" in " ".join(result.notes)


def double_four_bar_angle(speed, t):
    """The cranks obey one pendulum's equation, 3 phi'' = -3.5 g sin(phi), and start over the top."""
    fastest = np.sqrt(speed**2 + 4 * 3.5 * 9.81 / 3)
    m = 1 - (speed / fastest) ** 2
    return 1.5 * pi - 2 * ellipj(fastest * t / 2 + ellipkinc(pi / 2, m), m)[3]


@pytest.mark.parametrize("tolerance", [1e-8, 1e-10, 1e-12, 1e-14])
def test_the_double_four_bar_never_leaves_its_branch(tolerance):
    model, rng = example("double_four_bar"), np.random.default_rng(round(-np.log10(tolerance)))
    for speed in rng.uniform(0.2, 6, 50):
        run = lw.simulate(model.with_parameters(v0=speed), duration=10, steps=10, tolerance=tolerance)
        heights = run.arrays(["B0.y", "B1.y", "B2.y"])
        assert_close(heights, [sin(double_four_bar_angle(speed, run["t"]))] * 3, max(5e3 * tolerance, 1e-9))


def test_change_points_in_time_are_found_to_full_precision():
    run = lw.simulate(example("double_four_bar"), duration=3)
    assert_close(double_four_bar_angle(1.0, np.array(places(run, "change point"))), [0, -pi, -2 * pi])
    assert run.summary["top1.tension"]["max"] is None and run.summary["top1.tension"]["min"] is None
    assert run.summary["B0.y"]["min"] == pytest.approx(-1)


def test_a_force_with_a_pole_has_no_peak():
    motion = lw.sweep(example("press"), start="180 deg", stop="300 deg", steps=4)
    assert np.isnan(motion["work.magnitude"]).tolist() == [False, False, False, True, False]
    assert set(motion.summary["work.magnitude"].values()) == {None}
    assert_close([event["at"] for event in motion.events], [1.5 * pi])


def test_a_large_force_near_a_pole_is_still_a_number():
    summary = lw.sweep(example("press"), start="180 deg", stop="269.99 deg").summary["work.magnitude"]
    gap = np.radians(0.01)
    assert summary["max"] == pytest.approx(50 / (0.04 * sin(gap) * (1 + cos(gap) / np.sqrt(16 - sin(gap) ** 2))))


def test_a_torque_on_a_parallelograms_rocker_has_a_pole_in_the_coupler_alone():
    motion = lw.sweep(four_bar(1, 3, 1, 3, loads={"brake": {"body": "rocker", "torque": -2}}), at=[1, 3, pi, 4])
    assert_close(motion["coupler.tension"][[0, 1, 3]], 2 / sin([1, 3, 4]))
    assert np.isnan(motion["coupler.tension"][2])
    assert_close(motion["motor.effort"], 2)


def test_redundant_cranks_leave_their_pins_open_but_not_the_torque():
    model = example("three_cranks")
    result, motion = lw.check(model), lw.sweep(model, steps=9)
    assert (result.mobility, result.redundant) == (1, 1)
    assert set(result.redundant_parts) == {"first", "second", "third", "rod"}
    assert_close(motion["motor.effort"], 20 * 9.81 * 0.5 * cos(motion["first.angle"]))
    assert np.isnan(motion["rod.A2.fy"]).all()
    assert "rod.A2.fy" in motion.undetermined["columns"]
    assert "more than once" in motion.undetermined["reason"]


def test_a_beam_on_two_pins_is_open_only_along_its_length():
    model = lw.Model.from_toml("""
        points = { A = [0, 0], B = [4, 0], P = [1, 0], Q = [1, 3], T = [2, 3] }
        bodies = { ground.points = ["A", "B"], beam.points = ["A", "B", "P"] }
        loads.weight = { at = "P", force = [0, -8] }
    """)
    motion = lw.sweep(model)
    assert_close([motion["beam.A.fy"], motion["beam.B.fy"]], [[6], [2]])
    assert np.isnan([motion["beam.A.fx"], motion["beam.A.f"]]).all()
    assert_close(motion["beam.A.fx + beam.B.fx"], 0)


def test_mobility_is_that_of_finite_motion():
    taut = lw.Model.from_toml("""
        points = { A = [0, 0], B = [1, 0], C = [3, 0] }
        bodies = { ground.points = ["A", "C"], left.points = ["A", "B"], right.points = ["B", "C"] }
    """)
    flat = lw.Model.from_toml("""
        points = { O = [0, 0], Q = [3, 0], A = [1, 0], B = [4, 0] }
        bodies = { ground.points = ["O", "Q"], a.points = ["O", "A"], b.points = ["A", "B"], c.points = ["Q", "B"] }
    """)
    assert (lw.check(taut).mobility, lw.check(flat).mobility) == (0, 1)
    assert "wobble" in lw.check(taut).notes[0]


def test_a_start_at_a_change_point_keeps_the_sketched_branch():
    motion = lw.sweep(four_bar(1, 3, 1, 3, start={"crank.angle": 0}), steps=6)
    assert_close(motion["coupler.angle"], 0)


PISTON_DRIVES = """
points = { O = [0, 0], A = [0, 0.05], B = [0.2, 0] }
joints.bore = { type = "prismatic", bodies = ["ground", "piston"], through = "O", axis = [1, 0], at = "B" }
loads.work = { body = "crank", torque = 3 }
drives.ram = { on = "B.x", speed = SPEED }
[bodies]
ground = { points = ["O"] }
crank = { points = ["O", "A"], length = 0.05 }
rod = { points = ["A", "B"], length = 0.2 }
piston = { points = ["B"], mass = 2 }
"""


@pytest.mark.parametrize("speed", ["300", "30", "1", "0.01"])
@pytest.mark.parametrize("together", [False, True])
def test_a_pole_is_found_where_only_massless_links_race_toward_a_limit(speed, together):
    motion = lw.sweep(lw.Model.from_toml(PISTON_DRIVES.replace("SPEED", speed)))
    summary = dict(motion.summary.items()) if together else motion.summary
    angle = np.linspace(1.2, 1.5, 300_001)
    lever = 0.05 * sin(angle) * (1 + 0.05 * cos(angle) / np.sqrt(0.2**2 - (0.05 * sin(angle)) ** 2))
    for name, least in (("ram.effort", 3 / lever.max()), ("crank.O.f", 3 / 0.05)):
        assert summary[name]["min"] == pytest.approx(least, rel=1e-10)
        assert (summary[name]["max"], summary[name]["rms"]) == (None, None)
    across = summary["bore.f"]  # the torque over the piston's distance
    assert (across["min"], across["max"]) == pytest.approx((3 / 0.25, 3 / 0.15), rel=1e-8)


def test_a_strong_pole_does_not_hide_a_weak_one():
    motion = lw.sweep(four_bar(1, 4, 3, 4), start=0, stop=3)
    found = motion.summary["1/(crank.angle - 1[rad])^4 + 1e-3/(crank.angle - 2[rad])"]
    assert (found["min"], found["max"]) == (None, None)


def test_a_toggle_that_cannot_balance_its_load_gives_no_force():
    toggle = """
    points = { O = [0, 0], K = [0.3, -0.95], S = [0, -1.9] }
    joints.guide = { type = "prismatic", bodies = ["ground", "ram"], through = "O", axis = [0, -1], at = "S" }
    drives.hand = { on = "K.x", effort = -100 }
    loads.work = { at = "S", direction = [0, 1], solve = true }
    [bodies]
    ground = { points = ["O"] }
    upper = { points = ["O", "K"], length = 1 }
    lower = { points = ["K", "S"], length = 1 }
    ram = { points = ["S"] }
    """
    straight, bent = lw.sweep(lw.Model.from_toml(toggle), at=[0, 0.1])["guide.fx"]
    assert np.isnan(straight) and bent == pytest.approx(50)


DOOR = """
gravity = [0, 0, -10]
points = { A = [0, 0, 0], B = [0, 0, 2], C = [1, 0, 1] }
bodies.ground.points = ["A", "B"]
bodies.door = { points = ["A", "B", "C"], mass = 10, center = [0.5, 0, 1], inertia = [1, 2, 1] }
joints.hinge = { type = "revolute", bodies = ["ground", "door"], at = "A", axis = [0, 0, 1] }
"""
OPENED = DOOR + 'drives.hand = { on = "hinge.angle", speed = "1 rad/s" }\n'


@pytest.mark.parametrize(
    "text", ["abs(door.A.fz) + abs(door.B.fz)", "sign(door.A.fz)", "min(door.A.fz, door.B.fz)", "max(door.A.fz, 1e4)"]
)
def test_a_kink_does_not_hide_that_a_reaction_is_open(text):
    motion = lw.sweep(lw.Model.from_toml(OPENED), steps=3)
    assert np.isnan(motion[text]).all() and motion.summary[text]["max"] is None
    assert motion["abs(door.A.fz + door.B.fz)"] == pytest.approx([100] * 4)


def test_a_load_that_reads_an_open_reaction_is_undetermined():
    def rubbed(text, thrust):
        return lw.Model.from_toml(
            text + f'loads.rub = {{ on = "hinge.angle", effort = "-0.01*{thrust}*sign(hinge.omega)" }}'
        )

    assert np.isnan(lw.sweep(rubbed(OPENED, "abs(door.A.fz)"), steps=3)["hand.effort"]).all()
    assert lw.sweep(rubbed(OPENED, "abs(door.A.fz + door.B.fz)"), steps=3)["hand.effort"] == pytest.approx([1] * 4)
    with pytest.raises(lw.AnalysisError, match="force of rub depends on a reaction"):
        lw.simulate(rubbed(DOOR, "door.A.fz"), duration=1)


def test_a_slider_that_runs_off_to_infinity_ends_the_range():
    model = lw.Model.from_toml("""
    points = { O = [0, 0], A = [0.15, 0.5], P = [0.3, 1] }
    bodies = { ground.points = ["O"], arm.points = ["O", "A"], block.points = ["P"] }
    joints.slot = { type = "slot", bodies = ["arm", "block"], through = "O", axis = ["O", "A"], at = "P" }
    joints.rail = { type = "prismatic", bodies = ["ground", "block"], through = [0, 1], axis = [1, 0], at = "P" }
    drives.motor = { on = "arm.angle", speed = "1 rad/s" }
    """)
    assert lw.check(model).range["motor"] == pytest.approx([0, pi], abs=1e-7)
    assert lw.sweep(model, at=0.001)["P.x"] == pytest.approx(1 / np.tan(0.001))
    for asked in ({}, {"at": "200 deg"}):
        with pytest.raises(lw.AnalysisError, match="nears 180 deg, block would run off to infinity"):
            lw.sweep(model, **asked)
