"""Must-links, cannot-links and observations, and finding out when they contradict each other."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np
from scipy.sparse import coo_array

from idmodels.graph.antecedents import Antecedents
from idmodels.graph.attribute_templates import Agreement, find_equal_pairs
from idmodels.graph.errors import InfeasibleError
from idmodels.graph.pair_templates import OnPairs
from idmodels.graph.templates import Template, Templates
from idmodels.graph.variables import OTHER, PAIR, Ints, Variables

PRUNED_PAIR_WEIGHT = (
    -10.0
)  # the weight of a pair that pruning parted, and that a must-link gives a node


class Graph(Protocol):
    """What this file needs of a `FactorGraph`."""

    n: int
    nodes: Variables
    templates: Templates
    has_entities: bool

    @property
    def is_partition(self) -> bool: ...
    def format_mention(self, i: int) -> str: ...


def validate_pair(graph: Graph, pair: Any, link: str) -> tuple[int, int]:
    """The two mentions of a must-link or a cannot-link."""
    ends = np.asarray(pair)
    whole = ends.shape == (2,) and ends.dtype.kind in "iu"
    if not whole or not 0 <= min(ends) <= max(ends) < graph.n:
        raise ValueError(f"a {link} is two mention numbers below {graph.n}, not {pair!r}")
    if link == "cannot-link" and ends[0] == ends[1]:
        raise ValueError(f"{graph.format_mention(ends[0])} cannot be apart from itself")
    return int(ends[0]), int(ends[1])


def label_components(n: int, ends: Any) -> Ints:
    """Return the connected component of each of `n` nodes, given the two rows of edge `ends`."""
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(ends[0]), bool), tuple(ends)), (n, n))
    return connected_components(edges, directed=False)[1].astype(np.int64)


def join_components(component: Ints, ends: Ints) -> Ints:
    """Return the components after merging those of the two mentions of each pair in `ends`."""
    return label_components(len(component), component[ends])[component]


def list_new_pairs(old: Ints, new: Ints) -> Ints:
    """Return the pairs of mentions that share a component in `new`, and not in `old`."""
    moved = np.flatnonzero(np.bincount(new)[new] > np.bincount(old)[old])
    i, j = ends = moved[np.array(find_equal_pairs(new[moved], new[moved]))]
    return ends[:, (i < j) & (old[i] != old[j])]


def bridge_components(graph: Graph, together: list[tuple[int, int]]) -> tuple[Ints, list[Template]]:
    """Join the candidate components that must-links span, and weigh the pairs that this adds.

    They were too unlike to be candidates, so they repel each other. But the mentions that favour
    one end of a link may follow it to the other end for nothing.
    """
    pairs, n = graph.nodes.pairs, graph.n
    ends = np.array(together, dtype=np.int64).reshape(-1, 2).T
    if (pairs.component[ends[0]] == pairs.component[ends[1]]).all():
        return pairs.component, []
    component = join_components(pairs.component, ends)
    for template in (t for t in graph.templates if isinstance(t, OnPairs)):
        is_positive = pairs.has_nodes(*template.ends) & (template.table > 0)
        ends = np.hstack([ends, np.array(template.ends)[:, is_positive]])
    for entity in (
        t.follow_antecedents(np.arange(n)) for t in graph.templates if isinstance(t, Antecedents)
    ):
        ends = np.hstack([ends, [np.arange(n), np.unique(entity, return_index=True)[1][entity]]])
    group, (i, j) = label_components(n, ends), list_new_pairs(pairs.component, component)
    w = np.where(group[i] == group[j], 0.0, PRUNED_PAIR_WEIGHT)
    return component, [OnPairs("unlike", (i, j), w)]


def bridge_antecedents(
    template: Antecedents, component: Ints, together: list[tuple[int, int]]
) -> Antecedents:
    """Pruning may have left a must-link no antecedent to go by. So offer each pair of the two
    entities that its ends would otherwise be in."""
    group = template.follow_antecedents(np.arange(len(component)))
    ends = group[np.array(together).T]
    link, first = find_equal_pairs(ends[0], group)
    row, second = find_equal_pairs(ends[1][link], group)
    return template.restrict_to_components(component).with_options(
        first[row], second, PRUNED_PAIR_WEIGHT
    )


def create_clamps(
    graph: Graph,
    together: Iterable[tuple[int, int]],
    apart: Iterable[tuple[int, int]],
    observed: Mapping[str, Hashable],
) -> Iterator[Template]:
    """Evidence as templates, each of whose hits rules out states of one variable."""
    for name, pairs, table in (
        ("must-link", together, [-np.inf, 0]),
        ("cannot-link", apart, [0, -np.inf]),
    ):
        scopes = [[f"same[{i},{j}]"] for i, j in pairs if graph.nodes.pairs.has_nodes(i, j)]
        if scopes:
            yield Template(name, scopes, table)
    for name, state in observed.items():
        variable = graph.nodes[str(name)]
        seen = np.arange(len(variable.states)) == variable.get_state_index(state)
        clamp = Template("observed", [variable.name], np.where(seen, 0, -np.inf))
        families = graph.nodes.locate_nodes([graph.nodes.get_number(variable.name)])[0]
        clamp.attributes = tuple(graph.nodes.attributes[f].name for f in families if f >= 0)
        yield clamp


def get_shared_attributes(graph: Graph) -> list[str]:
    """The attributes in which all mentions of an entity must agree."""
    hard = {
        t.attributes[0]
        for t in graph.templates
        if isinstance(t, Agreement) and t.strength == np.inf
    }
    return [a.name for a in graph.nodes.attributes if a.name in hard or graph.has_entities]


def check_evidence(graph: Graph) -> None:
    """Follow the hard evidence, if any. A contradiction raises an error that names the mentions."""
    none = np.zeros((2, 0), dtype=np.int64)
    forced, forbidden, attributes = none, none, {}
    for f, i, j, allowed in _find_restrictions(graph):
        for row in np.flatnonzero(~allowed.any(axis=1))[:1].tolist():
            if f == PAIR:
                raise InfeasibleError(
                    f"{_format_pair(graph, i[row], j[row])} must be both together and apart"
                )
            what = (
                graph.nodes.others[i[row]].name
                if f == OTHER
                else (f"the {graph.nodes.attributes[f].name} of {graph.format_mention(i[row])}")
            )
            raise InfeasibleError(f"impossible evidence: {what} has no state left")
        if f == PAIR:
            forced, forbidden = (
                np.array([i, j])[:, allowed[:, 1]],
                np.array([i, j])[:, allowed[:, 0]],
            )
        elif f != OTHER and graph.nodes.attributes[f].name in get_shared_attributes(graph):
            attributes[f] = (i, allowed)
    if graph.is_partition or graph.has_entities:
        group = _group_must_links(graph, forced, forbidden)
        for f, rows in attributes.items():
            _check_values(graph, group, f, *rows)


def _find_restrictions(graph: Graph) -> Iterator[tuple[int, Ints, Ints, Ints]]:
    """The variables that one-variable factors restrict: family, mentions, and the states left."""
    found: dict[tuple[int, int], list[tuple[Ints, Ints]]] = {}
    for template in graph.templates:
        finite = isinstance(template, OnPairs) and not template.is_hard
        if finite or template.kind not in ("pair", "evidence", "table"):
            continue
        for hits in template.unroll_hits(graph.nodes):
            if hits.scopes.shape[1] == 1 and np.isinf(hits.tables).any():
                allowed = np.isfinite(hits.tables)[hits.which]
                family = graph.nodes.locate_nodes(hits.scopes[:, 0])[0]
                for f in np.unique(family).tolist():
                    rows = (family == f) & ~allowed.all(axis=1)
                    found.setdefault((f, allowed.shape[1]), []).append(
                        (hits.scopes[rows, 0], allowed[rows])
                    )
    for (f, size), parts in found.items():
        numbers, where = np.unique(np.concatenate([part[0] for part in parts]), return_inverse=True)
        allowed = np.ones((len(numbers), size), dtype=bool)
        np.logical_and.at(allowed, where, np.concatenate([part[1] for part in parts]))
        yield f, *graph.nodes.locate_nodes(numbers)[1:], allowed


def _group_must_links(graph: Graph, forced: Ints, forbidden: Ints) -> Ints:
    if not forced.size:
        return np.arange(graph.n)
    from scipy.sparse.csgraph import breadth_first_order

    links = coo_array((np.ones(forced.shape[1]), forced), (graph.n, graph.n)).tocsr()
    group = label_components(graph.n, forced)
    for i, j in forbidden.T[group[forbidden[0]] == group[forbidden[1]]][:1].tolist():
        toward_j, path = breadth_first_order(links, j, directed=False)[1], [i]
        while path[-1] != j:
            path.append(toward_j[path[-1]])
        chain = " - ".join(map(str, path))
        raise InfeasibleError(
            f"{_format_pair(graph, i, j)} must be apart, but must-links join them: {chain}"
        )
    return group


def _check_values(graph: Graph, group: Ints, family: int, i: Ints, allowed: Ints) -> None:
    common = np.ones((graph.n, allowed.shape[1]), dtype=bool)
    np.logical_and.at(common, group[i], allowed)
    for g in np.flatnonzero(~common.any(axis=1))[:1]:
        who = " and ".join(map(graph.format_mention, i[group[i] == g]))
        name = graph.nodes.attributes[family].name
        raise InfeasibleError(f"{who} must be together, but cannot have the same {name}")


def _format_pair(graph: Graph, i: int, j: int) -> str:
    return f"{graph.format_mention(i)} and {graph.format_mention(j)}"
