import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st

from idmodels import Document, fetch_gum
from idmodels.corpus import Token, parser, score_mentions

KINDS = {
    "a word before a name": [
        "[Yesterday] [Maria Lund] won [the race].",
        "[Today] [Piet Vos] opened [[his] bakery].",
        "[Last spring] [Ines Roca] sold [the farm].",
        "Afterwards [Lund] apologised.",
        "Unfortunately [Greta Holm] was ill.",
    ],
    "a numeral after a name": [
        "[World War I] ended in [1918].",
        "During [World War I] [he] served in [France].",
        "[Henry VIII] was crowned in [1509].",
        "[Napoleon I] ruled [France].",
        "[[Francis II]'s army] lost.",
        "[Part I] covers [the law].",
        "[Ramses I] ruled briefly.",
    ],
    "another suffix of a name": [
        "[Sammy Davis Jr.] sang.",
        "[Ken Griffey, Sr.] cheered.",
        "[I] thanked [Ken Griffey, Sr.] [He] smiled.",
        "[Acme, Inc.] sued [Bolt, Ltd.] in [May].",
        "[Ann Roe, Ph.D.], thanked [him].",
        "[Exhibit A] is [a knife].",
        "[Flight BA249] was cancelled.",
    ],
    "the start of the next phrase is no suffix": [
        "At [Google], [Sr. Engineer Tom Ray] leads [the team].",
        "In [London] [A man] was arrested.",
    ],
    "the pronoun I after a name": [
        "In [London] [I] met [Tom].",
        "[Mom] [I] love [you].",
        "[Guys] [I] did [it].",
        "[The Toyota] [I] bought broke down.",
        "[HELEN]\n[I] sent [the invoice].",
        "Tell [Henry] [I] am ready.",
    ],
    "a greeting": [
        "Dear [Mr. Okafor], thank [you] for [[your] letter].",
        "Dear [Ms. Tanaka],\n\n[I] enclose [the cheque].",
        "Hi [Marta], are [you] coming?",
        "[Helen], could [you] help?",
    ],
    "a verb that could be a noun": [
        "[She] helped [the company] grow.",
        "[We] saw [the tower] collapse.",
        "[The loan] made [the orchard] prosper.",
        "[The Tories] hold [twelve seats].",
        "[The Mets] play [the Dodgers].",
        "[The Jesuits] run [a school].",
    ],
    "a noun or a name that could be something else": [
        "[The guard] stopped [the tailor].",
        "[The bishop] thanked [the pilot].",
        "[The tenant] sued [the broker].",
        "[The WHO] said that [it] would act.",
        "[The WHO] warned of [a new outbreak].",
        "[She] left [the US] in [1990].",
        "[Bill] met [Rose].",
    ],
    "a coordination": [
        "[[Nora Pike] and [botanist Peter Lane]] found [the orchid].",
        "[She] thanked [[geologist Ada Finch] and [Omar Said]].",
        "[[Ann] and [Bob]] said [they] knew [田中].",
        "[[Lena] and [[her] uncle]] waited.",
        "[I] met [[Ann] and [[her] husband]].",
        "[Ann] met [Bob] and [Eve] left.",
        "[He] joined [Procter & Gamble].",
    ],
    "nesting": [
        "[[Ann Lee]'s dog] bit [the mayor of [Leeds]].",
        "[The [Boeing] engineers] gave [her] [[their] report].",
        "[Mr. Calloway], [a surgeon], met [Eva Roth], who owns [the clinic].",
    ],
    "a pronoun that may be empty": [
        "It is clear that [she] sold [it].",
        "[That] was wrong, [he] said.",
    ],
    "layout": [
        r"\[[Ruth]\]: [I] saw [him].",
        r"**[Ann Lee]** joined \[[Oxfam]\](https://example.org/a). [She] likes _[Bob]_.",
        "# [Ann Lee]\n\n\\| [Bob] \\| [Paris] \\|",
        r"[Curie] moved to [Paris].\[1\]\[citation needed\] [She] married.",
    ],
}


@pytest.mark.parametrize("markup", [markup for kind in KINDS.values() for markup in kind])
def test_finds_mentions(markup):
    assert Document.from_text(Document.from_markup(markup).text).to_markup() == markup


