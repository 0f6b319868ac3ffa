"""The inputs of a table: its rows are the mentions, and its columns the attributes."""

from importlib import import_module
from typing import Any

from idmodels.features import AttributeCues, PairFeatures
from idmodels.models.inputs.base import Inputs


def import_record_features() -> Any:
    """Return the module of record features, which loads pandas."""
    return import_module("idmodels.features.records.extract")


class RecordInputs(Inputs):
    """The `Inputs` of a table."""

    kind, unit, threshold_name = "table", "rows", "threshold for tables"
    needs_labels = False
    default_learner = "pairwise"  # a table's conditionals are too easy to constrain the weights

    @property
    def size(self) -> int:
        return len(self.document.table)  # type: ignore[arg-type]

    @property
    def pair_features(self) -> PairFeatures:
        arguments = self.document, self.features, self.record_features
        return self._get_cached(
            self.record_features,
            lambda: import_record_features().extract_record_features(*arguments),
        )

    def compute_cues(self) -> list[AttributeCues]:
        return import_record_features().extract_record_cues(self.document, self.record_features)
