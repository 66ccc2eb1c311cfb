import shlex
import subprocess
import sys

import formatlab as fl

FLAGS = "--formats avro --codecs zstd --levels zstd=1,5 --option avro.block_size=999,9999 --runs 1 --no-evolution"


def formatlab(folder, *words):
    return subprocess.run([sys.executable, "-m", "formatlab", *words], cwd=folder, capture_output=True, text=True)


def test_a_run_saves_a_report_and_a_command_that_repeats_it(tmp_path):
    (tmp_path / "t.csv").write_text("city;n\n" + "Oslo;1\nLima;2\n" * 50)
    done = formatlab(tmp_path, "run", "t.csv", "--delimiter", ";", "--where", "n = 1", *FLAGS.split())
    assert done.returncode == 0, done.stderr
    assert "100 rows" in done.stderr
    (folder,) = (tmp_path / "reports" / "runs").iterdir()
    assert (folder / "report.html").exists()
    first = fl.load_results(folder)
    assert formatlab(tmp_path, *shlex.split(first.method.command)[1:], "--out", "again").returncode == 0
    again = fl.load_results(tmp_path / "again")
    assert [(c.level, c.options) for c in again.cells] == [(c.level, c.options) for c in first.cells]
    assert (len(again.cells), again.method.filters[0].selectivity) == (4, 0.5)
    assert again.dataset.fingerprint == first.dataset.fingerprint


def test_a_run_overwrites_nothing_and_a_failed_one_leaves_nothing(tmp_path):
    (tmp_path / "report.md").write_text("mine")
    assert formatlab(tmp_path, "run", "--out", ".").returncode == 2
    assert formatlab(tmp_path, "run", "absent.csv", "--out", "new").returncode == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
