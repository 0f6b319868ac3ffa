"""Features of a pair of rows that mean the same in any table, whatever its columns are called.

The table itself says how much each field counts. A field counts if its values vary (a surname,
not a country) and if rows that look like duplicates tend to agree on it (not a time stamp).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from idmodels.features.records.alignment import Similarity
from idmodels.features.records.canopies import Canopies

Floats = NDArray[np.floating[Any]]
USUAL = 0.8  # how well duplicates agree on a field, until the table shows otherwise


class RowPairs:
    """The candidate pairs of a table. `like` holds arrays of fields by pairs."""

    def __init__(
        self, fields: list[Any], like: Similarity, canopies: Canopies, cosine: Floats
    ) -> None:
        self.cosine = cosine
        self.like, self.canopies, self.n = like, canopies, len(canopies.labels)
        self.code = np.array([field.is_code for field in fields])
        entropy = np.array([field.entropy + 0.1 for field in fields], dtype=np.float32)
        self.variety = (entropy / entropy.max()) ** 2
        self.complete = self.variety @ like.present / self.variety.sum()
        self.name = _name_fields(fields, entropy)
        self.agreement = self._compute_agreement()
        self.name_agreement = self.agreement[self.name].sum(axis=0) / np.maximum(
            like.present[self.name].sum(axis=0), 1
        )
        self.surprise = like.surprise * self.agreement
        weight = self.variety * (
            np.minimum(self._compute_reliability() / USUAL, 1) ** 3 if self.name else 1
        )
        self.weight = (weight / weight.max()).astype(np.float32)

    def extract_features(self) -> dict[str, Any]:
        """Each feature's value for each pair: what speaks for a match, then what against."""
        return self._compute_positive_features() | self._compute_negative_features()

    def _compute_positive_features(self) -> dict[str, Any]:
        """The features that speak for a match. A missing cell adds to none of them."""
        like = self.like
        spelling = np.where(self.code[:, None], self.agreement, like.spelling)
        return {
            "shared letters": self.cosine,
            "mean agreement": self._average_fields(self.agreement, self.weight),
            "similar spelling": self._average_fields(spelling, self.weight),
            "fields that agree": np.log1p(self.weight @ self.agreement**2),
            "no cell differs": (like.same == like.present).all(axis=0) * self.complete,
        }

    def _compute_negative_features(self) -> dict[str, Any]:
        """The features that speak against one."""
        like, text, name = self.like, ~self.code, self.name
        # Among n rows there are about n * n pairs, so that much surprise is no surprise.
        by_chance = np.maximum(2 * float(np.log(self.n)) - self.surprise.sum(axis=0), 0)
        differs = ((like.present - self.agreement).T * self.variety).max(axis=1)
        doubts = {
            "words conflict": (self.weight * text) @ like.conflict,
            "codes differ": (self.weight * self.code) @ (like.present - self.agreement),
            "numbers in text conflict": (like.number_conflict.T * self.variety**2 * text).max(
                axis=1
            ),
            "could be chance, and a field differs": _interpolate_linearly(by_chance, 0, 2)
            * differs,
        }
        if not name:
            return doubts | {
                "no name, and a cell differs": (like.same != like.present).any(axis=0),
                "no name, and could be chance": _interpolate_linearly(by_chance, 0, 2),
            }
        little = _interpolate_linearly(by_chance / float(np.log(self.n)), 1, 1.4)
        unlike = _interpolate_linearly(like.present[name] - like.spelling[name], 0, 0.25)
        return doubts | {
            "a name is missing": 1 - like.present[name].mean(axis=0),
            "no name to compare, and little else": little * ~like.present[name].any(axis=0),
            "names conflict": like.conflict[name].mean(axis=0),
            "names conflict at all": (
                _interpolate_linearly(like.conflict[name], 0, 0.25) * unlike
            ).max(axis=0),
            "numbers in names conflict": like.number_conflict[name].max(axis=0),
        }

    def _compute_agreement(self) -> Floats:
        """From 0 to 1. Text may be reworded; a code only cut short or mistyped."""
        like, typed = self.like, 4 * self.like.spelling - 3
        text = np.maximum((like.overlap + like.contained) / 2, typed)
        codes = np.maximum(0.9 * like.contained**4, typed) if self.name else like.same
        return np.where(self.code[:, None], codes, text) * (1 - like.number_conflict / 2)

    def _compute_reliability(self) -> Floats:
        """How well the likely duplicates agree on each field."""
        rough = (self._average_fields(self.agreement, self.variety) + self.cosine) / 2
        reliability = self._compute_agreement_rate(
            _interpolate_linearly(rough, 0.55, 0.85) ** 2, prior=2
        )
        # A time stamp would hide every duplicate from that, so codes are judged by text alone.
        text = ~self.code
        alike = _interpolate_linearly(
            self._average_fields(self.agreement, self.variety * text), 0.65, 0.9
        )
        telling = _interpolate_linearly(text @ self.surprise / (2 * np.log1p(self.n / 2)), 0.7, 1)
        by_text = self._compute_agreement_rate(
            alike * telling * self.name_agreement**2, prior=3 + self.n / 50
        )
        reliability[self.code] = by_text[self.code]
        reliability[self.name] = USUAL
        return reliability

    def _compute_agreement_rate(self, likely: Floats, prior: float) -> Floats:
        """Each field's mean agreement over the `likely` pairs. No row counts more than once."""
        first, second = self.canopies.first, self.canopies.second
        links = np.bincount(first, likely, self.n) + np.bincount(second, likely, self.n)
        share = (likely / np.maximum(links[first], links[second]).clip(1)).astype(np.float32)
        return (self.agreement @ share + prior * USUAL) / (self.like.present @ share + prior)

    def _average_fields(self, values: Floats, weight: Floats) -> Floats:
        """The weighted mean over the fields that both rows have; small if those count little."""
        return weight @ values / (weight @ self.like.present + 0.05 * (weight.max() or 1))


def _name_fields(fields: list[Any], entropy: Floats) -> list[int]:
    """The first varied text field, which is usually a name or a title; or two, as in Ann | Lee.

    Failing that, an e-mail address will do, and so will a table's only field.
    """
    n, fullest = len(fields[0].codes), max(field.counts.sum() for field in fields)
    varied = min(entropy.max(), 0.75 * np.log(max(n, 20)))
    words = [np.mean([value.count(" ") + 1 for value in field.values]) for field in fields]
    for k, field in enumerate(fields):
        halves = (
            k + 1 < len(fields)
            and not fields[k + 1].is_code
            and max(words[k : k + 2]) < 1.5
            and 0.6 < entropy[k + 1] / entropy[k] < 2
        )
        name, enough = [k, k + 1] if halves else [k], varied * (0.5 if words[k] >= 2 else 0.75)
        if not field.is_code and 2 * field.counts.sum() > fullest and entropy[name].sum() > enough:
            return name
    emails = [k for k, f in enumerate(fields) if f.is_code and f.values[0][-1].isalpha()]
    return [0] if len(fields) == 1 else emails[:1]


def _interpolate_linearly(values: Floats, low: float, high: float) -> Floats:
    return np.clip((values - low) / (high - low), 0, 1)
