"""Exports that mislead: rows that pass for headers, titles or data, and codes that pass for values."""

import warnings
from datetime import date, timedelta

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import formatlab as fl
from formatlab.errors import DataError

pytestmark = pytest.mark.filterwarnings("ignore::formatlab.errors.Note")


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return tmp_path / "t.csv"

    return save


def read_with_notes(path, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return fl.read(path, **options), "\n".join(each.message.text for each in caught)


def read_every_way(path):
    table, copy = fl.read(path), path.with_suffix(".arrow")
    fl.convert(path, copy)
    assert fl.read(copy).equals(table)
    assert fl.scan(path).read_all().equals(table)
    assert pa.concat_tables(map(fl.read, fl.splits(path, 500_000))).equals(table)
    return table


@pytest.mark.parametrize(
    "text",
    [
        "Ann,-,5\nBob,3,6\n",
        "Ann,None,5\nBob,3,6\n",
        "Ann,1 Mar 2024\nBob,2 Mar 2024\n",
        "Ann,$5\nBob,$6\n",
        "Ann,yes\nBob,no\n",
        'Ann,"1"\nBob,"2"\n',
        "0,1\n0,2\n",
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(save, text):
    table = fl.read(save(text))
    assert (len(table), table.column_names[0]) == (2, "column1")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("city,2024-01-01,2024-01-02\nX,5,6\n", ["city", "2024-01-01", "2024-01-02"]),
        ("id,1,2\nA,5.5,6.5\n", ["id", "1", "2"]),
        ("0,1\n0.5,0.25\n", ["0", "1"]),
        ("name,no\nAnn,A7\n", ["name", "no"]),
        ("# of items,name\nfew,Ann\n", ["# of items", "name"]),
        ("Report:,Sales\n\na,b\n1,2\n", ["a", "b"]),
        ("Sales report\n\nv\n1\n", ["v"]),
        ("a\x01b\n1\x012\n", ["a", "b"]),
    ],
)
def test_the_header_is_found(save, text, names):
    table = fl.read(save(text))
    assert (len(table), table.column_names) == (1, names)


def test_a_header_that_holds_a_number_gets_a_note(save):
    assert "--no-header" in read_with_notes(save("A1,x,5\n22,y,6\n33,z,7\n"))[1]


def test_a_name_above_values_with_commas_is_not_dropped_as_a_title(save):
    with pytest.raises(DataError, match="line 2"):
        fl.read(save("full name\nSmith, J\nDoe, A\n"))


def test_a_short_row_that_starts_with_a_hash_is_data(save):
    assert fl.read(save("color,n,x\n#f00,1\n# a, b\n#0f0,2,3\n"))["color"].to_pylist() == ["#f00", "#0f0"]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_joined_files_lose_their_repeated_headers(save, mark):
    path = save((mark + "a,b\r\n" + "1,x\r\n" * 100_000) * 3)
    assert read_every_way(path)["a"].value_counts().to_pylist() == [{"values": 1, "counts": 300_000}]
    assert read_with_notes(path)[1] == "2 repeated header rows skipped"


def test_under_a_schema_every_row_is_data(tmp_path):
    table, path = pa.table({"a": ["a", "x", "Total"], "b": ["b", "1", "1"]}), tmp_path / "t.csv"
    fl.write(table, path)
    assert fl.read(path, schema=table.schema).equals(table)
    assert pa.concat_tables(map(fl.read, fl.splits(path, 100, schema=table.schema))).equals(table)


@pytest.mark.parametrize(
    ("below", "count"),
    [
        ("Total (3 rows),EUR,7\n", 1),
        ("TOTAL SALES,,7\n", 1),
        ("Total,EUR,7\n", 1),
        (",,7\n", 1),
        ("(3 rows)\n", 1),
        ('Total,,7\n\n"Source:\nthe shop"\n', 2),
    ],
)
def test_a_footer_is_refused_with_its_length(save, below, count):
    path = save("k,unit,n\nx,EUR,1\ny,EUR,2\nz,EUR,4\n" + below)
    for options in {}, {"columns": ["n"], "types": {"n": "int64"}}:
        with pytest.raises(DataError, match=f"line 5.*--footer {count}"):
            fl.read(path, **options)
    assert fl.read(path, footer=count)["n"].to_pylist() == [1, 2, 4]


def test_a_total_below_a_long_table_is_refused(save):
    with pytest.raises(DataError, match=r"line 300002.*total"):
        fl.read(save("k,n\n" + "x,2\n" * 300_000 + "Total sales,600000\n"))


def test_a_last_row_that_sums_nothing_is_data(save):
    assert len(fl.read(save("film,year\nAlien,1979\nHeat,1995\nTotal Recall,1990\n"))) == 3


@pytest.mark.parametrize(
    "values", ["192.168.100.200|172.116.254.123", "NO|NA", "(1)|(2)", "1-|2-", "1.000|2.500|12", "kg|1|2", "01-Mar-24"]
)
def test_a_doubtful_column_stays_text_with_a_note(save, values):
    table, notes = read_with_notes(save("k;v\n" + "".join(f"x;{value}\n" for value in values.split("|"))))
    assert table["v"].to_pylist() == values.split("|")
    assert "'v' stays text" in notes


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ("1.000|2.500|12", {"decimal": ","}, [1000, 2500, 12]),
        ("1.000|2.500|12", {"decimal": "."}, [1, 2.5, 12]),
        ("1.000|2.500", {}, [1, 2.5]),
        ("1.125|12", {}, [1.125, 12]),
        ("-0|12", {}, [0, 12]),
        ("NO|YES", {}, [False, True]),
        ("(1)|2", {}, [-1, 2]),
        ("01-Mar-24|2 Jan 99", {"date_order": "dmy"}, [date(2024, 3, 1), date(1999, 1, 2)]),
    ],
)
def test_an_option_or_another_value_settles_the_doubt(save, values, options, expected):
    path = save("k\tv\n" + "".join(f"x\t{value}\n" for value in values.split("|")))
    assert fl.read(path, **options)["v"].to_pylist() == expected


