"""Attributes together with a document's evidence for their values."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from idmodels._arrays import sort_unique
from idmodels.features.cues import AttributeCues
from idmodels.graph import Attribute, LogLinear, Side
from idmodels.graph.variables import Floats, Ints, find_in_sorted

MIN_FIRM_WEIGHT = 3.0  # nats for one value, from which a mention's cues are firm


@dataclass(frozen=True, eq=False)
class AttributeEvidence(Attribute):
    """An attribute, with the document's evidence for it.

    Attributes
    ----------
    cues
        For each carrier and value, the weights of the cues that point to it.
    prior
        A log-weight on each value. It cancels the ``log |domain|`` that an entity earns by summing
        over its values.
    holders
        The mentions that have a cue, and the value that each cue points to.
    is_firm
        For each mention, True if its cues are firm.
    """

    cues: LogLinear | None = None
    prior: Floats | None = None
    holders: Side | None = None
    is_firm: Ints | None = None


def create_evidence(
    cues: AttributeCues, n: int, carriers: Ints | None = None, null_value: str = "none"
) -> AttributeEvidence:
    """Return the attribute that `cues` describe, in a document of `n` mentions.

    If `carriers` is given, only those mentions have a node, and an entity with none of them has
    the `null_value`. Such an entity sums over nothing.
    """
    offset = int(carriers is not None)
    if carriers is None:
        carriers = np.unique(cues.mention) if cues.optional else np.arange(n)
    values = (null_value,) * offset + cues.values
    kept, row = find_in_sorted(cues.mention, carriers)
    value = cues.value[kept] + offset

    fixed = (
        _spread_mass(cues, carriers) if cues.optional else np.zeros((len(carriers), len(values)))
    )
    fixed[:, :offset], fixed[row, value] = -np.inf, 0
    entries = np.ones(len(row)), (row * len(values) + value, cues.cue[kept])
    features = csc_array(entries, (fixed.size, len(cues.cue_names)))
    # The attributes are latent in training, so only a lower bound preserves a cue's meaning.
    floors = cues.floors or {name: weight / 2 for name, weight in cues.default_weights.items()}
    table = LogLinear(fixed, cues.cue_names, features, cues.default_weights, floors)
    prior = (
        None if cues.optional else -np.log(len(cues.values)) * (np.arange(len(values)) >= offset)
    )
    strengths = {name: max(x, floors[name]) for name, x in cues.default_weights.items()}
    is_firm = cues.evidence(n, strengths).max(axis=1) >= MIN_FIRM_WEIGHT
    holders = Side(*np.divmod(sort_unique(carriers[row] * len(values) + value), len(values)))
    return AttributeEvidence(
        cues.name, values, carriers, cues.local_values, table, prior, holders, is_firm
    )


def _spread_mass(cues: AttributeCues, carriers: Ints) -> Floats:
    """Return log-weights in which the values that a cue does not name have a total weight of 1.

    A cue's weight is then its log-odds, and a larger domain gives an entity no more weight.
    """
    local = cues.local_values
    sizes = np.array([len(local[i] if local else cues.values) for i in carriers.tolist()], int)
    share = -np.log(np.maximum(sizes - 1, 1))
    return np.where(np.arange(len(cues.values)) < sizes[:, None], share[:, None], -np.inf)
