"""Rebuild the table of each word's usual tag: ``python -m training.lexicon WORDNET_DIRECTORY``.

The parser tags WordNet's glosses and the training corpora, and each word keeps its commonest tag.
WordNet's other words get that of their part of speech. In Debian, ``wordnet-base`` puts WordNet in
/usr/share/wordnet.
"""

import gzip
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import idmodels as idm
from idmodels.corpus import gap, tagger
from idmodels.corpus.parser import analyze_tokens
from idmodels.corpus.tokens import tokenize
from training.training_set import GUM_HELD_OUT

PARTS_OF_SPEECH = {"noun": "NN", "adj": "JJ", "verb": "VB", "adv": "RB"}


def read_synsets(directory: Path, part: str) -> Iterator[tuple[list[str], str]]:
    """Yield the lemmas and the gloss of each synset of one part of speech."""
    for line in (directory / f"data.{part}").read_text(encoding="utf-8").splitlines():
        if line[0].isdigit():
            fields, gloss = line.partition("|")[0].split(), line.partition("|")[2]
            lemmas = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            yield [lemma.partition("(")[0] for lemma in lemmas], gloss


def list_texts(directory: Path) -> Iterator[str]:
    """Yield the text to tag, with none of the documents that are held out."""
    gum = idm.fetch_gum()
    del gum[GUM_HELD_OUT]
    yield from (doc.text for doc in [*gum, *idm.fetch_litbank()])
    yield "\n\n".join(question.text for question in gap.load_questions()[: gap.HELD_OUT])
    for part in PARTS_OF_SPEECH:
        glosses = (gloss.replace('"', "").split(";") for _, gloss in read_synsets(directory, part))
        yield "\n\n".join(phrase for phrases in glosses for phrase in phrases)


def inflect_lemma(lemma: str, tag: str) -> Iterator[tuple[str, str]]:
    """Yield the regular forms of a lemma with their tags."""
    with_s = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|z|ch|sh)$", r"\1e", lemma)) + "s"
    yield lemma, tag
    if tag == "NN":
        yield with_s, "NNS"
    if tag == "VB":
        yield with_s, "VBZ"
        yield lemma.removesuffix("e") + "ing", "VBG"
        yield re.sub(r"(?<=[^aeiou])y$", "i", lemma.removesuffix("e")) + "ed", "VBN"


def build_lexicon(directory: Path) -> dict[str, str]:
    """Return the usual tag of each word."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for text in list_texts(directory):
        tokens = tokenize(text)[0]
        for token, tag in zip(tokens, analyze_tokens(tokens).parse.tags, strict=True):
            counts[token.text][tag] += 1
    lexicon = {word: tags.most_common(1)[0][0] for word, tags in counts.items()}
    for part, tag in PARTS_OF_SPEECH.items():
        for lemma in (lemma for lemmas, _ in read_synsets(directory, part) for lemma in lemmas):
            names = [word for word in lemma.split("_") if word.istitle() and part == "noun"]
            forms = [*inflect_lemma(lemma, tag)] if lemma.islower() and "_" not in lemma else []
            for word, usual in [*forms, *((name, "NNP") for name in names)]:
                lexicon.setdefault(word, usual)
    return lexicon


def write_lexicon(lexicon: dict[str, str]) -> None:
    """Write a line for each tag: the tag, and then its words."""
    lines = (
        " ".join([tag, *sorted(word for word in lexicon if lexicon[word] == tag)])
        for tag in sorted({*lexicon.values()})
    )
    path = Path(tagger.__file__).with_name(tagger.LEXICON_FILE)
    path.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "data.noun").exists():
        sys.exit(__doc__)
    write_lexicon(build_lexicon(Path(sys.argv[1])))
