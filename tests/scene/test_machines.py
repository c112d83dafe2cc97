"""Scenes that should look like their machines, and show forces where those act."""

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright import scene
from linkwright.scene import shapes
from linkwright.scene.outlines import outlines


def of_kind(shown, kind):
    return [shape for shape in shown.shapes if isinstance(shape, kind)]


def test_gears_touch_at_their_pitch_points():
    shown = scene.of_motion(lw.sweep(example("planetary"), steps=7))
    planet = shown.points["P"]  # 50 mm out, with a pitch radius of 30 mm
    assert shown.touches["inner"] == pytest.approx(planet * 20 / 50)
    assert shown.touches["outer"] == pytest.approx(planet * 80 / 50)


def test_a_leaning_disk_touches_the_table_with_its_rim():
    shown = scene.of_motion(lw.simulate(example("rolling_disk"), duration=0.2, steps=4))
    assert shown.touches["rim"][:, 2] == pytest.approx(0, abs=1e-9)
    assert np.linalg.norm(shown.touches["rim"] - shown.points["C"], axis=1) == pytest.approx(0.3)


def test_the_pump_has_a_barrel_around_its_bore():
    shown = scene.of_model(example("piston_pump"))
    (barrel,) = of_kind(shown, shapes.Hull)
    assert shown.frames["barrel"].place(barrel.places)[0] == pytest.approx(np.array([[0.08, 0, 0], [0.02, 0, 0]]))
    assert barrel.radius > 0.03


def test_a_door_closes_on_its_frame():
    shown = scene.of_model(example("door_closer"))
    (frame,) = of_kind(shown, shapes.Plane)
    assert frame.at == pytest.approx([0.9, 0, 0], abs=1.5 * shown.unit)
    assert frame.normal == pytest.approx([0, 1, 0])


def test_the_bicycles_frame_is_above_the_road():
    shown = scene.of_model(example("bicycle"))
    ends = [shown.frames[bar.frame].place(np.array([bar.a, bar.b]))[0] for bar in of_kind(shown, shapes.Bar)]
    assert np.max(np.array(ends)[..., 2]) == pytest.approx(-0.3)  # the rear hub is lowest, and z is down


def test_a_racks_block_is_behind_its_teeth():
    shown = scene.of_model(example("rack"))
    (block,), (rack,) = of_kind(shown, shapes.Slider), of_kind(shown, shapes.Rack)
    assert shown.touches["mesh"][0] == pytest.approx([0.025, 0, 0])
    assert shown.frames["bar"].place(block.at)[0, 0] - 2 * shown.unit > 0.025 + 1.2 * rack.pitch / np.pi


def test_an_arm_of_moves_has_hinges_bars_and_a_base():
    moves = {"upper": ["z(0.5)", "ry(q1)", "x(0.4)"], "lower": ["rz(q2)", "x(0.3)", "rx(90 deg)"]}
    model = lw.Model(
        bodies={"upper": {"points": {"E": [0, 0, 0]}}, "lower": {"points": {"T": [0, 0, 0]}}},
        joints={
            f"to_{body}": {"type": "sequence", "bodies": [first, body], "moves": moves[body]}
            for first, body in (("ground", "upper"), ("upper", "lower"))
        },
    )
    shown = scene.of_model(model)
    hinges = [
        (shown.frames[h.frame].place(h.at)[0], shown.frames[h.frame].axes[0] @ h.axis)
        for h in of_kind(shown, shapes.Hinge)
    ]
    assert np.array(hinges) == pytest.approx(np.array([[[0, 0, 0.5], [0, 1, 0]], [[0.4, 0, 0.5], [0, 0, 1]]]))
    assert [np.linalg.norm(bar.b - bar.a) for bar in of_kind(shown, shapes.Bar)] == pytest.approx([0.4, 0.3])
    assert of_kind(shown, shapes.Support)[0].at == pytest.approx([0, 0, 0.5])
    assert "block" not in {dot.kind for dot in of_kind(shown, shapes.Dot)}


def test_moves_that_only_place_a_free_body_have_no_hardware():
    assert not of_kind(scene.of_model(example("rolling_disk")), shapes.Hinge | shapes.Rail | shapes.Support)


def test_a_planar_arm_of_moves_has_a_rail_as_long_as_its_reach():
    model = lw.Model(
        bodies={"boom": {"points": {"O": [0, 0]}}, "hand": {"points": {"T": [0, 0]}}},
        joints={
            "swing": {"type": "sequence", "bodies": ["ground", "boom"], "moves": ["rz(phi)"]},
            "reach": {"type": "sequence", "bodies": ["boom", "hand"], "moves": ["x(0.5)", "x(s)"]},
        },
        drives={"out": {"on": "s", "range": [0, 0.3]}, "turn": {"on": "phi"}},
    )
    shown = scene.of_motion(lw.sweep(model, drive="out", steps=3))
    (rail,) = of_kind(shown, shapes.Rail)
    assert [rail.a[0], rail.b[0]] == pytest.approx([0.5 - 5 * shown.unit, 0.8 + 5 * shown.unit])
    assert {"swing", "reach", "boom"} <= {outline.name for outline in outlines(shown)}
