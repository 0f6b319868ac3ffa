"""Calibration: predicted pair probabilities against the observed frequency of coreference."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from idmodels.graph.variables import Floats
from idmodels.partition import Partition, list_known

if TYPE_CHECKING:
    import pandas as pd

BINS = 10
CONFIDENT = 0.99


@dataclass(frozen=True, eq=False)
class Calibration:
    """Pair probabilities against the truth. Adding two pools their pairs.

    Attributes
    ----------
    sums
        For each tenth of the probability scale: how many pairs, their summed probability,
        how many corefer, and their summed squared error.
    extremes
        How many pairs were given `CONFIDENT` or more, how many of those corefer, and how many that
        corefer were given less than ``1 - CONFIDENT``.

    Examples
    --------
    >>> Calibration.from_probabilities(Partition([0, 0]), np.array([[1, 0.5], [0.5, 1]])).brier
    0.25
    """

    sums: Floats = field(default_factory=lambda: np.zeros((BINS, 4)))
    extremes: Floats = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def from_probabilities(cls, gold: Partition, probabilities: Floats) -> "Calibration":
        """From a true partition and the n by n probabilities that two mentions corefer."""
        known = np.array(list_known(gold), dtype=np.int64)
        upper = tuple(known[ends] for ends in np.triu_indices(len(known), 1))
        p, truth = probabilities[upper], gold.matrix()[upper]
        bin_index = np.minimum(p * BINS, BINS - 1).astype(int)
        columns = [np.ones(len(p)), p, truth, (p - truth) ** 2]
        sums = np.column_stack([np.bincount(bin_index, column, BINS) for column in columns])
        return cls(
            sums,
            np.sum([p >= CONFIDENT, (p >= CONFIDENT) * truth, (p < 1 - CONFIDENT) * truth], axis=1),
        )

    @property
    def sure_and_right(self) -> float:
        """Of the pairs that were given 0.99 or more, the share that corefer."""
        return float(self.extremes[1] / self.extremes[0]) if self.extremes[0] else np.nan

    @property
    def ruled_out(self) -> float:
        """Of the pairs that corefer, the share that were given less than 0.01."""
        return float(self.extremes[2] / max(self.sums[:, 2].sum(), 1))

    @property
    def brier(self) -> float:
        """The mean squared error of the probabilities, over all pairs."""
        pairs, _, _, error = self.sums.sum(axis=0)
        return float(error / max(pairs, 1))

    def table(self) -> "pd.DataFrame":
        """For each tenth that has pairs, their mean probability and the share that corefer."""
        import pandas as pd

        pairs, p, truth, _ = self.sums[self.sums[:, 0] > 0].T
        columns = {"pairs": pairs.astype(int), "predicted": p / pairs, "observed": truth / pairs}
        return pd.DataFrame(columns)

    def __add__(self, other: "Calibration") -> "Calibration":
        return Calibration(self.sums + other.sums, self.extremes + other.extremes)
