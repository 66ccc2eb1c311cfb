import pytest

from formatlab.formats.text import reader


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    """So that a file of a megabyte has several, whatever size is fastest."""
    monkeypatch.setattr(reader, "_BLOCK_BYTES", 1 << 18)
