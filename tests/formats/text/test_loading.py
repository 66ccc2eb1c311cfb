"""Users' files through the public functions: types, clean-up, ambiguity and damage."""

import csv
import gzip
import json
import warnings
from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.errors import DataError, LimitError, Note, SchemaError, UsageError
from tests.support import SHARED, needs_shared

pytestmark = pytest.mark.filterwarnings("ignore::formatlab.errors.Note")


@pytest.fixture
def save(tmp_path):
    def save(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def notes_of(path, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fl.read(path, **options)
    return [each.message for each in caught if isinstance(each.message, Note)]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ('"00501"|02134', pa.string(), ["00501", "02134"]),
        ("9007199254740993|", pa.int64(), [9007199254740993, None]),
        ("-9223372036854775808|0", pa.int64(), [-(2**63), 0]),
        ("18446744073709551615|1", pa.uint64(), [2**64 - 1, 1]),
        ("18446744073709551616|1", pa.decimal128(38, 0), [2**64, 1]),
        ("18446744073709551615|-1", pa.decimal128(38, 0), [2**64 - 1, -1]),
        ("1700000000.1234567891|2", pa.decimal128(38, 10), [Decimal("1700000000.1234567891"), 2]),
        ("9007199254740993|0.5", pa.decimal128(38, 1), [9007199254740993, Decimal("0.5")]),
        ("0.30000000000000004|1e300|-inf", pa.float64(), [0.1 + 0.2, 1e300, float("-inf")]),
        ("1e999|1", pa.string(), ["1e999", "1"]),
        ("1e-999|1", pa.string(), ["1e-999", "1"]),
        ("0x1F|1", pa.string(), ["0x1F", "1"]),
        ("+4915112345678|+4412345", pa.string(), ["+4915112345678", "+4412345"]),
        ('""||"NA"', pa.string(), ["", None, "NA"]),
        ("NA|FR", pa.string(), ["NA", "FR"]),
        ("1|NA|n/a|NULL|-|NaN| 2 ", pa.int64(), [1, None, None, None, None, None, 2]),
        ("TRUE|no|NA", pa.bool_(), [True, False, None]),
        ('"1,234.5"|12', pa.float64(), [1234.5, 12]),
        ('"1.234,5"|"-0,25"|1.000', pa.float64(), [1234.5, -0.25, 1000]),
        ('"1,234,567"|"1,234"', pa.int64(), [1234567, 1234]),
        ('"1,234"|"5,678"', pa.string(), ["1,234", "5,678"]),
        ('"1,234"|5.678', pa.string(), ["1,234", "5.678"]),
        ("20.25-|(3)|−1", pa.float64(), [-20.25, -3, -1]),
        ("1/2/2024|12/31/2023", pa.date32(), [date(2024, 1, 2), date(2023, 12, 31)]),
        ("0.000123456789012345678901|1", pa.decimal128(38, 24), [Decimal("0.000123456789012345678901"), 1]),
        ('"1,5"|2.5', pa.string(), ["1,5", "2.5"]),
        ("2024-02-29|", pa.date32(), [date(2024, 2, 29), None]),
        ("2023-02-29|2024-01-01", pa.string(), ["2023-02-29", "2024-01-01"]),
        ("03/04/2024|25/06/2024", pa.date32(), [date(2024, 4, 3), date(2024, 6, 25)]),
        ("3/4/2024 1:05 PM|6/25/2024", pa.timestamp("s"), [datetime(2024, 3, 4, 13, 5), datetime(2024, 6, 25)]),
        ('1-Mar-2024|"June 2, 2024"|2024/7/3', pa.date32(), [date(2024, 3, 1), date(2024, 6, 2), date(2024, 7, 3)]),
        ("03/04/2024|05/06/2024", pa.string(), ["03/04/2024", "05/06/2024"]),
        ("2024-03-01T10:00:00+02:00", pa.timestamp("s", "UTC"), [datetime(2024, 3, 1, 8, tzinfo=UTC)]),
        ("2024-03-01|2024-03-01T10:00:00Z", pa.string(), ["2024-03-01", "2024-03-01T10:00:00Z"]),
        ("10:00:00.5|23:59", pa.time32("ms"), [time(10, 0, 0, 500000), time(23, 59)]),
    ],
)
def test_a_column_gets_a_type_that_every_value_fits(save, cells, kind, values):
    column = fl.read(save("k,v\n" + "".join(f"1,{cell}\n" for cell in cells.split("|"))))["v"]
    assert (column.type, column.to_pylist()) == (kind, values)


