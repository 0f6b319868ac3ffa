"""Lesson 16: a probabilistic program."""

from collections.abc import Callable

import numpy as np

from idmodels.teaching.exercises import expect_answer


def exercise_1(one_aircraft: float) -> str:
    """The posterior of two blips on a line."""

    def compute_density(covariance: float) -> float:
        determinant = 101**2 - covariance**2
        return np.exp(-2 * 101 / determinant) / np.sqrt(determinant)

    one, two = compute_density(100), compute_density(0)
    mistakes = [
        (two / (one + two), "That is the probability of two aircraft."),
        (one / two, "Those are the odds. Divide by the sum of both cases."),
    ]
    hint = "Find the joint normal density of (0, 2) under each covariance, and normalise."
    expect_answer(one_aircraft, one / (one + two), hint, mistakes)
    return "A vaguer prior on positions would favour one aircraft still more."


def exercise_2(normaliser: Callable) -> str:
    """The log of one over the restaurant's denominator."""
    cases = [((3, 1), 2.0), ((2, 2, 1), 0.5)]
    expected = np.array([-np.log(alpha + np.arange(sum(sizes))).sum() for sizes, alpha in cases])
    by_entity = [-np.log(alpha + np.arange(len(sizes))).sum() for sizes, alpha in cases]
    mistakes = [
        (-expected, "It is a denominator, so its log is subtracted."),
        (by_entity, "There is one term for each mention, not for each entity."),
    ]
    hint = "The denominator is the product of alpha + i, for i from 0 to n - 1."
    expect_answer([normaliser(*case) for case in cases], expected, hint, mistakes)
    return "Now the partitions' probabilities add up to 1 at every concentration."


def exercise_3(expected_loss: Callable) -> str:
    """The expected number of wrong pairs."""
    p = np.array([[1, 0.9, 0.3], [0.9, 1, 0.2], [0.3, 0.2, 1]])
    together = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])
    mistakes = [
        (1.2, "The matrix holds each pair twice."),
        (0.14, "A pair is wrong with the probability |p - together|, not its square."),
    ]
    hint = "Add, over the pairs, the probability that your answer is wrong about each."
    expect_answer(expected_loss(p, together), 0.6, hint, mistakes)
    return "So this loss needs only the pairs' probabilities."
