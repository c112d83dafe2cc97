"""The file that is written for a branch is the same mechanism, and assembles on that branch."""

import math
from pathlib import Path

import pytest
from support.examples import example

import linkwright as lw

FOUR_BAR = """\
# My linkage
length_unit = "mm"
gravity = [0, "-10 m/s^2"]

[parameters]
h = 20  # the height

[points]
O = [0, 0]
Q = [50, 0]
A = ["1 cm", 0]
B = ["3 cm", "2 cm"]  # the knee

[bodies]
ground = { points = ["O", "Q"] }
crank = { points = ["O", "A"] }
coupler = { points = ["A", "B"] }  # a plain bar
rocker = { points = ["Q", "B"] }

[drives.motor]
on = "crank.angle"
"""

CYLINDER = """\
points = { O = [0, 0], Q = [4, 0], A = [1, 2] }
drives.ram = { on = "stroke.travel" }
[bodies]
ground = { points = ["O", "Q"] }
boom = { points = ["O", "A"] }
barrel = { points = ["Q"] }
rod = { points = ["A"], mass = 2 }
[joints]
stroke = { type = "prismatic", bodies = ["barrel", "rod"], through = "Q", axis = ["Q", "A"], at = "A" }
"""


def other(text):
    return lw.branches(lw.Model.from_toml(text))[1]


def at_start(model, *names):
    motion = lw.sweep(model, at=[0.0])
    return [motion[name][0] for name in names]


def test_only_the_coordinate_that_moves_is_changed_and_it_keeps_its_unit():
    assert other(FOUR_BAR).to_toml() == FOUR_BAR.replace('"2 cm"', '"-2 cm"')


def test_the_sketched_branch_is_the_file_itself():
    assert lw.branches(lw.Model.from_toml(FOUR_BAR))[0].to_toml() == FOUR_BAR


def test_a_parameter_in_the_sketch_still_shapes_its_bodies():
    model = other(FOUR_BAR.replace('"2 cm"', '"h"')).to_model()
    assert at_start(model.with_parameters(h=25), "B.x", "B.y") == pytest.approx([0.03, -0.025])


def test_a_centre_of_mass_stays_in_its_place_on_its_body():
    """It is at B, which moves along (1, -1) on the other branch, by half of A's rise each way."""
    text = FOUR_BAR.replace('["Q", "B"]', '["Q", "B"], mass = "2 kg", center = [30, 20], inertia = 0')
    text += "speed = 0\n"
    assert at_start(other(text).to_model(), "motor.effort") == pytest.approx([2 * 10 * 0.01 / 2])


@pytest.mark.parametrize("entry", ['"B.y" = 19', "B.y = 19", '"rocker.angle" = "140 deg"', '"crank.angle" = "70 deg"'])
def test_start_values_follow_the_branch(entry):
    branch = other(f"{FOUR_BAR}[start]\n{entry}\n")
    assert lw.branches(branch.to_model())[0].pose == pytest.approx(branch.pose, abs=1e-9)


def test_a_rounded_parallelogram_stays_exact_when_it_is_crossed():
    points = {"O": [0, 0], "Q": [3.333, 0], "A": [0.667, 1.155], "B": [4.001, 1.155]}
    model = lw.Model(**lw.Model.from_toml(FOUR_BAR).to_dict() | {"points": points})
    assert model.snapped
    [loop] = lw.check(lw.branches(model)[1].to_model()).loops
    assert loop["margin"] == pytest.approx(0, abs=1e-14)


def test_a_cylinder_of_one_point_bodies_swings_round():
    result = lw.branches(lw.Model.from_toml(CYLINDER))
    assert len(result) == 2
    pose = lw.branches(result[1].to_model())[0]
    assert (pose["A.x"], pose["A.y"], pose["stroke.travel"]) == pytest.approx((1, -2, math.sqrt(13)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["six_branches", "quick_return", "scissor_lift", "rssr", "hooke", "macpherson"])
def test_each_written_file_assembles_on_its_branch(name):
    for branch in lw.branches(example(name)):
        pose = lw.branches(lw.Model.from_toml(branch.to_toml()))[0].pose
        places = {key: value for key, value in branch.pose.items() if key[-2:] in (".x", ".y", ".z")}
        assert {key: pose[key] for key in places} == pytest.approx(places, abs=1e-9)


def test_a_cam_that_is_designed_from_the_sketch_is_not_changed_unasked():
    with pytest.raises(lw.AnalysisError, match="lift is shaped by the sketch"):
        lw.branches(example("cam"))[1].to_toml()


def test_the_command_keeps_the_mark_and_the_line_ends(cli):
    saved = ("\ufeff" + FOUR_BAR).replace("\n", "\r\n").encode()
    Path("in.toml").write_bytes(saved)
    assert "branch 2 of 2" in cli("branches", "in.toml", "--pick", 2, "--output", "out.toml").out
    assert Path("out.toml").read_bytes() == saved.replace(b'"2 cm"', b'"-2 cm"')


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--pick", 3, "--output", "out.toml"], "numbered from 1 to 2"),
        (["--pick", 0, "--output", "out.toml"], "numbered from 1 to 2"),
        (["--pick", 2], "go together"),
        (["--pick", 2, "--output", "in.toml"], "the model file itself"),
    ],
)
def test_a_wrong_pick_writes_nothing(cli, options, words):
    Path("in.toml").write_text(FOUR_BAR, encoding="utf-8")
    assert words in cli("branches", "in.toml", *options).err
    assert not Path("out.toml").exists()
    assert Path("in.toml").read_text(encoding="utf-8") == FOUR_BAR


def test_a_changed_parameter_is_in_the_written_file(cli):
    Path("in.toml").write_text(FOUR_BAR.replace('"2 cm"', '"h"'), encoding="utf-8")
    cli("branches", "in.toml", "--set", "h=25", "--pick", 2, "--output", "out.toml")
    listed = cli("branches", "out.toml", "--json").json["branches"]
    assert [pose["B.y"] for pose in listed] == pytest.approx([-0.025, 0.025])


def test_a_copy_is_not_parted_from_its_tables(cli):
    Path("pull.csv").write_text("x,y\n0,1\n1,2\n", encoding="utf-8")
    Path("in.toml").write_text(FOUR_BAR + '[tables.pull]\nfile = "pull.csv"\n', encoding="utf-8")
    Path("away").mkdir()
    assert "from its own folder" in cli("branches", "in.toml", "--pick", 2, "--output", "away/out.toml").err
    assert cli("branches", "in.toml", "--pick", 2, "--output", "out.toml").status == 0
