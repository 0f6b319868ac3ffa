"""The graphs of the three models, from arrays of weights."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse

from idmodels.graph import attribute_templates
from idmodels.graph.attribute_templates import Agreement, OnMentions, Side, create_shared_value
from idmodels.graph.entities import EntityGraph
from idmodels.graph.entity_templates import EntityTemplate, create_null_rule
from idmodels.graph.factor_graph import FactorGraph
from idmodels.graph.loglinear import check_range, validate_log_table
from idmodels.graph.pair_templates import Pair, Transitivity, get_entry_rows, to_full_csr
from idmodels.graph.templates import Template
from idmodels.graph.variables import Attribute, Ints, PairNodes, Variable, Variables

Domains = Mapping[str, Sequence[Hashable] | Attribute]
Compatibility = Mapping[tuple[str, str], ArrayLike]


def Pairs(mentions: Sized, attributes: Iterable[Attribute] = ()) -> FactorGraph:
    """The variables of Models 2 and 3: a node for each pair, and attribute nodes on mentions.

    Parameters
    ----------
    mentions
        Those of a document: ``x.mentions``.
    attributes
        The attributes of the mentions, such as ``x.attributes``.

    Returns
    -------
    FactorGraph
        The variables, with no template. A partition needs `Transitivity`.

    Examples
    --------
    >>> from idmodels import Pairs
    >>> [variable.name for variable in Pairs(["Ann", "she", "Bo"]).variables]
    ['same[0,1]', 'same[0,2]', 'same[1,2]']
    """
    return FactorGraph(Variables(PairNodes(np.zeros(len(mentions), dtype=np.int64)), attributes))


def Entities(
    mentions: Sized, attributes: Iterable[Attribute] = (), others: Iterable[Variable] = ()
) -> EntityGraph:
    """Model 1's variables: a label for each mention, and attribute nodes for each entity.

    Parameters
    ----------
    mentions
        Those of a document: ``x.mentions``.
    attributes
        The attributes of each entity, such as ``x.attributes``.
    others
        Any further variables.

    Returns
    -------
    FactorGraph
        The variables, with no template.

    Examples
    --------
    >>> from idmodels import Entities
    >>> Entities(["Ann", "she"]).n
    2
    """
    nodes = Variables(PairNodes(np.zeros(len(mentions), dtype=np.int64)), attributes, others)
    return EntityGraph(nodes, _create_null_rules(nodes))


def _create_null_rules(nodes: Variables) -> list[Template]:
    return [create_null_rule(a, nodes.n) for a in nodes.attributes if len(a.carriers) < nodes.n]


def pair_graph(
    w: Any,
    attributes: Mapping[str, ArrayLike] | None = None,
    *,
    values: Domains | None = None,
    agreement: float | Mapping[str, float] = np.inf,
    compatibility: Compatibility | None = None,
    mentions: Sequence[str] | None = None,
) -> FactorGraph:
    """Model 3's graph, or with attributes Model 2's.

    ``P(partition, a)`` is proportional to ``exp(sum of w over pairs together + sum of
    u[i, a of i's entity])``.

    Parameters
    ----------
    w
        Symmetric log-odds that two mentions corefer; -inf forbids a link and +inf forces it.
        In a scipy sparse array an absent pair weighs 0 inside a connected component, and
        links between components are forbidden.
    attributes
        For each attribute, ``u[i, v]``: mention i's log-evidence for value v.
    values
        Names for each attribute's values. Default: a DataFrame's columns, or 0, 1, ...
        An `Attribute` here also says which mentions carry it.
    agreement
        What a coreferent pair loses for differing in an attribute, for all or for each.
    compatibility
        For two attributes, a log-table over one mention's value of the first and a
        coreferent mention's value of the second.
    mentions
        What to call each mention.

    Returns
    -------
    FactorGraph
        With a node ``same[i,j]`` for each pair.

    Examples
    --------
    >>> from idmodels import pair_graph
    >>> pair_graph([[0, 2, -4], [2, 0, 1], [-4, 1, 0]])
    <FactorGraph: 3 variables; hits of pair: 3, transitivity: 1>
    """
    nodes, templates = _create_pairs_and_evidence(w, attributes or {}, values or {})
    names = [attribute.name for attribute in nodes.attributes]
    strengths = agreement if isinstance(agreement, Mapping) else dict.fromkeys(names, agreement)
    for name in strengths:
        nodes.get_family(name)
    templates += [Agreement(name, strengths.get(name, np.inf)) for name in names]
    for (a, b), table in (compatibility or {}).items():
        templates.append(
            attribute_templates.create_compatibility(
                nodes.get_attribute(a), nodes.get_attribute(b), table
            )
        )
    return FactorGraph(nodes, [*templates, Transitivity()], mentions)


def entity_graph(
    w: Any,
    attributes: Mapping[str, ArrayLike] | None = None,
    *,
    values: Domains | None = None,
    bias: float = 0.0,
    priors: Mapping[str, ArrayLike] | None = None,
    compatibility: Compatibility | None = None,
    shared: Mapping[str, tuple[ArrayLike, float]] | None = None,
    mentions: Sequence[str] | None = None,
) -> EntityGraph:
    """Model 1's graph. With only `w` and `attributes`, it is the distribution of `pair_graph`.

    Parameters
    ----------
    w, attributes, values, mentions
        As in `pair_graph`.
    bias
        Added once for each entity.
    priors
        For an attribute, log-weights on an entity's value. Normalised, they cancel the
        ``log |domain|`` that each entity earns by summing over its values.
    compatibility
        For two attributes, a log-table over one entity's values of both.
    shared
        For an attribute, ``(contains, weight)``: two mentions of an entity earn `weight`
        when both contain its value, as told by ``contains[i, v]``.

    Returns
    -------
    FactorGraph
        With a label for each mention. ``with_entities(m)`` fixes its structure at m entities.

    Examples
    --------
    >>> import numpy as np
    >>> from idmodels import entity_graph
    >>> entity_graph(np.zeros((3, 3)), {"gender": np.zeros((3, 2))}).with_entities(2)
    <EntityGraph: 5 variables; hits of pair: 3, gender evidence: 6>
    """
    if not np.isfinite(bias):
        raise ValueError(f"the bias must be finite, not {bias}")
    nodes, templates = _create_pairs_and_evidence(w, attributes or {}, values or {})
    templates += _create_null_rules(nodes)
    templates += [
        _create_shared_template(nodes, name, *terms) for name, terms in (shared or {}).items()
    ]
    templates += [EntityTemplate(f"{a} prior", [a], table) for a, table in (priors or {}).items()]
    for pair, table in (compatibility or {}).items():
        templates.append(EntityTemplate(" with ".join(pair), pair, table))
    if bias:
        templates.append(EntityTemplate("entity bias", [], 1.0, bias))
    return EntityGraph(nodes, templates, mentions)


def _create_shared_template(
    nodes: Variables, name: str, contains: ArrayLike, weight: float
) -> Template:
    attribute, holds, title = (
        nodes.get_attribute(name),
        np.array(contains, dtype=bool),
        f"shared {name}",
    )
    shape = (nodes.n, len(attribute.values))
    if holds.shape != shape:
        raise ValueError(f"{title} needs shape {shape}, not {holds.shape}")
    row, value = np.nonzero(holds[attribute.carriers])
    named = title, float(validate_log_table(weight, f"the weight of {title}"))
    return create_shared_value(title, attribute, Side(attribute.carriers[row], value), named)


def _create_pairs_and_evidence(
    w: Any, evidence: Mapping[str, ArrayLike], values: Domains
) -> tuple[Variables, list[Template]]:
    matrix, component = _read_sparse_weights(w) if issparse(w) else _read_dense_weights(w)
    n, pairs = len(component), PairNodes(component)
    templates: list[Template] = [Pair(matrix, pairs)]
    attributes = []
    for name, given in evidence.items():
        u = validate_log_table(given, f"the evidence for {name!r}")
        if u.ndim != 2 or len(u) != n or not u.shape[1]:
            raise ValueError(
                f"the evidence for {name!r} needs a row for each of {n} mentions and a column "
                f"for each value, but its shape is {u.shape}"
            )
        domain = values.get(name, getattr(given, "columns", range(u.shape[1])))
        if not isinstance(domain, Attribute):
            domain = Attribute(name, tuple(domain), np.arange(n))
        if not len(domain.values) == len(set(domain.values)) == u.shape[1]:
            raise ValueError(f"{name!r} needs {u.shape[1]} distinct values, not {domain.values}")
        attributes.append(domain)
        templates.append(OnMentions(f"{name} evidence", [name], u[domain.carriers]))
    nodes = Variables(pairs, attributes)
    for name in values:
        nodes.get_family(name)
    return nodes, templates


def _read_dense_weights(weights: ArrayLike) -> tuple[csr_array, Ints]:
    try:
        w = np.array(weights, dtype=float, order="C")
    except (TypeError, ValueError):
        raise ValueError("w must be a square array of numbers") from None
    w = w.reshape(0, 0) if w.shape == (0,) else w
    _check_square(w.shape, w)
    np.fill_diagonal(w, 0)
    if not np.array_equal(w, w.T):
        _check_symmetric(w, *np.nonzero(~np.isclose(w, w.T, rtol=1e-6, atol=1e-9)))
        w = (w + w.T) / 2
    return to_full_csr(w), np.zeros(len(w), dtype=np.int64)


def _read_sparse_weights(weights: Any) -> tuple[csr_array, Ints]:
    from scipy.sparse.csgraph import connected_components

    w = csr_array(weights, dtype=float, copy=True)
    _check_square(w.shape, w.data)
    w.sum_duplicates()
    w.data[get_entry_rows(w) == w.indices] = 0
    flipped = w.T.tocsr()
    if not np.array_equal(w.indices, flipped.indices) or not np.array_equal(w.data, flipped.data):
        i, j = (w != flipped).nonzero()
        far = ~np.isclose(w[i, j], w[j, i], rtol=1e-6, atol=1e-9) if len(i) else i
        _check_symmetric(w, i[far], j[far])
        entries = w.tocoo()  # keep a stored zero as a candidate in both directions
        ends = np.hstack([entries.coords, entries.coords[::-1]])
        w = csr_array((np.tile(entries.data / 2, 2), tuple(ends)), shape=w.shape)
    w.indices, w.indptr = w.indices.astype(np.int32), w.indptr.astype(np.int32)
    component = connected_components(w, connection="strong")[1]
    return w, component.astype(np.int64)


def _check_square(shape: tuple[int, ...], entries: np.ndarray) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"w must be square, but its shape is {shape}")
    if np.isnan(entries).any():
        raise ValueError("w holds a NaN")
    check_range(entries, "w")


def _check_symmetric(w: Any, rows: np.ndarray, columns: np.ndarray) -> None:
    if len(rows):
        i, j = rows[0], columns[0]
        raise ValueError(
            f"w must be symmetric, but w[{i}, {j}] is {w[i, j]} and w[{j}, {i}] is {w[j, i]}"
        )
