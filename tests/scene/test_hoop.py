"""A bead's hoop is drawn, and a pendulum that has the same moves gets none."""

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright.scene.build import of_motion
from linkwright.scene.shapes import Contour


def wires(model):
    return [shape for shape in of_motion(lw.simulate(model, duration=0.1, steps=2)).shapes if shape.name == "wire"]


def test_the_hoop_is_the_circle_that_the_bead_runs_on():
    [hoop] = wires(lw.example("bead_on_hoop", R="0.4 m"))
    assert hoop.frame == "hoop"
    assert np.hypot(hoop.points[:, 0], hoop.points[:, 2]) == pytest.approx(0.4)
    assert hoop.points[:, 1] == pytest.approx(0)


def test_a_shaft_with_no_point_on_the_circle_is_no_hoop():
    keys = example("bead_on_hoop").to_dict()
    keys["bodies"]["hoop"]["points"]["S"] = [0, 0, "-2*R"]
    assert not any(isinstance(shape, Contour) for shape in wires(lw.Model(**keys)))
