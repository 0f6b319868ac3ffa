from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array
from truth import antecedents, score_by_formula, with_all

import idmodels as idm
from idmodels.features import PairFeatures
from idmodels.graph import LogLinear, OnMentions
from idmodels.learning import (
    LEARNERS,
    Example,
    Vocabulary,
    compute_gradient,
    learn,
    local,
    log_likelihood,
)
from idmodels.learning.conditionals import Conditionals
from idmodels.learning.optimizers import Optimizer

TRUE = {"bias": -1.0, "alike": 1.5, "noise": 0.0}
ROLE = idm.attribute("role", ["doctor", "patient"])
DOC = idm.Document.from_markup(
    "[Mr. Ash|1] met [the actress|2]. [Ash|1] told [her|2] that [Kim Ash|3] and [he|1] ran."
)


@idm.on_pairs
def shape(a, b):
    return {"gap": b.index - a.index, "same kind": a.kind == b.kind}


@idm.on_mentions(ROLE, weight=1)
def short_ones_are_doctors(mention, role):
    return len(mention.text) < 4 and role == "doctor"


@idm.on_entities(ROLE, "gender")
def male_doctors(entity, role, gender):
    return {
        "size": len(entity) * (role == "doctor" and gender == "male"),
        "alone": len(entity) == 1,
    }


@idm.on_counts(lambda mention: mention.kind == "proper")
def nameless(count):
    return count == 0


@idm.on_variables(lambda doc: [((i, i + 2), (i + 1, i + 3)) for i in range(len(doc.mentions) - 3)])
def parallel(subjects, objects):
    return subjects and objects


@idm.on_variables(lambda doc: [("gender[0]", "gender[1]"), ("gender[2]", "gender[4]")], "gender")
def couples(one, other):
    return one != other


@idm.on_variables(lambda doc: ["same[0,2]"])
def one_pair(same):
    return same


MODELS = {
    "model 1": idm.Model1("paper"),
    "model 2": idm.Model2("paper"),
    "model 3": idm.Model3("paper", templates=[shape, parallel, one_pair]),
    "model 1, own": idm.Model1(
        "paper", (), templates=[short_ones_are_doctors, male_doctors, nameless, parallel]
    ),
    "model 2, own": idm.Model2("paper", ["gender"], templates=[short_ones_are_doctors, shape]),
    "hybrid": idm.Hybrid("paper", templates=[nameless]),
}
COUPLED = {
    "model 1, coupled": idm.Model1("paper", ["gender"], templates=[couples, male_doctors]),
    "model 2, coupled": idm.Model2("paper", ["gender"], templates=[couples]),
}


def prepare_example(model):
    example = model.example(DOC)
    vocabulary = Vocabulary([example])
    theta = vocabulary.defaults / 3 + np.random.default_rng(0).normal(0, 0.3, len(vocabulary.names))
    return example, vocabulary, theta


def assert_gradient(objective, theta):
    steps = 1e-5 * np.eye(len(theta))
    if len(theta) > 60:  # then along some directions that mix all the weights
        steps = 1e-5 * np.random.default_rng(0).normal(size=(6, len(theta)))
    expected = [(objective(theta + h)[0] - objective(theta - h)[0]) / 2e-5 for h in steps]
    np.testing.assert_allclose(steps @ objective(theta)[1] / 1e-5, expected, atol=2e-4)


@pytest.mark.parametrize("name", MODELS | COUPLED)
def test_the_likelihoods_gradient_equals_finite_differences_for_every_template(name):
    model = (MODELS | COUPLED)[name]
    example, vocabulary, theta = prepare_example(model)
    objective = log_likelihood(example, vocabulary)
    assert_gradient(objective, theta)
    total_gradient = vocabulary.named(objective(theta)[1])
    for template in model.added:
        assert any(
            abs(x) > 1e-4 for key, x in total_gradient.items() if key.startswith(template.name)
        )


@pytest.mark.parametrize("name", MODELS)
def test_the_local_learners_gradients_equal_finite_differences(name):
    example, vocabulary, theta = prepare_example(MODELS[name])
    assert_gradient(Conditionals(example, vocabulary, theta, 3).sample_alternatives(theta), theta)
    assert_gradient(local.create_pair_objective(example, vocabulary), theta)


