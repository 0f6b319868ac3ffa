import joblib
import numpy as np
import pytest
from joblib.parallel import LokyBackend
from scipy.sparse import block_diag, csr_array
from truth import evidence, weights, zoo

import idmodels as idm
from idmodels.inference.layout import MAX_DENSE_MENTIONS
from idmodels.inference.mcmc.convergence import compute_effective_samples, compute_r_hat
from idmodels.inference.mcmc.modes import collect_jumps

MOVES = ["birth-death", "gibbs", "block-gibbs", "split-merge", "jump", "attributes"]


def split_or_merge(partition, rng, correct=True):
    i, j = rng.choice(len(partition), size=2, replace=False)
    a, b = (partition.clusters[partition.labels[k]] for k in (i, j))
    log_ways = (len({*a, *b}) - 2) * np.log(2) * correct
    if a != b:
        return partition.move(b, to=partition.labels[i]), -log_ways
    return partition.move([j, *(k for k in a if k not in (i, j) and rng.random() < 0.5)]), log_ways


@pytest.mark.parametrize("move", MOVES)
def test_each_move_leaves_the_exact_posterior_unchanged(move):
    check = idm.check_move(move)
    assert check, check
    np.testing.assert_allclose(check.matrix.sum(axis=1), 1)
    assert np.trace(check.matrix) < 0.99 * len(check.matrix)


@pytest.mark.parametrize(
    "name, move",
    [
        ("model 1, in full", "birth-death"),
        ("model 1, in full", "gibbs"),
        ("model 1, own templates", "split-merge"),
        ("model 1, conditioned", "birth-death"),
        ("model 1, declared", "block-gibbs"),
        ("model 1, antecedents", "split-merge"),
        ("model 2, across", "split-merge"),
        ("model 2, soft", "variables"),
        ("model 1, antecedents", "antecedent"),
        ("model 1, antecedents", "block-gibbs"),
        ("model 1, antecedents", "jump"),
        ("model 1, own templates", "jump"),
        ("model 3, own template", "jump"),
        ("model 3, own template", "block-gibbs"),
    ],
)
@pytest.mark.slow
def test_moves_honour_every_template(name, move):
    assert idm.check_move(move, zoo()[name])


def test_gibbs_moves_are_always_accepted():
    graph = idm.entity_graph(weights(6, 0, 0.5), evidence(6, 0), bias=0.3)
    posterior = idm.infer(graph, "mcmc", moves=["gibbs"], samples=800)
    assert posterior.diagnostics["acceptance"] == {"gibbs": 1}


@pytest.mark.parametrize("build", [idm.pair_graph, idm.entity_graph])
def test_tempering_by_region_keeps_the_posterior(build):
    w = block_diag([weights(4, seed, 3) for seed in range(3)], "csr")
    graph = build(w, evidence(12, 0))
    posterior = idm.infer(graph, "mcmc", moves=["birth-death"], tempering=True, samples=40_000)
    assert posterior.diagnostics["temperatures"] > 2
    exact = idm.infer(graph, "exact")
    np.testing.assert_allclose(posterior.pair_probabilities, exact.pair_probabilities, atol=0.02)


@pytest.mark.parametrize("move", ["birth-death", "split-merge"])
@pytest.mark.parametrize("omit", ["proposal", "values"])
def test_removing_a_hastings_term_fails_the_check(move, omit):
    assert idm.check_move(move, omit=omit).error > 1e-3


@pytest.mark.slow
def test_a_students_move_is_checked_and_runs_in_the_sampler():
    graph = idm.entity_graph(weights(5, 0, mean=0.3), evidence(5, 0))
    exact = idm.infer(graph, "exact").pair_probabilities

    def careless(partition, rng):
        return split_or_merge(partition, rng, correct=False)

    assert idm.check_move(split_or_merge)
    assert not idm.check_move(careless)
    errors = [
        np.abs(
            idm.infer(graph, "mcmc", moves=[move], samples=8000).pair_probabilities - exact
        ).max()
        for move in (split_or_merge, careless)
    ]
    assert errors[0] < 0.06 < errors[1]


@pytest.mark.parametrize(
    "answer", [None, (idm.Partition([0]), 0.0), (idm.Partition([0, 0, 1]), np.nan)]
)
def test_a_move_that_answers_badly_is_refused(answer):
    with pytest.raises(ValueError, match="a move"):
        idm.infer(idm.pair_graph(np.zeros((3, 3))), "mcmc", moves=[lambda partition, rng: answer])


def two_hosts():
    w = np.zeros((14, 14))
    w[:5, :5] = w[5:10, 5:10] = w[10:, 10:] = 5
    w[:5, 5:10], w[:10, 10:] = -8, 1
    w[0, 10] += 0.7
    return np.triu(w, 1) + np.triu(w, 1).T


