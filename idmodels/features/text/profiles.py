"""The lexical properties of each mention, computed once for all its pairs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from idmodels.corpus import Document, Mention
from idmodels.corpus.name_suffixes import SUFFIX_AFTER_COMMA
from idmodels.corpus.tagger import load_lexicon
from idmodels.features.text import lexicon
from idmodels.features.text.names import Name
from idmodels.features.text.syntax import Text, find_role

_DETERMINER_FORMS = {
    "the": "definite",
    **dict.fromkeys(["a", "an", "another", "some", "one"], "indefinite"),
    **dict.fromkeys(["this", "that", "these", "those"], "demonstrative"),
}
_CLASS_PREFIXES = frozenset(
    ["mount", "mt", "lake", "river", "fort", "hurricane", "cyclone", "storm"]
)
_NAME_CONNECTORS = frozenset(["of", "for", "the", "&", "on"])
_STOP_WORDS = lexicon.FUNCTION_WORDS | set(lexicon.PRONOUNS) - {"us"}


@dataclass
class Profile:
    """One mention's words, name and attributes. An empty string means unknown."""

    form: str  # "name", a class of pronouns such as "she", or a nominal's "definite", "bare"...
    head: str  # the head word, plain and singular
    core: tuple[str, ...]  # the words, without determiners and trailing phrases
    content: tuple[str, ...]  # all the words but function words
    written: tuple[str, ...]  # the core as it is written
    name: Name
    noun_class: str
    role: str
    cues: list[tuple[str, str, str]]  # attribute, value and the kind of cue, best first
    listed: bool = False  # "Ann and Bob"
    capitalized: frozenset[str] = frozenset()  # its words, titles aside, that are parts of names
    gender: str = ""
    number: str = ""
    type: str = ""

    @property
    def is_pronoun(self) -> bool:
        """True for a pronoun, or a word such as "this" or "there" that works as one."""
        return not self.written


def create_profiles(doc: Document, text: Text) -> list[Profile]:
    """Return each mention's profile. A name inherits the attributes of its other occurrences."""
    found = [_create_profile(mention, text) for mention in doc.mentions]
    full = [p.name.words for p in found if len(p.name.words) > 1 and not p.noun_class]
    surnames, given = {words[-1:] for words in full}, {words[:1] for words in full}
    for profile in (p for p in found if p.name.words in surnames and not p.name.suffix):
        # After "Ann Hill", "Hill" is no hill. After "Ann Martin", "Martin" is no man.
        is_surname = profile.name.given and profile.name.words not in given
        if profile.noun_class or is_surname:
            profile.noun_class, profile.name = "", profile.name._replace(lone_surname=True)
            profile.cues = [c for c in profile.cues if c[0] == "number" or c[2] == "title"]
    for profile in found:
        for attribute, value, _ in reversed(profile.cues):
            setattr(profile, attribute, value)
    for attribute in ("type", "gender"):
        _propagate_attribute([profile for profile in found if profile.name.words], attribute)
    _separate_generations([profile for profile in found if profile.name.generation])
    return found


def _separate_generations(profiles: list[Profile]) -> None:
    """Make a name's generation one of its words, if the text has the name with another."""
    generations = defaultdict(set)
    for profile in profiles:
        generations[profile.name.words].add(profile.name.generation)
    for profile in profiles:
        name = profile.name
        if len(generations[name.words]) > 1:
            profile.name = name._replace(words=(*name.words, name.generation))
            profile.content += (name.generation,)


def _create_profile(mention: Mention, text: Text) -> Profile:
    word, mention_role = text.words[mention.head], find_role(mention, text)
    if mention.kind == "pronoun" or (word in ("here", "there") and len(mention.words) == 1):
        form = lexicon.PRONOUNS.get(word, "there" if word.endswith("here") else "that")
        return Profile(form, word, (), (), (), Name(), "", mention_role, _list_pronoun_cues(form))
    if mention.kind == "proper":
        name, end = _find_name(mention, text)
    else:
        name, end = Name(), mention.head + 1
        if end < mention.end and text.tags[end - 1].startswith("NN") and text.tags[end] == "CD":
            end += 1  # "room 12"
    head = _singularize_head(mention, text)
    if name.words and (
        word == name.suffix or (word == name.title and name.given in lexicon.GIVEN_NAMES)
    ):
        head = name.words[-1]
    core = tuple(
        head if w == word else w
        for w in _select_content_words(text, range(mention.start, end))
        if w != name.suffix
    )
    profile = Profile(
        form="name" if mention.kind == "proper" else _get_nominal_form(mention, text),
        head=head,
        core=core,
        content=tuple(
            w
            for w in _select_content_words(text, range(mention.start, mention.end))
            if w != name.suffix
        ),
        written=tuple(token.text for token in text.tokens[mention.start : end]),
        name=name,
        noun_class=_get_noun_class(head, name),
        role=mention_role,
        cues=[],
        listed=_is_list(mention, text),
        capitalized=frozenset(_select_content_words(text, _iterate_capitalized(mention, text))),
    )
    profile.cues = _list_noun_cues(profile, mention, text)
    return profile


