"""Matplotlib figures. Each takes ``ax=``, and returns the axes that it drew on.

Where one takes `posteriors`, give one, a list, or a dict whose keys label them in the legend.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from idmodels import views
from idmodels.graph.variables import Floats
from idmodels.inference import Posterior, infer
from idmodels.inference.mcmc.sampler import SamplePosterior
from idmodels.views import parts
from idmodels.views.canvas.colours import DARK, FAINT, FOREGROUND, HUES, MUTED, RULE
from idmodels.views.canvas.scene import flow_scenes, stack_scenes
from idmodels.views.canvas.view import View, is_dark
from idmodels.views.distributions import draw_ranking
from idmodels.views.heatmap import draw_heatmap, draw_heatmap_keys
from idmodels.views.histograms import draw_parameters
from idmodels.views.mention_styles import (
    MentionStyles,
    get_mention_names,
    match_with_truth,
    select_mentions,
)
from idmodels.views.reference import BeliefTrace, compute_exact_beliefs, is_max_product

Posteriors = Posterior | Sequence[Posterior] | Mapping[str, Posterior]


def draw(result: Any, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw anything that shows itself on matplotlib axes.

    Parameters
    ----------
    result, options
        As in `show`.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.

    Returns
    -------
    Axes
        With the picture as an image.

    Examples
    --------
    >>> from idmodels.views import draw
    >>> import idmodels as idm
    >>> from matplotlib.figure import Figure
    >>> draw(idm.puzzle("powell").graph(3), ax=Figure().subplots())
    <Axes: >
    """
    return views.show(result, **options).draw(ax)


def style(ax: Axes | None = None, **labels: Any) -> Axes:
    """Give axes the look of these figures, for a plot of your own.

    Parameters
    ----------
    ax
        The matplotlib axes to draw on. Default: those of a new figure.
    labels
        The arguments of ``ax.set``.

    Returns
    -------
    Axes
        The styled axes.

    Examples
    --------
    >>> from idmodels.views import style
    >>> style(xlabel="iteration").get_xlabel()
    'iteration'
    """
    if ax is None:
        ax = pyplot.subplots(figsize=(6.2, 3.6), layout="constrained")[1]
    ax.set_prop_cycle(color=[_get_theme_colour(ax, hue.strong) for hue in HUES])
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(_get_theme_colour(ax, FAINT))
    ax.tick_params(
        which="both", color=_get_theme_colour(ax, FAINT), labelcolor=_get_theme_colour(ax, MUTED)
    )
    ax.grid(axis="y", color=_get_theme_colour(ax, RULE), linewidth=0.6)
    ax.set(axisbelow=True, **labels)
    for label in (ax.xaxis.label, ax.yaxis.label, ax.title):
        label.set(fontsize=11, color=_get_theme_colour(ax, FOREGROUND))
    return ax


def pair_probabilities(
    posterior: Posterior, ax: Axes | None = None, focus: Iterable[int] | None = None
) -> Axes:
    """Draw the heatmap of the probability that each two mentions corefer.

    Parameters
    ----------
    posterior
        The result of `infer`.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.
    focus
        The mentions to show. Default: all.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import pair_probabilities
    >>> import idmodels as idm
    >>> ax = pair_probabilities(idm.infer(idm.puzzle().graph(3)))
    """
    graph, max_width = posterior.graph, 300 if posterior.graph.n <= 6 else 430
    entities, _ = match_with_truth(posterior.partition, graph.document)
    styles = MentionStyles(
        select_mentions(focus, graph.n, graph.n), get_mention_names(graph), entities
    )
    table = draw_heatmap(_get_pair_probabilities(posterior), styles, max_width)
    keys = parts.draw_legend(*draw_heatmap_keys(len(styles.shown), graph.n), max_width=max_width)
    return View(
        stack_scenes(parts.draw_note(f"By {posterior.estimator.variant}", max_width), table, keys),
        "",
    ).draw(ax)


