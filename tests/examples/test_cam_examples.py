"""The cams that are designed through a linkage, against their laws and the lever rule."""

import math

import pytest
from support.examples import example

import linkwright as lw


def test_the_valve_has_its_lift_and_the_rocker_its_balance():
    motion = lw.sweep(example("valve_train").with_parameters(lift="8 mm"), at=["37.5 deg", "75 deg", "200 deg"])
    assert motion["V.y"] == pytest.approx([-0.009, -0.013, -0.005], abs=1e-13)
    closed = lw.sweep(example("valve_train"), at="200 deg", static=True)
    assert closed["tip.normal"] == pytest.approx(30 * 8)
    assert closed["lobe.normal"] == pytest.approx(30 * 8 * 42 / 30)


def test_the_pusher_of_the_linkage_has_the_modified_sines_peak_speed():
    motion = lw.sweep(example("cam_linkage"), at="75 deg")
    assert motion["slide.travel"] == pytest.approx(0.04, abs=1e-13)
    assert motion["slide.speed"] == pytest.approx(4 * math.pi / (4 + math.pi) * 0.08 * 720 / 150)
