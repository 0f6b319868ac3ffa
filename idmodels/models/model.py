"""A model is its variables and a list of templates. All else follows from those."""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from idmodels._names import create_name_error
from idmodels._parallel import parallel_map
from idmodels.corpus import Document
from idmodels.features import Features
from idmodels.features.selection import SHADOWED, split_features
from idmodels.graph import Declaration, Entities, EntityFunction, FactorGraph, OnPairs
from idmodels.graph.templates import Templates
from idmodels.inference import Posterior, infer, infer_by_default
from idmodels.learning import Example, learn
from idmodels.learning.examples import clamp_labels
from idmodels.models import pruning
from idmodels.models.explanation import Explanation, explain_pair
from idmodels.models.generation import sample_document
from idmodels.models.inputs import Inputs, Source
from idmodels.models.likelihood import LogLikelihood, add_log_likelihoods, compute_log_likelihood
from idmodels.models.system import System
from idmodels.models.unrolling import (
    Structure,
    exclude_templates,
    list_removable_names,
    owns_weight,
    shadow_name,
    validate_templates,
)
from idmodels.models.weight_names import get_sample_text
from idmodels.partition import Partition, list_known

EM_ROUNDS = 3


class Model(System):
    """``P(y | x) = exp(sum over templates, hits and features of weight * feature) / Z``.

    To write one from scratch, give it `own_templates`, and `variables` if they are not entities.

    Parameters
    ----------
    features
        "rich", "paper", a function of two mentions, or a list of these.
    learner, l2, epochs, seed
        How `fit` learns: see `idmodels.learning.learn`. The learner "auto" is "pairwise" on tables
        if all of your templates are on pairs, and else "composite".
    templates
        Your own, beside the model's: see `idm.on_pairs` and the other decorators.

    Examples
    --------
    >>> import idmodels as idm
    >>> @idm.on_pairs(weight=3)
    ... def same_text(a, b):
    ...     return a.text == b.text
    >>> class Restaurant(idm.Model):
    ...     def own_templates(self, x):
    ...         yield same_text
    ...         yield idm.chinese_restaurant(4)
    >>> Restaurant().predict(idm.Document.from_markup("[Ann] met [Bo]. [Ann] left."))
    Partition({0, 2}, {1})
    """

    method: ClassVar[str | None] = None  # its own engine; default: by its graph's structure
    training_settings: ClassVar[Mapping[str, Any]] = {}  # settings that differ during `fit`
    algorithm = "local"  # of the engine "search"
    attributes: Sequence[str] | None = ()
    added: Sequence[Any] = ()
    dropped: Sequence[str] = ()
    transforms: Sequence[Callable[[FactorGraph], FactorGraph]] = ()

    def __init__(
        self,
        features: Features = "rich",
        learner: str = "auto",
        l2: float = 1.0,
        epochs: int = 15,
        seed: int = 0,
        templates: Iterable[Any] = (),
    ) -> None:
        self.features, self.learner = features, learner
        self.l2, self.epochs, self.seed = l2, epochs, seed
        self.added = validate_templates(templates)

    # The definition.

    def variables(self, x: Inputs) -> FactorGraph:
        """Return its variables on a document: `Entities` or `Pairs`."""
        return Entities(x.mentions)

    def own_templates(self, x: Inputs) -> Iterable[Any]:
        """Yield its templates on a document: families on arrays, or declared functions."""
        return ()

    @property
    def templates(self) -> Templates:
        """Its own templates, as on a short text, and then yours. Index it by name."""
        sample = self._create_sample_structure()
        own = exclude_templates([*sample.own, *sample.variables.templates], self.dropped)
        return Templates([*own, *self.added])

    def inputs(self, doc: Source, **options: Any) -> Inputs:
        names = [self.attributes] if isinstance(self.attributes, str) else self.attributes
        for name in (name for name in names or () if not isinstance(name, str)):
            raise ValueError(f"attributes go by name, and a template brings in {name!r}")
        declared = [attribute for template in self.added for attribute in template.attributes]
        return super().inputs(doc, attribute_names=names, declared_attributes=declared)

    def graph(self, doc: Source) -> FactorGraph:
        """Return the model unrolled on a document or a puzzle, at its weights.

        Parameters
        ----------
        doc
            A text, a table or a puzzle.

        Returns
        -------
        FactorGraph
            What `infer` takes.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.Model3.pretrained().graph(idm.Document.from_markup("[Ann] hid [her] key.")).n
        2
        """
        needs_fit = self.weights_file and not self.inputs(doc).has_weights
        model = self if needs_fit else self._ensure_weights()
        x = model.inputs(doc)
        graph = pruning.build_pruned_graph(model._create_structure, x, model.get_weights(x), True)
        for transform in self.transforms:
            graph = transform(graph)
        return graph

    # Changed copies.

    def with_template(self, template: Any) -> Self:
        """Return a copy with one more template, at its declared weight until it is fitted.

        A built-in weight with the template's name gets the prefix "built-in: ".

        Parameters
        ----------
        template
            A declared function, a size prior or an emission.

        Returns
        -------
        Model
            A copy.

        Examples
        --------
        >>> import idmodels as idm
        >>> "chinese restaurant" in idm.Model1().with_template(idm.chinese_restaurant(2)).templates
        True
        """
        added = validate_templates([*self.added, template])
        other = self._shadow_weights([template])
        other.added = added
        return other

    def without(self, *names: str) -> Self:
        """Return a copy without some templates or attributes.

        Parameters
        ----------
        names
            As in `FactorGraph.without`.

        Returns
        -------
        Model
            A copy.

        Examples
        --------
        >>> import idmodels as idm
        >>> "gender evidence" in idm.Model1().without("gender").templates
        False
        """
        for name in {*names} - self._list_removable_names():
            raise create_name_error("template or attribute", name, self._list_removable_names())
        kept = exclude_templates(self.added, names)
        removed = [template for template in self.added if template not in kept]
        other = self._map_weights(lambda weights: _unshadow_weights(weights, removed))
        other.added = tuple(kept)
        other.dropped = [*self.dropped, *sorted(other._list_removable_names() & {*names})]
        return other

    def with_transform(self, transform: Callable[[FactorGraph], FactorGraph]) -> Self:
        """Return a copy that changes each graph that it builds. It cannot be saved.

        Parameters
        ----------
        transform
            A function from a graph to a graph.

        Returns
        -------
        Model
            A copy.

        Examples
        --------
        >>> import idmodels as idm
        >>> apart = idm.Model3.pretrained().with_transform(lambda g: g.condition(apart=[(0, 1)]))
        >>> apart.predict(idm.Document.from_markup("[Ann] hid [her] key."))
        Partition({0}, {1})
        """
        other = copy.copy(self)
        other.transforms = (*self.transforms, transform)
        return other

    @classmethod
    def pretrained(cls, variant: str | None = None) -> Self:
        model, definers = (
            super().pretrained(variant),
            (c for c in cls.__mro__ if "weights_file" in vars(c)),
        )
        if cls is next(definers):
            return model
        return model._shadow_weights(model._create_sample_structure().user_templates)

    # Inference.

    def infer(
        self, doc: Document, method: str | None = None, seed: int = 0, **options: Any
    ) -> Posterior:
        return self.infer_graph(self.graph(doc), method, seed, **options)

    def infer_graph(
        self, graph: FactorGraph, method: str | None, seed: int = 0, **options: Any
    ) -> Posterior:
        """Run `idm.infer` on one of its graphs. A search uses the model's `algorithm`."""
        if (method or self.method) == "search" and self.algorithm != "local":
            options = {"algorithm": self.algorithm} | options
        if method is None:
            return infer_by_default(graph, self.method, seed, **options)
        return infer(graph, method, seed, **options)

    def best(self, doc: Document, seed: int = 0) -> Posterior:
        graph = self.graph(doc)
        if len(pruning.split_batches(graph)) < 2:
            return self._find_best(graph, seed)
        partition = self.solve(graph, pruning.THREAD_COUNT, seed)  # faster, and in less memory
        posterior = self._find_best(graph, seed)
        posterior.partition = partition
        return posterior

    def predict(self, doc: Document, n_jobs: int | None = 1) -> Partition:
        """Return the best partition of a document's mentions. No probabilities are computed.

        Parameters
        ----------
        doc
            A text or a table.
        n_jobs
            The number of threads for the components of a document of over 3,000 mentions.

        Returns
        -------
        Partition
            With a label for each of ``doc.mentions``.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.Model3.pretrained().predict(idm.Document.from_markup("[Ann] hid [her] key."))
        Partition({0, 1})
        """
        return self.solve(self.graph(doc), n_jobs)

    def solve(self, graph: FactorGraph, n_jobs: int | None = 1, seed: int = 0) -> Partition:
        """Return `predict` for one of its graphs, which you may have changed or conditioned."""
        batches = pruning.split_batches(graph)
        if len(batches) < 2:
            return self._find_best(graph, seed).partition
        labels = np.zeros(graph.n, dtype=np.int64)
        graph = graph.attach_document(None, [f"{i} of all" for i in range(graph.n)])

        def solve_batch(mentions: Any) -> Partition:
            return self._find_best(graph.restrict(mentions), seed).partition

        partitions = parallel_map(solve_batch, batches, n_jobs, prefer="threads")
        for mentions, partition in zip(batches, partitions, strict=True):
            labels[mentions] = mentions[np.asarray(partition)]
        return Partition(labels)

    def explain(
        self, doc: Document, i: int, j: int, posterior: Posterior | None = None
    ) -> Explanation:
        graph = posterior.graph if posterior else self.graph(doc)
        return explain_pair(self.name, doc, graph, (i, j), posterior)

    # Simulation and checks.

    def sample_document(
        self, mention_count: int, seed: int = 0, dimensions: int = 2, like: Document | None = None
    ) -> Document:
        """Draw a labelled document from a model of size priors and emissions.

        Its `true_parameters` are the values that were drawn from their priors.

        Parameters
        ----------
        mention_count
            The size of the document.
        seed
            The same seed gives the same result.
        dimensions
            Of the points of a `GaussianEmission` that names no columns.
        like
            The table whose values a `HitMissEmission` draws. Default: 200 values, by Zipf's law.

        Returns
        -------
        Document
            A labelled table.

        Examples
        --------
        >>> import idmodels as idm
        >>> radar = idm.Model(templates=[idm.largest_entity(1), idm.GaussianEmission(10, 1)])
        >>> radar.sample_document(5)
        Document('sample-5-0', 5 records, 5 entities)
        """
        weights = getattr(self, "weights_", {})
        return sample_document(self.templates, weights, mention_count, seed, dimensions, like)

    def compute_log_likelihood(
        self, docs: Document | Iterable[Document], seed: int = 0
    ) -> LogLikelihood:
        """Return the log-probability of the documents' true partitions, given their data.

        It is exact for a few connected mentions, and by sequential Monte Carlo for up to 1,000.

        Parameters
        ----------
        docs
            One labelled document, or several.
        seed
            The same seed gives the same result.

        Returns
        -------
        LogLikelihood
            Its `value` and its Monte Carlo `standard_error`.

        Examples
        --------
        >>> from idmodels import Document, Model
        >>> import idmodels as idm
        >>> doc = Document.from_items(["a", "b"], labels=[0, 0])
        >>> round(Model(templates=idm.chinese_restaurant(1)).compute_log_likelihood(doc).value, 2)
        -0.69
        """
        terms = []
        for doc in [docs] if isinstance(docs, Document) else docs:
            graph = self.graph(doc)
            if doc.gold is None:
                raise ValueError(f"{doc.name} has no entity labels to compute the likelihood of")
            terms.append(compute_log_likelihood(graph, doc.gold, seed))
        return add_log_likelihoods(terms)

    def _find_best(self, graph: FactorGraph, seed: int = 0) -> Posterior:
        return self.infer_graph(graph, None, seed)

    # Learning.

    def fit(
        self,
        docs: Document | Iterable[Document],
        scored: Sequence[Iterable[int] | None] | None = None,
        start: Mapping[str, float] | None = None,
        trainable: str | Iterable[str] | None = None,
    ) -> Self:
        """Learn the weights from labelled documents, and return the model.

        A pretrained or loaded model keeps its weights and learns the templates added since. With
        none added, it starts from its weights and stays near them. Any other starts afresh.
        Unknown labels are summed out.

        Parameters
        ----------
        docs
            One labelled document, or several.
        scored
            For each document, the mentions whose labels count in the local learners; None is all.
        start
            Weights to start from, and to stay near where the documents say little.
        trainable
            The names of the templates or weights to learn. The rest keep their current values.

        Returns
        -------
        Model
            This model, with `weights_`.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.Model3("paper").fit(idm.stories()[:5]).weights_["head identical"] > 0
        True
        """
        if trainable is not None:
            trainable = {trainable} if isinstance(trainable, str) else {*trainable}
        elif self.loaded:
            trainable = self._find_new_templates(self.loaded.names) or None
        return self._fit_documents(docs, start, scored=scored, trainable=trainable)

    def example(
        self,
        doc: Document,
        scored: Iterable[int] | None = None,
        start: Mapping[str, float] | None = None,
    ) -> Example:
        """Return a labelled document as the learners take it, at the weights `start`."""
        assert doc.gold is not None
        model = copy.copy(self)
        vars(model).update(self.training_settings)
        graph = pruning.build_pruned_graph(
            model._create_structure, model.inputs(doc), start or {}, False
        )
        return Example(graph, doc.gold, scored)

    def _fit_documents(self, docs: Any, start: Mapping[str, float] | None, **options: Any) -> Self:
        """Sum unknown labels out by stochastic EM: draw them given the known ones, and refit."""
        docs = [docs] if isinstance(docs, Document) else list(docs)
        is_partial = [bool(getattr(doc, "gold", None) and doc.gold.unknown) for doc in docs]
        if not any(is_partial) or self.learner == "exact":
            return super()._fit_documents(docs, start, **options)
        guide: Model = self.__sklearn_clone__()
        if self.loaded:
            guide = copy.copy(self)
        elif any(self.inputs(doc).needs_labels for doc in docs):
            known = [doc.select(list_known(doc.gold)) for doc in docs]
            guide = copy.copy(self)._fit_documents(known, start, **options | {"scored": None})
        for round_index in range(EM_ROUNDS):
            guide, seed = guide._ensure_weights(), self.seed + round_index
            completed = [
                guide._impute_labels(doc, seed) if is_open else doc
                for doc, is_open in zip(docs, is_partial, strict=True)
            ]
            guide = copy.copy(self)._fit_documents(completed, start, **options)
        vars(self).update(vars(guide))
        return self

    def _impute_labels(self, doc: Document, seed: int) -> Document:
        """Return `doc` with its unknown labels drawn from the posterior, given the known ones."""
        assert doc.gold is not None
        graph = clamp_labels(self.graph(doc), doc.gold)
        chain = infer(graph, "mcmc", seed, samples=1, chains=1, init=self.solve(graph))
        return doc.with_entities((chain.samples or [])[0])

    def _learn_weights(
        self, docs: list[Document], start: Any, scored: Any = None, trainable: Any = None
    ) -> dict[str, float]:
        examples = self._create_examples(docs, scored, start, trainable)
        templates = [template for example in examples for template in example.graph.templates]
        self.check_weight_names((trainable or set()) - {template.name for template in templates})
        learner = self._select_learner(docs, examples)
        return self._learn_examples(examples, learner, start, trainable, self.epochs)

    def describe_learner(self, docs: Sequence[Document]) -> str:
        return self._select_learner(docs, [self.example(docs[0])])

    def describe_partitioner(self) -> str:
        names = {"bp": "BP, then search", "mcmc": "annealing, then search"}
        return names.get(self.method or "", f"{self.algorithm} search")

    def _select_learner(self, docs: Sequence[Document], examples: list[Example]) -> str:
        if self.learner != "auto":
            return self.learner
        if any(example.layout.on_partition for example in examples):
            return "mcmc"
        is_pairwise = all(self.inputs(doc).default_learner == "pairwise" for doc in docs) and all(
            isinstance(t, OnPairs)
            or t.is_builtin
            or not (t.learn and (t.defaults or isinstance(t, EntityFunction)))
            for example in examples
            for t in example.graph.templates
        )
        return "pairwise" if is_pairwise else "composite"

    def _create_examples(
        self, docs: list[Document], scored: Any, start: Any = None, trainable: Any = None
    ) -> list[Example]:
        """A trainable function with no declared weight starts at 0, not at its default of 1."""
        functions = [
            t
            for t in self._create_structure(self.inputs(docs[0])).user_templates
            if isinstance(t, Declaration) and t.weight is None
        ]
        zeros = {
            t.name: 0.0
            for t in functions
            if (t.learn if trainable is None else t.name in trainable)
        }
        subsets = [None if some is None else (*some,) for some in scored or [None] * len(docs)]
        keys, start = [*zip(docs, subsets, strict=True)], zeros | (start or {})
        examples = {key: self.example(*key, start) for key in dict.fromkeys(keys)}
        return [examples[key] for key in keys]

    def _learn_examples(
        self, examples: list[Example], learner: str, start: Any, trainable: Any, epochs: int
    ) -> dict[str, float]:
        options = {"algorithm": self.algorithm}
        return learn(examples, learner, self.l2, epochs, self.seed, start, trainable, options)

    def _find_new_templates(self, known_weights: Collection[str]) -> set[str]:
        """Return the names of the user's trainable templates that have none of `known_weights`."""
        return {
            t.name
            for t in self._create_sample_structure().user_templates
            if t.learn
            and getattr(t, "weight", 0) != -np.inf
            and not any(owns_weight(t, name) for name in known_weights)
        }

    # Names.

    def _create_structure(self, x: Inputs) -> Structure:
        return Structure(x, self.variables(x), [*self.own_templates(x)], self.added, self.dropped)

    def _create_sample_structure(self) -> Structure:
        """Return its structure on a short text, less a table's columns and a user's features."""
        x = self.inputs(get_sample_text())
        names = x.attribute_names and [n for n in x.attribute_names if n in x.available_names]
        sets = split_features(self.features)[0]
        return self._create_structure(replace(x, features=sets, attribute_names=names))

    def _list_removable_names(self) -> set[str]:
        attributes = self.inputs(get_sample_text()).attribute_names or ()
        return list_removable_names(self.templates).union(attributes)

    def _list_weight_names(self, candidates: Sequence[str]) -> set[str]:
        sample = self._create_sample_structure()
        own = exclude_templates(sample.arrays, self.dropped)
        names = {name for template in own for name in template.defaults}
        for template in (t for t in sample.user_templates if getattr(t, "has_weights", True)):
            owned = [name for name in candidates if owns_weight(template, name)]
            with suppress(
                LookupError, AttributeError
            ):  # if it cannot run on a text, accept `owned`
                graph = replace(sample, own=[], added=[template]).unroll_graph({})
                names |= graph.weights.keys()
                returned = graph.templates[template.name].defaults
                if isinstance(template, Declaration):
                    owned = [name for name in owned if template.can_return(name, returned)]
            names.update(owned if getattr(template, "weight", 0) != -np.inf else ())
        return names

    def _shadow_weights(self, templates: Sequence[Any]) -> Self:
        other = self._map_weights(
            lambda weights: {shadow_name(name, templates): x for name, x in weights.items()}
        )
        if other.loaded:
            names = frozenset(shadow_name(name, templates) for name in other.loaded.names)
            other.loaded = other.loaded._replace(names=names)
        return other


def _unshadow_weights(weights: Mapping[str, float], removed: Sequence[Any]) -> dict[str, float]:
    """Drop the weights of the `removed` templates, and restore the names that they shadowed."""
    result = {}
    for name, weight in weights.items():
        original = name.removeprefix(SHADOWED)
        if shadow_name(original, removed) == original:
            result[name] = weight
        elif original != name:
            result[original] = weight
    return result
