import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.experiments.command import filter_text, without_secrets
from formatlab.experiments.matrix import plan_cells
from formatlab.experiments.running import prepare
from formatlab.experiments.workers import core_count
from tests.support import ROOT

ONE_CELL = {"formats": "parquet", "codecs": "zstd", "runs": 1, "tune": False, "evolution": False, "damage": False}
TABLE = pa.table({"a": range(5000)})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"levels": {"gzip": [1]}}, "levels for gzip apply to no cell"),
        ({"levels": {"zstd": [1]}, "codecs": "zstd:9"}, "levels for zstd apply to no cell"),
        ({"options": {"avro": {"block_size": 100}}}, "options for avro"),
        ({"columns": ["a"], "projections": [["a"]]}, "both given"),
        ({"columns": ["a", "a"]}, "named twice"),
        ({"filter": []}, "filter is empty"),
        ({"head": 5, "full": True}, "head is for reading files"),
        ({"workdir": __file__}, "give --workdir a folder"),
    ],
)
def test_a_setting_is_never_dropped_in_silence(settings, message):
    with pytest.raises(fl.UsageError, match=message):
        fl.run(TABLE, **ONE_CELL | settings)


def test_narrowing_a_file_drops_its_other_axes():
    _, blocks = prepare(ROOT / "experiments" / "block-sizes.toml", {"formats": "seq"})
    assert [cell.options for cell in plan_cells(blocks)] == [{"granularity": "record"}, {"granularity": "block"}]
    _, levels = prepare(ROOT / "experiments" / "zstd-levels.toml", {"codecs": "gzip"})
    assert len(plan_cells(levels)) == 3


def test_arguments_displace_only_their_rivals(tmp_path):
    (path := tmp_path / "e.toml").write_text('budget = "9s"\nprojections = [["a"]]\nfilter = "a = 1"')
    _, experiment = prepare(path, {"full": False, "columns": "b", "filters": ["b = 2"]})
    assert (experiment.seconds, experiment.projections, experiment.filters) == (9, [["b"]], ["b = 2"])


def test_part_of_a_file_is_not_compared_with_the_whole(tmp_path):
    fl.write(TABLE, path := tmp_path / "t.csv")
    results = fl.run(path, head=100, **ONE_CELL)
    assert 800 <= results.dataset.source_bytes < 1000
    assert results.method.command.endswith("# also set, with no flag: head")


def test_settings_that_mislead_get_warnings():
    warnings = "\n".join(fl.run(TABLE, filter="a < 0", threads=core_count() + 1, **ONE_CELL).warnings)
    assert "threads shared" in warnings
    assert "matched no sampled row" in warnings


def test_any_collection_is_spelt_as_a_list():
    assert filter_text([("a", "in", range(2))]) == '"a" in (0, 1)'


@pytest.mark.parametrize("url", ["https://me:p?w@host/t.csv", "https://host/t.csv?key=a@b", "https://host/t.csv#key"])
def test_a_saved_url_has_no_credentials(url):
    assert without_secrets(url) == "https://host/t.csv"
