"""Random choices that follow a script, so that a move written in Python can be enumerated."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from idmodels.inference.mcmc.random import Script

MAX_CHOICES = 128  # in one step, of which a Python move may make half


class ScriptedGenerator:
    """Stands in for numpy's Generator, following the chain's script."""

    def __init__(self, script: Script) -> None:
        self._script = script

    def choose_index(self, weights: Sequence[float]) -> int:
        """Return the index that the script chooses, among those with positive `weights`."""
        choices, option_counts, cursor = *self._script[:2], self._script.cursor[0]
        options = [k for k, weight in enumerate(weights) if weight > 0]
        if not options or cursor.position >= MAX_CHOICES // 2:
            raise ValueError("a move must make a bounded number of choices, each with an option")
        chosen, option_counts[cursor.position] = options[choices[cursor.position]], len(options)
        cursor.position += 1
        cursor.probability *= weights[chosen] / sum(weights)
        return chosen

    def integers(self, low: int, high: int | None = None, size: int | None = None) -> Any:
        return self.choice(range(low) if high is None else range(low, high), size)

    def choice(self, a: Any, size: int | None = None, replace: bool = True, p: Any = None) -> Any:
        items = range(a) if isinstance(a, int | np.integer) else a
        weights, chosen = [1.0] * len(items) if p is None else list(p), []
        for _ in range(1 if size is None else size):
            chosen.append(self.choose_index(weights))
            weights[chosen[-1]] *= replace
        return items[chosen[0]] if size is None else np.array([items[k] for k in chosen])

    def permutation(self, x: Any) -> Any:
        return self.choice(x, int(x) if isinstance(x, int | np.integer) else len(x), replace=False)

    def shuffle(self, x: Any) -> None:
        x[:] = [x[k] for k in self.permutation(len(x))]

    def random(self, size: int | None = None) -> Any:
        return _Uniform(self) if size is None else np.array([_Uniform(self) for _ in range(size)])

    def __getattr__(self, name: str) -> Any:
        raise ValueError(f"check_move cannot enumerate rng.{name}; use integers, choice or random")


class _Uniform:
    """A uniform number that is settled only as far as it has been compared."""

    def __init__(self, generator: ScriptedGenerator) -> None:
        self._generator, self._low, self._high = generator, 0.0, 1.0

    def __lt__(self, p: float) -> bool:
        p = min(max(p, self._low), self._high)
        below = self._generator.choose_index([p - self._low, self._high - p]) == 0
        self._low, self._high = (self._low, p) if below else (p, self._high)
        return below

    def __gt__(self, p: float) -> bool:
        return not self < p

    __le__, __ge__ = __lt__, __gt__
