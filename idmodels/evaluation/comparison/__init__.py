"""Several systems on one document, and the cause of each disagreement."""

from idmodels.evaluation.comparison.answers import Answer
from idmodels.evaluation.comparison.disagreements import Disagreement
from idmodels.evaluation.comparison.settings import Settings
from idmodels.evaluation.comparison.side_by_side import Comparison, compare

__all__ = ["Answer", "Comparison", "Disagreement", "Settings", "compare"]
