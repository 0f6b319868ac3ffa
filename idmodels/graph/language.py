"""The modelling language: a plain function, declared once, is a template for any document.

The function returns a number, True or False: a feature, whose weight has the function's name. Or
it returns a dict of them, each with a weight of its own called "function: key".

After any attributes, a decorator takes numbers and `Parameter` objects. The function gets their
values as its last arguments. Every decorator also takes these options:

weight
    The weight before learning, or a dict with one for each key; -inf makes a hard rule. Default:
    1 for a number, so that it counts as it stands, and 0 for each entry of a dict.
learn
    False holds the weights where they are.
name
    What to call the template. Default: the function's name.
candidates_only
    True restricts a function of pairs, in a table or a long text, to the model's candidate pairs.
"""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from idmodels._names import create_name_error
from idmodels.graph import declarations
from idmodels.graph.declarations import Declaration, Domain
from idmodels.graph.loglinear import MAX_MAGNITUDE
from idmodels.graph.parameters import Parameter


def attribute(name: str, values: Iterable[Hashable]) -> Domain:
    """Declare a property of each entity. A template that names it adds it to the model.

    Parameters
    ----------
    name
        The prefix of its variables, as in ``role[2]``.
    values
        Its domain.

    Returns
    -------
    Domain
        What the decorators take as an attribute.

    Examples
    --------
    >>> from idmodels import attribute
    >>> attribute("role", ["doctor", "patient"])
    Domain(name='role', values=('doctor', 'patient'))
    """
    domain = Domain(str(name), tuple(values))
    if isinstance(values, str) or not 0 < len(domain.values) == len(set(domain.values)):
        raise ValueError(f"attribute {name!r} needs a list of different values, not {values!r}")
    return domain


def _create_decorator(
    family: Any, takes: list[str], arguments: Sequence[Any], **options: Any
) -> Any:
    """Serve both ``@on_pairs`` and ``@on_pairs(attributes, options)``."""
    if len(arguments) == 1 and callable(arguments[0]):
        return _declare_template(family, takes, (), arguments[0], **options)
    return partial(_declare_template, family, takes, tuple(arguments), **options)


def _declare_template(
    family: Any,
    takes: list[str] | None,
    attributes: tuple[Any, ...],
    function: Callable[..., Any],
    weight: Any = None,
    learn: bool = True,
    name: str | None = None,
    candidates_only: bool = False,
    **others: Any,
) -> Declaration:
    """Check a function, which `takes` some arguments before the attributes' values."""
    for option in others:
        raise create_name_error("option", option, ["weight", "learn", "name", "candidates_only"])
    name = name or getattr(function, "__name__", "<lambda>")
    if name == "<lambda>":
        raise ValueError("a template needs a name: use def, or give name=")
    for x in weight.values() if isinstance(weight, Mapping) else [weight] * (weight is not None):
        if not isinstance(x, Real) or not (abs(float(x)) <= MAX_MAGNITUDE or x == -np.inf):
            raise ValueError(f"the weight of {name!r} must be a finite number or -inf, not {x!r}")
    count = sum(isinstance(a, Real | Parameter) for a in attributes)
    attributes, numbers = (
        attributes[: len(attributes) - count],
        attributes[len(attributes) - count :],
    )
    for a in (a for a in attributes if not isinstance(a, str | Domain)):
        raise ValueError(
            f"{name!r} takes attributes by name or from idm.attribute, and after them numbers or "
            f"idm.Parameter objects, not {a!r}"
        )
    declared = Declaration(
        family, name, function, attributes, weight, learn, candidates_only, numbers
    )
    if len({*declared.attribute_names}) < len(attributes):
        raise ValueError(f"template {name!r} names an attribute twice")
    if takes and inspect.isfunction(function):
        arguments = (
            takes + declared.attribute_names + [getattr(x, "name", "number") for x in numbers]
        )
        try:
            inspect.signature(function, follow_wrapped=False).bind(*arguments)
        except TypeError:
            raise ValueError(f"template {name!r} must take ({', '.join(arguments)})") from None
    return declared.with_options(reads_sizes_only=family is declarations.on_partition)


def on_pairs(*attributes: Any, **options: Any) -> Any:
    """A hit for each pair, counted when it corefers: ``function(earlier, later, *values)``.

    Parameters
    ----------
    attributes
        The attributes, and then any numbers and parameters, whose values the function gets.
    options
        `weight`, `learn`, `name` and `candidates_only`: see `idmodels.graph.language`.

    Returns
    -------
    Declaration
        A template for any document, once it decorates a function.

    Examples
    --------
    >>> import numpy as np
    >>> import idmodels as idm
    >>> @idm.on_pairs(weight=2)
    ... def neighbours(a, b):
    ...     return b.index == a.index + 1
    >>> idm.pair_graph(np.zeros((3, 3))).with_template(neighbours).w[0]
    array([0., 2., 0.])
    """
    return _create_decorator(declarations.on_pairs, ["earlier", "later"], attributes, **options)


