"""An entity's score: every engine and learner gets it from here.

An entity has a table with a column for each value of each group of attributes, and column 0 for
the factors that read no attribute. Its score sums the attributes out:

    score = sum over groups of log sum over the group's columns of exp(table[column])
          + the log-probability of its mentions' antecedents, and of their data under any emissions

The table is a sum of rows: one for each of its mentions, and one for each counter.
"""

import ctypes
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from idmodels._kernel import FALSE, ZERO, Records, jit
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.emission_score import Cell, Gaussian, score_cells, score_points

NEGLIGIBLE = 40.0  # nats below which a term cannot change a float64 sum
CALLBACK_TYPE = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_bool)


class Entry:
    """Adds `value` to a `column`, if `other` is -1 or a mention of the same entity."""

    other: int
    column: int
    value: float


class Chooser:
    """A mention's choice of antecedent."""

    turn: int  # its position in the order of resolution, or -1 if it does not choose
    start: int  # its options
    stop: int
    rank: int  # its index in its component
    is_dense: int  # if 1, it has an option for each mention of its component, by rank
    none_probability: float


class Option:
    """A candidate antecedent."""

    other: int
    probability: float


class EntityTerms(NamedTuple):
    """The templates on single entities, as arrays for compiled code."""

    group_bounds: Ints  # where each group's columns start
    row_bounds: Ints  # where each row's entries start; row i is mention i's
    entries: Records[Entry]
    counter_keys: Ints  # counter c counts the distinct counter_keys[c, i] other than -1
    counter_bounds: Ints  # counter c has a row for each count, from counter_bounds[c]
    choosers: Records[Chooser]
    options: Records[Option]
    gaussians: Records[Gaussian]
    statistics: Floats  # see `build_statistics`
    cells: Records[Cell]
    size_scores: Floats  # the table's score by size; empty unless it depends on nothing else
    count_scores: Floats  # by the number of entities; empty if no template reads that
    hard: float
    version: int  # differs between the values of a graph's parameters


class Scratch(NamedTuple):
    """Buffers to score one entity at a time. Each thread needs its own."""

    members: Ints  # the entity to score
    rows: Ints
    stamps: Ints  # equal to the clock for the members, and from index n for the keys counted
    clock: Ints
    value_counts: Ints
    table: Floats
    callback: Callable[[int, bool], None]  # adds Python templates to the table: see `Scorer`
    has_entity_functions: bool
    has_partition_functions: bool


@jit
def sum_log_range(log_weights: Floats, start: int, stop: int) -> float:
    """Return ``log(sum(exp(log_weights[start:stop])))``."""
    maximum, total, previous, term = -np.inf, 0.0, np.inf, 0.0
    for k in range(start, stop):
        maximum = max(maximum, log_weights[k])
    for k in range(start, stop):
        if log_weights[k] > maximum - NEGLIGIBLE:
            if log_weights[k] != previous:  # the many names that an entity lacks are equal
                previous, term = log_weights[k], np.exp(log_weights[k] - maximum)
            total += term
    return maximum + np.log(total)


@jit
def _stamp_members(scratch: Scratch, size: int) -> None:
    scratch.clock[0] += 1
    for k in range(size):
        scratch.stamps[scratch.members[k]] = scratch.clock[0]


@jit(forceinline=True)
def _is_member(scratch: Scratch, i: int) -> bool:
    return i < 0 or scratch.stamps[i] == scratch.clock[0]


@jit(inline="always")
def _list_rows(terms: EntityTerms, scratch: Scratch, size: int) -> int:
    """Write the entity's row indices to `scratch.rows`, and return their number."""
    counter_count, n = terms.counter_keys.shape
    for k in range(size):
        scratch.rows[k] = scratch.members[k]
    for c in range(counter_count):
        scratch.clock[0] += 1
        row = terms.counter_bounds[c]
        for k in range(size):
            if row == terms.counter_bounds[c + 1] - 1:
                break
            key = terms.counter_keys[c, scratch.members[k]]
            if key >= 0 and scratch.stamps[n + key] != scratch.clock[0]:
                scratch.stamps[n + key] = scratch.clock[0]
                row += 1
        scratch.rows[size + c] = row
    return size + counter_count


