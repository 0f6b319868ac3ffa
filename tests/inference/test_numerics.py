"""Faults that users of other libraries have reported."""

import _thread
import signal
import threading

import numpy as np
import pytest
from truth import evidence, weights

import idmodels as idm

pytestmark = pytest.mark.filterwarnings("error")
probabilistic = pytest.mark.parametrize("method", ["exact", "bp", "mcmc"])
every_method = pytest.mark.parametrize("method", ["exact", "bp", "mcmc", "search", "ilp"])


def close(actual, expected, method):
    np.testing.assert_allclose(actual, expected, atol=0.02 if method == "mcmc" else 1e-6)


@every_method
@pytest.mark.parametrize("size", [1000, np.inf])
def test_huge_weights(method, size):
    truth = idm.Partition([0, 0, 0, 1, 1, 2])
    u = {} if method == "ilp" else evidence(6, 0)
    posterior = idm.infer(idm.pair_graph(np.where(truth.matrix(), size, -size), u), method)
    assert posterior.partition == truth
    attributes = sum(
        np.logaddexp(*t[list(c)].sum(axis=0)) for t in u.values() for c in truth.clusters
    )
    assert posterior.log_score == pytest.approx(
        (4000 if size == 1000 else 0) + attributes, abs=1e-6
    )
    if posterior.pair_probabilities is not None:
        close(posterior.pair_probabilities, truth.matrix(), method)
    assert posterior.log_z is None or np.isfinite(posterior.log_z)


@pytest.mark.parametrize("options", [{}, {"damping": 0}, {"schedule": "sequential"}])
def test_a_thousand_iterations_on_a_confident_cluster(options):
    graph = idm.pair_graph(np.full((20, 20), 2.0))
    posterior = idm.infer(graph, "bp", iterations=1000, tolerance=0, **options)
    close(posterior.pair_probabilities, 1, "bp")
    assert np.isfinite(posterior.log_z)


@probabilistic
def test_hundreds_of_factors_on_one_variable(method):
    leaves = [("hub", f"leaf{k}") for k in range(900)]
    tables = [np.log([[1e-3, 1e-3], [1e-3, 3e-3]])] + [np.full((2, 2), -9.0)] * 899
    graph = idm.FactorGraph(
        dict.fromkeys(np.ravel(leaves).tolist(), 2), [idm.Template("t", leaves, tables)]
    )
    options = {"samples": 8000} if method == "mcmc" else {}
    p = idm.infer(graph, method, **options).marginals["hub"]
    np.testing.assert_allclose(p, [1 / 3, 2 / 3], atol=0.05 if options else 1e-9)


@pytest.mark.parametrize("method", ["exact", "mcmc", None])
def test_two_equal_factors_both_count_and_a_lone_variable_is_uniform(method):
    twice = idm.Template("twice", [("a", "b")], np.log([[1, 1], [1, 3]]))
    posterior = idm.infer(idm.FactorGraph({"a": 2, "b": 2, "lone": 3}, [twice, twice]), method)
    close(posterior.marginals["a"], [2 / 12, 10 / 12], method)
    close(posterior.marginals["lone"], [1 / 3] * 3, method)


@probabilistic
def test_tables_are_aligned_by_variable(method):
    table = np.log([[1, 2, 3], [4, 5, 9]])
    for template in (
        idm.Template("t", [("a", "b")], table),
        idm.Template("t", [("b", "a")], table.T),
    ):
        posterior = idm.infer(idm.FactorGraph({"b": 3, "a": 2}, [template]), method)
        close(posterior.marginals["b"], np.array([5, 7, 12]) / 24, method)


@probabilistic
def test_the_joint_map_is_not_the_marginals_argmax(method):
    table = np.log([[0.39, 0.01], [0.3, 0.3]])
    posterior = idm.infer(
        idm.FactorGraph({"a": 2, "b": 2}, [idm.Template("t", [("a", "b")], table)]), method
    )
    assert posterior.marginals["a"].argmax() == 1
    assert posterior.state == {"a": 0, "b": 0}


@probabilistic
def test_impossible_evidence_is_an_error(method):
    equal = idm.Template("equal", [("a", "b"), ("b", "c")], np.where(np.eye(2), 0, -np.inf))
    graph = idm.FactorGraph(dict.fromkeys("abc", 2), [equal]).condition(observed={"a": 0, "c": 1})
    with pytest.raises(ValueError, match=r"impossible|found no feasible state"):
        idm.infer(graph, method)


@pytest.mark.parametrize("method", ["exact", "bp", "mcmc", "search"])
def test_a_template_that_allows_no_partition_is_an_error(method):
    two_sides = idm.Template("odd", [("same[0,1]", "same[1,2]")], [[-np.inf] * 2, [-np.inf, 0]])
    graph = idm.pair_graph(np.zeros((3, 3))).with_template(two_sides).condition(apart=[(0, 2)])
    with pytest.raises(ValueError, match=r"impossible|found no feasible state"):
        idm.infer(graph, method).partition  # noqa: B018


@every_method
def test_contradictory_infinite_weights_name_the_mentions(method):
    w = np.array([[0, np.inf, -np.inf], [np.inf, 0, np.inf], [-np.inf, np.inf, 0]])
    with pytest.raises(ValueError, match="mention 0 and mention 2"):
        idm.infer(idm.pair_graph(w), method)


@pytest.mark.parametrize(
    "method, options",
    [
        ("mcmc", {"samples": 100_000, "thin": 100_000}),
        ("bp", {"iterations": 10**9, "tolerance": 0}),
    ],
)
def test_ctrl_c_stops_a_run_that_would_take_hours(method, options):
    graph = idm.pair_graph(weights(30, 0))
    idm.infer(graph, method)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        idm.infer(graph, method, **options)