def rows_or_columns():
    row, column = np.divmod(np.arange(9), 3)
    return np.where((row[:, None] == row) | (column[:, None] == column), 5.0, -15.0)


@pytest.mark.parametrize(
    "w", [two_hosts(), rows_or_columns(), weights(14, 0), weights(12, 1, 3), weights(8, 2)]
)
@pytest.mark.parametrize("attributes", [False, True])
def test_default_settings_are_close_to_exact(w, attributes):
    u = {name: table / 4 for name, table in evidence(len(w), 3, a=2, b=3).items()}
    graph = idm.entity_graph(w, u) if attributes else idm.pair_graph(w)
    sampled = np.array([idm.infer(graph, "mcmc", seed).pair_probabilities for seed in range(3)])
    error = np.abs(sampled - idm.infer(graph, "exact").pair_probabilities)
    error = error[:, *np.triu_indices(len(w), 1)]
    assert error.mean() < 0.01
    assert error.max() < 0.04


def create_swap_with_satellites():
    """Two modes pair off four mentions. Four more are likely to join a pair of the first mode."""
    w = np.zeros((8, 8))
    w[[0, 1, 2, 0], [1, 2, 3, 3]] = 20, 23, 20, 23
    w[[0, 1], [2, 3]] = -60
    w[:4, 4:] = np.repeat([[6, -10], [-4, -10], [-10, 6], [-10, -4]], 2, axis=1)
    return w + w.T


@pytest.mark.parametrize("seed", range(3))
def test_jumps_cross_between_modes_that_differ_in_their_uncertain_mentions(seed):
    w = block_diag([create_swap_with_satellites()] * 3, "csr")
    exact = idm.infer(idm.pair_graph(w), "exact").pair_probabilities
    assert 0.2 < exact[0, 1] < 0.8
    errors = []
    for moves in (["block-gibbs"], ["block-gibbs", "jump"]):
        options = {"moves": moves, "samples": 16_000, "chains": 32}
        posterior = idm.infer(idm.pair_graph(w), "mcmc", seed, **options)
        errors.append(np.abs(posterior.pair_probabilities - exact).max())
    assert errors[1] < 0.04 < errors[0]


def test_jumps_are_collected_when_an_entity_is_too_large_to_count_in_one_chain():
    labels = np.zeros((2, 8, MAX_DENSE_MENTIONS + 1), dtype=np.int32)
    labels[0, :, -1] = 1
    assert all(len(jump) <= MAX_DENSE_MENTIONS for jump in collect_jumps(labels))


def test_single_mention_moves_cannot_cross_and_the_diagnostics_say_so():
    posterior = idm.infer(idm.pair_graph(two_hosts()), "mcmc", moves=["birth-death"], chains=16)
    assert not posterior.diagnostics["converged"]


@pytest.mark.parametrize("options", [{}, {"init": idm.Partition(range(5))}, {"chains": 1}])
def test_a_chain_that_cannot_move_has_not_converged(options):
    def stay(partition, rng):
        return partition, 0.0

    posterior = idm.infer(
        idm.pair_graph(np.zeros((5, 5))), "mcmc", moves=[stay], samples=400, **options
    )
    assert not posterior.diagnostics["converged"]


def test_it_warns_when_its_budget_is_spent():
    with pytest.warns(idm.ConvergenceWarning, match="budget"):
        posterior = idm.infer(idm.pair_graph(weights(60, 0, 3)), "mcmc", budget=1000)
    assert not posterior.diagnostics["converged"]


@pytest.mark.parametrize("bias, together", [(23, 0), (22, 0.5), (21, 1)])
def test_all_or_nothing_beyond_the_reach_of_exact_inference(bias, together):
    """All apart scores 22 * bias and all together 462 + bias. The rest is under e^-15 of those."""
    graph = idm.entity_graph(np.full((22, 22), 2.0), bias=bias)
    posterior = idm.infer(graph, "mcmc")
    assert posterior.diagnostics["converged"]
    assert posterior.pair_probabilities[3, 9] == pytest.approx(together, abs=0.08)
    assert posterior.log_score == idm.infer(graph, "search").log_score == max(22 * bias, 462 + bias)


@pytest.mark.parametrize("build", [idm.entity_graph, idm.pair_graph])
@pytest.mark.parametrize("first, penalty, expected", [(10, -30, 1), (20, -np.inf, 0.5)])
@pytest.mark.parametrize("seed", range(3))
def test_attributes_that_must_change_together(build, first, penalty, expected, seed):
    alike = idm.Template("alike", [("gender[0]", "gender[1]")], [[0, penalty], [penalty, 0]])
    graph = build(np.zeros((2, 2)), {"gender": [[first, 0], [0, 20]]}).with_template(alike)
    posterior = idm.infer(graph.condition(apart=[(0, 1)]), "mcmc", seed)
    assert posterior.marginals["gender[0]"][1] == pytest.approx(expected, abs=0.05)
    assert posterior.diagnostics["converged"]