@jit
def fill_table(terms: EntityTerms, scratch: Scratch, size: int) -> int:
    """Compute the table of the first `size` members, but for points. Return its number of rows."""
    table, row_count = scratch.table, _list_rows(terms, scratch, size)
    _stamp_members(scratch, size)
    for column in range(len(table)):
        table[column] = 0.0
    for k in range(row_count):
        row = scratch.rows[k]
        for index in range(terms.row_bounds[row], terms.row_bounds[row + 1]):
            entry = terms.entries[index]
            if _is_member(scratch, entry.other):
                table[entry.column] += entry.value
    if len(terms.cells):
        stride = len(terms.cells) // (len(terms.statistics) - 1)
        table[0] += score_cells(terms.cells, stride, scratch.members, size, scratch.value_counts)
    if scratch.has_entity_functions:
        scratch.callback(size, FALSE)
    return row_count


@jit
def score_table(terms: EntityTerms, scratch: Scratch, size: int) -> float:
    """Return the score of the first `size` members' table, with the attributes summed out."""
    fill_table(terms, scratch, size)
    score, bounds = scratch.table[0], terms.group_bounds
    for g in range(1, len(bounds) - 1):
        score += sum_log_range(scratch.table, bounds[g], bounds[g + 1])
    return score


@jit
def _find_first_member(choosers: Records[Chooser], members: Ints, size: int) -> int:
    first = members[0]
    for k in range(1, size):
        if choosers[members[k]].turn < choosers[first].turn:
            first = members[k]
    return first


@jit(forceinline=True)
def _sum_member_options(terms: EntityTerms, scratch: Scratch, size: int, i: int) -> float:
    """Return the numerator of Rennie's equation 3: the probability that `i` chooses a member."""
    chooser, options, total = terms.choosers[i], terms.options, 0.0
    if chooser.is_dense:
        for k in range(size):
            total += options[chooser.start + terms.choosers[scratch.members[k]].rank].probability
    else:
        for index in range(chooser.start, chooser.stop):
            total += options[index].probability * _is_member(scratch, options[index].other)
    return total


@jit
def score_antecedents(terms: EntityTerms, scratch: Scratch, size: int) -> float:
    """Return the log of the product of equation 3 over the first `size` members."""
    first, score = _find_first_member(terms.choosers, scratch.members, size), 0.0
    _stamp_members(scratch, size)
    for k in range(size):
        i = scratch.members[k]
        if terms.choosers[i].turn >= 0:
            p = terms.choosers[i].none_probability
            if i != first:
                p = _sum_member_options(terms, scratch, size, i)
            score += np.log(p) if p > 0 else -terms.hard
    return score


@jit
def _load_members(scratch: Scratch, bounds: Ints, members: Ints, e: int) -> int:
    for k in range(bounds[e + 1] - bounds[e]):
        scratch.members[k] = members[bounds[e] + k]
    return bounds[e + 1] - bounds[e]


@jit(cache=True)
def fill_entity_scores(
    terms: EntityTerms,
    scratch: Scratch,
    bounds: Ints,
    members: Ints,
    sums: Floats,
    out: Floats,
    tables: Floats,
) -> None:
    """Write each entity's score to `out`, and its table to `tables` if that has rows.

    `sums` has each entity's statistics, and then a row of zeros.
    """
    for e in range(len(out)):
        size = _load_members(scratch, bounds, members, e)
        if size:
            rest = score_antecedents(terms, scratch, size) if len(terms.choosers) else 0.0
            rest += score_points(terms.gaussians, terms.statistics, sums, e, ZERO - 1, size)
            out[e] = score_table(terms, scratch, size) + rest
            scratch.table[0] += rest
            for column in range(len(scratch.table) if len(tables) else 0):
                tables[e, column] = scratch.table[column]


