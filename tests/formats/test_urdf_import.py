"""URDF files as models: against closed forms, and against Pinocchio where every frame is turned."""

import math
from pathlib import Path

import numpy as np
import pytest
from support.urdf_text import CROOKED, joint, limit, link, pendulum, robot

import linkwright as lw
from linkwright import limits
from linkwright.scene.build import of_model
from linkwright.scene.solids import solids

FALL = 9.81 / 0.6  # the pendulum's first acceleration

pytestmark = pytest.mark.usefixtures("folder")


def imported(text, **options):
    Path("robot.urdf").write_text(text, encoding="utf-8")
    return lw.import_model("robot.urdf", **options)


def at_start(model, *columns, **start):
    keys = model.to_dict()
    keys["start"] = keys.get("start", {}) | start
    return np.ravel(lw.simulate(lw.Model(**keys), at=0.0).arrays(columns))


def said(result, words):
    return any(words in note for note in result.notes)


@pytest.mark.slow
@pytest.mark.parametrize("floating", [False, True])
def test_turned_frames_give_pinocchios_accelerations_and_torques(floating, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    agreement = pytest.importorskip("benchmarks.urdf_agreement")
    imported(CROOKED)
    path = Path("robot.urdf")
    assert max(agreement.differences(path, agreement.Peer(path, floating), floating, 2)) < 1e-8


def test_the_command_writes_a_file_and_keeps_one_that_is_there(cli):
    Path("arm.urdf").write_text(pendulum().replace('"j"', '"1st-joint"').replace('"arm"', '"Ground"'))
    fields = cli("import", "arm.urdf", "--json").json
    assert (fields["output"], fields["names"]) == ("arm.toml", {"1st-joint": "_1st_joint", "Ground": "Ground_2"})
    assert at_start(lw.load("arm.toml"), "_1st_joint.alpha") == pytest.approx(FALL)
    assert f"# {fields['notes'][0]}" in Path("arm.toml").read_text()
    Path("arm.toml").write_text("mine")
    assert "--overwrite" in cli("import", "arm.urdf").err
    assert Path("arm.toml").read_text() == "mine"
    assert cli("import", "arm.urdf", "--overwrite").status == 0
    assert "being read" in cli("import", "arm.urdf", "--output", "arm.urdf", "--overwrite").err


def test_damping_and_friction_resist_and_friction_can_hold():
    model = imported(pendulum(more='<dynamics damping="0.5" friction="2"/>')).model
    assert at_start(model, "j.alpha", j={"omega": "-3 rad/s"}) == pytest.approx((9.81 + 1.5 + 2) / 0.6)
    held = imported(pendulum(more='<dynamics friction="10"/>')).model
    assert lw.simulate(held, duration=0.2)["j.angle"] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("tip", ["0 0 0", "0.001 0 0.3", "0.3 -0.1 0.2", "0 0.01 -0.2"])
def test_friction_holds_one_joint_while_another_gives_way(tip):
    """The swinging arm's centre is off to one side, so it twists the turret: by less than the turret's friction."""
    text = robot(
        *(link("base"), link("turret", 1), link("arm", 2, "0.5 0.1 0"), link("mark"), link("foot")),
        joint("pan", "continuous", "base", "turret", "0 0 0.3", axis="0 0 1", more='<dynamics friction="20"/>'),
        joint("tilt", "continuous", "turret", "arm", rpy="0 0.4 0", more='<dynamics friction="1"/>'),
        joint("weld", "fixed", "turret", "mark", tip),
        joint("bolt", "fixed", "base", "foot"),
    )
    motion = lw.simulate(imported(text).model, duration=0.1, steps=2)
    assert motion["pan.angle"] == pytest.approx(0, abs=1e-12)
    assert motion["tilt.alpha"][0] == pytest.approx((9.81 * math.cos(0.4) - 1) / 0.6)


def test_limits_are_stops_and_a_continuous_joint_has_none():
    assert lw.simulate(imported(pendulum("revolute", limit(-1, 0.5))).model, duration=1)["j.angle"][
        -1
    ] == pytest.approx(0.5)
    assert not imported(pendulum("continuous", limit(-1, 0.5))).model.mechanism.stops


def test_a_joint_starts_within_its_limits():
    result = imported(pendulum("revolute", limit(4, 5)))
    assert at_start(result.model, "j.angle", "j.alpha") == pytest.approx([4.5, FALL * math.cos(4.5)])
    assert said(result, "beyond the limits of j")


@pytest.mark.parametrize("floating", [False, True])
def test_the_other_joints_and_a_free_root_stay_where_the_source_has_them(floating):
    model = imported(CROOKED.replace(limit(), limit(0.5, 1.5)), floating=floating).model
    columns = ["shoulder.angle", "reach.travel", "wrist.angle", "upper.x", "upper.y", "upper.z"]
    assert at_start(model, *columns) == pytest.approx([1, 0, 0, 0, 0, 0.4], abs=1e-9)


@pytest.mark.parametrize("more", ["", limit(0, 0), limit(1, -1), limit(-1e16, 1e16)])
def test_limits_that_give_no_range_lock_nothing(more):
    assert at_start(imported(pendulum("revolute", more)).model, "j.alpha") == pytest.approx(FALL)


def test_drives_carry_the_effort_limits_and_are_comments_unless_asked_for():
    text = pendulum("revolute", limit(effort=20))
    motion = lw.sweep(imported(text, drives=True).model)
    assert (motion["j.effort"][0], motion["j.usage"][0]) == pytest.approx((-9.81, 9.81 / 20))
    assert not imported(text, output="free.toml").model.mechanism.drives
    head, mark, rest = Path("free.toml").read_text().partition("# [parameters]")
    assert lw.Model.from_toml(head + (mark + rest).replace("# ", "")).to_dict() == motion.model.to_dict()


@pytest.mark.parametrize("follower_limit", [limit(-9, 9), limit(5, 6)])
def test_a_slide_mimics_a_hinge(follower_limit):
    mimic = '<mimic joint="j" multiplier="-0.1" offset="0.02"/>'
    lift = link("weight", 3) + joint("lift", "prismatic", "base", "weight", axis="0 0 1", more=follower_limit + mimic)
    model = imported(pendulum("revolute", limit()).replace("</robot>", lift + "</robot>")).model
    expected = [0, 0.02, (9.81 + 0.1 * 3 * 9.81) / (0.6 + 3 * 0.01)]
    assert at_start(model, "j.angle", "lift.travel", "j.alpha") == pytest.approx(expected, abs=1e-9)


def test_floating_and_planar_joints_leave_their_freedoms():
    free = imported(robot(link("world"), link("box", 1), joint("j", "floating", "world", "box"))).model
    assert at_start(free, "box.ax", "box.az") == pytest.approx([0, -9.81])
    slope = imported(
        robot(link("world"), link("box", 1), joint("j", "planar", "world", "box", rpy="0 0.3 0", axis="0 0 1"))
    )
    assert at_start(slope.model, "box.a") == pytest.approx(9.81 * math.sin(0.3))
    assert [lw.check(model).to_dict()["mobility"] for model in (free, slope.model)] == [6, 3]


@pytest.mark.parametrize("moments", [(0.01, 0.1, 0.01), (-0.001, 0.1, 0.1)])
def test_an_impossible_inertia_is_used_as_it_stands_and_named(moments):
    result = imported(pendulum(moments=moments))
    assert at_start(result.model, "j.alpha") == pytest.approx(FALL)
    assert said(result, "No real body has the inertia of arm")
    with pytest.raises(lw.AnalysisError, match="MuJoCo takes no such"):
        lw.export(result.model, "out.xml")


def test_a_massless_link_between_two_joints_stays_massless():
    result = imported(
        robot(
            *(link("base"), link("cross"), link("arm", 2, "0.5 0 0")),
            joint("pan", "continuous", "base", "cross", axis="0 0 1"),
            joint("tilt", "continuous", "cross", "arm"),
        )
    )
    assert at_start(result.model, "pan.alpha", "tilt.alpha") == pytest.approx([0, FALL], abs=1e-9)
    assert said(result, "no mass, and are kept so: cross")


def test_primitives_are_drawn_and_a_missing_mesh_is_only_noted():
    shapes = [
        '<mesh filename="package://gone/arm.stl"/>',
        '<box size="1 0.2 0.1"/>',
        '<cylinder radius="0.1" length="2"/>',
    ]
    origin = '<origin xyz="1 0 0" rpy="0 1.5707963267949 0"/>'
    visuals = "".join(f"<visual>{origin}<geometry>{shape}</geometry></visual>" for shape in shapes)
    result = imported(robot(link("base"), link("arm", 1, more=visuals), joint("j", "continuous", "base", "arm")))
    box, rod = (solid for solid in solids(of_model(result.model)) if solid.role == "plate")
    assert np.ptp(box.points, axis=0) == pytest.approx([0.1, 0.2, 1])
    assert [*rod.points.ravel(), rod.radius] == pytest.approx([0, 0, 0, 2, 0, 0, 0.1])
    assert said(result, "meshes")


def test_a_file_as_people_save_it_reads_alike():
    text = pendulum().replace("</robot>", '<gazebo><sensor:contact name="${x}"/></gazebo></robot>')
    result = imported("\ufeff\n\n" + text.replace("\n", "\r\n"))
    assert at_start(result.model, "j.alpha") == pytest.approx(FALL)
    assert said(result, "<gazebo>")


def test_names_stay_text():
    name = "a&#10;[drives]&quot;\\"
    result = imported(pendulum().replace('"base"', f'"{name}"').replace('"test"', f'"{name}"'))
    assert result.model.name == 'a [drives]"\\'
    assert at_start(result.model, "j.alpha") == pytest.approx(FALL)


ENTITY = '<!DOCTYPE robot [<!ENTITY m "2">]><robot'


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<robot", ENTITY, "entities"),
        ("</robot>", '<xacro:include filename="hand.xacro"/></robot>', "xacro robot.urdf -o"),
        ('value="2"', 'value="${mass}"', "Xacro"),
        ("</robot>", "", "not well-formed"),
        ("</robot>", "<a>" * limits.XML_DEPTH, "nested more deeply"),
        ('value="2"', 'value="2,5"', "decimal point"),
        ('value="2"', 'value="nan"', "must be a number"),
        ('value="2"', 'value="-2"', "below zero"),
        ('<mass value="2"/>', "", "needs a <mass>"),
        ('xyz="0 1 0"', 'xyz="0 0 0"', "axis of j is zero"),
        ('"continuous"', '"revolut"', "Did you mean 'revolute'"),
        ('"continuous"', '"fixed"', "--floating"),
        ('child link="arm"', 'child link="Arm"', "Did you mean 'arm'"),
        ("</robot>", link("arm") + "</robot>", "Two links"),
        ("</robot>", link("stray") + "</robot>", "base and stray have none"),
        ("</robot>", joint("k", "fixed", "base", "arm") + "</robot>", "child of both j and k"),
        ("</robot>", link("a") + joint("k", "fixed", "a", "a") + "</robot>", "ring"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_file_is_refused_and_nothing_is_written(old, new, words):
    with pytest.raises(lw.ModelError, match=words):
        imported(pendulum().replace(old, new), output="out.toml")
    assert not Path("out.toml").exists()


def test_an_error_shows_its_line():
    with pytest.raises(lw.ModelError) as caught:
        imported("\n" + pendulum().replace('value="2"', 'value="heavy"'))
    assert caught.value.line == 5


def test_a_quaternion_turns_a_frame():
    """Turned by 60 degrees about y, the arm has half its lever."""
    text = pendulum().replace('xyz="0 0 0" rpy="0 0 0"', f'quat_xyzw="0 1 0 {math.sqrt(3)}"')
    assert at_start(imported(text).model, "j.alpha") == pytest.approx([FALL / 2])
    with pytest.raises(lw.ModelError, match="both rpy and quat_xyzw"):
        imported(text.replace("quat_xyzw", 'rpy="0 0 0" quat_xyzw'))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (pendulum().replace("rpy", "ryp"), "'ryp' in <origin>"),
        (pendulum(more='<dynamics stiffness="4"/>'), "'stiffness' in <dynamics>"),
        (pendulum().replace("<inertia ", "<intertia "), "<intertia>"),
        (pendulum(more='<origin xyz="1 0 0"/>'), "a second <origin> in j"),
        (pendulum("floating", '<dynamics damping="4"/>'), "the limits and dynamics of j"),
        (pendulum("revolute", limit(-90, 90)), "look like degrees, in j"),
        (pendulum().replace('0 0 0" rpy="0 0 0', '0 0 0" rpy="0 0 90'), "look like degrees, in j"),
    ],
)
def test_what_is_misspelt_or_doubtful_is_named(text, words):
    assert said(imported(text), words)
    assert not said(imported(pendulum("revolute", limit())), words)


