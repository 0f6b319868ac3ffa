"""The errors that a caller can handle by changing the engine or the evidence."""


class UnsupportedGraphError(ValueError):
    """An engine cannot run on this graph, because of its structure or its size.

    Examples
    --------
    >>> import idmodels as idm
    >>> idm.infer(idm.puzzle().graph(1), "bp")
    Traceback (most recent call last):
    idmodels.graph.errors.UnsupportedGraphError: ...
    """


class InfeasibleError(ValueError):
    """No state of the graph satisfies all of its hard constraints.

    Examples
    --------
    >>> import idmodels as idm
    >>> idm.puzzle().graph(3).condition(together=[(0, 1)], apart=[(0, 1)])
    Traceback (most recent call last):
    idmodels.graph.errors.InfeasibleError: ...
    """
