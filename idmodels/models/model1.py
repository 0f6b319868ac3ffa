"""Model 1 (section 2.1 of McCallum and Wellner): a group of nodes for each entity.

    P(y, a | x) = exp( sum over pairs with y[i] = y[j] of w[i, j]
                     + sum over mentions of the evidence for a[y[i]]
                     + sum over entities of the prior of a[e]
                     + sum over pairs of one entity that both contain, or both are, its surname
                     + sum over entities of (the compatibility of a[e] + bias) ) / Z

where y[i] is mention i's entity and a[e] is entity e's attributes. The structure changes with the
number of entities, so inference is Metropolis-Hastings with moves that add and drop them.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from idmodels.features import Features
from idmodels.graph import Entities, FactorGraph, OnPairs, Template
from idmodels.models.attribute_templates import (
    score_entities,
    score_evidence,
    score_priors,
    score_surnames,
)
from idmodels.models.inputs import Inputs
from idmodels.models.model import Model
from idmodels.models.rules import separate_full_names


class Model1(Model):
    """A label for each mention and attribute nodes for each entity, solved by sampling.

    Parameters
    ----------
    features
        "rich", "paper", "encoder", a function of two mentions, or a list of these.
    attributes
        The attributes to use. Default: all that a document has.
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
        If True, an attribute changes a partition's score only as far as cues conflict. If False,
        every entity pays its prior, so that cues which agree also favor a link.
    distinct_names
        If True, as when pretrained, a rule keeps two people's full names apart.
    discount_repeats
        If True, a text's rich features count less on pairs whose spellings recur nearby.

    Examples
    --------
    >>> import idmodels as idm
    >>> doc = idm.Document.from_markup("[Mr. Powell] spoke. [Powell] thanked [Ms. Rice].")
    >>> idm.Model1.pretrained().infer(doc).entities[["mentions", "gender"]]
           mentions  gender
    entity
    0        [0, 1]    male
    1           [2]  female
    """

    name, key, method, weights_file = "Model 1", "model1", "mcmc", "model1"
    limits: ClassVar[dict[str, int]] = {"text": 10_000, "table": 50_000}

    def __init__(
        self,
        features: Features = "rich",
        attributes: Sequence[str] | None = None,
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

    def variables(self, x: Inputs) -> FactorGraph:
        return Entities(x.mentions, x.attributes)

    def own_templates(self, x: Inputs) -> Iterator[Template]:
        yield OnPairs("pair", x.discounted_features if self.discount_repeats else x.pair_features)
        if self.distinct_names:
            yield from separate_full_names(x)
        yield from score_evidence(x.attributes)
        yield from score_priors(x.attributes, self.neutral_attributes)
        yield from score_surnames(x)
        yield from score_entities(x)
