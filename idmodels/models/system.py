"""What all systems share: features, named weights, and a file format."""

import copy
import inspect
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import as_file
from pathlib import Path
from typing import Any, ClassVar, Self

from idmodels._display import Showable
from idmodels._names import create_name_error
from idmodels._parallel import parallel_map
from idmodels.corpus import Document
from idmodels.features import Features, PairFeatures
from idmodels.features.text import encoder
from idmodels.graph import FactorGraph
from idmodels.graph.loglinear import validate_weights
from idmodels.inference import Posterior
from idmodels.models import saving
from idmodels.models.explanation import Explanation
from idmodels.models.inputs import Inputs, Source, create_inputs
from idmodels.models.weight_names import WEIGHTS_DIRECTORY, WeightNames
from idmodels.partition import Partition


class System(Showable):
    """A system that partitions mentions into entities.

    As in scikit-learn, a constructor only stores its settings, `fit` returns the model, and what
    was learned ends in an underscore.

    Attributes
    ----------
    weights_
        Every learned number, by name.
    trained_on_
        "text", "table" or both: the kinds of document that the weights are for.
    record_features_
        The feature set for tables that the weights are for.
    loaded
        What a pretrained or loaded system's file held. Each `fit` starts from it.
    """

    name: ClassVar[str]
    key: ClassVar[str]  # its name in files and on the command line
    weights_file: ClassVar[str | None] = None  # the stem of the file that `pretrained` reads
    limits: ClassVar[dict[str, int]] = {"text": 20_000, "table": 1_000_000}  # mentions, rows
    features: Features
    weights_: dict[str, float]
    trained_on_: list[str]
    record_features_ = "supervised"
    loaded: saving.LoadedWeights | None = None

    def __init_subclass__(cls) -> None:
        """A user's class has its own name, on screen and in the files that it saves."""
        cls.name, cls.key = vars(cls).get("name", cls.__name__), vars(cls).get("key", cls.__name__)

    def fit(self, docs: Document | Iterable[Document]) -> Self:
        """Learn the weights from labelled documents, and return the system."""
        return self._fit_documents(docs, None)

    def graph(self, doc: Source) -> FactorGraph:
        """Return the system's factor graph for a document."""
        raise NotImplementedError

    def infer(
        self, doc: Document, method: str | None = None, seed: int = 0, **options: Any
    ) -> Posterior:
        """Return the posterior over the partitions of a document.

        Parameters
        ----------
        doc
            A text or a table.
        method, seed, options
            As in `idmodels.infer`.

        Returns
        -------
        Posterior
            The best partition, probabilities and entity records.

        Examples
        --------
        >>> from idmodels import Document
        >>> import idmodels as idm
        >>> posterior = idm.Model3.pretrained().infer(Document.from_markup("[Ann] hid [her] key."))
        >>> bool(posterior.pair_probabilities[0, 1] > 0.5)
        True
        """
        raise NotImplementedError

    def best(self, doc: Document, seed: int = 0) -> Posterior:
        """Return the fastest result with a `partition` and `entities`, if not probabilities."""
        return self.infer(doc, seed=seed)

    def predict(self, doc: Document) -> Partition:
        """Return the best partition of the document's mentions."""
        raise NotImplementedError

    def predict_all(self, docs: Iterable[Document], n_jobs: int | None = 1) -> list[Partition]:
        """Return `predict` for each document.

        Parameters
        ----------
        docs
            Texts or tables.
        n_jobs
            The number of joblib workers. The result does not depend on it.

        Returns
        -------
        list of Partition
            In the order of `docs`.

        Examples
        --------
        >>> import idmodels as idm
        >>> [len(partition) for partition in idm.Model3.pretrained().predict_all([idm.story()])]
        [14]
        """
        return parallel_map(self.predict, docs, n_jobs)

    def explain(
        self, doc: Document, i: int, j: int, posterior: Posterior | None = None
    ) -> Explanation:
        """Return the score of a pair of mentions by feature, and its probability.

        Parameters
        ----------
        doc
            A text or a table.
        i, j
            Mention indices.
        posterior
            A result for `doc` to take the probability from. Default: run inference.

        Returns
        -------
        Explanation
            It shows itself as a waterfall chart.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.Model3.pretrained().explain(idm.story(), 0, 1).show().svg()[:4]
        '<svg'
        """
        raise NotImplementedError

    def inputs(self, doc: Source, **options: Any) -> Inputs:
        """Return what the system reads of a document, after checking it against `limits`."""
        x = create_inputs(
            doc, features=self.features, record_features=self.record_features_, **options
        )
        if not self.limits[x.kind]:
            raise ValueError(f"{self.name} is for text, and {doc.name} is a {x.kind}")
        if x.size > self.limits[x.kind]:
            raise ValueError(
                f"{self.name} takes up to {self.limits[x.kind]:,} {x.unit}, "
                f"and {doc.name} has {x.size:,}"
            )
        return x

    def pairs(self, doc: Document) -> PairFeatures:
        """Return a document's pair features."""
        return self.inputs(doc).pair_features

    def get_weights(self, x: Inputs) -> dict[str, float]:
        """Return `weights_`, after checking that they exist and suit this kind of document."""
        if x.kind not in self._require_fitted().trained_on_:
            raise ValueError(
                f"this {self.name} has weights for {' and '.join(self.trained_on_)} only, "
                f"and {x.document.name} is a {x.kind}"
            )
        return self.weights_

    def with_weights(self, weights: Mapping[str, float]) -> Self:
        """Return a copy with some weights changed. If it is unfitted, the rest are 0 or default.

        Parameters
        ----------
        weights
            New values by name. A name that no feature or template can have raises ValueError.

        Returns
        -------
        Model
            A copy.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.Model3("paper").with_weights({"identical": 5}).weights_
        {'identical': 5.0}
        """
        weights = validate_weights(weights)
        self.check_weight_names(weights)
        return self._ensure_weights()._map_weights(lambda old: old | weights)

    def find_unknown_weights(self, names: Iterable[str]) -> list[str]:
        """Return those of `names` that no feature or template of the system can have."""
        system, names = self._ensure_weights(), sorted(names)
        if not names:
            return []
        known = WeightNames(system, system._list_weight_names(names))
        return [name for name in names if not known.accepts_name(name)]

    def check_weight_names(self, names: Iterable[str]) -> None:
        """Raise ValueError for the first of `find_unknown_weights`."""
        for name in self.find_unknown_weights(names):
            added = [template.name for template in getattr(self, "added", ())]
            raise create_name_error("feature or weight", name, self._list_weight_names(added))

    def describe_learner(self, docs: Sequence[Document]) -> str:
        """Return the name of the learner that `fit` runs on `docs`."""
        raise NotImplementedError

    def describe_partitioner(self) -> str:
        """Return the name of the algorithm that `predict` runs."""
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        """Return the constructor's arguments."""
        names = inspect.signature(type(self)).parameters
        return {name: getattr(self, "added" if name == "templates" else name) for name in names}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return `settings`, under scikit-learn's name for them."""
        return self.settings()

    def set_params(self, **settings: Any) -> Self:
        """Change some `settings`, as scikit-learn's searches do, and return the system."""
        for name in settings.keys() - self.settings().keys():
            raise create_name_error("setting", name, self.settings())
        self.__init__(**self.settings() | settings)  # type: ignore[misc]
        return self

    def __sklearn_clone__(self) -> Self:
        other = copy.copy(self)
        for name in ("weights_", "trained_on_", "record_features_"):
            vars(other).pop(name, None)
        return other

    def save(self, path: str | Path) -> None:
        """Write the settings and weights as versioned JSON. `load` reads it.

        Parameters
        ----------
        path
            The file to write.

        Examples
        --------
        >>> import idmodels as idm
        >>> import idmodels as idm, tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     idm.Model3("paper").with_weights({"bias": -1}).save(f"{directory}/weights.json")
        ...     idm.load(f"{directory}/weights.json").weights_
        {'bias': -1.0}
        """
        saving.save_model(self._require_fitted(), path)

    @classmethod
    def pretrained(cls, variant: str | None = None) -> Self:
        """Return the system with the weights that ship with the package, for text and tables.

        Parameters
        ----------
        variant
            "encoder", for any model but the baselines, needs that extra. With "encoder:DIRECTORY"
            the transformer is read from there, and nothing is downloaded.

        Returns
        -------
        Model
            A fitted instance of this class.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.Hybrid.pretrained().trained_on_
        ['text']
        """
        variant, _, directory = (variant or "").partition(":")
        stem = "-".join(filter(None, [cls.weights_file or cls.key, variant]))
        if not cls.weights_file or not (WEIGHTS_DIRECTORY / f"{stem}.json").is_file():
            raise ValueError(f"no weights called {stem!r} ship with the package; call fit")
        with as_file(WEIGHTS_DIRECTORY / f"{stem}.json") as path:
            model = saving.load_model(path, {cls.weights_file: cls})
        if directory:
            if not encoder.is_default(directory):
                raise ValueError(
                    f"the weights that ship are for {encoder.DEFAULT_ENCODER}, and {directory} is "
                    f'another model; fit your own with features=["rich", "encoder:{directory}"]'
                )
            model.features = ["rich", f"encoder:{directory}"]
        return model

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [f"{k}={v!r}" for k, v in self.settings().items() if v != defaults[k].default]
        state = f"{len(self.weights_):,} weights" if hasattr(self, "weights_") else "not fitted"
        return f"<{type(self).__name__}({', '.join(changed)}): {state}>"

    def _fit_documents(self, docs: Any, start: Mapping[str, float] | None, **options: Any) -> Self:
        docs = [docs] if isinstance(docs, Document) else list(docs)
        kinds = {self.inputs(doc).kind for doc in docs}
        for doc in (doc for doc in docs if doc.gold is None):
            raise ValueError(f"{doc.name} has no entity labels to learn from")
        if not any(len(doc.gold) - len(doc.gold.unknown) > 1 for doc in docs):
            raise ValueError(
                "there is nothing to learn from: no document has two mentions with labels"
            )
        base = self.loaded or saving.LoadedWeights({}, [], "unsupervised")
        trainer, is_partial = copy.copy(self), options.get("trainable") is not None
        if is_partial and not self.loaded and hasattr(self, "weights_"):
            base = saving.LoadedWeights(self.weights_, self.trained_on_, self.record_features_)
        # Labels on a table replace its unsupervised weights, unless those are to stay fixed.
        trainer.record_features_ = base.record_features
        if base.record_features == "unsupervised" and "table" in kinds and not is_partial:
            trainer.record_features_ = "supervised"
        trainer.weights_, trainer.trained_on_ = base.weights, sorted(kinds.union(base.trained_on))
        trainer.check_weight_names(validate_weights(start or {}))
        start = {**base.weights, **(start or {})} or None
        self.weights_ = trainer._learn_weights(docs, start, **options)
        self.trained_on_, self.record_features_ = trainer.trained_on_, trainer.record_features_
        return self

    def _learn_weights(self, docs: list[Document], start: Any) -> dict[str, float]:
        raise NotImplementedError

    def _list_weight_names(self, candidates: Sequence[str]) -> set[str]:
        """Return its weights' names on the sample text, and any `candidates` known to act."""
        raise NotImplementedError

    def _ensure_weights(self) -> Self:
        """Return the system, or if it is unfitted a copy that runs on its default weights."""
        if hasattr(self, "weights_"):
            return self
        other = copy.copy(self)
        other.weights_, other.record_features_ = {}, "unsupervised"
        other.trained_on_ = sorted(kind for kind, limit in self.limits.items() if limit)
        return other

    def _map_weights(self, change: Any) -> Self:
        """Return a copy with the function `change` applied to its current and loaded weights."""
        other = copy.copy(self)
        if hasattr(self, "weights_"):
            other.weights_ = change(self.weights_)
        if self.loaded:
            other.loaded = self.loaded._replace(weights=change(self.loaded.weights))
        return other

    def _require_fitted(self) -> Self:
        if not hasattr(self, "weights_"):
            name = type(self).__name__
            other = f"use {name}.pretrained()" if self.weights_file else "with_weights"
            raise ValueError(f"this {name} has no weights yet: call fit, or {other}")
        return self
