"""Arithmetic on logarithms that is safe at -inf."""

from typing import Any

import numpy as np

from idmodels.graph.variables import Floats

IMPOSSIBLE = "impossible evidence: no state of the graph has a probability above zero"
NOT_FOUND = "found no feasible state: each one that it tried breaks a hard constraint"


def log_sum_exp(values: Floats, axis: Any = None) -> Floats:
    """``log(sum(exp(values)))``, at a tenth of the call overhead of scipy's."""
    top = np.nan_to_num(values.max(axis=axis, keepdims=True), neginf=0.0)
    with np.errstate(divide="ignore"):
        return np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)


def normalize(values: Floats, axis: Any = -1) -> Floats:
    """Probabilities proportional to ``exp(values)``; zeros where all of them are -inf."""
    weights = np.exp(values - np.nan_to_num(values.max(axis=axis, keepdims=True), neginf=0.0))
    return weights / np.maximum(weights.sum(axis=axis, keepdims=True), 1.0)


def sigmoid(log_odds: Floats) -> Floats:
    """The probability of these log-odds."""
    return np.exp(-np.logaddexp(0, -log_odds))


def get_max_finite(values: Floats, axis: Any = None) -> Any:
    """The largest magnitude among the finite values, or 0."""
    return np.abs(values).max(axis=axis, initial=0.0, where=np.isfinite(values))


def compute_hard_weight(mass: float) -> float:
    """A number to stand for infinity, if the finite terms of a score add up to at most `mass`."""
    return float(np.ceil(4 * mass + 2000))
