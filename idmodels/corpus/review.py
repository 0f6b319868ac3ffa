"""Review files: uncertain pairs are written out, and read back as must-links and cannot-links."""

import zlib
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from idmodels.corpus import write
from idmodels.corpus.files import PathLike
from idmodels.corpus.overwriting import REVIEW_COLUMNS
from idmodels.corpus.tables import read_frame

Pair = tuple[int, int]
UNCERTAIN_RANGE = 0.05, 0.95  # a pair is reviewed if its probability is in this range
MAX_PAIR_COUNT = 10_000  # per file; the most uncertain pairs are kept
_ANSWERS = dict.fromkeys(["yes", "y", "true", "1", "1.0", "same"], True) | dict.fromkeys(
    ["no", "n", "false", "0", "0.0", "different"], False
)
_UNDECIDED = ("", "?", "unsure", "maybe")


class RowLookup:
    """Finds a table's rows by index or, after sorting or insertion, by checksum."""

    def __init__(self, table: pd.DataFrame, side: str) -> None:
        self.table, self.side = table, side

    @cached_property
    def checksums(self) -> list[str]:
        cells = self.table.astype(str).where(self.table.notna(), "").to_numpy().tolist()
        return [f"r{zlib.crc32(ascii(row).encode()):08x}" for row in cells]

    def find_row(self, index_text: str, checksum: str) -> int:
        """Return the current index of the row that a review file identifies."""
        row_count = len(self.table)
        index = int(index_text) if index_text.isdecimal() else row_count
        if index < row_count and (not checksum or self.checksums[index] == checksum):
            return index
        if not checksum:
            raise ValueError(
                f"{self.side} is {index_text!r}; expected a row index from 0 to {row_count - 1}"
            )
        if checksum not in self._index_by_checksum:
            raise ValueError(
                f"no {self.side} row has the checksum {checksum!r}; the row was changed or removed"
            )
        return self._index_by_checksum[checksum]

    @cached_property
    def _index_by_checksum(self) -> dict[str, int]:
        return {checksum: index for index, checksum in enumerate(self.checksums)}


def read_answers(
    reviewed: PathLike | pd.DataFrame | None, left: RowLookup, right: RowLookup
) -> dict[Pair, bool]:
    """Map each answered pair of row indices to True for a match and False for a non-match."""
    if reviewed is None:
        return {}
    frame = reviewed if isinstance(reviewed, pd.DataFrame) else read_frame(reviewed)
    name = "the reviewed table" if frame is reviewed else reviewed
    frame = (
        frame.astype(str).where(frame.notna(), "").rename(columns=lambda c: str(c).strip().lower())
    )
    if missing := [column for column in REVIEW_COLUMNS if column not in frame]:
        raise ValueError(f"{name} is not a review file: it has no column {missing[0]!r}")
    answers: dict[Pair, bool] = {}
    for line, row in enumerate(frame.loc[:, ~frame.columns.duplicated()].to_dict("records"), 2):
        if (answer := row["same"].strip().lower()) in _UNDECIDED:
            continue
        try:
            if answer not in _ANSWERS:
                raise ValueError(f'"same" must be yes, no or empty, not {row["same"]!r}')
            left_checksum, _, right_checksum = row.get("check", "").strip().partition("-")
            i = left.find_row(row["left"].strip(), left_checksum)
            j = right.find_row(row["right"].strip(), right_checksum)
            pair = (min(i, j), max(i, j)) if left.table is right.table else (i, j)
            if left.table is right.table and i == j:
                raise ValueError(f"left and right are both row {i}")
            if answers.setdefault(pair, _ANSWERS[answer]) != _ANSWERS[answer]:
                raise ValueError(f"an earlier line has the opposite answer for the pair {pair}")
        except ValueError as error:
            raise ValueError(f"{name}, line {line}: {error}") from None
    return answers


def write_review(
    path: PathLike,
    pairs: pd.DataFrame,
    answers: dict[Pair, bool],
    describe_pair: Callable[[int, int], str],
    lookups: tuple[RowLookup, RowLookup],
) -> None:
    """Write the uncertain `pairs`, most uncertain first, followed by the existing `answers`."""
    columns = ["left", "right", "probability", "linked"]
    uncertain = pairs[
        pairs.probability.between(*UNCERTAIN_RANGE) | (pairs.linked != (pairs.probability > 0.5))
    ]
    order = (uncertain.probability - 0.5).abs().argsort(kind="stable")[:MAX_PAIR_COUNT]
    rows = [
        ("", i, j, round(probability, 3), linked)
        for i, j, probability, linked in uncertain.iloc[order][columns].itertuples(index=False)
        if (i, j) not in answers
    ]
    rows += [(_format_answer(same), i, j, float(same), same) for (i, j), same in answers.items()]
    frame = pd.DataFrame(rows, columns=["same", *columns])
    index_pairs = [*zip(frame.left, frame.right, strict=True)]
    frame["linked"] = frame.linked.map(_format_answer)
    frame["reasons"] = [describe_pair(i, j) for i, j in index_pairs]
    left, right = lookups
    frame = join_pair_rows(frame, left.table, right.table)
    frame["check"] = [f"{left.checksums[i]}-{right.checksums[j]}" for i, j in index_pairs]
    if frame.empty:  # `read_frame` rejects a header with no rows
        frame = pd.DataFrame([dict.fromkeys(frame, "") | {"reasons": "no pair is in doubt"}])
    write(frame, path)


def join_pair_rows(pairs: pd.DataFrame, left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Append the cells of both rows to each pair. Columns with equal names are adjacent."""
    cells: Iterable[Any] = (
        table.iloc[pairs[side].astype(int)].reset_index(drop=True).add_prefix(f"{side} ")
        for side, table in (("left", left), ("right", right))
    )
    joined, names = pd.concat(cells, axis=1), [*left, *right]
    order = sorted(range(len(names)), key=lambda k: names.index(names[k]))
    return pd.concat([pairs.reset_index(drop=True), joined.iloc[:, order]], axis=1)


def _format_answer(same: bool) -> str:
    return "yes" if same else "no"
