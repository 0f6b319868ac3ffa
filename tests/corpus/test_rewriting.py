"""Corpora go back into their own lines. The judges are the UD validator and udapi's reader."""

import random
import re
import subprocess
import sys

import pytest
from hypothesis import given, strategies as st
from scipy.optimize import linear_sum_assignment

from idmodels import Document, read, score, stories, write
from idmodels.corpus import score_documents, with_found_mentions

FRENCH = """\
# newdoc id = fr
# global.Entity = eid-etype-head-other
# newpar
# sent_id = fr-s7
# text = Le maire du village voit Anne Roy.
# translation = The mayor of the village sees Anne Roy.
1 Le le DET _ Definite=Def 2 det 2:det Entity=(e4-person-2-infstat:new
2 maire maire NOUN _ Number=Sing 6 nsubj 6:nsubj Gloss=mayor
3-4 du _ _ _ _ _ _ _ _
3 de de ADP _ _ 5 case 5:case _
4 le le DET _ Definite=Def 5 det 5:det Entity=(e9-place-2
5 village village NOUN _ _ 2 nmod 2:nmod Entity=e9)e4)
6 voit voir VERB _ Tense=Pres 0 root 0:root _
7 Anne Anne PROPN _ _ 6 obj 6:obj Bridge=e9<e2|Entity=(e2-person-1
8 Roy Roy PROPN _ _ 7 flat 7:flat Entity=e2)|SpaceAfter=No
9 . . PUNCT _ _ 6 punct 6:punct _

# sent_id = fr-s8
# text = La salue, eux rient
0.1 _ _ PRON _ _ _ _ 2:nsubj Entity=(e4-person-1)
1 La le PRON _ _ 2 obj 2:obj Entity=(e2-person-1)
2 salue saluer VERB _ _ 0 root 0:root SpaceAfter=No
2.1 _ _ ADV _ _ _ _ 2:advmod _
3 , , PUNCT _ _ 5 punct 5:punct _
4 eux eux PRON _ _ 5 nsubj 5:nsubj Entity=(e5-person-1)|SplitAnte=e2<e5,e4<e5
5 rient rire VERB _ _ 2 parataxis 2:parataxis _

"""
FRENCH = re.sub(r"(?m)^\d.*", lambda row: row[0].replace(" ", "\t"), FRENCH)
ONTONOTES = """\
# a comment
#begin document (bc/a); part 002
bc/a   2   0     Ann   NNP  (TOP(S(NP*)     -    -   -   Bo  (PERSON)  (ARG0*)   (12)
bc/a   2   1     hid   VBD        (VP*    hide  01   1   Bo        *      (V*)     -
bc/a   2   2     her  PRP$        (NP*      -    -   -   Bo        *   (ARG1*   (12)|(3
bc/a   2   3     key    NN          *))))   -    -   -   Bo        *        *)    3)

#end document
"""
GUM = "# begin document \n" + "".join(
    f"{k}\t{row}\n"
    for k, row in enumerate(
        ["Ann\t(person-1-Ann_%28x%29)", "left\t_", ".\t_", "Her\t(thing-2(person-1)", "#\tthing-2)"]
    )
)
GUM += "# end document\n\n"
SAMPLES = [("a.conllu", FRENCH), ("a.conll", ONTONOTES), ("a.conll", GUM)]
links_dropped = pytest.mark.filterwarnings("ignore:left out")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load_text(text, name="a.conllu"):
    with open(name, "w", encoding="utf-8", newline="") as file:
        file.write(text)
    return read(name)


def write_and_read(docs, name="b.conllu"):
    write(docs, name)
    with open(name, encoding="utf-8", newline="") as file:
        return file.read()


def run_validator(name="b.conllu"):
    pytest.importorskip("udtools")
    command = [sys.executable, "-c", "import sys, udtools.cli as c; sys.exit(c.main())"]
    result = subprocess.run(
        [*command, "--lang", "ud", "--level", "2", "--coref", name], capture_output=True, text=True
    )
    return "" if result.stderr.strip() == "*** PASSED ***" else result.stderr


