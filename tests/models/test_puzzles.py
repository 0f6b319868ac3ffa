"""Each puzzle makes its point."""

import numpy as np
import pytest

import idmodels as idm


def find_best(graph):
    return idm.infer(graph, "exact").partition


@pytest.mark.parametrize("puzzle", idm.puzzles(), ids=lambda puzzle: puzzle.name)
def test_some_model_solves_it(puzzle):
    assert puzzle.document.gold in [find_best(puzzle.graph(model)) for model in (1, 2, 3)]


def test_powell_needs_transitivity():
    graph = idm.puzzle("powell").graph(3)
    alone = idm.infer(graph.without("transitivity"), "exact").state
    assert alone == {"same[0,1]": 1, "same[1,2]": 1, "same[0,2]": 0}
    assert graph.log_score(alone) == -np.inf
    assert find_best(graph) == idm.Partition([0, 0, 1])


def test_a_pronoun_settles_a_bare_surnames_gender():
    puzzle = idm.puzzle("pronoun")
    assert idm.infer(puzzle.graph(2), "exact").marginals["gender[3]"][1] > 0.8
    assert find_best(puzzle.graph(2)) == puzzle.document.gold != find_best(puzzle.graph(3))


def test_linking_every_likely_pair_would_chain_two_people_of_one_surname():
    puzzle = idm.puzzle("surname")
    assert np.linalg.matrix_power((puzzle.w > 0) + np.eye(5), 4).all()
    assert find_best(puzzle.graph(3)) == puzzle.document.gold


@pytest.mark.parametrize("model", [1, 2])
def test_a_gender_and_a_title_settle_a_third_only_together(model):
    puzzle = idm.puzzle("title")
    assert find_best(puzzle.graph(model)) == puzzle.document.gold
    for needed in ("gender evidence", "title evidence", "gender with title"):
        assert find_best(puzzle.graph(model).without(needed)) != puzzle.document.gold


def test_three_models_give_three_answers_under_exact_inference():
    assert len({find_best(idm.puzzle("three-ways").graph(model)) for model in (1, 2, 3)}) == 3


def test_the_bonus_is_the_log_of_the_domain_and_a_normalised_prior_cancels_it():
    p = [
        idm.infer(idm.puzzle("bonus").graph(m), "exact").pair_probabilities[0, 1] for m in (1, 2, 3)
    ]
    np.testing.assert_allclose(np.log(p) - np.log1p(-np.array(p)), [1, 1 - np.log(8), 1])


def test_greedy_merging_is_stuck_on_the_chain():
    graph = idm.puzzle("chain").graph(3)
    assert (
        idm.infer(graph, "search", algorithm="greedy").log_score
        < idm.infer(graph, "search").log_score
    )


def test_single_moves_stay_in_one_of_two_modes():
    puzzle = idm.puzzle("two-modes")
    options = {"init": puzzle.document.gold, "samples": 2000}
    stuck = idm.infer(puzzle.graph(3), "mcmc", moves=["birth-death"], **options)
    assert stuck.pair_probabilities[1, 2] == 0
    free = idm.infer(puzzle.graph(3), "mcmc", init=puzzle.document.gold)
    assert free.pair_probabilities[1, 2] == pytest.approx(1 / (1 + np.e), abs=0.04)
