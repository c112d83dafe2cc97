"""What a report holds, read from its HTML."""

import base64
import html
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
import linkwright.reporting
from linkwright.examples import path_of, paths
from linkwright.reporting.formulas import equations_section
from linkwright.reporting.report import report


def page_of(subject, **options):
    return report(subject, **{"equations": 0} | options).html


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def column(page, name):
    found = next(each for each in data_of(page)["clips"][0]["columns"] if each["name"] == name)
    packed = found["values"]
    return found | {"values": np.frombuffer(base64.b64decode(packed), "<f4") if isinstance(packed, str) else packed}


def cells(page, name):
    row = re.search(rf"<tr><td>{re.escape(name)}</td>(.*?)</tr>", page)[1]
    return [html.unescape(re.sub("<.*?>", "", cell)).replace("\xa0", " ") for cell in row.split("</td>")[:-1]]


def lever(**keys):
    """A point mass of 2 kg on an arm of 500 mm, turned slowly under gravity."""
    return lw.Model(
        **{
            "length_unit": "mm",
            "gravity": [0, "-10 m/s^2"],
            "points": {"O": [0, 0], "P": [300, 400]},
            "bodies": {"ground": {"points": ["O"]}, "arm": {"points": ["O", "P"]}},
            "masses": {"P": "2 kg"},
            "drives": {"motor": {"on": "arm.angle", "speed": "2 rad/s", "range": ["-90 deg", "90 deg"]}},
        }
        | keys
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", paths())
def test_every_example_has_a_small_page_that_refers_to_nothing(name):
    page = page_of(example(name))
    assert len(page.encode()) < 2_600_000  # the equations may add 0.4 MB
    assert data_of(page)["clips"][0]["drawing"]["shapes"]
    assert re.findall(r"<\w+ [^<>]*\b(?:src|href)=\"(?!data:)", page) == []


def test_the_sizing_table_holds_the_closed_forms():
    page = page_of(lever(), steps=7)  # no row is at the peak
    assert cells(page, "motor.effort") == ["10 N·m", "0°", f"{10 / math.sqrt(2):.5g} N·m", f"{20 / math.pi:.5g} N·m"]
    assert cells(page, "arm.O")[:2] == ["24 N", "−90°"]  # m g + m r omega^2


def test_plots_are_in_the_files_units():
    height = column(page_of(lever(), steps=4), "P.y")
    assert height["unit"] == "mm"
    assert height["values"] == pytest.approx(500 * np.sin(np.radians([-90, -45, 0, 45, 90])), abs=1e-4)


def test_a_pole_breaks_the_curve_and_is_marked():
    page = page_of(example("press"), steps=100)
    angle, breaks = column(page, "crank.angle")["values"], column(page, "work.magnitude")["breaks"]
    assert len(breaks) == 2
    assert all(angle[row] < pole < angle[row + 1] for row, pole in zip(breaks, (270, 450)))
    assert [event["at"] for event in data_of(page)["clips"][0]["events"]] == pytest.approx([270, 450])
    assert cells(page, "work.magnitude")[0] == "unbounded"


def test_an_undetermined_force_has_no_number():
    page = page_of(example("three_cranks"), steps=10)
    assert column(page, "rod.A2.f")["values"] is None
    assert cells(page, "rod.A2") == ["undetermined", "–", "–"]


def test_a_model_that_does_not_assemble_shows_its_gap():
    result = report(lw.example("four_bar", b="30 mm", c="20 mm"))
    assert result.sections == ["source"]
    assert ["stays open by 10 mm" in note for note in result.notes] == [True]
    assert data_of(result.html)["clips"][0]["drawing"]["gaps"]


def test_a_motion_is_shown_as_it_is():
    motion = lw.sweep(lever(), start="10 deg", stop="20 deg", steps=2)
    assert column(page_of(motion), "arm.angle")["values"] == pytest.approx([10, 15, 20])
    with pytest.raises(lw.ModelError, match="shown as it is"):
        report(motion, steps=5)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "size"), [(60, 2), (15, 3)])
