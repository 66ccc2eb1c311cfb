"""The machine and the libraries behind a run's figures."""

import os
import platform
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from formatlab import __version__
from formatlab.experiments.results import Environment
from formatlab.experiments.workers import core_count


def describe_environment(libraries: Iterable[str], folder: Path) -> Environment:
    versions = {}
    for name in sorted({"pyarrow", *libraries}):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return Environment(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        formatlab=__version__,
        python=platform.python_version(),
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        processor=_processor(),
        cores=core_count(),
        memory_bytes=_memory(),
        disk_free_bytes=shutil.disk_usage(folder).free,
        libraries=versions,
    )


def _processor() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()


def _memory() -> int | None:
    """The machine's, or a container's share of it."""
    sizes = []
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(ValueError, OSError):
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes, default=None)
