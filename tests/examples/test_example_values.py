"""Examples against values that were worked out separately, by the method that each test names. Values are in SI."""

import pytest
from support.examples import example

import linkwright as lw


def assert_row(motion, expected, tolerance=1e-9):
    assert {name: motion[name][0] for name in expected} == pytest.approx(expected, rel=tolerance, abs=tolerance)


def test_the_slider_crank_by_newton_euler_on_its_closed_form_motion():
    model = example("slider_crank")
    moving = {"motor.effort": 106.489466078274, "rod.A.fx": 2680.21351096918, "slide.fy": -771.78141992473}
    assert_row(lw.sweep(model, at="250 deg"), moving | {"rod.tension": -2669.9798950882})
    static = {"motor.effort": 81.6359341458621, "rod.A.fx": 2000, "slide.fy": -704.037269567333}
    assert_row(lw.sweep(model, at="250 deg", static=True), static)


def test_the_excavator_by_intersecting_circles_and_virtual_work():
    expected = {"T.x": 2.95044613562865, "lift.effort": 57602.2373918027, "crowd.effort": -3626.59260367683}
    assert_row(lw.sweep(example("excavator"), drive="crowd", at=2.2), expected)


def test_the_suspension_by_intersecting_circles_and_virtual_work():
    expected = {"travel": 0, "leverage": 3.23575467594606, "shock.effort": 1941.45280556764}
    assert_row(lw.sweep(example("suspension"), at="210 mm"), expected)


def test_the_wipers_torque_by_intersecting_circles_and_virtual_work():
    summary = lw.sweep(example("wiper"), steps=7).summary["motor.effort"]
    assert [summary[key] for key in ("min", "max", "mean", "rms")] == pytest.approx(
        [0, 3.2273499606611, 2.1628563810156, 2.3422671374330], abs=1e-5
    )


def test_the_triad_by_newton_continuation_at_forty_digits():
    expected = {"D.x": 3.97191952379053, "D.vy": 0.684006810415097, "D.ax": 0.347697489647139}
    assert_row(lw.sweep(example("triad"), at="300 deg"), expected)


def test_the_rssr_by_its_one_equation_in_sine_and_cosine():
    expected = {"output.angle": 0.446838905225369, "output.omega": 0.576638003617194, "output.alpha": -33.879018690573}
    assert_row(lw.sweep(example("rssr"), at="250 deg"), expected)


def test_the_falling_rocker_by_integrating_its_equation_in_one_coordinate():
    expected = {"crank.angle": 1.80017870769817, "crank.omega": -0.912896749616271}
    assert_row(lw.simulate(example("falling_rocker"), at=10), expected, 1e-6)


def test_bricards_linkage_by_integrating_in_its_two_hinge_angles():
    expected = {"P2.x": -0.957448989104882, "P2.y": -0.0416457166309416, "P2.z": 0.000867559186326639}
    assert_row(lw.simulate(example("bricard"), at=10), expected, 1e-7)
