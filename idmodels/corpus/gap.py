"""GAP: Wikipedia passages, each with a pronoun and two candidate names."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from idmodels.corpus.datasets import fetch_gap
from idmodels.corpus.document import Document
from idmodels.corpus.tokens import Span, tokenize
from idmodels.metrics import Score, score_hits
from idmodels.partition import Partition

HELD_OUT = 1500  # the questions from this one on are kept out of all training and tuning


class Question(NamedTuple):
    """A passage, the characters of a pronoun and of two names, and which names are right."""

    name: str
    text: str
    pronoun: Span
    names: tuple[Span, Span]
    answers: tuple[bool, bool]

    def locate_mentions(self, doc: Document) -> list[int | None]:
        """The pronoun and the two names among the mentions found in the text, where they are.

        A mention stands for a name if its head is a word of the name. The shortest one counts.
        """
        offsets = tokenize(self.text)[1]
        mentions = sorted(doc.mentions, key=lambda m: (-m.head, m.end - m.start))
        return [
            next((m.index for m in mentions if start <= offsets[m.head][0] < end), None)
            for start, end in (self.pronoun, *self.names)
        ]

    def predict_answers(self, doc: Document, partition: Partition) -> list[bool]:
        """For each name, whether a partition of the mentions found puts the pronoun with it."""
        pronoun, *names = (
            None if i is None else partition.labels[i] for i in self.locate_mentions(doc)
        )
        return [name is not None and name == pronoun for name in names]


def load_questions() -> list[Question]:
    """The 2,000 questions of GAP's development set."""

    def get_span(row: dict[str, Any], column: str) -> Span:
        return int(row[f"{column}-offset"]), int(row[f"{column}-offset"]) + len(row[column])

    return [
        Question(
            row["ID"],
            row["Text"],
            get_span(row, "Pronoun"),
            (get_span(row, "A"), get_span(row, "B")),
            (row["A-coref"], row["B-coref"]),
        )
        for row in fetch_gap().to_dict("records")
    ]


def score_answers(asked: Iterable[Question], answers: Iterable[list[bool]]) -> Score:
    """GAP's own measure, over all pairs of a pronoun and a name.

    >>> asked = Question("", "Ann met Eve. She left.", (13, 16), ((0, 3), (8, 11)), (True, False))
    >>> score_answers([asked], [[True, True]])[:2]
    (1.0, 0.5)
    """
    hits = expected = predicted = 0
    for question, found in zip(asked, answers, strict=True):
        hits += sum(a and b for a, b in zip(question.answers, found, strict=True))
        expected, predicted = expected + sum(question.answers), predicted + sum(found)
    return score_hits(hits, expected, predicted)
