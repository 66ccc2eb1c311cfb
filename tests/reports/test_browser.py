import os
import shutil
from importlib.util import find_spec

import pytest

import formatlab as fl
from tests.reports.builder import typical

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
TEXT_BOXES = (
    "svg => [...svg.querySelectorAll('text')].map(t => t.getBoundingClientRect().toJSON()).filter(b => b.width)"
)


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium or not find_spec("playwright"):
        (pytest.fail if "FORMATLAB_REQUIRE_BROWSER" in os.environ else pytest.skip)("needs Chromium and playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser.new_page()
        browser.close()


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 2


def test_charts_draw_the_table_sorts_and_no_request_leaves(page, tmp_path):
    run = typical(["<img src=x.png>", "carrier", "origin"])
    address = fl.report(run, tmp_path).as_uri()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))  # what the page's policy blocks lands here
    page.on("pageerror", complaints.append)
    page.goto(address)

    sizes = sorted(cell.size_bytes for cell in run.cells if cell.status == "ok")
    charts = page.locator("figure svg").all()
    assert len(charts) == 7
    assert charts[0].locator("path[aria-label*=', read ']").count() == len(sizes)
    for chart in charts:
        assert chart.bounding_box()["height"] > 100
        boxes = chart.evaluate(TEXT_BOXES)
        assert not [(a, b) for i, a in enumerate(boxes) for b in boxes[:i] if overlap(a, b)]

    matrix = page.locator("#all-cells table.sortable")
    for expected in (sizes, sizes[::-1]):
        matrix.get_by_role("button", name="Size").click()
        shown = matrix.locator("td:nth-child(3)").evaluate_all("cells => cells.map(cell => +cell.dataset.order)")
        assert shown == pytest.approx(expected, rel=1e-5)

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (requests, complaints) == ([address], [])
