"""Equilibria, and the modes about them, against closed forms."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw

g = 9.81


def pendulum(degrees, extra="", length=2):
    """A uniform rod of 3 kg, at an angle from the downward vertical."""
    x, y = length * math.sin(math.radians(degrees)), -length * math.cos(math.radians(degrees))
    return lw.Model.from_toml(f"""
        gravity = [0, -9.81]
        points = {{ O = [0, 0], P = [{x}, {y}] }}
        bodies = {{ ground.points = ["O"], rod = {{ points = ["O", "P"], mass = 3 }} }}
        {extra}""")


def omegas(result):
    return [math.tau * f for f in result.frequencies]


def test_a_damped_oscillator():
    result = lw.modes(example("oscillator"))
    (mode,) = result.modes
    assert result.pose["P.x"] == pytest.approx(0.5, abs=1e-14)
    assert mode.eigenvalue == pytest.approx(complex(-0.25, math.sqrt(25 - 0.25**2)), rel=1e-13)
    assert (mode.frequency, mode.damping_ratio) == pytest.approx((5 / math.tau, 0.05), rel=1e-13)
    assert (result.about, result.stability, result.zeros) == ("equilibrium", "stable", 0)


def test_critical_and_very_heavy_damping():
    critical = lw.modes(lw.example("oscillator", c="20 N*s/m"))
    assert np.array(critical.eigenvalues) == pytest.approx(np.array([[-5, 0], [-5, 0]]), abs=1e-6)
    assert critical.frequencies == []
    heavy = lw.modes(lw.example("oscillator", m="1 g", k="10 kN/m", c="200 kN*s/m"))
    assert [mode.eigenvalue for mode in heavy.modes] == pytest.approx([-0.05, -2e8], rel=1e-6)


@pytest.mark.parametrize("length", [1e-4, 2, 500])
@pytest.mark.parametrize("degrees", [0, 30, 90, -90])
def test_a_pendulum_hangs(degrees, length):
    result = lw.modes(pendulum(degrees, length=length))
    assert result.pose["P.y"] == pytest.approx(-length)
    assert result.pose["rod.O.fy"] == pytest.approx(3 * g)
    assert omegas(result) == pytest.approx([math.sqrt(1.5 * g / length)], rel=1e-12)
    assert result.stability == "neutral"


@pytest.mark.parametrize("degrees", [180, 160])
def test_the_nearest_equilibrium_may_be_unstable(degrees):
    result = lw.modes(pendulum(degrees))
    assert [mode.eigenvalue for mode in result.modes] == pytest.approx(math.sqrt(0.75 * g) * np.array([1, -1]))
    assert (result.stability, result.frequencies) == ("unstable", [])


def test_a_double_pendulums_shapes():
    model = lw.Model(
        gravity=[0, -g],
        points={"O": [0, 0], "A": [0.6, -0.8], "B": [0.6, -1.8]},
        bodies={"ground": {"points": ["O"]}, "upper": {"points": ["O", "A"]}, "lower": {"points": ["A", "B"]}},
        masses={"A": 1, "B": 1},
    )
    result, root = lw.modes(model), math.sqrt(2)
    assert omegas(result) == pytest.approx([math.sqrt(g * (2 - root)), math.sqrt(g * (2 + root))], rel=1e-12)
    assert [m.shape["lower.angle"] / m.shape["upper.angle"] for m in result.modes] == pytest.approx([root, -root])

    system, states = result.workspace.system, result.states(1, frames=8, amplitude=0.01)
    names = ["upper.angle", "lower.angle", "distance(A, B)"]
    keys = [system.quantities.resolve(model.measure(name).value) for name in names]
    upper, lower, length = np.array([result.workspace.evaluate(keys, state) for state in states]).T
    assert length == pytest.approx(1, abs=1e-12)
    assert np.ptp(upper) > 0.005
    assert lower + math.pi / 2 == pytest.approx(-root * (upper + math.pi / 2), abs=1e-4)


def test_a_quarter_cars_sag_and_frequencies():
    result = lw.modes(example("quarter_car"))
    assert result.pose["sag"] == pytest.approx(300 * g / 20e3 + 340 * g / 200e3, rel=1e-12)
    assert result.pose["strut.effort"] == pytest.approx(300 * g)
    roots = np.roots(
        np.polysub(np.polymul([300, 1500, 20e3], [40, 1500, 220e3]), np.polymul([1500, 20e3], [1500, 20e3]))
    )
    assert [mode.eigenvalue for mode in result.modes] == pytest.approx(sorted(roots[roots.imag > 0], key=abs))


def test_an_overloaded_car_rests_on_its_bump_stop():
    result = lw.modes(lw.example("quarter_car", sprung="800 kg"))
    assert result.pose["bump.effort"] == pytest.approx(800 * g - 20e3 * 0.25)
    assert omegas(result) == pytest.approx([math.sqrt(200e3 / 840)])
    assert "rests on bump" in result.notes[0]


def test_a_stop_that_is_met_on_the_way_lets_go():
    model = lw.Model(
        points={"P": [0, 0]},
        bodies={"ball": {"points": ["P"], "mass": 1}},
        springs={"x": {"on": "P.x", "stiffness": 100, "free": 1}, "y": {"on": "P.y", "stiffness": 1, "free": 1}},
        stops={"hill": {"on": "P.y - P.x^2 + 0.3*sin(3*P.x)*P.x", "min": -0.02}},
    )
    result = lw.modes(model)
    assert (result.pose["P.x"], result.pose["P.y"]) == pytest.approx((1, 1))
    assert omegas(result) == pytest.approx([1, 10])


def test_a_swing_arms_sag_and_leverage():
    model = pendulum(
        90, 'springs.coil = { on = "P.y", stiffness = 100, free = 0 }\noutputs.lever = "rate(P.y, rod.angle)"'
    )
    result, drop = lw.modes(model), 1.5 * g / 100
    reach = math.sqrt(4 - drop**2)
    assert (result.pose["P.y"], result.pose["lever"]) == pytest.approx((-drop, reach), rel=1e-12)
    assert omegas(result) == pytest.approx([math.sqrt(100 * reach**2 / 4)], rel=1e-12)


def test_a_plank_on_three_cranks_has_redundant_constraints():
    keys = example("three_cranks").to_dict()
    keys["points"] |= {f"A{i + 1}": [2 * i + 0.3, -0.4] for i in range(3)}
    result = lw.modes(lw.Model(**keys | {"drives": None}))
    assert omegas(result) == pytest.approx([math.sqrt(g / 0.5)], rel=1e-12)
    assert math.isnan(result.pose["second.tension"])
    assert result.to_dict()["pose"]["second.tension"] is None


def test_a_closed_loop_swings_as_a_run_does():
    keys = example("falling_rocker").to_dict()
    result = lw.modes(lw.Model(**keys | {"start": {"crank.angle": "-90 deg"}}))
    (omega,), rest = omegas(result), result.pose["crank.angle"]
    start = {"crank.angle": f"{rest} rad", "crank.omega": "1e-6 rad/s"}
    run = lw.simulate(lw.Model(**keys | {"start": start}), duration=5, steps=20, tolerance=1e-15)
    assert (run["crank.angle"] - rest) / 1e-6 == pytest.approx(np.sin(omega * run["t"]) / omega, abs=1e-5)


def test_a_spring_with_no_slope_at_rest_gives_no_frequency():
    ball = {"points": {"P": [0, 0]}, "bodies": {"ball": {"points": ["P"], "mass": 2}}}
    result = lw.modes(lw.Model(**ball, springs={"cubic": {"on": "P.x", "effort": "-(P.x - 1)^3"}}))
    assert (result.pose["P.x"], result.modes, result.zeros) == (pytest.approx(1), [], 4)


@pytest.mark.slow
def test_a_spring_unwinds_many_turns():
    result = lw.modes(pendulum(0, 'springs.coil = { on = "rod.angle", stiffness = 400, free = "15.25 turn" }'))
    assert result.pose["rod.angle"] == pytest.approx(15.25 * math.tau)
    assert omegas(result) == pytest.approx([math.sqrt((400 - 3 * g) / 4)])


def test_a_door_on_two_tilted_hinges():
    hinge = {"type": "revolute", "bodies": ["ground", "door"], "axis": ["A", "B"]}
    model = lw.Model(
        gravity=[g * math.sin(0.1), 0, -g * math.cos(0.1)],
        points={"A": [0, 0, 0], "B": [0, 0, 2], "G": [0.3, 0.4, 1]},
        bodies={
            "ground": {"points": ["A", "B"]},
            "door": {"points": ["A", "B", "G"], "mass": 20, "center": "G", "inertia": [7, 7, 2]},
        },
        joints={"low": hinge | {"at": "A"}, "high": hinge | {"at": "B"}},
    )
    assert omegas(lw.modes(model)) == pytest.approx(
        [math.sqrt(20 * g * math.sin(0.1) * 0.5 / (2 + 20 * 0.25))], rel=1e-12
    )


def wheel(**keys):
    tread = {"type": "rolling", "bodies": ["ground", "wheel"], "through": [0, 0], "normal": [0, 1], "at": "C"}
    body = {"points": ["C"], "mass": 4, "center": keys.pop("center", "C"), "inertia": 0.18}
    joints = {"tread": tread | {"shape": "disk", "radius": 0.3}}
    return lw.Model(points={"C": [0, 0.3]}, bodies={"wheel": body}, joints=joints, **keys)


def test_a_wheel_rolls_to_its_equilibrium_without_slipping():
    result = lw.modes(wheel(gravity=[3, -9], springs={"coil": {"on": "C.x", "stiffness": 6, "free": 0}}))
    assert (result.pose["C.x"], result.pose["wheel.angle"]) == pytest.approx((2, -2 / 0.3), rel=1e-11)
    assert np.array(result.eigenvalues) == pytest.approx(np.array([[0, 1], [0, -1]]))


def test_an_eccentric_wheel_rocks():
    result = lw.modes(wheel(gravity=[0, -g], center=[0.1, 0.3]))
    assert result.pose["C.x"] == pytest.approx(0.3 * math.pi / 2, rel=1e-11)
    assert omegas(result) == pytest.approx([math.sqrt(4 * g * 0.1 / (0.18 + 4 * 0.2**2))], rel=1e-12)


def test_a_contact_that_would_pull_counts_as_closed():
    result = lw.modes(wheel(gravity=[0, g]))
    assert result.pose["tread.normal"] == pytest.approx(-4 * g)
    assert (result.modes, result.zeros, result.stability) == ([], 2, "neutral")
    assert "tread would have to pull" in result.notes[0]


def test_a_contact_that_starts_clear_counts_as_closed():
    assert lw.modes(wheel(gravity=[0, -g], start={"C.y": 1})).pose["C.y"] == pytest.approx(0.3)


def test_gears_add_their_inertia_by_the_square_of_the_ratio():
    result = lw.modes(
        lw.Model.from_toml("""
        points = { A = [0, 0], B = [0.4, 0] }
        joints.mesh = { type = "gear", bodies = ["small", "big"], centers = ["A", "B"], teeth = [10, 30] }
        springs.shaft = { on = "big.angle", stiffness = 22, free = "1 rad" }
        [bodies]
        ground = { points = ["A", "B"] }
        small = { points = ["A"], mass = 1, center = "A", inertia = 0.1 }
        big = { points = ["B"], mass = 1, center = "B", inertia = 0.2 }
        """)
    )
    assert result.pose["small.angle"] == pytest.approx(-3, rel=1e-11)
    assert (omegas(result), result.zeros) == (pytest.approx([math.sqrt(22 / (0.2 + 0.1 * 9))]), 0)


def test_a_free_dumbbell_has_ten_exact_zeros():
    model = lw.Model(
        points={"A": [0, 0, 0], "B": [1, 0.3, 0.7]},
        bodies={"a": {"points": ["A"], "mass": 1}, "b": {"points": ["B"], "mass": 3}},
        springs={"bond": {"on": "distance(A, B)", "stiffness": 12, "free": 1}},
    )
    result = lw.modes(model)
    assert result.eigenvalues[2:] == [[0, 0]] * 10
    assert (omegas(result), result.stability) == (pytest.approx([4]), "neutral")


def test_a_soft_mode_is_kept_beside_a_stiff_one():
    model = lw.Model(
        points={"P": [0, 0]},
        bodies={"ball": {"points": ["P"], "mass": 1}},
        springs={"x": {"on": "P.x", "stiffness": 1e10, "free": 0.1}, "y": {"on": "P.y", "stiffness": 1, "free": 30}},
    )
    result = lw.modes(model)
    assert result.pose["P.y"] == pytest.approx(30)
    assert omegas(result) == pytest.approx([1, 1e5])


def test_drag_by_the_square_of_the_speed_does_not_damp_small_motions():
    result = lw.modes(pendulum(20, 'loads.air = { at = "P", force = ["-P.vx*sqrt(P.vx^2 + P.vy^2)", 0] }'))
    assert [mode.eigenvalue for mode in result.modes] == pytest.approx([1j * math.sqrt(0.75 * g)])


def test_a_follower_force_flutters_at_zieglers_load():
    """For Ziegler's column of two unit links with masses 2 and 1, the load is 7/2 - sqrt(2)."""
    model = lw.Model.from_toml("""
        parameters.P = 1
        points = { O = [0, 0], A = [1, 0], B = [2, 0] }
        bodies = { ground.points = ["O"], low.points = ["O", "A"], high.points = ["A", "B"] }
        masses = { A = 2, B = 1 }
        springs.foot = { on = "low.angle", stiffness = 1, free = 0 }
        springs.knee = { on = "high.angle - low.angle", stiffness = 1, free = 0 }
        loads.jet = { at = "B", force = ["-P", 0], frame = "high" }
        """)
    below, above = (lw.modes(model.with_parameters(P=3.5 - math.sqrt(2) + change)) for change in (-1e-6, 1e-6))
    assert (below.stability, above.stability) == ("neutral", "unstable")


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (
            'joints.pin = {type="revolute", bodies=["ground", "rod"], at="O", friction=0.3, radius=0.1}',
            "friction in pin",
        ),
        ('loads.rub = { on = "rod.angle", effort = "-sign(rod.omega)" }', "friction in rub"),
        ('loads.shake = { at = "P", force = ["sin(3*t)", 0] }', "Time is held at zero in shake"),
        ('loads.drag = { at = "P", force = ["-P.vx*abs(P.vx)", 0] }', "drag has a corner"),
        ('start."rod.omega" = "1 rad/s"', "velocities are left out"),
    ],
)
def test_what_is_left_out_is_said(extra, words):
    result = lw.modes(pendulum(20, extra))
    assert [mode.eigenvalue for mode in result.modes] == pytest.approx([1j * math.sqrt(0.75 * g)])
    assert words in " ".join(result.notes)


@pytest.mark.parametrize(
    ("name", "words"),
    [("two_bar", "No equilibrium"), ("block_on_slope", "friction is left out"), ("disk_on_plane", "Give it a mass")],
)
def test_models_without_modes(name, words):
    with pytest.raises(lw.AnalysisError, match=words):
        lw.modes(example(name))


def test_the_command(cli):
    cli("examples", "quarter_car")
    fields = cli("modes", "quarter_car.toml", "--set", "c=0", "--json").json
    assert fields["frequencies"] == sorted(fields["frequencies"])
    assert np.prod(fields["frequencies"]) == pytest.approx(math.sqrt(20e3 * 200e3 / 300 / 40) / math.tau**2)
    assert [real for real, _ in fields["eigenvalues"]] == [0] * 4
    assert "Stable: every mode dies away" in cli("modes", "quarter_car.toml").out
