"""The columns of a table, with their cells in a form that can be compared."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

MAX_CHARACTERS = 300  # characters of a cell that are compared
_MISSING = {
    "",
    "na",
    "n a",
    "nan",
    "null",
    "none",
    "nil",
    "unknown",
    "missing",
    "not available",
    "tbd",
}
_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:k]: str(m) for m, name in enumerate(_MONTHS.split(), 1) for k in (3, 4, 9)}
_DATE = re.compile(r"(?:\d\d? )?([a-z]{3,9}) (?:\d\d? )?\d{4}")
_TRAILING_ZEROS = re.compile(r"(?<![\d.])(\d+)(?:\.0+|(\.\d*?[1-9])0+)(?![\d.])")
_NUMBER = re.compile(r"(-?)[$€£]?(\d+\.\d+|\d+,\d\d?|(?<=-)\d+)")
_INITIALS = re.compile(r"\b(?:\w\.){2,}")


class _Letters(dict[int, str]):
    """For `str.translate`: drops accents and apostrophes, and makes other punctuation a space."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        silent = 0x300 <= code < 0x370 or letter in "'‘’`\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}"
        spoken = unicodedata.category(letter)[0] in "LMN"
        self[code] = "" if silent else letter if spoken else " "
        return self[code]


_LETTERS = _Letters(
    str.maketrans({"&": " and ", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "ı": "i"})
)


def normalize_cell(cell: Any) -> str:
    """A cell without case, accents or punctuation; empty, if it only says that it is missing.

    >>> [*map(normalize_cell, ["Zoë  O'Neil-Smith", "N/A", 1995.0, "4 March 2020", "I.B.M."])]
    ['zoe oneil smith', '', '1995', '4 3 2020', 'ibm']
    """
    text = unicodedata.normalize("NFKD", str(cell)[:MAX_CHARACTERS]).casefold()
    if "." in text:
        text = _TRAILING_ZEROS.sub(r"\1\2", text)
        text = _INITIALS.sub(lambda match: match[0].replace(".", "") + " ", text)
    if number := _NUMBER.fullmatch(text.strip()):  # 3.4 is neither 4.3 nor -3.4
        return "".join(number.groups()).replace(",", ".")
    text = " ".join(text.translate(_LETTERS).split())
    if (date := _DATE.fullmatch(text)) and date[1] in _MONTH:
        text = text.replace(date[1], _MONTH[date[1]])
    return "" if text in _MISSING or (len(text) > 3 and not text.strip("0 ")) else text


@dataclass(frozen=True, eq=False)
class Field:
    """One column.

    Attributes
    ----------
    values
        Its distinct cells, in a standard form.
    codes
        For each row, its place in `values`, or -1 if its cell is missing.
    """

    name: str
    values: list[str]
    codes: NDArray[np.int64]

    @classmethod
    def from_series(
        cls,
        name: str,
        column: "pd.Series",
        normalize: Callable[[str], str] = normalize_cell,
        max_length: int | None = MAX_CHARACTERS,
    ) -> Self:
        """From a DataFrame's column. A cell that `normalize` leaves empty is missing."""
        rows, cells = column.astype(str).where(column.notna(), "").factorize()
        numbers = {"": -1}
        codes = [
            numbers.setdefault(normalize(c[:max_length]), len(numbers) - 1) for c in cells.tolist()
        ]
        return cls(name, [*numbers][1:], np.array(codes, dtype=np.int64)[rows])

    @cached_property
    def joined(self) -> NDArray[Any]:
        """The values without their spaces."""
        return np.array([value.replace(" ", "") for value in self.values], dtype=object)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How many rows have each value."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))
