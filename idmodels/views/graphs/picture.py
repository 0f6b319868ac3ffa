"""The view of a factor graph: which layout, which part, and a summary of the rest."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from idmodels.graph import EntityGraph, FactorGraph, OnEntities, Template
from idmodels.partition import Partition
from idmodels.views import parts
from idmodels.views.canvas.scene import EMPTY, WIDTH, Scene, flow_scenes, stack_scenes
from idmodels.views.canvas.text_metrics import format_count, format_list
from idmodels.views.canvas.view import View
from idmodels.views.graphs import drawing, excerpt, layouts
from idmodels.views.graphs.excerpt import Hit
from idmodels.views.graphs.network import lay_out_network
from idmodels.views.graphs.signed import (
    MAX_LABELLED,
    draw_signed_graph,
    draw_signed_keys,
    get_pins_among,
    get_weights_among,
)
from idmodels.views.mention_styles import (
    MentionStyles,
    describe_excerpt,
    get_mention_names,
    match_with_truth,
    select_mentions,
    validate_partition,
)
from idmodels.views.reference import find_best_partition

MAX_LISTED = 18  # templates in the summary
LAYOUT_TITLES = {
    "groups": "A label for each mention, and a group of attributes for each entity",
    "lattice": "A node for each pair of mentions",
    "signed": "A signed graph, to be cut into entities",
    "network": "A factor graph",
}


class GraphDrawing(NamedTuple):
    """A graph's picture, and the factors in it. A signed graph draws none."""

    scene: Scene
    hits: Sequence[Hit] | None = None


def create_graph_view(
    graph: FactorGraph,
    focus: Iterable[Any] | None = None,
    hide: Iterable[str] = (),
    attributes: Iterable[str] | None = None,
    partition: Partition | None = None,
    factors: bool = False,
) -> View:
    """A factor graph in the layout that shows its idea.

    Parameters
    ----------
    focus
        The mentions to draw; in a graph without mentions, the names of variables.
    hide
        Templates to leave out, by name or kind.
    attributes
        The attributes to draw. Default: all if there are one or two, and else the first.
    partition
        Colour the mentions by it, and draw Model 1's structure at it. Default, if a graph of
        Model 1 is too large to draw whole: its best partition.
    factors
        Draw Model 3 with its pair nodes and factors, not as a signed graph.
    """
    hide = [hide] if isinstance(hide, str) else list(hide)
    graph.without(*hide)  # refuses an unknown name
    templates = [t for t in graph.templates if not {t.name, t.kind} & set(hide)]
    layout_name = (
        "lattice" if factors and select_layout(graph) == "signed" else select_layout(graph)
    )
    if layout_name == "network":
        drawn, whole = _draw_network(graph, templates, focus)
        remarks = ["" if whole else "Showing a part; choose variables with focus=[…]."]
    else:
        entities = None
        small = graph.n <= 8 and len(graph.nodes.pairs) <= 15  # six mentions, if all are paired
        if partition is None and layout_name == "groups" and graph.is_partition and not small:
            partition = find_best_partition(graph)  # else each label is joined to every entity
        if partition is not None:
            entities, _ = match_with_truth(validate_partition(partition, graph.n), graph.document)
        most, limit = (16, 30) if layout_name == "signed" else (8 if small else 4, 8)
        styles = MentionStyles(
            select_mentions(focus, graph.n, most, limit), get_mention_names(graph), entities
        )
        kept = [a for a in excerpt.select_attributes(graph, attributes, 2) if a not in hide]
        drawn = draw_graph(graph, layout_name, styles, kept, WIDTH, templates)
        others = [a.name for a in graph.nodes.attributes if a.name not in (*kept, *hide)]
        whole = len(styles.shown) == graph.n and not others
        remarks = [
            _describe_layout(graph, layout_name, styles),
            describe_excerpt(styles.shown, graph.n),
        ]
        remarks += [f"Left out: {format_list(others, 6)}; choose with attributes=[…]."] * bool(
            others
        )
    remarks += [f"Hidden: {format_list(hide, 6)}."] * bool(hide)
    keys = draw_signed_keys() if drawn.hits is None else drawing.draw_template_keys(drawn.hits)
    max_width = max(drawn.scene.width, 600)
    scene = stack_scenes(
        parts.draw_title(LAYOUT_TITLES[layout_name], " ".join(remarks), max_width),
        drawn.scene,
        parts.draw_legend(*keys, max_width=max_width),
        EMPTY if whole else _draw_summary(graph, max_width),
        gap=14,
    )
    return View(scene, LAYOUT_TITLES[layout_name])


def select_layout(graph: FactorGraph) -> str:
    """The layout that suits a graph: a key of `LAYOUT_TITLES`."""
    if not graph.n:
        return "network"
    if isinstance(graph, EntityGraph):
        return "groups"
    plain = all(template.kind in ("pair", "transitivity") for template in graph.templates)
    return "signed" if plain and graph.is_partition and not graph.nodes.attributes else "lattice"


