"""The word lists in ``words/``, as sets and look-up tables."""

import tomllib
import unicodedata
from importlib.resources import files
from typing import Any

from idmodels.corpus import tagger


def _load_lists(name: str) -> dict[str, Any]:
    path = files("idmodels.features.text") / "words" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _split_words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


def _invert_lists(lists: dict[str, str]) -> dict[str, str]:
    return {word: key for key, text in lists.items() for word in _split_words(text)}


_names, _nouns, _places, _grammar = map(_load_lists, ["names", "nouns", "places", "grammar"])

GIVEN_NAMES = _invert_lists(_names["given"])
HONORIFICS = _invert_lists(_names["honorifics"])
MARITAL_STATUS = _invert_lists(_names["marital"])
NICKNAMES = frozenset(
    (name, short) for name, text in _names["nicknames"].items() for short in _split_words(text)
)
FULL_NAMES = {short: [a for a, b in NICKNAMES if b == short] for _, short in NICKNAMES}
PARTICLES = _split_words(_names["parts"]["particle"])
NAME_SUFFIXES = _split_words(_names["parts"]["suffix"])
LEGAL_SUFFIXES = _split_words(_names["parts"]["legal"])

# A noun in two classes belongs to the first.
NOUN_CLASSES = {word: key for key in reversed(_nouns) for word in _invert_lists(_nouns[key])}
NOUN_GENDERS = {
    word: gender
    for lists in _nouns.values()
    for word, gender in _invert_lists(lists).items()
    if gender != "either"
}
_ENDINGS = {
    "maker": "organization",
    **dict.fromkeys(["ologist", "grapher", "ician", "keeper", "smith", "woman", "sman"], "job"),
    "year-old": "human",
}
CLASS_TYPES = _invert_lists(
    {
        "person": "job kin human",
        "organization": "group organization",
        "place": "dwelling room building way settlement region land water",
        "other": "animal instrument artwork device illness vehicle event work month time",
    }
)

COUNTRIES = _invert_lists(_places["countries"]) | {
    name.replace("_", " "): name for name in _places["countries"]
}
PLACE_CLASSES = dict.fromkeys(_split_words(_places["cities"]), "settlement") | dict.fromkeys(
    [*_split_words(_places["states"]), *COUNTRIES], "region"
)

FIRMS = _split_words(_names["firms"]["known"])
PARTS_OF_PLACES = _split_words(_places["parts"])

ABBREVIATIONS = _invert_lists(_names["abbreviations"])
SYNONYMS = {word: line for line in _grammar["synonyms"].splitlines() for word in line.split()}
CONTRASTS = {word: line for line in _grammar["contrasts"].splitlines() for word in line.split()}
ADDITIVE_WORDS = _split_words(_grammar["additive"])
GENERAL_NOUNS = _split_words(_grammar["general"])
HEADING_WORDS = _split_words(_grammar["heading"])
SPEECH_VERBS = _split_words(_grammar["speech"])
COPULAS = _split_words(_grammar["copula"])
NAMING_VERBS = _split_words(_grammar["naming"])
DETERMINERS = _split_words(_grammar["determiner"])
PREPOSITIONS = _split_words(_grammar["preposition"])
LINK_WORDS = _split_words(_grammar["link"])
PLURAL_WORDS = _split_words(_grammar["plural"])
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | LINK_WORDS | {"'s"}
PRONOUN_CLASSES: dict[str, dict[str, Any]] = _grammar["pronouns"]
PRONOUNS = _invert_lists({key: entry["words"] for key, entry in PRONOUN_CLASSES.items()})


def normalize_word(word: str) -> str:
    """Return `word` as the lists spell it: lower case, with no accents or full stops.

    >>> normalize_word("Señor"), normalize_word("U.S."), normalize_word(".")
    ('senor', 'us', '.')
    """
    letters = word
    if not word.isascii():
        parts = unicodedata.normalize("NFKD", word.replace("’", "'"))
        letters = "".join(part for part in parts if not unicodedata.combining(part))
    return letters.lower().replace(".", "").strip() or word


def is_common(word: str) -> bool:
    """Return True if `word` is also a common word, as "rice" is and "powell" is not."""
    return not tagger.load_lexicon().get(word, "NNP").startswith("NNP")


def get_noun_class(noun: str) -> str:
    """The class of a listed noun, or of a compound that ends in one.

    >>> get_noun_class("chipmaker"), get_noun_class("co-founder"), get_noun_class("x")
    ('organization', 'job', '')
    """
    if known := NOUN_CLASSES.get(noun) or NOUN_CLASSES.get(noun.rpartition("-")[2]):
        return known
    return next((kind for end, kind in _ENDINGS.items() if noun[2:].endswith(end)), "")


def singularize_noun(noun: str) -> str:
    """Return the singular of a listed `noun`. Any other word is returned unchanged.

    >>> singularize_noun("ladies"), singularize_noun("policemen"), singularize_noun("jones")
    ('lady', 'policeman', 'jones')
    """
    endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("ves", "fe")]
    for ending, replacement in [*endings, ("ren", "")]:
        if (
            noun.endswith(ending)
            and (stem := noun.removesuffix(ending) + replacement) in NOUN_CLASSES
        ):
            return stem
    return noun
