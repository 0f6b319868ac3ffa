"""Features that compare the words of two names or noun phrases."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from idmodels._arrays import are_members
from idmodels.corpus import Mention
from idmodels.features.matrix_builder import (
    FeatureMatrixBuilder,
    Labels,
    build_incidence_matrix,
    have_different_labels,
)
from idmodels.features.text import lexicon
from idmodels.features.text.mention_table import Index, MentionTable
from idmodels.features.text.name_pairs import NameIndex, compare_names, get_acronym
from idmodels.features.text.names import has_digit, list_acronyms
from idmodels.features.text.paper import match_strings
from idmodels.features.text.profiles import Profile
from idmodels.features.text.syntax import Text, describe_connector, describe_dependency

_ALIAS_CONNECTORS = (
    "A ( B", "A named B", "A is B", "A , B", "A or B", "A and B",
    "later is appos of earlier", "earlier is nsubj of later", "later is conj of earlier",
)  # fmt: skip
_IDENTITY_CONNECTORS = ("A ( B", "A named B", "A is B", "A or B")
TWO_NAMES = "two different full names"
# The prefixes of the pair features that count against a link at any distance.
OBJECTIONS = (
    "male and female", "person and thing", "number clash", "type clash", "nested",
    "two different full names", "names, different", "names, one surname with two",
    "other is the subject of its clause", "other is the mention it depends on",
    "other is its possessor", "I and you", "same head, different names inside",
    "same head, different modifiers", "different speakers",
)  # fmt: skip


def add_wording_features(
    table: MentionTable, first: Index, second: Index, builder: FeatureMatrixBuilder
) -> None:
    """Compare in detail the pairs that have anything in common. For the rest these are all 0."""
    index = NameIndex(table.profiles)
    _add_alias_features(table, index, first, second, builder)
    _add_coarguments(table, first, second, builder)
    rows = np.flatnonzero(
        compute_overlap(
            build_incidence_matrix([*map(list_blocking_keys, table.profiles)])[1], first, second
        )
    )
    i, j, builder = first[rows], second[rows], builder.select_rows(rows)
    names = table.is_name[i] & table.is_name[j]
    for name, found in match_strings(table.doc, i[names], j[names]).items():
        builder.select_rows(names).add("names", name, where=found)
    mixed = table.is_name[i] | table.is_name[j]
    kinds = Labels.from_cases({"names": names, "name and nominal": mixed}, "nominals")
    builder.add(kinds, "TF-IDF cosine", value=compute_overlap(_compute_tf_idf(table), i, j))
    context = Labels.from_strings(
        _describe_context(mention, table.text) for mention in table.doc.mentions
    )
    equal = Labels.from_cases(
        {"same head": table.head.codes[i] == table.head.codes[j]}, "other head"
    )
    for k in (i, j):
        builder.add("names", equal, context[k], where=names)

    # Each pair of distinct wordings is compared once.
    wording = Labels.from_strings(
        f"{p.form} {p.type} {p.number} {p.head} {p.written} {p.content} {sorted(p.capitalized)}"
        for p in table.profiles
    ).codes
    _, one, back = np.unique(
        wording[i] * table.n + wording[j], return_index=True, return_inverse=True
    )
    pairs = [(table.profiles[a], table.profiles[b]) for a, b in zip(i[one], j[one], strict=True)]
    labels, matrix = build_incidence_matrix([_compare_profiles(a, b, index) for a, b in pairs])
    builder.add_matrix(labels, matrix[back])


def _describe_context(mention: Mention, text: Text) -> str:
    """Return a label if the context suggests that the name is part of another name."""
    following = text.words[mention.start + 1 : mention.end + 3]
    if any(word.isdigit() and len(word) == 4 for word in following) or "et" in following:
        return "one is near a year"
    if text.tags[mention.end].startswith("NNP") and text.words[mention.end - 1] != "'s":
        return "one begins a longer name"
    return (
        "one ends a longer name"
        if text.tags[text.get_previous_index(mention)].startswith("NNP")
        else ""
    )


def list_blocking_keys(profile: Profile) -> list[str]:
    """Return the keys, one of which two mentions must share to be compared word by word."""
    words = profile.name.words
    found = [word[:5] for word in profile.core] + [word[:3] for word in words]
    found += [full[:3] for word in words for full in lexicon.FULL_NAMES.get(word, ())]
    found += [lexicon.COUNTRIES.get(" ".join(words), ""), get_acronym(profile)]
    found += list_acronyms(profile.written)
    return [key for key in found if key]


def compute_overlap(vectors: Any, first: Index, second: Index) -> NDArray[np.float32]:
    """The dot product of two rows of a sparse matrix, for each pair."""
    return vectors[first].multiply(vectors[second]).sum(axis=1)


def _compute_tf_idf(table: MentionTable) -> Any:
    """Unit vectors of words. A word is rare if few of the document's distinct phrases have it."""
    phrases = Labels.from_strings(" ".join(profile.content) or "-" for profile in table.profiles)
    _, has = build_incidence_matrix([phrase.split() for phrase in phrases.names])
    vectors = has * np.log(1 + 20 / has.sum(axis=0))
    lengths = np.sqrt((vectors * vectors).sum(axis=1))
    return (vectors / lengths[:, None]).tocsr()[phrases.codes]


