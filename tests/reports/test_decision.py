import math

import pytest

import formatlab as fl
from formatlab.experiments.results import Evolution, Tuning, TuningStep
from tests.reports.builder import MB, ROWS, cell, checks, measure, results, typical


def test_the_score_is_the_weighted_geometric_mean_of_ratios_to_the_best():
    small, fast = cell("a", size=1 * MB, seconds=0.4), cell("b", size=2 * MB, seconds=0.1)
    decision = fl.recommend(results([fast, small]), goal="archive")
    assert (decision.cell, decision.runner_up) == (small, fast)
    assert [score.median for score in decision.ranking.scores.values()] == pytest.approx([4**0.1, 2**0.9])
    assert "size 90%, read time 5% and write time 5%" in decision.rule
    assert decision.comparison == "Runner-up: b zstd, which writes 4.0 times faster but is 2.0 times larger."


@pytest.mark.parametrize(
    ("goal", "winner"), [("analytics", "parquet"), ("archive", "avro"), ("ingest", "avro"), ("exchange", "parquet")]
)
def test_each_goal_counts_size_and_has_weights_that_add_up(goal, winner):
    decision = fl.recommend(typical(), goal=goal)
    assert decision.cell.format == winner
    assert "size" in [criterion.name for criterion in decision.ranking.weights]
    assert math.fsum(decision.ranking.weights.values()) == pytest.approx(1)


def test_size_alone_does_not_win_and_the_other_goal_is_named():
    decision = fl.recommend(results([cell("csv", "bzip2", size=4 * MB, seconds=2), cell(size=6 * MB)]))
    assert decision.cell.format == "parquet"
    assert decision.would_change[0].startswith("For archive: CSV bzip2, which is 33% smaller but")
    assert "6.00 MB, 19% of the original" in decision.reason


