"""Writes a folder's reports, and replaces only files that it made."""

import hashlib
from pathlib import Path

import msgspec

from formatlab.errors import FileError
from formatlab.io.destinations import replacing
from formatlab.io.failures import naming
from formatlab.io.sources import REPORTS_LEDGER
from formatlab.io.stored import save_json
from formatlab.reports.command import PLAN_NAME
from formatlab.reports.findings import Findings

PAGE_NAME = "report.html"


def write_reports(findings: Findings, folder: Path) -> Path:
    """Return the path of the HTML page."""
    from formatlab.reports import html, markdown, sections, spreadsheet  # the screen and `recommend` need none

    document = sections.document(findings, folder)
    texts = {markdown.chart_path(chart): chart.svg for chart in document.charts}
    texts |= {"results.csv": spreadsheet.render(findings), "report.md": markdown.render(document)}
    texts[PAGE_NAME] = html.render(document)
    contents = {folder / name: text.encode() for name, text in texts.items()}
    plans = {folder / PLAN_NAME: tuning.plan} if (tuning := findings.results.tuning) else {}
    digests = {path: _digest(data) for path, data in contents.items()}
    digests |= {path: _digest(msgspec.json.encode(plan)) for path, plan in plans.items()}

    with naming(str(folder)):
        ledger = folder / REPORTS_LEDGER
        made = set(ledger.read_text().split()) if ledger.exists() else set()
        for path, digest in digests.items():
            if (path.exists() or path.is_symlink()) and not _holds(path, made | {digest}):
                raise FileError(
                    f"{path.relative_to(folder)} was not made by formatlab, or has been edited, so no report was "
                    "written; move it away, or choose another folder with `formatlab report FOLDER --out OTHER`"
                )
        for parent in {path.parent for path in contents}:
            parent.mkdir(parents=True, exist_ok=True)
        with ledger.open("a") as file:
            file.writelines(f"{digest}\n" for digest in digests.values() if digest not in made)
        for path, plan in plans.items():
            save_json(plan, path)
        for path, data in contents.items():
            with replacing(path) as file:
                file.write(data)
        for path in folder.glob(f"{markdown.CHART_FOLDER}/*.svg"):
            if path not in contents and _holds(path, made):
                path.unlink(missing_ok=True)
    return folder / PAGE_NAME


def _digest(data: bytes) -> str:
    """Blind to white space, so to JSON's indentation and to the line endings that git checks a file out with."""
    return hashlib.sha256(b"".join(data.split())).hexdigest()


def _holds(path: Path, digests: set[str]) -> bool:
    return path.is_file() and not path.is_symlink() and _digest(path.read_bytes()) in digests
