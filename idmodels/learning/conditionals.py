"""A composite likelihood: the probability of a small part of the truth, given all the rest.

Remove a block of mentions from its entity and ask the model where it goes: back, to another
entity, or to a new one. That needs no inference, as Z cancels. Each answer is a true conditional of
the model, so the weights that made the data are the ones that it finds.

A block of one mention gives the pseudolikelihood. That never weighs two large entities against
each other, so there is a second kind of block. Cut the document at some mention. Given how each
side is partitioned, the later part of an entity either continues an earlier part or does not.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from idmodels._arrays import sort_unique
from idmodels.graph import Hits
from idmodels.graph.antecedents import get_candidate_pairs
from idmodels.graph.variables import PAIR, Floats, Ints
from idmodels.inference.expectation import CellCounts
from idmodels.inference.partition_score import PartitionScore, build_membership
from idmodels.learning.examples import Example, Vocabulary

MAX_ALTERNATIVES = 24  # at most, on average, for each block once entities have scores of their own
SAMPLING_POWER = 0.5  # the power of its probability with which an alternative is kept
MAX_DENSE_MENTIONS = (
    700  # mentions up to which a block may join any entity; beyond, those it has a pair with
)
BATCH_SIZE = 20_000
HARD_WEIGHT_MARGIN = (
    30  # how much the weights may grow before what stands for infinity is too small
)


class Conditionals:
    """The sum of the blocks' log-probabilities, and its gradient: call it with the weights.

    At first every choice is kept, and the entities' own scores stay as they are at `theta`.
    After `sample_alternatives` they are learned too.

    Parameters
    ----------
    cuts
        At how many positions to cut the document. With none, this is the pseudolikelihood.

    Attributes
    ----------
    owner, low, high
        A block is those mentions of an entity that are numbered from `low` up to `high`.
    block, target, true
        Each choice: its block, the entity that it joins (the last is a new one), and is it so?
    """

    def __init__(self, example: Example, vocabulary: Vocabulary, theta: Floats, cuts: int) -> None:
        self.example, self.vocabulary, labels = example, vocabulary, example.labels
        n, self.new = len(labels), int(labels.max()) + 1
        self.entities = vstack([build_membership(labels), csr_array((1, n))], "csr")
        last = np.zeros(self.new + 1, dtype=np.int64)
        last[labels] = np.arange(n)
        indices = np.unique(np.linspace(0, n, cuts + 2).round().astype(int).clip(1, n - 1)[1:-1])
        indices = indices if len(example.scored) == n else indices[:0]
        cut, continued = np.nonzero(last[:-1] >= indices[:, None])
        self.owner = np.append(labels[example.scored], continued)
        self.low = np.append(example.scored, indices[cut])
        self.high = np.append(example.scored + 1, np.full(len(cut), n))
        members = self.entities[self.owner].tocoo()
        inside = self._is_in_block(members.row, members.col)
        self.blocks = csr_array(
            (members.data[inside], (members.row[inside], members.col[inside])), members.shape
        )

        self.hard = HARD_WEIGHT_MARGIN * example.build_terms(vocabulary.named(theta, example)).hard
        terms = self._build_terms(theta)
        block, target = self._list_reachable(terms)
        whole = np.diff(self.blocks.indptr) == np.diff(self.entities.indptr)[self.owner]
        truth = np.where(whole, self.new, self.owner)
        free = (block < len(example.scored)) | (last[target] < self.low[block])
        kept, every = free & (target != self.owner[block]), np.arange(len(truth))
        keys = [
            self._encode_choice(block, target)[kept],
            self._encode_choice(every, truth),
            self._encode_choice(every, self.new),
        ]
        self.block, self.target = np.divmod(sort_unique(np.concatenate(keys)), self.new + 1)
        self.true, self.signs = self.target == truth[self.block], None
        self._index_features(terms)
        self.own = self._compute_entity_gains(terms)
        self._keep_possible(terms, theta)

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        if not len(self.block):
            return 0.0, np.zeros(len(theta))
        terms = self._build_terms(theta) if self.signs is not None or self.cells.nnz else None
        scores = self._score_choices(terms, theta)
        totals, p = compute_segment_softmax(scores, np.unique(self.block, return_counts=True)[1])
        residual = self.true - p
        gradient = self.features.T @ residual
        if terms:
            counts = CellCounts(terms)
            counts.cells += self.cells.T @ residual
            if self.signs is not None:
                counts.add_entities(self.members, self.signs.T @ residual)
            gradient += self.vocabulary.gather_counts(counts)
        return scores @ self.true - totals.sum(), gradient

    def sample_alternatives(self, theta: Floats) -> "Conditionals":
        """Keep a sample of each block's alternatives, and score their entities afresh from now on.

        The likely ones at these weights are sure to stay. An unlikely one that stays counts for as
        many as it stands for, or nothing would constrain the weights that make it unlikely.
        """
        terms = self._build_terms(theta)
        if terms.has_entity_terms and len(self.block):
            lengths = np.unique(self.block, return_counts=True)[1]
            alternatives = np.where(
                self.true, -np.inf, SAMPLING_POWER * self._score_choices(terms, theta)
            ).clip(-1e300)
            keep_probability = (
                MAX_ALTERNATIVES * compute_segment_softmax(alternatives, lengths)[1]
            ).clip(1e-300, 1)
            keep_probability[
                self.true
                | (self.target == self.new)
                | (lengths.repeat(lengths) <= MAX_ALTERNATIVES)
            ] = 1
            self.fixed -= np.log(keep_probability)
            self._keep_choices(
                np.random.default_rng(len(keep_probability)).random(len(keep_probability))
                < keep_probability
            )
            self.members, self.signs = self._list_changed_entities(slice(None))
        return self

    def _build_terms(self, theta: Floats) -> PartitionScore:
        example = self.example
        return PartitionScore(
            example.at(self.vocabulary.named(theta, example)), example.layout, self.hard
        )

    def _score_choices(self, terms: PartitionScore | None, theta: Floats) -> Floats:
        scores = self.fixed + self.features @ theta
        if terms is None:
            return scores + self.own
        own = self.own if self.signs is None else self.signs @ terms.score_entities(self.members)
        return scores + own + self.cells @ terms.cells.clip(-self.hard)

    def _encode_choice(self, block: Ints, target: Any) -> Ints:
        return block.astype(np.int64) * (self.new + 1) + target

    def _is_in_block(self, block: Ints, mention: Ints) -> Ints:
        within = (self.low[block] <= mention) & (mention < self.high[block])
        return within & (self.example.labels[mention] == self.owner[block])

    def _list_reachable(self, terms: PartitionScore) -> tuple[Ints, Ints]:
        """Each block with each entity that it could join."""
        graph, n = terms.graph, terms.graph.n
        component = graph.nodes.pairs.component
        if np.diff(graph.nodes.pairs.bounds).max() <= MAX_DENSE_MENTIONS:
            near = build_membership(component)
            return ((self.blocks @ near.T) @ (near @ self.entities.T)).nonzero()
        i, j = get_candidate_pairs(graph.templates)
        near = csr_array((graph.nodes.pairs.has_nodes(i, j), (i, j)), (n, n), dtype=float)
        return (self.blocks @ ((near + near.T) @ self.entities.T)).nonzero()

    def _index_features(self, terms: PartitionScore) -> None:
        """For each choice, the features of the pairs it joins, and its cells of plain factors."""
        graph, layout, labels = terms.graph, terms.layout, self.example.labels
        keys, of_mention = self._encode_choice(self.block, self.target), self.blocks.T.tocsr()
        self.features = csr_array((len(keys), len(self.vocabulary.names)))
        self.fixed = np.zeros(len(keys))
        for k in layout.on_pairs:
            first, second = graph.templates[k].ends
            found = []
            for source, partner in ((first, second), (second, first)):
                pair, block = of_mention[source].nonzero()
                key = self._encode_choice(block, labels[partner[pair]])
                choice = keys.searchsorted(key).clip(max=len(keys) - 1)
                joins = (keys[choice] == key) & ~self._is_in_block(block, partner[pair])
                found.append(np.array([choice[joins], pair[joins]], dtype=np.int32))
            ends = np.hstack(found)
            joined = csr_array((np.ones(ends.shape[1]), tuple(ends)), (len(keys), len(first)))
            template = graph.templates[k]
            fixed = template.potentials.fixed if template.learn else template.table
            self.fixed += joined @ fixed.clip(-self.hard, self.hard)
            if template.learn and template.potentials.names:
                self.features += self.vocabulary.reindex_columns(
                    joined @ template.potentials.features, template.potentials.names
                )
        self.cells = csr_array((len(keys), layout.size))
        for hits in [*layout.pair_node_hits, *layout.residual_hits]:
            if hits.scopes.size and (graph.nodes.locate_nodes(hits.scopes)[0] == PAIR).all():
                self.cells += self._index_cells(terms, hits)

    def _index_cells(self, terms: PartitionScore, hits: Hits) -> csr_array:
        """Hits that do not read a block are the same for all its choices, and are left out."""
        ends = np.array(terms.graph.nodes.pairs.get_mentions(hits.scopes))
        hit = np.broadcast_to(np.arange(len(hits.scopes))[:, None], ends.shape).ravel()
        reads = csr_array(
            (np.ones(ends.size), (ends.ravel(), hit)), (terms.graph.n, len(hits.scopes))
        )
        choice, hit = (self.blocks @ reads)[self.block].nonzero()
        moved = self._is_in_block(self.block[choice, None], ends[:, hit])
        one, other = np.where(moved, self.target[choice, None], self.example.labels[ends[:, hit]])
        cells = hits.tables[(hits.which[hit], *(one == other).T * 1)]
        return csr_array((np.ones(len(cells)), (choice, cells)), self.cells.shape)

    def _list_changed_entities(self, choices: slice) -> tuple[csr_array, csr_array]:
        """A choice scores its entity with the block, less that entity without.

        One of the two is a true entity. The other is that with the block added or taken away.
        """
        block, target = self.block[choices], self.target[choices]
        sign, rows = np.where(target == self.owner[block], -1.0, 1.0), np.arange(len(block))
        changed = csr_array(self.entities[target] + self.blocks[block] * sign[:, None])
        changed.eliminate_zeros()
        ends = np.tile(rows, 2), np.append(target, self.new + 1 + rows)
        signs = csr_array((np.append(-sign, sign), ends), (len(rows), self.new + 1 + len(rows)))
        members = vstack([self.entities, changed], "csr")
        members.data = np.broadcast_to(1.0, members.nnz)  # only the pattern is read
        return members, signs

    def _compute_entity_gains(self, terms: PartitionScore) -> Floats:
        if not terms.has_entity_terms:
            return np.zeros(len(self.block))
        batches = (
            self._list_changed_entities(slice(k, k + BATCH_SIZE))
            for k in range(0, len(self.block), BATCH_SIZE)
        )
        return np.concatenate([[], *(signs @ terms.score_entities(m) for m, signs in batches)])

    def _keep_possible(self, terms: PartitionScore, theta: Floats) -> None:
        """Drop what a hard rule forbids, and any block whose truth it forbids."""
        if len(self.block):
            scores = self._score_choices(terms, theta)
            truth = scores[self.true][self.block]
            best = np.maximum.reduceat(scores, self.block.searchsorted(np.arange(len(self.low))))
            possible = best[self.block] - np.minimum(scores, truth) < self.hard / 2
            if not possible.all():
                self._keep_choices(possible)

    def _keep_choices(self, kept: Ints) -> None:
        kept = np.flatnonzero(kept)
        self.block, self.target, self.true = self.block[kept], self.target[kept], self.true[kept]
        self.features, self.cells = self.features[kept], self.cells[kept]
        self.fixed, self.own = self.fixed[kept], self.own[kept]


def compute_segment_softmax(scores: Floats, lengths: Ints) -> tuple[Floats, Floats]:
    """Each run's log of the sum of ``exp(scores)``, and each score's share of its run."""
    starts = lengths.cumsum() - lengths
    top = np.maximum.reduceat(scores, starts)
    weights = np.exp(scores - top.repeat(lengths))
    totals = np.add.reduceat(weights, starts)
    return top + np.log(totals), weights / totals.repeat(lengths)
