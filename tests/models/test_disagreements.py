"""One disagreement is one move, and each card survives its experiment."""

import re
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import idmodels as idm
from idmodels.evaluation.comparison.moves import find_moves
from idmodels.evaluation.comparison.scorecard import INTERACTION, SUM_PREFIX
from idmodels.features import glossary
from idmodels.models.puzzle_catalog import Puzzle

NEWS = (
    "Aerovia said on Monday that it would delay its new jet. The company told Norland Air that "
    "the planemaker could not meet the date. The airline had ordered forty jets, and it said that "
    "the company owed it money. Aerovia's chief, Ines Duarte, said she regretted the delay. Duarte "
    "met the airline's chairman, Tom Beck, and he thanked her."
)
SOURCES = [
    "news", "three-ways", "hackers", "recall", "ferry", "bakery", "hospital", "two-mayors",
    "school", "ambassador", "bees", "fire",
]  # fmt: skip
MODELS = ["model1", "model2", "model3", "antecedent"]


@cache
def compare_source(name):
    sources = {"news": idm.Document.from_text(NEWS), "three-ways": idm.puzzle("three-ways")}
    return idm.compare(sources.get(name) or idm.story(name), MODELS)


def list_cards(comparison):
    return [
        (d, answer, d.scores(answer.name))
        for d in comparison.disagreements
        for answer in comparison.answers
    ]


def compute_margin(graph, partitions):
    together, apart = map(idm.inference.Posterior(graph).score, partitions)
    return together - apart


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 4), min_size=9, max_size=9), min_size=2, max_size=4))
def test_each_disputed_pair_belongs_to_one_move_and_each_move_is_disputed(labels):
    partitions = list(map(idm.Partition, labels))
    moves = find_moves(partitions)
    disputed = [
        (i, j)
        for i, j in combinations(range(9), 2)
        if len({p.together(i, j) for p in partitions}) > 1
    ]
    owned = [(min(i, j), max(i, j)) for m in moves for i in m.mentions for j in m.counterparts]
    assert sorted(owned) == disputed
    for move in moves:
        assert len({p.together(move.mentions[0], move.partner[0]) for p in partitions}) == 2
        assert all(p.together(move.mentions[0], i) for p in partitions for i in move.mentions)
    assert len({move[:2] for move in moves}) == len(moves)


def test_the_sources_have_disagreements():
    assert sum(len(compare_source(name).disagreements) for name in SOURCES) >= 8


@pytest.mark.parametrize("name", SOURCES)
def test_a_card_scores_one_move_around_the_models_own_answer(name):
    comparison = compare_source(name)
    pairs = [(d.i, d.j) for d in comparison.disagreements]
    assert len(set(pairs)) == len(pairs)
    assert all((d.i, d.j) in d.pairs for d in comparison.disagreements)
    for d, answer, card in list_cards(comparison):
        together, apart = card.partitions
        assert together.together(d.i, d.j) and not apart.together(d.i, d.j)
        assert answer.partition in card.partitions
        others = np.setdiff1d(range(answer.graph.n), d.moved_mentions)
        assert (together.matrix() == apart.matrix())[np.ix_(others, others)].all()
        assert card.margin == pytest.approx(compute_margin(answer.graph, card.partitions), abs=1e-6)
        if card.is_decided and "inference" not in [finding.cause for finding in d.findings]:
            assert (card.margin > 0) == answer.is_linked(d.i, d.j)


@pytest.mark.parametrize("name", SOURCES)
def test_without_the_tipping_template_the_margin_is_what_the_card_says(name):
    for _, answer, card in list_cards(compare_source(name)):
        removed = [card.tipping]
        assert not card.tipping.startswith(INTERACTION)
        if card.tipping.startswith(SUM_PREFIX):
            removed = card.ablations.attributes_of[card.tipping]
        expected = compute_margin(answer.graph.without(*removed), card.partitions)
        assert card.describe_experiment()[1] == pytest.approx(expected, abs=1e-6)


@idm.on_entities(weight=-3)
def lonely(entity):
    return len(entity.mentions) == 1


@idm.on_pairs(weight={"same": 1.0})
def initials(a, b):
    return {"same": a.text[0] == b.text[0], "next": b.index == a.index + 1}


@idm.on_variables(lambda doc: [("same[0,1]", "same[1,2]")], weight=-1.5)
def in_a_row(first, second):
    return first and second


