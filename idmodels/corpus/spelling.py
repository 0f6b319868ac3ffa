"""The parser's input for a word: its word pieces and spelling features."""

import re
import unicodedata
from collections.abc import Container

from idmodels.corpus.tagger import load_lexicon

_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "—": "--", "–": "--", "…": "..."})
_TREEBANK = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
_MAX_WORD_LENGTH = 30  # characters of a word that are read


def normalize_word(word: str) -> str:
    """The word without accents or typographer's marks.

    >>> normalize_word("Zoë"), normalize_word("’s")
    ('Zoe', "'s")
    """
    if not word.isascii():
        letters = unicodedata.normalize("NFKD", word.translate(_PLAIN))
        word = "".join([c for c in letters if unicodedata.category(c) not in ("Mn", "Cf")])
        if word[:1].isalpha() and word.lower() == word.upper():
            return "Xx"  # in English prose, a word in a script with no capitals is mostly a name
    return _TREEBANK.get(word, word)[-_MAX_WORD_LENGTH:]


def split_word_pieces(word: str, known: Container[str]) -> list[str]:
    """WordPiece: the longest known start of the word, then the same for the rest.

    >>> split_word_pieces("Chipmakers", {"chip", "##make", "##maker", "##s"})
    ['chip', '##maker', '##s']
    """
    found = []
    for rest in re.findall(r"\w+|\W", word.lower()):
        mark = ""
        while rest:
            size = next((n for n in range(len(rest), 0, -1) if mark + rest[:n] in known), 0)
            found.append(mark + rest[:size] if size else "[UNK]")
            rest, mark = rest[size or len(rest) :], "##"
    return found or ["[UNK]"]


def list_spelling_features(word: str) -> list[str]:
    """Its shape, its endings, and its usual tag with and without a capital.

    >>> list_spelling_features("Bill")[:5]
    ['word bill', 'shape Xx', 'tag NNP', 'small NN', 'capital NNP']
    """
    lower, usual = word.lower(), load_lexicon()
    kinds = [
        "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in word
    ]
    shape = re.sub(r"(x|9|XX)\1+", r"\1", "".join(kinds)).replace("XXX", "XX")
    return [
        f"word {lower}",
        f"shape {shape[:5]}",
        f"tag {usual.get(word)}",
        f"small {usual.get(lower)}",
        f"capital {usual.get(lower.capitalize())}",
        f"last part {usual.get(lower.rpartition('-')[2]) if '-' in word else ''}",
        f"ends {lower[-2:]}",
        f"ending {lower[-3:]}",
    ]
