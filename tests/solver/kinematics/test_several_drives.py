"""A sweep moves every drive as its keys say. Torques are compared with Lagrange's equations of a two-link arm."""

from math import pi, radians, tau

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright.reporting.clips import Choice, caption, motions_of

ARM = """
gravity = [0, -9.81]
parameters = { m = "2 kg", w1 = "1 rad/s", w2 = "2 rad/s", a2 = "5 rad/s^2", top = "2 rad", q0 = "0.4 rad" }
points = { O = [0, 0], E = [0.8, 0], T = [0.8, 0.5] }
masses = { E = 3, T = "m" }
bodies = { ground.points = ["O"], upper.points = ["O", "E"], fore.points = ["E", "T"] }
joints.elbow = { type = "revolute", bodies = ["upper", "fore"], at = "E" }
"""


def arm(shoulder, elbow, more=""):
    drives = (("s", "upper.angle", shoulder), ("e", "elbow.angle", elbow))
    lines = [f"[drives.{name}]\non = '{on}'\n" + keys.replace("; ", "\n") for name, on, keys in drives]
    return lw.Model.from_toml("\n".join([ARM, more, *lines]))


def torques(q, v, a, m=2.0):
    """At the shoulder and the elbow. The forearm is square to the upper arm where the elbow's angle is zero."""
    l1, l2, g, bend = 0.8, 0.5, 9.81, q[1] + pi / 2
    coupling, outer = m * l2**2 + m * l1 * l2 * np.cos(bend), m * g * l2 * np.cos(q[0] + bend)
    h = m * l1 * l2 * np.sin(bend)
    shoulder = ((3 + m) * l1**2 - m * l2**2 + 2 * coupling) * a[0] + coupling * a[1] - h * v[1] * (2 * v[0] + v[1])
    elbow = coupling * a[0] + m * l2**2 * a[1] + h * v[0] ** 2
    return np.array([shoulder + (3 + m) * g * l1 * np.cos(q[0]) + outer, elbow + outer])


def efforts(motion):
    return np.array(motion.arrays(["s.effort", "e.effort"]))


@pytest.mark.parametrize(
    ("v", "a"),
    [((1, 2), (0, 0)), ((3, -2), (4, 7)), ((-2, 0.7), (0, -6)), ((2, 0), (1, 5)), ((0, -3), (2, 1)), ((0, 0), (2, 3))],
)
def test_each_drive_has_its_own_speed_and_acceleration_at_every_row(v, a):
    keys = [f"speed = '{speed} rad/s'; acceleration = '{gain} rad/s^2'" for speed, gain in zip(v, a)]
    x, lead = np.linspace(-2, 7, 10), int(not v[0] and v[1] != 0)
    motion = lw.sweep(arm(*keys, "start = { upper.angle = '0.3 rad', elbow.angle = '0.3 rad' }"), at=x)
    q = [x if i == lead else 0.3 + (x - 0.3) * v[i] / (v[lead] or 1) for i in range(2)]
    assert (motion.drive, motion.held) == ("se"[lead], ())
    assert np.array(motion.arrays(["upper.angle", "elbow.angle"])) == pytest.approx(np.array(q))
    assert motion["elbow.alpha"] == pytest.approx(a[1])
    assert efforts(motion) == pytest.approx(torques(q, v, a), abs=1e-10)


def test_the_second_drives_gearbox_feels_its_own_motion():
    gearbox = "ratio = 50; efficiency = 0.8; rotor_inertia = '1e-4 kg*m^2'"
    x = np.linspace(0, 6, 13)
    motion = lw.sweep(arm("speed = 'w1'", f"speed = '-w2'; acceleration = 'a2'; {gearbox}"), at=x)
    torque = torques([x, -2 * x], [1, -2], [0, 5])[1]
    expected = torque / 50 * np.where(torque < 0, 1 / 0.8, 2 - 1 / 0.8) + 1e-4 * 50 * 5
    assert motion["e.rotor_torque"] == pytest.approx(expected)


@pytest.mark.parametrize(("v", "turns"), [((1, 2), 1), ((2, 3), 2), ((-3, 1), -3)])
def test_a_cycle_ends_when_all_the_drives_have_come_round(v, turns):
    motion = lw.sweep(arm(*(f"speed = '{speed} rad/s'" for speed in v)))
    assert motion["upper.angle"][[0, -1]] == pytest.approx([0, turns * tau])
    x = np.linspace(0, turns * tau, 200_001)
    expected = torques([x, x * v[1] / v[0]], v, [0, 0])[0]
    found = motion.summary["s.effort"]
    assert [found["max"], found["rms"]] == pytest.approx([expected.max(), np.sqrt(np.mean(expected[1:] ** 2))])


