"""Scenes against the geometry that they should show."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright import scene
from linkwright.scene import shapes
from linkwright.scene.outlines import outlines
from linkwright.scene.showing import default_motion
from linkwright.scene.solids import solids


def of_kind(shown, kind):
    return [shape for shape in shown.shapes if isinstance(shape, kind)]


@pytest.mark.parametrize("name", ["jansen", "quick_return", "two_bar", "rssr", "wishbone", "bicycle", "rowing"])
def test_frames_are_rotations_that_carry_each_point_to_its_place(name):
    model = example(name)
    motion = default_motion(model, steps=12).motion
    shown = scene.of_motion(motion)
    for body in model.mechanism.bodies.values():
        poses = shown.frames[body.name]
        assert poses.axes @ poses.axes.transpose(0, 2, 1) == pytest.approx(np.tile(np.eye(3), (13, 1, 1)))
        assert np.linalg.det(poses.axes) == pytest.approx(1)
        for point, own in body.points.items():
            for axis, values in zip("xyz"[: 2 + shown.spatial], poses.place(np.array(model.evaluate(*own))).T):
                assert values == pytest.approx(motion[f"{point}.{axis}"], abs=1e-9)


def test_a_rod_without_spin_does_not_twist():
    axes = scene.of_motion(lw.sweep(example("rssr"))).frames["rod"].axes
    assert abs(np.einsum("ri,ri->r", np.diff(axes[:, :, 1], axis=0), axes[1:, :, 2])).max() < 1e-12


def test_a_rolling_disk_touches_its_floor_inside_the_patch():
    shown = scene.of_motion(lw.simulate(example("rolling_disk"), duration=2, steps=20))
    (disk,), (floor,) = of_kind(shown, shapes.Round), of_kind(shown, shapes.Plane)
    center, axis = shown.frames["disk"].place(disk.at), shown.frames["disk"].axes @ disk.axis
    assert center[:, 2] == pytest.approx(disk.radius * np.sqrt(1 - axis[:, 2] ** 2))
    assert abs((center - floor.at) @ floor.along).max() + disk.radius < floor.half_length


def test_a_rail_covers_the_stroke_and_a_load_keeps_its_size():
    shown = scene.of_motion(lw.sweep(example("slider_crank")))
    (rail,), (gas,) = of_kind(shown, shapes.Rail), shown.loads
    assert rail.a[0] < math.sqrt(0.15**2 - 0.02**2) < math.sqrt(0.25**2 - 0.02**2) < rail.b[0]
    assert gas.vector == pytest.approx(np.tile([-2000, 0, 0], (361, 1)))


def test_a_spring_stretches_between_its_points():
    motion = lw.simulate(example("oscillator"), duration=1, steps=10)
    shown = scene.of_motion(motion)
    coil = next(span for span in of_kind(shown, shapes.Span) if span.kind == "spring")
    assert shown.frames[coil.frame].place(np.array([coil.length, 0, 0]))[:, 0] == pytest.approx(motion["P.x"])


def test_the_gaps_add_up_to_what_the_links_lack():
    shown = scene.of_model(lw.example("four_bar", b="30 mm", c="20 mm"))
    assert sum(np.linalg.norm(gap.b - gap.a) for gap in shown.gaps) == pytest.approx(0.010, rel=1e-4)


def two_wheels(joint, *z):
    return lw.Model(
        points={"A": [0, 0, *z], "B": [0.3, 0.4, *z]},
        bodies={"ground": {"points": ["A", "B"]}}
        | {p.lower(): {"points": [p], "planar": bool(z) or None} for p in "AB"},
        joints={"pair": {"bodies": ["a", "b"], "centers": ["A", "B"]} | joint},
        drives={"motor": {"on": "a.angle", "range": ["0 deg", "100 deg"]}},
    )


@pytest.mark.parametrize(("teeth", "internal", "radii"), [([12, 18], False, [0.2, 0.3]), ([45, 20], True, [0.9, 0.4])])
def test_a_tooth_always_meets_a_gap(teeth, internal, radii):
    shown = scene.of_motion(lw.sweep(two_wheels({"type": "gear", "teeth": teeth, "internal": internal}), steps=7))
    gears = of_kind(shown, shapes.Gear)
    assert [gear.radius for gear in gears] == pytest.approx(radii)
    touch, passed = np.tile(radii[0] * np.array([0.6, 0.8, 0]), (8, 1)), []
    for gear in gears:
        x, y, _ = (shown.frames[gear.frame].own(touch) - gear.at).T
        passed.append(np.cos((np.arctan2(y, x) - gear.phase) * gear.teeth))  # 1 at a tooth, and -1 at a gap
    assert passed[0] == pytest.approx(-passed[1])


@pytest.mark.parametrize("crossed", [False, True])
def test_a_belt_has_its_textbook_length(crossed):
    model = two_wheels({"type": "belt", "radii": [0.2, 0.1], "crossed": crossed})
    (path,) = next(outline.paths for outline in outlines(scene.of_model(model)) if outline.role == "belt")
    offset = 0.3 if crossed else 0.1
    length = 2 * math.sqrt(0.25 - offset**2) + math.pi * 0.3 + 2 * offset * math.asin(offset / 0.5)
    assert np.linalg.norm(path - np.roll(path, 1, axis=0), axis=1).sum() == pytest.approx(length, rel=1e-3)


def test_gears_in_space_lie_at_their_height():
    wires = [
        s for s in solids(scene.of_model(two_wheels({"type": "gear", "teeth": [12, 18]}, 0.7))) if s.form == "wire"
    ]
    assert {z for wire in wires for z in wire.points[:, 2]} == {0.7}


@pytest.mark.parametrize(
    ("name", "kind"),
    [("four_bar", "sweep"), ("truss", "sweep"), ("shaken_pendulum", "simulate"), ("square_plate", None)],
)
def test_the_default_motion_suits_the_model(name, kind):
    motion, notes = default_motion(example(name), steps=10)
    assert (motion and motion.kind, bool(notes)) == (kind, kind is None)


@pytest.mark.parametrize("stiffness", [0.5, 50, 5e6])
def test_the_default_duration_is_a_few_swings(stiffness):
    motion = default_motion(lw.example("oscillator", k=f"{stiffness} N/m"), steps=10).motion
    assert 1.5 < motion["t"][-1] / (math.tau * math.sqrt(2 / stiffness)) < 10


@pytest.mark.parametrize(("stiffness", "coils"), [({}, 0), ({"stiffness": "1 N*m/rad", "free": "0 deg"}, 1)])
def test_a_robots_joint_shows_its_spring_but_not_its_damping_or_its_limits(stiffness, coils):
    model = lw.Model(
        points={"O": [0, 0, 0], "A": [1, 0, 1]},
        bodies={"ground": {"points": ["O"]}, "arm": {"points": ["O", "A"]}},
        joints={"waist": {"type": "revolute", "bodies": ["ground", "arm"], "at": "O", "axis": [0, 0, 1]}},
        springs={"drag": {"on": "waist.angle", "damping": "1 N*m*s/rad", **stiffness}},
        stops={"limit": {"on": "waist.angle", "min": "-1 rad", "max": "1 rad"}},
    )
    shown = scene.of_model(model)
    assert (len(of_kind(shown, shapes.Turn)), of_kind(shown, shapes.Plane)) == (coils, [])


def test_a_weld_at_a_shared_point_is_no_pin():
    model = lw.Model(
        points={"O": [0, 0], "W": [1, 0], "T": [1, 1]},
        bodies={"ground": {"points": ["O"]}, "bar": {"points": ["O", "W"]}, "bracket": {"points": ["W", "T"]}},
        joints={"weld": {"type": "fixed", "bodies": ["bar", "bracket"]}},
    )
    assert [dot.name for dot in of_kind(scene.of_model(model), shapes.Dot) if dot.kind == "pin"] == ["O"]