@pytest.mark.parametrize("name", MODELS)
def test_the_composite_likelihood_is_made_of_the_graphs_own_conditionals(name):
    example, vocabulary, theta = prepare_example(MODELS[name])
    score, gold = idm.infer(example.at(vocabulary.named(theta)), "search").score, example.gold

    def log_p(block, entities):
        alternatives = {gold, *(gold.move(block, e) for e in [*entities, None])}
        return score(gold) - np.logaddexp.reduce([score(p) for p in alternatives])

    expected = sum(log_p([i], range(3)) for i in range(6))
    assert Conditionals(example, vocabulary, theta, 0).sample_alternatives(theta)(theta)[
        0
    ] == pytest.approx(expected)
    # Cuts before mentions 2 and 4. Only the second leaves an entity, the actress, wholly behind it.
    expected += (
        log_p([2, 5], []) + log_p([3], []) + log_p([4], []) + log_p([5], [1]) + log_p([4], [1])
    )
    assert Conditionals(example, vocabulary, theta, 2).sample_alternatives(theta)(theta)[
        0
    ] == pytest.approx(expected)


@pytest.mark.parametrize(
    "name", ["model 1", "model 2, own", "model 3", "hybrid", "model 1, coupled"]
)
def test_the_sampled_gradient_averages_to_the_exact_one(name):
    example, vocabulary, theta = prepare_example((MODELS | COUPLED)[name])
    sampled = [compute_gradient(example, vocabulary, theta, "mcmc", seed)[0] for seed in range(20)]
    exact = compute_gradient(example, vocabulary, theta, "exact")[0]
    margin = 4 * np.std(sampled, axis=0) / np.sqrt(20) + 0.02
    assert (np.abs(np.mean(sampled, axis=0) - exact) < margin).all()


def test_bps_gradient_is_exact_on_a_tree():
    tie = idm.on_variables(lambda doc: [("gender[0]", "gender[1]")], name="tie")(
        lambda a, b: a == b
    )
    doc = idm.Document.from_markup("[Ash|1] said that [she|2] agreed.")
    for model in (
        idm.Model2("paper", ["gender"]),
        idm.Model2("paper", ["gender"], templates=[tie], neutral_attributes=False).without(
            "agreement"
        ),
    ):
        example = model.example(doc)
        vocabulary = Vocabulary([example])
        theta = vocabulary.defaults / 3 + 0.4
        bp, exact = (compute_gradient(example, vocabulary, theta, m)[0] for m in ("bp", "exact"))
        np.testing.assert_allclose(bp, exact, atol=1e-4)


def simulate_examples(count, n, weights=TRUE, templates=lambda rng: [], variables=idm.Pairs):
    """Examples whose true partitions are drawn from the model itself."""
    rng, examples = np.random.default_rng(0), []
    for seed in range(count):
        first, second = np.triu_indices(n, 1)
        values = np.column_stack([np.ones(len(first)), rng.normal(size=(len(first), 2))])
        pairs = idm.OnPairs("pair", PairFeatures(n, first, second, tuple(TRUE), csr_array(values)))
        graph = with_all(
            variables(range(n)), [pairs] + [idm.Transitivity()] * (variables is idm.Pairs)
        )
        for template in templates(rng):
            graph = graph.with_template(template)
        gold = idm.infer(graph.with_weights(weights), "exact", seed).samples[0]
        examples.append(Example(graph, gold))
    return examples


