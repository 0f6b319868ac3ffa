from itertools import product

import numpy as np
import pytest

import idmodels as idm
from idmodels.learning import Vocabulary, local
from idmodels.models.inputs import ANTECEDENT

DOC = idm.Document.from_markup(
    '[Ann Lee|1] met [Lee|2]. "[I|1] know," [she|1] told [the mayor|2]. [Fox|3] saw [her|1].'
)
N = len(DOC.mentions)
NAMES = [0, 1, 5]


def create_random_model(written, seed=0):
    model, rng = idm.Hybrid(written=written), np.random.default_rng(seed)
    names = model.with_weights({}).graph(DOC).weights
    return model.with_weights({name: rng.normal(0, 0.4) for name in names})


def enumerate_weights(model):
    """The distribution over partitions by Rennie's equation 4, from the pair weights and psi."""
    graph, weights = model.graph(DOC), {}
    choices = [
        [(i, j, p) for j, p in zip(*rest, strict=True)]
        for i, *rest in graph.templates["antecedent"]
    ]
    for of_names, picks in product(idm.partitions(3), product(*choices)):
        labels = list(range(10, 10 + N))
        for i, label in zip(NAMES, of_names.labels, strict=True):
            labels[i] = label
        score = np.triu(graph.w * idm.Partition(labels).matrix(), 1).sum()
        for i, j, log_p in picks:
            labels[i], score = labels[i if j < 0 else j], score + log_p
        partition = idm.Partition(labels)
        weights[partition] = weights.get(partition, 0) + np.exp(score)
    return weights


@pytest.mark.parametrize("written", [False, True])
def test_posterior_equals_enumeration(written):
    model = create_random_model(written)
    weights, posterior = enumerate_weights(model), model.infer(DOC, "exact")
    z = sum(weights.values())
    assert posterior.log_z == pytest.approx(np.log(z))
    expected = sum(partition.matrix() * weight / z for partition, weight in weights.items())
    assert np.allclose(posterior.pair_probabilities, expected)
    for partition, weight in weights.items():
        assert posterior.score(partition) == pytest.approx(np.log(weight))
        assert posterior.graph.log_score(partition) == pytest.approx(np.log(weight))
    assert posterior.probability(lambda p: p.together(0, 6)) == pytest.approx(
        expected[0, 6], abs=0.05
    )
    assert np.allclose(model.infer(DOC).pair_probabilities, expected, atol=0.05)
    assert np.isfinite(posterior.graph.log_score(posterior.state))


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize("method", ["exact", "mcmc", None])
def test_a_condition_on_a_pronoun_is_honoured(written, method):
    model = create_random_model(written)
    weights = {
        p: x
        for p, x in enumerate_weights(model).items()
        if not p.together(0, 3) and p.together(3, 6)
    }
    expected = sum(p.matrix() * x for p, x in weights.items()) / sum(weights.values())
    posterior = idm.infer(model.graph(DOC).condition([(3, 6)], [(0, 3)]), method)
    np.testing.assert_allclose(posterior.pair_probabilities, expected, atol=0.03)
    assert posterior.partition == max(weights, key=weights.get)


@pytest.mark.parametrize("method", ["exact", "mcmc"])
def test_an_antecedent_can_be_observed_and_asked_about(method):
    doc = idm.Document.from_markup("[Ann Lee] met [Mr. Fox]. [She] sold [him] [a horse].")
    graph = idm.Hybrid.pretrained().graph(doc)
    assert idm.infer(graph.condition(apart=[(0, 2)]), method).pair_probabilities[0, 2] == 0
    free, seen = (
        idm.infer(g, method) for g in (graph, graph.condition(observed={"antecedent[2]": 1}))
    )
    assert seen.pair_probabilities[1, 2] == pytest.approx(1)
    np.testing.assert_allclose(seen.marginals["antecedent[2]"], [0, 0, 1], atol=1e-9)
    others = seen.marginals["antecedent[3]"]  # the choices are independent
    np.testing.assert_allclose(others, free.marginals["antecedent[3]"], atol=0.03)
    assert seen.probability(lambda y: y["antecedent[3]"] == 1) == pytest.approx(others[2], abs=0.01)