def draw_graph(
    graph: FactorGraph,
    layout_name: str,
    styles: MentionStyles,
    attributes: Sequence[str],
    max_width: float,
    templates: Sequence[Template],
) -> GraphDrawing:
    """The part of a graph that is about some mentions and attributes."""
    if layout_name == "signed":
        visible = any(template.kind == "pair" for template in templates)
        if styles.entities and len(styles.shown) > MAX_LABELLED:
            styles = styles._replace(shown=sorted(styles.shown, key=styles.entities.__getitem__))
        w, pins = (
            get_weights_among(graph, styles.shown) * visible,
            get_pins_among(graph, styles.shown),
        )
        return GraphDrawing(draw_signed_graph(w, styles, max_width, pins=pins))
    numbers = excerpt.select_nodes(graph, styles.shown, attributes)
    templates = [t for t in templates if set(t.attributes) <= set(attributes)]
    hits = excerpt.find_hits(graph, templates, numbers, styles.shown)
    if not isinstance(graph, EntityGraph):
        layout = layouts.lay_out_lattice([graph.nodes[k].name for k in numbers], styles, max_width)
        return GraphDrawing(drawing.draw_factor_graph(layout, hits), hits)

    everyone = range(min(graph.n, 2) if graph.entities is None else min(graph.entities, 6))
    candidates = {
        i: everyone if styles.entities is None else [styles.entities[i]] for i in styles.shown
    }
    entities = list(dict.fromkeys(e for some in candidates.values() for e in some))
    hits = [
        grounded for hit in hits for grounded in excerpt.ground_on_labels(graph, hit, candidates)
    ]
    hits += [
        excerpt.ground_on_entity(
            graph, template, e, [i for i in styles.shown if e in candidates[i]]
        )
        for template in templates
        if isinstance(template, OnEntities)
        for e in entities
    ]
    layout = layouts.lay_out_groups(entities, attributes, styles, max_width)
    hits = [hit for hit in hits if set(hit.ends) <= layout.nodes.keys()]
    return GraphDrawing(drawing.draw_factor_graph(layout, hits), hits)


def _draw_network(
    graph: FactorGraph, templates: Sequence[Template], focus: Iterable[str] | None
) -> tuple[GraphDrawing, bool]:
    numbers = excerpt.select_neighbourhood(graph, focus, excerpt.MAX_VARIABLES)
    hits = [hit for hit in excerpt.find_hits(graph, templates, numbers, ()) if hit.ends]
    names, observed = (
        [graph.nodes[k].name for k in numbers],
        drawing.find_observations(h.factor for h in hits),
    )
    layout = lay_out_network(names, [hit.ends for hit in hits], observed, WIDTH)
    return GraphDrawing(drawing.draw_factor_graph(layout, hits), hits), len(numbers) == len(
        graph.nodes
    )


def _describe_layout(graph: FactorGraph, layout_name: str, styles: MentionStyles) -> str:
    if layout_name == "signed":
        names = [template.name for template in graph.templates if template.kind == "pair"]
        summed = f", summed over {format_list(names, 5)}" * (len(names) > 1)
        implicit = "Transitivity is implicit: an answer is a partition."
        return f"An edge is a pair’s weight{summed}. {implicit}"
    if not isinstance(graph, EntityGraph):
        return "Each stands where its two mentions’ bands cross."
    if styles.entities is not None:
        return "Drawn at one partition, with the hits that it switches on."
    if graph.entities is None:
        return f"The number of entities is inferred; this is the graph at {min(graph.n, 2)}."
    return (
        f"Fixed at {format_count(graph.entities, 'entity')}"
        + ", of which 6 are drawn" * (graph.entities > 6)
        + "."
    )


def _draw_summary(graph: FactorGraph, max_width: float) -> Scene:
    counts = sorted(graph.counts().items(), key=lambda item: -item[1])
    rows = [(name, f"{size:,}") for name, size in counts]
    if len(rows) > MAX_LISTED:
        rest = [size for _, size in counts[MAX_LISTED - 1 :]]
        rows[MAX_LISTED - 1 :] = [(f"{len(rest)} other templates", f"{sum(rest):,}")]
    each = max(-(-len(rows) // int(max_width // 290)), 1)
    tables = [parts.draw_table([], rows[k : k + each], 250) for k in range(0, len(rows), each)]
    factors = sum(size for _, size in counts)
    size = f"{format_count(len(graph.variables), 'variable')} and {format_count(factors, 'factor')}"
    if isinstance(graph, EntityGraph) and graph.entities is None:
        size += ", at one entity a mention"
    return parts.draw_section(
        f"The whole graph: {size}", flow_scenes(tables, max_width, gap=40), max_width=max_width
    )
