"""An imported MJCF file moves as MuJoCo moves it, and what is left out or refused is named."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.examples import example

import linkwright as lw
from linkwright import limits
from linkwright.scene import of_model

mujoco = pytest.importorskip("mujoco")

EXAMPLES = sorted(path.stem for path in (Path(lw.__file__).parent / "examples").glob("*.toml"))
STEP, DURATION = 2e-5, 0.2
HARD = f'solref="{2 * STEP} 1" solimp="0.9999 0.9999 0.001"'
HEAD = f"""<option timestep="{STEP}" integrator="RK4" tolerance="1e-16"/>
<default><equality {HARD}/><geom contype="0" conaffinity="0"/>
<joint solreflimit="{2 * STEP} 30" solimplimit="0.9999 0.9999 0.001"/></default>"""
ROD = '<geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02"/>'
TETRAHEDRON = "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nv 0 0 0.1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def arm(first="", second="", more="", body=""):
    """Two links in turned frames, with a site at the tip and one in the world."""
    return f"""<worldbody><site name="hook" pos="0.2 0.1 0.5"/>
    <body name="upper" pos="0 0 0.1" euler="10 20 30"><joint name="a" axis="0 1 0" {first}/>{ROD}
    <body name="fore" pos="0.3 0 0" euler="0 40 15" {body}><joint name="b" axis="0 1 1" pos="0.02 0 0" {second}/>{ROD}
    <site name="tip" pos="0.3 0.05 0" euler="20 0 50"/></body></body></worldbody>{more}"""


def four_bar(closure):
    return f"""<worldbody>
    <body name="crank" euler="0 -70 0"><joint name="a" axis="0 1 0" ref="20" armature="0.02"/>{ROD}
    <body name="coupler" pos="0.3 0 0" euler="0 60 0"><joint name="b" axis="0 1 0"/>{ROD}
    <site name="tip" pos="0.42 0 0"/></body></body>
    <body name="rocker" pos="0.5 0 0" euler="0 -85 0"><joint name="c" axis="0 1 0"/>{ROD}
    <site name="end" pos="0.35 0 0"/></body></worldbody><equality>{closure}</equality>"""


def loose(joints, speeds, more=""):
    return f"""<worldbody><body name="top" pos="0.1 0.2 0.3" euler="10 20 30">{joints}
    <geom type="box" size="0.1 0.2 0.05" pos="0.1 0 0.1"/><site name="tip" pos="0.3 0.2 0.1"/></body></worldbody>
    <keyframe><key name="start" qvel="{speeds}"/></keyframe>{more}"""


SUM = '<tendon><fixed name="sum" {}><joint joint="a" coef="0.5"/><joint joint="b" coef="-2"/></fixed></tendon>'
CORD = '<tendon><spatial name="cord" {}><site site="hook"/><site site="tip"/></spatial></tendon>'
MOVING = {
    "turned frames and offsets": arm('ref="30"', 'ref="-200"'),
    "springs and dampers": arm('stiffness="3" springref="40" damping="0.2"', 'ref="10" stiffness="1"'),
    "armature": arm('armature="0.05" ref="25"', 'armature="0.01"'),
    "a slide with armature": arm(second='type="slide" ref="0.1" armature="2" stiffness="20"'),
    "a limit": arm('range="-5 5"'),
    "weight carried": arm(body='gravcomp="0.7"'),
    "a damped ball": arm(second='type="ball" damping="0.05"'),
    "a polynomial": arm(
        'ref="20"', 'ref="5"', '<equality><joint joint1="b" joint2="a" polycoef="0 -1.5 0.4 0.2 0"/></equality>'
    ),
    "a held joint": arm(more='<equality><joint joint1="a"/></equality>'),
    "a sum": arm('ref="20"', more=SUM.format('stiffness="2" damping="0.1" springlength="0.4"')),
    "a slack cord": arm(more=CORD.format('stiffness="90" springlength="0.1 0.85"')),
    "a damped cable": arm(more=CORD.format('stiffness="90" damping="20" springlength="0 0.75"')),
    "no passive forces": arm(body='gravcomp="1"', more='<option><flag spring="disable" damper="disable"/></option>'),
    "a taut cord": arm(more=CORD.format("") + '<equality><tendon tendon1="cord"/></equality>'),
    "a servo at its limit": arm(
        more='<actuator><position joint="a" kp="5" kv="0.1" gear="2" forcerange="-.8 .5" ctrlrange=".3 1"/></actuator>'
    ),
    "two servos under one limit": arm(
        'actuatorfrcrange="-1 1"', more='<actuator><position joint="a" kp="50"/><velocity joint="a" kv="3"/></actuator>'
    ),
    "a winch": arm(more=CORD.format("") + '<actuator><position tendon="cord" kp="9" kv="2"/></actuator>'),
    "a thruster": arm('ref="50"', more='<actuator><motor site="tip" gear="1 2 3 0 0 0" ctrlrange="2 3"/></actuator>'),
    "connect": four_bar('<connect body1="coupler" body2="rocker" anchor="0.42 0 0"/>'),
    "weld": arm().replace(
        "</worldbody>",
        f'<body name="tool" pos="0.4 0.3 0" euler="5 50 0"><freejoint/>{ROD}</body></worldbody>'
        '<equality><weld body1="fore" body2="tool" anchor="0.1 0 0"/></equality>',
    ),
    "a free body": loose("<freejoint/>", "1 2 3 4 -5 6"),
    "joints in a row": loose(
        '<joint type="slide" axis="0 1 1"/><joint pos="0 0.1 0"/><joint type="ball"/>', "1 2 3 4 5"
    ),
}


@pytest.fixture
def imported(folder):
    def run(content, **options):
        (folder / "robot.xml").write_text(f"<mujoco>{HEAD}{content}</mujoco>")
        return lw.import_model(folder / "robot.xml", **options)

    return run


def said(result):
    return " ".join(result.notes)


@pytest.mark.slow
@pytest.mark.parametrize("name", MOVING)
def test_it_moves_as_in_mujoco(name, imported, folder):
    ours = lw.simulate(imported(MOVING[name]).model, at=DURATION)
    model = mujoco.MjModel.from_xml_path(str(folder / "robot.xml"))
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_forward(model, data)
    start = data.site("tip").xpos.copy()
    mujoco.mj_step(model, data, round(DURATION / STEP))
    mujoco.mj_forward(model, data)
    gone = np.linalg.norm(data.site("tip").xpos - start)
    assert gone > 1e-3
    share = 2e-3 if name == "a limit" else 1e-4  # MuJoCo finds an impact only to within a step
    assert [ours[f"tip.{x}"][0] for x in "xyz"] == pytest.approx(data.site("tip").xpos, abs=share * gone)
    axes = Rotation.from_euler("ZYX", [ours[f"tip.{x}"][0] for x in ("yaw", "pitch", "roll")]).as_matrix()
    assert axes.ravel() == pytest.approx(data.site("tip").xmat, abs=10 * share)
    if name not in ("a free body", "joints in a row"):
        assert ours["a.angle"][0] == pytest.approx(data.joint("a").qpos[0], abs=share)


@pytest.mark.slow
def test_export_and_import_keep_the_motion_of_every_example_that_mjcf_holds(folder):
    held = 0
    for name in EXAMPLES:
        model = example(name)
        try:
            lw.export(model, folder / "out.xml")
        except lw.AnalysisError:
            continue
        held += 1
        duration = 300 * float(re.search(r'timestep="(.*?)"', (folder / "out.xml").read_text())[1])
        axes = "xyz" if model.mechanism.spatial else "xy"
        back = lw.import_model(folder / "out.xml").model
        runs = (lw.simulate(each, duration=duration, steps=2) for each in (model, back))
        before, after = (np.array([run[f"{p}.{x}"] for p in model.mechanism.sketch for x in axes]) for run in runs)
        within = 1e-4 * np.ptp(before, axis=1).max() + 1e-10  # massless bodies were given token masses
        assert after == pytest.approx(before, abs=within), name
        assert list(back.mechanism.drives) == list(model.mechanism.drives), name
    assert held >= 40


@pytest.mark.slow
def test_an_exported_drive_comes_back_and_takes_the_same_torque(folder):
    model = example("slider_crank")
    lw.export(model, folder / "out.xml")
    before, after = (lw.sweep(each, steps=12) for each in (model, lw.import_model(folder / "out.xml").model))
    assert after["motor.effort"] == pytest.approx(before["motor.effort"], rel=1e-6)


def test_a_loop_that_is_drawn_open_is_closed_by_its_joints(imported):
    result = imported(four_bar('<connect site1="tip" site2="end"/>'))
    motion = lw.simulate(result.model, at=0.1)
    assert [motion[f"tip.{x}"][0] for x in "xz"] == pytest.approx([motion[f"end.{x}"][0] for x in "xz"], abs=1e-10)
    assert "joints were moved" in said(result)


def test_a_pose_beyond_the_limits_of_a_loop_moves_inside_them_all(imported):
    text = four_bar('<connect body1="coupler" body2="rocker" anchor="0.42 0 0"/>')
    text = text.replace('ref="20"', 'range="10 60"').replace('name="c"', 'name="c" range="10 60"')
    start = lw.simulate(imported(text).model, at=0)
    assert min(start["a.angle"][0], start["c.angle"][0]) == pytest.approx(np.radians(10))


def test_a_keyframe_is_the_start_only_if_it_is_called_so_or_is_needed(imported):
    key = '<keyframe><key name="home" qpos="0.5 0.2"/></keyframe>'
    assert "Left out: the keyframes home." in said(imported(arm(more=key)))
    start = lw.simulate(imported(arm('range="10 60"', more=key)).model, at=0)
    assert [start["a.angle"][0], start["b.angle"][0]] == pytest.approx([0.5, 0.2])


def test_motors_become_drives_with_their_limits_and_servos_then_stop_acting(imported):
    motors = '<motor joint="a" gear="-20" ctrlrange="-1 2"/><position name="s" joint="b" kp="9" forcerange="-3 3"/>'
    text = arm(more=f"<actuator>{motors}</actuator>")
    assert list(imported(text).model.parameters) == ["s_control", "move_time"]
    keys = imported(text, drives=True).model.to_dict()
    assert [drive["max_effort"] for drive in keys["drives"].values()] == [["-40 N*m", "20 N*m"], "3 N*m"]
    assert not keys.get("loads")


def test_floating_frees_what_is_fixed_to_the_world(imported):
    text = arm().replace('<joint name="a" axis="0 1 0" />', "")
    assert [lw.check(imported(text, floating=each).model).mobility for each in (False, True)] == [1, 7]
    with pytest.raises(lw.ModelError, match="has none"):
        imported(arm(), floating=True)


@pytest.mark.parametrize(("content", "mass"), [(TETRAHEDRON, 1 / 6), (None, 0), ("a pointer, and no mesh", 0)])
def test_a_mesh_gives_its_mass_or_else_is_named(content, mass, imported, folder):
    if content:
        (folder / "part.obj").write_text(content)
    result = imported(
        '<asset><mesh file="part.obj"/><texture name="t" type="2d" file="gone.png"/><material name="m" texture="t"/>'
        '</asset><worldbody><body name="part"><joint/><geom type="mesh" mesh="part" material="m"/></body></worldbody>'
    )
    stated = result.model.to_dict()["bodies"]["part"].get("mass", "0 kg")
    assert float(stated.split()[0]) == pytest.approx(mass, rel=1e-6)
    assert ("missing or cannot be read: part." in said(result)) == (not mass)
    assert [path.name for path in folder.iterdir() if path.suffix == ".TXT"] == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (arm(second='type="ball" range="0 30"'), "the limit of the ball or free joints b"),
        (arm(more='<sensor><jointpos joint="a"/></sensor>'), "the sensors"),
        (arm(more='<option density="1000"/>'), "the drag of the fluid"),
        (arm().replace("<geom", '<geom contype="1"'), "contacts between shapes"),
        (arm(more='<equality><joint name="off" joint1="a" active="false"/></equality>'), "switched off, off"),
        (arm(more='<actuator><intvelocity name="v" joint="a" actrange="0 1"/></actuator>'), "the actuators v"),
    ],
    ids=range(6),
)
def test_what_is_left_out_is_named_in_the_notes_and_the_file(text, words, imported, folder):
    assert words in said(imported(text, output=folder / "robot.toml"))
    assert words in (folder / "robot.toml").read_text()


def test_includes_are_read_from_the_folder_and_below(imported, folder):
    (folder / "parts").mkdir()
    (folder / "parts" / "all.xml").write_text('<mujoco><include file="arm.xml"/></mujoco>')
    (folder / "parts" / "arm.xml").write_text(f"<mujoco>{arm()}</mujoco>")
    assert list(imported('<include file="parts/all.xml"/>').model.mechanism.joints) == ["a", "b"]
    (folder / "parts" / "up.xml").write_text('<mujoco><include file="../robot.xml"/></mujoco>')
    with pytest.raises(lw.ModelError, match="outside the folder"):
        lw.import_model(folder / "parts" / "up.xml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<include file="robot.xml"/>', "included twice"),
        ('<include file="gone.xml"/>', "is missing"),
        ('<include file="entity.xml"/>', "not expanded"),
        ('<asset><model name="m" file="other.xml"/></asset>', "attached from another file"),
        (
            f'<worldbody><replicate count="1000"><replicate count="1000">{ROD}</replicate></replicate></worldbody>',
            "limit",
        ),
        (arm('axiss="1"'), "MuJoCo cannot read robot.xml.*axiss"),
        (f"<worldbody>{ROD}</worldbody>", "Nothing in this file can move"),
    ],
    ids=range(7),
)
def test_bad_files_are_refused_plainly(text, words, imported, folder):
    (folder / "entity.xml").write_text('<!DOCTYPE mujoco [<!ENTITY a "b">]><mujoco model="&a;"/>')
    with pytest.raises(lw.ModelError, match=words):
        imported(text)


def test_too_many_freedoms(imported, monkeypatch):
    monkeypatch.setattr(limits, "MJCF_FREEDOMS", 1)
    with pytest.raises(lw.ModelError, match="limit of 1 freedoms"):
        imported(arm())


def test_without_mujoco_it_says_what_to_install(imported, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(lw.ModelError, match="pip install mujoco"):
        imported(arm())


@pytest.mark.parametrize("kind", ["hinge", "slide"])
def test_armature_adds_nothing_to_the_picture(kind, imported):
    plain, geared = (of_model(imported(arm(f'type="{kind}" armature="{value}"')).model) for value in (0, 0.1))
    drawn = [[(type(shape), shape.frame, shape.name) for shape in scene.shapes] for scene in (plain, geared)]
    assert drawn[1] == drawn[0]
    assert set(geared.points) - geared.hidden == set(plain.points)


CLOSURE = '<equality><connect site1="a" site2="b"/></equality>'


def spelt(numbers, digits):
    return " ".join(f"{x:.{digits}g}" for x in numbers)


def hinged(name, turn, digits, place=(0, 0, 0), inner=""):
    mass = '<inertial pos="0.01 0.01 0" mass="0.1" diaginertia="1e-4 1e-4 1e-4"/>'
    pose = f'pos="{spelt(place, digits)}" quat="{spelt(np.roll(turn.as_quat(), 1), digits)}"'
    return f'<body name="{name}_link" {pose}><joint name="{name}"/>{mass}{inner}</body>'


def tilted_four_bar(digits):
    tilt, about_z = Rotation.from_rotvec([0.3, -0.7, 0.5]), lambda angle: Rotation.from_rotvec([0, 0, angle])
    rod = hinged(
        "knee",
        about_z(np.arctan2(0.07, 0.07)),
        digits,
        (0.03, 0, 0),
        f'<site name="a" pos="{0.07 * 2**0.5:.{digits}g} 0 0"/>',
    )
    lever = hinged(
        "pivot", tilt * about_z(np.pi / 2), digits, tilt.apply([0.1, 0, 0]), '<site name="b" pos="0.07 0 0"/>'
    )
    return f"<worldbody>{hinged('drive', tilt, digits, inner=rod)}{lever}</worldbody>{CLOSURE}"


def spherical_four_bar(digits):
    """Each hinge is on its own axis, away from the centre at which they all meet."""
    turns = [Rotation.from_rotvec(v) for v in ([0.3, 0.1, 0], [0.4, 0.6, 0], [-0.5, 0.8, 0], [-0.6, -0.3, 0])]
    first, knee, end, last = (turn.apply([0, 0, 0.1]) for turn in turns)
    sites = [
        f'<site name="{n}" pos="{spelt(turns[i].inv().apply(end - p), digits)}"/>'
        for n, i, p in (("a", 1, knee), ("b", 3, last))
    ]
    rod = hinged("knee", turns[0].inv() * turns[1], digits, turns[0].inv().apply(knee - first), sites[0])
    bodies = hinged("drive", turns[0], digits, first, rod) + hinged("pivot", turns[3], digits, last, sites[1])
    return f"<worldbody>{bodies}</worldbody>{CLOSURE}"


@pytest.mark.parametrize("digits", [5, 6, 8])
@pytest.mark.parametrize("linkage", [tilted_four_bar, spherical_four_bar])
def test_a_loop_with_an_exporters_digits_moves(linkage, digits, imported, folder):
    result = imported(linkage(digits))
    assert "made exact" in said(result)
    assert "joints were moved" not in said(result)
    assert lw.check(result.model).mobility == 1
    model = mujoco.MjModel.from_xml_string(f"<mujoco>{HEAD}{linkage(17)}</mujoco>")
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, round(0.05 / STEP))
    assert abs(data.qpos[0]) > 0.01
    assert lw.simulate(result.model, at=0.05)["drive.angle"] == pytest.approx([data.qpos[0]], rel=2e-3)


def test_what_is_not_known_to_be_carried_is_named(imported):
    assert "Left out" not in said(imported(MOVING["a winch"]))
    assert "Left out" not in said(imported(arm(more=SUM.format('stiffness="1"'))))
    assert "Left out: the armature of cord." in said(imported(arm(more=CORD.format('armature="1"'))))
    if hasattr(mujoco.MjModel, "wrap_capstan"):
        sites = '<site site="hook"/><site site="tip" capstan="0.5"/><site site="hook"/>'
        rough = f'<tendon><spatial name="cord" stiffness="5">{sites}</spatial></tendon>'
        assert "Left out: the capstan of cord." in said(imported(arm(more=rough)))


def test_a_plugin_for_the_contacts_of_a_mesh_is_not_needed(imported):
    plugin = '<extension><plugin plugin="mujoco.sdf.sdflib"><instance name="sdf"/></plugin></extension>'
    mesh = '<asset><mesh name="m" file="m.stl"><plugin instance="sdf"/></mesh></asset>'
    geom = '<geom type="sdf" mesh="m" density="0"><plugin instance="sdf"/></geom>'
    assert list(imported(plugin + mesh + arm().replace(ROD, ROD + geom)).model.mechanism.joints) == ["a", "b"]


def test_a_flat_arm_has_an_area(imported):
    arm = '<body><joint name="a"/>{0}<body pos="0.3 0 0.1"><joint name="b"/>{0}'
    arm += '<site name="tip" pos="0 0.2 0"/></body></body>'
    motors = '<actuator><motor joint="a"/><motor joint="b"/></actuator>'
    region = lw.workspace(imported(f"<worldbody>{arm.format(ROD)}</worldbody>{motors}", drives=True).model, steps=64)
    assert region.area == pytest.approx(np.pi * (0.5**2 - 0.1**2), rel=1e-3)
    assert region.bounds[:, 2] == pytest.approx([0.1, 0.1])
