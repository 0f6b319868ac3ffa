"""A missing label is unknown: neither a singleton nor one entity with the other missing labels."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar

import idmodels as idm
from idmodels.learning import Example, Vocabulary, log_likelihood


@idm.on_pairs(weight=0)
def is_near(a, b):
    return 1.5 - abs(a.item - b.item)


@idm.on_partition(weight=0.2)
def largest(sizes):
    return sizes[0]


DOC = idm.Document.from_items([0.0, 0.4, 1.0, 2.9, 3.2], labels=[0, None, 0, 1, None])


def compute_log_p(graph):
    scores = {y: graph.log_score(y) for y in idm.partitions(5)}
    consistent = [score for y, score in scores.items() if y.together(0, 2) and not y.together(0, 3)]
    return np.logaddexp.reduce(consistent) - np.logaddexp.reduce([*scores.values()])


def test_the_exact_learner_maximises_the_marginal_likelihood():
    model = idm.Model(templates=[is_near], learner="exact", l2=0.5)
    graph = model.graph(DOC)
    best = minimize_scalar(lambda w: w**2 / 4 - compute_log_p(graph.with_weights({"is_near": w})))
    assert model.fit(DOC).weights_["is_near"] == pytest.approx(best.x, abs=1e-3)


def test_the_gradient_of_a_factor_on_the_partition_equals_finite_differences():
    graph = idm.Model(templates=[is_near, largest, idm.PitmanYorPrior(1, 0.3)]).graph(DOC)
    vocabulary = Vocabulary([example := Example(graph, DOC.gold)])
    value, gradient = log_likelihood(example, vocabulary)(theta := np.array([0.7, -0.3]))
    base, *shifted = (
        compute_log_p(graph.with_weights(vocabulary.named(theta + step)))
        for step in [0, *(1e-6 * np.eye(2))]
    )
    assert value == pytest.approx(base)
    assert gradient == pytest.approx((np.array(shifted) - base) / 1e-6, abs=1e-4)


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_blank_labels_of_a_table_stay_unknown_in_a_file(name, tmp_path):
    frame = pd.DataFrame({"name": ["Ann", "Bo", "Ann", "Cy"], "who": [7, None, 7, np.nan]})
    doc = idm.Document.from_table(frame, label="who")
    assert doc.gold.unknown == (1, 3) and doc.select([1, 2]).gold.unknown == (0,)
    idm.write(idm.Document.from_table(frame[["name"]]).with_entities(doc.gold), tmp_path / name)
    (saved,) = idm.read(tmp_path / name)
    assert saved.gold == doc.gold and [*saved.table] == ["name"]


def test_markup_keeps_an_unknown_label_and_conll_refuses_it(tmp_path):
    markup = "[Ann|1] hid [her] key from [Bo|2]."
    doc = idm.Document.from_markup(markup)
    assert doc.gold.unknown == (1,) and doc.to_markup() == markup
    with pytest.raises(ValueError, match="unknown"):
        idm.write(doc, tmp_path / "key.conll")


def test_scores_omit_the_unknown_mentions():
    assert idm.score(DOC.gold, idm.Partition([0, 0, 0, 1, 1]))["pairwise"] == (1, 1, 1)


def test_half_the_labels_of_texts_do_better_than_singletons_in_their_place():
    rng, docs = np.random.default_rng(0), [doc.proper() for doc in idm.stories()]
    halves = [[x if rng.random() < 0.5 else None for x in doc.gold.labels] for doc in docs[:20]]

    def compute_f1(convert):
        model = idm.Model3().fit(
            d.with_entities(convert(y)) for d, y in zip(docs, halves, strict=False)
        )
        return sum(idm.score(d.gold, model.predict(d)) for d in docs[20:])["pairwise"].f1

    singletons = compute_f1(lambda labels: [object() if x is None else x for x in labels])
    assert compute_f1(list) > singletons + 0.1