def test_semicolons_put_a_point_before_three_digits_in_doubt(save):
    table, notes = read_with_notes(path := save("town;people\nUlm;52.627\nAu;2.500\n"))
    assert table["people"].to_pylist() == ["52.627", "2.500"]
    assert "--decimal" in notes
    assert fl.read(path, decimal=",")["people"].to_pylist() == [52627, 2500]
    assert fl.read(path, schema=pa.schema({"people": pa.float64()}))["people"].to_pylist() == [52.627, 2.5]
    assert fl.read(save("a;b\n0.5;52.627\n1;2.500\n"))["b"].to_pylist() == [52.627, 2.5]


@pytest.mark.parametrize("header", ["price\n", ""])
def test_one_column_with_decimal_commas(save, header):
    assert fl.read(save(header + "1,5\n2\n1.234,25\n"), decimal=",").column(0).to_pylist() == [1.5, 2, 1234.25]


def test_a_late_decimal_comma_puts_other_columns_in_doubt(save):
    table = read_every_way(path := save("a\tb\n" + "1.234\t1\n" * 200_000 + "1.234\t1,5\n"))
    assert table[-1:].to_pylist() == [{"a": "1.234", "b": 1.5}]
    fl.convert(path, copy := path.with_suffix(".parquet"), read_options={"columns": ["a"]})
    for alone in fl.read(path, columns=["a"]), fl.scan(path, columns=["a"]).read_all(), fl.read(copy):
        assert alone.equals(table.select(["a"]))
    fl.convert(path, copy, overwrite=True, read_options={"types": {"b": "string"}})
    for beside in fl.read(path, types={"b": "string"}), fl.read(copy):
        assert beside["a"].equals(table["a"])


def test_a_workbook_counts_its_error_cells_and_spells_durations_in_hours(tmp_path):
    book = openpyxl.Workbook()
    for row in ["n", "took"], ["#DIV/0!", timedelta(hours=30)], [2, timedelta(minutes=90)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table, notes = read_with_notes(tmp_path / "t.xlsx")
    assert table.to_pydict() == {"n": [None, 2], "took": ["30:00:00", "1:30:00"]}
    assert "1 error cell" in notes


def test_other_libraries_read_a_row_of_nulls(tmp_path):
    path = tmp_path / "t.csv"
    fl.write(pa.table({"n": [1, None, 3], "day": [date(2024, 3, 1), None, date(2024, 3, 2)]}), path)
    for frame in pd.read_csv(path), pl.read_csv(path), duckdb.read_csv(str(path)), pyarrow.csv.read_csv(path):
        assert pa.table(frame)["n"].to_pylist() == [1, None, 3]


def test_joined_files_in_a_folder_whose_types_widen(tmp_path):
    (tmp_path / "1.csv").write_text("a;b\n1,5;x\na;b\n2,5;y\n")
    (tmp_path / "2.csv").write_text("a;b\n1;x\na;b\n2;y\n")
    for table in fl.read(tmp_path), fl.scan(tmp_path).read_all():
        assert table["a"].to_pylist() == [1.5, 2.5, 1, 2]


def test_a_number_cell_never_passes_for_thousands(tmp_path):
    book = openpyxl.Workbook()
    for row in ["numbers", "texts", "both", "codes"], [1.234, "1,5", 1.234, 1.125], [2.345, "2,5", "2,5", "x"]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    expected = {"numbers": [1.234, 2.345], "texts": [1.5, 2.5], "both": ["1.2340", "2,5"], "codes": ["1.125", "x"]}
    assert fl.read(tmp_path / "t.xlsx").to_pydict() == expected
    assert fl.read(tmp_path / "t.xlsx", decimal=",")["both"].to_pylist() == [1.234, 2.5]
