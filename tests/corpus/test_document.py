import pickle
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from idmodels import Document, Partition, simulate, stories, story
from idmodels.corpus import Token, parser, score_documents


@pytest.mark.parametrize(
    ("phrase", "head", "kind"),
    [
        ("Dr. Ada van Dam Jr.", "Dam", "proper"),
        ("the Bank of England", "Bank", "proper"),
        ("Ann's younger brother", "brother", "nominal"),
        ("the man who sold it", "man", "nominal"),
        ("the London daily paper", "paper", "nominal"),
        ("Ann, the mayor", "Ann", "proper"),
        ("the US", "US", "proper"),
        ("us", "us", "pronoun"),
        ("that", "that", "pronoun"),
        ("Zoë Ångström", "Ångström", "proper"),
        ("Иван Петров", "Петров", "proper"),
    ],
)
def test_head_and_kind_of_bare_words(phrase, head, kind):
    doc = Document.from_markup(f"Nobody saw [{phrase}] yesterday.")
    (mention,) = doc.mentions
    assert (mention.text, doc.tokens[mention.head].text, mention.kind) == (phrase, head, kind)


def test_mentions_are_sorted_and_a_repeated_span_keeps_its_first_label():
    doc = Document(map(Token, "abc"), [[(2, 3)], [(0, 1)], [(0, 3)], [(2, 3)]], "xxyy")
    assert [(m.start, m.end) for m in doc.mentions] == [(0, 3), (0, 1), (2, 3)]
    assert doc.gold == Partition("yxx")


def test_selection_restricts_gold_and_tags_once(monkeypatch):
    calls, analyse = [], parser.analyze_tokens
    monkeypatch.setattr(parser, "analyze_tokens", lambda tokens: calls.append(1) or analyse(tokens))
    doc = Document.from_markup("[She|1] met [Bob|2], and [Ann|1] thanked [Bob|2].")
    names = doc.proper()
    assert [(m.index, m.text, m.kind) for m in names.mentions] == [
        (0, "Bob", "proper"), (1, "Ann", "proper"), (2, "Bob", "proper"),
    ]  # fmt: skip
    assert (names.gold, len(doc.mentions), len(calls)) == (Partition("aba"), 4, 1)
    with pytest.raises(ValueError, match="only 4 mentions"):
        doc.select([4])


def test_with_entities_copies():
    doc = story()
    copy = doc.with_entities(range(len(doc.mentions)))
    assert (len(copy.gold.clusters), len(doc.gold.clusters)) == (14, 3)
    assert copy.mentions[0].document is copy
    with pytest.raises(ValueError, match="14 mentions, but 2 labels"):
        doc.with_entities([0, 0])


def test_pickles():
    doc = story()
    assert pickle.loads(pickle.dumps(doc)).to_markup() == doc.to_markup()
    assert repr(pickle.loads(pickle.dumps(doc.mentions[3]))) == "Mention(3, 'Calloway', proper)"


def test_rows_are_mentions():
    frame = pd.DataFrame({"name": ["Ann", "Bob", "Anne"], "city": ["York", None, "York"]})
    doc = Document(table=frame, labels="aba").select([1, 2])
    assert [(m.kind, m.text) for m in doc.mentions] == [("record", "Bob"), ("record", "Anne, York")]
    assert doc.mentions[0].fields == {"name": "Bob", "city": None}
    assert doc.proper().gold == Partition("ab")


def test_a_story_needs_no_heavy_library():
    code = "import sys, idmodels; idmodels.story().proper(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "idmodels.corpus.parser" in loaded
    assert not {"nltk", "pandas", "scipy", "pooch"} & set(loaded.split())


def test_stories_are_labelled_and_have_every_kind():
    assert len({doc.name for doc in stories()}) == 40
    for doc in stories():
        assert 10 <= len(doc.gold) <= 30
        assert {m.kind for m in doc.mentions} == {"proper", "nominal", "pronoun"}
    with pytest.raises(ValueError, match="choose from hospital"):
        story("nothing")


@given(st.integers(0, 60), st.integers(0, 99), st.floats(0, 1), st.floats(0, 1), st.data())
def test_simulation_has_the_size_asked_for(n, seed, noise, ambiguity, data):
    entities = data.draw(st.integers(min(n, 1), n))
    doc = simulate(n, seed, noise, ambiguity, entities)
    assert (len(doc.mentions), len(doc.gold.clusters)) == (n, entities)
    assert doc.to_markup() == simulate(n, seed, noise, ambiguity, entities).to_markup()


def test_simulation_controls_act():
    def count_surnames(**settings):
        doc = simulate(300, **settings).proper()
        return len({m.words[-1] for m in doc.mentions})

    assert count_surnames(ambiguity=1) == 1
    assert count_surnames(ambiguity=0) == 100 < count_surnames(ambiguity=0, noise=0.5)
    assert len(simulate(9000).gold.clusters) == 3000


@pytest.mark.parametrize("bad", [{"n": -1}, {"n": 2.5}, {"entities": 9}, {"noise": 2}])
def test_simulation_refuses_nonsense(bad):
    with pytest.raises(ValueError, match=r"must be|cannot refer|between"):
        simulate(**bad)


def test_documents_are_scored_by_name_and_span():
    key = stories()[:3]
    assert score_documents(key, key[::-1])["conll"].f1 == 1
    names = [doc.proper() for doc in key]
    found = sum(len(doc.gold) for doc in names) / sum(len(doc.gold) for doc in key)
    assert score_documents(key, names)["ceafm"][:2] == pytest.approx((found, 1))


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (stories()[:2], "different documents.*'ferry' has no partner"),
        ([story("ferry")], "different documents: 'hospital' has 'Senator"),
        ([Document.from_markup("[Ann|1] left.", "hospital")], "different documents"),
        ([story().with_entities(None)], "response 'hospital' has no entity labels"),
    ],
)
def test_scoring_refuses_a_mismatch(response, cause):
    with pytest.raises(ValueError, match=cause):
        score_documents([story()], response)


def test_scoring_by_head_forgives_boundaries():
    key = Document.from_markup("[[Ann|1] and [the man from York|2]|3] fed [his|2] cat.")
    response = Document.from_markup("[Ann|1] and [the man|2] from York fed [his|2] cat.")
    assert score_documents([key], [response])["muc"].f1 == 0
    assert score_documents([key], [response], by_head=True)["ceafm"][:2] == (0.75, 1)
