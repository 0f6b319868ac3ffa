"""A graph as arrays: what message passing and mean field work on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from idmodels.graph import Hits
from idmodels.graph.constraints import label_components
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.logspace import get_max_finite

TABLE, TRANSITIVITY, AGREEMENT = "table", "transitivity", "agreement"


class Batch(NamedTuple):
    """Factors of one shape, the formula for their messages, and each one's template."""

    hits: Hits
    form: str
    names: Ints

    @classmethod
    def from_hits(cls, hits: Hits, form: str = TABLE, name: str = "") -> "Batch":
        """The hits of one template."""
        return cls(hits, form, np.broadcast_to(np.array(name, dtype=object), len(hits.scopes)))

    def select_factors(self, rows: Any) -> "Batch":
        """Some of these factors."""
        tied = not self.names.strides[0]
        hits = self.hits.select_rows(rows)
        return Batch(hits, self.form, self.names[: len(hits.which)] if tied else self.names[rows])


@dataclass(frozen=True, eq=False)
class Network:
    """Variables, and the factors that link them.

    Attributes
    ----------
    sizes
        How many states each variable has. An array over states has them all, end to end.
    local
        For each state, the sum of the factors that read its variable alone.
    constant
        The sum of the factors that read no variable.
    """

    sizes: Ints
    local: Floats
    constant: float
    batches: list[Batch]

    @classmethod
    def from_batches(cls, sizes: Ints, batches: Iterable[Batch]) -> "Network":
        """Fold the one-variable factors into `local`, and gather the other tables by shape."""
        first, local, constant = sizes.cumsum() - sizes, np.zeros(sizes.sum()), 0.0
        linking = []
        for batch in _join_by_shape(batches):
            scopes, tables, which = batch.hits
            if scopes.shape[1] == 0:
                constant += float(tables[which].sum())
            elif scopes.shape[1] == 1:
                np.add.at(local, first[scopes] + np.arange(tables.shape[1]), tables[which])
            else:
                linking.append(batch)
        return cls(sizes, local, constant, linking)

    @cached_property
    def first(self) -> Ints:
        """Where each variable's states start, and then where the last one's end."""
        return np.concatenate([[0], self.sizes.cumsum()])

    @cached_property
    def owner(self) -> Ints:
        """The variable of each state."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def get_slots(self, hits: Hits, position: int) -> Ints:
        """For each hit, the states of its variable at `position`."""
        size = hits.tables.shape[position + 1]
        return self.first[hits.scopes[:, position], None] + np.arange(size)

    def restrict(self, allowed: Ints) -> "Network":
        """The network with only some states left possible."""
        return replace(self, local=np.where(allowed, self.local, -np.inf))

    def mask_other_states(self, states: Ints) -> Ints:
        """The states that are left when the variables of these ones are fixed to them."""
        left = ~np.isin(self.owner, self.owner[states], kind="table")
        left[states] = True
        return left

    @cached_property
    def is_tree(self) -> bool:
        """True if the factor graph has no loop: it has fewer edges than nodes in each component."""
        joins = sum(batch.hits.scopes[:, 1:].size for batch in self.batches)
        count = len(self.sizes)
        return not joins or (
            joins < count and joins == count - len(np.unique(self.label_components()))
        )

    def label_components(self, is_free: Ints | None = None) -> Ints:
        """Return a label for each variable, which factors on `is_free` variables share."""
        columns = (batch.hits.scopes.T for batch in self.batches)
        ends = np.hstack([[[], []], *(pair for c in columns for pair in combinations(c, 2))])
        ends = ends.astype(np.int64)
        ends = ends if is_free is None else ends[:, is_free[ends].all(axis=0)]
        return label_components(len(self.sizes), ends)

    def score(self, state: Ints) -> float:
        """The sum of all factors, when variable v is in its ``state[v]``-th state."""
        linking = sum(batch.hits.score_states(state).sum() for batch in self.batches)
        return float(self.constant + self.local[self.first[:-1] + state].sum() + linking)

    def find_likeliest(self, beliefs: Floats) -> Ints:
        """Each variable's state of highest belief."""
        order = np.lexsort((-beliefs, self.owner))
        return order[self.first[:-1]] - self.first[:-1]

    @cached_property
    def max_weight(self) -> float:
        """The largest finite log-potential, in magnitude."""
        return max(map(get_max_finite, [self.local, *(b.hits.tables for b in self.batches)]))

    @cached_property
    def mass(self) -> float:
        """No two possible states differ in score by more than twice this."""
        linking = (get_max_finite(b.hits.tables) * len(b.hits.scopes) for b in self.batches)
        return float(np.abs(self.local[np.isfinite(self.local)]).sum() + sum(linking))

    @cached_property
    def size(self) -> int:
        """Roughly how many numbers an iteration computes."""
        tables = (b.hits for b in self.batches if b.form == TABLE)
        formulas = (b.hits for b in self.batches if b.form != TABLE)
        cells = sum(hits.scopes.size * hits.tables[0].size for hits in tables) // 2
        return (
            len(self.local) + cells + sum(len(h.scopes) * sum(h.tables.shape[1:]) for h in formulas)
        )


def _join_by_shape(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Join the many small batches of plain tables that have the same shape."""
    alike: dict[tuple[int, ...], list[Batch]] = {}
    apart = []
    for batch in batches:
        if batch.form == TABLE and 0 < len(batch.names) < 64:
            alike.setdefault(batch.hits.tables.shape[1:], []).append(batch)
        elif len(batch.names):
            apart.append(batch)
    for group in alike.values():
        scopes = np.concatenate([batch.hits.scopes for batch in group])
        tables = np.concatenate([batch.hits.tables[batch.hits.which] for batch in group])
        joined = Batch(
            Hits.from_tables(scopes, tables), TABLE, np.concatenate([b.names for b in group])
        )
        yield joined if len(group) > 1 else group[0]
    yield from apart