def test_speeds_with_no_cycle_ask_for_a_range():
    with pytest.raises(lw.AnalysisError, match=r"with e moving too.*range"):
        lw.sweep(arm("speed = 'w1'", "speed = 'sqrt(2)*w1'"))


@pytest.mark.parametrize(
    ("shoulder", "elbow", "ends"),
    [
        ("", "speed = 'w2'; range = ['-1 rad', '3 rad']", [0, 1.5]),
        ("", "speed = '-w2'; range = ['-1 rad', '3 rad']", [0, 0.5]),
        ("", "speed = 'sqrt(2)*w1'; range = [0, '3 rad']", [0, 3 / 2**0.5]),
        ("range = ['-1 rad', '1 rad']", "speed = 'w2'; range = ['-1 rad', '3 rad']", [-0.5, 1]),
        ("range = ['-1 rad', '1 rad']", "range = [0, '0.1 rad']", [-1, 1]),
    ],
)
def test_a_sweep_ends_where_a_drive_leaves_its_range(shoulder, elbow, ends):
    assert lw.sweep(arm(f"speed = 'w1'; {shoulder}", elbow))["upper.angle"][[0, -1]] == pytest.approx(ends)


def test_a_drive_that_leaves_its_range_at_once_is_refused():
    with pytest.raises(lw.AnalysisError, match="range of e"):
        lw.sweep(arm("speed = 'w1'", "speed = '-w2'; range = [0, '1 rad']"))


@pytest.mark.parametrize("elbow", ["speed = 'w2'; acceleration = 'a2'", "motion = '1[rad]*sin(3*t)'"])
def test_a_drive_that_is_named_moves_alone_and_the_others_are_said_to_be_held(elbow):
    motion = lw.sweep(arm("speed = 'w1'", elbow), drive="s", at=[0.0, 1.0])
    assert efforts(motion) == pytest.approx(torques([np.arange(2.0), 0], [1, 0], [0, 0]))
    assert motion.to_dict()["held"] == ["e"]
    assert caption(motion).endswith("with e held")


def test_the_heading_names_every_drive(cli, folder):
    (folder / "arm.toml").write_text(arm("speed = 'w1'", "speed = 'w2'").to_toml())
    assert "Sweep of s at 1 rad/s and e at 2 rad/s: upper.angle from 0 deg to 360 deg\n" in cli("sweep", "arm.toml").out
    assert (
        "Sweep of e at 2 rad/s: elbow.angle from 0 deg to 360 deg, with s held"
        in cli("sweep", "arm.toml", "--drive", "e").out
    )


def test_drives_with_no_speed_are_held():
    assert lw.sweep(example("excavator"), steps=2).held == ("crowd", "curl")


def test_a_report_plays_the_drives_together_and_then_each_alone():
    motions, _ = motions_of(arm("", "speed = 'w2'; acceleration = 'a2'"), Choice(steps=4))
    assert [(motion.drive, motion.held) for motion in motions] == [("e", ("s",)), ("s", ("e",))]
    motions, _ = motions_of(arm("speed = 'w1'", "speed = 'w2'"), Choice(steps=4))
    assert [motion.held for motion in motions] == [(), ("e",), ("s",)]


def test_the_instant_centre_is_that_of_the_drives_together():
    found = lw.screw(lw.sweep(arm("speed = 'w1'", "speed = 'w2'"), at=0.0), "fore")
    assert found.center[0] == pytest.approx([0.8 * 2 / 3, 0])


def test_sensitivities_are_exact_for_every_drives_keys():
    nominal = {"m": 2.0, "w1": 1.0, "w2": 2.0, "a2": 5.0, "top": 2.0, "q0": 0.4}
    nodes, weights = np.polynomial.legendre.leggauss(30)

    def measures(m, w1, w2, a2, top, q0):
        def shoulder(x):
            return torques([x, 0.5 * q0 + (x - q0) * w2 / w1], [w1, w2], [3, a2], m)[0]

        span = (top - 0.5 * q0) * w1 / w2
        return np.array([shoulder(0.9), 0.5 * weights @ shoulder(q0 + 0.5 * span * (nodes + 1)), w2 / w1])

    model = arm(
        "speed = 'w1'; acceleration = '3 rad/s^2'",
        "speed = 'w2'; acceleration = 'a2'; range = [0, 'top']",
        "start = { upper.angle = 'q0', elbow.angle = 'q0/2' }",
    )
    asked = ["at(s.effort, 0.9[rad])", "mean(s.effort)", "mean(rate(elbow.angle, upper.angle))"]
    found = lw.sensitivity(model, asked)
    assert all(found.exact[text][name] for text in asked for name in nominal)
    for name, value in nominal.items():
        expected = measures(**nominal | {name: value + 1e-30j}).imag / 1e-30
        assert [found.derivatives[text][name] for text in asked] == pytest.approx(expected, rel=1e-11, abs=1e-11)