def strip_entities(text):
    """The lines without the annotation of coreference."""
    items = re.sub(r"\|?(?:Entity|Bridge|SplitAnte)=[^|\n]*", "", text).replace("\t|", "\t")
    return re.sub(r"^(?!#)(.*?)[ \t]+(?:_|-|\S*[()]\S*)?$", r"\1", items, flags=re.MULTILINE)


@pytest.mark.parametrize(("name", "text"), SAMPLES)
@pytest.mark.parametrize(
    "save",
    [
        str,
        str.rstrip,
        lambda text: "\ufeff\n" + text.replace("\n", "\r\n") + "\r\n",
        lambda text: text.replace("\n", " \r\n", 9),
        lambda text: 2 * text + "# the end\n",
    ],
)
def test_unchanged_entities_give_the_same_bytes(name, text, save):
    docs = [doc.with_entities(list(doc.gold.labels)) for doc in load_text(save(text), name)]
    assert write_and_read(docs, "b" + name) == save(text)


def test_public_corpora_give_the_same_bytes(public_data):
    patterns = ["gum/*.conllu", "litbank/*.conll"]
    paths = [path for pattern in patterns for path in sorted(public_data.glob(pattern))[::12]]
    for path in [*paths, *public_data.glob("gum-conll/*")]:
        assert write_and_read(read(path), path.name).encode() == path.read_bytes()


@links_dropped
@pytest.mark.parametrize(("name", "text"), SAMPLES)
def test_only_the_entities_change(name, text):
    (doc,) = load_text(text, name)
    n = len(doc.mentions)

    @given(st.lists(st.integers(0, 3), min_size=n, max_size=n), st.sets(st.integers(1, n - 1)))
    def check_rewrite(labels, chosen):
        changed = doc.with_entities(labels).select({0, *chosen})
        assert strip_entities(write_and_read(changed, "b" + name)) == strip_entities(text)
        (again,) = read("b" + name)
        assert again.gold == changed.gold
        assert [m.words for m in again.mentions] == [m.words for m in changed.mentions]

    check_rewrite()


def test_a_word_that_is_left_out_keeps_its_brackets():
    (doc,), (full,) = load_text(GUM.replace("Her", ""), "a.conll"), load_text(GUM, "a.conll")
    assert [m.words for m in doc.mentions] == [("Ann",), ("_", "#"), ("_",)]
    assert score_documents([doc], [full])["conll"].f1 == 1


def test_a_contraction_is_written_as_in_the_text():
    (doc,) = load_text(FRENCH)
    assert doc.text.startswith("Le maire du village voit Anne Roy. ")
    assert [m.text for m in doc.mentions[:2]] == ["Le maire du village", "le village"]
    spelt = [doc.text[slice(*m.characters)] for m in doc.mentions[:3]]
    assert spelt == ["Le maire du village", "du village", "Anne Roy"]
    for name in ("b.jsonl", "b.conll", "b.txt"):
        assert "dele" not in write_and_read(doc, name)
        assert score_documents([doc], read(name))["conll"].f1 == 1


def test_a_changed_entity_keeps_what_is_still_true():
    (doc,) = load_text(FRENCH)
    with pytest.warns(UserWarning, match="left out 3 Bridge or SplitAnte links"):
        text = write_and_read(doc.with_entities([0, 0, 1, 0, 1, 2]))
    assert " ".join(re.findall(r"\bEntity=([^|\n]*)", text)) == (
        "(e10--2-infstat:new (e10--2 e10)e10) (e2-person-1 e2) (e10--1) (e2-person-1) (e5-person-1)"
    )
    assert not run_validator()
    with pytest.warns(UserWarning, match="left out 2"):
        assert "Bridge=e9<e2" in write_and_read(doc.with_entities([0, 1, 2, 3, 2, 4]))
    assert not run_validator()


