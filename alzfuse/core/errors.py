"""Errors that the user can mend. They are shown as a message, never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Params, a file or the environment is wrong; the message names the cause and the remedy."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A hint to end a message with: the closest choice, or else the first twenty."""
    names = sorted(choices)
    if not names:
        return "there is none to choose from"
    by_lower_case = {name.lower(): name for name in names}
    if close := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[close[0]]!r}?"
    return f"choose from {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}"
