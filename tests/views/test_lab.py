"""The lab's side of the conversation with a browser."""

import base64
import gzip
import json
from itertools import count

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import idmodels as idm
from idmodels.features.text import encoder
from idmodels.teaching.lab.edits import Edit, list_words
from idmodels.teaching.lab.session import TYPED

PROSE = "Ada Byron met Tom Lee in Calais. She thanked him, and Byron left."
IDS = count(1)


def send_request(lab, number=None, text=None, **changes):
    request = lab.widget.request
    number = request["number"] + 1 if number is None else number
    changes |= {} if text is None else {"source": TYPED, "texts": {TYPED: text}}
    lab.widget.request = {"number": number, "settings": request["settings"] | changes}
    return lab.widget.reply


def send_edit(lab, kind, *mentions, span=None, amount=0):
    """Make an edit as the browser does, on mentions by number or on a span of words."""
    reply = lab.widget.reply
    spans = [span] if span else [reply["mentions"][i][1:] for i in mentions]
    made = {"id": next(IDS), "kind": kind, "spans": spans, "amount": amount}
    made |= {"source": reply["source"], "words": reply["words"]}
    return send_request(lab, edits=[*lab.widget.request["settings"]["edits"], made])


def list_mentions(lab):
    return [words for words, _, _ in lab.widget.reply["mentions"]]


def list_pinned(lab):
    comparison = lab.comparison
    return [
        [comparison.document.mentions[i].text for i in pair] for pair in comparison.settings.apart
    ]


def unpack_frames(frame_sequence):
    return json.loads(gzip.decompress(base64.b64decode(frame_sequence)))


def test_it_answers_at_once_and_then_as_compare_does():
    lab, overrides = idm.lab(idm.story()), {"shift": -1.5, "without": ["gender"]}
    send_edit(lab, "together", 0, 1)
    reply = send_request(lab, **overrides)
    assert (reply["error"], reply["is_final"]) == ("", False)
    expected = idm.compare(idm.story(), together=[(0, 1)], **overrides)
    for ours, theirs in zip(lab.comparison.answers, expected.answers, strict=True):
        assert ours.pair_probabilities == pytest.approx(theirs.pair_probabilities)
    assert lab.widget.reply["is_final"] and send_request(lab, chosen=[0, 2])["is_final"]


def test_a_stale_request_never_replaces_a_newer_answer():
    lab = idm.lab()
    newer = send_request(lab, number=5, shift=8)
    assert send_request(lab, number=4, shift=-8) is newer
    assert len(lab.comparison["Model 3"].partition.clusters) == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"text": "[Ann|1] saw [her|1] [left."}, "line 1"),
        ({"text": "[it] " * 201}, "up to 200 mentions"),
        ({"models": []}, "at least one model"),
    ],
)
def test_a_refusal_keeps_the_last_result(changes, cause):
    lab = idm.lab()
    last, comparison = lab.widget.reply, lab.comparison
    reply = send_request(lab, **changes)
    assert cause in reply["error"] and reply["number"] == 1
    assert reply["frames"] == last["frames"] and lab.comparison is comparison


def test_pins_that_contradict_each_other_are_refused():
    lab = idm.lab()
    send_edit(lab, "together", 0, 1)
    send_edit(lab, "together", 1, 2)
    assert "must be apart" in send_edit(lab, "apart", 0, 2)["error"]
    assert lab.comparison.settings.together == [(0, 1), (1, 2)]


@pytest.mark.parametrize("text", ["", "It rained.", "Ada Byron sold her horse.", "[Al] [Bo]"])
def test_any_text_will_do(text):
    lab = idm.lab()
    send_request(lab, text=text, models=list(idm.models.MODELS))
    assert lab.comparison.document.text.strip() == text.replace("[", "").replace("]", "")
    assert lab.widget.reply["error"] == ""


