"""What every format must do, under every codec that it can be written with. A new format joins by registering."""

import io
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings

import formatlab as fl
from formatlab.codecs import CODECS
from formatlab.formats import FORMATS
from formatlab.schema.compare import difference
from tests import strategies
from tests.support import SMALL_BLOCKS, WRITABLE, assert_same, file_name, round_trip

PAIRS = [(name, codec) for name in WRITABLE for codec in FORMATS[name].codecs or CODECS.names()]
every_format = pytest.mark.parametrize("name", WRITABLE)
ROWS = 30_000


@pytest.fixture(scope="module")
def table():
    ids = np.arange(ROWS)
    words = np.array(["JFK", "up\ndown", 'say "hi"', "", "a,b"])[ids % 5]
    return pa.table({"id": ids, "word": pa.array(words, mask=ids % 7 == 0), "share": np.sin(ids)})


@pytest.fixture
def path(name, table, tmp_path):
    """`table` in many blocks."""
    fl.write(table, tmp_path / file_name(name), **SMALL_BLOCKS.get(name, {}))
    return tmp_path / file_name(name)


@pytest.mark.parametrize(("name", "codec"), PAIRS)
@settings(max_examples=8)
@given(table=strategies.tables())
def test_any_table_survives_any_codec(name, codec, table, tmp_path):
    assert_same(table, round_trip(table, tmp_path / file_name(name, codec), compression=codec))


@every_format
@settings(max_examples=100)
@given(table=strategies.tables())
def test_any_table_survives_with_its_schema(name, table, tmp_path):
    back = round_trip(table, tmp_path / file_name(name))
    assert_same(table, back)
    assert back.schema == table.schema


@every_format
@pytest.mark.parametrize("mode", ["dense", "sparse"])
def test_unions_survive(name, mode, tmp_path):
    tags = pa.array([5, 7, 7, 5], pa.int8())
    branches = [pa.array([1, 2, 3, None], pa.uint8()), pa.array(["w", "x", None, "z"])]
    layout = [tags, pa.array([0, 1, 2, 3], pa.int32())] if mode == "dense" else [tags]
    union = getattr(pa.UnionArray, f"from_{mode}")(*layout, branches, ["n", "s"], [5, 7])
    member = pa.StructArray.from_arrays([union], ["u"], mask=pa.array([False, True, False, False]))
    table = pa.table({"u": union, "items": pa.ListArray.from_arrays([0, 1, 1, 3, 4], union), "in": member}).slice(1)
    assert round_trip(table, tmp_path / file_name(name)).to_pylist() == table.to_pylist()


@pytest.mark.parametrize("name", [name for name in WRITABLE if FORMATS[name].has_schema])
def test_ordered_categories_keep_their_order(name, tmp_path):
    sizes = pa.DictionaryArray.from_arrays(pa.array([2, 0, None], pa.int8()), ["S", "M", "L"], ordered=True)
    back = round_trip(pa.table({"size": sizes}), tmp_path / file_name(name)).to_pandas()["size"]
    assert list(back.cat.categories) == ["S", "M", "L"]
    assert back.max() == "L"


@every_format
def test_batches_of_views_store_only_their_own_text(name, tmp_path):
    table = pa.table({"text": pa.array([f"{n:040}" for n in range(10_000)], pa.string_view())})
    stream = pa.RecordBatchReader.from_batches(table.schema, table.to_batches(100))
    assert fl.write(stream, tmp_path / file_name(name), compression="none").bytes < 2 * table.nbytes


@every_format
def test_deep_nesting_survives(name, tmp_path):
    value = 1
    for _ in range(10):
        value = [{"in": value}]
    table = pa.table({"deep": [value, None]})
    assert_same(table, round_trip(table, tmp_path / file_name(name)))


@every_format
def test_columns_come_in_the_order_asked_for(name, path, table):
    assert_same(table.select(["share", "id"]), fl.read(path, columns=["share", "id"]))
    assert fl.read(path, columns=[]).shape == (ROWS, 0)


@every_format
def test_each_odd_column_name_can_be_chosen(name, tmp_path):
    table = pa.table({"a": [{"b": 1}], "a.b": [2], "unit price": [3], "`x`": [4], "": [5]})
    for column in table.column_names:
        assert_same(table.select([column]), round_trip(table, tmp_path / file_name(name), columns=[column]))


@every_format
def test_an_unknown_column_gets_a_suggestion(name, path):
    with pytest.raises(fl.UsageError, match="did you mean 'share'"):
        fl.read(path, columns=["shares"])


@every_format
def test_scan_gives_what_read_gives(name, path, table):
    assert_same(table, fl.scan(path).read_all())
    assert_same(table.slice(0, 3), fl.read(path, head=3))


@every_format
def test_filters_give_exact_rows(name, path, table):
    expected = table.filter((pc.field("id") >= 20_001) & (pc.field("word") != "JFK")).select(["share"])
    found = fl.read(path, columns=["share"], filter=[("id", ">=", 20_001), ("word", "!=", "JFK")])
    assert_same(expected, found)


@every_format
@pytest.mark.parametrize("size", [1, 9_000, 100_000, 1 << 30])
def test_splits_give_every_row_once(name, size, path, table):
    if size == 1:
        fl.write(table := table.slice(0, 40), path)
    pieces = pickle.loads(pickle.dumps(fl.splits(path, size)))
    parts = [fl.read(piece) for piece in pieces]
    assert_same(table, pa.concat_tables(parts))
    assert all(part.num_rows for part in parts)
    assert size == 1 or (len(pieces) > 1) == (size < path.stat().st_size)


@every_format
def test_open_files_work_and_stay_open(name, table):
    file = io.BytesIO()
    with fl.open_writer(file, table.schema, format=name) as writer:
        for batch in table.to_batches(7_000):
            writer.write(batch)
    assert (writer.written.rows, writer.written.bytes) == (ROWS, file.tell())
    file.seek(0)
    assert_same(table, fl.read(file))
    assert not file.closed


@every_format
def test_urls_work(name, table):
    fl.write(table, url := f"memory://conformance/{name}/{file_name(name)}")
    assert_same(table, fl.read(url))
    assert_same(table, fl.read(f"memory://conformance/{name}"))


@pytest.mark.parametrize(("name", "codec"), PAIRS)
def test_a_cut_file_is_never_taken_for_a_whole_one(name, codec, table, tmp_path):
    if codec == "none" and FORMATS[name].row_file:
        pytest.skip("plain text has nothing to check it by")
    fl.write(table.slice(0, 2_000), path := tmp_path / file_name(name, codec), compression=codec)
    path.write_bytes(path.read_bytes()[:-21])
    with pytest.raises(fl.DataError, match=path.name):
        fl.read(path)


@every_format
def test_inspect_describes_the_file(name, path, table):
    found = fl.inspect(path)
    assert (found.format, found.rows, found.bytes) == (name, ROWS, path.stat().st_size)
    assert found.schema == table.schema


def test_the_comparison_can_fail(table):
    assert difference(table, table.slice(1))
    assert difference(table, table.set_column(1, "word", table["word"].fill_null("")))
