"""Fellegi and Sunter's model of a pair of rows, fitted to the table itself by EM.

    P(levels of a pair) = sum over classes c of  size[c] * product over columns of P_c(level)

They have two classes, matches (m) and non-matches (u), and a column's weight is log(m / u). With
only those, any related pair becomes a match. So, as Winkler did for households, we add
classes of relatives (r), who share much but differ in a key such as a given name, a birth date or
a model number; and namesakes, who share little but a name.
"""

from typing import NamedTuple

import numpy as np

from idmodels.features.records.canopies import Ints
from idmodels.features.records.columns import HALF, MISSING, PART, SAME, VARIANT, Floats
from idmodels.features.records.comparisons import INTERPOLATION, Comparisons
from idmodels.features.records.priors import TablePrior

NON_MATCHES, MATCHES, RELATIVES = range(3)
PRIOR_NON_MATCHES, PRIOR_MATCHES = 10, 1.5  # pairs of each, before any is seen
INITIAL_RELATIVE_SHARE, MIN_RELATIVE_SHARE = (
    0.2,
    0.02,
)  # pairs in each class of relatives, for each match: at first; at least
HOMONYM_SHARE = 0.03  # non-matching pairs with one name and birth date, for each match
PRIOR_COUNT, NON_MATCH_PRIOR_COUNT = 10, 30  # pseudo-counts of pairs
PRIOR_SHARE = 0.05  # of the data, added to the pseudo-count of a key or of what is personal
MOVED_SHARE, MAX_MOVED_SHARE = (
    0.05,
    0.2,
)  # the share of matches that keep only keys and what is personal
# How many times its prior share of matches may differ in a key: in one table, in two that are
# matched one to one, in two whose names are long titles, and where personal columns can vouch.
KEY_TOLERANCE = {"one": 1, "two": 4, "titles": 10, "vouched": 10}
# EM drops wrong matches more readily than it finds missed ones. So, one to one, the first steps
# add these log-odds to each pair. Titles are reworded so freely that they keep the last.
ANNEALING_OFFSETS = 8, 6, 4, 2, 0.75
_LEVELS = np.arange(MISSING)


class Odds(NamedTuple):
    """The terms of each pair's log-odds of being a match."""

    prior: float
    columns: Floats  # log(m / u), columns by pairs
    moved: Floats  # what is gained by allowing that many details changed at once
    ambiguity: Floats  # what is lost because the two could be namesakes or relatives
    alternatives: Floats  # if they are no match, the probability of each class: classes by pairs

    @property
    def total(self) -> Floats:
        return self.prior + self.columns.sum(axis=0) + self.moved + self.ambiguity


