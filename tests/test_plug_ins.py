"""Another package's format and codec, found through its entry points."""

import os
import subprocess
import sys

PLUG_IN = """
from dataclasses import replace
from formatlab.codecs import Codec
from formatlab.formats import FORMATS

FORMAT = replace(FORMATS["jsonl"], name="events", title="Events", suffixes=(".events",))
mirror = lambda data, _: bytes(data)[::-1]
CODEC = Codec("mirror", "extras", ".mirror", mirror, mirror)
"""
ENTRY_POINTS = """
[formatlab.formats]
events = extras:FORMAT
[formatlab.codecs]
mirror = extras:CODEC
"""
USE = """
import formatlab as fl, pyarrow as pa
fl.write(pa.table({"k": [1, 2]}), "t.events.mirror")
print(fl.read("t.events.mirror").to_pydict(), fl.inspect("t.events.mirror").format)
"""


def test_a_plug_in_is_chosen_by_its_suffix(tmp_path):
    (tmp_path / "extras.py").write_text(PLUG_IN)
    (info := tmp_path / "extras-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extras\nVersion: 1\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout == "{'k': [1, 2]} events\n", done.stderr
    assert (tmp_path / "t.events.mirror").read_bytes()[::-1] == b'{"k":1}\n{"k":2}\n'