def test_the_written_form_is_equation_3():
    model = create_random_model(written=True)
    pairs, own = model.pairs(DOC), model.weights_.items()
    w = pairs.weights({name.removeprefix(ANTECEDENT): x for name, x in own if ANTECEDENT in name})
    psi = np.exp(w[pairs.second == 4])
    posterior = model.infer(DOC)
    assert np.allclose(posterior.marginals["antecedent[4]"], psi / psi.sum())
    assert all(set(cluster) & set(NAMES) for cluster in posterior.partition.clusters)


def test_it_decodes_the_best_entity_and_not_the_best_antecedent():
    def last(a, b):
        return b.index - a.index == 1

    def same(a, b):
        return a.text == b.text

    doc = idm.Document.from_markup("[Ann] and [Ann] met [Eve] and [she] left.")
    weights = {"bias": -5, "same": 10, f"{ANTECEDENT}last": 0.5, f"{ANTECEDENT}no antecedent": -9}
    posterior = idm.Hybrid([last, same]).with_weights(weights).infer(doc)
    assert posterior.state["antecedent[3]"] == 2
    assert posterior.partition == idm.Partition([0, 0, 1, 0])


@pytest.mark.parametrize("written", [False, True])
def test_gradient_by_finite_differences(written):
    example = idm.Hybrid(written=written).example(DOC.with_entities([0, 1, 0, 0, 2, 3, 0]))
    vocabulary = Vocabulary([example])
    objective = local.create_antecedent_objective(example, vocabulary)
    theta, step = np.random.default_rng(0).normal(0, 0.3, (2, len(vocabulary.names)))
    up, down = (objective(theta + h * step)[0] for h in (1e-5, -1e-5))
    assert objective(theta)[1] @ step == pytest.approx((up - down) / 2e-5, rel=1e-4)


def test_the_likelihood_that_is_trained_is_the_one_that_is_scored():
    model = create_random_model(written=False)
    example = model.example(DOC)
    vocabulary = Vocabulary([example])
    value = local.create_antecedent_objective(example, vocabulary)(
        vocabulary.vector(model.weights_)
    )[0]
    assert model.infer(DOC).score(DOC.gold) == pytest.approx(value)  # the names are apart


@pytest.mark.slow
def test_no_antecedent_beats_the_written_form_on_unseen_stories():
    train, test = idm.stories()[:30], idm.stories()[30:]
    models = [idm.Hybrid(written=written).fit(train) for written in (False, True)]
    f1 = [sum(idm.score(doc.gold, m.predict(doc)) for doc in test)["conll"].f1 for m in models]
    assert f1[0] > max(f1[1], 0.75)


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize("text", ["", "[He]", "[Ann]", "[He] hid [it].", "[Ann] met [Eve]."])
def test_tiny_documents(text, written):
    doc = idm.Document.from_markup(text)
    posterior = idm.Hybrid(written=written).with_weights({}).infer(doc)
    n = len(doc.mentions)
    assert len(posterior.partition) == n and posterior.pair_probabilities.shape == (n, n)
    assert np.isfinite(posterior.log_score) and len(posterior.entities) <= n


def test_on_proper_mentions_it_is_model_3():
    docs = [doc.proper() for doc in idm.stories()[:8]]
    assert idm.Hybrid().fit(docs).weights_ == idm.Model3(discount_repeats=False).fit(docs).weights_


def test_isolated_names_have_the_features_of_a_text_with_no_other_mentions():
    doc = idm.Document.from_markup("[Lee] said [he] left. [Lee] said [she] stayed.")
    whole, isolated = (idm.Hybrid().inputs(doc).get_name_features(flag) for flag in (False, True))
    assert isolated.explain(0, 2) == idm.Model3().pairs(doc.proper()).explain(0, 1)
    assert whole.explain(0, 2) == idm.Model3().pairs(doc).explain(0, 2)
    assert len(whole) == 1 and whole.explain(0, 2) != isolated.explain(0, 2)


def test_explain_adds_up_to_the_graphs_numbers():
    model = create_random_model(written=False)
    graph = model.graph(DOC)
    assert model.explain(DOC, 0, 5).weight == pytest.approx(graph.w[0, 5])
    p = model.infer(DOC).marginals["antecedent[3]"]
    gap = model.explain(DOC, 0, 3).weight - model.explain(DOC, 1, 3).weight
    assert gap == pytest.approx(np.log(p[1] / p[2]))


def test_inferring_on_its_graph_follows_the_antecedents():
    model = create_random_model(written=True)
    partition = idm.infer(model.graph(DOC), "exact").partition
    assert partition == model.predict(DOC) and len(partition.clusters) <= len(NAMES)
