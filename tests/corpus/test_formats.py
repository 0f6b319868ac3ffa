import json
import os
import tempfile
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import assume, example, given, settings, strategies as st

from idmodels import Document, Partition, read, stories, story, write
from idmodels.corpus import FormatError, Token, score_documents

EXTENSIONS = [".conll", ".conllu", ".jsonl", ".json", ".txt"]


@pytest.fixture
def load_content(tmp_path):
    def load_content(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / name)

    return load_content


def list_entities(doc):
    return [[doc.mentions[i].text for i in cluster] for cluster in doc.gold.clusters]


def format_conll(*words_and_marks, gap="\t"):
    rows = (gap.join(["d", "0", "0", *item.split(" ")]) for item in words_and_marks)
    return "\n".join(["#begin document (d); part 000", *rows, "", "#end document", ""])


def format_conllu(*rows, fields="eid-etype-head-other"):
    lines = ["\t".join([i, word, *"_" * 7, misc]) for i, word, misc in map(str.split, rows)]
    return "\n".join(["# newdoc id = d", f"# global.Entity = {fields}", *lines, "", ""])


@pytest.mark.parametrize("gap", ["\t", " ", "   "])
def test_conll_brackets(load_content, gap):
    text = format_conll(
        "a (1(3", "b (1)|(2)", "c (1", '" 1)', "e 3)1)", "f _", "g -", "h ", gap=gap
    )
    (doc,) = load_content("a.conll", text)
    assert [token.text for token in doc.tokens] == list('abc"efgh')
    assert list_entities(doc) == [['a b c " e', "b", 'c "']]


def test_conll_parts_speakers_and_headers(load_content, tmp_path):
    row = "d 0 0 I PRP * - - - Ann_Lee * (0)"
    headers = [
        "#begin document (d); part 0",
        "#begin document (d); part 001",
        "#begin document (e);",
    ]
    docs = load_content("a.v4_gold_conll", "".join(f"{h}\n{row}\n#end document\n" for h in headers))
    assert [doc.name for doc in docs] == ["d", "d_part1", "e"]
    assert (docs[0].tokens[0].tag, docs[0].tokens[0].speaker) == ("PRP", "Ann_Lee")
    write(docs, tmp_path / "b.conll")
    written = (tmp_path / "b.conll").read_text(encoding="utf-8").splitlines()
    assert [line for line in written if line.startswith("#begin")] == headers


def test_corefud_crossing_discontinuous_and_empty_nodes(load_content, tmp_path):
    text = format_conllu(
        "1-2 ab _",
        "1 a Entity=(e1[1/2]-person-1-(e2",
        "2 b Entity=e1[1/2])(e3-place",
        "2.1 unused _",
        "3 c Bridge=e1<e3|Entity=e2)",
        "3.1 pro Entity=(e2-person)",
        "4 d Entity=e3)(e1[2/2]-person)|SplitAnte=e1<e2",
    )
    (doc,) = load_content("a.conllu", text)
    assert list_entities(doc) == [["ab d"], ["ab c", "pro"], ["b c pro d"]]
    write(doc, tmp_path / "b.conllu")
    (again,) = read(tmp_path / "b.conllu")
    assert (again.tokens, list_entities(again)) == (doc.tokens, list_entities(doc))


def test_corefud_fields_are_split_before_they_are_unescaped(load_content):
    rows = ["1 a Entity=(x%2Dy%28-7)", "2 b Entity=(z-7-more", "3 c Entity=7)(x%2Dy%28-8)"]
    first, second = load_content("a.conllu", 2 * format_conllu(*rows, fields="identity-GRP-other"))
    assert list_entities(first) == list_entities(second) == [["a", "b c"], ["c"]]


def test_corefud_parse_gives_heads_and_plain_conllu_gets_mentions(load_content):
    rows = ["1 Ann Ann PROPN _ _ 3 nsubj _ _", "2 Lee Lee PROPN _ _ 1 flat _ _"]
    rows += ["3 left leave VERB _ _ 0 root _ _"]
    (doc,) = load_content("a.conllu", "# speaker = Bo\n" + "\n".join(rows).replace(" ", "\t"))
    assert [(m.text, m.head, m.kind) for m in doc.mentions] == [("Ann Lee", 1, "proper")]
    assert [(t.parent, t.speaker) for t in doc.tokens] == [(2, "Bo"), (0, "Bo"), (-1, "Bo")]
    assert doc.gold is None


