"""Planar mechanisms with known answers: joints, loads, springs, outputs and the ways to give a body."""

import numpy as np
import pytest
from numpy import cos, pi, sin
from support.closed_forms import assert_close, crank_pin, elbow, fixed, force_of, path_of, slider
from support.examples import example

import linkwright as lw

LEVER = """
points = { O = [0, 0], A = [2, 0] }
bodies.ground.points = ["O"]
bodies.lever.points = ["O", "A"]
"""
TURNED = LEVER + 'drives.motor = { on = "lever.angle", speed = "3 rad/s" }\n'


def swept(text, **options):
    return lw.sweep(lw.Model.from_toml(text), **({"steps": 12} | options))


def test_jansens_leg_is_five_intersections_of_circles():
    motion = lw.sweep(example("jansen"), steps=36)
    angles = motion["crank.angle"]
    A, P = crank_pin(15, angles, pi), fixed(-38 - 7.8j, angles)
    B, C = elbow(P, 41.5, A, 50, 1), elbow(P, 39.3, A, 61.9, -1)
    E = elbow(elbow(P, 40.1, B, 55.8, 1), 39.4, C, 36.7, -1)
    assert_close(path_of(motion, "F"), elbow(E, 65.7, C, 49, -1) / 1000, 1e-11)


def test_a_triad_keeps_its_lengths_and_returns_to_its_start():
    model = example("triad")
    motion, sketch = lw.sweep(model, steps=40), {p: complex(*at) for p, at in model.to_dict()["points"].items()}
    for a, b in ("AB", "BC", "CD", "DB", "PC", "QD"):
        assert_close(abs(path_of(motion, a)[0] - path_of(motion, b)[0]), abs(sketch[a] - sketch[b]), 1e-12)
    assert_close(path_of(motion, "D")[0, [0, -1]], sketch["D"], 1e-12)


def test_a_slide_on_a_turning_link_has_its_coriolis_terms():
    motion = lw.sweep(example("quick_return"), steps=24)
    A = crank_pin(0.1, motion["crank.angle"], 1.5 * pi, 2.0) + fixed(0.3j, motion["crank.angle"])
    first, second = A[1] / A[0], A[2] / A[0] - (A[1] / A[0]) ** 2  # the rates of log A
    assert_close(motion["lever.omega"], first.imag)
    assert_close(motion["lever.alpha"], second.imag)
    assert_close(motion["guide.speed"], abs(A[0]) * first.real)
    assert_close(motion["guide.acceleration"], abs(A[0]) * (second.real + first.real**2))
    C = 0.5 * A[0] / abs(A[0]) * np.array([first**0, 1j * first.imag, 1j * second.imag - first.imag**2])
    D = slider(C, 0.15, 0.52j, 1, 1)
    assert_close(path_of(motion, "D"), D)
    assert_close(motion["motor.power"], -800 * D[1].real)


def test_a_scotch_yoke_is_harmonic_and_its_guide_takes_the_moment():
    motion = swept("""
        points = { O = [0, 0], A = [0.3, 0], Y = [0.3, 0] }
        bodies.ground.points = ["O"]
        bodies.crank.points = ["O", "A"]
        bodies.yoke = { points = ["Y"], mass = 5 }
        joints.guide = { type = "prismatic", bodies = ["ground", "yoke"], through = "O", axis = [1, 0], at = "Y" }
        joints.pin = { type = "slot", bodies = ["yoke", "crank"], through = "Y", axis = [0, 1], at = "A" }
        drives.motor = { on = "crank.angle", speed = "4 rad/s" }
    """)
    angle = motion["crank.angle"]
    push = -5 * 16 * 0.3 * cos(angle)
    assert_close(motion["guide.travel"], 0.3 * cos(angle))
    assert_close(motion["pin.travel"], 0.3 * sin(angle))
    assert_close(force_of(motion, "pin"), -push)
    assert_close(motion["guide.mz"], 0.3 * sin(angle) * push)
    assert_close(motion["motor.effort"], -0.3 * sin(angle) * push)


