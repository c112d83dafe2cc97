"""The three forms against closed forms and against the kernel."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright import serna

FORMULATIONS = ["dependent", "independent", "multipliers"]
PENDULUM = """
gravity = [0, -9.81]
points = { O = [0, 0], P = [1.2, -1.6] }
bodies = { ground.points = ["O"], rod = { points = ["O", "P"], mass = 3 } }
start."rod.omega" = "1.5 rad/s"
"""
SLOPE = """
gravity = [3, -9]
points.C = [0, 0.3]
bodies.wheel = { points = ["C"], mass = 4, center = "C", inertia = 0.18 }
[joints.tread]
type = "rolling"
bodies = ["ground", "wheel"]
through = [0, 0]
normal = [0, 1]
at = "C"
shape = "disk"
radius = 0.3
"""
# Every kind of pair and force that the method covers, on bodies that all move.
MEDLEY = """
gravity = [0.5, -9.81]
parameters.k = 40
masses = { A = 0.3, T = 0.2 }
tables.cam = { x = [-9, -1, 0, 1, 9], y = [-2, -1, 0, 3, 4], x_unit = "rad" }
coordinates = { lean = "hinge.angle", mix = "atan2(T.y, T.x + 2) + 0.1[rad]*tanh(C.x)" }
start = { "arm.omega" = "2 rad/s", "rail.speed" = 0.4, "plank.omega" = "0.5 rad/s" }
[points]
O = [0, 0]
A = [1, 0.2]
S = [0.5, 0.1]
T = [0.5, -0.6]
W = [1.3, 0.5]
C = [2, -1]
D = [2.6, -1]
N = [0.3, 0.06]
[bodies]
ground = { points = ["O"] }
arm = { points = ["O", "A"], mass = 2, center = [0.4, 0.3], inertia = 0.3 }
sleeve = { points = ["S"], mass = 0.5, center = [0.55, 0.15], inertia = 0.01 }
bob = { points = ["S", "T"], mass = 1 }
flag = { points = ["W"], mass = 0.2, center = "W", inertia = 0.02 }
plank = { points = ["C", "D"], mass = 1.5 }
bead = { points = ["N"], mass = 0.1 }
[joints]
hinge = { type = "revolute", bodies = ["sleeve", "bob"], at = "S" }
rail = { type = "prismatic", bodies = ["arm", "sleeve"], through = "O", axis = ["O", "A"], at = "S" }
weld = { type = "fixed", bodies = ["arm", "flag"], at = "W" }
groove = { type = "slot", bodies = ["arm", "bead"], through = "O", axis = ["O", "A"], at = "N" }
floor = { type = "contact", bodies = ["ground", "plank"], through = [0, -1], normal = [0, 1], at = "C", holds = true }
[constraints]
cord = "C.x - 2 = 0.3*(lean - sin(lean)^2) + 0.1*t^2"
[springs]
coil = { on = "distance(T, D)", stiffness = "k", free = 2, damping = 0.5 }
odd = { on = "mix", effort = "-cam(mix) - 0.2*mix_dot*abs(mix_dot)" }
[loads]
jet = { at = "A", force = [0, "3*cos(4*t)"], frame = "arm" }
twist = { body = "bob", torque = "1 - 0.3*hinge.omega" }
tug = { at = "S", body = "sleeve", force = ["-T.vx", "exp(-t)"] }
"""


def assert_same_columns(run, reference, tolerance):
    found = dict(run.columns.items())
    for name, expected in reference.columns.items():
        size = max(1.0, np.nan_to_num(abs(expected)).max())
        np.testing.assert_allclose(found[name], expected, rtol=0, atol=tolerance * size, err_msg=name)


def assert_same_reactions(model, motion, row):
    linkage = serna.Linkage(model)
    found = serna.reactions(linkage.terms(linkage.state(motion, row)))
    expected = {name: values[row] for name, values in zip(found, motion.arrays(list(found)))}
    assert found == pytest.approx(expected, abs=1e-9 * np.nanmax(np.abs([1, *expected.values()])), nan_ok=True)
    return found


def test_a_pendulum_in_its_angle():
    terms = serna.Linkage(lw.Model.from_toml(PENDULUM)).terms()
    form = serna.independent(terms, ["rod.angle"])
    assert form.matrix == pytest.approx(np.array([[3 * 2**2 / 3]]))
    assert form.right == pytest.approx([-3 * 9.81 * 0.6])
    assert form.R[:, 0] == pytest.approx([1.6, 1.2])
    for other in (serna.dependent(terms), serna.multipliers(terms), serna.independent(terms)):
        assert other.accelerations == pytest.approx(form.accelerations)


def test_a_pendulums_reactions():
    found = serna.reactions(serna.Linkage(lw.Model.from_toml(PENDULUM)).terms())
    m, L, omega, along = 3, 2, 1.5, 0.6 - 0.8j
    alpha = -1.5 * 9.81 * 0.6 / L
    pin = m * ((1j * alpha - omega**2) * along * L / 2 + 9.81j)
    assert complex(found["rod.O.fx"], found["rod.O.fy"]) == pytest.approx(pin)
    assert complex(found["ground.O.fx"], found["ground.O.fy"]) == pytest.approx(-pin)
    # The outer half hangs from the middle, and its centre circles at three quarters of the length.
    assert found["rod.tension"] == pytest.approx(m / 2 * (9.81 * 0.8 + omega**2 * 0.75 * L))


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_a_disk_rolls_down_a_slope(formulation):
    run = lw.simulate(lw.Model.from_toml(SLOPE), at=[1], tolerance=1e-10, formulation=formulation)
    assert run["C.x"] == pytest.approx([1], abs=1e-8)  # at two thirds of the acceleration of sliding
    assert run["wheel.angle"] == pytest.approx([-1 / 0.3], abs=1e-8)
    assert run["tread.normal"] == pytest.approx([36])


@pytest.mark.slow
@pytest.mark.parametrize("formulation", FORMULATIONS)
@pytest.mark.parametrize(
    ("name", "duration"),
    [("andrews", 0.008), ("falling_rocker", 1), ("two_bar", 0.3), ("quick_return", 0.1), ("three_cranks", 0.1)],
)
def test_each_form_agrees_with_the_kernel(name, duration, formulation):
    model = example(name)
    run = lw.simulate(model, duration=duration, steps=7, formulation=formulation)
    assert_same_columns(run, lw.simulate(model, duration=duration, steps=7), 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_every_kind_of_pair_and_force(formulation):
    model = lw.Model.from_toml(MEDLEY).with_parameters(k=25)
    run = lw.simulate(model, duration=0.1, steps=3, tolerance=1e-10, formulation=formulation)
    assert_same_columns(run, lw.simulate(model, duration=0.1, steps=3), 1e-7)


@pytest.mark.parametrize("formulation", ["dependent", "multipliers"])
def test_constraints_on_velocities(formulation):
    model = example("sleigh")
    run = lw.simulate(model, duration=2, steps=4, formulation=formulation)
    assert_same_columns(run, lw.simulate(model, duration=2, steps=4), 1e-9)


@pytest.mark.parametrize(
    ("force", "impulse"),
    [("exp(-((t - 5)/0.1)^2)", 0.1 * math.sqrt(math.pi)), ("max(0, 1 - 20*abs(t - 7))", 0.05)],
)
def test_a_pulse_after_a_rest_is_not_missed(force, impulse):
    ball = {"points": {"P": [0, 0]}, "bodies": {"ball": {"points": ["P"], "mass": 2}}}
    model = lw.Model(**ball, loads={"kick": {"at": "P", "force": [force, 0]}})
    run = lw.simulate(model, at=[10], tolerance=1e-9, formulation="dependent")
    assert run["P.vx"] == pytest.approx([impulse / 2], abs=1e-6)


@pytest.mark.slow
def test_a_long_run_keeps_its_turns_and_its_energy():
    text = PENDULUM.replace("1.5 rad/s", "20 rad/s") + 'outputs.turned = "rod.angle - initial(rod.angle)"'
    model = lw.Model.from_toml(text)
    run = lw.simulate(model, duration=2, steps=4, tolerance=1e-9, formulation="multipliers")
    assert run["turned"] == pytest.approx(lw.simulate(model, duration=2, steps=4)["turned"], abs=1e-6)
    assert run["turned"][-1] > 6 * math.tau
    assert run.accuracy["energy"] < 1e-6 * run.accuracy["peak_kinetic_energy"]


@pytest.mark.parametrize("name", ["andrews", "slider_crank", "quick_return", "excavator", "truss", "sleigh", "wheel"])
def test_reactions_agree_with_the_kernel(name):
    model = example(name)
    assert assert_same_reactions(model, lw.simulate(model, at=[0.01]), 0)


def test_reactions_of_every_kind_of_pair():
    model = lw.Model.from_toml(MEDLEY)
    found = assert_same_reactions(model, lw.simulate(model, at=[0.2]), 0)
    assert {"bob.tension", "weld.mz", "hinge.fx", "floor.normal", "cord.effort", "ground.O.fy"} <= found.keys()


def test_redundant_reactions_are_undetermined():
    model = example("three_cranks")
    found = assert_same_reactions(model, lw.simulate(model, at=[0.05]), 0)
    assert math.isnan(found["second.tension"])
    assert math.isfinite(found["motor.effort"])


@pytest.mark.slow
def test_random_chains_and_loops_agree_with_the_kernel():
    random = np.random.default_rng(1982)
    for trial in range(12):
        names = [f"P{i}" for i in range(random.integers(4, 8))]
        points = {name: random.normal(size=2) * 0.4 + [i, i % 2] for i, name in enumerate(names)}
        bodies = {"ground": {"points": [names[0], names[-1]][: trial % 3]}} if trial % 3 else {}
        for i in range(len(names) - 1):
            mass, inertia = random.uniform(0.2, 3, 2)
            center = random.normal([i, 0])
            bodies[f"b{i}"] = {"points": names[i : i + 2], "mass": mass, "center": center, "inertia": inertia}
        model = lw.Model(points=points, bodies=bodies, gravity=[1, -9], start={"b1.omega": "1 rad/s"})
        motion, linkage = lw.simulate(model, at=[0.1]), serna.Linkage(model)
        terms = linkage.terms(linkage.state(motion, 0))
        expected = np.ravel(motion.arrays([name.replace(".", ".a") for name in linkage.coordinates]))
        for form in (serna.dependent, serna.independent, serna.multipliers):
            assert form(terms).accelerations == pytest.approx(expected, abs=1e-8 * abs(expected).max())
        assert_same_reactions(model, motion, 0)


@pytest.mark.slow
@pytest.mark.parametrize("formulation", FORMULATIONS)
@pytest.mark.parametrize("tolerance", [1e-3, 1e-10])
def test_a_change_point_is_refused_and_the_rows_before_it_are_right(formulation, tolerance):
    model = example("double_four_bar")
    with pytest.raises(lw.AnalysisError, match=r"Near t = 0\.714.*singular pose") as stopped:
        lw.simulate(model, at=[0, 0.2, 0.4, 2], tolerance=tolerance, formulation=formulation)
    assert stopped.value.motion["B0.x"] == pytest.approx(lw.simulate(model, at=[0, 0.2, 0.4])["B0.x"], abs=1e-5)


RAIL = 'joints.rail = {type="slot", bodies=["ground", "rod"], through=[1.2, 0], axis=[0, 1], at="P", friction=0.2}'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PENDULUM + 'stops.wall = { on = "P.x", min = 0 }', r"stops \(stops.wall\)"),
        (PENDULUM.replace("1.5 rad/s", "0 rad/s") + RAIL, r"friction \(joints.rail\)"),
        (PENDULUM + 'loads.rub = { on = "rod.angle", effort = "-sign(rod.omega)" }', "friction .* in rub"),
        (PENDULUM + 'loads.echo = { at = "P", force = ["0.1*rod.O.fx", 0] }', r"depend on forces .*loads.echo"),
        (PENDULUM + 'loads.bad = { at = "P", force = ["sqrt(0.1 - t)", 0] }', r"t = 0\.1 s.*no value"),
        (SLOPE + '[drives.cam]\non = "C.x"\nmotion = "abs(t - 0.1)"', "speed jumps"),
        (PENDULUM.replace('ground.points = ["O"]', 'ground.points = ["O", "P"]').partition("start")[0], "all fixed"),
        (SLOPE + '[loads.lift]\nat = "C"\nforce = [0, "72*t"]', "lift-off, which joints.tread"),
        (SLOPE + '[start]\n"C.y" = 1', "open, as tread"),
    ],
    ids=["stop", "friction", "sign", "reading", "no value", "jump", "fixed", "lift-off", "open"],
)
def test_what_the_method_does_not_cover_is_refused_by_name(text, words):
    with pytest.raises(lw.AnalysisError, match=words):
        lw.simulate(lw.Model.from_toml(text), duration=1, tolerance=1e-8, formulation="dependent")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "formulation", "words"),
    [
        ("bennett", "dependent", "spatial models"),
        ("press", "multipliers", "unknown loads"),
        ("sleigh", "independent", r"velocities \(joints.blade\)"),
        ("triple_rocker", "multipliers", "singular pose"),
    ],
)
def test_examples_that_are_refused(name, formulation, words):
    with pytest.raises(lw.AnalysisError, match=words):
        lw.simulate(example(name), duration=20, tolerance=1e-6, formulation=formulation)


def test_wrong_calls():
    model = lw.Model.from_toml(PENDULUM)
    linkage = serna.Linkage(model)
    with pytest.raises(lw.ModelError, match="Did you mean 'multipliers'"):
        lw.simulate(model, duration=1, formulation="multiplier")
    with pytest.raises(lw.ModelError, match="give 1"):
        serna.independent(linkage.terms(), ["P.x", "P.y"])
    with pytest.raises(lw.ModelError, match="not a position"):
        serna.independent(linkage.terms(), ["P.vx"])
    with pytest.raises(lw.AnalysisError, match="stands still"):
        serna.independent(linkage.terms(), ["distance(O, P)"])
    with pytest.raises(lw.ModelError, match="another model"):
        linkage.state(lw.simulate(example("two_bar"), at=[0]), 0)


@pytest.mark.parametrize("function", [*serna.jets.FUNCTIONS, "1/", "2^"])
def test_each_function_has_the_kernels_derivatives(function):
    """A bead on the curve y = f(x) needs both derivatives of f."""
    typed = {"sech": "1/cosh(P.x)", "logistic": "1/(1 + exp(P.x))"}.get(function, f"{function}(P.x)")
    curve = f"P.y = {typed} + P.x^1.5"
    bead = {"points": {"P": [0.4, 1]}, "bodies": {"bead": {"points": ["P"], "mass": 2}}, "gravity": [0, -9.81]}
    model = lw.Model(**bead, constraints={"wire": curve}, start={"P.x": 0.4, "P.vx": 0.7})
    expected = np.ravel(lw.simulate(model, at=[0]).arrays(["P.ax", "P.ay"]))
    assert serna.dependent(serna.Linkage(model).terms()).accelerations == pytest.approx(expected, rel=1e-11)
