"""Lesson 09: the hybrid."""

from collections.abc import Callable
from typing import Any

import numpy as np

from idmodels.teaching.exercises import Mistake, expect_answer


def exercise_1(joins: Callable[..., Any]) -> str:
    weights, labels, none = np.array([0.5, -1.0, 1.5, 0.2]), np.array([0, 1, 0, 1]), 0.7
    psi = np.exp(weights)
    total = psi.sum() + np.exp(none)
    for entity in (0, 1):
        own = psi[labels == entity]
        mistakes = [
            (
                own.sum() / psi.sum(),
                "That is the written form. Add 'no antecedent' below the line.",
            ),
            (own.sum() / (psi.sum() + none), "`none` is a logarithm too: use np.exp(none)."),
            (own.max() / total, "That is the best antecedent. Add up all the entity's mentions."),
        ]
        hint = "Divide the entity's sum of exp(weight) by that of all the options."
        expect_answer(
            joins(entity, weights.copy(), labels.copy(), none), own.sum() / total, hint, mistakes
        )
    return "What the entities leave over is the probability of a new one."


def exercise_2(psi: Any) -> str:
    try:
        first, second, ruiz = map(float, psi)
    except (TypeError, ValueError):
        raise Mistake("Give a list of three numbers.") from None
    if not all(value > 0 for value in (first, second, ruiz)):
        raise Mistake("Each psi is an exponential, so it must be positive.")
    if ruiz <= max(first, second):
        raise Mistake("Ito has the best antecedent, and so is the best entity too. Raise Ruiz.")
    if ruiz >= first + second:
        raise Mistake("Ruiz has the best antecedent, but Ito's two together must outweigh it.")
    return "Two fair antecedents outweigh one good one."


def exercise_3(her_is_ito: Any) -> str:
    mistakes = [
        (0.1, "That is the direct choice. She can also reach Ito through 'she'."),
        (0.42, "That is the way through 'she'. Add the direct choice."),
        (0.7, "Choosing 'she' leads to Ito only when 'she' chose Ito."),
    ]
    expect_answer(
        her_is_ito, 0.52, "Add P(her chooses j) * P(j is Ito) over the three options.", mistakes
    )
    return "Ito is the likelier entity, although she is the least likely antecedent."
