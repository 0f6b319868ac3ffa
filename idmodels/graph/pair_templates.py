"""The two templates of the paper's equation 1: features of each pair, and transitivity."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import comb
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from idmodels.graph.loglinear import LogLinear
from idmodels.graph.templates import Hits, Template
from idmodels.graph.variables import Floats, Ints, PairNodes, Variables


def get_entry_rows(matrix: csr_array) -> Ints:
    """The row of each stored entry, to go with ``matrix.indices`` and ``matrix.data``."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def get_upper_entries(w: csr_array) -> tuple[Ints, Ints, Floats]:
    """The stored entries ``(i, j, w[i, j])`` with ``i < j``."""
    rows = get_entry_rows(w)
    upper = rows < w.indices
    return rows[upper], w.indices[upper], w.data[upper]


def to_full_csr(w: Floats) -> csr_array:
    """A square array as a sparse one that stores every entry, so that it can be indexed."""
    n = len(w)
    starts, columns = np.arange(n + 1, dtype=np.int32) * n, np.tile(np.arange(n, dtype=np.int32), n)
    return csr_array((w.ravel(), columns, starts), shape=(n, n))


def build_symmetric_matrix(pairs: PairNodes, first: Ints, second: Ints, w: Floats) -> csr_array:
    """The n by n matrix with ``w`` at each pair, both ways round. A pair given twice adds up."""
    n = len(pairs.component)
    if 2 * len(first) < n * (n - 1) or len(pairs.bounds) > 2:
        ends = np.append(first, second).astype(np.int32), np.append(second, first).astype(np.int32)
        return csr_array((np.tile(w, 2), ends), shape=(n, n))
    upper = np.bincount(first.astype(np.int64) * n + second, w, n * n).reshape(n, n)
    return to_full_csr((upper + upper.T).astype(float, copy=False))


def add_matrices(matrices: Sequence[csr_array], pairs: PairNodes) -> csr_array:
    """The sum of symmetric matrices. A stored 0 stays stored: it marks a candidate pair."""
    if len(matrices) == 1:
        return matrices[0]
    none = (np.zeros(0, dtype=np.int32),) * 2 + (np.zeros(0),)
    entries = zip(none, *map(get_upper_entries, matrices), strict=True)
    return build_symmetric_matrix(pairs, *map(np.concatenate, entries))


