"""Which weights `fit` learns, and where it starts."""

import pandas as pd
import pytest

import idmodels as idm

TRAINING = idm.stories()[:6]
ROWS = [("Ann Lee", "Rome", 1)] * 2 + [("Bo Chan", "Oslo", 2)] * 2 + [("Cy Fox", "Rome", 3)]
TABLE = idm.Document.from_table(pd.DataFrame(ROWS, columns=["name", "city", "id"]), label="id")


@idm.on_entities(weight=-2)
def lonely(entity):
    return len(entity.mentions) == 1


@idm.on_pairs
def adjacent(a, b):
    return b.index == a.index + 1


def list_changed(before, after):
    return {name for name, x in before.items() if after[name] != x}


@pytest.mark.parametrize(
    "cls, template",
    [
        (idm.Model1, lonely),
        (idm.AntecedentModel, lonely),
        (idm.Hybrid, lonely),
        (idm.Model2, adjacent),
        (idm.Model3, adjacent),
    ],
)
def test_a_pretrained_model_learns_only_its_added_template(cls, template):
    pretrained = cls.pretrained()
    model = pretrained.with_template(template).fit(TRAINING)
    assert not list_changed(pretrained.weights_, model.weights_)
    assert model.weights_[template.name] not in (0, 1, -2)
    assert model.trained_on_ == pretrained.trained_on_


def test_a_loaded_model_learns_only_the_templates_added_since(tmp_path):
    saved = idm.Model1("paper", templates=adjacent).fit(TRAINING)
    saved.save(tmp_path / "weights.json")
    model = idm.load(tmp_path / "weights.json", templates=[adjacent, lonely]).fit(TRAINING)
    assert not list_changed(saved.weights_, model.weights_) and model.weights_["lonely"] != -2


@pytest.mark.parametrize("cls", [idm.Model3, idm.AntecedentModel, idm.Hybrid, idm.SingleLink])
def test_with_no_template_added_a_pretrained_model_stays_near_its_weights(cls):
    before, model = cls.pretrained().weights_, cls.pretrained().fit(TRAINING)
    changes = [abs(model.weights_[name] - x) for name, x in before.items() if name != "threshold"]
    assert 0 < max(changes) < max(map(abs, before.values())) / 2


def test_each_fit_of_a_pretrained_model_starts_from_the_pretrained_weights():
    model = idm.Model3.pretrained()
    first = dict(model.fit(TRAINING).weights_)
    assert model.fit(idm.stories()[6:9]).fit(TRAINING).weights_ == first


@pytest.mark.parametrize("learner", ["composite", "pairwise", "perceptron", "exact", "mcmc"])
@pytest.mark.parametrize("trainable", [["bias"], ["adjacent"], ["bias", "adjacent"]])
def test_trainable_selects_the_weights_that_change(learner, trainable):
    start = {"bias": 2.0, "identical": 1.0, "head identical": 0.5, "adjacent": 3.0}
    model = idm.Model3("paper", learner, epochs=2, templates=adjacent).with_weights(start)
    model.fit([doc.select(range(8)) for doc in TRAINING], trainable=trainable)
    assert list_changed(start, model.weights_) == {*trainable}
    assert not any(x for name, x in model.weights_.items() if name not in start)


def test_an_unknown_trainable_name_is_refused():
    with pytest.raises(ValueError, match="lonley"):
        idm.Model1("paper", templates=lonely).fit(TRAINING, trainable=["lonley"])


def test_a_template_learned_on_a_table_leaves_its_unsupervised_weights():
    model = idm.Model3.pretrained().with_template(adjacent).fit(TABLE)
    assert model.without("adjacent").graph(TABLE).w == pytest.approx(
        idm.Model3.pretrained().graph(TABLE).w
    )


def test_the_learner_depends_on_the_data_and_templates_and_not_on_the_class():
    class Subclass(idm.Model1):
        pass

    assert Subclass().fit(TABLE).weights_ == idm.Model1(learner="pairwise").fit(TABLE).weights_
    assert Subclass(templates=lonely).describe_learner([TABLE]) == "composite"
    assert Subclass().describe_learner(TRAINING) == "composite"


def test_the_papers_partitioner_is_used_in_learning_and_prediction():
    docs = [doc.proper() for doc in idm.stories()]
    local, bansal = (
        idm.Model3("paper", "perceptron", epochs=2, algorithm=a) for a in ("local", "bansal")
    )
    assert local.fit(docs).weights_ != bansal.fit(docs).weights_
    assert "Bansal" in bansal.infer(docs[0]).variant and "Bansal" in bansal.best(docs[0]).variant


def test_a_cues_weight_is_raised_to_its_lower_bound():
    assert idm.Model2("paper").fit(TRAINING).weights_["gender: given name"] >= 4.5
