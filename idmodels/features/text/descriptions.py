"""Features of a name with a description or a pronoun: titles, type cues and paraphrases."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from idmodels._arrays import are_members
from idmodels.features.matrix_builder import (
    FeatureMatrixBuilder,
    Labels,
    build_incidence_matrix,
    combine_labels,
    have_different_labels,
    have_same_label,
    rank_antecedents,
)
from idmodels.features.text import lexicon
from idmodels.features.text.mention_table import Index, MentionTable
from idmodels.features.text.name_pairs import get_acronym
from idmodels.features.text.profiles import Profile
from idmodels.features.text.referents import is_full_name


def describe_type(profile: Profile) -> str:
    """Return a pronoun's class, or else a label such as "person name" or "place noun"."""
    if profile.is_pronoun:
        return profile.form
    return f"{profile.type or 'unknown'} {'name' if profile.form == 'name' else 'noun'}"


def add_description_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add the features of pairs that agree, or disagree only as a club and "they" do."""
    _add_title_features(table, i, j, categories, builder)
    types = Labels.from_strings(map(describe_type, table.profiles))
    for name, other in [(i, j), (j, i)]:
        untyped = table.is_name[name] & (table.type.codes[name] < 0) & ~table.is_name[other]
        rows = np.flatnonzero(untyped & (j - i < 30))
        _add_type_features(table, name[rows], types[other[rows]], builder.select_rows(rows))
    rows = np.flatnonzero(~table.is_pronoun[j] & ~have_same_label(table.head, i, j) & (j - i < 40))
    _add_paraphrase_features(table, i[rows], j[rows], types, builder.select_rows(rows))


def _add_title_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add whether a noun phrase's head describes the other mention anywhere in the text."""
    guess, head = table.referent.codes, table.head.codes
    number = {word: code for code, word in enumerate(table.head.names)}
    described = {
        (guess[k], number.get(word, -1))
        for k, word in _iterate_descriptions(table)
        if guess[k] >= 0
    }
    codes = [referent * (table.n + 1) + word + 1 for referent, word in described]
    has_title = np.isin(guess, [w for w, _ in described])
    is_assigned = np.isin(head, [w for _, w in described])
    nominal = table.kind.is_in("nominal")
    for noun, other in [(j, i), (i, j)]:
        rows = np.flatnonzero(
            nominal[noun] & (is_assigned[noun] | table.is_job[noun] & has_title[other])
        )
        a, b = noun[rows], other[rows]
        cases = {
            "called so somewhere": are_members(guess[b] * (table.n + 1) + head[a] + 1, codes),
            "someone else is called so": is_assigned[a],
        }
        comparison = Labels.from_cases(cases, "called something else")
        builder.select_rows(rows).add(comparison, table.form[a], table.kind[b])
        builder.select_rows(rows).add(comparison, categories[rows], table.style)


def _iterate_descriptions(table: MentionTable) -> Iterator[tuple[int, str]]:
    """Each name with the nouns that the text applies to it: titles, appositions, predicates."""
    clauses, words = table.clauses, table.text.words
    appositive, predicate = clauses.joined.is_in("appositive"), clauses.function.is_in("predicate")
    for k, (mention, profile) in enumerate(zip(table.doc.mentions, table.profiles, strict=True)):
        if profile.form == "name":
            for word in words[max(mention.start - 1, 0) : mention.head]:
                noun = lexicon.ABBREVIATIONS.get(word, word)
                if lexicon.CLASS_TYPES.get(lexicon.get_noun_class(noun)) == "person":
                    yield k, noun
        other = clauses.host[k] if appositive[k] else clauses.subject[k] if predicate[k] else -1
        for name, noun_phrase in [(k, other), (other, k)] if other >= 0 else []:
            if table.is_name[name] and table.profiles[noun_phrase].noun_class:
                yield name, table.profiles[noun_phrase].head


