"""The faults that the random machines found in runs, each shrunk to a small model whose answer is known."""

import math

import numpy as np
import pytest
from pytest import approx

import linkwright as lw
from linkwright.solver.contact.complementarity import Cone, Problem, solve
from linkwright.solver.dynamics.integrate import Run


def impacts(run):
    return [event for event in run.events if event["kind"] == "impact"]


def thrown_rod(vx):
    return lw.Model.from_toml(f"""
        points = {{ A = [0, 0.1], B = [1, 1.1] }}
        bodies.rod = {{ points = ["A", "B"], mass = 1 }}
        joints.tip = {{ type = "rolling", bodies = ["ground", "rod"], through = [0, 0], normal = [0, 1], at = "A" }}
        start = {{ "A.y" = 0.1, "rod.angle" = "45 deg", "A.vx" = {vx}, "A.vy" = -1, "rod.omega" = "0 rad/s" }}
    """)


def test_a_tip_that_lands_grips_only_if_it_can_push():
    """At 45 degrees it must pull, to stop a slip of over 5/3 of its fall. That slip was then lost with no impulse."""
    run = lw.simulate(thrown_rod(1.6), at=[0.1001])
    assert run["rod.omega"] == approx(-(1.6 + 1) / 2 / (2 / 3))  # its angular momentum about the tip is kept
    with pytest.raises(lw.AnalysisError, match=r"0\.1 s, the contact tip has no consistent motion: gripping"):
        lw.simulate(thrown_rod(1.7), duration=0.2)


def test_a_cylinder_that_a_blow_tips_onto_an_end_is_refused():
    """The blow lifts it if it stays level. Let go, it turns about its heavy side, which sinks its middle."""
    model = lw.Model.from_toml("""
        points = { C = [0, 0, 0.1], E = [2, 0, 0.1] }
        bodies.roll = { points = ["C", "E"], mass = 1, center = [1, 0, 0.1], inertia = [0.1, 0.1, 0.1] }
        stops.end = { on = "E.z + E.x", min = 2 }
        start = { "C.vx" = -1, "C.vy" = 0, "roll.wx" = "0 rad/s", "roll.wz" = "0 rad/s" }

        [joints.floor]
        type = "contact"
        bodies = ["ground", "roll"]
        through = [0, 0, 0]
        normal = [0, 0, 1]
        at = "C"
        shape = "cylinder"
        radius = 0.1
        axis2 = [1, 0, 0]
    """)
    with pytest.raises(lw.AnalysisError, match="floor has no consistent motion: kept level"):
        lw.simulate(model, duration=0.2)


GEARS = """
    points = { O = [0, 0], W = [3, 0] }
    bodies.ground.points = ["O", "W"]
    bodies.pinion = { points = ["O"], mass = 1, center = "O", inertia = 1 }
    bodies.wheel = { points = ["W"], mass = 1, center = "W", inertia = 3 }
    joints.bearing = { type = "revolute", bodies = ["ground", "wheel"], at = "W", friction = 0.2, radius = 0.5 }
    joints.mesh = { type = "gear", bodies = ["pinion", "wheel"], centers = ["O", "W"], teeth = [20, 40] }
"""
ALONG_TEETH = 1 / math.cos(math.radians(20))  # their force, for each unit of its part along the pitch circle


def test_the_radial_force_of_gears_has_an_impulse_and_so_has_its_friction():
    more = """
        stops.end = { on = "wheel.angle", max = "0.1 rad", restitution = 0.5 }
        start."wheel.omega" = "1 rad/s"
    """
    run = lw.simulate(lw.Model.from_toml(GEARS + more), duration=0.11)
    speed = 1.5  # the change in the wheel's, which is half that in the pinion's
    teeth = 2 * speed  # 2 of it as the stop closes, when friction helps that, and 1 as it opens
    assert abs(impacts(run)[0]["impulse"]) == approx(3 * speed + 2 * teeth + 0.1 * (1 - 2) * ALONG_TEETH)
    assert run.summary["bearing.f"]["impulse"] == approx(teeth * ALONG_TEETH)


