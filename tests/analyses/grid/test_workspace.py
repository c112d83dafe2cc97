"""Workspaces, against closed forms and against inverse kinematics."""

import math

import numpy as np
import pytest
from support.arms import FORE, PLACES, UPPER, arm, five_bar
from support.examples import example

import linkwright as lw

pytestmark = pytest.mark.slow
ANNULUS = math.pi * ((UPPER + FORE) ** 2 - (UPPER - FORE) ** 2)


def assert_size(region, expected, share):
    """Right to a share, and within the error that it states."""
    found = region.area or region.volume
    assert found == pytest.approx(expected, rel=share)
    assert abs(found - expected) <= region.error


def radii(curves):
    return np.hypot(*np.vstack(curves).T)


@pytest.mark.parametrize("model", [arm, lambda: arm(PLACES)], ids=["folds", "locks"])
def test_a_two_link_arm_covers_an_annulus(model):
    region = lw.workspace(model(), "T", steps=128)
    assert_size(region, ANNULUS, 5e-4)
    assert (len(region.outline), len(region.holes)) == (1, 1)
    assert radii(region.outline) == pytest.approx(UPPER + FORE, abs=3e-3)
    assert radii(region.holes) == pytest.approx(UPPER - FORE, abs=3e-3)
    assert abs(radii(region.singular) - UPPER) == pytest.approx(FORE, abs=1e-2)


def test_drives_with_no_range_are_said_to_go_only_as_far_as_they_can():
    spans = lw.workspace(arm(PLACES), "T", steps=64).spans
    assert np.array([*spans.values()]) == pytest.approx(np.array([[-1, 1]] * 2) * (UPPER + FORE), rel=2e-3)


def test_ranges_and_stops_are_not_singular():
    drives = (
        's = { on = "upper.angle", range = [0, "90 deg"] }\ne = { on = "elbow.angle", range = ["-1 rad", "1 rad"] }'
    )
    region = lw.workspace(arm(drives, 'stops.knee = { on = "elbow.angle", max = "0.5 rad" }'), steps=64)
    assert_size(region, math.pi / 2 * UPPER * FORE * (math.sin(0.5) + math.sin(1)), 1e-4)
    assert not region.singular and not region.holes


def test_a_five_bar_led_by_its_tip_covers_what_two_annuli_share():
    def lens(radius, apart=0.6):
        return 2 * radius**2 * math.acos(apart / 2 / radius) - apart / 2 * math.sqrt(4 * radius**2 - apart**2)

    holes = 2 * math.pi * 0.5**2 - lens(0.5)
    assert_size(lw.workspace(five_bar(PLACES), "T", steps=128), lens(2.5) - holes, 5e-4)


@pytest.mark.parametrize(("half_range", "steps", "share"), [(57.5, 128, 1e-3), (None, 64, 2e-3)])
def test_a_five_bar_keeps_to_its_branch(half_range, steps, share):
    """With no ranges its elbows can meet. The tip is then free on a circle, which must not be filled in."""
    drives = ""
    for name, middle in (("left", 142.5), ("right", 37.5)):
        drives += f'{name}_motor.on = "{name}.angle"\n'
        if half_range:
            drives += f'{name}_motor.range = ["{middle - half_range} deg", "{middle + half_range} deg"]\n'
    x, y = np.meshgrid(np.linspace(-2.3, 2.3, 900), np.linspace(-2.5, 2.5, 900))
    tip, inside = x + 1j * y, np.zeros(x.shape, bool)

    def cranks(pivot):
        arm = tip - pivot
        with np.errstate(invalid="ignore"):
            spread = np.arccos((abs(arm) ** 2 + 1 - 1.5**2) / (2 * abs(arm)))
        return [np.angle(arm) + spread, np.angle(arm) - spread]

    for a in cranks(-0.3):
        for b in cranks(0.3):
            left, right = -0.3 + np.exp(1j * a), 0.3 + np.exp(1j * b)
            within = np.maximum(abs(np.degrees(a) - 142.5), abs(np.degrees(b) - 37.5)) < (half_range or np.inf)
            inside |= within & (((right - left).conj() * (tip - left)).imag > 0)
    area = inside.sum() * (4.6 / 899) * (5 / 899)
    assert lw.workspace(five_bar(drives), "T", steps=steps).area == pytest.approx(area, rel=share)


def test_cylinders_without_ranges_go_from_limit_to_limit():
    model = lw.Model.from_toml("""
        points = { O = [0, 0], P = [0.3, -0.3], E = [1, 0], T = [1, 0.6] }
        bodies = { ground.points = ["O", "P"], upper.points = ["O", "E"], fore.points = ["E", "T"] }
        drives = { lift.on = "distance(P, E)", reach.on = "distance(O, T)" }
    """)
    region = lw.workspace(model, "T", steps=64)
    assert_size(region, ANNULUS / 2, 5e-4)
    assert region.singular


