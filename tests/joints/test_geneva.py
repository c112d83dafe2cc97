"""The Geneva drive, against the textbook's closed forms."""

import math

import numpy as np
import pytest
import shapely
from scipy.integrate import quad
from support.examples import example

import linkwright as lw
from linkwright import scene
from linkwright.scene.shapes import Contour, Round

D, J, SPEED = 0.1, 0.05, 10.0


def drive(slots=4, start=180, crank=None, joint=None, **more):
    length = crank or D * math.sin(math.pi / slots)
    keys = {
        "parameters": {"J": f"{J} kg*m^2"},
        "points": {"O": [0, 0], "W": [D, 0], "K": [length * f(math.radians(start)) for f in (math.cos, math.sin)]},
        "bodies": {
            "ground": {"points": ["O", "W"]},
            "crank": {"points": ["O", "K"], "mass": 1, "center": "O", "inertia": 0.2},
            "wheel": {"points": ["W"], "mass": 6, "center": "W", "inertia": "J"},
        },
        "joints": {
            "index": {"type": "geneva", "bodies": ["crank", "wheel"], "centers": ["O", "W"], "slots": slots, "at": "K"}
            | (joint or {})
        },
        "drives": {"motor": {"on": "crank.angle", "speed": f"{SPEED} rad/s"}},
    }
    return lw.Model(**keys | more)


def ratio(angle, slots=4):
    m = math.sin(math.pi / slots)
    return -m * np.maximum(np.cos(angle) - m, 0) / (1 - 2 * m * np.cos(angle) + m * m)


@pytest.mark.parametrize(("slots", "start"), [(3, 180), (4, 20), (4, -45), (4, 45), (6, 0), (12, 100)])
@pytest.mark.parametrize("way", [1, -1])
def test_it_indexes_turn_after_turn_from_any_phase(slots, start, way):
    motion = lw.sweep(drive(slots, start), at=[f"{start + way * turn} deg" for turn in (10, 200, 360, 3600)])
    assert motion["wheel.angle"][2:] == pytest.approx(-way * math.tau / slots * np.array([1, 10]), abs=1e-9)
    assert motion["wheel.omega"] == pytest.approx(SPEED * ratio(motion["crank.angle"], slots), abs=1e-8)


def test_the_pin_turns_the_wheel_and_loads_both_bearings():
    motion, m = lw.sweep(drive(), at=["340 deg"]), math.sqrt(0.5)
    angle = math.radians(-20)
    square = 1 - 2 * m * math.cos(angle) + m * m
    force = abs(J * SPEED**2 * m * (1 - m * m) * math.sin(angle) / square**2) / (D * math.sqrt(square))
    for name in ("index.pin_force", "wheel.W.f", "crank.O.f"):
        assert motion[name][0] == pytest.approx(force)
    assert motion["index.lock_force"][0] == 0


@pytest.mark.parametrize("torque", [3, -3])
def test_the_lock_holds_a_load_with_no_torque_on_the_crank(torque):
    """A disc of 60 mm meets the rim at x = (d^2 + 60^2 - rim^2)/2d, and pushes along its own radius there."""
    model = drive(joint={"lock_radius": 0.06}, loads={"cut": {"body": "wheel", "torque": torque}})
    motion, x = lw.sweep(model, at=["200 deg"]), (D**2 + 0.06**2 - D**2 / 2) / (2 * D)
    force = 3 / (D * math.sqrt(0.06**2 - x * x) / 0.06)
    assert [motion[name][0] for name in ("index.lock_force", "crank.O.f")] == pytest.approx([force, force])
    assert motion["index.fx"][0] == pytest.approx(force * x / 0.06)
    assert [motion[name][0] for name in ("index.pin_force", "motor.effort")] == pytest.approx([0, 0], abs=1e-10)


@pytest.mark.parametrize(("slots", "start"), [(4, -45), (4, 45), (6, -30), (6, -60), (6, 60), (3, 180)])
@pytest.mark.parametrize("speed", [10, -10])
def test_a_row_at_the_very_entry_or_exit_is_wholly_of_one_side(slots, start, speed):
    """The pin's force jumps there, between nothing and J*omega^2*tan(pi/n) on the rim."""
    model = drive(slots, start, drives={"motor": {"on": "crank.angle", "speed": f"{speed} rad/s"}})
    entry, half = 90 - 180 // slots, math.pi / slots
    motion = lw.sweep(model, at=[f"{360 * turn + way * entry} deg" for turn in range(-2, 6) for way in (-1, 1)])
    for rows in (motion, lw.sweep(model)):
        assert rows["index.lock_force"] == pytest.approx(0, abs=1e-7)
    jump = J * speed**2 * math.tan(half)
    assert np.minimum(abs(motion["wheel.alpha"]), abs(J * abs(motion["wheel.alpha"]) - jump)) == pytest.approx(
        0, abs=1e-6
    )
    assert motion["index.pin_force"] * D * math.cos(half) == pytest.approx(J * abs(motion["wheel.alpha"]), abs=1e-6)


