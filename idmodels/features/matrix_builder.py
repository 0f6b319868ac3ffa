"""Building a sparse feature matrix a whole column at a time."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True)
class Labels:
    """A label for each row, stored as an index into `names`. The index -1 means no label."""

    codes: NDArray[np.int64]
    names: Sequence[str]

    @classmethod
    def from_strings(cls, labels: Iterable[str], pattern: str = "{}") -> "Labels":
        """Return the `labels`, each formatted with `pattern`. The empty string is no label."""
        numbers = {"": -1}
        codes = [numbers.setdefault(label, len(numbers) - 1) for label in labels]
        return cls(np.array(codes, dtype=np.int64), [*map(pattern.format, numbers)][1:])

    @classmethod
    def from_ranges(cls, counts: NDArray[Any], starts: Sequence[int], pattern: str) -> "Labels":
        """Label each count by its range. Counts below the first range get no label.

        >>> Labels.from_ranges(np.array([0, 5]), [0, 1, 4], "{} apart").names
        ['0 apart', '1-3 apart', '4+ apart']
        """
        spans = pairwise(starts)
        names = [f"{a}" if b == a + 1 else f"{a}-{b - 1}" for a, b in spans] + [f"{starts[-1]}+"]
        codes = np.searchsorted(starts, counts, side="right") - 1
        return cls(codes, [pattern.format(name) for name in names])

    @classmethod
    def from_cases(cls, cases: dict[str, Any], otherwise: str = "") -> "Labels":
        """Label each row by the first of the named conditions that it meets."""
        default = len(cases) if otherwise else -1
        return cls(np.select([*cases.values()], range(len(cases)), default), [*cases, otherwise])

    def is_in(self, *names: str) -> NDArray[np.bool_]:
        """Return True for each row whose label is one of `names`."""
        return np.array([name in names for name in self.names] + [False])[self.codes]

    def __getitem__(self, rows: Any) -> "Labels":
        return Labels(self.codes[rows], self.names)


def combine_labels(later: Labels, earlier: Labels) -> Labels:
    """Return the label "{later} after {earlier}" for each pair."""
    names = [f"{b} after {a}" for b in later.names for a in earlier.names]
    known = (later.codes >= 0) & (earlier.codes >= 0)
    return Labels(np.where(known, later.codes * len(earlier.names) + earlier.codes, -1), names)


def have_same_label(labels: Labels, i: NDArray[Any], j: NDArray[Any]) -> NDArray[np.bool_]:
    """Return True for each pair of `i` and `j` whose labels exist and are equal."""
    return (labels.codes[i] == labels.codes[j]) & (labels.codes[i] >= 0)


def have_different_labels(labels: Labels, i: NDArray[Any], j: NDArray[Any]) -> NDArray[np.bool_]:
    """Return True for each pair of `i` and `j` whose labels exist and differ."""
    a, b = labels.codes[i], labels.codes[j]
    return (a != b) & (a >= 0) & (b >= 0)


def rank_antecedents(
    i: NDArray[Any], j: NDArray[Any], counts: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Return for each pair 1 plus the number in `counts` with the same `j` and a later `i`."""
    order = np.lexsort((-i, j))
    passed = np.cumsum(counts[order].astype(int)) - counts[order]
    ranks = np.empty(len(i), dtype=np.int64)
    ranks[order] = 1 + passed - passed[np.searchsorted(j[order], j[order])]
    return ranks


class FeatureMatrixBuilder:
    """Collects the features of `size` rows.

    >>> builder = FeatureMatrixBuilder(2)
    >>> builder.add("bias")
    >>> builder.add("pronoun", Labels.from_strings(["he", "she"]), where=np.array([False, True]))
    >>> names, matrix = builder.finish()
    >>> names, matrix.toarray().tolist()
    (('bias', 'pronoun, she'), [[1.0, 0.0], [1.0, 1.0]])
    """

    def __init__(self, size: int) -> None:
        self.rows = np.arange(size, dtype=np.int32)
        self._columns: dict[str, int] = {}
        self._entries: list[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]] = []

    def select_rows(self, rows: NDArray[Any]) -> "FeatureMatrixBuilder":
        """Return a view of `rows`. A feature that is added to it is added to this builder."""
        view = copy(self)
        view.rows = self.rows[rows]
        return view

    def add(self, *parts: str | Labels, where: Any = True, value: Any = 1.0) -> None:
        """Add one feature for each combination of `parts` that occurs in the rows `where`."""
        columns = [part for part in parts if isinstance(part, Labels)]
        present = np.ones(len(self.rows), dtype=bool) & where & (value != 0)
        for column in columns:
            present &= column.codes >= 0
        rows = np.flatnonzero(present)
        if not len(rows):
            return
        combination = np.zeros(len(rows), dtype=np.int64)
        for column in columns:
            combination = combination * len(column.names) + column.codes[rows]
        example = np.full(combination.max() + 1, -1, dtype=np.int32)
        example[combination] = rows
        occurring = np.flatnonzero(example >= 0)
        words = [
            [part] * len(occurring)
            if isinstance(part, str)
            else [part.names[code] for code in part.codes[example[occurring]].tolist()]
            for part in parts
        ]
        number = np.empty_like(example)
        number[occurring] = [self._get_column(", ".join(name)) for name in zip(*words, strict=True)]
        values = np.broadcast_to(value, present.shape)[rows].astype(np.float32)
        self._entries.append((self.rows[rows], number[combination], values))

    def add_matrix(self, names: Sequence[str], matrix: Any) -> None:
        """Add the columns of a sparse matrix under the given names."""
        entries = sparse.coo_array(matrix)
        used, columns = np.unique(entries.col, return_inverse=True)
        number = np.array([self._get_column(names[k]) for k in used], dtype=np.int32)
        self._entries.append(
            (self.rows[entries.row], number[columns], np.float32(1) * entries.data)
        )

    def rename_column(self, old: str, new: str) -> None:
        """Rename the feature `old`, if it has been added, to `new`."""
        self._columns = {new if name == old else name: k for name, k in self._columns.items()}

    def finish(self) -> tuple[tuple[str, ...], Any]:
        """The names of the features, and their values as a CSR matrix. It empties the builder."""
        shape = len(self.rows), len(self._columns)
        if not self._entries:
            return (), sparse.csr_array(shape, dtype=np.float32)
        rows, columns, values = map(np.concatenate, zip(*self._entries, strict=True))
        self._entries.clear()
        return (*self._columns,), sparse.csr_array((values, (rows, columns)), shape, np.float32)

    def _get_column(self, name: str) -> int:
        return self._columns.setdefault(name, len(self._columns))


def build_incidence_matrix(sets: Sequence[Iterable[str]]) -> tuple[list[str], Any]:
    """Return the items of `sets`, and a sparse 0/1 matrix of sets by items."""
    numbers: dict[str, int] = {}
    rows = [[numbers.setdefault(item, len(numbers)) for item in sorted({*items})] for items in sets]
    columns = np.array([k for row in rows for k in row], dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    ones = np.ones(len(columns), dtype=np.float32)
    return [*numbers], sparse.csr_array((ones, columns, starts), (len(rows), len(numbers)))
