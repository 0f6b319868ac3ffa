"""Cross-validation: each document is predicted by weights that were learned without it."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from idmodels._parallel import parallel_map
from idmodels._progress import create_progress_bar
from idmodels.corpus import Document
from idmodels.evaluation.calibration import Calibration
from idmodels.evaluation.significance import Interval, paired_bootstrap
from idmodels.graph.variables import Floats
from idmodels.metrics import Scores, score
from idmodels.models import Model, System
from idmodels.models.likelihood import LogLikelihood, add_log_likelihoods
from idmodels.models.tuning import apply_threshold, select_threshold
from idmodels.partition import Partition

SAMPLES = 200
Folds = int | Sequence[Sequence[str]]


class Outcome(NamedTuple):
    """What happened on one held-out document."""

    partition: Partition
    scores: Scores
    calibration: Calibration | None
    log_likelihood: LogLikelihood | None = None


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """The held-out results of one model.

    Attributes
    ----------
    documents, fold, outcomes
        For each document: itself, the number of its fold, and its `Outcome`.

    Examples
    --------
    >>> import idmodels as idm
    >>> len(idm.cross_validate(idm.Model3("paper"), idm.stories()[:9]).predictions)
    9
    """

    model: System
    documents: Sequence[Document]
    fold: Sequence[int]
    outcomes: Sequence[Outcome]

    @classmethod
    def from_folds(
        cls,
        model: System,
        docs: Sequence[Document],
        fold: Sequence[int],
        results: Iterable[dict[int, Outcome]],
    ) -> "CrossValidation":
        """Combine what `evaluate_fold` returned for each fold."""
        outcomes = {k: outcome for result in results for k, outcome in result.items()}
        return cls(model, docs, fold, [outcomes[k] for k in range(len(docs))])

    @property
    def predictions(self) -> list[Partition]:
        """Each document's predicted partition."""
        return [outcome.partition for outcome in self.outcomes]

    @property
    def per_document(self) -> list[Scores]:
        """Each document's scores."""
        return [outcome.scores for outcome in self.outcomes]

    @property
    def scores(self) -> Scores:
        """The scores over all documents, with counts summed as the reference scorer does."""
        return sum(self.per_document, Scores())

    @property
    def calibration(self) -> Calibration | None:
        """How good the pair probabilities were, if they were requested."""
        found = [outcome.calibration for outcome in self.outcomes if outcome.calibration]
        return sum(found, Calibration()) if found else None

    @property
    def log_likelihood(self) -> LogLikelihood | None:
        """That of all the held-out documents' true partitions, if it was requested."""
        found = [outcome.log_likelihood for outcome in self.outcomes if outcome.log_likelihood]
        return add_log_likelihoods(found) if found else None

    def interval(self, metric: str = "conll", against: "CrossValidation | None" = None) -> Interval:
        """Return an F1 with its 95% bootstrap interval.

        Parameters
        ----------
        metric
            The name of a metric of `score`.
        against
            Another model's results on the same documents. The interval is then that of the gain
            over it.

        Returns
        -------
        Interval
            The estimate, and its lower and upper ends.

        Examples
        --------
        >>> import idmodels as idm
        >>> result = idm.cross_validate(idm.Model3("paper"), idm.stories()[:9])
        >>> value, low, high = result.interval("muc")
        >>> low <= value <= high
        True
        """
        if against and [d.gold for d in against.documents] != [d.gold for d in self.documents]:
            raise ValueError("two models can be compared only on the same documents")
        return paired_bootstrap(
            self.per_document, against.per_document if against else None, metric
        )

    def __repr__(self) -> str:
        size = f"{len(set(self.fold))} folds of {len(self.documents)} documents"
        brier = f"\nBrier score {self.calibration.brier:.4f}" if self.calibration else ""
        total = self.log_likelihood
        likelihood = "\nlog-likelihood {:.2f} ± {:.2f}".format(*total) if total else ""
        return f"{self.model.name}, {size}\n{self.scores!r}{brier}{likelihood}"