@pytest.mark.parametrize("method", ["", *idm.inference.ENGINES])
@pytest.mark.slow
def test_every_engine_with_every_switch(method):
    lab = idm.lab(idm.story().select(range(5)), ["model1", "model2", "model3", "hybrid"])
    switches = lab.widget.reply["switches"]
    for changes in ({"agreement": 1.5}, {"without": switches}, {"weights": "shared"}):
        send_request(lab, method=method, **changes)
        assert not lab.comparison.settings.quick and lab.widget.reply["error"] == ""


@pytest.mark.parametrize("models", [["model3"], ["hybrid"], ["single-link", "model1"]])
def test_switches_outlast_the_systems_and_texts_that_they_apply_to(models):
    lab = idm.lab(idm.story())
    overrides = {"without": ["gender", "transitivity"], "feature_shifts": {"bias": 1}}
    assert (
        send_request(lab, **overrides)["error"] == send_request(lab, models=models)["error"] == ""
    )
    assert (
        send_request(lab, text="")["error"]
        == send_request(lab, source="puzzle: bonus")["error"]
        == ""
    )


def test_a_table_takes_pins_and_loses_rows():
    rows = pd.DataFrame({"name": ["Bob Ray", "Ann Lee", "Ann  Lee"], "town": ["Leeds"] * 3})
    lab = idm.lab(idm.Document.from_table(rows))
    assert lab.widget.menus["sources"][0] == ["your document", None]
    assert (
        send_edit(lab, "apart", 1, 2)["error"] == send_request(lab, without=["town"])["error"] == ""
    )
    assert not lab.comparison["Model 1"].partition.together(1, 2)
    send_edit(lab, "remove", 0)
    assert lab.comparison.settings.apart == [(0, 1)] and len(list_mentions(lab)) == 2


def test_mentions_are_added_and_removed_and_the_rest_stay():
    lab = idm.lab(PROSE)
    found = list_mentions(lab)
    send_edit(lab, "remove", found.index("Calais"))
    send_edit(lab, "add", span=(1, 2))
    assert list_mentions(lab) == [found[0], "Byron", *(m for m in found[1:] if m != "Calais")]
    send_request(lab, text=f"It rained. {PROSE}")
    assert list_mentions(lab).count("Byron") == 2 and "Calais" not in list_mentions(lab)
    send_edit(lab, "remove", list_mentions(lab).index("Byron"))
    assert list_mentions(lab).count("Byron") == 1


def test_a_pin_follows_its_words_and_waits_while_they_are_gone():
    lab = idm.lab(PROSE)
    send_edit(lab, "apart", 0, list_mentions(lab).index("She"))
    send_request(lab, text=f"She slept. {PROSE.replace('Ada', 'Augusta')}")
    assert (
        list_pinned(lab) == [["Augusta Byron", "She"]] and lab.comparison.settings.apart[0][0] == 1
    )
    for away in (
        {"text": "She is another person, in some other text."},
        {"source": "story: ferry"},
    ):
        send_request(lab, **away)
        assert list_pinned(lab) == []
    send_request(lab, text=PROSE, names_only=True)
    assert list_pinned(lab) == [] and "She" not in list_mentions(lab)
    send_request(lab, names_only=False)
    assert list_pinned(lab) == [["Ada Byron", "She"]]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 8), st.lists(st.sampled_from(["so", "then", ",", "very"]), max_size=6))
def test_words_typed_elsewhere_never_move_an_edit(index, typed):
    words = ["[Ann Lee]", "met", "[Bo]", "and", "[she]", "thanked", "[Bo]", "."]
    before = idm.Document.from_markup(" ".join(words))
    now = idm.Document.from_markup(" ".join(words[:index] + typed + words[index:]))
    spans = [(m.start, m.end) for m in before.mentions[::3]]
    assert Edit(1, "apart", TYPED, list_words(before), spans).locate_mentions(now) == [0, 3]