def test_a_coasting_crank_keeps_its_energy_through_each_index():
    def speed(angle):
        return SPEED / np.sqrt(1 + J / 0.2 * ratio(angle) ** 2)

    turn = quad(lambda angle: 1 / speed(angle), -math.pi, math.pi, points=[-math.pi / 4, math.pi / 4])[0]
    run = lw.simulate(lw.Model(**coasting()), at=[turn / 2, 5 * turn])
    assert run["crank.omega"] == pytest.approx([speed(0), SPEED], rel=1e-9)
    assert run["wheel.angle"] == pytest.approx([-math.pi / 4, -2.5 * math.pi], abs=1e-8)


def coasting():
    return drive(drives={}).to_dict() | {"start": {"crank.omega": f"{SPEED} rad/s"}}


@pytest.mark.parametrize("start", [10, 180])
def test_its_mode_has_the_wheels_inertia_only_while_the_pin_is_in(start):
    model = drive(start=start, drives={}, springs={"s": {"on": "crank.angle", "stiffness": 50, "free": f"{start} deg"}})
    inertia = 0.2 + J * ratio(math.radians(start)) ** 2
    assert lw.modes(model).frequencies[0] == pytest.approx(math.sqrt(50 / inertia) / math.tau)


def test_a_study_scales_the_pin_force():
    study = lw.study(drive(), vary={"J": ["0.05 kg*m^2", "0.1 kg*m^2"]}, measures=["max(index.pin_force)"])
    angles, m = np.linspace(0, math.pi / 4, 20001), math.sqrt(0.5)
    peak = (SPEED**2 * m * (1 - m * m) * np.sin(angles) / (1 - 2 * m * np.cos(angles) + m * m) ** 2.5).max() / D
    assert study.measures["max(index.pin_force)"] == pytest.approx([0.05 * peak, 0.1 * peak], rel=1e-6)


def test_a_rounded_crank_still_indexes_exactly():
    assert lw.sweep(drive(crank=0.0707), at=["540 deg"])["wheel.angle"][0] == pytest.approx(-math.pi / 2, abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("length", ["70.7 mm", "100[mm]*sin(pi/4)"])
def test_a_change_of_the_crank_alone_shows_no_false_zero(length):
    points = {"O": [0, 0], "W": [D, 0], "K": ["-L", 0]}
    model, peak = drive(parameters={"J": f"{J} kg*m^2", "L": length}, points=points), "max(index.pin_force)"
    found = lw.sensitivity(model, peak, ["J", "L"])
    assert found.derivatives[peak]["J"] == pytest.approx(found.values[peak] / J)
    assert math.isnan(found.derivatives[peak]["L"])
    assert "strikes the side of its slot" in found.notes[0]
    bands = lw.tolerance(model, peak, tolerances={"L": "0.02 mm"}, samples=200, workers=1)
    assert bands.failed == 200
    assert np.isnan(bands.measures[peak].worst_case).all()


@pytest.mark.slow
def test_the_whole_drive_may_change_its_size_and_its_slots():
    """The torque on the wheel is the same at any size, so the pin's force goes inversely with that."""
    model, peak = example("indexing_table"), "max(index.pin_force)"
    found = lw.sensitivity(model, peak, "spacing")
    assert found.derivatives[peak]["spacing"] == pytest.approx(-found.values[peak] / 0.16, rel=1e-5)
    assert np.isfinite(lw.study(model, {"slots": [4, 8]}, peak, workers=1)[peak]).all()


@pytest.mark.parametrize(("slots", "start"), [(3, 180), (4, 20), (8, -100)])
def test_the_drawn_parts_never_overlap(slots, start):
    picture = scene.of_motion(lw.sweep(drive(slots, start), at=[f"{start + a} deg" for a in range(0, 720, 7)]))
    wheel, disc = (
        shapely.polygons(np.stack([picture.frames[s.frame].place(p)[:, :2] for p in s.points], axis=1))
        for s in picture.shapes
        if isinstance(s, Contour)
    )
    (pin,) = (shape for shape in picture.shapes if isinstance(shape, Round))
    assert shapely.is_valid([wheel[0], disc[0]]).all()
    assert shapely.area(shapely.intersection(wheel, disc)).max() < 1e-4 * D * D
    assert shapely.distance(wheel, shapely.points(picture.points["K"][:, :2])).min() == pytest.approx(pin.radius, 1e-3)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"crank": 0.06}, "K must be 0.0707"),
        ({"joint": {"slots": 2}}, "from 3 to 100"),
        ({"joint": {"slots": 4.5}}, "whole number"),
        ({"joint": {"bodies": ["wheel", "crank"], "centers": ["W", "O"]}}, "a point of the crank"),
        ({"joint": {"lock_radius": 0.08}}, "between 0.029.* and 0.0707"),
    ],
)
def test_refusals(changes, words):
    with pytest.raises(lw.ModelError, match=words):
        drive(**changes)


def test_the_wheel_cannot_drive_the_crank_through_a_dwell():
    model = drive(start=10, drives={"motor": {"on": "wheel.angle", "speed": "1 rad/s"}})
    with pytest.raises(lw.AnalysisError, match=r"dwell|cannot|reach"):
        lw.sweep(model, at=["-100 deg"])
    with pytest.raises(lw.AnalysisError, match="dwell"):
        lw.sweep(lw.Model(**example("indexing_table").to_dict() | {"drives": {"d": {"on": "table.angle"}}}))


def test_its_equations_are_refused_by_name():
    with pytest.raises(lw.AnalysisError, match="geneva joint"):
        lw.equations(drive())
