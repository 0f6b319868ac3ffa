"""Enumeration: score each of a list of partitions, with everything else summed out.

The partition becomes variable 0 of a small factor graph, with one state for each partition
listed. That serves any template at all, for as long as the list is short.
"""

from typing import Any, NamedTuple

import numpy as np

from idmodels.graph import Hits
from idmodels.graph.variables import PAIR, Floats, Ints
from idmodels.inference.elimination import MAX_CELLS
from idmodels.inference.logspace import log_sum_exp
from idmodels.inference.ordering import TooWideError
from idmodels.inference.partition_score import PartitionScore, build_membership


class EnumerationGraph(NamedTuple):
    """A factor graph over the choice of partition and the residual factors' variables.

    Attributes
    ----------
    nodes
        Variable ``k + 1`` stands for the graph's node ``nodes[k]``.
    members, entity
        All the entities, and for each partition the rows of its own; -1 pads.
    values
        For each group that is not summed out, the variable that holds the first entity's column.
    """

    sizes: Ints
    factors: list[Hits]
    nodes: Ints
    members: Any
    entity: Ints
    values: dict[int, int]


def build_enumeration_graph(
    terms: PartitionScore, labels: Ints, reduce: Any = log_sum_exp, also: Any = ()
) -> EnumerationGraph:
    """The graph over the partitions in the rows of `labels`.

    Attributes that no remaining factor reads are reduced away, but for the nodes in `also`.
    """
    nodes, count = terms.graph.nodes, len(labels)
    read = np.concatenate(
        [*(hits.scopes.ravel() for hits in terms.residual_hits), also, terms.free]
    )
    latent = terms.latent[np.isin(terms.latent, read)]
    family, mention, _ = nodes.locate_nodes(latent)
    sizes = [count, *nodes.get_sizes(latent)]

    score, members, entity = _collect_entities(terms, labels)
    tables, factors, values = terms.build_entity_tables(members), [], {}
    score += np.append(tables[:, 0], 0)[entity].sum(axis=1) + terms.score_whole_partitions(labels)
    for g, group in enumerate(terms.groups):
        own, tied = tables[:, group.columns], np.flatnonzero(np.isin(family, list(group.values)))
        if not len(tied):
            score += np.append(reduce(own, axis=1), 0)[entity].sum(axis=1)
            continue
        # One variable for each entity's value, and a tie from it to each node that is read.
        values[g], width = len(sizes), own.shape[1]
        _check_size(entity.size * width * max(sizes[1:]))
        sizes += [width] * entity.shape[1]
        own = np.vstack([own, np.where(np.arange(width) == 0, 0, -np.inf)])
        factors += [_create_hit([0, values[g] + e], own[rows]) for e, rows in enumerate(entity.T)]
        for k in tied.tolist():
            differs = group.values[family[k]][:, None] != np.arange(sizes[k + 1])
            for e in np.unique(labels[:, mention[k]]).tolist():
                here = (labels[:, mention[k]] == e)[:, None, None]
                factors.append(
                    _create_hit([0, values[g] + e, k + 1], np.where(here & differs, -np.inf, 0))
                )
    factors.append(_create_hit([0], score))
    for hits in (
        restrict_to_partitions(terms, hits, labels, latent) for hits in terms.residual_hits
    ):
        factors.append(hits.select_rows(hits.tables.reshape(len(hits.tables), -1).any(axis=1)))
    return EnumerationGraph(np.array(sizes), factors, latent, members, entity, values)


def list_subsets(n: int, start: int = 0, stop: int | None = None) -> Ints:
    """Sets of mentions as rows of ones and zeros: row r holds the bits of ``start + r``."""
    return np.arange(start, 2**n if stop is None else stop)[:, None] >> np.arange(n) & 1 == 1


def _collect_entities(terms: PartitionScore, labels: Ints) -> tuple[Floats, Any, Ints]:
    """Each partition's pair score, all the entities, and which of them each partition has."""
    if len(labels) == 1:
        members = build_membership(labels[0])
        return np.array([terms.score_pairs(labels[0])]), members, np.arange(members.shape[0])[None]
    n, component = labels.shape[1], terms.graph.nodes.pairs.component
    members = list_subsets(n, 1)
    members[((members @ (component[:, None] != component)) & members).any(axis=1)] = False
    entity = np.column_stack([(labels == e) @ (1 << np.arange(n)) for e in range(n)]) - 1
    inside = ((members @ terms.w.toarray()) * members).sum(axis=1)
    return np.append(inside / 2, 0)[entity].sum(axis=1) + terms.constant, members, entity


def restrict_to_partitions(terms: PartitionScore, hits: Hits, labels: Ints, latent: Ints) -> Hits:
    """Hits with their pair nodes read off the partition, as hits of `EnumerationGraph`."""
    family, i, j = terms.graph.nodes.locate_nodes(hits.scopes)
    pair = family[0] == PAIR
    tables = np.moveaxis(hits.tables, 1 + np.flatnonzero(pair), 1 + np.arange(pair.sum()))
    _check_size(len(hits.scopes) * len(labels) * tables[0].size // 2 ** pair.sum())
    same = [(labels[:, i[:, k]] == labels[:, j[:, k]]).T * 1 for k in np.flatnonzero(pair)]
    tables = tables[(np.repeat(hits.which[:, None], len(labels), axis=1), *same)]
    others = np.searchsorted(latent, hits.scopes[:, ~pair]) + 1
    return Hits.from_tables(np.insert(others, 0, 0, axis=1), tables)


def _create_hit(scope: list[int], table: Floats) -> Hits:
    return Hits.from_shared_table(np.array([scope]), table)


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise TooWideError(
            f'enumeration would need more than {MAX_CELLS:,} cells; use method "mcmc"'
        )
