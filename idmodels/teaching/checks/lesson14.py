"""Lesson 14: importance sampling and sequential Monte Carlo."""

from collections.abc import Callable

import numpy as np

from idmodels.teaching.exercises import Mistake, expect_answer, is_equal


def exercise_1(weight: float) -> str:
    """The weight of one guided particle."""
    right = (np.exp(2) + 1) * (np.exp(-3) + 1)
    mistakes = [
        (np.exp(2), "That is exp(score). Divide it by the chance of drawing this partition."),
        (np.exp(2) / right, "That is the chance of drawing it, q. The weight is exp(score) / q."),
        (np.log(right), "That is the logarithm of the weight."),
        ((np.exp(2) + 1) * (np.e + np.exp(-4) + 1), "Mentions 0 and 1 are now one seat, not two."),
    ]
    expect_answer(
        weight, right, "For each mention, add up exp(gain) over its seats. Multiply.", mistakes
    )
    return "It is below Z. The particles that make up for it are the rare ones."


def exercise_2(probability: Callable) -> str:
    """Self-normalised importance sampling."""
    weights, happened = np.array([1.0, 6, 2, 0.5]), np.array([True, False, True, True])
    right = weights @ happened / weights.sum()
    mistakes = [
        (happened.mean(), "That is the event's probability under q. Use the weights."),
        (weights @ happened / 4, "Divide by the sum of the weights: Z is not 1."),
        (np.log(weights) @ happened / np.log(weights).sum(), "These are logarithms of weights."),
    ]
    hint = "It is the share of the total weight that the event's particles hold."
    expect_answer(probability(np.log(weights), happened), right, hint, mistakes)
    with np.errstate(all="ignore"):
        if not is_equal(probability(np.log(weights) + 3000, happened), right):
            raise Mistake("Large weights overflow. Subtract the largest logarithm first.")
    return "Z cancels here, as it does in Metropolis-Hastings."


def exercise_3(pooled: Callable) -> str:
    """One estimate of log Z from several."""
    log_zs = np.array([3.0, 1.0, 6.5, 2.0, 2.5])
    right = np.log(np.exp(log_zs).mean())
    mistakes = [
        (log_zs.mean(), "The mean of the logarithms is too low, by Jensen's inequality."),
        (np.median(log_zs), "The median drops the rare high runs, which carry the mean."),
        (right + np.log(5), "That is the sum of the estimates. Divide by their number."),
    ]
    expect_answer(
        pooled(log_zs), right, "Take the logarithm of the mean of the estimates of Z.", mistakes
    )
    with np.errstate(all="ignore"):
        if not is_equal(pooled(log_zs + 3000), right + 3000):
            raise Mistake("Large estimates overflow. Use logsumexp.")
    return "The library pools its ten populations in this way."
