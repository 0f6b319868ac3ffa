"""From a factor graph to the network that BP runs on."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph import Agreement, EntityGraph, FactorGraph, Hits, Transitivity
from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.variables import Ints, find_in_sorted
from idmodels.inference.bp.network import AGREEMENT, TRANSITIVITY, Batch, Network
from idmodels.inference.bp.pruning import count_triples, select_all, select_strongest
from idmodels.inference.packing import MAX_HITS, unroll_plain_hits


def require_fixed_structure(graph: FactorGraph, engine: str) -> None:
    """Refuse Model 1, unless its number of entities is fixed and its factors are few enough."""
    if not isinstance(graph, EntityGraph):
        return
    if graph.entities is None:
        raise UnsupportedGraphError(
            f"{engine} needs a fixed structure, and Model 1's depends on its number of entities; "
            'use graph.with_entities(m), or method "mcmc"'
        )
    if sum(graph.counts().values()) > MAX_HITS // 20:
        raise UnsupportedGraphError(
            f'{engine} on Model 1 is limited to {MAX_HITS // 20:,} hits; use "mcmc"'
        )


def build_plain_network(graph: FactorGraph) -> Network:
    """Return the whole graph as a network of plain tables."""
    sizes, hits = unroll_plain_hits(graph)
    return Network.from_batches(sizes, map(Batch.from_hits, hits))


class Wiring:
    """A graph's network. Past `max_triangles`, it has only each mention's strongest links.

    Parameters
    ----------
    w
        The pair weights, if the graph has pair nodes.

    Attributes
    ----------
    numbers
        The graph's variable behind each of the network's. The pair nodes come first.
    skipped_count
        The number of triangles that take no part.
    """

    def __init__(self, graph: FactorGraph, w: csr_array | None, max_triangles: int) -> None:
        self.graph, self.w = graph, w
        component = graph.nodes.pairs.component[: graph.n * (w is not None)]
        triple_count = count_triples(component)
        self.is_complete = triple_count <= max_triangles
        self.active = (
            select_all(component) if self.is_complete else select_strongest(w, max_triangles)
        )
        self.triangle_count = self.active.corners.shape[1] * graph.is_partition
        self.skipped_count = triple_count * graph.is_partition - self.triangle_count
        batches, self.numbers = [*self._unroll_batches()], np.arange(0)
        if self.is_complete:
            self.numbers = np.arange(len(graph.variables))
        else:
            batches = self._prune_batches(batches)
        self.network = Network.from_batches(graph.variables.get_sizes(self.numbers), batches)

    def _unroll_batches(self) -> Iterator[Batch]:
        """Yield every hit, with agreement and transitivity only on the active links."""
        nodes, links = self.graph.nodes, self.active.links
        for template in self.graph.templates:
            if isinstance(template, Agreement) and self.w is not None:
                carriers = nodes.get_attribute(template.attributes[0]).carriers
                hits = template.create_hits(nodes, *links[:, np.isin(links, carriers).all(axis=0)])
                yield Batch.from_hits(hits, AGREEMENT, template.name)
            elif isinstance(template, Transitivity):
                hits = template.create_hits(nodes.pairs, *self.active.corners)
                yield Batch.from_hits(hits, TRANSITIVITY, template.name)
            else:
                for hits in self.graph.unroll_hits(template):
                    yield Batch.from_hits(hits, name=template.name)

    def _prune_batches(self, batches: list[Batch]) -> list[Batch]:
        """Set `numbers`, and return the factors on those variables, renumbered."""
        nodes = self.graph.nodes
        batches = [batch.select_factors(~self._is_skipped(batch.hits)) for batch in batches]
        linked = (b.hits.scopes.ravel() for b in batches if b.hits.scopes.shape[1] > 1)
        used = [self.link_numbers, np.arange(len(nodes.pairs), len(nodes)), *linked]
        self.numbers, pruned = np.unique(np.concatenate(used)), []
        for batch in batches:
            batch = batch.select_factors(
                find_in_sorted(batch.hits.scopes, self.numbers)[0].all(axis=1)
            )
            scopes = self.numbers.searchsorted(batch.hits.scopes)
            pruned.append(batch._replace(hits=batch.hits._replace(scopes=scopes)))
        return pruned

    def _is_skipped(self, hits: Hits) -> Ints:
        """Return which factors on attributes count only if a skipped pair corefers."""
        count, scopes = len(self.graph.nodes.pairs), hits.scopes
        if scopes.shape[1] < 2 or hits.tables[:, 0].any():
            return np.zeros(len(scopes), dtype=bool)
        is_gated = (scopes[:, 0] < count) & (scopes[:, 1:] >= count).all(axis=1)
        return is_gated & ~np.isin(scopes[:, 0], self.link_numbers)

    @cached_property
    def link_numbers(self) -> Ints:
        """The pair nodes of the active links."""
        return self.graph.nodes.pairs.get_number(*self.active.links)
