"""DXF and SVG, read back and measured against the dimensions in the model."""

import math
import re
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pytest
from ezdxf import bbox
from ezdxf.path import make_path
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Bbox
from support.examples import example

import linkwright as lw
from linkwright.examples import path_of
from linkwright.formats import export

SVG = "{http://www.w3.org/2000/svg}"


def read(path):
    document = ezdxf.readfile(path)
    assert not document.audit().has_errors
    return document, document.modelspace().groupby("layer")


def centres(entities):
    return np.array([entity.dxf.center for entity in entities if entity.dxftype() == "CIRCLE"])


def lever(unit, length):
    return lw.Model(
        length_unit=unit,
        points={"O": [0, 0], "A": [0, length]},
        bodies={"ground": {"points": ["O"]}, "arm": {"points": ["O", "A"]}},
        drives={"motor": {"on": "arm.angle", "speed": "1 rpm"}},
    )


def test_dxf_has_the_links_in_place_and_the_paths(folder):
    export(example("four_bar"), "linkage.dxf", width="12 mm", hole="5 mm")
    document, layers = read("linkage.dxf")
    assert document.units == ezdxf.units.MM
    x = (120**2 - 80**2 + 60**2) / 120  # of B from A, by two circles
    assert centres(layers["coupler"]) == pytest.approx(np.array([[40, 0, 0], [40 + x, math.sqrt(120**2 - x**2), 0]]))
    assert {hole.dxf.radius for hole in layers["coupler"][:-1]} == {2.5}
    crank = bbox.extents(layers["crank"])
    assert [*crank.extmin, *crank.extmax] == pytest.approx([-6, -6, 0, 46, 6, 0], abs=0.01)
    (circle,), (swing,) = layers["path of A"], layers["path of B"]
    assert circle.closed
    assert np.linalg.norm(circle.get_points("xy"), axis=1) == pytest.approx(40)
    assert np.linalg.norm(np.subtract(swing.get_points("xy"), [100, 0]), axis=1) == pytest.approx(80)


@pytest.mark.parametrize(
    ("unit", "asked", "code", "length"),
    [("in", None, 1, 3), ("m", None, 6, 3), ("m", "mm", 4, 3000), ("yd", None, 4, 2743.2)],
)
def test_dxf_states_its_unit(unit, asked, code, length, folder):
    export(lever(unit, 3), "lever.dxf", unit=asked)
    document, layers = read("lever.dxf")
    assert document.units == code
    assert centres(layers["arm"])[1] == pytest.approx([0, length, 0], abs=1e-9)


def test_parts_keep_their_lengths_and_do_not_overlap(folder):
    export(example("jansen"), "parts.dxf", parts=True)
    layers = read("parts.dxf")[1]
    for body, length in {"crank": 15, "j": 50, "k": 61.9, "h": 65.7, "ground": math.hypot(38, 7.8)}.items():
        assert math.dist(*centres(layers[body])) == pytest.approx(length)
    boxes = [bbox.extents(entities) for name, entities in layers.items() if name != "labels"]
    assert len(boxes) == 12
    assert not any(a.has_overlap(b) for i, a in enumerate(boxes) for b in boxes[:i])


@pytest.mark.parametrize(("width", "on_part"), [("25 mm", True), ("11 mm", False)])
def test_engraved_names_cross_no_cut_and_no_other_name(folder, width, on_part):
    points = {"S1": [0, 0], "Hinge": [200, 0], "twin": [200, 0], "B2": [90, -40], "near": [14, 0]}
    bodies = {"ground": {"points": ["S1"]}, "plate": {"points": list(points)}}
    export(lw.Model(length_unit="mm", points=points, bodies=bodies), "parts.dxf", parts=True, width=width, hole="10 mm")
    layers, boxes = read("parts.dxf")[1], []
    cuts = [Path([p.vec2 for p in make_path(cut).flattening(0.01)]) for body in bodies for cut in layers[body]]
    for text in layers["labels"]:
        letters = TextPath(tuple(text.dxf.insert.vec2), text.dxf.text, size=1.35 * text.dxf.height).get_extents()
        assert not any(cut.intersects_bbox(letters, filled=False) for cut in cuts)
        if on_part and text.dxf.text in points:
            assert sum(cut.contains_point(letters.min) for cut in cuts) == 1
        boxes.append(letters)
    assert len(boxes) == 8 and all(Bbox.count_overlaps(box, boxes) == 1 for box in boxes)