def top_partitions(posterior: Posterior, ax: Axes | None = None, count: int = 8) -> Axes:
    """Draw the most probable partitions, each as runs of mention indices.

    Parameters
    ----------
    posterior
        The result of `infer`.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.
    count
        The maximum number of partitions.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import top_partitions
    >>> import idmodels as idm
    >>> ax = top_partitions(idm.infer(idm.puzzle().graph(3)), count=3)
    """
    graph, max_width = posterior.graph, 300 + 18 * posterior.graph.n
    entities, _ = match_with_truth(posterior.partition, graph.document)
    chips = [
        parts.draw_chip(i, name, entities[i])
        for i, name in enumerate(get_mention_names(graph))
        if name
    ]
    scene = stack_scenes(
        parts.draw_title(
            "The most probable partitions", f"By {posterior.estimator.variant}", max_width, size=14
        ),
        draw_ranking(posterior.top(count), entities, max_width),
        flow_scenes(chips, max_width, gap=6),
    )
    return View(scene, "").draw(ax)


def entity_counts(posteriors: Posteriors, ax: Axes | None = None) -> Axes:
    """Draw the probability of each number of entities.

    Parameters
    ----------
    posteriors
        One posterior, a list, or a dict from label to posterior.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import entity_counts
    >>> import idmodels as idm
    >>> ax = entity_counts({k: idm.infer(idm.puzzle("bonus").graph(k)) for k in (2, 3)})
    """
    named = [(label, posterior.entity_counts) for label, posterior in _label_posteriors(posteriors)]
    ax = style(ax, xlabel="number of entities", ylabel="probability")
    span = 0.8 / len(named)
    for k, (label, p) in enumerate(named):
        counts = np.flatnonzero(p > 1e-4)
        offset, hatch = span * (k + 0.5) - 0.4, ["", "//", "..", "xx"][k % 4]
        ax.bar(counts + offset, p[counts], span, label=label, hatch=hatch, ec=ax.get_facecolor())
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _add_legend(ax)


def parameters(posterior: Posterior, ax: Axes | None = None) -> Axes:
    """Draw the histogram of each parameter's samples, with its interval and diagnostics.

    Parameters
    ----------
    posterior
        The result of `infer`.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import parameters
    >>> import idmodels as idm
    >>> prior = idm.chinese_restaurant(idm.Parameter("alpha", [1, 2, 4]))
    >>> ax = parameters(idm.infer(idm.puzzle().graph(1).with_template(prior)))
    """
    if not posterior.parameter_samples:
        raise ValueError("this posterior's graph has no Parameter to draw")
    return View(draw_parameters(posterior), "").draw(ax)


def against_exact(
    posteriors: Posteriors, exact: Posterior | None = None, ax: Axes | None = None
) -> Axes:
    """Plot approximate probabilities against exact ones: of pairs, or of any graph's variables.

    Parameters
    ----------
    posteriors
        One posterior, a list, or a dict from label to posterior.
    exact
        The reference. Default: each posterior's own graph, solved exactly.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import against_exact
    >>> import idmodels as idm
    >>> ax = against_exact(idm.infer(idm.puzzle().graph(3), "bp"))
    """
    points = [
        (
            f"{label}: {'max-marginals, off by' if is_max_product(posterior) else 'mean error'}",
            _get_marginals(exact or infer(posterior.graph, "exact")),
            _get_marginals(posterior),
        )
        for label, posterior in _label_posteriors(posteriors)
    ]
    ax = _create_square_axes(ax, "exact probability", "approximate probability")
    for (label, truth, estimate), marker in zip(points, cycle("os^Dv")):
        error = np.abs(estimate - truth).sum() / max(len(truth), 1)
        ax.plot(truth, estimate, marker, ms=5, alpha=0.75, label=f"{label} {error:.3f}")
    return _add_legend(ax)


def chains(posterior: Posterior, ax: Axes | None = None, of: str = "score") -> Axes:
    """Plot a quantity along each chain of a sampler. Converged chains overlap.

    Parameters
    ----------
    posterior
        The result of `infer`.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.
    of
        "score", "entities" or the name of a parameter.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import chains
    >>> import idmodels as idm
    >>> ax = chains(idm.infer(idm.puzzle().graph(1), "mcmc"), of="entities")
    """
    if posterior.estimator.method != "mcmc":
        raise ValueError(f'only method "mcmc" has chains, not "{posterior.estimator.method}"')
    posterior = posterior.estimator
    assert isinstance(posterior, SamplePosterior)
    series = dict(
        zip(posterior.graph.parameters, posterior.draws.values.transpose(2, 0, 1), strict=True)
    )
    series |= {"score": posterior.scores, "entities": posterior.entity_numbers}
    if of not in series:
        raise ValueError(f"of must be one of {[*series]}, not {of!r}")
    values, facts = series[of], posterior.diagnostics
    title = (
        f"R-hat {facts['r_hat']:.2f}; {facts['samples']:,} samples are worth {facts['ess']:,.0f}"
    )
    ax = style(
        ax,
        xlabel="sample (dots), and the mean so far (lines)",
        ylabel="log score" if of == "score" else _escape_math(of),
        title=title,
    )
    every = max(1, values.shape[1] // 250)
    for k, row in enumerate(values):
        steps, mean = np.arange(len(row))[::every], row.cumsum() / np.arange(1, len(row) + 1)
        (line,) = ax.plot(steps, mean[::every], lw=1.8, label=f"chain {k}", zorder=3)
        ax.plot(steps, row[::every], ".", color=line.get_color(), ms=3, alpha=0.3)
    ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=of == "entities"))
    return _add_legend(ax, across=4)


