"""What is believed of a column before its table is seen: enough to resolve ten rows.

Each distribution is over the levels of agreement, from "same" to "different".
"""

from typing import NamedTuple

import numpy as np

from idmodels.features.records.columns import Column, Floats
from idmodels.features.records.kinds import has_heading


def _normalize_percentages(*percent: float) -> Floats:
    return np.array(percent) / sum(percent)


class Prior(NamedTuple):
    """One kind of column.

    Attributes
    ----------
    match
        How well two rows of one entity agree.
    strength
        The pseudo-count of that distribution, in pairs.
    chance
        How often two unrelated rows have the same value.
    shared
        How often two close relatives do, as a share of how often a match does.
    """

    match: Floats
    strength: float
    chance: float
    shared: float


EXACT = _normalize_percentages(95, 2, 1, 1, 0.3, 0.2, 0.5)
PRIORS = {
    "name": Prior(_normalize_percentages(60, 22, 11, 3.5, 1.5, 1, 1), 30, 0.002, 0.9),
    "numbers": Prior(_normalize_percentages(75, 1, 20, 1, 1, 1, 1), 30, 0.02, 0.9),
    "qualifiers": Prior(_normalize_percentages(99.8, *[0.02] * 5, 0.1), 30, 0.5, 0.5),
    "model number": Prior(EXACT, 30, 0.002, 0.1),
    "birth date": Prior(_normalize_percentages(80, 8, 4, 4, 2, 0.5, 1.5), 30, 0.002, 0.03),
    "identifier": Prior(_normalize_percentages(80, 2, 1, 4, 2, 1, 10), 10, 0.001, 0.03),
    "email": Prior(_normalize_percentages(70, 5, 2, 4, 2, 1, 16), 10, 0.001, 0.05),
    "phone": Prior(_normalize_percentages(75, 5, 1, 3, 1, 1, 14), 10, 0.002, 0.9),
    "code": Prior(_normalize_percentages(75, 1, 1, 4, 2, 1, 16), 10, 0.05, 0.9),
    "text": Prior(_normalize_percentages(52, 14, 10, 5, 4, 4, 11), 10, 0.05, 0.9),
    "date": Prior(_normalize_percentages(40, 3, 3, 3, 5, 12, 34), 5, 0.05, 0.9),
    "number": Prior(_normalize_percentages(40, 1, 1, 12, 14, 12, 20), 5, 0.03, 0.9),
    "note": Prior(_normalize_percentages(35, 5, 5, 5, 5, 10, 35), 5, 0.05, 0.9),
    "serial": Prior(_normalize_percentages(15, 0.1, 0.1, 0.1, 0.1, 0.1, 85), 5, 0.5, 0.9),
}
NAMES = ("name", "numbers")
KEYS = (*NAMES, "qualifiers", "model number", "birth date")  # relatives differ in one of these
CONTACTS = ("email", "phone", "identifier", "model number")  # the keys of a table with no name
PERSONAL = ("model number", "birth date", "identifier", "email")  # relatives seldom share these
TRANSIENT = ("date", "number", "note", "serial")  # these may change from row to row of one entity
MAX_KEYS = 6  # that have classes of relatives
DISTANT, NAMESAKE = 0.3, 0.1  # how much these share of what close relatives do

_UNLIKE = _normalize_percentages(0, 0.3, 0.5, 1, 3, 8, 87)
_SPREAD = _normalize_percentages(0, 0.3, 0.5, 3, 12, 25, 60)
_RELATIVES_DIFFER = {
    "name": _normalize_percentages(0.3, 1, 3, 10, 22, 22, 42),
    "model number": _normalize_percentages(0.1, 1, 1, 30, 25, 5, 38),
    "any other": _normalize_percentages(0.3, 0.5, 1.5, 5, 10, 12, 70),
}
_NAME_AROUND_OTHER_NUMBERS = _normalize_percentages(3, 15, 12, 30, 25, 10, 5)


class TablePrior:
    """The priors of a table's columns, as arrays of columns by levels.

    Attributes
    ----------
    names, keys, personal, is_transient, is_stable
        Which columns are of these sorts. Keys and what is personal last when someone moves.
    m, u
        The levels of a match, and of two unrelated rows.
    r, differs
        The same for each class of relatives. For each key there are close and distant relatives
        who differ in it. One class differs in every key, and the namesakes, who come last, in none.
        With a birth date there are also twins, and `homonyms` who share only that and a name.
    """

    def __init__(self, columns: list[Column]) -> None:
        self.kinds = kinds = [column.kind for column in columns]
        self.titles = any(column.is_title for column in columns)
        self.names, self.keys, self.personal, self.is_transient, contacts = (
            np.isin(kinds, sort) for sort in (NAMES, KEYS, PERSONAL, TRANSIENT, CONTACTS)
        )
        self.m, self.strength, self.chance, shared = map(
            np.array, zip(*(PRIORS[kind] for kind in kinds), strict=True)
        )
        if not self.names.any():
            self.keys = contacts | (not contacts.any())
            self.m[self.keys], self.strength[self.keys] = EXACT, PRIORS["name"].strength
        self.u = np.array([_SPREAD if kind in ("date", "number") else _UNLIKE for kind in kinds])
        self.u[:, 0] = self.chance
        distant = shared * np.where(self.names, 1, DISTANT)
        keys = np.flatnonzero(self.keys).tolist()
        classes = [([key], share) for key in keys[:MAX_KEYS] for share in (shared, distant)]
        classes.append((keys, shared / 2))
        is_birth = np.equal(kinds, "birth date")
        self.homonyms = len(classes) if self.names.any() and is_birth.any() else None
        if self.homonyms is not None:
            names = [k for k, kind in enumerate(kinds) if kind == "name"]
            given = max(names, key=lambda k: has_heading(columns[k].name, "given name"))
            classes.append(([], 1.0 * (is_birth | self.keys | self.is_transient)))
            classes.append(([given], np.where(is_birth, 1, shared)))
        if self.names.any():
            classes.append(([], np.where(self.names | self.is_transient, 1, NAMESAKE * shared)))
        self.r = np.array([self._create_relative_levels(*c) for c in classes])
        self.differs = np.array([np.isin(range(len(kinds)), differ) for differ, _ in classes])
        self.is_stable = self.keys | self.personal

    def _create_relative_levels(self, differ: list[int], shared: Floats) -> Floats:
        levels = shared[:, None] * self.m + (1 - shared[:, None]) * self.u
        if [self.kinds[f] for f in differ] == ["numbers"]:
            levels[differ[0] - 1] = _NAME_AROUND_OTHER_NUMBERS
        for f in differ:
            levels[f] = _RELATIVES_DIFFER.get(self.kinds[f], _RELATIVES_DIFFER["any other"])
        return levels