def test_the_radial_force_of_gears_helps_a_bearing_to_hold():
    more = """
        loads.drive = { body = "pinion", torque = 10 }
        loads.brake = { body = "wheel", torque = "20 + t" }
    """
    run = lw.simulate(lw.Model.from_toml(GEARS + more), duration=2)
    assert [(event["kind"], event["at"]) for event in run.events] == [("slip", approx(0.1 * 10 * ALONG_TEETH))]


@pytest.mark.parametrize("side", [0, 300])
def test_the_last_bounce_in_a_joints_play_goes_by_its_own_height(side):
    """It went by the largest acceleration of anything. A bounce rises to a quarter of the last, and 4^-7 < 1e-4."""
    model = lw.Model.from_toml(f"""
        gravity = [0, -10]
        points = {{ O = [0, 0], P = [1, 0] }}
        bodies.ground.points = ["O"]
        bodies.disk = {{ points = ["O"], mass = 1, center = "O", inertia = 1 }}
        bodies.other = {{ points = ["P"], mass = 1 }}
        joints.pin = {{ type = "revolute", bodies = ["ground", "disk"], at = "O", clearance = 0.01, restitution = 0.5 }}
        loads.push = {{ at = "P", force = [{side}, 0] }}
    """)
    assert len(impacts(lw.simulate(model, duration=0.2))) == 7


def test_a_slider_that_a_wall_sends_to_infinity_is_said_to_go_there():
    """Its distance from the pivot is 1/cos(t)."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], P = [1, 0] }
        bodies = { ground.points = ["O"], arm.points = ["O"], slider.points = ["P"] }
        joints.rail = { type = "prismatic", bodies = ["arm", "slider"], through = "O", axis = [1, 0], at = "P" }
        joints.wall = { type = "contact", bodies = ["ground", "slider"], through = [1, 0], normal = [1, 0], at = "P" }
        drives.motor = { on = "arm.angle", speed = "1 rad/s" }
    """)
    with pytest.raises(lw.AnalysisError, match=r"t = 1\.57079.* would run off to infinity"):
        lw.simulate(model, duration=2)


def test_drives_that_leave_a_point_no_room_beside_a_wall_jam_it_there():
    """It must stay within 2 - t of the origin, and the wall is at 1. There the wall was let go, and it sank in."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], P = [1, 1.7320508075688772] }
        bodies = { ground.points = ["O"], bead = { points = ["P"], mass = 1 } }
        joints.wall = { type = "contact", bodies = ["ground", "bead"], through = [1, 0], normal = [1, 0], at = "P" }
        drives.winch = { on = "distance(O, P)", speed = "-1 m/s" }
    """)
    with pytest.raises(lw.AnalysisError, match=r"t = 1 s, the drive winch pushes wall into a limit position"):
        lw.simulate(model, duration=1.5)


def light_cam(more):
    return lw.Model.from_toml(f"""
        points = {{ O = [0, 0], P = [1, 0] }}
        bodies.ground.points = ["O"]
        bodies.cam = {{ points = ["O"], mass = 0.3, center = "O", inertia = 0.003 }}
        bodies.follower.points = ["P"]
        joints.rail = {{ type = "prismatic", bodies = ["ground", "follower"], through = "O", axis = [1, 0], at = "P" }}
        {more}

        [joints.lobe]
        type = "cam"
        bodies = ["cam", "follower"]
        at = "P"
        on = "rail.travel"
        holds = true
        law = [
            {{ rise = 0.1, over = "120 deg", shape = "harmonic" }},
            {{ rise = -0.1, over = "120 deg", shape = "cycloidal" }},
            {{ dwell = "120 deg" }},
        ]
    """)


