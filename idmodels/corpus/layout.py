"""Which rows of a sheet are its header and its records, and which are titles, totals or notes."""

import re
import warnings
from collections.abc import Iterator, Sequence
from math import isclose
from typing import NamedTuple

from idmodels.corpus.files import FormatError

MAX_HEADER_ROWS = 60  # rows that decide the separator and the header
_COLUMN_NAME = re.compile(
    r"(?:\w+[ _]?)?name|(?:\w+[ _])?(?:id|e-?mail|phone|address|city|town|country|zip|date|title)",
    re.IGNORECASE,
)
_CODE = re.compile(r"[\d@]")
_YEAR = re.compile(r"(?:19|20)\d\d")
NO_VALUE = re.compile(r"\W*|n/?a|none|null|nan|unknown|tbd", re.IGNORECASE)
_NUMBER = re.compile(r"(?:[A-Z]{1,3} ?)?[^\w]{0,3}(\d[\d.,'\s]*)[^\w]{0,2}(?:[A-Za-z]{1,3})?")
_TOTAL = re.compile(
    r"\b(?:(?:grand |sub[ -]?)?total(?:s|e|es|t)?"
    r"|sum|summe|gesamt\w*|totaal|suma|итого|合計|合计)\b",
    re.IGNORECASE,
)
_NOTE = re.compile(  # a keyword alone is not enough: "Printed Circuits Ltd" is a record
    r"# \D|```|\(?\d+ (?-i:rows?|records?)\b|(?:sources?|notes?) ?:"
    r"|(?:exported|generated|printed)\b(?: ?:|.*\d[-/.:]\d+[-/.:]\d)",
    re.IGNORECASE,
)


class Row(NamedTuple):
    """The cells of a row, its line in the file and, if the file is text, how it was typed."""

    line: int
    cells: list[str]
    text: str = ""

    @property
    def filled(self) -> dict[int, str]:
        """The cells that hold anything, by column."""
        return {k: cell.strip() for k, cell in enumerate(self.cells) if cell.strip()}

    @property
    def reach(self) -> int:
        """The number of cells up to the last that holds anything."""
        return max(self.filled, default=-1) + 1

    def __str__(self) -> str:
        return repr(", ".join(self.filled.values())[:60])


class Layout(NamedTuple):
    """A table's header and the rows under it. `records` are the positions of the records."""

    header: Row
    rows: list[Row]
    records: list[int]
    title_rows: list[Row]  # the rows above the header


def find_layout(rows: list[Row]) -> Layout:
    """Tell the rows apart. A warning names each row that holds anything and is not a record."""
    filled = [row for row in rows if "".join(row.cells).strip()]
    if len(filled) < 2:
        raise FormatError("a table needs a line of column names and at least one row under it")
    k = _find_header(filled[:MAX_HEADER_ROWS])
    header, body = filled[k], filled[k + 1 :]
    title_rows = []
    if k:
        # Blank rows are included, because they help to identify the header in the written file.
        title_rows = [
            row if row.text or row.filled else Row(row.line, [])
            for row in rows[: rows.index(header)]
        ]
        more = f" and {k - 1} more row{'s' * (k > 2)}" * (k > 1)
        _warn_skipped_rows(f"found the title {filled[0]}{more} above the header {header}")
    elif _score_header(header, body[:MAX_HEADER_ROWS]) < -len(header.filled) / 4:
        _warn_skipped_rows(
            f"{header} is taken for the names of the columns; if it is a record, add a header"
        )
    skipped = dict(_find_non_records(header, body))
    for what in dict.fromkeys(skipped.values()):
        first, *others = (body[i] for i in sorted(skipped) if skipped[i] == what)
        more = f" (and {len(others)} more)" if others else ""
        _warn_skipped_rows(
            f"line {first.line}{more} is {what}, not a record, and gets no entity: {first}"
        )
    if len(skipped) == len(body):
        raise FormatError("the table has no records")
    return Layout(header, body, [i for i in range(len(body)) if i not in skipped], title_rows)


