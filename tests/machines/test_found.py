"""The faults that the random machines found, each shrunk to a small model whose answer is known."""

import math

import numpy as np
import pytest

import linkwright as lw


def test_a_rod_of_unit_length_bends_as_any_other():
    """All the factors of its search were powers of two, and they compounded until they overflowed."""
    model = lw.Model.from_toml("""
        gravity = [0, 0, -10]
        points = { O = [0, 0, 0], A = [0, 1, 0] }
        bodies = { ground.points = ["O"], rod = { points = ["O", "A"], mass = 2 } }
        drives = { x = { on = "A.x", range = [0, 0.5] }, z.on = "A.z" }
    """)
    assert lw.sweep(model, steps=2)["rod.bending"] == pytest.approx(2 * 10 / 8)


def test_a_stiffness_gives_no_share_to_a_friction_that_sticks():
    """The block rests against the stop. The friction can bear 1 N at most, so no stiffness may give it more."""
    model = lw.Model.from_toml("""
        gravity = [5, -10]
        points.P = [0, 0]
        bodies.block = { points = ["P"], mass = 1 }
        stops.end = { on = "P.x", max = 0 }

        [joints.rail]
        type = "prismatic"
        bodies = ["ground", "block"]
        through = [0, 0]
        axis = [1, 0]
        at = "P"
        friction = 0.1
        stiffness = 1e4
    """)
    run = lw.simulate(model, duration=0.1, steps=2)
    assert np.isnan(run["rail.fx"]).all()
    assert run["rail.fx + end.effort"] == pytest.approx(-5)


@pytest.mark.parametrize("way", [1, -1])
def test_a_wheel_that_a_geneva_drive_locks_has_stopped_sliding(way):
    """The lock and the bearing then share any torque, in a way that is open. It was given the friction of sliding."""
    model = lw.Model.from_toml(f"""
        gravity = [0, -10]
        points = {{ O = [0, 0], W = [1, 0], K = [0.5, 0] }}
        bodies.ground.points = ["O", "W"]
        bodies.crank = {{ points = ["O", "K"], mass = 1, center = "O", inertia = 5 }}
        bodies.wheel = {{ points = ["W"], mass = 1, center = "W", inertia = 0.1 }}
        joints.bearing = {{ type = "revolute", bodies = ["ground", "wheel"], at = "W", friction = 0.1, radius = 0.1 }}
        joints.index = {{ type = "geneva", bodies = ["crank", "wheel"], centers = ["O", "W"], slots = 6, at = "K" }}
        start."crank.omega" = "{2 * way} rad/s"
    """)
    run = lw.simulate(model, at=[0.1, 1])
    assert run["bearing.omega"][1] == pytest.approx(0)
    assert np.isnan(run["bearing.mz"]).tolist() == [False, True]


def test_a_curve_of_pieces_is_closed_if_its_ends_meet():
    disc = {"pieces": [[math.tau, [0], [0], 1, 0, 1]]}
    plate = {"points": ["O"], "outline": "disc", "thickness": 1, "density": 1}
    model = lw.Model(
        gravity=[0, -1],
        points={"O": [0, 0]},
        bodies={"ground": {"points": ["O"]}, "plate": plate},
        curves={"disc": disc},
        drives={"motor": {"on": "plate.angle"}},
    )
    assert lw.sweep(model, steps=1)["plate.O.fy"] == pytest.approx(math.pi)


def test_a_rod_with_no_load_in_a_dwell_has_no_shear():
    """The search for its greatest divided zero by zero."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0, 0], A = [0, 0.9, 0] }
        bodies = { ground.points = ["O"], rod = { points = ["O", "A"], mass = 2 } }
        drives = { x = { on = "A.x", motion = "0.1*cycloidal(t, 1, 2)" }, z.on = "A.z" }
    """)
    assert lw.sweep(model, at=["0.5 s"])["rod.shear"] == pytest.approx(0)


