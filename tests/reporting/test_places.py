"""What a report shows at a place is what its tables say is there."""

import re

import pytest
from playwright.sync_api import expect
from support.examples import example

import linkwright as lw
from linkwright.reporting.report import report

pytestmark = [pytest.mark.browser, pytest.mark.slow]
expect.set_options(timeout=30_000)


def number(locator):
    return float(re.search(r"-?[\d.]+(e[-+]?\d+)?", locator.text_content().replace("−", "-").split("=")[-1])[0])


def press_peak(page, name):
    """The peak that the table gives, and the value that the plot then reads."""
    page.get_by_label("Quantity").first.select_option(name)
    row = page.locator("#sizing tr", has=page.get_by_role("cell", name=name, exact=True)).first
    row.locator(".place").click()
    return number(row.locator("td").nth(1)), number(page.locator(".legend output").first)


def test_the_way_back_is_reached_by_its_peak_and_by_its_curve(show):
    page = show(lw.sweep(example("hatch"), both_ways=True, steps=30), steps=None)
    peak, read = press_peak(page, "hand.effort")
    assert read == pytest.approx(peak, rel=1e-3)
    plot = page.locator(".u-over").first
    box, steps = plot.bounding_box(), []
    for down in (2, box["height"] - 2):  # friction asks for more effort on the way up than on the way down
        plot.click(position={"x": box["width"] / 2, "y": down})
        steps.append(page.get_by_label("Position in the motion").input_value())
    assert steps == ["15", "46"]


def test_a_stroke_starts_again_and_is_never_played_backward(show):
    page = show(example("rack"), steps=100)
    page.get_by_label("Position in the motion").fill("97")
    page.get_by_role("button", name="Play").click()
    first_fall = """async () => {
      const slider = document.querySelector("#motion .transport input");
      for (let step = 97; ; step = Number(slider.value)) {
        await new Promise(requestAnimationFrame);
        if (Number(slider.value) < step) return step - Number(slider.value);
        if (step < 50) return 100;
      }
    }"""
    assert page.evaluate(first_fall) > 40


@pytest.mark.parametrize(
    ("machine", "names"),
    [
        ("valve_train", ("lobe.normal", "tip.normal", "camshaft.effort")),
        ("backhoe", ("curl.effort", "crowd.effort", "lift.effort")),
    ],
)
def test_a_peak_at_a_jump_is_shown_at_its_value(show, machine, names):
    page = show(example(machine), steps=50)
    for name in names:
        peak, read = press_peak(page, name)
        assert read == pytest.approx(peak, rel=1e-3)
    assert page.get_by_label("Position in the motion").get_attribute("max") == "50"


def test_the_worst_bending_has_a_pose_to_press(show):
    arm = {"points": ["O", "P"], "diameter": 20}
    model = lw.Model(
        length_unit="mm",
        points={"O": [0, 0], "P": [300, 400]},
        bodies={"ground": {"points": ["O"]}, "arm": arm},
        loads={"work": {"at": "P", "force": [0, "-100 N"]}},
        drives={"motor": {"on": "arm.angle", "range": ["-40 deg", "60 deg"]}},
    )
    page = show(model, steps=3)
    cell = page.locator(".table", has_text="Bars, at their worst").locator("td").nth(1)
    assert number(cell) == 50  # 100 N at 500 mm, when the arm is level
    cell.locator(".place").click()
    assert number(page.locator(".transport output")) == pytest.approx(0, abs=1e-3)


def test_a_joint_of_moves_has_its_force_drawn(show):
    page = show(example("six_axis_arm"), steps=4, viewport={"width": 700, "height": 600})
    page.get_by_role("button", name="Forces").click()
    expect(page.locator("text.force", has_text="axis2")).to_contain_text("181 N")  # the weight of 18.5 kg


def test_on_a_phone_numbers_keep_apart(show):
    page = show(example("valve_train"), steps=12, viewport={"width": 340, "height": 640})
    spills = page.evaluate("[...document.querySelectorAll('td.number')].map((x) => x.scrollWidth - x.clientWidth)")
    assert max(spills) <= 0
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_the_hint_of_the_keys_leaves_the_force_scale_clear(show):
    page = show(example("slider_crank"), steps=12)
    page.get_by_role("button", name="Forces").click()
    page.keyboard.press("Tab")
    canvas = page.locator("#motion .canvas")
    canvas.focus()
    key = page.locator("#motion .scales").bounding_box()
    hint_from = canvas.evaluate("(canvas) => parseFloat(getComputedStyle(canvas, '::after').left)")
    assert key["x"] + key["width"] < canvas.bounding_box()["x"] + hint_from


@pytest.mark.parametrize(
    ("name", "said"), [("five_bar", "Where T can go"), ("excavator", "can go"), ("delta_robot", "linkwright workspace")]
)
def test_there_is_a_workspace_or_a_reason(name, said):
    assert said in re.search('id="workspace">(.*?)</section>', report(example(name), equations=0, steps=4).html)[1]


@pytest.mark.parametrize(("name", "angle"), [("door_closer", "door.angle"), ("indexing_table", "table.angle")])
def test_the_first_plots_show_what_the_machine_does(show, name, angle):
    page = show(example(name), steps=36)
    assert angle in [each.input_value() for each in page.get_by_label("Quantity").all()]
