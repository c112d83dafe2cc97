"""Curves from DXF drawings, against the shapes that were drawn."""

import math
import random

import ezdxf
import numpy as np
import pytest
from ezdxf.math import Matrix44, rational_bspline_from_arc
from scipy.special import ellipe

import linkwright as lw
from linkwright import limits
from linkwright.algebra.arrays import tabulate
from linkwright.algebra.curves import END, PLACE
from linkwright.algebra.segments import length_along

MODEL = """length_unit = "mm"
points = {{ O = [0, 0] }}
bodies = {{ ground.points = ["O"], cam.points = ["O"] }}
curves.c = {{ file = "c.dxf"{keys} }}
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The curve of what a function draws."""
    from linkwright.model.reading import curves

    def read(draw, keys="", units=4, version="R2010", **saving):
        if isinstance(draw, str):
            (tmp_path / "c.dxf").write_text(draw)
        else:
            document = ezdxf.new(version, units=units)
            draw(document.modelspace())
            document.saveas(tmp_path / "c.dxf", **saving)
        made, make = [], curves.Curve.of_segments
        monkeypatch.setattr(curves.Curve, "of_segments", lambda *args: made.append(make(*args)) or made[-1])
        (tmp_path / "m.toml").write_text(MODEL.format(keys=keys))
        lw.load(tmp_path / "m.toml")
        return made[-1]

    return read


def length(curve):
    return 1000 * tabulate([length_along(curve)], PLACE, END)[0, 0]


def stadium(space, seed=0, miss=0.0):
    steps = [
        lambda: space.add_line((0, -10), (30 + miss, -10 + miss)),
        lambda: space.add_line((0, 10), (30, 10)),
        lambda: space.add_arc((30, 0), 10, -90, 90),
        lambda: space.add_arc((0, 0), 10, -90, 90, dxfattribs={"extrusion": (0, 0, -1)}),
        lambda: space.add_line((30, 10), (0, 10)),  # drawn twice
        lambda: space.add_text("a note"),
    ]
    for step in random.Random(seed).sample(steps, len(steps)):
        step()


BULGED = [(0, -10, 0), (30, -10, 1), (30, 10, 0), (0, 10, 1)]
MIRRORED = [(-x, y, -bulge) for x, y, bulge in BULGED]


def in_block(space):
    space.doc.blocks.new("part").add_lwpolyline([(x / 2, y / 2, b) for x, y, b in MIRRORED], "xyb", close=True)
    space.add_blockref("part", (0, 0), {"xscale": -2, "yscale": 2, "zscale": 2})


@pytest.mark.parametrize(
    "draw",
    [
        stadium,
        lambda space: stadium(space, 1),
        lambda space: stadium(space, 2),
        lambda space: space.add_lwpolyline(BULGED, "xyb", close=True),
        lambda space: space.add_lwpolyline(MIRRORED, "xyb", close=True, dxfattribs={"extrusion": (0, 0, -1)}),
        lambda space: space.add_polyline2d(BULGED, "xyb", close=True),
        in_block,
    ],
)
def test_a_shape_is_the_same_however_it_is_drawn(read, draw):
    curve = read(draw)
    x, y = 1000 * curve.outline.T
    assert curve.closed and curve.area > 0 and not len(curve.corners)
    assert np.hypot(x - x.clip(0, 30), y) == pytest.approx(10, abs=1e-11)
    assert (x[0], y[0], length(curve)) == pytest.approx((30, -10, 60 + 20 * math.pi), abs=1e-8)


def test_rounding_leaves_no_gap_and_no_corner(read):
    curve = read(lambda space: stadium(space, miss=0.001))
    assert not len(curve.corners) and curve.gaps.max() < 1e-11


def test_an_ellipse_is_exact(read):
    curve = read(lambda space: space.add_ellipse((5, 0), (40, 0), 0.5))
    x, y = 1000 * curve.outline.T
    assert np.hypot((x - 5) / 40, y / 20) == pytest.approx(1, abs=1e-11)
    assert length(curve) == pytest.approx(160 * ellipe(0.75), rel=1e-11)


def test_a_mirrored_part_of_an_ellipse(read):
    curve = read(
        lambda space: space.add_ellipse((0, 0), (40, 0), 0.5, 0, math.pi / 2).transform(Matrix44.scale(-1, 1, 1))
    )
    assert 1000 * curve.points([0, END]) == pytest.approx(np.array([[-40, 0], [0, 20]]), abs=1e-9)


def test_splines_are_exact(read):
    circle = read(lambda space: space.add_spline().apply_construction_tool(rational_bspline_from_arc(radius=25)))
    assert circle.closed and np.hypot(*circle.outline.T) == pytest.approx(0.025, abs=1e-13)
    x, y = 1000 * read(lambda space: space.add_open_spline([(10, 10), (0, -10), (-10, 10)], degree=2)).outline.T
    assert y == pytest.approx(x * x / 10, abs=1e-10) and x[0] < 0
    fitted = read(lambda space: space.add_spline([(0, 0), (10, 4), (20, 3), (30, 9)]))
    assert fitted.points(fitted.nearest([0.02, 0.003]))[0] == pytest.approx([0.02, 0.003], abs=1e-10)


