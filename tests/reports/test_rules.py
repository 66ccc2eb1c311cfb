from dataclasses import replace

import pytest

from formatlab.reports.choices import Choices
from formatlab.reports.findings import find
from formatlab.reports.rules import rules_of_thumb
from tests.reports.builder import MB, cell, columns, measure, results


def verdict(claim, cells, **changes):
    rules = rules_of_thumb(find(results(cells, **changes), Choices()))
    (rule,) = (rule for rule in rules if rule.claim.startswith(claim))
    return rule.verdict


def test_snappy_is_judged_on_disk_time_and_not_on_the_warm_cache():
    cells = [cell(codec="none", size=100 * MB, seconds=0.1), cell(codec="snappy", size=30 * MB, seconds=0.2)]
    assert verdict("Snappy", cells) == "held"
    assert verdict("Snappy", cells, method={"cold": True}) == "did not hold"


@pytest.mark.parametrize(
    ("claim", "codec", "other", "seconds"),
    [
        ("gzip writes", "gzip", "snappy", (0.3, 0.102, 0.05)),
        ("gzip reads", "gzip", "snappy", (0.11, 0.15, 0.3)),
        ("bzip2", "bzip2", "gzip", (0.9, 0.2, 0.1)),
    ],
)
def test_rules_about_codecs(claim, codec, other, seconds):
    found = [verdict(claim, [cell(codec=codec, seconds=each), cell(codec=other)]) for each in seconds]
    assert found == ["held", "too close", "did not hold"]


def test_formats_that_disagree_are_too_close():
    cells = [cell("a", "gzip", seconds=1), cell("b", "gzip", seconds=0.01), cell("a", "snappy"), cell("b", "snappy")]
    assert verdict("gzip writes", cells) == "too close"


@pytest.mark.parametrize(
    ("claim", "holds", "fails"),
    [
        ("Columnar files are smaller", {"size": MB}, {"size": 9 * MB}),
        ("Columnar files take longer", {"seconds": 1}, {"seconds": 0.01}),
        (
            "Columnar files take more memory",
            {"write": measure(1, MB, memory=99 * MB)},
            {"write": measure(1, MB, memory=1)},
        ),
        ("Projection", {"projection": measure(1, 5 * MB, share=0.2)}, {}),
        ("Sorted", {"column_bytes": {"month": 100, "dest": MB}}, {"column_bytes": {"month": MB, "dest": MB}}),
    ],
)
def test_rules_about_layout_follow_the_cells_and_not_their_names(claim, holds, fails):
    found = [verdict(claim, [cell("csv", columnar=True, **changes), cell("parquet")]) for changes in (holds, fails)]
    assert found == ["held", "did not hold"]


def test_half_of_the_formats_decide_where_the_others_are_too_close():
    cells = [cell("a", "gzip", seconds=1), cell("b", "gzip"), cell("a", "snappy"), cell("b", "snappy")]
    assert verdict("gzip writes", cells) == "held"
    assert verdict("gzip writes", [*cells, cell("c", "gzip"), cell("c", "snappy")]) == "too close"


def test_one_column_does_not_outvote_the_other_sorted_ones():
    sizes = {"month": 200, "day": 1000, "time": MB}
    described = [replace(column, is_sorted=True) for column in columns(sizes)]
    assert verdict("Sorted", [cell(columnar=True, column_bytes=sizes)], dataset={"columns": described}) == "held"


def test_memory_on_few_rows_proves_nothing():
    heavy = cell("a", columnar=True, write=measure(1, MB, memory=80 * MB))
    assert verdict("Columnar files take more memory", [heavy, cell("b")]) == "held"
    assert verdict("Columnar files take more memory", [heavy, cell("b", rows=1000)]) == "too close"


def test_containers_are_judged_among_the_formats_that_hadoop_reads():
    split, unread = cell("a", container=True, splittable=True), cell("b", container=True, splittable=False)
    assert verdict("A container", [split, unread]) == "held"
    assert verdict("A container", [split, cell("a", "xz", container=True, splittable=False)]) == "did not hold"


def test_one_cell_tests_no_rule():
    assert {rule.verdict for rule in rules_of_thumb(find(results([cell()]), Choices()))} == {"not tested"}
