"""Declared functions, and how each family of them is unrolled on a graph."""

import copy
import inspect
import math
import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from itertools import product
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from idmodels._arrays import sort_unique
from idmodels._names import create_name_error
from idmodels.graph.antecedents import get_candidate_pairs
from idmodels.graph.attribute_templates import (
    OnMentions,
    OnPairsGiven,
    Side,
    find_carriers,
    find_equal_pairs,
)
from idmodels.graph.entity_templates import EntityFunction, Members, OnEntities
from idmodels.graph.factor_graph import FactorGraph
from idmodels.graph.loglinear import MAX_MAGNITUDE, LogLinear
from idmodels.graph.pair_templates import OnPairs
from idmodels.graph.parameters import Number, list_parameters, substitute_medians, substitute_values
from idmodels.graph.partition_templates import PartitionFunction
from idmodels.graph.templates import Template
from idmodels.graph.variables import Attribute, Ints

ALL_PAIRS_UP_TO = 1_000  # mentions in a component; in a larger one, the candidate pairs alone
MAX_CALLS = 20_000_000


class Domain(NamedTuple):
    """An attribute as `attribute` declares it, for any document."""

    name: str
    values: tuple[Hashable, ...]


@dataclass(frozen=True, slots=True)
class Entity:
    """What a function on entities is given: the entity's mentions, in order."""

    mentions: tuple[Any, ...]

    def __len__(self) -> int:
        return len(self.mentions)


class _Mention(NamedTuple):
    """A mention of a graph that has no document."""

    index: int  # type: ignore[assignment]
    text: str


class _Document(NamedTuple):
    mentions: list[_Mention]


@dataclass(frozen=True, eq=False, repr=False)
class Declaration:
    """A template for any document. Calling it calls its function."""

    family: Callable[["Declaration", FactorGraph], Iterable[Template]]
    name: str
    function: Callable[..., Any]
    attributes: tuple[Domain | str, ...]
    weight: float | Mapping[str, float] | None
    learn: bool
    candidates_only: bool = False
    arguments: tuple[Number, ...] = ()  # passed to the function after all the others
    reads_sizes_only: bool = False  # if True, a partition can be drawn from it with no data
    has_weights: ClassVar[bool] = True

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __repr__(self) -> str:
        return f"<template {self.name!r}>"

    def __getstate__(self) -> dict[str, Any]:
        """Pickle finds a function by its name, which a decorator has bound to the declaration."""
        module = sys.modules.get(getattr(self.function, "__module__", ""))
        bound = getattr(module, getattr(self.function, "__qualname__", ""), None)
        is_shadowed = isinstance(bound, Declaration) and bound.function is self.function
        function = bound._function_proxy if is_shadowed else self.function  # type: ignore[union-attr]
        return vars(self) | {"function": function}

    @cached_property
    def _function_proxy(self) -> Callable[..., Any]:
        function = self.function
        proxy = wraps(function)(lambda *arguments: function(*arguments))
        proxy.__qualname__ += "._function_proxy"
        return proxy

    @property
    def attribute_names(self) -> list[str]:
        """The names of the attributes that it reads."""
        return [a if isinstance(a, str) else a.name for a in self.attributes]

    def attach_to(self, graph: FactorGraph) -> FactorGraph:
        """The graph with this template unrolled on it, and any attribute that it declares."""
        for domain in (a for a in self.attributes if isinstance(a, Domain)):
            graph = graph.with_attribute(Attribute(*domain, np.arange(graph.n)))
        for template in self.unroll_templates(graph):
            graph = graph.with_template(template)
        return graph

    def unroll_templates(self, graph: FactorGraph) -> Iterator[Template]:
        """Yield its templates on `graph`. One with parameters can be unrolled at other values."""
        for index, template in enumerate(self.family(self, graph)):
            template = template.replace(learn=self.learn, arguments=self.arguments)
            if list_parameters(self.arguments):
                template.unroll_at = partial(self._unroll_at, graph, index)
            yield template

    def with_options(self, **options: Any) -> Self:
        """Return a copy with some fields changed."""
        other = copy.copy(self)
        vars(other).update(options, function=self.function)
        return other

    def with_parameters(self, values: Mapping[str, float]) -> Self:
        """Return a copy with the parameters that `values` names fixed."""
        return self.with_options(arguments=substitute_values(self.arguments, values))

    def _unroll_at(self, graph: FactorGraph, index: int, values: Mapping[str, float]) -> Template:
        return [*self.with_parameters(values).unroll_templates(graph)][index]

    def get_default(self, feature: str) -> float:
        """A feature's weight before any learning."""
        if isinstance(self.weight, Mapping):
            return float(self.weight.get(feature.removeprefix(f"{self.name}: "), 0.0))
        return float(feature == self.name if self.weight is None else self.weight)

    def can_return(self, name: str, returned: Collection[str]) -> bool:
        """Return True if the function may have a feature `name`, having `returned` these so far.

        A function may return a key on some documents only. So a key is ruled out only if all the
        keys returned are string literals in the function, and this key is not one.
        """
        if name in returned or not name.startswith(f"{self.name}: "):
            return name in returned or (name == self.name and not returned)
        literals = _find_literals(getattr(inspect.unwrap(self.function), "__code__", ()))
        possible = {f"{self.name}: {literal}" for literal in literals}
        has_computed_keys = not possible >= {*returned} - {self.name}
        return not returned or has_computed_keys or name in possible

    def check_weight_keys(self, returned: Collection[str]) -> None:
        """Raise ValueError if a key of `weight` is ruled out by `can_return`."""
        for key in self.weight if isinstance(self.weight, Mapping) else ():
            if not self.can_return(f"{self.name}: {key}", returned):
                raise create_name_error("feature", f"{self.name}: {key}", returned)

    def compute_features(self, *arguments: Any) -> dict[str, float]:
        """Call the function, and give what it returns by the names of the weights."""
        arguments += (*substitute_medians(self.arguments),) if self.arguments else ()
        value = self.function(*arguments)
        if isinstance(value, dict):
            found = {f"{self.name}: {key}": x for key, x in value.items()}
        else:
            found = {self.name: value}
        for name, x in found.items():
            if (
                not isinstance(x, int | float | np.number | np.bool_)
                or not abs(float(x)) <= MAX_MAGNITUDE
            ):
                raise ValueError(
                    f"template {self.name!r} must return a finite number, True, False or a dict "
                    f"of these, but for {arguments} it returned {value!r}"
                )
            if x < 0 and self.get_default(name) == -np.inf:
                raise ValueError(f"the hard rule {self.name!r} must not return {x}, below 0")
        return found

    def check_calls(self, count: int) -> None:
        """Refuse to call the function too often."""
        if count > MAX_CALLS:
            raise ValueError(f"template {self.name!r} would take over {MAX_CALLS:,} calls")

    def tabulate_calls(self, calls: Iterable[Sequence[Any] | None], *shape: int) -> LogLinear:
        """Call the function once for each cell of a table. A cell with no call holds 0."""
        self.check_calls(math.prod(shape))
        columns: dict[str, int] = {}
        entries = []
        for cell, arguments in enumerate(calls):
            for name, x in self.compute_features(*arguments).items() if arguments else ():
                column_index = columns.setdefault(name, len(columns))
                if x:
                    entries.append((cell, column_index, x))
        self.check_weight_keys(columns)
        cell, column, x = np.array(entries, dtype=float).reshape(-1, 3).T
        features = csc_array(
            (x, (cell.astype(int), column.astype(int))), (math.prod(shape), len(columns))
        )
        defaults = {
            name: self.get_default(name) for name in columns if self.get_default(name) > -np.inf
        }
        hard = np.array([name not in defaults for name in columns], dtype=bool)
        fixed = np.where(features @ hard > 0, -np.inf, 0.0).reshape(shape)
        return LogLinear(fixed, tuple(defaults), features[:, np.flatnonzero(~hard)], defaults)


