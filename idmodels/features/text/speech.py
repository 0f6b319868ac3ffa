"""Who speaks to whom: quotations, turns of a conversation, and each mention's part in them."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from idmodels.corpus import Document
from idmodels.features.text import lexicon
from idmodels.features.text.profiles import Profile
from idmodels.features.text.syntax import Text
from idmodels.features.text.transcripts import find_speaker_lines

_DOUBLE = {"“": "opens", "``": "opens", "”": "closes", "''": "closes", '"': "either"}
_SINGLE = {"‘": "opens", "`": "opens", "’": "closes", "'": "either"}
_MAX_QUOTATION_TOKENS = 300  # tokens; a quotation that is still open after so many was never closed
_STOPS = frozenset([",", ".", "!", "?", ";", ":", "--", "—", "...", "…", "_"])


@dataclass
class Turn:
    """What one speaker says before another answers, with any "she said" inside it."""

    start: int
    end: int
    tag: int | None = None  # the mention that is said to speak
    nearby: int | None = None  # a subject in the narration just before, who may be speaking
    speaker: str = ""  # as a transcript names them


@dataclass
class Speech:
    """For each mention: whether it is quoted, the turn that it belongs to, and its part there."""

    turns: list[Turn]
    quoted: list[bool]
    turn: list[int]  # -1 outside any turn
    part: list[str]


def find_quotations(text: Text) -> list[tuple[int, int]]:
    """The spans of direct speech, in whichever kind of quotation mark covers more text."""
    double, single = _match_quotes(text, _DOUBLE), _match_quotes(text, _SINGLE)
    return max(double, single, key=lambda spans: sum(end - start for start, end in spans))


def _match_quotes(text: Text, marks: dict[str, str]) -> list[tuple[int, int]]:
    spans, start = [], None
    for k, token in enumerate(text.tokens):
        action = marks.get(token.text)
        if action == "either":
            action = _classify_quote(text, k, start is not None)
        if action == "opens" and (start is None or k - start > _MAX_QUOTATION_TOKENS):
            start = k
        elif action == "closes" and start is not None:
            stops = text.words[k - 1] in _STOPS
            if marks is _SINGLE and not stops and text.words[k - 1].endswith(("s", "in")):
                continue  # an apostrophe
            if stops or k - start > 5:
                spans.append((start, k + 1))
            start = None
    if start is not None and marks is _DOUBLE and len(text.tokens) - start <= _MAX_QUOTATION_TOKENS:
        spans.append((start, len(text.tokens)))
    return spans


def _classify_quote(text: Text, k: int, inside: bool) -> str:
    """Return "opens", "closes" or "" for the straight quotation mark at index `k`."""
    tokens, sentence = text.tokens, text.tokens[k].sentence
    if k + 1 == len(tokens) or tokens[k + 1].sentence != sentence:
        return "closes"
    if k == 0 or tokens[k - 1].sentence != sentence:
        return "opens"
    if inside or not tokens[k - 1].space_after:
        return "closes"
    return "opens" if tokens[k].text == '"' or text.words[k - 1] in _STOPS else ""


def analyze_speech(doc: Document, text: Text, profiles: list[Profile]) -> Speech:
    """Find the turns, and give each mention its part in them."""
    n, starts = len(profiles), [mention.start for mention in doc.mentions]
    speech = Speech([], [False] * n, [-1] * n, [""] * n)
    for turn in _iterate_turns(doc, text, profiles, starts):
        if speech.turns and not turn.speaker and _is_continuation(speech.turns[-1], turn, text):
            speech.turns[-1].end = turn.end
        else:
            speech.turns.append(turn)
        for i in range(bisect_left(starts, turn.start), bisect_left(starts, turn.end)):
            speech.quoted[i], speech.turn[i] = True, len(speech.turns) - 1
    _assign_parts(speech, doc, text, profiles)
    return speech


def _iterate_turns(
    doc: Document, text: Text, profiles: list[Profile], starts: list[int]
) -> Iterator[Turn]:
    """Yield the turns that the file annotates, or else those of labelled lines or quotations."""
    spans = _list_annotated_spans(doc)
    if lines := [] if spans else find_speaker_lines(text):
        for line in lines:
            first = bisect_left(starts, line.name_start)
            tag = first if first < bisect_left(starts, line.speech_start) else None
            yield Turn(line.speech_start, line.end, tag, speaker=line.speaker)
        return
    spans = spans or find_quotations(text)
    for q, (start, end) in enumerate(spans):
        previous = spans[q - 1][1] if q else 0
        following = spans[q + 1][0] if q + 1 < len(spans) else len(doc.tokens)
        before = range(bisect_left(starts, previous), bisect_left(starts, start))
        after = range(bisect_left(starts, end), bisect_left(starts, following))
        tag = _find_following_speaker(doc, text, profiles, end, after)
        turn = Turn(start, end, tag, speaker=doc.tokens[start].speaker or "")
        _find_preceding_speaker(turn, doc, text, profiles, before)
        yield turn


def _list_annotated_spans(doc: Document) -> list[tuple[int, int]]:
    runs = groupby(range(len(doc.tokens)), key=lambda k: doc.tokens[k].speaker)
    return [(run[0], run[-1] + 1) for speaker, ks in runs if speaker and (run := [*ks])]


def _can_speak(profile: Profile) -> bool:
    return profile.role != "possessor" and profile.type != "place" and profile.form != "it"


def _find_following_speaker(
    doc: Document, text: Text, profiles: list[Profile], end: int, after: range
) -> int | None:
    """The speaker in `"...," said Holmes` or `"...," she replied`."""
    for i in after[:2]:
        mention = doc.mentions[i]
        if mention.start - end > 3 or not _can_speak(profiles[i]):
            continue
        is_same_sentence = (
            mention.sentence == doc.tokens[end - 1].sentence and text.words[end - 2] != "."
        )
        verb = text.words[mention.end + text.tags[mention.end].startswith("RB")]
        if (
            is_same_sentence
            or text.words[end] in lexicon.SPEECH_VERBS
            or (verb in lexicon.SPEECH_VERBS and text.words[end - 2] != ".")
        ):
            return i
    return None


def _find_preceding_speaker(
    turn: Turn, doc: Document, text: Text, profiles: list[Profile], before: range
) -> None:
    """Find the speaker in `Holmes said, "..."`, or else the subject of the sentence before."""
    subjects = [i for i in before if profiles[i].role == "subject" and _can_speak(profiles[i])]
    if not subjects:
        return
    last = [i for i in subjects if doc.mentions[i].sentence == doc.mentions[subjects[-1]].sentence]
    speaking = [i for i in last if text.words[doc.mentions[i].end] in lexicon.SPEECH_VERBS]
    if turn.tag is None and text.words[turn.start - 1] in (",", ":", "--", "said"):
        turn.tag = (speaking[-1:] or last)[0]
    else:
        turn.nearby = last[0]


def _is_continuation(last: Turn, turn: Turn, text: Text) -> bool:
    """Return True if `turn` is the second half of `"Yes," she said, "I do."`."""
    if turn.start == last.end:
        return False
    sentence = text.tokens[last.end].sentence
    if text.tokens[turn.start - 1].sentence != sentence:
        return False
    if text.tokens[turn.start].sentence == text.tokens[last.end - 1].sentence:
        return True
    if any("\n\n" in token.space_after for token in text.tokens[last.end - 1 : turn.start]):
        return False
    is_question = text.words[last.end - 2] == "?" and text.words[turn.start - 1] == "."
    if is_question and "?" not in text.words[turn.start : turn.end]:
        return False
    interrupted = last.tag is not None and text.words[last.end - 2] != "."
    return interrupted and (turn.tag is None or turn.tag == last.tag)


def _assign_parts(speech: Speech, doc: Document, text: Text, profiles: list[Profile]) -> None:
    for i, profile in enumerate(profiles):
        if not speech.quoted[i]:
            speech.part[i] = "narrator" if profile.form == "i" else ""
        elif profile.form in ("i", "you", "we"):
            speech.part[i] = f"quoted {profile.form}"
        else:
            is_addressee = profile.role in ("set off", "vocative") and profile.type in (
                "person",
                "",
            )
            speech.part[i] = (
                "vocative" if is_addressee and profile.form != "indefinite" else "quoted other"
            )
    for t, turn in enumerate(speech.turns):
        if turn.nearby is not None and speech.turn[turn.nearby] < 0:
            speech.turn[turn.nearby] = t
            speech.part[turn.nearby] = (
                "subject before" if turn.tag is None else "subject before tagged"
            )
        if turn.tag is not None:
            speech.turn[turn.tag], speech.part[turn.tag] = t, "speaker"
            for i in range(turn.tag + 1, min(turn.tag + 4, len(profiles))):
                mention = doc.mentions[i]
                near = mention.sentence == doc.mentions[turn.tag].sentence and not speech.quoted[i]
                if (
                    near
                    and text.words[mention.start - 1] in ("to", "at", "told", "asked")
                    and _can_speak(profiles[i])
                ):
                    speech.turn[i], speech.part[i] = t, "listener"
                    break
