"""From documents to pair features and attribute evidence."""

from idmodels.features.cues import AttributeCues
from idmodels.features.extract import attribute_cues, pair_features
from idmodels.features.pairs import PairFeatures
from idmodels.features.selection import Features
from idmodels.features.text.attributes import title_genders

__all__ = [
    "AttributeCues",
    "Features",
    "PairFeatures",
    "attribute_cues",
    "pair_features",
    "title_genders",
]