def _find_literals(constant: Any) -> set[Any]:
    """Return the constants in a code object, or in a nested tuple of constants."""
    children = getattr(constant, "co_consts", constant)
    return set().union(*map(_find_literals, children)) if type(children) is tuple else {constant}


def _get_document(graph: FactorGraph) -> Any:
    if graph.document is not None:
        return graph.document
    names = graph.mentions or [str(i) for i in range(graph.n)]
    return _Document([_Mention(i, text) for i, text in enumerate(names)])


def _enumerate_values(declared: Declaration, graph: FactorGraph) -> tuple[list[Any], list[int]]:
    """Every combination of the values of its attributes, and the shape that they fill."""
    attributes = [graph.nodes.get_attribute(name) for name in declared.attribute_names]
    for a in (a for a in attributes if a.local_values):
        raise ValueError(
            f"template {declared.name!r} cannot read the column {a.name!r} as an attribute; "
            "read its cells from mention.fields"
        )
    return list(product(*(a.values for a in attributes))), [len(a.values) for a in attributes]


def _select_pairs(declared: Declaration, graph: FactorGraph) -> tuple[Ints, Ints]:
    """All the pairs of a small component. Of a large one, the candidates, if the graph has any."""
    pairs, ends = graph.nodes.pairs, np.sort(get_candidate_pairs(graph.templates), axis=0)
    if not ends.size:
        declared.check_calls(len(pairs))
    largest = 0 if declared.candidates_only else ALL_PAIRS_UP_TO
    whole = (np.diff(pairs.bounds)[pairs.component] <= largest) | (not ends.size)
    near = np.flatnonzero(whole)
    every = near[np.array(find_equal_pairs(pairs.component[near], pairs.component[near]))]
    first, second = np.hstack([every, ends[:, ~whole[ends[0]] & pairs.has_nodes(*ends)]])
    return np.divmod(sort_unique((first * graph.n + second)[first < second]), max(graph.n, 1))


