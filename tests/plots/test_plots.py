"""What the figures hold, against closed forms."""

import base64
import io
import re
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support.examples import example

import linkwright as lw
from linkwright.examples import path_of
from linkwright.plots import notebook, plot
from linkwright.scene import of_model
from linkwright.scene.solids import solids

LEVER = """
length_unit = "in"
points = { O = [0, 0], A = [2, 0] }
bodies = { ground.points = ["O"], arm.points = ["O", "A"] }
drives.motor = { on = "arm.angle", speed = "30 rpm" }
events.high = { on = "A.y", value = 1 }
"""


@pytest.fixture(scope="module")
def turning():
    return lw.sweep(lw.Model.from_toml(LEVER), steps=72)


def line(figure, label):
    return next(each for axes in figure.axes for each in axes.lines if each.get_label() == label)


def test_curves_are_in_the_files_units_with_a_panel_for_each(turning):
    figure = plot(turning, "A.x", "A.y", "arm.omega")
    degrees, inches = line(figure, "A.y").get_data()
    assert degrees == pytest.approx(np.arange(0, 361, 5), abs=1e-9)
    assert inches == pytest.approx(2 * np.sin(np.radians(degrees)), abs=1e-9)
    assert line(figure, "arm.omega").get_ydata() == pytest.approx(30)
    assert [axes.get_ylabel() for axes in figure.axes] == ["in", "arm.omega (rpm)"]
    assert figure.axes[1].get_xlabel() == "arm.angle (deg)"
    assert np.ptp(figure.axes[1].get_ylim()) > 1  # and not a close-up of rounding


def test_events_are_marked_along_the_drive_and_on_a_path(turning):
    assert line(plot(turning, "A.y"), "high").get_xdata() == pytest.approx([30, 150])
    figure = plot(turning, "A.y", x="A.x")
    assert line(figure, "high").get_xydata() == pytest.approx(np.array([[3**0.5, 1], [-(3**0.5), 1]]))
    assert figure.axes[0].get_aspect() == 1
    assert [text.get_text() for text in figure.legends[0].texts] == ["high"]


@pytest.mark.parametrize("column", ["tan(arm.angle)", "1/cos(arm.angle)^2", "50 + tan(arm.angle)"])
@pytest.mark.parametrize("steps", [72, 101])
def test_no_line_crosses_a_pole(column, steps):
    figure = plot(lw.sweep(lw.Model.from_toml(LEVER), steps=steps), column)
    x, y = line(figure, column).get_data()
    drawn = np.isfinite(y[:-1] + y[1:])
    assert not any(((x[:-1] <= pole) & (pole <= x[1:]) & drawn).any() for pole in (90, 270))
    assert drawn.sum() >= steps - 4
    assert np.ptp(figure.axes[0].get_ylim()) < 300


def test_an_undetermined_column_says_so():
    figure = plot(lw.sweep(example("three_cranks"), start="10 deg", stop="80 deg", steps=10), "rod.A2.f")
    assert np.isnan(line(figure, "rod.A2.f").get_ydata()).all()
    assert figure.axes[0].get_legend().texts[0].get_text() == "rod.A2.f (undetermined)"


def test_rows_asked_for_in_any_order_are_drawn_in_order():
    figure = plot(lw.sweep(lw.Model.from_toml(LEVER), at=["90 deg", "0 deg", "60 deg"]), "A.x")
    assert line(figure, "A.x").get_xydata() == pytest.approx(np.array([[0, 2], [60, 1], [90, 0]]), abs=1e-9)


def test_a_structure_has_bars():
    figure = plot(example("truss"), "*.tension")
    assert [bar.get_width() for bar in figure.axes[0].patches] == pytest.approx([1250, -750])


def test_the_mechanism_is_drawn_at_the_pose_asked_for(turning):
    (axes,) = plot(turning, curves=False, pose="90 deg").axes
    assert axes.get_title("left") == "arm.angle = 90 deg"
    assert np.hypot(*line(axes.figure, "A").get_data()) == pytest.approx(2)
    outlines = [(p.get_transform() - axes.transData).transform(p.get_path().vertices) for p in axes.patches]
    assert np.vstack(outlines).max(axis=0) == pytest.approx([0, 2], abs=0.3)


@pytest.mark.parametrize(("pose", "shown"), [("0 deg", 360), ("-90 deg", 270), ("780 deg", 60)])
def test_a_pose_of_a_cycle_may_be_on_any_turn(pose, shown):
    cycle = lw.sweep(lw.Model.from_toml(LEVER), start="45 deg", steps=72)
    assert plot(cycle, curves=False, pose=pose).axes[0].get_title("left") == f"arm.angle = {shown} deg"


def test_a_turn_that_is_not_a_cycle_has_no_other_poses():
    with pytest.raises(lw.ModelError, match="outside this motion"):
        plot(lw.sweep(example("screw_jack"), start="0 deg", stop="360 deg", steps=8), pose="400 deg")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"curves": False}, {"size": (9, 9)}])
@pytest.mark.parametrize("name", ["slider_crank", "four_bar"])
def test_the_mechanism_fills_its_panel(name, options):
    figure = plot(lw.sweep(example(name), steps=24), **options)
    figure.draw_without_rendering()
    stage = figure.axes[0]
    assert np.prod(stage.dataLim.size / stage.viewLim.size) > 0.45
    assert not any(stage.bbox.overlaps(panel.bbox) for panel in figure.axes[1:])


