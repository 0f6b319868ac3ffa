"""On rugged graphs, an engine is right or says that it is not."""

import warnings
from functools import cache

import numpy as np
import pytest
from truth import Truth, flat_truth, weights

import idmodels as idm

SEEDS = range(24)


def rugged(rng, shape, scale):
    """Multiples of half the scale, so that far modes often tie, and some impossible entries."""
    table = rng.integers(-2, 3, shape) * scale / 2 + rng.normal(0, 0.3, shape)
    return np.where(rng.random(shape) < 0.12, -np.inf, table)


def of_mentions(seed, most=4):
    rng = np.random.default_rng(seed)
    n, scale, entities = rng.integers(2, most + 1), rng.choice([3, 12, 40]), rng.random() < 0.6
    w = np.round(weights(n, seed)) * scale / 2 + weights(n, seed + 1, 0.3)
    u = {"a": rugged(rng, (n, 2), scale).clip(-scale)} if rng.random() < 0.7 else {}
    if entities:
        graph = idm.entity_graph(w, u, bias=rng.integers(-2, 3) * scale / 2)
        table = rugged(rng, n + 1, scale)
        finite = idm.on_entities(name="size")(lambda e: max(table[len(e)], -scale))
        hard = idm.on_entities(name="rule", weight=-np.inf)(lambda e: np.isinf(table[len(e)]))
        graph = graph.with_template(finite).with_template(hard) if rng.random() < 0.6 else graph
    else:
        graph = idm.pair_graph(w, u, agreement=rng.choice([np.inf, np.inf, scale]))
    names = [variable.name for variable in graph.nodes]
    for k in range(rng.integers(3)):
        scope = rng.choice(names, min(len(names), rng.integers(1, 4)), replace=False).tolist()
        graph = graph.with_template(
            idm.Template(f"t{k}", [scope], rugged(rng, [2] * len(scope), scale))
        )
    return graph


def without_mentions(seed):
    rng = np.random.default_rng(seed)
    names, scale = [f"v{k}" for k in range(rng.integers(3, 8))], rng.choice([3, 12, 40])
    scopes = [
        rng.choice(names, rng.integers(1, 4), replace=False).tolist() for _ in names + names[2:]
    ]
    tables = [idm.Template("t", [s], rugged(rng, [2] * len(s), scale)) for s in scopes]
    return idm.FactorGraph(dict.fromkeys(names, 2), tables)


def infer_quietly(graph, method, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", idm.ConvergenceWarning)
        posterior = idm.infer(graph, method, **options)
        return posterior, posterior.diagnostics.get("converged", True)


def assert_marginals(posterior, expected):
    tolerance = 1e-6 if posterior.estimator.method == "exact" else 0.1
    for name, p in expected.items():
        assert np.abs(posterior.marginals[name] - p).max() < tolerance, name


@cache
def enumerate_graph(seed):
    graph = of_mentions(seed)
    with np.errstate(invalid="ignore", divide="ignore"):
        return graph, Truth(graph)


@pytest.mark.parametrize(
    "method, min_share", [(None, 1), ("exact", 1), ("search", 1), ("mcmc", 0.9), ("smc", 0.5)]
)
@pytest.mark.slow
def test_graphs_of_mentions(method, min_share):
    is_checked = []
    for graph, true in map(enumerate_graph, SEEDS):
        try:
            posterior, converged = infer_quietly(graph, method)
            score = posterior.log_score
        except idm.graph.InfeasibleError:
            assert true.log_z == -np.inf
            continue
        except idm.graph.UnsupportedGraphError:
            is_checked.append(False)
            continue
        assert score == pytest.approx(true.log_score, abs=1e-5)
        is_checked.append(converged)
        if converged and method != "search":
            expected = {v.name: true.marginal(v) for v in graph.nodes[len(graph.nodes.pairs) :]}
            for i, j in zip(*np.triu_indices(graph.n, 1), strict=True):
                expected[f"same[{i},{j}]"] = np.array([1 - true.pairs[i, j], true.pairs[i, j]])
            assert_marginals(posterior, expected)
    assert len(is_checked) > len(SEEDS) / 2 and np.mean(is_checked) >= min_share


@pytest.mark.parametrize("method, min_share", [(None, 1), ("mcmc", 0.9)])
def test_graphs_without_mentions(method, min_share):
    is_checked = []
    for graph in map(without_mentions, SEEDS):
        with np.errstate(invalid="ignore", divide="ignore"):
            log_z, expected, _ = flat_truth(graph)
        if log_z > -np.inf:
            posterior, converged = infer_quietly(graph, method)
            is_checked.append(converged)
            assert_marginals(posterior, expected if converged else {})
            assert graph.log_score(posterior.state) > -np.inf
    assert len(is_checked) > len(SEEDS) / 2 and np.mean(is_checked) >= min_share


@pytest.mark.parametrize("method", ["bp", "meanfield"])
def test_a_variational_engine_finds_a_feasible_state_and_says_that_it_approximates(method):
    is_converged = []
    for graph in map(without_mentions, SEEDS):
        with np.errstate(invalid="ignore", divide="ignore"):
            log_z, expected, _ = flat_truth(graph)
        if log_z > -np.inf:
            posterior, converged = infer_quietly(graph, method)
            is_converged.append(converged)
            assert graph.log_score(posterior.state) > -np.inf
            assert_marginals(posterior, {} if posterior.diagnostics["approximate"] else expected)
    assert np.mean(is_converged) > 0.7