def test_times_are_compared_per_row():
    sampled, whole = cell("a", seconds=1.0, rows=ROWS // 100), cell("b", seconds=0.1)
    assert sampled.read.seconds[0] < whole.read.seconds[0]
    assert fl.recommend(results([sampled, whole])).cell == whole


@pytest.mark.parametrize(("seconds", "spread", "tied"), [(0.105, 0, True), (0.13, 0, False), (0.13, 0.4, True)])
def test_scores_within_five_percent_or_the_noise_tie(seconds, spread, tied):
    decision = fl.recommend(results([cell("a", spread=spread), cell("b", seconds=seconds, spread=spread)]))
    assert bool(decision.ties) == tied
    assert ("(a tie)" in decision.comparison) == tied


@pytest.mark.parametrize(
    ("size", "seconds", "spread", "winner"),
    [
        (4.0, 0.125, 0, "small"),  # within 5%
        (4.0, 0.14, 0.4, "small"),  # within the noise, and close
        (4.0, 0.14, 0, "fast"),  # no tie
        (4.0, 0.2, 0.9, "fast"),  # tied by noise alone
        (4.9, 0.105, 0, "fast"),  # hardly smaller
    ],
)
def test_size_breaks_a_close_tie_and_the_report_says_so(size, seconds, spread, winner):
    def sized(name, size, seconds):
        work = measure(seconds, 5 * MB, spread=spread)
        return cell(name, size=round(size * MB), **dict.fromkeys(("write", "read", "projection", "filter"), work))

    decision = fl.recommend(results([sized("small", size, seconds), sized("fast", 5, 0.1)]))
    scores = {entry.cell.format: score.median for entry, score in decision.ranking.scores.items()}
    assert scores["fast"] < scores["small"]
    assert decision.cell.format == winner
    assert ("(a tie, broken by size): fast" in decision.comparison) == (winner == "small")


def test_a_decision_that_noise_swamps_says_so():
    def comparison(spread):
        return fl.recommend(results([cell("a", spread=spread), cell("b", seconds=0.4, spread=spread)])).comparison

    assert "weak decision" in comparison(0.99)
    assert "weak decision" not in comparison(0.01)


@pytest.mark.parametrize(("lossless", "why"), [(False, "it changed the data"), (None, "its data was not checked")])
def test_only_a_lossless_cell_wins(lossless, why):
    decision = fl.recommend(results([cell("a", size=MB, lossless=lossless), cell("b")]))
    assert decision.cell.format == "b"
    assert f"a zstd would win, but {why}." in decision.would_change


@pytest.mark.parametrize("first", [checks(spark="cannot"), checks(spark="wrong"), []])
def test_the_winner_was_seen_to_be_read_by_the_required_readers(first):
    cells = [cell("a", size=MB, readers=first), cell("b", readers=checks(spark="correct"))]
    assert fl.recommend(results(cells)).cell.format == "a"
    assert fl.recommend(results(cells), readers=["Spark"]).cell.format == "b"
    assert fl.recommend(results(cells, method={"readers": ["spark"]})).cell.format == "b"
    assert fl.recommend(results(cells, method={"readers": ["spark"]}), readers=[]).cell.format == "a"


def test_a_reader_that_fails_on_the_winner_alone_changes_the_answer():
    best = cell(codec="brotli", size=MB, readers=checks(spark="cannot", fastavro="cannot"))
    other = cell(readers=checks(spark="correct", fastavro="cannot"))
    advice = [line for line in fl.recommend(results([best, other])).would_change if "cannot" in line]
    assert advice == ["spark cannot read it. If you need it: Parquet zstd."]


def test_a_reader_that_was_never_checked_is_refused_or_said():
    with pytest.raises(fl.UsageError, match="did you mean 'duckdb'"):
        fl.recommend(typical(), readers="duckbd")
    cut_short = fl.recommend(results([cell()], method={"readers": ["spark"], "interrupted": True}))
    assert "No file was checked with spark" in str(cut_short)


def test_exchange_prefers_more_readers_and_ignores_formatlabs_own():
    def read(format, reader, outcome):
        return Evolution(format=format, reader=reader, change="rename", direction="both", outcome=outcome)

    known, rare = checks(x="correct", y="correct"), checks(x="correct", y="cannot", formatlab="correct")
    assert (
        fl.recommend(results([cell("a", readers=rare), cell("b", readers=known)]), goal="exchange").cell.format == "b"
    )
    evolution = [read("a", "x", "silent"), *[read("a", "formatlab", "correct")] * 999, read("b", "x", "error")]
    decision = fl.recommend(results([cell("a"), cell("b")], evolution=evolution), goal="exchange")
    assert (decision.cell.format, decision.ties) == ("b", [])


def test_a_reader_check_that_was_skipped_does_not_count_as_failed():
    cells = [cell(format, size=MB, readers=checks(x="correct")) for format in "ab"]
    decision = fl.recommend(
        results([*cells, cell("c", size=2 * MB, readers=checks(x="correct", y="correct"))]), goal="exchange"
    )
    assert decision.cell.format == "a"
    assert "stock readers" in decision.caveats[0]


def test_a_missing_figure_neither_wins_nor_stops_the_others():
    partial = cell("a", size=MB, read=None)
    assert fl.recommend(results([partial, cell("b"), cell("c", seconds=1)])).cell.format == "b"
    decision = fl.recommend(results([partial, cell("b"), cell("c", read=None)]))
    assert decision.cell == partial
    assert decision.caveats == ["The score leaves out what was not measured: read time."]


def test_tiny_memory_figures_do_not_decide():
    lean, quick = cell("a", write=measure(0.12, MB, memory=0)), cell("b", write=measure(0.1, MB, memory=2 * MB))
    assert fl.recommend(results([lean, quick]), goal="ingest").cell == quick


def test_a_tuned_winner_carries_its_plan_and_what_reordering_adds():
    def tuning(size):
        step = TuningStep(name="all", size_bytes=size, write_seconds=1, read_seconds=1)
        return Tuning(plan={"version": 1}, rows=100, steps=[step], confirmed=True)

    decision = fl.recommend(results([cell(), cell(size=MB, tuned=True)], tuning=tuning(1000), reordering=tuning(600)))
    assert decision.plan == {"version": 1}
    assert "makes the tuned file 40% smaller" in decision.would_change[-1]


@pytest.mark.parametrize(
    ("run", "why"),
    [
        (results([cell()], dataset={"rows": 0}), "no rows"),
        (results([cell(status="failed", reason="out of memory")]), "out of memory"),
        (results([cell(lossless=False)]), "it changed the data"),
        (results([], method={"interrupted": True}), "stopped"),
    ],
)
def test_no_decision_says_why(run, why):
    decision = fl.recommend(run)
    assert decision.cell is None
    assert why in decision.reason


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"goal": "archiv"}, "did you mean 'archive'"),
        ({"gaol": "archive"}, "did you mean 'goal'"),
        ({"total_size": "500"}, "with its unit"),
        ({"total_size": "1,5GB"}, "with its unit"),
        ({"daily_size": -1}, "above 0"),
        ({"window": "1 week"}, "30min"),
        ({"window": math.inf}, "30min"),
        ({"assume": {"disk_latency": 1}}, "did you mean 'disk_latency_ms'"),
        ({"assume": {"ssd_mb_per_s": 0}}, "above 0"),
        ({"assume": {"price_per_gb_month": "cheap"}}, "give a number"),
    ],
)
def test_wrong_choices_are_refused(choices, message):
    with pytest.raises(fl.UsageError, match=message):
        fl.recommend(results([cell()]), **choices)
