"""Features from the parse: binding constraints, syntactic prominence and heuristic referents."""

import numpy as np

from idmodels.features.matrix_builder import (
    FeatureMatrixBuilder,
    Labels,
    combine_labels,
    have_different_labels,
    have_same_label,
    rank_antecedents,
)
from idmodels.features.text.mention_table import Index, MentionTable


def add_binding_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add whether one mention is, or repeats, a syntactic governor or subject of the other.

    In "Martin thanked him" the pronoun is not this Martin, and so not an earlier Martin either.
    """
    clauses, guess = table.clauses, table.referent
    reflexive = np.array([p.head.endswith(("self", "selves")) for p in table.profiles], dtype=bool)
    kind = Labels.from_cases(
        {"reflexive": reflexive, "pronoun": table.is_pronoun, "name": table.is_name}, "nominal"
    )
    relations = {
        "the subject of its clause": clauses.subject,
        "the subject of the clause around": clauses.outer_subject,
        "the subject of its sentence": clauses.main_subject,
        "the mention it depends on": clauses.host,
        "its possessor": table.possessor,
    }
    for side, own, other in [("later", j, i), ("earlier", i, j)]:
        for name, related in relations.items():
            is_direct = related[own] == other
            is_repeated = (related[own] >= 0) & have_same_label(guess, related[own], other)
            rows = np.flatnonzero(is_direct | is_repeated)
            a, b, part = own[rows], other[rows], builder.select_rows(rows)
            cases = {
                f"other is {name}": is_direct[rows],
                f"pronoun for {name}": table.is_pronoun[b],
            }
            relation = Labels.from_cases(cases, f"other repeats {name}")
            part.add(relation, kind[a], clauses.function[a])
            part.add(relation, side, categories[rows])
    rows = np.flatnonzero((table.sentence[i] == table.sentence[j]) & (j - i < 8))
    route = Labels.from_strings(map(clauses.describe_path, i[rows].tolist(), j[rows].tolist()))
    builder.select_rows(rows).add(route, combine_labels(kind[j[rows]], table.kind[i[rows]]))


def add_prominence_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add the antecedent's grammatical function, clause depth and frequency."""
    clauses, sentence_distance = table.clauses, table.sentence[j] - table.sentence[i]
    rows = np.flatnonzero(
        (sentence_distance < 4) & (j - i < 30) & ~(table.is_name[i] & table.is_name[j])
    )
    i, j, categories, builder = i[rows], j[rows], categories[rows], builder.select_rows(rows)
    follows = table.is_name[j]  # the name is the antecedent, though it comes second
    full, short = np.where(follows, j, i), np.where(follows, i, j)
    steps = np.minimum(sentence_distance[rows], 2)
    where = Labels(
        steps + 3 * follows,
        [f"antecedent {n} sentences {way}" for way in ("back", "on") for n in ("0", "1", "2+")],
    )
    category, function = table.category[short], clauses.function
    builder.add(category, where, function[full], clauses.depth[full])
    builder.add(category, where, function[short], "to", function[full])
    builder.add(category, "antecedent is", clauses.joined[full], table.kind[full])
    builder.add(category, "antecedent comes after", clauses.preposition[full])
    builder.add(
        category, "antecedent is in brackets", where=table.bracketed[full] & ~table.bracketed[short]
    )
    is_main_subject = table.is_subject & clauses.depth.is_in("in the main clause")
    fronted = (steps == 0) & is_main_subject[j] & ~table.is_subject[i]
    builder.add(categories, "comes before the main subject", function[i], where=fronted)
    precedes_subject = (clauses.main_subject[j] > j) & table.is_pronoun[j]
    builder.add(categories, "its main subject is still to come", where=precedes_subject)
    builder.add(category, where, table.prominence[full], table.kind[full])
    builder.add(category, where, table.name_form[full])
    builder.add(category, where, "antecedent is a list", where=table.listed[full])


def add_referent_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add whether the heuristic referents of `i` and `j` are equal."""
    guess, named = table.referent, table.has_full_name
    inferred = table.inferred_gender
    is_unknown = (table.gender.codes[i] < 0) | (table.gender.codes[j] < 0)
    builder.add(
        categories,
        "pronouns elsewhere give the same gender",
        where=is_unknown & have_same_label(inferred, i, j),
    )
    builder.add(
        categories,
        "pronouns elsewhere give another gender",
        where=have_different_labels(inferred, i, j),
    )
    comparison = Labels.from_cases(
        {
            "same first guess": have_same_label(guess, i, j),
            "first guesses are two full names": have_different_labels(guess, i, j)
            & named[i]
            & named[j],
            "first guesses differ": have_different_labels(guess, i, j) & (j - i < 30),
        }
    )
    rows = np.flatnonzero(comparison.codes >= 0)
    i = i[rows]
    j = j[rows]
    categories = categories[rows]
    comparison = comparison[rows]
    builder = builder.select_rows(rows)
    builder.add(comparison, categories, table.style)
    near = Labels.from_ranges(j - i, [1, 3, 6, 12, 30], "{} mentions apart")
    builder.add(comparison, categories, near)
    is_competitor = table.is_subject & ~table.is_pronoun & table.is_first_of_referent
    is_displaced = table.is_pronoun[j] & (rank_antecedents(i, j, is_competitor[i]) > 1)
    builder.add(comparison, categories, "a new subject comes between", where=is_displaced)
    builder.add(categories, "a new subject comes between", table.length, where=is_displaced)
    latest = table.next_of_referent[i] >= j
    builder.add(comparison, categories, "latest of its kind", where=latest)
