"""Variable elimination: exact inference on any factor graph of small treewidth.

Each variable has a bucket: a table over it and its neighbors at its elimination. Summing it out
leaves a message for a later bucket, and turns its table into P(variable | neighbors). A pass back
through the buckets turns those into joint distributions, which give every marginal.
"""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from idmodels._kernel import jit
from idmodels.graph import Hits
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.elementary import exp, log
from idmodels.inference.ordering import find_cliques
from idmodels.inference.packing import PackedHits, pack_hits

MAX_CELLS = 10**8


class Buckets(NamedTuple):
    """The tables, in the order of elimination. A bucket's first variable is its own."""

    sizes: Ints  # of each variable
    turns: Ints  # each variable's bucket
    scope_bounds: Ints
    scopes: Ints
    cell_bounds: Ints
    cells: Floats


@jit(cache=True, allocates=True)
def _collect_messages(
    buckets: Buckets,
    hits: PackedHits,
    evidence: Ints,
    maximize: bool,
    strides: Ints,
    index: Ints,
    message: Floats,
) -> float:
    """Add each factor to its first variable's bucket, eliminate in order, and return log Z."""
    bucket_count, log_z = len(buckets.turns), 0.0
    for h in range(len(hits.offset)):
        bucket, offset = bucket_count, hits.offset[h]
        for edge in range(hits.start[h], hits.start[h + 1]):
            v = hits.variable[edge]
            if evidence[v] >= 0:
                offset += evidence[v] * hits.stride[edge]
            else:
                bucket, strides[v] = min(bucket, buckets.turns[v]), strides[v] + hits.stride[edge]
        log_z += _add_table(buckets, bucket, strides, index, hits.values[offset:])
    for bucket in range(bucket_count):
        table = _get_table(buckets, bucket)
        count = len(table) // buckets.sizes[buckets.scopes[buckets.scope_bounds[bucket]]]
        _sum_out(table, message[:count], message[count : 2 * count], maximize)
        log_z += _add_table(
            buckets, _set_strides(buckets, bucket, strides), strides, index, message
        )
    return log_z


@jit(cache=True, allocates=True)
def _distribute_messages(buckets: Buckets, strides: Ints, index: Ints, message: Floats) -> None:
    """From the last bucket back, multiply each table by the distribution of its neighbors."""
    for bucket in range(len(buckets.turns) - 1, -1, -1):
        parent, table = _set_strides(buckets, bucket, strides), _get_table(buckets, bucket)
        if parent < len(buckets.turns):
            count = len(table) // buckets.sizes[buckets.scopes[buckets.scope_bounds[bucket]]]
            joint = _index_table(buckets, parent, strides, index)
            message[:count] = 0.0
            for k in range(len(joint)):
                message[np.uint32(index[k])] += joint[k]
            for start in range(0, len(table), count):
                row = table[start : start + count]
                for k in range(count):
                    row[k] *= message[k]


@jit(allocates=True)
def _sum_out(table: Floats, message: Floats, totals: Floats, maximize: bool) -> None:
    """Reduce the first axis of the logarithms `table` to `message`, and normalise along it."""
    count = len(message)
    message[:], totals[:] = -np.inf, 0.0
    for start in range(0, len(table), count):
        row = table[start : start + count]
        for k in range(count):
            message[k] = max(message[k], row[k])
    for start in range(0, len(table), count):
        row = table[start : start + count]
        for k in range(count):
            row[k] = exp(row[k] - max(message[k], -1e300))
            totals[k] += row[k]
    for start in range(0, len(table), count):
        row = table[start : start + count]
        for k in range(count):
            row[k] /= max(totals[k], 1.0)
    for k in range(0 if maximize else count):
        message[k] += log(totals[k])


@jit(allocates=True)
def _get_table(buckets: Buckets, bucket: int) -> Floats:
    return buckets.cells[buckets.cell_bounds[bucket] : buckets.cell_bounds[bucket + 1]]


@jit(allocates=True)
def _set_strides(buckets: Buckets, bucket: int, strides: Ints) -> int:
    """Set the `strides` of the message from `bucket`, and return the bucket that receives it."""
    parent, stride = len(buckets.turns), 1
    for k in range(buckets.scope_bounds[bucket + 1] - 1, buckets.scope_bounds[bucket], -1):
        v = buckets.scopes[k]
        parent, strides[v], stride = (
            min(parent, buckets.turns[v]),
            stride,
            stride * buckets.sizes[v],
        )
    return parent


@jit(allocates=True)
def _index_table(buckets: Buckets, bucket: int, strides: Ints, index: Ints) -> Floats:
    """Return a bucket's table, with each cell's `index` under `strides`, which are then reset."""
    index[0], count = 0, 1
    for k in range(buckets.scope_bounds[bucket + 1] - 1, buckets.scope_bounds[bucket] - 1, -1):
        v = buckets.scopes[k]
        for state in range(1, buckets.sizes[v]):
            block, offset = index[state * count :], state * strides[v]
            for m in range(count):
                block[m] = index[m] + offset
        strides[v], count = 0, count * buckets.sizes[v]
    return _get_table(buckets, bucket)


