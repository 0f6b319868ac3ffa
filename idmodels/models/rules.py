"""A rule that the pretrained Models 1, 2 and 3 state, since no learned weight could enforce it.

Pronouns between two people add a positive weight for each of their pairs, and so outgrow any
weight on the one pair of names.
"""

from collections.abc import Iterator

from idmodels.features.text.wording import TWO_NAMES
from idmodels.graph import OnPairs, Template
from idmodels.models.inputs import Inputs

RULE_NAME = "two full names"
RULE_WEIGHT = -100.0  # finite, so that a must-link can join a pen name to its author


def separate_full_names(x: Inputs) -> Iterator[Template]:
    """Yield a fixed factor on each two full names that the text does not equate."""
    if len(pairs := x.pair_features.select_features(TWO_NAMES.__eq__)):
        yield OnPairs(RULE_NAME, (pairs.first, pairs.second), RULE_WEIGHT)
