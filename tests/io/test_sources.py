"""Recognising files, and reading several as one table."""

import datetime as dt
import gzip
import io
import itertools
import pickle
import zipfile

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import formatlab as fl
from tests.support import WRITABLE, assert_same, file_name

TABLE = pa.table({"k": [1, 2], "s": ["a", "b"]})


def folder_of(path, tables, suffix=".parquet"):
    path.mkdir(parents=True, exist_ok=True)
    for number, columns in enumerate(tables):
        fl.write(pa.table(columns), path / f"part-{number}{suffix}")
    return path


def every_way(source, **arguments):
    """What `read` gives, after checking that `scan` and the splits give the same."""
    table = fl.read(source, **arguments)
    assert_same(table, fl.scan(source, **arguments).read_all())
    assert_same(table, pa.concat_tables(fl.read(piece, **arguments) for piece in fl.splits(source, 1 << 20)))
    return table


@pytest.mark.parametrize("name", WRITABLE)
@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_a_file_without_a_suffix_is_recognised(name, wrap, tmp_path):
    fl.write(TABLE, file := io.BytesIO(), format=name)
    (path := tmp_path / "part-00000").write_bytes(wrap(file.getvalue()))
    assert_same(TABLE, every_way(path))


def test_content_wins_over_a_wrong_suffix(tmp_path):
    fl.write(TABLE, path := tmp_path / "t.csv", format="parquet")
    assert_same(TABLE, fl.read(path))


@pytest.mark.parametrize("header", ["ORCID", "PAR1", "SEQ", "BZh", "ARROW1"])
def test_text_that_starts_like_a_binary_format_is_text(header):
    assert fl.read(io.BytesIO(f"{header},n\nx,1\n".encode())).column_names == [header, "n"]


@pytest.mark.parametrize("name", WRITABLE)
def test_a_zip_with_one_table(name, tmp_path):
    fl.write(TABLE, inner := tmp_path / file_name(name))
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(inner, f"export/{inner.name}")
        archive.writestr("README.txt", "About the data")
        archive.writestr(f"__MACOSX/._{inner.name}", "\0")
    assert_same(TABLE, every_way(path))
    with zipfile.ZipFile(path, "a") as archive:
        archive.write(inner, inner.name)
    with pytest.raises(fl.DataError, match="2 tables"):
        fl.read(path)