def test_sizes_are_told_as_they_were_typed(folder):
    assert export(lever("in", 3), "a.svg", hole="8 mm").notes[0] == "Links are 20 mm wide, with holes of 8 mm."
    assert "1 in wide, with holes of 8 mm" in export(lever("m", 3), "a.svg", hole="8 mm", width="1 in").notes[0]
    with pytest.raises(lw.ModelError, match="hole of 8 mm leaves nothing of a link 7 mm wide"):
        export(lever("in", 3), "a.svg", hole="8 mm", width="7 mm")


@pytest.mark.parametrize(("unit", "millimetres"), [("mm", 1), ("cm", 10), ("in", 25.4)])
def test_a_laser_gets_hairlines_and_cuts_each_outline_last(folder, unit, millimetres):
    export(example("jansen"), "parts.svg", parts=True, unit=unit)
    root = ElementTree.parse("parts.svg").getroot()
    labels, *parts = root.findall(f"{SVG}g")
    assert labels.get("class") == "label" and len(parts) == 12
    assert "stroke-width" in root.findtext(f"{SVG}style").partition("@media screen")[2]  # wider, but only to look at
    for part in parts:
        assert 0 < float(part.get("stroke-width")) * millimetres <= 0.0254
        assert [mark.tag.removeprefix(SVG) for mark in part][1:] == ["circle", "circle", "path"]
    export(example("jansen"), "parts.dxf", parts=True, unit=unit)
    document, layers = read("parts.dxf")
    assert next(iter(layers)) == "labels" and document.layers.get("crank").dxf.lineweight == 0
    assert [entity.dxftype() for entity in layers["crank"]] == ["CIRCLE", "CIRCLE", "LWPOLYLINE"]


def test_a_part_is_not_its_mirror_image(folder):
    export(example("triad"), "parts.dxf", parts=True)
    B, C, D = centres(read("parts.dxf")[1]["plate"])
    assert np.cross(C - B, D - B)[2] == pytest.approx(3 * 2 - 0.5 * 1.5)


def test_a_slot_is_as_wide_as_a_hole_and_holds_the_whole_stroke(folder):
    keys = lever("mm", 30).to_dict()
    keys["points"] |= {"Q": [0, -100], "T": [0, 60]}
    keys["bodies"] |= {"ground": {"points": ["O", "Q"]}, "lever": {"points": ["Q", "T"]}}
    keys["joints"] = {"s": {"type": "slot", "bodies": ["lever", "arm"], "through": "Q", "axis": [0, 1], "at": "A"}}
    export(lw.Model(**keys), "slotted.dxf", hole="4 mm")
    slot = bbox.extents(read("slotted.dxf")[1]["lever"][-2:-1])
    assert slot.size.x == pytest.approx(4, abs=0.01)
    assert -40 < slot.extmin.y < -32 and 32 < slot.extmax.y < 40


def test_a_spatial_dxf_has_three_dimensions(folder):
    export(example("rssr"), "rssr.dxf")
    layers = read("rssr.dxf")[1]
    assert math.dist(*layers["rod"][0].points()) == pytest.approx(0.6)
    swing = np.array(list(layers["path of B"][0].points()))
    assert np.linalg.norm(swing - [0.05, 0.5, 0.1], axis=1) == pytest.approx(0.3)


def test_a_tilted_disk_is_where_it_touches(folder):
    export(example("disk_on_plane"), "disk.dxf")
    rim = bbox.extents(read("disk.dxf")[1]["disk"][:1])
    assert (rim.extmin.z, rim.extmax.z) == pytest.approx((0, math.sin(math.pi / 3)), abs=0.01)


