import random
import re

import numpy as np
import pytest
from hypothesis import given, strategies as st

import idmodels as idm
from idmodels.features import attribute_cues, pair_features, title_genders
from idmodels.features.text import candidates, speech
from idmodels.features.text.antecedents import compute_antecedent_choices
from idmodels.features.text.mention_table import MentionTable
from idmodels.features.text.names import Name
from idmodels.graph.antecedents import NEW

markup = idm.Document.from_markup


def list_pair_features(a, b, features="rich"):
    return set(pair_features(markup(f"We met [{a}]. We saw [{b}]."), features).explain(0, 1))


def collect_inputs(doc):
    """All that a model can see of a document."""
    sheets = [pair_features(doc, ["paper", "rich"]), compute_antecedent_choices(doc)]
    seen = [(s.names, s.matrix.indices.tobytes(), s.matrix.data.tobytes()) for s in sheets]
    return seen, [(c.values, c.evidence(len(doc.mentions)).tolist()) for c in attribute_cues(doc)]


SUBSTRINGS = {"normalized substring", "un-normalized substring"}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Powell", "Powell", {"identical", "head identical", *SUBSTRINGS}),
        ("Colin Powell", "Powell", {"head identical", *SUBSTRINGS}),
        (
            "Mr. Powell",
            "Dr. Powell",
            {"head identical", "normalized substring", "modifier tag: NNP"},
        ),
        ("International Business Machines", "IBM", {"acronym"}),
        ("Powell", "Paris", set()),
        (
            "the red car",
            "a red bus",
            {"modifier word: red", "modifier tag: JJ", "modifier tag: DT"},
        ),
    ],
)
def test_figure_1(a, b, expected):
    assert list_pair_features(a, b, "paper") == {"bias", *expected}


@pytest.mark.parametrize(
    ("a", "b", "feature"),
    [
        ("William Hale", "Bill Hale", "names, variant words"),
        ("Katherine Oduya", "Katharine Oduya", "names, variant words"),
        ("José Núñez", "Jose Nunez", "names, same words"),
        ("Senator Ann Lee", "Lee", "names, one ends the other"),
        ("Ann Lee", "Tom Lee", "names, different given name"),
        ("Mr. Lee", "Mrs. Lee", "male and female"),
        ("the Department of Energy", "DOE", "initials spell the other"),
        ("the United States", "America", "names, same country"),
        ("Mayor Ann Lee", "the mayor", "definite after name, title of the other"),
        ("the red car", "the blue car", "same head, conflicting words"),
        ("the sailors", "him", "number clash"),
        ("Ann Lee", "Lee", "names, TF-IDF cosine"),
    ],
)
def test_rich_features_fire_where_they_should_and_not_on_strangers(a, b, feature):
    assert feature in list_pair_features(a, b)
    assert feature not in list_pair_features("Okafor", "Lindqvist")


def test_apposition_copula_and_nesting():
    pairs = pair_features(markup("[Ann], [the mayor], said that [[her] friend] is [a pilot]."))
    assert "A , B, nominal after name" in pairs.explain(0, 1)
    assert "nested" in pairs.explain(2, 3)
    assert "A is B, nominal after nominal" in pairs.explain(2, 4)


@pytest.mark.parametrize(("left", "right"), ['""', "“”", "‘’", "''"])
def test_speakers_are_found_in_every_style_of_quotation(left, right):
    text = "<[I] saw [you],> said [Ann]. [Tom] laughed. <No, [Ann], [you] did not.> [I] left."
    found = MentionTable(markup(text.replace("<", left).replace(">", right))).speech
    assert found.part == [
        "quoted i", "quoted you", "speaker", "subject before", "vocative", "quoted you", "narrator",
    ]  # fmt: skip
    assert found.turn == [0, 0, 0, 1, 1, 1, -1]


