"""What formatlab raises and warns. A message names the file, the place, the cause and the remedy."""

import difflib
import warnings
from collections.abc import Iterable


class FormatlabError(Exception):
    """The base of every error that formatlab raises on purpose."""


class UsageError(FormatlabError, ValueError):
    """The call is wrong: an unknown name, or options that do not go together."""


class UnsupportedError(UsageError):
    """The format does not define this codec or level, or no library writes it."""


class FileError(FormatlabError, OSError):
    """The file system refused: a missing file, a read-only folder, a full disk."""


class DataError(FormatlabError):
    """The input is damaged, ambiguous or not what it claims to be."""


class LimitError(DataError):
    """The input is past one of the stated limits."""


class SchemaError(DataError):
    """A column cannot be stored or converted without changing a value."""


class Note(UserWarning):
    """Something worth knowing about how an input was understood.

    `text` never holds a cell value, so it can go into shared results; `example` may quote one.
    """

    def __init__(self, text: str, example: str = "") -> None:
        super().__init__(text, example)
        self.text = text
        self.example = example

    def __str__(self) -> str:
        return f"{self.text} ({self.example})" if self.example else self.text


def note(text: str, example: str = "") -> None:
    """Tell the caller how an input was understood."""
    warnings.warn(Note(text, example), stacklevel=2)


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that does not exist, with the likeliest right one or else the choices."""
    names = list(known)
    by_folded = {choice.casefold(): choice for choice in names}
    if close := difflib.get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"unknown {kind} {name!r}; did you mean {by_folded[close[0]]!r}?"
    choices = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    return f"unknown {kind} {name!r}; " + (f"choose from {choices}" if names else "there are none to choose from")