def convergence(posteriors: Posteriors, ax: Axes | None = None) -> Axes:
    """Plot BP's change by iteration, or a sampler's error by number of samples.

    Parameters
    ----------
    posteriors
        One posterior, a list, or a dict from label to posterior.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import convergence
    >>> import idmodels as idm
    >>> ax = convergence(idm.infer(idm.puzzle().graph(3), "bp", trace=True))
    """
    named = [(label, posterior.estimator) for label, posterior in _label_posteriors(posteriors)]
    methods = {posterior.method for _, posterior in named}
    if methods not in ({"bp"}, {"mcmc"}):
        raise ValueError(f'convergence is drawn for "bp" or for "mcmc", not {sorted(methods)}')
    if methods == {"bp"}:
        ax = style(ax, xlabel="iteration", ylabel="largest change in a belief", yscale="log")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        ax = style(ax, xlabel="samples", ylabel="mean error of a pair", xscale="log", yscale="log")
    for (label, posterior), dashes in zip(named, _get_line_style(), strict=False):
        if posterior.method == "bp":
            changes = posterior.diagnostics["changes"]
            steps, values = np.arange(1, len(changes) + 1), changes
            label += " (did not converge)" * (not posterior.diagnostics["converged"])
        else:
            steps, values = _compute_sampling_error(posterior)
        ax.plot(steps, np.maximum(values, 1e-16), dashes, label=label)
    return _add_legend(ax)


