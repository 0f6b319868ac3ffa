"""Pictures, steppers and figures. They draw results and compute none.

Every result shows itself in a notebook, and ``result.show(...)`` gives its `View`, with options.
The functions of `figures` draw on matplotlib axes, and are all to be had from here.
"""

import inspect
from importlib import import_module
from typing import Any

from idmodels.views.canvas.view import View

_VIEWS = {  # for each class of result, the module and function that draw it
    "Document": "text.create_document_view",
    "FactorGraph": "graphs.picture.create_graph_view",
    "Posterior": "posterior.create_posterior_view",
    "ProposalTrace": "steppers.metropolis.create_proposal_stepper",
    "MessageTrace": "steppers.messages.create_message_stepper",
    "SearchTrace": "steppers.search.create_search_stepper",
    "SeatingTrace": "steppers.particles.create_particle_stepper",
    "MeanFieldTrace": "steppers.meanfield.create_mean_field_stepper",
    "Comparison": "sweep.create_comparison_view",
    "CalibrationCheck": "histograms.create_calibration_view",
    "Puzzle": "sweep.create_puzzle_view",
    "System": "weights.create_weights_view",
    "Explanation": "weights.create_explanation_view",
}
_FIGURES = (
    "against_exact", "beliefs", "calibration", "chains", "convergence", "draw", "entity_counts",
    "pair_probabilities", "parameters", "style", "top_partitions",
)  # fmt: skip

__all__ = ["View", "show", *_FIGURES]


def show(result: Any, **options: Any) -> View:
    """Return the picture of a result.

    Parameters
    ----------
    result
        A document, graph, posterior, trace, comparison, puzzle, model or explanation.
    options
        Those of that kind of picture, such as `focus`: see the manual's page on views.

    Returns
    -------
    View
        It displays itself in a notebook, and can be saved.

    Examples
    --------
    >>> from idmodels.views import show
    >>> import idmodels as idm
    >>> show(idm.story(), focus=[0, 3])
    <View: hospital>
    """
    for kind in type(result).__mro__:
        if kind.__name__ in _VIEWS and kind.__module__.startswith("idmodels."):
            module, _, name = _VIEWS[kind.__name__].rpartition(".")
            view = getattr(import_module(f"{__name__}.{module}"), name)
            known = list(inspect.signature(view).parameters)[1:]
            for option in options.keys() - known:
                raise ValueError(f"a {kind.__name__} has no option {option!r}; it has {known}")
            return view(result, **options)
    raise ValueError(
        f"there is no picture of a {type(result).__name__}; there is of {list(_VIEWS)}"
    )


def __getattr__(name: str) -> Any:
    if name in _FIGURES:
        return getattr(import_module(f"{__name__}.figures"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
