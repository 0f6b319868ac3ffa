"""Local search with merges and splits, in rounds that each perturb the best partition so far."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from idmodels._kernel import jit
from idmodels.inference.partitioning.descent import (
    SearchWorkspace,
    coarsen_graph,
    descend_level,
    merge_mutual_neighbors,
    relabel_by_first,
)
from idmodels.inference.partitioning.problem import Problem
from idmodels.inference.partitioning.signed import Edges, Labels, Weights, unite_sets
from idmodels.inference.partitioning.trace import MAX_STEPS, SearchResult

# The kinds of round, taken in turn: the share of the mentions that it perturbs, and its noise.
ROUNDS = np.array(
    [(0, 0.75), (0, 0.75), (0, 1), (0.2, 1), (0.4, 0), (0.2, 0), (0.3, 0.5), (0.1, 0), (0.5, 0)]
)
# From LARGE mentions on, the first round begins by merging heaviest neighbors; or, if a mention has
# more than DENSE edges on average, it is a noisy one.
LARGE, DENSE = 100, 90
RECORDED_LEVELS = 64


def local_search(
    w: Weights,
    seed: int = 0,
    init: ArrayLike | None = None,
    record: bool = False,
    hard: float = np.inf,
    rounds: int | None = None,
) -> SearchResult:
    """Move mentions, merge entities and split them, for as long as that raises the score.

    A round moves single mentions until none gains, groups each with its heaviest neighbor
    in its entity, moves the groups, groups again, and so on up to whole entities. Later rounds
    move some mentions or add noise, to leave a local optimum, and replace the best partition
    wherever they beat it. The result scores no less than an `init` that obeys the constraints.

    Parameters
    ----------
    w
        Symmetric finite weights in CSR form, with zeros or nothing on the diagonal.
    seed
        The same seed gives the same result, with a record or without.
    init
        The labels to start from; singletons by default.
    record
        Keep the moves: those of the first round, then the net change made by all later ones.
    hard
        The weight that stands for a must-link, and whose negative is a cannot-link. It exceeds
        the sum of all other `|w|`. Constraints are obeyed unless they contradict each other.
    rounds
        The most rounds after the first. Default: until they stop gaining.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> w = csr_array([[0.0, 3, -4], [3, 0, 2], [-4, 2, 0]])
    >>> found = local_search(w, init=[0, 1, 1], record=True)
    >>> found.labels
    array([0, 0, 2])
    >>> [(move.kind, move.mentions, move.gain) for move in found.moves]
    [('move', (1,), 1.0)]
    """
    problem = Problem(w, init, record, hard)
    edges, n, best = problem.edges, problem.n, problem.start
    component = edges.label_components()
    if np.bincount(component).max(initial=0) < 0.8 * n:  # edges between components decide nothing
        edges = edges.select_edges(edges.find_inner_edges(component))
    work = SearchWorkspace.allocate(n, seed, MAX_STEPS * record)
    buffers = tuple(Edges(*map(np.empty_like, edges)) for _ in range(2))  # levels use them in turn
    arrays = best, np.empty_like(best), work, buffers

    max_idle_rounds, max_rounds, cooling, batch = _choose_effort(n, len(edges.other))
    max_rounds = max_rounds if rounds is None else rounds
    levels = np.zeros((RECORDED_LEVELS * record, n + 1), np.uint32)
    is_fresh_start, dense = init is None and n >= LARGE, len(edges.other) > DENSE * n
    first = ROUNDS[:1] if is_fresh_start and dense else np.zeros((1, 2))
    _run_rounds(edges, *arrays, first, cooling, is_fresh_start and not dense, levels)
    if record:
        _record_moves(problem, work, levels)
    conflict = edges.weight.min(initial=0) < 0  # without one, the first round is perfect
    done, stop = 0, max_idle_rounds if conflict else 0
    while done < min(stop, max_rounds):
        kinds = ROUNDS[np.arange(done, min(done + batch, max_rounds)) % len(ROUNDS)]
        done += len(kinds)
        if _run_rounds(edges, *arrays, kinds, cooling, False, levels[:0]):
            stop = done + max_idle_rounds
    return problem.build_result(best)


def _choose_effort(n: int, entries: int) -> tuple[int, int, int, int]:
    """Return the limits of a search. A larger graph gets fewer rounds, with slower cooling.

    These are the rounds without a gain that end it, the most rounds in all, the sweeps over which
    the noise falls, and the rounds between two returns to Python.
    """
    cost = entries + 10 * n + 1
    max_idle_rounds = min(int(4000 / cost**0.5) + 1, 100, n * n)
    max_rounds = min(max(5_000_000 // cost - 1, 2), 4 * max_idle_rounds)
    cooling = max(min(n // 25, int(40_000 / cost**0.5)), 4)
    return max_idle_rounds, max_rounds, cooling, min(1_000_000 // cost, max_idle_rounds // 4) + 1


def _record_moves(problem: Problem, work: SearchWorkspace, levels: NDArray) -> None:
    """Record the log, whose entries are nodes of several levels, as moves of mentions."""
    done = 0
    for node, end in zip(levels[:, :-1], levels[:, -1].tolist(), strict=True):
        for moved_node, destination in work.move_log[done:end].tolist():
            hosts = np.flatnonzero(node == destination)
            problem.record(
                None, np.flatnonzero(node == moved_node), hosts[0] if destination >= 0 else None
            )
        done = max(done, end)
    problem.steps = done


@jit(cache=True)
def _run_rounds(
    edges: Edges,
    best: Labels,
    labels: Labels,
    work: SearchWorkspace,
    buffers: tuple[Edges, ...],
    rounds: NDArray,
    cooling: int,
    pairing: bool,
    levels: NDArray,
) -> bool:
    """Run `rounds` from `best`, and return True if it improved.

    With `pairing`, `best` is all singletons and the first levels merge instead of moving.
    Each row of `levels` records one level: the node of each mention, then the count of moves.
    """
    n, improved = len(best), False
    for turn in range(len(rounds)):
        perturbation, noise = rounds[turn, 0], rounds[turn, 1]
        for i in range(n):
            labels[i], work.node[i] = best[i], i
        graph, size, sweeps, side = edges, n, cooling, 0
        for level in range(n + 1):
            if pairing:
                merge_mutual_neighbors(graph, labels[:size], work)
            else:
                descend_level(graph, labels[:size], work, perturbation, noise, sweeps)
            if level < len(levels):
                for i in range(n + 1):
                    levels[level, i] = work.node[i] if i < n else work.moves[0]
            before, size = size, coarsen_graph(graph, labels[:size], work, noise, buffers[side])
            if size == before and not pairing:
                break
            if size < before:
                graph, side = buffers[side], 1 - side
            pairing &= size < 0.95 * before
            perturbation, noise, sweeps = 0.0, min(noise, 0.5), cooling // 2
        improved |= _copy_better_regions(edges, best, work.node, work)
    return improved


@jit
def _copy_better_regions(
    edges: Edges, best: Labels, candidate: Labels, work: SearchWorkspace
) -> bool:
    """Copy into `best` each block of mentions in which `candidate` scores higher; True if any.

    A block is a smallest set that holds whole entities of both partitions. Scores add up over
    entities, so each block can be judged alone.
    """
    n, block, gain, improved = len(best), work.groups, work.weight_sums, False
    relabel_by_first(best, work.first)
    relabel_by_first(candidate, work.first)
    for i in range(n):
        block[i] = best[i]
    for i in range(n):
        if best[i] != candidate[i]:
            unite_sets(block, best[i], candidate[i])
    for i in range(n):
        block[i], total = block[block[i]], 0.0
        for e in range(edges.start[i], edges.start[i + 1]):
            j = edges.other[e]
            total += edges.weight[e] * (int(candidate[i] == candidate[j]) - int(best[i] == best[j]))
        gain[block[i]] += total
    for i in range(n - 1, -1, -1):  # a block's gain is kept at its first mention
        if gain[block[i]] > 0:
            best[i], improved = candidate[i], True
        gain[i] = 0.0
    return improved