def _iterate_capitalized(mention: Mention, text: Text) -> Iterator[int]:
    for k in range(mention.start, mention.end):
        opens = k == 0 or text.tokens[k - 1].sentence != mention.sentence
        named = text.tags[k].startswith("NNP") or (text.tokens[k].text[0].isupper() and not opens)
        if named and not _is_title(text.words[k]):
            yield k


def _select_content_words(text: Text, indices: Iterable[int]) -> tuple[str, ...]:
    """Return the words at `indices`, less function words. "I" and "A" stay as suffixes."""
    return tuple(
        word
        for word, tag in ((text.words[k], text.tags[k]) for k in indices)
        if word[0].isalnum()
        and (word not in _STOP_WORDS or (len(word) == 1 and tag not in ("PRP", "DT")))
    )


def _find_name(mention: Mention, text: Text) -> tuple[Name, int]:
    """The name around the head, and its end: "Bank of England", but not "Ann Lee of Leeds"."""
    start, end = mention.head, mention.head + 1
    capitals = text.tokens[start].text[0].isupper()
    while start > mention.start and text.words[start - 1] not in ("'s", "'", ",", "the"):
        if (
            capitals
            and text.tokens[start - 1].text.islower()
            and not _is_title(text.words[start - 1])
        ):
            break
        start -= 1
    head = text.words[mention.head]
    personal = head not in lexicon.NOUN_CLASSES and (end - start > 1 or not lexicon.is_common(head))
    for k in range(end, mention.end):
        if text.tokens[k].text[0].isupper() or text.words[k][0].isdigit():
            end = k + 1
        elif text.words[k] not in lexicon.PARTICLES and (
            personal or text.words[k] not in _NAME_CONNECTORS
        ):
            break
    has_comma = end + 1 < mention.end and text.words[end] == ","
    if has_comma and SUFFIX_AFTER_COMMA.fullmatch(text.tokens[end + 1].text):
        end += 2  # "Ken Griffey, Jr."
    words = [token.text for token in text.tokens[start:end]]
    if lexicon.NOUN_CLASSES.get(head) == "job":  # Secretary of State Colin Powell
        given = [
            k for k in range(mention.head + 3, end - 1) if text.words[k] in lexicon.GIVEN_NAMES
        ]
        words = [head, *words[given[0] - start :]] if given else words
    return Name.from_tokens(words), end


def _is_title(word: str) -> bool:
    known = word in lexicon.PARTICLES or word in lexicon.HONORIFICS
    return known or lexicon.NOUN_CLASSES.get(word) == "job"


def _is_list(mention: Mention, text: Text) -> bool:
    """Return True if the head is followed by "and", with no clause or phrase in between."""
    for k in range(mention.head + 1, mention.end):
        if text.words[k] in ("and", "&"):
            return True
        if text.words[k] in lexicon.FUNCTION_WORDS or not text.tags[k].startswith(("NN", ",")):
            break
    return False


def _singularize_head(mention: Mention, text: Text) -> str:
    word = text.words[mention.head]
    if text.tags[mention.head] != "NNS":
        return word
    listed = lexicon.singularize_noun(word)
    return listed if listed != word else word.removesuffix("s") or word


def _get_nominal_form(mention: Mention, text: Text) -> str:
    opening = text.words[mention.start]
    if opening in lexicon.PRONOUNS or "'s" in text.words[mention.start : mention.head]:
        return "possessed"
    if opening in _DETERMINER_FORMS:
        return _DETERMINER_FORMS[opening]
    counted = opening in lexicon.DETERMINERS or text.tags[mention.start] == "CD"
    return "quantified" if counted else "bare"


def _get_noun_class(head: str, name: Name) -> str:
    if name.suffix in lexicon.LEGAL_SUFFIXES:
        return "organization"
    if name.words and (name.honorific or name.title or name.words[0] in lexicon.GIVEN_NAMES):
        known = lexicon.NOUN_CLASSES.get(head, "")
        if len(name.words) == 1 or known not in (
            "organization",
            "building",
            "way",
            "work",
            "event",
        ):
            return ""  # Mr. Hill is no hill
    place = lexicon.PLACE_CLASSES.get(" ".join(name.words))
    if len(name.words) > 1 and name.words[0] in _CLASS_PREFIXES:
        head = name.words[0]
    if " ".join(name.words) in lexicon.FIRMS:
        return "organization"
    return place or (
        lexicon.NOUN_CLASSES.get(head, "") if name.words else lexicon.get_noun_class(head)
    )


