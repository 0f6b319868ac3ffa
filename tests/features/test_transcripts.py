import pytest

import idmodels as idm
from idmodels.features.text.syntax import Text
from idmodels.features.text.transcripts import find_speaker_lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Interviewer: When was that?\r\nDr. Sato: In May.", ["interviewer", "dr sato"]),
        ("[10:02] Ivo: Hello.\nMore.\n[10:03] Tess: Hello.", ["ivo", "tess"]),
        ("Speaker 1: Yes.\nSpeaker 2: No.", ["speaker 1", "speaker 2"]),
        ("ana: late again\njoe_92: me too", ["ana", "joe_92"]),
        ("Helen (laughing): No.\nMarcus (he/him): Yes.", ["helen", "marcus"]),
        (
            "Mia Chen  10:15 AM\nIt broke.\nLeo Park  10:16 AM\nOK.\nMia Chen  10:17 AM\nThanks.",
            ["mia chen", "leo park", "mia chen"],
        ),
        (
            "Speaker 1 0:03\nYes.\n\nSpeaker 2 1:00:09\nNo.\n\nSpeaker 1 1:00:12\nYes.",
            ["speaker 1", "speaker 2", "speaker 1"],
        ),
        (
            "Mia — Today at 10:15 AM\nHi.\nLeo Monday 10:16\nOK.\nMia Yesterday at 9:17 PM\nBye.",
            ["mia", "leo", "mia"],
        ),
        ("<ana> late again\n[10:15] <joe_92> me too", ["ana", "joe_92"]),
        ("April: I sent it.\nTom: I lost it.", ["april", "tom"]),
        ("Red: Am I late?\nBlue: I am.\nRed: Why?", ["red", "blue", "red"]),
        ("Monday 09:00\nI met Bo.\nTuesday 10:00\nI wrote.\nMonday 14:00\nI left.", []),
        ("Monday: I met Bo.\nTuesday: I wrote.", []),
        ("February: I met Bo.\nMarch: I wrote.\nApril: I left.", []),
        ("Morning: I ran.\nEvening: I read.\nMorning: I slept.", []),
        ("Paris: I saw the Louvre.\nRome: I saw the Forum.", []),
        ("Peru: I object.\nBrazil: I agree.\nPeru: I abstain.", ["peru", "brazil", "peru"]),
        ("Update: I fixed it.\nPS: I was wrong.\nUpdate: I gave up.", []),
        ("1: I am late.\n2: So am I.\n1: I know.", ["1", "2", "1"]),
        ("Step 1: I opened it.\nStep 2: I read it.", []),
        ("Problem: I cannot log in.\nAttempts: I reset my password.", []),
        ("Oslo 08:15\nI boarded.\nBergen 15:05\nI got off.", []),
        ("John 3:16\nI learned this.\nMark 4:39\nI read this.", []),
        ("Lunch 12:30\nin the hall\nTalks 14:00\nupstairs", []),
        ("Ann left at 10:15\nand slept.\nBob left at 11:00\nand ate.", []),
        ("This is what he\nsaid: I quit. And she\nreplied: I know.", []),
        pytest.param(
            "They came to\nLongbourn: it rained. They saw\nWickham: he bowed. "
            + "It was late. " * 300,
            [],
            id="wrapped prose",
        ),
        ("Q. Where?\nA. At home.\nQ. When?", ["q", "a", "q"]),
        ("MR. COLE. Go.\nNORA. No.\nMR. COLE. Go!", ["mr cole", "nora", "mr cole"]),
        ("NORA\nGo.\n\nIVO\nNo.\n\nNORA\nGo!", ["nora", "ivo", "nora"]),
        ("CHAPTER I\nI was born.\n\nCHAPTER II\nI grew.", []),
        ("From: Ann\nTo: Bo\nDate: Monday\nSubject: I quit\n\nI am leaving.", []),
        ("Note: you must sign.\nWarning: it is hot.", []),
        ("Helen: I sent it.", []),
    ],
)
def test_only_a_transcript_has_speaker_lines(text, expected):
    lines = find_speaker_lines(Text(idm.Document.from_text(text)))
    assert [line.speaker for line in lines] == expected