def test_three_drives_in_the_plane():
    model = lw.Model.from_toml("""
        points = { O = [0, 0], E = [1, 0], W = [1, 0.4], T = [1.2, 0.4] }
        bodies = { ground.points = ["O"], a.points = ["O", "E"], b.points = ["E", "W"], c.points = ["W", "T"] }
        drives = { i.on = "a.angle", j.on = "b.angle", k.on = "c.angle" }
    """)
    region = lw.workspace(model, "T", steps=24)
    assert_size(region, math.pi * (1.6**2 - 0.4**2), 1e-2)
    assert len(region.holes) == 1 and region.singular
    assert lw.workspace(model, "W", steps=16).held == ("k",)


def three_axis_arm(**drives):
    data = example("three_axis_arm").to_dict()
    data["drives"] = {name: {"on": each["on"], **drives.get(name, {})} for name, each in data["drives"].items()}
    return lw.Model(**data)


def test_a_three_axis_arm_fills_a_hollow_ball():
    region = lw.workspace(three_axis_arm(), "T", steps=16)
    assert_size(region, 4 / 3 * math.pi * (0.9**3 - 0.1**3), 5e-3)
    assert [len(section.holes) for section in region.sections] == [1, 1, 1]


def test_a_three_axis_arm_within_ranges_follows_pappus():
    lean, bend = np.meshgrid(
        *((np.arange(400) + 0.5) / 400 * span + low for low, span in np.radians([[0, 80], [-70, 120]]))
    )
    radius, stretch = 0.5 * np.sin(lean) + 0.4 * np.cos(lean + bend), 0.5 * 0.4 * np.cos(bend)
    volume = (radius * stretch).mean() * np.prod(np.radians([270, 80, 120]))
    assert_size(lw.workspace(example("three_axis_arm"), steps=24), volume, 3e-4)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("four_bar", {}, "moved by 1 drive"),
        ("six_axis_arm", {"point": "O6"}, "three drives at most"),
        ("pen_plotter", {"point": "Q"}, "no point 'Q'"),
        ("pen_plotter", {"steps": 5000}, "from 8 to 1024"),
        ("pen_plotter", {"drives": ["up"]}, "no drive 'up'"),
    ],
)
def test_refusals(name, options, words):
    with pytest.raises(lw.LinkwrightError, match=words):
        lw.workspace(example(name), **options)


def test_the_report_draws_it():
    page = lw.report(arm(), equations=0)
    assert "workspace" in page.sections and "Area: 7.5" in page.html


def walled(opening):
    """A square of 1 m, with a wall from x = 0.4 m to 0.6 m."""
    return lw.Model(
        points={"P": [0, 0]},
        bodies={"bead": {"points": ["P"]}},
        stops={"wall": {"on": f"((P.x - 0.5[m])/0.1[m])^2 + {opening}", "min": 1}},
        drives={axis: {"on": f"P.{axis}", "range": [0, 1]} for axis in "xy"},
    )


@pytest.mark.parametrize(("line", "width"), [("0.513[m]", 0.002), ("0.3[m]", 1e-6), ("0.7*P.x", 0.006)])
def test_a_passage_that_is_narrower_than_a_step_leads_on(line, width):
    region = lw.workspace(walled(f"2*exp(-((P.y - {line})/{width}[m])^2)"), "P", steps=32)
    assert region.area == pytest.approx(0.8, abs=width + min(region.error, 0.02))
    assert region.error < 0.1
    assert "cut off" not in [each["kind"] for each in region.assumed]


def test_a_passage_that_cannot_be_followed_counts_in_the_error():
    region = lw.workspace(walled("2*exp(-((P.y - 0.7*P.x)/1e-5[m])^2)"), "P", steps=32)
    assert region.area == pytest.approx(0.4, abs=1e-3)
    assert region.error > 0.3


def test_a_whole_wall_is_said_to_cut_off_the_rest():
    region = lw.workspace(walled("0"), "P", steps=32)
    assert region.area == pytest.approx(0.4)
    assert region.error < 0.005
    assert [each["kind"] for each in region.assumed] == ["cut off"]


@pytest.mark.parametrize(
    ("gap", "lost"),
    [
        ("(P.x - 0.51[m])^2 + (P.y - 0.51[m])^2 - (5[mm])^2", math.pi * 0.005**2),
        ("max(abs(P.x - 0.51[m]) - 5[mm], abs(P.y - 0.6[m]) - 0.3[m])", 0.006),
        ("max(abs(P.y - 0.51[m]) - 5[mm], abs(P.x - 0.6[m]) - 0.3[m])", 0.006),
    ],
)
def test_a_hole_or_a_slit_between_the_nodes_counts_in_the_error(gap, lost):
    model = lw.Model(**walled("0").to_dict() | {"stops": {"post": {"on": gap, "min": 0}}})
    region = lw.workspace(model, "P", steps=32)
    assert abs(region.area - (1 - lost)) <= region.error < 0.06


