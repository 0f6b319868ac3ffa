"""Several systems side by side: their answers, graphs, probabilities, records and scores."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from idmodels.evaluation.comparison import Comparison
from idmodels.evaluation.comparison.answers import Answer
from idmodels.graph import FactorGraph
from idmodels.views import parts
from idmodels.views.canvas.colours import FOREGROUND, MUTED, RIGHT, WRONG
from idmodels.views.canvas.scene import (
    EMPTY,
    WIDTH,
    Scene,
    arrange_columns,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import capitalize_first, format_count, truncate_text
from idmodels.views.disagreements import (
    MAX_EMBEDDED,
    draw_contradictions,
    draw_disagreements,
    find_nearest,
)
from idmodels.views.graphs.drawing import draw_template_keys
from idmodels.views.graphs.excerpt import select_attributes
from idmodels.views.graphs.picture import GraphDrawing, draw_graph, select_layout
from idmodels.views.graphs.signed import (
    draw_pin_keys,
    draw_signed_keys,
    get_pins_among,
    get_weights_among,
)
from idmodels.views.heatmap import MAX_CELLS, draw_heatmap, draw_heatmap_keys, select_linked
from idmodels.views.marks import Marks
from idmodels.views.mention_styles import (
    Entities,
    MentionStyles,
    assign_colours,
    describe_excerpt,
    find_disputed,
    get_true_entities,
    match_entities,
    select_default_mentions,
    select_mentions,
)
from idmodels.views.records import draw_records
from idmodels.views.scatter import has_points
from idmodels.views.text import describe_errors, draw_passage, draw_passage_legend

PANELS = ("text", "disagreements", "graphs", "probabilities", "records", "scores")
GAP, PER_ROW = 24, 3  # but four systems stand in one row
MAX_COPIED_MENTIONS, MAX_COPIED_TOKENS = (
    24,
    100,
)  # mentions and tokens up to which each system has a copy of the text
EXCERPT = 40  # mentions shown of a table, or of a text too long to be shown whole
DRAWN = 4  # mentions in the graphs of Models 1 and 2
LAYOUT_NAMES = {"groups": "entity groups", "lattice": "pair nodes", "signed": "signed graph"}


class SideBySide:
    """The panels of a comparison. An entity has one colour in all of them.

    Parameters
    ----------
    focus
        The mentions to show.
    drawn, around
        The mentions whose graphs to draw. Default: a few `around` a pair, or else around one on
        which the systems differ.
    reference
        The entities whose colours to keep. Default: the true ones, or the first system's.
    selectable
        Let a script find the word under the pointer: see `text.passage`. Such a script has
        switches of its own, and draws anew on a click, so the picture holds nothing hidden.
    clicked
        The index of the disagreement to take apart, if several are `around` the pair.
    """

    def __init__(
        self,
        comparison: Comparison,
        focus: Iterable[int] | None = None,
        drawn: Sequence[int] | None = None,
        reference: Entities | None = None,
        around: Sequence[int] = (),
        selectable: bool = False,
        clicked: int = 0,
    ) -> None:
        self.comparison, self.answers = comparison, comparison.answers
        self.doc, truth = comparison.document, get_true_entities(comparison.document)
        self.names = [mention.text for mention in self.doc.mentions]
        n = self.n = len(self.names)
        self.focus, self.focused, self.selectable = focus, focus is not None, selectable
        self.reference = truth or match_entities(self.answers[0].partition, reference)
        matched: list[Entities] = []
        for answer in self.answers:
            matched.append(match_entities(answer.partition, self.reference, *matched))
        matched, self.truth = assign_colours(matched, truth)
        self.entities, self.disputed = (
            dict(zip(self.answers, matched, strict=True)),
            find_disputed(matched),
        )
        if n > MAX_COPIED_MENTIONS and focus is None and not around:
            broken = [triple for answer in self.answers for triple in answer.contradictions[:1]]
            around = next(iter([*broken, *((d.i, d.j) for d in comparison.disagreements)]), ())
        self.around, self.clicked = around, clicked
        self.shown = sorted(
            {*(self._select_excerpt() if focus is None else select_mentions(focus, n)), *around}
        )
        self.drawn = drawn or self._select_drawn_mentions(around)
        self.across = len(self.answers) if len(self.answers) <= PER_ROW + 1 else PER_ROW
        self.max_width = _compute_column_width(self.across)

    def with_comparison(self, comparison: Comparison) -> "SideBySide":
        """Another comparison of the same document, laid out alike, for a page with no kernel."""
        return SideBySide(
            comparison,
            self.focus,
            self.drawn,
            self.reference,
            self.around,
            False,
            self.clicked,
        )

    def draw_panels(self, panels: Iterable[str] = PANELS) -> Scene:
        """The panels named, one below another."""
        panels = [panels] if isinstance(panels, str) else list(panels)
        for name in set(panels) - set(PANELS):
            raise ValueError(f"a comparison has no panel {name!r}; it has {list(PANELS)}")
        return stack_scenes(*(getattr(self, f"draw_{name}")() for name in panels), gap=20)

    def draw_text(self) -> Scene:
        """A short text under each system; a longer one once, marked where they differ."""
        answers, names = list(self.entities.values()), [answer.name for answer in self.answers]
        brief = (
            self.doc.table is not None or self.focused or len(self.doc.tokens) <= MAX_COPIED_TOKENS
        )
        pins = self._format_pins()
        if has_points(self.doc) or (brief and len(self.shown) <= MAX_COPIED_MENTIONS):
            marks = [
                Marks([entities], self.truth, self.disputed, pins=pins) for entities in answers
            ]
            headings = [self._draw_heading(answer) for answer in self.answers]
            copies = [
                draw_passage(self.doc, m, self.shown, self.max_width, self.selectable)
                for m in marks
            ]
            body, names = (
                _arrange_captioned(list(zip(headings, copies, strict=True)), self.across),
                [],
            )
        else:
            marks = [Marks(answers, self.truth, self.disputed, 15, pins)]
            text = draw_passage(self.doc, marks[0], self.shown, WIDTH, self.selectable)
            outcomes = flow_scenes(map(self._draw_outcome, self.answers), gap=28)
            body = stack_scenes(outcomes, _draw_notes(self.answers, WIDTH), text)
        legend = draw_passage_legend(self.doc, marks, names) if self.n else EMPTY
        remark = "" if has_points(self.doc) else describe_excerpt(self.shown, self.n)
        return stack_scenes(body, legend, parts.draw_note(remark))

    def draw_disagreements(self) -> Scene:
        """Where the systems part, and why."""
        found = self.comparison.disagreements
        broken = draw_contradictions(self.answers, self.names)
        if not found and not broken.height and len(self.answers) > 1 and self.n > 1:
            return parts.draw_text("All give the same answer.", 14, RIGHT, True)
        if not found:
            return broken
        opened = find_nearest(found, self.around, self.clicked)
        embedded_count = 0 if self.selectable else MAX_EMBEDDED
        return stack_scenes(
            broken, draw_disagreements(found, opened, self.names, embedded_count), gap=20
        )

    def draw_graphs(self) -> Scene:
        """Each conditional model's graph, on a few mentions."""
        models = [answer for answer in self.answers if answer.conditional and self.n]
        across = 2 if len(models) == PER_ROW + 1 else min(self.across, PER_ROW)
        graphs = [self._draw_graph(answer, _compute_column_width(across)) for answer in models]
        hits = [hit for _, drawn in graphs for hit in drawn.hits or ()]
        keys = draw_template_keys(hits, counted=False, switches=not self.selectable) if hits else []
        if any(drawn.hits is None for _, drawn in graphs):
            keys += draw_signed_keys() + draw_pin_keys(get_pins_among(models[0].graph, self.drawn))
        pictures = _arrange_captioned([(caption, drawn.scene) for caption, drawn in graphs], across)
        return parts.draw_section("The factor graphs", pictures, parts.draw_legend(*keys))

    def draw_probabilities(self) -> Scene:
        """Each system's pair probabilities, and how far they are from its exact ones."""
        shown = select_linked(list(self.entities.values()), self.shown)
        shown = self.shown if self.focused else sorted({*shown, *self.around})
        cells = list(shown) if len(shown) <= MAX_CELLS else []
        differs = np.ptp([1 * answer.links(cells) for answer in self.answers], axis=0)
        marked = {(cells[a], cells[b]) for a, b in np.argwhere(differs).tolist()}
        tables = []
        for answer, entities in self.entities.items():
            if self.n > 1 and (p := answer.pair_probabilities) is not None:
                remark = answer.probabilistic.variant
                if remark == answer.model.name.lower():  # a baseline has no inference to name
                    remark = "its pair classifier"
                if answer.error is not None and answer.probabilistic.method != "exact":
                    remark += f"; within {math.ceil(100 * answer.error) / 100:.2f} of exact"
                elif answer.settings.quick and answer.probabilistic.method == "mcmc":
                    remark += "; a first estimate"
                elif answer.probabilistic.diagnostics.get("converged") is False:
                    remark += "; not converged"
                table = draw_heatmap(
                    p, MentionStyles(shown, self.names, entities), self.max_width, marked
                )
                caption = self._draw_caption(answer, remark)
                tables.append((caption, stack_scenes(table, self._draw_engine(answer), gap=8)))
        keys = (
            parts.draw_legend(*draw_heatmap_keys(len(shown), self.n, bool(marked)))
            if tables
            else EMPTY
        )
        return parts.draw_section(
            "How likely each pair is", _arrange_captioned(tables, self.across), keys
        )

    def draw_records(self) -> Scene:
        """The records that the models with attributes fill in."""
        shown = self.shown if self.focused else range(self.n)
        filled = [a for a in self.answers if a.conditional and a.graph.nodes.attributes and self.n]
        filled = [answer for answer in filled if answer.transitive]
        lists = [
            stack_scenes(
                parts.draw_note(answer.name, self.max_width, 12),
                draw_records(
                    answer.posterior, MentionStyles(shown, self.names, entities), self.max_width, 4
                ),
                gap=4,
            )
            if answer in filled
            else self._draw_caption(
                answer, "it has no attributes" if answer.transitive else "it has no entities"
            )
            for answer, entities in self.entities.items()
            if answer.conditional and filled
        ]
        return parts.draw_section("The entities, as records", _arrange_grid(lists, self.across))

    def draw_scores(self) -> Scene:
        """Scores against the truth, and times."""
        summaries = [answer.summary() for answer in self.answers]
        metrics = [name for name in ("MUC", "B3", "CEAF-e", "CoNLL") if name in summaries[0]]
        rows = [
            [answer.name, row["inference"], str(row["entities"])]
            + [f"{100 * row[name]:.1f}" for name in metrics]
            + [_format_duration(row["seconds"])]
            for answer, row in zip(self.answers, summaries, strict=True)
        ]
        titles = [f"{name.replace('3', '³')} F1" for name in metrics]
        table = parts.draw_table(["", "inference", "entities", *titles, "time"], rows, left=2)
        return parts.draw_section("Scores and times" if metrics else "Times", table)

    def _draw_graph(self, answer: Answer, max_width: float) -> tuple[Scene, GraphDrawing]:
        """A caption and a graph. A signed graph fits more mentions than the others."""
        graph, entities, shown = answer.graph, self.entities[answer], self.drawn
        layout_name = (
            "lattice" if answer.model.key == "model2" else select_layout(_remove_pins(graph))
        )
        if layout_name == "signed":
            shown = (
                self.shown
                if len(self.shown) <= MAX_COPIED_MENTIONS
                else self._select_related(self.drawn, DRAWN + 1)
            )
        attributes = select_attributes(graph, None, 2 if len(shown) < DRAWN else 1)
        if len(attributes) < len(graph.nodes.attributes):
            attributes = self._find_tipping_attribute(answer) or attributes
        remark = LAYOUT_NAMES[layout_name]
        if len(shown) < self.n:
            numbers = ", ".join(map(str, shown))
            remark += f", on {len(shown)} mentions" if len(shown) > DRAWN else f", on {numbers}"
        if len(attributes) < len(graph.nodes.attributes):
            remark += f"; {attributes[0]} only"
        links = None if answer.transitive else answer.links(range(self.n))
        styles = MentionStyles(shown, self.names, entities, links)
        drawn = draw_graph(graph, layout_name, styles, attributes, max_width, graph.templates)
        return parts.draw_note(f"{answer.name}: {remark}", max_width, 12), drawn

    def _find_tipping_attribute(self, answer: Answer) -> list[str]:
        """The attribute that tips a model in the disagreement that is taken apart, if one does."""
        found, templates = self.comparison.disagreements, answer.graph.templates
        opened = found[find_nearest(found, self.around, self.clicked)] if found else None
        card = opened.scores(answer.name) if opened else None
        if card is None or card.tipping not in templates:
            return []
        return [*templates[card.tipping].attributes[:1]]

    def _draw_engine(self, answer: Answer) -> Scene:
        """Return how far a model's engine is from its probabilities, and a link to its stepper."""
        if answer.settings.quick or not answer.has_stepper:
            return EMPTY
        error, text = answer.engine_error, ""
        if error is not None:
            bound = math.ceil(100 * error - 1e-9) / 100
            text = f"{answer.describe_engine()} is up to {bound:.2f} away."
        button = parts.draw_button("Step through it").with_behaviour(
            role=f"stepper {answer.name}", hidden=True
        )
        return stack_scenes(parts.draw_note(text, self.max_width, 12, FOREGROUND), button, gap=4)

    def _draw_caption(self, answer: Answer, remark: str) -> Scene:
        return parts.draw_note(f"{answer.name}: {remark}", self.max_width, 12)

    def _draw_heading(self, answer: Answer) -> Scene:
        title = parts.draw_title(
            answer.name, self._describe_outcome(answer), self.max_width, size=16
        )
        return stack_scenes(title, _draw_notes([answer], self.max_width), gap=7)

    def _draw_outcome(self, answer: Answer) -> Scene:
        name = parts.draw_text(truncate_text(answer.name, 300, 14, True), 14, bold=True)
        return flow_scenes(
            [name, parts.draw_text(self._describe_outcome(answer), 14, MUTED)], gap=7
        )

    def _describe_outcome(self, answer: Answer) -> str:
        if answer.contradictions:
            return f"not a partition: {format_count(len(answer.contradictions), 'contradiction')}"
        facts = format_count(len(answer.partition.clusters), "entity")
        if self.truth:
            facts += f", {describe_errors(self.entities[answer], self.truth)}"
        return facts

    def _format_pins(self) -> dict[int, str]:
        """For each pinned mention, the mentions that it must be and must not be."""
        settings, pins = self.comparison.settings, defaultdict[int, list[str]](list)
        for sign, pairs in (("=", settings.together), ("≠", settings.apart)):
            for i, j in pairs:
                pins[i].append(f"{sign}{j}")
                pins[j].append(f"{sign}{i}")
        return {i: " ".join(marks) for i, marks in pins.items()}

    def _select_excerpt(self) -> list[int]:
        """The whole text. Of a long one or a table, what is disputed, and then its opening."""
        first = select_default_mentions(self.doc, self.reference, self.n, EXCERPT)
        if len(first) == self.n:
            return first
        if self.doc.table is not None:
            first.sort(key=self.reference.__getitem__)  # so that a cut falls between entities
        differing = self._select_related(sorted(self.disputed)[: EXCERPT // 2], EXCERPT)
        return list(dict.fromkeys([*differing, *first]))[:EXCERPT]

    def _select_related(self, mentions: Sequence[int], most: int) -> list[int]:
        """Some mentions, and then the nearest of those that a system joins to any of them."""
        distances = dict.fromkeys(mentions, 0)
        for entities in self.entities.values():
            for i in mentions:
                for j in np.flatnonzero(np.equal(entities, entities[i])).tolist():
                    distances[j] = min(distances.get(j, self.n), abs(i - j))
        return sorted(sorted(distances, key=distances.__getitem__)[:most])

    def _select_drawn_mentions(self, around: Sequence[int]) -> list[int]:
        """A pair, by default one on which systems differ, and the mention most drawn to each."""
        if len(self.shown) <= DRAWN:
            return self.shown
        inside = [
            (d.i, d.j) for d in self.comparison.disagreements if {d.i, d.j} <= set(self.shown)
        ]
        firsts = {self.reference[i]: i for i in reversed(self.shown)}
        found = list(around or (inside[0] if inside else sorted(firsts.values())[:2]))
        graphs = [answer.graph for answer in self.answers if answer.conditional]
        w = (
            get_weights_among(graphs[-1], self.shown)
            if graphs
            else np.zeros((len(self.shown),) * 2)
        )
        for k in range(DRAWN - len(found)):
            pull = dict(zip(self.shown, w[self.shown.index(found[k])], strict=True))
            found.append(max((i for i in self.shown if i not in found), key=pull.__getitem__))
        return sorted(found)


def _draw_notes(answers: Sequence[Answer], max_width: float) -> Scene:
    notes = (f"{capitalize_first(answer.note)}." for answer in answers if answer.note)
    return parts.draw_note(" ".join(notes), max_width, 12, WRONG)


def _compute_column_width(across: int) -> float:
    return (WIDTH - GAP * (across - 1)) / across


def _arrange_grid(scenes: Sequence[Scene], across: int) -> Scene:
    rows = (scenes[k : k + across] for k in range(0, len(scenes), across))
    return stack_scenes(
        *(arrange_columns(row, _compute_column_width(across), GAP) for row in rows), gap=16
    )


def _arrange_captioned(pictures: Sequence[tuple[Scene, Scene]], across: int) -> Scene:
    """Pictures under their captions, all starting at one height."""
    tallest = max((caption.height for caption, _ in pictures), default=0)
    return _arrange_grid(
        [stack_scenes(c._replace(height=tallest), p, gap=6) for c, p in pictures], across
    )


def _remove_pins(graph: FactorGraph) -> FactorGraph:
    return graph.without(
        *(name for name in ("must-link", "cannot-link") if name in graph.templates)
    )


def _format_duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{max(seconds * 1000, 1):.0f} ms"
