"""Rounds of EM. Between them the entities are found anew, and with them how rare each value is."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from idmodels.features.records.canopies import Ints
from idmodels.features.records.columns import PART, Column, Floats
from idmodels.features.records.comparisons import Comparisons
from idmodels.features.records.mixture import Mixture
from idmodels.features.records.rarity import compute_rarity

ROUNDS, STEPS = 2, 4
MAX_ENTITY_WEIGHT = 5
SAMPLE_SIZE = 40_000  # pairs that a long table learns from


def fit_mixture(mixture: Mixture, columns: list[Column], pairs: Comparisons, size: Ints) -> Ints:
    """Improve the mixture and the pairs' rarities, in place.

    `size` is a guess at how many rows each row's entity has. Returns a better one.
    """
    _count_values(columns, pairs, size)
    for _ in range(ROUNDS):
        match = (pairs.sample_weight > 0) / (
            1 + np.exp(-mixture.compute_log_odds(pairs, mixture.compute_odds(pairs)))
        )
        size = _compute_entity_sizes(pairs.first[match > 0.5], pairs.second[match > 0.5], len(size))
        _count_values(columns, pairs, size)
        training_pairs = _reweight_pairs(pairs, match, size)
        if len(match) > 2 * SAMPLE_SIZE and mixture.sides is None:
            training_pairs = _sample_pairs(training_pairs, match)
        for _ in range(STEPS):
            mixture.run_em_step(training_pairs, size)
    return size


def _compute_entity_sizes(first: Ints, second: Ints, n: int) -> Ints:
    links = csr_array((np.ones(len(first)), (first, second)), (n, n))
    entity = connected_components(links, directed=False)[1]
    return np.bincount(entity)[entity]


def _count_values(columns: list[Column], pairs: Comparisons, size: Ints) -> None:
    names = [column for column in columns if column.kind == "name"]
    for f, column in enumerate(columns):
        alike = np.flatnonzero(pairs.levels[f] <= PART)
        ends = pairs.first[alike], pairs.second[alike]
        pairs.rarity[f, alike] = compute_rarity(column, *ends, size, whole_name=names == [column])


def _reweight_pairs(pairs: Comparisons, match: Floats, size: Ints) -> Comparisons:
    """Give the k * k pairs of an entity of k rows the total weight k, up to `MAX_ENTITY_WEIGHT`."""
    n = len(size)
    links = 1 + np.bincount(pairs.first, match, n) + np.bincount(pairs.second, match, n)
    row_weight = np.sqrt(np.minimum(MAX_ENTITY_WEIGHT / size, 1) / links)
    return replace(
        pairs,
        sample_weight=pairs.sample_weight
        * np.sqrt(2)
        * row_weight[pairs.first]
        * row_weight[pairs.second],
    )


def _sample_pairs(pairs: Comparisons, match: Floats) -> Comparisons:
    """An importance sample, which favours the matches and the pairs that were drawn at random."""
    chance = np.minimum(SAMPLE_SIZE / 2 * (match / (match.sum() + 1) + 1 / len(match)), 1)
    chance[pairs.sample_weight == 0] = 0.5
    kept = np.random.default_rng(0).random(len(match)) < chance
    return replace(pairs, count=pairs.count / chance)[kept]
