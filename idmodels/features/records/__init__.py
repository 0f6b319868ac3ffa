"""Features of the rows of a table, and cues for their fields."""

from idmodels.features.records.extract import table_canopies, table_linkage

__all__ = ["table_canopies", "table_linkage"]
