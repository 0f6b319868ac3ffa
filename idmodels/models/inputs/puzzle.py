"""The inputs of a puzzle: a text whose pair weights and evidence are given as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from idmodels.corpus import Document
from idmodels.features import PairFeatures
from idmodels.features.evidence import AttributeEvidence
from idmodels.graph import LogLinear
from idmodels.graph.declarations import Domain
from idmodels.graph.variables import Floats
from idmodels.models.inputs.text import TextInputs


@dataclass(frozen=True, repr=False, eq=False)
class PuzzleData:
    """A text, the `point` that it makes, and the arguments of `entity_graph` for it."""

    name: str
    point: str
    document: Document
    weights: Floats
    evidence: Mapping[str, Any] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    compatibility: Mapping[tuple[str, str], Any] = field(default_factory=dict)
    priors: Mapping[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class PuzzleInputs(TextInputs):
    """The `Inputs` of a puzzle. What the puzzle does not give is read from its text."""

    puzzle: PuzzleData = field(kw_only=True)

    has_weights, entity_features = True, None

    @property
    def pair_features(self) -> PairFeatures:
        first, second = np.array(np.triu_indices(self.size, 1), dtype=np.int32)
        matrix, offset = csr_array((len(first), 0)), self.puzzle.weights[first, second]
        return PairFeatures(self.size, first, second, (), matrix, offset=offset)

    @property
    def available_names(self) -> Sequence[str]:
        return [*self.puzzle.evidence]

    def get_attribute(self, name: Domain | str) -> AttributeEvidence:
        if isinstance(name, Domain) or name not in self.puzzle.evidence:
            return super().get_attribute(name)
        table = LogLinear(np.array(self.puzzle.evidence[name], dtype=float))
        values, prior = tuple(self.puzzle.values[name]), self.puzzle.priors.get(name)
        return AttributeEvidence(name, values, np.arange(self.size), None, table, prior)

    def get_compatibilities(
        self, attributes: Sequence[AttributeEvidence]
    ) -> dict[tuple[str, str], LogLinear | Floats]:
        names = {attribute.name for attribute in attributes}
        return {pair: t for pair, t in self.puzzle.compatibility.items() if names >= {*pair}}
