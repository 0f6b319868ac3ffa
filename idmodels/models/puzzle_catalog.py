"""Small puzzles with fixed, round weights. They are listed in ``puzzles.toml``."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from idmodels._display import Showable
from idmodels.corpus import Document
from idmodels.graph import FactorGraph
from idmodels.graph.variables import Floats
from idmodels.models.inputs import PuzzleData
from idmodels.models.model1 import Model1
from idmodels.models.model2 import Model2
from idmodels.models.model3 import Model3


class Puzzle(PuzzleData, Showable):
    """A short text with weights of its own. `puzzle` returns one.

    Examples
    --------
    >>> from idmodels import puzzle
    >>> puzzle("powell").graph(3)
    <FactorGraph: 3 variables; hits of pair: 3, transitivity: 1>
    """

    @property
    def w(self) -> Floats:
        """The pair weights."""
        return self.weights.copy()

    def graph(self, model: int) -> FactorGraph:
        """Return the puzzle's factor graph under one model.

        Parameters
        ----------
        model
            1, 2 or 3.

        Returns
        -------
        FactorGraph
            At the puzzle's weights.

        Examples
        --------
        >>> from idmodels import puzzle
        >>> puzzle("powell").graph(3).counts()
        {'pair': 3, 'transitivity': 1}
        """
        if model not in (1, 2, 3):
            raise ValueError(f"model must be 1, 2 or 3, not {model!r}")
        return (Model1, Model2, Model3)[model - 1]().graph(self)

    def __repr__(self) -> str:
        return f"Puzzle {self.name!r}: {self.document.to_markup()}\n{self.point}"


def _create_puzzle(name: str, entry: Mapping[str, Any]) -> Puzzle:
    document, values = Document.from_markup(entry["markup"], name), entry.get("values", {})
    w = np.zeros((len(document.mentions),) * 2)
    for i, j, weight in entry["pairs"]:
        w[i, j] = w[j, i] = weight
    compatibility = {(a, b): table for a, b, table in entry.get("compatibility", ())}
    sizes = {attribute: len(values[attribute]) for attribute in entry.get("uniform_priors", ())}
    priors = {attribute: np.full(size, -np.log(size)) for attribute, size in sizes.items()}
    evidence = entry.get("evidence", {})
    return Puzzle(name, entry["point"], document, w, evidence, values, compatibility, priors)


@cache
def puzzles() -> tuple[Puzzle, ...]:
    """Return all the puzzles.

    Returns
    -------
    tuple of Puzzle
        In the order of the course.

    Examples
    --------
    >>> from idmodels import puzzles
    >>> [p.name for p in puzzles()]
    ['powell', 'pronoun', 'surname', 'title', 'three-ways', 'bonus', 'chain', 'two-modes']
    """
    text = (files("idmodels.models") / "puzzles.toml").read_text(encoding="utf-8")
    return tuple(_create_puzzle(*item) for item in tomllib.loads(text).items())


def puzzle(name: str = "powell") -> Puzzle:
    """Return a short text with weights of its own, which shows one effect.

    Parameters
    ----------
    name
        The name of one of `puzzles`.

    Returns
    -------
    Puzzle
        `compare` and `lab` take it as they take a document.

    Examples
    --------
    >>> from idmodels import puzzle
    >>> puzzle("powell").graph(3).n
    3
    """
    for found in puzzles():
        if found.name == name:
            return found
    raise ValueError(f"there is no puzzle {name!r}; choose from {[p.name for p in puzzles()]}")
