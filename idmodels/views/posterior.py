"""What an engine found: its partition, probabilities, entity records and diagnostics."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from idmodels.inference import DefaultPosterior, Posterior
from idmodels.views import parts
from idmodels.views.canvas.scene import (
    EMPTY,
    HALF,
    WIDTH,
    Scene,
    arrange_columns,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import (
    capitalize_first,
    format_count,
    format_number,
    truncate_text,
)
from idmodels.views.canvas.view import View
from idmodels.views.distributions import MAX_LISTED, draw_histogram, draw_ranking
from idmodels.views.graphs.drawing import find_clamps, find_observations
from idmodels.views.heatmap import MAX_CELLS, draw_heatmap, draw_heatmap_keys, select_linked
from idmodels.views.histograms import draw_parameters
from idmodels.views.marks import Marks
from idmodels.views.mention_styles import (
    Entities,
    MentionStyles,
    describe_excerpt,
    get_mention_names,
    match_with_truth,
    select_default_mentions,
    select_mentions,
)
from idmodels.views.records import draw_records
from idmodels.views.reference import is_max_product, try_inference
from idmodels.views.scatter import has_points
from idmodels.views.text import draw_passage, draw_passage_legend

MENTIONS = 40  # shown of a long text
MAX_HEATMAP = 2_000


def create_posterior_view(posterior: Posterior, focus: Iterable[Any] | None = None) -> View:
    """The best partition, and as much of the distribution as the engine gives."""
    graph, doc, name = (
        posterior.graph,
        posterior.graph.document,
        capitalize_first(posterior.variant),
    )
    if not graph.n:
        heading = parts.draw_title(name, _draw_diagnostics(posterior))
        return View(stack_scenes(heading, _draw_marginals(posterior, focus)), name)
    entities, truth = match_with_truth(posterior.partition, doc)
    marks = Marks([entities], truth, size=15)
    most = MENTIONS if doc is None or doc.table is None else MAX_CELLS
    shown = (
        select_default_mentions(doc, entities, graph.n, most)
        if focus is None
        else select_mentions(focus, graph.n)
    )
    styles = paired = listed = MentionStyles(shown, get_mention_names(graph), entities)
    if focus is None:
        paired = styles._replace(shown=select_linked([entities], shown))
        listed = styles._replace(shown=range(graph.n))
    if doc is None:
        answer = flow_scenes(
            [parts.draw_chip(i, styles.names[i], entities[i]) for i in shown], gap=6
        )
    else:
        answer = draw_passage(doc, marks, shown)
    size, score = format_count(len(set(entities)), "entity"), format_number(posterior.log_score)
    remark = f"Best partition: {size}, log score {score}. {_draw_diagnostics(posterior)}"
    filled = draw_records(posterior, listed, WIDTH) if graph.nodes.attributes else EMPTY
    scene = stack_scenes(
        parts.draw_title(
            name, f"{remark} {describe_excerpt(shown, graph.n) * (not has_points(doc))}"
        ),
        stack_scenes(answer, draw_passage_legend(doc, [marks])),
        arrange_columns([_draw_pairs(posterior, paired), _draw_partitions(posterior, entities)]),
        draw_parameters(posterior) if graph.parameters and graph.n <= MAX_HEATMAP else EMPTY,
        parts.draw_section("The entities", filled),
        gap=18,
    )
    return View(scene, name)


def _draw_pairs(posterior: Posterior, styles: MentionStyles) -> Scene:
    drawable = len(styles.shown) > 1 and posterior.graph.n <= MAX_HEATMAP
    if not drawable or posterior.pair_probabilities is None:
        return EMPTY
    table = draw_heatmap(posterior.pair_probabilities, styles, HALF)
    keys = parts.draw_legend(
        *draw_heatmap_keys(len(styles.shown), posterior.graph.n), max_width=HALF
    )
    return parts.draw_section("Each pair", table, keys, max_width=HALF)


def _draw_partitions(posterior: Posterior, entities: Entities) -> Scene:
    top = try_inference(lambda: posterior.top(5)) if posterior.graph.n <= MAX_LISTED else None
    counts = (
        try_inference(lambda: posterior.entity_counts) if posterior.graph.n <= MAX_HEATMAP else None
    )
    listed = draw_ranking(top or [], entities, HALF)
    bars = EMPTY if counts is None else draw_histogram(counts, HALF)
    return stack_scenes(
        parts.draw_section("The most probable partitions", listed, max_width=HALF),
        parts.draw_section("The number of entities", bars, max_width=HALF),
        gap=18,
    )


def _draw_diagnostics(posterior: Posterior) -> str:
    if posterior.graph.n > MAX_HEATMAP and isinstance(posterior, DefaultPosterior):  # it is lazy
        return ""
    facts, estimator = posterior.diagnostics, posterior.estimator
    description = (
        [] if estimator.method == posterior.method else [f"probabilities by {estimator.variant}"]
    )
    if "iterations" in facts:
        state = "converged" if facts["converged"] else "did not converge"
        state = (
            "converged to an approximation"
            if facts["converged"] and facts["approximate"]
            else state
        )
        description.append(f"{state} in {format_count(facts['iterations'], 'iteration')}")
    if is_max_product(posterior):
        description.append("the numbers are max-marginals, not probabilities")
    if "r_hat" in facts:
        description.append(
            f"{facts['samples']:,} samples are worth {facts['ess']:,.0f} independent ones"
        )
        warning = "" if facts["converged"] else ", so the chains have not converged"
        description.append(f"R-hat is {format_number(facts['r_hat'])}{warning}")
    if "proven" in facts:
        gap = f"within {format_number(facts['gap'])} of"
        description.append(f"it is {'proven' if facts['proven'] else gap} the best")
    if posterior.log_z is not None:
        relation = {"exact": "=", "meanfield": "≥"}.get(estimator.method, "≈")
        relation = "≤" if "reweighted" in estimator.variant and facts["converged"] else relation
        error = f" ± {facts['log_z_error']:.2f}" if "log_z_error" in facts else ""
        description.append(f"log Z {relation} {format_number(posterior.log_z)}{error}")
    return f"{capitalize_first('; '.join(description))}." if description else ""


def _draw_marginals(posterior: Posterior, focus: Iterable[str] | None) -> Scene:
    """For a graph without mentions, each variable's distribution."""
    variables = posterior.graph.variables
    shown = variables[:24] if focus is None else [variables[str(name)] for name in focus]
    tables, observed = [], find_observations(find_clamps(posterior.graph, [v.name for v in shown]))
    for variable in shown:
        p = posterior.marginals[variable.name]
        states = sorted(np.argsort(-p)[:6])
        rows = [
            (truncate_text(str(variable.states[s]), 70), parts.draw_bar(p[s], 80), f"{p[s]:.3f}")
            for s in states
        ]
        name = parts.draw_text(
            truncate_text(variable.name, 200 - 55 * (variable.name in observed), 13, True),
            bold=True,
        )
        table = stack_scenes(
            flow_scenes(
                [name, parts.draw_note("observed" * (variable.name in observed), size=12)], gap=6
            ),
            parts.draw_table([], rows, 215, 2),
            gap=2,
        )
        tables.append(table._replace(width=210))
    more = f"Showing {len(shown)} of {len(variables):,} variables; choose with focus=[…]."
    return stack_scenes(
        flow_scenes(tables, gap=20, lead=14), parts.draw_note(more * (len(shown) < len(variables)))
    )
