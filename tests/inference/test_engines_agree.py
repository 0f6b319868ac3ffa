"""The graph is the model: every engine's answer is the one that the factors add up to."""

from functools import cache

import numpy as np
import pytest
from truth import Truth, evidence, score_by_formula, weights, zoo

import idmodels as idm

GRAPHS = zoo()
each_graph = pytest.mark.parametrize("name", GRAPHS)


@cache
def truth(name):
    return Truth(GRAPHS[name])


def attribute_nodes(graph):
    return graph.nodes[len(graph.nodes.pairs) :]


@each_graph
@pytest.mark.parametrize("enumerate", [False, True])
def test_exact(name, enumerate):
    graph, true = GRAPHS[name], truth(name)
    posterior = idm.infer(graph, "exact", enumerate=enumerate)
    assert posterior.log_z == pytest.approx(true.log_z)
    assert posterior.partition == true.best
    assert posterior.log_score == pytest.approx(true.log_score)
    np.testing.assert_allclose(posterior.pair_probabilities, true.pairs, atol=1e-9)
    assert posterior.marginals["same[1,3]"][1] == pytest.approx(true.pairs[1, 3])
    for variable in attribute_nodes(graph):
        np.testing.assert_allclose(
            posterior.marginals[variable.name], true.marginal(variable), atol=1e-9
        )
    assert graph.log_score(posterior.state) == pytest.approx(true.best_joint)
    two = sum(p for partition, p in true.partitions.items() if len(partition.clusters) == 2)
    assert posterior.entity_counts[2] == pytest.approx(two)
    assert posterior.probability(lambda p: len(p.clusters) == 2) == pytest.approx(two)
    assert posterior.top(1)[0] == (true.best, pytest.approx(true.partitions[true.best]))
    drawn = np.mean([sample.matrix() for sample in posterior.samples], axis=0)
    np.testing.assert_allclose(drawn, true.pairs, atol=0.05)


@each_graph
def test_sampling(name):
    graph, true = GRAPHS[name], truth(name)
    posterior = idm.infer(graph, "mcmc")
    np.testing.assert_allclose(posterior.pair_probabilities, true.pairs, atol=0.03)
    for variable in attribute_nodes(graph):
        np.testing.assert_allclose(
            posterior.marginals[variable.name], true.marginal(variable), atol=0.03
        )
    assert posterior.partition == true.best
    assert posterior.log_score == pytest.approx(true.log_score)
    assert graph.log_score(posterior.state) == pytest.approx(true.best_joint)
    assert posterior.diagnostics["converged"]


@each_graph
def test_search(name):
    posterior = idm.infer(GRAPHS[name], "search")
    assert posterior.partition == truth(name).best
    assert posterior.log_score == pytest.approx(truth(name).log_score)


@each_graph
def test_every_partition_gets_the_score_of_its_factors(name):
    posterior, true = idm.infer(GRAPHS[name], "search"), truth(name)
    for partition, p in true.partitions.items():
        assert np.exp(posterior.score(partition) - true.log_z) == pytest.approx(p, abs=1e-12)


@each_graph
def test_a_proposals_score_change_is_the_change_in_the_factors(name):
    graph = GRAPHS[name]

    def score(snapshot):
        partition, state = snapshot.partition, {}
        for attribute in graph.nodes.attributes:
            values = snapshot.values[attribute.name]
            state |= graph.state(
                partition, **{attribute.name: [values[c[0]] for c in partition.clusters]}
            )
            state |= {f"{attribute.name}[{i}]": values[i] for i in attribute.carriers}
        return graph.log_score(graph.state(partition) | state)

    trace = idm.infer(graph, "mcmc", trace=80, samples=100).trace
    steps = [step for step in trace if score(step.before) > -np.inf]
    assert {step.accepted for step in steps} == {True, False}
    for step in steps:
        assert step.score_change == pytest.approx(
            score(step.proposed) - score(step.before), abs=1e-7
        )


@each_graph
@pytest.mark.parametrize("options", [{"method": "ilp"}, {"method": "search", "algorithm": "pivot"}])
def test_an_engine_honours_each_template_or_refuses_it_by_name(name, options):
    graph = GRAPHS[name]
    if name == "model 3":
        assert np.isfinite(idm.infer(graph, **options).log_score)
        return
    other = next(t.name for t in graph.templates if t.kind not in ("pair", "transitivity"))
    with pytest.raises(ValueError, match=other):
        idm.infer(graph, **options)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sizes", [{}, {"gender": 2, "title": 3}])
def test_the_models_are_one_distribution_on_the_same_terms(seed, sizes):
    w, u = weights(6, seed), evidence(6, seed, **sizes) if sizes else {}
    scores = score_by_formula(w, u)
    for graph in (idm.pair_graph(w, u), idm.entity_graph(w, u)):
        posterior = idm.infer(graph, "exact")
        for partition, p in posterior.top(203):
            assert np.log(p) + posterior.log_z == pytest.approx(scores[partition])
        assert posterior.log_z == pytest.approx(np.logaddexp.reduce(list(scores.values())))


@each_graph
@pytest.mark.parametrize("method", ["mcmc", "bp", "search"])
def test_the_same_seed_gives_the_same_result_with_or_without_a_trace(name, method):
    graph = GRAPHS[name]
    if method == "bp" and name.startswith("model 1"):
        graph = graph.with_entities(3)
    options = {"samples": 400} if method == "mcmc" else {}
    plain, traced = (idm.infer(graph, method, seed=5, trace=t, **options) for t in (False, True))
    assert plain.partition == traced.partition
    np.testing.assert_array_equal(plain.pair_probabilities, traced.pair_probabilities)
    assert len(traced.trace.to_frame()) >= len(traced.trace) > 0


@pytest.mark.parametrize("method", ["exact", "mcmc", "bp", "search", "ilp"])
@pytest.mark.parametrize("n", [0, 1, 2])
@pytest.mark.parametrize("build", [idm.pair_graph, idm.entity_graph])
def test_the_smallest_graphs(method, n, build):
    u = {} if method == "ilp" else {"gender": np.zeros((n, 2))}
    graph = build(np.full((n, n), 2.0), u)
    if method == "bp" and build is idm.entity_graph:
        with pytest.raises(ValueError, match="with_entities"):
            idm.infer(graph, method)
        return
    posterior = idm.infer(graph, method)
    assert posterior.partition == idm.Partition([0] * n)
    assert posterior.log_score == pytest.approx(2 * (n == 2) + np.log(2) * bool(n and u))
    assert len(posterior.entities) == min(n, 1)
    assert graph.log_score(posterior.state) == 2 * (n == 2)
    assert posterior.diagnostics["variant"] in repr(posterior)
    if method not in ("search", "ilp"):
        assert posterior.pair_probabilities.shape == (n, n)
