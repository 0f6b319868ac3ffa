"""From labelled examples to weights by name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from idmodels.graph import Antecedents, OnPairs, Template
from idmodels.graph.variables import PAIR, Floats
from idmodels.inference.conditional import score_partition
from idmodels.learning import local
from idmodels.learning.conditionals import Conditionals
from idmodels.learning.examples import Example, Vocabulary
from idmodels.learning.likelihood import compute_gradient, log_likelihood
from idmodels.learning.optimizers import Objective, Optimizer

LOCAL_LEARNERS = ("composite", "pseudolikelihood", "pairwise")  # these need no inference
LEARNERS = (*LOCAL_LEARNERS, "perceptron", "exact", "mcmc", "bp")
PRIOR_FEATURE_COUNT = 400  # beyond this many features, the prior's precision grows with their count
CUT_COUNT = 6  # positions at which the composite likelihood cuts each document


def learn(
    examples: Sequence[Example],
    learner: str = "composite",
    l2: float = 1.0,
    epochs: int = 15,
    seed: int = 0,
    start: Mapping[str, float] | None = None,
    trainable: Collection[str] | None = None,
    search_options: Mapping[str, str] | None = None,
) -> dict[str, float]:
    """Fit the weights of the examples' templates. A learner that cannot learn one refuses it.

    Parameters
    ----------
    examples
        Labelled graphs. One that is repeated counts each time.
    learner
        "pseudolikelihood" predicts each mention's entity, given the others'. "composite" also
        predicts that of the later part of each entity. "pairwise" predicts each pair alone, and
        learns only templates on pairs. "exact" maximizes the likelihood, on documents of up to 20
        mentions. "mcmc" and "bp" follow its gradient with the expectation estimated, from the
        composite's result. "perceptron" replaces the expectation by the best partition.
    l2
        The precision of a Gaussian prior on each weight, about its default. The perceptron has
        no prior. The composite centers it for our features on a first estimate, from each pair or
        antecedent alone, and raises it in proportion beyond 400 features.
    epochs, seed
        The number of passes over the examples where the steps are stochastic, and their seed.
    start
        Weights to start from, and to center the prior on, instead of the defaults.
    trainable
        The names of the templates or weights to learn. Default: templates with ``learn=True``.
    search_options
        The options of the partition search inside the perceptron.

    Returns
    -------
    dict
        The weights of `start`, those that have a default, and those that were learned.

    Examples
    --------
    >>> from idmodels.learning import Example, learn
    >>> import idmodels as idm
    >>> import numpy as np
    >>> linked = idm.Template("linked", [["same[0,1]"]], [0, 1], weight=0)
    >>> graph = idm.pair_graph(np.zeros((2, 2))).with_template(linked)
    >>> round(learn([Example(graph, idm.Partition([0, 0]))], "exact")["linked"], 2)
    0.4
    """
    if learner not in LEARNERS:
        raise ValueError(f"unknown learner {learner!r}; choose from {list(LEARNERS)}")
    if not l2 >= 0 or not isinstance(epochs, int | np.integer) or epochs < 1:
        raise ValueError(f"l2 must be at least 0 and epochs a count from 1, not {l2} and {epochs}")
    is_trainable = partial(_is_trainable, learner, trainable)
    copies = {
        example: example.with_trainable(is_trainable, start or {})
        for example in dict.fromkeys(examples)
        if len(example.graph.nodes.pairs)
    }
    if not copies:
        raise ValueError("there is nothing to learn from: no document has a pair of mentions")
    examples, distinct = [copies[e] for e in examples if e in copies], [*copies.values()]
    for example in distinct:
        _check_learnable(example, learner)

    vocabulary = Vocabulary(distinct, start or ())
    templates = [template for example in distinct for template in example.graph.templates]
    weights = {name: x for t in templates for name, x in t.declared_weights.items()}
    weights |= start or {}
    if not vocabulary.names:
        return weights
    for example in distinct:
        example.graph.check_fixed("learning weights")
    mask = _create_mask(vocabulary, templates, trainable)
    theta = vocabulary.vector(weights)
    theta += _break_symmetry(vocabulary, templates, seed) * (theta == 0) * mask
    optimizer = Optimizer(theta, l2, epochs, seed, np.where(mask, vocabulary.floors, -np.inf), mask)

    def estimate_gradient(index: int, theta: Floats, seed: int) -> Floats:
        method, options = ("search", search_options) if learner == "perceptron" else (learner, None)
        return compute_gradient(examples[index], vocabulary, theta, method, seed, **options or {})[
            0
        ]

    if learner == "perceptron":
        theta = optimizer.run_perceptron(estimate_gradient, len(examples))
    elif learner == "exact":
        theta = optimizer.run_lbfgs([log_likelihood(e, vocabulary) for e in examples], theta)
    elif learner == "pairwise":
        theta = optimizer.maximize(
            _create_objectives(local.create_pair_objective, examples, vocabulary), theta
        )
    else:
        if all(example.graph.is_partition for example in distinct):
            center, theta = _fit_conditionals(examples, vocabulary, optimizer, learner, start)
            optimizer = replace(optimizer, center=center)
        if learner not in LOCAL_LEARNERS:
            optimizer = replace(optimizer, rate=optimizer.rate / 2)
            theta = optimizer.run_adagrad(estimate_gradient, len(examples), theta)
    return weights | vocabulary.named(theta)


def learn_antecedents(
    examples: Sequence[Example], l2: float, epochs: int, seed: int, start: Mapping[str, float]
) -> dict[str, float]:
    """Return the maximum-likelihood weights of the examples' antecedent templates alone.

    The other templates are ignored, so no inference is needed. The parameters are as in `learn`.
    """
    copies = {
        example: example.with_trainable(lambda template: isinstance(template, Antecedents), {})
        for example in dict.fromkeys(examples)
        if any(t.table.size for t in example.graph.templates if isinstance(t, Antecedents))
    }
    examples = [copies[example] for example in examples if example in copies]
    if not examples:
        return {}
    vocabulary = Vocabulary(examples, start)
    optimizer = Optimizer(vocabulary.vector(start), l2, epochs, seed)
    objectives = _create_objectives(local.create_antecedent_objective, examples, vocabulary)
    return vocabulary.named(optimizer.maximize(objectives, optimizer.center))


def _fit_conditionals(
    examples: Sequence[Example],
    vocabulary: Vocabulary,
    optimizer: Optimizer,
    learner: str,
    start: Mapping[str, float] | None,
) -> tuple[Floats, Floats]:
    """Maximize the composite likelihood. Return the center of its prior, and the weights.

    Many features would overfit the conditionals. Without `start`, their weights are therefore first
    learned from each antecedent or pair alone. A prior then holds them near that estimate.
    """
    theta, is_composite = optimizer.center, learner != "pseudolikelihood"
    excess = np.where(vocabulary.declared, 0, (~vocabulary.declared).sum() / PRIOR_FEATURE_COUNT)
    has_many_features = is_composite and excess.max() > 0.1
    has_antecedents = all(
        any(isinstance(t, Antecedents) and t.learn for t in e.graph.templates) for e in examples
    )
    if start is None and (has_many_features or has_antecedents):
        create = (
            local.create_antecedent_objective if has_antecedents else local.create_pair_objective
        )
        estimate = optimizer.maximize(_create_objectives(create, examples, vocabulary), theta)
        theta = np.where(vocabulary.declared, theta, estimate)
    conditionals = {
        example: Conditionals(example, vocabulary, theta, CUT_COUNT if is_composite else 0)
        for example in dict.fromkeys(examples)
    }
    if has_many_features and start != {}:
        if start is None and not has_antecedents:
            theta = _shrink_weights(theta, optimizer.center, [*conditionals.values()])
        scale = np.maximum(excess, 1)
        precision, rate = optimizer.precision * scale, optimizer.rate / scale**0.5
        optimizer = replace(optimizer, center=theta, precision=precision, rate=rate)

    objectives = [conditionals[example] for example in examples]
    has_entity_terms = any(e.build_terms({}).has_entity_terms for e in conditionals)
    if start is None or not has_entity_terms:
        theta = optimizer.maximize(objectives, theta)
    if has_entity_terms:
        for objective in conditionals.values():
            objective.sample_alternatives(theta)
        theta = optimizer.maximize(objectives, theta)
    return optimizer.center, theta


def _create_objectives(
    create: Callable[[Example, Vocabulary], Objective],
    examples: Sequence[Example],
    vocabulary: Vocabulary,
) -> list[Objective]:
    objectives = {example: create(example, vocabulary) for example in dict.fromkeys(examples)}
    return [objectives[example] for example in examples]


def _is_trainable(learner: str, names: Collection[str] | None, template: Template) -> bool:
    if names is not None:
        return template.name in names or any(map(template.has_weight, names))
    return template.learn and not (learner == "pairwise" and template.is_builtin)


def _create_mask(
    vocabulary: Vocabulary, templates: Sequence[Template], trainable: Collection[str] | None
) -> Floats | float:
    """Return 1 for each weight that `trainable` names, alone or by its template, and else 0."""
    if trainable is None:
        return 1.0
    names = set(trainable).union(*(t.defaults for t in templates if t.name in trainable))
    return vocabulary.vector(dict.fromkeys(names, 1.0))


def _break_symmetry(vocabulary: Vocabulary, templates: Sequence[Template], seed: int) -> Floats:
    """Return small offsets for the weights on attributes with no cues, for which 0 is a saddle."""
    cued = {name for t in templates if t.potentials.floors for name in t.attributes}
    symmetric = {name for t in templates if not cued >= {*t.attributes} for name in t.defaults}
    offsets = np.random.default_rng(seed).uniform(0.1, 0.3, len(vocabulary.names))
    return offsets * [name in symmetric for name in vocabulary.names]


def _shrink_weights(theta: Floats, center: Floats, objectives: Sequence[Objective]) -> Floats:
    """Scale `theta` toward `center`, as weights learned pair by pair count evidence repeatedly."""
    sample = objectives[:: 1 + len(objectives) // 60]
    candidates = [center + 0.7**k * (theta - center) for k in range(8)]
    return max(candidates, key=lambda weights: sum(f(weights)[0] for f in sample))


def _check_learnable(example: Example, learner: str) -> None:
    """Raise ValueError, naming the template, if `learner` cannot learn one."""
    graph, layout = example.graph, example.layout
    if example.gold.unknown and learner not in ("exact", "pairwise"):
        raise ValueError(
            f'the "{learner}" learner needs every label; Model.fit imputes the unknown'
        )
    for k in layout.on_partition if learner in LOCAL_LEARNERS else ():
        raise ValueError(
            f'the "{learner}" learner scores entities one at a time, and template '
            f'{graph.templates[k].name!r} reads them all; use learner="mcmc" or "exact"'
        )
    if learner == "pairwise":
        for t in (t for t in graph.templates if t.learn and not isinstance(t, OnPairs)):
            if t.defaults:
                raise ValueError(
                    f'the "pairwise" learner learns only templates on pairs, so not {t.name!r}; '
                    'use learner="composite"'
                )
    elif learner == "bp":
        if graph.has_entities:
            raise ValueError('BP needs a fixed structure, which Model 1 lacks; use learner="mcmc"')
    elif not graph.is_partition:
        raise ValueError(
            f'the "{learner}" learner needs the template "transitivity"; use "pairwise" or "bp"'
        )
    elif learner in ("composite", "pseudolikelihood"):
        for name, hits in zip(layout.residual_names, layout.residual_hits, strict=True):
            if (graph.nodes.locate_nodes(hits.scopes)[0] != PAIR).any():
                raise ValueError(
                    f'the "{learner}" learner sums attributes out one entity at a time, and '
                    f'template {name!r} joins those of several; use learner="mcmc" or "exact"'
                )
    is_checked = learner == "exact" and not example.gold.unknown
    if is_checked and score_partition(example.build_terms({}), example.labels) == -np.inf:
        hard = [t.name for t in graph.templates if np.isinf(t.table).any() or t.kind == "entity"]
        raise ValueError(f"a true partition breaks a hard rule of one of the templates {hard}")