def test_peaucelliers_linkage_draws_a_straight_line():
    bars = {"crank": "QB", "up": "OA", "down": "OC", "ab": "AB", "bc": "BC", "cd": "CD", "da": "DA"}
    lengths = {"crank": 1, "up": 4, "down": 4}
    model = lw.Model(
        points={"O": [0, 0], "Q": [1, 0], "B": [2, 0], "A": [3.4, 2], "C": [3.4, -2], "D": [5, 0]},
        bodies={"ground": {"points": ["O", "Q"]}}
        | {name: {"points": list(ends), "length": lengths.get(name, 2.5)} for name, ends in bars.items()},
        drives={"motor": {"on": "crank.angle", "range": ["-70 deg", "70 deg"]}},
    )
    assert_close(lw.sweep(model, steps=9)["D.x"], (16 - 2.5**2) / 2, 1e-12)


def test_every_way_to_give_a_body_gives_the_same_coupler_curve():
    def tracer(coupler, P):
        keys = example("four_bar").to_dict()
        keys["points"] |= {"B": [100 + 110 / 3, np.sqrt(6400 - (110 / 3) ** 2)], **P}
        keys["bodies"]["coupler"] = coupler
        return path_of(lw.sweep(lw.Model(**keys), at=[0.5, 4.0]), "P")

    A = crank_pin(0.04, [0.5, 4.0], 2 * pi)
    exact = A + (elbow(A, 0.12, fixed(0.1, [0, 0]), 0.08, 1) - A) * 0.75j
    sketch = 40 + (100 + 110 / 3 - 40 + 1j * np.sqrt(6400 - (110 / 3) ** 2)) * 0.75j
    assert_close(tracer({"points": ["A", "B", "P"]}, {"P": [sketch.real, sketch.imag]}), exact)
    assert_close(tracer({"points": ["A", "B", "P"], "lengths": [120, 150, 90]}, {"P": [0, 60]}), exact)
    assert_close(tracer({"points": ["B", "A", "P"], "lengths": [120, 90, 150]}, {"P": [0, 60]}), exact)
    assert_close(tracer({"points": {"P": [-85, 7], "A": [5, 7], "B": [5, 127]}}, {}), exact)


def test_a_whirling_rod_has_its_tension_at_the_middle():
    motion = swept(TURNED + "bodies.lever.mass = 6\nmasses.A = 2\ngravity = [0, -10]")
    angle = motion["lever.angle"]
    assert_close(motion["lever.tension"], 9 * (3 * 1.5 + 2 * 2) - 50 * sin(angle))
    assert_close(motion["motor.effort"], 100 * cos(angle))
    assert_close(motion["energy"], (8 + 8) * 9 / 2 + 100 * sin(angle))
    assert_close(force_of(motion, "lever.O"), -90 * np.exp(1j * angle) + 80j)


@pytest.mark.parametrize(
    ("entry", "torque"),
    [
        ('loads.x = { at = "A", force = [0, -5] }', lambda q: -10 * cos(q)),
        ('loads.x = { at = "A", force = [7, -5], frame = "lever" }', lambda q: -10),
        ('loads.x = { at = "A", force = ["-3*A.vx", "A.x"] }', lambda q: -36 * sin(q) ** 2 + 4 * cos(q) ** 2),
        ('loads.x = { on = "A.x", effort = 5 }', lambda q: -10 * sin(q)),
        ('loads.x = { on = "lever.angle^2", effort = 5 }', lambda q: 10 * q),
        ('loads.x = { body = "lever", torque = "max(0, A.y)" }', lambda q: np.maximum(0, 2 * sin(q))),
        ('springs.x = { on = "lever.angle", stiffness = 4, free = "90 deg" }', lambda q: -4 * (q - pi / 2)),
        ('springs.x = { on = "lever.angle", stiffness = "1 N*m/deg", free = 0 }', lambda q: -np.degrees(q)),
        (
            'springs.x = { on = "A.y", effort = "-A.y^3", damping = 2 }',
            lambda q: -(8 * sin(q) ** 3 + 12 * cos(q)) * 2 * cos(q),
        ),
    ],
)
def test_the_motor_balances_each_kind_of_load(entry, torque):
    motion = swept(TURNED + entry)
    assert_close(motion["motor.effort"], -torque(motion["lever.angle"]), scale=100)
    assert_close(motion["x.power"], -motion["motor.power"], scale=100)


