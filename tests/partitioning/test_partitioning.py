"""The partitioning algorithms against enumeration, a subset programme and textbook versions."""

import inspect
import itertools
from collections import Counter
from time import monotonic
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from idmodels.inference.partitioning import (
    ALGORITHMS,
    SearchResult,
    cautious,
    greedy,
    ilp,
    local_search,
    pivot,
)
from idmodels.inference.partitioning.bansal import clean_entities
from idmodels.inference.partitioning.signed import Edges
from idmodels.inference.partitioning.trace import MAX_STEPS
from idmodels.partition import Partition, enumerate_labels

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)


def symmetric(a):
    return np.triu(a, 1) + np.triu(a, 1).T


def planted(rng, n, entities, sigma):
    labels = rng.integers(entities, size=n)
    return np.where(labels[:, None] == labels, 1.0, -1.0) + sigma * rng.normal(size=(n, n))


def blocks(rng, n):
    """Repeated names: mentions of one name have nearly the same weights, so must move together."""
    name = rng.integers(max(n // 2, 1), size=n)
    between = symmetric(rng.normal(size=(n, n))) + 4 * np.eye(n)
    return between[name][:, name] + 0.2 * rng.normal(size=(n, n))


FAMILIES = {
    "normal": lambda rng, n: rng.normal(size=(n, n)),
    "attractive": lambda rng, n: rng.normal(0.3, 1, (n, n)),
    "repulsive": lambda rng, n: rng.normal(-0.5, 1, (n, n)),
    "signs": lambda rng, n: rng.choice([-1.0, 1.0], (n, n)),
    "heavy tails": lambda rng, n: rng.standard_cauchy((n, n)),
    "sparse": lambda rng, n: rng.normal(size=(n, n)) * (rng.random((n, n)) < 0.35),
    "planted": lambda rng, n: planted(rng, n, 3, 1.5),
    "blocks": blocks,
}


def draw(family, n, seed):
    return symmetric(FAMILIES[family](np.random.default_rng(seed), n))


def score(w, labels):
    return w[labels[:, None] == labels].sum() / 2


@numba.njit
def optimum(w):
    """The best score, by a dynamic programme over subsets."""
    n = len(w)
    inside, best = np.zeros(1 << n), np.zeros(1 << n)
    for subset in range(1, 1 << n):
        low = 0
        while not subset >> low & 1:
            low += 1
        rest = subset ^ 1 << low
        inside[subset] = inside[rest]
        for j in range(n):
            inside[subset] += w[low, j] * (rest >> j & 1)
        best[subset], others = inside[subset], rest
        while others:
            best[subset] = max(best[subset], best[others] + inside[subset ^ others])
            others = others - 1 & rest
    return best[-1]


def constrained(n, seed, size=1.0):
    """Weights with must-links and cannot-links that some partition obeys, and their signs."""
    rng = np.random.default_rng(seed)
    w, truth = size * draw("normal", n, seed), rng.integers(3, size=n)
    signs = symmetric(np.where(truth[:, None] == truth, 1, -1) * (rng.random((n, n)) < 0.25))
    w[signs != 0] = 0
    hard = np.abs(w).sum() / 2 + 1
    return w + signs * hard, signs, hard


def replay(w, found, init):
    labels = np.array(init)
    for move in found.moves:
        before = score(w, labels)
        assert move.mentions and (labels[list(move.mentions)] != move.to).all()
        labels[list(move.mentions)] = move.to
        assert score(w, labels) - before == pytest.approx(move.gain, abs=1e-8)
    return Partition(labels)


def test_the_subset_programme_agrees_with_enumeration():
    w = draw("normal", 7, 0)
    assert optimum(w) == pytest.approx(max(score(w, labels) for labels in enumerate_labels(7)))


@pytest.mark.parametrize("family", FAMILIES)
def test_local_search_finds_the_optimum_of_twelve_mentions(family):
    graphs = [draw(family, 12, seed) for seed in range(300)]
    hits = [score(w, local_search(sparse.csr_array(w)).labels) > optimum(w) - 1e-9 for w in graphs]
    assert np.mean(hits) >= 0.99


@pytest.mark.parametrize("family", FAMILIES)
def test_ilp_proves_the_optimum(family):
    for seed in range(10):
        w = draw(family, 12, seed)
        proof = ilp(sparse.csr_array(w))
        assert proof.proven and proof.gap == 0
        assert [score(w, proof.labels), proof.score, proof.bound] == pytest.approx([optimum(w)] * 3)


@every_algorithm
@given(
    st.sampled_from([None, *FAMILIES]),
    st.integers(0, 25),
    st.integers(0, 999),
    st.booleans(),
)
def test_the_record_replays_and_changes_nothing(algorithm, family, n, seed, warm):
    w, _, hard = constrained(n, seed) if family is None else (draw(family, n, seed), 0, np.inf)
    init = np.random.default_rng(seed).integers(-2, 3, n) * 7 if warm else None
    found = algorithm(sparse.csr_array(w), seed, init, record=True, hard=hard)
    plain = algorithm(sparse.csr_array(w), seed, init, hard=hard)
    assert plain.moves is None and np.array_equal(found.labels, plain.labels)
    assert replay(w, found, init if warm else np.arange(n)) == Partition(found.labels)


@every_algorithm
@given(st.integers(2, 30), st.integers(0, 999), st.booleans(), st.sampled_from([1e-6, 1, 1e6]))
def test_feasible_constraints_hold(algorithm, n, seed, warm, size):
    w, signs, hard = constrained(n, seed, size)
    init = np.random.default_rng(seed + 1).integers(2, size=n) if warm else None
    together = Partition(algorithm(sparse.csr_array(w), seed, init, hard=hard).labels).matrix()
    assert together[signs > 0].all() and not together[signs < 0].any()


@every_algorithm
@given(st.integers(1, 40), st.integers(0, 999))
def test_no_entity_spans_two_components(algorithm, n, seed):
    rng = np.random.default_rng(seed)
    w = sparse.csr_array(symmetric(rng.normal(1, 1, (n, n)) * (rng.random((n, n)) < 1.5 / n)))
    component = connected_components(w)[1]
    for entity in Partition(algorithm(w, seed, init=np.zeros(n, int)).labels).clusters:
        assert len(set(component[list(entity)])) == 1


@every_algorithm
def test_a_chain_of_must_links_overrules_every_weight(algorithm):
    w, hard = symmetric(-np.ones((30, 30))), 1000.0
    w[range(29), range(1, 30)] = w[range(1, 30), range(29)] = hard
    assert len(set(algorithm(sparse.csr_array(w), hard=hard).labels)) == 1


@every_algorithm
def test_contradictory_constraints_count_as_weights(algorithm):
    w = sparse.csr_array(9 * np.array([[0.0, 1, -1], [1, 0, 1], [-1, 1, 0]]))
    assert np.array_equal(algorithm(w, hard=9).labels, algorithm(w).labels)


@pytest.mark.parametrize("size", [1e-4, 1, 1e9])
@pytest.mark.parametrize("solve", [local_search, ilp])
def test_the_optimum_under_constraints_at_any_scale(solve, size):
    for seed in range(15):
        w, _, hard = constrained(10, seed, size)
        for declared in (hard, np.inf):
            labels = solve(sparse.csr_array(w), hard=declared).labels
            assert score(w, labels) == pytest.approx(optimum(w), abs=1e-6 * size, rel=1e-12)


@pytest.mark.parametrize("solve", [*ALGORITHMS.values(), ilp])
def test_tiny_graphs_stored_zeros_and_the_input_left_alone(solve):
    for n in (0, 1, 2):
        assert Partition(solve(sparse.csr_array((n, n))).labels) == Partition(range(n))
    w = sparse.csr_array(np.ones((4, 4)))
    w.data[:] = weights = [0, 2, 0, 0, 2, 0, 0, 0, 0, 0, 0, -1, 0, 0, -1, 0]
    assert Partition(solve(w).labels) == Partition([0, 0, 1, 2])
    assert w.data.tolist() == weights
    with pytest.raises(ValueError, match="one label for each of the 4 mentions"):
        solve(w, init=[0, 1])


@given(st.sampled_from(list(FAMILIES)), st.integers(1, 120), st.integers(0, 999))
def test_local_search_never_loses_what_it_was_given(family, n, seed):
    w = draw(family, n, seed)
    init = local_search(sparse.csr_array(w), seed + 1).labels
    assert score(w, local_search(sparse.csr_array(w), seed, init).labels) >= score(w, init) - 1e-9


def test_local_search_splits_an_entity_that_no_single_mention_would_leave():
    w = symmetric(np.kron([[5.0, -0.1], [-0.1, 5]], np.ones((4, 4))))
    w[0, 4] = w[4, 0] = 1
    found = local_search(sparse.csr_array(w), init=np.zeros(8, int), record=True)
    assert [(m.kind, len(m.mentions), round(m.gain, 9)) for m in found.moves] == [("split", 4, 0.5)]


def test_the_record_of_a_plain_descent_is_one_gain_a_step():
    w = symmetric(np.kron([[2.0, -1], [-1, 2]], np.ones((3, 3))))
    moves = local_search(sparse.csr_array(w), record=True).moves
    assert [(move.kind, len(move.mentions)) for move in moves] == [("move", 1)] * 4
    assert sorted(move.gain for move in moves) == [2, 2, 4, 4]


def test_local_search_beats_greedy_merging_on_a_large_grid_and_tells_how():
    chain = sparse.diags_array(np.ones(29), offsets=1)
    upper = sparse.csr_array(sparse.kronsum(chain, chain))
    upper.data = np.random.default_rng(0).normal(0.2, 1, upper.nnz)
    w, dense = upper + upper.T, (upper + upper.T).toarray()
    found = local_search(w, record=True)
    assert score(dense, found.labels) > score(dense, greedy(w).labels)
    assert all(move.gain > 0 and len(move.mentions) == 1 for move in found.moves[:100])
    assert sum(move.gain for move in found.moves) == pytest.approx(score(dense, found.labels))


def test_local_search_matches_the_ilp_on_documents():
    hits = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        name = rng.zipf(1.3, 50 + 6 * seed) % 150  # a few frequent names and many rare ones
        between = symmetric(rng.normal(-4, 2, (150, 150))) + 4 * np.eye(150)
        w = symmetric(between[name][:, name] + rng.normal(0, 0.5, (len(name),) * 2))
        proof = ilp(sparse.csr_array(w), init=name)
        assert proof.proven
        hits.append(score(w, local_search(sparse.csr_array(w), 1).labels) > proof.score - 1e-9)
    assert all(hits)


@pytest.mark.parametrize("family", FAMILIES)
def test_ilp_owes_its_answer_to_the_proof_and_not_to_local_search(family, monkeypatch):
    def stay(w, seed=0, init=None):
        return SearchResult(np.arange(w.shape[0]) if init is None else init.astype(int), None, 0)

    monkeypatch.setattr(inspect.getmodule(ilp), "local_search", stay)
    for seed in range(5):
        w = draw(family, 11, seed)
        proof = ilp(sparse.csr_array(w))
        assert proof.proven and score(w, proof.labels) == pytest.approx(optimum(w))


def test_ilp_compiles_before_it_starts_its_clock(monkeypatch):
    module, events = inspect.getmodule(ilp), []
    monkeypatch.setattr(module, "_load_solver", lambda: events.append("compile"))
    monkeypatch.setattr(
        module, "time", SimpleNamespace(monotonic=lambda: events.append("clock") or monotonic())
    )
    ilp(sparse.csr_array(draw(next(iter(FAMILIES)), 5, 0)))
    assert events[:2] == ["compile", "clock"]


def test_the_first_round_alone_finds_entities_planted_in_a_dense_graph():
    entity = np.arange(300) % 30
    planted = np.where(entity[:, None] == entity, 1.0, -1.0) - np.eye(300)
    noise = np.triu(np.random.default_rng(0).normal(0, 0.8, (300, 300)), 1)
    w = planted + noise + noise.T
    found = local_search(sparse.csr_array(w), rounds=0, record=True)
    assert score(w, found.labels) >= score(w, entity) - 1e-9
    assert sum(step.gain for step in found.moves) == pytest.approx(score(w, found.labels))


@pytest.mark.parametrize("limit", [0, 0.003, 0.03])
def test_ilp_bounds_the_optimum_when_time_runs_out(limit):
    w = draw("signs", 15, 0)
    proof = ilp(sparse.csr_array(w), limit)
    assert proof.score <= optimum(w) <= proof.bound + 1e-9
    assert proof.gap == pytest.approx(proof.bound - proof.score)
    assert not ilp(sparse.csr_array(draw("normal", 80, 0)), limit).proven


def test_a_long_record_is_cut_short_but_still_arrives():
    n = 3 * MAX_STEPS
    path = sparse.diags_array(np.random.default_rng(0).normal(1, 1, n - 1), offsets=1)
    w = sparse.csr_array(path + path.T)
    found, labels = local_search(w, record=True), np.arange(n)
    assert found.dropped and len(found.moves) <= MAX_STEPS + len(set(found.labels))
    for move in found.moves:
        labels[list(move.mentions)] = move.to
    assert Partition(labels) == Partition(found.labels)
    assert sum(move.gain for move in found.moves) == pytest.approx(w.data.clip(0).sum() / 2)


@given(st.sampled_from(["normal", "attractive", "sparse", "blocks"]), st.integers(0, 999))
def test_greedy_is_the_textbook_algorithm(family, seed):
    w, entities = draw(family, 14, seed), [[i] for i in range(14)]
    while len(entities) > 1:
        a, b = max(itertools.combinations(entities, 2), key=lambda ab: w[np.ix_(*ab)].sum())
        if w[np.ix_(a, b)].sum() <= 0:
            break
        entities.remove(b)
        a += b
    assert Partition(greedy(sparse.csr_array(w)).labels) == Partition.from_clusters(entities)


def test_pivot_gives_each_mention_an_equal_chance():
    w = sparse.csr_array([[0.0, 3, -9], [3, 0, 2], [-9, 2, 0]])
    counts = Counter(Partition(pivot(w, seed).labels).labels for seed in range(900))
    assert counts.keys() == {(0, 0, 0), (0, 0, 1), (0, 1, 1)}
    assert all(240 < count < 360 for count in counts.values())


def published_cautious(friends, v, delta):
    """A(v) of Bansal, Blum and Chawla, on sets. A vertex is its own friend."""

    def good(x, a, d):
        return len(friends[x] & a) >= (1 - d) * len(a) and len(friends[x] - a) <= d * len(a)

    a = set(friends[v])
    while bad := [x for x in a if not good(x, a, 3 * delta)]:
        a.remove(max(bad))
    return a and a | {y for y in friends if good(y, a, 7 * delta)}


@pytest.mark.parametrize("seed", range(8))
def test_cautious_is_the_published_algorithm_on_signs(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(150) // 50
    flips = rng.random((150, 150)) < np.where(np.arange(150) % 70 == 5, 0.15, 0.002)
    w = symmetric(np.where((truth[:, None] == truth) != (flips | flips.T), 1.0, -1.0))
    friends = {x: {x, *np.flatnonzero(w[x] > 0).tolist()} for x in range(150)}
    expected = []
    while a := next(filter(None, (published_cautious(friends, v, 1 / 21) for v in friends)), None):
        expected += [sorted(a)] * (len(a) > 1)
        friends = {x: others - a for x, others in friends.items() if x not in a}
    _, entities = clean_entities(Edges.from_matrix(sparse.csr_array(w)), list(range(150)), 1 / 21)
    assert expected and sorted(entity.tolist() for entity in entities) == sorted(expected)


def test_cautious_tolerates_a_light_flaw_but_not_a_heavy_one():
    w = symmetric(np.full((8, 8), 2.0))
    for flaw, entities in ((-0.1, 1), (-30, 2)):
        w[0, 1] = w[1, 0] = flaw
        assert len(set(cautious(sparse.csr_array(w)).labels)) == entities
