"""The check that `write` and every command make before they replace a file."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from idmodels.corpus import delimited, workbooks
from idmodels.corpus.files import FormatError, PathLike, read_bytes
from idmodels.corpus.layout import MAX_HEADER_ROWS, Row

REVIEW_COLUMNS = ("left", "right", "same")


def check_replaceable(path: PathLike | None) -> None:
    """Raise FormatError if replacing `path` would delete review answers or other sheets."""
    if path is None or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    extension = Path(path).suffix.lower()
    if extension == ".xlsx":
        try:
            book = workbooks.open_workbook(read_bytes(path))
            if len(book.sheetnames) > 1:
                raise FormatError(f"its other sheets would be lost: it has {book.sheetnames}")
            has_answers = any(_has_answers(iter(workbooks.read_rows(sheet))) for sheet in book)
        except FormatError as error:
            raise FormatError(f"{error.cause}. Write to another file", path=path) from None
    elif extension in (".csv", ".tsv", ".txt"):
        # The column names are ASCII, so this finds them in any code page and in UTF-16.
        text = read_bytes(path).replace(b"\0", b"").decode("ascii", "replace").lstrip("\ufffd")
        has_answers = any(_has_answers(delimited.split_rows(text, s)) for s in delimited.SEPARATORS)
    else:
        return
    if has_answers:
        raise FormatError(
            "the file holds answers in its column 'same'; pass it as --reviewed or reviewed=, "
            "and write to another file",
            path=path,
        )


def _has_answers(rows: Iterator[Row]) -> bool:
    """Return True if `rows` has a review file's header, and a value under ``same``."""
    for header in islice(rows, MAX_HEADER_ROWS):
        names = [cell.strip().lower() for cell in header.cells]
        if set(REVIEW_COLUMNS) <= set(names):
            return any(names.index("same") in row.filled for row in rows)
    return False
