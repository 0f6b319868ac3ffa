import pickle

import numba
import numpy as np
import pytest
from hypothesis import given, strategies as st
from random_networks import random_network
from scipy.special import logsumexp, softmax
from truth import evidence, flat_truth, weights, zoo

import idmodels as idm
from idmodels.inference import elementary


def random_tree(seed):
    rng = np.random.default_rng(seed)
    sizes, templates = {"v0": 2}, []
    for k in range(3):
        scope = [
            rng.choice(list(sizes)),
            *(f"v{len(sizes) + j}" for j in range(rng.integers(1, 3))),
        ]
        sizes |= {name: int(rng.integers(2, 4)) for name in scope[1:]}
        scope = rng.permutation(scope).tolist()
        templates.append(
            idm.Template(f"f{k}", [scope], rng.normal(0, 2, [sizes[v] for v in scope]))
        )
    return idm.FactorGraph(sizes, [*templates, idm.Template("prior", ["v0"], rng.normal(size=2))])


def as_plain_tables(graph):
    templates = [idm.Template(str(f), [f.scope], f.table) for f in graph.hits()]
    return idm.FactorGraph({v.name: v.states for v in graph.variables}, templates)


@given(st.integers(0, 1000), st.sampled_from(["parallel", "sequential"]))
def test_exact_on_trees(seed, schedule):
    graph = random_tree(seed)
    log_z, marginals, best = flat_truth(graph)
    posterior = idm.infer(graph, "bp", schedule=schedule)
    assert posterior.diagnostics["converged"]
    assert posterior.log_z == pytest.approx(log_z)
    for name, expected in marginals.items():
        np.testing.assert_allclose(posterior.marginals[name], expected, atol=1e-10)
    assert graph.log_score(idm.infer(graph, "bp", max_product=True).state) == pytest.approx(best)


@pytest.mark.parametrize("scale", [1, 30, 1000])
def test_one_triangle_is_a_tree(scale):
    w = scale * np.array([[0, 1, -1], [1, 0, 1], [-1, 1, 0.0]])
    for graph in (idm.pair_graph(w), idm.pair_graph(w[:2, :2], {"gender": scale * np.eye(2)})):
        posterior, exact = idm.infer(graph, "bp"), idm.infer(graph, "exact")
        np.testing.assert_allclose(
            posterior.pair_probabilities, exact.pair_probabilities, atol=1e-9
        )
        assert posterior.log_z == pytest.approx(exact.log_z)


def test_recorded_messages_equal_tables_worked_by_hand():
    # Pair odds 2, 3 and 1/2. The triangle tells each pair (1 + ab) / (1 + a + b) of the others.
    w = np.log([[1, 2, 3], [2, 1, 0.5], [3, 0.5, 1]])
    trace = idm.infer(idm.pair_graph(w), "bp", damping=0, trace=True).trace
    for name, apart, together in [
        ("same[0,1]", 4.5, 2.5),
        ("same[0,2]", 3.5, 2),
        ("same[1,2]", 6, 7),
    ]:
        np.testing.assert_allclose(
            trace.message(1, 0, name), np.array([apart, together]) / (apart + together)
        )
    np.testing.assert_allclose(trace.belief(1, "same[1,2]"), [6 / 9.5, 3.5 / 9.5])


@pytest.mark.parametrize("name", [name for name in zoo() if not name.startswith("model 1")])
@pytest.mark.parametrize("damping", [0, 0.3, 0.5])
def test_special_kernels_equal_the_plain_tables(name, damping):
    graph = zoo(3)[name]
    if "conditioned" in name:  # BP clamps this consequence, which bare tables do not reveal
        graph = graph.condition(apart=[(0, 1)])
    options = {"damping": damping, "iterations": 7, "tolerance": 0}
    special, plain = (idm.infer(g, "bp", **options) for g in (graph, as_plain_tables(graph)))
    for variable in graph.variables:
        np.testing.assert_allclose(
            special.marginals[variable.name], plain.marginals[variable.name], atol=1e-9
        )
    assert special.log_z == pytest.approx(plain.log_z)


@pytest.mark.parametrize("options", [{}, {"schedule": "sequential"}, {"max_product": True}])
def test_the_arithmetic_of_a_message_is_what_was_sent(options):
    trace = idm.infer(zoo()["model 2, soft"], "bp", iterations=3, trace=True, **options).trace
    for k, factor in enumerate(trace.factors):
        for name in factor.scope:
            worked = trace.arithmetic(3, k, name)
            mean = np.sqrt(worked.undamped * worked.previous)
            np.testing.assert_allclose(worked.sent, mean / mean.sum())


