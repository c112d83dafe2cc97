"""Arrows along a point's path."""

import numpy as np
import pytest
from matplotlib.patches import FancyArrowPatch
from support.examples import example

import linkwright as lw
from linkwright.plots.vectors import fields_of


def test_a_crank_pins_velocity_is_drawn_along_its_circle():
    motion = lw.sweep(example("four_bar"), steps=36)
    [axes] = motion.plot(vectors="A.v", curves=False).axes
    arrows = np.array([each._posA_posB for each in axes.get_children() if isinstance(each, FancyArrowPatch)])
    tails, lines = arrows[:, 0], arrows[:, 1] - arrows[:, 0]
    assert np.linalg.norm(tails, axis=1) == pytest.approx(np.full(19, 40))
    assert lines / np.linalg.norm(lines[0]) == pytest.approx(tails[:, ::-1] * [-1, 1] / 40)
    assert (
        axes.get_legend().get_texts()[0].get_text() == f"A.v: the longest arrow is {motion['A.v'][0] * 1000:.4g} mm/s"
    )


def test_the_forces_on_an_oar_balance():
    motion = lw.sweep(example("rowing"), start="30 deg", stop="150 deg", steps=6)
    fields = fields_of(motion, ["water,oar.H", "oarlock"])
    assert [field.point for field in fields] == ["T", "H", "S"]
    assert fields[0].values + fields[1].values == pytest.approx(fields[2].values)  # the lock's force is on the ground


def test_a_name_that_is_no_vector():
    with pytest.raises(lw.ModelError, match=r"Did you mean 'A\.v'"):
        lw.sweep(example("four_bar"), steps=4).plot(vectors="A.vv")
