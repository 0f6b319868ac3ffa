"""Lesson 01: who is who."""

from collections import Counter
from collections.abc import Callable
from itertools import combinations

import numpy as np

from idmodels.metrics import score
from idmodels.partition import Partition, partitions
from idmodels.teaching.exercises import expect_answer, is_equal


def exercise_1(contradictions: Callable) -> str:
    """The number of triples with exactly two links."""
    rng = np.random.default_rng(0)
    for n in (6, 7, 3):
        upper = np.triu(rng.random((n, n)) < 0.6, 1)
        same = upper | upper.T | np.eye(n, dtype=bool)
        links = Counter(int(upper[np.ix_(t, t)].sum()) for t in combinations(range(n), 3))
        hint = "Count the triples in which exactly two of the three pairs are linked."
        mistakes = [
            (links[2] + links[3], "Three links are consistent: all three are one entity."),
            (links[2] + links[1], "One link is consistent: a pair, and a mention by itself."),
            (2 * links[2], "You count each triple twice. Take i < j < k."),
            (6 * links[2], "You count each triple in every order. Take i < j < k."),
        ]
        found = contradictions(same)
        if not is_equal(found, links[2]) and is_equal(contradictions(same.astype(int)), links[2]):
            hint = "Nearly, but NumPy adds True and True to True: use sum([a, b, c])."
            mistakes = []
        expect_answer(found, links[2], hint, mistakes)
    return "A table of decisions is a partition exactly when this count is 0."


def exercise_2(ways: Callable) -> str:
    """Stirling numbers of the second kind."""
    mistakes = [
        (3, "If the last mention joins the others, it has k entities to choose from."),
        (0, "The last mention may also be alone, which leaves k - 1 entities for the others."),
        (14, "Entities have no names, so a mention that starts a new one has no choice to make."),
    ]
    expect_answer(
        ways(4, 2), 7, "Four mentions make two entities in 7 ways. Add the two cases.", mistakes
    )
    for n in range(1, 8):
        counts = Counter(len(partition.clusters) for partition in partitions(n))
        for k, count in counts.items():
            expect_answer(
                ways(n, k), count, f"ways({n}, {k}) should be {count}. Add the two cases."
            )
    return "Summed over k, these are the Bell numbers."


def exercise_3(b3_precision: Callable) -> str:
    """B-cubed precision."""
    key = Partition([0, 1, 0, 1, 1, 2])
    for response in map(Partition, ([0, 0, 0, 0, 1, 2], [0] * 6, range(6))):
        right = score(key, response)["bcub"]
        hint = "Average over mentions: the overlap of its two entities, over the response's size."
        mistakes = [
            (right.recall, "That is recall. Divide by the size of the response's entity."),
            (right.precision * len(key), "That is the sum of the shares. Take their mean."),
        ]
        expect_answer(b3_precision(key, response), right.precision, hint, mistakes)
    return "Leaving every mention alone has a precision of 1, so recall is needed too."