def test_a_follower_that_leaves_its_dwell_from_rest_is_not_held_by_it():
    """The search for the load that it seemed to share met only rounding, and refused the run."""
    more = """
        loads.drive = { body = "cam", torque = 4 }
        loads.bearing = { on = "cam.angle", friction = 1 }
        loads.seal = { on = "rail.travel", friction = 2 }
    """
    run = lw.simulate(light_cam(more), at=[0.05])
    assert 0.003 / 2 * run["cam.omega"] ** 2 == approx(3 * run["cam.angle"] - 2 * (run["P.x"] - 1))
    assert not run.events


def test_a_gearbox_that_loses_power_does_not_shorten_the_steps_of_a_light_part(monkeypatch):
    """The row for its friction was taken for a constraint that is about to turn singular."""
    chunks, checked = [], Run.checked
    monkeypatch.setattr(Run, "checked", lambda run, steps, status: chunks.append(steps) or checked(run, steps, status))
    run = lw.simulate(
        light_cam('motors.drive = { on = "cam.angle", ratio = 2, efficiency = 0.75, torque = 2 }'), at=[0.1]
    )
    assert run["cam.angle"] == approx(3 / 0.003 * 0.1**2 / 2)
    assert 0 < sum(len(steps.table) for steps in chunks) < 100


@pytest.mark.parametrize("give", ["", "bodies.arm.stiffness = 1e4"], ids=["rigid", "elastic"])
def test_the_force_at_a_rough_contact_fits_every_equation_of_motion(give):
    """Those that were solved had a second root, in which the contact pulled."""
    model = lw.Model.from_toml(f"""
        points = {{ O = [-0.154, -0.402], C = [1.201, -1.909], A = [-0.398, -0.3314] }}
        bodies.ground.points = ["O"]
        bodies.arm.points = ["O", "A"]
        bodies.arm.mass = 2.36
        {give}
        bodies.disk = {{ points = ["C"], mass = 2.27, center = [0.959, -1.221], center_in = "sketch", inertia = 0.335 }}
        start."arm.omega" = "-0.753 rad/s"

        [joints.face]
        type = "contact"
        bodies = ["arm", "disk"]
        through = [0.637222808935227, -2.6818074008672]
        normal = [0.929896728860303, -0.367820708572679]
        at = "C"
        radius = 0.24
        friction = 0.113
        holds = true
    """)
    run = lw.simulate(model, duration=0.6, steps=60)
    center = (-0.242 + 0.688j) * np.exp(1j * (run["disk.angle"] - run["disk.angle"][0]))
    acceleration = run["C.ax"] + 1j * run["C.ay"] + (1j * run["disk.alpha"] - run["disk.omega"] ** 2) * center
    assert run["face.normal"] == approx(2.27 * abs(acceleration) / math.hypot(1, 0.113))


@pytest.mark.parametrize("pace", [1e-4, 1, 1e5])
def test_a_friction_shares_a_moment_with_a_guide_however_slow_the_motion(pace):
    """Its share was weighed against forces, so one of the two was given a number. Its power is known all the same."""
    model = lw.Model.from_toml(f"""
        gravity = [0, {3 * pace**2}]
        points = {{ P = [-1, 1], A = [-1.5, 1.5], B = [0.5, 0] }}
        bodies = {{ slider.points = ["P", "A"], rod = {{ points = ["A", "B"], mass = 10 }} }}
        joints.rail = {{ type = "prismatic", bodies = ["ground", "slider"], through = [0,1], axis = [1, 0], at = "P" }}
        springs.rub = {{ on = "slider.angle", friction = {0.5 * pace**2} }}
    """)
    run = lw.simulate(model, duration=0.6 / pace, steps=3)
    assert np.isnan([run["rail.mz"], run["rub.effort"]]).all()
    assert run["rub.power"] == approx(0, abs=1e-12 * pace**3)
    assert run.accuracy["energy"] < 1e-9 * run.accuracy["peak_kinetic_energy"]


