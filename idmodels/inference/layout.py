"""Where each cell of each template's table goes in the score of a partition.

Every family of templates has one form, so this only gathers them. It depends on no weight or
parameter, so a learner or a sampler builds it once.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from idmodels._kernel import create_records
from idmodels.graph import (
    Agreement,
    Antecedents,
    EntityFunction,
    FactorGraph,
    Hits,
    OnEntities,
    OnMentions,
    OnPairs,
    OnPairsGiven,
    Template,
    Transitivity,
)
from idmodels.graph.antecedents import NEW
from idmodels.graph.attribute_templates import Side, find_carriers
from idmodels.graph.closed_forms import Emission, OnPoints
from idmodels.graph.constraints import get_shared_attributes
from idmodels.graph.entity_templates import create_null_rule
from idmodels.graph.pair_templates import get_entry_rows
from idmodels.graph.partition_templates import OnPartition
from idmodels.graph.variables import OTHER, PAIR, Floats, Ints
from idmodels.inference.emission_score import build_statistics
from idmodels.inference.entity_score import Chooser, Entry, Option

MAX_CELLS = 2 * 10**8  # mentions times attribute values
MAX_DENSE_MENTIONS = 1_000  # in a component up to which each has a slot for every antecedent


class Group(NamedTuple):
    """Attributes that some factor couples, treated as one whose values are their combinations.

    ``values[family][c]`` is that attribute's value in the group's c-th column.
    """

    columns: slice
    values: dict[int, Ints]


class Layout:
    """A graph's templates by their form. All their cells are numbered in one list, from 1.

    Attributes
    ----------
    sources
        The blocks of that list: its first cell, and the position of a template or a fixed table.
    on_pairs, functions, emissions, on_partition, antecedents
        The positions of the templates of those families.
    cell_bounds
        Where the cells of each template start.
    pair_node_hits, choice_node_hits
        Plain hits on one pair node, or on one antecedent node. Their tables hold cell numbers.
    residual_hits, residual_names
        The hits that have no special form, such as soft agreement, and their templates.
    entry, entry_rows, cell, start, keys, counter
        The rows of `EntityTerms`, and the cell that gives each entry its value.
    """

    def __init__(self, graph: FactorGraph) -> None:
        self.nodes, self.n, self.size = graph.nodes, graph.n, 1
        self.sources: list[tuple[int, int | Floats]] = []
        self.on_pairs: list[int] = []
        self.pair_sides: list[Side] = []
        self.functions: list[int] = []
        self.emissions: list[int] = []
        self.on_partition: list[int] = []
        self.antecedents: int | None = None
        self.pair_node_hits: list[Hits] = []
        self.choice_node_hits: list[Hits] = []
        self.residual_hits: list[Hits] = []
        self.residual_names: list[str] = []
        self._entries: list[Any] = [np.zeros((4, 0), dtype=np.int64)]
        self._keys, self._counter = [np.full(self.n, -1)], [self.n, self.n + 1]

        self._shared = shared = get_shared_attributes(graph)
        formed = (OnMentions, OnPairsGiven, OnEntities)
        in_tables = [
            t for t in graph.templates if isinstance(t, formed) and {*t.attributes} <= {*shared}
        ]
        self.groups = self._build_groups([t.attributes for t in in_tables])
        self.width = self.groups[-1].columns.stop if self.groups else 1
        self.choice_nodes = self._find_choice_nodes(graph)
        self.cell_bounds: list[int] = []
        for k, template in enumerate(graph.templates):
            self.cell_bounds.append(self.size)
            if isinstance(template, OnPairs):
                self.on_pairs.append(k)
            elif isinstance(template, EntityFunction):
                self.functions.append(k)
            elif isinstance(template, Emission):
                self.emissions.append(k)
            elif isinstance(template, OnPartition):
                self.on_partition.append(k)
            elif isinstance(template, Antecedents):
                self._add_antecedents(k, template)
            elif template in in_tables:
                self._add_rows(k, template)
            elif isinstance(template, Agreement) and template.attributes[0] in shared:
                attribute = self.nodes.get_attribute(template.attributes[0])
                if len(attribute.carriers) < self.n:  # an entity with no carrier has no node
                    self._add_rows(None, create_null_rule(attribute, self.n))
            elif not isinstance(template, Transitivity):
                self._add_hits(k, template)
        self.cell_bounds.append(self.size)
        self._sort_entries()
        self.statistics = build_statistics(
            [t for t in graph.templates if isinstance(t, OnPoints)], self.n
        )

    @cached_property
    def reads_sizes_only(self) -> bool:
        """True if no mention has a row of its own, and each counter counts all the mentions."""
        is_counted = (np.sort(self.keys[1:]) == np.arange(self.n)).all()
        is_complete = (np.diff(self.counter[1:]) == self.n + 1).all()
        return bool(self.width == 1 and not self.start[self.n] and is_counted and is_complete)

    def get_group(self, family: int) -> Group | None:
        """The group that holds an attribute, if an entity's mentions share that attribute."""
        return next((group for group in self.groups if family in group.values), None)

    def get_columns(self, attributes: tuple[str, ...]) -> tuple[slice, Any]:
        """The columns for a table over some attributes, and the index that maps it to them."""
        families = [self.nodes.get_family(name) for name in attributes]
        group = self.get_group(families[0]) if families else None
        if group is None:
            return slice(0, 1), (..., None)
        return group.columns, (..., *(group.values[family] for family in families))

    def _build_groups(self, couplings: list[tuple[str, ...]]) -> list[Group]:
        sets = [{self.nodes.get_family(name)} for name in self._shared]
        for coupled in ({*map(self.nodes.get_family, names)} for names in couplings if names[1:]):
            merged = set().union(*(s for s in sets if s & coupled))
            sets = [s for s in sets if not s & coupled] + [merged]
        groups, start = [], 1
        for families in sorted(map(sorted, sets)):
            shape = [len(self.nodes.attributes[family].values) for family in families]
            stop = start + int(np.prod(shape, dtype=float))
            if stop * self.n > MAX_CELLS:
                raise ValueError(
                    f"{self.n:,} mentions with {stop:,} attribute values are past the limit of "
                    f"{MAX_CELLS:,} cells; drop an attribute with graph.without, or use Model 3"
                )
            values = np.indices(shape).reshape(len(shape), -1)
            groups.append(Group(slice(start, stop), dict(zip(families, values, strict=True))))
            start = stop
        return groups

    def _number_cells(self, source: int | Floats, shape: tuple[int, ...]) -> Ints:
        """Give numbers to the cells of a template's table, or of a fixed one."""
        cells = self.size + np.arange(np.prod(shape, dtype=int)).reshape(shape)
        self.sources.append((self.size, source))
        self.size += cells.size
        return cells

    def _add_rows(self, k: int | None, template: Template) -> None:
        potentials = template.potentials
        cells = self._number_cells(template.table if k is None else k, potentials.fixed.shape)
        which = np.arange(len(cells))
        other = np.full(len(cells), -1)
        if isinstance(template, OnMentions):
            row = find_carriers(self.nodes, template.attributes)
        elif isinstance(template, OnPairsGiven):
            row, other, which = template.list_hits(self.nodes)
            self.pair_sides += [side for side in (template.first, template.second) if side]
        elif isinstance(template, OnEntities) and template.keys is not None:
            row = self._counter[-1] + which
            self._keys.append(template.keys)
            self._counter.append(self._counter[-1] + len(cells))
        else:
            row = self.n + which
        is_used = potentials.find_nonzero_cells() | bool(template.parameters)
        self._add_entries(template.attributes, cells * is_used, row, other, which)

    def _add_entries(
        self, attributes: tuple[str, ...], cells: Ints, row: Ints, other: Ints, which: Ints
    ) -> None:
        columns, along = self.get_columns(attributes)
        matrix = csr_array(cells[along])[which]
        hit = get_entry_rows(matrix)
        self._entries.append([row[hit], other[hit], matrix.indices + columns.start, matrix.data])

    def _add_hits(self, k: int, template: Template) -> None:
        """Plain hits. One on a single variable adds to what that variable has already."""
        if template.potentials.names or template.parameters:
            cells = np.append(0, self._number_cells(k, template.potentials.fixed.shape))
            batches = [
                h._replace(tables=cells[h.tables]) for h in template.unroll_cell_indices(self.nodes)
            ]
        else:
            batches = [
                h._replace(tables=self._number_cells(h.tables, h.tables.shape))
                for h in template.unroll_hits(self.nodes)
            ]
        for hits in batches:
            family, i, _ = self.nodes.locate_nodes(hits.scopes)
            for pattern in np.unique(family, axis=0):
                rows = (family == pattern).all(axis=1)
                self._add_batch(template, hits.select_rows(rows), pattern.tolist(), i[rows])

    def _add_batch(self, template: Template, hits: Hits, families: list[int], i: Ints) -> None:
        chosen = np.isin(hits.scopes, self.choice_nodes)
        if families == [PAIR]:
            self.pair_node_hits.append(hits)
        elif len(families) == 1 and self.get_group(families[0]):
            name = self.nodes.attributes[families[0]].name
            self._add_entries((name,), hits.tables, i[:, 0], np.full(len(i), -1), hits.which)
        elif families == [OTHER] and chosen.all():
            self.choice_node_hits.append(hits)
        elif chosen.any():
            raise ValueError(
                f"template {template.name!r} joins an antecedent to other variables, "
                "but antecedents are summed out one by one"
            )
        else:
            self.residual_hits.append(hits)
            self.residual_names.append(template.name)

    def _find_choice_nodes(self, graph: FactorGraph) -> Ints:
        """The nodes of the antecedents, in turn, if the graph has them."""
        prefixes = tuple(f"{t.name}[" for t in graph.templates if isinstance(t, Antecedents))
        found = [k for k, v in enumerate(self.nodes.others) if v.name.startswith(prefixes)]
        return self.nodes.first_other + np.array(found, dtype=np.int64)

    def _add_antecedents(self, k: int, template: Antecedents) -> None:
        """Give each option a `slot`: its index in `option`, or beyond that for "none"."""
        if self.antecedents is not None:
            raise ValueError(f"template {template.name!r} is a second one of antecedents")
        self.antecedents, pairs = k, self.nodes.pairs
        mention, other = template.choices.mention, template.choices.antecedent
        real = (other != NEW) & pairs.has_nodes(mention, other)
        span = np.diff(pairs.bounds)[pairs.component]
        self.chooser = chooser = create_records(Chooser, self.n)
        chooser["turn"], chooser["is_dense"] = (
            template.turn,
            (span <= MAX_DENSE_MENTIONS) & (template.turn >= 0),
        )
        chooser["rank"] = pairs.sorted_index - pairs.bounds[pairs.component]
        lengths = np.where(chooser["is_dense"], span, np.bincount(mention[real], minlength=self.n))
        chooser["stop"] = lengths.cumsum()
        chooser["start"] = chooser["stop"] - lengths
        before = real.cumsum() - real
        listed = before - template.choices.reduce_options(np.minimum, before)
        slot = chooser["start"][mention] + np.where(
            chooser["is_dense"][mention], chooser["rank"][other], listed
        )
        self.option = create_records(Option, lengths.sum())
        self.option["other"][slot[real]] = other[real]
        discarded_slot = len(self.option) + self.n
        self.slot = np.where(
            real, slot, np.where(other == NEW, len(self.option) + mention, discarded_slot)
        )

    def _sort_entries(self) -> None:
        row, other, column, cell = np.hstack(self._entries)
        order = np.argsort(row, kind="stable")
        self.entry, self.cell = create_records(Entry, len(row)), cell[order]
        self.entry["other"], self.entry["column"] = other[order], column[order]
        self.entry_rows = row[order]
        self.start = np.append(0, np.bincount(row, minlength=self._counter[-1]).cumsum())
        self.keys, self.counter = np.array(self._keys), np.array(self._counter)
        del self._entries, self._keys, self._counter
