"""The dynamic programme over subsets: exact inference in O(3^n) when scores add up over clusters.

Write a set of mentions as the bits of an integer, and f(T) for the weight of T as one cluster.
Every partition of S has one cluster T that holds the first mention of S, so

    Z(S) = sum over those T of f(T) * Z(S - T),        Z({}) = 1.

With max in place of the sum, this gives the best partition.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from idmodels._kernel import jit
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.logspace import normalize

MAX_MENTIONS = 20
SUM, LOG_SUM, MAX = 0, 1, 2
NEGLIGIBLE = 40.0  # nats below which a term cannot change a float64 sum
LARGEST = 650.0  # nats up to which weights can be multiplied without logarithms
CHUNK = 2**14  # subsets between returns to Python, where Ctrl-C is handled


@jit(forceinline=True)
def _add_term(total: float, f: float, z: float, operation: int) -> float:
    if operation == SUM:
        return total + f * z
    term = f + z
    if operation == MAX or abs(term - total) > NEGLIGIBLE:
        return max(total, term)
    return np.logaddexp(total, term)


@jit(forceinline=True)
def _sum_first_clusters(f: Floats, z: Floats, first: int, others: int, operation: int) -> float:
    total = f[first] * z[others] if operation == SUM else f[first] + z[others]
    joined = others
    while joined:
        total = _add_term(
            total, f[np.uint64(first | joined)], z[np.uint64(others ^ joined)], operation
        )
        joined = (joined - 1) & others
    return total


@jit(cache=True)
def _fill_subsets(f: Floats, z: Floats, start: int, stop: int, step: int, operation: int) -> None:
    """Z(S) for a range of subsets S."""
    for subset in range(start, stop, step):
        first = subset & -subset
        if operation == SUM:  # a constant `operation` lets the compiler drop the other branches
            z[subset] = _sum_first_clusters(f, z, first, subset ^ first, SUM)
        elif operation == MAX:
            z[subset] = _sum_first_clusters(f, z, first, subset ^ first, MAX)
        else:
            z[subset] = _sum_first_clusters(f, z, first, subset ^ first, LOG_SUM)


@jit(cache=True)
def _count_clusters(
    f: Floats, log_z: Floats, counts: Floats, start: int, stop: int, step: int
) -> None:
    """``counts[S // 2, k]``: the probability that a partition of S has k clusters."""
    for subset in range(start, stop, step):
        first = subset & -subset
        others = joined = subset ^ first
        row = counts[(subset + 1) // 2]
        while True:
            log_p = f[first | joined] + log_z[others ^ joined] - log_z[subset]
            if log_p > -NEGLIGIBLE:
                p, left = np.exp(log_p), counts[(others ^ joined) // 2]
                for k in range(len(row) - 1):
                    row[k + 1] += p * left[k]
            if not joined:
                break
            joined = (joined - 1) & others


class Subsets:
    """Exact inference from the log-weight `f` of every subset as a cluster."""

    def __init__(self, f: Floats) -> None:
        self.n, self.full_set = len(f).bit_length() - 1, len(f) - 1
        alone = f[1 << np.arange(self.n)]
        self.offset = float(alone.sum())
        self.f = f - sum_subsets(alone)  # singletons now weigh 1, so 1 <= Z(S) <= Z(all)

    def _iter_ranges(self, every: bool) -> Iterator[tuple[int, int, int]]:
        """Subsets in order. Z(all) needs only those without mention 0."""
        step = 1 if every else 2
        for start in range(step, self.full_set, CHUNK):
            yield start, min(start + CHUNK, self.full_set), step
        yield self.full_set, self.full_set + 1, 1

    def _run_recursion(self, f: Floats, operation: int) -> Floats:
        z = np.full(len(f), 1.0 if operation == SUM else 0.0)
        for start, stop, step in self._iter_ranges(every=operation != MAX):
            _fill_subsets(f, z, start, stop, step, operation)
        return z

    @cached_property
    def _best(self) -> Floats:
        return self._run_recursion(self.f, MAX)

    @cached_property
    def _log_z(self) -> Floats:
        if self._best[-1] < LARGEST:
            return np.log(self._run_recursion(np.exp(self.f), SUM))
        return self._run_recursion(self.f, LOG_SUM)

    @property
    def log_z(self) -> float:
        """The log of the total weight of all partitions."""
        return float(self._log_z[-1]) + self.offset

    @cached_property
    def clusters(self) -> Floats:
        """For each subset T, the probability that it is exactly one entity."""
        p = np.exp(self.f + self._log_z[::-1] - self._log_z[-1])
        p[0] = 0
        return p

    @cached_property
    def pair_probabilities(self) -> Floats:
        """For each pair, the total probability of the clusters that hold it."""
        within = self.clusters.copy()
        for i in range(self.n):
            halves = within.reshape(-1, 2, 1 << i)
            halves[:, 0] += halves[:, 1]
        bits = 1 << np.arange(self.n)
        return within[bits[:, None] | bits].clip(max=1)

    def entity_counts(self) -> Floats:
        """The probability of 0, 1, ..., n entities."""
        counts = np.zeros((len(self.f) // 2 + 1, self.n + 1))
        counts[0, 0] = 1
        for start, stop, step in self._iter_ranges(every=False):
            _count_clusters(self.f, self._log_z, counts, start, stop, step)
        return counts[-1]

    def find_best_labels(self) -> Ints:
        """The labels of the best partition."""
        labels, left = np.zeros(self.n, dtype=np.int64), self.full_set
        while left:
            options = _list_first_clusters(left)
            chosen = int(options[np.argmax(self.f[options] + self._best[left ^ options])])
            labels[chosen >> np.arange(self.n) & 1 == 1] = (chosen & -chosen).bit_length() - 1
            left ^= chosen
        return labels

    def sample(self, count: int, rng: np.random.Generator) -> Ints:
        """Independent partitions, drawn one cluster at a time."""
        labels, left = np.zeros((count, self.n), dtype=np.int64), np.full(count, self.full_set)
        for i in range(self.n):
            waiting = np.flatnonzero(left >> i & 1)
            waiting = waiting[np.argsort(left[waiting], kind="stable")]
            subsets, starts = np.unique(left[waiting], return_index=True)
            for subset, rows in zip(subsets.tolist(), np.split(waiting, starts[1:]), strict=False):
                options = _list_first_clusters(subset)
                below = normalize(self.f[options] + self._log_z[subset ^ options]).cumsum()
                chosen = options[below.searchsorted(rng.random(len(rows)) * below[-1], "right")]
                labels[rows] += i * (chosen[:, None] >> np.arange(self.n) & 1)
                left[rows] ^= chosen
        return labels


def sum_subsets(values: np.ndarray) -> np.ndarray:
    """For each subset, the sum of its members' values."""
    sums = np.zeros(2 ** len(values), dtype=values.dtype)
    for i, value in enumerate(values):
        sums[2**i : 2 ** (i + 1)] = sums[: 2**i] + value
    return sums


def _list_first_clusters(subset: int) -> Ints:
    """The subsets of a set that hold its first mention."""
    first, *others = (1 << i for i in range(subset.bit_length()) if subset >> i & 1)
    return first + sum_subsets(np.array(others, dtype=np.int64))
