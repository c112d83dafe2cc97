"""The names in a picture."""

import math

import linkwright as lw


def test_of_two_names_that_collide_one_is_left_out():
    tips = {"first_tip": [1, 0, 0], "second_tip": [1, 0, 0.002], "far": [0, 0, 1]}
    rods = {f"to_{tip}": {"points": ["O", tip], "mass": 1} for tip in tips}
    model = lw.Model(points={"O": [0, 0, 0], **tips}, bodies={"ground": {"points": ["O"]}, **rods})
    figure = lw.simulate(model, duration=0.1).plot()
    figure.draw_without_rendering()
    shown = [text.get_text() for text in figure.axes[0].texts if getattr(text, "inked", None) is not None]
    assert shown == ["O", "first_tip", "far"]


def test_a_force_whose_arrow_starts_beside_a_point_does_not_take_the_place_of_its_name():
    model = lw.Model(
        length_unit="mm",
        points={"O": [0, 15], "F": [0, 50], "P": [110, 50]},
        bodies={"ground": {"points": ["O", "P"]}, "arm": {"points": ["P", "F"]}},
        loads={"lift": {"at": "F", "force": [0, "10 N"]}},
        drives={"motor": {"on": "arm.angle", "range": ["180 deg", "185 deg"]}},
    )
    places = {text.get_text(): text.get_position() for text in lw.plot(model, curves=False).axes[0].texts}
    assert math.dist(places["O"], (0, 15)) < math.dist(places["lift"], (0, 15))
