"""Confidence intervals, by resampling documents with replacement."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idmodels.metrics import Scores


class Interval(NamedTuple):
    """An estimate, with the ends of its 95% interval."""

    value: float
    low: float
    high: float


def paired_bootstrap(
    system: Sequence[Scores],
    baseline: Sequence[Scores] | None = None,
    metric: str = "muc",
    samples: int = 2000,
    seed: int = 0,
) -> Interval:
    """A system's F1 less a baseline's, with both scored on the same draws of documents.

    Parameters
    ----------
    system, baseline
        The scores of each document. With no baseline, the interval is that of the F1 itself.

    Examples
    --------
    >>> from idmodels import score
    >>> right, wrong = score([[1, 2]], [[1, 2]]), score([[1, 2]], [[1], [2]])
    >>> paired_bootstrap([right, right], [wrong, wrong])
    Interval(value=1.0, low=1.0, high=1.0)
    """
    count = len(system)
    if not count or (baseline is not None and len(baseline) != count):
        raise ValueError("the bootstrap needs scores for the same one or more documents")
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), samples)
    multiplicity = np.vstack(
        [np.ones(count), draws]
    )  # how often each document counts; first, once each

    def compute_f1(documents: Sequence[Scores]) -> np.ndarray:
        totals = np.tensordot(multiplicity, [scores.counts for scores in documents], 1)
        return np.array([Scores(counts)[metric].f1 for counts in totals])

    values = compute_f1(system) - (0 if baseline is None else compute_f1(baseline))
    return Interval(float(values[0]), *np.quantile(values[1:], [0.025, 0.975]).tolist())
