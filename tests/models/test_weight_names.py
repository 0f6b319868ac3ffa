"""A weight acts or is refused, and a user's names never collide with built-in ones."""

import pickle

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import idmodels as idm
from idmodels.models import MODELS

DOC = idm.Document.from_markup("[[Ann Lee|1]'s friend|2] met [Ann Lee|1]. [He|2] thanked [her|1].")
TABLE = idm.Document.from_table(pd.DataFrame({"name": ["Ann Lee", "Anne Lee", "Bo Ek"]}))


@idm.on_pairs(weight=-30, learn=False)
def nested(a, b):
    return (a.index, b.index) == (1, 2)


@idm.on_pairs(weight={"same": 1})
def initials(a, b):
    return {"same": a.text[0] == b.text[0], "next": b.index == a.index + 1}


@idm.on_entities
def sizes(entity):
    return {"one": len(entity) == 1, "two": len(entity) == 2}


@pytest.mark.parametrize("key", MODELS)
def test_every_weight_of_a_graph_can_be_set(key):
    model = MODELS[key].pretrained()
    for doc in [DOC, *idm.stories()[:5], *[TABLE] * (key != "hybrid")]:
        assert model.find_unknown_weights(model.graph(doc).weights) == []


@pytest.mark.parametrize(
    "model, name",
    [
        (idm.Model3.pretrained(), "identical"),
        (idm.Model3("paper"), "nested"),
        (idm.Model1.pretrained(), "antecedent: bias"),
        (idm.AntecedentModel.pretrained(), "bias"),
        (idm.Model3.pretrained(), "entity bias"),
        (idm.Model3.pretrained(), "threshold"),
        (idm.Model3.pretrained(), "table: bais"),
        (idm.Model3.pretrained(), "number clash, he/she after nmae"),
        (idm.Hybrid.pretrained(), "table: bias"),
        (idm.Model2.pretrained().without("gender"), "gender: pronoun"),
        (idm.Model3(templates=initials), "initials: nxet"),
        (idm.Model3(templates=initials), "initials"),
        (idm.Model1(templates=sizes), "sizes: tow"),
        (idm.Model3(templates=nested), "nested: key"),
    ],
)
def test_a_weight_that_cannot_act_is_refused(model, name):
    idm.Model3("paper").with_weights({}).graph(DOC)  # another model's run must not matter
    with pytest.raises(ValueError, match=f"no feature or weight called '{name}'"):
        model.with_weights({name: 1})
    with pytest.raises(ValueError, match=name):
        model.fit(DOC, start={name: 1})


def test_the_manuals_weight_acts_on_the_papers_features():
    model = idm.Model3("paper").with_weights({"identical": -1000})
    assert model.graph(DOC).w[1, 2] == -1000


@pytest.mark.parametrize("declare, function", [(idm.on_pairs, initials), (idm.on_entities, sizes)])
def test_a_misspelt_key_of_a_templates_weight_is_refused(declare, function):
    template = declare(weight={"smae": 2})(function.function)
    with pytest.raises(ValueError, match="smae"):
        idm.Model1.pretrained().with_template(template).graph(DOC)


def test_a_key_that_only_other_documents_have_is_accepted():
    @idm.on_pairs(weight={"nominal nominal": 2, "proper proper": 1})
    def kinds(a, b):
        return {f"{a.kind} {b.kind}": 1}

    @idm.on_pairs(weight={"far": 2})
    def distance(a, b):
        return {"far": 1} if b.index - a.index > 50 else {"near": 1}

    model = idm.Model3([], templates=[kinds, distance]).with_weights({"kinds: pronoun proper": 1})
    assert model.graph(DOC).w[1, 2] == 1


def test_a_template_with_a_built_in_name_has_its_own_weight(tmp_path):
    plain = idm.Model3.pretrained()
    model, expected = plain.with_template(nested), plain.graph(DOC).w
    assert "nested" in plain.graph(DOC).weights
    np.testing.assert_allclose(model.without("nested").graph(DOC).w, expected)
    expected[[1, 2], [2, 1]] -= 30
    model.save(tmp_path / "weights.json")
    plain.save(tmp_path / "plain.json")

    class Subclass(idm.Model3):
        def own_templates(self, x):
            yield from (*super().own_templates(x), nested)

    loaded = [
        idm.load(tmp_path / name, templates=nested) for name in ("weights.json", "plain.json")
    ]
    for each in (model, Subclass.pretrained(), *loaded):
        np.testing.assert_allclose(each.graph(DOC).w, expected)


@pytest.mark.parametrize("doc", [DOC, TABLE], ids=["text", "table"])
@pytest.mark.parametrize("name", ["bias", "identical"])
def test_a_feature_with_a_built_in_name_has_its_own_weight(name, doc):
    def feature(a, b):
        return 3.0

    feature.__name__ = name
    for sets in ([], ["paper"]):
        model = idm.Model3([*sets, feature])
        before, after = (model.with_weights({name: x}).graph(doc).w for x in (0, 2))
        assert after[0, 1] - before[0, 1] == pytest.approx(6)


def test_no_weight_changes_a_models_structure():
    model = idm.AntecedentModel("paper")
    blank, weighted = model.with_weights({}), model.with_weights({"antecedent: bias": 0.0})
    assert blank.graph(DOC).counts() == weighted.graph(DOC).counts()
    assert "antecedent" in blank.graph(DOC).templates
    assert "antecedent" not in idm.Model1().fit(DOC).graph(DOC).templates


def test_a_classs_name_does_not_select_weights():
    model3 = type("model3", (idm.Model,), {})
    with pytest.raises(ValueError, match="no weights called"):
        model3.pretrained()


@pytest.mark.parametrize("module", [pickle, cloudpickle])
def test_pickling_leaves_the_users_function_unchanged(module):
    restored = module.loads(module.dumps(module.loads(module.dumps(nested))))
    assert nested.function.__qualname__ == "nested"
    assert restored(*DOC.mentions[1:3]) and restored.weight == -30


@pytest.mark.parametrize("key", MODELS)
def test_scikit_learn_clones_a_system(key):
    model = MODELS[key]("paper").fit(idm.stories()[:3])
    cloned = clone(model)
    assert cloned.get_params() == model.get_params() and not hasattr(cloned, "weights_")
    assert cloned.set_params(l2=9.0).l2 == 9 != model.l2