def run_textbook_bp(graph, iterations, damping):
    """Parallel sum-product on dictionaries of log-messages, written from the two equations."""
    factors = [factor for factor in graph.hits() if len(factor.scope) > 1]
    local = {v.name: np.zeros(len(v.states)) for v in graph.variables}
    for factor in (factor for factor in graph.hits() if len(factor.scope) == 1):
        local[factor.scope[0]] += factor.table
    sent = {(k, v): 0 * local[v] for k, f in enumerate(factors) for v in f.scope}

    def compute_beliefs():
        beliefs = {v: table.copy() for v, table in local.items()}
        for (_, v), message in sent.items():
            beliefs[v] += message
        return beliefs

    for _ in range(iterations):
        beliefs, previous = compute_beliefs(), dict(sent)
        for k, v in previous:
            scope, terms = factors[k].scope, factors[k].table
            for axis, u in enumerate(scope):
                others = [a for a in range(len(scope)) if a != axis]
                terms = terms + np.expand_dims(beliefs[u] - previous[k, u], others) * (u != v)
            fresh = logsumexp(terms, tuple(a for a, u in enumerate(scope) if u != v))
            sent[k, v] = damping * previous[k, v] + (1 - damping) * fresh
    return {v: softmax(belief) for v, belief in compute_beliefs().items()}


def create_grid(side, states, seed, coupling=1.0):
    rng, cells = np.random.default_rng(seed), np.arange(side * side).reshape(side, side)
    edges = np.vstack([np.column_stack([c[:-1].ravel(), c[1:].ravel()]) for c in (cells, cells.T)])
    local = idm.Template("local", [[v] for v in cells.flat], rng.normal(size=(cells.size, states)))
    pairs = idm.Template(
        "pairs", edges.tolist(), rng.normal(0, coupling, (len(edges), states, states))
    )
    return idm.FactorGraph(dict.fromkeys(map(str, cells.flat), states), [local, pairs])


@pytest.mark.parametrize(
    "graph, tolerance",
    [
        (zoo()["model 2, across"], 1e-9),
        (idm.pair_graph(weights(7, 0)), 1e-9),
        (create_grid(3, 2, 0), 1e-9),
        (create_grid(3, 4, 0), 1e-9),
        (idm.pair_graph(weights(24, 0, 0.5)), 1e-4),  # large enough for single precision
        (create_grid(36, 2, 0), 1e-4),
    ],
)
def test_the_default_is_the_textbook_algorithm(graph, tolerance):
    posterior = idm.infer(graph, "bp", iterations=3, tolerance=0)
    for name, expected in run_textbook_bp(graph, 3, 0.5).items():
        np.testing.assert_allclose(posterior.marginals[name], expected, atol=tolerance)
    assert posterior.diagnostics["approximate"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "create_graph",
    [
        lambda seed: create_grid(4, 2 + seed % 2, seed, 1 + seed / 2),
        lambda seed: idm.pair_graph(weights(6, seed, 1 + seed / 2, 0.3)),
        lambda seed: idm.pair_graph(weights(4, seed), evidence(4, seed), agreement=2),
    ],
)
def test_tree_reweighted_bp_bounds_log_z(create_graph, seed):
    graph = create_graph(seed)
    posterior, exact = idm.infer(graph, "bp", reweight=True), idm.infer(graph, "exact")
    assert posterior.diagnostics["converged"]
    maxima = sum(factor.table.max() for factor in graph.hits())
    trivial_bound = maxima + sum(np.log(len(v.states)) for v in graph.variables)
    assert exact.log_z <= posterior.log_z < trivial_bound


@given(st.integers(0, 1000))
def test_tree_reweighted_bp_is_exact_on_trees(seed):
    log_z, _, _ = flat_truth(random_tree(seed))
    assert idm.infer(random_tree(seed), "bp", reweight=True).log_z == pytest.approx(log_z)


def test_the_tree_reweighted_bound_on_a_symmetric_loop_has_its_closed_form():
    """Each edge of a loop of four is in 3/4 of the trees, and every belief is uniform."""
    loop = idm.Template("loop", [tuple(e) for e in ("ab", "bc", "cd", "da")], 2 * np.eye(2))
    posterior = idm.infer(idm.FactorGraph(dict.fromkeys("abcd", 2), [loop]), "bp", reweight=True)
    assert posterior.log_z == pytest.approx(np.log(2) + 3 * np.log(1 + np.exp(2 / 0.75)))


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:truth")
@given(st.integers(0, 10_000))
def test_with_strong_and_hard_tables_the_state_is_feasible(seed):
    graph = random_network(seed)
    if flat_truth(graph)[0] == -np.inf:
        with pytest.raises(ValueError, match="impossible"):
            assert idm.infer(graph, "bp", iterations=50).state
        return
    for max_product in (False, True):
        posterior = idm.infer(graph, "bp", iterations=50, max_product=max_product)
        assert graph.log_score(posterior.state) > -np.inf


