"""Simulation-based calibration (Talts and others 2018): inference should invert simulation.

A document's true parameters and partition are one draw from their posterior. So if inference is
right, the rank of any quantity's true value among the posterior's draws is uniform.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from idmodels._display import Showable
from idmodels._progress import create_progress_bar
from idmodels.graph.variables import Floats, Ints
from idmodels.inference import infer
from idmodels.inference.conditional import compute_raw_score
from idmodels.inference.options import require_integer
from idmodels.inference.partition_score import PartitionScore
from idmodels.models import Model

DRAW_COUNT = 9  # for each document, so that a rank has ten values
DISCARDED_COUNT, SAMPLES_PER_DRAW = 5, 3
FALSE_ALARM_RATE = 0.005


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationCheck(Showable):
    """The result of `check_calibration`. It is true if no quantity's ranks are far from uniform.

    Attributes
    ----------
    ranks
        For each quantity, its rank in each simulation, from 0 to 1, with ties broken at random.
    shifts
        For each quantity and simulation, how many draws are below the truth, less those above.
    """

    ranks: dict[str, Floats]
    shifts: dict[str, Floats]

    @cached_property
    def p_values(self) -> dict[str, float]:
        """For each quantity, twice the smaller of two p-values.

        One is of the Kolmogorov-Smirnov test of uniform `ranks`. The other is of a mean of 0 for
        the `shifts`, which has more power where most draws tie with the truth.
        """
        from scipy.stats import kstest, norm

        p_values = {}
        for name, shifts in self.shifts.items():
            z = abs(shifts.sum()) / max(np.linalg.norm(shifts), 1)
            least = min(kstest(self.ranks[name], "uniform").pvalue, 2 * norm.sf(z))
            p_values[name] = min(2 * float(least), 1.0)
        return p_values

    @property
    def failures(self) -> list[str]:
        """The quantities whose ranks are not uniform."""
        threshold = FALSE_ALARM_RATE / len(self.ranks)
        return [name for name, p in self.p_values.items() if p < threshold]

    @property
    def histograms(self) -> dict[str, Ints]:
        """For each quantity, how many simulations gave each rank."""
        return {name: np.histogram(r, DRAW_COUNT + 1, (0, 1))[0] for name, r in self.ranks.items()}

    def __bool__(self) -> bool:
        return not self.failures

    def __repr__(self) -> str:
        count = len(next(iter(self.ranks.values())))
        if self:
            return f"Passed: in {count} simulations, every quantity's ranks look uniform."
        return (
            f"Failed: in {count} simulations, the ranks of {', '.join(self.failures)} are not "
            "uniform. Check the normalisers and the Hastings ratios, and that the chain mixes."
        )


def check_calibration(
    model: Model,
    mention_count: int = 15,
    simulations: int = 300,
    seed: int = 0,
    simulator: Model | None = None,
    **options: Any,
) -> CalibrationCheck:
    """Simulate documents, infer each one, and test whether the truth ranks uniformly.

    Parameters
    ----------
    model
        A model of size priors and emissions.
    mention_count, simulations
        The size of each document, and their number. More simulations find smaller faults.
    seed
        The same seed gives the same result.
    simulator
        The model whose `sample_document` draws the documents. Default: `model`.
    options
        Those of the sampler, such as `moves`, `omit` or `thin`.

    Returns
    -------
    CalibrationCheck
        True if it passes, which a right model fails to do once in 200 checks. It shows its ranks.

    Examples
    --------
    >>> import idmodels as idm
    >>> radar = idm.Model(templates=[idm.chinese_restaurant(2), idm.GaussianEmission(3, 1)])
    >>> idm.check_calibration(radar, simulations=50)
    Passed: in 50 simulations, every quantity's ranks look uniform.
    """
    if not isinstance(model, Model):
        raise ValueError(f"model must be a Model, not {model!r}")
    require_integer(2, mention_count=mention_count, simulations=simulations)
    rng, rows = np.random.default_rng(seed), []
    kept = slice(-1, -1 - DRAW_COUNT * SAMPLES_PER_DRAW, -SAMPLES_PER_DRAW)
    fixed = {"samples": (DISCARDED_COUNT + DRAW_COUNT) * SAMPLES_PER_DRAW, "chains": 1}
    options = {
        "thin": 2 * mention_count + 10,
        "burn_in": 0,
        "tempering": False,
    } | options
    for _ in create_progress_bar(range(simulations), description="simulations"):
        doc = (simulator or model).sample_document(mention_count, int(rng.integers(2**31)))
        chain = infer(model.graph(doc), "mcmc", int(rng.integers(2**31)), **options, **fixed)
        labels = np.array([p.labels for p in [doc.gold, *(chain.samples or [])[kept]] if p])
        quantities = {
            name: np.append(doc.true_parameters[name], values[kept])
            for name, values in chain.parameter_samples.items()
            if name in doc.true_parameters
        }
        terms = PartitionScore(chain.graph)  # at the parameters' medians, for truth and draws alike
        scores = np.round([compute_raw_score(terms, row) for row in labels], 6)
        largest = np.array([np.bincount(row).max() for row in labels])
        summaries = {"entity count": labels.max(axis=1) + 1, "largest entity": largest}
        rows.append(quantities | summaries | {"log score": scores})
    ranks, shifts = {}, {}
    for name in rows[0]:
        signs = np.sign([row[name][0] - row[name] for row in rows])
        tied = rng.random(simulations) * (signs == 0).sum(axis=1)
        ranks[name], shifts[name] = (
            ((signs > 0).sum(axis=1) + tied) / (DRAW_COUNT + 1),
            signs.sum(axis=1),
        )
    return CalibrationCheck(ranks, shifts)
