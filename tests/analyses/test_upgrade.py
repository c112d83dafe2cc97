"""Files of earlier releases are rewritten to say what those took them to mean."""

import math

import pytest
from support.cams import radial
from support.examples import example

import linkwright as lw
from linkwright.editing.answers import answer
from linkwright.model.edits import edited
from linkwright.model.toml_text import parse_toml
from linkwright.readings import Edit

LEVER = """\
# A lever from a drawing
Gravity = [0, -9.81]

[points]
O = [0.3, 0.6]   # the pivot
A = [0.7, 0.6]

[Bodies]
ground = { points = ["O"] }
lever = { points = ["O", "A"], length = 0.4, mass = 10, center = [0.5, 0.6], inertia = 0.13 }  # steel

[drives.motor]
on = "lever.angle"
"""
CART = """\
gravity = [0, -9.81]
points = { A = [0, 0], P = [0, 1] }
bodies = { cart = { points = ["A"], mass = 1 }, pole = { points = ["A", "P"], mass = 5 } }
joints.rail = { type = "prismatic", bodies = ["ground", "cart"], through = [0, 0], axis = [1, 0], at = "A" }
start.pole.angle = "60 deg"
"""
ARM = """\
points = { O = [0, 0], A = [0, 1] }
bodies = { ground.points = ["O"], arm.points = ["O", "A"] }
drives.motor.on = "arm.angle"
springs.coil = { on = "2*atan2(A.y - O.y, (A.x - O.x))", stiffness = "1 N*m/rad", free = "0 deg" }
"""


@pytest.fixture
def upgraded(folder):
    def run(text, **options):
        path = folder / "old.toml"
        path.write_text(text)
        result = lw.upgrade(path, **options)
        once = path.read_text()
        assert lw.upgrade(path, **options).edits == []
        assert path.read_text() == once
        return lw.load(path), result

    return run


def test_a_refusal_says_that_upgrade_mends_it_and_the_file_keeps_its_looks(cli, folder):
    path = folder / "lever.toml"
    path.write_bytes(b"\xef\xbb\xbf" + LEVER.replace("\n", "\r\n").encode())
    assert "linkwright upgrade" in cli("sweep", path).err
    assert 'bodies.lever.center_in = "own"' in cli("upgrade", path).out
    expected = LEVER.replace("0.13 }", '0.13, center_in = "own" }')
    assert path.read_bytes() == b"\xef\xbb\xbf" + expected.replace("\n", "\r\n").encode()
    assert cli("sweep", path, "--at", "0", "--json").json["columns"]["motor.effort"] == pytest.approx([98.1 * 0.5])
    assert "needs no edit" in cli("upgrade", path).out


def test_an_output_leaves_the_file_alone(cli, folder):
    (folder / "old.toml").write_text(LEVER)
    assert len(cli("upgrade", "old.toml", "--output", "new.toml", "--json").json["edits"]) == 1
    assert (folder / "old.toml").read_text() == LEVER
    assert lw.load("new.toml")


def test_a_file_that_never_worked_is_refused_and_left_as_it_was(cli, folder):
    (folder / "old.toml").write_text(wrong := LEVER.replace("lever.angle", "levr.angle"))
    outcome = cli("upgrade", "old.toml")
    assert (outcome.status, (folder / "old.toml").read_text()) == (2, wrong)
    assert "levr" in outcome.err


def test_a_clockwise_cam_keeps_the_way_that_its_law_ran(upgraded):
    model, _ = upgraded(radial().to_toml().replace("30 rad/s", "-30 rad/s"))
    assert lw.sweep(model, at="-300 deg")["R.y"] == pytest.approx(0.06)


def test_a_start_keeps_the_pose_that_was_nearest_to_the_sketch(upgraded):
    """With the pole at 60 degrees, x^2 + (x + 1/2)^2 is least at -1/4."""
    assert lw.simulate(upgraded(CART)[0], at=0)["A.x"] == pytest.approx(-0.25)


def test_a_file_that_only_the_first_release_opened_is_taken_for_one_of_it(upgraded):
    model, result = upgraded(ARM + "[parameters]\nlength_unit = 'mm'\n")
    assert result.release == "0.1.0"
    assert lw.sweep(model, at="270 deg")["motor.effort"] == pytest.approx(2 * 2 * 1.5 * math.pi)


def test_where_the_releases_differ_the_latest_is_taken_and_the_other_is_named(upgraded):
    _, result = upgraded(ARM)
    assert result.edits == []
    assert "springs.coil.on" in result.notes[0]
    assert "unwrap(atan2(A.y - O.y, (A.x - O.x)))" in upgraded(ARM, release="0.1.0")[0].to_toml()


def test_the_first_release_kept_rounded_numbers(upgraded):
    assert upgraded(example("rounded_cranks").to_toml(), release="0.1.0")[0].snapped is None


def test_the_editor_offers_each_reading(folder):
    choices = answer(LEVER, folder)["mistake"]["choices"]
    torques = [lw.sweep(lw.Model.from_toml(each["text"]), at=0)["motor.effort"][0] for each in choices]
    assert torques == pytest.approx([98.1 * 0.2, 98.1 * 0.5])


@pytest.mark.parametrize(
    "text",
    [
        "a.b.c = 1\nz = 0\na.d.e = [1, 2]\n",
        "a = { b.c = 1, d.e = [1, 2] }\nz = 0\n",
        "a = { b = { c = 1 }, d = { e = [1, 2] } }\nz = 0\n",
        "z = 0\n[a]\nb = { c = 1 }\nd.e = [1, 2]\n",
        "z = 0\n[a.b]\nc = 1\n[y]\n[a.d]\ne = [1, 2]\n",
    ],
)
@pytest.mark.parametrize(
    "key", [("a", "b", "c"), ("a", "b", "new"), ("a", "d", "e", 1), ("a", "new", "x.y"), ("new",), ("new", "x.y")]
)
def test_an_edit_reaches_its_key_however_the_tables_are_written(text, key):
    expected = table = parse_toml(text)
    for step in key[:-1]:
        table = table.setdefault(step, {})
    table[key[-1]] = "5 mm"
    assert parse_toml(edited(text, [Edit("5 mm", key)])) == expected


def test_a_spring_at_a_rough_bearing_stays_on_the_ground(folder):
    (folder / "a.toml").write_text(
        """
points = { O = [0, 0], A = [1, 0], P = [0, 1], B = [1, 1] }
bodies = { ground.points = ["O", "P"], arm.points = ["O", "A"], lever.points = ["P", "B"] }
joints.bearing = { type = "revolute", bodies = ["ground", "arm"], at = "O", friction = 0.1, radius = 0.1 }
springs.tie = { on = "distance(O, B)", effort = -100 }
drives = { a.on = "arm.angle", b.on = "lever.angle" }
"""
    )
    assert [(each["key"], each["value"]) for each in lw.upgrade("a.toml").edits] == [("springs.tie.body", "ground")]
    assert lw.sweep(lw.load("a.toml"), at=0)["bearing.f"] == pytest.approx(0, abs=1e-9)
