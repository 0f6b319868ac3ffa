"""Features of "they" for one person, whose gender the text does not give."""

import numpy as np

from idmodels.features.matrix_builder import FeatureMatrixBuilder, Labels, rank_antecedents
from idmodels.features.text.mention_table import Index, MentionTable

NAME = "they for one person"
LOOKBACK = 8  # mentions in which a plural is a competing antecedent


def add_singular_they(
    table: MentionTable, i: Index, j: Index, builder: FeatureMatrixBuilder
) -> None:
    """Add features to the pairs that `is_singular_they` selects. They offset a number clash."""
    is_plural = table.number.is_in("plural") & ~table.form.is_in("we") & ~table.may_be_singular
    latest = np.maximum.accumulate(np.where(is_plural, np.arange(table.n), -LOOKBACK - 1))
    is_absent = j - latest[j] > LOOKBACK
    cases = {
        "no plural is near": is_absent,
        "the last plural is a thing": table.gender.is_in("neuter")[latest[j].clip(0)],
    }
    plural_context = Labels.from_cases(cases, "a plural is near")
    distance = Labels.from_ranges(
        table.sentence[j] - table.sentence[i], [0, 1], "{} sentences apart"
    )
    back = Labels.from_ranges(
        rank_antecedents(i, j, np.ones(len(i), dtype=bool)), [1, 2, 3], "agreeing mention {} back"
    )
    builder.add(NAME)
    builder.add(NAME, plural_context, distance)
    builder.add(NAME, plural_context, table.length)
    builder.add(NAME, distance, back)
    builder.add(NAME, "earlier is", table.form[i])
    builder.add(NAME, "earlier is", table.clauses.function[i])
    builder.add(NAME, "later is", table.role[j], where=table.clauses.subject[j] == i)


def is_singular_they(table: MentionTable, i: Index, j: Index) -> np.ndarray:
    """Return True for each pair of an ungendered person and a "they" soon after."""
    is_near = table.sentence[j] - table.sentence[i] < 2
    return table.is_ungendered_person[i] & table.may_be_singular[j] & is_near
