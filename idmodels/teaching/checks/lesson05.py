"""Lesson 05: Model 3 and partition search."""

from collections.abc import Callable
from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np

from idmodels.graph import pair_graph
from idmodels.inference import infer
from idmodels.models import puzzle
from idmodels.partition import Partition
from idmodels.teaching.exercises import Mistake, expect_answer


def exercise_1(disagreements: Callable) -> str:
    """The weight of the edges that a partition goes against."""
    w = puzzle("chain").w
    for partition in map(Partition, ([0, 1, 1, 1, 2, 2], [0, 0, 0, 1, 1, 1], [0] * 6)):
        inside = np.triu(w) * partition.matrix()
        cut, kept = (np.triu(w) - inside).clip(min=0).sum(), -inside.clip(max=0).sum()
        mistakes = [
            (cut, "Negative edges inside a group are disagreements too."),
            (kept, "Positive edges that are cut are disagreements too."),
            (cut - kept, "A negative edge counts by its size: use abs."),
            (2 * (cut + kept), "You count each pair twice. Take i < j."),
        ]
        hint = (
            "Add abs(w[i, j]) over the pairs that are positive and apart, or negative and together."
        )
        expect_answer(disagreements(w, partition), cut + kept, hint, mistakes)
    return "Score plus disagreements is the same for every partition."


def exercise_2(gain: Callable) -> str:
    """The change in score when one mention moves."""
    graph, labels = puzzle("chain").graph(3), np.array([0, 0, 1, 1, 2, 2])
    for i, to in [(2, 0), (3, 2), (0, 3), (4, 2), (5, 0)]:
        before = Partition(labels)
        change = graph.log_score(before.move([i], to)) - graph.log_score(before)
        mistakes = [
            (-change, "The sign is wrong: a gain is the new score less the old."),
            (graph.w[i, labels == to].sum(), "It also gives up its links to its old entity."),
        ]
        hint = "Add its weights to the new entity, and take away those to the old one."
        expect_answer(gain(graph.w, labels.copy(), i, to), change, hint, mistakes)
    return "One row of weights gives the same change as scoring the whole graph twice."


def exercise_3(trap: Any) -> str:
    """Weights on which greedy merging misses the optimum."""
    if not isinstance(trap, dict) or not trap.keys() <= set(permutations(range(4), 2)):
        raise Mistake("Give a dictionary whose keys are pairs of different mentions from 0 to 3.")
    w = np.zeros((4, 4))
    for (i, j), weight in trap.items():
        if not isinstance(weight, Real) or not np.isfinite(float(weight)):
            raise Mistake(f"The weight of {(i, j)} must be a finite number.")
        w[i, j] = w[j, i] = weight
    found = infer(pair_graph(w), "search", algorithm="greedy").log_score
    best = infer(pair_graph(w), "exact").log_score
    if found < best - 1e-9:
        return f"Greedy merging scores {found:g}, and the optimum is {best:g}."
    if not w.any(axis=0).all():
        raise Mistake("With three mentions greedy merging cannot fail. Use a fourth.")
    if w.min() >= 0:
        raise Mistake("With no negative weight, merging everything is best. Add some.")
    raise Mistake(
        f"Greedy merging finds the optimum, {best:g}. Make the strongest link block two others "
        "that are worth more together."
    )