@pytest.mark.parametrize(
    ("spelt", "kind", "values"),
    [
        ('"2024-03-01"|"2024-03-01T10:00:00+02:00"', pa.string(), ["2024-03-01", "2024-03-01T10:00:00+02:00"]),
        ('"007"', pa.string(), ["007"]),
        ('"Dune"|1984|{"a": [1]}', pa.string(), ["Dune", "1984", '{"a": [1]}']),
        (r'"\u00e9\ud83d\ude00\n\\\u20ac"', pa.string(), ["é😀\n\\€"]),
        ("18446744073709551615|null", pa.uint64(), [2**64 - 1, None]),
        ("1700000000.1234567891", pa.decimal128(38, 10), [Decimal("1700000000.1234567891")]),
        ("[]|[1, null]|[2.5]", pa.list_(pa.float64()), [[], [1, None], [2.5]]),
        ('{}|{"a":"}\\""}', pa.struct([("a", pa.string())]), [{"a": None}, {"a": '}"'}]),
    ],
)
def test_json_values_keep_their_kind(save, spelt, kind, values):
    column = fl.read(save("".join(f'{{"v":{value}}}\n' for value in spelt.split("|")), "t.jsonl"))["v"]
    assert (column.type, column.to_pylist()) == (kind, values)


@pytest.mark.parametrize(
    ("name", "content", "last"),
    [
        ("t.csv", "v\n" + "7\n" * 600_000 + "7b\n", {"v": "7b"}),
        ("t.csv", "k,v\n" + "1,\n" * 600_000 + "1,2.5\n", {"k": 1, "v": 2.5}),
        ("t.csv", "v;k\n" + "1.000;\n" * 200_000 + "2,5;\n", {"v": 2.5, "k": None}),
        ("t.csv", "v\n" + "01/02/2024\n" * 120_000 + "13/02/2024\n", {"v": date(2024, 2, 13)}),
        ("t.jsonl", '{"v":[7]}\n' * 300_000 + '{"v":[0.5],"w":1}\n', {"v": [0.5], "w": 1}),
    ],
    ids=["text", "null", "comma", "day", "key"],
)
def test_a_late_value_decides_alike_on_every_path(save, tmp_path, name, content, last):
    path = save(content, name)
    table = fl.read(path)
    fl.convert(path, tmp_path / "t.parquet")
    assert len(table) == content.count("\n") - name.endswith("csv")
    assert table[-1:].to_pylist() == [last]
    assert fl.scan(path).read_all().equals(table)
    assert fl.read(tmp_path / "t.parquet").equals(table)
    assert pa.concat_tables(map(fl.read, fl.splits(path, 500_000))).equals(table)


def test_quoted_line_ends_survive_blocks_and_splits(save):
    path = save("k,s\n" + '1,"up\r\ndown"\n' * 200_000)
    for table in fl.read(path), pa.concat_tables(map(fl.read, fl.splits(path, 100_003))):
        assert table["s"].value_counts().to_pylist() == [{"values": "up\r\ndown", "counts": 200_000}]


@pytest.mark.parametrize("size", [1, 2, 7, 20])
def test_splits_of_any_size_give_every_row_once(save, size):
    path = save('Title\r\n\r\na,b\r\n1,"x\n2,y"\r\n2,5" nail\r\n3,""""\r\n\r\n')
    pieces = [fl.read(piece) for piece in fl.splits(path, size)]
    assert all(map(len, pieces))
    assert pa.concat_tables(pieces).to_pydict() == {"a": [1, 2, 3], "b": ["x\n2,y", '5" nail', '"']}


