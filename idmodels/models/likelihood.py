"""The probability that a model gives to documents' true partitions."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from idmodels.graph import FactorGraph, InfeasibleError
from idmodels.inference import Posterior, infer, select_estimator
from idmodels.inference.logspace import log_sum_exp, normalize
from idmodels.learning.examples import clamp_labels
from idmodels.partition import Partition

MAX_SMALL_MENTIONS = 12
DRAW_COUNTS = (16, 400)  # of parameters to average over, in a large graph and in a small one


class LogLikelihood(NamedTuple):
    """A log-probability, and its Monte Carlo standard error, which is 0 if it is exact."""

    value: float
    standard_error: float


def add_log_likelihoods(terms: Iterable[LogLikelihood]) -> LogLikelihood:
    """Return the sum of independent estimates."""
    values, errors = np.reshape([*terms], (-1, 2)).T
    return LogLikelihood(float(values.sum()), float(np.linalg.norm(errors)))


def compute_log_likelihood(
    graph: FactorGraph, gold: Partition, seed: int, **options: Any
) -> LogLikelihood:
    """Return ``log P(gold)`` under `graph`, with unknown labels and any parameters summed out.

    `options` are those of sequential Monte Carlo.
    """
    if graph.parameters:
        return _average_parameters(graph, gold, seed)
    if gold.unknown:
        try:
            numerator = _estimate_log_z(clamp_labels(graph, gold), seed, options)
        except InfeasibleError:
            numerator = LogLikelihood(-np.inf, 0.0)
    else:
        numerator = LogLikelihood(Posterior(graph).score(gold), 0.0)
    log_z, error = _estimate_log_z(graph, seed, options)
    return add_log_likelihoods([numerator, LogLikelihood(-log_z, error)])


def _estimate_log_z(graph: FactorGraph, seed: int, options: Any) -> LogLikelihood:
    """Exactly where that is fast, and otherwise by sequential Monte Carlo."""
    log_z = select_estimator(Posterior(graph, seed)).log_z
    if log_z is not None:
        return LogLikelihood(log_z, 0.0)
    particles = infer(graph, "smc", seed, **options)
    assert particles.log_z is not None
    return LogLikelihood(particles.log_z, particles.diagnostics["log_z_error"])


def _average_parameters(graph: FactorGraph, gold: Partition, seed: int) -> LogLikelihood:
    """P(gold | x) is the mean of P(gold | x, parameters) over their posterior given x alone."""
    samples = infer(graph, seed=seed).parameter_samples
    count = DRAW_COUNTS[graph.n <= MAX_SMALL_MENTIONS]
    rows = np.linspace(0, len(next(iter(samples.values()))) - 1, count).astype(int)
    graphs = (
        graph.with_parameters({name: samples[name][k].item() for name in samples}) for k in rows
    )
    values = np.array(
        [
            compute_log_likelihood(g, gold, seed + k, particles=500, runs=2)[0]
            for k, g in enumerate(graphs)
        ]
    )
    error = normalize(values).std(ddof=1) * np.sqrt(count)
    return LogLikelihood(float(log_sum_exp(values) - np.log(count)), float(error))
