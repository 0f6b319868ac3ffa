"""A comparison's settings, as transforms from a system to a system."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from idmodels.evaluation.comparison.settings import Settings
from idmodels.graph import Agreement, FactorGraph, OnPairs, Template
from idmodels.graph.variables import Ints
from idmodels.models import Model, System
from idmodels.models.rules import RULE_NAME
from idmodels.models.unrolling import list_removable_names

MAX_SHIFTED_PAIRS = 500_000  # beyond this many, `shift` reaches only the pairs that have a weight


def apply_settings(model: Model, settings: Settings, sources: Sequence[FactorGraph]) -> Model:
    """Return `model` with `settings` applied. It shares the weights of `sources`, if any."""
    transforms: list[tuple[Any, Any]] = [
        (sources, share_weights),
        (settings.feature_weights, set_weights),
        (settings.feature_shifts, shift_weights),
        (settings.agreement is not None and [settings.agreement], set_agreement),
        (
            (settings.shift or settings.pair_weights or settings.pair_shifts) and settings,
            adjust_pairs,
        ),
        (settings.without, remove_parts),
        ((settings.together or settings.apart) and settings, pin_pairs),
    ]
    for argument, transform in transforms:
        model = model.with_transform(partial(transform, argument)) if argument else model
    return model


def apply_weight_settings(baseline: System, settings: Settings, graph: FactorGraph) -> System:
    """Return a `baseline` with the settings of named weights applied. It can follow no other."""
    other = copy.copy(baseline)
    weights = graph.weights | baseline.weights_ | dict(settings.feature_weights)
    shifted = {name: weights.get(name, 0) + x for name, x in settings.feature_shifts.items()}
    other.weights_ = weights | shifted
    return other


def share_weights(sources: Sequence[FactorGraph], graph: FactorGraph) -> FactorGraph:
    """Take the pair and antecedent weights of `sources[0]`, and the first source's evidence."""
    evidence_source = next((source for source in sources if source.nodes.attributes), graph)
    cues = {
        n: t.get_weight(n) for t in evidence_source.templates if t.attributes for n in t.defaults
    }
    shared = {t.name: t for t in sources[0].templates if t.name in ("pair", "antecedent")}
    own = [t.with_weights(cues) if t.attributes else shared.get(t.name, t) for t in graph.templates]
    rule = [t for t in sources[0].templates if t.name == RULE_NAME]  # it counts as a pair weight
    graph = graph.with_components(sources[0].nodes.pairs.component)
    return graph.with_templates_replaced([*(t for t in own if t.name != RULE_NAME), *rule])


def set_weights(weights: Mapping[str, float], graph: FactorGraph) -> FactorGraph:
    """Set those of `weights` that the graph has."""
    return graph.map_templates(lambda template: template.with_weights(weights))


def shift_weights(shifts: Mapping[str, float], graph: FactorGraph) -> FactorGraph:
    """Add `shifts` to the graph's own weights of those names."""
    return graph.map_templates(
        lambda t: t.with_weights({name: t.get_weight(name) + x for name, x in shifts.items()})
    )


def set_agreement(strength: Sequence[float], graph: FactorGraph) -> FactorGraph:
    """Give each agreement template the one value in `strength`."""
    return graph.map_templates(
        lambda t: Agreement(t.attributes[0], *strength) if isinstance(t, Agreement) else t
    )


def remove_parts(names: Sequence[str], graph: FactorGraph) -> FactorGraph:
    """Remove those of the templates and attributes `names` that the graph has."""
    return graph.without(*list_removable_names(graph.templates).intersection(names))


def pin_pairs(settings: Settings, graph: FactorGraph) -> FactorGraph:
    """Condition on the pairs `together` and `apart`."""
    return graph.condition(settings.together, settings.apart)


def adjust_pairs(settings: Settings, graph: FactorGraph) -> FactorGraph:
    """Apply `shift`, `pair_weights` and `pair_shifts` to the template "pair"."""
    pairs = graph.nodes.pairs
    ends = np.sort(np.array([*settings.pair_weights, *settings.pair_shifts], int).reshape(-1, 2)).T
    if settings.shift and len(pairs) <= MAX_SHIFTED_PAIRS:
        ends = np.hstack([ends, pairs.get_mentions(np.arange(len(pairs)))])

    def adjust_template(template: OnPairs) -> Template:
        template = _extend_pairs(template, ends, graph.n)
        offset = np.full(len(template.table), float(settings.shift))
        for pair, weight in settings.pair_weights.items():
            cells = template.find_pair_cells(*pair)
            offset[cells] = weight - template.table[cells]
        for pair, shift in settings.pair_shifts.items():
            offset[template.find_pair_cells(*pair)] += shift
        return template.with_offset(offset)

    return graph.map_templates(
        lambda t: adjust_template(t) if t.name == "pair" and isinstance(t, OnPairs) else t
    )


def _extend_pairs(template: OnPairs, ends: Ints, n: int) -> OnPairs:
    """Return `template` with a cell of weight 0 for each pair in `ends` that it lacks."""
    present = template.ends[0].astype(np.int64) * n + template.ends[1]
    missing, table = np.setdiff1d(ends[0] * n + ends[1], present), template.potentials
    if not len(missing):
        return template
    zeros = csr_array((len(missing), len(table.names)))
    features = vstack([table.features, zeros], "csr") if table.names else None
    table = replace(table, fixed=np.pad(table.fixed, (0, len(missing))), features=features)
    first, second = np.divmod(np.append(present, missing), n)
    return template.replace(ends=(first, second), potentials=table)
