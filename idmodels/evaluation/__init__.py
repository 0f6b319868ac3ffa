"""Comparing systems: on one document, and over a corpus."""

from idmodels.evaluation.comparison import Comparison, compare
from idmodels.evaluation.folds import CrossValidation, cross_validate
from idmodels.evaluation.replication import replicate
from idmodels.evaluation.replication_table import Replication
from idmodels.evaluation.significance import Interval, paired_bootstrap
from idmodels.evaluation.simulation_check import CalibrationCheck, check_calibration

__all__ = [
    "CalibrationCheck", "Comparison", "CrossValidation", "Interval", "Replication",
    "check_calibration", "compare", "cross_validate", "paired_bootstrap", "replicate",
]  # fmt: skip
