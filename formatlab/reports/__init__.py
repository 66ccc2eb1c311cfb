"""Results to a decision, and to the screen, HTML, Markdown and CSV that present it.

`findings` works out the facts once. `sections` lays them out as a `document`, which `html` and `markdown` render.
"""

import os
from pathlib import Path
from typing import Any

from formatlab.experiments.results import Results
from formatlab.reports.choices import Choices
from formatlab.reports.decision import Recommendation, decide
from formatlab.reports.entries import entries_of
from formatlab.reports.files import write_reports
from formatlab.reports.findings import find

__all__ = ["Recommendation", "recommend", "report"]


def recommend(results: Results, **choices: Any) -> Recommendation:
    """Decide on one format, codec and settings. `goal` and `readers` steer it; it takes `report`'s choices."""
    return decide(results, entries_of(results), Choices.of(choices))


def report(results: Results, folder: str | os.PathLike[str], **choices: Any) -> Path:
    """Write the HTML, Markdown and CSV reports into `folder`, and return the path of `report.html`.

    The choices are `goal`, `readers`, `total_size`, `daily_size`, `window` and `assume`.
    """
    return write_reports(find(results, Choices.of(choices)), Path(folder).expanduser())
