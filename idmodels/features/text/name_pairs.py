"""Features of two names that have something in common."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from idmodels.features.text import lexicon
from idmodels.features.text.names import Name, are_variants, compare_words, has_digit
from idmodels.features.text.profiles import Profile

_CONTAINS = ("one ends the other", "one begins the other", "one is within the other")


class NameIndex:
    """All the names of a document, to tell how ambiguous a short one is."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self.counts = Counter(profile.name.words for profile in profiles)
        self.people = {p.name.words for p in profiles if p.type in ("person", "")}
        self.bearers: dict[str, set[tuple[str, str]]] = defaultdict(set)  # given names and genders
        for p in profiles:
            if p.type == "person" and p.name.given and p.name.surname:
                self.bearers[p.name.surname].add((p.name.given, p.gender))
        self._with_word: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for words in self.counts:
            for word in words:
                self._with_word[word].append(words)

    def find_longer_names(self, words: tuple[str, ...]) -> list[tuple[str, ...]]:
        """The other names that hold all these words."""
        return [other for other in self._with_word[words[0]] if set(words) < set(other)]

    def find_longer_person_names(self, profile: Profile) -> list[str]:
        """The names, perhaps of people, that this one could be short for."""
        longer = self.find_longer_names(profile.name.words) if profile.name.words else []
        return [" ".join(words) for words in longer if words in self.people and len(words) < 4]


def get_acronym(profile: Profile) -> str:
    """The mention's one word, if it is all capitals."""
    return _find_acronym(profile.written)


@lru_cache(maxsize=2**15)
def _find_acronym(written: tuple[str, ...]) -> str:
    words = [word.replace(".", "") for word in written if word.lower() not in ("the", "'s")]
    return words[-1] if 0 < len(words) < 3 and len(words[-1]) > 1 and words[-1].isupper() else ""


def compare_names(a: Profile, b: Profile, index: NameIndex) -> Iterator[str]:
    """The features of an earlier name `a` and a later name `b`."""
    x, y = a.name, b.name
    country = lexicon.COUNTRIES.get(" ".join(x.words))
    if country and country == lexicon.COUNTRIES.get(" ".join(y.words)) and x.words != y.words:
        adjective = any(
            p.head.endswith(("an", "ish", "ese", "i", "ch")) for p in (a, b) if p.head != country
        )
        yield "country and its adjective" if adjective else "same country"
        return
    if x.title == b.head or y.title == a.head:
        yield "title of the other"
    relation = compare_words(x.words, y.words)
    if not relation:
        return
    short, long = sorted([a, b], key=lambda profile: len(profile.name.words))
    details = [f"longer is {long.type or 'unknown'}", *_compare_contexts(a, b)]
    if relation != "same words":
        details += [
            "longer first" if long is a else "shorter first",
            *_describe_shortening(short, long),
        ]
    if relation in _CONTAINS:
        details += _describe_ambiguity(short.name.words, long.name.words, index)
    if "person" in (a.type, b.type):
        details += [" and ".join(sorted([x.shape, y.shape]))] if x.shape != y.shape else []
        yield from _compare_name_parts(x, y)
    if x.words[-1] == y.words[-1] and x.words[-1] in index.bearers:
        yield from _compare_family_names(a, b, index.bearers[x.words[-1]])
    yield relation
    yield from (f"{relation}, {detail}" for detail in details)
    yield from (
        f"{'same words' if relation == 'same words' else 'similar'} and {d}" for d in details
    )


