"""Validating the options of an engine."""

import numpy as np


def require_integer(minimum: int, **options: int | None) -> None:
    """Raise `ValueError` for an option that is neither None nor an integer from `minimum`."""
    for name, value in options.items():
        if value is not None and (not isinstance(value, int | np.integer) or value < minimum):
            raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
