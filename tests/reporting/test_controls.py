"""A report in Chromium, by keyboard and on a phone."""

import pytest
from playwright.sync_api import expect
from support.examples import example

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


def test_on_a_phone_a_peak_brings_the_drawing_into_view(show):
    page = show(example("slider_crank"), 36, viewport={"width": 360, "height": 640}, has_touch=True)
    page.locator("#sizing .place").first.tap()
    expect(page.locator("#motion .canvas")).to_be_in_viewport(ratio=1)


def test_the_list_of_drives_keeps_the_focus(show):
    page = show(example("excavator"), 12)
    page.get_by_label("Drive").focus()
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Drive")).to_have_value("Drive: curl")
    expect(page.get_by_label("Drive")).to_be_focused()


def test_the_keyboard_adds_the_one_curve_that_it_chooses(show):
    page = show(example("four_bar"), 12)
    plot = page.locator(".plot").first
    plot.get_by_label("Quantity").first.select_option("A.x")
    third = plot.get_by_label("Add a curve").locator("option").nth(3).text_content()
    plot.get_by_label("Add a curve").focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("select:open")).to_have_count(1)
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(plot.get_by_label("Quantity")).to_have_count(2)
    assert [each.input_value() for each in plot.get_by_label("Quantity").all()] == ["A.x", third]
    expect(plot.get_by_label("Add a curve")).to_be_focused()


def test_keys_zoom_pan_and_reset_a_planar_view(show):
    page = show(example("four_bar"), 12)
    canvas = page.locator("#motion .canvas")

    def after(key):
        canvas.press(key)
        return page.locator("#motion .pin").first.evaluate("pin => pin.getBoundingClientRect().toJSON()")

    first = after("0")
    assert after("+")["width"] == pytest.approx(1.4 * first["width"], rel=0.01)
    assert after("-") == pytest.approx(first, abs=0.1)
    assert after("d")["x"] == pytest.approx(first["x"] - 40, abs=0.1)
    assert after("w")["y"] == pytest.approx(first["y"] + 40, abs=0.1)
    assert after("0") == first


def test_keys_orbit_and_pan_a_spatial_view(show):
    page = show(example("rssr"), 12, viewport={"width": 400, "height": 500})
    views = set()
    for key in ("0", "d", "w", "Shift+D", "+"):
        page.locator("#motion .canvas").press(key)
        views.add(page.locator("#motion text.point").first.get_attribute("x"))
    assert len(views) == 5


def test_a_plot_against_a_column_shows_that_value_too(show):
    page = show(example("four_bar"), 12)
    page.get_by_label("Against").first.select_option("A.x")
    page.get_by_label("Position in the motion").fill("2")
    expect(page.locator(".against output")).to_have_text("20 mm")  # 40 mm at 60 degrees


@pytest.mark.parametrize("name", ["planetary", "rack"])
def test_a_loaded_model_plots_the_effort_of_its_drive(show, name):
    page = show(example(name), 12)
    expect(page.get_by_label("Quantity").first).to_have_value("motor.effort")


@pytest.mark.parametrize("font", ["math", "sans-serif", "serif"])
def test_a_subscript_drops_in_any_font(show, visit, folder, font):
    show(example("four_bar"), 12)
    formula = "<math><msub><mi>m</mi><mi>a</mi></msub></math>"
    added = f"<style>math {{ font-family: {font} }}</style>{formula}<footer>"
    (folder / "font.html").write_text((folder / "report.html").read_text().replace("<footer>", added))
    base, script = (letter.bounding_box() for letter in visit((folder / "font.html").as_uri()).locator("mi").all())
    assert 2.5 < script["y"] + script["height"] - base["y"] - base["height"] < 7  # pixels, in a font of 18
