"""Templates with one hit, which reads the sizes of all the entities."""

from collections.abc import Iterator

import numpy as np

from idmodels.graph.entity_templates import FunctionTemplate
from idmodels.graph.templates import Hits, Template
from idmodels.graph.variables import Ints, Variables


class OnPartition(Template):
    """A factor on the whole partition. Its score is not a sum over entities."""

    kind = "partition"

    def score_sizes(self, sizes: tuple[int, ...]) -> float:
        """Return its log-potential for entities of these `sizes`, which are in descending order."""
        raise NotImplementedError

    def unroll_hits(self, variables: Variables) -> Iterator[Hits]:
        yield from ()  # its hit has no table

    def count_hits(self, variables: Variables) -> int:
        return 1

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        raise ValueError(f"template {self.name!r} reads every entity, so it cannot be restricted")


class PartitionFunction(FunctionTemplate, OnPartition):
    """`OnPartition` for a Python function of the sizes."""

    def score_sizes(self, sizes: tuple[int, ...]) -> float:
        return self.compute_score(sizes)

    def check_variables(self, variables: Variables) -> None:
        self.check_features([(variables.n,), (1,) * variables.n] if variables.n else [])


def list_sizes(labels: Ints) -> tuple[int, ...]:
    """Return the sizes of the entities that `labels` define, in descending order."""
    return tuple(sorted(filter(None, np.bincount(labels).tolist()), reverse=True))
