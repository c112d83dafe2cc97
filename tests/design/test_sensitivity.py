import math

import numpy as np
import pytest
from support.design_mechanisms import gradient, least_transmission, piston_place, rocker_swing, slider_crank, stroke
from support.examples import example

import linkwright as lw
from linkwright import sensitivity, study


def exact_slopes(model, measure, names=None, **options):
    found = sensitivity(model, measure, names, **options)
    assert all(found.exact[measure].values())
    return list(found.derivatives[measure].values())


def test_four_bar_against_closed_forms():
    model, lengths = example("four_bar"), (0.04, 0.12, 0.08, 0.1)
    assert exact_slopes(model, "range(rocker.angle)") == pytest.approx(gradient(rocker_swing, *lengths), rel=1e-9)
    folded = gradient(lambda a, b, c, d: np.arccos((b * b + c * c - (d - a) ** 2) / (2 * b * c)), *lengths)
    assert exact_slopes(model, "transmission(B)") == pytest.approx(folded, rel=1e-9)
    assert sensitivity(model).values["transmission(B)"] == pytest.approx(least_transmission(*lengths))


def test_slider_crank_against_closed_forms():
    model, values = slider_crank(), (0.05, 0.2, 0.01)
    assert exact_slopes(model, "range(B.x)", list("rle")) == pytest.approx(gradient(stroke, *values), rel=1e-9)
    place = gradient(lambda *x: piston_place(*x, 1.0), *values)
    assert exact_slopes(model, "at(B.x, 1[rad])", list("rle")) == pytest.approx(place, rel=1e-12)

    def torque(r, l, e, F):  # by virtual work, F dx/dangle
        rise = r * math.sin(1.0) - e
        return F * (-r * math.sin(1.0) - rise * r * math.cos(1.0) / np.sqrt(l * l - rise * rise))

    assert exact_slopes(model, "at(motor.effort, 1[rad])") == pytest.approx(gradient(torque, *values, 2e3), rel=1e-11)


def loaded_four_bar(**more):
    """Every kind of constant is a parameter: of the sketch, the shapes, the masses, the loads and the drive."""
    parameters = {"a": 0.04, "b": 0.12, "x_A": 0.02, "y_O": 0.01, "u": 0.05, "m": 0.7, "k": 300, "g": 9.81}
    keys = {
        "parameters": parameters | {"w": "20 rad/s", "end": "2.5 rad"},
        "gravity": [0, "-g"],
        "points": {"O2": [0, 0], "O4": [0.1, "y_O"], "A": ["x_A", 0.035], "B": [0.13, 0.08]},
        "bodies": {
            "ground": {"points": ["O2", "O4"]},
            "crank": {"points": ["O2", "A"], "length": "a", "mass": 0.2},
            "coupler": {
                "points": {"A": [0, 0], "B": ["b", 0], "P": ["u", 0.03]},
                "mass": "m",
                "center": "P",
                "inertia": 1e-3,
            },
            "rocker": {"points": ["O4", "B"], "mass": "m"},
        },
        "springs": {"coil": {"on": "distance(O2, P)", "body": "ground", "stiffness": "k", "free": "u", "damping": 2}},
        "loads": {"wind": {"at": "P", "force": ["5*sin(7*t)", 0]}},
        "drives": {"motor": {"on": "crank.angle", "speed": "w"}},
    }
    return lw.Model(**keys | more)


def with_parameter(name, section, *place):
    """An example with one of its numbers made the parameter p."""
    keys = part = example(name).to_dict()
    for key in (section, *place[:-1]):
        part = part[key]
    keys.setdefault("parameters", {})["p"], part[place[-1]] = part[place[-1]], "p"
    return lw.Model(**keys)


