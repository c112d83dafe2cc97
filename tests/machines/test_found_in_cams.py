"""The faults that the random machines found in runs of cams, each shrunk to a small model whose answer is known."""

import math

import numpy as np
import pytest
from pytest import approx

import linkwright as lw
from linkwright.solver.dynamics.integrate import Run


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