def test_a_root_whose_name_changes_is_listed():
    assert imported(pendulum().replace('"base"', '"base link"')).names == {"base link": "base_link"}


@pytest.mark.parametrize(("end", "walls"), [(1, 2), (6.28, 0)])
def test_no_walls_are_drawn_for_limits_that_are_over_a_turn_apart(end, walls):
    model = lw.Model(
        points={"O": [0, 0], "A": [1, 0]},
        bodies={"ground": {"points": ["O"]}, "arm": {"points": ["O", "A"]}},
        stops={"limit": {"on": "arm.angle", "min": f"-{end} rad", "max": f"{end} rad"}},
    )
    assert sum(shape.name == "limit" for shape in of_model(model).shapes) == walls


def test_links_keep_their_frames():
    parts = [link("base"), link("tool", 1), link("flange"), link("tip")]
    parts += [joint("j", "revolute", "base", "tool", rpy=f"{math.pi} 0 0", more=limit())]
    parts += [
        joint("f", "fixed", "tool", "flange", "0.2 0 0", "0 0 1"),
        joint("g", "fixed", "flange", "tip", "0.1 0 0"),
    ]
    keys = imported(robot(*parts)).model.to_dict()
    keys["loads"] = {"push": {"at": "tip", "force": [0, 0, 100], "frame": "tool"}}
    keys["drives"] = {"motor": {"on": "j.angle"}}
    found = at_start(lw.Model(**keys), "tool.roll", "flange.yaw", "flange.x", "tip.y", "push.fz", "motor.effort")
    assert found == pytest.approx([math.pi, -1, 0.2, -0.1 * math.sin(1), -100, 20 + 10 * math.cos(1)])