def _add_alias_features(
    table: MentionTable, index: NameIndex, i: Index, j: Index, builder: FeatureMatrixBuilder
) -> None:
    """Add the features of two spellings that a construction elsewhere in the text joins."""
    wording = Labels.from_strings(" ".join(p.name.words or p.core) for p in table.profiles)
    differ = wording.codes[i] != wording.codes[j]
    _, within = build_incidence_matrix(
        [index.find_longer_person_names(profile) for profile in table.profiles]
    )
    is_one_word = np.array([len(profile.name.words) == 1 for profile in table.profiles], dtype=bool)
    rows = differ & is_one_word[i] & is_one_word[j]
    builder.select_rows(rows).add(
        "names, two parts of one full name", where=compute_overlap(within, i[rows], j[rows]) > 0
    )

    code = partial(_encode_pairs, wording)
    mentions, codes = table.doc.mentions, code(i, j)
    joined: dict[str, list[int]] = {connector: [] for connector in _ALIAS_CONNECTORS}
    for a, mention in enumerate(mentions):
        for other in mentions[a + 1 : a + 8]:
            if other.sentence != mention.sentence:
                break
            for connector in (
                describe_connector(mention, other, table.text),
                describe_dependency(mention, other),
            ):
                if connector in joined and code(a, other.index) >= 0:
                    joined[connector].append(code(a, other.index))
    rows = np.flatnonzero(are_members(codes, [*chain(*joined.values())]))
    names = Labels.from_cases({"names": table.is_name[i] & table.is_name[j]}, "phrases")[rows]
    is_equated = np.zeros(len(i), dtype=bool)
    for connector, found in joined.items():
        is_found = are_members(codes[rows], found)
        builder.select_rows(rows).add(
            names, f"somewhere {connector}", where=differ[rows] & is_found
        )
        is_equated[rows] |= is_found & (connector in _IDENTITY_CONNECTORS)
    builder.add(TWO_NAMES, where=have_different_labels(table.full_name, i, j) & ~is_equated)


def _encode_pairs(labels: Labels, i: Any, j: Any) -> Any:
    """Return one number for the two labels of each pair, in either order; -1 if one is missing."""
    a, b = labels.codes[i], labels.codes[j]
    low, high = np.minimum(a, b), np.maximum(a, b)
    return np.where(low < 0, -1, low * len(labels.codes) + high)


