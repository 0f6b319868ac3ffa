"""Lesson 08: learning."""

from collections.abc import Callable
from typing import Any

import numpy as np

from idmodels.teaching.exercises import expect_answer


def exercise_1(slope: Any) -> str:
    mistakes = [
        (0.2, "The sign is wrong: it is what we counted, minus what the model expects."),
        (-0.5, "That treats each pair as a fair coin. Only five of the eight states are allowed."),
        (1.2, "That is the expected number of links. Subtract it from the true number."),
    ]
    expect_answer(
        slope, -0.2, "List the five partitions. How many links have they, on average?", mistakes
    )
    return "One link counted, less 1.2 expected."


def exercise_2(from_marginals: Callable[..., Any]) -> str:
    f = np.array([[1.0, 1.0], [1.0, 0.0], [1.0, 2.0]])
    y, p = np.array([1, 0, 0]), np.array([0.6, 0.1, 0.3])
    mistakes = [
        ((p - y) @ f, "That points downhill. It is the truth minus the expectation."),
        (y @ f, "Those are the true counts. Subtract the expected ones."),
        ((y - p.round()) @ f, "Rounding gives a perceptron. Use the probabilities as they are."),
    ]
    hint = "Return one number for each feature: add up the rows of f, each times its pair's error."
    expect_answer(from_marginals(f.copy(), y.copy(), p.copy()), (y - p) @ f, hint, mistakes)
    return "Any engine that gives pair probabilities can now train Model 3."


def exercise_3(naive: Any, right: Any) -> str:
    prior = "Start from the prior odds, which are 1 to 4."
    mistakes = [(0.8, prior), (1.0, "Those are odds. A probability is odds / (1 + odds).")]
    expect_answer(
        right, 0.5, "The right answer multiplies the prior odds by 0.8 / 0.2 once.", mistakes
    )
    mistakes = [(64 / 65, prior), (0.75, "Each copy multiplies the odds again: use a power.")]
    expect_answer(
        naive, 16 / 17, "Naive Bayes multiplies the odds by 0.8 / 0.2 for each copy.", mistakes
    )
    return "An even chance has become 94%, with no new evidence."
