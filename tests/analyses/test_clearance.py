"""Clearances, collisions and orders of layers, against closed forms and an independent library of polygons."""

import math

import ezdxf
import numpy as np
import pytest
import shapely
from scipy.optimize import minimize
from support.examples import example

import linkwright as lw
from linkwright.algebra.parting import parting
from linkwright.algebra.regions import Region

WALL = [[90, -300], [200, -300], [200, 300], [90, 300]]
HOOK = [[-10, -10], [70, -10], [70, 50], [55, 50], [55, 10], [-10, 10]]
JAW = [[60, -70], [130, -70], [130, 70], [60, 70], [60, 55], [95, 55], [95, -55], [60, -55]]
OVAL = {"x": "60*cos(s)", "y": "25*sin(s)", "range": [0, "2*pi"]}


def crank(shape=None, wall=WALL, tip=(0, -100), **top):
    bodies = {
        "ground": {"points": ["O"], "outline": wall, "layer": 1},
        "crank": {"points": ["O", "P"], "layer": 1, **(shape or {"width": 20})},
    }
    top = {"drives": {"motor": {"on": "crank.angle", "speed": "60 rpm"}}, **top}
    points, outputs = {"O": [0, 0], "P": list(tip)}, {"gap": "clearance(crank, ground)"}
    return lw.Model(length_unit="mm", points=points, bodies=bodies, outputs=outputs, **top)


def collisions(motion):
    return [(event["at"], event["until"]) for event in motion.events if event["kind"] == "collision"]


def test_a_crank_hits_a_wall_between_two_rows():
    motion = lw.sweep(crank(), steps=3)
    assert collisions(motion) == [pytest.approx((-math.acos(0.8), math.acos(0.8)), abs=1e-9)]
    assert motion.statistics(["gap"])[0].min == pytest.approx(-0.02, abs=1e-11)
    assert lw.sweep(crank(), at="-70 deg")["gap"][0] == pytest.approx(
        0.08 - 0.1 * math.cos(math.radians(70)), abs=1e-12
    )


def test_a_graze_of_a_micrometre_is_found_and_a_touch_is_not_one():
    half = math.acos(99.999 / 100)
    assert collisions(lw.sweep(crank({"width": 20}, [[x + 19.999, y] for x, y in WALL]), steps=3)) == [
        pytest.approx((-half, half), abs=1e-8)
    ]
    assert not collisions(lw.sweep(crank({"width": 20}, [[x + 20, y] for x, y in WALL])))


def test_bodies_of_different_layers_pass_each_other():
    assert not collisions(lw.sweep(crank({"width": 20, "layer": 2})))


@pytest.mark.parametrize(("start", "stop"), [(1, -1), (0.3, -1), (1, -0.3)])
def test_a_crank_that_turns_back_first_touches_at_the_higher_angle(start, stop):
    model = crank(tip=(100, 0), drives={"motor": {"on": "crank.angle", "speed": "-60 rpm"}})
    touch = math.acos(0.8)
    found = collisions(lw.sweep(model, start=start, stop=stop))
    assert found == [pytest.approx((min(start, touch), max(stop, -touch)))]


def test_a_falling_bar_collides_in_a_simulation():
    motion = lw.simulate(crank(drives={}, start={"crank.omega": "2 rad/s"}, masses={"P": "1 kg"}), duration=3)
    assert collisions(motion) == [pytest.approx([(math.pi / 2 + way * math.acos(0.8)) / 2 for way in (-1, 1)])]


def test_hollow_outlines_agree_with_another_library():
    motion = lw.sweep(crank({"outline": HOOK}, JAW, tip=(60, 0)), steps=180)
    turned = np.exp(1j * motion["crank.angle"])[:, None] * (np.array(HOOK) @ (1, 1j))
    hooks, jaw = shapely.polygons(np.stack([turned.real, turned.imag], axis=-1)), shapely.Polygon(JAW)
    overlaps = shapely.area(shapely.intersection(hooks, jaw)) > 0
    assert overlaps.any()
    assert ((motion["gap"] < 0) == overlaps).all()
    assert motion["gap"][~overlaps] == pytest.approx(shapely.distance(hooks, jaw)[~overlaps] / 1000, abs=1e-12)


