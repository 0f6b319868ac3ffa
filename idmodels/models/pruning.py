"""Long documents: choosing candidate pairs, and components that can be solved separately."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph import (
    Antecedents,
    FactorGraph,
    OnPairs,
    Template,
    Variables,
    declarations,
)
from idmodels.graph.antecedents import NEW, get_candidate_pairs
from idmodels.graph.constraints import (
    PRUNED_PAIR_WEIGHT,
    join_components,
    label_components,
    list_new_pairs,
)
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.partition_score import PartitionScore
from idmodels.inference.polishing import search_pair_weights
from idmodels.models.inputs import Inputs
from idmodels.models.unrolling import Structure, owns_weight
from idmodels.partition import renumber_labels

MIN_CLOSENESS = -6.0  # two clusters whose weights sum to less than this are never merged
MAX_COMPONENT_SIZE = 150  # mentions, unless one cluster has more
BATCH_SIZE = 1_500  # mentions that are solved in one call
THREAD_COUNT = min(os.cpu_count() or 1, 3)  # by default, as each batch takes about 150 MB
MAX_SCANNED_PAIRS = 5_000_000  # calls to find the pairs that a user's function favors
MAX_EXTRA_PAIRS = 1_000_000  # favored pairs that are added to the candidates


def build_pruned_graph(
    create_structure: Callable[[Inputs], Structure],
    x: Inputs,
    weights: Mapping[str, float],
    split: bool,
) -> FactorGraph:
    """Return a model's graph. If its features cover only some pairs, cut it into components.

    A pair that a user's template favors is always a candidate.

    Parameters
    ----------
    create_structure
        Gives the model's variables and templates for some inputs.
    split
        If False, the components are those that the candidates connect, as learning needs.
        If True, they are split further, into clusters that the weights can barely separate.
    """
    structure = create_structure(x)
    if not any(template.is_pruned for template in structure.arrays):
        return structure.unroll_graph(weights)
    gains = _find_pair_gains(structure, weights)
    if (favored := get_candidate_pairs(gains)).size:
        structure = create_structure(replace(x, extra_pairs=favored))
    component = find_connected(structure.arrays, x.size)
    if favored.size:  # where a favored pair cannot have features, it has a constant weight instead
        is_strong = np.concatenate([t.table for t in gains]) > MIN_CLOSENESS - PRUNED_PAIR_WEIGHT
        old, component = component, join_components(component, favored[:, is_strong])
        _check_pair_count(sum(np.bincount(component) ** 2) - sum(np.bincount(old) ** 2), gains)
        unlike = OnPairs("unlike", list_new_pairs(old, component), PRUNED_PAIR_WEIGHT)
        structure = replace(structure, own=[*structure.own, *[unlike] * bool(unlike.table.size)])

    # Only the candidates have features to offset a function of pairs, so it is limited to them.
    graph = structure.unroll_graph(weights, component, candidates_only=True)
    if not split:
        return graph
    bounds = [t for t in gains if not isinstance(graph.templates[t.name], OnPairs)]
    component = _split_components(graph.with_templates_replaced([*graph.templates, *bounds]))
    if structure.user_templates:  # a function has a hit on every pair inside a component
        graph = structure.unroll_graph(weights, component)
    return restrict_to_components(graph, component)


def find_connected(templates: Iterable[Template], n: int) -> Ints:
    """Return the components of `n` mentions that the candidate pairs of `templates` connect."""
    return label_components(n, get_candidate_pairs(templates))


def restrict_to_components(graph: FactorGraph, component: Ints) -> FactorGraph:
    """Return `graph` in these components, with no antecedent outside a mention's own."""
    return graph.with_components(component).map_templates(
        lambda t: t.restrict_to_components(component) if isinstance(t, Antecedents) else t
    )


def is_separable(graph: FactorGraph) -> bool:
    """Return False if a template or a parameter may join several components."""
    return all(t.kind not in ("table", "partition") and not t.parameters for t in graph.templates)


