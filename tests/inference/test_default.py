"""With no engine named, the partition is a local optimum and the probabilities are right."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from truth import evidence, weights

import idmodels as idm

pytestmark = pytest.mark.filterwarnings("error::idmodels.ConvergenceWarning")
BUILDERS = [idm.pair_graph, idm.entity_graph]


def pad_weights(w, n, weight=-30.0):
    padded = np.full((n, n), weight)
    padded[: len(w), : len(w)] = w
    return padded


def create_cycle(length, weight):
    """Return weights whose two modes pair each mention with one or the other of its neighbors."""
    is_adjacent = np.roll(np.eye(length, dtype=bool), 1, axis=0)
    return np.where(is_adjacent | is_adjacent.T, weight, -30.0)


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.parametrize("method", [None, "mcmc"])
@pytest.mark.parametrize("length, weight, n", [(4, 8, 25), (4, 14, 60), (6, 12, 25)])
def test_two_modes_among_unrelated_mentions(build, method, length, weight, n):
    graph = build(pad_weights(create_cycle(length, weight), n), {"a": np.zeros((n, 2))})
    posterior = idm.infer(graph, method)
    assert posterior.diagnostics["converged"]
    assert posterior.pair_probabilities[0, 1] == pytest.approx(0.5, abs=0.08 if method else 0.002)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from(BUILDERS), st.sampled_from([25, 1000]))
def test_unrelated_mentions_change_nothing(seed, build, n):
    w, u = np.round(weights(6, seed)) * 6, evidence(n, seed)
    exact = idm.infer(build(w, {"gender": u["gender"][:6]}), "exact")
    posterior = idm.infer(build(pad_weights(w, n), u))
    np.testing.assert_allclose(
        posterior.pair_probabilities[:6, :6], exact.pair_probabilities, atol=1e-6
    )
    assert posterior.marginals["same[0,9]"][1] < 1e-6
    assert exact.score(posterior.partition.restrict(range(6))) == pytest.approx(exact.log_score)


def test_an_entity_term_can_outweigh_a_very_negative_pair():
    graph = idm.entity_graph(np.full((16, 16), -30.0), bias=-30)
    expected = idm.infer(graph, "exact").pair_probabilities
    np.testing.assert_allclose(idm.infer(graph).pair_probabilities, expected, atol=0.05)


def list_neighbors(partition):
    """Yield every move of one mention, merge of two entities and split of a small one."""
    for cluster in partition.clusters:
        for block in [cluster, *((i,) for i in cluster)]:
            for label in [None, *range(len(partition.clusters))]:
                yield partition.move(block, label)
        for size in range(2, len(cluster) // 2 + 1 if len(cluster) < 10 else 0):
            yield from map(partition.move, combinations(cluster, size))


def assert_local_optimum(posterior):
    scores = [*map(posterior.score, set(list_neighbors(posterior.partition)))]
    assert max(scores) <= posterior.log_score + 1e-6


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from(BUILDERS), st.booleans(), st.integers(5, 36))
def test_no_move_merge_or_split_improves_the_partition(seed, build, has_attributes, n):
    u = evidence(n, seed, a=2, b=3) if has_attributes else {}
    assert_local_optimum(idm.infer(build(weights(n, seed, 2, -0.3), u)))


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent"])
def test_on_text_the_partition_is_a_local_optimum_and_agrees_with_the_probabilities(key):
    text = " ".join(story.text for story in idm.stories()[1:4])
    model, doc = idm.models.MODELS[key].pretrained(), idm.Document.from_text(text)
    posterior = model.infer(doc)
    assert posterior.graph.n > 40 and posterior.method == model.method
    assert posterior.diagnostics["probabilities"] == "Metropolis-Hastings"
    assert posterior.partition == model.predict(doc)
    assert np.abs(posterior.pair_probabilities - posterior.partition.matrix()).max() < 0.98
    assert_local_optimum(posterior)


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent"])
def test_sampled_probabilities_on_text_are_near_the_exact_ones(key):
    graph = idm.models.MODELS[key].pretrained().graph(idm.stories()[2].select(range(16)))
    posterior, exact = idm.infer(graph), idm.infer(graph, "exact")
    assert posterior.estimator.method == "mcmc"
    np.testing.assert_allclose(posterior.pair_probabilities, exact.pair_probabilities, atol=0.05)


@pytest.mark.slow
def test_model_2_on_ninety_mentions_is_near_a_long_run(public_data):
    graph = idm.Model2.pretrained().graph(idm.fetch_litbank()[1].select(range(90)))
    longer = idm.infer(graph, "mcmc", seed=1, samples=12_000)
    np.testing.assert_allclose(
        idm.infer(graph).pair_probabilities, longer.pair_probabilities, atol=0.1
    )


@pytest.mark.parametrize("cls", [idm.Model1, idm.AntecedentModel])
def test_a_heavy_pair_joins_the_two_ends_of_a_document(public_data, cls):
    (doc,) = (doc for doc in idm.fetch_gum() if doc.name == "GUM_academic_games")
    first, *_, last = (m.index for m in doc.mentions if m.kind == "proper")
    joins_ends = idm.on_pairs(name="ends", weight=50)(
        lambda a, b: (a.index, b.index) == (first, last)
    )
    assert cls.pretrained().with_template(joins_ends).predict(doc).together(first, last)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_six_gaussians_score_at_least_their_true_partition(seed):
    rng, truth = np.random.default_rng(seed), np.arange(150) % 6
    points = rng.normal(0, 10, (6, 2))[truth] + rng.normal(size=(150, 2))

    @idm.on_entities(weight=1, learn=False)
    def log_marginal(entity):
        x = points[[mention.index for mention in entity.mentions]]
        precision = len(x) + 1 / 100
        return (
            (x.sum(axis=0) ** 2).sum() / (2 * precision)
            - np.log(100 * precision)
            - (x**2).sum() / 2
        )

    model = idm.Model(templates=[log_marginal, idm.chinese_restaurant(1)])
    doc = idm.Document.from_markup(" ".join(f"[p{i}]" for i in range(150)))
    posterior = model.best(doc)
    assert posterior.partition == model.predict(doc)
    assert posterior.log_score >= posterior.score(truth) - 1e-6


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_result_says_what_ran_and_a_trace_changes_nothing(number):
    graph = idm.puzzle("surname").graph(number)
    plain, traced = idm.infer(graph), idm.infer(graph, trace=True)
    assert plain.method == {1: "mcmc", 2: "bp", 3: "search"}[number]
    assert plain.diagnostics["probabilities"] == "exact inference (subsets)"
    assert plain.log_z == traced.log_z == idm.infer(graph, "exact").log_z
    assert plain.partition == traced.partition and len(traced.trace)


def test_probabilities_that_did_not_converge_warn_when_they_are_read():
    posterior = idm.infer(idm.entity_graph(weights(60, 0, 3)), budget=1000)
    assert len(posterior.partition) == 60
    with pytest.warns(idm.ConvergenceWarning, match="budget"):
        assert not posterior.diagnostics["converged"]


@pytest.mark.slow
def test_the_probabilities_come_from_the_mode_of_the_default_partition(public_data):
    """The default chains must score as well as chains that all start in the best mode."""
    posterior = idm.Model2.pretrained().infer(idm.read(public_data / "litbank")[67])
    assert posterior.diagnostics["converged"]
    reference = idm.infer(
        posterior.graph, "mcmc", init=posterior.partition, samples=800, tempering=False
    )
    assert posterior.estimator.scores.mean() > reference.scores.mean() - 10
