"""Several systems on one document, side by side."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from idmodels._display import Showable
from idmodels.corpus import Document, story
from idmodels.evaluation.comparison.answers import Answer
from idmodels.evaluation.comparison.causes import Experiments
from idmodels.evaluation.comparison.disagreements import Disagreement, find_disagreements
from idmodels.evaluation.comparison.report import format_report
from idmodels.evaluation.comparison.settings import Settings
from idmodels.evaluation.comparison.systems import GraphCache, load_system, name_systems
from idmodels.evaluation.comparison.transforms import apply_settings, apply_weight_settings
from idmodels.models import Model, Puzzle, System

if TYPE_CHECKING:
    import pandas as pd


def compare(
    doc: Document | Puzzle | None = None,
    models: Iterable[System | str] | None = None,
    weights: str = "own",
    method: str | None = None,
    **settings: Any,
) -> "Comparison":
    """Run several systems on a document or a puzzle, and find why they disagree.

    Parameters
    ----------
    doc
        Default: the first embedded story.
    models
        Fitted systems, or keys such as "hybrid" for pretrained ones. Default: Models 1, 2 and 3.
    weights
        "own", or "shared" to give the models the same pair weights and evidence.
    method
        One engine for all the models. Default: each its own.
    settings
        Any other fields of `Settings`.

    Returns
    -------
    Comparison
        The answers and their disagreements.

    Examples
    --------
    >>> import idmodels as idm
    >>> comparison = idm.compare(idm.puzzle("bonus"), method="exact")
    >>> comparison["Model 2"].partition, comparison["Model 3"].partition
    (Partition({0}, {1}), Partition({0, 1}))
    >>> {d.cause for d in comparison.disagreements}
    {'structure'}
    """
    if unknown := settings.keys() - Settings.__dataclass_fields__.keys():
        raise ValueError(f"compare has no setting {unknown.pop()!r}")
    models = [models] if isinstance(models, str | System) else models
    chosen = Settings.models if models is None else tuple(models)
    if not isinstance(doc, Document | Puzzle | None):
        raise ValueError(f"compare takes a Document or a Puzzle, not {type(doc).__name__}")
    graphs = GraphCache(story() if doc is None else doc)
    return Comparison(graphs, Settings(chosen, weights, method, **settings)).run_all()


class Comparison(Showable):
    """The result of `compare`: each system's answer, and why they differ. Index it by name.

    `compare` creates it. Without `causes` it runs no experiments, and finds no cause.

    Attributes
    ----------
    answers
        One `Answer` for each system.
    puzzle
        The puzzle, if `document` is one's.

    Examples
    --------
    >>> import idmodels as idm
    >>> idm.compare(idm.puzzle("bonus"))["Model 3"].partition
    Partition({0, 1})
    """

    def __init__(self, graphs: GraphCache, settings: Settings, causes: bool = True) -> None:
        if isinstance(settings.without, str):
            settings = replace(settings, without=[settings.without])
        settings.check_values(len(graphs.document.mentions))
        self.graphs, self.settings, self._causes = graphs, settings, causes
        self.puzzle, self.document = graphs.puzzle, graphs.document
        self.models = [load_system(model, settings.encoder) for model in settings.models]
        graphs.check_names(self.models, settings)
        self.answers = list(map(self._create_answer, name_systems(self.models), self.models))

    def run_all(self) -> "Comparison":
        """Run every system now, so that any refusal comes now."""
        models = [answer for answer in self.answers if answer.posterior and answer.conditional]
        refused = all(answer.posterior.method != "exact" for answer in models)
        if self.settings.method == "exact" and models and refused:
            raise ValueError(models[-1].note)
        return self

    def vary(self, **settings: Any) -> "Comparison":
        """Run the comparison again, with some settings changed.

        Parameters
        ----------
        settings
            Fields of `Settings`.

        Returns
        -------
        Comparison
            A new comparison.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.compare(idm.puzzle("bonus")).vary(together=[(0, 1)]).disagreements
        []
        """
        return self._copy_with(**settings).run_all()

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        """Each move on which the systems differ, and why."""
        return find_disagreements(self.answers, self._experiments if self._causes else None)

    def iterate_steps(self) -> Iterator[object]:
        """Compute all that its picture needs, yielding after each run of an engine."""
        for answer in self.answers:
            yield answer.partition
            yield answer.pair_probabilities, answer.error, answer.engine_error
        if len({answer.partition for answer in self.run_all().answers}) > 1:
            for rerun in (self._experiments.unpinned, self._experiments.shared):
                yield from (answer.partition for answer in rerun.values())

    def describe_settings(self) -> list[str]:
        """Its settings, in words."""
        weights = "the puzzle's weights" if self.puzzle else "own weights"
        for source in self._list_sources("pair")[:1]:
            weights = f"shared weights ({self.answers[self.models.index(source)].name}'s)"
        engines = f"engine “{self.settings.method}”" if self.settings.method else "own engines"
        engines = "quick estimates" if self.settings.quick and not self.settings.method else engines
        mentions = self.document.mentions
        changes = self.settings.describe_changes(
            lambda i: f"“{shorten(mentions[i].text, 32, placeholder='…')}” ({i})"
        )
        return [weights, engines, *changes]

    def table(self) -> "pd.DataFrame":
        """Return each system's engine, entities, scores against the truth, error and time.

        Returns
        -------
        DataFrame
            One row for each system.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.compare(idm.puzzle("bonus")).table().index.tolist()
        ['Model 1', 'Model 2', 'Model 3']
        """
        import pandas as pd

        return pd.DataFrame(
            {answer.name: answer.summary() for answer in self.answers}
        ).T.infer_objects()

    def save_html(self, path: str | Path) -> None:
        """Write one page that works offline, with no Python.

        Parameters
        ----------
        path
            The file to write.

        Examples
        --------
        >>> from idmodels import compare
        >>> compare().save_html("models.html")  # doctest: +SKIP
        """
        self.show().save_html(path)

    def __getitem__(self, key: int | str) -> Answer:
        if not isinstance(key, str):
            return self.answers[key]
        named = [answer for answer in self.answers if answer.name == key]
        for answer in named or [a for a in self.answers if key in (a.model.name, a.model.key)]:
            return answer
        raise KeyError(f"no system {key!r} among {[answer.name for answer in self.answers]}")

    def __repr__(self) -> str:
        return format_report(
            self.document, self.describe_settings(), self.answers, self.disagreements
        )

    def _copy_with(self, **settings: Any) -> "Comparison":
        return Comparison(self.graphs, replace(self.settings, **settings))

    @cached_property
    def _experiments(self) -> Experiments:
        settings = self.settings
        unpinned = shared = list[Answer]()
        if settings.together or settings.apart:
            unpinned = self._copy_with(together=(), apart=()).answers
        groups = [*map(self.graphs.get_weight_group, self.models)]
        if settings.weights == "own" and not self.puzzle and len({*groups}) < len(groups):
            shared = self._copy_with(weights="shared").answers
        unshared = {
            a.name for a, group in zip(self.answers, groups, strict=True) if group != "pair"
        }
        return Experiments({a.name: a for a in unpinned}, {a.name: a for a in shared}, unshared)

    def _list_sources(self, group: object) -> list[System]:
        is_shared = self.settings.weights == "shared"
        return self.graphs.list_weight_sources(self.models, group) if is_shared else []

    def _create_answer(self, name: str, model: System) -> Answer:
        start, settings, graph, ignored = time.perf_counter(), self.settings, None, []
        group = self.graphs.get_weight_group(model)
        sources = self._list_sources(group)
        if isinstance(model, Model):
            graph, applied_count = self.graphs.get_graph(model), len(model.transforms)
            model = apply_settings(model, settings, [*map(self.graphs.get_graph, sources)])
            for transform in model.transforms[applied_count:]:
                graph = transform(graph)
        elif settings.feature_weights or settings.feature_shifts:
            model = apply_weight_settings(model, settings, self.graphs.get_graph(model))
        if (self.puzzle or settings.weights == "shared") and group != "pair" and len(sources) < 2:
            ignored.append("keeps its own weights")
        if graph is None and settings.method:
            ignored.append("keeps its own method")
        if graph is None and (settings.together or settings.apart or settings.without):
            ignored.append("takes no pins or switches")
        shifted = settings.shift or settings.pair_weights or settings.pair_shifts
        if shifted and (graph is None or "pair" not in graph.templates):
            ignored.append("has no pair weights to change")
        remarks = [f"{name} {', and '.join(ignored)}"] * bool(ignored)
        seconds = time.perf_counter() - start
        return Answer(name, model, self.document, graph, settings, seconds, remarks)