def test_long_tick_labels_stay_apart(turning):
    loose = lw.Model.from_toml('parameters.r = "2 in"\ntolerances.r = "0.02 in"' + LEVER.replace("[2, 0]", '["r", 0]'))
    for figure in (
        lw.tolerance(loose, ["max(A.x)", "range(A.x)"], samples=0).plot(),
        plot(turning, "A.y", x="A.x/2000", size=(5, 3)),
    ):
        figure.draw_without_rendering()
        for axes in figure.axes:
            boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
            assert len(boxes) > 2 and all(right.x0 - left.x1 > 8 for left, right in pairwise(boxes))


def test_a_springs_wall_is_plain():
    model = lw.Model.from_toml("""
        points.P = [1, 0, 0]
        bodies = { ground.points = [], block = { points = ["P"], mass = 1 } }
        joints.s = { type = "prismatic", bodies = ["ground", "block"], through = [0, 0, 0], axis = [1, 0, 0], at = "P" }
        springs.coil = { on = "s.travel", stiffness = 1, free = 1 }
    """)
    assert [solid.form for solid in solids(of_model(model)) if solid.frame == "ground" and solid.name == "coil"] == [
        "prism"
    ]


def test_a_spatial_model_is_projected_as_seen():
    figure = plot(lw.sweep(example("rssr"), steps=24), curves=False, view=(0, 0), trace="B")
    y, z = line(figure, "B").get_data()  # seen from +x, with z upward
    assert np.hypot(y - 0.5, z - 0.1) == pytest.approx(0.3)
    assert len(figure.axes[0].collections[0].get_paths()) > 100


def test_a_model_that_does_not_assemble_shows_its_gap(cli):
    told = cli("plot", path_of("four_bar"), "--set", "b=10 mm", "--set", "c=10 mm", "--dpi", "30", "--json").json
    assert told["notes"] and Image.open("four_bar.png").format == "PNG"
    assert cli("plot", path_of("four_bar"), "B.x", "--set", "b=10 mm", "--set", "c=10 mm").status == 1


@pytest.mark.slow
def test_each_format_and_names_that_stay_text(folder, turning):
    title = r"</script><b> $\nonsense$"
    for name in ("plot.png", "plot.svg", "plot.PDF"):
        plot(turning, "A.x", output=name, title=title, size=(5, 3), dpi=40)
    assert Image.open("plot.png").size == (200, 120)
    assert (folder / "plot.PDF").read_bytes().startswith(b"%PDF")
    assert title in [text.text for text in ElementTree.parse("plot.svg").iter("{http://www.w3.org/2000/svg}text")]


def test_a_gif_goes_once_round_a_cycle(folder, turning):
    figure = plot(turning, output="turn.gif", curves=False, trace=[], seconds=0.16, size=(4, 4), dpi=60)
    film, pivot, ways = Image.open("turn.gif"), figure.axes[0].transData.transform((0, 0)), []
    assert (film.n_frames, film.info["duration"], film.info["loop"]) == (4, 40, 0)
    for i in range(4):
        film.seek(i)
        pixels = np.asarray(film.convert("RGB"), int)[::-1]
        arm = np.argwhere(pixels[..., 2] - pixels[..., 0] > 50).mean(axis=0)[::-1] - pivot
        ways.append(arm / np.hypot(*arm))
    assert np.array(ways) == pytest.approx(np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]), abs=0.1)
    assert pixels[0, 0].tolist() == [255, 255, 255]


def test_the_command_simulates_when_given_a_duration(cli):
    told = cli("plot", path_of("oscillator"), "P.x", "-c", "P.vx", "--duration", "2 s", "-o", "run.svg", "--json").json
    assert told == {"path": "run.svg", "columns": ["P.x", "P.vx"], "notes": []}
    assert "t (s)" in ElementTree.parse("run.svg").getroot().itertext()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["B.q"], "not a quantity"),
        (["wheel.*"], "No column matches"),
        (["*"], "48 at most"),
        (["-o", "plot.jpeg"], "chooses the format"),
        (["--pose", "400 deg", "--to", "300 deg"], "outside this motion"),
        (["--dpi", "0"], "dpi must be"),
        (["--dpi", "2000"], "the limit is"),
        (["--duration", "1", "--from", "0 deg"], "Choose one"),
        (["B.x", "--no-curves"], "not both"),
        (["--no-curves", "--no-mechanism"], "nothing to plot"),
    ],
)
def test_a_wrong_call_gets_one_message_and_no_file(arguments, says, cli, folder):
    outcome = cli("plot", path_of("four_bar"), *arguments)
    assert (outcome.status, says in outcome.err) == (2, True)
    assert not list(folder.iterdir())


@pytest.mark.slow
def test_a_notebook_gets_a_picture_and_text_that_stays_text():
    model = lw.Model.from_toml('name = "</script><b>"\nparameters.k = "2 in"' + LEVER)
    pages = [notebook.model_html(model), notebook.check_html(lw.check(model)), notebook.motion_html(lw.sweep(model))]
    for page, says in zip(pages, ["k = 2 in", "Mobility: 1", "A.x"]):
        assert "&lt;/script&gt;&lt;b&gt;" in page and "<b>" not in page and says in page
        picture = Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', page)[1])))
        assert picture.convert("L").getextrema()[0] < 100
