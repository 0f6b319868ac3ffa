"""The distribution that a chain samples, as the arrays that compiled code reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from idmodels._arrays import sort_unique
from idmodels._kernel import Records, create_records
from idmodels.graph import Hits
from idmodels.graph.antecedents import NEW
from idmodels.graph.variables import PAIR, Floats, Ints
from idmodels.inference.emission_score import find_similar_records
from idmodels.inference.entity_score import EntityTerms
from idmodels.inference.layout import MAX_DENSE_MENTIONS
from idmodels.inference.packing import pack_hits
from idmodels.inference.partition_score import (
    PartitionScore,
    build_membership,
    create_mention_keys,
)

PAIR_NODE, ENTITY_VALUE, FREE_VARIABLE = range(3)  # the kinds of variable in a residual factor
MAX_SCANNED_RECORDS = 60  # up to which a Gibbs move scores a record with every entity


class Site:
    """The constants of one mention. The hash of a set of mentions is the sum of theirs."""

    component_start: int  # its component, in `Target.order`
    component_size: int
    rank: int  # its index in that component
    identity_hash: int
    table_hash: int  # equal for mentions that add the same to an entity's table


class SparseRows(NamedTuple):
    """A CSR matrix: row r has the entries from ``bounds[r]`` to ``bounds[r + 1]``."""

    bounds: Ints
    columns: Ints
    values: Floats

    @classmethod
    def from_matrix(cls, matrix: csr_array) -> "SparseRows":
        """Return the real part of `matrix`."""
        indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
        return cls(*indices, np.array(matrix.data.real, dtype=float))


class Operand:
    """One variable of a residual factor. Its state times `stride` is added to the cell index."""

    kind: int
    index: int  # the first mention, or the free variable
    other: int  # the second mention, or the group of attributes
    stride: int
    divisor: int  # an attribute's value is its group's column // divisor % value_count
    value_count: int


class ResidualFactors(NamedTuple):
    """The factors that are plain tables, and the variables that belong to no entity."""

    operand_bounds: Ints  # where each hit's operands start
    operands: Records[Operand]
    offsets: Ints  # where each hit's table starts in `cells`
    cells: Floats
    hit_bounds: Ints  # for each mention, then each free variable, where its `hits` start
    hits: Ints
    state_counts: Ints  # of each free variable


class Target(NamedTuple):
    """The distribution to sample. No chain changes it."""

    sites: Records[Site]
    order: Ints  # the mentions, by component
    pair_weights: SparseRows  # a small component has an entry for every pair, by rank
    entity: EntityTerms
    options: SparseRows  # each mention's antecedents, `NEW` included, and their probabilities
    option_totals: Floats  # the cumulative sum of those
    factors: ResidualFactors
    has_entity_terms: bool
    has_partition_terms: bool
    is_mixture: bool  # if True, no pair has a weight, and any two mentions are neighbors
    is_linear: bool  # if True, scoring an entity costs the same at any size
    is_joint: bool  # if True, a state holds the entities' values; else they are summed out


def build_target(
    terms: PartitionScore, neighbors: csr_array, factors: ResidualFactors, is_joint: bool
) -> Target:
    """Return the target for `terms`. It is joint if asked, or if `factors` read entity values."""
    pairs, n = terms.graph.nodes.pairs, terms.graph.n
    is_joint |= bool((factors.operands["kind"] == ENTITY_VALUE).any())
    sites = create_records(Site, n)
    sites["component_start"] = pairs.bounds[pairs.component]
    sites["component_size"] = np.diff(pairs.bounds)[pairs.component]
    sites["rank"] = pairs.sorted_index - sites["component_start"]
    sites["identity_hash"] = create_mention_keys(n)
    sites["table_hash"] = _compute_table_hashes(terms)
    options = SparseRows.from_matrix(_build_options(terms))
    options = options._replace(columns=options.columns.astype(np.int64) + NEW)
    return Target(
        sites,
        pairs.order.astype(np.int64),
        SparseRows.from_matrix(neighbors),
        terms.entity if is_joint else terms.summed_entity,
        options,
        np.append(0, options.values.cumsum()),
        factors,
        terms.has_entity_terms,
        bool(terms.on_partition),
        is_mixture(terms),
        is_mixture(terms) and bool(len(terms.size_scores)),
        is_joint,
    )


def is_mixture(terms: PartitionScore) -> bool:
    """Return True if only the entities' scores can tell which entities a mention might join."""
    return _is_unweighted(terms) and not _needs_similar_records(terms)


def _is_unweighted(terms: PartitionScore) -> bool:
    is_connected = len(terms.graph.nodes.pairs.bounds) == 2
    has_weights = terms.w.data.any() or terms.has_pair_parameters or terms.antecedents
    return is_connected and not has_weights