def split_batches(graph: FactorGraph) -> list[Ints]:
    """Return the mentions in batches of whole components. No factor joins two batches."""
    if graph.n <= BATCH_SIZE or not is_separable(graph):
        return [np.arange(graph.n)]
    component = graph.nodes.pairs.component
    batch = (np.bincount(component).cumsum() // BATCH_SIZE)[component]
    return [np.flatnonzero(batch == b) for b in np.unique(batch)]


def _find_pair_gains(structure: Structure, weights: Mapping[str, float]) -> list[OnPairs]:
    """Return the pairs that each of a user's templates favors, with the most that each can gain."""
    scanned = [t for t in structure.user_templates if _needs_scan(t, weights, structure.x.size)]
    graph, gains = replace(structure, own=[], added=scanned).unroll_graph(weights), []
    names, pairs = {template.name for template in scanned}, graph.nodes.pairs
    for template in (template for template in graph.templates if template.name in names):
        for scopes, tables, which in template.unroll_hits(graph.nodes):
            for axis in np.flatnonzero((scopes < len(pairs)).any(axis=0)):
                apart, together = np.moveaxis(tables.clip(-1e6), axis + 1, 0)[:2]
                gain = (together - apart).reshape(len(tables), -1).max(axis=1)[which]
                kept = (gain > 0) & (scopes[:, axis] < len(pairs))
                gains.append(
                    OnPairs(template.name, pairs.get_mentions(scopes[kept, axis]), gain[kept])
                )
    _check_pair_count(sum(len(template.table) for template in gains), gains)
    return gains


def _needs_scan(template: Any, weights: Mapping[str, float], n: int) -> bool:
    """Return True if `template` is to be unrolled on all pairs. Raise if that costs too much."""
    if getattr(template, "family", None) is not declarations.on_pairs:
        return True
    if template.candidates_only or n * (n - 1) // 2 <= MAX_SCANNED_PAIRS:
        return not template.candidates_only
    declared = template.weight if isinstance(template.weight, Mapping) else {"": template.weight}
    values = [x for name, x in weights.items() if owns_weight(template, name)] or declared.values()
    if any(x is None or x > 0 for x in values):
        raise ValueError(
            f"template {template.name!r} may favor any pair of the {n:,} mentions, and at most "
            f"{MAX_SCANNED_PAIRS:,} pairs can be tested; declare it with candidates_only=True"
        )
    return False


def _check_pair_count(count: int, gains: Iterable[Template]) -> None:
    if count > MAX_EXTRA_PAIRS:
        raise ValueError(
            f"the templates {sorted({t.name for t in gains})} favor over {MAX_EXTRA_PAIRS:,} pairs "
            "of this document; declare them with candidates_only=True"
        )


def _split_components(graph: FactorGraph) -> Ints:
    """Find clusters by a fast search, and give those that are barely separated one component.

    An absent pair weighs 0 inside a component. In one large component, any mention could
    therefore join any distant entity at no cost.
    """
    from scipy.cluster.hierarchy import DisjointSet

    on_pairs = [template for template in graph.templates if isinstance(template, OnPairs)]
    antecedents = [template for template in graph.templates if isinstance(template, Antecedents)]
    terms = PartitionScore(FactorGraph(Variables(graph.nodes.pairs), on_pairs))
    cluster = search_pair_weights(terms, 0)
    w, (i, j) = np.concatenate([[], *(t.table for t in on_pairs)]), get_candidate_pairs(on_pairs)
    for template in antecedents:
        cluster = template.follow_antecedents(cluster)
        # A small objection is no reason for a mention that has antecedents to share a component.
        kept = (w > 0) | ((template.turn[i] < 0) & (template.turn[j] < 0))
        i, j, w = i[kept], j[kept], w[kept]
    cluster = renumber_labels(cluster)

    a, b, total = _sum_between_clusters(cluster, i, j, w.clip(-terms.hard, terms.hard))
    ties = [(a, b, np.where(total > 0, np.inf, total))]
    for template in antecedents:
        probabilities = np.exp(template.table[template.choices.antecedent != NEW])
        a, b, total = _sum_between_clusters(cluster, *template.ends, probabilities)
        ties.append((a, b, np.log(total + 1e-300)))
    a, b, closeness = map(np.concatenate, zip(*ties, strict=True))
    sizes = np.bincount(cluster).tolist()
    groups = DisjointSet(range(len(sizes)))
    for k in np.argsort(-closeness, kind="stable")[: (closeness > MIN_CLOSENESS).sum()]:
        size = sizes[groups[a[k]]] + sizes[groups[b[k]]]
        if (size <= MAX_COMPONENT_SIZE or closeness[k] == np.inf) and groups.merge(a[k], b[k]):
            sizes[groups[a[k]]] = size
    return np.array([groups[c] for c in range(len(sizes))], dtype=np.int64)[cluster]


def _sum_between_clusters(
    cluster: Ints, i: Ints, j: Ints, values: Floats
) -> tuple[Ints, Ints, Floats]:
    """Return each two clusters, and the sum of `values` over the pairs that span them."""
    a, b = np.minimum(cluster[i], cluster[j]), np.maximum(cluster[i], cluster[j])
    entries = values[a < b], (a[a < b], b[a < b])
    between = csr_array(entries, shape=(len(cluster),) * 2).tocoo()  # which sums duplicates
    return between.row, between.col, between.data
