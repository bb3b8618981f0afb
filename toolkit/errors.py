"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave is wrong. The message names it and the fix, and is shown without a traceback."""


def listing(items: Iterable[object], limit: int = 5) -> str:
    names = [repr(str(item)) for item in items]
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """An error for a misspelt name, offering the nearest known one."""
    choices = {str(choice).casefold(): choice for choice in known}
    if nearest := get_close_matches(str(name).casefold(), choices, n=1):
        return InputError(f"Unknown {what} {name!r}. Did you mean {choices[nearest[0]]!r}?")
    fix = f"Choose from {listing(choices.values(), 30)}." if choices else "Remove it."
    return InputError(f"Unknown {what} {name!r}. {fix}")
