"""Agreement on a rare value says more than on a common one. We count entities, not rows."""

from typing import Any

import numpy as np

from idmodels.features.records.canopies import Ints
from idmodels.features.records.columns import Column, Floats
from idmodels.features.records.priors import PRIORS

PRIOR_ENTITY_COUNT = 5  # the pseudo-count of the prior


def compute_rarity(
    column: Column, first: Ints, second: Ints, size: Ints, whole_name: bool
) -> Floats:
    """For each pair, -log P(another entity has the commoner of the pair's two values).

    Parameters
    ----------
    size
        The number of rows in each row's entity, as far as that is known.
    whole_name
        Is this the table's only name? Then equal values are never put down to chance just because
        many other values occur twice.
    """
    filled = column.codes >= 0
    holders: Any = np.bincount(column.codes[filled], 1 / size[filled], len(column.values))
    total = holders.sum() + PRIOR_ENTITY_COUNT
    a, b = column.codes[first], column.codes[second]
    own = np.maximum(1, (a == b) * (1 / size[first] + 1 / size[second]))
    others = np.maximum(np.maximum(holders[a], holders[b]) - own, 0)
    unseen = 0 if whole_name else holders[holders > 1.5].sum() / holders.sum()  # Good and Turing
    chance = (others + unseen + PRIOR_ENTITY_COUNT * PRIORS[column.kind].chance) / total
    if column.kind == "name":
        by_words = _compute_word_probabilities(column, holders, total)
        chance = np.maximum(chance, np.maximum(by_words[a], by_words[b]))
    return -np.log(chance)


def _compute_word_probabilities(column: Column, holders: Floats, total: float) -> Floats:
    """The chance of a name whose words are drawn one by one: "John Smith" is common unseen."""
    words, lengths = column.words.word, np.diff(column.words.starts)
    value = np.repeat(np.arange(len(holders)), lengths)
    others = np.bincount(words, holders[value])[words] - np.maximum(holders[value], 1)
    log_chance = np.log((np.maximum(others, 0) + 0.01) / total)
    return np.exp(np.bincount(value, log_chance, len(holders))) * (lengths > 1)
