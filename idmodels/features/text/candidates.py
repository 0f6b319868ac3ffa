"""The candidate pairs of a text: those that get features and a weight."""

from collections import defaultdict

import numpy as np

from idmodels._arrays import sort_unique
from idmodels.features.text.mention_table import Index, MentionTable
from idmodels.features.text.wording import list_blocking_keys

MAX_UNPRUNED_MENTIONS = 700
WINDOW = 50
CANDIDATES_PER_KEY = 15


def list_candidate_pairs(
    table: MentionTable, extra_pairs: Index | None = None
) -> tuple[Index, Index]:
    """Every pair of a short document. In a long one, a number in proportion to its length.

    There a mention is paired with the `WINDOW` mentions before it and, for each word or pronoun
    that it shares with earlier ones, with the last `CANDIDATES_PER_KEY` of those and the first few.
    `extra_pairs` has two rows of mentions, the earlier first, whose pairs are candidates too.
    """
    n = table.n
    if n <= MAX_UNPRUNED_MENTIONS:
        first, second = np.triu_indices(n, 1)
        return first.astype(np.int32), second.astype(np.int32)
    seen: dict[str, list[int]] = defaultdict(list)
    codes = [] if extra_pairs is None else [extra_pairs[0] * np.int64(n) + extra_pairs[1]]
    for j, profile in enumerate(table.profiles):
        earlier = set(range(max(0, j - WINDOW), j))
        for key in {
            *list_blocking_keys(profile),
            " ".join(profile.core) or f"<{profile.form} {table.quoted[j]}>",
        }:
            earlier.update(seen[key][-CANDIDATES_PER_KEY:], seen[key][:2])
            seen[key].append(j)
        codes.append(np.fromiter(earlier, dtype=np.int64) * n + j)
    first, second = np.divmod(sort_unique(np.concatenate(codes)), n)
    return first.astype(np.int32), second.astype(np.int32)
