"""Merging the equal columns of entity tables changes no score."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.special import logsumexp

import idmodels as idm
from idmodels.inference.partition_score import MIN_MERGED_WIDTH, PartitionScore

MENTION_COUNT = 5


def create_evidence(rng):
    """Return two attributes whose many values have 4 distinct columns, which both share."""
    columns = rng.integers(-2, 3, (MENTION_COUNT, 4)).astype(float)
    columns[0, 0] = -np.inf
    return {name: columns[:, rng.integers(4, size=MIN_MERGED_WIDTH)] for name in "ab"}


@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_entity_scores_equal_sums_over_all_values(seed):
    rng = np.random.default_rng(seed)
    evidence = create_evidence(rng)
    terms = PartitionScore(idm.pair_graph(np.zeros((MENTION_COUNT,) * 2), evidence))
    members = rng.random((8, MENTION_COUNT)) < 0.5
    members[:, 1] = True
    expected = [sum(logsumexp(u[row].sum(axis=0)) for u in evidence.values()) for row in members]
    assert terms.summed_entity.group_bounds[-1] <= 1 + 2 * 4
    assert terms.score_entities(members) == pytest.approx(expected)


def test_columns_that_differ_in_one_mention_stay_separate():
    evidence = {"a": np.eye(MENTION_COUNT, MIN_MERGED_WIDTH)}
    terms = PartitionScore(idm.pair_graph(np.zeros((MENTION_COUNT,) * 2), evidence))
    assert np.diff(terms.summed_entity.group_bounds).tolist() == [1, MENTION_COUNT + 1]


def test_sampler_matches_enumeration_on_a_wide_table():
    entity_score = 2 * np.log(MIN_MERGED_WIDTH)  # about what a link has to make up for
    weights = entity_score * (np.eye(MENTION_COUNT, k=1) + np.eye(MENTION_COUNT, k=-1))
    graph = idm.pair_graph(weights, create_evidence(np.random.default_rng(0)))
    exact, sampled = idm.infer(graph, "exact"), idm.infer(graph, "mcmc", samples=4000)
    assert (abs(exact.pair_probabilities - 0.5) < 0.4).any()
    assert sampled.pair_probabilities == pytest.approx(exact.pair_probabilities, abs=0.03)
    assert sampled.marginals["a[0]"] == pytest.approx(exact.marginals["a[0]"], abs=0.03)
