from pathlib import Path

import nbformat
import numpy as np
import pytest

import idmodels as idm
from idmodels.models.puzzle_catalog import Puzzle

TEXT = idm.Document.from_markup("[Ann Lee|1] met [Bo Lee|2].")


def collect_causes(comparison):
    return {d.cause for d in comparison.disagreements}


def test_each_model_uses_its_own_graph_and_engine():
    comparison = idm.compare()
    assert [answer.posterior.method for answer in comparison.answers] == ["mcmc", "bp", "search"]
    assert comparison["model3"].probabilistic.method == "exact"
    assert comparison["Model 1"].error < 0.04
    assert list(comparison.table().index) == ["Model 1", "Model 2", "Model 3"]
    assert "CoNLL" in repr(comparison)


def test_with_the_weights_held_and_no_attributes_the_models_are_one():
    models = [idm.Model1(attributes=()).with_weights({"bias": 4}), "model2", "model3"]
    attributes = [a.name for a in idm.Model2.pretrained().graph(TEXT).nodes.attributes]
    comparison = idm.compare(idm.story(), models, "shared", "exact", without=attributes)
    for answer in comparison.answers:
        np.testing.assert_allclose(
            answer.pair_probabilities, comparison[2].pair_probabilities, atol=1e-9
        )
    assert not comparison.disagreements


def test_a_difference_of_weights_is_called_that():
    models = [idm.Model3().with_weights({"bias": bias}) for bias in (-1, 1)]
    assert collect_causes(idm.compare(TEXT, models)) == {"weights"}
    assert not idm.compare(TEXT, models, weights="shared").disagreements


def test_a_difference_of_structure_is_called_that():
    assert collect_causes(idm.compare(idm.puzzle("three-ways"))) == {"structure"}
    assert collect_causes(idm.compare(idm.puzzle("pronoun"), agreement=5)) == {"structure"}


def test_an_engines_mistake_is_not_taken_for_a_difference_between_models():
    options = {"search": {"algorithm": "greedy"}}
    comparison = idm.compare(idm.puzzle("chain"), options=options)
    assert collect_causes(comparison) == {"inference"}
    assert all(d.joins == "Model 3" or d.parts == "Model 3" for d in comparison.disagreements)


def test_bps_error_is_reported_where_the_models_are_the_same():
    doc = idm.simulate(n=7, seed=0)
    flat = Puzzle("flat", "", doc, np.full((7, 7), 0.3))
    comparison = idm.compare(flat, method="bp")
    assert comparison["Model 2"].error > 0.1 > comparison["Model 1"].error
    assert idm.compare(flat)["Model 2"].error == 0


def test_an_engine_that_cannot_take_a_model_says_so_and_the_rest_go_on():
    comparison = idm.compare(idm.puzzle("pronoun"), method="bp")
    assert [bool(answer.note) for answer in comparison.answers] == [True, False, False]
    assert [answer.posterior.method for answer in comparison.answers] == ["mcmc", "bp", "bp"]
    with pytest.raises(ValueError, match="reaches 20"):
        idm.compare(idm.simulate(n=30, seed=0), method="exact")


@pytest.mark.parametrize("weights", ["own", "shared"])
def test_the_opening_text_of_the_course_parts_the_models_by_structure(weights):
    notebook = nbformat.read(Path(__file__).parents[2] / "notebooks/00_compare_the_models.ipynb", 4)
    exec(notebook.cells[1].source, names := {})
    comparison = idm.compare(names["story"], weights=weights)
    assert [a.partition == names["story"].gold for a in comparison.answers] == [True, True, False]
    assert collect_causes(comparison) == {"structure"}


def test_pins_and_weights_reach_every_model():
    comparison = idm.compare(idm.puzzle("powell"), together=[(1, 2)])
    assert {answer.partition for answer in comparison.answers} == {idm.Partition([0, 1, 1])}
    varied = comparison.vary(together=(), pair_weights={(0, 2): 1})
    assert {answer.partition for answer in varied.answers} == {idm.Partition([0, 0, 0])}


@pytest.mark.parametrize("markup", ["Nothing.", "[Ann] left.", "[Ann] and [Bo] left."])
def test_the_smallest_documents(markup):
    doc = idm.Document.from_markup(markup)
    assert f"{len(doc.mentions)} mentions" in repr(idm.compare(doc))


@pytest.mark.slow
def test_model_2_converges_on_nearly_all_real_documents(public_data):
    docs = [doc.proper() for name in ("gum", "litbank") for doc in idm.read(public_data / name)]
    model = idm.Model2.pretrained()
    assert np.mean([model.infer(doc).diagnostics["converged"] for doc in docs[::20]]) >= 0.8


@pytest.mark.parametrize(
    "settings",
    [{"without": "gendr"}, {"options": {"gendr": {}}}, {"feature_weights": {"gendr": 1}}],
)
def test_a_mistyped_name_is_refused(settings):
    with pytest.raises(ValueError, match="gendr"):
        idm.compare(TEXT, **settings)


@idm.on_entities(weight=-3)
def lonely(entity):
    return len(entity.mentions) == 1


class Restaurant(idm.Model):
    def own_templates(self, x):
        yield idm.OnPairs("pair", x.pair_features)
        yield idm.chinese_restaurant(20)


