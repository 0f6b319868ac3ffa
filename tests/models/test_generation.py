"""Simulating from a model, checking it, and its likelihood."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import idmodels as idm
from idmodels.models.generation import draw_partition

CONCENTRATION = idm.Parameter("concentration", stats.gamma(2, scale=2))
NOISE_STD = idm.Parameter("noise_std", stats.lognorm(0.5))
RADAR = idm.Model(
    templates=[idm.chinese_restaurant(CONCENTRATION), idm.GaussianEmission(10, NOISE_STD)]
)
FIXED = idm.Model(templates=[idm.chinese_restaurant(2), idm.GaussianEmission(2, 1)])


@idm.on_partition(weight=-0.4)
def squared_count(sizes):
    return len(sizes) ** 2


@pytest.mark.parametrize(
    "priors",
    [
        [idm.chinese_restaurant(0.7)],
        [idm.PitmanYorPrior(0.5, 0.4)],
        [idm.poisson_sizes(2), idm.largest_entity(2)],
        [squared_count],
    ],
    ids=repr,
)
def test_partitions_are_drawn_with_their_probabilities(priors):
    graph, rng = (
        idm.Model(templates=priors).graph(idm.Document.from_items(range(4))),
        np.random.default_rng(0),
    )
    exact, counts = (
        idm.infer(graph, "exact"),
        Counter(idm.Partition(draw_partition(graph, rng)) for _ in range(300)),
    )
    p = {y: math.exp(exact.score(y) - exact.log_z) for y in idm.partitions(4)}
    possible = [y for y in p if p[y]]
    assert (
        stats.chisquare([counts[y] for y in possible], [300 * p[y] for y in possible]).pvalue > 1e-4
    )


def test_poisson_sizes_keep_their_mean_at_any_size():
    doc = idm.Model(templates=idm.poisson_sizes(1.5, rate=None)).sample_document(3_000)
    assert 3_000 / len(doc.gold.clusters) == pytest.approx(1.5, abs=0.05)


def test_points_have_the_noise_that_was_drawn():
    doc = RADAR.sample_document(mention_count=2_000, seed=3)
    residuals = np.vstack(
        [doc.points[[*c]] - doc.points[[*c]].mean(axis=0) for c in doc.gold.clusters]
    )
    assert residuals.std() == pytest.approx(doc.true_parameters["noise_std"], rel=0.05)
    assert RADAR.sample_document(2_000, 3).gold == doc.gold != RADAR.sample_document(2_000, 4).gold


def test_cells_are_distorted_at_their_rate():
    like = idm.Document.from_items([{"name": name} for name in "aaab"])
    model = idm.Model(templates=[idm.poisson_sizes(2, None), idm.HitMissEmission("name", 0.3)])
    doc = model.sample_document(4_000, like=like)
    cells = doc.get_cells("name")
    is_equal = [cells[c[0]] == cells[c[1]] for c in doc.gold.clusters if len(c) > 1]
    assert np.mean(is_equal) == pytest.approx(0.49 + 0.51 * (0.75**2 + 0.25**2), abs=0.04)


def test_a_template_that_cannot_draw_is_named():
    with pytest.raises(idm.UnsupportedGraphError, match="'pair'"):
        idm.Model3().sample_document(5)


@pytest.mark.slow
def test_calibration_passes_for_right_models():
    people = [idm.PitmanYorPrior(CONCENTRATION, 0.5), idm.HitMissEmission("surname", 0.05)]
    assert idm.check_calibration(RADAR) and idm.check_calibration(idm.Model(templates=people))


def test_calibration_fails_without_a_normaliser():
    def log_weight(size, concentration):
        return math.log(concentration) + math.lgamma(size)

    model = idm.Model(templates=[idm.size_prior(log_weight, "restaurant", CONCENTRATION)])
    check = idm.check_calibration(model, 8, simulations=20)
    assert not check and "concentration" in check.failures
    assert check.histograms["concentration"][0] > 10


def test_calibration_fails_with_a_wrong_hastings_ratio():
    options = {"moves": ["birth-death"], "simulations": 100, "thin": 200}
    assert idm.check_calibration(FIXED, **options)
    assert not idm.check_calibration(FIXED, omit="proposal", **options)


def compute_exact_log_p(graph, is_consistent):
    scores = {y: graph.log_score(y) for y in idm.partitions(graph.n)}
    consistent = [score for y, score in scores.items() if is_consistent(y)]
    return np.logaddexp.reduce(consistent), np.logaddexp.reduce([*scores.values()])


def test_the_likelihood_of_small_documents_is_exact():
    docs = [FIXED.sample_document(5, seed) for seed in range(3)]
    expected = sum(np.subtract(*compute_exact_log_p(FIXED.graph(d), d.gold.__eq__)) for d in docs)
    assert FIXED.compute_log_likelihood(docs) == (pytest.approx(expected), 0)
    result = idm.cross_validate(FIXED, docs, folds=3, log_likelihood=True)
    assert result.log_likelihood.value == pytest.approx(expected)


def test_the_likelihood_sums_out_unknown_labels():
    doc = FIXED.sample_document(5).with_entities([0, None, 0, 1, None])
    terms = compute_exact_log_p(
        FIXED.graph(doc), lambda y: y.together(0, 2) and not y.together(0, 3)
    )
    assert FIXED.compute_log_likelihood(doc).value == pytest.approx(np.subtract(*terms))


def test_the_likelihood_of_a_larger_document_is_within_its_error():
    doc = FIXED.sample_document(17)
    exact, estimate = FIXED.infer(doc, "exact"), FIXED.compute_log_likelihood(doc)
    assert 0 < estimate.standard_error < 0.1
    assert abs(estimate.value - exact.score(doc.gold) + exact.log_z) < 5 * estimate.standard_error


def test_the_likelihood_sums_out_a_parameter():
    noise_std = idm.Parameter("noise_std", [0.4, 1, 2])
    model = idm.Model(templates=[idm.chinese_restaurant(2), idm.GaussianEmission(2, noise_std)])
    doc = FIXED.sample_document(5, 1)
    graphs = [model.graph(doc).with_parameters({"noise_std": x}) for x in noise_std.prior_values]
    terms = np.logaddexp.reduce([compute_exact_log_p(graph, doc.gold.__eq__) for graph in graphs])
    estimate = model.compute_log_likelihood(doc)
    assert abs(estimate.value - np.subtract(*terms)) < 5 * estimate.standard_error < 0.5
