import numpy as np
import pytest
from hypothesis import given, strategies as st
from random_networks import random_network
from scipy.optimize import brentq
from truth import flat_truth, weights, zoo

import idmodels as idm


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:truth")
@given(st.integers(0, 10_000))
def test_the_bound_lies_between_a_possible_state_and_log_z(seed):
    graph = random_network(seed)
    log_z, _, _ = flat_truth(graph)
    if log_z == -np.inf:
        with pytest.raises(ValueError, match="impossible"):
            idm.infer(graph, "meanfield")
        return
    posterior = idm.infer(graph, "meanfield", trace=True)
    assert -np.inf < graph.log_score(posterior.state) <= log_z + 1e-9
    assert posterior.trace.bounds[-1] - 1e-9 <= posterior.log_z <= log_z + 1e-9
    assert (np.diff(posterior.trace.bounds) > -1e-9).all()


@pytest.mark.parametrize("name", list(zoo()))
def test_every_graph_of_fixed_structure(name):
    graph = zoo()[name]
    if name.startswith("model 1"):
        with pytest.raises(ValueError, match="with_entities"):
            idm.infer(graph, "meanfield")
        graph = graph.with_entities(2)
    posterior, exact = idm.infer(graph, "meanfield"), idm.infer(graph, "exact")
    assert graph.log_score(exact.state) - 1e-9 <= posterior.log_z <= exact.log_z + 1e-9
    assert not posterior.pair_probabilities[exact.pair_probabilities == 0].any()
    assert posterior.log_score > -np.inf


def ring(coupling, field):
    names = [f"v{k}" for k in range(8)]
    ends = list(zip(names, np.roll(names, 1).tolist(), strict=True))
    alike = idm.Template("alike", ends, [[coupling, -coupling], [-coupling, coupling]])
    pull = idm.Template("field", [[name] for name in names], [-field, field])
    return idm.FactorGraph(dict.fromkeys(names, 2), [alike, pull])


def test_an_ising_ring_solves_the_curie_weiss_equation():
    posterior = idm.infer(ring(0.3, 0.2), "meanfield")
    m = brentq(lambda m: np.tanh(2 * 0.3 * m + 0.2) - m, 0, 1)
    assert posterior.marginals["v3"][1] == pytest.approx((1 + m) / 2, abs=1e-5)
    assert posterior.diagnostics["converged"]


def test_several_starts_see_both_modes_where_one_sees_one():
    graph = ring(2, 0)
    one, several = (idm.infer(graph, "meanfield", starts=starts) for starts in (1, 64))
    assert one.marginals["v0"].max() > 0.95 and one.diagnostics["approximate"]
    assert several.marginals["v0"][0] == pytest.approx(0.5, abs=0.01)
    assert several.log_z == pytest.approx(idm.infer(graph, "exact").log_z, abs=0.02)


def test_with_transitivity_the_bound_is_no_lower_than_the_best_partition():
    graph = idm.pair_graph(weights(25, 0))
    assert idm.infer(graph, "meanfield", starts=3).log_z >= idm.infer(graph, "search").log_score


def test_a_trace_changes_nothing_and_ends_at_the_best_climb():
    graph = ring(0.3, 0.2)
    traced = idm.infer(graph, "meanfield", trace=True)
    assert traced.log_z == idm.infer(graph, "meanfield").log_z
    assert traced.trace.bounds[-1] == traced.diagnostics["bounds"].max()
    assert len(traced.trace.to_frame()) == 16 * len(traced.trace)


@pytest.mark.parametrize("n", [0, 1, 2])
def test_the_smallest_graphs(n):
    posterior = idm.infer(idm.pair_graph(np.zeros((n, n))), "meanfield")
    assert posterior.log_z == pytest.approx(np.log(idm.bell(n)))
    assert posterior.pair_probabilities.shape == (n, n)
