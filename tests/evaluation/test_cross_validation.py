import numpy as np
import pandas as pd
import pytest

import idmodels as idm
from idmodels.evaluation import Replication, paired_bootstrap
from idmodels.evaluation.calibration import Calibration
from idmodels.models.tuning import apply_threshold, select_threshold

DOCS = [doc.proper() for doc in idm.stories()[:10]]


def test_each_document_is_predicted_by_a_model_that_never_saw_it():
    model = idm.Model3("paper")
    result = idm.cross_validate(model, DOCS, folds=3)
    assert not hasattr(model, "weights_")
    assert sorted(np.bincount(result.fold)) == [3, 3, 4]
    for doc, fold, predicted in zip(DOCS, result.fold, result.predictions, strict=True):
        rest = [d for d, other in zip(DOCS, result.fold, strict=True) if other != fold]
        assert predicted == idm.Model3("paper").fit(rest).predict(doc)


def test_a_feature_that_memorises_gains_nothing():
    def create_memorizing_feature(k):
        def feature(a, b):
            return a.document.name == DOCS[k].name and DOCS[k].gold.together(a.index, b.index)

        feature.__name__ = f"document {k}"
        return feature

    model = idm.Model3([create_memorizing_feature(k) for k in range(6)])
    assert idm.cross_validate(model, DOCS[:6], folds=3).scores["muc"].f1 == 0
    assert idm.score(DOCS[0].gold, model.fit(DOCS[:6]).predict(DOCS[0]))["muc"].f1 > 0


def test_named_folds_and_bad_folds():
    names = [doc.name for doc in DOCS]
    result = idm.cross_validate(idm.Model3("paper"), DOCS, [names[:3], names[3:]])
    assert result.fold == [0] * 3 + [1] * 7
    for folds, message in [
        (11, "cannot make"),
        (1, "cannot make"),
        ([names[:3], names[4:]], "none of"),
    ]:
        with pytest.raises(ValueError, match=message):
            idm.cross_validate(idm.Model3(), DOCS, folds)
    with pytest.raises(ValueError, match="entity labels"):
        idm.cross_validate(idm.Model3(), [doc.with_entities(None) for doc in DOCS])


def test_a_table_is_split_by_entity():
    names = ["Alder Cafe", "Birch Grill", "Cedar Diner", "Dogwood Deli", "Elm Bistro", "Fir Tavern"]
    frame = pd.DataFrame({"name": names + [name + "." for name in names], "id": [*range(6)] * 2})
    result = idm.cross_validate(idm.Model3(), idm.Document.from_table(frame, label="id"), folds=3)
    assert [[*map(len, doc.gold.clusters)] for doc in result.documents] == [[2, 2]] * 3


def test_the_bootstrap_is_paired_and_has_the_binomials_width():
    right, wrong = idm.score([[1, 2], [3]], [[1, 2], [3]]), idm.score([[1, 2], [3]], [[1, 3], [2]])
    mixed = [right] * 50 + [wrong] * 50  # MUC F1 is the share of right documents
    assert paired_bootstrap(mixed) == pytest.approx((0.5, 0.402, 0.598), abs=0.015)
    assert paired_bootstrap(mixed, mixed) == (0, 0, 0)
    assert paired_bootstrap(mixed, mixed[::-1]) == pytest.approx((0, -0.196, 0.196), abs=0.03)


def test_calibration_pools_pairs():
    p = np.array([[1, 0.95, 0.2], [0.95, 1, 0.2], [0.2, 0.2, 1]])
    pooled = Calibration.from_probabilities(
        idm.Partition([0, 0, 1]), p
    ) + Calibration.from_probabilities(idm.Partition([0, 0]), np.ones((2, 2)))
    assert pooled.brier == pytest.approx((0.05**2 + 2 * 0.2**2) / 4)
    assert np.allclose(pooled.table(), [[2, 0.2, 0], [2, 0.975, 1]])


def test_replicate_is_tuned_cross_validation_for_any_number_of_jobs():
    one, two = (idm.replicate(DOCS, "proper", "paper", ["model3"], n_jobs=n) for n in (1, 2))
    assert one.rows == two.rows
    link, model_3 = one.rows
    run = one.runs[1]
    for number in range(5):
        training = [doc for doc, k in zip(DOCS, run.fold, strict=True) if k != number]
        threshold = select_threshold(idm.Model3("paper"), training, "muc", fold_count=1)
        tuned = apply_threshold(idm.Model3("paper").fit(training), threshold)
        assert run.predictions[run.fold.index(number)] == tuned.predict(
            DOCS[run.fold.index(number)]
        )
    assert model_3.error_reduction == pytest.approx(
        1 - (1 - model_3.muc.value) / (1 - link.muc.value)
    )
    assert f"{100 * model_3.muc.value:.1f} [" in repr(one)


@pytest.mark.parametrize(
    "arguments",
    [
        {"corpora": "ace"},
        {"mentions": "some"},
        {"systems": ["model4"]},
        {"features": "x"},
        {"protocol": "x"},
    ],
)
def test_replicate_refuses_what_it_does_not_know(arguments):
    with pytest.raises(ValueError, match=r"unknown|must be"):
        idm.replicate(**arguments)


@pytest.mark.slow
def test_a_recorded_result_can_be_repeated(public_data):
    recorded = [row for row in Replication.recorded().rows if row.protocol == "paper"]
    for row in idm.replicate("gum", protocol="paper").rows:
        [expected] = [other for other in recorded if other[:4] == row[:4]]
        assert row.muc.value == pytest.approx(expected.muc.value, abs=0.005)


def test_the_papers_protocol_names_its_method_in_each_row():
    result = idm.replicate(DOCS, protocol="paper")
    assert [(row.system, row.features, row.learner, row.partitioner) for row in result.rows] == [
        ("Single link", "paper", "pairwise", "transitive closure"),
        ("Best previous match", "paper", "pairwise", "best predecessor"),
        ("Model 3", "paper", "perceptron", "bansal search"),
    ]
    assert (
        result.runs[2].model.settings()
        == idm.Model3("paper", "perceptron", algorithm="bansal").settings()
    )
    assert "perceptron" in repr(result)


def test_a_model_object_is_compared_with_single_link_on_its_own_features():
    models = [idm.Model3("paper", learner) for learner in ("pairwise", "pseudolikelihood")]
    rows = idm.replicate(DOCS, "proper", systems=models).rows
    assert [(row.system, row.features, row.learner) for row in rows] == [
        ("Single link", "paper", "pairwise"),
        ("Model 3 (1)", "paper", "pairwise"),
        ("Model 3 (2)", "paper", "pseudolikelihood"),
    ]


@pytest.mark.parametrize("cls", [idm.SingleLink, idm.BestPreviousMatch, idm.Model3, idm.Model1])
@pytest.mark.slow
def test_every_system_gets_a_threshold(cls):
    """Two mentions corefer one time in four: never likely, but F1 is 0 unless they are linked."""
    docs = [idm.Document.from_markup(f"[Ann|1] met [Bo|{1 + bool(k % 4)}]") for k in range(40)]
    row = idm.replicate(docs, "proper", systems=[cls([])]).rows[-1]
    assert row.muc.value == pytest.approx(0.4)
