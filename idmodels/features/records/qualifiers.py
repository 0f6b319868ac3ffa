"""A person's sex and generation, which tell Mr from Mrs Lee, and a Jr. from a Sr."""

import re

import numpy as np
import pandas as pd

from idmodels.features.records.cells import normalize_words
from idmodels.features.records.preparation import Source

UNSTATED = "unstated unstated"
_PATTERNS = (  # for sex and for generation: each value's forms in a name, and as a whole cell
    {
        "male": re.compile(r"^(mr|master|sir|herr|monsieur)\b|^(m|male)$"),
        "female": re.compile(r"^(mrs|ms|miss|lady|dame|frau|madame|mme)\b|^(f|female)$"),
    },
    {
        "senior": re.compile(r"\bsn?r\b|^senior$"),
        "junior": re.compile(r"\bjn?r\b|^(junior|ii)$"),
        "third": re.compile(r"^(iii|iv)$"),
    },
)
_HINT = re.compile(
    r"(?i)^\W*(m[rsm]\w?|miss|master|sir|herr|monsieur|lady|dame|frau|madame)\W|\b[js]n?r\b"
)


def extract_qualifiers(sources: list[Source]) -> list[Source]:
    """Return `sources` with one column for all qualifiers, if some rows differ in those."""
    whole = [source for source in sources if _holds_only_qualifiers(source)]
    names = [source for source in sources if source.kind == "name"]
    if not names:
        return sources
    found = np.full((2, len(names[0].cells)), "unstated", dtype=object)
    for source in names + whole:
        codes, values = source.cells.factorize()
        is_name = source.kind == "name"  # in which "M" is an initial
        texts = [
            normalize_words(cell) if not is_name or _HINT.search(cell) else "" for cell in values
        ]
        own = np.array([*map(_read_qualifiers, texts)], dtype=object).reshape(-1, 2)[codes].T
        found = np.where(own == "unstated", found, own)
    if all(len({*row} - {"unstated"}) < 2 for row in found):
        return sources
    columns = tuple(name for source in whole for name in source.columns)
    cells = pd.Series(found[0] + " " + found[1], names[0].cells.index)
    kept = [source for source in sources if source not in whole]
    return [*kept, Source("sex and generation", "qualifiers", cells, columns)]


def _read_qualifiers(text: str) -> list[str]:
    return [
        next((value for value, pattern in patterns.items() if pattern.search(text)), "unstated")
        for patterns in _PATTERNS
    ]


def _holds_only_qualifiers(source: Source) -> bool:
    counts = source.cells[source.cells != ""].value_counts()
    if source.kind == "name" or not 0 < len(counts) < 20:
        return False
    is_qualifier = [
        len(normalize_words(c).split()) == 1
        and " ".join(_read_qualifiers(normalize_words(c))) != UNSTATED
        for c in counts.index
    ]
    return counts[is_qualifier].sum() > 0.8 * counts.sum()
