"""A document as GitHub's Markdown, with its charts in files beside it."""

import html
import re
from collections.abc import Iterable

from formatlab.reports import words
from formatlab.reports.document import (
    Block,
    Bullets,
    Chart,
    Charts,
    Code,
    Details,
    Document,
    Figures,
    Table,
    Text,
    Value,
)

CHART_FOLDER = "charts"
# Inline markup, then what starts a list. An underscore inside a word is plain, and common in column names.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
# GitHub turns these into links, mentions and emoji even when they are escaped; a comment in between stops it.
_LINKED = re.compile(r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=:)(?=//|[\w+-]+:)|(?<=\bwww)(?=\.)", re.IGNORECASE)


def chart_path(chart: Chart) -> str:
    return f"{CHART_FOLDER}/{chart.name}.svg"


def render(document: Document) -> str:
    parts = [f"# {escape(document.title)}", escape(document.subtitle)]
    for section in document.sections:
        parts += [f"## {escape(section.title)}", *map(_block, section.blocks)]
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", words.visible(text).strip())
    return _LINKED.sub("<!---->", _NUMBERED.sub(r"\1\\\2", text))


def _block(block: Block) -> str:
    match block:
        case Text(text, kind):
            return f"### {escape(text)}" if kind == "heading" else escape(text)
        case Bullets(items):
            return "\n".join(f"- {escape(item)}" for item in items)
        case Code(lines):
            text = "\n".join(map(words.visible, lines))
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}\n{text}\n{fence}"
        case Figures(values):
            return " · ".join(f"**{escape(value.text)}** {escape(value.note)}" for value in values)
        case Table():
            top = [[*map(escape, block.headings)], ["--:" if numeric else "---" for numeric in block.numeric]]
            return "\n".join(map(_row, [*top, *([*map(_value, row)] for row in block.rows)]))
        case Charts(charts):
            return "\n".join(f"![{escape(chart.title)}]({chart_path(chart)})" for chart in charts)
        case Details(summary, blocks):
            opening = f"<details><summary>{html.escape(words.visible(summary))}</summary>"
            return "\n\n".join([opening, *map(_block, blocks), "</details>"])


def _row(texts: Iterable[str]) -> str:
    return f"| {' | '.join(texts)} |"


def _value(value: Value) -> str:
    text = escape(value.text) if value.text != words.ABSENT else value.text
    text = f"**{text}**" if value.tone == "bad" else text
    text += f" **({value.badge})**" if value.badge else ""
    return text + (f"<br><sub>{escape(value.note)}</sub>" if value.note else "")
