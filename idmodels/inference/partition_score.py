"""A graph's score in the form that engines of partitions need:

    score = sum of w[i, j] over the pairs together
          + sum over entities of each one's own score
          + the residual factors, and those on the whole partition

It has no model of its own: each number is read from a template's table, through a `Layout`.
"""

from collections.abc import Callable, Mapping
from copy import copy
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from idmodels._kernel import create_records
from idmodels.graph import Antecedents, EntityFunction, EntityGraph, FactorGraph, Hits, OnPairs
from idmodels.graph.closed_forms import Emission, OnCells, OnEntityCount, OnPoints
from idmodels.graph.constraints import label_components
from idmodels.graph.entity_templates import Members
from idmodels.graph.errors import InfeasibleError
from idmodels.graph.pair_templates import add_matrices, build_symmetric_matrix, get_entry_rows
from idmodels.graph.partition_templates import OnPartition, PartitionFunction, list_sizes
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.column_merging import merge_equal_columns
from idmodels.inference.emission_score import build_cells, build_gaussians, build_statistics
from idmodels.inference.entity_score import Chooser, EntityTerms, Option, Scorer, fill_entity_scores
from idmodels.inference.layout import MAX_DENSE_MENTIONS, Layout
from idmodels.inference.logspace import IMPOSSIBLE, compute_hard_weight, get_max_finite
from idmodels.partition import renumber_labels

MIN_LOG_OPTION = -600.0  # the least log-probability of an antecedent that is possible
NEGLIGIBLE_PAIR_WEIGHT = 20.0  # nats against a link, from which it is left out of a sum
PARAMETER_MARGIN = 100  # how much a score may grow as parameters leave their medians
MIN_MERGED_WIDTH = 200  # columns of an entity table, from which merging them saves time
MAX_FUNCTION_SCORE = 1e4  # for each mention, the most that a Python function may add to an entity