def on_pairs(declared: Declaration, graph: FactorGraph) -> Iterator[Template]:
    mentions, names = _get_document(graph).mentions, declared.attribute_names
    (i, j), (values, shape) = _select_pairs(declared, graph), _enumerate_values(declared, graph)
    carries = np.isin(np.arange(graph.n), find_carriers(graph.nodes, names))
    i, j = i[carries[i] | carries[j]], j[carries[i] | carries[j]]
    pairs = zip(i.tolist(), j.tolist(), strict=True)
    calls = ((mentions[a], mentions[b], *v) for a, b in pairs for v in values)
    table, which = declared.tabulate_calls(calls, len(i), *shape), np.arange(len(i))
    template: Template = OnPairs(declared.name, (i, j), table)
    if names:  # the values are read from a mention that carries them
        sides = (Side(end, which) for end in np.where(carries[i], [i, j], [j, i]))
        template = OnPairsGiven(declared.name, names, table, *sides)  # type: ignore[arg-type]
    yield _mark_repeatable(template, declared, graph)


def _mark_repeatable(template: Template, declared: Declaration, graph: FactorGraph) -> Template:
    """If a must-link joins two components, the function must be called on the new pairs."""
    return template.replace(declared=declared if len(graph.nodes.pairs.bounds) > 2 else None)


def on_mentions(declared: Declaration, graph: FactorGraph) -> Iterator[Template]:
    mentions, (values, shape) = _get_document(graph).mentions, _enumerate_values(declared, graph)
    carriers = find_carriers(graph.nodes, declared.attribute_names).tolist()
    calls = ((mentions[i], *v) for i in carriers for v in values)
    table = declared.tabulate_calls(calls, len(carriers), *shape)
    yield OnMentions(declared.name, declared.attribute_names, table)


def on_entities(declared: Declaration, graph: FactorGraph) -> Iterator[Template]:
    mentions, (values, shape) = _get_document(graph).mentions, _enumerate_values(declared, graph)

    def compute_features(members: Members) -> Mapping[str, Any]:
        entity = Entity(tuple([mentions[i] for i in members]))
        if not shape:
            return declared.compute_features(entity)
        cells = [declared.compute_features(entity, *v) for v in values]
        names = {name: None for cell in cells for name in cell}
        return {name: np.reshape([c.get(name, 0.0) for c in cells], shape) * 1.0 for name in names}

    yield EntityFunction(compute_features, declared)


def on_partition(declared: Declaration, graph: FactorGraph) -> Iterator[Template]:
    yield PartitionFunction(declared.compute_features, declared)


def on_counts(key: Any, declared: Declaration, graph: FactorGraph) -> Iterator[Template]:
    def get_key(mention: Any) -> Hashable:
        found = key(mention)
        if isinstance(found, bool | np.bool_):
            return (Entity, mention.index) if found else None  # a key that no other has
        return None if found == "" else found

    keys, (values, shape) = (
        [*map(get_key, _get_document(graph).mentions)],
        _enumerate_values(declared, graph),
    )
    least, rows = int(None not in keys), len(set(keys) - {None}) + 1
    calls = ((count, *v) if count >= least else None for count in range(rows) for v in values)
    table = declared.tabulate_calls(calls, rows, *shape)
    yield OnEntities(declared.name, declared.attribute_names, table, keys)


def on_variables(scopes: Any, declared: Declaration, graph: FactorGraph) -> Iterator[Template]:
    """One template for each pattern of states. A pair that pruning has parted is always 0."""
    patterns: dict[tuple[Any, ...], list[list[str]]] = {}
    for scope in scopes(_get_document(graph)):
        names = [*map(_get_variable_name, [scope] if _is_variable(scope) else scope)]
        parted = [graph.nodes.find_pruned_pair(name) for name in names]
        states = (None if p else graph.nodes[v].states for v, p in zip(names, parted, strict=True))
        kept = [name for name, p in zip(names, parted, strict=True) if not p]
        patterns.setdefault(tuple(states), []).extend([kept] * bool(kept))
    for pattern, found in patterns.items():
        shape = [len(states) for states in pattern if states]
        table = declared.tabulate_calls(product(*(states or [0] for states in pattern)), *shape)
        if np.isinf(table.fixed).all() and None in pattern:
            raise ValueError(
                f"the hard rule {declared.name!r} joins mentions of different components, "
                "which only a must-link can: see graph.condition"
            )
        template = Template(declared.name, found, table)
        yield _mark_repeatable(
            template.replace(attributes=(*declared.attribute_names,)), declared, graph
        )
    if not patterns:
        yield Template(declared.name, [], LogLinear(np.zeros(())))


def _is_variable(item: Any) -> bool:
    """Return True for a name, or for two mentions or their indices."""
    if not isinstance(item, tuple | list) or isinstance(item, _Mention):
        return isinstance(item, str)
    return len(item) == 2 and all(isinstance(getattr(m, "index", m), Integral) for m in item)


def _get_variable_name(variable: Any) -> str:
    if not _is_variable(variable):
        raise ValueError(
            f'a variable is a name such as "same[0,1]" or two mentions, not {variable}'
        )
    if isinstance(variable, str):
        return variable
    return "same[{},{}]".format(*(getattr(end, "index", end) for end in variable))
