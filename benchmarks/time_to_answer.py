"""The default run beside the script that people write by hand, and on an input 100 times larger."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from tables import flights_csv, repeated_csv


def watched(*arguments: object) -> tuple[float, int]:
    """A Python command's seconds, and the peak memory of all its processes together."""
    with tempfile.TemporaryDirectory() as folder:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, *map(str, arguments)], cwd=folder, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            except psutil.Error:
                continue
            time.sleep(0.1)
        if process.returncode:
            sys.exit(f"{arguments} failed")
        return time.perf_counter() - started, peak


def main() -> None:
    small, large = flights_csv(), repeated_csv(100)
    watched("-m", "formatlab", "run", small, "--budget", "5s")  # compiles the kernels
    ours, _ = watched("-m", "formatlab", "run", small)
    ours_large, memory = watched("-m", "formatlab", "run", large)
    by_hand, _ = watched(Path(__file__).resolve().with_name("hand_script.py"), small)
    print(f"flights: {ours:.1f} s, the hand script {by_hand:.1f} s: {by_hand / ours:.1f} times sooner (target 5)")
    print(f"100 times larger: {ours_large:.1f} s, {ours_large / ours:.2f} times as long (target 1.5)")
    print(f"its peak memory: {memory / 1e9:.2f} GB (target 2)")
    sys.exit(by_hand < 5 * ours or ours_large > 1.5 * ours or memory >= 2e9)


if __name__ == "__main__":
    main()
