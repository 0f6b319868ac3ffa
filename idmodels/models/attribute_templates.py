"""The templates on attributes that the models share, from a document's `Inputs`."""

from collections.abc import Iterator, Sequence

import numpy as np

from idmodels.features.evidence import AttributeEvidence
from idmodels.graph import Agreement, LogLinear, OnEntities, OnMentions, Template
from idmodels.graph.attribute_templates import create_compatibility, create_shared_value
from idmodels.models.inputs import Inputs

CONTAINS_SURNAME = "two mentions contain their entity's surname"
IS_SURNAME = "two mentions are exactly their entity's surname"


def score_evidence(attributes: Sequence[AttributeEvidence]) -> Iterator[Template]:
    """Yield each mention's evidence for the value of each of `attributes`."""
    for a in attributes:
        if a.cues:
            yield _mark_builtin(OnMentions(f"{a.name} evidence", [a.name], a.cues))


def score_priors(attributes: Sequence[AttributeEvidence], neutral: bool) -> Iterator[Template]:
    """Yield a prior on each entity's value, so that an entity with no cue sums to 1.

    If `neutral`, an entity with a firm cue has no prior, so firm cues that agree earn nothing.
    """
    for a in attributes:
        if a.prior is None:
            continue
        if neutral and a.is_firm is not None:
            table = np.outer([1, 0], a.prior)
            yield OnEntities(
                f"{a.name} prior", [a.name], table, [x or None for x in a.is_firm.tolist()]
            )
        else:
            yield OnEntities(f"{a.name} prior", [a.name], a.prior)


def score_known_attributes(x: Inputs) -> Iterator[Template]:
    """Yield a learned weight for each entity that has a cue. By default it cancels the prior."""
    for a in x.attributes:
        if not a.holders:
            continue
        keys = [
            is_cued or None for is_cued in np.isin(np.arange(x.size), a.holders.mention).tolist()
        ]
        name, feature = f"known {a.name}", np.outer([0, 1], np.ones(len(a.values)))
        default = 0.0 if a.prior is None else -a.prior.min()
        table = LogLinear.from_features({name: feature}, {name: default})
        yield _mark_builtin(OnEntities(name, [a.name], table, keys))


def score_surnames(x: Inputs) -> Iterator[Template]:
    """Yield the paper's two examples: two mentions contain, or equal, their entity's surname."""
    for a in x.attributes:
        if a.name == "surname" and a.holders:
            for name, holders, weight in (
                ("shared surname", a.holders, CONTAINS_SURNAME),
                ("exact surname", x.find_exact_holders(a), IS_SURNAME),
            ):
                yield _mark_builtin(create_shared_value(name, a, holders, (weight, 0.0)))


def score_entities(x: Inputs) -> Iterator[Template]:
    """Yield the compatibility of each entity's attributes, and its bias."""
    for names, table in x.get_compatibilities(x.attributes).items():
        yield _mark_builtin(OnEntities(" with ".join(names), names, table))
    if x.entity_features:
        yield _mark_builtin(OnEntities("entity bias", [], x.entity_features))


def score_agreement(
    x: Inputs, attributes: Sequence[AttributeEvidence], strength: float | None
) -> Iterator[Template]:
    """Yield the agreement and compatibility of the `attributes` of two coreferent mentions."""
    by_name = {a.name: a for a in attributes}
    for name in by_name:
        yield Agreement(name, np.inf if strength is None else strength)
    for (first, second), table in x.get_compatibilities(attributes).items():
        yield _mark_builtin(create_compatibility(by_name[first], by_name[second], table))


def _mark_builtin(template: Template) -> Template:
    return template.replace(is_builtin=True)