def test_plates_that_cross_with_no_corner_inside_overlap():
    post = [[20, -200], [21, -200], [21, 300], [20, 300]]
    strip = {"outline": [[-5, -1], [100, -1], [100, 1], [-5, 1]]}
    assert lw.sweep(crank(strip, post, tip=(100, 0)), at=0.1)["gap"][0] < -0.02


@pytest.mark.parametrize("angle", [0.0, 0.1, 0.7])
def test_the_overlap_of_convex_plates_is_the_move_that_parts_them(angle):
    """That is the distance from the origin to the edge of the set of all differences of their points."""
    block = np.array([[40, -30], [90, -30], [90, 60], [40, 60]])
    strip = np.array([[-5, -20], [100, -20], [100, 20], [-5, 20]])
    differences = (block @ (1, 1j))[:, None] - strip @ (1, 1j) * np.exp(1j * angle)
    hull = shapely.MultiPoint(np.column_stack([differences.real.ravel(), differences.imag.ravel()])).convex_hull
    found = lw.sweep(crank({"outline": strip.tolist()}, block.tolist(), tip=(90, 0)), at=angle)["gap"][0]
    assert found == pytest.approx(-hull.exterior.distance(shapely.Point(0, 0)) / 1000)


def parting_move(moving, fixed):
    """By all pairs of sides: the differences of their points fill a parallelogram."""
    ring = lambda points: np.stack([points, np.roll(points, -1)], axis=1)  # noqa: E731
    corners = (ring(fixed)[:, None, :, None] - ring(moving)[None, :, None, :]).reshape(-1, 4)
    filled = [fixed - moving[0], fixed[0] - moving]
    parts = [*shapely.convex_hull(shapely.multipoints(xy(corners))), *(shapely.Polygon(xy(each)) for each in filled)]
    return shapely.union_all(parts).buffer(1e-9).boundary.distance(shapely.Point(0, 0))


def xy(points):
    return np.stack([points.real, points.imag], axis=-1)


def test_the_overlap_of_hollow_plates_is_the_move_that_parts_them():
    near = np.array(JAW) - (50, 0)
    motion = lw.sweep(crank({"outline": HOOK}, near.tolist(), tip=(60, 0)), steps=60)
    within, hook, jaw = motion["gap"] < 0, np.array(HOOK) @ (1, 1j), near @ (1, 1j)
    expected = [-parting_move(np.exp(1j * angle) * hook, jaw) / 1000 for angle in motion["crank.angle"][within]]
    assert len(expected) > 10 and motion["gap"][within] == pytest.approx(expected, abs=3e-10)


def test_a_round_end_is_backed_out_of_a_wedge():
    """It is 10 mm in radius, and the wedge's half angle has a sine of 0.6. So it fits 50/3 mm from the tip."""
    wedge = [[70, 30], [110, 0], [70, -30], [70, -90], [200, -90], [200, 90], [70, 90]]
    assert lw.sweep(crank(wall=wedge, tip=(100, 0)), at=0)["gap"][0] == pytest.approx((10 - 50 / 3) / 1000, abs=1e-5)


def test_an_oval_is_moved_off_a_post_that_goes_right_through_it():
    post = [[10, -200], [11, -200], [11, 200], [10, 200]]
    motion = lw.sweep(crank({"outline": "oval"}, post, tip=(30, 0), curves={"oval": OVAL}), steps=24)
    angles = motion["crank.angle"]
    assert motion["gap"] == pytest.approx(0.01 - np.hypot(0.06 * np.cos(angles), 0.025 * np.sin(angles)), abs=6e-5)