def _list_pronoun_cues(form: str) -> list[tuple[str, str, str]]:
    known = lexicon.PRONOUN_CLASSES.get(form, {})
    cues = [(key, known[key], "pronoun") for key in ("gender", "number") if known.get(key)]
    if form in ("i", "you", "he", "she"):
        cues.append(("type", "person", "pronoun"))
    return [*cues, ("type", "place", "pronoun")] if form == "there" else cues


def _list_noun_cues(profile: Profile, mention: Mention, text: Text) -> list[tuple[str, str, str]]:
    name, entity_type = profile.name, lexicon.CLASS_TYPES.get(profile.noun_class, "")
    given = lexicon.GIVEN_NAMES.get(name.given, "") if not entity_type else ""
    titled = bool(name.honorific or name.title) and entity_type in ("", "person")
    honorific = lexicon.HONORIFICS.get(name.honorific, "").replace("either", "")
    speaks = _is_human_speaker(mention, text)
    located = (
        text.words[text.get_previous_index(mention)] in ("in", "near")
        and profile.role != "possessor"
    )
    plural = profile.listed or profile.head in lexicon.PLURAL_WORDS
    plural |= text.tags[mention.head] in ("NNS", "NNPS") and not _is_singular_name(profile)
    thing = entity_type not in ("", "person") and profile.noun_class != "animal"
    initials = name.words and text.tokens[mention.head].text.isupper() and len(name.words) == 1
    is_company = entity_type == "organization" or (
        len(name.words) > 1 and profile.written[0].lower() != "the"
    )
    is_number_unknown = initials or (
        name.words and is_company and plural and not profile.listed
    )  # General Motors
    number_cue = "group" if entity_type == "organization" else "noun"
    cues = [
        ("gender", titled and (honorific or lexicon.NOUN_GENDERS.get(name.title)), "title"),
        ("gender", entity_type == "person" and lexicon.NOUN_GENDERS.get(profile.head), "noun"),
        ("gender", given, "given name"),
        ("gender", thing and "neuter", "kind of thing"),
        ("number", not is_number_unknown and ("plural" if plural else "singular"), number_cue),
        ("type", titled and "person", "title"),
        ("type", entity_type, "noun"),
        ("type", entity_type in ("person", "other") and entity_type, "noun for a person or thing"),
        ("type", " ".join(name.words) in lexicon.PLACE_CLASSES and entity_type, "known name"),
        ("type", " ".join(name.words) in lexicon.FIRMS and entity_type, "known name"),
        ("type", given and "person", "given name"),
        ("type", name.words and not entity_type and speaks and "person", "context"),
        ("type", name.words and not entity_type and located and "place", "context"),
    ]  # fmt: skip
    return [(attribute, str(value), cue) for attribute, value, cue in cues if value]


def _is_singular_name(profile: Profile) -> bool:
    """Return True for a name that is singular whatever its tag: "the Bahamas", "Ramses III"."""
    name, written = profile.name, " ".join(profile.written)
    is_listed = " ".join(name.words) in lexicon.COUNTRIES or load_lexicon().get(written) == "NNP"
    return bool(name.words and (name.generation or is_listed))


def _is_human_speaker(mention: Mention, text: Text) -> bool:
    """True of "Moyo said", but not of "the UN said" or "Norvex said it"."""
    verb = text.get_next_index(mention)
    if text.words[mention.start] == "the" or {"it", "its"} & {*text.words[verb + 1 : verb + 3]}:
        return False
    return text.words[verb] in lexicon.SPEECH_VERBS - {"went", "returned", "began", "announced"}


def _propagate_attribute(named: list[Profile], attribute: str) -> None:
    """Give a bare "Powell" the `attribute` on which all "... Powell"s in `named` agree."""
    votes: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for profile in named:
        if value := getattr(profile, attribute):
            words = profile.name.words
            if attribute == "gender" and profile.name.honorific == "mrs" and len(words) > 1:
                continue  # she may bear her husband's names
            for key in {words, words[:1], words[-1:]} if profile.type == "person" else {words}:
                votes[key][value] += 1
    for profile in named:
        bare = not (profile.name.title or profile.name.honorific)
        if bare and not getattr(profile, attribute) and len(votes[profile.name.words]) == 1:
            setattr(profile, attribute, *votes[profile.name.words])
