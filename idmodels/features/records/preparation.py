"""From a table's columns to those that are compared, so that each piece of evidence counts once."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from idmodels.features.records import cells
from idmodels.features.records.kinds import WORDS, has_heading

SAMPLE_SIZE = 300  # rows in which repetition is looked for
MIN_REPEATED_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Source:
    """The cells to compare as one column, and the table's `columns` that they come from."""

    name: str
    kind: str
    cells: pd.Series  # strings, which are empty if missing
    columns: tuple[str, ...]


def prepare_sources(sources: list[Source], given: Collection[str]) -> list[Source]:
    """Return `sources` with dates joined, repetition removed and alternative names coalesced.

    A column whose kind is `given` stays as it is.
    """
    fixed = [source for source in sources if source.name in given]
    free = _coalesce_names(
        _remove_repeats([*_join_date_parts([s for s in sources if s.name not in given])])
    )
    order = [source.name for source in sources]
    return sorted(fixed + free, key=lambda source: order.index(source.columns[0]))


def _join_date_parts(sources: list[Source]) -> Iterator[Source]:
    """Yield `sources`, with one date for each adjacent year, month and day."""
    while sources:
        for year, month, day in permutations(sources[:3], 3):
            is_year = "date" in year.kind and _is_year(year)
            if is_year and _is_date_part(month, "month", 12) and _is_date_part(day, "day", 31):
                y, m, d = (
                    _read_integers(part).astype(str).str.zfill(2) for part in (year, month, day)
                )
                dates = (y + m + d).fillna(y).reindex(year.cells.index, fill_value="")
                columns = tuple(source.name for source in sources[:3])
                is_birth = any(has_heading(name, "birth date") for name in columns)
                yield Source(
                    " + ".join(columns), "birth date" if is_birth else year.kind, dates, columns
                )
                sources = sources[3:]
                break
        else:
            yield sources.pop(0)


def _read_integers(source: Source) -> pd.Series:
    """Return the cells that are whole numbers or names of months, as integers."""
    codes, values = source.cells.factorize()
    numbers = pd.Series([*map(cells.read_integer, values)], dtype="Int64")
    return numbers.take(codes).set_axis(source.cells.index).dropna()


def _is_year(source: Source) -> bool:
    sample = [cell for cell in source.cells.iloc[:: 1 + len(source.cells) // SAMPLE_SIZE] if cell]
    return sum(1500 < (cells.read_integer(cell) or 0) < 2100 for cell in sample) > 0.9 * len(sample)


def _is_date_part(source: Source, part: str, count: int) -> bool:
    """Return True if its heading names the `part`, or its values are spread over 1 to `count`."""
    numbers = _read_integers(source)
    if len(numbers) < 0.9 * (source.cells != "").sum() or not len(numbers):
        return False
    valid = numbers[numbers.between(1, count)]
    is_spread = valid.nunique() > 0.8 * count and abs(valid.mean() / (count + 1) - 0.5) < 0.07
    return len(valid) > 0.9 * len(numbers) and (has_heading(source.name, part) or is_spread)


def _remove_repeats(sources: list[Source]) -> list[Source]:
    """Remove from each column what a shorter or earlier column of the same row holds."""
    samples = [_sample_words(source) for source in sources]
    containments = Counter[tuple[int, int]]()
    for row in zip(*samples, strict=True):
        holders: dict[str, set[int]] = {}
        for k, words in enumerate(row):
            for word in words:
                holders.setdefault(word, set()).add(k)
        for k, words in enumerate(row):
            containing = set.intersection(*(holders[word] for word in words)) if words else ()
            containments.update((k, j) for j in containing)
    is_filled = np.array([[*map(bool, sample)] for sample in samples], dtype=int)
    lengths = [sum(map(len, sample)) / max(sum(map(bool, sample)), 1) for sample in samples]
    kept: dict[int, Source] = {}
    for j in sorted(range(len(sources)), key=lambda k: round(lengths[k], 1)):
        parts = [
            k
            for k in kept
            if containments[k, j] > max(MIN_REPEATED_SHARE * is_filled[k] @ is_filled[j], 2)
            and len({*map(frozenset, samples[k])}) > 2
            and (sources[j].kind in WORDS or sources[j].kind == sources[k].kind)
        ]
        source = _subtract_words(sources[j], [sources[k] for k in parts]) if parts else sources[j]
        if parts and (source.cells != "").sum() <= 0.1 * (sources[j].cells != "").sum():
            for k in parts:  # they now stand for it, and so are names if it was one
                kind = (
                    "name" if sources[j].kind == "name" and kept[k].kind == "text" else kept[k].kind
                )
                kept[k] = replace(kept[k], kind=kind, columns=kept[k].columns + source.columns)
        else:
            kept[j] = source
    return [kept[k] for k in sorted(kept)]


def _sample_words(source: Source) -> list[set[str]]:
    sample = source.cells.iloc[:: 1 + len(source.cells) // SAMPLE_SIZE]
    return [{*_split_cell(source.kind, cell)} for cell in sample]


def _split_cell(kind: str, cell: str) -> list[str]:
    return cells.NORMALIZERS[kind](cell).split()


def _subtract_words(source: Source, parts: list[Source]) -> Source:
    """Return `source` without the words of `parts`. What remains of a name is a plain text."""
    remainders = []
    for cell, *others in zip(source.cells, *(part.cells for part in parts), strict=True):
        known = {
            w
            for part, other in zip(parts, others, strict=True)
            for w in _split_cell(part.kind, other)
        }
        remainders.append(
            " ".join(
                w
                for w in (cell.split() if source.kind in WORDS else [cell])
                if not {*_split_cell(source.kind, w)} <= known
            )
        )
    is_remainder = source.kind == "name" and any(part.kind == "name" for part in parts)
    return replace(
        source,
        kind="text" if is_remainder else source.kind,
        cells=pd.Series(remainders, source.cells.index, object),
    )


def _coalesce_names(sources: list[Source]) -> list[Source]:
    """Make one column of two names that are seldom both filled, such as a film's and a person's."""
    for first, second in combinations([s for s in sources if s.kind == "name"], 2):
        a, b = first.cells != "", second.cells != ""
        if (a & b).sum() < 0.02 * min(a.sum(), b.sum()):
            joined = Source(
                f"{first.name} or {second.name}",
                "name",
                first.cells.where(a, second.cells),
                first.columns + second.columns,
            )
            return _coalesce_names([joined, *(s for s in sources if s not in (first, second))])
    return sources
