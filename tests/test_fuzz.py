import json
import subprocess
import sys

from tests.support import ROOT


def test_damaged_files_give_valid_data_or_a_clear_error():
    done = subprocess.run([sys.executable, "-m", "tests.fuzz", "5000"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    counts = json.loads(done.stdout)
    assert min(counts["valid data"], counts["refused"]) > 250
