"""Priors on how many mentions an entity has. All run compiled.

The named ones are normalised, so their parameters can be inferred. Where the normaliser Z depends
only on the number of mentions n, an entity of s mentions carries the share s / n of log Z.
"""

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammaln

from idmodels.graph.closed_forms import Formula, OnEntityCount, OnSizes
from idmodels.graph.declarations import Declaration
from idmodels.graph.factor_graph import FactorGraph
from idmodels.graph.language import on_counts
from idmodels.graph.parameters import Number, validate_number
from idmodels.graph.templates import Template

MIN_DISCOUNT = 1e-7  # below it, a difference of two log-gammas would lose its precision


def size_prior(
    log_weight: Callable[..., Any], name: str = "size", *numbers: Number, **options: Any
) -> Declaration:
    """Add ``log_weight(size, *numbers)`` for each entity.

    It is not normalised: with a `Parameter` among the `numbers`, add -log Z by `on_partition`.

    Parameters
    ----------
    log_weight
        A function of an entity's number of mentions.
    name
        The name of the template and of its weight.
    numbers
        Numbers and parameters, whose values `log_weight` gets.
    options
        As in `on_pairs`.

    Returns
    -------
    Declaration
        A template for a model of entities.

    Examples
    --------
    >>> from idmodels import size_prior
    >>> import idmodels as idm, numpy as np
    >>> graph = idm.entity_graph(np.zeros((3, 3))).with_template(size_prior(lambda size: -size**2))
    >>> graph.log_score(idm.Partition([0, 0, 1]))
    -5.0
    """
    declared = on_counts(_count_mention, *numbers, name=name, **options)(log_weight)
    return declared.with_options(reads_sizes_only=not declared.attributes)


def chinese_restaurant(concentration: Number = 1.0) -> Declaration:
    """The Chinese restaurant process: an entity of s mentions weighs ``concentration * (s - 1)!``.

    A mention joins an entity in proportion to its size, or starts one in proportion to the
    `concentration`.

    Parameters
    ----------
    concentration
        A positive number, or a `Parameter`.

    Returns
    -------
    Declaration
        A normalised prior, for a model of entities.

    Examples
    --------
    >>> import math
    >>> import numpy as np
    >>> import idmodels as idm
    >>> graph = idm.entity_graph(np.zeros((2, 2))).with_template(idm.chinese_restaurant(3))
    >>> round(math.exp(graph.log_score(idm.Partition([0, 0]))), 2)
    0.25
    """
    validate_number("concentration", concentration, 0)
    return _declare_sizes("chinese restaurant", _score_restaurant_sizes, concentration)


def poisson_sizes(mean: Number, rate: Number | None = 1.0) -> Declaration:
    """Independent sizes, given their total: s mentions weigh ``rate * s! * Poisson(s - 1)``.

    Parameters
    ----------
    mean
        Of a size, which is 1 plus a Poisson number, before the total is known.
    rate
        The mean of the Poisson number of entities, before the total is known. None is ``n / mean``
        for n mentions. Then sizes stay near `mean` however large n is, as one person's records do.

    Returns
    -------
    Declaration
        A normalised prior, for a model of entities.

    Examples
    --------
    >>> import math
    >>> import numpy as np
    >>> import idmodels as idm
    >>> graph = idm.entity_graph(np.zeros((2, 2))).with_template(idm.poisson_sizes(1.1, rate=None))
    >>> round(math.exp(graph.log_score(idm.Partition([0, 0]))), 2)
    0.11
    """
    validate_number("mean", mean, 1)
    rates = [] if rate is None else [validate_number("rate", rate, 0)]
    return _declare_sizes("poisson sizes", _score_poisson_sizes, mean, *rates)