@pytest.mark.parametrize(("brake", "alpha"), [(4.1, 0), (16.5, -0.5 / 2.1)])
def test_a_belt_that_is_made_taut_loads_its_bearings_as_they_break_away(brake, alpha):
    """Its tension went straight to the ground, so the first guess of the friction passed for the last.

    The taut span pulls with 10 - alpha, and the other is slack. The bearing holds a tenth of that.
    """
    model = lw.Model.from_toml(f"""
        points = {{ O = [0, 0], W = [3, 0] }}
        bodies.ground.points = ["O", "W"]
        bodies.driver = {{ points = ["O"], mass = 1, center = "O", inertia = 1 }}
        bodies.driven = {{ points = ["W"], mass = 1, center = "W", inertia = 1 }}
        joints.bearing = {{ type = "revolute", bodies = ["ground", "driven"], at = "W", friction = 0.2, radius = 0.5 }}
        joints.belt = {{ type = "belt", bodies = ["driver", "driven"], centers = ["O", "W"], radii = [1, 1] }}
        loads.drive = {{ body = "driver", torque = 10 }}
        loads.brake = {{ body = "driven", torque = {-brake} }}
        loads.seal = {{ on = "driven.angle", friction = 5 }}
    """)
    assert lw.simulate(model, at=[1])["driven.alpha"] == approx(alpha)


def rough_follower(bearing, law):
    return lw.Model.from_toml(f"""
        gravity = [6, -6]
        points = {{ O = [0, 0], P = [1, 0] }}
        bodies.ground.points = ["O"]
        bodies.cam = {{ points = ["O"], center = "O", inertia = 1 }}
        bodies.follower = {{ points = ["P"], mass = 2 }}
        loads.drive = {{ body = "cam", torque = 1 }}
        {bearing}

        [joints.lobe]
        type = "cam"
        bodies = ["cam", "follower"]
        at = "P"
        on = "rail.travel"
        holds = true
        {law}

        [joints.rail]
        type = "prismatic"
        bodies = ["ground", "follower"]
        through = "O"
        axis = [1, 0]
        at = "P"
        friction = 0.25
    """)


RETURN = '{ rise = -0.1, over = "180 deg", shape = "cycloidal" }'


def test_a_slip_that_starts_with_no_acceleration_is_opposed_from_the_start():
    """A follower's speed grows as t^5 here. Until that could be seen, its friction had any sign, and loaded the cam."""
    model = rough_follower(
        'joints.bearing = { type = "revolute", bodies = ["ground", "cam"], at = "O", friction = 0.1, radius = 0.2 }',
        f'law = [{{ rise = 0.1, over = "180 deg", shape = "cycloidal" }}, {RETURN}]',
    )
    assert lw.simulate(model, at=[0.001])["cam.alpha"] == approx(1 - 0.1 * 0.2 * (12 - 0.25 * 12))


def test_a_follower_is_held_no_longer_than_its_dwell():
    """It seemed held until its slip could be seen, and the search for the load that it shared met only rounding."""
    model = rough_follower(
        'loads.bearing = { on = "cam.angle", friction = 0.1 }',
        f'law = [{{ dwell = "10 deg" }}, {{ rise = 0.1, over = "170 deg", shape = "poly4567" }}, {RETURN}]',
    )
    events = lw.simulate(model, duration=1).events
    assert [event["at"] for event in events if event["kind"] == "slip"] == approx([math.sqrt(math.radians(20) / 0.9)])


@pytest.mark.parametrize("turn", [0, 1])
def test_a_follower_with_no_load_in_its_dwell_leaves_the_other_forces_known(turn):
    """Any load that it held would change the bearing's friction, so the solve for forces had a double root."""
    along, across = [math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]
    model = lw.Model.from_toml(f"""
        points = {{ O = [0, 0], P = {along} }}
        bodies.ground.points = ["O"]
        bodies.cam = {{ points = ["O"], center = "O", inertia = 1 }}
        bodies.follower = {{ points = ["P"], mass = 2 }}
        joints.bearing = {{ type = "revolute", bodies = ["ground", "cam"], at = "O", friction = 0.1, radius = 0.2 }}
        loads.drive = {{ body = "cam", torque = 1 }}
        loads.side = {{ body = "cam", at = "O", force = {[10 * x for x in across]} }}

        [joints.rail]
        type = "prismatic"
        bodies = ["ground", "follower"]
        through = "O"
        axis = {along}
        at = "P"
        friction = 0.25

        [joints.lobe]
        type = "cam"
        bodies = ["cam", "follower"]
        at = "P"
        on = "rail.travel"
        holds = true
        law = [{{ dwell = "90 deg" }}, {{ rise = 0.1, over = "90 deg", shape = "cycloidal" }}, {RETURN}]
    """)
    run = lw.simulate(model, duration=0.6, steps=3)
    assert run["cam.alpha"] == approx(1 - 0.1 * 0.2 * 10)
    assert run["rail.mz"] == approx(0, abs=1e-9)


