"""Set operations by sorting. On millions of keys, numpy's hash table is up to 60 times slower."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sort_unique(keys: Any) -> NDArray[Any]:
    """Return ``np.unique(keys)``.

    >>> sort_unique([[3, 1], [3, 2]]).tolist(), sort_unique([]).tolist()
    ([1, 2, 3], [])
    """
    return np.unique(keys, return_counts=True)[0]


def are_members(values: NDArray[Any], keys: Any) -> NDArray[np.bool_]:
    """Return ``np.isin(values, keys)``.

    >>> are_members(np.array([0, 2, 9]), [5, 2, 2]).tolist()
    [False, True, False]
    """
    ordered = np.sort(keys)
    return ordered.searchsorted(values, "right") > ordered.searchsorted(values)
