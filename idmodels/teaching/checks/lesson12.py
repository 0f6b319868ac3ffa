"""Lesson 12: chains that do not mix."""

from collections.abc import Callable

import numpy as np

from idmodels.teaching.exercises import expect_answer, is_equal


def exercise_1(two_states: Callable) -> str:
    """The stationary probability and the spectral gap of a chain on two states."""
    a, b = np.array([0.1, 0.02, 0.3]), np.array([0.3, 0.05, 0.1])
    first, gap = b / (a + b), a + b
    mistakes = [
        ((1 - first, gap), "A state that is left more readily has less of the probability."),
        ((first, 1 - gap), "That is the second eigenvalue. The gap is 1 less it."),
        ((first, 1 / gap), "That is the relaxation time. The gap is its reciprocal."),
    ]
    hint = "Balance the two flows. The eigenvalues are 1 and one more, and add up to the trace."
    answers = [two_states(*case) for case in zip(a, b, strict=True)]
    expect_answer(
        answers, np.transpose([first, gap]), hint, [(np.transpose(s), why) for s, why in mistakes]
    )
    return "The ratio of the two rates sets the answer, and their sum how long it takes."


def exercise_2(steps_needed: Callable) -> str:
    """The length of a run that reaches a standard error."""
    cases = [(0.5, 0.5, 0.05), (0.2, 0.1, 0.02), (0.7, 0.01, 0.01)]
    p, gap, error = np.transpose(cases)
    independent = p * (1 - p) / error**2
    right = independent * (2 - gap) / gap
    mistakes = [
        (independent, "That many independent samples would do. These are correlated."),
        (independent / gap, "The sum runs over negative t too."),
        (independent * 2 / gap, "Nearly. You have counted t = 0 twice."),
        (right * error, "The variance is the square of the standard error."),
    ]
    hint = "The second eigenvalue is 1 - gap. Sum the series, and set the variance to error ** 2."
    answers = [steps_needed(*case) for case in cases]
    rounded_up = np.ceil([right - 1e-6, right + 1e-6])  # a whole number can round either way
    if not all(
        is_equal(a, low) or is_equal(a, high)
        for a, low, high in zip(answers, *rounded_up, strict=True)
    ):
        expect_answer(answers, right, hint, mistakes)
    return "The run must be as long as the relaxation time, thousands of times over."


def exercise_3(chance: float) -> str:
    """The chance that two rungs trade states."""
    mistakes = [
        (1.0, "The cold chain would get the worse state, so this is not certain. Check the sign."),
        (np.exp(-3), "That is the cold chain's loss alone. The hot one gains."),
        (-1.2, "That is the logarithm of the chance."),
    ]
    expect_answer(
        chance, np.exp(-1.2), "Multiply the differences of the betas and the scores.", mistakes
    )
    return "A trade that gives the cold chain the better state is always accepted."