def test_a_cam_that_friction_holds_on_a_break_of_its_law_stays_there():
    """Each piece of the law put it a rounding inside the other, so it switched between them without end."""
    model = lw.Model.from_toml("""
        points = { O = [-1, 1], P = [0.08, 1], A = [-1.5, 1.5] }
        bodies.ground.points = ["O"]
        bodies.cam = { points = ["O", "A"], center = "O", inertia = 0.455 }
        bodies.follower = { points = ["P"], mass = 2 }
        joints.rail = { type = "prismatic", bodies = ["ground", "follower"], through = "O", axis = [1, 0], at = "P" }
        loads.drive = { body = "cam", torque = 1 }
        loads.brake = { on = "cam.angle", friction = 2 }

        [joints.lobe]
        type = "cam"
        bodies = ["cam", "follower"]
        at = "P"
        on = "rail.travel"
        holds = true
        friction = 0.1
        sense = "clockwise"
        law = [
            { rise = 0.0546, over = "150 deg", shape = "parabolic", constant_velocity = "30 deg" },
            { dwell = "30 deg" },
            { rise = -0.0546, over = "150 deg", shape = "modified_trapezoid" },
            { dwell = "30 deg" },
        ]
    """)
    assert lw.simulate(model, duration=1, steps=2)["A.x"] == approx(-1.5)


def test_a_friction_with_little_leverage_does_not_seem_to_jam_another():
    """A follower stops just after its dwell, and its friction loads the cam's bearing. Both give way at once."""
    lever = np.array([1.0, -0.004])
    bearing = Cone([0], np.array([0.07, 0.01]), np.array([[0.0, -0.15], [0.0, 0.05]]))
    rail = Cone([1], np.array([2.5e-4]), np.zeros((1, 2)))
    found = solve(Problem(0.12 * np.outer(lever, lever), 0.33 * lever, [], [], [bearing, rail]))
    assert found.forces == approx([-math.hypot(0.07 - 0.15 * 2.5e-4, 0.01 + 0.05 * 2.5e-4), 2.5e-4])


def test_a_limit_position_is_not_put_down_to_friction():
    """The rod can bear no load, so the slider coasts on until the rod is in line with its rail, at t = 1."""
    model = lw.Model.from_toml("""
        points = { A = [0, 0], B = [0, 1] }
        bodies = { slider = { points = ["A"], mass = 1 }, rod.points = ["A", "B"] }
        drives.push = { on = "B.x", speed = "0.5 m/s" }
        start."A.vx" = -0.5

        [joints.rail]
        type = "prismatic"
        bodies = ["ground", "slider"]
        through = [0, 0]
        axis = [1, 0]
        at = "A"
        friction = 0.1
    """)
    with pytest.raises(lw.AnalysisError, match=r"t = 1 s, .* (limit position|without moving any mass)"):
        lw.simulate(model, duration=2)


