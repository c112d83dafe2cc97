"""The page in Chromium. The `visit` fixture fails a test on any console error or outside request."""

import math
import re

import pytest
from playwright.sync_api import expect
from support.examples import example

import linkwright as lw

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)
NASTY = "</script><b>$title ${x} <!-- =1+1"


def shown(locator):
    return float(re.search(r"[-\d.]+", locator.text_content().replace("−", "-").split("=")[-1])[0])


def pins(page):
    """The centres of the pins on the screen, in the order of the model's points."""
    boxes = [pin.bounding_box() for pin in page.locator("#motion .pin").all()]
    return [complex(box["x"] + box["width"] / 2, -box["y"] - box["height"] / 2) for box in boxes]


def test_scrubbing_moves_the_drawing_and_the_plots_together(show):
    page = show(example("four_bar"))
    page.get_by_label("Quantity").first.select_option("A.y")
    page.get_by_label("Position in the motion").fill("60")
    expect(page.locator(".transport output")).to_have_text("crank.angle = 60°")
    assert shown(page.locator(".legend output").first) == pytest.approx(40 * math.sin(math.pi / 3), abs=0.01)
    O2, O4, A, B = pins(page)
    mm = (O4 - O2) / 100
    assert (A - O2) / mm == pytest.approx(complex(20, 20 * math.sqrt(3)), abs=0.1)
    assert [abs((B - A) / mm), abs((B - O4) / mm)] == pytest.approx([120, 80], abs=0.1)

    box = page.locator(".u-over").first.bounding_box()
    page.mouse.click(box["x"] + 0.75 * box["width"], box["y"] + 20)
    assert shown(page.locator(".transport output")) == pytest.approx(270, abs=1.5)

    A, to = pins(page)[2], O2 - 40 * mm
    page.mouse.move(A.real, -A.imag)
    page.mouse.down()
    page.mouse.move(to.real, -to.imag, steps=4)
    page.mouse.up()
    assert shown(page.locator(".transport output")) == pytest.approx(180, abs=1.5)


def test_the_keyboard_steps_plays_and_pauses(show):
    page = show(example("four_bar"))
    canvas, readout = page.locator("#motion .canvas"), page.locator(".transport output")
    canvas.press("End")
    canvas.press("Shift+ArrowLeft")
    expect(readout).to_have_text("crank.angle = 350°")
    canvas.press("Space")
    expect(readout).not_to_have_text("crank.angle = 350°")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_any_quantity_plots_against_any_other(show):
    page = show(example("four_bar"))
    page.get_by_role("button", name="Add a plot").click()
    plot = page.locator(".plot").last
    plot.get_by_label("Quantity").select_option("A.y")
    plot.get_by_label("Against").select_option("A.x")
    box = plot.locator(".u-over").bounding_box()
    plot.locator(".u-over").click(position={"x": box["width"] / 2, "y": box["height"] - 2})  # the circle's bottom
    assert shown(page.locator(".transport output")) == pytest.approx(270, abs=2)
    plot.get_by_label("Add a curve").select_option("O4.x")
    expect(plot.locator(".legend output")).to_have_text([re.compile("−(40|39.9)"), "100 mm"])
    plot.get_by_label("Remove this plot").click()
    expect(page.locator(".plot")).to_have_count(3)


def test_arrows_come_on_request_and_a_table_leads_to_its_pose(show):
    page = show(example("slider_crank"))
    expect(page.locator("text.load")).to_have_text("gas 2 kN")
    expect(page.locator("text.velocity, text.force")).to_have_count(0)
    page.get_by_role("button", name="Velocities").click()
    assert shown(page.locator("text.velocity").first) == pytest.approx(0.05 * 1500 * math.tau / 60, abs=0.005)
    page.get_by_role("button", name="Forces").click()
    expect(page.locator("text.force")).to_have_count(4)
    place = page.locator("#sizing .place").first
    place.click()
    assert shown(page.locator(".transport output")) == pytest.approx(shown(place), abs=0.51)


def test_a_spatial_model_orbits_and_zooms(show):
    page = show(example("rssr"), viewport={"width": 700, "height": 600})
    canvas = page.locator("#motion .canvas > canvas")
    pictures = [canvas.evaluate("canvas => canvas.toDataURL()")]
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 260, box["y"] + 110)
    page.mouse.up()
    pictures.append(canvas.evaluate("canvas => canvas.toDataURL()"))
    page.locator("#motion").get_by_label("Zoom in").click()
    pictures.append(canvas.evaluate("canvas => canvas.toDataURL()"))
    page.locator("#motion").get_by_label("Position in the motion").fill("100")
    pictures.append(canvas.evaluate("canvas => canvas.toDataURL()"))
    assert len(set(pictures)) == 4


