import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array
from truth import evidence, flat_truth, score_by_formula, weights

import idmodels as idm


@pytest.mark.slow
def test_twenty_mentions_with_zero_weights_count_partitions():
    posterior = idm.infer(idm.pair_graph(np.zeros((20, 20))), "exact")
    assert posterior.log_z == pytest.approx(np.log(51_724_158_235_372.0))
    assert posterior.pair_probabilities[3, 17] == pytest.approx(idm.bell(19) / idm.bell(20))


def test_the_number_of_entities_follows_stirling_numbers():
    counts = idm.infer(idm.pair_graph(np.zeros((6, 6))), "exact").entity_counts
    np.testing.assert_allclose(counts * 203, [0, 1, 31, 90, 65, 15, 1])


def test_fourteen_mentions_with_attributes_match_their_own_samples():
    posterior = idm.infer(idm.pair_graph(weights(14, 0), evidence(14, 0, a=3, b=5)), "exact")
    p = posterior.probability(lambda partition: partition.together(2, 9))
    assert p == pytest.approx(posterior.pair_probabilities[2, 9], abs=0.01)
    assert posterior.top(1)[0][0] == posterior.partition


def test_past_its_limits_it_names_another_method():
    with pytest.raises(ValueError, match=r"reaches 20 .* 21.*mcmc"):
        idm.infer(idm.pair_graph(np.zeros((21, 21))), "exact")
    soft = idm.pair_graph(np.zeros((12, 12)), evidence(12, 0), agreement=1)
    with pytest.raises(ValueError, match=r"gender agreement.*mcmc"):
        idm.infer(soft, "exact")
    with pytest.raises(ValueError, match="mcmc"):
        idm.infer(
            idm.pair_graph(np.zeros((40, 40)), evidence(40, 0)).without("transitivity"), "exact"
        )


@pytest.mark.parametrize("build", [idm.pair_graph, idm.entity_graph])
@pytest.mark.parametrize("method", ["exact", "mcmc"])
def test_an_absent_pair_weighs_nothing_inside_a_component_and_is_forbidden_between(build, method):
    chain = np.array([[0, 1.0, 0], [1, 0, -0.5], [0, -0.5, 0]])
    order = [3, 0, 4, 1, 2]
    sparse = block_diag([csr_array(chain), [[0, 0.7], [0.7, 0]]], "csr")[order][:, order]
    sparse.eliminate_zeros()
    dense = np.where(np.less(order, 3)[:, None] == np.less(order, 3), sparse.toarray(), -np.inf)
    scores = score_by_formula(dense, evidence(5, 1))
    log_z = np.logaddexp.reduce(list(scores.values()))
    posterior = idm.infer(build(sparse, evidence(5, 1)), method)
    expected = sum(np.exp(score - log_z) * p.matrix() for p, score in scores.items())
    np.testing.assert_allclose(
        posterior.pair_probabilities, expected, atol=0.02 if method == "mcmc" else 1e-9
    )
    assert posterior.log_score == pytest.approx(max(scores.values()))


@pytest.mark.parametrize("method", ["exact", "mcmc"])
def test_graphs_whose_states_are_not_partitions(method):
    w, u = weights(3, 2), evidence(3, 2)
    for graph in (
        idm.pair_graph(w, u, agreement=1).without("transitivity"),
        idm.entity_graph(w, u, bias=0.5).with_entities(2),
    ):
        log_z, marginals, best = flat_truth(graph)
        posterior = idm.infer(graph, method)
        assert method == "mcmc" or posterior.log_z == pytest.approx(log_z)
        assert graph.log_score(posterior.state) == pytest.approx(best)
        for name, expected in marginals.items():
            np.testing.assert_allclose(
                posterior.marginals[name], expected, atol=0.03 if method == "mcmc" else 1e-9
            )


def test_the_best_partition_sums_attributes_out_and_the_best_state_does_not():
    graph = idm.pair_graph([[0, 1], [1, 0]], {"colour": np.zeros((2, 8))})
    posterior = idm.infer(graph, "exact")
    assert posterior.partition == idm.Partition([0, 1])
    assert posterior.state["same[0,1]"] == 1


def test_model_1_at_a_fixed_size_honours_what_is_observed_of_its_entities():
    graph = idm.entity_graph(weights(3, 0), evidence(3, 0)).with_entities(2)
    seen = graph.condition(observed={"entity0.gender": 1, "entity1.gender": 1, "entity[0]": 1})
    posterior = idm.infer(seen, "exact")
    assert set(posterior.entities["gender"]) == {1}
    assert posterior.log_score == pytest.approx(seen.log_score(posterior.state))


def test_nearly_hard_agreement_in_a_large_entity_scores_as_hard_agreement_does():
    w, u = np.full((14, 14), 3.0), {"a": evidence(14, 0, a=3)["a"] / 2}
    soft, hard = (idm.infer(idm.pair_graph(w, u, agreement=s), "search") for s in (40, np.inf))
    assert soft.log_score == pytest.approx(hard.log_score, abs=1e-4)