def test_a_quotation_that_is_never_closed_does_not_swallow_the_text():
    doc = markup('"A motto. ' + "It rained. " * 150 + '[I] left. "Stop," said [Ann].')
    assert speech.find_quotations(MentionTable(doc).text) == [
        (len(doc.tokens) - 7, len(doc.tokens) - 3)
    ]


@pytest.mark.parametrize(
    ("text", "given_name", "surname"),
    [("Mr. Grace", "", "grace"), ("Grace", "grace", ""), ("Dr. Ann B. Lee Jr.", "ann", "lee")],
)
def test_name_parts(text, given_name, surname):
    name = Name.from_tokens(text.split())
    assert (name.given, name.surname) == (given_name, surname)


def test_cues():
    doc = markup(
        "[Mr. Powell] met [Senator Ann Lee] at [the school]. [They] thanked [the actress]."
    )
    best = {
        cues.name: [cues.values[row.argmax()] if row.any() else None for row in cues.evidence(5)]
        for cues in attribute_cues(doc)
    }
    assert best == {
        "gender": ["male", "female", "neuter", None, "female"],
        "number": ["singular", "singular", "singular", "plural", "singular"],
        "type": ["person", "person", "place", None, "person"],
        "surname": ["Powell", "Lee", None, None, None],
        "given_name": [None, "Ann", None, None, None],
        "title": [None, "senator", None, None, "actress"],
    }
    assert title_genders(["king"])[:, 0].tolist() == [0, 1, 1]


def test_repeated_spellings_are_discounted_but_not_a_users_feature():
    def always(a, b):
        return 1

    doc = markup("[Ann] saw [Bo]. [Ann] left. [Bo] ran. [Ann] sat. [Cy] slept.")
    graphs = [
        idm.Model3(["rich", always], discount_repeats=discount)
        .with_weights({"bias": 1, "always": 10})
        .graph(doc)
        for discount in (True, False)
    ]
    assert graphs[0].w[0] - 10 == pytest.approx(
        [-10, 6**-0.5, 1.5**-0.5, 6**-0.5, 1.5**-0.5, 3**-0.5]
    )
    assert graphs[1].w[0, 1:] == pytest.approx(11)
    assert idm.Model3("paper").with_weights({"bias": 1}).graph(doc).w[0, 1:] == pytest.approx(1)


def test_the_discount_ignores_repeats_outside_its_window():
    model = idm.Model3().with_weights({"bias": 1})
    weights = [model.graph(markup("[Ann] saw [Bo]. " * n)).w[0, 1] for n in (100, 200)]
    assert weights == pytest.approx([1 / 76] * 2)


def test_a_users_function_sees_each_pair_in_order():
    def mention_gap(a, b):
        return b.index - a.index

    pairs = pair_features(markup("[a] [b] [c]"), mention_gap)
    assert pairs.names == ("bias", "mention_gap")
    assert pairs.weights({"mention_gap": 2, "bias": -1}).tolist() == [1, 3, 1]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("richer", "not 'richer'"),
        (lambda a, b: None, "returned None"),
        (lambda a, b: float("nan"), "returned nan"),
        ([lambda a, b: 1, lambda a, b: 2], "both called"),
    ],
)
def test_bad_features_are_refused(features, message):
    with pytest.raises(ValueError, match=message):
        pair_features(markup("[a] [b]"), features)


def test_features_do_not_read_the_entities():
    doc = idm.story()
    assert collect_inputs(doc) == collect_inputs(doc.with_entities(None))
    assert collect_inputs(doc) == collect_inputs(doc.with_entities([0] * len(doc.mentions)))


