"""Labelled graphs, and the one vector that holds their weights."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph import EntityFunction, FactorGraph, OnPairs, Template
from idmodels.graph.attribute_templates import find_equal_pairs
from idmodels.graph.entity_templates import FunctionTemplate
from idmodels.graph.partition_templates import PartitionFunction, list_sizes
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.expectation import CellCounts
from idmodels.inference.layout import Layout
from idmodels.inference.partition_score import PartitionScore
from idmodels.partition import Partition, create_partition, list_labels

PROBE_COUNT = 3_000  # entities passed to a Python function, to discover the names of its features


def clamp_labels(graph: FactorGraph, gold: Partition) -> FactorGraph:
    """Return `graph` given the known labels of `gold`. An unknown mention may join any entity."""
    unknown = set(gold.unknown)
    clusters = [cluster for cluster in gold.clusters if cluster[0] not in unknown]
    graph = graph.condition([pair for cluster in clusters for pair in pairwise(cluster)])
    first = np.array([cluster[0] for cluster in clusters], dtype=np.int64)
    component = graph.nodes.pairs.component[first]
    i, j = first[np.array(find_equal_pairs(component, component))]
    if not (i < j).any():
        return graph
    return graph.with_template(OnPairs("known labels", (i[i < j], j[i < j]), -np.inf))


class Example:
    """A graph and its true partition. The weights to learn are those of the graph's templates.

    Parameters
    ----------
    graph, gold
        The graph, and its true partition.
    scored
        The mentions whose labels are reliable. The local learners count only these. Default: all.

    Examples
    --------
    >>> import numpy as np
    >>> from idmodels.learning import Example, Vocabulary
    >>> import idmodels as idm
    >>> linked = idm.Template("linked", [["same[0,1]"]], [0, 1], weight=0)
    >>> graph = idm.pair_graph(np.zeros((2, 2))).with_template(linked)
    >>> example = Example(graph, idm.Partition([0, 0]))
    >>> idm.learning.log_likelihood(example, Vocabulary([example]))(np.zeros(1))[1]
    array([0.5])
    """

    def __init__(
        self, graph: FactorGraph, gold: Partition, scored: Iterable[int] | None = None
    ) -> None:
        if len(gold) != graph.n:
            raise ValueError(f"the partition has {len(gold)} mentions, the graph {graph.n}")
        self.graph, self.gold = graph, gold
        self.scored = np.arange(graph.n) if scored is None else np.unique(list(scored)).astype(int)

    @cached_property
    def labels(self) -> Ints:
        """The true partition, split wherever pruning has left no way to link it."""
        component = self.graph.nodes.pairs.component.tolist()
        return np.asarray(Partition(zip(self.gold.labels, component, strict=True)))

    @cached_property
    def layout(self) -> Layout:
        """Where its templates' cells go, at any weights."""
        return Layout(self.graph)

    @cached_property
    def clamped(self) -> "Example":
        """The example given its known labels, but for those that pruning has parted."""
        component = self.graph.nodes.pairs.component.tolist()
        labels = zip(list_labels(self.gold), component, strict=True)
        known = create_partition(None if key[0] is None else key for key in labels)
        graph = clamp_labels(self.graph, known)
        return Example(graph, self.gold)

    def at(self, weights: Mapping[str, float]) -> FactorGraph:
        """Return the graph with its trainable templates at `weights`."""
        return self.graph.map_templates(lambda t: t.replace(weights=weights) if t.learn else t)

    def with_trainable(
        self, is_trainable: Callable[[Template], bool], weights: Mapping[str, float]
    ) -> "Example":
        """Return a copy at `weights`, in which only templates that pass `is_trainable` learn."""
        graph = self.graph.map_templates(
            lambda template: template.with_weights(weights).replace(learn=is_trainable(template))
        )
        return Example(graph, self.gold, self.scored)

    def build_terms(self, weights: Mapping[str, float]) -> PartitionScore:
        """Return the score of its partitions at `weights`."""
        return PartitionScore(self.at(weights), self.layout)

    def probe_functions(self) -> None:
        """Call each entity function on the true entities, and on some that differ by a mention."""
        rng, clusters = np.random.default_rng(0), Partition(self.labels).clusters
        for function in (t for t in self.graph.templates if isinstance(t, PartitionFunction)):
            function.compute_features(list_sizes(self.labels))
        for template in (t for t in self.graph.templates if isinstance(t, EntityFunction)):
            count = self.graph.n * len(clusters)
            for k in rng.choice(count, min(count, PROBE_COUNT), replace=False).tolist():
                i, e = divmod(k, len(clusters))
                for members in (clusters[e], {*clusters[e]} ^ {i} or {i}):
                    template.compute_features(tuple(sorted(members)))


