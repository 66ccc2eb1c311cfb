"""What the tuner finds, and what it refuses to do."""

import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given

import formatlab as fl
from formatlab.experiments import readers
from formatlab.experiments.sampling import take_sample
from formatlab.experiments.tuning import search, searching
from formatlab.experiments.tuning.trials import Cost, Prices
from tests.strategies import tables
from tests.support import assert_same

ROWS = 20_000


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def events(random):
    return pa.table(
        {
            "id": np.arange(ROWS) * 3 + 7_654_321,
            "kind": random.choice(["secret-alpha", "secret-beta", "secret-gamma"], ROWS),
            "level": random.normal(size=ROWS),
            "sensor": pa.StructArray.from_arrays([random.integers(0, 9, ROWS).cumsum()], ["ticks"]),
        }
    )


def written(table, **options):
    fl.write(table, file := io.BytesIO(), format="parquet", **options)
    return file.getvalue()


def test_it_finds_each_leafs_encoding_and_reports_true_sizes(events):
    plan = fl.tune(events)
    encodings = plan.options["column_encoding"]
    assert encodings["id"] == encodings["sensor.ticks"] == "DELTA_BINARY_PACKED"
    assert encodings["level"] == "BYTE_STREAM_SPLIT"
    assert "kind" not in encodings
    assert (plan.confirmed, plan.sort_by, plan.rows) == (True, [], ROWS)
    assert plan.steps[0].size_bytes == len(written(events))
    file = written(events, plan=plan)
    assert plan.steps[-1].size_bytes == len(file)
    assert_same(events, fl.read(io.BytesIO(file)))


