"""Which columns of one table hold the same thing as which of another."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from idmodels.features.records.cells import NORMALIZERS, normalize_code
from idmodels.features.records.kinds import WORDS, guess_kinds

Names = tuple[str, ...]
SAMPLE_SIZE = 3_000  # distinct cells of a column that are read
MIN_OVERLAP, MIN_CONTAINMENT = 0.1, 0.4  # shares of a column's words that another holds
SINGULAR = ("name", "email", "phone", "birth date", "model number")  # one a table, as a rule


class _Profile(NamedTuple):
    kind: str
    words: set[str]

    def compute_containment(self, words: set[str]) -> float:
        return len(self.words & words) / (len(self.words) or 1)


def match_columns(
    left: pd.DataFrame, right: pd.DataFrame, given: Mapping[Any, Any]
) -> dict[Names, Names]:
    """The columns that correspond: those `given`, then by their headings, then by their cells.

    >>> left = pd.DataFrame({"who": ["Ann Lee", "Bo Ek"], "Town": ["York", "Hull"]})
    >>> right = pd.DataFrame({"town": ["York"], "given": ["Ann"], "family": ["Lee"]})
    >>> match_columns(left, right, {})
    {('who',): ('given', 'family'), ('Town',): ('town',)}
    """
    matched = {
        _validate_names(a, left, "left"): _validate_names(b, right, "right")
        for a, b in given.items()
    }
    free = [
        [column for column in table if not any(column in names for names in taken)]
        for table, taken in ((left, matched.keys()), (right, matched.values()))
    ]
    groups: list[tuple[list[str], list[str]]] = []

    def add_pair(a: str, b: str) -> None:
        if a in free[0] and b in free[1]:
            groups.append(([free[0].pop(free[0].index(a))], [free[1].pop(free[1].index(b))]))

    for a, b in product(*free):
        if a == b or normalize_code(a) == normalize_code(b) != "":
            add_pair(a, b)
    if any(free):
        profiles = _build_profiles(left), _build_profiles(right)
        likeness = {
            (a, b): _compute_similarity(profiles[0][a], profiles[1][b]) for a, b in product(*free)
        }
        for a, b in sorted(likeness, key=lambda ends: -likeness[ends]):
            if likeness[a, b] > MIN_OVERLAP:
                add_pair(a, b)
        for side in (0, 1):
            for column in free[side]:
                _attach_column(column, side, groups, profiles)
    for a, b in groups:
        matched[*(c for c in left if c in a),] = (*(c for c in right if c in b),)
    if not matched:
        raise ValueError(
            f"none of the columns {list(left)} is like any of {list(right)}; say which correspond"
        )
    return dict(sorted(matched.items(), key=lambda item: list(left).index(item[0][0])))


def stack_tables(
    left: pd.DataFrame, right: pd.DataFrame, matched: dict[Names, Names]
) -> pd.DataFrame:
    """The rows of both tables, in the columns that correspond, under the left table's names."""
    columns = {
        " ".join(a): [*_join_cells(left, a), *_join_cells(right, b)] for a, b in matched.items()
    }
    return pd.DataFrame(columns, dtype=object)


def _join_cells(table: pd.DataFrame, names: Names) -> list[str]:
    cells = (table[name].astype(str).where(table[name].notna(), "").tolist() for name in names)
    return [" ".join(filter(None, row)) for row in zip(*cells, strict=True)]


def _validate_names(given: Any, table: pd.DataFrame, side: str) -> Names:
    names = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    for name in (name for name in names or [given] if str(name) not in table):
        raise ValueError(f"the {side} table has no column {name!r}; it has {list(table)}")
    return tuple(map(str, names))


def _build_profiles(table: pd.DataFrame) -> dict[str, _Profile]:
    profiles = {}
    for name, kind in guess_kinds(table, {}).items():
        cells = sorted({*_join_cells(table, (name,))}, key=_hash_cell)[
            : SAMPLE_SIZE * (kind != "ignore")
        ]
        words = {word for cell in cells for word in NORMALIZERS[kind](cell).split()}
        profiles[name] = _Profile(kind, {word for word in words if len(word) > 3 or word.isalpha()})
    return profiles


def _hash_cell(cell: str) -> int:
    """An order that looks random, and in which two tables put their shared cells alike."""
    return zlib.crc32(ascii(cell.casefold()).encode())


def _compute_similarity(one: _Profile, other: _Profile) -> float:
    shares = one.compute_containment(other.words), other.compute_containment(one.words)
    return sum(shares) / 2 + 2 * MIN_OVERLAP * (one.kind == other.kind and one.kind in SINGULAR)


def _attach_column(column: str, side: int, groups: list[Any], profiles: Sequence[Any]) -> None:
    """Add a column to a pair whose other side holds its words, as a full name does a surname."""
    profile = profiles[side][column]

    def compute_gain(group: Any) -> float:
        own_profiles, other_profiles = (
            [profiles[s][name] for name in group[s]] for s in (side, 1 - side)
        )
        known, offered = (
            set().union(*(p.words for p in some)) for some in (own_profiles, other_profiles)
        )
        if other_profiles[0].kind not in WORDS or profile.compute_containment(known) >= 0.5:
            return 0.0
        new = profile._replace(words=profile.words - known)
        return new.compute_containment(offered) * (
            2 if profile.kind == other_profiles[0].kind == "name" else 1
        )

    if groups and compute_gain(best := max(groups, key=compute_gain)) > MIN_CONTAINMENT:
        best[side].append(column)
