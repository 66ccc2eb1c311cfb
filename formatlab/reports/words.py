"""Figures and names as a reader sees them."""

import math
import re
from collections.abc import Iterable, Sequence

_SIZE_UNITS = ("B", "kB", "MB", "GB", "TB", "PB", "EB")
ABSENT = "-"
# Control characters, line separators, overrides of the writing direction, and what UTF-8 or XML cannot hold.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """`text` on one line, with what would steer a terminal or break a file spelt as an escape."""
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def number(value: float, digits: int = 3) -> str:
    """Rounded to significant digits, and never with an exponent."""
    rounded = float(f"{value:.{digits}g}")
    places = digits - 1 - math.floor(math.log10(abs(rounded))) if rounded else 0
    return f"{rounded:,.{max(places, 0)}f}"


def size_unit(count: float) -> tuple[str, int]:
    """The unit in which `count` bytes round to under 1,000, and its length."""
    step = min(int(math.log10(max(count / 0.9995, 1))) // 3, len(_SIZE_UNITS) - 1)
    return _SIZE_UNITS[step], 1000**step


def size(count: float | None) -> str:
    if count is None:
        return ABSENT
    unit, length = size_unit(count)
    return f"{number(count / length) if length > 1 else round(count)} {unit}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 0.0001:
        return "<0.1 ms"
    for unit, length, limit in (("ms", 0.001, 999.5), ("s", 1, 120), ("min", 60, 60), ("h", 3600, 72)):
        if (count := seconds / length) < limit:
            return f"{number(count, 3 if count >= 100 else 2)} {unit}"
    return f"{number(seconds / 86400, 2)} days"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{number(100 * share, 3 if share >= 0.995 else 2)}%"


def dollars(amount: float) -> str:
    if 0 < amount < 0.1:
        return "<$0.00001" if amount < 0.00001 else f"${number(amount, 2)}"
    return f"${amount:,.{2 if amount < 100 else 0}f}"


def times(ratio: float) -> str:
    return f"{number(ratio, 2)} times"


def against(ratio: float, less: str, more: str) -> str:
    """A ratio in words: `12% smaller`, `3.1 times slower`."""
    if ratio <= 0.5 or ratio >= 2:
        return f"{times(max(ratio, 1 / ratio))} {less if ratio < 1 else more}"
    return f"{abs(ratio - 1):.0%} {less if ratio < 1 else more}"


def marked(text: str, estimated: bool) -> str:
    return f"~{text}" if estimated and text[0].isdigit() else text


def listed(names: Iterable[str], most: int = 6, word: str = "and") -> str:
    """`a, b and c`, each once, and the rest as a count."""
    items = list(dict.fromkeys(names))
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def span(counts: Sequence[int]) -> str:
    """`10 to 2,000`, or one number if all are equal."""
    return listed((f"{count:,}" for count in (min(counts), max(counts))), word="to")


def sentence(text: str) -> str:
    """With a full stop. The first letter stays as it is, since it may start a name."""
    return text if text.endswith((".", "?", "!")) else f"{text}."


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
