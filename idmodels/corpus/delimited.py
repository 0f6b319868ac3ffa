"""The cells of a CSV or TSV file, as people and spreadsheets save them."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from unicodedata import normalize

from idmodels.corpus import layout
from idmodels.corpus.files import FormatError
from idmodels.corpus.layout import MAX_HEADER_ROWS, Layout, Row

SEPARATORS = ",;\t|"
_OTHER_FORMAT = re.compile(r'\s*(?:\[?\s*\{\s*"|<[!?]|<html|#\s*(?:begin document|newdoc|sent_id))')
_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_LINE_END = re.compile(r"\r\n?|\n")
_NO_BREAK = re.compile("[\xa0\u2007\u202f]")
_SIGN = re.compile(r"\s*[-+=@－＋＝＠]")
_FORMULA = re.compile(
    r"""
      ^=                                          # any cell that starts with "="
    | (?<![\w.]) [^\W\d][\w.]*+ [(\[]             # SUM(, Table[
    | [\w'\]] ! [\w$'] | \|.*! | ' [a-z]+:[/\\]   # another sheet, program or file
    | [-+*/^&<>=] [\s(]*+ (?:                     # an operand that is
          [^\W\d][\w.]*+ \s+ \(                   # a function, or
        | (?: \$?[a-z]{1,3}\$?\d++ | \$?[a-z]{1,3}:\$?[a-z]{1,3} | r\d+c\d+ ) (?![\w.,]\w|\w)
      )                                           # a reference
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_SENTENCE = re.compile(r"\S+ .*[.!?…][\"'”’]?$|(?:\S+ +){8}")
_BULLET = re.compile(r".*:$|\W$|\(?\w{1,3}[.)]$")


def parse_table(text: str, usual: str) -> tuple[Layout, str]:
    """The rows and their separator.

    >>> found, separator = parse_table('name;town\\n\\n"Lee; Ann"; Leeds\\n', ",")
    >>> found.header.cells, found.rows[0].cells, separator
    (['name', 'town'], ['Lee; Ann', ' Leeds'], ';')
    """
    if _OTHER_FORMAT.match(text):
        raise FormatError("this is not a table of separated cells; give it its own extension", 1)
    separator = _detect_separator(text, usual)
    tabbed = (separator or usual) == "\t"
    found = layout.find_layout(
        _split_tabbed_rows(text, separator) if tabbed else _split_quoted_rows(text, separator)
    )
    width = len(found.header.cells)
    for i, row in enumerate(found.rows):
        if len(row.cells) == width:
            continue
        if row.reach > width:
            raise FormatError(
                f"this row has {row.reach} cells, but the header {found.header} has {width}; name "
                f"every column, and put double quotes around a cell that holds {separator!r}",
                row.line,
            )
        spare = len(row.cells) - width
        typed = row.text.rsplit(separator, spare)[0] if spare > 0 else row.text + separator * -spare
        found.rows[i] = Row(row.line, (row.cells + [""] * width)[:width], typed)
    return found, separator or usual


def is_table(text: str) -> bool:
    """Is this a table that was saved as text? Dialogue, lists and indented prose are not.

    >>> is_table("name\\ttown\\nAnn\\tYork"), is_table("Ann\\tI am here.\\nBo\\tSo am I.")
    (True, False)
    """
    if _OTHER_FORMAT.match(text) or re.search(r"\|\w+\]", text):  # or markup
        return False
    separator = _detect_separator(text, "\t")
    rows = [row for row in islice(split_rows(text, separator), MAX_HEADER_ROWS) if row.filled]
    width = _find_modal_width(rows)
    wide = [[*r.filled.values()] for r in rows if len(r.filled) > 1 and len(r.cells) == width]
    if len(wide) < max(2, len(rows) / 2) or all(_BULLET.match(cells[0]) for cells in wide):
        return False
    spoken = [any(map(_SENTENCE.match, cells)) for cells in wide]
    if separator != "\t":  # prose has a space after its commas, and no two lines need be alike
        tight = re.search(rf"\w\"?{re.escape(separator)}\"?\w", rows[0].text)
        return bool(tight) and not spoken[0] and len({len(row.cells) for row in rows}) == 1
    return not (spoken[0] and 2 * sum(spoken) >= len(spoken))


def render_rows(rows: Iterable[tuple[Row, list[str]]], separator: str, line_end: str) -> str:
    """The text of each row with some more cells. A row's own `text` is kept where it is safe."""
    lines, escaped = [], 0
    special = re.compile(rf'["\r\n{re.escape(separator)}]')
    for row, more in rows:
        formulas = sum(map(is_formula, row.cells + more))
        kept, cells = ([row.text], more) if row.text and not formulas else ([], row.cells + more)
        if formulas:
            escaped += formulas
            cells = ["'" * is_formula(cell) + cell for cell in cells]
        cells = ['"' + c.replace('"', '""') + '"' if special.search(c) else c for c in cells]
        lines.append((separator.join(kept + cells) or '""' * len(cells)) + line_end)
    if escaped:
        warnings.warn(
            f"put an apostrophe before {escaped:,} cell{'s' * (escaped > 1)} that a spreadsheet "
            "would run as a formula; .xlsx needs none",
            stacklevel=2,
        )
    return "".join(lines)


def is_formula(cell: str) -> bool:
    """Return True if `cell` starts with "=", or with a sign and has a function, reference or link.

    >>> [is_formula(cell) for cell in ["=1+1", "@SUM(1)", "+44 20 7946 0301", "-$5.00", "@bob99"]]
    [True, True, False, False, False]
    """
    return bool(_SIGN.match(cell) and _FORMULA.search(normalize("NFKC", cell).strip()))


def clean_cell(cell: str) -> str:
    """What a cell says: without the spaces around it, or an apostrophe that stops a formula."""
    cell = (cell if cell.isascii() else _NO_BREAK.sub(" ", normalize("NFC", cell))).strip()
    return cell[1:].strip() if cell[:1] == "'" and _SIGN.match(cell, 1) else cell


def split_rows(text: str, separator: str, quoting: bool = True) -> Iterator[Row]:
    """Split the text. With no separator, each line is one cell.

    The csv module cannot both keep the spaces around a cell and see a quote that follows one.
    """
    ends = re.escape(separator) + r"\r\n"
    cell = re.compile(rf'(?: *+"((?:[^"]++|"")*+)" *+|([^{ends}]*+))(\r\n|[{ends}]|\Z)')
    at, number = 0, 1
    while at < len(text) and (line := _LINE.match(text, at)):
        if not (quoting and '"' in line[1]):
            yield Row(number, line[1].split(separator or "\n"), line[1])
            at, number = line.end(), number + 1
            continue
        cells = []
        for match in cell.finditer(text, at):
            quoted, bare, end = match.groups()
            cells.append(bare if quoted is None else quoted.replace('""', '"'))
            if not end or end != separator:
                break
        yield Row(number, cells, text[at : match.start(3)])
        at, number = match.end(), number + len(_LINE_END.findall(text, at, match.end()))


def _split_quoted_rows(text: str, separator: str) -> list[Row]:
    """The rows of a CSV file, where a double quote that opens a cell must close it."""
    rows = list(split_rows(text, separator))
    width = _find_modal_width(rows)
    for row in (row for row in rows if '"' in row.text):
        if cell := _check_unclosed_quote(row):
            cause = f"the double quote that opens {cell[:30]!r} is never closed"
            raise FormatError(cause, row.line)
        lines = list(split_rows(row.text, separator, quoting=False)) if "\n" in row.text else []
        if len(row.cells) != width and lines and all(len(line.cells) == width for line in lines):
            cause = f"a stray double quote joins this row to the next {len(lines) - 1}"
            raise FormatError(cause, row.line)
    return rows


def _check_unclosed_quote(row: Row) -> str | None:
    """A cell that starts with a double quote which nothing closes."""
    odd = (cell for cell in row.cells if cell[:1] == '"' and cell.count('"') % 2)
    return next((cell for cell in odd if cell.replace('"', '""') not in row.text), None)


def _split_tabbed_rows(text: str, separator: str) -> list[Row]:
    """The rows of a TSV file. Spreadsheets quote its cells; elsewhere a quote is a character.

    Quotes are characters if one is never closed, or if they would join cells and mend no row.
    """
    plain = list(split_rows(text, separator, quoting=False))
    if '"' not in text or any(
        map(_check_unclosed_quote, quoted := list(split_rows(text, separator)))
    ):
        return plain
    if [len(row.cells) for row in quoted] == [len(row.cells) for row in plain]:
        return quoted
    width = _find_modal_width(quoted)
    misfits = [sum(len(r.cells) != width for r in rows if r.text) for rows in (quoted, plain)]
    return quoted if misfits[0] < misfits[1] else plain


def _find_modal_width(rows: list[Row]) -> int:
    return Counter([len(row.cells) for row in rows if row.text] or [1]).most_common(1)[0][0]


def _detect_separator(text: str, usual: str) -> str:
    """The separator that splits the first rows most evenly, or "" for a single column."""

    def score_separator(separator: str) -> tuple[float, int]:
        rows = islice(split_rows(text.lstrip(), separator), MAX_HEADER_ROWS)
        widths = [len(row.cells) for row in rows if row.cells != [""]] or [1]
        width, count = Counter(widths).most_common(1)[0]
        if widths[0] > 1 and (separator == usual or widths[0] == width):
            return count / len(widths) + 0.25, widths[0]  # it splits the first line too
        even = width > 1 and count >= 0.8 * sum(w > 1 for w in widths)
        below = widths[widths.index(width) :]
        return (count / len(widths), width) if even and count >= 0.8 * len(below) else (0, 0)

    scores = {separator: score_separator(separator) for separator in (usual, *SEPARATORS)}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] else ""
