"""The x of P(y | x): what a model reads of a document. Each kind of document has one class."""

from typing import Any

from idmodels.corpus import Document
from idmodels.models.inputs.base import Inputs
from idmodels.models.inputs.puzzle import PuzzleData, PuzzleInputs
from idmodels.models.inputs.records import RecordInputs
from idmodels.models.inputs.text import ANTECEDENT, OBJECTION, TextInputs

__all__ = ["ANTECEDENT", "OBJECTION", "Inputs", "PuzzleData", "Source", "create_inputs"]

Source = Document | PuzzleData


def create_inputs(source: Source, **options: Any) -> Inputs:
    """Return the `Inputs` of a text, a table or a puzzle. `options` are the fields of `Inputs`."""
    if isinstance(source, PuzzleData):
        return PuzzleInputs(source.document, puzzle=source, **options)
    if not isinstance(source, Document):
        raise ValueError(
            f"expected a Document, not {type(source).__name__}; make one with "
            "Document.from_text, from_markup or from_table, or take idm.read(path)[0]"
        )
    return (TextInputs if source.table is None else RecordInputs)(source, **options)