def test_json_offsets_of_both_kinds(load_content):
    by_token = [[[0, 1], [3, 3]]]
    records = [
        {"sentences": [["Ann", "Lee", "."], ["She", "left"]], "clusters": by_token},
        {"tokens": ["Ann", "Lee", ".", "She", "left"], "text": "other", "clusters": by_token},
        {"text": " Ann Lee.\r\nShe left", "clusters": [[[1, 8], [11, 14]]]},
        {"text": "Ann Lee. She left", "clusters": []},
        {"text": "Ann Lee. She left"},
    ]
    *labelled, empty, missing = load_content("a.jsonl", "\n\n".join(map(json.dumps, records)))
    for doc in labelled:
        assert list_entities(doc) == [["Ann Lee", "She"]]
        assert doc.mentions[1].sentence == 1
    assert (empty.mentions, empty.gold) == ((), Partition([]))
    assert ([m.text for m in missing.mentions], missing.gold) == (["Ann Lee", "She"], None)


PRECO = {
    "id": "dev_7",
    "sentences": [["Ann", "Lee", "left", "."], [" "], ["So", "she", "did"]],
    "mention_clusters": [[[0, 0, 2], [2, 1, 2]]],
}
PIECES = {
    "doc_key": "dev_7",
    "sentences": [
        ["[CLS]", "Ann", "Le", "##e", "left", ".", "[SEP]"],
        ["[CLS]", "So", "she", "did", "[SEP]"],
    ],
    "subtoken_map": [0, 0, 1, 1, 2, 3, 3, 4, 4, 5, 6, 6],
    "sentence_map": [0] * 7 + [1] * 5,
    "speakers": [["[SPL]", *"-----", "[SPL]"], ["[SPL]", *"---", "[SPL]"]],
    "clusters": [[[1, 3], [9, 9]]],
}
BYTE_PIECES = PIECES | {
    "sentences": [
        ["<s>", "Ann", "ĠLe", "e", "Ġleft", ".", "</s>", "<s>", "ĠSo", "Ġshe", "Ġdid", "</s>"]
    ]
}
WORDS = {"doc_key": "dev_7", "genre": "nw", "clusters": [[[0, 1], [5, 5]]]}


@pytest.mark.parametrize(
    "record",
    [
        PRECO,
        PIECES,
        BYTE_PIECES,
        {key: value for key, value in PIECES.items() if "map" not in key},
        WORDS | {"tokens": ["Ann", "Lee", "left", ".", "So", "she", "did"]},
    ],
)
def test_json_layouts_give_words_and_come_back(load_content, tmp_path, record):
    (doc,) = load_content("a.jsonl", json.dumps(record))
    assert (doc.name, doc.text) == ("dev_7", "Ann Lee left. So she did")
    assert list_entities(doc) == [["Ann Lee", "she"]]
    assert [(m.sentence, m.tokens[0].speaker) for m in doc.mentions] == [(0, None), (1, None)]
    write(doc, tmp_path / "b.jsonl")
    assert json.loads((tmp_path / "b.jsonl").read_bytes()) == record
    for labels in ([0, 1], None):
        write(doc.with_entities(labels), tmp_path / "b.jsonl")
        assert summarize_document(read(tmp_path / "b.jsonl")[0]) == summarize_document(
            doc.with_entities(labels)
        )


@pytest.mark.parametrize("given", [Partition([0, 0]), [Partition([0])], [0, 1], "a.txt", None])
def test_writing_what_is_no_document_says_what_to_do(tmp_path, given):
    with pytest.raises(ValueError, match=r"pass doc\.with_entities\(partition\)"):
        write(given, tmp_path / "a.txt")
    with pytest.raises(ValueError, match=r"write\(documents, path\)"):
        write(tmp_path / "a.txt", story())


def test_markup_escapes_and_pieces():
    doc = Document.from_markup(r"[a man| 1 |x] came \[sic\] | [who [he|1] knew|1|x]")
    assert list_entities(doc) == [["a man who he knew", "he"]]
    assert doc.text == "a man came [sic] | who he knew"