class Vocabulary:
    """The index of each named weight in one vector.

    A feature that occurs in only one of ten or more examples is omitted, as it could only overfit,
    unless it has a default or a weight in `start`.

    Attributes
    ----------
    defaults, floors
        Where learning starts, which is also the center of the prior, and how low each may go.
    declared
        Which weights have a default of their own, as those of a user's templates do.
    """

    def __init__(self, examples: Sequence[Example], start: Container[str] = ()) -> None:
        seen: Counter[str] = Counter()
        defaults: dict[str, float] = {}
        floors: dict[str, float] = {}
        for example in examples:
            example.probe_functions()
            learned = [template for template in example.graph.templates if template.learn]
            seen.update({name: 1 for template in learned for name in template.defaults})
            for t in learned:
                defaults |= t.declared_weights
                floors |= t.potentials.floors
        min_count = 2 if len(examples) >= 10 else 1
        self.names = [n for n in seen if seen[n] >= min_count or n in defaults or n in start]
        self.index = {name: k for k, name in enumerate(self.names)}
        self.defaults = self.vector(defaults)
        self.declared = np.array([name in defaults for name in self.names], dtype=bool)
        self.floors = np.array([floors.get(name, -np.inf) for name in self.names])
        self._index_cache: dict[int, tuple[Sequence[str], Ints]] = {}

    def vector(self, weights: Mapping[str, float]) -> Floats:
        """Weights by name, as a vector."""
        return np.array([weights.get(name, 0.0) for name in self.names], dtype=float)

    def named(self, theta: Floats, example: Example | None = None) -> dict[str, float]:
        """A vector, as weights by name: all of them, or at least those that an example has."""
        if example is None or any(isinstance(t, FunctionTemplate) for t in example.graph.templates):
            return dict(zip(self.names, theta.tolist(), strict=True))
        weights, padded = dict[str, float](), np.append(theta, 0.0)
        for names in (template.potentials.names for template in example.graph.templates):
            weights |= zip(names, padded[self.get_indices(names)].tolist(), strict=True)
        return weights

    def get_indices(self, names: Sequence[str], cache: bool = True) -> Ints:
        """Return the index of each of `names`. An omitted weight has the index past the end."""
        if id(names) in self._index_cache:
            return self._index_cache[id(names)][1]
        indices = np.array([self.index.get(name, len(self.names)) for name in names], np.int64)
        if cache:
            self._index_cache[id(names)] = names, indices
        return indices

    def reindex_columns(self, features: Any, names: Sequence[str]) -> csr_array:
        """A matrix with a column for each of `names`, as one with a column for each weight."""
        features, shape = csr_array(features), (features.shape[0], len(self.names) + 1)
        columns = self.get_indices(names).astype(np.int32)[features.indices]
        return csr_array((features.data, columns, features.indptr), shape)[:, :-1]

    def gather_counts(self, counts: CellCounts) -> Floats:
        """The counts of the features whose weights are learned, as a vector."""
        total, templates = np.zeros(len(self.names) + 1), counts.terms.graph.templates
        for k, names, values in (found for found in counts.features() if templates[found[0]].learn):
            np.add.at(total, self.get_indices(names, cache=k not in counts.named), values)
        return total[:-1]
