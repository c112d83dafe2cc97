"""Grids and Jacobians, against the closed forms of a two-link arm."""

import json

import numpy as np
import pytest
from support.arms import FORE, PLACES, UPPER, arm
from typer.testing import CliRunner

import linkwright as lw
from linkwright.cli import commands, program_of


def close(found, expected, atol=1e-9):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=atol)


def test_the_first_drive_varies_slowest_and_angles_keep_their_turns():
    grid = lw.sweep_grid(arm(more="masses.T = 2"), {"e": "45deg, -400deg, 0deg", "s": "-360deg:720deg:7"})
    e, s = (x.ravel() for x in np.meshgrid(np.radians([45, -400, 0]), np.linspace(-2, 4, 7) * np.pi, indexing="ij"))
    x = UPPER * np.cos(s) - FORE * np.sin(s + e)
    close(grid["T.x"], x)
    close(grid["fore.angle"], s + e + np.pi / 2)
    close(grid["s.effort"], 2 * 9.81 * x)
    assert grid.table("T.x").shape == (3, 7)


def test_each_drive_has_its_speed_and_acceleration_at_every_row():
    drives = 's = { on = "upper.angle", speed = "2 rad/s", acceleration = "5 rad/s^2" }\n'
    drives += 'e = { on = "elbow.angle", speed = "-3 rad/s" }'
    grid = lw.sweep_grid(arm(drives, "masses.T = 2"), {"s": [0.1, 1, 2], "e": [-0.5, 0.7]}, both_ways=True)
    way = np.repeat([1, -1], 6)
    one, two = (
        UPPER * np.exp(1j * grid["upper.angle"]),
        FORE * 1j * np.exp(1j * (grid["upper.angle"] + grid["elbow.angle"])),
    )
    acceleration = (5j - 4) * one + (5j - 1) * two
    close(grid["T.vx"], way * (2j * one - 1j * two).real)
    close(grid["e.effort"], (two.conj() * 2 * (acceleration + 9.81j)).imag)
    close(grid["T.x"][6:], grid["T.x"][5::-1])


def test_friction_acts_against_the_last_drive_out_and_back():
    model = arm(more='loads.rub = { on = "elbow.angle", effort = "-3*sign(elbow.omega)" }')
    grid = lw.sweep_grid(model, {"s": [0, 1], "e": [0.2, 0.4]}, both_ways=True)
    close(grid["e.effort"], np.repeat([3, -3], 4))


def test_rows_out_of_reach_are_null_and_the_rest_keep_the_sketched_elbow():
    values = np.linspace(-1.75, 1.75, 14)
    grid = lw.sweep_grid(arm(PLACES), {"x": values, "y": values})
    radius = np.hypot(grid["T.x"], grid["T.y"])
    assert (grid.reached == ((radius > UPPER - FORE) & (radius < UPPER + FORE))).all()
    with np.errstate(invalid="ignore"):
        bend = np.arccos((radius**2 - UPPER**2 - FORE**2) / (2 * UPPER * FORE))
    close(grid["elbow.angle"], bend - np.pi / 2)
    assert grid.to_dict()["columns"]["E.x"][0] is None


def test_a_pose_is_found_by_going_round_a_hole():
    grid = lw.sweep_grid(arm(PLACES, 'start = { "T.x" = 1, "T.y" = 0 }'), {"x": [-1, 0], "y": [0]})
    assert grid.reached.tolist() == [True, False]


def test_a_row_at_full_stretch_has_a_pose_and_no_force():
    grid = lw.sweep_grid(arm(PLACES, "masses.E = 1"), {"x": [1.6], "y": [0, 0.1]})
    close(grid["E.x"], [1, np.nan], 1e-6)
    assert np.isnan(grid["x.effort"]).all()


def test_a_stop_bounds_the_grid_and_other_drives_are_held():
    grid = lw.sweep_grid(arm(more='stops.hip = { on = "upper.angle", max = "1 rad" }'), {"s": [0.5, 1.5]})
    close(grid["T.y"], [UPPER * np.sin(0.5) + FORE * np.cos(0.5), np.nan])
    assert grid.held == ("e",)


def test_the_greatest_load_is_that_of_the_weaker_motor():
    more = """loads.lift = { at = "T", direction = [0, -1], solve = "max" }
        motors.hip = { on = "upper.angle", max_effort = 300 }
        motors.knee = { on = "elbow.angle", max_effort = 100 }"""
    grid = lw.sweep_grid(arm(PLACES, more), {"x": "0.5:1.2:4", "y": "0.2:0.9:3"})
    close(grid["lift.magnitude"], np.minimum(300 / grid["T.x"], 100 / abs(grid["T.x"] - grid["E.x"])))


