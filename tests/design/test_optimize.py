import math

import numpy as np
import pytest
from support.design_mechanisms import slider_crank
from support.examples import example

import linkwright as lw
from linkwright import optimize


@pytest.mark.slow
def test_counterweights_are_those_of_berkof_and_lowen():
    """The coupler's mass is shared between A and B, and each other link must then balance about its pivot."""
    at_B = 0.6 * (50 + 15j) / 120
    crank, rocker = -(0.2 * 20 + (0.6 - at_B) * 40) / 0.8, -(0.4 * 40 + at_B * 80) / 1.0
    found = optimize(example("counterweights"), starts=1)
    millimetres = 1000 * np.array(list(found.parameters.values()))
    assert millimetres == pytest.approx([crank.real, crank.imag, rocker.real, rocker.imag], abs=1e-4)
    assert found.value < 1e-6 * found.initial


@pytest.mark.slow
def test_a_corner_of_the_objective_is_found():
    """The transmission angle is best where it strays equally from a right angle, with b = c."""
    found = optimize(example("four_bar"), maximize="transmission(B)", bounds={"b": [50, 200], "c": [30, 200]}, starts=1)
    assert found.value == pytest.approx(math.acos(2 * 0.4 / (1 + 0.4**2)), abs=1e-6)


@pytest.mark.slow
def test_conditions_and_bounds():
    """The stroke sets r, and then cos(transmission) = r/l sets the shortest rod."""
    conditions = ["range(B.x) = 120 mm", "transmission(B) >= 60 deg", "r < 1 m"]
    bounds = {"r": [10, 100], "l": [50, 400]}
    found = optimize(slider_crank(e="0 mm"), minimize="l", conditions=conditions, bounds=bounds, starts=2)
    assert found.parameters == pytest.approx({"r": 0.06, "l": 0.12}, rel=1e-6)
    assert [each["active"] for each in found.conditions] == [True, True, False] and found.agreeing == 2
    found = optimize(slider_crank(e="0 mm"), minimize="min(B.x) - 170[mm]", bounds={"l": [100, 400]}, starts=1)
    assert found.at_bounds == ["l"] and found.value == pytest.approx(-0.12)


def test_conditions_that_cannot_be_met():
    with pytest.raises(lw.AnalysisError, match='>= 1 m" has 200 mm on its left'):
        optimize(
            slider_crank(e="0 mm"), minimize="r", conditions="range(B.x) >= 1 m", bounds={"r": [10, 100]}, starts=1
        )


@pytest.mark.slow
def test_the_new_file_keeps_comments_and_nothing_is_overwritten(cli, folder):
    goal = {"minimize": "abs(range(B.x) - 4[in])", "bounds": {"r": ["1 in", "3 in"]}}
    text = slider_crank(e="0 mm", optimize=goal).to_toml().replace('r = "50 mm"', 'r = "1.5 in"  # the throw')
    (folder / "pump.toml").write_text("# A pump.\n" + text)
    assert "Wrote pump_optimized.toml" in cli("optimize", "pump.toml", "--starts", 1).out
    new = (folder / "pump_optimized.toml").read_text()
    assert new.startswith("# A pump.") and ' in"  # the throw' in new
    assert lw.load("pump_optimized.toml").parameters["r"] == pytest.approx(0.0508, rel=1e-6)
    for output in ([], ["--output", "pump.toml"]):
        refused = cli("optimize", "pump.toml", *output)
        assert refused.status == 2 and "--overwrite" in refused.err
    assert (folder / "pump.toml").read_text() == "# A pump.\n" + text
    assert cli("optimize", "pump.toml", "--starts", 1, "-o", "pump.toml", "--overwrite", "--json").json["value"] < 1e-7
    assert (folder / "pump.toml").read_text() == new


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        (None, "either minimize or maximize"),
        ({"minimize": "r"}, "optimize.bounds"),
        ({"minimise": "r"}, "Did you mean 'minimize'"),
        ({"minimize": "r", "bounds": {"r": [50, 10]}}, "low bound"),
        ({"minimize": "r", "bounds": {"r": [10, 50]}, "conditions": ["r"]}, "has one <="),
        ({"minimize": "r", "bounds": {"r": [10, 50]}, "conditions": ["transmission(B) > 40"]}, "needs its unit"),
        ({"minimize": "r", "bounds": {"r": [10, 50]}, "conditions": ["max(B.x) > 4 kg"]}, "a length is needed"),
        ({"minimize": "r", "bounds": {"r": [10, 50]}, "range": [10, 50]}, "needs its unit"),
    ],
)
def test_a_wrong_goal(goal, words):
    with pytest.raises(lw.ModelError, match=words):
        optimize(slider_crank(optimize=goal))
