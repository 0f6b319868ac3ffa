"""Lesson 02: factor graphs."""

from collections.abc import Callable
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from idmodels.graph import pair_graph
from idmodels.inference import infer
from idmodels.teaching.exercises import expect_answer


def exercise_1(partition_function: Callable) -> str:
    """Z of three mentions."""
    for a, b, c in [(0.5, 1.0, -0.7), (2.0, 1.0, -4.0)]:
        z = np.exp(infer(pair_graph([[0, a, b], [a, 0, c], [b, c, 0]]), "exact").log_z or 0)
        mistakes = [
            (np.prod(1 + np.exp([a, b, c])), "That sums all eight states. Three are vetoed."),
            (z - 1, "One partition is missing: all apart scores 0, and exp(0) is 1."),
            (z - np.exp(a + b + c), "One partition is missing: all three together."),
            (np.log(z), "That is log Z. Return Z itself."),
        ]
        expect_answer(
            partition_function(a, b, c), z, "Add exp(score) over the five partitions.", mistakes
        )
    return "With weights 2, 1 and -4 it gives the Z of the lesson."


def exercise_2(blanket_size: Callable) -> str:
    """The size of a pair node's Markov blanket."""
    for n in (7, 4, 3, 20):
        size = 2 * (n - 2)
        mistakes = [
            (n - 2, "That counts its triples. Each brings in two other variables."),
            (size + 1, "A variable is not in its own blanket."),
            (comb(n, 2) - 1, "Not every other pair: same[2,3] shares no factor with same[0,1]."),
        ]
        expect_answer(
            blanket_size(n),
            size,
            "Which triples hold both 0 and 1? What else is in them?",
            mistakes,
        )
    return "The blanket grows with the document, which is why elimination is so costly here."


def exercise_3(new_factor: ArrayLike) -> str:
    """The factor that is left when y02 is summed out of the Powell triangle."""
    link = np.exp(-4)
    right = np.array([[1 + link, 1], [1, link]])
    mistakes = [
        ([[2.0, 1], [1, 1]], "The pair factor on y02 reads it too. Multiply that in."),
        ([[1, 1], [1, link]], "With y01 = y12 = 0, both values of y02 are allowed. Add them."),
        (right * np.exp([[0, 1], [2, 3]]), "Leave out the factors on y01 and y12: they wait."),
    ]
    hint = "In each cell, add over the allowed values of y02: 1 for apart, exp(-4) for together."
    expect_answer(new_factor, right, hint, mistakes)
    return "The two variables that are left now share a factor of their own."