def test_a_dark_phone_scrubs_by_touch_and_prints_on_white(show):
    page = show(example("excavator"), 36, viewport={"width": 360, "height": 700}, has_touch=True, color_scheme="dark")

    def paper():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor").split(",")[1])

    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label("Drive").select_option(index=1)
    before = page.locator(".transport output").inner_text()
    assert before.startswith("distance(C3, C4)")
    page.locator(".u-over").first.tap(position={"x": 30, "y": 30})
    expect(page.locator(".transport output")).not_to_have_text(before)
    assert paper() < 60
    assert page.pdf().startswith(b"%PDF")
    page.emulate_media(media="print")
    assert paper() == 255


def test_each_mode_plays(show):
    page = show(example("quarter_car"))
    expect(page.locator("#mode output")).to_have_text("Mode 1")
    page.get_by_role("button", name="Mode 2").click()
    expect(page.locator("#mode output")).to_have_text("Mode 2")
    before = page.locator("#mode .flat").inner_html()
    page.locator("#mode").get_by_label("Position in the motion").fill("10")
    assert page.locator("#mode .flat").inner_html() != before


def test_names_stay_text(show):
    keys = example("four_bar").to_dict() | {"name": NASTY}
    page = show(lw.Model(**keys))
    assert page.title() == page.locator("h1").inner_text() == NASTY
    expect(page.locator("#source")).to_contain_text(NASTY)
    expect(page.locator("b")).to_have_count(0)


def test_a_live_page_follows_its_sliders_and_its_file(server, visit, model_file):
    page, text = visit(server.url), model_file.read_text()
    page.get_by_label("Quantity").first.select_option("A.x")
    crank, mistake = page.locator(".legend output").first, page.get_by_role("alert")
    expect(crank).to_have_text("40 mm")
    page.get_by_label("a", exact=True).fill("30")
    expect(crank).to_have_text("30 mm")
    expect(page.locator("#source")).to_contain_text('a = "30 mm"')
    good = pins(page)

    model_file.write_text(text.replace("length =", '"<b>" =', 1))
    expect(mistake).to_contain_text("<b>")
    assert pins(page) == good

    model_file.write_text(text.replace('"40 mm"', '"35 mm"').replace("Crank-rocker", NASTY))
    expect(crank).to_have_text("35 mm")  # the file overrules the slider
    expect(mistake).to_be_hidden()
    expect(page.locator("h1")).to_have_text(NASTY)

    page.get_by_label("Value of d").fill("245")  # the three links add up to 235 mm
    expect(page.locator(".notes")).to_contain_text("stays open by 10 mm")
    assert sum(shown(gap) for gap in page.locator("text.gap").all()) == pytest.approx(10, abs=0.01)
    page.get_by_role("button", name="Back to the file").click()
    expect(crank).to_have_text("35 mm")
    expect(page.locator("b, .gap")).to_have_count(0)


def test_a_comma_in_a_parameters_box_marks_decimals_or_is_refused(server, visit):
    page = visit(server.url)
    box, source = page.get_by_label("Value of a"), page.locator("#source")
    box.clear()
    box.press_sequentially("32,5")
    expect(source).to_contain_text('a = "32.5 mm"')
    box.press("Enter")
    for unclear in ("1,250", "3,2,5", "30 kg"):
        box.fill(unclear)
        expect(page.locator("#sliders input:invalid")).to_have_count(1)
        expect(page.get_by_label("a", exact=True)).to_have_value(re.compile("3[23]"))
    box.fill("30")
    expect(page.locator("#sliders input:invalid")).to_have_count(0)


def test_a_parameters_box_takes_a_unit_and_applies_no_part_of_a_mistake(server, visit):
    page = visit(server.url)
    box, source = page.get_by_label("Value of a"), page.locator("#source")
    box.clear()
    box.press_sequentially("4.5 cm")
    expect(source).to_contain_text('a = "45 mm"')
    expect(page.locator("#sliders input:invalid")).to_have_count(0)
    box.press("Enter")
    box.fill("3")
    expect(source).to_contain_text('a = "3 mm"')
    box.press_sequentially(" kg")
    expect(page.locator("#sliders input:invalid")).to_have_count(1)
    expect(source).to_contain_text('a = "45 mm"')


OVERPRINTS = """async (playing) => {
  const slider = document.querySelector("#motion .transport input"), found = [];
  for (let row = 0; row < 72; row++) {
    if (!playing) Object.assign(slider, { value: row }).dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    const texts = [...document.querySelectorAll("#motion .overlay > text")].map((t) => [t.textContent, t.getBBox()]);
    texts.forEach(([name, a], i) => texts.slice(0, i).forEach(([other, b]) => {
      const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
      const down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
      if (across > 1 && down > 3) found.push([row, name, other]);
    }));
  }
  return found;
}"""


def test_no_label_is_written_over_another(show):
    page = show(example("slider_crank"), steps=72)
    page.get_by_role("button", name="Forces").click()
    expect(page.locator("#motion .overlay > text").nth(4)).to_be_attached()  # so there are labels to compare
    assert page.evaluate(OVERPRINTS, False) == []
    page.locator("#motion").get_by_role("button", name="Play").click()
    assert page.evaluate(OVERPRINTS, True) == []
