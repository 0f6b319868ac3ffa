"""The part of a graph whose messages are shown, and where each of them stands."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from idmodels.graph import EntityGraph
from idmodels.inference import MessageTrace
from idmodels.views.canvas.scene import Group, Point, Shape
from idmodels.views.graphs import drawing, excerpt, layouts
from idmodels.views.graphs.excerpt import Hit
from idmodels.views.graphs.layouts import NodeLayout
from idmodels.views.graphs.network import lay_out_network
from idmodels.views.graphs.placement import position_factors, position_on_edges
from idmodels.views.mention_styles import MentionStyles, get_mention_names, select_mentions


class MessageLayout(NamedTuple):
    """A drawn graph: what lies under and over a chosen edge, and where the messages go."""

    width: float
    height: float
    below: Group
    above: Group
    lines: list[tuple[Point, Point]]
    spots: list[Point]


class GraphExcerpt:
    """The variables that `focus` and `attributes` choose, with the factors that join them.

    Attributes
    ----------
    edges
        For each message, its factor's position in the trace, and its variable.
    observed
        The state of each variable that is observed or pinned.
    """

    def __init__(
        self, trace: MessageTrace, focus: Iterable[Any] | None, attributes: Iterable[str] | None
    ) -> None:
        graph, self.trace = trace.graph, trace
        if graph.n:
            focus = None if focus is None else select_mentions(focus, graph.n, limit=6)
            few = len(focus or range(graph.n)) < 4
            self.attributes = excerpt.select_attributes(graph, attributes, 2 if few else 1)
            most = 3 if len(self.attributes) > 1 else 4  # more would bury the graph in its messages
            self.styles = MentionStyles(
                select_mentions(focus, graph.n, most), get_mention_names(graph), None
            )
            names = set(self._lay_out_nodes(1000).nodes)
        else:
            names = {graph.nodes[k].name for k in excerpt.select_neighbourhood(graph, focus, 25)}
        self.variables = [v for v in trace.variables if v.name in names]
        factors = {k: f for k, f in enumerate(trace.factors) if names.issuperset(f.scope)}
        kinds = {t.name: "labels" if t.kind == "pair" else t.kind for t in graph.templates}
        self.hits = [Hit(kinds[f.template], f.scope, f) for f in factors.values()]
        self.edges = [(k, v) for k, factor in factors.items() for v in factor.variables]
        self.observed = drawing.find_observations(drawing.find_clamps(graph, sorted(names)))

    def lay_out(self, max_width: float) -> MessageLayout:
        """The part, drawn this wide."""
        layout, looks = self._lay_out_nodes(max_width), drawing.get_styles(self.hits)
        widths = [drawing.measure_square(glyph) for glyph, _, _ in looks]
        centres = position_factors(layout, [hit.ends for hit in self.hits], widths, 26)
        lines: list[tuple[Point, Point]] = []
        edges: list[Shape] = []
        squares: list[Shape] = []
        for hit, (glyph, colour, _), centre in zip(self.hits, looks, centres, strict=True):
            lines += [(centre, layout.nodes[end][:2]) for end in hit.ends]
            edges += [drawing.draw_edge(centre, layout.nodes[end], colour) for end in hit.ends]
            tip = drawing.format_table(hit.factor)
            squares.append(Group(drawing.draw_square(glyph, colour), *centre, tip=tip))
        below = Group((*layout.backdrop, *edges))
        above = Group((*drawing.draw_variables(layout, self.observed), *squares))
        return MessageLayout(
            max_width, layout.height, below, above, lines, position_on_edges(layout, centres, lines)
        )

    def _lay_out_nodes(self, max_width: float) -> NodeLayout:
        graph = self.trace.graph
        if not graph.n:
            names, scopes = [v.name for v in self.variables], [hit.ends for hit in self.hits]
            return lay_out_network(names, scopes, self.observed, max_width, edge=72)
        if isinstance(graph, EntityGraph):
            entities = range(min(graph.size, 4))
            return layouts.lay_out_groups(
                entities, self.attributes, self.styles, max_width, tall=True
            )
        numbers = excerpt.select_nodes(graph, self.styles.shown, self.attributes)
        return layouts.lay_out_lattice(
            [graph.nodes[k].name for k in numbers], self.styles, max_width, tall=True
        )
