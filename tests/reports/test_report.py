import csv
import json
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import formatlab as fl
from formatlab.experiments.results import Filter, Measure, ReaderCheck
from formatlab.reports import markdown, words
from formatlab.reports.choices import Choices
from formatlab.reports.findings import find
from formatlab.reports.screen import screen
from tests.reports.builder import MB, cell, measure, results, typical

AWKWARD = [
    "<b id=x>bold</b></script>",
    "a|b `c` *d* _e_ [f](g) ![h](i) &amp; ~~j~~ \\",
    "=1+1",
    "datum.x'] + {{ 7*7 }}",
    "two\nlines\x1b[31m\x00",
    "[red]größe 日本[/red] :smile:",
]
BARE = Measure(seconds=[0.0], cpu_seconds=[], rows=0, file_bytes=0)
TIMED = ReaderCheck(reader="duckdb", outcome="correct", seconds={"read": [0.1], "group_by": []}, rows=10)
RUNS = {
    "typical": typical(),
    "one cell": results([cell()]),
    "only failures": results([cell(status="failed", reason="crashed " * 99), cell("avro", status="unsupported")]),
    "no cells": results([], method={"interrupted": True}),
    "no rows": results(
        [cell(size=0, write=BARE, read=BARE, projection=BARE, filter=None, column_bytes={"month": 0})] * 2,
        dataset={"rows": 0, "source_bytes": 0},
    ),
    "no figures": results([cell(format, write=BARE, read=None, projection=None, filter=None) for format in "ab"]),
    "500 columns": typical([f"a_rather_long_column_name_{i}" for i in range(500)]),
    "variants": results(
        [cell(options={"row_group_rows": 10**i, "page_bytes": 2**j}, level=j) for i in range(9) for j in range(9)],
        skipped=[f"Step {i} did not fit in the budget" for i in range(30)],
    ),
    "plug-ins": results([cell(f"plug-in {i}", size=(i + 1) * MB, lossless=i > 0) for i in range(12)]),
    "more queries": results(
        [cell(other_projections=[cell().read], other_filters=[BARE], readers=[TIMED]), cell("orc")],
        method={"projections": [["a"], ["b"]], "filters": [Filter(columns=["a"], selectivity=0, text="a = 1")] * 2},
    ),
}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text, self.code = [], "", False
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.code = tag in ("script", "style")

    def handle_data(self, data):
        self.text += "" if self.code else data