def test_a_static_sweep_leaves_out_inertia_and_viscous_damping_but_keeps_speeds():
    text = """
        bodies.lever.mass = 6
        gravity = [0, -10]
        springs.oil = { on = "lever.angle", damping = 7 }
        loads.rub = { body = "lever", torque = "-2*sign(lever.omega)" }
    """
    motion = swept(TURNED + text, static=True)
    assert_close(motion["motor.effort"], 60 * cos(motion["lever.angle"]) + 2)
    assert_close(force_of(motion, "lever.O"), 60j)
    assert_close(motion["lever.omega"], 3)


def test_a_load_at_a_shared_point_acts_on_the_pin_unless_a_body_is_named():
    keys = example("truss").to_dict()
    on_post = lw.sweep(lw.Model(**keys))
    del keys["loads"]["wind"]["body"]
    on_pin = lw.sweep(lw.Model(**keys))
    for motion in (on_post, on_pin):  # by the method of joints
        assert_close([motion["brace.tension"], motion["post.tension"]], [[1250], [-750]])
    assert_close(force_of(on_post, "post.C"), -1000 - 750j)
    assert_close(force_of(on_pin, "post.C"), -750j)


def test_a_constant_torque_gives_the_force_of_virtual_work():
    motion = lw.sweep(example("press"), at=np.radians([170, 200, 265, 300]))
    ram = slider(crank_pin(0.04, motion["crank.angle"], 1.0), 0.16, 0, 1j, -1)
    assert_close(motion["work.magnitude"], -50 / ram[1].imag)
    assert_close(motion["motor.effort"], 50)


def test_two_unknown_loads_are_solved_together():
    motion = swept(
        """
        points = { O = [0, 0], E = [1, 0], T = [1, 2] }
        bodies = { ground.points = ["O"], upper.points = ["O", "E"], fore.points = ["E", "T"] }
        joints.elbow = { type = "revolute", bodies = ["upper", "fore"], at = "E" }
        drives.shoulder = { on = "upper.angle", effort = 3 }
        drives.biceps = { on = "elbow.angle", effort = 8 }
        loads.x = { at = "T", direction = [5, 0], solve = true }
        loads.y = { on = "T.y", solve = true }
        """,
        at=0,
    )
    assert_close([motion["x.magnitude"], motion["y.magnitude"]], [[4], [5]])
    assert_close(force_of(motion, "elbow"), -4 - 5j)
    assert_close(motion["elbow.mz"], 0)


def test_a_named_drive_moves_while_the_others_hold():
    text = """
        points = { O = [0, 0], E = [1, 0], T = [1, 2] }
        bodies = { ground.points = ["O"], upper.points = ["O", "E"], fore.points = ["E", "T"] }
        drives.shoulder = { on = "upper.angle", speed = "1 rad/s" }
        drives.elbow = { on = "fore.angle - upper.angle", speed = "2 rad/s" }
    """
    first, second = swept(text, drive="shoulder", at=0.5), swept(text, drive="elbow", at=pi / 2 + 0.5)
    assert_close(path_of(first, "T")[:2, 0], (1 + 2j) * np.exp(0.5j) * np.array([1, 1j]))
    assert_close(path_of(second, "T")[:2, 0], [1 + 2j * np.exp(0.5j), -4 * np.exp(0.5j)])
    upper, fore = np.exp(0.5j), 2j * np.exp(1.5j)  # with none named, the forearm turns at 1 + 2 rad/s
    assert_close(path_of(swept(text, at=0.5), "T")[:2, 0], [upper + fore, 1j * upper + 3j * fore])


def test_a_cylinder_drives_a_boom_by_the_law_of_cosines():
    motion = swept("""
        points = { O = [0, 0], C = [0, -3], A = [4, 0] }
        bodies = { ground.points = ["O", "C"], boom.points = ["O", "A"] }
        loads.weight = { at = "A", force = [0, -100] }
        drives.ram = { on = "distance(C, A)", speed = 0.2, range = [2, 6.5] }
        outputs = { lift = "A.y - initial(A.y)", gain = "rate(A.y, distance(C, A))", double = "2*lift" }
    """)
    length = np.linspace(2, 6.5, 13)
    assert_close(motion["distance(C, A)"], length)
    assert_close(motion["double"], (length**2 - 25) / 3)
    assert_close(motion["gain"], length / 3)
    assert_close(motion["A.ay"], 0.2**2 / 3)
    assert_close(motion["ram.effort"], 100 * length / 3)


