"""Lesson 10: the experiment."""

from collections.abc import Callable
from typing import Any

import numpy as np

import idmodels as idm
from idmodels.teaching.exercises import expect_answer


def exercise_1(needed: Any) -> str:
    mistakes = [
        (0.9 * 1.28, "The 28% is a share of the error, 1 - F1, not of the score."),
        (0.028, "That is the gain. Add it to the baseline's F1."),
        (0.072, "That is the error that is left. F1 is 1 minus that."),
        (92.8, "Give it as a fraction, like the 0.90."),
    ]
    expect_answer(needed, 0.928, "The error is 0.10. Take 28% of it away.", mistakes)
    return "28% less error is 2.8 points here."


def exercise_2(muc: Any, pairwise: Any) -> str:
    scores = idm.score(idm.Partition([0] * 10 + [1] * 10), idm.Partition([0] * 20))
    recall = (1.0, "That is the recall. Precision divides by what the system claimed.")
    hint = "The system has 19 links. How many do the two true entities have?"
    expect_answer(muc, scores["muc"].precision, hint, [recall])
    hint = "Twenty mentions make 190 pairs. How many lie inside a true entity?"
    mistakes = [recall, (45 / 190, "There are two true entities, with 45 pairs each.")]
    expect_answer(pairwise, scores["pairwise"].precision, hint, mistakes)
    return "One mistake costs MUC 5 points of precision, and the pairwise score 53."


def exercise_3(interval: Callable[..., Any]) -> str:
    rng = np.random.default_rng(0)
    b = rng.uniform(0.3, 0.8, 12)
    a, draws = b + rng.normal(0.05, 0.1, 12), rng.integers(12, size=(2000, 12))
    gains, ends = (a - b)[draws].mean(axis=1), [0.025, 0.975]
    mistakes = [
        (np.quantile(-gains, ends), "That is b less a."),
        (np.quantile(gains, [0.05, 0.95]), "That holds 90%. Leave out 2.5% at each end."),
        (np.quantile(a - b, ends), "That is the spread of single documents. Use each draw's mean."),
        (np.quantile((a - b)[draws].mean(axis=0), ends), "A draw is a row: average over axis 1."),
    ]
    hint = "Take the mean of a - b in each draw, and return two quantiles of those means."
    expect_answer(
        interval(a.copy(), b.copy(), draws.copy()), np.quantile(gains, ends), hint, mistakes
    )
    return "The library does the same, but adds up each draw's counts before it takes F1."
