"""A document as one HTML file that needs nothing else."""

import base64
import hashlib

import jinja2
from markupsafe import Markup

from formatlab.reports import words
from formatlab.reports.document import Document


def render(document: Document) -> str:
    loader = jinja2.PackageLoader("formatlab.reports")
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: words.visible(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    style, script = (loader.get_source(environment, name)[0].replace("\r", "") for name in ("report.css", "report.js"))
    # The page's policy lets this one script run, and lets nothing be fetched.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = environment.get_template("report.html")
    return template.render(document=document, style=Markup(style), script=Markup(script), digest=digest)
