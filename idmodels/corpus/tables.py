"""Tables of records: each row is a mention, and each field an attribute."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, count, repeat
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from idmodels.corpus import delimited, layout, workbooks
from idmodels.corpus.document import Document
from idmodels.corpus.files import (
    BYTE_ORDER_MARK,
    FormatError,
    PathLike,
    attach_error_path,
    detect_line_end,
    encode_text,
    read_raw_text,
    write_atomically,
)
from idmodels.corpus.layout import Layout, Row
from idmodels.partition import Partition, list_labels

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_ENTITY_COLUMN = re.compile(r"entity(_\d+)?")


class Style(NamedTuple):
    """How a file was saved, so that its rows go back the way they came."""

    separator: str = ","
    line_end: str = "\n"
    marked: bool = False  # with a byte-order mark
    extension: str = ".csv"
    sheet: str = "Sheet1"
    title_rows: Sequence[Row] = ()


class Table(Document):
    """A document of records. Beside the fields in `table`, it keeps every cell as it was given."""

    table: pd.DataFrame
    source: pd.DataFrame
    layout: Layout | None = None  # the rows of its file
    style = Style()
    conflicts: pd.DataFrame  # set by `merged`


def create_table(frame: pd.DataFrame, label: str | None = None, name: str = "table") -> Table:
    """Treat each row of a DataFrame as a mention.

    Parameters
    ----------
    label
        The column that names the true entities. A blank label is unknown.
        Default: a column ``entity`` of whole numbers, such as `write_table` adds, if there is
        one. Neither is ever a field.

    Examples
    --------
    >>> frame = pd.DataFrame({"name": ["Ann Lee", "A. Lee", "Bo Ek"], "who": ["a", "a", "b"]})
    >>> doc = create_table(frame, label="who")
    >>> doc.mentions[1].fields, doc.gold
    ({'name': 'A. Lee'}, Partition({0, 1}, {2}))
    """
    if not isinstance(frame, pd.DataFrame):
        given = type(frame).__name__
        raise ValueError(f"a table is a pandas DataFrame, not {given}; for a file use idm.read")
    source = frame.reset_index(drop=True)
    fields = source.set_axis(_deduplicate_names(source.columns), axis=1)
    for column in fields:
        if fields[column].dtype.kind == "O":
            fields[column] = fields[column].map(_clean_cell)
    answers = [column for column in fields if _holds_entities(fields[column])]
    if label is not None:
        answers.append(_find_label_column(label, list(fields)))
    labels = _read_labels(fields[answers[-1]]) if answers else None
    unnamed = (new for old, new in zip(source, fields, strict=True) if not str(old).strip())
    fields = fields.drop(columns=answers + [new for new in unnamed if fields[new].eq("").all()])
    if fields.columns.empty:
        raise FormatError("the table has no column to compare rows by, other than its labels")
    doc = Table(table=fields, labels=labels, name=name)
    doc.source = source
    return doc


def read_table(
    path: PathLike, label: str | None = None, encoding: str = "utf-8", sheet: str | None = None
) -> Table:
    """Read separated cells or a workbook, whose first row names its columns. Cells are text."""
    with attach_error_path(path):
        found, style = _read_layout(path, encoding, sheet)
        doc = create_table(_create_frame(found), label, Path(path).stem)
    doc.layout, doc.style, doc.encoding = (
        found,
        style._replace(title_rows=found.title_rows),
        encoding,
    )
    return doc


def read_frame(
    path: PathLike, encoding: str | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """Read the records of a table file, with every cell as text.

    Parameters
    ----------
    path
        A .csv, .tsv, .txt or .xlsx file.
    encoding
        The code page, such as "cp1252". Default: UTF-8.
    sheet
        The name of a workbook's sheet. Default: the first that holds a table.

    Returns
    -------
    DataFrame
        One row for each record.

    Examples
    --------
    >>> import pandas as pd
    >>> from idmodels.corpus.tables import read_frame
    >>> import idmodels as idm
    >>> import idmodels as idm, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     idm.write(pd.DataFrame({"zip": ["00731"], "country": ["NA"]}), f"{directory}/a.csv")
    ...     read_frame(f"{directory}/a.csv").to_numpy().tolist()
    [['00731', 'NA']]
    """
    with attach_error_path(path):
        return _create_frame(_read_layout(path, encoding or "utf-8", sheet)[0])


def _read_layout(path: PathLike, encoding: str, sheet: str | None) -> tuple[Layout, Style]:
    extension = Path(path).suffix.lower()
    if extension == ".xlsx":
        rows, name = workbooks.parse_workbook(path, sheet)
        return layout.find_layout(rows), Style(
            marked=True, sheet=name
        )  # Excel needs the mark in a CSV
    text = read_raw_text(path, encoding)
    found, separator = delimited.parse_table(
        text.removeprefix(BYTE_ORDER_MARK), _SEPARATORS.get(extension, ",")
    )
    return found, Style(
        separator, detect_line_end(text), text.startswith(BYTE_ORDER_MARK), extension
    )


def _create_frame(found: Layout) -> pd.DataFrame:
    cells = [found.rows[i].cells for i in found.records]
    return pd.DataFrame(cells, columns=[str(name) for name in found.header.cells], dtype=object)


def write_table(doc: Document, path: PathLike, encoding: str | None = None) -> None:
    """Write the rows as they came, with the document's `gold` in a last column, ``entity``.

    If that name is taken, the column is ``entity_2``.
    """
    if doc.table is None:
        raise ValueError(f"{doc.name} is a text, not a table")
    rows, entities = _iterate_rows(doc), iter(() if doc.gold is None else list_labels(doc.gold))
    header = next(rows)[0]
    taken = {name.strip().lower() for name in header.cells}
    names = ("entity" if k == 1 else f"entity_{k}" for k in count(1))
    added = [] if doc.gold is None else [next(name for name in names if name not in taken)]
    lines = [(header, added)]
    for row, is_record in rows:
        if is_record and added:
            lines.append((row, [workbooks.create_cell(next(entities))]))
        else:
            lines.append((row, added if row.cells == header.cells else [""] * len(added)))
    _write_rows(lines, path, getattr(doc, "style", Style()), encoding or doc.encoding)


def write_frame(frame: pd.DataFrame, path: PathLike, encoding: str | None = None) -> None:
    """Write a DataFrame as it is. Its index is written if it has a name."""
    named = all(frame.index.names) and not set(frame.index.names) & set(frame.columns)
    rows = _list_frame_rows(frame.reset_index() if named else frame)
    _write_rows([(row, []) for row in rows], path, Style(), encoding or "utf-8")


def _iterate_rows(doc: Document) -> Iterator[tuple[Row, bool]]:
    """The header and each row, and whether it is a record. A selection loses the totals."""
    assert doc.table is not None
    if not isinstance(doc, Table) or doc.layout is None:
        frame = doc.source.iloc[doc.table.index] if isinstance(doc, Table) else doc.table
        yield from zip(_list_frame_rows(frame), repeat(True))
        return
    header, rows, records, _ = doc.layout
    chosen = {records[i] for i in doc.table.index.tolist()}
    yield header, False
    for i in range(len(rows)) if len(chosen) == len(records) else sorted(chosen):
        yield rows[i], i in chosen


def _list_frame_rows(frame: pd.DataFrame) -> list[Row]:
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    cells = [[*map(str, frame.columns)], *([*map(workbooks.create_cell, row)] for row in values)]
    return [Row(number, row) for number, row in enumerate(cells, 1)]


def _write_rows(
    rows: list[tuple[Row, list[str]]], path: PathLike, style: Style, encoding: str
) -> None:
    extension, column_count = Path(path).suffix.lower(), len(rows[0][0].cells)
    rows = [*((row, []) for row in style.title_rows), *rows]
    if extension == ".xlsx":
        cells = (row.cells + more for row, more in rows)
        return write_atomically(
            path, workbooks.render_workbook(cells, style.sheet, len(style.title_rows))
        )
    separator = style.separator if extension == style.extension else _SEPARATORS[extension]
    if separator != style.separator or column_count == 1:  # the quoting will not do
        rows = [(row._replace(text=""), more) for row, more in rows]
    text = delimited.render_rows(rows, separator, style.line_end)
    write_atomically(path, encode_text(BYTE_ORDER_MARK * style.marked + text, encoding))


def merged(doc: Document, preferred: pd.DataFrame | None = None) -> Table:
    """Return one row for each entity of `doc.gold`, with its blank cells filled from the others.

    Parameters
    ----------
    doc
        A labelled table.
    preferred
        One row of values for each entity, such as ``posterior.entities``. Of the rows with the
        most values, the one that agrees best with it is kept. Default: with the other rows.

    Returns
    -------
    Document
        A table with every column of `doc`. Its attribute ``conflicts`` lists each omitted value.

    Examples
    --------
    >>> import pandas as pd
    >>> from idmodels.corpus.tables import create_table, merged
    >>> frame = pd.DataFrame({"name": ["A. Lee", "Ann Lee"], "zip": ["0213", ""], "id": ["", "7"]})
    >>> result = merged(create_table(frame).with_entities([0, 0]))
    >>> result.source.to_numpy().tolist()
    [['Ann Lee', '0213', '7']]
    >>> result.conflicts
       entity column     kept omitted
    0       0   name  Ann Lee  A. Lee
    """
    if not isinstance(doc, Table) or doc.gold is None:
        raise ValueError("only a table with entities can be merged; use doc.with_entities")
    source, clusters = doc.source.iloc[doc.table.index], doc.gold.clusters
    names, rows = _deduplicate_names(source.columns), source.astype(object).to_numpy().tolist()
    texts = [["" if pd.isna(c) is True else str(_clean_cell(c)) for c in row] for row in rows]
    preferred_columns = {  # the second title is used if the first is reserved by the posterior
        k: [*map(str, preferred[title])]
        for k, name in enumerate(names)
        for title in (name, f"{name} (attribute)")
        if preferred is not None and name in doc.table and title in preferred
    }
    merged_rows, conflicts = [], []
    for entity, cluster in enumerate(clusters):
        preferred_values = {(k, values[entity]) for k, values in preferred_columns.items()}
        ranked = _rank_rows({i: texts[i] for i in cluster}, preferred_values)
        merged_row = []
        for k, name in enumerate(names):
            filled = [i for i in ranked if texts[i][k]] or ranked[:1]
            merged_row.append(rows[filled[0]][k])
            kept, *omitted = dict.fromkeys(texts[i][k] for i in filled)
            conflicts += [(entity, name, kept, value) for value in omitted]
        merged_rows.append(merged_row)
    frame = pd.DataFrame(merged_rows, columns=source.columns, dtype=object)
    result = create_table(frame, name=doc.name)
    result.gold, result.style, result.encoding = (
        Partition(range(len(frame))),
        doc.style,
        doc.encoding,
    )
    result.conflicts = pd.DataFrame(conflicts, columns=["entity", "column", "kept", "omitted"])
    return result


def _rank_rows(rows: dict[int, list[str]], preferred_values: set[tuple[int, str]]) -> list[int]:
    """Sort row indices by value count, agreement with `preferred_values`, frequency and length."""
    if len(rows) == 1:
        return list(rows)
    values = {
        index: {(k, text) for k, text in enumerate(row) if not layout.NO_VALUE.fullmatch(text)}
        for index, row in rows.items()
    }
    counts = Counter(chain.from_iterable(values.values()))

    def score_row(index: int) -> tuple[int, ...]:
        own = values[index]
        letter_count = sum(character.isalpha() for _, text in own for character in text)
        return len(own), len(own & preferred_values), sum(counts[v] for v in own), letter_count

    return sorted(rows, key=score_row, reverse=True)


def _clean_cell(cell: Any) -> Any:
    return delimited.clean_cell(cell) if isinstance(cell, str) else cell


def _deduplicate_names(columns: Iterable[Hashable]) -> list[str]:
    """A name of its own for each column."""
    names: list[str] = []
    for k, column in enumerate(columns, 1):
        name = delimited.clean_cell(str(column)) or f"column {k}"
        while name in names:
            name = f"{name} ({k})"
        names.append(name)
    return names


def _holds_entities(column: pd.Series) -> bool:
    named = _ENTITY_COLUMN.fullmatch(str(column.name))
    cells = (
        [str(cell).removesuffix(".0") for cell in column.dropna() if cell != ""] if named else []
    )
    return bool(named) and all(map(str.isdecimal, cells)) and bool(cells or column.empty)


def _find_label_column(label: str, names: list[str]) -> str:
    requested = str(label).strip()
    alike = [name for name in names if name.casefold() == requested.casefold()]
    if requested not in names and len(alike) != 1:
        raise FormatError(f"no column is called {label!r}; the columns are {names}")
    return requested if requested in names else alike[0]


def _read_labels(column: pd.Series) -> list[Hashable]:
    missing = column.isna() | (column == "")
    if len(column) and missing.all():
        raise FormatError(f"the label column {column.name!r} is empty")
    return [None if blank else cell for cell, blank in zip(column, missing, strict=True)]
