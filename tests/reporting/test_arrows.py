"""Forces and gear teeth as Chromium draws them."""

import math
import re

import pytest
from playwright.sync_api import expect
from support.examples import example

import linkwright as lw

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

UNREADABLE = """async () => {
  const slider = document.querySelector("#motion .transport input");
  const overlay = document.querySelector("#motion .overlay");
  const found = [], { width, height } = overlay.viewBox.baseVal;
  for (let row = 0; row <= slider.max; row++) {
    Object.assign(slider, { value: row }).dispatchEvent(new Event("input"));
    await null;
    const texts = [...overlay.querySelectorAll("text")].map((text) => [text.textContent, text.getBBox()]);
    texts.forEach(([name, a], i) => {
      if (a.x < -1 || a.y < -1 || a.x + a.width > width + 1 || a.y + a.height > height + 1) found.push([row, name]);
      for (const [other, b] of texts.slice(0, i)) {
        const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
        const down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
        if (across > 1 && down > 3) found.push([row, name, other]);
      }
    });
    const arrows = [...overlay.querySelectorAll(":scope > g.force")].map((arrow) => arrow.getBBox());
    if (arrows.some((box) => Math.hypot(box.width, box.height) < 17)) found.push([row, "a short arrow"]);
    if (arrows.length !== overlay.querySelectorAll(":scope > text.force").length) found.push([row, "no label"]);
  }
  return found;
}"""


def ends(arrow):
    """Its tail and its tip on the screen."""
    paths = (path.get_attribute("d") for path in arrow.locator("path").all())
    return [complex(*map(float, re.match(r"M(\S+) ([^L]+)", path).groups())) for path in paths]


@pytest.mark.parametrize("width", [360, 1200])
def test_every_force_of_the_excavator_can_be_read(show, width):
    page = show(example("excavator"), 12, viewport={"width": width, "height": 800})
    page.get_by_role("button", name="Forces").click()
    for drive, cylinder in enumerate(("lift", "crowd", "curl")):
        page.get_by_label("Drive").select_option(index=drive)
        expect(page.locator("text.force", has_text=cylinder)).to_have_count(1)
        assert page.evaluate(UNREADABLE) == []


def test_loads_and_joint_forces_share_the_scale_of_the_key(show):
    page = show(example("slider_crank"), 12)
    page.get_by_role("button", name="Forces").click()
    number, unit = page.locator(".scales .force text").text_content().split()
    (start, end), (tail, tip) = ends(page.locator(".scales .force")), ends(page.locator("g.load"))
    assert unit == "kN"
    assert abs(tip - tail) / abs(end - start) == pytest.approx(2 / float(number))  # the gas gives 2 kN


def test_a_cylinder_pushes_its_point_the_way_that_holds_the_load(show):
    model = lw.Model(
        points={"O": [0, 0], "P": [0, 1]},
        bodies={"ground": {"points": ["O"]}, "table": {"points": ["P"]}},
        joints={
            "guide": {"type": "prismatic", "bodies": ["ground", "table"], "through": "O", "axis": [0, 1], "at": "P"}
        },
        loads={"weight": {"at": "P", "force": [0, "-300 N"]}},
        drives={"ram": {"on": "distance(O, P)", "range": [1, 1.5]}},
    )
    page = show(model, 4)
    page.get_by_role("button", name="Forces").click()
    expect(page.locator("text.force")).to_have_text("ram 300 N")
    (tail, tip), (start, end) = ends(page.locator(".overlay > g.force")), ends(page.locator("g.load"))
    assert tip - tail == pytest.approx(start - end)


def test_a_tooths_force_is_drawn_at_the_pitch_point(show):
    page = show(example("planetary"), 12)
    page.get_by_role("button", name="Forces").click()
    expect(page.locator("text.force", has_text="outer")).to_have_count(1)
    pins = [pin.bounding_box() for pin in page.locator("#motion .pin").all()]
    O, P = (box["x"] + box["width"] / 2 - page.locator("#motion .overlay").bounding_box()["x"] for box in pins)
    places = [
        (end.real - O) / (P - O) * 50 for arrow in page.locator(".overlay > g.force").all() for end in ends(arrow)
    ]
    for radius in (20, 80):
        assert any(math.isclose(place, radius, abs_tol=0.5) for place in places)


@pytest.mark.parametrize(("steps", "is_blurred"), [(720, False), (90, True)])
def test_teeth_play_slowly_enough_to_follow_or_else_are_blurred(show, steps, is_blurred):
    page = show(example("planetary"), steps, viewport={"width": 400, "height": 600})

    def outlines():
        return page.locator("#motion .plate").evaluate_all("paths => paths.map((path) => path.getAttribute('d'))")

    sharp = outlines()
    page.get_by_role("button", name="Play").click()
    assert (outlines() != sharp) == is_blurred
    page.get_by_role("button", name="Pause").click()
    assert outlines() == sharp
