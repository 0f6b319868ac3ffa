"""Features of who is speaking. Speakers and listeners swap from one turn to the next."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from idmodels.features.matrix_builder import (
    FeatureMatrixBuilder,
    Labels,
    combine_labels,
    have_different_labels,
    have_same_label,
)
from idmodels.features.text.mention_table import Index, MentionTable

MIN_SCENE_GAP = 60  # words of narration between two turns, after which anyone may be speaking
MAX_TAG_LENGTH = 12  # words of narration that are no more than a "she said"


def add_conversation_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add the features of pairs in which a mention has a part in speech."""
    part = Labels.from_strings(part or "narrated" for part in table.speech.part)
    parts = combine_labels(part[j], part[i])
    builder.add(parts)
    quoted = {
        "both quoted": table.quoted[i] & table.quoted[j],
        "only earlier is quoted": table.quoted[i],
        "only later is quoted": table.quoted[j],
    }
    builder.add(categories, Labels.from_cases(quoted, "neither is quoted"))
    rows = (table.turn[i] >= 0) & (table.turn[j] >= 0)
    if rows.any():
        _add_turn_features(
            table, i[rows], j[rows], parts[rows], categories[rows], builder.select_rows(rows)
        )


def add_address_features(
    table: MentionTable, i: Index, j: Index, categories: Labels, builder: FeatureMatrixBuilder
) -> None:
    """Add the features of "I", "you" and addressees within one turn, or outside any."""
    is_addressee = table.clauses.function.is_in("vocative") | table.role.is_in(
        "set off", "vocative"
    )
    is_addressee &= table.is_name & ~table.clauses.joined.is_in("appositive", "conjunct")
    cases = {"I": table.form.is_in("i"), "you": table.form.is_in("you"), "addressee": is_addressee}
    part = Labels.from_cases(cases, "other")
    is_participant = cases["I"] | cases["you"]
    rows = np.flatnonzero(
        (is_participant[i] | is_participant[j]) & (table.turn[i] == table.turn[j])
    )
    i, j, builder = i[rows], j[rows], builder.select_rows(rows)
    where = Labels.from_cases({"in one turn": table.turn[j] >= 0}, "unquoted")
    builder.add(where, combine_labels(part[j], part[i]), table.length)
    builder.add(
        "I and you, from one speaker",
        where=is_participant[i] & is_participant[j] & have_different_labels(part, i, j),
    )


def _add_turn_features(
    table: MentionTable,
    i: Index,
    j: Index,
    parts: Labels,
    categories: Labels,
    builder: FeatureMatrixBuilder,
) -> None:
    turns, a, b = table.speech.turns, table.turn[i], table.turn[j]
    gaps = np.array([0, *(t.start - s.end for s, t in pairwise(turns))])
    scene, exchange = np.cumsum(gaps > MIN_SCENE_GAP), np.cumsum(gaps > MAX_TAG_LENGTH)
    turn_distance = np.abs(b - a)
    distances = {
        "same turn": turn_distance == 0,
        "another scene": scene[a] != scene[b],
        "1 turn apart": turn_distance == 1,
        "2 turns apart": turn_distance == 2,
        "3 or 5 turns apart": (turn_distance == 3) | (turn_distance == 5),
        "4 or 6 turns apart": (turn_distance == 4) | (turn_distance == 6),
    }
    distance = Labels.from_cases(distances, "many turns apart")
    builder.add(parts, distance)
    builder.add(categories, distance, where=table.quoted[i] & table.quoted[j] & (turn_distance < 3))
    is_contiguous = (exchange[a] == exchange[b]) & (turn_distance > 0) & (turn_distance < 7)
    builder.add(parts, distance, "no narration between", where=is_contiguous)
    speaker_label = _label_speakers(table, scene)
    builder.add(
        parts, "same voice", where=have_same_label(speaker_label, a, b) & (turn_distance > 0)
    )
    builder.add(parts, "other voice", where=have_different_labels(speaker_label, a, b))
    _add_named_speakers(table, i, j, builder)
    gender = Labels.from_strings(
        "" if t.tag is None else table.profiles[t.tag].gender for t in turns
    )
    builder.add(parts, "voices differ in gender", where=have_different_labels(gender, a, b))


def _add_named_speakers(
    table: MentionTable, i: Index, j: Index, builder: FeatureMatrixBuilder
) -> None:
    """In a transcript, "I" is the speaker. Between two speakers, "you" is the other one."""
    speaker = Labels.from_strings(turn.speaker for turn in table.speech.turns)
    a = table.turn[i]
    b = table.turn[j]
    is_self = table.part.is_in("quoted i", "speaker")
    participant = Labels.from_cases(
        {"speaker": is_self, "listener": table.part.is_in("quoted you")}
    )
    is_same, is_other = have_same_label(speaker, a, b), have_different_labels(speaker, a, b)
    cases = {"same voice": is_same, "next voice": is_other & (b - a == 1), "other voice": is_other}
    count = "transcript of two" if len(speaker.names) == 2 else "transcript"
    builder.add(count, combine_labels(participant[j], participant[i]), Labels.from_cases(cases))
    builder.add("different speakers", where=is_other & is_self[i] & is_self[j])
    builder.add(
        "I and you, in one speaker's turns",
        where=is_same & have_different_labels(participant, i, j),
    )


def _label_speakers(table: MentionTable, scene: NDArray[Any]) -> Labels:
    """Return a label for each turn's speaker. An untagged turn has that of two turns before."""
    speaker_labels: list[str] = []
    for t, turn in enumerate(table.speech.turns):
        speaker_label = turn.speaker
        if turn.tag is not None and not speaker_label:
            speaker_label = table.profiles[turn.tag].head
        elif not speaker_label and t >= 2 and scene[t - 2] == scene[t]:
            speaker_label = speaker_labels[t - 2]
        speaker_labels.append(speaker_label)
    return Labels.from_strings(speaker_labels)
