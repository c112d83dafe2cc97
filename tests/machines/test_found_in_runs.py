"""The faults that the random machines found in runs, each shrunk to a small model whose answer is known."""

import math

import numpy as np
import pytest
from pytest import approx

import linkwright as lw
from linkwright.solver.contact.complementarity import Cone, Problem, solve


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