def test_a_tie_between_speeds_gives_its_torque_at_the_joints():
    """So the arm bends as it does under the same tie between angles."""
    keys = """
        gravity = [0, -10]
        points = { O = [0, 0], A = [1, 0], B = [2, 0] }
        bodies = { ground.points = ["O"], arm.points = ["O", "A"], hand.points = ["A", "B"] }
        masses.B = 1
        joints.shoulder = { type = "revolute", bodies = ["ground", "arm"], at = "O" }
        joints.wrist = { type = "revolute", bodies = ["arm", "hand"], at = "A" }
        constraints.tie = "wrist.omega = -shoulder.omega/2"
        drives.motor.on = "shoulder.angle"
    """
    assert lw.sweep(lw.Model.from_toml(keys), at=0)["arm.bending"] == pytest.approx(10 * 2)


def test_a_pulley_does_not_turn_as_its_belt_pulls_it_in():
    """One span was taken to keep its length, so the pulley turned to the left whichever way it was drawn."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], C = [1, 0], R = [1, 0.5] }
        bodies = { ground.points = ["O", "C"], pulley.points = ["C", "R"] }
        joints.axle = { type = "revolute", bodies = ["pulley", "ground"], at = "C", stiffness = 1e4 }

        [joints.belt]
        type = "belt"
        bodies = ["ground", "pulley"]
        centers = ["O", "C"]
        radii = [0.2, 0.2]
        pretension = 5
    """)
    assert lw.sweep(model)["R.dx"] == pytest.approx(-2 * 5 / 1e4)


def test_a_pin_leaves_a_break_of_its_curve_from_rest():
    """Each of two pins was on a break, and put the other back as it crossed."""
    keys = {
        "points": {"A": [1, 0], "B": [3, 0]},
        "bodies": {"a": {"points": ["A"]}, "b": {"points": ["B"]}},
        "curves": {f"ring{k}": {"x": f"{x} + cos(s)", "y": "sin(s)", "range": [0, "2*pi"]} for k, x in ("A0", "B2")},
        "joints": {
            f"slot{k}": {"type": "slot", "bodies": ["ground", k.lower()], "at": k, "curve": f"ring{k}"} for k in "AB"
        },
        "drives": {f"lift{k}": {"on": f"{k}.y", "motion": "-0.5*harmonic(t, 0, 1)"} for k in "AB"},
    }
    keys["drives"] |= {f"hold{k}": {"on": f"{k}.angle"} for k in "ab"}
    assert lw.sweep(lw.Model(**keys), at=["1 s"])["A.x"] == pytest.approx(math.sqrt(0.75))


def test_no_force_has_a_value_if_no_limit_decides_the_greatest_load():
    """The load is square to the slide. The solve left it huge, and the other forces were its rounding."""
    model = lw.Model.from_toml("""
        points = { P = [0, 0], Q = [1, 1] }
        bodies.block.points = ["P", "Q"]
        joints.rail = { type = "prismatic", bodies = ["ground", "block"], through = [0, 0], axis = [3, 4], at = "P" }
        drives.ram = { on = "rail.travel", range = [0, 1], max_effort = 100 }
        loads.push = { at = "Q", direction = [4, -3], solve = "max" }
    """)
    assert np.isnan(lw.sweep(model, steps=4).arrays(["push.magnitude", "ram.effort", "rail.axial"])).all()


def test_a_slide_at_the_middle_of_a_bar_counts_by_half_in_its_tension():
    """It runs across the bar, so it stays at the middle. Rounding put it now on one side, and now on the other."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], A = [1, 0], P = [0.5, 0.3] }
        bodies = { ground.points = ["O"], bar.points = ["O", "A"], block.points = ["P"] }
        joints.rail = { type = "prismatic", bodies = ["bar", "block"], through = [0.5, 0], axis = [0, 1], at = "P" }
        loads.pull = { at = "P", force = [10, 0], frame = "bar" }
        drives = { motor = { on = "bar.angle", speed = "1 rad/s" }, lock.on = "rail.travel" }
    """)
    assert lw.sweep(model, steps=20)["bar.tension"] == pytest.approx(5)