def test_a_long_chain_still_fits(count, size):
    rods = {f"b{i}": {"points": [f"P{i}", f"P{i + 1}"], "mass": 1} for i in range(count)}
    model = lw.Model(
        gravity=[0, -9.81, 0][:size],
        points={f"P{i}": [0.1 * i, -0.02 * i, 0.01 * i * i][:size] for i in range(count + 1)},
        bodies={"ground": {"points": ["P0"]}} | rods,
    )
    assert len(page_of(model, duration=0.3).encode()) < 2_600_000


def test_text_cannot_leave_its_place():
    name = "</script><b>=1+1"
    page = page_of(lever(name=name), steps=2)
    assert "<b>" not in page
    assert html.unescape(re.search("<h1>(.*)</h1>", page)[1]) == name


def test_equations_are_typeset():
    text = re.sub(r"<.*?>|\u2061|\u2062", "", equations_section(example("oscillator"), 30))
    assert re.search(r"ms¨rail\+cs˙rail\+.*k.*=0", text)


@pytest.mark.slow
def test_slow_equations_are_given_up():
    result = report(example("bicycle"), duration=0.01, steps=2, equations=0.01)
    assert "<math" not in result.html
    assert ["equations" in note for note in result.notes] == [True]


def test_the_command_writes_beside_the_model(cli, model_file):
    fields = cli("report", model_file, "--set", "a=30 mm", "--equations", 0, "--steps", 4, "--json").json
    assert fields == {
        "output": str(model_file.with_suffix(".html")),
        "sections": ["findings", "ranges", "source"],
        "notes": [],
    }
    assert column(Path(fields["output"]).read_text(encoding="utf-8"), "A.x")["values"][0] == 30


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--output", "four_bar.toml"], "the model file itself"),
        (["--output", "absent/page.html"], "Cannot write"),
        (["--drive", "moter"], "Did you mean 'motor'"),
        (["--drive", "motor", "--duration", "1 s"], "not both"),
        (["--duration", "3 mm"], "a time"),
        (["--steps", "0"], "from 1 to 10,000"),
        (["--steps", "20000"], "from 1 to 10,000"),
    ],
)
def test_a_wrong_call_is_refused(cli, model_file, folder, options, said):
    outcome = cli("report", model_file, "--equations", 0, *options)
    assert (outcome.status, said in outcome.err) == (2, True), outcome.err
    assert list(folder.iterdir()) == [model_file]
    assert model_file.read_text() == path_of("four_bar").read_text()


def test_each_library_carries_its_licence():
    page, vendor = page_of(example("rssr"), steps=2), Path(linkwright.reporting.__file__).parent / "web" / "vendor"
    assert [licence.read_text() in page for licence in vendor.glob("*.LICENSE")] == [True, True]


def test_modes_are_listed_and_animated():
    page = page_of(example("oscillator"), steps=10)  # 2 kg, 50 N/m and 1 N s/m
    assert f"{5 / math.tau:.5g}\xa0Hz" in page
    assert "5\xa0%" in page
    assert [mode["drawing"]["rows"] > 10 for mode in data_of(page)["modes"]] == [True]


@pytest.mark.parametrize("name", ["page.pdf", "page"])
def test_a_report_is_only_written_as_html(cli, folder, model_file, name):
    outcome = cli("report", model_file, "-o", name)
    assert outcome.status == 2 and "print it" in outcome.err and not (folder / name).exists()
    assert cli("report", model_file, "-o", "page.HTM", "--equations", "0", "--steps", "4").status == 0


@pytest.mark.slow
def test_a_report_can_play_one_cycle_of_steady_running():
    model = example("flywheel")
    (clip,) = data_of(page_of(model, periodic=True, steps=8))["clips"]
    period = lw.simulate(model, periodic=True)["t"][-1]
    assert clip["caption"] == f"One cycle of steady running, from 0\xa0s to {period:.4g}\xa0s"
    with pytest.raises(lw.ModelError, match="no sweep or duration"):
        page_of(model, periodic=True, duration=1)
