"""Lesson 13: inference as optimisation."""

from collections.abc import Callable

import numpy as np

from idmodels.teaching.exercises import expect_answer


def exercise_1(critical_glue: Callable) -> str:
    """Where mean field's one hill becomes two."""
    n = np.array([2, 4, 11])
    mistakes = [
        (4 / (n - 1), "The chain rule also brings out the 2 in 2m - 1."),
        (1 / (2 * (n - 1)), "The sigmoid's slope at 0 is 1/4, not 1."),
        (2 / n, "Each Duval has n - 1 neighbours."),
    ]
    hint = "Differentiate the map at m = 1/2, and set the slope to 1."
    expect_answer([critical_glue(int(k)) for k in n], 2 / (n - 1), hint, mistakes)
    return "In a large entity, very little glue is enough to make mean field pick a side."


def exercise_2(bethe_entropy: Callable) -> str:
    """The Bethe entropy of variables that always agree."""
    n = np.array([2, 3, 4, 7])
    pairs, bit = n * (n - 1) / 2, np.log(2)
    mistakes = [
        ((2 * pairs - n * (n - 2)) * bit, "A pair that always agrees has two states, not four."),
        ((pairs - n * (n - 1)) * bit, "A variable is taken away once less than it has factors."),
        (pairs - n * (n - 2), "That is in bits. Multiply by log 2."),
    ]
    hint = "Add an entropy for each pair. Take away n - 2 for each variable."
    expect_answer([bethe_entropy(int(k)) for k in n], (pairs - n * (n - 2)) * bit, hint, mistakes)
    return "No distribution has a negative entropy. The loops have been counted too often."


def exercise_3(star_bounds: Callable) -> str:
    """The LP's maximum on a star, and the cut that mends it."""
    sizes = [2, 3, 8]
    mistakes = [
        ([(1.0, 1) for _ in sizes], "1 is the best partition's score. The LP can use fractions."),
        (
            [(k * 1.0, 1) for k in sizes],
            "Each triangle still holds two of the links to a sum of 1.",
        ),
        ([(k / 2, k / 2) for k in sizes], "In a partition, how many of them can Duval be?"),
    ]
    hint = "Try the same fraction on each of Duval's links. How large may it be?"
    expect_answer([star_bounds(k) for k in sizes], [(k / 2, 1) for k in sizes], hint, mistakes)
    return "With that one cut, the LP's maximum is the best score."
