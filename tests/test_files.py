"""Models as files and in code; tables from spreadsheets; files that are written whole or not at all."""

import json
import pickle
import re
import shlex
import tomllib

import jsonschema
import numpy as np
import pytest
from support.closed_forms import assert_close

import linkwright as lw
from linkwright import files
from linkwright.examples import path_of, paths
from linkwright.model.schema import json_schema

each_example = pytest.mark.parametrize("name", paths())


@pytest.mark.slow
@each_example
def test_an_example_runs_the_commands_that_it_suggests(cli, name):
    commands = re.findall(r"^Try: linkwright (.*)", cli("examples", name).out, re.MULTILINE)
    assert commands
    for command in commands:
        outcome = cli(*shlex.split(command))
        assert outcome.status == 0, outcome.err
        assert not re.search(r"\bnan\b|\binf\b", outcome.out)


@pytest.mark.slow
@each_example
def test_an_example_built_in_code_is_saved_and_read_again(folder, name):
    keys = tomllib.loads(path_of(name).read_text(encoding="utf-8"))
    lw.Model(**keys).save("saved.toml")
    assert lw.load("saved.toml").to_dict() == keys


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(json.dumps(json_schema()))
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@each_example
def test_the_json_schema_accepts_an_example(validator, name):
    assert [error.message for error in validator.iter_errors(tomllib.loads(path_of(name).read_text("utf-8")))] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [("mass = 0.4", "mas = 0.4"), ("prismatic", "prism"), ("axis = [1, 0]", ""), ("axis =", "lead = 1\naxis =")],
)
def test_the_json_schema_finds_mistakes(validator, old, new):
    assert not validator.is_valid(tomllib.loads(path_of("slider_crank").read_text("utf-8").replace(old, new)))


def test_a_file_from_notepad_reads_like_any_other(folder):
    (folder / "m.toml").write_text(path_of("four_bar").read_text("utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert lw.load("m.toml").to_dict() == lw.example("four_bar").to_dict()


def test_saving_keeps_comments_and_changed_parameters(folder):
    lw.example("four_bar").with_parameters(a="1.5 in").save("m.toml")
    before, after = (path.read_text("utf-8") for path in (path_of("four_bar"), folder / "m.toml"))
    assert after == before.replace('a = "40 mm"', 'a = "1.5 in"')


def test_a_model_takes_numpy_values_and_keeps_its_own_copy(folder):
    keys = {
        "points": {"a b": np.array([0.1, 1 / 3])},
        "bodies": {'the "ball"': {"points": ("a b",), "mass": np.int64(2)}},
    }
    model = lw.Model(**keys)
    keys["points"]["a b"][0] = 7
    model.to_dict()["points"].clear()
    model.save("m.toml")
    for copy in (model, lw.load("m.toml"), pickle.loads(pickle.dumps(model))):
        assert lw.simulate(copy, at=0).arrays(["a b.x", "a b.y"]) == [0.1, pytest.approx(1 / 3, rel=1e-15)]


def test_a_failed_write_leaves_the_old_file(folder):
    (folder / "rows.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), files.replacing("rows.csv") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"rows.csv": "old"}


def test_writing_follows_a_link_and_keeps_the_mode(folder):
    (folder / "real").touch(0o600)
    (folder / "link").symlink_to("real")
    files.write_text("link", "new")
    assert ((folder / "real").read_text(), (folder / "real").stat().st_mode & 0o777) == ("new", 0o600)


def with_table(folder, text, table='x = "angle", y = "torque", x_unit = "deg", y_unit = "N*m", file = "load.csv"'):
    (folder / "load.csv").write_bytes(text.encode())
    return lw.Model.from_toml(f"""
        points = {{ O = [0, 0], A = [1, 0] }}
        bodies = {{ ground.points = ["O"], lever.points = ["O", "A"] }}
        tables.brake = {{ {table} }}
        loads.brake = {{ body = "lever", torque = "-brake(lever.angle)" }}
        drives.motor = {{ on = "lever.angle", range = [0, "90 deg"] }}
    """)


@pytest.mark.parametrize(
    "text",
    [
        "angle,torque\n0,-1.5\n45,2.25\n90,4\n",
        "\ufeffangle;torque\r\n0;-1,5\r\n45;2,25\r\n90;4\r\n;\r\n",
        'Bench test, May\n\nnote\tTorque (N*m)\tAngle [deg]\n"a\tb"\t4\t90\n\t2.25\t45\n\t−1.5\t0',
        '"angle", "torque"\n# warm\n0, "-1,5"\n\n45, "2,25"\n9E1, +4\n',
    ],
    ids=["plain", "semicolons", "title and falling x", "quoted"],
)
def test_a_table_is_read_as_spreadsheets_save_it(folder, text):
    assert_close(lw.sweep(with_table(folder, text), steps=2)["motor.effort"], [-1.5, 2.25, 4])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0,1\n90,2", "no header row with the columns angle and torque"),
        ("angle,torque\n0,1\n90,n/a", "line 3: 'n/a' is not a number"),
        ("angle,torque\n0,1\n90,", "line 3: a cell is empty"),
        ('angle,torque\n0,1\n90,"1,250.5"', "separators for thousands"),
        ("angle,torque\n0,1,5\n90,2", "line 2: more cells than headings"),
        ("angle;torque\n0;1,500\n90;2,000", "line 2: the comma in 1,500 could mark decimals or thousands"),
        ("angle (rad),torque\n0,1\n90,2", "in rad by its heading, not in deg"),
        ("angle,torque,torque\n0,1,1\n90,2,2", "same name"),
        ("angle,torque\n0,1\n50,2\n40,3\n90,1", "50 is next to 40"),
        ("angle,torque\n0,1", "at least two"),
    ],
)
def test_a_table_that_is_unclear_is_refused(folder, text, words):
    with pytest.raises(lw.ModelError, match=rf"tables\.brake: .*{re.escape(words)}"):
        with_table(folder, text)


def test_a_table_is_read_only_from_the_models_folder(folder):
    with pytest.raises(lw.ModelError, match="outside the model's folder"):
        with_table(folder, "", 'file = "../load.csv"')


def test_a_table_is_not_read_beyond_its_ends(folder):
    with pytest.raises(lw.AnalysisError, match="brake"):
        lw.sweep(with_table(folder, "angle,torque\n0,1\n60,2"))
