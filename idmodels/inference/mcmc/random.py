"""Every random choice that a move makes.

A chain can follow a script instead of drawing. It then records how many options each choice had
and the probability of its path, so `check_move` can enumerate the paths of the real code.
"""

from typing import NamedTuple

import numpy as np

from idmodels._kernel import ZERO, Records, jit
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.elementary import exp


class ScriptCursor:
    """The number of choices made, and the product of their probabilities."""

    position: int
    probability: float


class Script(NamedTuple):
    """The choices to make. If it is empty, they are random."""

    choices: Ints
    option_counts: Ints
    cursor: Records[ScriptCursor]


@jit
def _read_choice(script: Script, option_count: int) -> int:
    cursor = script.cursor[0]
    script.option_counts[cursor.position] = option_count
    cursor.position += 1
    return script.choices[cursor.position - 1]


@jit
def draw_uniform(script: Script, count: int) -> int:
    """Return one of 0 to ``count - 1``, with equal probabilities."""
    if len(script.choices):
        script.cursor[0].probability /= count
        return _read_choice(script, count)
    return int(np.random.random() * count)


@jit
def draw_bernoulli(script: Script, p: float) -> bool:
    """Return True with probability `p`."""
    if len(script.choices) and 0 < p < 1:
        is_true = _read_choice(script, ZERO + 2) == 0
        script.cursor[0].probability *= p if is_true else 1 - p
        return is_true
    return np.random.random() < p


@jit
def draw_categorical(script: Script, totals: Floats, start: int, stop: int) -> int:
    """Return k from `start` to ``stop - 1``, in proportion to ``totals[k + 1] - totals[k]``."""
    mass = totals[stop] - totals[start]
    if len(script.choices):
        k = start + _read_choice(script, stop - start)
        script.cursor[0].probability *= (totals[k + 1] - totals[k]) / mass
        return k
    threshold = totals[start] + np.random.random() * mass
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (middle, stop) if totals[middle] <= threshold else (start, middle)
    return start


@jit(fastmath=True)
def accumulate_softmax(scores: Floats, count: int, beta: float, totals: Floats) -> float:
    """Fill `totals` for drawing k < `count` in proportion to ``exp(beta * scores[k])``.

    Returns the log of the normalising constant.
    """
    maximum, total = scores[0], 0.0
    for k in range(count):
        maximum = np.maximum(maximum, scores[k])
    for k in range(count):
        totals[k] = exp(beta * (scores[k] - maximum))
    for k in range(count):
        totals[k], total = total, total + totals[k]
    totals[count] = total
    return beta * maximum + np.log(total)
