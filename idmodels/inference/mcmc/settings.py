"""The sampler's settings, and how often it applies each move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from idmodels.graph.variables import Floats, Ints
from idmodels.inference.mcmc.chain import PythonMove
from idmodels.inference.mcmc.jump import Jump
from idmodels.inference.mcmc.metropolis import (
    BIRTH_DEATH,
    BLOCK_GIBBS,
    MODE_JUMP,
    MOVES,
    PYTHON,
    RELINK,
    SPLIT_MERGE,
    VALUES,
    VARIABLES,
    Powers,
)
from idmodels.inference.mcmc.space import StateSpace
from idmodels.inference.options import require_integer

Move = str | PythonMove
MOVE_NAMES = ("gibbs", *MOVES)  # "gibbs" is block Gibbs on single mentions

JUMP_COST = 4  # in Gibbs steps, for each mention of a jump
MIN_JUMP_BUDGET = 100  # in Gibbs steps a sweep; a larger graph spends one for each mention
MIXTURE_SPLIT_RATE = 12  # for each sweep, as no blocks move whole entities there


@dataclass
class SamplerSettings:
    """The options of `SamplePosterior`."""

    samples: int | None = None
    chains: int = 8
    thin: int | None = None
    burn_in: int = 50
    budget: int | None = None
    moves: Sequence[Move] | None = None
    tempering: bool | None = None
    init: Ints | None = None
    omit: str | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.moves, str) or callable(self.moves):
            self.moves = [self.moves]
        require_integer(
            1, samples=self.samples, chains=self.chains, thin=self.thin, budget=self.budget
        )
        require_integer(0, burn_in=self.burn_in)
        if self.omit not in (None, "proposal", "values"):
            raise ValueError(f'omit must be "proposal" or "values", not {self.omit!r}')
        for move in self.moves or ():
            if not callable(move) and move not in MOVE_NAMES:
                raise ValueError(f"unknown move {move!r}; give a function or one of {MOVE_NAMES}")
        if self.tempering and self.python_moves:
            raise ValueError(f"tempering=True requires built-in moves, not {self.python_moves}")

    @property
    def python_moves(self) -> list[PythonMove]:
        """The functions among `moves`."""
        return [move for move in self.moves or () if callable(move)]

    @property
    def powers(self) -> Powers:
        """The powers of the Hastings ratios, with 0 for the one to `omit`."""
        return Powers(float(self.omit != "proposal"), float(self.omit != "values"))

    @property
    def is_standard(self) -> bool:
        """True if the moves are the default ones, with both Hastings ratios."""
        return self.moves is None and self.omit is None

    def uses_blocks(self, space: StateSpace) -> bool:
        """Return True if the chains move blocks of several mentions."""
        if self.moves is not None:
            return space.n > 1 and any(move in ("block-gibbs", "jump") for move in self.moves)
        if space.terms.emissions and not space.terms.w.data.any():  # split-merge is enough
            return False
        return bool(space.n > 1 and not np.diff(space.target.options.bounds).all())

    def compute_rates(
        self, space: StateSpace, block_rates: Floats, jumps: Sequence[Jump]
    ) -> dict[int, Floats]:
        """Return the updates per sweep of each move. `block_rates` are those of block Gibbs."""
        n, ones = space.n, np.ones(space.n)
        is_chooser = np.diff(space.target.options.bounds) > 0
        rates = {VALUES: ones * bool(space.group_count) / 2, VARIABLES: np.ones(len(space.free))}
        if self.moves is None:
            rare = np.array([min(n, 4 + n / 200)])
            splits = np.maximum(rare, min(n, MIXTURE_SPLIT_RATE) * space.target.is_linear)
            gibbs = np.append(block_rates[:n] * ~is_chooser, block_rates[n:])
            jump_rate = min(1, max(n, MIN_JUMP_BUDGET) / (1 + JUMP_COST * sum(map(len, jumps))))
            return rates | {
                BLOCK_GIBBS: gibbs, RELINK: 2.0 * is_chooser, BIRTH_DEATH: rare,
                SPLIT_MERGE: splits, MODE_JUMP: np.full(len(jumps), jump_rate),
            }  # fmt: skip
        named = {
            "gibbs": (BLOCK_GIBBS, ones),
            "block-gibbs": (BLOCK_GIBBS, block_rates),
            "antecedent": (RELINK, ones * is_chooser),
            "jump": (MODE_JUMP, np.ones(len(jumps))),
            "birth-death": (BIRTH_DEATH, np.array([n])),
            "split-merge": (SPLIT_MERGE, np.array([n])),
        }
        rates |= dict(entry for name, entry in named.items() if name in self.moves)
        rates[PYTHON] = np.full(len(self.python_moves), n)
        if not any(rate.any() for rate in rates.values()) or (self.python_moves and not n):
            raise ValueError(f"none of moves={self.moves!r} applies to this graph")
        return rates
