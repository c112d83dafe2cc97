"""Gears, racks, belts, gearboxes, and the shaking force."""

# ruff: noqa: E501 (a joint in TOML is one line)

import math

import numpy as np
import pytest
from pytest import approx
from support.examples import example

import linkwright as lw

PAIR = """
points = {{ O = [0, 0], P = [0.5, 0] }}
bodies = {{ ground.points = ["O", "P"], small.points = ["O"], big.points = ["P"] }}
joints.mesh = {{ bodies = ["small", "big"], centers = ["O", "P"], {mesh} }}
loads.brake = {{ on = "big.angle", effort = {torque} }}
drives.motor = {{ on = "small.angle", speed = "3 rad/s"{gearbox} }}
"""
TAN = math.tan(math.radians(20))


def pair(mesh, torque=60, gearbox=""):
    return lw.Model.from_toml(PAIR.format(mesh=mesh, torque=torque, gearbox=gearbox))


@pytest.mark.parametrize("torque", [60, -60])
def test_spur_gears_push_each_other_apart_whichever_way_they_are_loaded(torque):
    motion = lw.sweep(pair('type = "gear", teeth = [20, 30]', torque))
    assert motion["small.angle"][-1] == approx(3 * math.tau)  # the whole pose recurs after three turns
    assert motion["big.omega"] == approx(-2) and motion["motor.effort"] == approx(torque * 2 / 3)
    assert motion["ground.P.fx"] == approx(200 * TAN) and motion["mesh.fx"] == approx(200 * TAN)
    assert motion["ground.P.fy"] == approx(torque / 0.3)


def test_a_planetary_train_shares_torque_by_its_teeth():
    model = example("planetary")
    motion, tooth = lw.sweep(model, steps=9), 20 / 0.020
    assert motion["carrier.omega"] == approx(motion["sun.omega"] / 5)
    assert motion["motor.effort"] == approx(20) and motion["ground.O.f"] == approx(tooth * math.hypot(1, TAN))
    assert motion["planet.P.f"] == approx(2 * tooth)  # the two separating forces cancel
    assert lw.check(model).constraints == {"inner": "pseudo-holonomic", "outer": "pseudo-holonomic"}


def test_a_rack_carries_the_pinions_inertia():
    text = """
    points = { O = [0, 0.1], R = [0, 0] }
    bodies = { ground.points = ["O"], pinion = { points = ["O"], mass = 0, inertia = 0.03 }, rack = { points = ["R"], mass = 2 } }
    joints.slide = { type = "prismatic", bodies = ["ground", "rack"], through = [0, 0], axis = [1, 0], at = "R" }
    joints.mesh = { type = "rack", bodies = ["rack", "pinion"], normal = [0, 1], at = "O", radius = 0.1 }
    loads.motor = { on = "pinion.angle", effort = 1 }
    """
    run = lw.simulate(lw.Model.from_toml(text), at=[2])
    assert run["R.x"] == approx(4) and run["pinion.angle"] == approx(40)
    assert run["slide.fy"] == approx(4 * TAN)


@pytest.mark.parametrize(("torque", "pretension"), [(60, 0), (-60, 0), (60, 500), (-60, 100)])
@pytest.mark.parametrize("crossed", [False, True])
def test_a_belt_only_pulls(torque, pretension, crossed):
    mesh = f'type = "belt", radii = [0.1, 0.2], pretension = {pretension}, crossed = {str(crossed).lower()}'
    motion, sine = lw.sweep(pair(mesh, torque), steps=2), (0.3 if crossed else 0.1) / 0.5
    assert motion["big.omega"] == approx(-1.5 if crossed else 1.5)
    assert motion["ground.P.fx"] == approx(-max(300, 2 * pretension) * math.sqrt(1 - sine**2))
    assert abs(motion["ground.P.fy"]) == approx(300 * sine)


