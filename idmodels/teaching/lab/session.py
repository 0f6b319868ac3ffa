"""The lab without its screen: from the position of every control to a comparison and a picture.

Each position is answered twice: at once with quick estimates, and then, step by step, with the
engines that were asked for.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from idmodels.corpus import Document, stories
from idmodels.corpus.tokens import Span
from idmodels.evaluation.comparison import Comparison, Settings
from idmodels.evaluation.comparison.systems import (
    GraphCache,
    has_encoder,
    load_system,
    name_systems,
)
from idmodels.graph import FactorGraph
from idmodels.inference import ENGINES
from idmodels.models import MODELS, Model, System, puzzles
from idmodels.partition import Partition
from idmodels.teaching.lab import control_options as offers
from idmodels.teaching.lab.edits import (
    Edit,
    Source,
    add_unmarked_mentions,
    apply_corrections,
    get_document,
    join_tokens,
    list_words,
    locate_corrections,
)
from idmodels.views import View
from idmodels.views.canvas.text_metrics import format_list, truncate_text
from idmodels.views.comparison import SideBySide
from idmodels.views.mention_styles import Entities
from idmodels.views.sweep import create_panels_view

MAX_MENTIONS, MAX_CHARACTERS = 200, 20_000
PANELS = ("text", "disagreements", "probabilities", "graphs", "records", "scores")
FIRST_OPTIONS = {"mcmc": {"chains": 1, "samples": 100, "burn_in": 0}}
TYPED, GIVEN = "your text", "your document"


@dataclass(frozen=True)
class LabSettings:
    """The position of every control, as the browser sends it.

    Attributes
    ----------
    source, texts
        The name of a puzzle, of a story, of `GIVEN`, or of one of the `texts` that were typed.
    edits
        Each is the fields of an `Edit`.
    chosen, row_index
        The mention or the pair that was clicked, and the index of the last disagreement that was.
    feature
        The feature that the slider holds. The rest are as in `Settings`.
    """

    source: str
    texts: dict[str, str]
    models: list[str]
    edits: list[dict[str, Any]] = field(default_factory=list)
    names_only: bool = False
    encoder: bool = False
    method: str = ""
    weights: str = "own"
    without: list[str] = field(default_factory=list)
    agreement: float | None = None
    shift: float = 0.0
    feature_shifts: dict[str, float] = field(default_factory=dict)
    feature: str = ""
    chosen: list[int] = field(default_factory=list)
    row_index: int = 0
    panels: list[str] = field(default_factory=lambda: list(PANELS))


class Result(NamedTuple):
    """What the lab shows, what its controls should offer, and whether this is the last word."""

    comparison: Comparison
    view: View
    offers: dict[str, Any]
    is_final: bool
    drawn: Sequence[int]


class _Request(NamedTuple):
    """The settings, resolved for their document. `located` has the mentions of each edit."""

    controls: LabSettings
    graphs: GraphCache
    own: list[FactorGraph]
    settings: Settings
    located: dict[int, Any]
    remarks: list[str]


class LabSession:
    """Answers each position of the controls. It remembers colours, so that they do not jump."""

    def __init__(self, given: Source | None = None, models: Sequence[System | str] = ()) -> None:
        self.sources: Mapping[str, Source] = ({GIVEN: given} if given else {}) | _load_examples()
        yours = _name_user_systems([model for model in models if isinstance(model, System)])
        self.systems: dict[str, System | str] = {key: key for key in MODELS} | yours
        keys = iter(yours)
        self.first = [next(keys) if isinstance(model, System) else model for model in models]
        self._templates = {key: offers.list_user_templates(model) for key, model in yours.items()}
        self._graphs = lru_cache(maxsize=4)(_create_graph_cache)
        self._strongest = lru_cache(maxsize=4)(offers.find_strongest_features)
        self._tipping: list[str] = []
        self._last: Result | None = None
        self._reference: Entities | None = None
        self._colors: dict[tuple[str, Partition], Entities] = {}  # so that Undo restores them
        self._drawn: dict[tuple[int, ...], list[int]] = {}

    def list_menus(self) -> dict[str, Any]:
        """The choices that do not depend on the document."""
        docs = {name: get_document(source) for name, source in self.sources.items()}
        return {
            "sources": [
                [name, doc.to_markup() if doc.table is None else None] for name, doc in docs.items()
            ],
            "typed": TYPED,
            "models": [[key, MODELS[key].name if key in MODELS else key] for key in self.systems],
            "encoded": list(filter(has_encoder, MODELS)),
            "methods": list(ENGINES),
            "panels": list(PANELS),
        }

    def iter_results(
        self, controls: LabSettings, quick_first: bool = True
    ) -> Iterator[Result | None]:
        """A quick result; None after each step of the real work; and then the final result.

        Bad input raises ValueError.
        """
        request, last = self._resolve_request(controls), self._last
        graphs, settings = request.graphs, request.settings
        known = last and last.comparison.graphs is graphs and last.comparison.settings == settings
        comparison = last.comparison if last and known else None
        if quick_first and not comparison:
            quick = replace(settings, method=None, quick=True, options=FIRST_OPTIONS)
            preview = Comparison(graphs, quick, causes=False)
            if last and last.comparison.graphs is graphs:
                partitions = {answer.name: answer.partition for answer in last.comparison.answers}
                for answer in preview.answers:
                    answer.start = partitions.get(answer.name)
            yield self._create_result(request, preview)
        if not comparison:
            comparison = Comparison(graphs, settings)
            yield from (None for _ in comparison.iterate_steps())
        yield self._create_result(request, comparison)

    def _resolve_request(self, controls: LabSettings) -> _Request:
        typed = controls.texts.get(controls.source)
        source = (
            self.sources[controls.source]
            if typed is None
            else _read_typed_text(typed, controls.source)
        )
        edits = [Edit(**edit) for edit in controls.edits if edit["source"] == controls.source]
        changes = locate_corrections(get_document(source), edits)
        graphs = self._graphs(source, tuple(changes.values()), controls.names_only)
        located: dict[int, Any] = dict.fromkeys(changes, ())
        pairs: dict[str, dict[Any, float]] = {"together": {}, "apart": {}, "shift": {}}
        for edit in (edit for edit in edits if edit.kind in pairs):
            if pair := edit.locate_mentions(graphs.document):
                located[edit.id], pairs[edit.kind][tuple(pair)] = pair, edit.amount
        models = tuple(self.systems.get(key, key) for key in controls.models)
        encoder = controls.encoder and any(map(has_encoder, controls.models))
        settings = Settings(models, controls.weights, controls.method or None, encoder=encoder)
        own = [
            graphs.get_graph(s)
            for model in models
            if isinstance(s := load_system(model, encoder), Model)
        ]
        parts = {*offers.list_switches(own), *self._list_user_templates(controls)}
        weights = {name for graph in own if controls.feature_shifts for name in graph.weights}
        settings = replace(
            settings,
            together=[*pairs["together"]],
            apart=[*pairs["apart"]],
            pair_shifts=pairs["shift"],
            without=[name for name in controls.without if name in parts],
            agreement=controls.agreement,
            shift=controls.shift,
            feature_shifts={k: x for k, x in controls.feature_shifts.items() if k in weights},
        )
        remarks = ["names only"] * controls.names_only + _describe_corrections(
            get_document(source), changes
        )
        return _Request(controls, graphs, own, settings, located, remarks)

    def _create_result(self, request: _Request, comparison: Comparison) -> Result:
        controls, doc = request.controls, comparison.document
        if not self._last or self._last.comparison.graphs is not comparison.graphs:
            self._reference, self._drawn = None, {}
        chosen = tuple(sorted({i for i in controls.chosen if i < len(doc.mentions)}))
        drawn = self._drawn.get(chosen) if chosen else None
        key = controls.source, comparison.run_all().answers[0].partition
        reference = self._colors.get(key, self._reference)
        panels = SideBySide(comparison, None, drawn, reference, chosen, True, controls.row_index)
        self._reference = self._colors[key] = panels.reference
        self._drawn[chosen] = list(panels.drawn)
        view = create_panels_view(panels, controls.panels, request.remarks)
        yours = {
            name: offers.list_weight_names(name, request.own)
            for name in self._list_user_templates(controls)
        }
        is_final = not comparison.settings.quick
        self._tipping = offers.find_tipping_features(comparison) if is_final else self._tipping
        features = ["bias", *self._strongest(tuple(request.own)), *self._tipping, controls.feature]
        features += [*controls.feature_shifts, *chain(*yours.values())]
        options = {
            "source": controls.source,
            "hint": _get_hint(comparison, controls),
            "words": list_words(doc),
            "spaces": [bool(token.space_after) for token in doc.tokens],
            "extensible": doc.table is None and not comparison.puzzle,
            "mentions": [(m.text[:40], m.start, m.end) for m in doc.mentions],
            "located": {str(key): where for key, where in request.located.items()},
            "switches": [name for name in offers.list_switches(request.own) if name not in yours],
            "yours": list(yours.items()),
            "features": offers.format_feature_weights(comparison, features),
            "labels": offers.describe_features(features),
            "pair": offers.format_pair_weights(comparison, chosen),
        }
        self._last = Result(comparison, view, options, is_final, panels.drawn)
        return self._last

    def _list_user_templates(self, controls: LabSettings) -> list[str]:
        return [name for key in controls.models for name in self._templates.get(key, ())]


def _name_user_systems(systems: Sequence[System]) -> dict[str, System]:
    """A user's systems, each by a name that none of ours has."""
    built_in_names, renamed = {system.name for system in MODELS.values()}, []
    for system, name in zip(
        systems, (name_systems([system])[0] for system in systems), strict=True
    ):
        renamed.append(copy.copy(system))
        if name in built_in_names or name in MODELS:
            vars(renamed[-1])["name"] = f"Your {name}"
    return dict(zip(name_systems(renamed), renamed, strict=True))


