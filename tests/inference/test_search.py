import numpy as np
import pytest
from truth import evidence, weights

import idmodels as idm


@pytest.mark.parametrize("attributes", [False, True])
@pytest.mark.slow
def test_the_default_reaches_the_optimum_on_random_twelve_mention_graphs(attributes):
    reached = []
    for seed in range(100):
        graph = idm.pair_graph(weights(12, seed), evidence(12, seed, a=3) if attributes else {})
        found, best = (idm.infer(graph, method).log_score for method in ("search", "exact"))
        reached.append(found == pytest.approx(best))
    assert sum(reached) >= 99


def test_the_integer_programme_proves_the_optimum_under_constraints():
    graph = idm.pair_graph(weights(12, 0)).condition(together=[(0, 1), (1, 5)], apart=[(5, 6)])
    proof, exact = idm.infer(graph, "ilp"), idm.infer(graph, "exact")
    assert proof.partition == exact.partition
    assert proof.diagnostics["proven"]
    assert proof.diagnostics["bound"] == pytest.approx(exact.log_score, abs=1e-4)


@pytest.mark.parametrize("algorithm", ["local", "greedy", "pivot", "bansal"])
def test_a_trace_replays_to_the_answer(algorithm):
    graph = idm.pair_graph(weights(9, 4))
    posterior = idm.infer(graph, "search", algorithm=algorithm, trace=True)
    assert posterior.trace[-1].partition == posterior.partition
    for step in posterior.trace:
        assert step.score == pytest.approx(graph.log_score(step.partition))
    assert posterior.trace.to_frame()["gain"].sum() == pytest.approx(posterior.log_score)


def test_search_has_no_probabilities_and_says_what_does():
    posterior = idm.infer(idm.pair_graph(weights(4, 0)), "search")
    assert posterior.pair_probabilities is None
    with pytest.raises(ValueError, match="mcmc"):
        posterior.probability(lambda partition: True)
    with pytest.raises(ValueError, match="no option 'damping'"):
        idm.infer(idm.pair_graph(np.zeros((2, 2))), "search", damping=0.5)
