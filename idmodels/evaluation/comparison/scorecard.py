"""Two partitions that differ by one move, scored by one model, template by template.

A template's row is what the score loses without it, so removing the template changes the margin by
the row's difference. An attribute's values are summed out, and its templates do not simply add:

    score = the rows of the templates + the sum over values + their interaction

The sum over values is what is left with no evidence. It includes the attribute's prior, its
agreement and its rule for an entity that has no value, as they decide which values are summed over.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np

from idmodels.features.glossary import describe_feature
from idmodels.graph import Template
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.conditional import compute_raw_score
from idmodels.inference.expectation import CellCounts
from idmodels.inference.logspace import log_sum_exp
from idmodels.inference.partition_score import PartitionScore
from idmodels.partition import Partition

INTERACTION, PRUNING = "interaction of", "pruning of distant pairs"
SUM_PREFIX = "sum over "
MIN_EFFECT, TIE = 0.005, 1e-6


class Scorecard:
    """What each template gives to the partition that joins a pair, and to the one that parts it.

    Where a score is a sum over entities, only the entities that differ are counted.

    Attributes
    ----------
    partitions
        The two that are scored: together, then apart. One of them is the model's own answer.
    rows
        For each template by name, and each attribute's sum over values: together, then apart.
    """

    def __init__(
        self, ablations: "Ablations", partitions: tuple[Partition, Partition], moved: Sequence[int]
    ) -> None:
        self.ablations, self.terms, self.partitions = ablations, ablations.terms, partitions
        self._versions = [np.asarray(partition) for partition in partitions]
        self._is_counted = np.full(self.terms.graph.n, not self.terms.is_additive)
        for labels in self._versions:
            self._is_counted |= labels == labels[moved[0]]
        together, apart = map(self._score_rows, self._versions)
        self.rows = {
            name: (float(together.get(name, 0)), float(apart.get(name, 0)))
            for name in together | apart
        }

    @property
    def totals(self) -> tuple[float, float]:
        """The model's score for each partition."""
        together, apart = zip(*self.rows.values(), (0.0, 0.0), strict=True)
        return sum(together), sum(apart)

    @property
    def margin(self) -> float:
        """How much the model prefers the pair together."""
        return subtract_scores(*self.totals)

    @property
    def is_decided(self) -> bool:
        """False if the model scores the two the same."""
        return abs(self.margin) > TIE

    @property
    def tipping(self) -> str:
        """The row that does most for the partition that the model prefers.

        The rows of one attribute often cancel each other, so they are first weighed as one.
        """
        sign = np.sign(self.margin) or 1
        effects = {name: sign * subtract_scores(*scores) for name, scores in self.rows.items()}
        family = max(self.list_families(), key=lambda names: sum(map(effects.__getitem__, names)))
        return max(family, key=lambda name: (not name.startswith(INTERACTION), effects[name]))

    def list_families(self) -> list[list[str]]:
        """Return the rows in groups: those on the same attributes, and each other one alone."""
        families = defaultdict[object, list[str]](list)
        for name in self.rows:
            families[self.ablations.attributes_of.get(name) or name].append(name)
        return [*families.values()]

    def describe_experiment(self) -> tuple[str, float]:
        """Return what to remove to test the `tipping` row, and the `margin` without that.

        It is the template; or for a sum over values, its attributes.
        """
        removed, label = [self.tipping], f"“{self.tipping}”"
        if self.tipping.startswith(SUM_PREFIX):
            removed = next(names for names in self.list_families() if self.tipping in names)
            label = " and ".join(self.ablations.attributes_of[self.tipping]).replace("_", " ")
        others = [scores for name, scores in self.rows.items() if name not in removed]
        return label, subtract_scores(*map(sum, zip(*others, (0.0, 0.0), strict=True)))

    def features(self, template: str) -> list[tuple[str, float]]:
        """Return what each feature adds to `margin`, largest first, unless it is on attributes."""
        found = [(name, x) for name, x in self._features[template].items() if abs(x) > MIN_EFFECT]
        return sorted(found, key=lambda item: -abs(item[1]))

    def tipping_features(self, most: int = 3) -> list[tuple[str, float]]:
        """Return the strongest features of the `tipping` template that favor the same partition."""
        return [item for item in self.features(self.tipping) if item[1] * self.margin > 0][:most]

    def describe_features(self) -> list[tuple[str, float]]:
        """Return `tipping_features` in plain English. Those that mean the same are added."""
        effects = defaultdict[str, float](float)
        for name, effect in self.tipping_features():
            if name != self.tipping:  # the only feature of its template
                effects[describe_feature(name)] += effect
        return [*effects.items()]

    @cached_property
    def _features(self) -> dict[str, dict[str, float]]:
        counts, templates = CellCounts(self.terms), self.terms.graph.templates
        found = defaultdict[str, dict[str, float]](lambda: defaultdict(float))
        for labels, sign in zip(self._versions, (1.0, -1.0), strict=True):
            counts.add_pairs(partial(self._weigh_pairs, labels, sign), sign)
            if self.terms.is_additive and PRUNING not in self.rows:
                members = self._list_entities(labels)
                counts.add_entities(members, np.full(len(members), sign))
        for k, names, totals in counts.features():
            for f in () if templates[k].attributes else np.flatnonzero(np.abs(totals) > 1e-9):
                effect = float(totals[f] * templates[k].get_weight(names[f]))
                found[templates[k].name][names[f]] += effect
        return found

    def _weigh_pairs(self, labels: Ints, sign: float, i: Ints, j: Ints) -> Floats:
        return sign * (self._is_counted[i] & (labels[i] == labels[j]))

    def _list_entities(self, labels: Ints) -> Ints:
        return np.unique(labels[self._is_counted])[:, None] == labels

    def _score_rows(self, labels: Ints) -> dict[str, float]:
        terms, ablations, templates = self.terms, self.ablations, self.terms.graph.templates
        if terms.graph.nodes.pairs.is_crossed_by(labels):
            return {PRUNING: -np.inf}
        members = self._list_entities(labels) if terms.is_additive else None
        rest = _score_rest(terms, labels, members)
        effects = {
            templates[k].name: rest - _score_rest(ablations.remove_templates(k), labels, members)
            for k in ablations.removable
        }
        bare = ablations.remove_templates(*ablations.removable)
        totals, sums = (_score_groups(each, labels, members) for each in (terms, bare))
        for group, total, value_sum in zip(ablations.groups, totals, sums, strict=True):
            own = sum(x for name, x in effects.items() if ablations.is_within(name, group))
            effects[_name_sum(group)] = value_sum
            if abs(interaction := total - value_sum - own) > 1e-9:
                effects[_name_interaction(group)] = interaction
        rows = {templates[k].name: self._score_pairs(k, labels) for k in terms.layout.on_pairs}
        return rows | {  # two rules that forbid the same thing would count it twice
            name: 0.0 if x > terms.hard / 2 else terms.restore_infinity(x)
            for name, x in effects.items()
        }

    def _score_pairs(self, position: int, labels: Ints) -> float:
        template = self.terms.graph.templates[position]
        (i, j), is_forced = template.ends, np.isposinf(template.table)
        if (labels[i[is_forced]] != labels[j[is_forced]]).any():
            return -np.inf
        return template.table[self._is_counted[i] & (labels[i] == labels[j]) & ~is_forced].sum()