@cache
def _load_examples() -> dict[str, Source]:
    return {f"puzzle: {p.name}": p for p in puzzles()} | {f"story: {d.name}": d for d in stories()}


@lru_cache(maxsize=8)
def _read_typed_text(text: str, name: str) -> Document:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the lab takes up to {MAX_CHARACTERS:,} characters; use idm.compare")
    doc = _parse_text(text, name)
    return add_unmarked_mentions(doc) if "[" in text and "[" not in doc.text else doc


@lru_cache(maxsize=8)
def _parse_text(text: str, name: str) -> Document:
    return Document.from_string(text, name)


def _create_graph_cache(
    source: Source, changes: Sequence[tuple[str, Span]], names_only: bool
) -> GraphCache:
    graphs = GraphCache(apply_corrections(source, changes, names_only))
    if (n := len(graphs.document.mentions)) > MAX_MENTIONS:
        raise ValueError(
            f"the lab takes up to {MAX_MENTIONS} mentions, and this has {n:,}; "
            "shorten it, keep the names only, or use idm.compare"
        )
    return graphs


def _describe_corrections(doc: Document, changes: Mapping[int, tuple[str, Span]]) -> list[str]:
    """Which mentions were added, and which removed."""
    description = []
    for way, done in (("add", "added"), ("remove", "removed")):
        if phrases := [join_tokens(doc, span) for kind, span in changes.values() if kind == way]:
            named = format_list([f"“{truncate_text(phrase, 170)}”" for phrase in phrases], 4)
            description.append(f"{named} {done}")
    return description


def _get_hint(comparison: Comparison, controls: LabSettings) -> str:
    if comparison.puzzle:
        return comparison.puzzle.point
    text = controls.texts.get(controls.source, "")
    if (
        "|" in text
        and _parse_text(text, controls.source).gold
        and not _read_typed_text(text, controls.source).gold
    ):
        return "Mentions were found in the sentences that have no brackets, so nothing is scored."
    if "[" in comparison.document.text and controls.source in controls.texts:
        return "This is read as prose, brackets and all. To make a mention, select its words below."
    return ""
