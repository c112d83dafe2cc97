"""The way of a sweep, which friction and events follow."""

import pytest

import linkwright as lw
from linkwright.analyses.grid.sweep import sweep_grid
from linkwright.design.trial import Run
from linkwright.presentation.motion import describe_motion
from linkwright.readings import Edit

SLOPE = """
gravity = [0, -9.81]
parameters.mu = 0.2
points.P = [0, 0]
bodies.block = { points = ["P"], mass = 10 }
[joints]
rail = { type = "prismatic", bodies = ["ground", "block"], through = [0, 0], axis = [4, 3], at = "P", friction = "mu" }
[events]
passes = { on = "rail.travel", value = 0.5, direction = "falling" }
[drives.winch]
on = "rail.travel"
"""
WORK = '\n[loads.work]\non = "rail.travel"\nsolve = true'


def holding(way):
    return 98.1 * (0.6 + way * 0.2 * 0.8)


@pytest.mark.parametrize(
    "keys, options, way, is_assumed",
    [
        ("range = [0, 1]", {}, 1, True),
        ("range = [1, 0]", {}, -1, True),
        ("range = [1, 0]\nspeed = 0", {}, -1, True),
        ("range = [1, 0]", {"at": [0.2, 0.7]}, -1, True),
        ("range = [0, 1]", {"start": 0.9, "stop": 0.1}, -1, True),
        ("range = [1, 0]", {"start": 0.1, "stop": 0.9}, 1, True),
        ("range = [1, 0]\nspeed = 1", {}, 1, False),
        ("range = [0, 1]\nspeed = -1", {}, -1, False),
        ("range = [0, 1]\nacceleration = -1", {}, -1, False),
        ("range = [1, 0]\nway = 'rising'", {}, 1, False),
        ("range = [0, 1]\nway = 'falling'", {}, -1, False),
    ],
)
def test_friction_events_and_the_heading_follow_the_way(keys, options, way, is_assumed):
    motion = lw.sweep(lw.Model.from_toml(SLOPE + keys), steps=2, static=True, **options)
    assert motion["winch.effort"] == pytest.approx(holding(way))
    assert any(event.get("name") == "passes" for event in motion.events) == (way < 0)
    ends = sorted(motion["rail.travel"])[::way]
    assert f"from {ends[0]:g} m to {ends[-1]:g} m" in describe_motion(motion)
    said = f"Friction opposes a {'rising' if way > 0 else 'falling'} rail.travel."
    assert [each["message"] for each in motion.assumed if each["kind"] == "direction"] == [said] * is_assumed


@pytest.mark.parametrize("effort, way", [("100", 1), ("-100", -1), ("'-100[N]*cos(P.x*0[1/m])'", -1)])
def test_a_stated_effort_gives_the_way(effort, way):
    model = lw.Model.from_toml(SLOPE + f"range = [0, 1]\neffort = {effort}" + WORK)
    assert lw.sweep(model, at=0.5)["work.magnitude"] == pytest.approx(holding(way) - 100 * way)


def test_a_grid_takes_the_way_of_its_values():
    grid = sweep_grid(lw.Model.from_toml(SLOPE), {"winch": [1.0, 0.5, 0.0]})
    assert grid["winch.effort"] == pytest.approx(holding(-1))


def test_rows_of_a_design_keep_the_way_of_its_ends():
    rows = Run(start=1.0, stop=0.0).at(lw.Model.from_toml(SLOPE), [0.5])
    assert rows["winch.effort"] == pytest.approx(holding(-1))


def test_an_earlier_release_took_a_falling_range_to_rise():
    (assumed,) = (
        each for each in lw.Model.from_toml(SLOPE + "range = [1, 0]").mechanism.assumed if each.kind == "direction"
    )
    assert assumed.former.edits == (Edit("rising", ("drives", "winch", "way")),)


@pytest.mark.parametrize("keys", ["speed = 1", "acceleration = 1", "motion = 't*1[m/s]'"])
def test_a_way_against_the_motion_is_refused(keys):
    with pytest.raises(lw.ModelError, match=r"drives\.winch\.way"):
        lw.Model.from_toml(SLOPE + f"way = 'falling'\n{keys}")


def test_events_are_printed_in_the_order_in_which_they_are_met():
    text = SLOPE.replace("[drives", 'high = { on = "rail.travel", value = 0.8 }\n[drives')
    printed = describe_motion(lw.sweep(lw.Model.from_toml(text + 'range = [0, 1]\nway = "falling"')))
    assert printed.index("at 0.8 m") < printed.index("at 0.5 m")
