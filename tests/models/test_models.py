"""One suite that every system passes."""

import json

import numpy as np
import pytest

import idmodels as idm
from idmodels.features.text import candidates
from idmodels.models import MODELS, pruning

every_model = pytest.mark.parametrize("model", MODELS.values())
with_attributes = pytest.mark.parametrize("model", [idm.Model1, idm.Model2])


def same_sentence(a, b):
    return a.sentence == b.sentence


@every_model
@pytest.mark.parametrize(
    "markup", ["Nothing here.", "[Ann|1] left.", "[Ann Lee|1] left. [Lee|1] ran."]
)
def test_the_smallest_documents(model, markup):
    doc = idm.Document.from_markup(markup)
    assert model.pretrained().predict(doc) == idm.Partition([0] * len(doc.mentions))
    assert model.pretrained().graph(doc).n == len(doc.mentions)


@every_model
def test_nothing_that_predicts_reads_the_answer(model):
    doc, pretrained = idm.story(), model.pretrained()
    wrong = doc.with_entities([i % 2 for i in range(len(doc.mentions))])
    answers = [pretrained.infer(d) for d in (doc, wrong, doc.with_entities(None))]
    assert len({answer.partition for answer in answers}) == 1
    np.testing.assert_array_equal(answers[0].pair_probabilities, answers[1].pair_probabilities)


@every_model
def test_saved_weights_come_back_whole(model, tmp_path):
    fitted = model(features="paper").fit(idm.stories()[:6])
    fitted.save(tmp_path / "weights.json")
    loaded = idm.load(tmp_path / "weights.json")
    assert (type(loaded), loaded.settings(), loaded.weights_) == (
        model,
        fitted.settings(),
        fitted.weights_,
    )
    assert loaded.predict(idm.stories()[9]) == fitted.predict(idm.stories()[9])


@every_model
def test_misuse_is_named(model):
    with pytest.raises(ValueError, match="pretrained"):
        model().predict(idm.story())
    with pytest.raises(ValueError, match="no entity labels"):
        model().fit([idm.story().with_entities(None)])
    with pytest.raises(ValueError, match="from_text"):
        model.pretrained().predict("Ann left.")
    with pytest.raises(ValueError, match="up to"):
        model.pretrained().predict(idm.Document.from_markup("[it] " * (model.limits["text"] + 1)))


def test_a_version_1_file_opens(tmp_path):
    (tmp_path / "old.json").write_text(
        '{"format": "idmodels weights", "version": 1, "model": "model3", "features": ["paper"],'
        ' "own_features": [], "trained_on": ["text"], "weights": {"bias": -1, "identical": 3},'
        ' "settings": {"learner": "composite", "l2": 1.0, "epochs": 10, "seed": 0}}',
        encoding="utf-8",
    )
    graph = idm.load(tmp_path / "old.json").graph(idm.Document.from_markup("[Ann], [Bo], [Ann]"))
    assert graph.w[0].tolist() == [0, -1, 2]


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"version": 4}, "newer"),
        ({"format": "other"}, "not a weights file"),
        ({"model": "model9"}, "damaged"),
        ({"weights": {"bias": "high"}}, "finite number"),
        ({"weights": {"bias": float("nan")}}, "finite number"),
        ({"settings": {"colour": 1}}, "damaged"),
        ({"settings": {"epochs": "many"}}, "epochs"),
        (None, "damaged"),
    ],
)
def test_damaged_or_newer_weights_get_one_line(tmp_path, change, cause):
    path = tmp_path / "weights.json"
    idm.Model3().with_weights({"bias": 1}).save(path)
    text = path.read_text(encoding="utf-8")
    path.write_text(
        json.dumps(json.loads(text) | change) if change else text[:40], encoding="utf-8"
    )
    with pytest.raises(ValueError, match=rf"^.*weights\.json.*{cause}.*$"):
        idm.load(path)


def test_a_users_feature_is_learned_and_asked_for_again_on_loading(tmp_path):
    model = idm.Model3(features=["paper", same_sentence]).fit(idm.stories()[:12])
    model.save(tmp_path / "weights.json")
    with pytest.raises(ValueError, match=r"features=\[same_sentence\]"):
        idm.load(tmp_path / "weights.json")
    loaded = idm.load(tmp_path / "weights.json", features=[same_sentence])
    assert loaded.weights_["same_sentence"] != 0
    np.testing.assert_array_equal(loaded.graph(idm.story()).w, model.graph(idm.story()).w)