STROKE = {"motor": {"on": "crank.angle", "speed": "w", "acceleration": "3[1/s]*w", "range": ["end", "a/u"]}}
RUBBING = {"pin": {"type": "revolute", "bodies": ["ground", "crank"], "at": "O2", "friction": "m/5", "radius": 0.01}}
FORCES = ["peak(motor.effort)", "rms(coupler.A.f)", "max(rocker.B.f)", "mean(crank.O2.f)", "mean(motor.power)"]
MOTIONS = ["max(P.y - initial(P.y))", "min(rate(P.x, crank.angle))", "rms(P.ay)", "last(energy)*a/range(P.vx)"]
CASES = {
    "cycle": (loaded_four_bar, [*FORCES, *MOTIONS, "max(crank.angle*P.y)", "at(coupler.alpha, end)"], {}),
    "range": (lambda: loaded_four_bar(drives=STROKE), ["rms(motor.effort)", "max(P.x)", "first(P.y)"], {}),
    "start": (
        lambda: loaded_four_bar(start={"P.y": "u + 0.03"}),
        ["mean(motor.effort)", "first(B.x)"],
        {"static": True},
    ),
    "friction": (lambda: loaded_four_bar(joints=RUBBING), ["rms(motor.effort)"], {"start": "end", "stop": 3.0}),
    "held drives": (
        lambda: with_parameter("excavator", "points", "C3", 1),
        ["peak(lift.effort)"],
        {"drive": "curl", "start": 1.2, "stop": 1.4},
    ),
    "spatial": (lambda: with_parameter("rssr", "points", "Q", 2), ["range(output.angle)", "peak(output.alpha)"], {}),
    "screw": (
        lambda: with_parameter("screw_jack", "joints", "thread", "lead"),
        ["last(T.z)", "mean(motor.effort)"],
        {},
    ),
    "structure": (lambda: with_parameter("truss", "points", "C", 1), ["brace.tension"], {}),
    "leverage": (lambda: example("leverage"), ["range(leverage)", "max(travel)"], {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_exact_derivatives_are_the_slopes_of_a_study(case):
    make, measures, options = CASES[case]
    found = sensitivity(model := make(), measures, **options)
    assert found.varied
    for parameter in found.varied:
        h = 1e-5 * abs(parameter.value)
        values = [parameter.exactly(parameter.value + step) for step in (-h, h)]
        nearby = study(model, {parameter.name: values}, measures, **options)
        for measure in measures:
            slope, floor = np.diff(nearby[measure])[0] / (2 * h), 1e-11 * abs(found.values[measure]) / h
            assert found.derivatives[measure][parameter.name] == pytest.approx(slope, rel=1e-6, abs=floor), measure
            assert found.exact[measure][parameter.name], (measure, parameter.name)


def test_a_parameter_at_zero_has_its_derivative():
    """The structure has no term in a point's height above its link while that is zero."""
    keys = example("four_bar").to_dict()
    keys["parameters"]["h"] = "0 mm"
    keys["bodies"]["crank"] = {"points": {"O2": [0, 0], "A": ["a", 0], "P": [20, "h"]}}
    found = sensitivity(lw.Model(**keys), "at(P.x, 30[deg])", "h")
    assert found.derivatives["at(P.x, 30[deg])"]["h"] == pytest.approx(-0.5, abs=1e-8)


def test_a_tie_between_extremes_is_a_corner():
    """The rod leans most at one of two poses, by which side the slide is offset to: cos(angle) = (r + |e|)/l."""
    found = sensitivity(slider_crank(e="0 mm"), "transmission(B)")
    slope = 1 / math.sqrt(0.2**2 - 0.05**2)
    assert math.isnan(found.derivatives["transmission(B)"]["e"])
    assert found.one_sided["transmission(B)"] == {"e": pytest.approx([slope, -slope])}
    assert found.derivatives["transmission(B)"]["r"] == pytest.approx(-slope)


def test_limits_and_runs_in_time_go_by_differences():
    found = sensitivity(lw.example("four_bar", b="50 mm"), "max(crank.angle)")
    limit = gradient(lambda a, b, c, d: np.arccos((a * a + d * d - (b + c) ** 2) / (2 * a * d)), 0.04, 0.05, 0.08, 0.1)
    assert list(found.derivatives["max(crank.angle)"].values()) == pytest.approx(limit, rel=1e-7)
    assert not any(found.exact["max(crank.angle)"].values())

    def place(m, k, c):
        decay = c / (2 * m)
        omega = np.sqrt(k / m - decay**2)
        return 0.1 * np.exp(-decay) * (np.cos(omega) + decay / omega * np.sin(omega))

    found = sensitivity(example("oscillator"), "last(P.x)", duration=1)
    assert list(found.derivatives["last(P.x)"].values()) == pytest.approx(gradient(place, 2, 50, 1), rel=1e-6)


def test_a_length_that_cannot_change_has_no_derivative():
    keys = lw.example("four_bar", a="40 mm", b="100 mm", c="40 mm").to_dict()
    keys["points"] |= {"A": [20, 35], "B": [120, 35]}
    found = sensitivity(lw.Model(**keys), "max(B.x)", "b")
    assert math.isnan(found.derivatives["max(B.x)"]["b"])
    assert "No derivative by b" in found.notes[-1] and "cannot turn fully" in found.notes[-1]


def test_command(cli, folder):
    slider_crank(e="0 mm").save("pump.toml")
    done = cli("sensitivity", "pump.toml", "-m", "range(B.x)", "-m", "transmission(B)", "-p", "r,e", "--csv", "a.csv")
    assert "r 50 mm 2 mm/mm 1" in " ".join(done.out.split()) and "one-sided" in done.out
    assert (folder / "a.csv").read_text().startswith("measure,value,d/dr,d/de")
    assert cli("sensitivity", "pump.toml", "--json").json["derivatives"]["transmission(B)"]["e"] is None


@pytest.mark.parametrize(
    ("measure", "slope"),
    [
        ("mean(sign(A.x - 20[mm]))", 2 / math.pi * 0.02 / 0.04**2 / math.sqrt(0.75)),  # of 2 acos(20 mm/a)/pi - 1
        ("max(A.y*sign(A.x - 20[mm])*sign(A.y))", 1 / math.sqrt(0.75)),  # of sqrt(a^2 - (20 mm)^2), at the jump
        ("max(min(A.y, A.x + 10[mm]))", 0.04 / math.sqrt(2 * 0.04**2 - 0.01**2)),  # where the two cross
    ],
)
def test_jumps_and_kinks_move_with_the_parameters(measure, slope):
    found = lw.sensitivity(example("four_bar"), measure, ["a"])
    assert found.derivatives[measure]["a"] == pytest.approx(slope, rel=1e-6)


def test_a_cams_pieces_move_with_the_parameters():
    """Its acceleration goes as h/beta^2, and the RMS of that over a fixed range as h/beta^1.5."""
    model = lw.Model.from_toml("""
    parameters = { h = "0.01 m", beta = "2 rad" }
    points = { O = [0, 0], A = [0.02, 0], F = [0, 0] }
    bodies = { ground.points = ["O"], shaft.points = ["O", "A"], follower.points = ["F"] }
    joints.guide = { type = "prismatic", bodies = ["ground", "follower"], through = [0, 0], axis = [0, 1], at = "F" }
    constraints.cam = "F.y = h*trapezoidal(shaft.angle, 20[deg], 20[deg] + beta)"
    drives.motor = { on = "shaft.angle", speed = "300 rpm", range = [0, "180 deg"] }
    """)
    found = lw.sensitivity(model, ["peak(F.ay)", "rms(F.ay)", "last(F.vy)"])
    for measure, power in (("peak(F.ay)", -2), ("rms(F.ay)", -1.5)):
        value = found.values[measure]
        assert found.derivatives[measure] == pytest.approx({"h": value / 0.01, "beta": power * value / 2}, rel=1e-6)
    assert found.derivatives["last(F.vy)"] == pytest.approx({"h": 0, "beta": 0}, abs=1e-6)


def test_a_peak_at_a_corner_of_friction_moves_with_the_corner():
    """The rod's pull is greatest where the guide bears nothing. There it is the load, whatever the lengths are."""
    model = lw.Model.from_toml("""
        parameters = { a = "40 mm", e = "15 mm", F = "100 N" }
        points = { O = [0, 0], A = [0.02, 0.035], B = [0.12, 0.015] }
        bodies.ground.points = ["O"]
        bodies.crank = { points = ["O", "A"], length = "a" }
        bodies.link = { points = ["A", "B"], length = 0.1 }
        bodies.ram.points = ["B"]
        joints.pin = { type = "revolute", bodies = ["crank", "link"], at = "A", friction = 0.8, radius = 0.006 }
        loads.f = { at = "B", force = ["-F", 0] }
        drives.m = { on = "crank.angle", speed = "300 rpm", range = ["10 deg", "35 deg"] }
        [joints.guide]
        type = "prismatic"
        bodies = ["ground", "ram"]
        through = [0, "e"]
        axis = [1, 0]
        at = "B"
        friction = 0.8
    """)
    found = sensitivity(model, "max(link.A.f)")
    assert found.values["max(link.A.f)"] == pytest.approx(100, rel=1e-10)
    assert found.derivatives["max(link.A.f)"] == pytest.approx({"a": 0, "e": 0, "F": 1}, abs=1e-3)
