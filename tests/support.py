"""What several test modules share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
"""Other projects' files and real tables. They lie beside the checkout, where they exist at all."""

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