def test_an_explanation_adds_up_to_the_pairs_weight():
    model, doc = idm.Model3.pretrained(), idm.story()
    explanation = model.explain(doc, 0, 3)
    assert explanation.weight == pytest.approx(model.graph(doc).w[0, 3])
    assert explanation.probability == pytest.approx(
        model.infer(doc, "exact").pair_probabilities[0, 3], abs=0.04
    )


@with_attributes
def test_entities_are_filled_records(model):
    doc = idm.Document.from_markup("[Senator Chris Powell] spoke. [Powell] said that [she] agreed.")
    graph = model.pretrained().graph(doc).condition(together=[(0, 1), (1, 2)])
    (record,) = idm.infer(graph).entities.to_dict("records")
    assert (record["gender"], record["surname"], record["title"]) == ("female", "Powell", "senator")
    assert 0.5 < record["P(gender)"] <= 1


@with_attributes
def test_a_longer_list_of_names_does_not_change_the_answer(model):
    story = "[Ann Powell] met [Mr. Rice]. [Powell] said that [she] agreed."
    others = "".join(f" [Mr. Zu{letter}] left." for letter in "abcdefg")
    weights, p = {"bias": -1, "head identical": 1.5}, []
    for text in (story, story + others):
        graph = model(features="paper").with_weights(weights).graph(idm.Document.from_markup(text))
        apart = [(i, j) for j in range(4, graph.n) for i in range(j)]
        p.append(idm.infer(graph.condition(apart=apart), "exact").pair_probabilities[:4, :4])
    np.testing.assert_allclose(*p, atol=0.03)


@pytest.mark.parametrize("model", [idm.Model1, idm.Model2, idm.Model3])
@pytest.mark.slow
def test_a_long_text_is_cut_into_components(model):
    doc = idm.simulate(n=candidates.MAX_UNPRUNED_MENTIONS + 100, seed=0, noise=0, ambiguity=0)
    posterior = model.pretrained().infer(doc)
    assert len(posterior.graph.nodes.pairs.list_components()) > 1
    assert idm.score(doc.gold, posterior.partition)["muc"].f1 > 0.7


@pytest.mark.parametrize("model", [idm.Model1, idm.Model3])
def test_components_solved_apart_give_the_same_answer_for_any_number_of_jobs(model, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_UNPRUNED_MENTIONS", 10)
    monkeypatch.setattr(pruning, "BATCH_SIZE", 40)
    monkeypatch.setattr(pruning, "MAX_COMPONENT_SIZE", 40)
    doc, pretrained = idm.simulate(n=120, seed=0, noise=0, ambiguity=0), model.pretrained()
    assert len(pruning.split_batches(pretrained.graph(doc))) > 1
    records = pretrained.best(doc).entities
    assert [*map(tuple, records["mentions"])] == [*pretrained.predict(doc).clusters]
    assert pretrained.predict(doc, n_jobs=2) == pretrained.predict(doc)
    assert idm.score(pretrained.infer(doc).partition, pretrained.predict(doc))["bcub"].f1 > 0.95


def test_documents_go_to_other_processes_and_come_back_the_same():
    model, docs = idm.Model2.pretrained(), idm.stories()[:4]
    assert model.predict_all(docs, n_jobs=2) == [model.predict(doc) for doc in docs]


@with_attributes
def test_a_tie_between_genders_is_not_reported_as_one_of_them(model):
    doc = idm.Document.from_markup("[Zorvane] left.")
    assert model.pretrained().infer(doc).entities["gender"].tolist() == ["unknown"]


@pytest.mark.parametrize(
    "markup", ["[It] was [somewhere] near [that].", "[Zorvane] met [Quillby] at [Orn]."]
)
@with_attributes
def test_an_attribute_with_no_evidence_changes_no_probability(model, markup):
    doc = idm.Document.from_markup(markup)
    cued = {a.name for a in model().inputs(doc).attributes if len(a.holders.mention) > 1}
    first, second = idm.compare(
        doc, [model.pretrained(), "model3"], "shared", "exact", without=cued
    ).answers
    assert "gender" in [attribute.name for attribute in first.graph.nodes.attributes]
    np.testing.assert_allclose(first.pair_probabilities, second.pair_probabilities, atol=1e-9)


def test_the_three_models_have_the_same_pair_features():
    graphs = [cls.pretrained().graph(idm.story()) for cls in (idm.Model1, idm.Model2, idm.Model3)]
    tables = [graph.templates["pair"].potentials for graph in graphs]
    assert all(table.names == tables[0].names for table in tables)
    assert all((table.features != tables[0].features).nnz == 0 for table in tables)
