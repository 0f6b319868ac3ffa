"""The distinct rows of two tables that are being linked, and their original indices."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class DistinctRows:
    """Two stacked tables, with one representative for each set of identical rows of a table.

    Parameters
    ----------
    stacked
        The compared cells: the left table's rows, and from `offset` the right table's.
    answered_pairs
        Pairs of a left and a right row index. Each of these rows represents itself.
    deduplicate
        If False, every row represents itself.

    Attributes
    ----------
    table, left_count
        The representatives, and how many of them belong to the left table.
    has_copies
        For the left and the right table, whether a row is represented by another.
    """

    def __init__(
        self,
        stacked: pd.DataFrame,
        offset: int,
        answered_pairs: Iterable[tuple[int, int]],
        deduplicate: bool,
    ) -> None:
        indices = np.arange(len(stacked))
        values = stacked.groupby(list(stacked), sort=False).ngroup().to_numpy()
        is_grouped = stacked.ne("").any(axis=1).to_numpy() & deduplicate
        groups = np.where(is_grouped, 2 * values + (indices >= offset), -1 - indices)
        _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
        answered = [index for i, j in answered_pairs for index in (i, offset + j)]
        first[groups[answered]] = answered
        representatives = first[groups]
        representatives[answered] = answered
        self._indices, self._distinct_index = np.unique(representatives, return_inverse=True)
        self._offset, self._values = offset, values[self._indices]
        self.table = stacked.iloc[self._indices].reset_index(drop=True)
        self.left_count = int(self._indices.searchsorted(offset))
        self.has_copies = [bool(a.any()) for a in np.split(representatives != indices, [offset])]

    def get_side(self, side: int) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
        """Return the rows of `side` (0 is left), and a mask of those in the other table too."""
        mask = (self._indices >= self._offset) == side
        is_shared = np.isin(self._values[mask], self._values[~mask])
        return self.table[mask].reset_index(drop=True), is_shared

    def find_pair(self, left: int, right: int) -> tuple[int, int]:
        """Return the indices in `table` that represent a left and a right row."""
        return int(self._distinct_index[left]), int(self._distinct_index[self._offset + right])

    def restore_indices(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Convert the columns ``left`` and ``right`` from indices in `table` to original ones."""
        left, right = self._indices[pairs.left], self._indices[pairs.right] - self._offset
        return pairs.assign(left=left, right=right)

    def expand_pairs(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Like `restore_indices`, but repeat each pair for all the rows that it represents."""
        parts = np.split(self._distinct_index, [self._offset])
        for column, part in zip(("left", "right"), parts, strict=True):
            pairs = pairs.merge(pd.DataFrame({column: part, "original": np.arange(len(part))}))
            pairs[column] = pairs.pop("original")
        return pairs.sort_values(["left", "right"], ignore_index=True)
