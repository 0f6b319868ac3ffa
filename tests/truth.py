"""Answers by brute force, for the engines to be checked against."""

from itertools import product

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

import idmodels as idm
from idmodels.graph import Antecedents, Attribute, EntityGraph
from idmodels.graph.antecedents import Choices


def weights(n, seed, scale=1.0, mean=0.0):
    upper = np.triu(np.random.default_rng(seed).normal(mean, scale, (n, n)), 1)
    return upper + upper.T


def evidence(n, seed, **sizes):
    rng = np.random.default_rng(seed + 1000)
    return {name: rng.normal(0, 1, (n, size)) for name, size in (sizes or {"gender": 2}).items()}


def set_partitions(n):
    if n == 0:
        yield ()
        return
    for labels in set_partitions(n - 1):
        for label in range(max(labels, default=-1) + 2):
            yield (*labels, label)


def score_by_formula(w, attributes=None):
    """Each partition's log-weight, straight from the definition, with no graph."""
    scores = {}
    for labels in set_partitions(len(w)):
        partition = idm.Partition(labels)
        score = sum(w[i][j] for i in range(len(w)) for j in range(i) if labels[i] == labels[j])
        for u, cluster in product((attributes or {}).values(), partition.clusters):
            score += logsumexp(np.asarray(u)[list(cluster)].sum(axis=0))
        scores[partition] = score
    return scores


class Truth:
    """Every state of a graph of partitions, scored by adding up the graph's own factors."""

    def __init__(self, graph):
        self.rows = []
        for labels in set_partitions(graph.n):
            partition = idm.Partition(labels)
            self.rows += [(partition, *row) for row in _states(graph, partition)]
        scores = np.array([score for *_, score in self.rows])
        self.log_z = logsumexp(scores)
        self.p = np.exp(scores - self.log_z)
        self.best_joint = scores.max()
        self.partitions = {}
        for (partition, *_), p in zip(self.rows, self.p, strict=True):
            self.partitions[partition] = self.partitions.get(partition, 0) + p
        self.best = max(self.partitions, key=self.partitions.get)
        self.log_score = np.log(self.partitions[self.best]) + self.log_z
        self.pairs = sum(p * partition.matrix() for partition, p in self.partitions.items())

    def marginal(self, variable):
        values = [variable.states.index(row[1][variable.name]) for row in self.rows]
        return np.bincount(values, self.p, len(variable.states))


def _states(graph, partition):
    attributes, k = graph.nodes.attributes, len(partition.clusters)
    if isinstance(graph, EntityGraph):
        factors = list(graph.with_entities(k).hits())
        for values in product(*(product(a.values, repeat=k) for a in attributes)):
            named = {a.name: v for a, v in zip(attributes, values, strict=True)}
            state = graph.state(partition, **named)
            seen = {
                f"{a}[{i}]": v[e] for a, v in named.items() for i, e in enumerate(partition.labels)
            }
            yield seen, sum(factor(state) for factor in factors)
        return
    factors, free = list(graph.hits()), graph.variables[len(graph.nodes.pairs) :]
    for values in product(*(variable.states for variable in free)):
        seen = {variable.name: value for variable, value in zip(free, values, strict=True)}
        state = graph.state(partition) | seen
        yield seen, sum(factor(state) for factor in factors)


def flat_truth(graph):
    """log Z, the marginals and the best score of any small graph, over all its joint states."""
    variables, factors = list(graph.variables), list(graph.hits())
    names = [variable.name for variable in variables]
    states = [dict(zip(names, s, strict=True)) for s in product(*(v.states for v in variables))]
    scores = np.array([sum(factor(state) for factor in factors) for state in states], dtype=float)
    p = np.exp(scores - logsumexp(scores))
    marginals = {
        v.name: np.bincount([v.states.index(s[v.name]) for s in states], p, len(v.states))
        for v in variables
    }
    return logsumexp(scores), marginals, scores.max()


def with_all(graph, templates):
    for template in templates:
        graph = graph.with_template(template)
    return graph


def antecedents(n, seed=0):
    """Every mention but the first two chooses an earlier one, or none."""
    rows = np.array([(i, j) for i in range(2, n) for j in range(-1, i)])
    features = csr_array(np.random.default_rng(seed).normal(size=(len(rows), 2)))
    choices = Choices(*rows.T, ("psi 1", "psi 2"), features)
    return Antecedents("antecedent", choices, n).with_weights({"psi 1": 1, "psi 2": -0.5})


def zoo(seed=0):
    """Four-mention graphs that use every template between them."""
    w, u = weights(4, seed), evidence(4, seed, gender=2, title=2)
    gender, clash = {"gender": u["gender"]}, {("gender", "title"): [[0, -1.5], [0.4, 0]]}
    some = {"title": Attribute("title", ("none", "chef"), np.array([1, 3]))}
    contains = np.array([[0, 1], [0, 1], [1, 1], [1, 0]])
    run = idm.Template(
        "run", [("same[0,1]", "same[1,2]"), ("same[1,2]", "same[2,3]")], [[0, 1], [-1, 2]]
    )
    couple = idm.Template("couple", [("gender[0]", "gender[3]")], [[-1, 1], [0.5, -2]])
    role = idm.attribute("role", ["doctor", "patient"])
    own = [
        idm.on_pairs(name="near", weight=0.6)(lambda a, b: b.index - a.index == 1),
        idm.on_mentions(role, name="odd", weight=0.9)(lambda m, r: m.index % 2 == (r == "doctor")),
        idm.on_pairs(role, name="first two", weight=-1)(
            lambda a, b, r: b.index < 2 and r == "doctor"
        ),
    ]
    of_entities = [
        idm.on_entities(name="span", weight=-0.5)(
            lambda e: e.mentions[-1].index - e.mentions[0].index
        ),
        idm.on_entities(role, name="team", weight=1.1)(lambda e, r: len(e) > 1 and r == "patient"),
        idm.on_counts(lambda m: m.index // 2, name="halves", weight=-0.8)(lambda k: k > 1),
        idm.largest_entity(3),
    ]
    pins = {"together": [(0, 2)], "apart": [(1, 2)], "observed": {"gender[3]": 1}}
    return {
        "model 3": idm.pair_graph(w),
        "model 2": idm.pair_graph(w, gender),
        "model 2, soft": idm.pair_graph(w, gender, agreement=1.5),
        "model 2, across": idm.pair_graph(w, u, compatibility=clash, values=some),
        "model 2, half soft": idm.pair_graph(
            w, u, compatibility=clash, values=some, agreement={"title": 1}
        ),
        "model 2, no agreement": idm.pair_graph(w, gender).without("agreement"),
        "model 1": idm.entity_graph(w, gender),
        "model 1, in full": idm.entity_graph(
            w, u, values=some, bias=-0.7, priors={"gender": [-0.2, -1.7]}, compatibility=clash,
            shared={"gender": (contains, 0.8)},
        ),
        "model 3, own template": idm.pair_graph(w).with_template(run),
        "model 2, own template": idm.pair_graph(w, gender).with_template(couple),
        "model 1, own templates": (
            idm.entity_graph(w, gender).with_template(couple).with_template(run)
        ),
        "model 2, declared": with_all(idm.pair_graph(w), own),
        "model 1, declared": with_all(idm.entity_graph(w), own + of_entities),
        "model 1, antecedents": idm.entity_graph(w, gender).with_template(antecedents(4, seed)),
        "model 2, conditioned": idm.pair_graph(w, gender).condition(**pins),
        "model 1, conditioned": idm.entity_graph(w, gender, bias=0.4).condition(**pins),
    }  # fmt: skip