def test_names_only_is_the_documents_proper_mentions():
    lab = idm.lab(idm.story())
    send_request(lab, names_only=True)
    assert lab.comparison.document.to_markup() == idm.story().proper().to_markup()
    send_request(lab, source="puzzle: powell")
    assert lab.comparison["Model 3"].graph.w.tolist() == [[0, 2], [2, 0]]


@pytest.mark.parametrize("stray", ["[sic]", "[Calais|calais]", "|", "[", "]", "a|b [c"])
def test_a_stray_bracket_or_bar_in_prose_stays_prose(stray):
    lab = idm.lab(f"{PROSE} They said {stray} twice.")
    assert {"Ada Byron", "Tom Lee", "She", "him"} <= set(list_mentions(lab))
    assert ("read as prose" in lab.widget.reply["hint"]) == ("[" in stray)


def test_a_users_template_has_a_switch_and_a_slider_for_each_weight():
    @idm.on_entities(weight={"alone": -2.0})
    def size(entity):
        return {"alone": len(entity) == 1, "twins": len(entity) == 2}

    @idm.on_pairs(weight=-float("inf"))
    def never(a, b):
        return a.index == 0 and b.index == 3

    yours = idm.Model1.pretrained().with_template(size).with_template(never)
    lab = idm.lab(idm.puzzle("three-ways"), [yours, idm.Model3.pretrained(), "model1"])
    names = ["Model 1 + size + never", "Your Model 3", "Model 1"]
    assert [answer.name for answer in lab.comparison.answers] == names
    assert lab.widget.reply["yours"] == [("size", ["size: alone", "size: twins"]), ("never", [])]
    reply = send_request(lab, feature_shifts={"size: alone": 8})
    assert reply["features"]["size: alone"] == f"{names[0]} +6.00"
    assert len(lab.comparison[0].partition.clusters) == 4
    send_request(lab, without=["size"])
    assert lab.comparison[0].partition == lab.comparison[2].partition


def test_the_encoder_is_loaded_only_when_it_is_switched_on(monkeypatch, tmp_path):
    def raise_error(name):
        raise ValueError(f"asked for {name}")

    monkeypatch.setattr(encoder, "load_encoder", raise_error)
    monkeypatch.setenv("IDMODELS_CACHE", str(tmp_path))
    lab = idm.lab("Nobody has encoded [this] yet, and [it] is short.")
    if not lab.widget.menus["encoded"]:
        pytest.skip("no weights for the encoder ship")
    assert f"asked for {encoder.DEFAULT_ENCODER}" in send_request(lab, encoder=True)["error"]
    assert send_request(lab, encoder=False)["error"] == ""


def test_what_it_saves_is_the_screen_and_states_its_settings(tmp_path):
    lab = idm.lab(idm.story().select(range(6)))
    send_edit(lab, "apart", 0, 2)
    send_request(lab, shift=0.8, without=["gender"], chosen=[1, 4], panels=["text", "graphs"])
    lab.save(tmp_path / "lab.html")
    lab.save(tmp_path / "lab.svg")
    html, still = ((tmp_path / f"lab.{end}").read_text(encoding="utf-8") for end in ("html", "svg"))

    def list_texts(frames, node=None):
        node = frames["frames"][frames["start"]][0][0] if node is None else node
        tag, attributes, inside = frames["nodes"][node]
        if tag == "g":
            return [text for child in inside for text in list_texts(frames, child)]
        return [(inside, attributes)] if inside else []

    page = unpack_frames(html.partition('unpack("')[2].partition('"')[0])
    screen = unpack_frames(lab.widget.reply["frames"])
    assert list_texts(page) == list_texts(screen) and len(list_texts(page)) > 50
    assert page["frames"][page["start"]][2] == "+0.8"
    for words in ("+0.8 added to every pair", "without gender", "pinned", "≠2"):
        assert words in still
    assert "Times" not in still
