"""A model as URDF: it moves alike when it is imported again, and when Pinocchio reads it."""

from pathlib import Path

import numpy as np
import pytest
from support.examples import example
from support.urdf_text import CROOKED, limit, pendulum

import linkwright as lw
from linkwright import examples

HELD = {"belt_arm", "governor", "robot_arm", "shaken_pendulum", "six_axis_arm", "three_axis_arm", "top", "two_bar"}

pytestmark = pytest.mark.usefixtures("folder")


def paths(model, like):
    columns = [f"{point}.{x}" for point in like.mechanism.sketch for x in ("xyz" if like.mechanism.spatial else "xy")]
    return np.array(lw.simulate(model, duration=0.4, steps=4).arrays(columns))


def assert_round_trip(model):
    lw.export(model, "out.urdf")
    before = paths(model, model)
    assert paths(lw.import_model("out.urdf").model, model) == pytest.approx(before, abs=1e-7)
    return before


def released(model):
    """URDF holds no drives, so the mechanism is let go, with gravity and with mass in each body."""
    keys = {
        key: value for key, value in model.to_dict().items() if key not in ("drives", "motors", "outputs", "events")
    }
    for name, body in keys["bodies"].items():
        if name != "ground" and not model.evaluate(model.mechanism.bodies[name].mass)[0]:
            inertia = ["0.01 kg*m^2"] * 3 if model.mechanism.spatial else "0.01 kg*m^2"
            body |= {"mass": "1 kg", "center": list(body["points"])[-1], "inertia": inertia}
    return lw.Model(**{"gravity": ["1 m/s^2", "-9 m/s^2", "-2 m/s^2"][: 2 + model.mechanism.spatial]} | keys)


@pytest.mark.slow
@pytest.mark.parametrize("name", examples.paths())
def test_each_example_is_refused_by_name_or_keeps_its_motion(name):
    model = example(name)
    try:
        lw.export(model, "out.urdf")
    except lw.AnalysisError as refusal:
        assert name not in HELD
        assert "URDF cannot hold these" in str(refusal)
        assert not Path("out.urdf").exists()
    else:
        assert_round_trip(released(model))


def test_a_tumbling_body_on_a_ball_keeps_its_start_speeds():
    keys = example("top").to_dict() | {"start": {"top.wz": "20 rad/s", "top.wx": "1 rad/s"}}
    keys["gravity"] = [0, 0, 9.81]
    assert np.ptp(assert_round_trip(lw.Model(**keys)), axis=1).max() > 1e-3


@pytest.mark.slow
def test_an_imported_robot_keeps_its_limits_and_motion():
    dynamics = limit(-0.2, 0.4, 300) + '<dynamics damping="2" friction="0.5"/>'
    Path("in.urdf").write_text(CROOKED.replace(limit(-0.2, 0.4, 300), dynamics))
    assert_round_trip(lw.import_model("in.urdf").model)
    driven = lw.import_model("in.urdf", drives=True).model
    lw.export(driven, "out.urdf")
    before, after = driven.to_dict(), lw.import_model("out.urdf", drives=True).model.to_dict()
    assert [after[key] for key in ("stops", "springs", "loads", "drives")] == [
        before[key] for key in ("stops", "springs", "loads", "drives")
    ]


def test_solids_come_back():
    visual = '<visual><origin xyz="1 0 0" rpy="0.1 0.2 0.3"/><geometry><box size="1 0.2 0.1"/></geometry></visual>'
    Path("in.urdf").write_text(pendulum().replace("</inertial>", "</inertial>" + visual))
    model = lw.import_model("in.urdf").model
    lw.export(model, "out.urdf")
    before, after = (each.mechanism.bodies["arm"].primitives[0] for each in (model, lw.import_model("out.urdf").model))
    assert np.array(after.places) == pytest.approx(np.array(before.places), abs=1e-4)


def test_pinocchio_finds_a_planar_model_upright_with_its_own_angles():
    pin = pytest.importorskip("pinocchio")
    model = lw.Model(
        gravity=[0, -9.81],
        points={"O": [0, 0], "A": [0.6, 0.8]},
        bodies={"ground": {"points": ["O"]}, "rod": {"points": ["O", "A"], "length": 1, "mass": 3}},
    )
    lw.export(model, "out.urdf")
    peer = pin.buildModelFromUrdf("out.urdf")
    angle = np.array([np.cos(0.3), np.sin(0.3)])
    assert pin.aba(peer, peer.createData(), angle, np.zeros(1), np.zeros(1)) == pytest.approx(-1.5 * 9.81 * np.cos(0.3))


def test_a_loop_is_refused_by_name_or_cut_where_asked(cli):
    cli("examples", "falling_rocker")
    refusal = cli("export", "falling_rocker.toml", "-o", "out.urdf")
    assert refusal.status == 1
    assert "points.B: it closes a loop" in refusal.err
    assert cli("export", "falling_rocker.toml", "-o", "out.urdf", "--without", "points.A").status == 0
    assert list(lw.import_model("out.urdf").model.mechanism.joints) == ["O2", "O4", "B"]
    assert (
        cli("export", "falling_rocker.toml", "-o", "out.urdf", "--without", "points.A", "--without", "points.B").status
        == 2
    )


@pytest.mark.parametrize("path", ["rod.urdf", "rod.xml"])
def test_a_stiffness_is_named_as_left_out(path):
    bodies = {"ground": {"points": ["O"]}, "rod": {"points": ["O", "P"], "mass": 1, "stiffness": 1e6}}
    notes = lw.export(lw.Model(points={"O": [0, 0], "P": [1, 0]}, bodies=bodies), path).notes
    assert "These move nothing, and are not in the file: bodies.rod.stiffness." in notes


def test_a_gearbox_passes_on_only_its_share_of_the_torque():
    motor = {"on": "arm.angle", "ratio": -100, "efficiency": 0.6, "max_rotor_torque": "1 N*m"}
    bodies = {"ground": {"points": ["O"]}, "arm": {"points": ["O", "A"], "mass": 8}}
    lw.export(lw.Model(points={"O": [0, 0], "A": [1, 0]}, bodies=bodies, drives={"motor": motor}), "out.urdf")
    assert 'effort="60"' in Path("out.urdf").read_text()