def circle(space):
    space.add_circle((0, 0), 2)


@pytest.mark.parametrize(
    ("how", "radius"),
    [
        ({"units": 1}, 0.0508),
        ({"units": 0}, 0.002),
        ({"units": 6, "keys": ', unit = "cm"'}, 0.02),
        ({"version": "R12", "units": 0}, 0.002),
        ({"units": 5, "fmt": "bin"}, 0.02),
    ],
)
def test_units(read, how, radius):
    assert read(circle, **how).size == pytest.approx(radius)


def test_a_file_with_no_header_has_the_models_unit(read):
    assert read(
        "0\nSECTION\n2\nENTITIES\n0\nCIRCLE\n8\n0\n10\n0\n20\n0\n40\n2\n0\nENDSEC\n0\nEOF\n"
    ).size == pytest.approx(0.002)


def layered(space):
    space.add_circle((0, 0), 5, {"layer": "Bore"})
    space.add_circle((0, 0), 20, {"layer": "Rim"})


def test_layers(read):
    assert read(layered, ', layer = "rim"').size == pytest.approx(0.02)
    assert read(lambda space: (layered(space), space.doc.layers.add("Rim").off())).size == pytest.approx(0.005)


def polygon(sides):
    turns = np.arange(sides) * math.tau / sides
    return lambda space: space.add_lwpolyline(np.column_stack([20 * np.cos(turns), 20 * np.sin(turns)]), close=True)


@pytest.mark.slow
def test_many_short_lines_are_chords(read):
    assert np.hypot(*read(polygon(90)).outline.T) == pytest.approx(0.02, rel=1e-7)
    assert len(read(polygon(90), ', interpolation = "linear"').corners) == 90
    assert len(read(polygon(24)).corners) == 24


def test_a_cam_of_arcs_and_lines_has_the_tangent_cams_motion(tmp_path, monkeypatch):
    """The roller's centre is 15 mm from each flank, so there its height is 15/cos(angle)."""
    monkeypatch.chdir(tmp_path)
    document = ezdxf.new(units=4)
    stadium(document.modelspace())
    document.saveas("c.dxf")
    model = lw.Model(
        length_unit="mm",
        points={"O": [0, 0], "F": [0, 15]},
        bodies={"ground": {"points": ["O"]}, "cam": {"points": ["O"]}, "rod": {"points": ["F"], "mass": "1 kg"}},
        curves={"c": {"file": "c.dxf"}},
        joints={
            "guide": {"type": "prismatic", "bodies": ["ground", "rod"], "through": "O", "axis": [0, 1], "at": "F"},
            "lift": {"type": "cam", "bodies": ["cam", "rod"], "at": "F", "radius": 5, "curve": "c", "holds": True},
        },
        drives={"motor": {"on": "cam.angle", "speed": "1 rad/s"}},
    )
    motion = lw.sweep(model, steps=12)
    assert motion["cam.angle"][-1] == pytest.approx(math.tau)
    assert "impact" not in [event["kind"] for event in motion.events]
    flank = 15 / np.cos(np.radians([0, 30, 60]))
    assert 1000 * motion["F.y"] == pytest.approx([*flank, 45, *flank[::-1], *[15] * 6], abs=1e-8)
    assert motion["lift.fy"] == pytest.approx(motion["F.ay"], abs=1e-10)


def lines(*pairs):
    return lambda space: [space.add_line(*pair) for pair in pairs]


def endless(space):
    space.doc.blocks.new("a").add_blockref("a", (0, 0))
    space.add_blockref("a", (0, 0))


@pytest.mark.parametrize(
    ("draw", "keys", "words"),
    [
        (lines([(0, 0), (10, 0)], [(10.2, 0), (20, 0)]), "", r"gap of 0.2 between \(10, 0\) and \(10.2, 0\)"),
        (lines([(0, 0), (10, 0)], [(10, 0), (20, 0)], [(10, 0), (10, 5)]), "", r"branches at \(10, 0\)"),
        (lines([(0, 0), (10, 0)]), ", closed = true", "gap of 10"),
        (lines([(0, 0, 0), (10, 0, 3)]), "", "not parallel to the xy plane"),
        (lines([(0, 0), (math.nan, 0)]), "", "line on the layer '0' is damaged"),
        (lines(), "", "shows no lines"),
        (layered, "", "2 separate curves.*Bore and Rim"),
        (layered, ', layer = "rin"', "no lines on a layer 'rin'.*Rim"),
        (circle, ", smoothing = 1", "used as drawn"),
        (endless, "", "20 deep"),
        ("x,y\n1,2\n", "", "not a DXF file"),
        ("0\nSECTION\n2\nENTITIES\n0\nCIRCLE\n10\n", "", "damaged"),
    ],
)
def test_refusals(read, draw, keys, words):
    with pytest.raises(lw.ModelError, match=words):
        read(draw, keys)


@pytest.mark.parametrize("limit", ["DRAWING_ENTITIES", "DRAWING_PIECES", "FILE_BYTES"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000 if limit == "FILE_BYTES" else 3)
    with pytest.raises(lw.ModelError, match="limit"):
        read(stadium)