@pytest.mark.parametrize("load", ['at = "P", force = [0, 1]', 'body = "pinion", torque = 1'])
@pytest.mark.parametrize("stop", ["", 'stops.end = { on = "P.y", min = 0 }'])
def test_teeth_whose_load_is_open_leave_their_radial_force_open(load, stop):
    """Two brakes share the load. The slopes were taken where the teeth had none, at the kink of that force."""
    model = lw.Model.from_toml(f"""
        points = {{ O = [0, 0], P = [1, 0] }}
        bodies = {{ ground.points = ["O"], pinion.points = ["O"], rack = {{ points = ["P"], mass = 1 }} }}
        joints.rail = {{ type = "prismatic", bodies = ["ground", "rack"], through = [1, 0], axis = [0, 1], at = "P" }}
        joints.mesh = {{ type = "rack", bodies = ["rack", "pinion"], at = "O", normal = [-1, 0], radius = 1 }}
        loads.push = {{ {load} }}
        loads.brake = {{ on = "pinion.angle", friction = 20 }}
        loads.clamp = {{ on = "P.y", friction = 20 }}
        {stop}
    """)
    run = lw.simulate(model, duration=1, steps=1)
    assert np.isnan([run["mesh.f"], run["rail.fx"]]).all()


@pytest.mark.parametrize("restitution", [0, 0.01, 0.7])
def test_gears_lose_power_one_way_as_a_stop_closes_and_the_other_as_it_opens(restitution):
    model = lw.Model.from_toml(f"""
        points = {{ O = [0, 0], W = [0.09, 0] }}
        bodies.ground.points = ["O", "W"]
        bodies.pinion = {{ points = ["O"], mass = 1, center = "O", inertia = 0.002 }}
        bodies.wheel = {{ points = ["W"], mass = 1, center = "W", inertia = 0.02 }}
        stops.end = {{ on = "wheel.angle", min = "-0.5 rad", restitution = {restitution} }}
        start."pinion.omega" = "10 rad/s"

        [joints.mesh]
        type = "gear"
        bodies = ["pinion", "wheel"]
        centers = ["O", "W"]
        teeth = [20, 40]
        efficiency = 0.8
    """)
    (impact,) = impacts(lw.simulate(model, duration=0.15))
    assert impact["impulse"] == approx(5 * (0.02 + 0.008 * 0.8) + 5 * restitution * (0.02 + 0.008 / 0.8))


LOOSE_GEARS = """
    points = { O = [0, 0], W = [3, 0] }
    bodies.ground.points = ["O", "W"]
    bodies.pinion = { points = ["O"], mass = 1, center = "O", inertia = 1 }
    bodies.wheel = { points = ["W"], mass = 1, center = "W", inertia = 3 }
    joints.mesh.type = "gear"
    joints.mesh.bodies = ["pinion", "wheel"]
    joints.mesh.centers = ["O", "W"]
    joints.mesh.teeth = [20, 40]
    joints.mesh.backlash = 0.02
"""


def test_gears_may_start_at_speeds_that_take_up_their_backlash():
    model = lw.Model.from_toml(LOOSE_GEARS + 'start = { "pinion.omega" = "10 rad/s", "wheel.omega" = 0 }')
    run = lw.simulate(model, at=[0, 0.1])
    assert [event["at"] for event in impacts(run)] == approx([0.01 / 10])
    assert run["pinion.omega"] == approx([10, 10 / (1 + 3 / 4)])
    with pytest.raises(lw.AnalysisError, match="move mesh within the play"):
        lw.modes(model)


def test_a_drive_at_rest_shares_a_load_with_a_friction_beyond_the_backlash():
    """That friction was given whichever share the solver had met."""
    more = """
        drives.motor = { on = "pinion.angle", motion = "0.1[rad]*harmonic(t, 0, 0.4[s])" }
        loads.weight = { body = "wheel", torque = 5 }
        loads.seal = { on = "wheel.angle", friction = 1 }
    """
    run = lw.simulate(lw.Model.from_toml(LOOSE_GEARS + more), at=[0.3, 0.5])
    assert np.isnan(run["motor.effort"]).tolist() == [False, True]


