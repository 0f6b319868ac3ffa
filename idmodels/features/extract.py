"""The features of a document of either kind, for inspection. Models read them through `Inputs`."""

from importlib import import_module

from idmodels.corpus import Document
from idmodels.features.cues import AttributeCues
from idmodels.features.pairs import PairFeatures
from idmodels.features.selection import Features
from idmodels.features.text.attributes import compute_text_cues
from idmodels.features.text.extract import compute_text_features
from idmodels.features.text.mention_table import get_mention_table


def pair_features(doc: Document, features: Features = "rich") -> PairFeatures:
    """The features of each candidate pair of mentions.

    Parameters
    ----------
    doc
        A text, or a table. For a table either named set means the features of records.
    features
        "paper" for Figure 1 of McCallum and Wellner, "rich" for the default set, "encoder" for
        a pretrained transformer's (or "encoder:NAME", with a model's name or directory), a function
        of two mentions (the earlier first) that returns a number, or a list of these.
        A function's name is its feature's name. There is always a "bias".

    Returns
    -------
    PairFeatures
        A sparse matrix of candidate pairs by named features.

    Examples
    --------
    >>> from idmodels import Document
    >>> from idmodels.features import pair_features
    >>> doc = Document.from_markup("[Mr. Powell] spoke, and [Powell] left.")
    >>> def same_sentence(a, b):
    ...     return a.sentence == b.sentence
    >>> list(pair_features(doc, ["paper", same_sentence]).explain(0, 1))
    ['bias', 'normalized substring', 'un-normalized substring', 'head identical', 'same_sentence']
    """
    if doc.table is None:
        return compute_text_features(get_mention_table(doc), features)
    return import_module("idmodels.features.records.extract").extract_record_features(doc, features)


def attribute_cues(doc: Document) -> list[AttributeCues]:
    """The cues for each attribute: in text gender, number, type, names and title; else fields.

    >>> gender = attribute_cues(Document.from_markup("[Mr. Powell] saw [her]."))[0]
    >>> [gender.values[v] for v in gender.value]
    ['male', 'female']
    """
    if doc.table is not None:
        return import_module("idmodels.features.records.extract").extract_record_cues(doc)
    return compute_text_cues(doc)