def test_a_rate_holds_at_zero_speed():
    motion = swept(LEVER + 'drives.motor.on = "lever.angle"\noutputs.gain = "rate(A.y, lever.angle)"')
    assert_close(motion["A.vy"], 0)
    assert_close(motion["gain"], motion["A.x"])


def test_a_weld_carries_a_moment():
    motion = swept("""
        points = { O = [0, 0], A = [2, 0], T = [2, 1] }
        bodies = { ground.points = ["O"], lever.points = ["O", "A"], tip.points = ["A", "T"] }
        joints.weld = { type = "fixed", bodies = ["lever", "tip"] }
        loads.push = { at = "T", force = [5, 0] }
        drives.motor.on = "lever.angle"
    """)
    assert_close(motion["tip.angle"], motion["lever.angle"] + pi / 2)
    assert_close(motion["weld.mz"], 5 * cos(motion["lever.angle"]))
    assert_close(force_of(motion, "weld"), -5)


@pytest.mark.parametrize("equation", ["big.angle = lever.angle/3", "big.omega = lever.omega/3"])
def test_a_cycle_ends_when_the_whole_pose_recurs(equation):
    motion = swept(f"""
        points = {{ O = [0, 0], A = [2, 0], Q = [5, 0], B = [6, 0] }}
        bodies = {{ ground.points = ["O", "Q"], lever.points = ["O", "A"], big.points = ["Q", "B"] }}
        constraints.belt = "{equation}"
        loads.brake = {{ body = "big", torque = -12 }}
        drives.motor = {{ on = "lever.angle", speed = "3 rad/s" }}
    """)
    assert_close(motion["lever.angle"], np.linspace(0, 6 * pi, 13))
    assert_close([motion["motor.effort"] * 3, motion["belt.effort"]], 12)


def test_rows_come_in_the_order_asked_and_angles_never_wrap():
    motion = swept(TURNED, at=["400 deg", "-750 deg", 0.5, "400 deg"])
    assert_close(motion["2*lever.angle"] / 2, [np.radians(400), np.radians(-750), 0.5, np.radians(400)])
    assert_close(motion["A.y"], 2 * sin(motion["lever.angle"]))


def test_a_sweep_may_run_backward():
    assert_close(swept(TURNED, start="90 deg", stop="-90 deg", steps=2)["A.y"], [2, 0, -2])


@pytest.mark.parametrize(("A", "angle"), [("[-2, 0]", pi), ("[-2, -1e-3]", np.arctan2(-1e-3, -2))])
def test_angles_start_above_minus_half_a_turn(A, angle):
    assert swept(TURNED.replace("[2, 0]", A))["lever.angle"][0] == pytest.approx(angle)


@pytest.mark.parametrize("side", [1, -1])
def test_a_far_start_stays_on_the_sketched_branch(side):
    keys = example("four_bar").to_dict()
    keys["points"]["B"][1] *= side
    motion = lw.sweep(lw.Model(**keys, start={"crank.angle": "-170 deg"}), steps=1)
    angles = np.radians([-170, 190])
    assert_close(path_of(motion, "B"), elbow(crank_pin(0.04, angles, 2 * pi), 0.12, fixed(0.1, angles), 0.08, side))


def test_changed_parameters_give_the_changed_mechanism():
    model = example("four_bar")
    lw.sweep(model)["B.x"]
    motion = lw.sweep(model.with_parameters(a=25, d="11 cm"), at=[1.0])
    assert_close(path_of(motion, "B"), elbow(crank_pin(0.025, [1.0], 2 * pi), 0.12, fixed(0.11, [1.0]), 0.08, 1))
    assert model.parameters["a"] == 0.04


def test_the_summary_finds_extremes_between_the_rows():
    summary = swept(TURNED + 'outputs.y = "abs(A.y + A.x) + 1"', steps=1).summary
    expected = {"min": -2, "max": 2, "min_at": 1.5 * pi, "max_at": 0.5 * pi, "mean": 0, "rms": np.sqrt(2)}
    assert summary["A.y"] == pytest.approx(expected, abs=1e-7)
    assert [summary["y"][key] for key in ("min", "max", "mean")] == pytest.approx(
        [1, 1 + np.sqrt(8), 1 + np.sqrt(8) * 2 / pi], abs=1e-9
    )
