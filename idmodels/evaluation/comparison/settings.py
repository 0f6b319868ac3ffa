"""What a comparison varies or holds fixed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from idmodels.inference import ENGINES
from idmodels.models import System

Pair = tuple[int, int]


@dataclass(frozen=True)
class Settings:
    """What a comparison varies or holds fixed.

    Attributes
    ----------
    models
        Fitted models, or names such as "model1" and "hybrid" for the pretrained ones.
    weights
        "own", or "shared" to give the models the same pair weights and evidence.
    method
        One engine for all the models. Default: each its own.
    seed
        That of the engines.
    together, apart
        Pairs of mentions to pin.
    without
        Templates or attributes to drop from the graphs that have them.
    agreement
        Model 2's strength of agreement.
    feature_weights, pair_weights, shift
        Set the weight of a named feature or of a pair, or add to the weight of every pair.
    feature_shifts, pair_shifts
        Add to each model's own weight of a named feature, or of a pair.
    encoder
        Of the models given by name, take those that have them at their weights for the encoder.
    options
        For each method, arguments for `idm.infer`.
    quick
        For interactive use: short runs of the engines, and of the sampler for probabilities.

    Examples
    --------
    >>> import idmodels as idm
    >>> idm.compare(idm.puzzle("bonus"), together=[(0, 1)]).settings.weights
    'own'
    """

    models: Sequence[System | str] = ("model1", "model2", "model3")
    weights: str = "own"
    method: str | None = None
    seed: int = 0
    together: Sequence[Pair] = ()
    apart: Sequence[Pair] = ()
    without: Sequence[str] = ()
    agreement: float | None = None
    feature_weights: Mapping[str, float] = field(default_factory=dict)
    pair_weights: Mapping[Pair, float] = field(default_factory=dict)
    shift: float = 0.0
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    quick: bool = False
    feature_shifts: Mapping[str, float] = field(default_factory=dict)
    pair_shifts: Mapping[Pair, float] = field(default_factory=dict)
    encoder: bool = False

    def check_values(self, n: int) -> None:
        """Refuse what no comparison of `n` mentions could follow."""
        if self.weights not in ("own", "shared"):
            raise ValueError(f'weights must be "own" or "shared", not {self.weights!r}')
        for method in {self.method, *self.options} - {None, *ENGINES}:
            raise ValueError(f"unknown method {method!r}; choose from {list(ENGINES)}")
        if not self.models:
            raise ValueError("there must be at least one model to compare")
        for pair in (*self.together, *self.apart, *self.pair_weights, *self.pair_shifts):
            ends = np.asarray(pair)
            if (
                ends.shape != (2,)
                or ends.dtype.kind not in "iu"
                or not 0 <= min(ends) < max(ends) < n
            ):
                raise ValueError(f"a pair is two different mentions below {n}, not {pair!r}")

    def describe_changes(self, format_mention: Callable[[int], str]) -> list[str]:
        """Return a phrase for each way in which the graphs differ from the models' own."""

        def format_pair(pair: Pair) -> str:
            return " and ".join(map(format_mention, sorted(pair)))

        phrases = ["with the encoder"] * self.encoder
        phrases += [f"without {', '.join(self.without)}"] * bool(self.without)
        phrases += [] if self.agreement is None else [f"agreement of strength {self.agreement:g}"]
        phrases += [f"{self.shift:+g} added to every pair"] * bool(self.shift)
        phrases += [f"“{name}” weighs {w:+g}" for name, w in self.feature_weights.items()]
        phrases += [f"{w:+g} added to “{name}”" for name, w in self.feature_shifts.items()]
        phrases += [f"{format_pair(pair)} weigh {w:+g}" for pair, w in self.pair_weights.items()]
        phrases += [f"{w:+g} added to {format_pair(pair)}" for pair, w in self.pair_shifts.items()]
        phrases += [f"{format_pair(pair)} pinned together" for pair in self.together]
        return phrases + [f"{format_pair(pair)} pinned apart" for pair in self.apart]
