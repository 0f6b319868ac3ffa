"""A table's columns, each of which puts any two rows at a level of agreement."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, Postfix
from rapidfuzz.process import cpdist

from idmodels.features.records import cells
from idmodels.features.records.alignment import (
    MAX_WORDS,
    Words,
    compare_values,
    deduplicate_pairs,
    index_words,
)
from idmodels.features.records.fields import MAX_CHARACTERS, Field
from idmodels.features.records.kinds import guess_kinds, is_identifier_heading
from idmodels.features.records.numbered import NO_NUMBERS, NameNumbers, normalize_numbered_name
from idmodels.features.records.preparation import Source, prepare_sources
from idmodels.features.records.qualifiers import extract_qualifiers
from idmodels.features.records.vectors import vectorize_trigrams

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]

LEVELS = ("same", "a variant", "a part", "much alike", "half alike", "a little alike", "different")
SAME, VARIANT, PART, MUCH, HALF, LITTLE, DIFFERENT, MISSING = range(8)
MIN_TITLE_WORDS = 4  # on average
TRIGRAM_SHARE = 0.6  # of a title's level that is from its trigrams, which ignore how words are cut
_CODES = ("code", "identifier", "serial")


@dataclass(frozen=True, eq=False)
class Column(Field):
    """A field of some kind, whose `values` are in that kind's standard form."""

    kind: str = "text"
    columns: tuple[str, ...] = ()  # of the table, which it stands for
    lines: Sequence[str] = ()  # for each row, if this is the only name and a title

    def compute_levels(self, a: Ints, b: Ints) -> Floats:
        """How far the values `a` are from the values `b`: one of `LEVELS`, or between two."""
        levels = np.where((a < 0) | (b < 0), MISSING, SAME).astype(np.float32)
        differ = np.flatnonzero((levels == SAME) & (a != b))
        if len(differ):
            one, other, which = deduplicate_pairs(a[differ], b[differ])
            levels[differ] = _COMPARISONS[self.kind](self, one, other)[which]
        if self.kind == "numbers" and NO_NUMBERS in self.values:
            levels[(levels == SAME) & (a == self.values.index(NO_NUMBERS))] = MISSING
        return levels

    def get_cells(self) -> NDArray[Any]:
        """Each row's value; empty if it is missing."""
        return np.array([*self.values, ""], dtype=object)[self.codes]

    @cached_property
    def words(self) -> Words:
        return index_words(self, cells.load_nicknames() if self.kind == "name" else None)

    @property
    def is_title(self) -> bool:
        """True if it is a name of many words, which are often reworded."""
        return self.kind == "name" and len(self.words.word) > MIN_TITLE_WORDS * len(self.values)

    @cached_property
    def vectors(self) -> Any:
        """The trigrams of each of `lines`."""
        return vectorize_trigrams([*self.lines])

    @cached_property
    def acronyms(self) -> Ints:
        """For each value, 1 + the index of the value that is its acronym, or else 0."""
        numbers = {value: k + 1 for k, value in enumerate(self.values) if 2 < len(value) < 8}
        if self.kind != "name" or not numbers:
            return np.zeros(len(self.values), dtype=np.int64)
        forms = (cells.list_acronyms(value) for value in self.values)
        return np.array([max((numbers.get(form, 0) for form in own), default=0) for own in forms])

    @cached_property
    def lengths(self) -> Ints:
        return np.array([*map(len, self.joined)])


def build_columns(table: "pd.DataFrame", kinds: Mapping[str, str]) -> list[Column]:
    """The columns that can tell rows apart, and the model numbers that stand inside names."""
    sources = [
        Source(name, kind, table[name].astype(str).where(table[name].notna(), ""), (name,))
        for name, kind in guess_kinds(table, kinds).items()
        if kind != "ignore"
    ]
    columns = []
    for source in extract_qualifiers(prepare_sources(sources, kinds)):
        columns.append(_create_column(source))
        if source.kind == "name":
            columns.append(
                _create_column(Source(f"numbers in {source.name}", "numbers", source.cells, ()))
            )
    filled = [column for column in columns if column.values not in ([], [NO_NUMBERS])]
    if [column.is_title for column in filled if column.kind == "name"] == [True]:
        filled = [replace(c, lines=_add_brands(c, filled)) if c.is_title else c for c in filled]
    guessed = [c for c in filled if c.name not in kinds and not is_identifier_heading(c.name)]
    unique = [c for c in guessed if c.kind in _CODES and c.counts.max() == 1]
    filled = [
        replace(c, kind="serial") if c in guessed and c not in unique and _is_sequential(c) else c
        for c in filled
    ]
    rest = [column for column in filled if column not in unique]
    if all(column.kind in ("text", "note") for column in rest):  # categories identify nothing
        return [
            replace(c, kind="serial" if _is_sequential(c) else "model number") if c in unique else c
            for c in filled
        ]
    return rest


