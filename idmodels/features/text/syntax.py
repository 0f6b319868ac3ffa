"""A mention's grammatical role: from the parse, or else from the adjacent words."""

from idmodels.corpus import Document, Mention
from idmodels.features.text import lexicon

_ROLE_OF_RELATION = {
    "nsubj": "subject",
    "obj": "object",
    "iobj": "object",
    "obl": "oblique",
    "nmod": "oblique",
    "compound": "modifier",
    "amod": "modifier",
    "vocative": "vocative",
    "appos": "appositive",
}
_SUBJECT_PRONOUNS = frozenset(["i", "we", "he", "she", "they", "thou"])
_QUOTES = frozenset(['"', "'", "“", "”", "‘", "``", "''"])
_PAUSES = frozenset([",", ".", "!", "?", ";", ":", "--", "—", "", *_QUOTES])
_AUXILIARIES = frozenset(["do", "did", "does", "have", "will", "would", "can", "could", "n't"])
_GREETINGS = frozenset(["oh", "o", "ah", "dear", "why", "well", "yes", "no"])


class Text:
    """The plain words and the tags of a document, with "" beyond either end."""

    def __init__(self, doc: Document) -> None:
        self.tokens, self.parse = doc.tokens, doc.parse
        self.words = [lexicon.normalize_word(token.text) for token in doc.tokens] + [""] * 4
        self.tags = [*doc.tags] + [""] * 4

    def get_previous_index(self, mention: Mention) -> int:
        """The position of the word before the mention in its sentence, or -1."""
        k = mention.start - 1
        k -= self.words[k] == "_"
        return k if k >= 0 and self.tokens[k].sentence == mention.sentence else -1

    def get_next_index(self, mention: Mention) -> int:
        """The position of the word after the mention."""
        return mention.end + (self.words[mention.end] == "_")

    def is_verb(self, k: int) -> bool:
        """Return True if the token at index `k` is a verb."""
        return self.tags[k].startswith(("VB", "MD")) or self.words[k] in lexicon.SPEECH_VERBS


def find_role(mention: Mention, text: Text) -> str:
    """The grammatical role: "subject", "object", "oblique", "possessor", "vocative" and so on."""
    before, after = text.get_previous_index(mention), text.get_next_index(mention)
    if "'s" in (text.words[after], text.words[mention.end - 1]) or _is_possessive(mention, text):
        return "possessor"
    _, parents, relations = text.parse
    for k in mention.positions:
        known = _ROLE_OF_RELATION.get(relations[k].split(":")[0])
        if known and not mention.start <= parents[k] < mention.end:
            return known
    return _infer_role(mention, before, after, text)


def _is_possessive(mention: Mention, text: Text) -> bool:
    word, following = text.words[mention.head], text.tags[text.get_next_index(mention)]
    if word == "her":
        return following.startswith(("NN", "JJ", "VBG", "CD"))
    return len(mention.words) == 1 and text.tags[mention.head] == "PRP$"


def _infer_role(mention: Mention, before: int, after: int, text: Text) -> str:
    previous, following = text.words[before], text.words[after]
    if text.words[mention.head] in _SUBJECT_PRONOUNS:
        return "subject"
    if previous in _AUXILIARIES and text.is_verb(after):
        return "subject"  # Do you know?
    if previous in lexicon.SPEECH_VERBS and text.words[before - 1] in _PAUSES:
        return "subject"  # "Come in," said Holmes.
    if previous in lexicon.PREPOSITIONS:
        return "oblique"
    if text.is_verb(after + text.tags[after].startswith("RB")) and not text.is_verb(before):
        return "subject"
    if _follows_copula(before, text):
        return "predicate"
    if text.is_verb(before):
        return "object"
    if (previous in _PAUSES or previous in _GREETINGS) and following in _PAUSES:
        return "set off"
    if text.tags[after].startswith("NN"):
        return "modifier"
    return "subject" if previous in ("", ";") or previous in lexicon.LINK_WORDS else "other"


def _follows_copula(before: int, text: Text) -> bool:
    return text.words[before - text.tags[before].startswith("RB")] in lexicon.COPULAS


def describe_connector(left: Mention, right: Mention, text: Text) -> str:
    """The few words that join two neighbouring mentions, such as "A , B" or "A is B"."""
    if left.sentence != right.sentence or not 0 <= right.start - left.end <= 4:
        return ""
    connector = [_get_word_class(k, text) for k in range(left.end, right.start)]
    if connector == ["verb", "preposition", "verb"]:
        return "A verb B"  # declined to answer
    if "copula" in connector or "named" in connector:
        return "A is B" if "named" not in connector else "A named B"
    connector = [word for word in connector if word]
    return " ".join(["A", *connector, "B"]) if len(connector) <= 2 else ""


def describe_dependency(earlier: Mention, later: Mention) -> str:
    """Return the dependency relation between `earlier` and `later`, or ""."""
    _, parents, relations = earlier.document.parse
    a, b = _find_root(earlier), _find_root(later)
    if parents[b] == a:
        return f"later is {relations[b]} of earlier"
    if parents[a] == b:
        return f"earlier is {relations[a]} of later"
    shared = parents[a] >= 0 and parents[a] == parents[b]
    return f"{relations[a]} and {relations[b]} of one word" if shared else ""


def _find_root(mention: Mention) -> int:
    """Return the index of the mention's root: for a person's name, its first word."""
    _, parents, relations = mention.document.parse
    flat = relations[mention.head].startswith("flat") and parents[mention.head] >= 0
    return parents[mention.head] if flat else mention.head


def _get_word_class(k: int, text: Text) -> str:
    word = text.words[k]
    if word in lexicon.COPULAS and not text.is_verb(k + 1) and text.tags[k + 1] not in ("IN", "TO"):
        return "copula"
    if word in lexicon.NAMING_VERBS:
        return "named"
    if word in lexicon.SPEECH_VERBS:
        return "says"
    if text.is_verb(k):
        return "verb"
    if word in _QUOTES or word == "_" or text.tags[k].startswith("RB"):
        return ""
    if word in ("and", "or", "as", "of", "that", ",", "(", ":", "--"):
        return word
    if word in lexicon.PREPOSITIONS:
        return "preposition"
    return "link" if word in lexicon.LINK_WORDS else "word"
