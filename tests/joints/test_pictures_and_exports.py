"""Every joint type's fixture is drawn, and is exported or else refused by name."""

import functools
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from support.joint_fixtures import FIXTURES, model_of

import linkwright as lw
from linkwright import scene
from linkwright.formats import export
from linkwright.scene import outlines, solids

each_joint = pytest.mark.parametrize("name", FIXTURES)
NOT_IN_MJCF = {
    "bushing",
    "bushing in the plane",
    "cam with a roller",
    "cam with a knife edge",
    "cam with a face",
    "slot along a curve",
    "geneva with its pin in",
    "geneva while locked",
    "skate",
    "skate in the plane",
    "rolling point",
    "rolling sphere",
    "rolling disk",
    "rolling without pivoting",
}


@functools.cache
def short_run(name):
    return lw.simulate(model_of(name), duration=0.2, steps=2)


@each_joint
def test_it_is_drawn(name):
    picture = scene.of_motion(short_run(name))
    own = [shape for shape in picture.shapes if shape.name == "j"]
    shown_by_its_bodies = name.startswith(("fixed", "sequence", "revolute in the plane"))
    assert bool(own) != shown_by_its_bodies
    for shape in own:
        assert np.isfinite(picture.frames[shape.frame].origin).all()
        assert list(
            solids.solids(replace(picture, shapes=[shape])) if picture.spatial else outlines.pieces(shape, picture.unit)
        )


@each_joint
def test_it_is_exported_as_a_drawing(name, tmp_path):
    export(short_run(name), tmp_path / "joint.dxf")
    assert (tmp_path / "joint.dxf").read_text().split()[-1] == "EOF"
    if not FIXTURES[name].spatial:
        export(short_run(name), tmp_path / "joint.svg")
        assert len(ElementTree.parse(tmp_path / "joint.svg").getroot())


@pytest.mark.slow
@each_joint
def test_mujoco_moves_it_alike_or_it_is_refused_by_name(name, tmp_path):
    if name in NOT_IN_MJCF:
        with pytest.raises(lw.AnalysisError, match=r"joints\.j: (MuJoCo has no|a [\w ]+ joint has no form in MuJoCo)"):
            export(model_of(name), tmp_path / "joint.xml")
        return
    mujoco = pytest.importorskip("mujoco")
    export(model_of(name), tmp_path / "joint.xml", timestep=1e-4)
    compiled = mujoco.MjModel.from_xml_path(str(tmp_path / "joint.xml"))
    data = mujoco.MjData(compiled)
    mujoco.mj_resetDataKeyframe(compiled, data, 0)
    mujoco.mj_step(compiled, data, 3000)
    mujoco.mj_forward(compiled, data)
    run, axes = lw.simulate(model_of(name), at=[0.3]), "xyz" if FIXTURES[name].spatial else "xy"
    for point in ("a0", "a1", "b0", "b1"):
        assert data.site(point).xpos[: len(axes)] == pytest.approx([run[f"{point}.{x}"][0] for x in axes], abs=2e-5)
