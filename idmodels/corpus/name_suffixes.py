"""Words that end a name, as in "Henry VIII", "Exhibit A", "Ken Griffey, Jr." and "Acme, Inc."."""

import re
from collections.abc import Sequence

from idmodels.corpus.tagger import load_lexicon
from idmodels.corpus.tokens import Parse

ROMAN_NUMERAL = re.compile("(?=.)X{0,3}(IX|IV|V?I{0,3})")
_JUNIOR_OR_SENIOR = re.compile(r"[JS]n?r\.?")
SUFFIX_AFTER_COMMA = re.compile(r"([JS]n?r|Esq|M\.D|Ph\.?D|Inc|Ltd|L\.?L\.?[CP])\.?")
_IDENTIFIER = re.compile(r"A|[A-Z]+\d+|\d+[A-Z]")  # the other letters are tagged correctly

# The tag and the relation of each token of a suffix, by index.
Suffixes = dict[int, tuple[str, str]]


def is_generation(word: str) -> bool:
    """Return True for a Roman numeral, "Jr." or "Sr."."""
    return bool(ROMAN_NUMERAL.fullmatch(word) or _JUNIOR_OR_SENIOR.fullmatch(word))


def find_name_suffixes(words: Sequence[str], parse: Parse) -> Suffixes:
    """Return the suffixes that follow a capitalized noun in one sentence."""
    suffixes: Suffixes = {}
    for i in range(1, len(words)):
        suffix = _match_suffix(i, words, parse)
        if suffix and _is_name_word(min(suffix) - 1, words, parse):
            suffixes |= suffix
    return suffixes


def _match_suffix(index: int, words: Sequence[str], parse: Parse) -> Suffixes:
    """Return the suffix that ends at `index`, or an empty dict."""
    word = words[index]
    if ROMAN_NUMERAL.fullmatch(word):
        return {} if _is_pronoun(index, words, parse) else {index: ("CD", "flat")}
    if index + 1 < len(words) and words[index + 1].istitle():  # "at Google, Sr. Engineer Tom Ray"
        return {}
    if index > 1 and words[index - 1] == "," and SUFFIX_AFTER_COMMA.fullmatch(word):
        return {index - 1: (",", "punct"), index: ("NNP", "appos")}
    if _JUNIOR_OR_SENIOR.fullmatch(word):
        return {index: ("NNP", "flat")}
    is_modifier = re.match("(JJ )?NN", " ".join(parse.tags[index + 1 : index + 3]))  # "A young man"
    return {index: ("CD", "flat")} if _IDENTIFIER.fullmatch(word) and not is_modifier else {}


def _is_name_word(index: int, words: Sequence[str], parse: Parse) -> bool:
    """Return True for a capitalized noun that is not a common plural: "Ramses", but not "Guys"."""
    word, tag = words[index], parse.tags[index]
    is_plural = tag.endswith("S") and load_lexicon().get(word.lower()) == "NNS"
    return word[0].isupper() and tag.startswith("NN") and not is_plural


def _is_pronoun(index: int, words: Sequence[str], parse: Parse) -> bool:
    """Return True if the word at `index` is "I" as a verb's subject: "In London I met Tom"."""
    if words[index] != "I":
        return False
    tags, parents, relations = parse
    next_tag = tags[index + 1] if index + 1 < len(tags) else ""
    if next_tag in ("VBP", "VBZ"):  # in the present tense, agreement decides
        return next_tag == "VBP"
    subjects = [
        i for i, parent in enumerate(parents) if parent == parents[index] and "subj" in relations[i]
    ]
    name_start = index
    while name_start > 0 and words[name_start - 1][0].isupper():
        name_start -= 1
    return [i for i in subjects if i >= name_start] == [index]