@pytest.mark.parametrize(("unit", "page", "length"), [("in", "in", 3), ("m", "mm", 3000), ("ft", "in", 36)])
def test_svg_has_a_real_size_and_y_upward(unit, page, length, folder):
    export(lever(unit, 3), "lever.svg")
    root = ElementTree.parse("lever.svg").getroot()
    left, top, width, height = root.get("viewBox").split()
    assert (root.get("width"), root.get("height")) == (width + page, height + page)
    assert float(left) < -length and float(top) + float(height) > length
    arm = next(group for group in root.iter(SVG + "g") if group.findtext(SVG + "title") == "arm")
    assert [float(hole.get("cy")) for hole in arm.iter(SVG + "circle")] == pytest.approx([0, -length])


def test_svg_refuses_space_unless_a_view_is_asked_for(folder):
    with pytest.raises(lw.AnalysisError, match="crank, rod and rocker"):
        export(example("rssr"), "rssr.svg")
    assert not list(folder.iterdir())
    export(example("rssr"), "rssr.svg", plane="yz", trace="B")
    group = next(g for g in ElementTree.parse("rssr.svg").iter(SVG + "g") if g.get("class") == "path")
    swing = np.array(re.findall(r"[ML] (\S+) (\S+)", group.find(SVG + "path").get("d")), float)
    assert np.linalg.norm(swing - [500, -100], axis=1) == pytest.approx(300)


def test_a_motion_gives_the_paths(folder):
    export(lw.sweep(lever("mm", 10), start="0 deg", stop="90 deg", steps=2), "quarter.dxf")
    (path,) = read("quarter.dxf")[1]["path of A"]
    assert np.array(path.get_points("xy")) == pytest.approx(np.array([[10, 0], [50**0.5, 50**0.5], [0, 10]]), abs=1e-9)


def test_names_stay_text(folder):
    names = ["</script><b>", "<_SCRIPT><B>", "=1+1 %%d ^J"]
    model = lw.Model(
        name="a\x00&b",
        points={"O": [0, 0], "P": [1, 0], names[2]: [0, 1]},
        bodies={"ground": {"points": ["O"]}, names[0]: {"points": ["O", "P"]}, names[1]: {"points": ["O", names[2]]}},
    )
    export(model, "names.svg", parts=True)
    assert set(names) <= {text.text for text in ElementTree.parse("names.svg").iter(SVG + "text")}
    export(model, "names.dxf", parts=True)
    layers = read("names.dxf")[1]
    assert len(layers) == 4
    assert {*names[:2], "=1+1 %%%%%%d ^ J"} <= {text.dxf.text for text in layers["labels"]}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "Say what to write"),
        (["-o", "out.step"], "end the name with"),
        (["--format", "step"], "no format 'step'"),
        (["-o", "out.dxf", "--hole", "12", "--width", "10"], "leaves nothing"),
        (["-o", "out.dxf", "--hole", "45"], "run together in crank"),
        (["-o", "out.dxf", "--width", "-1"], "more than zero"),
        (["-o", "out.dxf", "--trace", "b"], "Did you mean 'B'"),
        (["-o", "out.svg", "--unit", "m"], "SVG has mm, cm and in"),
        (["-o", "out.xml", "--parts"], "MJCF has no use for parts"),
        (["-o", "out.xml", "--duration", "1"], "holds the model and no motion"),
        (["-o", "nowhere/out.dxf"], "Cannot write"),
    ],
)
def test_a_wrong_call_gets_one_message_and_no_file(arguments, says, cli, folder):
    outcome = cli("export", path_of("four_bar"), *arguments)
    assert (outcome.status, says in outcome.err) == (2, True)
    assert not list(folder.iterdir())


def test_the_command_sets_parameters_and_names_what_is_not_drawn(cli):
    told = cli("export", path_of("four_bar"), "--format", "dxf", "--set", "a=35 mm", "--json").json
    assert (told["path"], told["format"]) == ("four_bar.dxf", "dxf")
    assert "drives.motor" in told["notes"][-1]
    assert math.dist(*centres(read("four_bar.dxf")[1]["crank"])) == pytest.approx(35)


def test_the_model_file_is_never_written_over(cli, folder):
    (folder / "model.toml").write_text(text := path_of("four_bar").read_text())
    assert cli("export", "model.toml", "--format", "mjcf", "-o", "model.toml").status == 2
    assert (folder / "model.toml").read_text() == text