def test_the_nearer_of_two_lobes_is_found_where_they_are_almost_level():
    lobes = {
        "x": "(40 + 12*cos(3*s + 0.3[rad]))*cos(s)",
        "y": "(40 + 12*cos(3*s + 0.3[rad]))*sin(s)",
        "range": [0, "2*pi"],
    }
    model = crank({"outline": "lobes"}, tip=(30, 0), curves={"lobes": lobes})
    motion = lw.sweep(model, start=math.pi + 0.099, stop=math.pi + 0.101, steps=40)
    s = np.linspace(0, math.tau, 400_000)
    reach = [((40 + 12 * np.cos(3 * s + 0.3)) * np.cos(s + angle)).max() for angle in motion["crank.angle"]]
    assert motion["gap"] == pytest.approx((90 - np.array(reach)) / 1000, abs=1e-10)


def test_a_curved_outline_is_measured_on_the_curve_itself():
    wall = [[x - 40, y] for x, y in WALL]
    motion = lw.sweep(crank({"outline": "oval"}, wall, tip=(30, 0), curves={"oval": OVAL}), steps=50)
    angles = motion["crank.angle"]
    assert motion["gap"] == pytest.approx(0.05 - np.hypot(0.06 * np.cos(angles), 0.025 * np.sin(angles)), abs=1e-11)
    leaves = math.acos(math.sqrt((50**2 - 25**2) / (60**2 - 25**2)))
    ends = [0, leaves, math.pi - leaves, math.pi + leaves, math.tau - leaves, math.tau]
    assert np.ravel(collisions(motion)) == pytest.approx(ends, abs=1e-8)


def test_two_curves_and_a_bar_against_a_curve():
    curves = {
        "disc": {"x": "20 + 30*cos(s)", "y": "30*sin(s)", "range": [0, "2*pi"]},
        "post": {"x": "85 + 40*cos(s)", "y": "-40*sin(s)", "range": [0, "2*pi"]},
    }
    for shape in ({"outline": "disc"}, {"width": 60}):
        motion = lw.sweep(crank(shape, "post", tip=(20, 0), curves=curves), start=-1, stop=1, steps=15)
        assert motion["gap"] == pytest.approx(abs(0.085 - 0.02 * np.exp(1j * motion["crank.angle"])) - 0.07, abs=1e-11)


@pytest.mark.parametrize("shape", [{"width": 20}, {"diameter": 20}])
def test_pinned_bodies_collide_only_when_one_folds_onto_the_other(shape):
    depth = [0] * ("diameter" in shape)
    model = lw.Model(
        length_unit="mm",
        points={"O": [0, 0, *depth], "Q": [200, 0, *depth], "P": [0, 100, *depth]},
        bodies={
            "ground": {"points": ["O", "Q"], "layer": 1, **shape},
            "arm": {"points": ["O", "P"], "layer": 1, "planar": bool(depth), **shape},
        },
        drives={"motor": {"on": "arm.angle"}},
    )
    fold = math.asin(0.2)
    assert collisions(lw.sweep(model)) == [pytest.approx((math.tau - fold, math.tau + fold))]


def test_bars_in_space_agree_with_a_search_along_both():
    post = np.array([[60, -20, 18], [90, 40, 70]])
    model = lw.Model(
        length_unit="mm",
        points={"O": [0, 0, 0], "P": [100, 0, 50], "A": post[0].tolist(), "B": post[1].tolist()},
        bodies={
            "ground": {"points": ["O", "A", "B"]},
            "post": {"points": ["A", "B"], "diameter": 10},
            "arm": {"points": ["O", "P"], "diameter": 6, "wall": 1},
        },
        joints={"hinge": {"type": "revolute", "bodies": ["ground", "arm"], "at": "O", "axis": [0, 0, 1]}},
        drives={"motor": {"on": "hinge.angle"}},
    )
    motion = lw.sweep(model, at=[-2.0, -0.3, 0.0, 0.1, 0.5, 1.0])
    for angle, gap in zip(motion["hinge.angle"], motion["clearance(arm, post)"]):
        tip = np.array([100 * math.cos(angle), 100 * math.sin(angle), 50])

        def square(s, tip=tip):
            return np.sum((s[0] * tip - post[0] - s[1] * (post[1] - post[0])) ** 2)

        least = minimize(square, [0.5, 0.5], bounds=[(0, 1)] * 2, tol=1e-14).fun
        assert gap == pytest.approx((math.sqrt(least) - 8) / 1000, abs=1e-8)


