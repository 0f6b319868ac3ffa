"""Model 3 (section 2.3 of McCallum and Wellner): pair nodes, and graph partitioning.

    P(y | x) = exp( sum over pairs of w[i, j] * y[i, j]  +  transitivity of each triple ) / Z

where y[i, j] is 1 if mentions i and j corefer, and w[i, j] is the weights times their features.
The best y is the partition of a signed graph with the most weight inside its clusters.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from idmodels.features import Features
from idmodels.graph import FactorGraph, OnPairs, Pairs, Template, Transitivity
from idmodels.models.inputs import Inputs
from idmodels.models.model import Model
from idmodels.models.rules import separate_full_names


class Model3(Model):
    """A node for each pair of mentions, solved by partition search.

    Parameters
    ----------
    features
        "rich", "paper", "encoder", a function of two mentions, or a list of these.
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
    algorithm
        The partitioner, in prediction and in the perceptron: "local", "greedy", "pivot" or
        "bansal". The paper's method is ``Model3("paper", "perceptron", algorithm="bansal")``.
    distinct_names
        If True, as when pretrained, a rule keeps two people's full names apart.
    discount_repeats
        If True, a text's rich features count less on pairs whose spellings recur nearby.

    Examples
    --------
    >>> import idmodels as idm
    >>> doc = idm.Document.from_markup("[Mr. Powell] spoke. [Powell] thanked [Ms. Rice].")
    >>> idm.Model3.pretrained().predict(doc)
    Partition({0, 1}, {2})
    """

    name, key, method, weights_file = "Model 3", "model3", "search", "model3"

    def __init__(
        self,
        features: Features = "rich",
        learner: str = "auto",
        l2: float = 1.0,
        epochs: int = 15,
        seed: int = 0,
        templates: Iterable[Any] = (),
        algorithm: str = "local",
        distinct_names: bool = False,
        discount_repeats: bool = True,
    ) -> None:
        super().__init__(features, learner, l2, epochs, seed, templates)
        self.distinct_names, self.discount_repeats = distinct_names, discount_repeats
        self.algorithm = algorithm

    def variables(self, x: Inputs) -> FactorGraph:
        return Pairs(x.mentions)

    def own_templates(self, x: Inputs) -> Iterator[Template]:
        yield OnPairs("pair", x.discounted_features if self.discount_repeats else x.pair_features)
        if self.distinct_names:
            yield from separate_full_names(x)
        yield Transitivity()