@pytest.mark.parametrize("most", ["1.79769e+308", "inf"])
def test_the_largest_number_is_no_limit(most):
    model = imported(pendulum("revolute", limit(f"-{most}", most, most))).model
    assert not model.mechanism.stops
    assert at_start(model, "j.alpha") == pytest.approx([FALL])


def four_bar(rod_end, tilt=0.0):
    """Crank 0.03, frame 0.1, lever 0.07, with five digits in the turns of its frames."""
    z = {"axis": "0 0 1"}
    return robot(
        *(link(name, 0.2) for name in ("frame", "crank", "rod", "lever")),
        joint("drive", "continuous", "frame", "crank", rpy=f"{tilt} 0 0", **z),
        joint("knee", "continuous", "crank", "rod", "0 0.03 0", **z),
        joint("pivot", "continuous", "frame", "lever", "0.1 0 0", f"{tilt:.4f} 0 0", **z),
        f'<loop_joint name="pin" type="continuous"><axis xyz="0 0 1"/><link1 link="rod" xyz="{rod_end}"/>'
        '<link2 link="lever" xyz="0 0.07 0"/></loop_joint>',
    )


@pytest.mark.parametrize(("rod_end", "tilt"), [("0.1 0.04 0", 0), ("0.11 0 0", 0), ("0.1 0.04 0", math.pi / 2)])
def test_a_loop_joint_closes_its_loop(rod_end, tilt):
    result = imported(four_bar(rod_end, tilt))
    assert lw.check(result.model).mobility == 1
    assert said(result, "moved to close") == (rod_end == "0.11 0 0")
    assert said(result, "made exact") == bool(tilt)
    keys = result.model.to_dict() | {"drives": {"motor": {"on": "drive.angle"}}}
    (lever,) = lw.sweep(lw.Model(**keys), at=["-90 deg"])["pivot.angle"]
    rod = math.hypot(*map(float, rod_end.split()))
    assert math.pi / 2 - lever == pytest.approx(math.acos(1 - rod**2 / (2 * 0.07**2)), abs=1e-4)


def test_a_loop_that_cannot_close_is_refused():
    with pytest.raises(lw.ModelError, match="close pin"):
        imported(four_bar("0.5 0 0"))


def test_exact_keeps_a_rounded_loop_locked():
    assert lw.check(imported(four_bar("0.1 0.04 0", math.pi / 2), exact=True).model).mobility == 0


def test_loops_that_an_exporter_has_cut_are_named():
    ends = [link(name) + joint(f"{name}_frame", "fixed", "arm", name) for name in ("closing_1", "closing_2")]
    assert said(imported(pendulum().replace("</robot>", "".join(ends) + "</robot>")), "cut at closing_1 and closing_2")