def test_a_law_and_a_speed_move_on_one_clock():
    model = arm("motion = '0.4[rad]*sin(3*t)'", "speed = '-w2'; acceleration = '1 rad/s^2'")
    motion = lw.sweep(model, steps=9)
    t = np.linspace(0, tau / 3, 10)
    q, v, a = [0.4 * np.sin(3 * t), t * t / 2 - 2 * t], [1.2 * np.cos(3 * t), t - 2], [-3.6 * np.sin(3 * t), 1]
    assert (motion.drive, motion.held) == ("e", ())
    assert efforts(motion) == pytest.approx(torques(q, v, a), abs=1e-9)
    assert lw.sweep(model, at="-1.5 rad")["t"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("shoulder", "elbow", "duration"),
    [
        ("motion = '1[rad]*cycloidal(t, 0, 1)'", "motion = '1[rad]*poly345(t, 0.5, 2.5)'", 2.5),
        ("", "motion = '1[rad]*poly345(t, 0.5, 2.5)'", 2.5),
        ("motion = '1[rad]*sin(2*t)'", "motion = '1[rad]*sin(3*t)'", tau),
        ("speed = 'w1'", "motion = '0.1[rad]*sin(20*t)'", tau),
        ("speed = 'w1'", "motion = '1.5*w1*t'", 2 * tau),
        ("speed = 'w1'", "motion = '30[deg]'", tau),
        ("motion = '1[rad]*sin(2*t)*cycloidal(t, 0, 0.5)'", "", 0.5 + pi),
        ("motion = '1[rad]*sin(2*t)*(1 - cycloidal(t, 0, 0.5))'", "", 0.5),
        ("motion = '1[rad]*sin(2*t)'", "motion = '1[rad]*sin(sqrt(2)*t)'", tau / 2**0.5),
        ("motion = 'pi*(ramp(mod(t, 3), 0, 1) - ramp(mod(t, 3), 1, 2))'", "motion = '1[rad]*sin(pi*t)'", 6),
        ("motion = '1[rad]*cycloidal(t, 0, 3)'", "speed = 'w2'; range = [0, '4 rad']", 2),
        ("motion = '1[rad]*cycloidal(t, 0, 3)'; range = [0, '0.5 rad']", "speed = 'w2'", 1.5),
        ("motion = '1[rad]*cycloidal(t, 0, 1)'; range = [0, '1 rad']", "motion = '1[rad]*ramp(t, 0, 2)'", 2),
        ("motion = '1[rad/s^2]*t^2'; range = [0, '4 rad']", "motion = '1[rad/s]*t'; range = [0, '3 rad']", 2),
    ],
)
def test_a_sweep_in_time_lasts_until_the_last_law_ends_or_a_range_does(shoulder, elbow, duration):
    assert lw.sweep(arm(shoulder, elbow), steps=2)["t"][-1] == pytest.approx(duration)


def test_a_design_that_changes_the_lead_has_no_value_at_a_place():
    found = lw.study(arm("speed = 'w1'", "speed = 'w2'"), {"w1": ["0 rad/s", "1 rad/s"]}, "at(upper.angle, 1[rad])")
    assert found["at(upper.angle, 1[rad])"] == pytest.approx([np.nan, 1], nan_ok=True)
    assert "e leads" in found.notes[0]


@pytest.mark.parametrize(
    "command",
    [("screw", "fore"), ("study", "--vary", "m=1kg,2kg"), ("sensitivity",), ("tolerance", "--samples", 0)],
)
def test_other_commands_name_the_drives_that_are_held(cli, folder, command):
    (folder / "arm.toml").write_text(arm("speed = 'w1'", "speed = 'w2'", "tolerances.m = '1 g'").to_toml())
    arguments = command[0], "arm.toml", *command[1:], "--drive", "s"
    assert "with e held" in cli(*arguments).out
    assert cli(*arguments, "--json").json["held"] == ["e"]