def test_a_gearbox_is_never_given_a_force_against_its_own_law():
    """With the slot's friction, the known motion fits two sets of forces. One was a push against the motor's torque."""
    model = lw.Model.from_toml("""
        gravity = [-4.8, -2.33]
        points = { A = [-0.278, -0.018], S = [-0.317, 0.551], B = [0.512, -0.563] }
        bodies = { ground.points = ["S"], arm = { points = ["A", "B"], mass = 2.45, center = "A", inertia = 0.455 } }
        motors.lift = { on = "B.x", ratio = "-2.11 rad/m", efficiency = 0.9, torque = 3.19 }

        [joints.foot]
        type = "contact"
        bodies = ["ground", "arm"]
        through = [-0.278, -0.018]
        normal = [0.82, -0.572]
        at = "A"

        [joints.pin]
        type = "slot"
        bodies = ["arm", "ground"]
        through = [-0.317, 0.551]
        axis = [3, 2]
        at = "S"
        friction = 0.1
    """)
    run = lw.simulate(model, duration=0.4, steps=40)
    driving = run["lift.effort"][run["lift.rotor_speed"] > 0]
    assert driving[np.isfinite(driving)] == pytest.approx(-2.11 * 3.19 * 0.9)


def test_a_held_slide_has_no_friction_as_its_arm_comes_to_rest():
    """The direction there was taken from another pose, at which the slide seemed to slip."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], A = [1, 0], P = [0.5, 0] }
        bodies = { ground.points = ["O"], arm.points = ["O", "A"], block.points = ["P"] }
        loads.press = { at = "P", force = [0, 10], frame = "arm" }
        drives = { swing = { on = "arm.angle", motion = "0.2[rad]*sin(t/1[s])" }, lock.on = "rail.travel" }

        [joints.rail]
        type = "prismatic"
        bodies = ["arm", "block"]
        through = "O"
        axis = [1, 0]
        at = "P"
        friction = 0.1
    """)
    times = [f"{math.pi / 2 + later!r} s" for later in (-1e-5, 0, 1e-9, 1e-7, 1e-5, 1e-3)]
    assert lw.sweep(model, at=times)["lock.effort"] == pytest.approx(0, abs=1e-9)


def test_an_efficiency_has_no_value_where_nothing_is_loaded():
    """It was one rounding over another."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], A = [0.3, -0.6], B = [1, -0.4] }
        bodies = { ground.points = ["O"], arm.points = ["O", "A"], hand.points = ["A", "B"] }
        joints.wrist = { type = "revolute", bodies = ["arm", "hand"], at = "A" }
        drives = { swing.on = "arm.angle", lock.on = "wrist.angle" }
        springs.rub = { on = "wrist.angle", effort = "-0.3*sign(wrist.omega)", friction = true }
    """)
    motion = lw.sweep(model, steps=20)
    assert np.isnan(motion["efficiency"]).all()
    assert motion.efficiency is None


CANTILEVER = """
    points = {{ ROOT = [0, 0], TIP = [2, 0] }}
    bodies = {{ ground.points = [], beam.points = ["TIP", "ROOT"] }}
    loads.weight = {{ at = "TIP", force = [3, -10] }}
    joints.clamp = {{ bodies = ["ground", "beam"], {joint} }}
"""


def test_a_weld_on_a_bar_must_say_where_it_is(tmp_path):
    """It was put at the bar's first point, so a cantilever that named its tip first did not bend."""
    path = tmp_path / "beam.toml"
    path.write_text(CANTILEVER.format(joint='type = "fixed"'))
    with pytest.raises(lw.ModelError, match="the forces along beam depend on where the weld is") as refusal:
        lw.load(path)
    assert [each.meaning for each in refusal.value.readings] == ["at TIP", "at ROOT"]
    lw.upgrade(path)
    assert lw.load(path).to_dict()["joints"]["clamp"]["at"] == "TIP"
    motion = lw.sweep(lw.Model.from_toml(CANTILEVER.format(joint='type = "fixed", at = "ROOT"')))
    assert np.ravel(motion.arrays(["beam.bending", "beam.tension"])) == pytest.approx([20, 3])


def test_a_sequence_holds_a_bar_where_its_coordinates_act():
    """Its frame is at the tip, as Denavit and Hartenberg put it. It was held at its first point."""
    text = CANTILEVER.format(joint='type = "sequence", moves = ["rz(theta)", "x(2)"]')
    text = text.replace('["TIP", "ROOT"]', "{ TIP = [0, 0], ROOT = [-2, 0] }") + 'drives.motor.on = "theta"'
    motion = lw.sweep(lw.Model.from_toml(text), at=0)
    assert np.ravel(motion.arrays(["beam.bending", "beam.tension"])) == pytest.approx([20, 3])


