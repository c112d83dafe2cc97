"""A figure and the report draw the same curves, and break them at the same poles."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright.presentation.series import row_order, series_of
from linkwright.reporting.charts import charts


@pytest.fixture(scope="module")
def model():
    return lw.Model(**example("four_bar").to_dict() | {"outputs": {"steep": "tan(crank.angle)"}})


@pytest.mark.parametrize("ends", [("5 deg", "725 deg"), ("725 deg", "5 deg")])
def test_both_break_a_tangent_at_each_of_its_poles(model, ends):
    motion = lw.sweep(model, start=ends[0], stop=ends[1], steps=72)
    angle, steep = series_of(motion, ["crank.angle", "steep"], row_order(motion))
    assert angle.values[:-1][steep.breaks] == pytest.approx([85, 265, 445, 625])
    (rows,) = (np.array(each["breaks"]) for each in charts(motion, 500)["columns"] if each["name"] == "steep")
    middles = (motion["crank.angle"][rows] + motion["crank.angle"][rows + 1]) / 2
    assert sorted(middles / math.pi) == pytest.approx([0.5, 1.5, 2.5, 3.5])


def test_both_choose_the_same_main_curves():
    motion = lw.sweep(example("four_bar"), steps=24)
    figure = motion.plot()
    drawn = {line.get_label() for axes in figure.axes for line in axes.lines} & set(motion)
    *main, speeds = charts(motion, 500)["plots"]
    assert drawn == {name for plot in main for name in plot}
    assert speeds == ["theta4_dot", "coupler.omega"]
