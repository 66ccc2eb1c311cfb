"""Printing. Results go to stdout, progress and notes to stderr, and users' text is never markup."""

import sys
import warnings
from typing import TYPE_CHECKING, Any

from formatlab.errors import Note

if TYPE_CHECKING:
    from rich.console import Console


def printable(text: object) -> str:
    """`text` with line breaks and terminal control characters spelt out."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in str(text))


def say(line: str) -> None:
    """One line on stderr."""
    print(printable(line), file=sys.stderr)


def console(*, stderr: bool = False) -> "Console":
    """A Rich console that takes all text literally."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show_notes() -> None:
    """From now on, print each distinct `Note` once, as a plain line."""
    seen: set[str] = set()
    show_other = warnings.showwarning

    def show(message: Warning | str, *where: Any, **named: Any) -> None:
        if not isinstance(message, Note):
            show_other(message, *where, **named)
        elif str(message) not in seen:
            seen.add(str(message))
            say(f"note: {message}")

    warnings.simplefilter("always", Note)
    warnings.showwarning = show