def _compare_contexts(a: Profile, b: Profile) -> Iterator[str]:
    """Yield the features of the words in `a` and `b` that are not part of the names."""
    rest = [set(p.content) - {*p.name.words, p.head, p.name.honorific} for p in (a, b)]
    if rest[0] != rest[1]:
        nested = rest[0] < rest[1] or rest[1] < rest[0]
        yield "one has more words around it" if nested else "different words around them"
    numbers = [{w for w in p.content if has_digit(w) or w == p.name.generation} for p in (a, b)]
    if any(numbers):
        differ = "different numbers" if all(numbers) else "only one has a number"
        yield "same numbers" if numbers[0] == numbers[1] else differ
    if (rest[0] ^ rest[1]) & lexicon.PARTS_OF_PLACES:
        yield "one is a part of the place"
    if any(p.written[0].lower() in lexicon.DETERMINERS - {"the", "this", "that"} for p in (a, b)):
        yield "one is indefinite"
    if a.number != b.number:
        yield "singular and plural"
    if a.listed != b.listed:
        yield "only one is a list"
    if a.head == b.head:
        yield "same head"
    if a.noun_class == "month" or b.noun_class == "month":
        yield "a date"
    if sum("@" in p.head or "/" in p.head for p in (a, b)) == 1:
        yield "only one is an address"


def _describe_shortening(short: Profile, long: Profile) -> Iterator[str]:
    """Yield the features of the words that `short` keeps and omits from `long`."""
    article = "the" if short.written[0].lower() == "the" else "bare"
    known = lexicon.CLASS_TYPES.get(short.noun_class, "unknown")
    yield f"shorter is {article} {known} of {min(len(short.name.words), 2)} words"
    yield f"shorter is {article} and {_describe_rarity(short.name.words)}"
    if short.head not in long.core or long.head not in short.core:
        yield "a head is left out"
    omitted = [word for word in long.name.words if word not in short.name.words]
    for word in omitted:
        if word in lexicon.NOUN_CLASSES:
            yield f"leaves out a word for {lexicon.NOUN_CLASSES[word]}"
        elif word in lexicon.PLACE_CLASSES:
            yield "leaves out a place"
    yield f"leaves out {min(len(omitted), 3)} words"
    kept_rarity, omitted_rarity = _describe_rarity(short.name.words), _describe_rarity(omitted)
    yield f"keeps {kept_rarity} words and leaves out {omitted_rarity} ones"
    if long.noun_class == "" and long.written[0].lower() != "the" and len(long.name.words) < 4:
        yield "longer looks like a person"


def _describe_rarity(words: Sequence[str]) -> str:
    return "common" if all(map(lexicon.is_common, words)) else "rare"


def _describe_ambiguity(
    short: tuple[str, ...], long: tuple[str, ...], index: NameIndex
) -> Iterator[str]:
    alternatives = [
        other
        for other in index.find_longer_names(short)
        if compare_words(other, long) not in _CONTAINS
    ]
    if len(alternatives) <= 1:
        yield "no other name fits"
    elif index.counts[long] >= max(index.counts[other] for other in alternatives):
        yield "the commonest name that fits"
    if index.counts[short] > 3:
        yield "shorter is frequent"


def _compare_family_names(a: Profile, b: Profile, bearers: set[tuple[str, str]]) -> Iterator[str]:
    """Yield the features of one surname, whose given names and genders are `bearers`."""
    if a.name.given and b.name.given:
        if not are_variants(a.name.given, b.name.given):
            yield "one surname with two given names"
        return
    gender = a.gender or b.gender
    if a.gender and b.gender and a.gender != b.gender:
        yield "one surname with two genders"
    elif len({given for given, _ in bearers}) == 1:
        yield "surname has one bearer"
    elif a.gender and b.gender and sum(own == gender for _, own in bearers) == 1:
        yield "surname has one bearer of this gender"
    else:
        forms = "one is full" if a.name.given or b.name.given else "both short"
        yield f"surname has several bearers, {forms}"


def _compare_name_parts(x: Name, y: Name) -> Iterator[str]:
    for part in ("honorific", "title", "suffix", "given", "surname"):
        one, other = getattr(x, part), getattr(y, part)
        if one and other:
            same = one == other or (part in ("given", "surname") and are_variants(one, other))
            yield f"{'same' if same else 'different'} {part.replace('given', 'given name')}"
    if (x.given, y.given) in lexicon.NICKNAMES or (y.given, x.given) in lexicon.NICKNAMES:
        yield "nickname"
    if len({lexicon.MARITAL_STATUS.get(name.honorific) for name in (x, y)} - {None}) == 2:
        yield "different marital status"
    if (x.honorific == "mrs") != (y.honorific == "mrs"):
        yield "only one is Mrs"
