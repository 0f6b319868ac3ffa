"""The rank-normalised convergence diagnostics of Vehtari and others (2021).

Each function takes ``draws[chain, sample, quantity]``.
"""

import numpy as np
from scipy.special import ndtri

from idmodels.graph.variables import Floats


def compute_r_hat(draws: Floats) -> Floats:
    """Split R-hat, the worse of bulk and tail: near 1 when all half chains have one distribution.

    It is infinite if each is constant, and they differ.
    """
    halves = _split_chains(draws)
    folded = np.abs(halves - np.median(halves, axis=(0, 1)))
    return np.maximum(*(_compute_ratio(_normalize_ranks(values)) for values in (halves, folded)))


def compute_effective_samples(draws: Floats) -> Floats:
    """The effective sample size, by Geyer's initial monotone sequence."""
    halves = _normalize_ranks(_split_chains(draws))
    chains, length, _ = halves.shape
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length, axis=1)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2, axis=1)[:, :length].mean(axis=0) / length
    within, overall = _compute_variances(halves)
    correlation = 1 - (within - covariance) / np.maximum(overall, 1e-300)
    correlation[0] = 1
    pairs = correlation[: length - 1 : 2] + correlation[1::2]
    time = 2 * np.minimum.accumulate(pairs).clip(min=0).sum(axis=0) - 1
    time = time.clip(min=1 / np.log10(chains * length))
    return chains * length / np.where(overall > 1e-20, time, 1)


def _split_chains(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, draws.shape[1] - half :]]).astype(float)


def _normalize_ranks(halves: Floats) -> Floats:
    """Each draw replaced by the normal quantile of its rank. Ties share their mean rank."""
    scores = np.empty(halves.shape)
    for q in range(halves.shape[-1]):
        values = np.sort(halves[..., q], axis=None)
        first = np.flatnonzero(np.append(True, np.diff(values) > 0))
        where, counts = (
            values[first].searchsorted(halves[..., q]),
            np.diff(first, append=len(values)),
        )
        ranks = counts.cumsum() - (counts - 1) / 2
        scores[..., q] = ndtri((ranks - 3 / 8) / (where.size + 1 / 4))[where]
    return scores


def _compute_variances(halves: Floats) -> tuple[Floats, Floats]:
    """The variance within a half chain, and the estimate of the posterior's that adds between."""
    length, within = halves.shape[1], halves.var(axis=1, ddof=1).mean(axis=0)
    return within, within * (1 - 1 / length) + halves.mean(axis=1).var(axis=0, ddof=1)


def _compute_ratio(halves: Floats) -> Floats:
    within, overall = _compute_variances(halves)
    ratio = np.where(within > 1e-20, overall / np.maximum(within, 1e-20), np.inf)
    return np.sqrt(np.where(overall > 1e-20, ratio, 1))
