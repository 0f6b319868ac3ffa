"""A user's templates keep their meaning through all that can be done to a model or its graph."""

import pickle

import numpy as np
import pandas as pd
import pytest

import idmodels as idm
from idmodels.models import pruning

DOC = idm.Document.from_markup(
    "[Dr. Ito|1] saw [a patient|2]. [She|1] asked [him|2] to sit, and [he|2] thanked [Ito|1]."
)
ROWS = [("Ann Lee", "Rome", 1)] * 2 + [("Bo Chan", "Oslo", 2)] * 2 + [("Cy Fox", "Lima", 3)]
TABLE = idm.Document.from_table(pd.DataFrame(ROWS, columns=["name", "city", "id"]), label="id")
ROLE = idm.attribute("role", ["doctor", "patient"])


@idm.on_pairs(weight=0.5)
def initial(a, b):
    return a.text[0] == b.text[0]


@idm.on_pairs(weight=-np.inf)
def never(a, b):
    return (a.index, b.index) == (1, 4)


@idm.on_pairs("gender", weight=2)
def women(a, b, gender):
    return gender == "female"


@idm.on_mentions(ROLE, weight=3)
def says_so(mention, role):
    return role in mention.text


@idm.on_entities(weight=-2)
def lonely(entity):
    return len(entity) == 1


@idm.on_variables(lambda doc: [(doc.mentions[1], doc.mentions[4])], weight=0)
def one_pair(together):
    return together


class Initials(idm.Model):
    def own_templates(self, x):
        yield initial


def create_long_text():
    return idm.Document.from_markup("[Ann] saw [her] and [it]. " * 4)


def compute_probabilities(model, doc):
    return model.infer(doc, "exact").pair_probabilities


@pytest.mark.parametrize("name, template", [("gender", women), ("evidence", says_so)])
def test_what_was_dropped_takes_no_later_template_with_it(name, template):
    model = idm.Model1.pretrained().without(name).with_template(template)
    assert template.name in model.templates
    assert template.name in model.graph(DOC).templates


def test_a_template_that_is_dropped_and_added_again_counts_once():
    again = Initials().without("initial").with_template(initial)
    assert compute_probabilities(again, DOC) == pytest.approx(
        compute_probabilities(Initials(), DOC)
    )
    with pytest.raises(ValueError, match="already has a 'initial'"):
        Initials(templates=[initial]).graph(DOC)


def test_a_template_on_variables_goes_with_its_attribute():
    couple = idm.on_variables(lambda doc: [("role[0]", "role[1]")], ROLE, name="couple")
    graph = idm.pair_graph(np.zeros((2, 2))).with_template(couple(lambda a, b: a != b))
    assert "couple" not in graph.without("role").templates


def test_a_model_that_reads_columns_can_be_changed():
    def same_city(a, b):
        return a.fields["city"] == b.fields["city"]

    model = idm.Model1(same_city, attributes=["city"]).with_weights({"same_city": 1})
    assert "pair" in model.templates
    assert [a.name for a in model.graph(TABLE).nodes.attributes] == ["city"]
    assert not model.without("city").graph(TABLE).nodes.attributes


@pytest.mark.parametrize("model", [idm.Model1, idm.Model3])
def test_a_must_link_across_components_is_shown_to_the_functions(model):
    graph = model.pretrained().with_template(never).graph(TABLE)
    assert graph.nodes.find_pruned_pair("same[1,4]")
    assert not idm.infer(graph.condition(together=[(0, 4)]), "exact").pair_probabilities[1, 4]

    plain = model.pretrained().with_template(one_pair)
    odds = []
    for each in (plain, plain.with_weights({"one_pair": 2})):
        joined = idm.infer(each.graph(TABLE).condition(observed={"same[0,4]": 1}), "exact")
        odds.append(joined.score(idm.Partition([0, 0, 1, 1, 0])))
    assert odds[1] - odds[0] == pytest.approx(2)


def test_labels_cannot_join_components_whatever_the_templates_are_called():
    graph = idm.Entities(range(3)).with_template(lonely).with_components(np.array([0, 0, 1]))
    log_z = np.log(6 * np.exp(-6) + 6 * np.exp(-2))  # all apart, or the first two together
    assert idm.infer(graph.with_entities(3), "exact").log_z == pytest.approx(log_z)


def test_a_function_of_pairs_has_hits_in_a_large_component(monkeypatch):
    whole = [
        m.graph(create_long_text()).w
        for m in (Initials(), idm.Hybrid(templates=[initial]).with_weights({}))
    ]
    monkeypatch.setattr("idmodels.graph.declarations.ALL_PAIRS_UP_TO", 5)
    assert Initials().graph(create_long_text()).w == pytest.approx(whole[0])
    hybrid = idm.Hybrid(templates=[initial]).with_weights({})
    assert hybrid.graph(create_long_text()).w[1, 4] == whole[1][1, 4] == 0.5


def test_a_favored_pair_gets_the_features_that_offset_it(monkeypatch):
    monkeypatch.setattr("idmodels.features.text.candidates.MAX_UNPRUNED_MENTIONS", 3)
    monkeypatch.setattr("idmodels.features.text.candidates.WINDOW", 1)
    doc = idm.Document.from_markup("[Ann|1] met [Bo|2], [Cy|3] and [Al|4].")
    model = idm.Model3("paper", templates=initial).with_weights({"bias": -8})
    assert len(model.pairs(doc)) == 3
    assert not model.predict(doc).together(0, 3)