class OnPairs(Template):
    """A hit for each of some pairs: its weighted features if the two corefer, and 0 if not.

    A pair whose table holds -inf must be apart, and one that holds +inf must be together.

    Parameters
    ----------
    name
        The name of the template.
    pairs
        `PairFeatures`, or two arrays of mention indices.
    table
        For arrays of indices, each pair's log-odds, as numbers or a `LogLinear`.

    Examples
    --------
    >>> import idmodels as idm
    >>> import numpy as np
    >>> idm.pair_graph(np.zeros((3, 3))).with_template(idm.OnPairs("known", ([0], [2]), 4.0)).w[0]
    array([0., 0., 4.])
    """

    kind = "pair"

    def __init__(self, name: str, pairs: Any, table: LogLinear | ArrayLike = 0.0) -> None:
        self.name = name
        if hasattr(pairs, "matrix"):
            offset = np.broadcast_to(pairs.offset, len(pairs))
            table = LogLinear(offset, pairs.names, pairs.matrix, pairs.defaults, pairs.floors)
            pairs, self.is_pruned = (pairs.first, pairs.second), pairs.is_pruned
        elif len(pairs) != 2 or (len(pairs[0]) and np.asarray(pairs[0]).dtype.kind not in "iu"):
            raise ValueError(
                f"template {name!r} takes pair features, or two arrays of mentions and a table; "
                "for a square w, write OnPairs(name, (i, j), w[i, j]) or use idm.pair_graph(w)"
            )
        self.ends = np.minimum(*pairs), np.maximum(*pairs)
        if not isinstance(table, LogLinear):
            table = LogLinear(np.broadcast_to(np.asarray(table, dtype=float), len(self.ends[0])))
        self.potentials = table

    @property
    def is_hard(self) -> bool:
        """True if it forces or forbids any link."""
        return bool(np.isinf(self.potentials.fixed).any())

    def build_matrix(self, pairs: PairNodes) -> csr_array:
        """The symmetric weights of those of its pairs that have a node."""
        first, second = self.ends
        kept = slice(None) if len(pairs.bounds) <= 2 else pairs.has_nodes(first, second)
        return build_symmetric_matrix(pairs, first[kept], second[kept], self.table[kept])

    def find_pair_cells(self, i: int, j: int) -> Ints:
        """Where a pair is in its table, if at all."""
        return np.flatnonzero((self.ends[0] == min(i, j)) & (self.ends[1] == max(i, j)))

    def with_offset(self, extra: ArrayLike) -> Self:
        """The template with a fixed amount added to the weight of each pair."""
        fixed = self.potentials.fixed + np.asarray(extra)
        return self.replace(potentials=replace(self.potentials, fixed=fixed))

    def unroll_hits(self, variables: Variables) -> Iterator[Hits]:
        kept = variables.pairs.has_nodes(*self.ends)
        w, nodes = self.table[kept], variables.pairs.get_number(*(end[kept] for end in self.ends))
        forced = np.isposinf(w)
        tables = np.column_stack([np.where(forced, -np.inf, 0), np.where(forced, 0, w)])
        yield Hits.from_tables(nodes[:, None], tables)

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        index = np.full(variables.n, -1, dtype=np.int32)
        index[mentions] = np.arange(len(mentions))
        kept = np.flatnonzero(index[self.ends[0]] >= 0)
        kept = kept[index[self.ends[1][kept]] >= 0]
        return OnPairs(self.name, [index[end[kept]] for end in self.ends], self.table[kept])


class Pair(OnPairs):
    """`OnPairs` for weights that come as a symmetric matrix, which engines can use as it is."""

    name = "pair"

    def __init__(self, w: csr_array, pairs: PairNodes) -> None:
        self._w, self._pairs = w, pairs

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:  # type: ignore[override]
        return get_upper_entries(self._w)[:2]

    @cached_property
    def potentials(self) -> LogLinear:  # type: ignore[override]
        return LogLinear(get_upper_entries(self._w)[2])

    @property
    def is_hard(self) -> bool:
        return bool(np.isinf(self._w.data).any())

    def build_matrix(self, pairs: PairNodes) -> csr_array:
        return self._w if pairs is self._pairs else super().build_matrix(pairs)

    def replace(self, **changes: Any) -> Any:
        return OnPairs(self.name, self.ends, self.potentials).replace(**changes)


class Transitivity(Template):
    """Forbids a triangle in which exactly two of the three pairs corefer.

    Examples
    --------
    >>> import idmodels as idm
    >>> graph = idm.Pairs(["Ann", "she", "Bo"]).with_template(idm.Transitivity())
    >>> graph.log_score({"same[0,1]": 1, "same[1,2]": 1, "same[0,2]": 0})
    -inf
    """

    name = kind = "transitivity"
    potentials = LogLinear(np.where(np.indices((2, 2, 2)).sum(axis=0) == 2, -np.inf, 0.0))
    table = potentials.fixed

    def __init__(self) -> None:
        pass

    def unroll_hits(self, variables: Variables) -> Iterator[Hits]:
        for members in variables.pairs.list_components():
            for first in range(len(members) - 2):
                later = members[first + 1 :]
                j, k = np.triu_indices(len(later), 1)
                yield self.create_hits(variables.pairs, members[first], later[j], later[k])

    def create_hits(self, pairs: PairNodes, i: Ints, j: Ints, k: Ints) -> Hits:
        """The hits on these triples of mentions."""
        sides = [pairs.get_number(i, j), pairs.get_number(i, k), pairs.get_number(j, k)]
        return Hits.from_shared_table(np.column_stack(sides), self.table)

    def count_hits(self, variables: Variables) -> int:
        return sum(comb(size, 3) for size in np.diff(variables.pairs.bounds).tolist())

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        return self
