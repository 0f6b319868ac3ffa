"""Our model for text: Model 1's entities and attributes, with Rennie's equation 3 as a factor.

    P(y, a | x) = exp( sum over mentions of log P(it chooses an antecedent in its own entity)
                     - sum over pairs with y[i] = y[j] of the objections to their link
                     + Model 1's terms on attributes and entities ) / Z

A sum of pair weights counts one cue once for each mention of an entity. Here a link needs one good
antecedent, and any pair in the entity can still count against it.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from idmodels.corpus import Mention
from idmodels.features import Features
from idmodels.features.text.mention_table import get_mention_table
from idmodels.graph import Antecedents, Entities, FactorGraph, OnPairs, Template, on_counts
from idmodels.learning import LOCAL_LEARNERS, Example, learn_antecedents
from idmodels.models.attribute_templates import (
    score_entities,
    score_evidence,
    score_known_attributes,
    score_priors,
    score_surnames,
)
from idmodels.models.inputs import Inputs
from idmodels.models.model import Model


class AntecedentModel(Model):
    """Entities in which each mention has an antecedent. It is the most accurate model on text.

    The rows of a table have no antecedents, so there it keeps all the pair features.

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

    Examples
    --------
    >>> import idmodels as idm
    >>> doc = idm.Document.from_markup("[Ann Lee] met [Mr. Fox]. [She] sold [him] [a horse].")
    >>> idm.AntecedentModel.pretrained().predict(doc)
    Partition({0, 2}, {1, 3}, {4})
    """

    name, key, method, weights_file = "Antecedent model", "antecedent", "mcmc", "antecedent"
    limits: ClassVar[dict[str, int]] = {"text": 60_000, "table": 50_000}

    def __init__(
        self,
        features: Features = "rich",
        attributes: Sequence[str] | None = None,
        learner: str = "auto",
        l2: float = 1.0,
        epochs: int = 15,
        seed: int = 0,
        templates: Iterable[Any] = (),
    ) -> None:
        super().__init__(features, learner, l2, epochs, seed, templates)
        self.attributes = attributes

    def variables(self, x: Inputs) -> FactorGraph:
        return Entities(x.mentions, x.attributes)

    def own_templates(self, x: Inputs) -> Iterator[Template]:
        yield OnPairs("pair", x.objection_features)
        yield from score_evidence(x.attributes)
        yield from score_priors(x.attributes, neutral=False)
        yield from score_surnames(x)
        yield from score_entities(x)
        if antecedents := x.antecedents(names=True):
            yield antecedents
            yield from score_known_attributes(x)

    def _learn_examples(
        self, examples: list[Example], learner: str, start: Any, trainable: Any, epochs: int
    ) -> dict[str, float]:
        """A local learner first fits the antecedents by their exact likelihood, then the rest.

        To refit them by the conditionals, which trust every other label, loses accuracy.
        """
        first = {}
        if learner in LOCAL_LEARNERS and trainable is None:
            first = learn_antecedents(examples, 3 * self.l2, epochs, self.seed, start or {})
        if not first:
            return super()._learn_examples(examples, learner, start, trainable, epochs)
        copies = {
            e: e.with_trainable(lambda t: t.learn and not isinstance(t, Antecedents), first)
            for e in dict.fromkeys(examples)
        }
        rest, start = [copies[e] for e in examples], start and {**start, **first}
        return super()._learn_examples(rest, learner, start or {}, None, 1 + epochs // 5) | first


def _get_full_name(mention: Mention) -> int | None:
    code = (
        get_mention_table(mention.document).full_name.codes[mention.index] if mention.tokens else -1
    )
    return None if code < 0 else int(code)


def _get_noun_key(mention: Mention) -> str | None:
    return None if mention.kind == "pronoun" else "noun"


@on_counts(_get_full_name, name="one full name", weight=-2)
def has_two_full_names(count: int) -> bool:
    """An optional template: the entity has the full names of two people."""
    return count > 1


@on_counts(_get_noun_key, name="pronouns alone", weight=0)
def has_only_pronouns(count: int) -> bool:
    """An optional template: all the entity's mentions are pronouns."""
    return count == 0


OPTIONAL_TEMPLATES = (has_two_full_names, has_only_pronouns)