CLEAN = "id,name,price\n1,Ann,1.5\n2,Bob,20.25\n"


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", sign) for sign in (";", "\t", "|", ", ", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n", "\n  \n")),
        *(top + CLEAN for top in ("\ufeff", "\n", "Prices\n", "Prices,,\n,,\n", "# a, b\n# c\n", "From,me\n\n")),
        CLEAN.rstrip(),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        '"id","name","price"\n"1","Ann","1.5"\n"2","Bob","20.25"\n',
        CLEAN.replace("\n2", "\n# checked\n2"),
        gzip.compress(CLEAN[:20].encode(), mtime=0) + gzip.compress(CLEAN[20:].encode(), mtime=0),
    ],
)
def test_as_people_save_it(save, content):
    assert fl.read(save(content)).to_pydict() == {"id": [1, 2], "name": ["Ann", "Bob"], "price": [1.5, 20.25]}


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("1,Ann\n2,Bob\n", {}, {"column1": [1, 2], "column2": ["Ann", "Bob"]}),
        ("a\nb\n", {"header": False}, {"column1": ["a", "b"]}),
        ("land,2019,2020\nFR,5,6\n", {}, {"land": ["FR"], "2019": [5], "2020": [6]}),
        ("a,a,,a_2\n1,2,3,4\n", {}, {"a": [1], "a_3": [2], "column3": [3], "a_2": [4]}),
        ("id,2024\na,1\n", {}, {"id": ["a"], "2024": [1]}),
        ("a,2024\nb,1999\n", {}, {"column1": ["a", "b"], "column2": [2024, 1999]}),
        ("a,b\n", {}, {"a": [], "b": []}),
        ("a,b\n1, x\n2,y\n", {}, {"a": [1, 2], "b": [" x", "y"]}),
        ("a,b,c\n1,2\n3,4,5\n", {}, {"a": [1, 3], "b": [2, 4], "c": [None, 5]}),
        ("x,y\na,b\n1,2\n", {"skip": 1}, {"a": [1], "b": [2]}),
        ("a;b\n1,234;1\n", {"decimal": ","}, {"a": [1.234], "b": [1]}),
        ("a;b\n1,234;1\n", {"decimal": "."}, {"a": [1234], "b": [1]}),
        ("a;b\n1.234;1,5\n", {}, {"a": ["1.234"], "b": [1.5]}),
        ("a;b\n1,5;1\n", {"types": {"a": "float"}}, {"a": [1.5], "b": [1]}),
        ("d\n03/04/24\n", {"date_order": "dmy"}, {"d": [date(2024, 4, 3)]}),
        ("a,b\nx,1\ny,2\nTotal,3\n", {"footer": 1}, {"a": ["x", "y"], "b": [1, 2]}),
        ("a,b\nx,1\nTotal,1\n", {"footer": 0}, {"a": ["x", "Total"], "b": [1, 1]}),
        ("a,b\n1,2\n3,4,5\n6,7\n", {"skip_bad_rows": True}, {"a": [1, 6], "b": [2, 7]}),
        ("a\né\n".encode("cp1252"), {"encoding": "cp1252"}, {"a": ["é"]}),
        (gzip.compress("a\né\n".encode("utf-16"), mtime=0), {"encoding": "utf-16"}, {"a": ["é"]}),
    ],
)
def test_layouts_and_options(save, content, options, expected):
    assert fl.read(save(content), **options).to_pydict() == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "a,b\n1,2\n3,4,5\n6,7\n", r"t\.csv.*line 3.*3 fields.*--skip-bad-rows"),
        ("t.csv", "a,b\r\nx,1\r\ny,2\r\nTotal,3\r\n", "line 4.*total.*--footer"),
        ("t.csv", 'a,b\n1,2\n3,"x\n', "line 3.*never closes"),
        ("t.csv", "name\nSmith, J\nDoe, A\n", "line 2.*--skip"),
        ("t.csv", "Report, 2024\na,b,c\nx,y,z\n", "line 2.*--skip"),
        ("t.csv", 'a,b\n1,"x\\"y"\n', "line 2.*quote"),
        ("t.csv", b"a,b\n1,\xe9\n", "line 2.*--encoding"),
        ("t.csv", b"\xe9,b\n1,2\n", "line 1.*--encoding"),
        ("t.csv", "a,b\n".encode("utf-16"), "--encoding"),
        ("t.jsonl", '{"a":1}\n{"a":', "line 2.*cut short"),
        ("t.jsonl", '{"a":{}}\n{"a":{"b" 1}}\n', "line 2"),
        ("t.jsonl", '{"a":1,"a":2}\n', "line 1.*twice"),
        ("t.jsonl", '{"a":"\\ud800"}\n', "line 1.*escape"),
        ("t.json", '[{"a":1},\n{"a":2}', "never closes"),
        ("t.xlsx", "PK\3\4 cut short", "t.xlsx"),
    ],
)
def test_a_refusal_names_the_place_and_the_remedy(save, name, content, message):
    with pytest.raises(DataError, match=message):
        fl.read(save(content, name))


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ("300", pa.int8()),
        ("-1", pa.uint64()),
        ("1.5", pa.int64()),
        ("9007199254740993", pa.float64()),
        ("035", pa.int64()),
        ("1700000000.1234567891", pa.float64()),
        ("30.7123456789", pa.float32()),
        ("1e-999", pa.float64()),
        ("1e60", pa.float32()),
        ("0.125", pa.decimal128(5, 2)),
        ("1000", pa.decimal128(5, 2)),
        ("2024-01-01T00:00:00.5", pa.timestamp("s")),
        ("2024-01-01T00:00:00Z", pa.timestamp("s")),
        ("9999-01-01", pa.timestamp("ns")),
        ("[1.5]", pa.list_(pa.int64())),
    ],
)
def test_a_stated_type_never_changes_a_value(save, cell, kind):
    with pytest.raises(SchemaError, match=r"line 3.*column 'v'"):
        fl.read(save(f"k,v\n1,\n2,{cell}\n"), schema=pa.schema([("v", kind)]))