def test_the_likelihood_is_the_true_partitions_probability():
    (example,) = simulate_examples(1, 5)
    vocabulary, scores = Vocabulary([example]), score_by_formula(example.at(TRUE).w)
    expected = scores[example.gold] - np.logaddexp.reduce(list(scores.values()))
    assert log_likelihood(example, vocabulary)(vocabulary.vector(TRUE))[0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("learner", ["composite", "pseudolikelihood", "exact", "mcmc"])
@pytest.mark.slow
def test_planted_weights_are_recovered(learner):
    learned = learn(
        simulate_examples(150, 6), learner, l2=0.1, epochs=5 if learner == "mcmc" else 15
    )
    assert learned == pytest.approx(TRUE, abs=0.25)


@pytest.mark.parametrize("learner", ["composite", "exact"])
@pytest.mark.slow
def test_planted_weights_of_a_users_templates_are_recovered(learner):
    pairs = idm.on_entities(name="pairs", weight=0)(lambda entity: len(entity) == 2)
    odd = idm.on_pairs(name="odd", weight=0)(lambda a, b: (a.index + b.index) % 2)
    planted = TRUE | {"pairs": -1.0, "odd": 1.0}
    examples = simulate_examples(200, 7, planted, lambda rng: [pairs, odd], idm.Entities)
    assert learn(examples, learner, l2=0.1) == pytest.approx(planted, abs=0.3)


@pytest.mark.slow
def test_a_planted_weight_on_several_pair_nodes_is_recovered():
    planted = TRUE | {"bias": -0.3, "parallel": -1.0}
    examples = simulate_examples(300, 6, planted, lambda rng: [parallel])
    assert learn(examples, l2=0.1) == pytest.approx(planted, abs=0.35)


@pytest.mark.slow
def test_planted_weights_are_recovered_with_attributes_and_antecedents_latent():
    def templates(rng):
        cues = LogLinear.from_features(
            {"cue": np.eye(3)[rng.integers(3, size=8)][:, :2]}, {"cue": 0.5}
        )
        chooses = antecedents(8, rng.integers(1000)).replace(weights={})
        return [OnMentions("evidence", ["gender"], cues), chooses]

    def variables(mentions):
        return idm.Entities(mentions, [idm.graph.Attribute("gender", (0, 1), np.arange(8))])

    planted = TRUE | {"cue": 2.0, "psi 1": 1.0, "psi 2": -0.5}
    examples = simulate_examples(150, 8, planted, templates, variables)
    assert learn(examples, l2=0.1, epochs=20) == pytest.approx(planted, abs=0.45)


def test_a_weight_on_an_attribute_with_no_cues_leaves_the_saddle_at_zero():
    @idm.on_mentions(ROLE)
    def parity(mention, role):
        return (mention.index % 2 == 0) == (role == "doctor")

    docs = [DOC.with_entities([0, 1, 0, 1, 0, 1])] * 5
    model = idm.Model1([], (), templates=[parity]).fit(docs)
    assert model.weights_["parity"] > 1
    assert model.predict(DOC) == docs[0].gold


def test_the_bp_learner_moves_to_where_bps_gradient_is_zero():
    """Without transitivity BP is exact, and the composite gives it no start to coast on."""
    examples = [Example(e.graph.without("transitivity"), e.gold) for e in simulate_examples(30, 5)]
    expected = learn(examples[:29], "pairwise")
    assert abs(expected["alike"]) > 0.5
    assert learn(examples[:29], "bp", epochs=20) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("model", [idm.Model1, idm.Model2, idm.Model3])
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.slow
def test_every_learner_trains_every_model(model, learner):
    docs = [idm.simulate(n=6, seed=seed, noise=0, ambiguity=0) for seed in range(14)]
    unfitted = model(learner=learner, epochs=3, l2=3)
    if model is idm.Model1 and learner == "bp":
        with pytest.raises(ValueError, match="fixed structure"):
            unfitted.fit(docs)
        return
    fitted, blank = unfitted.fit(docs[:6]), idm.Model3().with_weights({"bias": -1})
    learned, keep_probability = (
        sum(idm.score(d.gold, m.predict(d)) for d in docs[6:]) for m in (fitted, blank)
    )
    assert learned["conll"].f1 > keep_probability["conll"].f1 + 0.2


@pytest.mark.parametrize("learner", [name for name in LEARNERS if name != "bp"])
@pytest.mark.parametrize(
    "template", [shape, short_ones_are_doctors, male_doctors, nameless, parallel, couples]
)
def test_every_learner_learns_a_users_template_or_refuses_it_by_name(learner, template):
    model = idm.Model1("paper", (), learner, epochs=3, templates=[template])
    docs = [DOC, DOC.with_entities([0, 1, 0, 1, 0, 2])]
    refuses = (
        template is not shape
        if learner == "pairwise"
        else template is couples and learner in LEARNERS[:2]
    )
    if refuses:
        with pytest.raises(ValueError, match=template.name):
            model.fit(docs)
        return
    start, weights = model.example(DOC).graph.weights, model.fit(docs).weights_
    own = [name for name in weights if name.startswith(template.name)]
    assert own
    if learner != "perceptron":  # which learns only from the features that its mistakes change
        assert any(abs(weights[name] - start.get(name, 0)) > 1e-3 for name in own)


def test_a_failed_optimisation_is_reported():
    maximize = partial(Optimizer(np.zeros(1), 0).maximize, start=np.zeros(1))
    with pytest.warns(idm.ConvergenceWarning):
        maximize(
            [lambda theta: (-((theta[0] - 1) ** 2), theta - 1)]
        )  # the gradient's sign is wrong
    with pytest.raises(ValueError, match="not finite"):
        maximize([lambda theta: (np.nan, theta)])
