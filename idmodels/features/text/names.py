"""The parts of a name, and how two names compare."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from idmodels.corpus.name_suffixes import ROMAN_NUMERAL, is_generation
from idmodels.features.text import lexicon

_SUFFIXES = lexicon.NAME_SUFFIXES | lexicon.LEGAL_SUFFIXES
_GENERATIONS = {"jr": "jr", "jnr": "jr", "junior": "jr", "sr": "sr", "snr": "sr", "senior": "sr"}


class Name(NamedTuple):
    """The parts of a name, normalized to lower case.

    >>> Name.from_tokens("former Secretary Colin L. Powell Jr.".split())[:4]
    ('', 'secretary', ('colin', 'l', 'powell'), 'jr')
    """

    honorific: str = ""
    title: str = ""
    words: tuple[str, ...] = ()
    suffix: str = ""
    lone_surname: bool = False  # one word, which the text elsewhere shows to be a surname

    @classmethod
    def from_tokens(cls, tokens: Sequence[str]) -> "Name":
        """From the words of a mention, up to the end of the name."""
        honorific = title = suffix = ""
        words: list[str] = []
        any_capital = any(token != token.lower() for token in tokens)
        for k, token in enumerate(tokens):
            word, last = lexicon.normalize_word(token), k == len(tokens) - 1
            if word in lexicon.HONORIFICS and not last and not words:
                honorific = word
            elif lexicon.NOUN_CLASSES.get(word) == "job" and not last:
                title, words = word, []
            elif word in lexicon.GIVEN_NAMES and not last and _is_description(words):
                words = [word]  # "Astronaut Sally Ride"
            elif words and (word in _SUFFIXES or (last and is_generation(token))):
                suffix = word
            elif word in lexicon.FUNCTION_WORDS and (len(word) > 1 or not words):
                continue
            elif word[0].isalnum() and (words or last or not token.islower() or not any_capital):
                words.append(word)
        return cls(honorific, title, tuple(words), suffix)

    @property
    def given(self) -> str:
        """The given name, if this is a person and the name shows one."""
        if len(self.words) > 1:
            return self.words[0]
        alone = (
            self.words
            and not self.lone_surname
            and (self.words[0] in lexicon.GIVEN_NAMES or self.words[0] in lexicon.FULL_NAMES)
        )
        return self.words[0] if alone and self.honorific not in ("mr", "mrs", "ms", "dr") else ""

    @property
    def surname(self) -> str:
        """The family name, if this is a person and the name shows one."""
        return self.words[-1] if len(self.words) > bool(self.given) else ""

    @property
    def generation(self) -> str:
        """The suffix, if it tells namesakes apart as in "Henry VIII" and "John Smith Jr."."""
        return _get_generation(self.suffix)

    @property
    def shape(self) -> str:
        """Which parts it has."""
        size = "full name" if len(self.words) > 1 else "given name" if self.given else "one name"
        return f"titled {size}" if self.honorific or self.title else size


def _get_generation(word: str) -> str:
    return word if ROMAN_NUMERAL.fullmatch(word.upper()) else _GENERATIONS.get(word, "")


def _is_description(words: Sequence[str]) -> bool:
    ordinary = (len(word) >= 6 or lexicon.is_common(word) for word in words)
    return all(ordinary) and not any(word in lexicon.GIVEN_NAMES or len(word) < 3 for word in words)


def has_digit(word: str) -> bool:
    """Return True for a number or an identifier such as "b4"."""
    return any(map(str.isdigit, word))


def compare_words(a: Sequence[str], b: Sequence[str]) -> str:
    """How the words of two names are related, or "" if they are not.

    >>> compare_words(["bill", "hale"], ["william", "hale"])
    'variant words'
    """
    short, long = sorted([tuple(a), tuple(b)], key=len)
    if not short:
        return ""
    if "".join(short) == "".join(long):
        return "same words"
    if long[-len(short) :] == short:
        return "one ends the other"
    if long[: len(short)] == short:
        return "one begins the other"
    if set(short) <= set(long):
        return "one is within the other"
    if all(any(are_variants(word, other) for other in long) for word in short):
        return "variant words" if len(short) > 1 or len(long) == 1 else "variant of one word"
    if short[-1] == long[-1]:
        return "only the ends match"
    if short[0] == long[0]:
        return "only the beginnings match"
    return "some words match" if set(short) & set(long) else ""


def are_variants(a: str, b: str) -> bool:
    """Return True for equal words, an initial, a nickname, a short form or a misspelling."""
    short, long = sorted([a, b], key=len)
    if short.isdigit() or long.isdigit() or (_get_generation(a) and _get_generation(b)):
        return short == long
    if long.startswith(short) and len(short) != 2:
        return True
    return (a, b) in lexicon.NICKNAMES or (b, a) in lexicon.NICKNAMES or ratio(a, b) >= 82


@lru_cache(maxsize=2**15)
def list_acronyms(tokens: tuple[str, ...]) -> frozenset[str]:
    """The acronyms that a name of several words might have.

    >>> sorted(list_acronyms(("the", "Department", "of", "Energy")))
    ['DE', 'DOE']
    """
    words = [token for token in tokens if token[0].isalpha() and token.lower() != "the"]
    capitalized = [word for word in words if word[0].isupper()]
    short = [
        word for word in capitalized if lexicon.normalize_word(word) not in lexicon.LEGAL_SUFFIXES
    ]
    forms = {"".join(word[0] for word in row).upper() for row in (words, capitalized, short)}
    forms.add("".join(filter(str.isupper, "".join(word for word in words if not word.isupper()))))
    return frozenset(form for form in forms if len(form) > 1)
