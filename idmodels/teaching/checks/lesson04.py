"""Lesson 04: Model 2 and belief propagation."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from idmodels.inference import infer
from idmodels.models import puzzle
from idmodels.teaching.exercises import expect_answer


def exercise_1(to_gender: ArrayLike) -> str:
    """An agreement factor's message to a gender."""
    raw = 0.2 + 0.8 * np.array([0.1, 0.9])
    mistakes = [
        (raw, "Nearly. Now normalise, so that the two add up to 1."),
        (raw[::-1] / raw.sum(), "The order is male, then female."),
        ([0.1, 0.9], "That holds if they are surely together. Add the case that they are apart."),
        ([0.18, 0.82], "If they are apart, each gender gets the whole 0.2: the table is 1 there."),
    ]
    hint = "For each gender, add two cases: apart with any other gender, together with the same."
    expect_answer(to_gender, raw / raw.sum(), hint, mistakes)
    return "Female at 0.9 arrives weaker, because the link itself is in doubt."


def exercise_2(triangle: Callable) -> str:
    """A transitivity factor's message, as odds."""
    for a, b in [(3.0, 5.0), (1.0, 1.0), (20.0, 0.1)]:
        together, apart = 1 + a * b, 1 + a + b
        mistakes = [
            (apart / together, "That is upside down: the odds are together over apart."),
            (a * b / apart, "The third pair can also be together when both others are apart."),
            (together / (a + b), "The third pair can also be apart when both others are apart."),
            (together / (together + apart), "That is a probability. Return the odds."),
        ]
        hint = (
            "Weigh each allowed state by a if the first pair is together, and b if the second is."
        )
        expect_answer(triangle(a, b), together / apart, hint, mistakes)
    return "Two likely links argue for the third. One likely and one unlikely argue against it."


def exercise_3(send_to_third: Callable) -> str:
    """Any three-variable factor's message, against those of the library."""
    trace = infer(puzzle("pronoun").graph(2), "bp", trace=True).trace
    for k, factor in enumerate(trace.factors):
        sums = trace.arithmetic(3, k, factor.scope[2])
        table, (first, second) = np.exp(factor.table), sums.incoming.values()
        weighted = np.einsum("xyz,x,y->xyz", table, first, second)
        peaks, swapped = weighted.max(axis=(0, 1)), np.einsum("xyz,y,x->z", table, first, second)
        mistakes = [
            (weighted.sum(axis=(0, 1)), "Nearly. Now normalise the message."),
            (peaks / peaks.sum(), "That is max-product. Sum over the other two variables."),
            (
                swapped / swapped.sum(),
                "`first` belongs to axis 0 of the table, `second` to axis 1.",
            ),
        ]
        hint = "For each z, add table[x, y, z] * first[x] * second[y] over all x and y."
        expect_answer(send_to_third(table, first, second), sums.undamped, hint, mistakes)
    return f"It matches the library at all {len(trace.factors)} agreement and transitivity factors."
