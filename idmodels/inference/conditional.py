"""Inference with the partition held fixed: its score, and its entities' attributes."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from idmodels.graph import EntityGraph, Hits
from idmodels.graph.constraints import label_components
from idmodels.graph.errors import InfeasibleError
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp.propagation import Propagation
from idmodels.inference.elimination import Elimination
from idmodels.inference.enumeration import EnumerationGraph, build_enumeration_graph
from idmodels.inference.logspace import log_sum_exp, normalize
from idmodels.inference.ordering import TooWideError
from idmodels.inference.packing import unroll_plain_hits
from idmodels.inference.partition_score import PartitionScore, build_membership
from idmodels.partition import Partition, renumber_labels


def score_partition(terms: PartitionScore, labels: Ints) -> float:
    """A partition's log-weight, with the attributes summed out."""
    labels = renumber_labels(labels)
    if terms.graph.nodes.pairs.is_crossed_by(labels):
        return -np.inf
    return terms.restore_infinity(compute_raw_score(terms, labels))


def compute_raw_score(terms: PartitionScore, labels: Ints) -> float:
    """The same for consecutive `labels`, where a broken hard rule may count as ``-terms.hard``."""
    if not terms.is_additive:
        return _compute_log_z(build_enumeration_graph(terms, labels[None]))
    score = terms.score_pairs(labels)
    if terms.has_entity_terms:
        score += terms.score_entities(build_membership(labels)).sum()
    return score


def score_antecedent_options(terms: PartitionScore, labels: Ints) -> list[Floats]:
    """For each antecedent node, the log-weight of each of its options within a partition."""
    assert terms.antecedents is not None
    log_p = np.where(terms.antecedents.find_allowed_options(labels), terms.log_options, -np.inf)
    return np.split(log_p, terms.antecedents.choices.starts)[1:]


def infer_attributes(terms: PartitionScore, labels: Ints) -> list[Floats]:
    """For each attribute, ``p[e, v]``: the probability that entity e has value v.

    Where agreement is soft, an entity's row is the mean of its mentions' rows. In a table, an
    entity with a filled cell is given to have a value other than "none".
    """
    nodes, members = terms.graph.nodes, build_membership(labels)
    tables = terms.build_entity_tables(members)
    if not terms.is_additive or not all(map(terms.get_group, range(len(nodes.attributes)))):
        graph = build_enumeration_graph(terms, labels[None], also=terms.latent)
        solved = _solve_graph(graph)
    distributions = []
    for family, attribute in enumerate(nodes.attributes):
        group, size = terms.get_group(family), len(attribute.values)
        if group and not terms.residual_hits:
            scores = tables[:, group.columns]
            if attribute.local_values:
                filled = members[:, attribute.carriers].sum(axis=1) > 0
                scores = np.where(np.outer(filled, group.values[family] == 0), -np.inf, scores)
            distributions.append(normalize(scores) @ np.eye(size)[group.values[family]])
            continue
        numbers = np.searchsorted(
            graph.nodes, nodes.get_attribute_nodes(attribute.name, attribute.carriers)
        )
        rows = np.array([solved.marginal(k + 1) for k in numbers.tolist()]).reshape(-1, size)
        total = members[:, attribute.carriers] @ rows
        total[:, 0] *= not attribute.local_values
        total[total.sum(axis=1) == 0, 0] = 1
        distributions.append(total / total.sum(axis=1, keepdims=True))
    return distributions


def find_best_state(terms: PartitionScore, labels: Ints) -> dict[str, Hashable]:
    """A partition with its best attribute values, as a state of the graph."""
    labels = np.asarray(Partition(labels))
    tables = terms.build_entity_tables(build_membership(labels))
    columns = np.array([tables[:, group.columns].argmax(axis=1) for group in terms.groups], int)
    if terms.is_additive or not len(labels):
        return build_named_state(terms, labels, columns, {})
    graph = build_enumeration_graph(terms, labels[None], np.max, terms.latent)
    try:
        best = Elimination(graph.sizes, graph.factors, maximize=True, limit=10**6).find_best_state()
    except TooWideError:
        run = Propagation.on_tables(graph.sizes, graph.factors)
        best = np.array([run.marginal(v).argmax() for v in range(len(graph.sizes))])
    for g, first in graph.values.items():
        columns[g] = best[first : first + labels.max() + 1]
    free = best[1 : 1 + len(graph.nodes)]
    return build_named_state(terms, labels, columns, dict(zip(graph.nodes, free, strict=True)))


