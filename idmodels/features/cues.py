"""Evidence for the attributes of mentions: which cue points to which value."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class AttributeCues:
    """The cues that a document holds for one attribute, such as "Mr." for a male gender.

    Attributes
    ----------
    name : str
        The attribute.
    values : tuple of str
        Its domain.
    optional : bool
        If true, ``values[0]`` is "none", the other values occur in the document, and only
        mentions with a cue carry the attribute.
    mention, value, cue : ndarray of int
        One entry for each cue found: where, for which value, and which of `cue_names`.
    cue_names : tuple of str
        The kinds of cue. All cues of one kind share one weight.
    default_weights : dict
        The weight of each kind of cue before any learning, in nats.
    local_values : tuple, optional
        For tables: the names of the value slots inside each mention's candidate component.
    floors : dict, optional
        The least that learning may make each weight, where that has been measured.

    Examples
    --------
    >>> found = [(0, "male", "gender: title"), (2, "female", "gender: pronoun")]
    >>> weights = {"gender: title": 4.0, "gender: pronoun": 6.0}
    >>> AttributeCues.from_triples("gender", found, weights, ("male", "female")).evidence(3)
    array([[4., 0.],
           [0., 0.],
           [0., 6.]])
    """

    name: str
    values: tuple[str, ...]
    optional: bool
    mention: NDArray[np.int64]
    value: NDArray[np.int64]
    cue: NDArray[np.int64]
    cue_names: tuple[str, ...]
    default_weights: Mapping[str, float]
    local_values: tuple[tuple[str, ...], ...] | None = None
    floors: Mapping[str, float] | None = None

    @classmethod
    def from_triples(
        cls,
        name: str,
        found: Iterable[tuple[int, str, str]],
        default_weights: Mapping[str, float],
        values: Sequence[str] | None = None,
        floors: Mapping[str, float] | None = None,
    ) -> "AttributeCues":
        """Build from (mention, value, cue name) triples. With no `values` it is optional."""
        found = list(found)
        domain = tuple(values or dict.fromkeys(["none", *(value for _, value, _ in found)]))
        value_number = {value: v for v, value in enumerate(domain)}
        cue_number = {cue: c for c, cue in enumerate(default_weights)}
        rows = [(i, value_number[value], cue_number[cue]) for i, value, cue in found]
        mention, value, cue = np.array(rows, dtype=np.int64).reshape(-1, 3).T.copy()
        kinds = (*cue_number,)
        return cls(
            name, domain, not values, mention, value, cue, kinds, default_weights, None, floors
        )

    def evidence(self, n: int, by_name: Mapping[str, float] | None = None) -> NDArray[np.float64]:
        """The log-evidence ``u[i, v]``: the summed weights of mention i's cues for value v."""
        weights = {**self.default_weights, **(by_name or {})}
        u = np.zeros((n, len(self.values)))
        strength = np.array([weights[name] for name in self.cue_names])
        np.add.at(u, (self.mention, self.value), strength[self.cue])
        return u

    def __repr__(self) -> str:
        return f"AttributeCues({self.name!r}, {len(self.values)} values, {len(self.cue)} cues)"