@jit(allocates=True)
def _add_table(buckets: Buckets, bucket: int, strides: Ints, index: Ints, values: Floats) -> float:
    """Add `values` to a bucket's table. Past the last bucket it is a constant, and is returned."""
    if bucket == len(buckets.turns):
        return values[0]
    table = _index_table(buckets, bucket, strides, index)
    for k in range(len(table)):
        table[k] += values[np.uint32(index[k])]
    return 0.0


class Elimination:
    """Sum the variables out one at a time, each from the product of the factors that hold it.

    A variable that one-variable factors leave with one state is evidence, and links no others.
    With `maximize`, take maxima instead: `log_z` is then the best score.
    """

    def __init__(
        self, sizes: Ints, factors: Sequence[Hits], maximize: bool = False, limit: int = MAX_CELLS
    ) -> None:
        self.sizes, self._evidence = sizes.tolist(), _find_evidence(factors)
        scopes = [scope for hits in factors for scope in hits.scopes.tolist()]
        if self._evidence:
            scopes = [[v for v in scope if v not in self._evidence] for scope in scopes]
        self.cliques = cliques = find_cliques(self.sizes, scopes, limit)
        counts = [prod(self.sizes[v] for v in clique) for clique in cliques]
        self._buckets = Buckets(
            np.array(self.sizes, dtype=np.int64),
            np.argsort([clique[0] for clique in cliques]),
            np.cumsum([0, *map(len, cliques)]),
            np.array([v for clique in cliques for v in clique], dtype=np.int64),
            np.cumsum([0, *counts]),
            np.zeros(sum(counts)),
        )
        evidence = np.full(len(sizes), -1)
        for v, state in self._evidence.items():
            evidence[v] = state
            self._get_table(v)[np.arange(self.sizes[v]) != state] = -np.inf
        self._largest = max(counts, default=1)
        buffers = self._create_buffers()
        self.log_z = _collect_messages(
            self._buckets, pack_hits(factors), evidence, maximize, *buffers
        )

    def marginal(self, *scope: int) -> Floats:
        """Return the joint distribution of one variable, or of the variables of one factor."""
        _ = self._has_joints
        if len(scope) == 1:
            return self._get_table(scope[0]).reshape(self.sizes[scope[0]], -1).sum(axis=1)
        joint, free = (
            np.zeros([self.sizes[v] for v in scope]),
            [v for v in scope if v not in self._evidence],
        )
        first = min(free or scope, key=self._buckets.turns.__getitem__)
        clique = self.cliques[self._buckets.turns[first]]
        cells = tuple(self._evidence.get(v, slice(None)) for v in scope)
        joint[cells] = np.einsum(
            self._get_table(first), range(len(clique)), [*map(clique.index, free)]
        )
        return joint

    def find_best_state(self) -> Ints:
        """Return the best state, after eliminating with `maximize`."""
        state = np.zeros(len(self.sizes), dtype=np.int64)
        for variable, *given in reversed(self.cliques):
            state[variable] = self._get_table(variable)[(slice(None), *state[given])].argmax()
        return state

    def sample(self, count: int, rng: np.random.Generator) -> Ints:
        """Return independent states, one row each."""
        states = np.zeros((len(self.sizes), count), dtype=np.int64)
        for variable, *given in reversed(self.cliques):
            totals = self._get_table(variable)[(slice(None), *states[given])].cumsum(axis=0)
            totals = totals.reshape(len(totals), -1)
            states[variable] = (totals <= rng.random(count) * totals[-1]).sum(axis=0)
        return states.T

    @cached_property
    def _has_joints(self) -> bool:
        _distribute_messages(self._buckets, *self._create_buffers())
        return True

    def _create_buffers(self) -> tuple[Ints, Ints, Floats]:
        strides = np.zeros(len(self.sizes), dtype=np.int64)
        return strides, np.empty(self._largest, dtype=np.int32), np.empty(2 * self._largest)

    def _get_table(self, variable: int) -> Floats:
        turn = self._buckets.turns[variable]
        start, stop = self._buckets.cell_bounds[turn : turn + 2].tolist()
        return self._buckets.cells[start:stop].reshape([self.sizes[v] for v in self.cliques[turn]])


def _find_evidence(factors: Sequence[Hits]) -> dict[int, int]:
    """Return the state of each variable that a one-variable factor allows only one of."""
    evidence: dict[int, int] = {}
    for scopes, tables, which in factors:
        if tables.ndim == 2 and tables.min(initial=0) == -np.inf:
            is_allowed = tables[which] > -np.inf
            rows = is_allowed.sum(axis=1) == 1
            states = is_allowed[rows].argmax(axis=1).tolist()
            evidence |= dict(zip(scopes[rows, 0].tolist(), states, strict=True))
    return evidence
