"""A real browser, and a live server on a free port."""

import os
import shutil
import threading
from contextlib import ExitStack

import pytest
from support.desk import Desk

from linkwright.editing.server import EditorServer
from linkwright.examples import path_of
from linkwright.reporting.clips import Choice
from linkwright.reporting.report import report
from linkwright.reporting.server import Server
from linkwright.reporting.watching import Watched

# Chromium draws parts of its own window as web pages, which for each new window cost more than the page under test.
OWN_PAGES = "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxPopup,WebUIReloadButton"
# A second list of features replaces Playwright's, so this repeats those that go on line or hold back a page.
UNWANTED = "AimEnabled,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch"
SWITCHES = [
    "--disable-gpu",  # an emulated one is slower than none
    "--enable-unsafe-swiftshader",  # but WebGL needs it
    "--disable-site-isolation-trials",  # so that a tab keeps its process from page to page
    "--process-per-site",
    f"--disable-features={OWN_PAGES},RenderDocument,SpareRendererForSitePerProcess,{UNWANTED}",
]
DESK = {"width": 1200, "height": 800}


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the browser tests need Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=SWITCHES)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def blank_tabs():
    """Those that earlier tests have left. Opening a tab takes longer than loading a page, and no page stores data."""
    return []


@pytest.fixture
def visit(browser, blank_tabs):
    """Opens an address, paused. Afterwards, no page may have had an error or asked for anything elsewhere."""
    faults = []

    def leave(page):
        page.goto("about:blank")
        page.mouse.up()
        page.mouse.move(0, 0)
        blank_tabs.append(page)

    def open_page(url, may_be_refused=False, viewport=DESK, **device):
        def note(message):
            if message.type == "error" and not (may_be_refused and "403" in message.text):
                faults.append(message.text)

        page = blank_tabs.pop() if blank_tabs and not device else browser.new_page(reduced_motion="reduce", **device)
        endings.callback(page.close if device else lambda: leave(page))
        listeners = {
            "console": note,
            "pageerror": lambda error: faults.append(error.stack),
            "request": lambda request: request.url.startswith(url) or faults.append(request.url),
        }
        for event, listener in listeners.items():
            page.on(event, listener)
            endings.callback(page.remove_listener, event, listener)
        endings.callback(page.title)  # a call lets the events that are on their way arrive
        page.set_viewport_size(viewport)
        page.goto(url)
        return page

    with ExitStack() as endings:
        yield open_page
    assert faults == []


@pytest.fixture
def show(visit, folder):
    def open_report(subject, steps=360, equations=0, **options):
        report(subject, folder / "report.html", equations=equations, steps=steps)
        return visit((folder / "report.html").as_uri(), **options)

    return open_report


@pytest.fixture
def model_file(folder):
    return shutil.copy(path_of("four_bar"), folder / "four_bar.toml")


@pytest.fixture
def patience():
    """No equations, unless a test asks: their process is slow to start."""
    return 0


@pytest.fixture
def given():
    """The parameters of --set."""
    return {}


@pytest.fixture
def server(model_file, given, patience):
    with Server(Watched(model_file, given, Choice(steps=72), patience)) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def editor(tmp_path):
    (tmp_path / "work").mkdir()
    with EditorServer(tmp_path / "work" / "drawn.toml") as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def open_desk(editor, visit):
    def opened(example=None, text=None, **options):
        if example or text:
            editor.file.path.write_text(text or path_of(example).read_text(encoding="utf-8"), encoding="utf-8")
        return Desk(visit(editor.url, viewport={"width": 1440, "height": 820}, **options), editor.file.path)

    return opened
