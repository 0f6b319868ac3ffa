"""From a text to the features of its candidate pairs."""

from collections.abc import Sequence
from typing import Any

from idmodels.features.matrix_builder import FeatureMatrixBuilder
from idmodels.features.pairs import PairFeatures
from idmodels.features.selection import Features, finish_pair_features, split_features
from idmodels.features.text.attention import add_encoder_features
from idmodels.features.text.candidates import list_candidate_pairs
from idmodels.features.text.discourse import add_discourse_features
from idmodels.features.text.encoder import DEFAULT_ENCODER
from idmodels.features.text.mention_table import MentionTable
from idmodels.features.text.paper import add_paper_features
from idmodels.features.text.wording import add_wording_features


def compute_text_features(
    table: MentionTable, features: Features, extra_pairs: Any = None
) -> PairFeatures:
    """Return the `features` of the candidate pairs, and of the two rows of `extra_pairs`."""
    sets, functions = split_features(features)
    first, second = list_candidate_pairs(table, extra_pairs)
    builder = FeatureMatrixBuilder(len(first))
    builder.add("bias")
    if "paper" in sets:
        add_paper_features(table.doc, first, second, builder)
    if "rich" in sets:
        add_wording_features(table, first, second, builder)
        add_discourse_features(table, first, second, builder)
    if (encoder := get_encoder_name(sets)) is not None:
        add_encoder_features(table, first, second, builder, encoder)
    return finish_pair_features(table.doc, first, second, builder, functions)


def get_encoder_name(sets: Sequence[str]) -> str | None:
    """Return the model name or directory that the feature `sets` specify, or None.

    >>> get_encoder_name(["rich", "encoder"]), get_encoder_name(["encoder:models/bert"])
    ('FacebookAI/roberta-base', 'models/bert')
    """
    names = {
        name.partition(":")[2] or DEFAULT_ENCODER for name in sets if name.startswith("encoder")
    }
    if len(names) > 1:
        raise ValueError(f"a model can have one encoder, not both {' and '.join(sorted(names))}")
    return next(iter(names), None)
