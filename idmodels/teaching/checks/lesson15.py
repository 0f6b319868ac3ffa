"""Lesson 15: generative against conditional."""

from collections.abc import Callable

import numpy as np

from idmodels.teaching.exercises import expect_answer


def exercise_1(same_person: float) -> str:
    """The posterior of two mentions that show the same value."""
    kept, changed, two = 0.825**2 / 8, 7 * 0.025**2 / 8, 1 / 64

    def compute_posterior(one: float, prior_odds: float = 1 / 2) -> float:
        return one * prior_odds / (one * prior_odds + two)

    mistakes = [
        (
            compute_posterior(kept),
            "Nearly. Both may also be wrong copies of one of the other seven values.",
        ),
        (
            compute_posterior((0.64 + 0.04 / 7) / 8),
            "A distorted copy shows the true value one time in 8.",
        ),
        (compute_posterior(kept + changed, 1), "The prior odds of one person are 1 to alpha."),
        (
            compute_posterior(8 * (kept + changed)),
            "One person's true value has the prior probability 1/8.",
        ),
    ]
    hint = "Work out P(one person, these values) and P(two people, these values), and normalise."
    expect_answer(same_person, compute_posterior(kept + changed), hint, mistakes)
    return "One field of eight values is weak evidence. It takes two or three to be sure."


def exercise_2(m_step: Callable) -> str:
    """The rate of errors that expected counts give."""
    beliefs = np.array([[0.7, 0.2, 0.1], [0.1, 0.9, 0.0], [0.6, 0.1, 0.3], [0.1, 0.1, 0.8]])
    shown = np.array([0, 1, 2, 2])
    kept = beliefs[np.arange(4), shown]
    mistakes = [
        (kept.mean(), "That is the share that was kept. The rate is the share that was changed."),
        ((1 - kept).sum(), "That is the expected count. Divide by the number of mentions."),
        (
            (beliefs.argmax(axis=1) != shown).mean(),
            "Use the whole belief, not its likeliest value.",
        ),
    ]
    hint = "A mention was changed unless its person has the value that it shows."
    expect_answer(m_step(beliefs, shown), 1 - kept.mean(), hint, mistakes)
    return "The M step is plain counting, with expected counts."


def exercise_3(each_copy: Callable) -> str:
    """What copies of a feature weigh under each way of fitting."""
    cases = [(3.0, 1), (3.0, 2), (-1.5, 5)]
    theta, k = np.transpose(cases)
    mistakes = [
        ((theta / k, theta), "The other way round: which model fits its weights together?"),
        ((theta, theta), "The conditional model needs only the sum of the weights to be theta."),
        ((theta / k, theta / k), "The generative model fits each copy with no look at the others."),
        ((theta * k, theta), "Those are the totals. Give the weight of each copy."),
    ]
    hint = "One model fits each copy alone. The other sees only the sum of their weights."
    answers = [each_copy(*case) for case in cases]
    expect_answer(
        answers, np.c_[theta, theta / k], hint, [(np.transpose(s), why) for s, why in mistakes]
    )
    return "So the generative model counts the evidence k times, and the conditional one once."
