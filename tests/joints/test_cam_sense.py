"""Which way a cam's law runs, and a cam that stays as it was cut."""

import math

import numpy as np
import pytest
from support.cams import eccentric, radial, rocker

import linkwright as lw

TURNS = np.radians([20.0, 60.0, 100.0])
RISEN = TURNS / math.radians(120) - np.sin(3 * TURNS) / math.tau  # the cycloidal law over 120 degrees
FLAT = {"radius": None, "shape": "flat", "axis2": [1, 0]}


def driven(model, **drive):
    return lw.Model(**model.to_dict() | {"drives": {"motor": {"on": "cam.angle", **drive}}})


@pytest.mark.parametrize("follower", [{}, {"offset": 12}, FLAT, {"holds": True}, {"side": "inside"}], ids=str)
def test_a_clockwise_law_runs_as_the_angle_falls(follower):
    motion = lw.sweep(driven(radial(sense="clockwise", **follower), speed="-30 rad/s"), at=-TURNS)
    assert motion["R.y"] == pytest.approx(0.05 + 0.02 * RISEN)


def test_a_clockwise_cam_is_the_mirror_image_of_a_counterclockwise_one():
    mirrored = lw.sweep(driven(radial(-12, sense="clockwise"), speed="-30 rad/s"), at=-TURNS)
    usual = lw.sweep(radial(12), at=TURNS)
    for name, sign in {"motor.effort": -1, "lift.normal": 1, "lift.curvature": 1, "lift.x": -1}.items():
        assert mirrored[name] == pytest.approx(sign * usual[name])


def test_a_swinging_follower_takes_a_clockwise_law():
    angles = lw.sweep(driven(rocker(sense="clockwise"), speed="-1 rad/s"), at=[0, *-TURNS])["lever.angle"]
    assert angles[1:] - angles[0] == pytest.approx(-math.radians(10) * RISEN)


@pytest.mark.parametrize(
    "drive", [{"speed": "-1 rad/s"}, {"range": ["0 deg", "-90 deg"]}, {"motion": "-9[deg/s]*t"}], ids=str
)
def test_a_cam_that_is_driven_clockwise_must_state_its_sense(drive):
    with pytest.raises(lw.ModelError, match='sense = "clockwise"'):
        lw.sweep(driven(radial(), **drive), stop="1 s" if "motion" in drive else None)


@pytest.mark.parametrize(
    "analysis",
    [
        lw.check,
        lambda model: lw.sweep(model, at="10 deg"),
        lambda model: lw.simulate(model, duration=0.01),
        lambda model: lw.sweep_grid(model, {"motor": [0.0, 1.0]}),
        lambda model: lw.export(model, "lift.svg", profile="lift"),
    ],
)
def test_every_analysis_asks_for_the_sense(analysis, folder):
    with pytest.raises(lw.ModelError, match="sense"):
        analysis(driven(radial(), speed="-30 rad/s"))


def test_a_curve_has_no_sense():
    assert lw.sweep(driven(eccentric(), speed="-1 rad/s"))
    with pytest.raises(lw.ModelError, match="for a cam with a law"):
        eccentric(sense="clockwise")


def test_the_cutting_file_says_which_way_the_cam_turns(folder):
    exported = lw.export(driven(radial(sense="clockwise"), speed="-1 rad/s"), "lift.svg", profile="lift")
    assert "turns clockwise" in (folder / "lift.svg").read_text()
    assert "turns clockwise" in " ".join(exported.notes)


def sized():
    law = [{"rise": "h", "over": "120 deg", "shape": "cycloidal"}, {"dwell": "60 deg"}]
    law.append({"rise": "-h", "over": "180 deg", "shape": "cycloidal"})
    return radial("e", parameters={"r": "10 mm", "h": "20 mm", "e": "12 mm"}, radius="r", law=law)


@pytest.mark.slow
def test_in_a_tolerance_the_cam_stays_as_it_was_cut_but_for_its_law():
    """In the dwell the roller's centre is on a circle, so y^2 = (R + dr)^2 - e^2."""
    found = lw.tolerance(sized(), "max(R.y)", tolerances=dict.fromkeys("rhe", "0.1 mm"), samples=0)
    expected = {"r": math.hypot(70, 12) / 70, "h": 1.0, "e": 12 / 70}
    assert found.measures["max(R.y)"].effects == pytest.approx({name: 1e-4 * x for name, x in expected.items()}, 1e-6)


def test_a_cam_that_was_cut_for_another_roller():
    keys = sized().to_dict()
    keys["joints"]["lift"]["cut_for"] = {"r": "10 mm"}
    worn = lw.Model(**keys).with_parameters(r="9 mm")
    assert lw.sweep(worn, at="150 deg")["R.y"] == pytest.approx(math.sqrt((math.hypot(70, 12) - 1) ** 2 - 144) / 1000)
    keys["joints"]["lift"]["cut_for"] = {"roler": "10 mm"}
    with pytest.raises(lw.ModelError, match="no parameter 'roler'"):
        lw.Model(**keys)