@pytest.mark.parametrize("options", [{}, {"agreement": 1.0}, {"apart": [(0, 2)]}])
def test_the_rows_add_up_to_each_models_own_score(options):
    extended = idm.Model1.pretrained().with_template(lonely).with_template(initials)
    linked = idm.Model3.pretrained().with_template(in_a_row)
    priors = [idm.chinese_restaurant(c) for c in (1e-6, 1e3)]  # these merge and split entities
    restaurants = map(idm.Model1.pretrained().with_template, priors)
    models = [extended, linked, "model1", "model2", "hybrid", *restaurants]
    comparison = idm.compare(idm.story().select(range(7)), models, quick=True, **options)
    assert len(comparison.disagreements) >= 3
    for _, answer, card in list_cards(comparison):
        assert card.margin == pytest.approx(compute_margin(answer.graph, card.partitions), abs=1e-6)
        if "pair" in card.rows and np.isfinite(card.margin):
            features = sum(x for _, x in card.features("pair"))
            assert features == pytest.approx(np.subtract(*card.rows["pair"]), abs=0.2)


def test_the_sum_over_values_is_a_row_of_its_own():
    (d,) = idm.compare(idm.puzzle("bonus"), ["model2", "model3"]).disagreements
    card = d.scores("Model 2")
    assert card.tipping == "sum over colour values" and "colour agreement" not in card.rows
    assert card.rows[card.tipping] == pytest.approx((np.log(8), 2 * np.log(8)))
    assert card.margin == pytest.approx(1 - np.log(8))


def test_the_tipping_features_are_named():
    doc = idm.Document.from_markup("[Ann Lee|1] met [Bo Lee|2].")
    comparison = idm.compare(doc, [idm.Model3().with_weights({"bias": b}) for b in (-1, 2)])
    (d,) = comparison.disagreements
    card = d.scores(d.joins)
    assert (card.tipping, card.tipping_features()) == ("pair", [("bias", 2.0)])


def test_a_pin_is_a_cause_of_its_own():
    weights = {(0, 1): -5, (1, 2): 2, (0, 2): -1, (2, 3): -9}
    free = idm.compare(idm.puzzle("three-ways"), ["model2", "model3"], pair_weights=weights)
    assert not free.disagreements
    assert {d.cause for d in free.vary(together=[(0, 1)]).disagreements} == {"pin"}


@pytest.mark.parametrize("baseline", ["single-link", "best-previous-match"])
def test_a_pair_joined_only_by_a_pin_has_that_cause_beside_a_baseline(baseline):
    doc = idm.Document.from_markup("[Clark Kent] slept. [Metropolis] was quiet.")
    comparison = idm.compare(doc, ["model1", "model3", baseline], together=[(0, 1)])
    assert [(d.i, d.j, d.cause) for d in comparison.disagreements] == [(0, 1, "pin")]


def test_each_engines_distance_from_the_probabilities_is_measured():
    flat = Puzzle("flat", "", idm.simulate(n=7, seed=0), np.full((7, 7), 0.3))
    sampler, bp, search = idm.compare(flat).answers
    exact = idm.infer(bp.graph, "exact").pair_probabilities
    assert [answer.engine for answer in (sampler, bp, search)] == ["mcmc", "bp", "search"]
    assert 0 < sampler.engine_error < 0.1
    beliefs = idm.infer(bp.graph, "bp").pair_probabilities
    assert bp.engine_error == pytest.approx(np.abs(beliefs - exact).max(), abs=0.01)
    assert search.engine_error == pytest.approx(np.abs(search.partition.matrix() - exact).max())
    assert all(len(answer.record_trace(is_brief=True)) for answer in (sampler, bp, search))


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent"])
def test_no_shipped_feature_is_described_by_a_parsers_label(key):
    labels = r"\b(appos|[nc]subj|i?obj|obl|[an]mod|advmod|conj|acl|[cx]comp|NN\w*|PRP|VB\w*|JJ)\b"
    names = [*idm.models.MODELS[key].pretrained().weights_]
    assert any(re.search(labels, name) for name in names)
    assert [name for name in names if re.search(labels, glossary.describe_feature(name))] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("phrases, somewhere later is appos of earlier", "as in “Ann, the mayor”"),
        ("short text with most nouns marked", "most noun phrases are mentions"),
    ],
)
def test_the_glossary_spells_out_a_terse_name(name, expected):
    assert expected in glossary.describe_feature(name)
