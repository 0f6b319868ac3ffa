"""The inputs of a text."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from idmodels.features import AttributeCues, PairFeatures, title_genders
from idmodels.features.evidence import AttributeEvidence, create_evidence
from idmodels.features.selection import split_features
from idmodels.features.text.antecedents import compute_antecedent_choices
from idmodels.features.text.attributes import compute_text_cues
from idmodels.features.text.extract import compute_text_features
from idmodels.features.text.mention_table import get_mention_table
from idmodels.features.text.repeats import discount_repeats
from idmodels.features.text.wording import OBJECTIONS
from idmodels.graph import Antecedents, LogLinear, Side
from idmodels.graph.antecedents import NEW, Choices
from idmodels.graph.declarations import Domain
from idmodels.graph.variables import Floats
from idmodels.models.inputs.base import Inputs

ANTECEDENT, OBJECTION = "antecedent: ", "objection: "  # prefixes of the names of weights
NULL_VALUES = {"gender": "unknown", "number": "unknown", "type": "none"}  # without a node
MIN_TYPE_CUE_WEIGHT = 2.0  # nats; most names say nothing of a type, and then have no node for it
TITLE_CLASH = "gender clashes with title"


class TextInputs(Inputs):
    """The `Inputs` of a text."""

    kind, unit, threshold_name = "text", "mentions", "threshold"
    default_learner = "composite"

    @property
    def pair_features(self) -> PairFeatures:
        return self._text_features

    @property
    def discounted_features(self) -> PairFeatures:
        sets, functions = split_features(self.features)
        if "rich" not in sets:
            return self.pair_features
        exempt = {function.__name__ for function in functions}
        return self._get_cached(
            "discounted",
            lambda: discount_repeats(self.pair_features, get_mention_table(self.document), exempt),
        )

    def get_name_features(self, isolated: bool = False) -> PairFeatures:
        proper = np.array([m.index for m in self.mentions if m.kind == "proper"], dtype=np.int32)

        def compute_features() -> PairFeatures:
            if not isolated:
                return self._text_features.restrict(proper)
            extra = self.extra_pairs
            if extra is not None:
                extra = proper.searchsorted(extra[:, np.isin(extra, proper).all(axis=0)])
            table = get_mention_table(self.document.proper())
            return compute_text_features(table, self.features, extra)

        pairs = self._get_cached(("names", isolated), compute_features)
        return replace(pairs, n=self.size, first=proper[pairs.first], second=proper[pairs.second])

    @property
    def objection_features(self) -> PairFeatures:
        """The features that count against a link, negated, so that their weights are penalties."""
        pairs = self._text_features.select_features(lambda name: name.startswith(OBJECTIONS))
        names = tuple(OBJECTION + name for name in pairs.names)
        return replace(pairs, names=names, matrix=-pairs.matrix, floors=dict.fromkeys(names, 0.0))

    def antecedents(self, written: bool = False, names: bool = False) -> Antecedents:
        """Return the template of Rennie's equation 3: see `compute_antecedent_choices`."""
        key = "choices", written, names
        choices = self._get_cached(key, lambda: self._compute_choices(written, names))
        return Antecedents("antecedent", choices, self.size)

    @cached_property
    def sparse_attributes(self) -> list[AttributeEvidence]:
        """A user's template may be evidence on any mention, so its attributes keep every node."""
        dense = {getattr(attribute, "name", attribute) for attribute in self.declared_attributes}
        return [
            create_evidence(
                self._cues[a.name], self.size, np.flatnonzero(a.is_firm), NULL_VALUES[a.name]
            )
            if a.name in NULL_VALUES.keys() - dense and a.is_firm is not None
            else a
            for a in self.attributes
        ]

    def get_attribute(self, name: Domain | str) -> AttributeEvidence:
        if name != "type":
            return super().get_attribute(name)
        cues = self._cues["type"]
        strength = np.array([*cues.default_weights.values()])[cues.cue]
        return create_evidence(
            cues, self.size, np.unique(cues.mention[strength >= MIN_TYPE_CUE_WEIGHT])
        )

    def get_compatibilities(
        self, attributes: Sequence[AttributeEvidence]
    ) -> dict[tuple[str, str], LogLinear | Floats]:
        values = {a.name: [*map(str, a.values)] for a in attributes if a.cues}
        if not {"gender", "title"} <= values.keys():
            return {}
        clashes = title_genders(values["title"])
        table = np.pad(clashes, [(len(values["gender"]) - len(clashes), 0), (0, 0)])
        potentials = LogLinear.from_features({TITLE_CLASH: table}, {TITLE_CLASH: -2.0})
        return {("gender", "title"): potentials} if table.any() else {}

    def find_exact_holders(self, attribute: AttributeEvidence) -> Side:
        assert attribute.holders
        holders = zip(*attribute.holders, strict=True)
        is_exact = [self.mentions[i].text.title() == attribute.values[v] for i, v in holders]
        return Side(*(column[np.array(is_exact, dtype=bool)] for column in attribute.holders))

    def compute_cues(self) -> list[AttributeCues]:
        return compute_text_cues(self.document)

    @property
    def _text_features(self) -> PairFeatures:
        return self._get_cached(
            "pairs",
            lambda: compute_text_features(
                get_mention_table(self.document), self.features, self.extra_pairs
            ),
        )

    def _compute_choices(self, written: bool, names: bool) -> Choices:
        pairs = self._text_features
        choices = compute_antecedent_choices(self.document, self.features, written, names, pairs)
        choices = replace(choices, names=tuple(ANTECEDENT + name for name in choices.names))
        if not written or not self.mentions or self.mentions[0].kind == "proper":
            return choices
        return replace(  # the first mention has no earlier one, so it starts an entity
            choices,
            mention=np.append(0, choices.mention),
            antecedent=np.append(NEW, choices.antecedent),
            matrix=vstack([csr_array((1, len(choices.names))), choices.matrix], "csr"),
        )
