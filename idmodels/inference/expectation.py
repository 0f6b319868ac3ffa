"""Expected feature counts: the gradient of log Z, and a score taken apart.

Whatever a distribution over states is held as, it says how often each cell of each template's
table is used. Each template turns that into the counts of its own features.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from idmodels.graph import Hits, Template
from idmodels.graph.entity_templates import FunctionTemplate
from idmodels.graph.partition_templates import list_sizes
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.elimination import Elimination
from idmodels.inference.entity_score import count_entities
from idmodels.inference.enumeration import build_enumeration_graph, restrict_to_partitions
from idmodels.inference.logspace import normalize
from idmodels.inference.partition_score import PartitionScore, count_distinct_entities, list_members
from idmodels.partition import renumber_labels


class CellCounts:
    """How often each cell is used. Add to it with any weights, negative ones too.

    Attributes
    ----------
    cells
        For each cell of the layout.
    tables
        For the templates on pairs and of antecedents, by position: for each cell of its table.
    named
        For the Python functions of entities and of sizes, by position: each feature's count.
    """

    def __init__(self, terms: PartitionScore) -> None:
        self.terms, self.cells = terms, np.zeros(terms.layout.size)
        self.tables: dict[int, Any] = {}
        self.named: dict[int, Counter[str]] = {
            k: Counter()
            for k, t in enumerate(terms.graph.templates)
            if isinstance(t, FunctionTemplate)
        }

    def add_cells(self, cells: Ints, mass: Floats) -> None:
        """Use these cells of the layout so many times."""
        self.cells += np.bincount(cells.ravel(), mass.ravel(), len(self.cells))

    def add_table(self, position: int, mass: Floats) -> None:
        """Use the cells of one template's table so many times."""
        self.tables[position] = self.tables.get(position, 0) + mass

    def add_pairs(self, together: Callable[[Ints, Ints], Floats], total: float = 1.0) -> None:
        """Count the factors on single pairs, given how often of a `total` each pair corefers."""
        graph, layout = self.terms.graph, self.terms.layout
        for k in layout.on_pairs:
            self.add_table(k, together(*graph.templates[k].ends))
        for hits in layout.pair_node_hits:
            p = together(*graph.nodes.pairs.get_mentions(hits.scopes[:, 0]))
            self.add_cells(hits.tables[hits.which], np.column_stack([total - p, p]))

    def add_entities(self, members: Any, weights: Floats, columns: Floats | None = None) -> None:
        """Count entities' own factors. `columns` overrides the probabilities of their values."""
        terms, layout = self.terms, self.terms.layout
        if not terms.has_entity_terms:
            return
        entity, lists = terms.entity, list_members(members)
        of_entry = np.zeros(len(entity.entries))
        of_option = np.zeros(len(entity.options) + len(entity.choosers) + 1)
        given = np.zeros((0, 0)) if columns is None else columns
        with terms.create_scorer() as scratch:
            count_entities(entity, scratch, *lists, weights * 1.0, given, of_entry, of_option)
        self.add_cells(layout.cell, of_entry)
        if layout.antecedents is not None:
            self.add_table(layout.antecedents, of_option[layout.slot])
        if columns is None and any(template.attributes for template in terms.functions):
            columns = compute_column_probabilities(terms, members)
        for k, template in zip(layout.functions, terms.functions, strict=True):
            own, along = layout.get_columns(template.attributes)
            for e in np.flatnonzero(weights * np.diff(lists[0])).tolist():
                mentions = tuple(sorted(lists[1][lists[0][e] : lists[0][e + 1]].tolist()))
                for name, x in template.compute_features(mentions).items():
                    mean = columns[e, own] @ x[along] if template.attributes else x  # type: ignore[index]
                    self.named[k][name] += weights[e] * mean

    def add_partitions(self, labels: Ints, weights: Floats) -> None:
        """Count everything in some partitions, with what they leave open at its posterior."""
        if not self.terms.is_additive:
            rows, where = np.unique(labels, axis=0, return_inverse=True)
            for row, weight in zip(rows, np.bincount(where.ravel(), weights), strict=True):
                self.add_enumeration(renumber_labels(row)[None], weight)
            return
        self.add_pairs(lambda i, j: weights @ (labels[:, i] == labels[:, j]), weights.sum())
        self.add_entities(*count_distinct_entities(labels, weights))

    def add_enumeration(self, labels: Ints, weight: float) -> None:
        """Count everything under the posterior among the partitions in the rows of `labels`."""
        terms = self.terms
        graph = build_enumeration_graph(terms, labels)
        rest = [
            restrict_to_partitions(terms, hits, labels, graph.nodes)
            for hits in terms.layout.residual_hits
        ]
        cliques = [Hits.from_shared_table(h.scopes, np.zeros(h.tables.shape[1:])) for h in rest]
        solved = Elimination(graph.sizes, graph.factors + cliques)
        p, used = solved.marginal(0), graph.entity >= 0
        self.add_pairs(lambda i, j: weight * p @ (labels[:, i] == labels[:, j]), weight)
        self._add_sizes(labels, weight * p)
        for hits in rest:
            mass = np.array([solved.marginal(*scope) for scope in hits.scopes.tolist()])
            self.add_cells(hits.tables, weight * mass)

        columns = compute_column_probabilities(terms, graph.members)
        frequencies = np.bincount(graph.entity[used], (p[:, None] * used)[used], len(columns))
        for g, first in graph.values.items():
            joint = np.stack([solved.marginal(0, first + e) for e in range(used.shape[1])], axis=1)
            total = np.zeros((len(columns), joint.shape[-1]))
            np.add.at(total, graph.entity[used], joint[used])
            columns[:, terms.groups[g].columns] = total / np.maximum(frequencies, 1e-300)[:, None]
        self.add_entities(graph.members, weight * frequencies, columns)

    def _add_sizes(self, labels: Ints, weights: Floats) -> None:
        templates = self.terms.graph.templates
        for k in self.terms.layout.on_partition:
            for sizes, weight in zip(map(list_sizes, labels), weights.tolist(), strict=True):
                if k not in self.named:
                    self.add_table(k, weight * (np.arange(len(templates[k].table)) == len(sizes)))
                    continue
                for name, x in templates[k].compute_features(sizes).items():
                    self.named[k][name] += weight * x

    def features(self) -> Iterator[tuple[int, tuple[str, ...], Floats]]:
        """For each template with weights: its position, their names, and their features' counts."""
        for k, template, mass in self._list_masses():
            if template.potentials.names:
                yield k, template.potentials.names, template.count_features(mass)
        for k, named in self.named.items():
            yield k, tuple(named), np.array([*named.values()], dtype=float)

    def scores(self) -> dict[str, float]:
        """What each template adds to the score, on average."""
        templates = self.terms.graph.templates
        scores: dict[str, float] = dict.fromkeys((template.name for template in templates), 0.0)
        for _, template, mass in self._list_masses():
            used = (np.abs(mass) > 1e-12) & ~np.isposinf(template.table)
            scores[template.name] += float(mass[used] @ template.table[used])
        for k, named in self.named.items():
            weight = templates[k].get_weight
            scores[templates[k].name] += sum(weight(name) * x for name, x in named.items() if x)
        return scores

    def _list_masses(self) -> Iterator[tuple[int, Template, Floats]]:
        layout, templates = self.terms.layout, self.terms.graph.templates
        cells = self.cells.copy()
        for hits in layout.choice_node_hits:
            assert layout.antecedents is not None
            starts = templates[layout.antecedents].choices.starts
            rows = starts[layout.choice_nodes.searchsorted(hits.scopes)]
            mass = self.tables[layout.antecedents][rows + np.arange(hits.tables.shape[1])]
            np.add.at(cells, hits.tables[hits.which], mass)
        for k, mass in self.tables.items():
            yield k, templates[k], mass
        for first, k in ((first, k) for first, k in layout.sources if isinstance(k, int)):
            shape = templates[k].table.shape
            yield k, templates[k], cells[first : first + templates[k].table.size].reshape(shape)


def compute_column_probabilities(terms: PartitionScore, members: Any) -> Floats:
    """For each entity, the probability of each column of its table within that column's group."""
    tables = terms.build_entity_tables(members)
    tables[:, 0] = 1
    for group in terms.groups:
        tables[:, group.columns] = normalize(tables[:, group.columns])
    return tables