def test_an_open_file_is_read_from_where_it_stands():
    file = io.BytesIO(b"preamble\nk,s\n1,a\n2,b\n")
    file.readline()
    assert_same(TABLE, fl.read(file))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.parquet", None, "no such file"),
        ("*.parquet", None, "no data files"),
        ("t.parquet", b"", "empty"),
        ("t.csv", b"", "no rows"),
        ("t.avro", b"k,s\n1,a\n", "does not start as Avro"),
        ("t.zip", b"PK\x03\x04\0\0", "zip"),
    ],
)
def test_a_mishap_names_the_file_and_the_cause(name, content, message, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(fl.FormatlabError, match=message) as caught:
        fl.read(tmp_path / name)
    assert str(caught.value).count(str(tmp_path / name)) == 1


def test_a_folder_skips_what_jobs_leave_and_keeps_the_parts_in_order(tmp_path):
    folder = folder_of(tmp_path / "_work" / "[table]", [{"k": [number]} for number in range(12)])
    folder_of(folder / "_temporary", [{"k": [-1]}])
    for name in ("_SUCCESS", ".part-0.parquet.crc", "part-99.parquet"):
        (folder / name).touch()
    assert every_way(folder)["k"].to_pylist() == list(range(12))
    assert every_way(tmp_path / "_work" / "*" / "part-1*.parquet")["k"].to_pylist() == [1, 10, 11]


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_key_value_folders_become_columns(suffix, tmp_path):
    folder_of(tmp_path / "year=2024" / "zip=00501" / "day=2024-01-02" / "city=New%20York", [{"k": [1]}], suffix)
    folder_of(
        tmp_path / "year=2025" / "zip=2" / "day=2025-01-02" / "city=__HIVE_DEFAULT_PARTITION__", [{"k": [2]}], suffix
    )
    assert every_way(tmp_path).to_pylist() == [
        {"k": 1, "year": 2024, "zip": "00501", "day": dt.date(2024, 1, 2), "city": "New York"},
        {"k": 2, "year": 2025, "zip": "2", "day": dt.date(2025, 1, 2), "city": None},
    ]
    assert every_way(tmp_path, columns=["year"], filter=[("day", ">", "2024-06-01")]).to_pydict() == {"year": [2025]}


@pytest.mark.parametrize("suffix", [".parquet", ".avro", ".jsonl"])
@pytest.mark.parametrize("order", list(itertools.permutations(range(2))))
def test_schemas_unify_without_loss_in_any_order(suffix, order, tmp_path):
    parts = [{"x": [30], "at": [{"a": 1}]}, {"x": [30.7], "at": [{"a": 2, "b": "n"}], "added": ["new"]}]
    with pytest.warns(fl.Note, match="filled with nulls.*'at.b', 'added'"):
        table = every_way(folder_of(tmp_path, [parts[index] for index in order], suffix))
    assert sorted(table.to_pylist(), key=lambda row: row["x"]) == [
        {"x": 30.0, "at": {"a": 1, "b": None}, "added": None},
        {"x": 30.7, "at": {"a": 2, "b": "n"}, "added": "new"},
    ]


def test_an_integer_that_no_double_holds_is_not_rounded(tmp_path):
    with pytest.raises(fl.SchemaError, match="'x'"):
        fl.read(folder_of(tmp_path, [{"x": [2**53 + 1]}, {"x": [0.5]}]))


def test_text_files_that_disagree_keep_their_spelling(tmp_path):
    (tmp_path / "a.csv").write_text("k,v\n1,1.50\n2,NA\n")
    (tmp_path / "b.csv").write_text("k,v\n3,soon\n")
    with pytest.warns(fl.Note, match="read as text"):
        assert every_way(tmp_path)["v"].to_pylist() == ["1.50", "NA", "soon"]


@pytest.mark.parametrize("name", WRITABLE)
def test_a_lacking_field_needs_a_rename_or_a_default(name, tmp_path):
    fl.write(pa.table({"old": [1], "at": [{"zip": "00501"}]}), path := tmp_path / file_name(name))
    schema = pa.schema({"at": pa.struct({"code": pa.string(), "n": pa.int8()}), "new": pa.float64()})
    renames = {"old": "new", "at.zip": "at.code"}
    with pytest.raises(fl.SchemaError, match=r"'at\.code'"):
        fl.read(path, schema=schema)
    with pytest.raises(fl.SchemaError, match=r"'at\.n'"):
        fl.read(path, schema=schema, renames=renames)
    for read in (fl.read, lambda *a, **k: fl.scan(*a, **k).read_all()):
        table = read(path, schema=schema, renames=renames, defaults={"at.n": 7}, filter=[("new", "=", 1)])
        assert table.to_pylist() == [{"at": {"code": "00501", "n": 7}, "new": 1.0}]


def test_renames_join_the_columns_of_old_and_new_files(tmp_path):
    folder_of(tmp_path, [{"old": [1]}, {"new": [2]}])
    assert fl.read(tmp_path, renames={"old": "new"}).to_pydict() == {"new": [1, 2]}


@pytest.mark.parametrize("name", WRITABLE)
def test_types_override_some_columns(name, tmp_path):
    fl.write(TABLE, path := tmp_path / file_name(name))
    assert fl.read(path, types={"k": "string"}).to_pydict() == {"k": ["1", "2"], "s": ["a", "b"]}
    with pytest.raises(fl.UsageError, match="unknown column 'kk'"):
        fl.read(path, types={"kk": "string"})


@pytest.mark.parametrize(("text", "type_"), [("035", pa.decimal256(50, 3))])
def test_text_is_not_changed_to_fit_a_stand_in(text, type_):
    with pytest.raises(fl.SchemaError, match="'x'"):
        fl.read(io.BytesIO(f"x\n{text}\n".encode()), schema=pa.schema({"x": type_}))


def test_a_column_in_the_file_outranks_its_folder_in_filters(tmp_path):
    folder_of(tmp_path / "d=1", [{"d": [1, 2]}])
    folder_of(tmp_path / "d=2", [{"d": [2, 3]}])
    assert every_way(tmp_path, filter="d = 2").to_pydict() == {"d": [2, 2]}


def test_what_lies_beside_a_table_adds_no_rows(tmp_path):
    folder_of(tmp_path / "2024", [{"k": [1]}], ".csv")
    (tmp_path / "latest").symlink_to("2024")
    (tmp_path / "README.md").write_text("k\n2\n")
    (tmp_path / "empty.csv.gz").write_bytes(gzip.compress(b""))
    (tmp_path / "~$open.xlsx").write_bytes(b"\x04user" * 30)
    (tmp_path / "blank.csv").write_bytes(b"\r\n")
    folder_of(tmp_path / "run" / "charts", [{"k": [3]}], ".csv")
    for name in "results.json", ".formatlab-reports":
        (tmp_path / "run" / name).write_text("{}")
    with pytest.warns(fl.Note, match="read-me|a formatlab run"):
        assert every_way(tmp_path).to_pydict() == {"k": [1]}


@pytest.mark.parametrize("scheme", ["", "file://"])
@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"])
def test_a_table_with_a_log_is_not_read_as_a_folder(tmp_path, scheme, log):
    folder_of(tmp_path, [{"k": [1]}])
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).write_text("{}")
    with pytest.raises(fl.DataError, match="deleted and replaced rows"):
        fl.read(f"{scheme}{tmp_path}")
    assert fl.read(f"{scheme}{tmp_path}/*.parquet").num_rows == 1