def test_a_modifier_is_a_mention_if_the_text_speaks_of_it():
    text = "They fixed the garden gate."
    assert "garden" not in [m.text for m in Document.from_text(text).mentions]
    assert "garden" in [m.text for m in Document.from_text(f"{text} The garden was wet.").mentions]


@pytest.mark.parametrize(
    "phrase", ["botanist Peter Lane", "immigration barrister Colin Lane", "Ohio Governor Jo Lane"]
)
def test_a_name_after_a_role_is_the_head(phrase):
    doc = Document.from_markup(f"[Nora Pike] and [{phrase}] found it.")
    assert (doc.tokens[doc.mentions[1].head].text, doc.mentions[1].kind) == ("Lane", "proper")


def test_a_files_own_syntax_comes_first():
    parsed = Document([Token("Dogs", tag="X", parent=-1, relation="root"), Token("bark", parent=0)])
    assert parsed.parse == (("X", "VBP"), (-1, 0), ("root", "dep"))
    assert Document([Token("Dogs", tag="X"), Token("bark")]).parse.parents == (1, -1)


def test_a_sentence_is_read_the_same_alone_and_among_others():
    sentences = ["Ann left.", "The old mayor of Leeds thanked her, and then he wept.", "Why?"]
    together = Document.from_text(" ".join(sentences)).parse
    alone = [Document.from_text(sentence).parse for sentence in sentences]
    assert together.tags == sum((parse.tags for parse in alone), ())
    assert together.relations == sum((parse.relations for parse in alone), ())


WORDS = ["Ann", "and", "the", "dog", "of", "saw", "her", ",", ".", "*", "[", "1", "]", "\n\n", "é"]


@given(st.lists(st.sampled_from(WORDS), max_size=40))
def test_any_words_give_trees_and_nested_mentions(words):
    doc = Document.from_text(" ".join(words))
    arcs = [(j, i) for i, j in enumerate(doc.parse.parents)]
    assert not arcs or nx.is_arborescence(nx.DiGraph(arcs))
    assert all(j < 0 or doc.tokens[i].sentence == doc.tokens[j].sentence for j, i in arcs)
    spans = [set(m.positions) for m in doc.mentions]
    assert all(a >= b or not a & b for a, b in itertools.combinations(spans, 2))


def test_a_sentence_with_no_end_is_read_in_parts():
    doc = Document.from_text("then Ann saw Bob, " * parser.MAX_SENTENCE_LENGTH)
    assert sum(m.text == "Ann" for m in doc.mentions) == parser.MAX_SENTENCE_LENGTH


@given(st.integers(1, 12), st.integers(0, 1000))
def test_the_best_parents_are_kept_when_they_form_a_tree(n, seed):
    rng = np.random.default_rng(seed)
    parents = [rng.integers(max(i, 1)) for i in range(n)]
    scores = rng.random((n, n))
    scores[range(n), parents] += 1
    assert parser.decode_tree(scores).tolist() == parents


@pytest.mark.slow
def test_accuracy_on_held_out_gum(public_data):
    key = fetch_gum()[3::4]
    found = [Document.from_text(doc.text, doc.name) for doc in key]
    assert score_mentions(key, found, ["proper", "nominal", "pronoun"]).f1 > 0.9


@pytest.mark.parametrize(
    ("text", "word", "kind"),
    [
        ("She took metformin. Metformin was withheld for two days.", "Metformin", "nominal"),
        ("He needs insulin. Insulin was given.", "Insulin", "nominal"),
        ("They drank water. Water is scarce.", "Water", "nominal"),
        ("Rose picked a rose. She smiled.", "Rose", "proper"),
        ("We paid the bill. Bill thanked us.", "Bill", "proper"),
    ],
)
def test_a_noun_that_opens_a_sentence_is_no_name_if_it_recurs_in_lower_case(text, word, kind):
    assert {m.text: m.kind for m in Document.from_text(text).mentions}[word] == kind


@pytest.mark.parametrize(
    ("text", "sentence_count"),
    [
        ("NORA\nGo home.", 2),
        ("It rained. I\nwent home.", 2),
        ("It rained. NASA\nsaid so.", 2),
        ("THE TENANT SHALL\nPAY THE RENT.", 1),
    ],
)
def test_only_a_whole_line_in_capitals_ends_its_sentence(text, sentence_count):
    assert Document.from_text(text).tokens[-1].sentence + 1 == sentence_count