class Mixture:
    """The `size` of each class, and its levels `m`, `u` or `r`, starting from the prior.

    Parameters
    ----------
    pairs, matches
        How many the table has, and a first guess at how many match.
    sides
        If the rows of two tables are matched one to one, how many each has.
    """

    def __init__(self, prior: TablePrior, pairs: int, matches: float, sides: Ints | None) -> None:
        self.prior, self.sides = prior, sides
        self.m, self.u, self.r = prior.m, prior.u.copy(), prior.r
        # Like equal names, names that are nearly equal start as matches, however long the table.
        self.u[prior.names, VARIANT] = np.minimum(
            self.u[prior.names, VARIANT], 0.05 * matches / pairs
        )
        self.size = np.array([pairs, matches, *[INITIAL_RELATIVE_SHARE * matches] * len(self.r)])
        self._fix_homonyms()
        self.moved = MOVED_SHARE if prior.personal.any() and not prior.is_stable.all() else 0.0
        self._case = "one" if sides is None else "titles" if prior.titles else "two"
        self._offsets = iter(() if sides is None else ANNEALING_OFFSETS)

    def compute_odds(self, pairs: Comparisons) -> Odds:
        """Weigh each pair under the present parameters."""
        sizes = np.log(self.size / self.size[NON_MATCHES])
        sizes[MATCHES:] -= max(sizes[MATCHES] + 1, 0)  # with no evidence, a pair is no match
        columns = self._compute_weights(pairs)
        changed = np.exp(-columns[~self.prior.is_stable].sum(axis=0, dtype=float).clip(-200, 200))
        moved = np.log(1 - self.moved + self.moved * changed)

        alternatives = np.zeros(
            (len(sizes), len(moved)), np.float32
        )  # each one's log-odds against a non-match
        alternatives[MATCHES] = -np.inf
        alternatives[RELATIVES:] = pairs.sum_entries(np.log(self.r / self.m)) + columns.sum(axis=0)
        alternatives[RELATIVES:] += sizes[RELATIVES:, None]
        top = alternatives.max(axis=0)
        alternatives = np.exp(np.maximum(alternatives - top, -60))
        total = alternatives.sum(axis=0)
        prior = sizes[MATCHES] + self._compute_scarcity()
        return Odds(prior, columns, moved, -top - np.log(total), alternatives / total)

    def compute_log_odds(self, pairs: Comparisons, odds: Odds) -> Floats:
        """That each pair is a match, given the competing pairs if rows are matched one to one."""
        w = odds.total.clip(-200, 30)
        return (
            w
            if self.sides is None
            else np.log(_compute_matching_odds(np.exp(w), pairs.first, pairs.second))
        )

    def run_em_step(self, pairs: Comparisons, size: Ints) -> None:
        """One step of EM: share each pair among the classes, and count what each was given.

        Non-matches are counted by entities, given the `size` of each row's.
        """
        odds = self.compute_odds(pairs)
        offset = next(self._offsets, ANNEALING_OFFSETS[-1] * (self._case == "titles"))
        match = 1 / (
            1 + np.exp(-self.compute_log_odds(pairs, odds._replace(prior=odds.prior + offset)))
        )
        shares = odds.alternatives * (1 - match)
        shares[MATCHES] = match
        self._count_classes(pairs, shares)
        shares *= pairs.count
        shares[NON_MATCHES] /= size[pairs.first] * size[pairs.second]
        shares[MATCHES:] *= pairs.sample_weight
        stayed = shares[MATCHES] * (1 - self.moved) * np.exp(-odds.moved)
        counts, matches = pairs.count_levels(np.vstack([shares, stayed])), shares[MATCHES].sum()
        if self.moved:
            self.moved = (matches - stayed.sum() + PRIOR_COUNT * MOVED_SHARE) / (
                matches + PRIOR_COUNT
            )
            self.moved = min(self.moved, MAX_MOVED_SHARE)
        self.u = _normalize_rows(counts[NON_MATCHES] + NON_MATCH_PRIOR_COUNT * self.prior.u)
        self.m = self._estimate_match_levels(
            np.where(self.prior.is_stable[:, None], counts[MATCHES], counts[-1]), matches
        )
        self.r = self._estimate_relative_levels(counts[RELATIVES:-1])

    def _compute_weights(self, pairs: Comparisons) -> Floats:
        """log(m / u). For equal cells u is the value's own frequency. No typo weighs more."""
        by_level = np.log(self.m / self.u)
        by_level[:, SAME] = by_level[:, VARIANT]
        by_step = (by_level @ INTERPOLATION.T).astype(np.float32)
        by_step[:, SAME] = np.inf
        if_equal = np.log(self.m[:, [SAME]], dtype=np.float32) + pairs.rarity
        return np.minimum(by_step.ravel()[pairs.cell_indices], np.maximum(if_equal, 0))

    def _count_classes(self, pairs: Comparisons, shares: Floats) -> None:
        """A pair drawn at random stands for thousands, so the first few matches are not counted."""
        drawn = pairs.sample_weight == 0
        self.size = shares @ (pairs.count * ~drawn)
        self.size[NON_MATCHES] += (
            shares[NON_MATCHES, drawn] @ pairs.count[drawn] + PRIOR_NON_MATCHES
        )
        self.size[MATCHES] += PRIOR_MATCHES
        if (found := shares[MATCHES, drawn].sum()) > PRIOR_COUNT:
            self.size[MATCHES] += (found - PRIOR_COUNT) * pairs.count[drawn].mean()
        least = min(
            INITIAL_RELATIVE_SHARE * self.size[MATCHES],
            INITIAL_RELATIVE_SHARE * PRIOR_COUNT + MIN_RELATIVE_SHARE * self.size[MATCHES],
        )
        self.size[RELATIVES:] = np.maximum(
            self.size[RELATIVES:] + INITIAL_RELATIVE_SHARE * PRIOR_MATCHES, least
        )
        self._fix_homonyms()

    def _fix_homonyms(self) -> None:
        """No cell tells them from a person who has moved, so their share cannot be learned."""
        if self.prior.homonyms is not None:
            self.size[RELATIVES + self.prior.homonyms] = HOMONYM_SHARE * self.size[MATCHES]

    def _estimate_match_levels(self, counts: Floats, matches: float) -> Floats:
        """Matches seldom differ in a key. Nothing else stops them from turning into relatives."""
        prior, unlike = self.prior, _LEVELS >= HALF
        m = _normalize_rows(
            counts + prior.m * (prior.strength + PRIOR_SHARE * matches * prior.keys)[:, None]
        )
        is_corroborated = prior.personal & (prior.personal.sum() > 1)
        most = (
            prior.m
            @ unlike
            * np.where(is_corroborated, KEY_TOLERANCE["vouched"], KEY_TOLERANCE[self._case])
        )
        differ = (m @ unlike)[:, None]
        allowed = np.minimum(differ, np.where(prior.keys, most, 1)[:, None])
        return m * np.where(unlike, allowed / differ, (1 - allowed) / (1 - differ))

    def _estimate_relative_levels(self, counts: Floats) -> Floats:
        """Nor may relatives turn into matches, by sharing their key or what is personal."""
        prior = self.prior
        prior_count = prior.is_stable[:, None] * (
            PRIOR_COUNT + PRIOR_SHARE * counts.sum(axis=-1, keepdims=True)
        )
        r = _normalize_rows(counts + prior.r * (PRIOR_COUNT + prior_count))
        is_rare = (prior.personal | prior.differs)[..., None] & (_LEVELS <= PART)
        alike = np.minimum(r, prior.r) * is_rare
        r = alike + _normalize_rows(r * ~is_rare) * (1 - alike.sum(axis=-1, keepdims=True))
        if prior.homonyms is not None:
            r[prior.homonyms] = np.where(prior.keys[:, None], self.m, prior.r[prior.homonyms])
        if prior.names.any():  # the last class is the namesakes
            r[-1, prior.names | prior.is_transient] = self.m[prior.names | prior.is_transient]
        return r

    def _compute_scarcity(self) -> float:
        """One to one, a row that is still free has only the other free rows to choose from."""
        if self.sides is None:
            return 0.0
        free = np.maximum(self.sides - self.size[MATCHES], PRIOR_COUNT / 2 + 0.05 * self.sides)
        return float(np.log(self.sides / free).clip(0).sum())


def _compute_matching_odds(odds: Floats, first: Ints, second: Ints) -> Floats:
    """Each pair's odds when no row may be matched twice, by belief propagation."""

    def others(row: Ints, values: Floats) -> Floats:
        return 1 + np.maximum(np.bincount(row, values)[row] - values, 0)

    from_second = np.ones(len(odds))
    for _ in range(10):
        from_first = odds / others(first, odds * from_second)
        from_second = 1 / others(second, from_first)
    return from_first * from_second


def _normalize_rows(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
