"""From a table to its candidate pairs, and to the weights estimated from the table itself.

1. Compare each row with its neighbours, and some pairs at random to estimate the non-matches.
2. Fit the mixture, and join the rows into canopies along the likeliest links.
3. Compare all the pairs within each canopy, and fit again.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from idmodels.features.records.canopies import (
    MAX_COMPLETE_ROWS,
    Canopies,
    Ints,
    list_inner_pairs,
    merge_groups,
    sort_pairs,
)
from idmodels.features.records.columns import LEVELS, MISSING, Floats, build_columns
from idmodels.features.records.comparisons import Comparisons
from idmodels.features.records.fields import Field
from idmodels.features.records.fitting import fit_mixture
from idmodels.features.records.mixture import NON_MATCHES, RELATIVES, Mixture
from idmodels.features.records.neighbours import find_near_pairs
from idmodels.features.records.priors import TablePrior

ALL_PAIRS, RANDOM_PAIRS = 100, 20_000  # rows up to which every pair is compared; pairs drawn
CERTAIN, LIKELY, POSSIBLE = 3, -2, -10  # log-odds of a link
MANY_COPIES = 30
LEVEL_VALUE = 0.2  # the value of a level's feature: small, as many pairs come from few entities
AMBIGUITY = "could be namesakes or relatives"
TABLE_TERMS = (
    "table: prior odds",
    "table: details may have changed",
    f"table: {AMBIGUITY}",
    "table: linked through other rows",
)


class Linkage:
    """A table, compared with itself.

    Parameters
    ----------
    kinds
        The kinds of some columns, in place of a guess.
    sources
        If it is two tables to be matched one to one: 0 or 1 for each row, those of 0 first.

    Attributes
    ----------
    columns, canopies, mixture
        What is compared, for which rows, and what was learned.
    pairs, odds
        For each pair of the canopies: how well each column agrees, and its weight.
    """

    def __init__(self, table: pd.DataFrame, kinds: Mapping[str, str], sources: Ints | None) -> None:
        self.n = n = len(table)
        self.columns = build_columns(table, kinds)
        self._table = table
        self.compared = [name for name in table if any(name in c.columns for c in self.columns)]
        self.canopies = Canopies(np.arange(n), np.arange(0), np.arange(0))
        self._source = np.arange(n) if sources is None else sources
        sides = None if sources is None else np.bincount(sources, minlength=2)
        total = n * (n - 1) // 2 if sides is None else int(sides.prod())
        if not (self.columns and total):
            return
        prior = TablePrior(self.columns)
        copies = _count_copies([self.columns[f].codes for f in np.flatnonzero(prior.keys)])
        guess = max(n / 6, (copies - 1).sum() / 4 * (sides is None))
        self.mixture = Mixture(prior, total, guess, sides)

        pairs = self._compare_initial_pairs(total)
        size = fit_mixture(self.mixture, self.columns, pairs, copies)
        labels = self._assign_canopies(pairs, copies)
        pairs = self._add_inner_pairs(pairs, labels)
        fit_mixture(self.mixture, self.columns, pairs, size)

        pairs = pairs[labels[pairs.first] == labels[pairs.second]]
        self.pairs = pairs[np.argsort(pairs.keys)]
        self.canopies = Canopies(labels, self.pairs.first, self.pairs.second)
        self.odds = self.mixture.compute_odds(self.pairs)

    @cached_property
    def fields(self) -> list[Field]:
        """The columns of the table that are `compared`, as they were given."""
        fields = (Field.from_series(name, self._table[name]) for name in self.compared)
        return [field for field in fields if field.values]

    def extract_features(self) -> tuple[dict[str, Any], dict[str, float]]:
        """Each feature's value for each pair of the canopies, and the default weights.

        The terms of the log-odds weigh 1. The rest have weights only when learned from labels.
        """
        ones = np.ones(len(self.canopies.first), dtype=np.float32)
        if not len(ones):
            return {"table: bias": ones}, {}
        table_terms = (
            self.odds.prior * ones,
            self.odds.moved,
            self.odds.ambiguity,
            self._score_indirect_links(),
        )
        terms: dict[str, Any] = dict(zip(TABLE_TERMS, table_terms, strict=True))
        others = {"table: bias": ones}
        for column, levels, w in zip(
            self.columns, self.pairs.levels, self.odds.columns, strict=True
        ):
            name = f"column {column.name.lower()}"
            terms[f"{name}: agreement"] = terms.get(f"{name}: agreement", 0) + w
            for level, words in enumerate(LEVELS):
                if (values := np.maximum(1 - abs(levels - level), 0)).any():
                    others[f"{name}: {words}"] = values * LEVEL_VALUE
        return terms | others, dict.fromkeys(terms, 1.0)

    def describe_pair(self, i: int, j: int) -> str:
        """In words, how the cells of two rows agree, and the weight of each. `i` is the earlier."""
        start, end = self.canopies.first.searchsorted([i, i + 1])
        k = start + self.canopies.second[start:end].searchsorted(j)
        if k == end or self.canopies.second[k] != j:
            return "too unlike to be compared"
        found = zip(self.columns, self.pairs.levels[:, k], self.odds.columns[:, k], strict=True)
        parts = [f"{c.name}: {LEVELS[round(x)]} ({w:+.1f})" for c, x, w in found if x != MISSING]
        return "; ".join(
            parts
            + [f"{AMBIGUITY} ({self.odds.ambiguity[k]:+.1f})"] * int(self.odds.ambiguity[k] < -1)
        )

    def _compare_initial_pairs(self, total: int) -> Comparisons:
        if self.n <= ALL_PAIRS:
            return self._compare_new_pairs(*np.triu_indices(self.n, 1))
        near = self._compare_new_pairs(*find_near_pairs(self.columns, self._source))
        i, j = sort_pairs(*np.random.default_rng(0).integers(self.n, size=(2, RANDOM_PAIRS)))
        return near + self._compare_new_pairs(i, j, near.keys, drawn_from=total - len(near.first))

    def _add_inner_pairs(self, pairs: Comparisons, labels: Ints) -> Comparisons:
        inside = (labels[pairs.first] == labels[pairs.second]) & (
            np.bincount(labels)[labels[pairs.first]] <= MAX_COMPLETE_ROWS
        )
        pairs.count[inside] = pairs.sample_weight[inside] = 1
        i, j = list_inner_pairs(labels)
        return pairs + self._compare_new_pairs(i, j, pairs.keys)

    def _compare_new_pairs(
        self, i: Ints, j: Ints, known: Any = (), drawn_from: int = 0
    ) -> Comparisons:
        new = (self._source[i] != self._source[j]) & ~pd.Index(i << 32 | j).isin(known)
        return Comparisons.from_pairs(self.columns, i[new], j[new], drawn_from)

    def _assign_canopies(self, pairs: Comparisons, copies: Ints) -> Ints:
        """Each row's canopy. The less likely a link, the smaller the canopy that it may make."""
        odds, n = self.mixture.compute_odds(pairs), self.n
        w = self.mixture.compute_log_odds(pairs, odds)
        many = np.maximum(copies[pairs.first], copies[pairs.second]) > MANY_COPIES
        if self.mixture.sides is None:  # unlikely links are for training, and are kept if cheap
            possible, unlikely = np.clip(200_000 // n, 4, 150), 10 * (n < 20_000)
        else:
            possible, unlikely = 8, 0
        cases = [w > np.where(many, 0, CERTAIN), w > LIKELY, w > POSSIBLE]
        limit = np.select(cases, [n, 200, possible], unlikely) * (odds.columns.max(axis=0) > 0)
        order = np.flatnonzero(limit)
        order = order[np.argsort(-w[order], kind="stable")]
        return merge_groups(
            np.ones(n, np.int64), pairs.first[order], pairs.second[order], limit[order]
        )

    def _score_indirect_links(self) -> Floats:
        """Two rows that both match a third are not unrelated, and get back the prior odds.

        The more matches they share, the less likely they are to be mere relatives, too.
        """
        canopies, odds = self.canopies, self.odds
        first, second, w = canopies.first, canopies.second, odds.total
        linked = (w > 0) & (canopies.sizes[canopies.labels[first]] <= MAX_COMPLETE_ROWS)
        links = 1 / (1 + np.exp(-w[linked])), (first[linked], second[linked])
        matches = csr_array(links, (self.n, self.n))
        matches = matches + matches.T
        shared = (matches @ matches)[first, second]
        non_matches = odds.alternatives[NON_MATCHES] * np.exp(odds.prior * np.minimum(shared, 1))
        return -np.log(
            non_matches + odds.alternatives[RELATIVES:].sum(axis=0) / np.sqrt(np.maximum(shared, 1))
        )


def _count_copies(keys: list[Ints]) -> Ints:
    """How many rows have the same keys as each: the first guess at the size of its entity."""
    labels = np.zeros(len(keys[0]), dtype=np.int64)
    for codes in keys:
        labels = pd.factorize(labels << 32 | codes + 1)[0]
    return np.where(np.max(keys, axis=0) < 0, 1, np.bincount(labels)[labels])