class Ablations:
    """A model's score, and the same without some templates. Each of those is built once.

    Attributes
    ----------
    removable
        The positions of the templates that get a row by being removed.
    groups
        The sets of attributes that are summed out together.
    attributes_of
        For each row that concerns attributes, their group.
    """

    def __init__(self, terms: PartitionScore) -> None:
        self.terms, self.remove_templates = terms, cache(terms.without)
        self.removable = [
            k
            for k, template in enumerate(terms.graph.templates)
            if k not in terms.layout.on_pairs and not _defines_states(template)
        ]
        names = [attribute.name for attribute in terms.graph.nodes.attributes]
        self.groups = [tuple(names[family] for family in g.values) for g in terms.groups]
        self.groups = self.groups if terms.is_additive else [tuple(names)]
        self.attributes_of: dict[str, tuple[str, ...]] = {}
        for group in self.groups:
            rows = [t.name for t in terms.graph.templates if {*t.attributes} & {*group}]
            self.attributes_of |= dict.fromkeys(
                [*rows, _name_sum(group), _name_interaction(group)], group
            )

    def is_within(self, row: str, group: tuple[str, ...]) -> bool:
        """Return True if `row` is part of the score that `_score_groups` gives for `group`."""
        return not self.terms.is_additive or self.attributes_of.get(row) == group


def _score_rest(terms: PartitionScore, labels: Ints, members: Ints | None) -> float:
    """Return the score without the `OnPairs` templates: of the entities `members`, or of all."""
    if members is None:
        score = max(compute_raw_score(terms, labels) - terms.score_pairs(labels), -terms.hard)
    else:
        score = terms.score_entities(members).sum()
    for hits in terms.layout.pair_node_hits:
        i, j = terms.graph.nodes.pairs.get_mentions(hits.scopes[:, 0])
        cells = hits.tables[hits.which, 1 * (labels[i] == labels[j])]
        score += terms.cells[cells].clip(-terms.hard).sum()
    return float(score)


def _score_groups(terms: PartitionScore, labels: Ints, members: Ints | None) -> list[float]:
    """Return the score of each group of attributes; or if it is not additive, one for all."""
    if members is None:
        return [_score_rest(terms, labels, None)]
    tables = terms.build_entity_tables(members)
    return [float(log_sum_exp(tables[:, g.columns], axis=1).sum()) for g in terms.groups]


def _defines_states(template: Template) -> bool:
    """Return True if `template` decides which states are summed over, and is not evidence."""
    own_names = [name for a in template.attributes for name in (f"{a} prior", f"no {a}")]
    return template.name in own_names or template.kind in ("agreement", "transitivity")


def _format_attributes(attributes: Sequence[str]) -> str:
    return " and ".join(attributes).replace("_", " ") if 0 < len(attributes) <= 2 else "attribute"


def _name_sum(attributes: Sequence[str]) -> str:
    return f"{SUM_PREFIX}{_format_attributes(attributes)} values"


def _name_interaction(attributes: Sequence[str]) -> str:
    return f"{INTERACTION} {_format_attributes(attributes)} templates"


def subtract_scores(together: float, apart: float) -> float:
    """Return the difference of two scores, either of which may be -inf."""
    return 0.0 if together == apart else together - apart
