"""Unknown numbers with priors, which the sampler infers together with the partition."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from idmodels.graph.variables import Floats

MAX_CDF_SCORE = 5.0  # the normal score from which a cumulative probability loses precision
KNOTS = np.linspace(-10, 10, 4_001)  # scores between which to interpolate, as scipy is slow to call


@dataclass(frozen=True, eq=False, repr=False)
class Parameter:
    """An unknown number, for use in a prior, an emission or a declared function.

    Parameters
    ----------
    name
        Its key in ``posterior.parameter_samples``.
    prior
        A frozen scipy distribution of one number, or a list of equally probable numbers.

    Examples
    --------
    >>> from idmodels import Parameter
    >>> from scipy import stats
    >>> Parameter("noise_std", stats.lognorm(0.5)).median
    1.0
    >>> Parameter("concentration", [1, 2, 4]).support
    (1, 4)
    """

    name: str
    prior: Any

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ValueError(f"the name of a Parameter must be a string, not {self.name!r}")
        try:
            if not hasattr(self.prior, "ppf"):
                object.__setattr__(self, "prior", np.sort([*self.prior]))
            is_valid = (
                np.ndim(self.prior) < 2 and np.isfinite([self.median, *self.prior_values]).all()
            )
        except (TypeError, ValueError, IndexError):
            is_valid = False
        if not is_valid:
            raise ValueError(
                f"the prior of {self.name!r} must be a frozen scipy distribution of one number, "
                f"such as scipy.stats.gamma(2), or a list of numbers, not {self.prior!r}"
            )

    @property
    def prior_values(self) -> Sequence[float]:
        """The numbers of a prior that is a list. A distribution has none."""
        return () if hasattr(self.prior, "ppf") else self.prior.tolist()

    @cached_property
    def median(self) -> float:
        """The median of the prior."""
        return self._compute_quantiles(np.zeros(1)).item()

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest value that the prior allows."""
        values = self.prior_values
        return (values[0], values[-1]) if values else self.prior.support()

    def transform_scores(self, scores: Floats) -> Floats:
        """Return the prior's quantiles at standard normal `scores`."""
        if hasattr(self.prior, "pdf") and np.abs(scores).max() <= KNOTS[-1]:
            return np.interp(scores, KNOTS, self._knot_values)
        return self._compute_quantiles(scores)

    @cached_property
    def _knot_values(self) -> Floats:
        return self._compute_quantiles(KNOTS)

    def _compute_quantiles(self, scores: Floats) -> Floats:
        from scipy.special import ndtr

        if not hasattr(self.prior, "ppf"):
            return self.prior.take((ndtr(scores) * len(self.prior)).astype(int), mode="clip")
        values = self.prior.ppf(ndtr(scores))
        if scores.max() > MAX_CDF_SCORE:
            values = np.where(scores > 0, self.prior.isf(ndtr(-scores)), values)
        return values

    def __repr__(self) -> str:
        return f"<parameter {self.name!r}>"


Number: TypeAlias = float | Parameter


def list_parameters(numbers: Iterable[Any]) -> dict[str, Parameter]:
    """Return the parameters among `numbers`, by name."""
    found: dict[str, Parameter] = {}
    for number in numbers:
        if isinstance(number, Parameter) and found.setdefault(number.name, number) is not number:
            raise ValueError(
                f"two parameters are both called {number.name!r}: share one object, or rename one"
            )
    return found


def substitute_values(numbers: Iterable[Number], values: Mapping[str, Any]) -> tuple[Any, ...]:
    """Return `numbers`, with each parameter that `values` names replaced by its value."""
    return tuple([values.get(x.name, x) if isinstance(x, Parameter) else x for x in numbers])


def substitute_medians(numbers: Iterable[Number]) -> list[float]:
    """Return `numbers`, with each parameter replaced by its prior's median."""
    return [x.median if isinstance(x, Parameter) else x for x in numbers]


def validate_number(
    name: str, number: Any, low: float, high: float = math.inf, closed: Sequence[float] = ()
) -> Any:
    """Return `number` if it, or all of its prior, is between `low` and `high` or among `closed`."""
    limits = f"above {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
    if hasattr(number, "ppf") or isinstance(number, list | tuple | np.ndarray):
        raise ValueError(f"{name} is a prior; name it, as in idm.Parameter({name!r}, prior)")
    if isinstance(number, Parameter):
        for value in number.prior_values:
            validate_number(name, value, low, high, closed)
        least, greatest = number.support
        has_atom = hasattr(number.prior, "pmf") and least == low and low not in closed
        if least < low or greatest > high or has_atom:
            raise ValueError(
                f"{name} must be {limits}, but the prior of {number.name!r} allows "
                f"{least:g} to {greatest:g}"
            )
    elif not isinstance(number, Real) or not (low < float(number) < high or number in closed):
        raise ValueError(f"{name} must be a number {limits} or a Parameter, not {number!r}")
    return number