@links_dropped
def test_new_mentions_go_into_the_same_lines_with_the_heads_of_ud():
    (doc,) = load_text(FRENCH)
    text = write_and_read(Document(doc.tokens, [[(6, 8)], [(11, 15)]], [0, 0], doc.name))
    assert strip_entities(text) == strip_entities(FRENCH)
    assert re.findall(r"Entity=\([^|\n]*", text) == ["Entity=(e10--1", "Entity=(e10--1"]
    plain = strip_entities(FRENCH).replace("# global.Entity", "# x")
    (found,) = load_text(re.sub(r"(?m)^\d(?:[^\t\n]*\t){8}[^\t\n]*$", "\\g<0>\t_", plain))
    assert found.mentions and found.gold is None
    assert "# sent_id = fr-s7" in write_and_read(found)
    assert run_validator() == ""
    assert [m.spans for m in read("b.conllu")[0].mentions] == [m.spans for m in found.mentions]


@links_dropped
def test_documents_of_several_files_and_a_part_of_one():
    other = FRENCH.replace("fr", "fr2").replace("# global.Entity = eid-etype-head-other\n", "")
    first, second = load_text(FRENCH + re.sub(r"\be(\d)", r"e1\1", other))
    assert read_back([second]) and not run_validator()
    (nameless,) = load_text(FRENCH.partition("\n")[2].replace("fr-", "x-").rstrip(), "c.conllu")
    assert read_back([nameless, first]) and not run_validator()
    assert read_back([stories()[0], nameless, stories()[1]])
    first.name = "renamed"
    assert read_back([first, second.with_entities(None)])
    assert read_back([*load_text(GUM, "c.conll"), *load_text(GUM.rstrip(), "d.conll")], "b.conll")


def read_back(docs, name="b.conllu"):
    write(docs, name)
    return [(d.name, d.gold) for d in read(name)] == [(d.name, d.gold) for d in docs]


def test_what_is_written_from_raw_text_passes_the_validator():
    prose = "Zoe\u0308 Lee didn't go.\n\nShe said: “It's\u00a0mine.”Then [sic] she left… # 1 _ a|b"
    docs = [Document.from_text(prose, "a/b c"), Document.from_markup("[Yes. Ann|1] hid.", "a/b c")]
    write([*docs, *stories()[:3]], "b.conllu")
    assert not run_validator()
    again = read("b.conllu")[0]
    assert [(t.text, t.tag, t.parent) for t in again.tokens] == [
        (t.text, None, None) for t in docs[0].tokens
    ]


def test_gum_in_three_columns_has_the_entities_of_gum(public_data):
    parsed = read(public_data / "gum/GUM_news_iodine.conllu")
    (short,), (onto,) = map(read, sorted(public_data.glob("gum-conll/*")))
    assert short.gold == parsed[0].gold and score_documents(parsed, [short])["conll"].f1 == 1
    assert onto.name == "OntoGUM_news_iodine" and min(map(len, onto.gold.clusters)) == 2
    assert score_documents([onto], [short])["muc"].recall > 0.5
    assert abs(onto.tokens[-1].sentence - parsed[0].tokens[-1].sentence) < 6


@links_dropped
def test_udapi_reads_our_entities_in_gum(public_data):
    udapi = pytest.importorskip("udapi")
    (doc,) = read(public_data / "gum/GUM_news_iodine.conllu")
    rng = random.Random(0)
    for changed in (doc, with_found_mentions(doc)):
        changed = changed.with_entities([rng.randrange(40) for _ in changed.mentions])
        write(changed, "b.conllu")
        theirs = [
            sorted(tuple(word.form for word in mention.words) for mention in entity.mentions)
            for entity in udapi.Document("b.conllu").coref_entities
        ]
        ours = [sorted(changed.mentions[i].words for i in c) for c in changed.gold.clusters]
        assert sorted(theirs) == sorted(ours)