def test_a_design_whose_pin_is_across_the_seam_of_its_curve_is_on_the_same_branch():
    """Its place on the curve was a whole lap from that of the file's own design."""
    model = lw.Model.from_toml("""
        parameters.y = "0 m"
        points = { P = [1, "y"], Q = [2, 1] }
        bodies.rod = { points = ["P", "Q"], mass = 1 }
        joints.blade = { type = "skate", bodies = ["ground", "rod"], at = "Q", axis2 = [1, 0] }
        drives.hold.on = "Q.y"
        curves.ring = { x = "cos(s)", y = "sin(s)", range = [0, "2*pi"] }
        joints.wire = { type = "slot", bodies = ["ground", "rod"], at = "P", curve = "ring" }
    """)
    found = lw.study(model, {"y": ["-0.1 m", "0.1 m"]}, ["first(P.x^2 + P.y^2)"], duration=0.1, workers=1)
    assert found["first(P.x^2 + P.y^2)"] == pytest.approx([1, 1])


def test_a_sweep_in_time_keeps_the_force_of_a_contact_that_pulls():
    """With a stiffness anywhere, it was taken for a run in which the contact had let go."""
    model = lw.Model.from_toml("""
        points = { P = [0, 0], Q = [1, 0] }
        bodies.bar = { points = ["P", "Q"], stiffness = 1e4 }
        joints.floor = { type = "contact", bodies = ["ground", "bar"], through = [0, 0], normal = [0, 1], at = "P" }
        loads.lift = { at = "P", force = [0, 5] }
        drives = { push = { on = "P.x", motion = "0.1*cycloidal(t, 0, 1)" }, level.on = "bar.angle" }
    """)
    assert lw.sweep(model, steps=4)["floor.normal"] == pytest.approx(-5)


def test_a_mean_has_the_jump_where_a_gearbox_turns_back():
    """Nothing cut the panels there, so a jump that lay between a panel's end and its first node was missed."""
    model = lw.Model.from_toml("""
        parameters.first = "-0.5 rad"
        points = { O = [0, 0], A = [1, 0.1] }
        bodies = { ground.points = ["O"], crank.points = ["O", "A"] }
        drives.turn = { on = "crank.angle", speed = "1 rad/s", range = ["first", "first + 1[rad]"] }
        motors.push = { on = "A.x", ratio = "1 rad/m", efficiency = 0.8, back_efficiency = 0.5, torque = 1 }
    """)
    before = np.array([0.0005, 0.5005, 0.9995])  # the share of the sweep in which the motor drives
    found = lw.study(model, {"first": [f"{-x!r} rad" for x in before.tolist()]}, ["mean(push.effort)"], workers=1)
    assert found["mean(push.effort)"] == pytest.approx(0.8 * before + (1 - before) / 0.5, rel=1e-9)


def test_points_that_differ_by_rounding_are_at_one_place():
    """The line between them gave the body a turn, and the wheel started a quarter turn round."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], HUB = [1e-14, 0], FAR = [1, 1] }
        bodies = { ground.points = ["O", "FAR"], wheel.points = { O = [0, 0], HUB = [0, 1e-14] } }
        joints.axle = { type = "revolute", bodies = ["ground", "wheel"], at = "O" }
        loads.brake = { body = "wheel", torque = -2 }
        drives.motor.on = "axle.angle"
    """)
    motion = lw.sweep(model, steps=4)
    assert motion["axle.angle"] == pytest.approx(np.linspace(0, math.tau, 5))
    assert motion["motor.effort"] == pytest.approx(2)