def cross_validate(
    model: System,
    docs: Iterable[Document] | Document,
    folds: Folds = 5,
    seed: int = 0,
    n_jobs: int = 1,
    probabilities: bool = False,
    log_likelihood: bool = False,
) -> CrossValidation:
    """Train a copy of a model on all folds but one and test it on that one, for each fold.

    Parameters
    ----------
    model
        A model or a baseline. It is not changed.
    docs
        Labelled documents. A single table is first cut into one for each fold, by entity.
    folds
        How many; or for each fold the names of its documents, as from `corpus.litbank_folds`.
    seed
        Of the split into folds.
    n_jobs
        How many folds to run at once. The result does not depend on it.
    probabilities
        Also measure the calibration of pair probabilities. Sampled ones come from a short run.
    log_likelihood
        Also compute the held-out log-likelihood: see `Model.compute_log_likelihood`.

    Returns
    -------
    CrossValidation
        The held-out predictions and scores.

    Examples
    --------
    >>> import idmodels as idm
    >>> result = idm.cross_validate(idm.Model3(), [doc.proper() for doc in idm.stories()], folds=3)
    >>> len(result.predictions), result.scores["muc"].f1 > 0.7
    (40, True)
    """
    if not isinstance(model, System):
        raise ValueError(f"expected a model such as Model3(), not {model!r}")
    if log_likelihood and not isinstance(model, Model):
        raise ValueError(f"{model.name} gives no probability to a partition: no log_likelihood")
    docs = [docs] if isinstance(docs, Document) else list(docs)
    check_labels(docs)
    if len(docs) == 1 and docs[0].table is not None and isinstance(folds, int):
        docs = _split_by_entity(docs[0], folds, seed)
    fold = assign_folds(docs, folds, seed)
    job = partial(evaluate_fold, model, docs, fold, probabilities, log_likelihood=log_likelihood)
    numbers = sorted(set(fold))
    results = parallel_map(
        job, create_progress_bar(numbers, description="folds"), n_jobs, pre_dispatch="n_jobs"
    )
    return CrossValidation.from_folds(model, docs, fold, results)


def check_labels(docs: Sequence[Document]) -> None:
    """Refuse anything but labelled documents."""
    for doc in docs:
        if getattr(doc, "gold", None) is None:
            raise ValueError(f"cross-validation needs documents with entity labels, not {doc!r}")


def assign_folds(docs: Sequence[Document], folds: Folds, seed: int) -> list[int]:
    """The number of each document's fold."""
    if isinstance(folds, int):
        return _assign_randomly(len(docs), folds, seed, "documents")
    numbers = {name: number for number, names in enumerate(folds) for name in names}
    if len(folds) < 2 or len(numbers) < sum(map(len, folds)):
        raise ValueError("there must be two or more folds, and no document in two of them")
    for doc in docs:
        if doc.name not in numbers:
            raise ValueError(f"{doc.name} is in none of the folds")
    return [numbers[doc.name] for doc in docs]


def evaluate_fold(
    model: System,
    docs: Sequence[Document],
    fold: Sequence[int],
    probabilities: bool,
    number: int,
    tuning_metric: str | None = None,
    log_likelihood: bool = False,
) -> dict[int, Outcome]:
    """Train without fold `number`, and return the outcome of each of its documents by index.

    With a `tuning_metric`, the partitions use a threshold chosen inside the training folds.
    """
    training = [doc for doc, k in zip(docs, fold, strict=True) if k != number]
    fitted = tuned = copy(model).fit(training)
    if tuning_metric:
        tuned = apply_threshold(
            fitted, select_threshold(model, training, tuning_metric, fold_count=1)
        )
    outcomes = {}
    for index, doc in enumerate(docs):
        if fold[index] == number and doc.gold is not None:
            partition = tuned.predict(doc)
            p = _compute_probabilities(fitted, doc) if probabilities else None
            calibration = None if p is None else Calibration.from_probabilities(doc.gold, p)
            likelihood = cast(Model, fitted).compute_log_likelihood(doc) if log_likelihood else None
            outcomes[index] = Outcome(
                partition, score(doc.gold, partition), calibration, likelihood
            )
    return outcomes


def _compute_probabilities(model: System, doc: Document) -> Floats:
    """The system's own; where those are sampled, from a run of fixed length."""
    if isinstance(model, Model):
        posterior = model.infer(doc, "mcmc", samples=SAMPLES, chains=2, tempering=False)
    else:
        posterior = model.infer(doc)
    assert posterior.pair_probabilities is not None
    return posterior.pair_probabilities


def _assign_randomly(count: int, folds: int, seed: int, what: str) -> list[int]:
    if not 2 <= folds <= count:
        raise ValueError(
            f"{count} {what} cannot make {folds} folds: use 2 or more, but no more than that"
        )
    return (np.random.default_rng(seed).permutation(count) % folds).tolist()


def _split_by_entity(table: Document, folds: int, seed: int) -> list[Document]:
    labels = np.asarray(table.gold)
    fold = np.array(_assign_randomly(len(set(labels)), folds, seed, "entities"))[labels]
    return [table.select(np.flatnonzero(fold == number).tolist()) for number in range(folds)]
