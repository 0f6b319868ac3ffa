"""Lesson 17: the number of entities."""

from collections.abc import Callable

import numpy as np

from idmodels.teaching.exercises import expect_answer


def exercise_1(expected_count: Callable) -> str:
    """The restaurant's expected number of entities."""
    cases = [(1, 2.0), (100, 17.0)]

    def compute_counts(first: int) -> list[float]:
        return [(alpha / (alpha + first + np.arange(n))).sum() for n, alpha in cases]

    mistakes = [(compute_counts(1), "Count from 0: the first row always starts an entity.")]
    hint = "The expectation of a count is the sum of its events' probabilities."
    expect_answer([expected_count(*case) for case in cases], compute_counts(0), hint, mistakes)
    return "The sum is about alpha times log(1 + n / alpha)."


def exercise_2(likelihood_ratio: Callable) -> str:
    """The evidence of an agreement under a hit-miss emission."""
    f, distortion = np.array([[0.01, 0.5], [0.1, 0.3]])
    both, one = (1 - distortion) ** 2, 1 - distortion
    mistakes = [
        (both / f, "A distorted row may agree too, by chance."),
        (one / f + 1 - one, "Both rows must be undistorted."),
    ]
    hint = "Divide P(both show it | one person) by f squared."
    expect_answer([*map(likelihood_ratio, f, distortion)], both / f + 1 - both, hint, mistakes)
    return "The rarer the value, the more an agreement says."


def exercise_3(interval: Callable) -> str:
    """The central 95% interval of a count."""
    p = np.array([0, 0.01, 0.03, 0.4, 0.52, 0.03, 0.01])
    mistakes = [([3, 4], "That leaves 5% in each tail. A 95% interval leaves 2.5%.")]
    expect_answer(interval(p), [2, 5], "Search the cumulative sum of p for each level.", mistakes)
    return "That is what get_entity_count_interval returns."
