"""Choosing the order in which variable elimination takes the variables."""

import heapq
import random
from collections.abc import Iterable, Sequence
from math import prod

from idmodels.graph.errors import UnsupportedGraphError

Scope = tuple[int, ...]
CELLS_PER_RESTART = 3_000  # for each variable: the cells that cost about as much as one more order
MAX_RESTARTS, MAX_RESTART_VARIABLES = 30, 20_000  # the second is summed over the restarts


class TooWideError(UnsupportedGraphError):
    """Exact inference would need tables that are too large."""


def find_cliques(sizes: list[int], scopes: Iterable[Sequence[int]], limit: int) -> list[Scope]:
    """Return each variable with its neighbors at its elimination, in an order with few cells.

    The first try takes the smallest table each time. While the tables would cost more than
    another try, it tries the min-fill rule with random ties.
    """
    neighbors: list[set[int]] = [{v} for v in range(len(sizes))]
    for scope in scopes:
        for v in scope:
            neighbors[v].update(scope)
    best, rng = None, None
    restart_count = min(
        MAX_RESTARTS, 1 + len(sizes) // 8, MAX_RESTART_VARIABLES // (len(sizes) + 1)
    )
    for attempt in range(1 + restart_count):
        if best is not None and limit < attempt * len(sizes) * CELLS_PER_RESTART:
            break
        rng = random.Random(attempt) if attempt else None
        if result := _eliminate_greedily(sizes, [set(each) for each in neighbors], limit, rng):
            best, limit = result
    if best is None:
        raise TooWideError(
            f'exact inference would need tables of more than {limit:,} cells; use method "mcmc"'
        )
    return best


def _eliminate_greedily(
    sizes: list[int], neighbors: list[set[int]], limit: int, rng: random.Random | None
) -> tuple[list[Scope], int] | None:
    """Return the cliques and their total cells, or None past `limit`. With `rng`, use min-fill."""

    def count_cells(v: int) -> int:
        return prod(map(sizes.__getitem__, neighbors[v])) if len(neighbors[v]) < 50 else limit + 1

    def compute_cost(v: int) -> float:
        cells = count_cells(v)
        if rng is None or cells > limit:
            return cells
        return sum(len(neighbors[v] - neighbors[u]) for u in neighbors[v]) + 3 * rng.random()

    costs = [*map(compute_cost, range(len(sizes)))]
    heap, cliques, total = sorted(zip(costs, range(len(sizes)), strict=True)), [], 0
    while heap:
        cost, v = heapq.heappop(heap)
        if not neighbors[v] or cost != costs[v]:
            continue
        total += count_cells(v)
        if total > limit:
            return None
        others, neighbors[v] = neighbors[v] - {v}, set()
        cliques.append((v, *sorted(others)))
        changed = set(others)
        for u in others:
            if rng and not others <= neighbors[u]:  # a new edge lowers its neighbors' fill
                changed |= neighbors[u]
            neighbors[u] |= others
            neighbors[u].discard(v)
        for u in changed - {v}:
            costs[u] = compute_cost(u)
            heapq.heappush(heap, (costs[u], u))
    return cliques, total
