"""The numbers in a name. "iPhone 12" and "iPhone 13" are spelt alike, and are different things."""

import math
import re
from typing import NamedTuple

from idmodels.features.records.cells import normalize_words

NO_NUMBERS = "|"  # stands for every name that has no numbers

_ORDINAL = r"\b(?:ii|iii|iv|vii|viii)\b"
_NUMBER = re.compile(rf"\b\w*\d\w*\b|{_ORDINAL}")
_EDITION = re.compile(rf"{_ORDINAL}|(?<=\d )(?: ?(?:pro|max|plus|mini|ultra|lite|xl)\b)+")
_INNER_PUNCTUATION = re.compile(r"(?<=\w)[-/.](?=\w)")


def normalize_numbered_name(cell: str) -> str:
    """A name's words, with a model number such as "KP-36" in one piece; or `NO_NUMBERS`."""
    return (
        normalize_words(_INNER_PUNCTUATION.sub("", cell))
        if _NUMBER.search(cell.lower())
        else NO_NUMBERS
    )


class NameNumbers(NamedTuple):
    """A name's model numbers, sizes and ordinals.

    >>> names = map(normalize_numbered_name, ["Lumo X-200", "Lumo X 200 64GB"])
    >>> one, other = map(NameNumbers.from_name, names)
    >>> one.compute_shared_fraction(other), other.compute_shared_fraction(one)
    (1.0, 0.36)
    """

    numbers: list[str]
    edition: list[str]  # as in "Rocky II" and "Pixel 7 Pro", which are not the names without it
    digits: list[str]
    letters: str

    @classmethod
    def from_name(cls, name: str) -> "NameNumbers":
        letters = re.sub(r"(?<!\d) | (?!\d)", "", name)
        edition = sorted({*_EDITION.findall(name)})
        return cls(_NUMBER.findall(name), edition, re.findall(r"\d+", name), f" {letters} ")

    def compute_shared_fraction(self, other: "NameNumbers") -> float:
        """The share of the numbers that the other name holds. Long ones count most."""
        held = total = 0.0
        for number in self.numbers:
            total += len(number) ** 2
            if number in other.numbers or number in other.digits or other._contains_number(number):
                held += len(number) ** 2
            elif len(number) > 6 and number[:-2] in other.letters:  # but for a colour's letters
                held += len(number) ** 2 / 2
        return held / total if total else math.nan

    def _contains_number(self, number: str) -> bool:
        """Return True if a long number occurs, and not inside a longer run of digits."""
        before, found, after = self.letters.partition(number)
        return len(found) > 3 and not (
            (before[-1] + found[0]).isdigit() or (found[-1] + after[0]).isdigit()
        )