@pytest.mark.parametrize("name", ["asia", "alarm", "insurance"])
@pytest.mark.slow
def test_bayesian_networks_with_hard_tables(public_data, name):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    network = BIFReader(str(public_data / "networks" / f"{name}.bif")).get_model()
    posterior = idm.infer(idm.FactorGraph.from_pgmpy(network), "mcmc")
    assert posterior.diagnostics["converged"]
    for node in network.nodes:
        expected = VariableElimination(network).query([node], show_progress=False).values
        np.testing.assert_allclose(posterior.marginals[node], expected, atol=0.05)


def test_a_graph_with_no_variables_has_one_state():
    assert idm.infer(idm.FactorGraph({}), "mcmc").state == {}


def test_a_graph_with_no_mentions_is_sampled_without_reading_past_its_schedule():
    posterior = idm.infer(idm.entity_graph(np.zeros((0, 0))), "mcmc", samples=16, thin=5)
    assert not posterior.runs.kind_counts.any() and posterior.partition == idm.Partition([])


def autoregressive(length, memory):
    noise, draws = np.random.default_rng(0).normal(size=(2, 4, length, 1))
    for t in range(1, length):
        draws[:, t] = memory * draws[:, t - 1] + np.sqrt(1 - memory**2) * noise[:, t]
    return draws


def test_effective_samples_on_a_known_process():
    draws = autoregressive(20_000, 0.8)
    assert compute_effective_samples(draws)[0] == pytest.approx(80_000 * 0.2 / 1.8, rel=0.15)


@pytest.mark.parametrize(
    "change",
    [
        np.exp,
        np.round,
        lambda x: x > 1,
        lambda x: x + np.arange(4)[:, None, None] / 4,
        lambda x: x * np.arange(1, 5)[:, None, None],
    ],
)
def test_r_hat_and_effective_samples_equal_arvizs(change):
    arviz = pytest.importorskip("arviz")
    draws = change(autoregressive(1000, 0.7)) * 1.0
    assert compute_r_hat(draws)[0] == pytest.approx(float(arviz.rhat(draws[..., 0])), abs=1e-6)
    assert compute_effective_samples(draws)[0] == pytest.approx(
        float(arviz.ess(draws[..., 0])), rel=0.03
    )


def test_a_trace_starts_at_init_and_each_step_follows_the_last():
    start = idm.Partition([0, 0, 1, 1])
    trace = idm.infer(zoo()["model 1"], "mcmc", init=start, trace=300).trace
    assert trace[0].before.partition == start
    assert all(trace[t].after == trace[t + 1].before for t in range(299))
    assert {"birth", "death", "split", "merge"} <= set(trace.to_frame()["kind"])


def test_results_do_not_depend_on_the_number_of_jobs():
    one, two = (idm.infer(zoo()["model 1"], "mcmc", n_jobs=jobs) for jobs in (1, 2))
    assert one.samples == two.samples


@pytest.mark.slow
def test_chains_run_in_other_processes_under_a_joblib_backend():
    class CountingBackend(LokyBackend):
        def submit(self, *args, **kwargs):
            tasks.append(args)
            return super().submit(*args, **kwargs)

    tasks, graph = [], zoo()["model 1"]
    with joblib.parallel_config(backend=CountingBackend()):
        spread = idm.infer(graph, "mcmc", samples=800, n_jobs=2)
    assert tasks and spread.samples == idm.infer(graph, "mcmc", samples=800, n_jobs=1).samples


def hard_switch():
    table = np.where([[[0, 1], [1, 0]], [[1, 0], [0, 1]]], 0, -np.inf)
    template = idm.Template("equal iff together", [("same[0,1]", "a[0]", "a[1]")], table)
    return idm.pair_graph(np.zeros((2, 2)), {"a": np.zeros((2, 2))}, agreement=2).with_template(
        template
    )


@pytest.mark.parametrize(
    "graph",
    [
        idm.entity_graph(np.full((10, 10), 2.0), bias=10),
        idm.pair_graph(np.ones((14, 14)), {name: np.zeros((14, 10)) for name in "abc"}),
        idm.entity_graph(csr_array((14, 14)), {"a": np.zeros((14, 3))}),
        hard_switch(),
    ],
    ids=["all or nothing", "all or nothing by attributes", "no links", "hard table"],
)
def test_awkward_posteriors(graph):
    sampled, exact = (idm.infer(graph, method).marginals for method in ("mcmc", "exact"))
    assert max(np.abs(sampled[name] - exact[name]).max() for name in exact) < 0.04
