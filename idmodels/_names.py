"""The error for a mistyped name."""

from collections.abc import Iterable
from difflib import get_close_matches


def create_name_error(what: str, name: str, known: Iterable[str]) -> ValueError:
    """An error that says there is no such name, and offers the nearest."""
    nearest = get_close_matches(str(name), list(known), n=3, cutoff=0.5)
    hint = f"; did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    return ValueError(f"there is no {what} called {name!r}{hint}")