def test_checksums_stay_on(events):
    file = bytearray(written(events, plan=fl.tune(events)))
    file[len(file) // 2] ^= 1
    with pytest.raises(fl.DataError, match="CRC"):
        fl.read(io.BytesIO(file))


def test_a_plan_holds_no_value(events):
    plan = fl.tune(events, reorder=True, filter="kind = 'secret-beta' and id > 7654321")
    text = f"{json.dumps(plan.to_dict())} {plan} {plan.code()}"
    assert "secret" not in text
    assert "7654321" not in text


def test_it_finds_keys_that_pay_only_together(random):
    """Two columns decide eight others, and either alone says nothing about them. A decoy pays at once."""
    row, column, decoy = random.integers(0, [[40], [40], [8]], (3, ROWS))
    looked_up = {f"v{n}": random.integers(0, 4, (40, 40))[row, column] for n in range(8)}
    table = pa.table({"decoy": decoy, "twin": decoy * 2, "row": row, "column": column, **looked_up})
    plan = fl.tune(table, reorder=True)
    by_hand = table.sort_by([(key, "ascending") for key in ("row", "column", "decoy")])
    file = written(table, plan=plan)
    assert len(file) <= 1.03 * fl.tune(by_hand).steps[-1].size_bytes
    assert_same(table.sort_by([(key, "ascending") for key in plan.sort_by]), fl.read(io.BytesIO(file)))


def test_a_good_order_is_left_alone(events):
    assert fl.tune(events.drop_columns("kind"), reorder=True).sort_by == []


def test_a_filter_gets_row_groups_to_skip(random):
    rows = 100_000
    table = pa.table(
        {"shop": random.integers(0, 50, rows), "day": np.arange(rows) // 999, "noise": random.random(rows)}
    )
    plan = fl.tune(table, reorder=True, filter="shop = 7")
    assert plan.sort_by[0] == "shop"
    footer = pq.read_metadata(io.BytesIO(written(table, plan=plan)))
    groups = map(footer.row_group, range(footer.num_row_groups))
    hit = sum(g.num_rows for g in groups if g.column(0).statistics.min <= 7 <= g.column(0).statistics.max)
    assert plan.steps[0].filter_share == 1
    assert plan.steps[-1].filter_share == hit / rows < 0.25


def test_what_loses_on_held_out_rows_is_not_used(random):
    held_out = np.isin(np.arange(ROWS) * 10 // ROWS, searching._HELD_OUT)
    few = random.integers(0, 2**62, 16)[random.integers(0, 16, ROWS)]
    plan = fl.tune(table := pa.table({"n": np.where(held_out, few, np.arange(ROWS))}))
    assert not plan.confirmed
    assert "held-out" in plan.advice[-1]
    assert written(table, plan=plan) == written(table)


def test_time_has_a_price_and_noise_has_none():
    plain = Cost(size=1_000_000, write=1.0, read=0.2)
    prices = Prices.of(plain, share=1)

    def wins(*cost):
        return prices.score(Cost(*cost), plain) < prices.score(plain, plain)

    assert wins(999_999, 1.2, 0.24)
    assert wins(900_000, 3.0, 0.2)
    assert not wins(990_000, 3.0, 0.2)
    assert not wins(950_000, 1.0, 0.4)
    assert not wins(1_000_001, 0.1, 0.02)
    disturbed = iter([Cost(990_000, 1.0, 0.4), Cost(990_000, 1.0, 0.2)])
    assert prices.settled(disturbed.__next__, plain, plain.size).read == 0.2


def test_avoided_encodings_are_not_used(events):
    assert "BYTE_STREAM_SPLIT" not in fl.tune(events, avoid=["byte_stream_split"]).code()


def test_named_readers_that_read_everything_change_nothing(events):
    plan = fl.tune(events, readers=["duckdb", "polars"])
    assert (plan.confirmed, plan.advice) == (True, [])


def test_an_encoding_that_a_reader_lacks_is_not_used(events, monkeypatch):
    def old_reader(path, expected, names):
        group = pq.read_metadata(path).row_group(0)
        return all("DELTA_BINARY_PACKED" not in group.column(leaf).encodings for leaf in range(group.num_columns))

    monkeypatch.setattr(readers, "readable", old_reader)
    plan = fl.tune(events, readers=["duckdb"])
    assert plan.confirmed
    assert "DELTA_BINARY_PACKED" not in plan.code()
    assert plan.advice == ["DELTA_BINARY_PACKED is not used for integer: duckdb failed on it."]


def test_small_files_and_row_groups_are_named_as_the_problem(events, tmp_path):
    (folder := tmp_path / "days").mkdir()
    for day in range(40):
        fl.write(events[day * 50 : day * 50 + 50], folder / f"{day:02}.parquet")
    fl.write(events[:2000], tmp_path / "groups.parquet", row_group_size=50)
    fl.write(events[:2000], whole := tmp_path / "whole.parquet")
    excess = sum(path.stat().st_size for path in folder.iterdir()) / whole.stat().st_size - 1
    (advice,) = fl.tune(folder).advice
    assert "40 files of about 50 rows" in advice
    assert int(advice.split("%")[0].split()[-1]) / 100 == pytest.approx(excess, rel=0.1)
    assert "row groups hold about 50 rows" in fl.tune(tmp_path / "groups.parquet").advice[0]
    assert fl.tune(whole).advice == []


@pytest.mark.parametrize("rows", [0, 1, 3, 10])
@pytest.mark.parametrize("reorder", [False, True])
def test_few_rows(events, rows, reorder):
    plan = fl.tune(table := events[:rows], reorder=reorder, filter="id > 5")
    file = written(table, plan=plan)
    assert len(file) <= len(written(table))
    assert_same(table, fl.read(io.BytesIO(file)).sort_by("id"))


def test_no_time_still_gives_a_plan_for_a_wide_table():
    table = pa.table({f"c{n}": np.arange(50) * n for n in range(500)})
    tuning = search(take_sample(table, 1 << 30), 0, reorder=True)
    assert_same(table, fl.read(io.BytesIO(written(table, plan=fl.Plan.from_dict(tuning.plan)))))


def test_a_name_that_spells_a_nested_path(random):
    table = pa.table({"a.b": np.arange(999), "a": [{"b": str(n)} for n in range(999)], "": np.arange(999)})
    assert_same(table, fl.read(io.BytesIO(written(table, plan=fl.tune(table)))))


@given(table=tables(max_rows=12))
def test_values_and_types_never_change(table):
    numbered = table.append_column("the row", pa.array(range(table.num_rows), pa.int64()))
    back = fl.read(io.BytesIO(written(numbered, plan=fl.tune(numbered, reorder=True))))
    assert back.num_rows == numbered.num_rows
    for place, row in enumerate(back["the row"].to_pylist()):
        assert_same(numbered[row : row + 1], back[place : place + 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 0}, "budget"),
        ({"filter": "knid = 'x'"}, "did you mean 'kind'"),
        ({"filter": "id = 'x'"}, "cannot be compared"),
        ({"readers": ["dukdb"]}, "did you mean 'duckdb'"),
        ({"avoid": ["delta_binary"]}, "DELTA_BINARY_PACKED"),
    ],
)
def test_wrong_calls(events, arguments, message):
    with pytest.raises(fl.UsageError, match=message):
        fl.tune(events, **arguments)
