"""Factor graphs to and from pgmpy."""

import re
from collections.abc import Hashable
from itertools import combinations
from typing import Any

import numpy as np

from idmodels.graph.pair_templates import Transitivity
from idmodels.graph.templates import Template, sum_tables_by_scope
from idmodels.graph.variables import Floats, PairNodes, Variable, Variables

MAX_FACTORS = 100_000
MAX_TEMPLATES = 300
MAX_LOG_POTENTIAL = 300


def export_graph(graph: Any) -> Any:
    """See `FactorGraph.to_pgmpy`."""
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import FactorGraph as PgmpyGraph

    if sum(graph.counts().values()) > MAX_FACTORS:
        raise ValueError(f"to_pgmpy exports at most {MAX_FACTORS:,} factors; this is {graph!r}")
    variables = list(graph.variables)
    network = PgmpyGraph()
    network.add_nodes_from(variable.name for variable in variables)
    network.log_scale = 0.0
    for scope, table in _merge_tables(graph).items():
        if not scope:
            network.log_scale += float(table)
            continue
        if MAX_LOG_POTENTIAL < abs(table.max()) < np.inf:
            network.log_scale += table.max()
            table = table - table.max()
        states = {variables[v].name: list(variables[v].states) for v in scope}
        factor = DiscreteFactor(list(states), table.shape, np.exp(table), state_names=states)
        network.add_factors(factor)
        network.add_edges_from((name, factor) for name in states)
    return network


def _merge_tables(graph: Any) -> dict[tuple[int, ...], Floats]:
    """Add up the tables that share a scope: pgmpy would merge two equal factors into one."""
    sizes = graph.variables.get_sizes(np.arange(len(graph.variables)))
    tables = sum_tables_by_scope(hits for t in graph.templates for hits in graph.unroll_hits(t))
    covered = {v for scope in tables for v in scope}
    tables |= {(v,): np.zeros(size) for v, size in enumerate(sizes) if v not in covered}
    if () in tables and len(tables) > 1:  # pgmpy has no constant factors
        constant = tables.pop(())
        first = next(iter(tables))
        tables[first] = tables[first] + constant
    return tables


def import_network(network: Any) -> tuple[Variables, list[Template]]:
    """The variables of a pgmpy model, and a template for each of its factors.

    Past `MAX_TEMPLATES` factors, those of one shape share a template. Pair nodes and
    transitivity, as `export_graph` writes them, become themselves again.
    """
    from pgmpy.factors.discrete import DiscreteFactor

    factors = getattr(network, "cpds", None) or getattr(network, "factors", None)
    if not factors or not all(isinstance(factor, DiscreteFactor) for factor in factors):
        raise ValueError("from_pgmpy needs a pgmpy model that has discrete factors or CPDs")
    states: dict[str, list[Hashable]] = {}
    scopes = [[_format_node(variable) for variable in factor.variables] for factor in factors]
    tables = [_read_log_table(*each, states) for each in zip(factors, scopes, strict=True)]
    if hasattr(network, "cpds"):
        _check_cpds(network, scopes)
    else:
        _check_covered(network, scopes)
    variables = _create_variables(states)
    triangles = _find_triangles(variables, scopes, tables)
    kept = [k for k in range(len(factors)) if k not in triangles]
    templates: list[Template] = [Transitivity()] if triangles or variables.n == 2 else []
    if len(kept) <= MAX_TEMPLATES:
        own = (Template(_format_title(factors[k], scopes[k]), [scopes[k]], tables[k]) for k in kept)
        return variables, [*own, *templates]
    alike: dict[tuple[int, ...], list[int]] = {}
    for k in kept:
        alike.setdefault(tables[k].shape, []).append(k)
    for shape, ks in alike.items():
        name = f"factors of shape {shape}"
        templates.append(Template(name, [scopes[k] for k in ks], [tables[k] for k in ks]))
    return variables, templates