def test_a_belt_on_a_moving_arm_keeps_an_equal_pulley_level():
    text = """
    points = { O = [0, 0], P = [1, 0] }
    bodies = { ground.points = ["O"], arm.points = ["O", "P"], tray.points = ["P"] }
    joints.belt = { type = "belt", bodies = ["ground", "tray"], centers = ["O", "P"], radii = [0.1, 0.1] }
    loads.twist = { body = "tray", torque = 5 }
    drives.motor = { on = "arm.angle", speed = "1 rad/s" }
    """
    motion = lw.sweep(lw.Model.from_toml(text), steps=11)
    assert motion["tray.angle"] == approx(0, abs=1e-12) and motion["motor.effort"] == approx(0, abs=1e-10)
    assert motion["arm.tension"] == approx(-50)


@pytest.mark.parametrize(("torque", "gain"), [(60, 1 / 0.8), (-60, 2 - 1 / 0.8)])
def test_a_gearbox_loses_on_the_side_that_gives_the_power(torque, gain):
    gearbox = ', acceleration = "2 rad/s^2", ratio = 10, efficiency = 0.8, rotor_inertia = 0.01'
    motion = lw.sweep(pair('type = "gear", teeth = [20, 30]', torque, gearbox), steps=1)
    assert motion["motor.rotor_speed"] == approx(30)
    assert motion["motor.rotor_torque"] == approx(torque * 2 / 3 / 10 * gain + 0.01 * 20)


def test_the_shaking_force_and_moment_are_what_the_ground_feels_without_loads():
    data = example("slider_crank").to_dict()
    del data["loads"], data["gravity"]
    motion = lw.sweep(lw.Model(**data), steps=17)
    assert motion["shaking.fx"] == approx(motion["ground.O.fx"])
    assert motion["shaking.fy"] == approx(motion["ground.O.fy"] - motion["slide.fy"])
    assert motion["shaking.mz"] == approx(
        -motion["motor.effort"] - motion["slide.mz"] - motion["B.x"] * motion["slide.fy"]
    )
    assert np.ptp(motion["shaking.f"]) > 100


@pytest.mark.parametrize("torque", [60, -60])
@pytest.mark.parametrize(
    "mesh, ratio",
    [
        ('type = "gear", teeth = [20, 30]', -2 / 3),
        ('type = "gear", teeth = [20, 30], internal = true', 2 / 3),
        ('type = "belt", radii = [0.1, 0.15], pretension = 900', 2 / 3),
        ('type = "belt", radii = [0.1, 0.15], crossed = true', -2 / 3),
    ],
)
def test_an_efficiency_takes_its_loss_either_way(mesh, ratio, torque):
    motion, given = lw.sweep(pair(f"{mesh}, efficiency = 0.9", torque), at=0), torque * ratio * 3
    assert motion["motor.power"] == approx(-given * (0.9 if given > 0 else 1 / 0.9))
    assert motion["mesh.loss"] == approx(given + motion["motor.power"])
    assert motion["efficiency"] == approx(0.9)


def test_a_planetary_train_loses_only_by_its_rolling_power():
    """Seen from the carrier, 4/5 of the sun's power passes both meshes (Willis's method)."""
    keys = example("planetary").to_dict()
    for name in ("inner", "outer"):
        keys["joints"][name]["efficiency"] = 0.95
    assert lw.sweep(lw.Model(**keys), at=0)["efficiency"] == approx((1 + 4 * 0.95**2) / 5)


@pytest.mark.parametrize("torque, acceleration", [(3, (27 - 20) / (2 + 2.7)), (2.1, 0), (1, (10 - 18) / (3 + 1.8))])
def test_a_lossy_rack_lifts_holds_or_drops(torque, acceleration):
    text = f"""
    gravity = [-10, 0]
    points = {{ O = [0, 0.1], R = [0, 0] }}
    bodies = {{ ground.points = ["O"], pinion = {{ points = ["O"], mass = 0, inertia = 0.03 }}, rack = {{ points = ["R"], mass = 2 }} }}
    joints.slide = {{ type = "prismatic", bodies = ["ground", "rack"], through = [0, 0], axis = [1, 0], at = "R" }}
    joints.mesh = {{ type = "rack", bodies = ["rack", "pinion"], normal = [0, 1], at = "O", radius = 0.1, efficiency = 0.9 }}
    loads.motor = {{ on = "pinion.angle", effort = {torque} }}
    """
    assert lw.simulate(lw.Model.from_toml(text), at=[1])["R.vx"] == approx(acceleration, abs=1e-9)
