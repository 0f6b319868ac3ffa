"""The head word of a mention, and its kind: proper, nominal or pronoun."""

from collections.abc import Mapping, Sequence

from idmodels.corpus.name_suffixes import is_generation
from idmodels.corpus.tagger import PRONOUNS, PROPER_TAGS, load_lexicon
from idmodels.corpus.tokens import Parse, Token, create_word_set

CASE_WINDOW = 1_000  # tokens on each side that are searched for a word in lower case
DEMONSTRATIVES = create_word_set("this that these those")
INDEFINITES = create_word_set("""
    anybody anyone anything everybody everyone everything nobody none nothing somebody someone
    something
""")
NAME_PARTICLES = create_word_set("de del della der den di da du van von bin ibn al el la le")
_NOUN_TAGS = ("NN", "NNS", "PRP", *PROPER_TAGS)
_BOUNDARIES = create_word_set("IN TO WDT WP WP$ WRB ( -LRB-")


def find_head(span: Sequence[int], tokens: Sequence[Token], parse: Parse) -> int:
    """Return the index of the head among the tokens `span`: in a person's name, the last word."""
    head = find_head_by_parse(span, {i: tokens[i].text for i in span}, parse)
    return _find_head_by_tags(span, tokens, parse.tags) if head is None else head


def find_head_by_parse(span: Sequence[int], words: Mapping[int, str], parse: Parse) -> int | None:
    """The one word whose parent is outside the span, or the end of the name that it starts."""
    tags, parents, relations = parse
    inside = set(span)
    roots = [i for i in span if parents[i] not in inside and relations[i] != "punct"]
    if len(roots) != 1:
        return None
    has_punctuation = any(relations[i] == "punct" and tags[i] != "HYPH" for i in span)
    name = [roots[0]]
    for i in span:  # "botanist Peter Lane", but not "the botanist, Peter Lane"
        continues = relations[i].startswith("flat") or (
            relations[i] == "appos" and not has_punctuation
        )
        if continues and parents[i] in name:
            name.append(i)
    proper = [i for i in name if tags[i] in PROPER_TAGS and not _is_name_suffix(words[i])]
    return proper[-1] if proper else roots[0]


def _is_name_suffix(word: str) -> bool:
    return is_generation(word) or word == "Esq."


def _find_head_by_tags(span: Sequence[int], tokens: Sequence[Token], tags: Sequence[str]) -> int:
    """The last noun before the first preposition, comma or clause; failing that, the last word."""
    noun = last = None
    for i in span:
        tag, word = tags[i], tokens[i].text
        following = tags[i + 1] if i < span[-1] else ""
        if word in NAME_PARTICLES or word == "&" or "HYPH" in (tag, following):
            continue
        if tag == "POS" and following:
            noun = None  # the owner is not the head
        elif tag in _NOUN_TAGS and (noun is None or not _is_name_suffix(word)):
            if last is not None and tag == "PRP":
                break
            noun = i
        elif (last is not None and tag in _BOUNDARIES) or (
            noun is not None and _is_phrase_end(tag, following, tags[noun] in PROPER_TAGS)
        ):
            break
        if word[-1].isalnum() and tag != "POS":
            last = i
    return next(i for i in (noun, last, span[-1]) if i is not None)


def _is_phrase_end(tag: str, following: str, after_name: bool) -> bool:
    if tag.startswith(("JJ", "VBN", "VBG")) and following in ("NN", "NNS"):
        return tag == "VBG" and not after_name  # "the London daily paper"
    return tag.startswith(("V", "JJ", "RB")) or tag in ("MD", "DT", "PRP$", "CC", ",", ":")


def find_kind(span: Sequence[int], head: int, tokens: Sequence[Token], tags: Sequence[str]) -> str:
    """Return "proper", "nominal" or "pronoun" for the mention over `span` with this `head`."""
    token, tag = tokens[head], tags[head]
    word = token.text.lower()
    is_function_word = word in PRONOUNS or word in DEMONSTRATIVES
    is_lone_word = token.tag is None and len(span) == 1 and not is_function_word
    if is_lone_word and (word in INDEFINITES or _is_capitalized_by_position(head, tokens, tag)):
        return "nominal"
    if tag in PROPER_TAGS:
        return "proper"
    if tag in ("PRP", "WP") and token.text.isupper() and tags[span[0]] == "DT":
        return "proper"  # a pronoun takes no article: "the US", "the WHO"
    if tag in ("PRP", "PRP$") or (len(span) == 1 and is_function_word):
        return "pronoun"
    if is_lone_word and _is_lone_name(token.text):
        return "proper"
    return "nominal"


def _is_capitalized_by_position(index: int, tokens: Sequence[Token], tag: str) -> bool:
    """Return True for a noun that opens a sentence, and is in lower case nearby: "Insulin"."""
    word = tokens[index].text
    is_first = index == 0 or tokens[index - 1].sentence != tokens[index].sentence
    is_noun = tag == "NN" or (tag == "NNP" and word not in load_lexicon())
    if not (is_first and is_noun and word.istitle()):
        return False
    nearby = tokens[max(index - CASE_WINDOW, 0) : index + CASE_WINDOW]
    return word.lower() in {token.text for token in nearby}


def _is_lone_name(word: str) -> bool:
    """Return True if a one-word mention such as "Rose" is a name, regardless of its tag."""
    usual = load_lexicon().get(word.lower(), "NNS" if word.endswith("ers") else "NN")
    if word[0].isupper():
        return load_lexicon().get(word) == "NNP" or usual in ("NN", "JJ", "VB", "VBD", "MD")
    return False
