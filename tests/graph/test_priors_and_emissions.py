"""The shipped priors and emissions against their definitions, written out independently."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

import idmodels as idm

POINTS = np.array([[0.1, 0.3], [0.9, -0.4], [2.5, 2.0], [1.7, 0.8], [-1.0, 0.2]])
CELLS = ["Hale", "Hale", "Dove", None, "Hale"]


def compute_seating_probability(partition, concentration, discount):
    probability, sizes = 1.0, Counter()
    for count, label in enumerate(partition.labels):
        weight = (
            sizes[label] - discount if label in sizes else concentration + discount * len(sizes)
        )
        probability *= weight / (concentration + count)
        sizes[label] += 1
    return probability


def compute_point_density(points, prior_std, noise_std):
    covariance = prior_std**2 + noise_std**2 * np.eye(len(points))
    return stats.multivariate_normal(np.zeros(len(points)), covariance).logpdf(points.T).sum()


def compute_cell_probability(cells, distortion):
    frequencies = {"Hale": 0.75, "Dove": 0.25}
    return sum(
        p
        * math.prod(
            (1 - distortion) * (c == truth) + distortion * frequencies[c] for c in cells if c
        )
        for truth, p in frequencies.items()
    )


def get_scores(templates, doc):
    """Return each partition's score, after checking that the engines' equals the graph's."""
    graph = idm.Model(templates=templates).graph(doc)
    scores = {y: graph.log_score(y) for y in idm.partitions(graph.n)}
    compiled = [*map(idm.Posterior(graph).score, scores)]
    assert compiled == pytest.approx([*scores.values()], abs=1e-6)
    return scores


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.floats(0.01, 500), st.sampled_from([0, 1e-9, 1e-4, 0.3, 0.95]))
def test_pitman_yor_is_the_probability_of_seating_the_mentions(concentration, discount):
    priors = [idm.PitmanYorPrior(concentration, discount)]
    for prior in priors + [idm.chinese_restaurant(concentration)] * (not discount):
        for y, score in get_scores([prior], idm.Document.from_items(POINTS)).items():
            expected = compute_seating_probability(y, concentration, discount)
            assert math.exp(score) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("mean", "rate"), [(1.01, 1.0), (2.5, 1.0), (3.0, 7.0), (1.5, None)])
def test_poisson_sizes_is_its_documented_weight_normalised(mean, rate):
    scores = get_scores([idm.poisson_sizes(mean, rate)], idm.Document.from_items(POINTS))
    weights = [
        math.prod(
            (rate or 5 / mean) * math.factorial(len(c)) * stats.poisson.pmf(len(c) - 1, mean - 1)
            for c in y.clusters
        )
        for y in scores
    ]
    assert np.exp([*scores.values()]) == pytest.approx(np.divide(weights, sum(weights)))


def test_a_gaussian_emission_is_a_joint_normal_density():
    scores = get_scores([idm.GaussianEmission(3, 0.7)], idm.Document.from_items(POINTS))
    for y, score in scores.items():
        expected = sum(compute_point_density(POINTS[[*c]], 3, 0.7) for c in y.clusters)
        assert score == pytest.approx(expected)


def test_far_coordinates_lose_no_precision():
    model = idm.Model(templates=[idm.GaussianEmission(1e9, 1e-2)])
    near, far = (model.infer(idm.Document.from_items(POINTS / 10 + x)) for x in (0, 1e7))
    assert far.pair_probabilities == pytest.approx(near.pair_probabilities, abs=1e-4)


@pytest.mark.parametrize("distortion", [0, 0.05, 0.6, 1])
def test_a_hit_miss_emission_sums_over_the_true_value(distortion):
    doc = idm.Document.from_items([{"surname": cell} for cell in CELLS])
    for y, score in get_scores([idm.HitMissEmission("surname", distortion)], doc).items():
        cells = ([CELLS[i] for i in cluster] for cluster in y.clusters)
        expected = math.prod(compute_cell_probability(own, distortion) for own in cells)
        assert math.exp(score) == pytest.approx(expected, abs=1e-12)


@idm.on_partition(2.0, weight=-0.5)
def squared_count(sizes, scale):
    return len(sizes) ** 2 / scale + sizes[0]


def create_mixed_graph():
    rows = [{"x": x, "y": y, "surname": c} for (x, y), c in zip(POINTS, CELLS, strict=True)]
    emissions = [idm.GaussianEmission(2, 1, ["x", "y"]), idm.HitMissEmission("surname", 0.3)]
    model = idm.Model(templates=[idm.PitmanYorPrior(1, 0.4), squared_count, *emissions])
    return model.graph(idm.Document.from_items(rows))


@pytest.mark.parametrize("method", ["exact", "mcmc", "smc", "search"])
def test_every_engine_on_partitions_honours_them(method):
    graph = create_mixed_graph()
    scores = {y: graph.log_score(y) for y in idm.partitions(graph.n)}
    p = np.exp([*scores.values()]) / np.exp([*scores.values()]).sum()
    posterior = idm.infer(graph, method)
    assert posterior.partition == max(scores, key=scores.get)
    if method != "search":
        expected = np.tensordot(p, [y.matrix() for y in scores], 1)
        assert posterior.pair_probabilities == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("move", ["gibbs", "block-gibbs", "birth-death", "split-merge"])
def test_each_move_keeps_their_posterior(move):
    assert idm.check_move(move, create_mixed_graph())


def test_gibbs_among_similar_records_keeps_the_posterior(monkeypatch):
    monkeypatch.setattr("idmodels.inference.mcmc.target.MAX_SCANNED_RECORDS", 0)
    monkeypatch.setattr("idmodels.inference.emission_score.NEIGHBOR_COUNT", 1)
    doc = idm.Document.from_items([{"surname": cell} for cell in CELLS])
    check = idm.check_move(
        "gibbs", idm.Model(templates=idm.HitMissEmission("surname", 0.3)).graph(doc)
    )
    assert check and check.connected


def test_an_item_reaches_a_template_as_it_was_given():
    items = [object() for _ in range(4)]
    doc = idm.Document.from_items(items, labels="aabb").select([1, 3])
    assert [mention.item for mention in doc.mentions] == items[1::2]
    assert doc.gold == idm.Partition([0, 1]) and doc.points is None


@pytest.mark.parametrize(
    ("create", "message"),
    [
        (lambda: idm.chinese_restaurant(stats.gamma(1)), "idm.Parameter"),
        (lambda: idm.chinese_restaurant(idm.Parameter("a", stats.norm())), "prior of 'a'"),
        (lambda: idm.chinese_restaurant(idm.Parameter("a", stats.poisson(3))), "prior of 'a'"),
        (lambda: idm.PitmanYorPrior(1, idm.Parameter("d", [0, 1])), "discount"),
        (lambda: idm.GaussianEmission(1, 0), "noise_std"),
        (lambda: idm.Parameter("a", stats.gamma), "frozen"),
        (lambda: idm.Parameter("a", []), "list of numbers"),
        (lambda: idm.Model(templates=idm.GaussianEmission(1, 1)).graph(idm.story()), "from_items"),
        (
            lambda: idm.Model(templates=idm.GaussianEmission(1, 1)).graph(
                idm.Document.from_items([[0, 1], [np.nan, 2]])
            ),
            "column 'x' of row 1",
        ),
        (
            lambda: idm.Model(templates=idm.HitMissEmission("name", 0.1)).graph(
                idm.Document.from_items([{"names": "Ann"}])
            ),
            "column",
        ),
    ],
)
def test_bad_input_is_refused_by_name(create, message):
    with pytest.raises(ValueError, match=message):
        create()
