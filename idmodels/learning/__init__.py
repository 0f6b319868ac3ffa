"""Weights from labelled graphs, by any of the engines."""

from idmodels.learning.examples import Example, Vocabulary
from idmodels.learning.learners import LEARNERS, LOCAL_LEARNERS, learn, learn_antecedents
from idmodels.learning.likelihood import compute_gradient, log_likelihood

__all__ = [
    "LEARNERS", "LOCAL_LEARNERS", "Example", "Vocabulary", "compute_gradient", "learn",
    "learn_antecedents", "log_likelihood",
]  # fmt: skip