def on_mentions(*attributes: Any, **options: Any) -> Any:
    """A hit for each mention that carries some attributes: ``function(mention, *values)``.

    Parameters
    ----------
    attributes
        The attributes, and then any numbers and parameters, whose values the function gets.
    options
        `weight`, `learn`, `name` and `candidates_only`: see `idmodels.graph.language`.

    Returns
    -------
    Declaration
        A template for any document, once it decorates a function.

    Examples
    --------
    >>> import idmodels as idm
    >>> @idm.on_mentions(idm.attribute("role", ["doctor", "patient"]), weight=3)
    ... def says_so(mention, role):
    ...     return role in mention.text
    >>> graph = idm.entity_graph([[0, 9], [9, 0]], mentions=["the patient", "she"])
    >>> idm.infer(graph.with_template(says_so), "exact").marginals["role[1]"].round(2)
    array([0.05, 0.95])
    """
    if not attributes or not isinstance(attributes[0], str | Domain):
        raise ValueError(
            "on_mentions needs an attribute: a mention alone is the same in every state"
        )
    return _create_decorator(declarations.on_mentions, ["mention"], attributes, **options)


def on_entities(*attributes: Any, **options: Any) -> Any:
    """A hit for each entity: ``function(entity, *values)``, where ``entity.mentions`` is its own.

    Parameters
    ----------
    attributes
        The attributes, and then any numbers and parameters, whose values the function gets.
    options
        `weight`, `learn`, `name` and `candidates_only`: see `idmodels.graph.language`.

    Returns
    -------
    Declaration
        A template for any document, once it decorates a function.

    Examples
    --------
    >>> import numpy as np
    >>> import idmodels as idm
    >>> @idm.on_entities(weight=-2)
    ... def lonely(entity):
    ...     return len(entity.mentions) == 1
    >>> idm.entity_graph(np.zeros((3, 3))).with_template(lonely).log_score(idm.Partition([0, 0, 1]))
    -2.0
    """
    return _create_decorator(declarations.on_entities, ["entity"], attributes, **options)


def on_partition(*numbers: Any, **options: Any) -> Any:
    """One hit on the whole partition: ``function(sizes, *numbers)``, with the sizes descending.

    Parameters
    ----------
    numbers
        Numbers and parameters, whose values the function gets.
    options
        As in `on_pairs`.

    Returns
    -------
    Declaration
        A template for any document, once it decorates a function.

    Examples
    --------
    >>> import numpy as np
    >>> import idmodels as idm
    >>> @idm.on_partition(weight=-1)
    ... def squared_count(sizes):
    ...     return len(sizes) ** 2
    >>> graph = idm.entity_graph(np.zeros((3, 3))).with_template(squared_count)
    >>> graph.log_score(idm.Partition([0, 0, 1]))
    -4.0
    """
    for number in (number for number in numbers if isinstance(number, str | Domain)):
        raise ValueError(f"on_partition takes numbers and parameters, not the attribute {number!r}")
    return _create_decorator(declarations.on_partition, ["sizes"], numbers, **options)


def on_counts(key: Callable[[Any], Hashable], *attributes: Any, **options: Any) -> Any:
    """`on_entities` for a function of a count alone, which runs compiled: ``f(count, *values)``.

    A mention counts if ``key(mention)`` is True, and not if it is False, None or "". Mentions with
    any other key count once for each different key.

    Parameters
    ----------
    key
        A function of a mention.
    attributes, options
        As in `on_pairs`.

    Returns
    -------
    Declaration
        A template for any document, once it decorates a function.

    Examples
    --------
    >>> import numpy as np
    >>> import idmodels as idm
    >>> @idm.on_counts(lambda mention: mention.text, weight=-3)
    ... def spellings(count):
    ...     return count > 1
    >>> graph = idm.entity_graph(np.zeros((3, 3)), mentions=["Ann", "Ann", "Bo"])
    >>> graph.with_template(spellings).log_score(idm.Partition([0, 1, 1]))
    -3.0
    """
    if not callable(key):
        raise ValueError(f"on_counts takes a function of a mention, not {key!r}")
    return partial(
        _declare_template, partial(declarations.on_counts, key), ["count"], attributes, **options
    )


def on_variables(scopes: Callable[[Any], Iterable[Any]], *attributes: Any, **options: Any) -> Any:
    """A hit for each scope that ``scopes(document)`` yields: ``function(*states)``.

    A scope lists variables by name, such as "same[0,2]" and "gender[1]". Two mentions, or their
    numbers, stand for their pair node too. List any `attributes` of your own that it reads.

    Parameters
    ----------
    scopes
        A function from a document to the variables of each hit.
    attributes, options
        As in `on_pairs`.

    Returns
    -------
    Declaration
        A template for any document, once it decorates a function.

    Examples
    --------
    >>> import numpy as np
    >>> import idmodels as idm
    >>> @idm.on_variables(lambda doc: [("same[0,2]", "same[1,3]")], weight=1.5)
    ... def keeps_roles(subjects, objects):
    ...     return subjects and objects
    >>> graph = idm.pair_graph(np.zeros((4, 4))).with_template(keeps_roles)
    >>> graph.log_score(idm.Partition([0, 1, 0, 1]))
    1.5
    """
    if not callable(scopes):
        raise ValueError(
            "on_variables takes a function of a document that yields each hit's variables"
        )
    return partial(
        _declare_template, partial(declarations.on_variables, scopes), None, attributes, **options
    )