def test_a_type_chosen_for_one_column_may_drop_zeros_and_round(save):
    table = fl.read(save("a,b\n007,1700000000.1234567891\n"), types={"a": "int64", "b": "double"})
    assert table.to_pylist() == [{"a": 7, "b": 1700000000.1234567}]


def test_a_key_that_never_occurs_is_not_a_column_of_nulls(save):
    path = save('{"s":{"old":1}}\n', "t.jsonl")
    for kind in pa.schema([("new", pa.int64())]), pa.schema([("s", pa.struct([("new", pa.int64())]))]):
        with pytest.raises(SchemaError, match="new"):
            fl.read(path, schema=kind)


def test_json_that_is_too_deep_is_refused(save):
    with pytest.raises(LimitError):
        fl.read(save('{"a":' + "[" * 5000 + "]" * 5000 + "}\n", "t.jsonl"))


def test_notes_keep_values_out_of_their_text(save):
    title, blank, mixed, dates = notes_of(save("Report\nv,d\n1,03/04/2024\n\nn/a x,05/06/2024\n"))
    assert title.text.startswith("1 title row skipped")
    assert blank.text == "1 blank row skipped"
    assert "n/a x" not in mixed.text
    assert "line 5: 'n/a x'" in mixed.example
    assert "--date-order" in dates.text
    assert notes_of(save(CLEAN)) == []


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize("indent", [None, 1])
def test_json_in_an_array_or_spread_over_lines(save, name, indent):
    rows = [{"a": i, "b": {"c": "]}" * 50}} for i in range(20_000)]
    assert fl.read(save(json.dumps(rows, indent=indent), name)).to_pylist() == rows
    assert fl.read(save("\n".join(json.dumps(row, indent=indent) for row in rows), name)).to_pylist() == rows


def test_a_log_keeps_every_line(save):
    assert fl.read(save('1\r\n\r\n"a, b\n 2', "t.log")).to_pydict() == {"line": ["1", "", '"a, b', " 2"]}


def test_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for row in ["Sales"], [], ["zip", "n", "day", "ok"], ["00501", 3, date(2024, 3, 1), True]:
        book.active.append(row)
    book.create_sheet("More").append(["x"])
    book.save(path)
    assert fl.read(path).to_pylist() == [{"zip": "00501", "n": 3, "day": date(2024, 3, 1), "ok": True}]
    assert fl.read(path, sheet="More").column_names == fl.read(path, sheet=2).column_names == ["x"]
    with pytest.raises(UsageError, match="did you mean 'More'"):
        fl.read(path, sheet="Mor")


@needs_shared
def test_real_csv_files_keep_every_value():
    for path in (*SHARED.glob("data/*.csv"), *SHARED.glob("corpus/csv/*.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            names, *rows = csv.reader(file)
        table = fl.read(path)
        assert table.column_names == names
        for column, texts in zip(table.columns, zip(*rows, strict=True), strict=True):
            convert = float if column.type == pa.float64() else str
            assert [convert(v) if v is not None else "" for v in column.to_pylist()] == [
                t and convert(t) for t in texts
            ]
    assert fl.read(SHARED / "data/zipcodes.csv").schema.types[:3] == [pa.string(), pa.float64(), pa.float64()]
    assert fl.read(SHARED / "data/birdstrikes.csv").schema.field("Flight Date").type == pa.date32()


@needs_shared
def test_real_json_keeps_every_value():
    path = SHARED / "data/earthquakes.jsonl"
    assert fl.read(path).to_pylist() == [json.loads(line) for line in path.read_bytes().splitlines()]
