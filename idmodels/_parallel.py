"""Independent jobs, run through joblib."""

import functools
import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """`functools.cached_property` without Python 3.11's lock, which all instances share."""

        def __init__(self, function: Callable[[Any], Any]) -> None:
            super().__init__(function)
            self.lock = nullcontext()


def parallel_map(
    function: Callable[[Any], Any], items: Iterable[Any], n_jobs: int | None, **options: Any
) -> list[Any]:
    """``[function(item) for item in items]``, spread over `n_jobs` workers."""
    if n_jobs == 1:
        return list(map(function, items))
    from joblib import Parallel, delayed

    with warnings.catch_warnings():
        # joblib replaces a worker whose memory has grown, as one that keeps features does.
        warnings.filterwarnings("ignore", "A worker stopped while")
        return Parallel(n_jobs=n_jobs, **options)(map(delayed(function), items))
