"""What the operating system says of this process. Where it will not say, the answer is None."""

import os
import re
from contextlib import suppress
from pathlib import Path

CAN_EVICT = hasattr(os, "posix_fadvise")


def process_figure(file: str, name: str) -> int | None:
    """A number from Linux's `/proc/self/status` or `/proc/self/io`."""
    with suppress(OSError):
        if found := re.search(rf"^{name}:\s*(\d+)", Path("/proc/self", file).read_text(), re.MULTILINE):
            return int(found[1])
    return None


class PeakMemory:
    """How far the resident memory has risen since this was made, whoever allocated it."""

    def __init__(self) -> None:
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
        self._start = process_figure("status", "VmRSS")

    def bytes(self) -> int | None:
        peak = process_figure("status", "VmHWM")
        return None if peak is None or self._start is None else max(peak - self._start, 0) * 1024


def evict(path: Path) -> None:
    """Drop a file from the page cache. Only pages that are on storage can go."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def storage_bytes() -> int:
    """How much this process has fetched from storage, rather than from the page cache."""
    return process_figure("io", "read_bytes") or 0


def why_not_cold(folder: Path) -> str | None:
    """Tries a cold read in `folder`."""
    if not CAN_EVICT:
        return "this system cannot drop one file from its cache"
    (path := folder / "cold").write_bytes(os.urandom(1 << 18))
    evict(path)
    before, _ = storage_bytes(), path.read_bytes()
    return (
        None if storage_bytes() > before else "reads in the work folder never reach storage; give a --workdir on a disk"
    )
