"""Transcripts and plays typed as plain text, in which a line opens with its speaker's name."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from idmodels.corpus import Token
from idmodels.features.text import lexicon
from idmodels.features.text.syntax import Text

MAX_LABEL_TOKENS, MAX_LABEL_WORDS = 16, 4  # with a time stamp and brackets, and without them
MAX_MEAN_TURN_TOKENS = 500  # in wrapped prose, a few lines open like a label by chance
MIN_SPEAKER_SHARE = 2 / 3  # of the labels, which may also be headings such as "Subject:"
_TIME = re.compile(r"\d+(:\d\d)+")
_NOT_A_WORD = re.compile(  # punctuation, or a part of a time stamp
    r"\W+|_+|\d+([:/.]\d+)+|[AP]M|at|(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun|To|Yester)day"
)


class Line(NamedTuple):
    """A speaker's turn. The tokens from `start` up to `speech_start` are its label."""

    speaker: str
    start: int
    name_start: int  # past any time stamp
    speech_start: int
    end: int


def find_speaker_lines(text: Text) -> list[Line]:
    """Return the turns of a transcript, or none if the text has under two labelled speakers.

    Headings look like labels, so some speaker must have two turns, or a person's name and a colon.
    """
    for measure_label in (_measure_colon_label, _measure_header_label, _measure_capitals_label):
        lines = _find_labelled_lines(text, measure_label)
        speakers = {line.speaker for line in lines}
        people = filter(_is_person, speakers - lexicon.PLACE_CLASSES.keys())
        has_person = measure_label is _measure_colon_label and any(people)
        if has_person or len(speakers) < len(lines):
            return lines
    return []


def _measure_colon_label(opening: Sequence[Token]) -> int:
    """Return the token count of a label such as "Helen:" or "<helen>", or 0."""
    words = [token.text for token in opening]
    terminators = {":", ">"} if "<" in words else {":"}
    return next((k + 1 for k, word in enumerate(words) if word in terminators), 0)


def _measure_header_label(opening: Sequence[Token]) -> int:
    """Return the token count of a line that ends in a time, such as "Mia Chen 10:15 AM", or 0."""
    is_whole_line = "\n" in opening[-1].space_after
    has_time = any(_TIME.fullmatch(token.text) for token in opening[-3:])
    return len(opening) if is_whole_line and has_time else 0


def _measure_capitals_label(opening: Sequence[Token]) -> int:
    """Return the token count of a label such as "HELEN.", "Q." or a line "HELEN", or 0."""
    for k, token in enumerate(opening):
        if token.text != "." and not token.text.isupper():
            break
        if re.fullmatch(r".?\.", token.text) or "\n" in token.space_after:
            return k + 1
    return 0


def _find_labelled_lines(text: Text, measure_label: Callable[[Sequence[Token]], int]) -> list[Line]:
    tokens = text.tokens
    starts = [k for k in range(len(tokens)) if k == 0 or "\n" in tokens[k - 1].space_after]
    labelled = []
    for start, end in pairwise([*starts, len(tokens)]):
        opening = tokens[start : min(end, start + MAX_LABEL_TOKENS)]
        label = [token.text for token in opening[: measure_label(opening)]]
        if indices := _find_name_indices(label):
            speaker = " ".join(lexicon.normalize_word(label[k]) for k in indices)
            labelled.append(Line(speaker, start, start + indices[0], start + len(label), end))
    speakers = {x.speaker for x in labelled if _is_person(x.speaker) or _is_speech(text, x)}
    lines = [line for line in labelled if line.speaker in speakers]
    if len(speakers) < 2 or len(lines) < MIN_SPEAKER_SHARE * len(labelled):
        return []
    if all(map(_is_heading, speakers)):
        return []
    if len(tokens) - lines[0].start > MAX_MEAN_TURN_TOKENS * len(lines):
        return []
    ends = [*(line.start for line in lines[1:]), len(tokens)]
    return [line._replace(end=end) for line, end in zip(lines, ends, strict=True)]


def _find_name_indices(label: list[str]) -> list[int]:
    """Return the indices of a name or a username in `label`: "Helen" in "Helen (laughing):"."""
    depths = accumulate((word == "(") - (word == ")") for word in label)
    indices = [k for k, d in enumerate(depths) if d <= 0 and not _NOT_A_WORD.fullmatch(label[k])]
    words = [label[k] for k in indices]
    is_name = all(not word[0].islower() or word in lexicon.PARTICLES for word in words)
    is_username = len(words) == 1 and _is_person(words[0])
    return indices if (is_name or is_username) and len(words) <= MAX_LABEL_WORDS else []


def _is_speech(text: Text, line: Line) -> bool:
    """Return True if the line asks a question or is in the first person."""
    words = text.words[line.speech_start : line.end]
    return any(word == "?" or lexicon.PRONOUNS.get(word) == "i" for word in words)


def _is_heading(label: str) -> bool:
    """Return True for a date or a section's title, such as "Day 2" or "Update"."""
    name = " ".join(word for word in label.split() if not word.isdigit())
    return name in lexicon.HEADING_WORDS or lexicon.get_noun_class(name) in ("time", "month")


def _is_person(label: str) -> bool:
    """Return True for a name, an initial or a role, as in "Helen", "Q" and "Speaker 2"."""
    return any(
        (word[0].isalpha() and (len(word) == 1 or not lexicon.is_common(word)))
        or word in lexicon.GIVEN_NAMES
        or word in lexicon.HONORIFICS
        or lexicon.CLASS_TYPES.get(lexicon.get_noun_class(word)) == "person"
        for word in label.split()
    )
