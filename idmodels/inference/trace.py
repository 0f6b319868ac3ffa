"""What all recordings of an engine's steps have in common."""

from typing import TYPE_CHECKING, Any

from idmodels._display import Showable

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

MAX_NUMBERS = 4_000_000  # a trace keeps its first steps, up to about this many numbers


class NotRecordedError(ValueError, AttributeError):
    """The steps of a run were asked for, and it kept none."""


class _NoTrace:
    """The trace of a run that recorded none. It is false, and any use says what to do."""

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "<no trace: pass trace=True to infer>"

    def __getattr__(self, name: str) -> Any:
        raise NotRecordedError("this run recorded no steps; pass trace=True to infer")

    def __getitem__(self, step: int) -> Any:
        return self.steps


NO_TRACE = _NoTrace()


class Trace(Showable):
    """An engine's steps, kept for replay. In a notebook it shows itself as a stepper.

    Attributes
    ----------
    posterior
        What the run ended with.
    dropped
        How many later steps were not kept.

    Examples
    --------
    >>> import idmodels as idm
    >>> idm.infer(idm.puzzle().graph(3), "search", trace=True).trace.dropped
    0
    """

    def __init__(self, posterior: Any) -> None:
        self.posterior = posterior
        self.graph = posterior.graph
        self.dropped = 0

    def __len__(self) -> int:
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        """Return the steps as a table.

        Returns
        -------
        DataFrame
            One row for each step. Its columns depend on the engine.

        Examples
        --------
        >>> import idmodels as idm
        >>> len(idm.infer(idm.puzzle().graph(3), "search", trace=True).trace.to_frame()) > 0
        True
        """
        raise NotImplementedError

    def save_html(self, path: "str | Path") -> None:
        """Write the stepper as one page that works offline, with no Python.

        Parameters
        ----------
        path
            The file to write.

        Examples
        --------
        >>> import idmodels as idm
        >>> trace = idm.infer(idm.puzzle().graph(3), "bp", trace=True).trace
        >>> trace.save_html("messages.html")  # doctest: +SKIP
        """
        self.show().save_html(path)

    def __repr__(self) -> str:
        more = f", and {self.dropped:,} not kept" * bool(self.dropped)
        return f"<{type(self).__name__} of {self.posterior.variant}: {len(self):,} steps{more}>"