def test_a_grid_goes_through_a_narrow_passage_and_says_if_it_finds_none():
    values = {"x": [0.1, 0.5, 0.9], "y": [0.2]}
    through = lw.sweep_grid(walled("2*exp(-((P.y - 0.513[m])/1e-4[m])^2)"), values)
    assert through.reached.tolist() == [True, False, True]
    assert not through.assumed
    shut = lw.sweep_grid(walled("0"), values)
    assert shut.reached.tolist() == [True, False, False]
    assert [each["kind"] for each in shut.assumed] == ["cut off"]


def locking(margin, start):
    """A square of 1 m. A second bead is at the root of a formula in x and y, so they lock where that is zero."""
    margin = margin.replace("x", "(P.x/1[m] - 0.5)").replace("y", "(P.y/1[m] - 0.513)")
    return lw.Model(
        points={"P": start, "Z": [0.1, 0]},
        bodies={"bead": {"points": ["P"]}, "other": {"points": ["Z"]}},
        constraints={"rail": "Z.y = 0", "root": f"(Z.x/1[m])^2 = {margin}"},
        drives={"across": {"on": "P.x", "range": [0, 1]}, "up": {"on": "P.y", "range": [0, 1]}},
        start={"P.x": start[0], "P.y": start[1]},
    )


def two_lobes(waist):
    """Cassini's oval, with its foci 0.3 m from the middle. At a waist of zero it is a lemniscate, of 0.18 m^2."""
    return locking(f"0.3^4 + {waist} - ((x - 0.24)^2 + (y - 0.18)^2)*((x + 0.24)^2 + (y + 0.18)^2)", [0.26, 0.333])


def test_what_lies_past_a_neck_where_it_locks_is_said_and_counts_in_the_error():
    region = lw.workspace(two_lobes(1e-10), "P", steps=64)
    assert abs(region.area - 0.18) <= region.error
    assert "neck" in [each["kind"] for each in region.assumed]
    assert not lw.workspace(two_lobes(1e-3), "P", steps=64).assumed


def test_a_grid_says_if_a_row_may_lie_past_a_neck():
    past = lw.sweep_grid(two_lobes(1e-10), {"across": [0.26, 0.74], "up": [0.333, 0.693]})
    assert past.reached.tolist() == [True, False, False, False]
    assert [each["kind"] for each in past.assumed] == ["neck"]
    assert not lw.sweep_grid(two_lobes(1e-10), {"across": [0.26, 0.9], "up": [0.333]}).assumed


@pytest.mark.parametrize("margin", ["(x/0.3)^2 + (y/0.001)^2 - 1", "(x/0.001 - 7)^2 + (y/0.3)^2 - 1"])
def test_a_slit_in_which_it_locks_counts_in_the_error(margin):
    region = lw.workspace(locking(f"({margin})/1e6", [0.1, 0.1]), "P", steps=32)
    assert abs(region.area - (1 - math.pi * 0.3 * 0.001)) <= region.error < 0.06


@pytest.mark.parametrize(("width", "steps"), [(0.02, None), (0.03, 64), (0.01, 64)])
def test_a_thin_region_that_lies_aslant_is_within_its_error(width, steps):
    ellipse = f"1 - ((0.8*x + 0.6*y)/0.4)^2 - ((0.8*y - 0.6*x)/{width})^2"
    region = lw.workspace(locking(ellipse, [0.5, 0.513]), "P", steps=steps)
    assert abs(region.area - math.pi * 0.4 * width) <= region.error
    assert steps or region.error < 0.01 * region.area


def test_motors_hold_a_point_only_on_their_own_side():
    """Two rams from the x axis lose their hold on the point where it crosses that axis."""
    keys = {
        "points": {"A": [-2, 0], "B": [2, 0], "P": [0, 0.5]},
        "bodies": {"ground": {"points": ["A", "B"]}, "bead": {"points": ["P"]}},
        "drives": {"x": {"on": "P.x", "range": [-1, 1]}, "y": {"on": "P.y", "range": [-0.77, 1]}},
    }
    motors = {name: {"on": f"distance({name.upper()}, P)"} for name in "ab"}
    assert lw.workspace(lw.Model(**keys), "P", steps=16).area == pytest.approx(2 * 1.77)
    region = lw.workspace(lw.Model(**keys, motors=motors), "P", steps=16)
    assert region.area == pytest.approx(2, abs=1e-4)
    assert np.vstack(region.singular)[:, 1] == pytest.approx(0, abs=1e-4)
