"""Lesson 03: Model 1 and Metropolis-Hastings."""

from collections.abc import Callable
from typing import Any

import numpy as np

from idmodels.inference import check_move
from idmodels.partition import Partition, partitions
from idmodels.teaching.exercises import Mistake, expect_answer, is_equal


def exercise_1(acceptance: Callable) -> str:
    """The probability of accepting a split."""
    upper = np.triu(np.arange(25).reshape(5, 5) % 7 / 5, 1)
    w = upper + upper.T
    splits = [(w, [0, 3], [1, 4]), (w, [0], [2, 4]), (-w, [0, 1], [2, 3, 4])]
    odds = np.exp([-weights[np.ix_(left, right)].sum() for weights, left, right in splits])
    choice_counts = np.array([2.0 ** (len(left) + len(right) - 2) for _, left, right in splits])
    mistakes = [
        (odds * choice_counts, "A probability cannot exceed 1. Take the minimum."),
        (odds.clip(max=1), "That is the change in score alone. The Hastings ratio is missing."),
        (
            (odds / choice_counts).clip(max=1),
            "The Hastings ratio is upside down: it is back over forth.",
        ),
        ((odds * choice_counts * 4).clip(max=1), "The two anchors toss no coins."),
        (
            (choice_counts / odds).clip(max=1),
            "A split loses the weights across it. Check the sign.",
        ),
    ]
    hint = "Multiply exp(change in score) by 2 ** (s - 2). Only pairs across the split change."
    expect_answer(
        [acceptance(*split) for split in splits], (odds * choice_counts).clip(max=1), hint, mistakes
    )
    return "A split that lowers the score can still be accepted, the more so in a large entity."


def exercise_2(follow: Callable) -> str:
    """A move that takes one mention to another's entity."""

    def invert_ratio(partition: Partition, rng: Any) -> tuple[Partition, float]:
        proposed, log_ratio = follow(partition, rng)
        return proposed, -log_ratio

    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        results = [follow(partition, rng) for partition in [*partitions(4)] * 10]
    if not all(isinstance(result, tuple) and len(result) == 2 for result in results):
        raise Mistake("Return two things: the proposed partition and the log of the ratio.")
    ratios = np.array([log_ratio for _, log_ratio in results], dtype=float)
    if not np.isfinite(ratios).all():
        raise Mistake("With no company there is still one way to get there: picking j == i.")
    if is_equal(ratios, np.zeros(len(ratios))):
        raise Mistake("The move is not symmetric: more choices of j lead into a large entity.")
    if ratios.min() > 0:
        raise Mistake("Return the logarithm of the ratio.")
    if result := check_move(follow):
        return str(result)
    if check_move(invert_ratio):
        raise Mistake("The ratio is upside down: it is back over forth.")
    raise Mistake(f"Count the choices of j that lead each way. {result}")


def exercise_3(ratio: float) -> str:
    """The Hastings ratio of a split that draws attribute values."""
    mistakes = [
        (8, "That is the coins alone. The new entity's values are drawn too."),
        (12, "That is the values alone. Three mentions toss coins too."),
        (8 * 7, "The new entity needs a gender and a title: 3 times 4 combinations."),
        (32 * 12, "The two anchors toss no coins."),
        (8 * 144, "Only the second anchor's entity draws new values."),
        (1 / 96, "That is upside down: the ratio is back over forth."),
    ]
    expect_answer(
        ratio, 96.0, "Multiply the chances of every random choice that the split makes.", mistakes
    )
    return "Leave out the 12, and the sampler finds too few entities."