def test_the_shipped_robot_arm():
    motion = lw.sweep(example("robot_arm"), steps=16)
    s, sizes = motion["t"] / 0.8, np.radians([[60], [-75]])
    state = s - np.sin(tau * s) / tau, (1 - np.cos(tau * s)) / 0.8, tau * np.sin(tau * s) / 0.8**2
    found = np.array(motion.arrays(["shoulder.effort", "elbow.effort"]))
    assert found == pytest.approx(torques(*(sizes * x for x in state)), abs=1e-9)


def test_a_study_runs_both_laws():
    model = arm("motion = '0.4[rad]*sin(3*t)'", "motion = '0.7[rad]*sin(6*t)'")
    size, rate = np.array([0.4, 0.7]), np.array([3.0, 6.0])
    state = size * np.sin(0.2 * rate), size * rate * np.cos(0.2 * rate), -size * rate**2 * np.sin(0.2 * rate)
    found = lw.sensitivity(model, "at(s.effort, 0.2[s])", "m")
    assert found.values["at(s.effort, 0.2[s])"] == pytest.approx(torques(*state)[0])
    assert found.derivatives["at(s.effort, 0.2[s])"]["m"] == pytest.approx((torques(*state, 3) - torques(*state))[0])


SHAFT = """
points = { O = [0, 0], K = [0, 1] }
bodies = { ground.points = ["O"], shaft.points = ["O", "K"] }
"""


@pytest.mark.parametrize(
    ("torque", "speed", "ends", "mean"),
    [
        ("ramp(A, 30[deg], 40[deg]) - ramp(A, 80[deg], 90[deg])", 60, [90, 450], 50 / 360),
        ("ramp(A, 30[deg], 40[deg]) - ramp(A, 80[deg], 90[deg])", -60, [90, -270], 50 / 360),
        ("ramp(A, 30[deg], 40[deg])", 60, [30, 390], 355 / 360),
        ("ramp(A, 100[deg], 120[deg]) - ramp(A, 700[deg], 720[deg])", 60, [90, 810], 600 / 720),
        ("ramp(A, 100[deg], 120[deg]) - ramp(A, 700[deg], 720[deg])", -60, [720, 0], 600 / 720),
        ("ramp(t, 1.2, 1.4) - ramp(t, 2.2, 2.4)", 60, [90, 1170], 1 / 3),
        ("ramp(mod(A, 4*pi), 3*pi, 3.5*pi) - ramp(mod(A, 4*pi), 3.5*pi, 4*pi)", 60, [90, 810], 1 / 8),
        ("ramp(A/3, 0, 10[deg]) - ramp(A/3, 300[deg], 310[deg])", 60, [90, 1170], 300 / 360),
        ("(sign(A - 400[deg]) - sign(A - 490[deg]))/2", 60, [90, 810], 1 / 8),
        ("1 + sin(A/2)", 60, [90, 810], 1),
    ],
)
def test_the_default_sweep_covers_a_loads_law(torque, speed, ends, mean):
    parts = f"""loads.work = {{ body = "shaft", torque = "-({torque.replace("A", "shaft.angle")})" }}
    drives.motor = {{ on = "shaft.angle", speed = "{speed} rpm" }}"""
    motion = lw.sweep(lw.Model.from_toml(SHAFT + parts))
    assert motion["shaft.angle"][[0, -1]] == pytest.approx(np.radians(ends))
    assert motion.summary["motor.effort"]["mean"] == pytest.approx(mean)


def test_a_sweep_in_time_covers_a_law_of_its_shaft():
    parts = """loads.work = { body = "shaft", torque = "ramp(shaft.angle, 400[deg], 500[deg])" }
    drives.motor = { on = "shaft.angle", motion = "2*pi*t" }"""
    assert lw.sweep(lw.Model.from_toml(SHAFT + parts))["t"][-1] == pytest.approx(2)


@pytest.mark.parametrize(("start", "end", "last"), [(90, 200, 450), (500, 900, 1170)])
def test_the_default_sweep_covers_a_constraints_law_that_acts_once(start, end, last):
    parts = f"""drives.motor = {{ on = "shaft.angle", speed = "60 rpm" }}
    joints.rail = {{ type = "prismatic", bodies = ["ground", "block"], through = [0, 0], axis = [1, 0], at = "P" }}
    constraints.cam = "P.x = 0.01*cycloidal(shaft.angle, {start}[deg], {end}[deg])"
    """
    text = SHAFT.replace("K = [", "P = [0, 0], K = [").replace("shaft.points", 'block.points = ["P"], shaft.points')
    motion = lw.sweep(lw.Model.from_toml(text + parts))
    assert motion["shaft.angle"][[0, -1]] == pytest.approx([pi / 2, radians(last)])
    assert motion["P.x"][[0, -1]] == pytest.approx([0, 0.01])
