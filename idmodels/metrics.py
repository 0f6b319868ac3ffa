"""Scores between two partitions, equal to those of the CoNLL reference scorer.

Every metric is a function of one sparse table: how many mentions each entity of the key
shares with each entity of the response.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from idmodels.partition import Partition, list_known, renumber_labels

if TYPE_CHECKING:
    import pandas as pd

METRICS = ("muc", "bcub", "ceafm", "ceafe", "blanc", "lea", "pairwise", "conll")
COUNTED = ("muc", "bcub", "ceafm", "ceafe", "lea", "pairwise", "apart")

Clustering = Partition | Iterable[Iterable[Hashable]]
Array = NDArray[Any]


class Score(NamedTuple):
    """One metric's result. Each figure is between 0 and 1."""

    recall: float
    precision: float
    f1: float


def score_hits(hit_count: int, expected_count: int, predicted_count: int) -> Score:
    """Return the score of `hit_count` right answers. With nothing to count, a figure is 0."""
    totals = expected_count, predicted_count, (expected_count + predicted_count) / 2
    return Score(*(hit_count / (total or 1) for total in totals))


class Scores(Mapping[str, Score]):
    """Every metric, by name. Adding the scores of documents adds their counts.

    Attributes
    ----------
    counts
        One row for each name in `COUNTED`: recall's numerator and denominator, then precision's.
        To resample documents, sum their counts and pass the sum to `Scores`.

    Examples
    --------
    >>> from idmodels import score
    >>> right, wrong = score([[1, 2]], [[1, 2]]), score([[1, 2, 3, 4]], [[1], [2], [3], [4]])
    >>> sum([right, wrong])["muc"]
    Score(recall=0.25, precision=1.0, f1=0.4)
    """

    def __init__(self, counts: Array | None = None) -> None:
        self.counts = np.zeros((len(COUNTED), 4)) if counts is None else np.asarray(counts, float)

    def __getitem__(self, metric: str) -> Score:
        if metric not in METRICS:
            raise KeyError(f"{metric!r} is not one of {', '.join(METRICS)}")
        if metric == "conll":
            return self._average_metrics(["muc", "bcub", "ceafe"])
        if metric == "blanc":  # the kinds of link that the key has
            return self._average_metrics(
                [k for k in ("pairwise", "apart") if self._get_counts(k)[1] > 0]
            )
        return self._compute_ratios(metric)

    def _get_counts(self, name: str) -> list[float]:
        return self.counts[COUNTED.index(name)].tolist()

    def _compute_ratios(self, name: str) -> Score:
        recalled, expected, correct, predicted = self._get_counts(name)
        recall, precision = _divide_counts(recalled, expected), _divide_counts(correct, predicted)
        return Score(recall, precision, _divide_counts(2 * recall * precision, recall + precision))

    def _average_metrics(self, names: list[str]) -> Score:
        parts = [self._compute_ratios(name) for name in names]
        return Score(
            *(_divide_counts(sum(part[k] for part in parts), len(parts)) for k in range(3))
        )

    def __iter__(self) -> Iterator[str]:
        return iter(METRICS)

    def __len__(self) -> int:
        return len(METRICS)

    def __add__(self, other: "Scores | int") -> "Scores":
        if isinstance(other, Scores):
            return Scores(self.counts + other.counts)
        return self if other == 0 else NotImplemented  # `sum` starts from 0

    __radd__ = __add__

    def table(self) -> "pd.DataFrame":
        """Return the scores as a table.

        Returns
        -------
        DataFrame
            One row for each metric.

        Examples
        --------
        >>> from idmodels import score
        >>> float(score([[1, 2]], [[1, 2]]).table().loc["muc", "f1"])
        1.0
        """
        import pandas as pd

        return pd.DataFrame(list(self.values()), index=pd.Index(METRICS, name="metric"))

    def __repr__(self) -> str:
        rows = (f"{name:8}{r:8.3f}{p:11.3f}{f:7.3f}" for name, (r, p, f) in self.items())
        return "\n".join([f"{'':8}{'recall':>8}{'precision':>11}{'f1':>7}", *rows])