@pytest.mark.parametrize("model", [idm.AntecedentModel, idm.Hybrid])
def test_a_must_link_is_honoured_where_pruning_left_no_antecedent(model, monkeypatch):
    monkeypatch.setattr("idmodels.features.text.candidates.MAX_UNPRUNED_MENTIONS", 3)
    monkeypatch.setattr("idmodels.features.text.candidates.WINDOW", 1)
    doc = idm.Document.from_markup("[Ann] sat. [Ann] ate [rice] with [Bo]. [A dog] saw [a cook].")
    graph = model.pretrained().graph(doc).condition(together=[(0, 5)], apart=[(4, 5)])
    posterior = idm.infer(graph, "exact")
    assert posterior.partition.clusters[0] == (0, 1, 5)
    assert np.isfinite(graph.log_score(posterior.state))


def test_a_must_link_brings_along_the_mentions_that_its_ends_are_antecedents_of():
    doc = idm.Document.from_markup("[Ann] sat. [She] ate. [The cook] left. [The cook] sang.")
    graph = pruning.restrict_to_components(
        idm.AntecedentModel.pretrained().graph(doc), np.array([0, 0, 1, 1])
    )
    assert idm.infer(graph, "exact").partition == idm.Partition([0, 0, 1, 1])
    assert len(idm.infer(graph.condition(together=[(0, 3)]), "exact").partition.clusters) == 1


def test_arviz_gets_no_pair_that_never_varies():
    pytest.importorskip("arviz")
    graph = idm.pair_graph(np.zeros((3, 3))).condition(apart=[(0, 1)])
    assert list(idm.infer(graph, "exact").to_arviz().posterior["pair"].values) == ["0,2", "1,2"]


def test_a_hard_rule_joins_rows_of_different_canopies():
    rule = idm.on_variables(lambda doc: ["same[1,4]"], name="joined", weight=-np.inf)
    model = idm.Model3.pretrained().with_template(rule(lambda same: not same))
    assert model.predict(TABLE).together(1, 4)


def test_a_long_document_is_explained_under_a_template_on_variables(monkeypatch):
    model = idm.Model3.pretrained().with_template(one_pair)
    whole = model.explain(TABLE, 0, 1).probability
    monkeypatch.setattr("idmodels.models.explanation.MAX_WHOLE_MENTIONS", 2)
    assert model.explain(TABLE, 0, 1).probability == whole


def test_a_hard_rule_is_explained():
    why = idm.Model3.pretrained().with_template(never).explain(DOC, 1, 4)
    assert why.terms[0] == ("never", 1, -np.inf)
    assert (why.weight, why.probability) == (-np.inf, 0)
    assert "never" in str(why._repr_mimebundle_())


def test_the_hybrid_takes_a_template_at_weight_zero():
    hybrid = idm.Hybrid.pretrained()
    assert compute_probabilities(hybrid.with_template(one_pair), DOC) == pytest.approx(
        compute_probabilities(hybrid, DOC)
    )


def test_the_hybrids_exact_answers_to_questions_are_exact():
    posterior = idm.Hybrid.pretrained().infer(DOC, "exact")
    asked = posterior.probability(lambda y: y.together(0, 5))
    assert asked == pytest.approx(posterior.pair_probabilities[0, 5], abs=1e-9)
    empty = idm.Hybrid.pretrained().infer(idm.Document.from_markup("Nobody."), "exact")
    assert empty.probability(lambda y: len(y) == 0) == pytest.approx(1)


def test_a_soft_attribute_that_no_mention_carries_is_none():
    model = idm.Model2(attributes=["title"], agreement=2).with_weights({})
    entities = model.infer(idm.Document.from_markup("[She] saw [it]."), "exact").entities
    assert set(entities["title"]) == {"none"}


def test_fitting_keeps_the_starting_weights_that_the_documents_say_nothing_of():
    start = {"modifier word: 'unseen'": 1.5}
    assert idm.Model3("paper").fit(DOC, start=start).weights_.items() >= start.items()


def test_a_model_with_templates_is_pickled():
    priors = [idm.chinese_restaurant(2), idm.poisson_sizes(2), idm.largest_entity(3)]
    model = Initials(templates=[lonely, says_so, *priors])
    assert compute_probabilities(pickle.loads(pickle.dumps(model)), DOC) == pytest.approx(
        compute_probabilities(model, DOC)
    )


def test_load_keeps_every_template_that_it_is_given(tmp_path):
    idm.Model1("paper", templates=initial).fit(DOC).save(tmp_path / "weights.json")
    assert "initial" in idm.load(tmp_path / "weights.json", templates=initial).templates
    assert "lonely" in idm.load(tmp_path / "weights.json", templates=[lonely, initial]).templates


@pytest.mark.parametrize(
    "attempt, cause",
    [
        (lambda: idm.on_pairs(name="f")(lambda a: 1), r"'f' must take \(earlier, later\)"),
        (lambda: idm.on_entities(ROLE, name="f")(lambda e: 1), r"take \(entity, role\)"),
        (lambda: idm.on_pairs(wieght=2)(max), "did you mean 'weight'"),
        (lambda: idm.OnPairs("pair", np.zeros((2, 2))), "for a square w"),
        (lambda: idm.on_counts("gender"), "a function of a mention"),
        (lambda: idm.on_mentions("gender", "gender")(max), "an attribute twice"),
        (lambda: idm.Model1(attributes=[ROLE]).fit(DOC), "attributes go by name"),
        (lambda: idm.Model3(templates=never).with_weights({"never": 1}), "no feature or weight"),
        (lambda: Initials().graph(DOC).with_weights({"initial": np.nan}), "finite number"),
        (lambda: Initials().graph(DOC).restrict([0, -1]), "no mention -1"),
        (lambda: Initials().graph(DOC).restrict([6]), "no mention 6"),
    ],
)
def test_bad_input_raises_an_error_that_names_the_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()