def _warn_skipped_rows(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def _find_header(rows: list[Row]) -> int:
    """The first row, unless it is short and the first full row reads more like column names."""
    sizes = [len(row.filled) for row in rows]
    full = sorted(sizes)[-2]
    k = next(k for k, size in enumerate(sizes) if size >= full or size > max(full / 2, 2))
    if k == 0 or k == len(rows) - 1:
        return 0
    top, below = rows[0], rows[k + 1 :]
    naming = _score_header(rows[k], below)
    if k == 1 and full == 2 and len(top.cells) == 1 and naming <= 0 and not _is_gap(top, rows[1]):
        raise FormatError(
            f"{top} is a title or the name of the only column; delete a title, "
            "or put double quotes around each cell of the column",
            top.line,
        )
    # A title tends to be one cell, or to have an empty row under it.
    set_off = _is_gap(rows[k - 1], rows[k]) and not _is_gap(rows[k], below[0])
    bonus = 1.5 if set_off else 0.5 if max(sizes[:k]) == 1 else -0.5
    above = [_score_header(row, below) if _CODE.search(str(row)) is None else 0 for row in rows[:k]]
    if naming + bonus > max(above):
        return k
    return above.index(max(above))


def _is_gap(row: Row, following: Row) -> bool:
    return following.line > row.line + 1 + row.text.count("\n")


def _score_header(row: Row, below: Sequence[Row]) -> int:
    """How many cells read like the name of their column, less those that read like its values."""
    evidence = 0
    records = [other.filled for other in below if other.cells != row.cells]
    for k, cell in row.filled.items():
        values = [record[k] for record in records if k in record]
        coded = bool(values) and sum(bool(_CODE.search(v)) for v in values) > 0.8 * len(values)
        if _COLUMN_NAME.fullmatch(cell):
            evidence += 1 + coded
        elif cell in values or (coded and _is_like(cell, values)):
            evidence -= 1
        elif coded and not _CODE.search(cell) and not NO_VALUE.fullmatch(cell):
            evidence += 1
    return evidence


def _is_like(cell: str, values: list[str]) -> bool:
    """Return True if `cell` has the digit pattern of one of `values`. A year may be a name."""
    shapes = [re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text)) for text in (cell, *values)]
    if _YEAR.fullmatch(cell):
        return all(map(_YEAR.fullmatch, values))
    return "@" in cell or (shapes[0] in shapes[1:] and bool(_CODE.search(cell)))


def _find_non_records(header: Row, body: list[Row]) -> Iterator[tuple[int, str]]:
    """The position of each row that is no record, and what it is."""
    end = len(body)
    while end and len(header.cells) > 1 and _is_note(body[end - 1]):
        end -= 1
        yield end, "a note"
    if end > 2 and _holds_units(body[0], body[1:end][:MAX_HEADER_ROWS]):
        yield 0, "a row of units"
    records: list[Row] = []
    since_total, has_warned = 0, False
    for i, row in enumerate(body[:end]):
        last = i == end - 1
        if row.cells == header.cells and len(header.filled) > 1:
            yield i, "the header again"
        elif not (last or _TOTAL.search(next(filter(str.strip, row.cells)))):
            records.append(row)
        elif _is_total(row, records, since_total, last):
            since_total = len(records)
            yield i, "a total"
        else:
            records.append(row)
            if not has_warned and _TOTAL.fullmatch(next(iter(row.filled.values())).rstrip(" :")):
                has_warned = True
                _warn_skipped_rows(
                    f"line {row.line} is kept as a record; if it is a total, delete it: {row}"
                )


def _is_note(row: Row) -> bool:
    first, *others = row.filled.values()
    return not others and bool(_NOTE.match(first))


def _holds_units(row: Row, below: list[Row]) -> bool:
    """Return True if `row` has only short words or signs, each above a column of numbers."""
    records = [other.filled for other in below]
    return all(
        len(cell) < 12
        and not _CODE.match(cell)
        and not re.fullmatch(r"-|\?|n/?a", cell, re.IGNORECASE)
        and sum(_parse_number(record.get(k, "")) is not None for record in records)
        > 0.7 * len(records)
        for k, cell in row.filled.items()
    )


def _is_total(row: Row, above: list[Row], since_total: int, last: bool) -> bool:
    """Return True if `row` has only sums and at most a label such as "Total"."""
    cells = row.filled
    first = min(cells)
    label = cells.pop(first).rstrip(" :") if _TOTAL.search(cells[first]) else ""
    numbers = {k: _parse_number(cell) for k, cell in cells.items() if not cell.startswith("=")}
    if not above or not cells or None in numbers.values():
        return False
    gaps = any(k not in row.filled for k in above[-1].filled)
    plain = bool(_TOTAL.fullmatch(label))
    if plain and gaps and (last or len(label) > len("totals")):  # as is "Subtotal"
        return True
    groups = [above[since_total:][-10_000:], *[above] * last]
    return (plain or gaps) and any(
        _is_column_sum(k, total, group, 1 if plain else 2)
        for k, total in numbers.items()
        for group in groups
    )


def _is_column_sum(column: int, total: float | None, rows: list[Row], fewest: int) -> bool:
    cells = (row.cells[column].strip() for row in rows if column < len(row.cells))
    terms = [number for number in map(_parse_number, cells) if number]
    return len(terms) >= fewest and isclose(sum(terms), total or 0, abs_tol=0.011)


def _parse_number(cell: str) -> float | None:
    """An amount, with either kind of decimal mark.

    >>> [_parse_number(cell) for cell in ["-$1,234.5", "1.234,50 €", "1,234", "York"]]
    [-1234.5, 1234.5, 1234.0, None]
    """
    if not (match := _NUMBER.fullmatch(cell)):
        return None
    *groups, last = re.split(r"[.,]", re.sub(r"['\s]", "", match[1]))
    mark = "." if groups and len(last) != 3 else ""
    size = float("".join(groups) + mark + last)
    return -size if set("-(") & set(cell[: match.start(1)]) else size
