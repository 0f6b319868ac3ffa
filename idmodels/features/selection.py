"""The `features` argument of a model: named feature sets, and a user's functions of a pair."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from idmodels.corpus import Document, Mention
from idmodels.features.matrix_builder import FeatureMatrixBuilder
from idmodels.features.pairs import PairFeatures

Feature = Callable[[Mention, Mention], float]
Features = str | Feature | Sequence[str | Feature]

RECORD_FEATURE_SETS = ("unsupervised", "supervised", "version1")  # see `records.extract`
SHADOWED = (
    "built-in: "  # the prefix of a built-in weight whose name a user's feature or template has
)


def split_features(features: Any) -> tuple[list[str], list[Feature]]:
    """Check a choice of features, and separate the named sets from the user's functions."""
    items = features if isinstance(features, list | tuple) else [features]
    for item in items:
        named = isinstance(item, str) and re.fullmatch("paper|rich|encoder(:.+)?", item)
        if not named and not (callable(item) and hasattr(item, "__name__")):
            raise ValueError(
                'features are "paper", "rich", "encoder" or named functions of two mentions, '
                f"not {item!r}"
            )
    functions = [item for item in items if callable(item)]
    names = [function.__name__ for function in functions]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two features are both called {repeated[0]!r}: give each its own name")
    return [item for item in items if isinstance(item, str)], functions


def finish_pair_features(
    doc: Document,
    first: NDArray[np.int32],
    second: NDArray[np.int32],
    builder: FeatureMatrixBuilder,
    functions: Sequence[Feature],
) -> PairFeatures:
    """Return the features in `builder` followed by a column for each of `functions`."""
    for function in functions:
        builder.rename_column(function.__name__, SHADOWED + function.__name__)
        builder.add(function.__name__, value=_apply_function(function, doc, first, second))
    n = len(doc.mentions)
    is_pruned = 2 * len(first) < n * (n - 1)
    return PairFeatures(n, first, second, *builder.finish(), is_pruned=is_pruned)


def _apply_function(
    function: Feature, doc: Document, first: NDArray[np.int32], second: NDArray[np.int32]
) -> Any:
    mentions, values = doc.mentions, np.empty(len(first))
    for row, (i, j) in enumerate(zip(first.tolist(), second.tolist(), strict=True)):
        value = function(mentions[i], mentions[j])
        if not isinstance(value, int | float | np.number | np.bool_) or not abs(value) < 1e30:
            raise ValueError(
                f"the feature {function.__name__} must return a finite number, True or False, "
                f"but for {mentions[i].text!r} and {mentions[j].text!r} it returned {value!r}"
            )
        values[row] = value
    return values
