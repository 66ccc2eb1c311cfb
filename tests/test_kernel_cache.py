"""Kernels compile once, also for an installation that cannot be written and from several processes at once."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

USE = """
import formatlab as fl, io, pyarrow as pa
fl.write(pa.table({"k": [7]}), file := io.BytesIO(), format="sequencefile", key="k")
print(fl.read(io.BytesIO(file.getvalue())).to_pydict(), fl.__file__)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="sets the user's cache folder as Linux does")
def test_the_users_cache_stands_in_for_a_read_only_installation(tmp_path):
    package = shutil.copytree(ROOT / "formatlab", tmp_path / "formatlab", ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()  # a file in its place stops root too, as permissions would not
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | {"XDG_CACHE_HOME": str(tmp_path)}

    def start():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", USE], cwd=tmp_path, env=environment, **pipes)

    answer = f"{{'k': [7]}} {package / '__init__.py'}\n"
    first = [process.communicate() for process in [start(), start(), start()]]
    assert [out for out, _ in first] == [answer] * 3
    assert any("compiling kernels" in err for _, err in first)
    assert start().communicate() == (answer, "")
