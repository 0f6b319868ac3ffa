"""Lesson 06: side by side."""

from collections.abc import Callable
from math import comb, isfinite, log
from numbers import Real
from typing import Any

import numpy as np

import idmodels as idm
from idmodels.teaching.exercises import Mistake, expect_answer


def exercise_1(undecided: Any) -> str:
    mistakes = [
        (log(5), "An entity sums over every combination of the values, so the sizes multiply."),
        (6.0, "That is exp(w). A weight is a logarithm."),
        (-log(6), "The bonus favours two entities, so the pair needs a positive weight."),
        (0.0, "That would be so in Model 3. Here each entity also sums over its values."),
    ]
    expect_answer(
        undecided, log(6), "The odds are exp(w) / V. What is V for two attributes?", mistakes
    )
    return "Two attributes that say nothing still cost each link log 6, about 1.79."


def exercise_2(factors: Callable[[int, int], Any]) -> str:
    for n, a in [(5, 0), (6, 1), (8, 3)]:
        graph = idm.pair_graph(np.zeros((n, n)), {f"a{k}": np.zeros((n, 2)) for k in range(a)})
        right = sum(graph.counts().values())
        mistakes = [
            (right - comb(n, 3), "Transitivity has a factor for each triple of mentions."),
            (right - a * n, "Each mention has an evidence factor for each attribute."),
            (right - a * comb(n, 2), "Each pair has an agreement factor for each attribute."),
        ]
        expect_answer(
            factors(n, a), right, f"With n={n} and a={a} the graph has {graph.counts()}.", mistakes
        )
    return "That is the count of the library's own graphs."


def exercise_3(w01: Any, w12: Any, w02: Any) -> str:
    weights = [w01, w12, w02]
    if not all(isinstance(w, Real) and isfinite(w) for w in weights):
        raise Mistake("Give three finite numbers.")
    if sum(w > 0 for w in weights) < 2:
        raise Mistake("Single link needs two positive weights to connect three mentions.")
    if sum(weights) >= max(weights):
        raise Mistake(
            f"Model 3 scores one entity {sum(weights):g}, and no other partition beats that. "
            "Make the negative weight outweigh the weaker link."
        )
    return "Single link follows the chain, and Model 3 lets one wrong weight break it."