def test_a_pulse_too_short_to_move_anything_still_gives_its_whole_impulse():
    """Its terms were below the rounding of the pose, so the steps went beyond where the series of a tanh converges."""
    pulse = "100[N*m]*(tanh((t - 0.6137[s])/1e-7[s]) - tanh((t - 0.613701[s])/1e-7[s]))/2"
    model = lw.Model.from_toml(f"""
        points.O = [0, 0]
        bodies = {{ ground.points = ["O"], rotor = {{ points = ["O"], mass = 1, center = "O", inertia = 1 }} }}
        loads.pulse = {{ body = "rotor", torque = "{pulse}" }}
    """)
    run = lw.simulate(model, duration=1, steps=1)
    assert run["rotor.omega"][-1] == approx(1e-4, rel=1e-8)
    assert run.summary["rotor.alpha"]["min"] == approx(0, abs=1e-5)


def test_a_belt_with_no_load_follows_a_law_out_of_its_dwell():
    """Its pull is only rounding, which was weighed against the forces at rest, and so switched without end."""
    model = lw.Model.from_toml("""
        points = { O = [0.954, -0.883], W = [2.10934553002366, -0.779189084127171], A = [1.39734553, -0.151189084] }
        bodies = { ground.points = ["O", "W"], driver.points = ["O", "A"], driven.points = ["W"] }
        joints.bearing = { type = "revolute", bodies = ["ground", "driver"], at = "O", friction = 0.15, radius = 0.065 }
        joints.belt = { type = "belt", bodies = ["driver", "driven"], centers = ["O", "W"], radii = [0.192, 0.232] }
        springs.damper = { on = "distance(W, A)", body = "driven", damping = 0.883 }
        drives.motor.on = "bearing.angle"
        drives.motor.motion = "-0.69[rad]*(cycloidal(t, 0, 0.4[s]) - cycloidal(t, 0.7[s], 1.1[s]))"
    """)
    assert lw.sweep(model, at=["0.2 s", "0.9 s"])["driven.omega"] == approx(np.array([-1, 1]) * 3.45 * 0.192 / 0.232)


def test_links_with_no_mass_that_snap_taut_are_said_to_come_into_line():
    model = lw.Model.from_toml("""
        gravity = [6, 6]
        points = { A = [-1, 0], B = [-1.5, 1], C = [-2.5, 0.5], O = [-2, 0] }
        bodies = { ground.points = ["O"], rod = { points = ["A", "B"], mass = 1.93 }, link.points = ["B", "C"] }
        joints.tie = { type = "distance", bodies = ["ground", "link"], ends = ["O", "C"] }
    """)
    taut = math.hypot(1, 0.5) + math.hypot(0.5, 0.5)  # B falls freely until it is this far from O
    fall = max(np.roots([2, 3, 1.25 - taut**2]))
    with pytest.raises(lw.AnalysisError, match=rf"t = {str(math.sqrt(fall / 3))[:7]}.* link .* come into line"):
        lw.simulate(model, duration=0.6)


def test_a_share_stays_open_up_to_the_end_of_a_dwell():
    """The cam and the friction both hold the follower. A look further on, past the dwell, found it free to move."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], P = [0, 1] }
        bodies.ground.points = ["O"]
        bodies.disc = { points = ["O"], mass = 1, center = "O", inertia = 1 }
        bodies.rod = { points = ["P"], mass = 1 }
        joints.shaft = { type = "revolute", bodies = ["ground", "disc"], at = "O" }
        joints.guide = { type = "prismatic", bodies = ["ground", "rod"], through = "O", axis = [0, 1], at = "P" }
        springs.seal = { on = "guide.travel", friction = 2 }
        loads.press = { at = "P", force = [0, -1] }
        start = { "shaft.angle" = "-0.01 rad", "shaft.omega" = "0.01 rad/s" }

        [joints.lobe]
        type = "cam"
        bodies = ["disc", "rod"]
        at = "P"
        on = "guide.travel"
        holds = true
        law = [
          { rise = 0.1, over = "90 deg", shape = "cycloidal" },
          { rise = -0.1, over = "90 deg", shape = "cycloidal" },
          { dwell = "180 deg" },
        ]
    """)
    run = lw.simulate(model, at=[0.5, 1.2])
    assert np.isnan(run["lobe.normal"][0])
    assert run["seal.effort"][1] == approx(-2)