def test_features_do_not_read_gums_annotations(public_data, tmp_path):
    path, rng = public_data / "gum" / "GUM_interview_ants.conllu", random.Random(0)

    def scramble_annotation(match):
        kind, status = rng.choice(["person", "place", "time"]), rng.choice(["new", "giv:act"])
        return f"({match[1]}-{kind}-{status}-nnnnn-cf1-1-{rng.choice(['ana', 'sgl'])}-X"

    original = path.read_text(encoding="utf-8")
    scrambled, count = re.subn(r"\((\d+)-[a-z]+-[^()|\t\n]+", scramble_annotation, original)
    (tmp_path / path.name).write_text(scrambled, encoding="utf-8")
    [doc], [other] = idm.read(path), idm.read(tmp_path / path.name)
    assert count >= len(doc.mentions)
    shuffled = other.with_entities(rng.sample(other.gold.labels, len(other.gold)))
    assert collect_inputs(doc) == collect_inputs(shuffled)


def test_bare_tagged_and_parsed_text_agree_on_the_plain_facts():
    words = ["Ann", "Lee", "saw", "him", "and", "Lee", "left"]
    tags = ["NNP", "NNP", "VBD", "PRP", "CC", "NNP", "VBD"]
    parse = [
        (2, "nsubj"),
        (0, "flat"),
        (-1, "root"),
        (2, "obj"),
        (6, "cc"),
        (6, "nsubj"),
        (2, "conj"),
    ]
    bare = [idm.corpus.Token(word) for word in words]
    tagged = [token._replace(tag=tag) for token, tag in zip(bare, tags, strict=True)]
    parsed = [t._replace(parent=p, relation=r) for t, (p, r) in zip(tagged, parse, strict=True)]
    for tokens in (bare, tagged, parsed):
        doc = idm.Document(tokens, [[(0, 2)], [(3, 4)], [(5, 6)]])
        assert [p.role for p in MentionTable(doc).profiles] == ["subject", "object", "subject"]
        assert "male and female" in pair_features(doc).explain(0, 1)
        assert "names, one ends the other" in pair_features(doc).explain(0, 2)


def test_long_documents_keep_distant_names_and_grow_in_proportion():
    def create_text(repeats):
        return markup("[Ann Okafor] sat. " + "[He] saw [a dog]. " * repeats + "[Okafor] rose.")

    small, large = pair_features(create_text(400)), pair_features(create_text(1200))
    assert "names, one ends the other" in large.explain(0, large.n - 1)
    assert len(large) < 3.2 * len(small)
    codes = large.first.astype(int) * large.n + large.second
    assert (np.diff(codes) > 0).all() and (large.first < large.second).all()


def test_pruning_leaves_the_features_of_near_pairs_alone(monkeypatch):
    doc = idm.story()
    whole = pair_features(doc)
    monkeypatch.setattr(candidates, "MAX_UNPRUNED_MENTIONS", 0)
    monkeypatch.setattr(candidates, "WINDOW", 4)
    pruned = pair_features(doc)
    assert len(pruned) < len(whole)
    assert all(pruned.explain(i, i + 1) == whole.explain(i, i + 1) for i in range(whole.n - 1))


def test_speech_chooses_after_narration():
    choices = compute_antecedent_choices(markup('"[I] agree," [she] told [Tom].'))
    options = list(zip(choices.mention.tolist(), choices.antecedent.tolist(), strict=True))
    assert options == [(1, NEW), (1, 2), (0, NEW), (0, 1), (0, 2)]


WORDS = (
    "Mr. Ann Lee the of and 's , . \" ' “ ” ( ) I you her it said 2010 U.S. 東京 _ - & Jr. \u0301"
)


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=12), st.data())
def test_any_spans_of_any_words_have_features(words, data):
    span = st.tuples(st.integers(0, len(words) - 1), st.integers(1, 4))
    spans = [[(a, min(a + size, len(words)))] for a, size in data.draw(st.lists(span, max_size=6))]
    doc = idm.Document(map(idm.corpus.Token, words), spans)
    pairs, n = pair_features(doc, ["paper", "rich"]), len(doc.mentions)
    assert pairs.weights({"bias": 1}).tolist() == [1] * (n * (n - 1) // 2)
    assert np.isfinite(pairs.matrix.data).all()
    assert collect_inputs(doc) == collect_inputs(doc)
