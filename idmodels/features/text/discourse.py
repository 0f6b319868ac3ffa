"""Features of two mentions' context: distance, agreement, syntax and speech."""

import numpy as np
from numpy.typing import NDArray

from idmodels.features.matrix_builder import (
    FeatureMatrixBuilder,
    Labels,
    combine_labels,
    have_different_labels,
    have_same_label,
    rank_antecedents,
)
from idmodels.features.text import lexicon
from idmodels.features.text.binding import (
    add_binding_features,
    add_prominence_features,
    add_referent_features,
)
from idmodels.features.text.conversation import add_address_features, add_conversation_features
from idmodels.features.text.descriptions import add_description_features
from idmodels.features.text.mention_table import Index, MentionTable
from idmodels.features.text.profiles import Profile
from idmodels.features.text.singular_they import add_singular_they, is_singular_they
from idmodels.features.text.syntax import describe_connector, describe_dependency


def add_discourse_features(
    table: MentionTable, i: Index, j: Index, builder: FeatureMatrixBuilder
) -> None:
    """Add the features of pairs whose earlier mention is `i` and whose later one is `j`.

    A pair that clashes gets few others, so that no nearness or prominence makes up for it.
    """
    categories = combine_labels(table.category[j], table.category[i])
    builder.add(categories)
    builder.add(categories, table.style)
    _add_next_pronoun_features(table, i, j, builder)
    clashes = _find_clashes(table, i, j)
    for name, rows in clashes.items():
        builder.add(name, where=rows)
        builder.add(name, categories, where=rows)
    agree = ~np.any([*clashes.values()], axis=0)
    loose = _find_excused_clashes(table, i, j, clashes) & ~agree
    builder.add("only a loose clash", categories, table.style, where=loose)
    they = is_singular_they(table, i, j)
    add_singular_they(table, i[they], j[they], builder.select_rows(they))
    close = (table.sentence[i] == table.sentence[j]) & (j - i < 12)
    # Syntax can correct a noun's type, as in "Ann Taylor, the retailer", but not a pronoun's.
    has_pronoun = table.is_pronoun[i] | table.is_pronoun[j]
    is_excluded = clashes["male and female"] | (clashes["person and thing"] & has_pronoun)
    for add_features, rows in [
        (_add_agreement_features, agree),
        (_add_noun_features, agree & ~table.is_pronoun[i] & ~table.is_pronoun[j]),
        (_add_salience_features, agree & (table.is_pronoun[j] | ~table.is_name[j] & (j - i < 30))),
        (_add_syntax_features, close & ~is_excluded),
        (add_binding_features, (agree | loose) & (j - i < 60)),
        (add_prominence_features, agree | loose),
        (add_referent_features, agree),
        (add_description_features, agree | loose),
        (add_address_features, agree),
        (
            add_conversation_features,
            agree & ((table.part.codes[i] >= 0) | (table.part.codes[j] >= 0)),
        ),
    ]:
        add_features(table, i[rows], j[rows], categories[rows], builder.select_rows(rows))


