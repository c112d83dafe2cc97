"""The manual hangs together: its links lead somewhere, and its lists are whole."""

import inspect
import re
import runpy
import tomllib
from pathlib import Path

import pytest

import linkwright as lw
from linkwright import examples

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
GALLERY = DOCS / "start" / "gallery.md"
MANUAL = sorted(DOCS.rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]


def prose(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """The anchor of each heading, as GitHub makes it."""
    headings = re.findall(r"^#+ (.*)$", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def local_links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def resolves(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_and_image_resolves(page):
    assert [link for link in local_links(page) if not resolves(page, link)] == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# Stops, and `lift-off`\n[a](#stops-and-lift-off) [b](#stops) ![c](gone.png)", encoding="utf-8")
    assert [resolves(page, link) for link in local_links(page)] == [True, False, False]


def test_the_gallery_lists_every_example():
    written = GALLERY.read_text(encoding="utf-8")
    assert anchors(GALLERY) == {"gallery", *examples.paths()}, "Run: python tools/gallery.py"
    assert written == runpy.run_path(str(ROOT / "tools" / "gallery.py"))["gallery"](), "Run: python tools/gallery.py"


@pytest.mark.parametrize("name", lw.__all__)
def test_the_python_page_has_each_public_name_and_its_arguments(name):
    text, public = prose(DOCS / "reference" / "python.md"), getattr(lw, name)
    assert f"`lw.{name}" in text
    if inspect.isfunction(public):
        code_words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", text))))
        assert set(inspect.signature(public).parameters) - code_words == set()


@pytest.mark.parametrize("contents", [ROOT / "README.md", DOCS / "index.md"], ids=lambda page: page.stem)
def test_the_contents_lead_to_every_page(contents):
    linked = {contents.parent / link.partition("#")[0] for link in local_links(contents)}
    assert set(MANUAL) - linked - {contents} == set()


def test_the_site_lists_every_page_once():
    nav = tomllib.loads((ROOT / "zensical.toml").read_text(encoding="utf-8"))["project"]["nav"]
    parts = [pages for entry in nav for pages in entry.values()]
    assert sorted(DOCS / page for part in parts for page in ([part] if isinstance(part, str) else part)) == MANUAL