def beliefs(
    trace: BeliefTrace, variables: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot beliefs by iteration, each with its exact marginal marked at the right.

    Parameters
    ----------
    trace
        That of BP or mean field.
    variables
        The names of the variables to plot. Default: the first few.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import beliefs
    >>> import idmodels as idm
    >>> ax = beliefs(idm.infer(idm.puzzle().graph(3), "bp", trace=True).trace, ["same[0,1]"])
    """
    if not isinstance(trace, BeliefTrace):
        raise ValueError(
            'beliefs takes the trace of infer(graph, "bp", trace=True), or of "meanfield"'
        )
    ax = style(ax, xlabel="iteration", ylabel="belief", ylim=(-0.02, 1.02))
    names = variables or [variable.name for variable in trace.variables[:6]]
    states = [trace.graph.variables[name].states for name in names]
    exact = compute_exact_beliefs(trace, names)
    for k, (name, dashes) in enumerate(zip(names, _get_line_style(), strict=False)):
        label = _escape_math(f"{name} = {states[k][-1]}")
        (line,) = ax.plot(
            [trace.belief(t, name)[-1] for t in range(len(trace))], dashes, label=label
        )
        if exact:
            ax.plot(1.03 * (len(trace) - 1), exact[k][-1], "<", color=line.get_color())
    if exact:
        truth = "exact max-marginal" if getattr(trace, "max_product", False) else "exact"
        ax.plot([], [], "<", color=_get_theme_colour(ax, MUTED), label=truth)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _add_legend(ax, across=3)


def calibration(
    probabilities: ArrayLike | Mapping[str, ArrayLike],
    outcomes: ArrayLike,
    ax: Axes | None = None,
    bins: int = 10,
) -> Axes:
    """Plot how often the pairs given each probability corefer, with one standard error.

    Parameters
    ----------
    probabilities
        One for each pair, or a dict of such arrays, with one for each system.
    outcomes
        True for each pair that corefers.
    ax
        The matplotlib axes to draw on. Default: those of a new figure.
    bins
        The number of intervals on the probability scale.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> from idmodels.views import calibration
    >>> ax = calibration([0.1, 0.2, 0.8, 0.9], [False, False, True, True], bins=2)
    """
    named = probabilities if isinstance(probabilities, Mapping) else {"predicted": probabilities}
    truth = np.asarray(outcomes, dtype=float).ravel()
    ax = _create_square_axes(ax, "probability given", "share that corefer")
    for (label, given), marker in zip(named.items(), cycle("os^Dv")):
        p = np.asarray(given, dtype=float).ravel()
        if p.shape != truth.shape or not ((p >= 0) & (p <= 1 + 1e-9)).all():
            raise ValueError(f"{label} needs a probability for each of the {len(truth)} outcomes")
        which = np.minimum((p * bins).astype(int), bins - 1)
        sizes = np.bincount(which)
        x, y = (np.bincount(which, values)[sizes > 0] / sizes[sizes > 0] for values in (p, truth))
        sizes = sizes[sizes > 0]
        gap = sizes @ np.abs(x - y) / max(len(p), 1)
        spread, text = (
            np.sqrt(y * (1 - y) / sizes),
            _escape_math(f"{label}: off by {gap:.3f} on average"),
        )
        ax.errorbar(x, y, spread, marker=marker, ms=5, lw=1.2, label=text)
    return _add_legend(ax)


def _label_posteriors(posteriors: Posteriors) -> list[tuple[str, Posterior]]:
    if isinstance(posteriors, Mapping):
        named = list(posteriors.items())
    else:
        several = posteriors if isinstance(posteriors, Sequence) else [posteriors]
        named = [(getattr(posterior, "variant", ""), posterior) for posterior in several]
    if not named or not all(isinstance(posterior, Posterior) for _, posterior in named):
        raise ValueError("expected a Posterior, or a list or dict of them")
    return [(_escape_math(str(label)), posterior) for label, posterior in named]


def _escape_math(text: str) -> str:
    """Text that matplotlib will neither read as mathematics nor drop from a legend."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def _get_pair_probabilities(posterior: Posterior) -> Floats:
    if posterior.pair_probabilities is None:
        raise ValueError(f'method "{posterior.method}" gives no probabilities; use "mcmc"')
    return posterior.pair_probabilities


def _get_marginals(posterior: Posterior) -> Floats:
    if posterior.graph.n:
        return _get_pair_probabilities(posterior)[np.triu_indices(posterior.graph.n, 1)]
    every = posterior.marginals.values()
    return np.concatenate([np.zeros(0), *(p[1:] if len(p) == 2 else p for p in every)])


def _compute_sampling_error(posterior: Posterior) -> tuple[Any, Floats]:
    """The error of the pair probabilities after more and more samples."""
    i, j = np.triu_indices(posterior.graph.n, 1)
    truth = _get_pair_probabilities(infer(posterior.graph, "exact"))[i, j]
    labels = np.array([partition.labels for partition in posterior.samples or ()])
    steps = np.unique(np.geomspace(1, len(labels), 80).astype(int))
    running = (labels[:, i] == labels[:, j]).cumsum(axis=0)[steps - 1] / steps[:, None]
    return steps, np.abs(running - truth).sum(axis=1) / max(len(truth), 1)


def _create_square_axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    """Axes from 0 to 1 each way, with the diagonal on which a perfect answer lies."""
    if ax is None:
        ax = pyplot.subplots(figsize=(4.8, 4.8), layout="constrained")[1]
    ax = style(ax, xlabel=xlabel, ylabel=ylabel, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect=1)
    ax.plot([0, 1], [0, 1], color=_get_theme_colour(ax, FAINT), lw=1, zorder=1)
    return ax


def _add_legend(ax: Axes, across: int = 1) -> Axes:
    """A legend below the axes, where it can cover nothing."""
    below = ax.transAxes + ScaledTranslation(0, -0.5, ax.figure.dpi_scale_trans)
    ax.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, ncols=across,
        frameon=False, labelcolor=_get_theme_colour(ax, FOREGROUND),
    )  # fmt: skip
    return ax


def _get_line_style() -> Iterator[str]:
    return cycle(["-", "--", "-.", ":"])


def _get_theme_colour(ax: Axes, colour: str) -> str:
    return DARK[colour] if is_dark(ax) else colour
