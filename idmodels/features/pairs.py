"""The features of a document's pairs of mentions, as one sparse matrix."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from idmodels.partition import validate_pair

MAX_LOG_ODDS = 10.0  # log-odds beyond which more would only make learning slow


@dataclass(frozen=True, eq=False, repr=False)
class PairFeatures:
    """One row for each candidate pair of mentions, and one column for each named feature.

    Attributes
    ----------
    n : int
        The number of mentions.
    first, second : ndarray of int32
        The mentions of each pair, with ``first < second``, sorted by ``(first, second)``.
    names : tuple of str
        The name of each column. Documents differ in which features they have.
    matrix : scipy.sparse.csr_array
        The feature values, pairs by names.
    defaults : dict
        The weights of some features before any learning. The others are 0.
    floors : dict
        The lower bounds of some weights in learning.
    offset : float or ndarray
        The part of each pair's log-odds that no weight changes.
    is_pruned : bool
        True if some pairs were left out to save time.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> values = csr_array([[1.0, 1.0]])
    >>> pairs = PairFeatures(2, np.array([0]), np.array([1]), ("bias", "identical"), values)
    >>> pairs.explain(0, 1)
    {'bias': 1.0, 'identical': 1.0}
    >>> pairs.weights({"bias": -2, "identical": 5})
    array([3.])
    """

    n: int
    first: NDArray[np.int32]
    second: NDArray[np.int32]
    names: tuple[str, ...]
    matrix: Any
    defaults: Mapping[str, float] = field(default_factory=dict)
    floors: Mapping[str, float] = field(default_factory=dict)
    offset: Any = 0.0
    is_pruned: bool = False

    def vector(self, by_name: Mapping[str, float]) -> NDArray[np.float64]:
        """The weight of each of `names`, or else its default."""
        return np.array(
            [by_name.get(n, self.defaults.get(n, 0.0)) for n in self.names], dtype=float
        )

    def weights(self, by_name: Mapping[str, float]) -> NDArray[np.float64]:
        """The log-odds `w` that each pair corefers."""
        return self.offset + self.matrix @ self.vector(by_name)

    def tie_defaults(self, name: str) -> "PairFeatures":
        """The features with those that have defaults summed into one, whose default is 1."""
        rest = [k for k, old in enumerate(self.names) if old not in self.defaults]
        total = csr_array(self.weights({}).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)[:, None])
        names, matrix = (
            (name, *(self.names[k] for k in rest)),
            hstack([total, self.matrix[:, rest]], "csr"),
        )
        return replace(self, names=names, matrix=matrix, defaults={name: 1.0})

    def explain(self, i: int, j: int) -> dict[str, float]:
        """The non-zero features of mentions `i` and `j`: none if the pair is not a candidate."""
        validate_pair(i, j, self.n)
        row = self.matrix[np.flatnonzero((self.first == min(i, j)) & (self.second == max(i, j)))]
        return {self.names[k]: float(v) for k, v in zip(row.indices, row.data, strict=True) if v}

    def select_features(self, predicate: Callable[[str], bool]) -> "PairFeatures":
        """Return the features whose names satisfy `predicate`, on the pairs that have any."""
        columns = [k for k, name in enumerate(self.names) if predicate(name)]
        matrix, names = self.matrix[:, columns], tuple([self.names[k] for k in columns])
        rows = np.flatnonzero(np.diff(matrix.indptr))
        first, second = self.first[rows], self.second[rows]
        return replace(self, first=first, second=second, names=names, matrix=matrix[rows])

    def restrict(self, mentions: NDArray[np.integer]) -> "PairFeatures":
        """Return the features of the pairs within the sorted `mentions`, renumbered from 0."""
        index = np.full(self.n, -1, dtype=np.int32)
        index[mentions] = np.arange(len(mentions))
        rows = np.flatnonzero((index[self.first] >= 0) & (index[self.second] >= 0))
        matrix = self.matrix[rows]
        columns = np.unique(matrix.indices)
        return replace(
            self,
            n=len(mentions),
            first=index[self.first[rows]],
            second=index[self.second[rows]],
            names=tuple([self.names[k] for k in columns.tolist()]),
            matrix=matrix[:, columns],
            offset=np.broadcast_to(self.offset, len(self))[rows],
        )

    def __len__(self) -> int:
        return len(self.first)

    def __repr__(self) -> str:
        return f"PairFeatures({self.n} mentions, {len(self)} pairs, {len(self.names)} features)"
