"""The paper's experiment on open data: every system, cross-validated by document."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import NamedTuple

from idmodels._parallel import parallel_map
from idmodels._progress import create_progress_bar
from idmodels.corpus import Document, fetch_gum, fetch_litbank, litbank_folds, stories
from idmodels.evaluation.comparison.systems import name_systems
from idmodels.evaluation.folds import (
    CrossValidation,
    Outcome,
    assign_folds,
    check_labels,
    evaluate_fold,
)
from idmodels.evaluation.replication_table import METRIC, Replication, Row
from idmodels.features.selection import Features, split_features
from idmodels.models import MODELS, System
from idmodels.models.baselines import Baseline

CORPORA = {"gum": fetch_gum, "litbank": fetch_litbank, "stories": stories}
BASELINES = ("single-link", "best-previous-match")
SYSTEMS = (*BASELINES, "model1", "model2", "model3", "antecedent", "hybrid")
ALL_MENTION_SYSTEMS = (*BASELINES, "model3", "antecedent", "hybrid")  # without the slowest
PROTOCOLS: dict[str, dict[str, str]] = {  # the settings given to each system that has them
    "default": {},
    "paper": {"learner": "perceptron", "algorithm": "bansal"},
}


class Experiment(NamedTuple):
    """One block of the table: some systems on the same documents, features and folds."""

    corpus: str
    mentions: str
    features: str
    protocol: str
    models: list[System]
    docs: list[Document]
    fold: list[int]


def replicate(
    corpora: str | Iterable[str] | Iterable[Document] = ("gum", "litbank"),
    mentions: str | None = None,
    features: str | Sequence[str] | None = None,
    systems: Sequence[str | System] | str | System | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    protocol: str = "default",
) -> Replication:
    """Repeat McCallum and Wellner's Figure 2, with error bars and calibration.

    Every system gets the same tuning: one threshold, chosen inside the training folds.

    Parameters
    ----------
    corpora
        One or more of "gum", "litbank" and "stories", or your own labelled documents.
    mentions
        "proper", as in the paper, or "all". Default: the former, and under the default protocol
        then all mentions of LitBank and the stories, without Models 1 and 2.
    features
        "paper", "rich" or both. Default: both on proper mentions, and "rich" on all.
    systems
        Keys of `idmodels.models.MODELS`, or model objects. An object keeps its settings, and is
        compared with the named systems on its own features. Single link always runs.
    seed
        Of the split into five folds. All mentions of LitBank use its ten published folds.
    n_jobs
        How many folds to run at once. The result does not depend on it.
    protocol
        "paper" is the paper's method: its Figure 1 features, the voted perceptron and Bansal's
        algorithm, for Model 3 and the baselines. "default" is each system's default settings.

    Returns
    -------
    Replication
        One row for each system in each experiment.

    Examples
    --------
    >>> from idmodels import replicate
    >>> result = replicate("stories", systems=["model3"], protocol="paper")
    >>> [(row.system, row.learner) for row in result.rows]
    [('Single link', 'pairwise'), ('Model 3', 'perceptron')]
    """
    if mentions not in (None, *METRIC):
        raise ValueError(f'mentions must be "proper" or "all", not {mentions!r}')
    _validate_names("protocol", protocol, PROTOCOLS)
    sets = None if features is None else _validate_names("feature set", features, ["paper", "rich"])
    systems = [systems] if isinstance(systems, str | System) else systems
    _validate_names("system", [s for s in systems or () if not isinstance(s, System)], SYSTEMS)
    if protocol == "paper":
        mentions, sets = mentions or "proper", sets or ["paper"]
        systems = [*BASELINES, "model3"] if systems is None else systems
    experiments = []
    for corpus, docs in _load_corpora(corpora):
        has_all = mentions is None and corpus in ("litbank", "stories")
        for kind in [mentions or "proper", *["all"] * has_all]:
            is_proper = kind == "proper"
            folds = litbank_folds() if corpus == "litbank" and not is_proper else 5
            fold = assign_folds(docs, folds, seed)
            selected = [doc.proper() for doc in docs] if is_proper else docs
            defaults = SYSTEMS if is_proper or mentions else ALL_MENTION_SYSTEMS
            chosen = defaults if systems is None else systems
            for label, models in _create_blocks(chosen, sets, kind, protocol).items():
                experiments.append(
                    Experiment(corpus, kind, label, protocol, models, selected, fold)
                )
    return _run_experiments(experiments, n_jobs)


def _create_blocks(
    systems: Sequence[str | System], sets: list[str] | None, mentions: str, protocol: str
) -> dict[str, list[System]]:
    """Return the systems for each choice of features, by its name. Single link is first."""
    objects = [system for system in systems if isinstance(system, System)]
    default_sets = [] if objects else ["paper", "rich"] if mentions == "proper" else ["rich"]
    choices = [*(sets or default_sets), *(system.features for system in objects)]
    keys, blocks = [key for key in SYSTEMS if key in ("single-link", *systems)], {}
    for features in choices:
        models = [MODELS[key](features) for key in keys]  # type: ignore[call-arg]
        for model in models:
            model.set_params(
                **{k: v for k, v in PROTOCOLS[protocol].items() if k in model.settings()}
            )
        label = _format_features(features)
        models += [copy(model) for model in objects if _format_features(model.features) == label]
        for model in (model for model in models if isinstance(model, Baseline)):
            model.metric = None  # it is tuned like the others, and not by its own `fit`
        blocks[label] = models
    return blocks


def _format_features(features: Features) -> str:
    sets, functions = split_features(features)
    return " + ".join([*sets, *(function.__name__ for function in functions)])


def _run_experiments(experiments: Sequence[Experiment], n_jobs: int) -> Replication:
    jobs = [(e, number) for e in experiments for number in sorted(set(e.fold))]
    results = iter(
        parallel_map(
            _run_fold, create_progress_bar(jobs, description="folds"), n_jobs, pre_dispatch="n_jobs"
        )
    )
    rows, runs = [], []
    for experiment in experiments:
        by_model = zip(*[next(results) for _ in set(experiment.fold)], strict=True)
        block = [
            CrossValidation.from_folds(model, experiment.docs, experiment.fold, outcomes)
            for model, outcomes in zip(experiment.models, by_model, strict=True)
        ]
        named = zip(name_systems(experiment.models), block, strict=True)
        rows += [Row.from_run(*experiment[:4], name, run, block[0]) for name, run in named]
        runs += block
    return Replication(rows, runs)


def _validate_names(what: str, given: str | Iterable[str], known: Iterable[str]) -> list[str]:
    names = [given] if isinstance(given, str) else list(given)
    for name in names:
        if name not in known:
            raise ValueError(f"unknown {what} {name!r}; choose from {list(known)}")
    return names


def _load_corpora(
    corpora: str | Iterable[str] | Iterable[Document],
) -> list[tuple[str, list[Document]]]:
    items = [corpora] if isinstance(corpora, str) else list(corpora)
    if docs := [item for item in items if isinstance(item, Document)]:
        check_labels(docs)
        return [("your documents", docs)]
    return [
        (name, list(CORPORA[name]()))
        for name in _validate_names("corpus", map(str, items), CORPORA)
    ]


def _run_fold(job: tuple[Experiment, int]) -> list[dict[int, Outcome]]:
    """One fold of every system, so that they share the features."""
    experiment, number = job
    probabilities, metric = experiment.mentions == "proper", METRIC[experiment.mentions]
    return [
        evaluate_fold(model, experiment.docs, experiment.fold, probabilities, number, metric)
        for model in experiment.models
    ]
