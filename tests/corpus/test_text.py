import unicodedata

import pytest
from hypothesis import given, strategies as st

from idmodels import Document, fetch_litbank, read, stories
from idmodels.corpus.markup import is_markup
from idmodels.corpus.tokens import list_sentence_spans, tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. O'Neil didn't pay $3.50.", "Mr. O'Neil did n't pay $ 3.50 ."),
        ("J. Lee left the U.S. He wept.", "J. Lee left the U.S. / He wept ."),
        ('"Why?" she asked. "No." Go.', '" Why ? " she asked . / " No . " / Go .'),
        ("Ann’s dogs’ well-known vet", "Ann ’s dogs ’ well-known vet"),
        ("A title\n\nOne\nline", "A title / One line"),
        ("Ann left.[1][2] She ran.", "Ann left . [ 1 ] [ 2 ] / She ran ."),
        ("# Ann\nBob ran\n- one\n- two", "# Ann / Bob ran / - one / - two"),
        ("Ann: hi\nBob: so\nshe left", "Ann : hi / Bob : so she left"),
        ("Mayor quits\nThe town of\nLeeds wept", "Mayor quits / The town of Leeds wept"),
        ("_Ann_ met Garc*a and a_b", "_ Ann _ met Garc*a and a_b"),
        ("So did I. Tom too.", "So did I . / Tom too ."),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
    ],
)
def test_words_and_sentences(text, expected):
    tokens, _ = tokenize(text)
    sentences = (" ".join(t.text for t in tokens[a:b]) for a, b in list_sentence_spans(tokens))
    assert " / ".join(sentences) == expected


@given(st.text() | st.text("ab A.'[]|\\#\n"))
def test_any_text_survives_finding_and_markup(text):
    doc = Document.from_text(text)
    again = Document.from_markup(doc.to_markup())
    assert again.text.split() == doc.text.split()
    assert [m.text for m in again.mentions] == [m.text for m in doc.mentions]


def test_typography_changes_nothing():
    plain = "Zoë's aunt didn't go. \"She's ill,\" José O'Hara said.\n\nHe left."
    typed = "\ufeffZoë’s aunt didn’t go.  “She’s ill,” José\u00a0O’Hara said.\r\n\r\nHe left."

    def summarize_mentions(text):
        mentions = Document.from_text(text).mentions
        return [(m.spans, m.kind, m.sentence, m.text.replace("’", "'")) for m in mentions]

    assert (
        summarize_mentions(unicodedata.normalize("NFD", typed)) == summarize_mentions(plain) != []
    )


@pytest.mark.parametrize(
    "prose",
    [
        "Ann said teh [sic] word.[1] She left.[2][citation needed]",
        '"[He] never called [Ann]," Bob told the court. He said she had lied to Judge Lee.',
        "[Laughter] Thanks. [Applause]",
        "The bound on P[X|1] is in [0, 1), as Ann shows. She takes [yes|no] answers.",
        "[Editor's note: Ann Lee wrote this before she met Bob.] It rained.",
        "See [1] and [2]. Set it to [0|1].",
        '"[He] told [them] to go," it says.[3]',
        '"[He] told [them] to go," Ann said.',
        "[Ann Lee](https://example.org/ann) met [Bob](bob.md). She thanked him.",
        "[Ann][a] met [Bob][b].\n\n[a]: ann.html\n[b]: bob.html",
        "![Ann](ann.png)\n\n- [x] [Ann] called\n- [ ] Bob",
        "[[Paris|capital]] is in [[France]]. [[The city|capital]] is old.",
        "[Ruth]: I saw him.\n[Tom]: Did you?\n[Ruth]: Yes, he waved.",
        "[Ruth] Hello.\n[Tom] Good morning.\n[Ruth] Sit down.",
        "[10:02] [Ruth]: hello\n[10:03] [Tom]: hi",
        "**[Ruth]**: hello\n\n**[Tom]**: hi",
        "[Ruth:] hello\n[Tom:] hi",
        "Ann sailed to [Calais|calais] with Bob. She liked him.",
        "Type [y|n] when Ann asks. She asks Bob for [y|n] too.",
        "Ann | Bob ] met [ at noon.",
        "[Ann left.",
        "Scores: Ann | 3] and Bob | 2.",
    ],
)
def test_brackets_in_prose_are_not_markup(prose, tmp_path):
    (tmp_path / "a.txt").write_text(prose, encoding="utf-8")
    (doc,) = read(tmp_path / "a.txt")
    assert doc.text == Document.from_string(prose).text == prose
    assert doc.gold is None


def test_saved_markup_is_recognised_with_or_without_labels():
    for doc in stories():
        for version in (doc, doc.with_entities(None), Document.from_text(doc.text)):
            assert is_markup(version.to_markup())
        assert is_markup(doc.proper().with_entities(None).to_markup())


@pytest.mark.parametrize(
    "markup",
    [
        "[Ann|ann] hid [her|ann] key.",
        "[Powell|p] spoke. [Powell|p] left.",
        "[Ruth]: [I] saw [him].\n[Tom]: Did [you]?",
        "[Ruth|1]: hello\n[Tom|2]: hi",
        '"[I] saw [him]," [Ann] said.',
        "[Ann] ([a nurse]) left.",
    ],
)
def test_markup_that_looks_a_little_like_prose(markup):
    assert Document.from_string(markup).text == Document.from_markup(markup).text


def test_mentions_from_character_spans():
    text = "\ufeff Zoe\u0308 is pro-Ann.\r\n\r\nShe left."
    words = ["She", "Zoe\u0308", "Ann"]
    spans = [(text.index(word), text.index(word) + len(word)) for word in words]
    doc = Document.from_spans(text, spans, "zza")
    assert doc.to_markup() == "[Zoë|1] is pro-[Ann|2].\n\n[She|1] left."
    assert [doc.text[slice(*m.characters)] for m in doc.mentions] == ["Zoë", "Ann", "She"]


@pytest.mark.parametrize("span", [(3, 4), (2, 2), (4, 99), (-1, 3)])
def test_a_character_span_needs_a_word(span):
    with pytest.raises(ValueError, match="holds no word or is outside"):
        Document.from_spans("Ann left.", [span])


@pytest.mark.slow
def test_kinds_agree_with_litbank(public_data):
    agree = []
    for doc in fetch_litbank()[1::10]:
        starts = [start for start, _ in list_sentence_spans(doc.tokens)]
        kind_of = {(m.start, m.end): m.kind for m in doc.mentions}
        annotation = public_data / "litbank" / f"{doc.name}.ann"
        if not annotation.exists():
            pytest.skip("the .ann files are not part of the download")
        for line in annotation.read_text(encoding="utf-8").splitlines():
            if line.startswith("MENTION"):
                cells = line.split("\t")
                first, start, last, end = map(int, cells[2:6])
                kind = kind_of[starts[first] + start, starts[last] + end + 1]
                agree.append(kind.startswith(cells[-1].lower()))
    assert sum(agree) / len(agree) > 0.95


@pytest.mark.parametrize("build", [Document.from_text, Document.from_markup])
def test_a_path_is_not_text(build, tmp_path):
    with pytest.raises(ValueError, match=r"for a file use idmodels\.read"):
        build(tmp_path)
