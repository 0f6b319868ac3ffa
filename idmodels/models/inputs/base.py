"""What all kinds of input provide."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from idmodels.corpus import Document, Mention
from idmodels.features import AttributeCues, Features, PairFeatures
from idmodels.features.evidence import AttributeEvidence, create_evidence
from idmodels.features.selection import split_features
from idmodels.graph import Antecedents, LogLinear, Side
from idmodels.graph.declarations import Domain
from idmodels.graph.variables import Floats, Ints

_feature_cache: WeakKeyDictionary[Document, dict[Hashable, Any]] = WeakKeyDictionary()


@dataclass(eq=False)
class Inputs:
    """A document's mentions, features and attributes. Each is computed when it is first read.

    Attributes
    ----------
    features, record_features
        The model's features, and the feature set that a named set stands for in a table.
    attribute_names
        The attributes that the model uses, or None for all that the document has.
    declared_attributes
        The attributes that a user's templates read.
    extra_pairs
        Two rows of mentions, whose pairs are candidates even in a long document.
    """

    document: Document
    features: Features = "rich"
    record_features: str = "unsupervised"
    attribute_names: Sequence[str] | None = ()
    declared_attributes: Sequence[Domain | str] = ()
    extra_pairs: Ints | None = None
    _own_cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    kind: ClassVar[str]  # "text" or "table": weights learned on one do not serve the other
    unit: ClassVar[str]  # what messages call its mentions
    default_learner: ClassVar[str]
    threshold_name: ClassVar[str]  # the weight that holds a baseline's threshold
    needs_labels: ClassVar[bool] = True  # False if its features are estimated with no labels
    has_weights: ClassVar[bool] = False  # True if it needs no trained model
    entity_features: ClassVar[LogLinear | None] = LogLinear.from_features(
        {"entity bias": 1}, {"entity bias": 0.0}
    )

    @property
    def mentions(self) -> tuple[Mention, ...]:
        """The document's mentions."""
        return self.document.mentions

    @property
    def size(self) -> int:
        """The number of mentions."""
        return len(self.mentions)

    @property
    def pair_features(self) -> PairFeatures:
        """The features of each candidate pair."""
        raise NotImplementedError

    @property
    def discounted_features(self) -> PairFeatures:
        """`pair_features`, scaled down on pairs that repeat one another."""
        return self.pair_features

    def get_name_features(self, isolated: bool = False) -> PairFeatures:
        """Return the features of pairs of proper mentions. If `isolated`, they see no others."""
        return self.pair_features

    @property
    def objection_features(self) -> PairFeatures:
        """The pair features that remain beside `antecedents`."""
        return self.pair_features

    def antecedents(self, written: bool = False, names: bool = False) -> Antecedents | None:
        """Return the template of Rennie's equation 3, or None if the mentions have no order."""
        return None

    @cached_property
    def attributes(self) -> list[AttributeEvidence]:
        """The attributes that the model uses: gender and so on in a text, columns in a table."""
        domains = {a.name: a for a in self.declared_attributes if isinstance(a, Domain)}
        names = [*(self.available_names if self.attribute_names is None else self.attribute_names)]
        names += [a for a in self.declared_attributes if isinstance(a, str) and a not in domains]
        built_in = [*map(self.get_attribute, dict.fromkeys(names))]
        built_in.sort(key=lambda a: [*self.available_names, a.name].index(a.name))
        return built_in + [self.get_attribute(d) for d in domains.values() if d.name not in names]

    @property
    def sparse_attributes(self) -> list[AttributeEvidence]:
        """`attributes`, with nodes only on the mentions that have firm evidence for them."""
        return self.attributes

    @property
    def available_names(self) -> Sequence[str]:
        """The names of the attributes that the document has."""
        return [*self._cues]

    def get_attribute(self, name: Domain | str) -> AttributeEvidence:
        """Return one of the document's attributes by name, or one that `idm.attribute` declared."""
        if isinstance(name, Domain):
            prior = np.full(len(name.values), -np.log(len(name.values)))
            return AttributeEvidence(*name, np.arange(self.size), prior=prior)
        if name not in self._cues:
            raise ValueError(
                f"{self.document.name} has no attribute {name!r}; it has {[*self._cues]}"
            )
        return create_evidence(self._cues[name], self.size)

    def get_compatibilities(
        self, attributes: Sequence[AttributeEvidence]
    ) -> dict[tuple[str, str], LogLinear | Floats]:
        """Return a log-table for each two of `attributes` whose values constrain each other."""
        return {}

    def find_exact_holders(self, attribute: AttributeEvidence) -> Side:
        """Return the mentions whose whole text is a value of `attribute`, with those values."""
        return Side.from_mentions(np.zeros(0, dtype=np.int64))

    def compute_cues(self) -> list[AttributeCues]:
        """Return the cues for each attribute."""
        raise NotImplementedError

    @cached_property
    def _cues(self) -> dict[str, AttributeCues]:
        cache, key = _feature_cache.setdefault(self.document, {}), ("cues", self.record_features)
        if key not in cache:
            cache[key] = self.compute_cues()
        return {cues.name: cues for cues in cache[key]}

    def _get_cached(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Return ``compute()``. Models with the same named feature sets share the result."""
        sets, functions = split_features(self.features)
        is_shared = not functions and self.extra_pairs is None
        cache = _feature_cache.setdefault(self.document, {}) if is_shared else self._own_cache
        if (key, *sets) not in cache:
            cache[key, *sets] = compute()
        return cache[key, *sets]
