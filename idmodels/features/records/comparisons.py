"""Pairs of rows with their levels of agreement, in the form that EM reads."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from idmodels.features.records.canopies import Ints
from idmodels.features.records.columns import DIFFERENT, MISSING, Column, Floats, compare_rows

STEPS = 4  # a level is rounded to a quarter, and counts in part for the whole levels on each side
_STEPS = np.arange(MISSING * STEPS + 1)[:, None] / STEPS
INTERPOLATION = np.maximum(1 - abs(_STEPS - np.arange(MISSING)), 0) * (_STEPS <= DIFFERENT)


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Some pairs of rows, compared.

    Attributes
    ----------
    levels, rarity
        Columns by pairs. The rarity is infinite where the cells are not alike.
    count
        How many of the table's pairs each stands for.
    sample_weight
        Its weight in estimating its class: less in a large entity, and nothing if drawn at random.
    """

    first: Ints
    second: Ints
    levels: Floats
    rarity: Floats
    count: Floats
    sample_weight: Floats

    @classmethod
    def from_pairs(
        cls, columns: list[Column], first: Ints, second: Ints, drawn_from: int = 0
    ) -> "Comparisons":
        """Compare these pairs, which may have been `drawn_from` so many at random."""
        levels, ones = compare_rows(columns, first, second), np.ones(len(first))
        count = ones * max(drawn_from / (len(first) or 1), 1)
        return cls(
            first, second, levels, np.full_like(levels, np.inf), count, ones * (not drawn_from)
        )

    def __add__(self, other: "Comparisons") -> "Comparisons":
        return Comparisons(
            *map(np.hstack, zip(self._list_arrays(), other._list_arrays(), strict=True))
        )

    def __getitem__(self, which: Any) -> "Comparisons":
        return Comparisons(*(part[..., which] for part in self._list_arrays()))

    @property
    def keys(self) -> Ints:
        """One number for each pair, in whose order pairs are sorted."""
        return self.first << 32 | self.second

    @cached_property
    def cell_indices(self) -> Any:
        """Where each level is in a flat table of columns by steps."""
        offsets = len(INTERPOLATION) * np.arange(len(self.levels), dtype=np.int32)
        return np.rint(self.levels * STEPS).astype(np.int32) + offsets[:, None]

    def sum_entries(self, tables: Floats) -> Floats:
        """For each table of columns by levels, and each pair, the sum of the pair's entries."""
        return (
            self._indicator_matrix
            @ (tables @ INTERPOLATION.T).reshape(len(tables), -1).T.astype(np.float32)
        ).T

    def count_levels(self, weights: Floats) -> Floats:
        """For each way to weigh the pairs, the total at each column and level."""
        return (weights @ self._indicator_matrix).reshape(
            len(weights), -1, len(INTERPOLATION)
        ) @ INTERPOLATION

    @cached_property
    def _indicator_matrix(self) -> csr_array:
        columns, n = self.levels.shape
        starts = columns * np.arange(n + 1, dtype=np.int32)
        entries = np.ones(columns * n, np.float32), self.cell_indices.T.ravel(), starts
        return csr_array(entries, (n, columns * len(INTERPOLATION)))

    def _list_arrays(self) -> list[Any]:
        return [getattr(self, part.name) for part in fields(self)]
