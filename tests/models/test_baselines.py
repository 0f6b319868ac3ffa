import numpy as np
import pytest

import idmodels as idm
from idmodels.models import MODELS

DOC = idm.Document.from_markup("[a] [b] [c] [d]")


def with_scores(cls, scores, threshold=0.0, **settings):
    def given(a, b):
        return scores.get(a.text + b.text, -9.0)

    return cls(given, **settings).with_weights({"given": 1, "threshold": threshold})


def test_single_link_chains_where_best_previous_match_chooses():
    scores = {"ac": 2.0, "bc": 1.0, "cd": 0.5}
    assert with_scores(idm.SingleLink, scores).predict(DOC).labels == (0, 0, 0, 0)
    assert with_scores(idm.SingleLink, scores, 0.7).predict(DOC).labels == (0, 0, 0, 1)
    assert with_scores(idm.BestPreviousMatch, scores).predict(DOC).labels == (0, 1, 0, 0)
    assert with_scores(idm.BestPreviousMatch, scores, 3).predict(DOC).labels == (0, 1, 2, 3)


def test_a_tie_goes_to_the_nearer_mention():
    model = with_scores(idm.BestPreviousMatch, {"ac": 1.0, "bc": 1.0})
    assert model.predict(DOC).labels == (0, 1, 1, 2)


def test_feature_merging_lets_an_earlier_mention_veto():
    def near(a, b):
        return b.index - a.index == 1

    def clash(a, b):
        return (a.text, b.text) == ("Mr. Powell", "she")

    doc = idm.Document.from_markup("[Mr. Powell] [Powell] [she]")
    found = [
        idm.BestPreviousMatch([near, clash], merge=merge)
        .with_weights({"near": 1, "clash": -5})
        .predict(doc)
        for merge in (False, True)
    ]
    assert [partition.labels for partition in found] == [(0, 0, 0), (0, 0, 1)]


def test_probabilities_are_the_classifiers_and_the_graphs():
    posterior = with_scores(idm.SingleLink, {"ab": 1.0, "bc": 2.0}).infer(DOC)
    exact = idm.infer(posterior.graph, "exact")
    assert posterior.pair_probabilities[1, 0] == pytest.approx(1 / (1 + np.exp(-1)))
    assert np.allclose(posterior.marginals["same[1,2]"], exact.marginals["same[1,2]"])
    assert posterior.log_score == pytest.approx(1 + 2 - 9)


@pytest.mark.parametrize(
    "model", [idm.SingleLink(), idm.BestPreviousMatch(), idm.BestPreviousMatch(merge=True)]
)
@pytest.mark.slow
def test_training_beats_exact_match_and_survives_saving(model, tmp_path):
    docs = [doc.proper() for doc in idm.stories()]
    model.fit(docs[:12]).save(tmp_path / "model.json")
    loaded, test = idm.load(tmp_path / "model.json"), docs[12:]
    exact = sum(idm.score(d.gold, idm.Partition(m.text for m in d.mentions)) for d in test)
    assert sum(idm.score(d.gold, loaded.predict(d)) for d in test)["muc"].f1 > exact["muc"].f1 + 0.2
    assert loaded.weights_ == model.weights_


def test_the_threshold_is_tuned_to_the_metric():
    """Neighbours corefer one time in four: never likely, but F1 is 0 unless they are linked."""

    def near(a, b):
        return b.index - a.index == 1

    docs = [idm.Document.from_markup(f"[a|1] [b|{1 + bool(k % 4)}]") for k in range(24)]
    model = idm.SingleLink(near, metric="muc").fit(docs)
    assert model.infer(docs[0]).pair_probabilities[0, 1] < 0.5
    assert model.predict(docs[0]).labels == (0, 0)


@pytest.mark.parametrize("key", MODELS)
def test_pretrained_weights_serve_new_text_in_each_form(key):
    model = MODELS[key].pretrained()
    text = "Judge Helen Abara fined Norvex Inc. on Friday. Abara said she had warned Norvex twice."
    doc = idm.Document.from_text(text)
    for form in (doc, doc.proper()):
        entity = dict(zip([m.text for m in form.mentions], model.predict(form).labels, strict=True))
        assert entity["Judge Helen Abara"] == entity["Abara"] == entity.get("she", entity["Abara"])
        assert entity["Norvex Inc."] == entity["Norvex"] != entity["Abara"]


@pytest.mark.parametrize("key", MODELS)
def test_pretrained_weights_match_todays_feature_names(key):
    model, doc = MODELS[key].pretrained(), idm.story()
    assert np.mean([name in model.weights_ for name in model.graph(doc).weights]) > 0.7