def _add_coarguments(
    table: MentionTable, i: Index, j: Index, builder: FeatureMatrixBuilder
) -> None:
    """Two names that are the subject and the object of one clause are two people everywhere."""
    spelling = Labels.from_strings(
        " ".join([p.name.honorific, *p.name.words]).strip() for p in table.profiles
    )
    subject, encode_pairs = table.clauses.subject, partial(_encode_pairs, spelling)
    is_object = table.clauses.function.is_in("object", "oblique", "agent")
    objects = np.flatnonzero(is_object & (subject >= 0))
    objects = objects[have_different_labels(spelling, objects, subject[objects])]
    rows = np.flatnonzero(have_different_labels(spelling, i, j))
    is_found = are_members(encode_pairs(i[rows], j[rows]), encode_pairs(objects, subject[objects]))
    builder.select_rows(rows).add(
        "names, different arguments of a clause somewhere", where=is_found
    )


def _compare_profiles(a: Profile, b: Profile, index: NameIndex) -> list[str]:
    found = []
    for short, long in [(a, b), (b, a)]:
        if get_acronym(short) in list_acronyms(long.written):
            found += [
                f"initials spell the other, {long.form}, {'first' if short is a else 'second'}",
                "initials spell the other",
                f"initials spell the other, {min(len(get_acronym(short)), 3)} letters",
            ]
    if a.name.words and b.name.words:
        if a.head == b.head and _have_different_names(a, b):
            found.append("names, same head, different names inside")
        return found + [f"names, {label}" for label in compare_names(a, b, index)]
    return found + _compare_phrases(a, b)


def _compare_phrases(a: Profile, b: Profile) -> list[str]:
    kinds = f"{b.form} after {'name' if a.form == 'name' else 'nominal'}"
    if a.head != b.head:
        if a.name.title == b.head or b.name.title == a.head:
            return [f"{kinds}, title of the other"]
        if a.head in b.core or b.head in a.core:
            return [f"{kinds}, head is a word of the other"]
        return ["heads begin alike"] if a.head[:5] == b.head[:5] else []
    if a.number != b.number:
        return ["same head, singular and plural"]
    words = _describe_containment(a, b)
    found = [
        words,
        f"{words}, {kinds}",
        f"{b.form} after {a.form}, {b.number}",
        f"class {b.noun_class or 'unknown'}, {b.number}",
    ]
    if _have_different_names(a, b):
        found.append("different names inside")
        found += ["different names inside, after the head"] * (a.core == b.core)
    found += _compare_modifiers(a, b)
    if words == "same words" and len(b.content) > 1:
        found.append("same several words")
    if " ".join(a.written).lower() == " ".join(b.written).lower():
        found.append(f"same up to the head, {b.form}")
    return [f"same head, {label}" for label in found]


def _compare_modifiers(a: Profile, b: Profile) -> Iterator[str]:
    """Yield the signs that two phrases with one head are told apart by the words before it."""
    earlier, later = {*a.core} - {*b.content, a.head}, {*b.core} - {*a.content, b.head}
    if earlier and later:
        yield from ("different modifiers", f"different modifiers, {b.form}")
        scales = [
            {lexicon.CONTRASTS.get(word) for word in own} - {None} for own in (earlier, later)
        ]
        if scales[0] & scales[1]:
            yield "different modifiers on one scale"
        if earlier & a.capitalized and later & b.capitalized:
            yield "different modifiers that are names"
        if all(any(map(has_digit, own)) for own in (earlier, later)):
            yield "different modifiers that are numbers"
    before, after = ({word.lower() for word in p.written} & lexicon.ADDITIVE_WORDS for p in (a, b))
    if after - before:
        yield "different modifiers such as 'other'"


def _have_different_names(a: Profile, b: Profile) -> bool:
    """Return True for phrases such as "the mayor of Leeds" and "the mayor of York"."""
    return bool(a.capitalized - {*b.content} and b.capitalized - {*a.content})


def _describe_containment(a: Profile, b: Profile) -> str:
    earlier, later = set(a.content), set(b.content)
    if earlier == later:
        return "same words"
    if earlier < later or later < earlier:
        return "fewer words" if later < earlier else "more words"
    return "same core" if a.core == b.core else "conflicting words"