def build_named_state(
    terms: PartitionScore, labels: Ints, columns: Ints, free: Mapping[int, int]
) -> dict[str, Hashable]:
    """The state in which entity e has ``columns[g, e]``, and other nodes their `free` values."""
    nodes = terms.graph.nodes
    values = {
        nodes.attributes[family].name: [nodes.attributes[family].values[v] for v in of[chosen]]
        for group, chosen in zip(terms.groups, columns, strict=True)
        for family, of in group.values.items()
    }
    state = terms.graph.state(Partition(labels), **values)
    own = {number: free[number] for number in terms.free.tolist()}
    if len(terms.layout.choice_nodes):
        best = (options.argmax() for options in score_antecedent_options(terms, labels))
        own |= dict(zip(terms.layout.choice_nodes.tolist(), best, strict=True))
    return state | {nodes[number].name: nodes[number].states[s] for number, s in own.items()}


def _solve_graph(graph: EnumerationGraph) -> Any:
    """Exactly if possible. Soft agreement in a large entity leaves only BP's estimate."""
    try:
        return Elimination(graph.sizes, graph.factors, limit=10**6)
    except TooWideError:
        return Propagation.on_tables(graph.sizes, graph.factors)


def _compute_log_z(graph: EnumerationGraph) -> float:
    """Piece by piece, exactly where possible.

    In a piece that is too wide, BP settles on one value for the whole entity. So add up its
    estimates for each value of one variable.
    """
    with suppress(TooWideError):
        return Elimination(graph.sizes, graph.factors, limit=10**6).log_z
    factors = [Hits(h.scopes[:, 1:], h.tables[:, 0], h.which) for h in graph.factors]
    total = sum(h.tables[h.which].sum() for h in factors if not h.scopes.shape[1])
    factors = [h for h in factors if h.scopes.size]
    ends = np.hstack(
        [[h.scopes[:, :1].repeat(h.scopes.shape[1]), h.scopes.ravel()] for h in factors]
    )
    component = label_components(len(graph.sizes), ends)
    for members in (np.flatnonzero(component == p) for p in np.unique(component[1:])):
        own = [h.select_rows(component[h.scopes[:, 0]] == component[members[0]]) for h in factors]
        own = [h._replace(scopes=members.searchsorted(h.scopes)) for h in own if len(h.which)]
        sizes = graph.sizes[members]
        try:
            total += Elimination(sizes, own, limit=10**6).log_z
        except TooWideError:
            clamps = (
                Hits.from_shared_table(np.zeros((1, 1), int), row)
                for row in np.where(np.eye(sizes[0]), 0, -np.inf)
            )
            total += log_sum_exp(
                np.array([_estimate_log_z(sizes, [*own, clamp]) for clamp in clamps])
            )
    return float(total)


def _estimate_log_z(sizes: Ints, factors: list[Hits]) -> float:
    try:
        return Propagation.on_tables(sizes, factors).log_z
    except InfeasibleError:
        return -np.inf


def condition_on_labels(graph: EntityGraph, labels: Ints) -> Elimination:
    """Model 1 at a fixed size with its labels set. Variable k is the graph's variable n + k."""
    sizes, batches = unroll_plain_hits(graph)
    factors = []
    for hits in batches:
        for scope, which in zip(hits.scopes, hits.which, strict=True):
            table = hits.tables[which][
                tuple(labels[v] if v < graph.n else slice(None) for v in scope)
            ]
            factors.append(
                Hits.from_shared_table(scope[None, scope >= graph.n] - graph.n, np.asarray(table))
            )
    return Elimination(sizes[graph.n :], factors)