def _find_clashes(table: MentionTable, i: Index, j: Index) -> dict[str, NDArray[np.bool_]]:
    """Return a mask for each kind of disagreement. Names with one head clash only in gender."""

    def match_either_order(a: NDArray[np.bool_], b: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return a[i] & b[j] | b[i] & a[j]

    person, thing = table.type.is_in("person"), table.gender.is_in("neuter")
    two_names = ~(table.is_name[i] & table.is_name[j] & have_same_label(table.head, i, j))
    return {
        "male and female": match_either_order(
            table.gender.is_in("male"), table.gender.is_in("female")
        ),
        "person and thing": two_names & match_either_order(person, thing),
        "number clash": two_names & have_different_labels(table.number, i, j),
        "type clash": two_names & have_different_labels(table.type, i, j),
    }


def _find_excused_clashes(
    table: MentionTable, i: Index, j: Index, clashes: dict[str, NDArray[np.bool_]]
) -> NDArray[np.bool_]:
    """Return True where any clash is usual for an organization: "it" or "they", or a place."""
    named = table.is_name & ~table.listed & ~table.type.is_in("person")
    is_collective = named | table.type.is_in("organization")
    is_located = table.type.is_in("organization", "place")
    excused = {
        "number clash": is_collective[i] | is_collective[j],
        "type clash": is_located[i] & is_located[j],
    }
    unexcused = [rows & ~excused.get(name, np.False_) for name, rows in clashes.items()]
    return ~np.any(unexcused, axis=0) & (j - i < 30)


def _add_next_pronoun_features(
    table: MentionTable, i: Index, j: Index, builder: FeatureMatrixBuilder
) -> None:
    """Add whether two names with one head agree by their next pronouns: "Lee said she"."""
    hinted = table.next_pronoun_gender
    rows = table.is_name[i] & table.is_name[j] & have_same_label(table.head, i, j)
    rows &= (table.gender.codes[i] < 0) | (table.gender.codes[j] < 0)
    builder.add("names, same head, next pronoun agrees", where=rows & have_same_label(hinted, i, j))
    builder.add(
        "names, same head, next pronoun disagrees", where=rows & have_different_labels(hinted, i, j)
    )


def _add_agreement_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add the features of pairs that do not clash in gender, number or type."""
    sentence_distance = table.sentence[j] - table.sentence[i]
    builder.add(
        categories,
        Labels.from_ranges(sentence_distance, [0, 1, 2, 3, 5, 9, 17], "{} sentences apart"),
    )
    builder.add(categories, "same gender", where=have_same_label(table.gender, i, j))
    is_unknown = (table.gender.codes[i] < 0) | (table.gender.codes[j] < 0)
    builder.add(
        categories,
        "same likely gender",
        where=is_unknown & have_same_label(table.likely_gender, i, j),
    )
    builder.add(
        categories, "other likely gender", where=have_different_labels(table.likely_gender, i, j)
    )
    other_head = ~have_same_label(table.head, i, j)
    builder.add(combine_labels(table.form[j], table.form[i]), "other head", where=other_head)
    described = Labels.from_strings(map(_describe_class, table.profiles))
    any_noun = ~(table.is_pronoun[i] & table.is_pronoun[j])
    builder.add(
        combine_labels(described[j], described[i]), "other head", where=other_head & any_noun
    )


def _describe_class(profile: Profile) -> str:
    if profile.is_pronoun:
        return profile.form
    category = profile.noun_class or profile.type or "unknown"
    return f"{category} {'name' if profile.form == 'name' else 'noun'}"


def _add_noun_features(
    table: MentionTable, i: Index, j: Index, _: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add the features of noun phrases with one head or class, as "violin" and "instrument"."""
    kinds = combine_labels(table.kind[j], table.kind[i])
    one_head = have_same_label(table.head, i, j)
    one_class = have_same_label(Labels.from_strings(p.noun_class for p in table.profiles), i, j)
    near = Labels.from_ranges(j - i, [1, 4, 8, 16, 32, 64], "{} mentions apart")
    builder.add(kinds, "same head", near, where=one_head)
    builder.add(kinds, "same class of noun", near, where=one_class & ~one_head)
    general = table.head.is_in(*lexicon.GENERAL_NOUNS) & table.form.is_in(
        "definite", "demonstrative"
    )
    cases = {"same class": one_class, "same type": have_same_label(table.type, i, j)}
    relation = Labels.from_cases(cases, "unknown type")
    builder.add("general noun after", table.kind[i], relation, near, where=general[j] & ~one_head)
    possessor = _label_possessors(table)
    builder.add("same head, same possessor", where=one_head & have_same_label(possessor, i, j))
    builder.add(
        "same head, other possessor", where=one_head & have_different_labels(possessor, i, j)
    )


def _label_possessors(table: MentionTable) -> Labels:
    openings = [table.text.words[start] for start in table.start]
    return Labels.from_strings(
        lexicon.PRONOUNS.get(word, word) if profile.form == "possessed" else ""
        for word, profile in zip(openings, table.profiles, strict=True)
    )


def _add_salience_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add the recency and prominence of `i` among the mentions that agree with `j`."""
    back = rank_antecedents(i, j, table.quoted[i] == table.quoted[j])
    ranks = Labels.from_ranges(back, [1, 2, 3, 4, 6, 10, 20], "agreeing mention {} back")
    builder.add(table.category[j], table.kind[i], ranks)
    near = (back < 10) & (table.sentence[j] - table.sentence[i] < 4)
    i, j, categories, builder = i[near], j[near], categories[near], builder.select_rows(near)
    where = Labels.from_ranges(
        table.sentence[j] - table.sentence[i], [0, 1, 2], "{} sentences apart"
    )
    builder.add(table.category[j], combine_labels(table.role[j], table.role[i]))
    builder.add(table.category[j], where, "earlier is", table.role[i], table.kind[i])
    words = table.start[j] - table.head_index[i]
    builder.add(
        table.category[j],
        Labels.from_ranges(words, [0, 3, 6, 10, 15, 25, 40, 70], "{} words apart"),
    )
    builder.add(table.category[j], "earlier is nested", table.role[i], where=table.parent[i] >= 0)
    opens = np.diff(table.sentence, prepend=-1) > 0
    builder.add(table.category[j], where, "earlier opens its sentence", where=opens[i])
    repeats = Labels.from_ranges(table.repeats[i], [1, 2, 4, 8], "earlier head occurs {} times")
    builder.add(categories, repeats, where=~table.is_pronoun[i])
    subject = table.role.is_in("subject")[i]
    subjects = Labels.from_ranges(
        rank_antecedents(i, j, subject), [1, 2, 3], "agreeing subject {} back"
    )
    builder.add(categories, subjects, where=subject)


def _add_syntax_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add nesting, apposition, copulas and binding, inside one sentence."""
    mentions, kinds = table.doc.mentions, combine_labels(table.kind[j], table.kind[i])
    nested = table.end[j] <= table.end[i]
    position = Labels.from_cases(
        {
            "around the same head": table.head_index[i] == table.head_index[j],
            "before the head": table.start[j] < table.head_index[i],
        },
        "after the head",
    )
    builder.add("nested", where=nested)
    builder.add("nested", position, kinds, where=nested)
    pairs = [(mentions[a], mentions[b]) for a, b in zip(i.tolist(), j.tolist(), strict=True)]
    connector = Labels.from_strings(describe_connector(a, b, table.text) for a, b in pairs)
    case = Labels.from_strings(map(_describe_case, table.profiles))
    builder.add(connector, kinds)
    builder.add(connector, "B is", case[j])
    builder.add(connector, "A is", table.role[i], "B is", table.role[j], where=~table.is_pronoun[j])
    types = Labels.from_strings(p.type or "unknown" for p in table.profiles)
    builder.add(connector, combine_labels(types[j], types[i]), where=~table.is_pronoun[j])
    subject = table.role.is_in("subject")
    subjects_so_far = np.cumsum(subject)
    last_subject = subject[i] & (subjects_so_far[j - 1] == subjects_so_far[i]) & ~nested
    builder.add("earlier is the last subject, later is", case[j], where=last_subject)
    builder.add("same sentence, later is", case[j], table.kind[i])
    link = Labels.from_strings(describe_dependency(a, b) for a, b in pairs)
    builder.add(link, kinds)
    builder.add(link, "later is", case[j])


def _describe_case(profile: Profile) -> str:
    if profile.head.endswith(("self", "selves")):
        return "reflexive"
    return f"{profile.role} pronoun" if profile.is_pronoun else profile.form
