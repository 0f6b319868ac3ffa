"""The cells of an Excel workbook."""

import datetime
import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from idmodels.corpus.files import FormatError, PathLike, read_bytes
from idmodels.corpus.layout import Row

_PADDED = re.compile(r"0[0 -]*0")  # a number format such as 00000, for a postcode
_EPOCH = datetime.datetime(1899, 12, 31)  # serial number 0


class Cell(str):
    """The text of a number, date or truth value. It goes into a workbook as what it was."""

    value: Any = None
    number_format = "General"


def create_cell(value: Any, number_format: str = "General") -> str:
    """A value as a cell.

    >>> values = datetime.datetime(1978, 4, 12), datetime.timedelta(1.25)
    >>> create_cell(2134, "00000"), *map(create_cell, values)
    ('02134', '1978-04-12', '30:00:00')
    """
    if value is None or isinstance(value, str):
        return value or ""
    text, mask = str(value), number_format.replace("\\", "").replace('"', "")
    if isinstance(value, datetime.datetime):
        text = text.removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        hours, remainder = divmod(abs(value), datetime.timedelta(hours=1))
        minutes_and_seconds = str(remainder).partition(":")[2]
        text = f"{'-' * (value.days < 0)}{hours}:{minutes_and_seconds}"
    if _PADDED.fullmatch(mask) and text.isdecimal() and len(text) <= mask.count("0"):
        text = mask.replace("0", "{}").format(*text.zfill(mask.count("0")))
    cell = Cell(text)
    cell.value, cell.number_format = value, number_format
    return cell


def parse_workbook(path: PathLike, sheet: str | None = None) -> tuple[list[Row], str]:
    """The rows and the name of a sheet. Default: the first that holds a table."""
    data = read_bytes(path)
    book = open_workbook(data)
    names = [sheet] if sheet else [s.title for s in book if s.sheet_state == "visible"]
    sheets = {s.title: read_rows(s) for s in book if s.title in names}
    if not sheets:
        cause = f"no sheet is called {sheet!r}" if sheet else "no worksheet is visible"
        raise FormatError(f"{cause}; the sheets are {book.sheetnames}")
    tables = [name for name, rows in sheets.items() if sum(len(r.filled) > 1 for r in rows) > 1]
    row_counts = {name: sum(bool(row.cells) for row in rows) for name, rows in sheets.items()}
    chosen = tables[0] if tables else max(sheets, key=row_counts.__getitem__)
    if others := [name for name in sheets if row_counts[name] and name != chosen]:
        warnings.warn(
            f"read the sheet {chosen!r}, and not {', '.join(map(repr, others))}; "
            "choose with --sheet or sheet=",
            stacklevel=2,
        )
    rows = sheets[chosen]
    if any(cell[:1] == "=" for row in rows for cell in row.cells):
        # openpyxl, for one, saves no results. The formulas' text is then all that the file has.
        results = read_rows(open_workbook(data, data_only=True)[chosen])
        cells = (zip(a.cells, b.cells, strict=True) for a, b in zip(rows, results, strict=True))
        changed = (result for pairs in cells for cell, result in pairs if result != cell)
        if any(result or isinstance(result, Cell) for result in changed):
            rows = results
    width = max((row.reach for row in rows), default=0)
    return [Row(r.line, (r.cells + [""] * width)[:width]) if r.cells else r for r in rows], chosen


def open_workbook(data: bytes, data_only: bool = False) -> Any:
    """Return a read-only openpyxl workbook. With `data_only`, a formula is its saved result."""
    from openpyxl import load_workbook

    with _translate_read_errors():
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)
    if not book.sheetnames:  # openpyxl ignores the Strict namespaces
        raise FormatError(
            "the workbook is in Strict Open XML or has no sheets; save it as Excel Workbook (.xlsx)"
        )
    return book


def read_rows(sheet: Any) -> list[Row]:
    """Return the rows of an openpyxl worksheet, including blank rows."""
    sheet.reset_dimensions()  # some programs state them wrongly
    with _translate_read_errors():
        rows = enumerate(sheet.iter_rows(), 1)
        return [Row(number, [_format_value(cell) for cell in cells]) for number, cells in rows]


@contextmanager
def _translate_read_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about unsupported styles and extensions
            yield
    except Exception:  # a damaged archive or part raises errors of many kinds
        raise FormatError(
            "not an Excel workbook, or damaged or locked with a password; save it again as .xlsx"
        ) from None


def _format_value(cell: Any) -> str:
    value = getattr(cell.value, "text", cell.value)  # of an array formula
    if value is None and cell.data_type == "str":  # a saved empty result, unlike a missing one
        return Cell()
    if isinstance(value, str):  # control characters are stored like _x000D_
        return re.sub(r"_x(00[01][\dA-F])_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # the digits that Excel shows
        value = int(value) if value.is_integer() and abs(value) < 1e15 else value
    return create_cell(value, cell.number_format or "General")


def render_workbook(rows: Iterable[list[str]], name: str, header_index: int) -> bytes:
    """A workbook of one sheet. Text stays text, whatever it looks like."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        sheet, formats = book.add_worksheet(_sanitize_sheet_name(name)), {}
        for i, cells in enumerate(rows):
            for k, cell in enumerate(cells):
                value, number_format = _get_stored_value(cell)
                if number_format not in formats:
                    formats[number_format] = book.add_format({"num_format": number_format})
                write = sheet.write_string if isinstance(value, str) else sheet.write
                if cell and write(i, k, value, formats[number_format]):
                    raise FormatError(
                        "a sheet holds 1,048,576 rows, 16,384 columns and 32,767 characters in a "
                        f"cell, and row {i + 1} does not fit; write .csv"
                    )
        sheet.freeze_panes(header_index + 1, 0)
        sheet.autofit(300)
    return file.getvalue()


def _sanitize_sheet_name(name: str) -> str:
    """Apply Excel's limits: 31 UTF-16 code units, no reserved characters, no outer apostrophes."""
    truncated = name.encode("utf-16-le")[: 2 * 31].decode("utf-16-le", "ignore")
    return re.sub(r"[][:*?/\\]", "_", truncated).strip("'")


def _get_stored_value(cell: str) -> tuple[Any, str]:
    """The value and number format to store. What a workbook would change is stored as text."""
    if isinstance(cell, Cell):
        value, own = cell.value, cell.number_format
        if isinstance(value, datetime.timedelta):
            return value, "[h]:mm:ss" if own == "General" else own
        is_naive = getattr(value, "tzinfo", None) is None
        if isinstance(value, datetime.time) and is_naive:
            return value, "hh:mm:ss" if own == "General" else own
        if isinstance(value, datetime.date) and is_naive and value.year >= 1900:
            if isinstance(value, datetime.datetime) and value.date() == datetime.date(1900, 1, 1):
                value = value - _EPOCH  # XlsxWriter would store only the time of day
            return value, "yyyy-mm-dd hh:mm:ss"[: len(cell)] if own == "General" else own
        if isinstance(value, float) and math.isfinite(value):
            return value, own
        if isinstance(value, int) and abs(value) < 10**15:
            return value, own
    return str(cell), "@"