def systems_agree(comparison, d):
    return len({comparison[s].partition.together(d.i, d.j) for s in (d.joins, d.parts)}) == 1


@pytest.mark.parametrize("name", ["hackers", "recall", "ferry", "bakery"])
def test_a_cause_survives_its_experiment(name):
    comparison = idm.compare(idm.story(name), ["model1", "model2", "model3", "hybrid"])
    shared = comparison.vary(weights="shared")
    for d in (d for d in comparison.disagreements if d.cause in ("weights", "structure")):
        assert systems_agree(shared, d) == (d.cause == "weights"), d
    assert "weights" not in collect_causes(shared)


def test_the_report_and_the_picture_count_alike():
    comparison = idm.compare(idm.puzzle("three-ways"), list(idm.models.MODELS), quick=True)
    count = f"{len(comparison.disagreements)} disagreements"
    assert count in repr(comparison) and count in comparison.show().svg()


def test_without_transitivity_the_best_state_contradicts_itself():
    comparison = idm.compare(idm.puzzle("powell"), without="transitivity")
    assert [answer.contradictions for answer in comparison.answers] == [[], *[[(0, 1, 2)]] * 2]
    assert comparison["Model 3"].links([0, 1, 2]).tolist() == [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    assert {(d.i, d.j, d.parts) for d in comparison.disagreements} == {(1, 2, "Model 1")}
    assert "agree" not in repr(comparison.vary(models=["model2", "model3"]))


def test_a_users_models_take_a_puzzles_weights():
    class Fussy(idm.Model1):
        def own_templates(self, x):
            yield from super().own_templates(x)
            yield lonely

    puzzle, added = idm.puzzle("powell"), idm.Model1.pretrained().with_template(lonely)
    comparison = idm.compare(puzzle, [Restaurant(), Fussy(), added, "model1"], method="exact")
    assert [a.name for a in comparison.answers][2:] == ["Model 1 + lonely", "Model 1"]
    templates = [idm.chinese_restaurant(20), lonely, lonely]
    for answer, template in zip(comparison.answers, templates, strict=False):
        expected = idm.infer(idm.entity_graph(puzzle.w).with_template(template), "exact")
        np.testing.assert_allclose(answer.pair_probabilities, expected.pair_probabilities)
    tipping = [d.scores("Restaurant").tipping for d in comparison.disagreements]
    assert "chinese restaurant" in tipping


def test_a_shift_adds_to_each_models_own_weight():
    comparison = idm.compare(TEXT, ["model2", "model3", "hybrid"], quick=True)
    shifted = comparison.vary(feature_shifts={"bias": 2}, pair_shifts={(1, 0): 0.5})
    for before, after in zip(comparison.answers, shifted.answers, strict=True):
        assert after.graph.w[0, 1] == pytest.approx(before.graph.w[0, 1] + 2.5)


def test_a_pair_that_a_model_does_not_weigh_can_be_given_a_weight():
    doc = idm.Document.from_markup("[Ann] lost [her] key.")
    assert not idm.compare(doc, "hybrid", pair_weights={(0, 1): -30})[0].partition.together(0, 1)


def test_a_shift_reaches_every_pair_of_every_model():
    comparison = idm.compare(idm.story(), ["model1", "model2", "model3", "hybrid"], quick=True)
    for before, after in zip(comparison.answers, comparison.vary(shift=0.8).answers, strict=True):
        assert (after.graph.w - before.graph.w)[
            np.triu_indices(before.graph.n, 1)
        ] == pytest.approx(0.8)


def test_a_mention_cannot_be_pinned_to_itself():
    with pytest.raises(ValueError, match="two different mentions"):
        idm.compare(TEXT, together=[(1, 1)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [80, 260])
def test_a_sampler_that_runs_out_leaves_a_note_and_no_warning(n):
    options = {"mcmc": {"budget": 1, "thin": 1}}
    comparison = idm.compare(idm.simulate(n=n, seed=0), "model1", options=options)
    assert not comparison[0].converged
    assert comparison[0].note and repr(comparison).count(comparison[0].note.split(",")[0]) == 1


@pytest.mark.parametrize("source", [idm.puzzle("pronoun"), idm.story()], ids=["puzzle", "text"])
def test_each_answers_model_builds_the_graph_that_was_solved(source):
    models = ["model1", "model2", "model3", "antecedent", Restaurant()]
    settings = {"shift": 0.5, "agreement": 3, "apart": [(0, 1)], "pair_weights": {(0, 2): 2}}
    for answer in idm.compare(source, models, "shared", quick=True, **settings).answers:
        graph = answer.model.graph(source)
        assert graph.counts() == answer.graph.counts()
        np.testing.assert_array_equal(graph.w, answer.graph.w)
        assert graph.w[0, 2] == pytest.approx(2)


def test_two_antecedent_models_share_weights_with_each_other():
    doc = idm.Document.from_markup("[Ann] said that [she] agreed.")
    model = idm.AntecedentModel.pretrained()
    comparison = idm.compare(doc, [model, model.with_weights({"antecedent: bias": -50})])
    assert collect_causes(comparison) == {"weights"}
