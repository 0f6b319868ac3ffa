"""The part of a factor graph that fits in a picture."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from idmodels.graph import (
    Agreement,
    EntityGraph,
    Factor,
    FactorGraph,
    Hits,
    OnEntities,
    Template,
    Transitivity,
    Variable,
    Variables,
)
from idmodels.graph.variables import Ints

MAX_VARIABLES = 36  # of a graph that has no mentions


class Hit(NamedTuple):
    """A factor to draw: its template's kind, and the nodes that its edges go to."""

    kind: str
    ends: tuple[str, ...]
    factor: Factor
    is_builtin: bool = False


def parse_mentions(name: str) -> tuple[int, ...]:
    """The mentions that a variable is about.

    >>> parse_mentions("same[0,2]"), parse_mentions("gender[1]"), parse_mentions("entity0.gender")
    ((0, 2), (1,), ())
    """
    found = re.search(r"\[(\d+(?:,\d+)?)\]$", name)
    return tuple(map(int, found[1].split(","))) if found else ()


def select_attributes(graph: FactorGraph, asked: Iterable[str] | None, most: int) -> list[str]:
    """The attributes asked for; or else all, if there are `most` or fewer; or else the first."""
    known = [attribute.name for attribute in graph.nodes.attributes]
    if asked is None:
        return known if len(known) <= most else known[:1]
    return [
        known[graph.nodes.get_family(name)]
        for name in ([asked] if isinstance(asked, str) else asked)
    ]


def select_nodes(graph: FactorGraph, shown: Sequence[int], attributes: Sequence[str]) -> Ints:
    """The numbers of the nodes that concern these mentions and attributes alone."""
    nodes = graph.nodes
    numbers = [nodes.pairs.get_number(*_list_linked(nodes, shown, 2))]
    for name in attributes:
        carriers = np.intersect1d(nodes.get_attribute(name).carriers, shown)
        numbers.append(nodes.get_attribute_nodes(name, carriers))
    others = [k for k, v in enumerate(nodes.others) if set(parse_mentions(v.name)) <= set(shown)]
    return np.concatenate([*numbers, nodes.first_other + np.array(others, int)]).astype(int)


def select_neighbourhood(graph: FactorGraph, focus: Iterable[str] | None, most: int) -> Ints:
    """In a graph without mentions: the variables named, or the first one's `most` nearest."""
    if focus is not None:
        names = [focus] if isinstance(focus, str) else list(focus)
        if len(names) > MAX_VARIABLES:
            raise ValueError(f"this picture holds at most {MAX_VARIABLES} variables")
        return np.unique([graph.nodes.get_number(str(name)) for name in names]).astype(int)
    if len(graph.nodes) <= most:
        return np.arange(len(graph.nodes))
    scopes = [hits.scopes for t in graph.templates for hits in graph.unroll_hits(t)]
    found = {0: None}
    for _ in range(most):
        touched = (s[np.isin(s, list(found)).any(axis=1)].ravel().tolist() for s in scopes)
        found |= dict.fromkeys(number for numbers in touched for number in numbers)
        if len(found) >= most:
            break
    return np.sort(list(found)[:most])


def find_hits(
    graph: FactorGraph, templates: Iterable[Template], numbers: Ints, shown: Sequence[int]
) -> list[Hit]:
    """The hits that join none but these nodes. A long document's others are never unrolled."""
    variables, found = {number: graph.nodes[number] for number in numbers.tolist()}, []
    for template in templates:
        for hits in _unroll_nearby(template, graph.nodes, shown):
            hits = hits.select_rows(np.isin(hits.scopes, numbers).all(axis=1))
            for scope, which in zip(hits.scopes.tolist(), hits.which, strict=True):
                joined = tuple(variables[number] for number in scope)
                factor = Factor(template.name, joined, hits.tables[which])
                found.append(Hit(template.kind, factor.scope, factor, template.is_builtin))
    return found


def ground_on_labels(
    graph: EntityGraph, hit: Hit, candidates: Mapping[int, Sequence[int]]
) -> Iterator[Hit]:
    """Model 1's form of a hit: on labels, and once for each entity whose attributes it reads."""
    numbers = [graph.nodes.get_number(name) for name in hit.ends]
    for grounding in graph.iter_groundings(numbers, candidates.__getitem__):
        yield hit._replace(ends=tuple(sorted(grounding.scope, key=_order_labels_first)))


def _order_labels_first(name: str) -> tuple[bool, tuple[int, ...]]:
    return not name.startswith("entity["), parse_mentions(name)


def ground_on_entity(
    graph: EntityGraph, template: OnEntities, entity: int, members: Sequence[int]
) -> Hit:
    """The hit of an entity template on one entity, with its table given these members."""
    ends = graph.get_entity_scope(template, entity, members)
    attributes = map(graph.nodes.get_attribute, template.attributes)
    variables = tuple(Variable(f"entity{entity}.{a.name}", a.values) for a in attributes)
    table = np.broadcast_to(
        template.score_entity(tuple(members)), [len(v.states) for v in variables]
    )
    if not variables:  # it stands in its entity's box: at the foot, if it has edges to labels
        ends.append(f"entity{entity}" + " foot" * bool(ends))
    return Hit(
        template.kind, tuple(ends), Factor(template.name, variables, table), template.is_builtin
    )


def _list_linked(nodes: Variables, mentions: Sequence[int], size: int) -> Ints:
    """Every pair or triple of these mentions inside a candidate component, as columns."""
    groups = np.array(list(combinations(mentions, size)), dtype=int).reshape(-1, size)
    component = nodes.pairs.component[groups]
    return groups[(component == component[:, :1]).all(axis=1)].T


def _unroll_nearby(template: Template, nodes: Variables, shown: Sequence[int]) -> Iterable[Hits]:
    if isinstance(template, Transitivity):
        return [template.create_hits(nodes.pairs, *_list_linked(nodes, shown, 3))]
    if isinstance(template, Agreement):
        carriers = nodes.get_attribute(template.attributes[0]).carriers
        return [
            template.create_hits(
                nodes, *_list_linked(nodes, [i for i in shown if i in carriers], 2)
            )
        ]
    return template.unroll_hits(nodes)
