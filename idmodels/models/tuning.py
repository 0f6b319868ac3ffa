"""One tuning procedure for every system: a threshold on the log-odds of a link."""

import copy
from collections.abc import Sequence
from statistics import median_high

from idmodels.corpus import Document
from idmodels.metrics import Scores, score
from idmodels.models.inputs import ANTECEDENT
from idmodels.models.system import System

THRESHOLDS = (0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0)  # each with both signs
TOLERANCE = 0.005  # a smaller difference in F1 is noise: it neither ends a scan nor displaces 0
MIN_SCAN = 0.5  # from this magnitude on, a scan also ends if it does worse than 0
INNER_FOLDS = 3


def apply_threshold(system: System, threshold: float) -> System:
    """Return a copy of a fitted `system` with `threshold` subtracted from each link's log-odds."""
    other, biases = copy.copy(system), ("bias", ANTECEDENT + "bias", "table: bias")
    other.weights_ = {name: x - threshold * (name in biases) for name, x in system.weights_.items()}
    return other


def select_threshold(
    system: System,
    docs: Sequence[Document],
    metric: str,
    fold_count: int = INNER_FOLDS,
    grid: Sequence[float] = (),
) -> float:
    """Return the threshold with the best F1 under `metric`; of several, the median.

    It tries all of `grid`. With none, it scans outward from 0 until the F1 falls.

    `docs` are split into `INNER_FOLDS` folds. Each of the first `fold_count` is predicted by a copy
    of `system` that is fitted on the others. Too few documents are predicted by a fit on all.
    """
    docs, cases = [doc for doc in docs if len(doc.mentions) > 1], []
    for fold in range(fold_count if len(docs) >= INNER_FOLDS else 1):
        validation = docs[fold::INNER_FOLDS] if len(docs) >= INNER_FOLDS else docs
        training = [doc for doc in docs if doc not in validation] or docs
        cases.append((copy.copy(system).fit(training), validation))

    def compute_f1(threshold: float) -> float:
        total = Scores()
        for fitted, validation in cases:
            predict = apply_threshold(fitted, threshold).predict
            total += sum(score(doc.gold or (), predict(doc)) for doc in validation)
        return total[metric].f1

    f1 = {threshold: compute_f1(threshold) for threshold in grid or [0.0]}
    for sign in () if grid else (1, -1):
        for threshold in (sign * magnitude for magnitude in THRESHOLDS):
            f1[threshold] = compute_f1(threshold)
            is_futile = abs(threshold) >= MIN_SCAN and f1[threshold] < f1[0.0]
            if is_futile or f1[threshold] < max(f1.values()) - TOLERANCE:
                break
    best = median_high(threshold for threshold in f1 if f1[threshold] == max(f1.values()))
    return best if grid or f1[best] > f1[0.0] + TOLERANCE else 0.0