class PartitionScore:
    """The score of a partition. Infinite weights are replaced by a finite, decisive `hard`.

    Parameters
    ----------
    layout, hard
        Those of the same graph at other weights, to avoid computing them again.
    """

    version = 0

    def __init__(
        self, graph: FactorGraph, layout: Layout | None = None, hard: float | None = None
    ) -> None:
        self.graph = graph.over_partitions() if isinstance(graph, EntityGraph) else graph
        self.layout = layout or Layout(self.graph)
        if hard:
            self.hard = hard
        self.groups, self.get_group = self.layout.groups, self.layout.get_group
        templates = self.graph.templates
        self.functions: list[EntityFunction] = [templates[k] for k in self.layout.functions]
        self.emissions: list[Emission] = [templates[k] for k in self.layout.emissions]
        self.on_partition: list[OnPartition] = [templates[k] for k in self.layout.on_partition]
        position = self.layout.antecedents
        self.antecedents: Antecedents | None = None if position is None else templates[position]
        tables = (templates[s].table if isinstance(s, int) else s for _, s in self.layout.sources)
        self.cells = np.concatenate([[0.0], *(table.ravel() for table in tables)])
        for hits in (hits for hits in self.residual_hits if not hits.scopes.shape[1]):
            if np.isinf(hits.tables).any():
                raise InfeasibleError(IMPOSSIBLE)

    def without(self, *positions: int) -> "PartitionScore":
        """Return a copy in which the templates at `positions` add nothing beyond `w`."""
        other, layout = PartitionScore(self.graph, self.layout, self.hard), self.layout
        other._pair_weights = self._pair_weights
        for k in positions:
            other.cells[layout.cell_bounds[k] : layout.cell_bounds[k + 1]] = 0
        other.residual_hits = [
            h._replace(tables=other.cells[h.tables]) for h in layout.residual_hits
        ]
        other.functions, other.emissions, other.on_partition = (
            [self.graph.templates[k] for k in family if k not in positions]
            for family in (layout.functions, layout.emissions, layout.on_partition)
        )
        other.antecedents = None if layout.antecedents in positions else self.antecedents
        return other

    def with_parameters(self, values: Mapping[str, float]) -> "PartitionScore":
        """Return the score with the graph's parameters fixed at `values`."""
        other = PartitionScore(self.graph.with_parameters(values), self.layout, self.hard)
        other.version = hash((*values.values(), 1))
        if not self.has_pair_parameters:
            other._pair_weights = self._pair_weights
        return other

    @cached_property
    def has_pair_parameters(self) -> bool:
        """True if a parameter can change `w` or a residual factor."""
        is_residual = self.layout.residual_names.__contains__
        return any(
            t.parameters and (isinstance(t, OnPairs) or t.kind == "table" or is_residual(t.name))
            for t in self.graph.templates
        )

    @property
    def has_entity_terms(self) -> bool:
        """True if an entity has a score of its own."""
        return bool(self.groups or len(self.layout.entry) or self._has_formulas)

    @property
    def _has_formulas(self) -> bool:
        """True if an entity's score has a term that is no cell of a table."""
        return bool(self.functions or self.emissions or self.antecedents)

    @property
    def is_additive(self) -> bool:
        """True if the score is a sum over entities, with every variable summed out in one."""
        return not (self.residual_hits or len(self.free) or self.on_partition)

    @cached_property
    def has_only_pairs(self) -> bool:
        """True if only the pair weights count, as in Model 3."""
        is_plain = not (self.groups or self._has_formulas)
        return self.is_additive and is_plain and not self.cells[self.layout.cell].any()

    @cached_property
    def latent(self) -> Ints:
        """The nodes that the partition does not determine, but for antecedents."""
        nodes = self.graph.nodes
        return np.setdiff1d(np.arange(len(nodes.pairs), len(nodes)), self.layout.choice_nodes, True)

    @cached_property
    def free(self) -> Ints:
        """Those of `latent` that no entity holds, such as attributes under soft agreement."""
        shared = [family for group in self.groups for family in group.values]
        return self.latent[~np.isin(self.graph.nodes.locate_nodes(self.latent)[0], shared)]

    @cached_property
    def residual_hits(self) -> list[Hits]:
        """The factors that have no special form."""
        return [hits._replace(tables=self.cells[hits.tables]) for hits in self.layout.residual_hits]

    @cached_property
    def hard(self) -> float:
        """What stands for infinity: more than all the finite terms together could make up."""
        layout, n = self.layout, self.graph.n
        plain = [*layout.residual_hits, *layout.pair_node_hits, *layout.choice_node_hits]
        mass = sum((get_max_finite(self.cells[h.tables]) + 10) * len(h.scopes) for h in plain)
        for table in (matrix.data for matrix in self._matrices):
            whole = np.abs(table).sum()
            mass += whole if np.isfinite(whole) else np.abs(table).sum(where=np.isfinite(table))
        values = np.nan_to_num(np.abs(self.cells[layout.cell]), posinf=0.0)
        of_mentions, of_counts = np.split(values, [layout.start[n]])
        each = np.log(layout.width) * len(self.groups) + np.log(n + 1)
        each += of_counts.max(initial=0) * len(self.graph.templates)
        each += MAX_FUNCTION_SCORE * len(self.functions) - MIN_LOG_OPTION * bool(self.antecedents)
        each += MAX_FUNCTION_SCORE * len(self.on_partition)
        for labels in (np.arange(n), np.zeros(n, dtype=np.int64)) if n else ():
            mass += sum(abs(t.create_formula(labels)(*t.values).item()) for t in self.emissions)
        margin = PARAMETER_MARGIN if self.graph.parameters else 1
        return compute_hard_weight(margin * (mass + of_mentions.sum() + n * each))

    @property
    def w(self) -> csr_array:
        """The weight of each pair. A forced link is +hard, less a `constant` hard."""
        return self._pair_weights[0]

    @property
    def hard_pair_weight(self) -> float:
        """The weight that stands for infinity in `w`, or inf if none does."""
        return self.hard if np.abs(self.w.data).max(initial=0) > self.hard / 2 else np.inf

    @property
    def constant(self) -> float:
        """What all partitions score."""
        return self._pair_weights[1]

    @cached_property
    def log_options(self) -> Floats:
        """The log-weight of each option of `antecedents`, with what is observed of them."""
        assert self.antecedents is not None
        log_p, starts = self.antecedents.table, self.antecedents.choices.starts
        log_p = np.where(np.isinf(log_p), log_p, log_p.clip(MIN_LOG_OPTION))
        for hits in self.layout.choice_node_hits:
            turns = self.layout.choice_nodes.searchsorted(hits.scopes)
            rows = starts[turns] + np.arange(hits.tables.shape[1])
            np.add.at(log_p, rows, self.cells[hits.tables[hits.which]])
        return log_p

    @cached_property
    def entity(self) -> EntityTerms:
        """What an entity's own score is made of."""
        layout = self.layout
        entry, chooser, option = (
            copy(layout.entry),
            create_records(Chooser, 0),
            create_records(Option, 0),
        )
        entry["value"] = self.cells[layout.cell].clip(-self.hard)
        if self.antecedents:
            chooser, option = copy(layout.chooser), copy(layout.option)
            p = np.bincount(layout.slot, np.exp(self.log_options), len(option) + len(chooser) + 1)
            option["probability"], chooser["none_probability"] = (
                p[: len(option)],
                p[len(option) : -1],
            )
        group = np.array([0, 1, *(group.columns.stop for group in self.groups)])
        rows = layout.start, entry, layout.keys, layout.counter
        gaussians = build_gaussians([t for t in self.emissions if isinstance(t, OnPoints)])
        emissions = gaussians, self._statistics, build_cells(self.on_cells, self.graph.n)
        return EntityTerms(
            group,
            *rows,
            chooser,
            option,
            *emissions,
            self.size_scores,
            self.count_scores,
            self.hard,
            self.version,
        )

    @cached_property
    def summed_entity(self) -> EntityTerms:
        """The same scores as `entity` gives, but from a table whose columns may not be values."""
        if self.layout.width < MIN_MERGED_WIDTH or self.functions or self.graph.parameters:
            return self.entity
        return merge_equal_columns(self.entity)

    @property
    def on_cells(self) -> list[OnCells]:
        """The hit-miss emissions."""
        return [template for template in self.emissions if isinstance(template, OnCells)]

    @cached_property
    def _statistics(self) -> Floats:
        if len(self.emissions) == len(self.layout.emissions):
            return self.layout.statistics
        points = [t for t in self.emissions if isinstance(t, OnPoints)]
        return build_statistics(points, self.graph.n)

    @cached_property
    def size_scores(self) -> Floats:
        """An entity's score by its size, but for points. It is empty if more than that matters."""
        layout, n = self.layout, self.graph.n
        if not layout.reads_sizes_only or self.functions or self.on_cells:
            return np.zeros(0)
        values = self.cells[layout.cell].clip(-self.hard)
        of_rows = np.bincount(layout.entry_rows, values, layout.counter[-1])
        scores = of_rows[n] + of_rows[layout.counter[1:-1, None] + np.arange(n + 1)].sum(axis=0)
        return scores * (np.arange(n + 1) > 0)

    @cached_property
    def count_scores(self) -> Floats:
        """What each number of entities adds. It is empty if no template reads only that."""
        tables = [t.table for t in self.on_partition if isinstance(t, OnEntityCount)]
        return np.sum(tables, axis=0) if tables else np.zeros(0)

    @cached_property
    def partition_functions(self) -> list[PartitionFunction]:
        """The Python functions of the entities' sizes."""
        return [t for t in self.on_partition if isinstance(t, PartitionFunction)]

    @property
    def has_python_functions(self) -> bool:
        """True if compiled code has to call back into Python."""
        return bool(self.functions or self.partition_functions)

    def score_sizes(self, sizes: tuple[int, ...]) -> float:
        """Return the sum of the `partition_functions` for these sizes, in descending order."""
        scores = [template.score_sizes(sizes) for template in self.partition_functions]
        return max(sum(scores), -self.hard)

    def score_whole_partitions(self, labels: Ints) -> Floats:
        """Return what the templates `on_partition` add to each row of `labels`."""
        if not self.on_partition:
            return np.zeros(len(labels))
        counts = self.count_scores if len(self.count_scores) else np.zeros(self.graph.n + 1)
        score = cache(lambda sizes: counts[len(sizes)] + self.score_sizes(sizes))
        return np.array([score(list_sizes(row)) for row in labels])

    def create_scorer(self) -> Scorer:
        """Return the buffers with which one thread scores entities."""
        return Scorer(
            self.entity,
            self._function_table if self.functions else None,
            self.score_sizes if self.partition_functions else None,
        )

    @cached_property
    def _function_table(self) -> Callable[[Members], Floats]:
        """What the Python functions add to an entity's table."""
        spreads = [(t, *self.layout.get_columns(t.attributes)) for t in self.functions]
        hard, width = self.hard, self.layout.width

        @lru_cache(maxsize=min(2**15, 2**22 // width))
        def function_table(members: Members) -> Floats:
            table = np.zeros(width)
            for template, columns, along in spreads:
                value = template.score_entity(members)
                if isinstance(value, float):
                    table[0] += max(value, -hard)
                else:
                    table[columns] += value[along].clip(-hard)
                    value = value.max()
                if value > MAX_FUNCTION_SCORE * len(members):
                    raise ValueError(
                        f"template {template.name!r} gives {value:.3g} to {len(members)} mentions, "
                        f"and the limit is {MAX_FUNCTION_SCORE:g} for each; scale it down"
                    )
            return table

        return function_table

    def score_entities(self, members: Any, tables: Floats | None = None) -> Floats:
        """Each entity's own score; ``members[e, i]`` is true if entity e holds mention i."""
        scores = np.zeros(members.shape[0])
        if self.has_entity_terms:
            with self.create_scorer() as scratch:
                filled = np.zeros((0, 0)) if tables is None else tables
                bounds, mentions = list_members(members)
                sums = np.zeros((len(scores) + 1, self._statistics.shape[1]))
                if sums.size:
                    shape = len(scores), self.graph.n + 1
                    rows = csr_array((np.ones(len(mentions)), mentions, bounds), shape)
                    sums[:-1] = rows @ self._statistics
                entity = self.summed_entity if tables is None else self.entity
                fill_entity_scores(entity, scratch, bounds, mentions, sums, scores, filled)
        return scores

    def build_entity_tables(self, members: Any) -> Floats:
        """Each entity's table: see `entity_score`."""
        tables = np.zeros((members.shape[0], self.layout.width))
        self.score_entities(members, tables)
        return tables

    def score_pairs(self, labels: Ints) -> float:
        """The weight inside the entities of a partition."""
        together = np.repeat(labels, np.diff(self.w.indptr)) == labels[self.w.indices]
        return float(self.w.data[together].sum() / 2 + self.constant)

    def score_mentions(self, labels: Ints) -> Floats:
        """The pairs' and entities' scores, shared out among the mentions of each entity."""
        _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
        w, rows, component = self.w, get_entry_rows(self.w), self.graph.nodes.pairs.component
        is_misplaced = component != component[first][labels]  # each is scored alone, and penalised
        labels = np.where(is_misplaced, len(first) - 1 + is_misplaced.cumsum(), labels)
        shares = np.bincount(rows, w.data * (labels[rows] == labels[w.indices]), len(labels)) / 2
        own = self.score_entities(build_membership(labels)) / np.bincount(labels)
        return shares + own[labels] - self.hard * is_misplaced

    def label_independent_sets(self) -> Ints:
        """Return labels such that mentions with two labels corefer with negligible odds."""
        entity, n, component = self.entity, self.graph.n, self.graph.nodes.pairs.component
        if self._has_formulas or n > MAX_DENSE_MENTIONS * 2:
            return component
        # A merge gains at most two pair entries and three counters' entries from each template.
        is_counter = np.arange(len(entity.entries)) >= entity.row_bounds[n]
        factors = 3 * is_counter + 2 * (entity.entries["other"] >= 0)
        source = np.searchsorted(
            [first for first, _ in self.layout.sources], self.layout.cell, "right"
        )
        bounds = np.zeros(len(self.layout.sources) + 1)
        np.maximum.at(bounds, source, factors * np.abs(entity.entries["value"]))
        gain = bounds.sum()
        is_close = self.w.toarray() > -gain - NEGLIGIBLE_PAIR_WEIGHT
        return label_components(
            n, np.array(np.nonzero(is_close & (component[:, None] == component)))
        )

    def restore_infinity(self, score: float) -> float:
        """-inf if a score shows that a hard constraint is broken."""
        return float(score) if score > -self.hard / 2 else -np.inf

    @cached_property
    def _matrices(self) -> list[csr_array]:
        return [
            self.graph.templates[k].build_matrix(self.graph.nodes.pairs)
            for k in self.layout.on_pairs
        ]

    @cached_property
    def _pair_weights(self) -> tuple[csr_array, float]:
        matrices, constant, graph = [], 0.0, self.graph
        for k, w in zip(self.layout.on_pairs, self._matrices, strict=True):
            if graph.templates[k].is_hard:
                constant -= self.hard * np.isposinf(w.data).sum() / 2
                w = csr_array((w.data.clip(-self.hard, self.hard), w.indices, w.indptr), w.shape)
            matrices.append(w)
        for hits in self.layout.pair_node_hits:
            apart, together = self.cells[hits.tables[hits.which]].clip(-self.hard).T
            ends = graph.nodes.pairs.get_mentions(hits.scopes[:, 0])
            matrices.append(build_symmetric_matrix(graph.nodes.pairs, *ends, together - apart))
            constant += apart.sum()
        return add_matrices(matrices, graph.nodes.pairs), float(constant)


def build_membership(labels: Ints) -> csr_array:
    """The entities of a partition, as rows of ones and zeros."""
    n, starts = len(labels), np.append(0, np.bincount(labels).cumsum())
    return csr_array((np.ones(n), np.argsort(labels, kind="stable"), starts), (len(starts) - 1, n))


def list_members(members: Any) -> tuple[Ints, Ints]:
    """Rows of ones and zeros as compiled code takes them: where each starts, and its mentions."""
    if isinstance(members, np.ndarray):
        rows, mentions = np.nonzero(members)
        return rows.searchsorted(np.arange(len(members) + 1)), mentions.astype(np.int32)
    return members.indptr.astype(np.int64), members.indices.astype(np.int32, copy=False)


def count_distinct_entities(labels: Ints, p: Floats) -> tuple[csr_array, Floats]:
    """The entities that occur in some partitions, and the total probability of each."""
    count, n = labels.shape
    cell = (np.arange(count)[:, None] * (labels.max(initial=0) + 1) + labels).ravel()
    members = build_membership(renumber_labels(cell))
    keys = np.bitwise_xor.reduceat(create_mention_keys(n)[members.indices % n], members.indptr[:-1])
    _, first, where = np.unique(keys, return_index=True, return_inverse=True)
    kept, weights = members[first], p[members.indices[members.indptr[:-1]] // n]
    entities = csr_array((kept.data, kept.indices % n, kept.indptr), (len(first), n))
    return entities, np.bincount(where, weights)


def create_mention_keys(n: int) -> Ints:
    """Random numbers whose exclusive or tells sets of mentions apart."""
    return np.random.default_rng(0).integers(1, 2**63, n)
