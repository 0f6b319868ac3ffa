"""Messages from the transitivity factors, by one formula.

A triangle allows 000, 100, 010, 001 and 111. If two of its pair nodes send the odds a and b,
the third is "together" with weight 1 + ab and "apart" with weight 1 + a + b. So it receives

    (1 + a * b) / (1 + a + b).
"""

from typing import Any

import numpy as np

from idmodels._kernel import INLINE_OPTIONS, jit
from idmodels.graph.variables import Floats
from idmodels.inference.bp.binary import BinaryTables
from idmodels.inference.elementary import log

ONE = np.float32(1)  # an integer would make single precision double


def message(a: Any, b: Any) -> Any:
    """The odds that a triangle sends to one side, given those that the other two sent."""
    return (ONE + a * b) / (ONE + a + b)


_compute_message = jit(**INLINE_OPTIONS)(message)


@jit(cache=True, allocates=True)
def factor_to_variable(odds: Floats) -> Floats:
    """Return the log-odds that each triangle sends to each side."""
    outgoing = np.empty_like(odds)
    for side in range(3):
        a, b, out = odds[side - 1], odds[side - 2], outgoing[side]
        for t in range(len(out)):
            out[t] = log(_compute_message(a[t], b[t]))
    return outgoing


class Triangles(BinaryTables):
    """Transitivity factors, and the log-odds that they last sent."""

    def factor_to_variable(self, odds: Floats) -> Floats:
        return factor_to_variable(odds)
