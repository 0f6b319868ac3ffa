"""What reaches the terminal: results on standard output, notes and errors on standard error."""

import io
import re
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

# Control characters can move the cursor or retitle the window; the others reverse the text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def print_text(text: object, err: bool = False) -> None:
    """Print `text` with control characters escaped. Redirected output is UTF-8."""
    stream = sys.stderr if err else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    print(_CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text)), file=stream, flush=True)


def print_note(text: object) -> None:
    """Print one line that is not part of the result."""
    print_text(" ".join(str(text).splitlines()), err=True)


def format_count(count: int, one: str, many: str = "") -> str:
    """A number with its noun.

    >>> format_count(1, "row"), format_count(1200, "entity", "entities")
    ('1 row', '1,200 entities')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def report_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Make a command's warnings one line each, and its failure one line and the exit status 1."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print_note(f"note: {message}")
            try:
                return command(**arguments)
            except BrokenPipeError:  # as in "| head", which typer ends quietly
                raise
            except OSError as error:
                cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            except ValueError as error:
                cause = str(error)
            except MemoryError:
                cause = "out of memory; try a smaller input"
        print_note(f"error: {cause}")
        raise typer.Exit(1)

    return run
