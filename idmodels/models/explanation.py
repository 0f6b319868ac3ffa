"""Why two mentions were, or were not, linked."""

from dataclasses import dataclass

import numpy as np

from idmodels._display import Showable
from idmodels.corpus import Document
from idmodels.features.glossary import describe_feature
from idmodels.graph import Antecedents, FactorGraph, OnPairs
from idmodels.inference import Posterior, infer
from idmodels.models.pruning import is_separable
from idmodels.partition import validate_pair

MAX_WHOLE_MENTIONS = 1_000  # in a larger graph, only the component of the pair is solved


@dataclass(frozen=True, repr=False)
class Explanation(Showable):
    """Why two mentions were, or were not, linked.

    Attributes
    ----------
    terms
        Each feature's name, value and weight, largest effect first.
    probability
        That they corefer under the whole graph, where the model gives probabilities.
    """

    model: str
    document: Document
    i: int
    j: int
    terms: list[tuple[str, float, float]]
    probability: float | None

    def __post_init__(self) -> None:
        self.terms.sort(key=lambda term: -abs(term[1] * term[2]))

    @property
    def weight(self) -> float:
        """The pair's own log-odds, ``w[i, j]``."""
        return sum(value * weight for _, value, weight in self.terms)

    def __repr__(self) -> str:
        a, b = (self.document.mentions[k].text for k in (self.i, self.j))
        lines = [f"{a!r} and {b!r} under {self.model}"]
        lines += [f"{x * w:+7.2f}  {_format_feature(name)}" for name, x, w in self.terms if w]
        no_features = "No pair features: not a candidate pair, or the model scores only entities"
        lines.append(f"{self.weight:+7.2f}  in all" if self.terms else no_features)
        if self.probability is not None:
            lines.append(f"With the rest of the graph, P(same entity) = {self.probability:.2f}")
        return "\n".join(lines)


def _format_feature(name: str) -> str:
    """Return what a feature means, and its `name` if that differs."""
    return name if describe_feature(name) == name else f"{describe_feature(name)} [{name}]"


def explain_pair(
    name: str,
    doc: Document,
    graph: FactorGraph,
    pair: tuple[int, int],
    posterior: Posterior | None,
) -> Explanation:
    """Return the `Explanation` of a `pair` in the `graph` of the model `name`.

    The probability is that of `posterior`, or else that of default inference.
    """
    (i, j), terms, component = pair, [], graph.nodes.pairs.component
    validate_pair(i, j, graph.n)
    for template in (t for t in graph.templates if isinstance(t, OnPairs | Antecedents)):
        cells = template.find_pair_cells(i, j)
        terms += template.potentials.list_terms(cells, template.weights)
        if isinstance(template, OnPairs) and (fixed := template.potentials.fixed[cells].sum()):
            terms.append((template.name, 1.0, float(fixed)))
    if component[i] != component[j]:
        return Explanation(name, doc, i, j, terms, 0.0)
    if posterior is None and graph.n > MAX_WHOLE_MENTIONS and is_separable(graph):
        mentions = np.flatnonzero(component == component[i])
        if len(mentions) > MAX_WHOLE_MENTIONS:  # no sampler would converge
            return Explanation(name, doc, i, j, terms, None)
        graph, pair = graph.restrict(mentions), tuple(mentions.searchsorted(pair))
    p = (posterior or infer(graph)).pair_probabilities
    return Explanation(name, doc, i, j, terms, None if p is None else float(p[pair]))
