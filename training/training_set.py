"""The documents that the shipped weights for text are learned from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from idmodels.corpus import Document, Token, fetch_gum, fetch_litbank, gap, stories, story
from idmodels.corpus.finder import with_found_mentions
from idmodels.corpus.samples import load_practice_passages
from idmodels.graph.antecedents import NEW
from idmodels.models import AntecedentModel
from training.drills import create_drills

NEWS_REPEATS = 3  # the passages are short, and the most like what users bring
GUM_HELD_OUT = slice(3, None, 4)  # the parser never saw these either


class TrainingDocument(NamedTuple):
    """A labelled document, and the mentions whose labels can be trusted; None is all."""

    doc: Document
    scored: tuple[int, ...] | None = None


def strip_annotations(doc: Document) -> Document:
    """The document as a user would type it: with no tags or parse."""
    tokens = [Token(t.text, t.sentence, t.space_after, speaker=t.speaker) for t in doc.tokens]
    labels = None if doc.gold is None else doc.gold.labels
    return Document(tokens, [mention.spans for mention in doc.mentions], labels, doc.name)


def sample_excerpt(doc: Document, rng: np.random.Generator) -> Document:
    """A few sentences as a text of their own. Only in these may a pronoun lack an antecedent."""
    assert doc.gold is not None
    first = doc.mentions[rng.integers(len(doc.mentions))].sentence
    indices = [k for k, token in enumerate(doc.tokens) if first <= token.sentence < first + 5]
    start, end = indices[0], indices[-1] + 1
    inside = [m for m in doc.mentions if start <= m.start and m.end <= end]
    spans = [[(a - start, b - start) for a, b in mention.spans] for mention in inside]
    tokens = [Token(t.text, t.sentence - first, t.space_after) for t in doc.tokens[start:end]]
    return Document(tokens, spans, [doc.gold.labels[m.index] for m in inside], doc.name)


def label_found_mentions(doc: Document) -> TrainingDocument:
    """The mentions that the finder finds, with the labels of those that share their heads.

    Any other is taken to be alone, unless it is a pronoun or repeats a word: then nobody knows.
    """
    assert doc.gold is not None
    found = with_found_mentions(doc)
    exact = {m.spans: label for m, label in zip(doc.mentions, doc.gold.labels, strict=True)}
    by_head = {doc.mentions[i].head: label for i, label in enumerate(doc.gold.labels)}
    shortest = {m.head: m.index for m in found.mentions}
    heads = [doc.tokens[m.head].text.lower() for m in found.mentions]
    labels, scored = [], []
    for m in found.mentions:
        label = exact.get(m.spans, by_head.get(m.head) if shortest[m.head] == m.index else None)
        labels.append(-1 - m.index if label is None else label)
        if label is not None or (m.kind != "pronoun" and heads.count(heads[m.index]) == 1):
            scored.append(m.index)
    return TrainingDocument(found.with_entities(labels), tuple(scored))


def load_news() -> list[TrainingDocument]:
    """The stories but the opening one, and the practice passages: as marked, and as raw text."""
    docs = [doc for doc in [*stories(), *load_practice_passages()] if doc.name != story().name]
    return [*map(TrainingDocument, docs)] * NEWS_REPEATS + [*map(label_found_mentions, docs)]


def load_drills() -> list[TrainingDocument]:
    """The generated passages, as marked and as raw text."""
    drills = create_drills()
    return [*map(TrainingDocument, drills), *map(label_found_mentions, drills)]


def load_corpora() -> list[TrainingDocument]:
    """GUM, half of it untagged, its names alone and as raw text; LitBank; an excerpt of each."""
    parsed, rng = fetch_gum(), np.random.default_rng(0)
    del parsed[GUM_HELD_OUT]
    gum = [strip_annotations(doc) if k % 2 else doc for k, doc in enumerate(parsed)]
    whole = [*gum, *fetch_litbank()]
    docs = [*whole, *(doc.proper() for doc in gum), *(sample_excerpt(doc, rng) for doc in whole)]
    raw = [label_found_mentions(strip_annotations(doc)) for doc in parsed]
    return [*(TrainingDocument(doc) for doc in docs if len(doc.mentions) > 1), *raw]


def label_questions(
    questions: Sequence[gap.Question], labeller: AntecedentModel
) -> Iterator[TrainingDocument]:
    """GAP labels one pronoun in a passage. The `labeller`'s antecedents label the rest."""
    for question in questions:
        doc = Document.from_text(question.text, question.name)
        pronoun, *names = question.locate_mentions(doc)
        if pronoun is None or None in names:
            continue
        template = labeller.inputs(doc).antecedents(names=True).with_weights(labeller.weights_)
        choices, labels = (
            template.choices,
            template.follow_antecedents(np.arange(len(doc.mentions))),
        )
        joins = np.where(choices.antecedent == NEW, -1, labels[choices.antecedent])
        right = ((joins[:, None] == labels[np.array(names)]) == question.answers).all(axis=1)
        if right[choices.mention == pronoun].any():
            fixed = np.where(right | (choices.mention != pronoun), 0, -np.inf)
            given = template.replace(potentials=replace(template.potentials, fixed=fixed))
            yield TrainingDocument(doc.with_entities(given.follow_antecedents(labels)), (pronoun,))