def _add_type_features(
    table: MentionTable, names: Index, types: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add orthographic and contextual cues to the type of `names` that are in no word list."""
    if not len(names):
        return
    guess = table.referent.codes.tolist()
    cues: dict[int, set[str]] = defaultdict(set)
    for k in np.flatnonzero(table.is_name).tolist():
        cues[guess[k]].update(_iterate_type_cues(table, k))
    cases, back = np.unique(
        np.array([table.referent.codes[names], types.codes]), axis=1, return_inverse=True
    )
    labels, matrix = build_incidence_matrix(
        [[f"{types.names[m]} with a name {cue}" for cue in cues[g]] for g, m in cases.T.tolist()]
    )
    builder.add_matrix(labels, matrix[back.ravel()])


def _iterate_type_cues(table: MentionTable, k: int) -> Iterator[str]:
    profile, mention, text = table.profiles[k], table.doc.mentions[k], table.text
    words, before = profile.name.words or ("-",), text.words[text.get_previous_index(mention)]
    yield f"of {min(len(words), 4)} words"
    yield "like a full name" if is_full_name(profile) else f"ending in '{words[-1][-1]}'"
    if len(words) > 1:
        yield f"whose first word ends in '{words[0][-1]}'"
    if any(map(lexicon.is_common, words)):
        yield "of common words" if all(map(lexicon.is_common, words)) else "with a common word"
    if get_acronym(profile):
        yield "in capitals"
    if "the" in (text.words[mention.start], before):
        yield "after 'the'"
    if before in ("in", "at", "from", "to", "by", "with", "of", "on", "`", '"', "“"):
        yield f"after '{before}'"
    following = text.words[text.get_next_index(mention) + (text.words[mention.end] == ",")]
    if following in ("who", "which", "where"):
        yield f"before '{following}'"
    if table.is_subject[k]:
        yield "as a subject"
    for later in range(k + 1, min(k + 4, table.n)):
        if table.clauses.subject[later] == k or table.clauses.outer_subject[later] == k:
            form = table.profiles[later].form
            if form in ("he", "she", "it", "they"):
                yield f"that is subject to '{form}'"


def _add_paraphrase_features(
    table: MentionTable, i: Index, j: Index, types: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add the features of a later noun phrase with another head, such as "the chipmaker"."""
    pair, form = combine_labels(types[j], types[i]), table.form[j]
    builder.add(pair, form, table.style)
    synonym = Labels.from_strings(lexicon.SYNONYMS.get(p.head, "") for p in table.profiles)
    builder.add("heads are near synonyms", form, where=have_same_label(synonym, i, j))
    opens = table.is_subject[j] & table.name_form.is_in("new full name")[j]
    named = opens & (table.sentence[j] - table.sentence[i] < 3) & ~table.is_name[i]
    builder.add("a new name follows", types[i], table.form[i], table.style, where=named)
    rows = np.flatnonzero(table.form.is_in("definite", "demonstrative")[j] & ~table.is_pronoun[i])
    i, j, pair, builder = i[rows], j[rows], pair[rows], builder.select_rows(rows)
    builder.add(pair, table.prominence[i])
    builder.add(pair, "earlier is", table.clauses.function[i])
    is_compatible = have_same_label(table.type, i, j) | table.is_name[i] & (table.type.codes[i] < 0)
    back = Labels.from_ranges(
        rank_antecedents(i, j, is_compatible), [1, 2, 3, 5], "{} back among those that fit"
    )
    builder.add(types[j], table.kind[i], back, table.style, where=is_compatible)
    listed = Labels.from_strings((p.head if p.noun_class else "" for p in table.profiles), "'{}'")
    builder.add(listed[j], "after", types[i], where=is_compatible & (back.codes < 2))
    classes = Labels.from_strings(p.noun_class for p in table.profiles)
    builder.add(
        "same class", classes[j], table.kind[i], table.style, where=have_same_label(classes, i, j)
    )
    builder.add("other class", pair, where=have_different_labels(classes, i, j))