@pytest.mark.slow
def test_optimize_keeps_a_least_clearance():
    goal = {"maximize": "max(P.x)", "bounds": {"r": ["40 mm", "120 mm"]}, "conditions": ["min(gap) >= 5 mm"]}
    model = crank({"width": 20, "length": "r"}, parameters={"r": "100 mm"}, optimize=goal)
    assert lw.optimize(model, starts=1).parameters["r"] == pytest.approx(0.075, abs=1e-7)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("clearance(crank, wall)", "no body 'wall'"),
        ("clearance(crank, crank)", "two different bodies"),
        ("clearance(crank)", "names of two bodies"),
    ],
)
def test_a_clearance_needs_two_shaped_bodies(text, says):
    with pytest.raises(lw.ModelError, match=says):
        crank().measure(text)


def test_a_clearance_cannot_stand_in_for_a_contact():
    with pytest.raises(lw.ModelError, match=r"only in \[outputs\]"):
        crank(stops={"wall": {"on": "clearance(crank, ground)", "min": 0}})


def four_bar(ground, crank, coupler, rocker):
    links = {"crank": ("OA", crank), "coupler": ("AB", coupler), "rocker": ("QB", rocker)}
    bodies = {name: {"points": list(ends), "length": n, "width": 12, "hole": 4} for name, (ends, n) in links.items()}
    return lw.Model(
        length_unit="mm",
        points={"O": [0, 0], "Q": [ground, 0], "A": [0, crank], "B": [coupler, rocker]},
        bodies={"ground": {"points": ["O", "Q"]}, **bodies},
        drives={"motor": {"on": "crank.angle"}},
    )


def test_a_coupler_lies_above_the_crank_whose_pivot_it_passes():
    result = lw.layers(four_bar(120, 40, 115, 85))
    assert result.layers == {"crank": 1, "coupler": 2, "rocker": 1}
    assert result.swept_pins == [("coupler", "O")]


def test_a_double_crank_cannot_be_stacked_on_one_base():
    with pytest.raises(lw.AnalysisError, match=r"No order of layers keeps.*rocker passes over O.*crank passes over Q"):
        lw.layers(four_bar(30, 80, 90, 85))


@pytest.mark.slow
def test_the_cutting_file_has_the_plates_own_shapes(tmp_path):
    lw.export(example("stacked_plates"), tmp_path / "parts.dxf", parts=True)
    drawn = ezdxf.readfile(tmp_path / "parts.dxf").modelspace()
    (outline,) = drawn.query('LWPOLYLINE[layer=="crank"]')
    assert shapely.Polygon(outline.get_points("xy")).area == pytest.approx(24 * 48 + 20 * 34 + 38 * 20)
    assert [hole.dxf.radius for hole in drawn.query('CIRCLE[layer=="coupler"]')] == pytest.approx([4, 4, 4])
    assert len(drawn.query('CIRCLE[layer=="ground"]')) == 2  # the post holds no pivot, so a frame is cut as well


def test_a_link_with_no_holes_is_cut_to_fit_the_pins_of_its_neighbours(tmp_path):
    keys = example("stacked_plates").to_dict()
    keys["bodies"]["crank"]["hole"] = {"O": 22, "A": 8}
    keys["bodies"]["coupler"]["hole"] = {"A": 8, "B": 12}
    keys["bodies"]["rocker"] = {"points": ["Q", "B"], "length": 85}
    del keys["outputs"]
    lw.export(lw.Model(**keys), tmp_path / "parts.dxf", parts=True)
    holes = ezdxf.readfile(tmp_path / "parts.dxf").modelspace().query('CIRCLE[layer=="rocker"]')
    assert [hole.dxf.radius for hole in holes] == pytest.approx([4, 6])