def from_markdown(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", RUNS)
def test_every_kind_of_run_gives_the_same_decision_three_ways(name, tmp_path):
    run = RUNS[name]
    page = fl.report(run, tmp_path)
    text = (tmp_path / "report.md").read_text("utf-8")
    lines = [line.text for line in screen(find(run, Choices()), tmp_path)]
    decision = fl.recommend(run)
    for shown in (Page(page.read_text("utf-8")).text, from_markdown(text).text, " ".join(lines)):
        assert decision.headline in shown
        assert decision.reason in shown
        assert not re.search(r"\b(nan|inf|None\b(?! of))\b", shown)
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 40
    charts = set(re.findall(r"\]\((charts/.*?)\)", text))
    assert charts == {f"charts/{path.name}" for path in tmp_path.glob("charts/*")}
    assert all(ElementTree.parse(tmp_path / chart).getroot().tag.endswith("svg") for chart in charts)
    with (tmp_path / "results.csv").open() as file:
        assert [row["format"] for row in csv.DictReader(file)] == [each.format for each in run.cells]


def test_the_screen_has_its_parts_in_order_and_every_format(tmp_path):
    run = typical(skipped=["the damage test, for lack of time"])
    run = replace(run, cells=[*run.cells, cell("lance", status="failed", reason="crashed")])
    findings = find(run, Choices())
    text = "\n".join(line.text for line in screen(findings, tmp_path))
    parts = [
        "Use Parquet",
        "All sampled data survived",
        "Of input",
        "silently wrong",
        "cluster? No",
        "damage test",
        "convert",
    ]
    assert sorted(parts, key=text.index) == parts
    for title in ("CSV", "JSON Lines", "SequenceFile", "Avro", "Parquet", "ORC", "Arrow", "lance"):
        assert re.search(f"^. {title}", text, re.MULTILINE)
    whole = [line.text for line in screen(findings, tmp_path, every_cell=True)]
    assert sum(bool(re.search(r"B +\d+% ", line) or line.startswith("x ")) for line in whole) == len(run.cells)
    assert any(re.search(r"SequenceFile uncompressed +36.0 MB", line) for line in whole)
    assert any(re.search(r"CSV bzip2 +~4.96 MB .* ~2.7 s", line) for line in whole)


@pytest.mark.parametrize("name", AWKWARD)
def test_users_text_stays_text(name, tmp_path):
    def with_name(name):
        run = typical([name, "other", "third"], dataset={"name": name, "sources": [name]}, skipped=[name])
        extra = [cell(name, options={"key": name}), cell(status="failed", reason=name)]
        method = replace(run.method, command=f"formatlab run ``` {name}")
        return replace(run, cells=[*run.cells[18:23], *extra], method=method)

    pages = {}
    for each in (name, "plain"):
        folder = tmp_path / str(len(pages))
        html = Page(fl.report(with_name(each), folder).read_text("utf-8"))
        pages[each] = (html, from_markdown((folder / "report.md").read_text("utf-8")))
    shown, folder = words.visible(name), tmp_path / "0"
    for page, plain in zip(pages[name], pages["plain"], strict=True):
        assert [tag for tag in page.tags if tag != "text"] == [tag for tag in plain.tags if tag != "text"]
        assert f"How to store {shown}" in page.text
        assert f"{shown}: expected 30.7" in page.text
    labels = [node.text for node in ElementTree.parse(folder / "charts/columns.svg").iter() if node.text]
    assert any(label.startswith(shown[:15]) for label in labels)
    with (folder / "results.csv").open(encoding="utf-8") as file:
        assert list(csv.DictReader(file))[-1]["reason"] == (f"'{shown}" if name[0] == "=" else shown)
    assert all(line.text.isprintable() for line in screen(find(with_name(name), Choices()), folder, every_cell=True))


@pytest.mark.parametrize("text", ["1. first", "- item", "# title", "> quote", "---", "__init__", "    code", "$x$"])
def test_markdown_starts_no_block_of_its_own(text):
    page = from_markdown(markdown.escape(text))
    assert (page.tags, page.text.strip()) == (["p"], text.strip())


@pytest.mark.parametrize("text", ["@team", "#12", "https://example.com", "www.example.com", ":smile:"])
def test_markdown_breaks_what_github_would_link(text):
    assert text not in markdown.escape(text)
    assert from_markdown(f"a {markdown.escape(text)}").text.strip() == f"a {text}"


def test_a_second_report_replaces_the_first_and_drops_its_charts(tmp_path):
    fl.report(typical(), tmp_path)
    assert json.loads((tmp_path / "plan.json").read_text()) == typical().tuning.plan
    other = {"version": 1, "columns": {}}
    (tmp_path / "charts/mine.svg").write_text("<svg/>")
    fl.report(results([cell("orc")], tuning=replace(typical().tuning, plan=other)), tmp_path)
    assert "Use ORC" in (tmp_path / "report.md").read_text("utf-8")
    assert json.loads((tmp_path / "plan.json").read_text()) == other
    assert not (tmp_path / "charts/size-read.svg").exists()
    assert (tmp_path / "charts/mine.svg").exists()


@pytest.mark.parametrize("name", ["report.html", "report.md", "results.csv", "plan.json", "charts/filter.svg"])
def test_a_file_of_the_users_is_never_overwritten(name, tmp_path):
    run = results([cell()], tuning=typical().tuning)
    fl.report(run, tmp_path)
    with (tmp_path / name).open("a") as file:
        file.write("my notes")
    before = snapshot(tmp_path)
    with pytest.raises(fl.FileError, match=f"{name} was not made by formatlab"):
        fl.report(run, tmp_path, goal="archive")
    assert snapshot(tmp_path) == before


def test_deciding_loads_no_chart_library():
    code = (
        "import sys, pathlib, formatlab.reports as r, formatlab.reports.screen as s, tests.reports.builder as b;"
        "s.screen(r.find(b.typical(), r.Choices()), pathlib.Path());"
        "assert not {'vl_convert', 'jinja2', 'pandas', 'numba'} & set(sys.modules), sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize("share", [1, 0.1])
def test_a_filter_that_skips_nothing_is_explained(share, tmp_path):
    fl.report(results([cell(filter=measure(0.1, 5_000_000, share=share))]), tmp_path)
    assert ("still read its whole file" in (tmp_path / "report.md").read_text("utf-8")) == (share == 1)
