"""Bansal, Blum and Chawla's algorithm for minimising disagreements, in a weighted form."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from idmodels._kernel import jit
from idmodels.inference.partitioning.problem import Problem
from idmodels.inference.partitioning.signed import Edges, Labels, Weights
from idmodels.inference.partitioning.trace import SearchResult

DELTAS = (1 / 44, 1 / 14, 1 / 9)
FREE, INSIDE, DELETED = 0, 1, 2


def cautious(
    w: Weights,
    seed: int = 0,
    init: ArrayLike | None = None,
    record: bool = False,
    hard: float = np.inf,
) -> SearchResult:
    """Cut out one nearly clean entity after another, and leave the other mentions as singletons.

    This is the algorithm Cautious, which McCallum and Wellner used in a weighted form that they do
    not specify. Ours is as follows. Among the mentions that remain, `x` is *d-good* for a set `A`
    if its negative weight into `A` and its positive weight out of `A` are each at most `d * mass`.
    The mass is the sum of `|w|` between `x` and `A`; if `x` is in `A`, it counts itself at the mean
    of the others. For each remaining mention `v`, in random order:

    1. Let `A` be `v` and its positive neighbours.
    2. While a member of `A` is not 3δ-good for `A`, remove it.
    3. Add, all at once, the mentions that are 7δ-good for `A`.
    4. Unless `A` is empty, it is an entity. Delete it from the graph.

    This repeats until every `A` comes out empty. If every pair weighs +1 or -1, the mass is `|A|`
    and this is the published algorithm, whose constant-factor guarantee is for δ = 1/44. That value
    tolerates no flaw in an entity of under 15 mentions, so we run δ = 1/44, 1/14 and 1/9 and keep
    the best score. It builds each entity afresh, whatever `init` is. The arguments are those of
    `local_search`.

    >>> from scipy.sparse import csr_array
    >>> w = csr_array([[0.0, 2, -1], [2, 0, -3], [-1, -3, 0]])
    >>> cautious(w, record=True).moves
    [Step(kind='clean', mentions=(1,), to=0, gain=2.0)]
    """
    problem = Problem(w, init, record, hard)
    problem.reset_start()
    order = np.random.default_rng(seed).permutation(problem.n).tolist()
    runs = (clean_entities(problem.edges, order, delta) for delta in DELTAS)
    labels, entities = max(runs, key=lambda run: problem.edges.score(run[0]))
    for entity in entities:
        problem.record("clean", entity[1:], entity[0])
    return problem.build_result(labels)


def clean_entities(edges: Edges, order: list[int], delta: float) -> tuple[Labels, list[NDArray]]:
    """One run of Cautious: the labels, and the entities of several mentions in the order found."""
    n = len(order)
    labels, entities = np.arange(n), []
    status, members, sums = np.full(n, FREE, np.uint8), np.empty(n, np.int64), np.zeros((n, 3))
    sums[:, 2] = np.bincount(edges.repeat_by_source(labels), np.maximum(edges.weight, 0), n)
    while order:
        for v in order:
            size = _extract_entity(*edges, status, sums, members, v, delta)
            if size > 1:
                entities.append(np.sort(members[:size]))
                labels[members[:size]] = members[0]
        remaining = [v for v in order if status[v] == FREE]
        order = remaining if len(remaining) < len(order) else []
    return labels, entities


@jit(forceinline=True)
def _is_good(sums: NDArray, x: int, inside: bool, size: int, delta: float) -> bool:
    """`sums[x]` is x's positive weight into A, its negative weight into A, and all its positive."""
    mass = sums[x, 0] + sums[x, 1]
    if inside:
        mass = mass * size / (size - 1) if size > 1 else 0.0
    violation = max(sums[x, 1], sums[x, 2] - sums[x, 0])
    return violation <= delta * mass * (1 + 1e-9) and (inside or sums[x, 0] > 0)


@jit
def _update_sums(edges: Edges, sums: NDArray, x: int, sign: float) -> None:
    """Update the sums of x's neighbours as it enters A (+1) or leaves it (-1)."""
    for e in range(edges.start[x], edges.start[x + 1]):
        sums[edges.other[e], 0] += sign * max(edges.weight[e], 0.0)
        sums[edges.other[e], 1] += sign * max(-edges.weight[e], 0.0)


@jit(cache=True)
def _extract_entity(
    start: NDArray,
    other: NDArray,
    weight: NDArray,
    status: NDArray,
    sums: NDArray,
    members: NDArray,
    v: int,
    delta: float,
) -> int:
    """Steps 1 to 4 for one mention. Puts the entity at the front of `members`; returns its size."""
    if status[v] == DELETED:
        return 0
    edges, size, members[0] = Edges(start, other, weight), 1, v
    for e in range(start[v], start[v + 1]):
        if weight[e] > 0 and status[other[e]] == FREE:
            members[size] = other[e]
            size += 1
    for x in members[:size]:
        status[x] = INSIDE
        _update_sums(edges, sums, x, 1.0)

    before = 0
    while size != before:
        before = size
        for k in range(size - 1, -1, -1):
            x = members[k]
            if not _is_good(sums, x, True, size, 3 * delta):
                size -= 1
                status[x], members[k] = FREE, members[size]
                _update_sums(edges, sums, x, -1.0)

    core = size
    for x in members[:core]:
        for y in other[start[x] : start[x + 1]]:
            if status[y] == FREE and _is_good(sums, y, False, core, 7 * delta):
                status[y], members[size] = INSIDE, y
                size += 1

    for x in members[:core]:
        _update_sums(edges, sums, x, -1.0)
    for x in members[:size]:
        status[x] = DELETED
        for e in range(start[x], start[x + 1]):
            sums[other[e], 2] -= max(weight[e], 0.0)
    return size
