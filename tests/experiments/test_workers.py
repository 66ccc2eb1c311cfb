import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from formatlab.experiments import workers as module
from formatlab.experiments.workers import WorkerFailed, Workers


@pytest.mark.parametrize("forks", [module.CAN_FORK, False])
def test_a_failure_ends_only_its_own_call(forks, monkeypatch):
    monkeypatch.setattr(module, "CAN_FORK", forks)
    with Workers(formats=[]) as workers:
        with pytest.raises(WorkerFailed, match="crashed"):
            workers.call(os.abort)
        with pytest.raises(WorkerFailed, match="no answer"):
            workers.call(time.sleep, 60, timeout=0.1)
        with pytest.raises(WorkerFailed, match="secret") as raised:
            workers.call(int, "secret")
        assert "secret" not in raised.value.cause
        assert workers.call(abs, -2) == 2


def test_a_call_cut_short_by_closing_is_not_called_a_crash():
    with Workers(formats=[]) as workers:
        workers.wait()
        threading.Timer(0.2, workers.close).start()
        with pytest.raises(WorkerFailed, match="the workers were stopped"):
            workers.call(time.sleep, 60)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_killed_parent_leaves_no_worker(tmp_path):
    job = f"import os, time; os.symlink(str(os.getpid()), {str(tmp_path / 'pid')!r}); time.sleep(60)"
    script = f"from formatlab.experiments.workers import *\nwith Workers(formats=[]) as w: w.call(exec, {job!r}, {{}})"
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        while not (tmp_path / "pid").is_symlink() and parent.poll() is None:
            time.sleep(0.05)
        parent.kill()
    child = Path("/proc", (tmp_path / "pid").readlink())
    assert any(time.sleep(0.05) or not child.exists() for _ in range(200))
