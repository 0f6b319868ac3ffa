"""A recording of belief propagation, and the arithmetic behind any one message."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from idmodels.graph import Factor, Hits, Variable
from idmodels.graph.variables import Floats
from idmodels.inference.bp.messages import Tables, multiply_messages
from idmodels.inference.bp.propagation import Propagation
from idmodels.inference.logspace import normalize
from idmodels.inference.trace import MAX_NUMBERS, Trace

if TYPE_CHECKING:
    import pandas as pd


class Arithmetic(NamedTuple):
    """How one message came about.

    Attributes
    ----------
    incoming
        The variable-to-factor messages of the factor's other variables.
    terms, totals
        The logarithm of the table times those messages, with the receiver's axis first; and for
        each of the receiver's states, the logarithm of its terms' sum, or of their largest.
    undamped, previous, sent
        `totals` as a distribution, the message before it, and the damped mean of the two.
    """

    incoming: dict[str, Floats]
    terms: Floats
    totals: Floats
    undamped: Floats
    previous: Floats
    sent: Floats


class MessageTrace(Trace):
    """Messages and beliefs after each iteration of one run. Step 0 is before any message.

    One-variable factors never change their message, so they are folded into `local`.

    >>> import idmodels as idm
    >>> graph = idm.pair_graph(np.zeros((3, 3)))
    >>> trace = idm.infer(graph, "bp", trace=True).trace
    >>> trace.factors
    [transitivity(same[0,1], same[0,2], same[1,2])]
    >>> trace.message(1, 0, "same[0,1]")
    array([0.6, 0.4])
    """

    def __init__(self, posterior: Any, run: Propagation) -> None:
        super().__init__(posterior)
        self.damping, _, _, self.max_product, self.sequential, is_reweighted = run.settings
        if is_reweighted:
            raise ValueError(
                "trace=True shows the messages of loopy BP, so it needs reweight=False"
            )
        self._run = run
        self._frames: list[tuple[Floats, Floats]] = []
        self.record()

    def record(self) -> None:
        """Keep the present messages and beliefs, if there is room."""
        if self._frames and (len(self) + 1) * sum(map(len, self._frames[0])) > MAX_NUMBERS:
            self.dropped += 1
            return
        messages = [factors.as_tables().messages.T.ravel() for factors in self._run.factors]
        self._frames.append((self._run.beliefs.copy(), np.concatenate([np.zeros(0), *messages])))

    def __len__(self) -> int:
        return len(self._frames)

    @cached_property
    def variables(self) -> list[Variable]:
        """The variables that take part."""
        return [self.graph.variables[number] for number in self.posterior.numbers]

    @cached_property
    def factors(self) -> list[Factor]:
        """The factors that send messages. Methods take a position in this list."""
        return [
            Factor(name, tuple(self.variables[v] for v in scope), hits.tables[which])
            for hits, _, names in self._run.batches
            for name, scope, which in zip(names, hits.scopes, hits.which, strict=True)
        ]

    def local(self, variable: str) -> Floats:
        """The product of a variable's own factors, normalised."""
        return self.belief(0, variable)

    def belief(self, step: int, variable: str) -> Floats:
        """A variable's belief after `step` iterations."""
        return normalize(self._frames[step][0][self._slots[variable]])

    def message(self, step: int, factor: int, variable: str) -> Floats:
        """The factor-to-variable message of iteration `step`, normalised."""
        return normalize(self._get_variable_message(step, factor, variable))

    def arithmetic(self, step: int, factor: int, variable: str) -> Arithmetic:
        """Recompute one message from its factor's plain table."""
        step = range(len(self))[step]
        if step < 1:
            raise ValueError("the first messages are sent in step 1")
        previous, sent = (self.message(t, factor, variable) for t in (step - 1, step))
        scope, table = self.factors[factor].scope, self.factors[factor].table
        incoming = {name: normalize(self._get_factor_message(step, factor, name)) for name in scope}
        with np.errstate(divide="ignore"):
            logs = {name: np.log(message) for name, message in incoming.items()}
        alone = Hits.from_shared_table(np.arange(len(scope))[None], table)
        tables = Tables(alone, np.zeros(len(scope), dtype=int), self._run.rule)
        outgoing = tables.factor_to_variable(np.concatenate(list(logs.values()))[:, None])
        totals = np.split(outgoing[:, 0], tables.bounds[1:-1])[scope.index(variable)]
        terms = multiply_messages(
            table, [None if name == variable else logs[name] for name in scope]
        )
        del incoming[variable]
        terms = np.moveaxis(terms, scope.index(variable), 0)
        return Arithmetic(incoming, terms, totals, normalize(totals), previous, sent)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each step, message and state, with the receiver's belief beside it."""
        import pandas as pd

        rows = [
            (step, k, factor.template, v.name, state, message, belief)
            for step in range(len(self))
            for k, factor in enumerate(self.factors)
            for v in factor.variables
            for state, message, belief in zip(
                v.states, self.message(step, k, v.name), self.belief(step, v.name), strict=True
            )
        ]
        columns = ["step", "factor", "template", "variable", "state", "message", "belief"]
        return pd.DataFrame(rows, columns=columns)

    def _get_factor_message(self, step: int, factor: int, variable: str) -> Floats:
        """The variable's own factors, times the latest message of each of its others."""
        others = (
            self._get_variable_message(
                step - 1 + (self.sequential and other < factor), other, variable
            )
            for other in self._edges[variable]
            if other != factor
        )
        return sum(others, start=self._frames[0][0][self._slots[variable]])

    def _get_variable_message(self, step: int, factor: int, variable: str) -> Floats:
        if factor not in self._edges.get(variable, ()):
            raise ValueError(f"factor {factor} is not joined to a variable {variable!r}")
        return self._frames[step][1][self._edges[variable][factor]]

    @cached_property
    def _slots(self) -> dict[str, slice]:
        first = self._run.network.first
        return {v.name: slice(first[k], first[k + 1]) for k, v in enumerate(self.variables)}

    @cached_property
    def _edges(self) -> dict[str, dict[int, slice]]:
        edges: dict[str, dict[int, slice]] = {v.name: {} for v in self.variables}
        start = 0
        for k, factor in enumerate(self.factors):
            for v in factor.variables:
                edges[v.name][k] = slice(start, start + len(v.states))
                start += len(v.states)
        return edges