def largest_entity(size: int) -> Declaration:
    """A hard rule: no entity has more than `size` mentions.

    Parameters
    ----------
    size
        The maximum number of mentions in an entity.

    Returns
    -------
    Declaration
        A template for a model of entities.

    Examples
    --------
    >>> import idmodels as idm
    >>> import numpy as np
    >>> graph = idm.entity_graph(np.zeros((3, 3))).with_template(idm.largest_entity(2))
    >>> graph.log_score(idm.Partition([0, 0, 0]))
    -inf
    """
    if size < 1:
        raise ValueError(f"an entity has at least one mention, so the largest cannot be {size}")
    return size_prior(partial(operator.lt, size), "largest entity", weight=-math.inf)


class PitmanYorPrior(Declaration):
    """The Pitman-Yor process, whose entity sizes follow a power law.

    A mention joins an entity in proportion to its size less the `discount`. It starts one in
    proportion to the `concentration` plus the `discount` for each entity so far.

    Parameters
    ----------
    concentration
        A number or a `Parameter`. A larger one gives more entities.
    discount
        From 0 up to 1, or a `Parameter`. At 0 this is the Chinese restaurant process.

    Examples
    --------
    >>> import math
    >>> import numpy as np
    >>> from idmodels import PitmanYorPrior
    >>> import idmodels as idm
    >>> graph = idm.entity_graph(np.zeros((2, 2))).with_template(PitmanYorPrior(1, discount=0.5))
    >>> round(math.exp(graph.log_score(idm.Partition([0, 0]))), 2)
    0.25
    """

    has_weights = False

    def __init__(self, concentration: Number = 1.0, discount: Number = 0.0) -> None:
        arguments = (
            validate_number("concentration", concentration, 0),
            validate_number("discount", discount, 0, 1, closed=[0]),
        )
        super().__init__(
            _unroll_pitman_yor, "pitman-yor", _score_discounted_sizes, (), None, False,
            arguments=arguments, reads_sizes_only=True,
        )  # fmt: skip


def _declare_sizes(name: str, formula: Formula, *arguments: Number) -> Declaration:
    return Declaration(
        _unroll_sizes, name, formula, (), None, False, arguments=arguments, reads_sizes_only=True
    )


def _unroll_sizes(declared: Declaration, graph: FactorGraph) -> Iterator[Template]:
    yield OnSizes(
        declared.name, graph.n, declared.function, declared.arguments, declared.has_weights
    )


def _unroll_pitman_yor(declared: Declaration, graph: FactorGraph) -> Iterator[Template]:
    yield from _unroll_sizes(declared, graph)
    yield OnEntityCount(declared.name, graph.n, _score_entity_count, declared.arguments)


def _count_mention(mention: Any) -> bool:
    return True


def _score_restaurant_sizes(size: Any, n: int, concentration: Any) -> Any:
    log_z = gammaln(concentration + n) - gammaln(concentration)
    return np.log(concentration) + gammaln(size) - size / n * log_z


def _score_poisson_sizes(size: Any, n: int, mean: Any, rate: Any = None) -> Any:
    """Over the partitions into k entities, the product of the sizes sums to C(n, k) k^(n - k)."""
    excess, k = np.subtract(mean, 1.0), np.arange(1, n + 1)[:, None]
    of_entity = np.log(n / mean if rate is None else rate) - excess
    terms = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) + k * of_entity
    terms = terms + (n - k) * (np.log(k) + np.log(excess))
    log_z = terms.max(axis=0) + np.log(np.exp(terms - terms.max(axis=0)).sum(axis=0))
    return of_entity + np.log(size) + (size - 1) * np.log(excess) - size / n * log_z


def _score_discounted_sizes(size: Any, n: int, concentration: Any, discount: Any) -> Any:
    return gammaln(size - discount) - gammaln(1 - discount)


def _score_entity_count(count: Any, n: int, concentration: Any, discount: Any) -> Any:
    """The log of the product of ``concentration + k * discount`` for k < `count`, less log Z."""
    step = np.maximum(discount, MIN_DISCOUNT * concentration)
    rising = (
        count * np.log(step) + gammaln(concentration / step + count) - gammaln(concentration / step)
    )
    log_z = gammaln(concentration + n) - gammaln(concentration)
    return np.where(step > discount, count * np.log(concentration), rising) - log_z