@links_dropped
def test_scores_by_head_follow_the_declared_heads():
    (key,) = load_text(FRENCH)
    assert [key.tokens[m.declared_head].text for m in key.mentions[:3]] == [
        "maire",
        "village",
        "Anne",
    ]

    def count_matches(response, key=key, **options):
        return score_documents([key], [response], True, **options)["ceafm"].recall * 6

    (moved,) = load_text(FRENCH.replace("(e4-person-2", "(e4-person-1"))
    assert count_matches(moved) == 5 and score_documents([key], [moved])["conll"].f1 == 1
    heads = [[(m.declared_head,) * 2] for m in key.mentions]
    write(Document(key.tokens, [[(h, h + 1)] for ((h, _),) in heads], key.gold.labels), "b.jsonl")
    assert count_matches(*read("b.jsonl")) == 6 and count_matches(*read("b.jsonl"), key=moved) == 5
    raw = Document.from_markup("Le [maire|1] du village voit Anne [Roy|2]. _ La salue, eux rient")
    assert count_matches(raw) == 2
    write(key.select([0, 1, 2, 4, 5]), "b.conllu")  # the empty node is no longer a token
    assert count_matches(*read("b.conllu")) == 5


def test_the_corefud_rules_on_udapis_reading_give_our_scores(public_data):
    udapi = pytest.importorskip("udapi")
    (gum,) = read(public_data / "gum/GUM_news_iodine.conllu")
    key = Document(list(gum.tokens), [m.spans for m in gum.mentions], gum.gold.labels)
    found = with_found_mentions(key)
    write(key, "key.conllu")
    write(found.with_entities(m.words[-1].lower() for m in found.mentions), "b.conllu")
    true, given = (
        [
            [(m.head.address(), frozenset(w.address() for w in m.words)) for m in entity.mentions]
            for entity in udapi.Document(name).coref_entities
            if len(entity.mentions) > 1
        ]
        for name in ("key.conllu", "b.conllu")
    )
    wanted, offered = ({m for entity in side for m in entity} for side in (true, given))
    rows, columns = list(wanted - offered), list(offered - wanted)
    shares = [[(g == h) * len(a & b) / len(a) for h, b in columns] for g, a in rows]
    pairs = zip(*linear_sum_assignment(shares, maximize=True), strict=True)
    partner = {columns[j]: rows[i] for i, j in pairs if shares[i][j]}
    expected = score(true, [[partner.get(m, m) for m in entity] for entity in given])
    ours = score_documents(read("key.conllu"), read("b.conllu"), by_head=True, singletons=False)
    assert partner and ours.counts == pytest.approx(expected.counts)


def test_mentions_of_one_head_are_paired_by_their_overlap():
    key = Document.from_markup("[[Ann|1] and Bo Ek|2] left. [They|2] met [her|1].")
    response = Document.from_markup("[Ann and Bo|b] Ek left. [They|b] met her.")
    exact = Document.from_markup("[Ann and Bo Ek|b] left. [They|b] met her.")
    assert score_documents([key], [exact], by_head=True)["muc"].precision == 1
    nested = Document.from_markup("[[Ann|a] and Bo|b] Ek left. [They|b] met [her|a].")
    assert score_documents([key], [nested], by_head=True)["conll"].f1 == 1
    assert score_documents([key], [response])["muc"].precision == 0


@given(*[st.lists(st.integers(0, 5), min_size=8, max_size=8)] * 2)
def test_leaving_out_singletons_is_scoring_without_them(one, other):
    docs = [Document.from_markup("[a] " * 8).with_entities(labels) for labels in (one, other)]
    expected = score(*([c for c in doc.gold.clusters if len(c) > 1] for doc in docs)).counts
    assert score(docs[0].gold, docs[1].gold, singletons=False).counts == pytest.approx(expected)
    assert score_documents(docs[:1], docs[1:], singletons=False).counts == pytest.approx(expected)
