"""What the lab's switches and sliders can reach in a comparison."""

from collections.abc import Iterable, Sequence

import numpy as np

from idmodels.evaluation.comparison import Comparison
from idmodels.features.glossary import describe_feature
from idmodels.graph import Declaration, FactorGraph
from idmodels.models import MODELS, Model, System
from idmodels.views.canvas.text_metrics import format_number
from idmodels.views.disagreements import PAGE_SIZE

MAX_FEATURES, MAX_WEIGHTS = 20, 6  # offered to the slider, and of each template of a user's


def list_user_templates(system: System) -> list[str]:
    """The names of the templates that a user gave to a model."""
    if not isinstance(system, Model) or (type(system) in MODELS.values() and not system.added):
        return []
    from_scratch = not isinstance(system, tuple(MODELS.values()))
    return [
        t.name
        for t in system.templates
        if (from_scratch or isinstance(t, Declaration) or t in system.added)
        and t.name not in ("pair", "transitivity")
    ]


def list_switches(graphs: Sequence[FactorGraph]) -> list[str]:
    """The attributes, and the templates that read none, but for the pair weights."""
    plain = sorted(t.name for graph in graphs for t in graph.templates if not t.attributes)
    attributes = sorted(a.name for graph in graphs for a in graph.nodes.attributes)
    return [name for name in dict.fromkeys([*attributes, *plain]) if name != "pair"]


def list_weight_names(template: str, graphs: Sequence[FactorGraph]) -> list[str]:
    """The names of a template's weights. A hard rule has none."""
    found = (name for g in graphs for t in g.templates if t.name == template for name in t.defaults)
    return list(dict.fromkeys(found))[:MAX_WEIGHTS]


def find_strongest_features(graphs: Sequence[FactorGraph]) -> list[str]:
    """The features of pairs and antecedents that weigh most in this document."""
    effects: dict[str, float] = {}
    for template in (t for g in graphs for t in g.templates if t.name in ("pair", "antecedent")):
        if (table := template.potentials).names:
            effect = np.abs(table.get_weight_vector(template.weights)) * np.sqrt(
                abs(table.features).sum(axis=0)
            )
            for k in np.argsort(-effect)[:MAX_FEATURES].tolist():
                effects[table.names[k]] = max(effects.get(table.names[k], 0), effect[k])
    return sorted(effects, key=lambda name: -effects[name])[:MAX_FEATURES]


def find_tipping_features(comparison: Comparison) -> list[str]:
    """The features that tip the first disagreements."""
    cards = (d.scores(system) for d in comparison.disagreements[:PAGE_SIZE] for system in d.answers)
    return [name for card in cards if card for name, _ in card.tipping_features()]


def format_feature_weights(comparison: Comparison, names: Iterable[str]) -> dict[str, str]:
    """For each feature that a model has, its weight in each, in words."""
    requested = {name: list[str]() for name in names}
    for answer in (answer for answer in comparison.answers if answer.conditional):
        held = {name: t for t in answer.graph.templates for name in requested.keys() & t.defaults}
        for name, template in held.items():
            requested[name].append(
                f"{answer.name} {format_number(template.get_weight(name), sign=True)}"
            )
    return {name: ", ".join(weights) for name, weights in requested.items() if weights}


def describe_features(names: Iterable[str]) -> dict[str, str]:
    """Return the label of each feature in the menu."""
    return {name: describe_feature(name) for name in names}


def format_pair_weights(comparison: Comparison, pair: Sequence[int]) -> str:
    """A pair's weight in each model, in words."""
    weights = []
    for answer in (a for a in comparison.answers if a.conditional and len(pair) == 2):
        for template in (t for t in answer.graph.templates if t.name == "pair"):
            w = float(template.table[template.find_pair_cells(*pair)].sum())
            weights.append(f"{answer.name} {format_number(w, sign=True)}")
    return ", ".join(weights)
