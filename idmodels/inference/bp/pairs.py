"""From BP's beliefs to the probability that two mentions corefer."""

import numpy as np

from idmodels.graph import Agreement
from idmodels.graph.pair_templates import get_entry_rows
from idmodels.graph.variables import Floats, Ints, find_in_sorted
from idmodels.inference.bp import transitivity
from idmodels.inference.bp.propagation import Propagation
from idmodels.inference.bp.wiring import Wiring
from idmodels.inference.logspace import sigmoid


def get_entry_beliefs(wiring: Wiring, p: Floats) -> Floats:
    """Return the belief `p` for each entry of `wiring.w`. A skipped pair has only its weight."""
    assert wiring.w is not None
    i, j, together = get_entry_rows(wiring.w), wiring.w.indices, sigmoid(wiring.w.data)
    entries = np.flatnonzero(i != j)
    numbers = wiring.graph.nodes.pairs.get_number(i[entries], j[entries])
    is_found, index = find_in_sorted(numbers, wiring.numbers)
    together[entries[is_found]] = p[2 * index + 1]
    return together


def compute_pair_matrix(wiring: Wiring, p: Floats) -> Floats:
    """Return every pair's belief. A skipped pair receives its messages once, from the final `p`."""
    pairs = wiring.graph.nodes.pairs
    if wiring.is_complete:
        return pairs.to_matrix(p[1 : 2 * len(pairs) : 2])
    assert wiring.w is not None and wiring.active.strongest is not None
    (i, j), slots = wiring.active.links, 2 * wiring.numbers.searchsorted(wiring.link_numbers)
    log_odds = np.where(pairs.component[:, None] == pairs.component, wiring.w.toarray(), -np.inf)
    with np.errstate(divide="ignore"):
        _add_agreement(log_odds, wiring, p)
        log_odds[i, j] = log_odds[j, i] = np.log(p[slots + 1]) - np.log(p[slots])
    if wiring.graph.is_partition:
        _add_triangles(log_odds, wiring.active.strongest)
    matrix = sigmoid(log_odds)
    matrix[i, j] = matrix[j, i] = p[slots + 1]
    return matrix


def _add_agreement(log_odds: Floats, wiring: Wiring, p: Floats) -> None:
    """Add the log-probability that two mentions' values agree."""
    nodes, first = wiring.graph.nodes, wiring.network.first
    for template in (t for t in wiring.graph.templates if isinstance(t, Agreement)):
        attribute, slack = nodes.get_attribute(template.attributes[0]), np.exp(-template.strength)
        carriers = attribute.carriers
        index = wiring.numbers.searchsorted(nodes.get_attribute_nodes(attribute.name, carriers))
        values = p[first[index, None] + np.arange(len(attribute.values))]
        log_odds[np.ix_(carriers, carriers)] += np.log(slack + (1 - slack) * values @ values.T)


def _add_triangles(log_odds: Floats, strongest: Ints) -> None:
    """Add to each pair (i, j) the messages of its triangles through i's and j's strongest links."""
    odds = np.exp(log_odds.clip(-30, 30)).astype(np.float32)
    total = np.zeros(odds.shape, dtype=np.float32)
    for k in strongest.T:
        i = np.flatnonzero(k >= 0)
        total[i] += np.log(transitivity.message(odds[i, k[i], None], odds[k[i]]))
    log_odds += total + total.T


def compute_label_pairs(labels: Floats, run: Propagation) -> Floats:
    """For Model 1, return the probability that two labels are equal, from their beliefs `labels`.

    Where a factor joins the two, that is the trace of its belief.
    """
    matrix = labels @ labels.T
    for factors, log_p in run.iter_factor_beliefs():
        scopes = factors.hits.scopes
        if scopes.shape[1] == 2 and (rows := (scopes < len(labels)).all(axis=1)).any():
            (i, j), diagonal = scopes[rows].T, slice(None, None, labels.shape[1] + 1)
            matrix[i, j] = matrix[j, i] = np.exp(log_p[rows, diagonal]).sum(axis=1)
    return matrix