def score(key: Clustering, response: Clustering, singletons: bool = True) -> Scores:
    """Score a response against the key, which is the truth.

    Parameters
    ----------
    key, response
        Partitions, or lists of clusters of any hashable ids. Lists need not hold the same
        mentions. A mention that is repeated stays in its first cluster.
    singletons
        If false, entities of one mention are left out of both sides, as in the CorefUD scorer.

    Returns
    -------
    Scores
        The recall, precision and F1 of each metric, by name. The scores of documents can be added.

    Examples
    --------
    >>> from idmodels import score
    >>> score([["a", "b", "c"], ["d"]], [["a", "b"], ["c", "d"]])
              recall  precision     f1
    muc        0.500      0.500  0.500
    bcub       0.667      0.750  0.706
    ceafm      0.750      0.750  0.750
    ceafe      0.733      0.733  0.733
    blanc      0.500      0.500  0.486
    lea        0.250      0.500  0.333
    pairwise   0.333      0.500  0.400
    conll      0.633      0.661  0.646
    """
    table = _count_overlaps(key, response)
    if not singletons:
        table = table.drop_singletons().swap_roles().drop_singletons().swap_roles()
    recall, precision = _count_recall(table), _count_recall(table.swap_roles())
    sizes = table.key_sizes[table.key] + table.response_sizes[table.response]
    mentions = _align_entities(table, table.shared)
    entities = _align_entities(table, 2 * table.shared / sizes)
    counts = {name: (*recall[name], *precision[name]) for name in recall}
    counts["ceafm"] = (mentions, table.key_sizes.sum(), mentions, table.response_sizes.sum())
    counts["ceafe"] = (entities, len(table.key_sizes), entities, len(table.response_sizes))
    return Scores(np.array([counts[name] for name in COUNTED]))


class _Overlaps(NamedTuple):
    """Entity ``key[c]`` and entity ``response[c]`` have ``shared[c]`` mentions in common."""

    key: Array
    response: Array
    shared: Array
    key_sizes: Array
    response_sizes: Array

    def swap_roles(self) -> "_Overlaps":
        return _Overlaps(self.response, self.key, self.shared, self.response_sizes, self.key_sizes)

    def drop_singletons(self) -> "_Overlaps":
        """The key loses its entities of one mention."""
        kept = self.key_sizes > 1
        cells, numbers = kept[self.key], np.cumsum(kept) - 1
        rest = self.response[cells], self.shared[cells], self.key_sizes[kept], self.response_sizes
        return _Overlaps(numbers[self.key[cells]], *rest)


def _count_overlaps(key: Clustering, response: Clustering) -> _Overlaps:
    if isinstance(key, Partition) and isinstance(response, Partition):
        if len(key) != len(response):
            raise ValueError(f"the key has {len(key)} mentions, but the response {len(response)}")
        if key.unknown:
            key, response = key.restrict(list_known(key)), response.restrict(list_known(key))
        rows, columns = all_rows, all_columns = np.asarray(key), np.asarray(response)
    else:
        in_key, in_response = _index_entities(key, "key"), _index_entities(response, "response")
        common = [mention for mention in in_key if mention in in_response]
        rows, columns = (np.array([of[m] for m in common], int) for of in (in_key, in_response))
        all_rows, all_columns = (np.array([*of.values()], int) for of in (in_key, in_response))
    key_sizes, response_sizes = np.bincount(all_rows), np.bincount(all_columns)
    cells, shared = np.unique(rows * len(response_sizes) + columns, return_counts=True)
    rows, columns = np.divmod(cells, len(response_sizes))
    return _Overlaps(rows, columns, shared, key_sizes, response_sizes)