@pytest.mark.parametrize(
    ("grid", "words"),
    [
        ({"s": "0:1rad:2000", "e": "0:1rad:2000"}, "4,000,000 rows, and the limit is 1,000,000"),
        ({"s": "0:1rad:20000", "e": [0]}, "put the drive with the most values last"),
        ({"z": [0]}, "There is no drive 'z'"),
        ({"s": "0:1"}, "FIRST:LAST:COUNT"),
        ({"s": "1 mm"}, "grid s"),
        ({}, "1 to 8 drives"),
    ],
)
def test_a_bad_grid_is_refused(grid, words):
    with pytest.raises(lw.ModelError, match=words):
        lw.sweep_grid(arm(), grid)


def test_the_jacobian_of_places_and_forces():
    s, e = 0.4, -0.3
    found = lw.jacobian(arm(more="masses.T = 2"), ["T.x", "T.y", "s.effort"], at={"s": s, "e": e})
    fore = -FORE * np.array([np.cos(s + e), np.sin(s + e)])
    tip = np.column_stack([UPPER * np.array([-np.sin(s), np.cos(s)]) + fore, fore])
    close(found.matrix, np.vstack([tip, 2 * 9.81 * tip[0]]), 1e-8)
    close(lw.jacobian(arm(), "T.x, T.y", at={"s": s, "e": e}).condition, np.linalg.cond(tip))
    close(lw.jacobian(arm(), ["T.y"], ["s"]).matrix, [[UPPER]])


def test_the_jacobian_at_full_stretch():
    assert lw.jacobian(arm(), ["T.x", "T.y"], at={"e": "-90 deg"}).condition == np.inf
    for x, words in ((1.6, "singular"), (1.7, "out of reach")):
        with pytest.raises(lw.AnalysisError, match=words):
            lw.jacobian(arm(PLACES), ["upper.angle"], at={"x": x, "y": 0})


def test_the_command_gives_text_json_and_csv(tmp_path):
    file, table = tmp_path / "arm.toml", tmp_path / "rows.csv"
    file.write_text(arm(PLACES).to_toml())
    command = ["sweep", str(file), "--grid", "x=1,2", "--grid", "y=0.5:0.6:2"]
    assert (
        "2 rows are out of reach" in CliRunner().invoke(program_of(commands()), [*command, "--csv", str(table)]).output
    )
    assert table.read_text().splitlines()[-1].startswith("2.0,0.6,")
    columns = json.loads(CliRunner().invoke(program_of(commands()), [*command, "--json"]).output)["columns"]
    assert columns["E.x"][1:] == [pytest.approx(1), None, None]
    assert "--grid does not go with --drive" in str(
        CliRunner().invoke(program_of(commands()), [*command, "--drive", "x"]).exception
    )


def test_few_values_make_curves_and_many_make_a_map():
    (axes,) = lw.sweep_grid(arm(), {"s": "0deg:90deg:20", "e": "0deg, -90deg"}).plot("T.x").axes
    s = np.linspace(0, 90, 20)
    close(axes.lines[0].get_xydata(), np.column_stack([s, (UPPER + FORE) * np.cos(np.radians(s))]))
    axes, _ = lw.sweep_grid(arm(), {"s": "0deg:90deg:20", "e": "0deg:10deg:15"}).plot("T.x").axes
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_ylim()) == ("s (deg)", "e (deg)", pytest.approx((0, 10)))


def test_a_grid_that_ends_on_its_stops_has_those_rows():
    """Its ends are not round in degrees, and must not be rounded to just beyond the stops."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], A = [1, 0] }
        bodies = { ground.points = ["O"], arm.points = ["O", "A"] }
        stops.limit = { on = "arm.angle", min = "-1 rad", max = "2 rad" }
        drives.motor.on = "arm.angle"
    """)
    assert lw.sweep_grid(model, {"motor": "-1rad:2rad:4"})["A.y"] == pytest.approx(np.sin([-1, 0, 1, 2]))


def test_a_grid_of_one_pose_is_drawn_in_that_pose():
    def height(shoulder):
        (stage,) = lw.sweep_grid(arm(), {"s": shoulder, "e": "0deg"}).plot().axes
        return stage.get_ylim()

    assert max(height("90deg")) > UPPER > max(height("-90deg"))
    with pytest.raises(lw.ModelError, match="has no curves"):
        lw.sweep_grid(arm(), {"s": "0deg"}).plot("T.x")
