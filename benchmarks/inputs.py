"""Random graphs that both sides of a benchmark are given."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def ambiguous(n: int, seed: int = 0) -> NDArray[np.float64]:
    """Symmetric weights from N(0, 1)."""
    upper = np.triu(np.random.default_rng(seed).normal(size=(n, n)), 1)
    return upper + upper.T


def planted(n: int, sigma: float, seed: int = 0) -> NDArray[np.float64]:
    """Entities of about ten mentions: weights of +1 inside and -1 between, plus Gaussian noise."""
    entity = np.random.default_rng([seed, 1]).integers(max(n // 10, 2), size=n)
    return np.where(entity[:, None] == entity, 1.0, -1.0) - np.eye(n) + sigma * ambiguous(n, seed)


def planted_sparse(n: int, sigma: float, seed: int = 0) -> sparse.csr_array:
    """The same with few edges: each mention draws four partners in its entity and two anywhere."""
    rng = np.random.default_rng(seed)
    entity, first = np.arange(n) // 10, np.repeat(np.arange(n), 6)
    inside = entity[:, None] * 10 + rng.integers(10, size=(n, 4))
    second = np.hstack([inside, rng.integers(n, size=(n, 2))]).ravel()
    first, second = np.unique(np.sort([first, second], axis=0)[:, first != second], axis=1)
    weights = np.where(entity[first] == entity[second], 1, -1) + rng.normal(0, sigma, len(first))
    shuffled = rng.permutation(n).astype(np.int32)
    upper = sparse.csr_array((weights, (shuffled[first], shuffled[second])), (n, n))
    return upper + upper.T


def evidence(n: int, values: int, seed: int = 0) -> NDArray[np.float64]:
    """Each mention's log-evidence for each value of an attribute, from N(0, 1)."""
    return np.random.default_rng([seed, 2]).normal(size=(n, values))