def _index_entities(clusters: Clustering, role: str) -> dict[Hashable, int]:
    if isinstance(clusters, Partition):
        return dict(enumerate(clusters.labels))
    first: dict[Hashable, int] = {}
    try:
        for entity, cluster in enumerate(clusters):
            if isinstance(cluster, str):
                raise TypeError
            for mention in cluster:
                first.setdefault(mention, entity)
    except TypeError:
        expected = f"the {role} must be a Partition or a list of clusters of hashable ids"
        fix = "; pass doc.gold, or wrap labels in Partition"
        hint = "; its document has no labels" if clusters is None else fix
        raise ValueError(expected + hint) from None
    return dict(zip(first, Partition(first.values()).labels, strict=True))


def _count_recall(table: _Overlaps) -> dict[str, tuple[float, float]]:
    """The numerator and denominator of each recall. Precision is recall with the roles swapped."""
    shared, sizes = table.shared, table.key_sizes
    size, other_size = sizes[table.key], table.response_sizes[table.response]
    together = _count_pairs(shared).sum()
    in_either = sum(
        _count_pairs(np.bincount(side, shared)).sum() for side in (table.key, table.response)
    )
    # In LEA a singleton has one link, to itself, which is found if it is a singleton in both.
    links_found = np.where(
        size == 1, other_size == 1, _count_pairs(shared) / np.maximum(_count_pairs(size), 1)
    )
    return {
        "muc": ((shared - 1).sum(), (sizes - 1).sum()),
        "bcub": ((shared**2 / size).sum(), sizes.sum()),
        "lea": ((size * links_found).sum(), sizes.sum()),
        "pairwise": (together, _count_pairs(sizes).sum()),
        "apart": (
            _count_pairs(shared.sum()) - in_either + together,
            _count_pairs(sizes.sum()) - _count_pairs(sizes).sum(),
        ),
    }


def _align_entities(table: _Overlaps, similarity: Array) -> float:
    """CEAF: the greatest total similarity of a one-to-one matching of entities."""
    rows, columns, total = table.key, table.response, 0.0
    while len(rows):
        # A cell worth as much as the second best in row and column together is safe to take.
        (row_best, row_second), (best, column_second) = (
            _find_group_maxima(rows, similarity),
            _find_group_maxima(columns, similarity),
        )
        safe = row_best & best & (similarity >= row_second + column_second)
        total += similarity[safe].sum()
        left = ~(_is_in_chosen_group(rows, safe) | _is_in_chosen_group(columns, safe))
        rows, columns, similarity = rows[left], columns[left], similarity[left]
        if left.mean() > 0.9:
            return total + _solve_assignment(rows, columns, similarity)
    return total


def _find_group_maxima(groups: Array, values: Array) -> tuple[Array, Array]:
    """Return for each cell whether it is its group's maximum, and the group's second value."""
    order = np.lexsort((values, groups))
    is_best = np.ones(len(order), bool)
    is_best[order[:-1]] = groups[order[:-1]] != groups[order[1:]]
    second = np.zeros(groups.max() + 1)
    np.maximum.at(second, groups, values * ~is_best)
    return is_best, second[groups]


def _is_in_chosen_group(groups: Array, chosen: Array) -> Array:
    """Return True for each cell whose group has a `chosen` cell."""
    return np.bincount(groups, chosen)[groups] > 0


def _solve_assignment(rows: Array, columns: Array, similarity: Array) -> float:
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = renumber_labels(rows), renumber_labels(columns)
    # The solver must match every row, so each gets a spare column; it reads 0 as no edge, so
    # every gain is raised by 1. Gains on a binary grid add exactly, so it cannot cycle.
    gains = csr_array((1 + np.round(similarity * 2**36) / 2**36, (rows, columns)))
    with_spares = hstack([gains, eye_array(gains.shape[0])], format="csr")
    _, partner = min_weight_full_bipartite_matching(with_spares, maximize=True)
    return similarity[partner[rows] == columns].sum()


def _count_pairs(n: Any) -> Any:
    return n * (n - 1) / 2


def _divide_counts(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0
