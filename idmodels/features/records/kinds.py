"""What each column holds. A guess sets only how cells are compared, and where learning starts."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from idmodels.features.records.cells import (
    MONTHS,
    load_nicknames,
    normalize_code,
    normalize_words,
    read_date,
)

if TYPE_CHECKING:
    import pandas as pd

KINDS = (
    "name", "model number", "birth date", "identifier", "email", "phone", "code", "text", "date",
    "number", "note", "serial", "ignore",
)  # fmt: skip
WORDS = ("name", "text", "note")  # the kinds that are compared word by word
SAMPLE_SIZE = 100  # cells of a column that are looked at

_HEADINGS = {
    "name": "(sur|fore|first|last|given|family|full|nick)?names?|[fl]name|first|last|given|family"
    "|title|authors?|artists?|(pre)?nom|nombre|apellidos?|nome|cognome|(vor|nach)name|naam|titel",
    "party": "company|business|firm|organi[sz]ation|customer|client|person|patient|supplier|vendor"
    "|restaurant",
    "item": "product|item|song|track|book|film|movie|model",
    "detail": "street|road|city|town|county|state|country|place|address|file|job|middle|maiden"
    "|contact|owner|manager|category|type|brand|album|venue|journal|department|description|id|no|number|ref",
    "model number": "model|modelno|mpn|sku",
    "birth date": "born|birth|dob|birthdate|birthday|dateofbirth|yob",
    "age": "age",
    "month": "month|mm|mois|monat|mes",
    "day": "day|dd|jour|tag|dia",
    "given name": "(first|fore|given|vor)(name)?|fname|prenom",
    "date": "order|created|updated|modified|added|joined|visit|signup|invoice|purchase|paid",
    "phone": "(tele)?phone|tel|mobile|cell|fax",
    "code": "zip|zipcode|postcode|postal",
    "note": "notes?|comments?|remarks?|source|status",
    "number": "price|amount|total|cost|balance|salary|quantity|qty",
}
_IDENTIFIER_HEADING = "(patient|nhs|mrn|ssn|passport|employee|student|hospital)(id|no|num|number)?"
_DATE = re.compile(
    rf"(\d{{1,4}}([-/.])\d\d?\2\d{{1,4}}|(19|20)\d{{6}}|(\w+\W+){{0,2}}({MONTHS})[a-z]*\W.*\d\d)"
    r"([ t]\d\d?:\d\d.*)?"
)
_YEAR = re.compile(r"\W*(1[5-9]|20)\d\d(\.0)?\W*")
_PHONE = re.compile(r"(?!\d{3}-\d\d-\d{4}$|\d+-+\d+\W$)[+(]*\d+([-./() ]+\d+)+( *(x|ext).*)?|\+\d+")
_AMOUNT = re.compile(r"[-+]?([$€£¥] ?[\d,.]+|\d+([,.\s]\d{3})*([.,]\d{1,2}|\.\d+)\s?[$€£%]?)")
_HONORIFIC = re.compile(r"(mr|mrs|ms|miss|dr|prof)\.?")
_IDENTIFIER = re.compile(r"[a-z]{0,4}-?\d[\d -]*[a-z]?")
_MODEL = re.compile(r"([a-z]+)-?\d{2,}[a-z]?")
_STREET = re.compile(r"^\d+\w? \w|\b(street|st|road|rd|avenue|ave|lane|drive|way)\b")


def guess_kinds(table: "pd.DataFrame", given: Mapping[str, str]) -> dict[str, str]:
    """Each column's kind: the one `given`, or else a guess from its cells and its heading.

    >>> import pandas as pd
    >>> row = {"a": ["Ann Lee"], "b": ["ann@example.org"], "c": ["Leeds"], "d": ["$4.50"]}
    >>> guess_kinds(pd.DataFrame(row), {"c": "ignore"})
    {'a': 'name', 'b': 'email', 'c': 'ignore', 'd': 'number'}
    """
    for column, kind in given.items():
        if column not in table:
            raise ValueError(f"no column is called {column!r}; the columns are {list(table)}")
        if kind not in KINDS:
            raise ValueError(f"{column!r} cannot be a {kind!r}; the kinds are {', '.join(KINDS)}")
    samples = {column: _sample_cells(cells) for column, cells in table.items()}
    kinds = {column: given.get(column) or _guess_kind(column, samples[column]) for column in table}
    if "name" not in given.values():
        texts = {c: samples[c] for c in table if kinds[c] == "text" and c not in given}
        kinds |= dict.fromkeys(
            _select_name_columns(texts, {"phone", "email"} & {*kinds.values()} != set()), "name"
        )
    return kinds


def _sample_cells(column: "pd.Series") -> list[str]:
    """Some filled cells, chosen whatever the order of the rows."""
    cells = sorted(column.dropna().astype(str).tolist())
    cells = cells[cells.count("") :]
    return [
        c.strip().casefold() for c in cells[:: 1 + len(cells) // SAMPLE_SIZE] if normalize_words(c)
    ]


def has_heading(heading: str, what: str) -> bool:
    """Return True if a word of `heading` suggests the kind or role `what`."""
    parts = normalize_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)).split()
    return any(re.fullmatch(_HEADINGS[what], part) for part in parts)


def is_identifier_heading(heading: str) -> bool:
    """Return True if `heading` names a number that belongs to a person, and not to a row."""
    return bool(re.fullmatch(_IDENTIFIER_HEADING, normalize_words(heading).replace(" ", "")))


def _guess_kind(heading: str, cells: list[str]) -> str:
    def is_majority(test: Callable[[str], Any]) -> bool:
        return _compute_share(cells, test) > 0.6

    if not cells:
        return "ignore"
    if is_majority(re.compile(r"\S@\S").search):
        return "email"
    if has_heading(heading, "age") and is_majority(str.isdecimal):
        return "birth date"
    if has_heading(heading, "birth date") and is_majority(
        lambda cell: re.search(r"\d\d", cell) and read_date(cell)
    ):
        return "birth date"
    if has_heading(heading, "code"):
        return "code"
    if is_identifier_heading(heading) and is_majority(_IDENTIFIER.fullmatch):
        return "identifier"
    if is_majority(_YEAR.fullmatch) or is_majority(
        lambda cell: _DATE.fullmatch(cell) and read_date(cell)
    ):
        years = [int(date[:4]) for date in map(read_date, cells) if date]
        lifelong = np.ptp(np.percentile(years or [0], [5, 95])) > 22 and not has_heading(
            heading, "date"
        )
        return "birth date" if lifelong else "date"
    if is_majority(_AMOUNT.fullmatch) and not has_heading(heading, "phone"):
        return "number"
    if is_majority(lambda cell: sum(map(str.isdigit, cell)) >= 7) and (
        has_heading(heading, "phone") or is_majority(_PHONE.fullmatch)
    ):
        return "phone"
    if not is_majority(_is_code):
        return "note" if has_heading(heading, "note") else "text"
    for kind in ("number", "model number"):
        if has_heading(heading, kind):
            return kind
    named = has_heading(heading, "name") or (
        has_heading(heading, "item") and not has_heading(heading, "detail")
    )
    if named and is_majority(re.compile("[a-z]").search):
        return "text"
    series = {match[1] for match in map(_MODEL.fullmatch, cells) if match}
    if (
        is_majority(_MODEL.fullmatch)
        and len(series) > 1
        and len({*map(normalize_code, cells)}) < len(cells)
    ):
        return "model number"
    return "identifier" if is_majority(lambda cell: sum(map(str.isalnum, cell)) >= 7) else "code"


def _is_code(cell: str) -> bool:
    """Return True if the cell has a digit and no word."""
    has_word = re.search(
        r"(^| )[^\W\d]{2,}( |$)|[^\W\d]{5}.* \d|[\u0e00-\u0eff\u3040-\ud7af]{2}", cell
    )
    return bool(re.search(r"\d", cell)) and not has_word


def _select_name_columns(texts: dict[str, list[str]], has_contacts: bool) -> list[str]:
    """The columns of words that say which thing a row is about, and not just where or what sort."""
    variety = {column: np.log1p(len(set(cells))) for column, cells in texts.items()}
    length = {column: np.mean([len(c.split()) for c in cells]) for column, cells in texts.items()}
    plausible = [column for column in texts if not has_heading(column, "detail")]
    # An order names a party and an item. It is about the party, if it says how to reach them.
    about, other = ("party", "item") if has_contacts else ("item", "party")
    for hint in ("name", about, other):
        if named := [column for column in plausible if has_heading(column, hint)]:
            named = [c for c in named if not (has_contacts and has_heading(c, "item"))] or named
            most = max(variety[column] for column in named)
            return [
                c
                for c in named
                if variety[c] > 0.6 * most and _compute_share(texts[c], _HONORIFIC.fullmatch) < 0.5
            ]
    streets = [c for c in texts if _compute_share(texts[c], _STREET.search) > 0.5]
    plausible = [c for c in plausible if c not in streets and length[c] < 20] or [*texts]
    people = [c for c in plausible if _compute_share([*{*texts[c]}], _is_person) > 0.4]
    plausible = [
        c
        for c in plausible
        if c in people or len({*texts[c]}) > len(texts[c]) * (0.3 if length[c] > 2.5 else 0.5)
    ]
    most = max((variety[column] for column in plausible), default=0)
    varied = [column for column in plausible if column in people or variety[column] > 0.7 * most]
    if len(varied) > 1 and max(length[varied[0]], length[varied[1]]) < 1.5:
        return varied[:2]  # as in Ann | Lee
    return [c for c in varied if c in people or c == varied[0] or length[c] > 3][:3]


def _compute_share(cells: list[str], test: Callable[[str], Any]) -> float:
    return sum(map(bool, map(test, cells))) / (len(cells) or 1)


def _is_person(cell: str) -> bool:
    first = normalize_words(cell).split()[0]
    return len(first) > 2 and first in load_nicknames()