def compare_rows(columns: list[Column], first: Ints, second: Ints) -> Floats:
    """The level of each column for each pair of rows. Cells that changed places are put back."""
    levels = np.array([c.compute_levels(c.codes[first], c.codes[second]) for c in columns])
    for column, level in ((c, row) for c, row in zip(columns, levels, strict=True) if c.lines):
        is_short = np.diff(column.words.starts)[column.codes] < MAX_WORDS
        unequal = np.flatnonzero(
            (level > SAME) & (level < MISSING) & (is_short[first] | is_short[second])
        )
        for k in np.array_split(unequal, 1 + len(unequal) // 50_000):
            cosine = (column.vectors[first[k]] * column.vectors[second[k]]).sum(axis=1)
            level[k] += TRIGRAM_SHARE * (
                np.interp(cosine, [0.1, 1], [DIFFERENT, VARIANT]) - level[k]
            )
    for f, g in _list_swappable_pairs(columns):
        one, other = columns[f], columns[g]
        as_one = _map_values(other, one)
        crossed = np.array([
            (as_one[other.codes[j]] == one.codes[i]) & (one.codes[i] >= 0)
            for i, j in ((first, second), (second, first))
        ])  # fmt: skip
        apart = np.minimum(levels[f], levels[g]) > PART
        levels[np.ix_([f, g], apart & crossed.all(axis=0))] = VARIANT
        half = np.flatnonzero(apart & (crossed.sum(axis=0) == 1))
        i, j = np.where(crossed[0, half], [first[half], second[half]], [second[half], first[half]])
        rest = _get_texts(other)[other.codes[i]], _get_texts(one)[one.codes[j]]
        close = cpdist(*rest, scorer=OSA.normalized_similarity) >= 0.7
        absent = (rest[0] == "") | (rest[1] == "")
        levels[np.ix_([f, g], half[close | absent])] = VARIANT
        levels[g, half[absent]] = MISSING
    return levels


def _add_brands(title: Column, columns: list[Column]) -> list[str]:
    """Return each title, with its brand if a short column's values often stand inside titles."""
    text = f" {' '.join(title.values[:: 1 + len(title.values) // 5_000])} "
    for column in (
        c for c in columns if c.kind == "text" and len(c.words.word) < 3 * len(c.values)
    ):
        commonest = np.argsort(-column.counts, kind="stable")[:20]
        if np.mean([f" {column.values[v]} " in text for v in commonest]) > 0.5:
            lines = title.get_cells() + " " + column.get_cells()
            return [" ".join(dict.fromkeys(line.split())) for line in lines]
    return title.get_cells().tolist()


def _create_column(source: Source) -> Column:
    normalize = {"numbers": normalize_numbered_name, "qualifiers": str}.get(
        source.kind
    ) or cells.NORMALIZERS[source.kind]
    column = Column.from_series(
        source.name,
        source.cells,
        *((_normalize_name, None) if source.kind == "name" else (normalize,)),
    )
    return replace(column, kind=source.kind, columns=source.columns)


def _normalize_name(cell: str) -> str:
    """Return all the words of a name, however long it is."""
    return (
        " ".join(map(cells.normalize_words, wrap(cell, MAX_CHARACTERS // 2))).strip()
        if len(cell) > MAX_CHARACTERS
        else cells.normalize_words(cell)
    )


def _is_sequential(column: Column) -> bool:
    """Does it number rows? Then its values run with few gaps, and few come more than twice."""
    if column.kind not in _CODES or len(column.values) < 0.45 * column.counts.sum():
        return False
    runs = map(re.compile(r"\D*(\d{1,15})").fullmatch, column.values)
    numbers = {int(match[1]) for match in runs if match}
    return 2 * len(numbers) >= len(column.values) and max(numbers) - min(numbers) < 1.25 * len(
        numbers
    )


def _list_swappable_pairs(columns: list[Column]) -> list[tuple[int, int]]:
    """Any two names, and any two neighbouring columns of text."""
    names, texts = (
        [k for k, c in enumerate(columns) if c.kind == kind] for kind in ("name", "text")
    )
    return [*combinations(names, 2), *((f, g) for f, g in pairwise(texts) if g == f + 1)]


def _get_texts(column: Column) -> NDArray[Any]:
    return np.append(column.joined, "")


def _map_values(source: Column, target: Column) -> Ints:
    """The number in `target` of each value of `source`."""
    numbers = {value: k for k, value in enumerate(target.values)}
    return np.array([*(numbers.get(value, -1) for value in source.values), -1])


def _compare_words(column: Column, a: Ints, b: Ints) -> Floats:
    like = compare_values(column, column.words, a, b)
    alike = (like.overlap + like.contained) / 2
    level = np.interp(alike, [0, 0.25, 0.5, 0.75, 1], [DIFFERENT, LITTLE, HALF, MUCH, PART])
    fewest = np.diff(column.words.starts)[[a, b]].min(axis=0)  # even a common word is one of few
    conflict = np.maximum(like.conflict, (like.conflict > 0) / fewest)
    level = np.maximum(level, np.interp(conflict, [0, 0.15, 0.3], [PART, MUCH, HALF]))
    edit_counts = np.rint((1 - like.spelling) * column.lengths[[a, b]].max(axis=0))
    retyped = np.interp(like.spelling, [0.5, 0.7, 0.85], [DIFFERENT, MUCH, VARIANT])
    level = np.where((edit_counts <= 2) | (like.spelling > 0.85), np.minimum(level, retyped), level)
    whole = np.interp(like.overlap, [0.3, 0.6, 0.8], [MUCH, PART, VARIANT])
    level = np.where(like.conflict == 0, np.minimum(level, whole), level)
    return np.where(like.same, SAME, np.maximum(level, MUCH * like.number_conflict))


def _compare_names(column: Column, a: Ints, b: Ints) -> Floats:
    """As words, but for acronyms, given names that look like typos, and very long names."""
    level, values = _compare_words(column, a, b), column.values
    if column.acronyms.any():
        level[(column.acronyms[a] == b + 1) | (column.acronyms[b] == a + 1)] = PART
    for k in np.flatnonzero((level > SAME) & (level < MUCH)).tolist():
        if _differ_in_given_name(values[a[k]], values[b[k]]):
            level[k] = MUCH
    is_long = np.diff(column.words.starts) >= MAX_WORDS
    tied = np.flatnonzero(is_long[a] & is_long[b] & (level < MUCH))
    if len(tied):  # only their first words have been compared
        tails = [tail for k in tied for tail in _extract_tails(values[a[k]], values[b[k]])]
        rest = _create_column(Source("", "name", pd.Series(tails), ()))
        found = rest.compute_levels(*rest.codes.reshape(-1, 2).T)
        level[tied] = np.maximum(level[tied], np.where(found == MISSING, SAME, found))
    return level


def _extract_tails(one: str, other: str) -> list[str]:
    """Return the words of each name after `MAX_WORDS`, less those that the other has there."""
    tails = [name.split()[MAX_WORDS:] for name in (one, other)]
    shared = {*tails[0]} & {*tails[1]}
    return [" ".join(word for word in tail if word not in shared) for tail in tails]


def _differ_in_given_name(one: str, other: str) -> bool:
    """Return True if one word differs, as Daniel and Daniela do, or Mark and Mary."""
    different, known = sorted({*one.split()} ^ {*other.split()}), cells.load_nicknames()
    if len(different) != 2 or min(map(len, different)) < 4:
        return False
    first, second = different
    if second in known.get(first, ()) or first in known.get(second, ()):
        return False
    is_inflected = second == f"{first}a" or (first[-1], second) == ("a", f"{first[:-1]}o")
    is_given = first in known or first in (one.split()[0], other.split()[0])
    return (is_inflected and is_given) or (
        first in known and second in known and first[:-1] == second[:-1]
    )


def _compare_qualifiers(column: Column, a: Ints, b: Ints) -> Floats:
    one, other = np.array([*map(str.split, column.values)])[[a, b]]
    is_stated = (one != "unstated") & (other != "unstated")
    return np.select(
        [(is_stated & (one != other)).any(axis=1), is_stated.any(axis=1)],
        [DIFFERENT, SAME],
        MISSING,
    )


def _compare_codes(column: Column, a: Ints, b: Ints) -> Floats:
    one, other, shorter = column.joined[a], column.joined[b], column.lengths[[a, b]].min(axis=0)
    edit_counts = cpdist(one, other, scorer=OSA.distance, score_cutoff=3)
    cut_short = (cpdist(one, other, scorer=Postfix.similarity) == shorter) & (shorter >= 7)
    cases = [cut_short, (edit_counts == 1) & (shorter >= 3), (edit_counts == 2) & (shorter >= 6)]
    return np.select(cases, [VARIANT, MUCH, HALF], DIFFERENT)


def _compare_dates(column: Column, a: Ints, b: Ints) -> Floats:
    digits = np.array([int(v[:8].ljust(8, "0")) if v.isdecimal() else -1 for v in column.values])
    year, month, day = np.array([digits // 10_000, digits // 100 % 100, digits % 100])[:, [a, b]]
    same_year, years_only = (year[0] == year[1]) & (year[0] > 0), (month == 0).any(axis=0)
    is_placeholder = ((month == 1) & (day == 1)).any(axis=0)  # January 1 often stands for a year
    days = 365 * year + 30 * month + day
    gap = np.where((month > 0).all(axis=0) & (year > 0).all(axis=0), abs(days[0] - days[1]), np.inf)
    is_single_edit = _compare_codes(column, a, b) == MUCH
    agreeing = same_year * 1 + (month[0] == month[1]) + (day[0] == day[1])
    cases = {
        VARIANT: same_year & ~years_only & (month == day[::-1]).all(axis=0),
        PART: same_year & (years_only | is_placeholder | (agreeing == 3)),
        MUCH: is_single_edit & ~years_only,
        HALF: np.where(years_only, abs(year[0] - year[1]) == 1, (agreeing == 2) | (gap < 40)),
        LITTLE: same_year | (gap < 400),
    }
    return np.select([*cases.values()], [*cases], DIFFERENT)


def _compare_emails(column: Column, a: Ints, b: Ints) -> Floats:
    user = np.array([value.partition("@")[0] for value in column.values], dtype=object)
    edit_counts = cpdist(column.joined[a], column.joined[b], scorer=OSA.distance, score_cutoff=3)
    users = cpdist(user[a], user[b], scorer=OSA.normalized_similarity)
    cases = [
        edit_counts == 1,
        (edit_counts == 2) & (users >= 0.8),
        users == 1,
        (edit_counts <= 3) & (users >= 0.75),
    ]
    level = np.select(cases, [VARIANT, PART, MUCH, HALF], DIFFERENT)
    near = np.flatnonzero(level < HALF)  # ann7@ is another account than ann8@, and no typo
    bare = [[re.sub(r"\d+@", "@", value) for value in column.joined[end[near]]] for end in (a, b)]
    level[near[np.equal(*np.array(bare, dtype=object))]] = HALF
    return level


def _compare_amounts(column: Column, a: Ints, b: Ints) -> Floats:
    x, y = np.array(column.values, dtype=float)[[a, b]]
    gap = abs(x - y) / np.maximum(abs(x), abs(y)).clip(1e-300)
    return np.interp(gap, [0, 0.1, 0.3, 0.6], [MUCH, HALF, LITTLE, DIFFERENT])


def _compare_numbers(column: Column, a: Ints, b: Ints) -> Floats:
    """By how much of each name's numbers the other name holds."""
    names = [*map(NameNumbers.from_name, column.values)]
    pairs = [(names[i], names[j]) for i, j in zip(a.tolist(), b.tolist(), strict=True)]
    shares = np.array(
        [
            (one.compute_shared_fraction(other), other.compute_shared_fraction(one))
            for one, other in pairs
        ]
    )
    most, least = shares.max(axis=1), shares.min(axis=1)
    editions = [one.edition != other.edition for one, other in pairs]
    cases = [editions, np.isnan(most), least == 1, most == 1]
    return np.select(cases, [DIFFERENT, MISSING, SAME, PART], DIFFERENT - 3.75 * most)


_COMPARISONS: dict[str, Callable[[Column, Ints, Ints], Floats]] = {
    **dict.fromkeys(["text", "note"], _compare_words),
    **dict.fromkeys(["model number", "identifier", "code", "phone"], _compare_codes),
    **dict.fromkeys(["birth date", "date"], _compare_dates),
    "name": _compare_names,
    "numbers": _compare_numbers,
    "qualifiers": _compare_qualifiers,
    "serial": lambda column, a, b: np.full(len(a), float(DIFFERENT)),
    "email": _compare_emails,
    "number": _compare_amounts,
}
