"""Model 2 (section 2.2 of McCallum and Wellner): pair nodes, with attributes on mentions.

    P(y, a | x) = exp( sum over pairs of y[i, j] * (w[i, j] + agreement of a[i] with a[j])
                     + sum over mentions of the evidence for a[i]
                     + transitivity of each triple ) / Z

The structure does not depend on the number of entities, so belief propagation applies.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from idmodels.features import Features
from idmodels.features.evidence import AttributeEvidence
from idmodels.graph import (
    FactorGraph,
    OnPairs,
    Pairs,
    Template,
    Transitivity,
)
from idmodels.models.attribute_templates import (
    score_agreement,
    score_evidence,
)
from idmodels.models.inputs import Inputs
from idmodels.models.model import Model
from idmodels.models.rules import separate_full_names


class Model2(Model):
    """A node for each pair of mentions and for each mention's attributes, solved by loopy BP.

    Parameters
    ----------
    features
        "rich", "paper", "encoder", a function of two mentions, or a list of these.
    attributes
        The attributes to use. Default: all that a document has.
    agreement
        What two coreferent mentions lose for differing in an attribute. Default: they cannot
        differ. The weights are always learned that way.
    learner
        The learning method: see `idmodels.learning.learn`.
    l2
        The precision of the Gaussian prior on each weight.
    epochs
        The number of passes over the training documents.
    seed
        The same seed gives the same result.
    templates
        Your own templates, beside those of the model.
    neutral_attributes
        If True, only a mention with a firm cue has a node for an attribute, so an entity with no
        evidence earns no ``log |domain|``. If False, every mention has a gender and a number.
    distinct_names
        If True, as when pretrained, a rule keeps two people's full names apart.
    discount_repeats
        If True, a text's rich features count less on pairs whose spellings recur nearby.

    Examples
    --------
    >>> import idmodels as idm
    >>> doc = idm.Document.from_markup("[Powell] said that [she] would stay.")
    >>> idm.Model2.pretrained().infer(doc).entities[["name", "gender"]]
              name  gender
    entity
    0       Powell  female
    """

    name, key, method, weights_file = "Model 2", "model2", "bp", "model2"
    limits: ClassVar[dict[str, int]] = {"text": 10_000, "table": 50_000}
    training_settings: ClassVar[Mapping[str, Any]] = {"agreement": None}

    def __init__(
        self,
        features: Features = "rich",
        attributes: Sequence[str] | None = None,
        agreement: float | None = None,
        learner: str = "auto",
        l2: float = 1.0,
        epochs: int = 15,
        seed: int = 0,
        templates: Iterable[Any] = (),
        neutral_attributes: bool = True,
        distinct_names: bool = False,
        discount_repeats: bool = True,
    ) -> None:
        super().__init__(features, learner, l2, epochs, seed, templates)
        self.distinct_names, self.discount_repeats = distinct_names, discount_repeats
        self.attributes, self.neutral_attributes = attributes, neutral_attributes
        self.agreement = None if agreement == float("inf") else agreement

    def variables(self, x: Inputs) -> FactorGraph:
        return Pairs(x.mentions, self._select_attributes(x))

    def own_templates(self, x: Inputs) -> Iterator[Template]:
        attributes = self._select_attributes(x)
        yield OnPairs("pair", x.discounted_features if self.discount_repeats else x.pair_features)
        if self.distinct_names:
            yield from separate_full_names(x)
        yield from score_evidence(attributes)
        yield from score_agreement(x, attributes, self.agreement)
        yield Transitivity()

    def _select_attributes(self, x: Inputs) -> list[AttributeEvidence]:
        return x.sparse_attributes if self.neutral_attributes else x.attributes