@jit(cache=True)
def count_entities(
    terms: EntityTerms,
    scratch: Scratch,
    bounds: Ints,
    members: Ints,
    weights: Floats,
    columns: Floats,
    entry_counts: Floats,
    option_counts: Floats,
) -> None:
    """Add the gradient of the entities' scores, each times its weight, to the two counts.

    ``columns[e]`` has the probabilities of entity e's values; with no rows, its table gives them.
    The last n of `option_counts` are for "no antecedent".
    """
    table, group_bounds = scratch.table, terms.group_bounds
    for e in range(len(weights)):
        size = _load_members(scratch, bounds, members, e)
        if not size or weights[e] == 0:
            continue
        row_count = fill_table(terms, scratch, size)
        for g in range(len(group_bounds) - 1):
            total = sum_log_range(table, group_bounds[g], group_bounds[g + 1])
            previous, p = np.inf, 0.0
            for c in range(group_bounds[g], group_bounds[g + 1]):
                if table[c] != previous:
                    previous, p = table[c], np.exp(table[c] - total)
                table[c] = columns[e, c] if len(columns) else p
        for k in range(row_count):
            row = scratch.rows[k]
            for index in range(terms.row_bounds[row], terms.row_bounds[row + 1]):
                if _is_member(scratch, terms.entries[index].other):
                    entry_counts[index] += weights[e] * table[terms.entries[index].column]
        if len(terms.choosers):
            _count_options(terms, scratch, size, weights[e], option_counts)


@jit
def _count_options(
    terms: EntityTerms, scratch: Scratch, size: int, weight: float, counts: Floats
) -> None:
    choosers, members = terms.choosers, scratch.members
    counts[len(terms.options) + _find_first_member(choosers, members, size)] += weight
    for k in range(size):
        chooser, total = choosers[members[k]], _sum_member_options(terms, scratch, size, members[k])
        if total == 0:
            continue
        for m in range(size if chooser.is_dense else chooser.stop - chooser.start):
            index = chooser.start + (choosers[members[m]].rank if chooser.is_dense else m)
            if _is_member(scratch, terms.options[index].other):
                counts[index] += weight * (terms.options[index].probability / total)


class Scorer:
    """A `Scratch` and the Python side of its callback. Call compiled code inside ``with``.

    The callback reads `count` integers from `Scratch.members`: an entity's mentions, for
    `build_table`, or the sizes of a partition, for `score_sizes`.
    """

    def __init__(
        self,
        terms: EntityTerms,
        build_table: Callable[[tuple[int, ...]], Floats] | None,
        score_sizes: Callable[[tuple[int, ...]], float] | None,
    ) -> None:
        counter_count, n = terms.counter_keys.shape
        members, rows, stamps, clock = np.zeros((4, 2 * n + counter_count), dtype=np.int64)
        value_counts = np.zeros(terms.cells["value"].max(initial=0) + 1, dtype=np.int64)
        table = np.zeros(terms.group_bounds[-1])
        errors: list[BaseException] = []

        def add_python_templates(count: int, is_partition: bool) -> None:
            try:
                function = score_sizes if is_partition else build_table
                if function and not errors:
                    hit = tuple(sorted(members[:count].tolist(), reverse=is_partition))
                    np.add(table, function(hit), out=table)
            except BaseException as error:  # it cannot propagate through compiled code
                errors.append(error)

        self._scratch = Scratch(
            members, rows, stamps, clock, value_counts, table, CALLBACK_TYPE(add_python_templates),
            bool(build_table), bool(score_sizes),
        )  # fmt: skip
        self._errors = errors

    def __enter__(self) -> Scratch:
        return self._scratch

    def __exit__(self, *_: object) -> None:
        if self._errors:
            raise self._errors.pop()