def test_text_that_is_already_unpacked(tmp_path):
    fl.write(TABLE, path := tmp_path / "t.csv.gz")
    with gzip.open(path) as file:
        assert_same(TABLE, fl.read(file))
    path.write_bytes(gzip.decompress(path.read_bytes()))
    assert_same(TABLE, fl.read(path))


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_pieces_follow_renames_given_to_either_call(tmp_path, suffix):
    folder_of(tmp_path, [{"old": [1]}, {"old": [2]}], suffix)
    assert every_way(tmp_path, renames={"old": "new"}).to_pydict() == {"new": [1, 2]}
    schema = pa.schema({"new": pa.int8(), "added": pa.string()})
    pieces = fl.splits(tmp_path, schema=schema, renames={"old": "new"}, defaults={"added": "x"})
    assert fl.read(pickle.loads(pickle.dumps(pieces[1]))).to_pydict() == {"new": [2], "added": ["x"]}
    with pytest.raises(fl.UsageError, match="no others"):
        fl.read(pieces[0], renames={"new": "newer"})


def test_a_piece_is_split_and_counted_within_its_span(tmp_path):
    fl.write(pa.table({"k": range(8)}), path := tmp_path / "t.parquet", row_group_size=1)
    pieces = fl.splits(path, 200)
    assert 1 < len(pieces) < 8
    assert [fl.read(part)["k"].to_pylist() for part in fl.splits(pieces, 1)] == [[k] for k in range(8)]
    assert sum(fl.inspect(piece).rows for piece in pieces) == 8


def test_pieces_of_two_tables_keep_their_own_types(tmp_path):
    (tmp_path / "a.csv").write_text("v\n1.50\nx\n")
    (tmp_path / "b.csv").write_text("v\n2\n")
    pieces = [fl.splits(tmp_path / "a.csv", 1)[0], *fl.splits(tmp_path / "b.csv")]
    with pytest.warns(fl.Note, match="disagree"):
        assert fl.read(pieces).to_pydict() == {"v": ["1.50", "2"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"filters": []}, "did you mean 'filter'"),
        ({"filter": pc.field("k") > 1}, "triples"),
        ({"filter": [1]}, "triples"),
        ({"head": "3"}, "number of rows"),
        ({"types": TABLE.schema}, "takes a dict"),
        ({"schema": {"k": "int64"}}, "use types="),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(fl.UsageError, match=message):
        fl.read(io.BytesIO(b"k\n1\n"), **arguments)


def test_a_url_that_is_a_folder_is_no_destination(tmp_path):
    fl.write(TABLE, f"memory://{tmp_path}/t.csv/part.csv")
    (tmp_path / "t.csv").mkdir()
    for scheme in ("memory", "file"):
        with pytest.raises(fl.FileError, match="is a folder"):
            fl.write(TABLE, f"{scheme}://{tmp_path}/t.csv")