def _needs_similar_records(terms: PartitionScore) -> bool:
    """Many records make many entities, of which few are worth scoring for any one record."""
    has_only_cells = 0 < len(terms.on_cells) == len(terms.emissions) + len(terms.functions)
    return has_only_cells and terms.graph.n > MAX_SCANNED_RECORDS


def build_neighbors(terms: PartitionScore) -> csr_array:
    """Return the pair weights, with an entry for each pair that a move may join.

    Each entry has a positive imaginary part, so that sparse arithmetic drops none that is 0.
    """
    w, component = terms.w, terms.graph.nodes.pairs.component
    is_small = (np.bincount(component) <= MAX_DENSE_MENTIONS) & (not _is_unweighted(terms))
    members = build_membership(component)[np.flatnonzero(is_small)]
    neighbors = csr_array((w.data + 1j, w.indices, w.indptr), w.shape) + 1j * members.T @ members
    if terms.antecedents and not is_small.all():
        options = _build_options(terms)[:, 1:]
        neighbors += 1j * (options + options.T)
    if _needs_similar_records(terms) and len(is_small) == 1 and not is_small[0]:
        neighbors += 1j * find_similar_records(terms.on_cells, terms.graph.n)
    neighbors.sort_indices()
    return neighbors


def build_residual_factors(
    terms: PartitionScore, hits: Sequence[Hits], state_counts: Ints, hard: float
) -> ResidualFactors:
    """Return `hits` as arrays. If `terms` has no mentions, each variable in them is free."""
    packed, n = pack_hits(hits), terms.graph.n
    operands = create_records(Operand, len(packed.variable))
    operands["kind"], operands["index"] = FREE_VARIABLE, packed.variable
    operands["stride"] = packed.stride
    if n and hits:
        _locate_operands(terms, operands, packed.variable)

    hit = np.repeat(np.arange(len(packed.offset)), np.diff(packed.start))
    is_pair, is_free = operands["kind"] == PAIR_NODE, operands["kind"] == FREE_VARIABLE
    owners = np.append(operands["index"] + n * is_free, operands["other"][is_pair])
    keys = sort_unique(owners * len(packed.offset) + np.append(hit, hit[is_pair]))
    owners, hit = np.divmod(keys, max(len(packed.offset), 1))
    bounds = owners.searchsorted(np.arange(n + len(state_counts) + 1))
    cells = np.maximum(packed.values, -hard)
    return ResidualFactors(
        packed.start, operands, packed.offset, cells, bounds, hit, state_counts.astype(np.int64)
    )


def _locate_operands(terms: PartitionScore, operands: Records[Operand], numbers: Ints) -> None:
    family, i, j = terms.graph.nodes.locate_nodes(numbers)
    operands["kind"] = np.where(family == PAIR, PAIR_NODE, FREE_VARIABLE)
    operands["index"] = np.where(family == PAIR, i, terms.free.searchsorted(numbers))
    operands["other"] = j
    for g, group in enumerate(terms.groups):
        for attribute, values in group.values.items():
            rows = family == attribute
            operands["kind"][rows], operands["index"][rows] = ENTITY_VALUE, i[rows]
            operands["other"][rows], operands["value_count"][rows] = g, values.max() + 1
            operands["divisor"][rows] = max(1, values.astype(bool).argmax())


def _build_options(terms: PartitionScore) -> csr_array:
    """Return the probability that mention i chooses j, in column ``j - NEW``."""
    n, component = terms.graph.n, terms.graph.nodes.pairs.component
    if terms.antecedents is None:
        return csr_array((n, n + 1))
    choices = terms.antecedents.choices
    i, j = choices.mention, choices.antecedent
    p = np.exp(terms.log_options) * ((j == NEW) | (component[i] == component[j]))
    i, j, p = i[p > 0], j[p > 0], p[p > 0]
    return csr_array((p / np.bincount(i, p)[i], (i, j - NEW)), (n, n + 1))


def _compute_table_hashes(terms: PartitionScore) -> Ints:
    """Hash what each mention adds to a table. A Python template can tell any two apart."""
    entity, n, rng = terms.summed_entity, terms.graph.n, np.random.default_rng(1)
    if terms.functions:
        return rng.integers(2**63, size=n)
    rows = np.repeat(np.arange(n), np.diff(entity.row_bounds[: n + 1]))
    own = np.flatnonzero(entity.entries["other"][: len(rows)] < 0)
    items = [(rows[own], entity.entries["column"][own] + 1j * entity.entries["value"][own])]
    items += [(np.arange(n), keys) for keys in entity.counter_keys]
    items += [(np.arange(n), template.data) for template in terms.on_cells]
    items += [(side.mention, side.which) for side in terms.layout.pair_sides]
    hashes = np.zeros(n, dtype=np.int64)
    for mentions, keys in items:
        distinct, codes = np.unique(keys, return_inverse=True)
        np.add.at(hashes, mentions, rng.integers(2**63, size=len(distinct))[codes])
    return hashes