@st.composite
def documents(draw, gaps):
    words = st.sampled_from(["Ann", "é", "李", "#", "[", "]", "|", "\\", '"', "_", "-", "(", "1"])
    words = draw(st.lists(words, min_size=1, max_size=8))
    tokens = [Token(word, i // 3) for i, word in enumerate(words)]
    span = st.sampled_from(list(combinations(range(len(words) + 1), 2)))
    spans = draw(st.lists(st.lists(span, min_size=1, max_size=1 + gaps), max_size=6))
    labels = draw(st.none() | st.tuples(*[st.integers(0, 2)] * len(spans))) if spans else []
    return Document(tokens, spans, labels, draw(st.sampled_from(["a", "é b", "#(x)", "a_part2"])))


def summarize_document(doc):
    return doc.name, [t.text for t in doc.tokens], [m.spans for m in doc.mentions], doc.gold


def has_crossing_mentions(doc):
    """Return True if two mentions of one entity cross."""
    return doc.gold is not None and any(
        a.start < b.end and b.start < a.end and (a.end < b.end or len(a.spans + b.spans) > 2)
        for a, b in combinations(doc.mentions, 2)
        if doc.gold.together(a.index, b.index)
    )


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(max_examples=100)
@given(st.data())
def test_round_trip(extension, data):
    docs = data.draw(st.lists(documents(gaps=extension != ".conll"), min_size=1, max_size=2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a" + extension)
        try:
            write(docs, path)
        except FormatError:
            assume(not (extension.startswith(".conll") and any(map(has_crossing_mentions, docs))))
            raise
        assert list(map(summarize_document, read(path))) == list(map(summarize_document, docs))


def test_crossing_mentions_of_one_entity(tmp_path):
    doc = Document(map(Token, "abcd"), [[(0, 3)], [(1, 4)]], [0, 0])
    write(doc, tmp_path / "a.conllu")
    assert summarize_document(read(tmp_path / "a.conllu")[0]) == summarize_document(doc)
    with pytest.raises(FormatError, match=r"a.conll: CoNLL-2012 cannot hold 'b c d'"):
        write(doc, tmp_path / "a.conll")


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.slow
def test_public_corpora_survive_every_format(public_data, tmp_path, extension):
    docs = [
        read(path)[0]
        for pattern in ("gum/*.conllu", "litbank/*.conll")
        for path in sorted(public_data.glob(pattern))[::12]
    ]
    write(docs, tmp_path / f"a{extension}")
    again = read(tmp_path / f"a{extension}")
    assert [doc.gold for doc in again] == [doc.gold for doc in docs]
    assert score_documents(docs, again)["conll"].f1 == 1


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r\n"), ("\n", "\r"), ("\n", " \n"), ("\n", "\t\n"), ("\t", " \t ")]
)
def test_files_as_people_save_them(load_content, tmp_path, extension, old, new):
    clean = tmp_path / f"clean{extension}"
    write(stories()[-2:], clean)
    saved = "\ufeff\n" + clean.read_text(encoding="utf-8").replace(old, new) + "\n\n"
    assert list(map(summarize_document, load_content("a" + extension.upper(), saved))) == list(
        map(summarize_document, read(clean))
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", " \n", "a.txt: the file is empty"),
        ("a.txt", b"ok\n\x89PNG", "line 2: not UTF-8"),
        ("a.txt", b"a\0b", "binary"),
        ("a.txt", "[Ann|1]\nmet [Bob", "line 2: unbalanced"),
        ("a.txt", "[Ann] met [Bob and [she] left.", "line 1: unbalanced"),
        ("a.txt", "# document: a\n[Ann|1]\n# document: b\n\nBob|1]", "line 5: unbalanced"),
        ("a.txt", "[ |1]", "hold no word"),
        ("a.txt", format_conll("a (1)"), "this is CoNLL-2012, not text"),
        ("a.docx", "Ann left.", "extension names no format"),
        ("a.conll", "Ann left.", "line 1: expected '#begin document"),
        ("a.conll", "# nothing", "holds no document"),
        ("a.conll", format_conllu("1 a _"), "this is CorefUD, not CoNLL-2012"),
        ("a.conll", format_conll("a -", "b (1"), "line 3: unbalanced.*never closed"),
        ("a.conll", format_conll("a 1)"), "line 2: unbalanced.*closes nothing"),
        ("a.conll", format_conll("a NN"), "line 2: expected brackets.*'NN'"),
        ("a.conll", format_conll("a (1)")[:-15], "line 1: .*no '#end document'"),
        ("a.conllu", "Ann left.", "line 1: CoNLL-U has 10 columns"),
        ("a.conllu", format_conllu("x a _"), "line 3: expected a word number"),
        ("a.conllu", format_conllu("1 a Entity=e1"), "line 3: expected brackets"),
        ("a.conllu", format_conllu("1 a Entity=(e1[1/2])"), "line 3: part 2/2 of e1 never comes"),
        ("a.conllu", format_conllu("1 a Entity=(e1[2/2])"), "line 3: .*follows no part 1"),
        ("a.conllu", format_conllu("1 a _", fields="etype"), "line 2: global.Entity"),
        ("a.jsonl", '{"text": "a"}\n{"text"', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"words": []}', "line 2: expected an object"),
        ("a.jsonl", '{"tokens": ["a"], "clusters": [[[0, 1]]]}', "not a span of .* 1 tokens"),
        ("a.jsonl", '{"text": "a", "clusters": [[0, 1]]}', "'clusters' must be"),
        ("a.jsonl", '{"text": "a", "clusters": [[[0, 1]]], "predicted_clusters": []}', "both"),
        ("a.jsonl", '{"text": "a", "coref_chains": [[0]]}', "not from 'coref_chains'"),
        ("a.jsonl", '{"sentences": [["a"]], "mention_clusters": [[[0, 0, 2]]]}', "not a sentence"),
        ("a.jsonl", '{"sentences": [["a"]], "subtoken_map": [0, 1]}', "each of the 1 pieces"),
        (
            "a.conllu",
            format_conllu("1 a ClusterId=c1").replace("global.", ""),
            "line 3: .*ClusterId=",
        ),
        (
            "a.conllu",
            format_conllu("1-2 ab Entity=(e1)", "1 a _", "2 b _"),
            "line 3: Entity= belongs",
        ),
        ("a.xls", "any", "save it as .xlsx"),
        ("a.xlsx", "name,town", "not an Excel workbook"),
        ("a.jsonl", '{"sentences": ["Ann left."]}', "lists of words"),
    ],
)
def test_a_bad_file_gets_one_line(load_content, name, content, message):
    with pytest.raises(FormatError, match=message) as caught:
        load_content(name, content)
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("extension", EXTENSIONS)
@given(st.integers(0, 999), st.integers(0, 9), st.text('()[]|\t\n -_#=1e"{},.', max_size=3))
@example(0, 0, "\n")
def test_damage_raises_nothing_but_format_error(extension, where, length, patch):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a" + extension)
        write(Document.from_markup("[[Ann|1]'s dog|2] bit [her|1]."), path)
        text = path.read_text(encoding="utf-8")
        where %= len(text)
        path.write_text(text[:where] + patch + text[where + length :], encoding="utf-8")
        try:
            docs = read(path)
        except FormatError as error:
            assert error.path == path
        else:
            assert all(m.kind and m.text for doc in docs for m in doc.mentions)


def test_a_key_with_no_usual_extension_is_recognised(load_content):
    assert list_entities(load_content("test.key", format_conll("a (1)", "b (1)"))[0]) == [
        ["a", "b"]
    ]


def test_folders(tmp_path):
    with pytest.raises(FormatError, match="holds no file"):
        read(tmp_path)
    with pytest.raises(FormatError, match=r"absent\.txt: cannot be read"):
        read(tmp_path / "absent.txt")
    (tmp_path / "below").mkdir()
    write(story("ferry"), tmp_path / "a.conll")
    write(story("zoo"), tmp_path / "below" / "b.jsonl")
    for name in ("a.txt", "c.txt", "LICENSE.txt", ".hidden.txt", "folds.tsv"):
        (tmp_path / name).write_text("Ann left.", encoding="utf-8")
    assert [doc.name for doc in read(tmp_path)] == ["ferry", "zoo", "c"]


def test_a_failed_write_damages_nothing(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a.txt"
    path.write_text("precious", encoding="utf-8")
    for target, cause in [("a.xyz", "no format"), ("a.csv", "one table"), ("b/a.txt", "written")]:
        with pytest.raises(FormatError, match=cause):
            write(story(), tmp_path / target)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(FormatError, match="No space"):
        write(story(), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text(encoding="utf-8") == "precious"


def test_a_resolved_table_is_scored_against_its_label_column(tmp_path):
    (tmp_path / "a.csv").write_text("name,who\nAnn,x\nAnne,x\nBob,y\n", encoding="utf-8")
    key = read(tmp_path / "a.csv", label="who")
    write(read(tmp_path / "a.csv")[0].with_entities([0, 0, 0]), tmp_path / "b.tsv")
    response = read(tmp_path / "b.tsv")
    assert score_documents(key, response)["pairwise"][:2] == pytest.approx((1, 1 / 3))
    with pytest.raises(ValueError, match="different documents"):
        score_documents(key, [response[0].select([0, 1])])
    with pytest.raises(FormatError, match=r"only as \.csv"):
        write(key, tmp_path / "a.conll")


def test_many_comments_and_blank_lines_are_no_trouble(load_content):
    assert list_entities(
        load_content("a.conllu", "# note \n \n" * 500 + format_conllu("1 a Entity=(e1)"))[0]
    ) == [["a"]]
