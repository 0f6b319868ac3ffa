"""A plain function, declared once, is a template for any document and any model."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from truth import set_partitions, weights

import idmodels as idm

DOC = idm.Document.from_markup(
    "[Dr. Ito|1] saw [a patient|2]. [She|1] asked [him|2] to sit, and [he|2] thanked [Ito|1]."
)
ROLE = idm.attribute("role", ["doctor", "patient"])


@idm.on_pairs
def same_initial(a, b):
    return a.text[0] == b.text[0]


@idm.on_entities(weight=-2)
def nameless(entity):
    return all(m.kind == "pronoun" for m in entity.mentions)


@idm.on_entities(weight=1, learn=False)
def seating(entity):
    return math.lgamma(len(entity.mentions))


@idm.on_mentions(ROLE, weight=3)
def says_so(mention, role):
    return role in mention.text


@idm.on_entities(ROLE, "gender")
def male_doctor(entity, role, gender):
    return role == "doctor" and gender == "male"


def list_clause_scopes(doc):
    return [((i, i + 2), (i + 1, i + 3)) for i in range(0, len(doc.mentions) - 3, 2)]


@idm.on_variables(list_clause_scopes)
def keeps_roles(subjects, objects):
    return subjects and objects


def test_a_function_of_an_entity_is_exact_at_fourteen_mentions():
    graph = idm.entity_graph(np.zeros((14, 14))).with_template(seating)
    posterior = idm.infer(graph, "exact")
    assert posterior.log_z == pytest.approx(math.lgamma(15))
    assert posterior.pair_probabilities[2, 9] == pytest.approx(0.5)


@pytest.mark.parametrize("alpha", [0.5, 3.0])
def test_the_chinese_restaurant_process_has_its_closed_form(alpha):
    def create_graph(n):
        return idm.entity_graph(np.zeros((n, n))).with_template(idm.chinese_restaurant(alpha))

    exact = idm.infer(create_graph(12), "exact")
    assert exact.log_z == pytest.approx(0, abs=1e-9)
    assert exact.pair_probabilities[0, 7] == pytest.approx(1 / (1 + alpha))
    sampled = idm.infer(create_graph(40), "mcmc")
    tables = sum(alpha / (alpha + i) for i in range(40))
    assert sampled.probability(lambda y: len(y.clusters)) == pytest.approx(tables, abs=0.3)


@pytest.mark.parametrize("method", ["search", "mcmc"])
def test_a_function_of_an_entity_runs_on_a_hundred_mentions(method):
    truth = idm.Partition(np.arange(100) // 4)
    fours = idm.on_entities(name="fours", weight=-8)(lambda entity: abs(len(entity) - 4))
    eights = np.arange(100)[:, None] // 8 == np.arange(100) // 8
    w = np.where(truth.matrix(), 3.0, np.where(eights, 0.5, -4))
    assert idm.infer(idm.entity_graph(w), "search").partition != truth
    assert idm.infer(idm.entity_graph(w).with_template(fours), method).partition == truth


def test_the_score_is_the_sum_of_the_declared_functions():
    class Mine(idm.Model):
        def own_templates(self, x):
            yield from (same_initial, nameless, seating, says_so, keeps_roles)

    def by_hand(labels):
        y, m = idm.Partition(labels), DOC.mentions
        score = sum(
            same_initial(m[i], m[j]) for j in range(6) for i in range(j) if y.together(i, j)
        )
        score += sum(y.together(*a) and y.together(*b) for a, b in list_clause_scopes(DOC))
        for cluster in y.clusters:
            score += math.lgamma(len(cluster)) - 2 * all(m[i].kind == "pronoun" for i in cluster)
            roles = [sum(3 * says_so(m[i], role) for i in cluster) for role in ROLE.values]
            score += logsumexp(roles) - math.log(2)
        return score

    scores = {idm.Partition(labels): by_hand(labels) for labels in set_partitions(6)}
    posterior = Mine().infer(DOC, "exact")
    assert posterior.log_z == pytest.approx(logsumexp([*scores.values()]))
    assert posterior.score(Mine().predict(DOC)) == pytest.approx(max(scores.values()))
    assert (
        "nameless" in Mine().graph(DOC).show().svg()
        or "entity factor" in Mine().graph(DOC).show().svg()
    )


def test_a_model_with_templates_is_fitted_saved_and_loaded(tmp_path):
    own = [nameless, says_so, seating, male_doctor]
    model = idm.Model1("paper", templates=own).without("number").fit(idm.stories()[:4])
    assert model.weights_["nameless"] != -2
    assert model.weights_["seating"] == 1
    assert nameless in model.templates and "pair" in model.templates
    assert "number evidence" not in model.templates
    model.save(tmp_path / "weights.json")
    with pytest.raises(ValueError, match=r"templates=\[nameless, says_so"):
        idm.load(tmp_path / "weights.json")
    loaded = idm.load(tmp_path / "weights.json", templates=own)
    assert loaded.graph(DOC).counts() == model.graph(DOC).counts()
    assert loaded.infer(DOC, "exact").log_z == model.infer(DOC, "exact").log_z
    assert model.predict_all([DOC, DOC], n_jobs=2) == [model.predict(DOC)] * 2


def test_a_model_from_scratch_is_fitted_saved_and_compared(tmp_path):
    class Short(idm.Model):
        def own_templates(self, x):
            yield idm.OnPairs("pair", x.pair_features)
            yield idm.chinese_restaurant()

    model = Short("paper").fit(idm.stories()[:4])
    model.save(tmp_path / "weights.json")
    with pytest.raises(ValueError, match="model=YourModel"):
        idm.load(tmp_path / "weights.json")
    loaded = idm.load(tmp_path / "weights.json", model=Short)
    comparison = idm.compare(DOC, models=[loaded, "model1", "model2", "model3"], apart=[(0, 5)])
    assert comparison["Short"].error < 0.05
    assert not comparison["Short"].partition.together(0, 5)
    assert "Short" in comparison.show().svg()


@pytest.mark.parametrize("model", [idm.Model1, idm.Model2, idm.Model3, idm.Hybrid])
def test_a_template_brings_its_attributes_into_any_model(model):
    woman = idm.on_mentions("gender", name="woman", weight=30)(
        lambda m, g: m.index == 1 and g == "female"
    )
    extended = model.pretrained().with_template(says_so).with_template(woman)
    posterior = extended.infer(DOC, "exact")
    assert posterior.marginals["role[1]"][1] > 0.9
    assert posterior.marginals["gender[1]"][1] > 0.99
    assert "says_so" not in extended.without("role").graph(DOC).templates


@pytest.mark.parametrize("model", [idm.Model1, idm.Hybrid])
def test_an_attribute_that_nothing_speaks_of_changes_no_entity_models_answer(model):
    plain = model.pretrained()
    extended = plain.with_template(says_so).with_weights({"says_so": 0})
    np.testing.assert_allclose(
        *(m.infer(DOC, "exact").pair_probabilities for m in (plain, extended))
    )


def test_a_template_is_explained_with_the_pairs_features():
    model = idm.Model3.pretrained().with_template(same_initial).with_weights({"same_initial": 0.7})
    explanation = model.explain(DOC, 3, 4)
    assert ("same_initial", 1.0, 0.7) in explanation.terms
    assert explanation.weight == pytest.approx(model.graph(DOC).w[3, 4])


def test_a_dict_has_a_weight_for_each_key():
    @idm.on_entities(weight={"one": -1})
    def size(entity):
        return {"one": len(entity) == 1, "two": len(entity) == 2}

    graph, y = idm.entity_graph(np.zeros((3, 3))).with_template(size), idm.Partition([0, 0, 1])
    assert graph.log_score(y) == -1
    assert graph.with_weights({"size: two": 5}).log_score(y) == 4
    assert graph.explain(y).groupby("template")["log_potential"].sum()["size"] == -1


@pytest.mark.parametrize("method", ["exact", "mcmc", "search", "smc"])
def test_a_weight_of_minus_infinity_is_a_hard_rule(method):
    odd = idm.on_entities(name="odd", weight=-np.inf)(lambda entity: len(entity) % 2)
    far = idm.on_pairs(name="far", weight=-np.inf)(lambda a, b: b.index - a.index > 1)
    graph = idm.entity_graph(weights(6, 0, 3)).with_template(odd).with_template(far)
    assert idm.infer(graph, method).partition == idm.Partition([0, 0, 1, 1, 2, 2])


def test_plain_python_is_called_once_for_each_entity():
    calls = []
    counted = idm.on_entities(name="counted")(lambda e: calls.append(e.mentions) or len(e) == 2)
    graph = idm.entity_graph(weights(6, 0)).with_template(counted)
    idm.infer(graph, "mcmc")
    idm.infer(graph.with_weights({"counted": -1}), "exact").marginals["same[0,1]"]
    assert len(calls) == len(set(calls)) == 2**6 - 1


@pytest.mark.parametrize("method", ["exact", "mcmc", "search"])
def test_an_error_in_a_function_reaches_its_author(method):
    broken = idm.on_entities(name="broken")(lambda entity: 1 / (len(entity) - 3))
    with pytest.raises(ZeroDivisionError):
        idm.infer(idm.entity_graph(np.ones((4, 4))).with_template(broken), method)


@pytest.mark.parametrize(
    "attempt, cause",
    [
        (lambda: idm.on_pairs(lambda a, b: 1), "needs a name"),
        (lambda: idm.on_pairs(weight=np.inf)(list_clause_scopes), "finite number or -inf"),
        (lambda: idm.on_mentions(list_clause_scopes), "needs an attribute"),
        (lambda: idm.attribute("role", "doctor"), "list of different values"),
        (lambda: idm.Model3(templates=[list_clause_scopes]), "not a template"),
        (lambda: idm.Model1(templates=[nameless, nameless]), "both called"),
        (
            lambda: idm.Model3.pretrained().with_template(nameless).graph(DOC),
            "'nameless' needs entities",
        ),
        (lambda: idm.Model3.pretrained().without("transitivty"), "did you mean 'transitivity'"),
        (lambda: idm.Model3("paper").with_weights({"head identicl": 5}), "'head identical'"),
        (lambda: idm.Model1().with_weights({"nameless": 5}), "no feature or weight"),
        (lambda: idm.entity_graph([[0]], bias=1).with_weights({"entity bais": 5}), "'entity bias'"),
        (lambda: idm.Template("t", ["same[2,5]", "same[3,4]"], [[0, 0], [0, 1]]), "ambiguous"),
        (
            lambda: idm.pair_graph(np.zeros((2, 2))).with_template(
                idm.on_pairs(name="none")(lambda a, b: None)
            ),
            "'none' must return",
        ),
        (
            lambda: (
                idm.Model3.pretrained().with_template(idm.on_pairs(name="pair")(max)).graph(DOC)
            ),
            "rename",
        ),
    ],
)
def test_bad_input_raises_an_error_that_names_the_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


def test_no_subclass_can_give_the_graph_and_the_engines_different_scores():
    with pytest.raises(ValueError, match=r"Mine defines 'on'.*on_entities"):

        class Mine(idm.EntityTemplate):
            def on(self, variables, labels, groups): ...


def test_a_graph_of_declared_arrays_survives_pickling():
    graph = idm.entity_graph(weights(4, 0), bias=1).with_template(idm.largest_entity(2))
    assert (
        idm.infer(pickle.loads(pickle.dumps(graph)), "exact").log_z
        == idm.infer(graph, "exact").log_z
    )


def test_the_papers_second_example_feature():
    doc = idm.Document.from_markup("[Mr. Powell] spoke. [Powell] sat, and [Powell] left.")
    name = "two mentions are exactly their entity's surname"
    graph = idm.Model1("paper", ["surname"]).with_weights({name: 2}).graph(doc)
    for labels, expected in [([0, 0, 0], 2), ([0, 0, 1], 0), ([0, 1, 1], 2)]:
        y = idm.Partition(labels)
        scores = graph.explain(graph.state(y, surname=["Powell"] * len(y.clusters)))
        assert scores.groupby("template")["log_potential"].sum()["exact surname"] == expected


@pytest.mark.parametrize("model", [idm.Model1, idm.Model2, idm.Model3])
def test_a_must_link_between_unlike_rows_joins_them_and_their_duplicates_alone(model):
    rows = [
        ("Ann Reyes", "Leeds"),
        ("Ann Reyes", "Leeds"),
        ("Karl Quist", "Bath"),
        ("Karl Quist", "Bath"),
        ("Bo Tran", "Ely"),
    ]
    graph = model.pretrained().graph(
        idm.Document.from_table(pd.DataFrame(rows, columns=["name", "town"]))
    )
    before = idm.infer(graph).partition
    posterior = idm.infer(graph.condition(together=[(0, 4)]))
    assert posterior.partition.together(0, 4)
    assert posterior.partition.restrict([1, 2, 3]) == before.restrict([1, 2, 3])
    assert len(posterior.entities) == len(posterior.partition.clusters)
