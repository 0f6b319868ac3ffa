"""Rebuild the parser's weights: ``python -m training WORDNET_FOLDER``.

A teacher that reads a pretrained transformer's states learns from GUM, and labels more text. The
student, which is small enough to ship, learns from GUM and from those labels. This needs torch and
transformers, and WordNet's files (in Debian, ``wordnet-base`` puts them in /usr/share/wordnet).
"""

import random
import sys
from collections.abc import Iterable
from pathlib import Path

import torch
from tqdm import tqdm

import idmodels as idm
from training.encoder import encode_sentences
from training.learner import Vocabulary, fit, label_sentences, save
from training.network import Network
from training.noise import add_noise
from training.sentences import (
    Sentence,
    from_patterns,
    from_wordnet,
    list_sentences,
    split_sentences,
)
from training.targets import Example, from_pattern

WEIGHTS = Path(idm.__file__).parent / "corpus" / "network.npz"
GAP_ROWS = 1500  # the rest are for testing
LONGEST = 60  # words in a sentence that the teacher labels


def create_gold_examples(parsed: Iterable[Sentence]) -> list[Example]:
    """Sentences whose parse and mentions are both known."""
    return [Example.without_mentions(s).with_annotated_mentions() for s in parsed]


def train_teacher(gold: list[Example], *texts: list[Sentence]) -> list[list[Example]]:
    """Train the teacher, and have it label each of the texts."""
    known = [example.sentence for example in gold]
    words = [s.words for text in (known, *texts) for s in text]
    contexts = dict(zip(map(tuple, words), encode_sentences(words), strict=True))
    vocabulary = Vocabulary(known, [])
    teacher = Network(vocabulary.sizes, width=160, layers=1, dropout=0.25, context=768)
    list(tqdm(fit(teacher, vocabulary, gold.copy, 14, contexts), "teacher", 14))
    return [label_sentences(teacher, vocabulary, text, contexts) for text in texts]


def train_student(gold: list[Example], silver: list[Example], patterns: list[Example]) -> None:
    """Train the student, and save it."""

    def sample_examples(patterned: int) -> list[Example]:
        some = random.sample(silver, len(silver) // 2) + random.sample(patterns, patterned)
        return [add_noise(example) for example in gold + some]

    vocabulary = Vocabulary([e.sentence for e in gold], [e.sentence for e in silver + patterns])
    student = Network(vocabulary.sizes, width=128, layers=3, dropout=0.15)
    list(tqdm(fit(student, vocabulary, lambda: sample_examples(1100), 22), "student", 22))
    list(
        tqdm(
            fit(student, vocabulary, lambda: sample_examples(3500), 5, rate=1.2e-3),
            "more patterns",
            5,
        )
    )
    save(student, vocabulary, WEIGHTS)


def main(wordnet: Path) -> None:
    """Of GUM, ``[3::4]`` is kept for testing and ``[1::12]`` for tuning."""
    random.seed(0)
    torch.manual_seed(0)
    gum = [doc for k, doc in enumerate(idm.fetch_gum()) if k % 4 != 3 and k % 12 != 1]
    gold = create_gold_examples(s for doc in gum for s in list_sentences(doc))
    split = create_gold_examples(
        s for doc in gum for s in list_sentences(doc, False) if "HYPH" in s.tags
    )
    text = [s for passage in idm.fetch_gap()["Text"][:GAP_ROWS] for s in split_sentences(passage)]
    text += [s for doc in idm.fetch_litbank() for s in list_sentences(doc)]
    text = [s for s in text if len(s.words) <= LONGEST] + from_wordnet(wordnet)
    silver, patterns = train_teacher(gold, text, from_patterns(60))
    train_student(
        gold + split,
        [example.with_annotated_mentions() for example in silver],  # LitBank's own
        [from_pattern(example.sentence) for example in patterns],
    )


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "data.noun").exists():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
