"""The systems: the paper's three models, the hybrid, the antecedent model, and two baselines."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from idmodels.features import Features
from idmodels.models import saving
from idmodels.models.antecedent import OPTIONAL_TEMPLATES, AntecedentModel
from idmodels.models.baselines import BestPreviousMatch, SingleLink
from idmodels.models.explanation import Explanation
from idmodels.models.hybrid import Hybrid
from idmodels.models.model import Model
from idmodels.models.model1 import Model1
from idmodels.models.model2 import Model2
from idmodels.models.model3 import Model3
from idmodels.models.puzzle_catalog import Puzzle, puzzle, puzzles
from idmodels.models.system import System

__all__ = [
    "MODELS", "AntecedentModel", "BestPreviousMatch", "Explanation", "Hybrid", "Model", "Model1",
    "Model2", "Model3", "Puzzle", "SingleLink", "System", "load", "puzzle", "puzzles",
]  # fmt: skip

MODELS: dict[str, type[System]] = {
    model.key: model
    for model in (Model1, Model2, Model3, AntecedentModel, Hybrid, SingleLink, BestPreviousMatch)
}


def load(
    path: str | Path,
    features: Features = (),
    templates: Iterable[Any] = (),
    model: type[Model] | None = None,
) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path
        The JSON file. It holds no code.
    features, templates
        The functions and templates of your own that the model had.
    model
        Its class, if that is your own.

    Returns
    -------
    Model
        A fitted model or baseline.

    Examples
    --------
    >>> import idmodels as idm
    >>> import idmodels as idm, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     idm.Hybrid.pretrained().save(f"{directory}/weights.json")
    ...     idm.load(f"{directory}/weights.json").name
    'Hybrid'
    """
    classes = MODELS | ({model.key: model} if model else {})
    return saving.load_model(path, classes, features, templates, OPTIONAL_TEMPLATES)