def test_a_drawn_outline_has_its_mass_and_its_collision(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drawing = ezdxf.new(units=ezdxf.units.MM)
    drawing.modelspace().add_lwpolyline([(0, -10, 0), (100, -10, 1), (100, 10, 0), (0, 10, 1)], "xyb", close=True)
    drawing.saveas("link.dxf")
    shape = {"outline": "link", "thickness": 8, "hole": 10, "material": "steel"}
    model = crank(shape, tip=(100, 0), curves={"link": {"file": "link.dxf"}})
    assert model.mechanism.bodies["crank"].mass == pytest.approx(7850 * 8e-9 * (2000 + 50 * math.pi), rel=1e-12)
    assert collisions(lw.sweep(model, start=-1, stop=1)) == [pytest.approx((-math.acos(0.8), math.acos(0.8)))]


GROOVE = np.array([0, 100, 100 + 80j, 70 + 80j, 70 + 30j, 30 + 30j, 30 + 80j, 80j])
POCKET = np.r_[GROOVE[:3], 60 + 80j, 60 + 54j, 70 + 54j, GROOVE[4:6], 30 + 54j, 40 + 54j, 40 + 80j, 80j]
TONGUE = np.array([-20 - 12j, 20 - 12j, 20 + 12j, -20 + 12j])


def sliding(tilt, ends, fixed=GROOVE, moving=TONGUE, at=50 + 50j):
    """One plate slides along y in another, and then all is tilted."""
    turn = np.exp(1j * math.radians(tilt))
    fixed, moving, at, axis = (xy(np.asarray(turn * each)).tolist() for each in (fixed, moving, at, 1j))
    return lw.Model(
        length_unit="mm",
        points={"G": [0, 0], "P": at},
        bodies={
            "ground": {"points": ["G"], "outline": fixed, "layer": 1},
            "b": {"points": {"P": [0, 0]}, "outline": moving, "layer": 1},
        },
        joints={"s": {"type": "prismatic", "bodies": ["ground", "b"], "through": at, "axis": axis, "at": "P"}},
        drives={"m": {"on": "s.travel", "range": ends}},
        outputs={"gap": "clearance(b, ground)"},
    )


@pytest.mark.parametrize(("tilt", "ends"), [(0, [-13, 60]), (30, [-13, 10]), (211, [60, -13])])
def test_a_tongue_that_exactly_fits_its_groove_overlaps_only_below_the_floor(tilt, ends):
    motion = lw.sweep(sliding(tilt, ends), steps=12)
    travel = motion["s.travel"]
    assert motion["gap"] == pytest.approx(np.minimum(0, travel + 0.008) + np.maximum(0, travel - 0.042), abs=1e-12)
    assert collisions(motion) == [pytest.approx((-0.013, -0.008)[:: 1 if ends[0] < 0 else -1], abs=1e-9)]


def test_like_plates_overlap_all_the_way_through_each_other():
    motion = lw.sweep(sliding(30, [-30, 30], TONGUE, at=0j), steps=4)
    assert motion["gap"] == pytest.approx(abs(motion["s.travel"]) - 0.024, abs=1e-12)
    assert collisions(motion) == [pytest.approx((-0.024, 0.024), abs=1e-9)]


@pytest.mark.parametrize(
    ("hollow", "plate", "offset", "depth"),
    [
        (GROOVE, Region(TONGUE), 53 + 38j, 5),  # 3 mm into a wall, and 4 mm into the floor
        (GROOVE, Region(TONGUE * (1 + 5e-10)), 53 + 60j, 3),
        (GROOVE, Region(np.array([0j]), 20.0), 53 + 46j, 5),
        (POCKET, Region(TONGUE), 53 + 38j, 5),
    ],
)
def test_an_exact_fit_is_the_same_at_every_tilt(hollow, plate, offset, depth):
    for turn in np.exp(1j * np.r_[np.arange(9) * math.pi / 4, np.random.default_rng(1).uniform(0, 7, 30)]):
        found = parting(plate, Region(turn * hollow), np.array([turn * offset]), np.array([turn]), 1e-7)
        assert found == pytest.approx(depth, abs=0.02 if plate.radius else 1e-6)