def test_the_state_of_a_hard_colouring_is_a_colouring():
    rng = np.random.default_rng(0)
    ends = [(a, b) for a, b in rng.integers(40, size=(130, 2)).tolist() if a % 3 != b % 3]
    differ = idm.Template("differ", ends, np.where(np.eye(3), -np.inf, 0))
    liking = idm.Template("liking", [[v] for v in range(40)], rng.normal(size=(40, 3)))
    graph = idm.FactorGraph(dict.fromkeys(map(str, range(40)), 3), [differ, liking])
    assert graph.log_score(idm.infer(graph, "bp").state) > -np.inf


def test_a_trace_ends_at_the_answer():
    posterior = idm.infer(zoo()["model 2"], "bp", trace=True)
    assert posterior.trace.posterior is posterior
    np.testing.assert_allclose(
        posterior.trace.belief(-1, "same[0,1]"), posterior.marginals["same[0,1]"]
    )


@given(st.floats(-700, 700))
def test_our_exp_and_log_are_numpy_s(x):
    np.testing.assert_allclose(exp_and_log(x), [np.exp(x), x], rtol=1e-14, atol=1e-14)
    small = np.float32(x / 9)
    np.testing.assert_allclose(exp_and_log(small), [np.exp(small), small], rtol=1e-6, atol=1e-6)


@numba.njit
def exp_and_log(x):
    return elementary.exp(x), elementary.log(np.exp(x))


def test_convergence_is_reported_truly():
    graph = idm.pair_graph(weights(10, 0))
    assert not idm.infer(graph, "bp", iterations=2).diagnostics["converged"]
    with pytest.warns(idm.ConvergenceWarning, match="no fixed point"):
        idm.infer(idm.pair_graph(np.full((10, 10), 0.5)), "bp", damping=0)
    settled = idm.infer(graph, "bp")
    longer = idm.infer(graph, "bp", iterations=1000, tolerance=0)
    assert settled.diagnostics["converged"]
    assert longer.diagnostics["iterations"] == 1000
    np.testing.assert_allclose(settled.pair_probabilities, longer.pair_probabilities, atol=1e-3)


def test_skipping_triangles_is_reported_and_keeps_a_clear_answer():
    truth = idm.Partition(np.arange(60) % 4)
    graph = idm.pair_graph(np.where(truth.matrix(), 2, -2) + weights(60, 1), evidence(60, 1))
    pruned, whole = (idm.infer(graph, "bp", max_triangles=most) for most in (1, 10**6))
    assert pruned.log_z is None and whole.log_z is not None
    assert whole.diagnostics["triangles_skipped"] == 0
    assert pruned.diagnostics["triangles_skipped"] > 0
    assert pruned.partition == whole.partition == truth
    assert np.abs(pruned.pair_probabilities - truth.matrix()).mean() < 0.02


def test_model_1_at_a_fixed_size_stays_symmetric_until_a_label_is_clamped():
    w = np.where(idm.Partition([0, 0, 1, 1]).matrix(), 3.0, -3.0)
    graph = idm.entity_graph(w).with_entities(2)
    np.testing.assert_allclose(idm.infer(graph, "bp").marginals["entity[2]"], 0.5)
    clamped = idm.infer(graph.condition(observed={"entity[0]": 0}), "bp")
    assert clamped.marginals["entity[2]"][1] > 0.99
    assert clamped.partition == idm.Partition([0, 0, 1, 1])


def test_a_trace_has_bounded_memory():
    trace = idm.infer(
        idm.pair_graph(weights(60, 0)), "bp", iterations=40, tolerance=0, trace=True
    ).trace
    assert 0 < len(trace) < 41
    assert len(trace) + trace.dropped == 41


@pytest.mark.parametrize(
    "options", [{}, {"reweight": True, "iterations": 20}, {"schedule": "sequential"}]
)
def test_no_number_of_triangles_outvotes_hard_evidence(options):
    u = np.zeros((14, 2))
    u[0, 1] = u[13, 0] = -np.inf
    clash = idm.pair_graph(np.full((14, 14), 3.0), {"gender": u})
    assert idm.infer(clash, "bp", **options).pair_probabilities[0, 13] == 0
    chain = idm.pair_graph(np.full((14, 14), -3.0)).condition([(i, i + 1) for i in range(13)])
    assert idm.infer(chain, "bp", **options).pair_probabilities.min() == 1


def test_a_posterior_survives_pickling():
    posterior = idm.infer(zoo()["model 2"], "bp")
    assert pickle.loads(pickle.dumps(posterior)).log_z == posterior.log_z


def test_a_trace_survives_pickling():
    trace = idm.infer(zoo()["model 2"], "bp", trace=True).trace
    assert pickle.loads(pickle.dumps(trace)).to_frame().equals(trace.to_frame())