@pytest.mark.parametrize("law", ["poly4567", "cycloidal", "poly345"])
def test_friction_keeps_its_way_to_the_very_end_of_a_move(law):
    """The last of the speed was less than its error, so its sign was chance. So was the slip of a held joint."""
    model = lw.Model.from_toml(f"""
        parameters.T = "1 s"
        points = {{ O = [0, 0], A = [1, 0], B = [1.5, 1] }}
        bodies = {{ ground.points = ["O"], arm.points = ["O", "A"], hand.points = ["A", "B"] }}
        joints.wrist = {{ type = "revolute", bodies = ["arm", "hand"], at = "A" }}
        drives = {{ swing = {{ on = "arm.angle", motion = "2[rad]*{law}(t, 0, T)" }}, lock.on = "wrist.angle" }}
        springs = {{ seal = {{ on = "arm.angle", friction = 3 }}, brake = {{ on = "wrist.angle", friction = 1 }} }}
    """)
    for T in np.linspace(0.5, 1, 12).tolist():
        times = [f"{T - before!r} s" for before in (1e-3, 1e-4, 1e-5, 1e-6, 1e-7)]
        motion = lw.sweep(model.with_values({"T": T}), at=times)
        assert motion["swing.effort"] == pytest.approx(3)
        assert motion["lock.effort"] == pytest.approx(0, abs=1e-6)


def test_there_is_no_frequency_where_the_ends_of_a_pull_meet():
    """The pull holds the tip on its anchor, from either side. Its rounding was taken for a stiffness of 300 kHz."""
    model = lw.Model.from_toml("""
        gravity = [-3, 3]
        points = { O = [1, 0.5], TIP = [2, 1], ANCHOR = [1.5, 1.5] }
        bodies = { ground.points = ["O", "ANCHOR"], arm = { points = ["O", "TIP"], mass = 0.874 } }
        loads.cord = { on = "distance(TIP, ANCHOR)", effort = -2.7 }
    """)
    with pytest.raises(lw.AnalysisError, match="the two ends of cord meet"):
        lw.modes(model)


def test_a_loose_pin_is_pressed_to_no_side_by_a_spring_at_its_free_length():
    """That force is only rounding, but it was the largest one, so it counted as a load."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], A = [0.3, 0.7], S = [1.1, 0.2] }
        bodies = { ground.points = ["O", "S"], arm.points = ["O", "A"] }
        joints.pin = { type = "revolute", bodies = ["ground", "arm"], at = "O", clearance = 0.01 }
        springs.coil = { on = "distance(A, S)", stiffness = 100, free = "sqrt(0.89)*1.0000000000000004[m]" }
        drives.hold.on = "arm.angle"
    """)
    motion = lw.sweep(model, at=[math.atan2(0.7, 0.3), 1])
    assert np.isnan(motion["pin.play_x"][0])
    assert math.hypot(motion["pin.play_x"][1], motion["pin.play_y"][1]) == pytest.approx(0.005)


def test_a_design_with_another_axis_across_a_bar_is_on_the_same_branch():
    """That axis is chosen by how steep the bar is. The one in the file was then read as the new one."""
    model = lw.Model.from_toml("""
        parameters.x = "0.48 m"
        points = { O = [0, 0, 0], A = ["x", 0.1, 1], G = [2, 0, 0], P = [2, 1, 0] }
        bodies.ground.points = ["O", "G"]
        bodies.arm = { points = ["O", "A"], mass = 1, center = "A", inertia = [1, 1, 1] }
        bodies.rod = { points = ["G", "P"], mass = 1 }
        joints.hinge = { type = "revolute", bodies = ["ground", "arm"], at = "O", axis = [1, 0, 0] }
        joints.link = { type = "distance", bodies = ["arm", "rod"], ends = ["A", "P"] }
    """)
    found = lw.study(model, {"x": ["0.47 m", "0.51 m"]}, ["first(A.x)"], duration=0.01, workers=1)
    assert found["first(A.x)"] == pytest.approx([0.47, 0.51])


def test_a_friction_that_nothing_moves_is_imported(tmp_path):
    """MuJoCo keeps room for its row, but does not count it."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0, 0], S = [1, 0, 0], A = [0, 1, 0] }
        bodies.ground.points = ["O", "S"]
        bodies.arm = { points = ["O", "A"], mass = 1, center = "O", inertia = [1, 1, 1] }
        joints.hinge = { type = "revolute", bodies = ["ground", "arm"], at = "O", axis = [1, 0, 0] }
        loads.rub = { on = "distance(A, S)", friction = 2 }
        start."hinge.omega" = "1 rad/s"
    """)
    lw.export(model, tmp_path / "arm.xml")
    run = lw.simulate(lw.import_model(tmp_path / "arm.xml").model, at=[1])
    assert run["A.z"] == pytest.approx(math.sin(1))
