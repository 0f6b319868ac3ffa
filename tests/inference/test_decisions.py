"""Decisions under a loss, against the expected loss of every partition."""

import numpy as np
import pytest

import idmodels as idm
from idmodels.inference import decisions


def compute_loss(loss, first, second):
    if loss == "binder":
        return (first.matrix() != second.matrix()).sum() / 2
    shared = (first.matrix() & second.matrix()).sum(axis=1)
    return np.log(first.matrix().sum(axis=1) * second.matrix().sum(axis=1) / shared**2).mean()


def create_posterior(seed, n=5):
    w = np.triu(np.random.default_rng(seed).normal(0.3, 1.2, (n, n)), 1)
    return idm.infer(idm.pair_graph(w + w.T), "exact")


@pytest.mark.parametrize("max_exact", [12, 0], ids=["subsets", "local search"])
@pytest.mark.parametrize("loss", ["binder", "vi"])
@pytest.mark.parametrize("seed", range(4))
def test_the_estimate_has_the_least_expected_loss(seed, loss, max_exact, monkeypatch):
    monkeypatch.setattr(decisions, "MAX_EXACT_MENTIONS", max_exact)
    posterior = create_posterior(seed)
    p = {y: np.exp(posterior.score(y) - posterior.log_z) for y in idm.partitions(5)}
    expected = {y: sum(p[truth] * compute_loss(loss, y, truth) for truth in p) for y in p}
    assert expected[posterior.estimate_partition(loss)] == pytest.approx(min(expected.values()))


@pytest.mark.parametrize("level", [0.5, 0.8, 0.99])
def test_the_interval_leaves_little_in_each_tail(level):
    posterior = create_posterior(0, 7)
    (low, high), p, tail = (
        posterior.get_entity_count_interval(level),
        posterior.entity_counts,
        (1 - level) / 2,
    )
    assert (
        p[:low].sum() <= tail < p[: low + 1].sum() and p[high + 1 :].sum() <= tail < p[high:].sum()
    )


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="loss"):
        create_posterior(0).estimate_partition("rand")
    with pytest.raises(ValueError, match="level"):
        create_posterior(0).get_entity_count_interval(95)
