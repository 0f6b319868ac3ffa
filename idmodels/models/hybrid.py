"""Rennie's hybrid: Model 3 for the proper mentions A, and an antecedent for each other one, in B.

    P(y | x) = P(y[A] | x) * product over i in B of P(y[i] | the labels settled before it, x)

    P(y[i] = e | ...) = sum of psi(i, j) over the options j in e / sum of psi(i, j) over all options

The second line is his equation 3, with psi(i, j) = exp(weights . features). As he wrote it the
options are the earlier mentions, so nothing in B can start an entity. By default there is also
the option "no antecedent", and names and narration are settled before direct speech.
"""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, cast

from idmodels.corpus import Document
from idmodels.features import Features
from idmodels.graph import (
    Antecedents,
    Entities,
    FactorGraph,
    OnPairs,
    Pairs,
    Template,
    Transitivity,
)
from idmodels.learning import Example, learn, learn_antecedents
from idmodels.models.inputs import Inputs
from idmodels.models.model import Model
from idmodels.models.pruning import find_connected


class Hybrid(Model):
    """Partition search on the names, then each other mention joins its likeliest entity.

    Parameters
    ----------
    features
        "rich", "paper", a function of two mentions, or a list of these.
    written
        Use equation 3 exactly as Rennie wrote it.
    l2, epochs, seed
        The precision of a Gaussian prior on each weight, the number of passes over the
        training documents, and the seed of their order.
    templates
        Your own templates, beside those of the model.
    isolate_names
        If True, the features of two names are computed as if the text had only proper mentions.

    Examples
    --------
    >>> import idmodels as idm
    >>> doc = idm.Document.from_markup("[Ann Lee] met [Mr. Fox]. [She] sold [him] [a horse].")
    >>> posterior = idm.Hybrid.pretrained().infer(doc)
    >>> posterior.partition
    Partition({0, 2}, {1, 3}, {4})
    >>> posterior.graph.variables["antecedent[2]"].states
    ('none', 0, 1)
    """

    name, key, weights_file = "Hybrid", "hybrid", "hybrid"
    limits: ClassVar[dict[str, int]] = {"text": 20_000, "table": 0}

    def __init__(
        self,
        features: Features = "rich",
        written: bool = False,
        l2: float = 2.0,
        epochs: int = 10,
        seed: int = 0,
        templates: Iterable[Any] = (),
        isolate_names: bool = False,
    ) -> None:
        super().__init__(features, "composite", l2, epochs, seed, templates)
        self.written, self.isolate_names = written, isolate_names

    def variables(self, x: Inputs) -> FactorGraph:
        return Entities(x.mentions, others=self._get_antecedents(x).create_variables())

    def own_templates(self, x: Inputs) -> Iterator[Template]:
        yield OnPairs("pair", x.get_name_features(self.isolate_names))
        yield self._get_antecedents(x)

    def _get_antecedents(self, x: Inputs) -> Antecedents:
        return cast(Antecedents, x.antecedents(self.written))  # `limits` excludes tables

    def _learn_weights(
        self, docs: list[Document], start: Any, scored: Any = None, trainable: Any = None
    ) -> dict[str, float]:
        """The two factors of equation 2 share no weight, so each is maximized alone.

        Any other template couples them, and all weights are then learned jointly from there.
        """
        if trainable is not None:
            return super()._learn_weights(docs, start, scored, trainable)
        examples = self._create_examples(docs, scored)
        by_example = dict(zip(examples, docs, strict=True))
        restricted = {e: self._restrict_to_names(e, doc) for e, doc in by_example.items()}
        names = [restricted[e] for e in examples if restricted[e].graph.n > 1]
        weights = learn(names, seed=self.seed, start=start) if names else dict(start or {})
        weights |= learn_antecedents(examples, self.l2, self.epochs, self.seed, start or {})
        if {t.name for t in examples[0].graph.templates} <= {"pair", "antecedent"}:
            return weights
        return self._learn_examples(examples, self.learner, weights, None, self.epochs)

    def _restrict_to_names(self, example: Example, doc: Document) -> Example:
        """Return Model 3's example on the scored proper mentions."""
        names = example.scored[[doc.mentions[i].kind == "proper" for i in example.scored]]
        features = self.inputs(doc).get_name_features(self.isolate_names)
        pairs = OnPairs("pair", features.restrict(names))
        graph = Pairs(names).with_templates_replaced([pairs, Transitivity()])
        graph = graph.with_components(find_connected([pairs], len(names)))
        return Example(graph, example.gold.restrict(names))