def _create_variables(states: dict[str, list[Hashable]]) -> Variables:
    """If there is a binary ``same[i,j]`` for each pair of n mentions, those are pair nodes."""
    named = {name for name in states if re.fullmatch(r"same\[\d+,\d+\]", name)}
    n = round((2 * len(named)) ** 0.5 + 0.5) if named else 0
    pairs = {f"same[{i},{j}]" for i, j in combinations(range(n), 2)}
    if named != pairs or any(states[name] != [0, 1] for name in pairs):
        n, pairs = 0, set()
    others = [Variable(name, tuple(own)) for name, own in states.items() if name not in pairs]
    return Variables(PairNodes(np.zeros(n, dtype=np.int64)), others=others)


def _find_triangles(
    variables: Variables, scopes: list[list[str]], tables: list[Floats]
) -> set[int]:
    """The factors that make the pair nodes transitive, if every triple has one."""
    if variables.n < 3:
        return set()
    hits = Transitivity().unroll_hits(variables)
    triples = [frozenset(variables[v].name for v in row) for each in hits for row in each.scopes]
    found = {
        frozenset(scope): k
        for k, (scope, table) in enumerate(zip(scopes, tables, strict=True))
        if np.array_equal(table, Transitivity.table)
    }
    return {found[triple] for triple in triples} if found.keys() >= set(triples) else set()


def _format_node(node: Any) -> str:
    """A dynamic network calls one variable now ``("rain", 0)`` and now a `DynamicNode`."""
    return str(node.to_tuple() if hasattr(node, "time_slice") else node)


def _read_log_table(factor: Any, names: list[str], states: dict[str, list[Hashable]]) -> Floats:
    """A factor's log-potentials, with each variable's states in the order first seen."""
    values = np.asarray(factor.values, dtype=float)
    if not values.min() >= 0:
        raise ValueError(f"the factor over {names} holds a negative value or a NaN")
    for axis, (name, variable) in enumerate(zip(names, factor.variables, strict=True)):
        own = list(factor.state_names[variable])
        agreed = states.setdefault(name, own)
        if own != agreed:
            if set(own) != set(agreed):
                raise ValueError(f"{name} has states {agreed} in one factor and {own} in another")
            values = values.take([own.index(state) for state in agreed], axis=axis)
    return np.log(values, out=np.full(values.shape, -np.inf), where=values > 0)


def _check_cpds(network: Any, scopes: list[list[str]]) -> None:
    """Refuse a directed network unless each variable has a CPD, given just its parents."""
    given = {child: set(parents) for child, *parents in scopes}
    for node in network.nodes:
        name, parents = (
            _format_node(node),
            {_format_node(parent) for parent in network.predecessors(node)},
        )
        if name not in given:
            hint = "; initialize_initial_state() copies those of the other time slice"
            raise ValueError(f"{name} has no CPD" + hint * hasattr(node, "time_slice"))
        if given[name] != parents:
            raise ValueError(
                f"the CPD of {name} is given {sorted(given[name])}, "
                f"but its parents are {sorted(parents)}"
            )


def _check_covered(network: Any, scopes: list[list[str]]) -> None:
    """Refuse an undirected network with a variable in no factor. Other nodes stand for factors."""
    from pgmpy.models import ClusterGraph, FactorGraph as PgmpyGraph

    covered = {name for scope in scopes for name in scope}
    of_factors = set(map(frozenset, scopes)) if isinstance(network, PgmpyGraph) else set()
    for node in network.nodes:
        if of_factors and frozenset(map(_format_node, network.neighbors(node))) in of_factors:
            continue
        for variable in node if isinstance(network, ClusterGraph) else [node]:
            if _format_node(variable) not in covered:
                raise ValueError(f"{variable} is in no factor, so its states are unknown")


def _format_title(factor: Any, names: list[str]) -> str:
    if not hasattr(factor, "variable"):
        return f"f({', '.join(names)})"
    return f"P({names[0]}" + (f" | {', '.join(names[1:])})" if names[1:] else ")")
