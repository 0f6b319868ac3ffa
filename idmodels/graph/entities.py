"""Model 1's graph, whose structure depends on the number of entities."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from idmodels.graph.antecedents import Antecedents
from idmodels.graph.entity_templates import OnEntities, create_null_rule
from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.factor_graph import FactorGraph, State
from idmodels.graph.loglinear import LogLinear
from idmodels.graph.partition_templates import OnPartition, list_sizes
from idmodels.graph.templates import Hits, Template, Templates
from idmodels.graph.variables import OTHER, PAIR, Attribute, Floats, Variable, Variables
from idmodels.partition import Partition

MAX_TABLE = 2**24


class Grounding(NamedTuple):
    """A hit on ``same[i,j]`` and ``gender[i]``, for one choice of the entities that it reads.

    It counts only if each mention of `entity` has that label. Each of its nodes is then read from
    its `sources`: two labels, or one attribute node of an entity.
    """

    entity: dict[int, int]
    sources: list[tuple[str, ...]]

    @property
    def scope(self) -> list[str]:
        """The variables that it joins."""
        names = [f"entity[{i}]" for i in self.entity]
        return list(dict.fromkeys(names + [name for source in self.sources for name in source]))


class EntityGraph(FactorGraph):
    """A label ``entity[i]`` for each mention, and nodes such as ``entity0.gender`` for each entity.

    While `entities` is None the number of entities is unknown, and the distribution is over
    partitions; `variables` and `hits` then show the largest structure, one entity for each
    mention. `with_entities` fixes the number, which gives an ordinary factor graph.
    """

    has_entities = True
    entities: int | None = None
    _unfixed: tuple[Variable, ...] = ()  # the other nodes that it had before its size was fixed

    @property
    def is_partition(self) -> bool:
        return self.entities is None

    @property
    def variables(self) -> Variables:
        return _create_structure(self.nodes, self.size, self.entities is None)

    @property
    def size(self) -> int:
        """How many groups of attribute nodes `variables` holds."""
        return self.n if self.entities is None else self.entities

    def with_entities(self, m: int) -> Self:
        """The graph at exactly `m` labels. Antecedents are summed out.

        It holds every relabelling and allows empty entities, so that a partition into ``k``
        entities appears ``m! / (m - k)!`` times. An empty entity has the hits of tables, at a count
        of 0, but none of a Python function or a size prior.
        """
        if not isinstance(m, int | np.integer) or m < min(self.n, 1):
            raise ValueError(f"the number of entities must be a whole number from 1, not {m!r}")
        if self.entities not in (None, m):
            raise ValueError(f"this graph is already fixed at {self.entities} entities")
        unfixed = self.nodes.others if self.entities is None else self._unfixed
        return self._replace(entities=int(m), _unfixed=unfixed)._with_nodes(self.nodes)

    def over_partitions(self) -> Self:
        """The graph with its size unknown again, less any template that names a label or entity."""
        if self.entities is None:
            return self
        first = self.nodes.first_other
        kept = [
            template
            for template in self.templates
            if all((hits.scopes < first).all() for hits in template.unroll_hits(self.nodes))
        ]
        nodes = Variables(self.nodes.pairs, self.nodes.attributes, self._unfixed)
        return self._replace(entities=None, templates=Templates(kept), nodes=nodes)

    def to_pgmpy(self, entities: int | None = None) -> Any:
        """An equivalent pgmpy ``FactorGraph`` at a given number of entities.

        A factor on many labels reads them through binary nodes such as ``entity0.has[3]``.
        """
        self.check_fixed("to_pgmpy")
        graph = self if entities is None else self.with_entities(entities)
        wide = [
            t
            for t in graph.templates
            if isinstance(t, OnEntities) and graph._count_cells(t) > 2**16
        ]
        variables = {variable.name: variable.states for variable in graph.variables}
        templates = [
            Template(t.name, [f.scope], LogLinear(f.table))
            for t in graph.templates
            if t not in wide
            for f in graph.iter_factors(t)
        ]
        read = sorted({i for t in wide for i in t.get_read_mentions(self.n).tolist()})
        for e, i in product(range(graph.size), read):
            variables[f"entity{e}.has[{i}]"] = (0, 1)
            holds = np.where((np.arange(graph.size) == e)[:, None] == [False, True], 0, -np.inf)
            templates.append(Template("has", [(f"entity[{i}]", f"entity{e}.has[{i}]")], holds))
        for t in wide:
            scopes = [
                [
                    *(f"entity{e}.has[{i}]" for i in t.get_read_mentions(self.n)),
                    *graph.get_entity_scope(t, e, ()),
                ]
                for e in range(graph.size)
            ]
            templates.append(Template(t.name, scopes, LogLinear(graph._tabulate_memberships(t))))
        return FactorGraph(variables, templates).to_pgmpy()

    def state(self, partition: Partition, **attributes: Sequence[Hashable]) -> dict[str, Hashable]:
        self.check_partition(partition)
        state: dict[str, Hashable] = {f"entity[{i}]": e for i, e in enumerate(partition.labels)}
        for name, values in attributes.items():
            state |= {f"entity{e}.{name}": value for e, value in enumerate(values)}
        return state

    def iter_groundings(
        self, numbers: Any, entities_of: Callable[[int], Iterable[int]]
    ) -> Iterator[Grounding]:
        """A hit on these nodes, once for each choice of the entities whose attributes it reads."""
        located = np.column_stack(self.nodes.locate_nodes(numbers)).tolist()
        readers = sorted({i for family, i, _ in located if family >= 0})
        for chosen in product(*map(entities_of, readers)):
            entity = dict(zip(readers, chosen, strict=True))
            yield Grounding(entity, [
                (f"entity[{i}]", f"entity[{j}]") if family == PAIR
                else (self.nodes.others[i].name,) if family == OTHER
                else (f"entity{entity[i]}.{self.nodes.attributes[family].name}",)
                for family, i, j in located
            ])  # fmt: skip

    def get_entity_scope(self, template: OnEntities, e: int, among: Iterable[int]) -> list[str]:
        """The variables of a template's hit on entity e, with the labels of those `among` only."""
        read = np.intersect1d(template.get_read_mentions(self.n), list(among)).astype(int)
        return [f"entity[{i}]" for i in read] + [f"entity{e}.{a}" for a in template.attributes]

    def unroll_hits(self, template: Template) -> Iterator[Hits]:
        if isinstance(template, OnPartition):
            yield self._unroll_partition_hit(template)
        if isinstance(template, OnEntities):
            yield from self._unroll_entity_hits(template)
        for hits in template.unroll_hits(self.nodes):
            for scope, which in zip(hits.scopes, hits.which, strict=True):
                for grounding in self.iter_groundings(scope, lambda i: range(self.size)):
                    yield self._ground_hit(template, hits.tables[which], grounding)
        if template is self.templates[0]:  # labels, unlike pair nodes, could link two components
            component = self.nodes.pairs.component
            across = np.argwhere(np.triu(component[:, None] != component))
            yield Hits.from_shared_table(
                across, np.where(np.eye(self.size, dtype=bool), -np.inf, 0.0)
            )

    def counts(self) -> dict[str, int]:
        counts = dict.fromkeys((template.name for template in self.templates), 0)
        for template in self.templates:
            counts[template.name] += self.size * isinstance(template, OnEntities)
            counts[template.name] += isinstance(template, OnPartition)
            for hits in template.unroll_hits(
                self.nodes
            ):  # one hit for each choice of the entities read
                family, i, _ = self.nodes.locate_nodes(hits.scopes)
                readers = np.diff(np.sort(np.where(family >= 0, i, -1)), prepend=-1) > 0
                counts[template.name] += int((self.size ** readers.sum(axis=1)).sum())
        return counts

    def _ground_hit(self, template: Template, table: Floats, grounding: Grounding) -> Hits:
        scope = sorted(grounding.scope, key=self.variables.get_number)
        numbers = np.array([[self.variables.get_number(name) for name in scope]], dtype=np.int64)
        sizes = self.variables.get_sizes(numbers[0])
        self._check_size(template, sizes.prod(dtype=float))
        axis = dict(zip(scope, np.indices(tuple(sizes), sparse=True), strict=True))
        sources = grounding.sources
        index = [(axis[s[0]] == axis[s[1]]) * 1 if len(s) == 2 else axis[s[0]] for s in sources]
        grounded = table[tuple(index)]
        for i, e in grounding.entity.items():
            grounded = np.where(axis[f"entity[{i}]"] == e, grounded, 0.0)
        return Hits.from_shared_table(numbers, np.asarray(grounded))

    def _unroll_entity_hits(self, template: OnEntities) -> Iterator[Hits]:
        self._check_size(template, self._count_cells(template) * self.size)
        table, count = self._tabulate_memberships(template), len(template.get_read_mentions(self.n))
        labels = np.indices((self.size,) * count, sparse=True)
        for e in range(self.size):
            scope = [
                *map(self.variables.get_number, self.get_entity_scope(template, e, range(self.n)))
            ]
            own = table[(*((label == e) * 1 for label in labels), ...)]
            yield Hits.from_shared_table(np.array([scope], dtype=np.int64), own)

    def _unroll_partition_hit(self, template: OnPartition) -> Hits:
        self._check_size(template, 16 * float(self.size) ** min(self.n, 64))
        states = product(range(self.size), repeat=self.n)
        table = [template.score_sizes(list_sizes(np.array(labels))) for labels in states]
        shape = (self.size,) * self.n
        return Hits.from_shared_table(np.arange(self.n)[None], np.reshape(table, shape))

    def _tabulate_memberships(self, template: OnEntities) -> Floats:
        """A hit's table, with an axis for each mention that it reads: 1 if it is a member."""
        self._check_size(template, 16 * self._count_cells(template, 2))
        read, shape = template.get_read_mentions(self.n), self._get_value_shape(template)
        tables = [
            np.broadcast_to(template.score_entity(tuple(read[list(inside)].tolist())), shape)
            for inside in product([False, True], repeat=len(read))
        ]
        return np.reshape(tables, (2,) * len(read) + shape)

    def _get_value_shape(self, template: Template) -> tuple[int, ...]:
        return tuple(len(self.nodes.get_attribute(name).values) for name in template.attributes)

    def _count_cells(self, template: OnEntities, labels: int = 0) -> float:
        """The size of a hit's table, if each mention that it reads has this many labels."""
        count = min(len(template.get_read_mentions(self.n)), 64)
        return float(labels or max(self.size, 2)) ** count * np.prod(
            self._get_value_shape(template)
        )

    def _check_size(self, template: Template, cells: float) -> None:
        if cells > MAX_TABLE:
            raise UnsupportedGraphError(
                f"template {template.name!r} is too large to write out as a table at {self.size} "
                f"entities; drop it with graph.without({template.name!r})"
            )

    def _score_hits(self, state: State | Partition) -> Iterator[tuple[Template, Any, Floats]]:
        """Hits are read off the labels, so that none has to be written out as a table."""
        named = self.state(state) if isinstance(state, Partition) else state
        used = {named.get(f"entity[{i}]", 0) for i in range(self.n)}
        if self.entities is None and used != set(range(len(used))):
            raise ValueError(f"no entity may be empty, but the labels in use are {used}")
        size, nodes = len(used) if self.entities is None else self.entities, self.nodes
        structure = self._get_state_indices(named, _create_structure(nodes, size, False))
        labels, values = (
            structure[: self.n],
            structure[self.n :].reshape(size, len(nodes.attributes)),
        )
        first, second = nodes.pairs.get_mentions(np.arange(len(nodes.pairs)))
        others = (v.get_state_index(named.get(v.name, v.states[0])) for v in nodes.others)
        of_mentions = (values[labels[a.carriers], k] for k, a in enumerate(nodes.attributes))
        positions = [labels[first] == labels[second], *of_mentions, np.fromiter(others, int)]
        yield from self._score_nodes(np.concatenate(positions).astype(int))

        clusters = [tuple(np.flatnonzero(labels == e).tolist()) for e in range(size)]
        for template in (t for t in self.templates if isinstance(t, OnEntities)):
            read = values[:, [nodes.get_family(name) for name in template.attributes]].tolist()
            shape, chosen = (
                self._get_value_shape(template),
                [named] * isinstance(template, Antecedents),
            )
            scores = [
                np.broadcast_to(template.score_entity(members, *chosen), shape)[tuple(cell)]
                for members, cell in zip(clusters, read, strict=True)
            ]
            hits = (
                ", ".join([f"entity{e}={set(members) or '{}'}"] + [
                    f"entity{e}.{a}={named[f'entity{e}.{a}']}" for a in template.attributes
                ])
                for e, members in enumerate(clusters)
            )  # fmt: skip
            yield template, hits, np.array(scores)
        for whole in (t for t in self.templates if isinstance(t, OnPartition)):
            sizes = list_sizes(labels)
            yield whole, [f"sizes={sizes}"], np.array([whole.score_sizes(sizes)])
        if self.nodes.pairs.is_crossed_by(labels):
            yield self.templates[0], ["two candidate components are joined"], np.array([-np.inf])

    def _create_implied_templates(self, attribute: Attribute) -> list[Template]:
        return [create_null_rule(attribute, self.n)] * (len(attribute.carriers) < self.n)

    def _validate_template(self, template: Template) -> Template:
        if getattr(template, "kind", None) == "transitivity":
            raise ValueError("Model 1 needs no transitivity template: labels cannot break it")
        return super()._validate_template(template)

    def _with_nodes(self, nodes: Variables) -> Self:
        """At a fixed size, templates and observations may name labels and entities too."""
        if self.entities is not None:
            others = _create_structure(nodes, self.entities, False).others
            nodes = Variables(nodes.pairs, nodes.attributes, others)
        return self._replace(nodes=nodes)


@lru_cache(maxsize=4)
def _create_structure(nodes: Variables, m: int, with_others: bool) -> Variables:
    entities = tuple(range(m))
    labels = [Variable(f"entity[{i}]", entities) for i in range(nodes.n)]
    groups = [Variable(f"entity{e}.{a.name}", a.values) for e in entities for a in nodes.attributes]
    return Variables(others=[*labels, *groups, *(nodes.others if with_others else ())])
