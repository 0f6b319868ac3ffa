"""The hybrid model's choices: each pronoun or common noun phrase picks an antecedent."""

import numpy as np
from scipy import sparse

from idmodels.corpus import Document
from idmodels.features.matrix_builder import FeatureMatrixBuilder, Labels
from idmodels.features.pairs import PairFeatures
from idmodels.features.selection import Features, split_features
from idmodels.features.text import lexicon
from idmodels.features.text.attention import add_vector_features
from idmodels.features.text.descriptions import describe_type
from idmodels.features.text.extract import compute_text_features, get_encoder_name
from idmodels.features.text.mention_table import Index, MentionTable, get_mention_table
from idmodels.graph.antecedents import NEW, Choices


def compute_antecedent_choices(
    doc: Document,
    features: Features = "rich",
    written: bool = False,
    names: bool = False,
    pairs: PairFeatures | None = None,
) -> Choices:
    """The options of each mention that is not proper, with their features.

    A mention can pick any mention whose entity is settled by then, or `NEW`. Names are settled
    first, then the narration from left to right, then direct speech, so that in
    ``"I agree," she said`` the "I" can pick "she". With `written`, the options are those of
    Rennie's equation 3: the earlier mentions and no others. With `names`, each name chooses too,
    among the earlier names. Pass the document's `pairs` if you have them already.

    >>> doc = Document.from_markup("When [she] came, [Ann] sat.")
    >>> [compute_antecedent_choices(doc, written=w).antecedent.tolist() for w in (False, True)]
    [[-1, 1], []]
    """
    table, sets = get_mention_table(doc), split_features(features)[0]
    pairs = compute_text_features(table, features) if pairs is None else pairs
    pass_index = np.zeros(table.n, int) if written else np.where(table.is_name, 0, 1 + table.quoted)
    forward = pass_index[pairs.first] <= pass_index[pairs.second]
    new_rows = np.arange(0 if written else table.n, dtype=np.int32)
    mention = np.concatenate([np.where(forward, pairs.second, pairs.first), new_rows])
    antecedent = np.concatenate([np.where(forward, pairs.first, pairs.second), new_rows * 0 + NEW])
    rows = np.lexsort((antecedent, mention, pass_index[mention]))
    rows = rows if names else rows[~table.is_name[mention[rows]]]
    mention, antecedent = mention[rows], antecedent[rows]

    builder, new = FeatureMatrixBuilder(len(rows)), antecedent == NEW
    builder.add("no antecedent", where=new)
    follows = antecedent > mention
    builder.add("antecedent follows", where=follows)
    if (encoder := get_encoder_name(sets)) is not None:
        add_vector_features(table, mention[new], builder.select_rows(new), encoder)
    if "rich" in sets:
        _add_novelty_features(table, mention[new], builder.select_rows(new))
        i, j = mention[follows], antecedent[follows]
        distance = Labels.from_ranges(
            table.sentence[j] - table.sentence[i], [0, 1, 2, 5], "{} sentences on"
        )
        builder.select_rows(follows).add(
            table.category[i], "antecedent follows", table.category[j], distance
        )
    labels, own_matrix = builder.finish()
    empty_rows = np.pad(pairs.matrix.indptr, (0, len(new_rows)), "edge")
    shape = len(pairs) + len(new_rows), len(pairs.names) + len(labels)
    padded = sparse.csr_array((pairs.matrix.data, pairs.matrix.indices, empty_rows), shape)
    own_matrix.resize(len(rows), shape[1])
    own_matrix.indices += len(pairs.names)
    matrix = padded[rows] + own_matrix  # `sparse.hstack` would hold one more copy
    return Choices(mention, antecedent, (*pairs.names, *labels), matrix, pairs.is_pruned)


def _add_novelty_features(table: MentionTable, i: Index, builder: FeatureMatrixBuilder) -> None:
    """Add the features of the option `NEW` for the mentions `i`."""
    text, profiles, mentions = table.text, table.profiles, table.doc.mentions

    def describe_word(k: int) -> str:
        is_closed_class = (
            text.words[k] in lexicon.FUNCTION_WORDS or text.words[k] in lexicon.COPULAS
        )
        return f"'{text.words[k]}'" if is_closed_class else text.tags[k] or "nothing"

    first_of_head = np.zeros(table.n, dtype=bool)
    first_of_head[np.unique(table.head.codes, return_index=True)[1]] = True
    with_form = [
        table.role,
        table.number,
        table.part,
        Labels.from_strings(p.noun_class or "unlisted head" for p in profiles),
        Labels.from_ranges(table.end - table.start, [1, 2, 3, 4, 7], "{} words"),
        Labels.from_ranges(np.arange(table.n), [0, 2, 5, 15, 40], "mention {}"),
        Labels.from_cases({"nested": table.parent >= 0}),
        Labels.from_cases({"first with its head": first_of_head}),
    ]
    with_category = [
        table.clauses.function,
        table.clauses.joined,
        Labels.from_cases({"no earlier guess fits": table.referent.codes < 0}),
        Labels.from_strings(
            (p.head if p.noun_class or not p.core else "" for p in profiles), "head '{}'"
        ),
        Labels.from_strings(
            (describe_word(text.get_previous_index(m)) for m in mentions), "after {}"
        ),
        Labels.from_strings((describe_word(text.get_next_index(m)) for m in mentions), "before {}"),
        Labels.from_strings((describe_word(m.start) for m in mentions), "opens with {}"),
        Labels.from_strings(
            (describe_word(m.head + 1) if m.head + 1 < m.end else "" for m in mentions),
            "head then {}",
        ),
        Labels.from_strings(
            (describe_word(m.head - 1) if m.head > m.start else "" for m in mentions),
            "{} then head",
        ),
    ]
    builder.add("no antecedent", table.form[i])
    builder.add("no antecedent", table.form[i], table.style)
    builder.add(
        "no antecedent",
        Labels.from_strings(map(describe_type, profiles))[i],
        table.form[i],
        table.style,
    )
    for group, columns in [(table.form, with_form), (table.category, with_category)]:
        for column in columns:
            builder.add("no antecedent", group[i], column[i])
