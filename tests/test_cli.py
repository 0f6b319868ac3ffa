import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sample_tables import PEOPLE, document_of, frame_of
from typer.testing import CliRunner

import idmodels as idm
from idmodels.cli import app, classroom, compiling
from idmodels.corpus import parser
from idmodels.teaching import course

COMMANDS = ["compare", "resolve", "link", "train", "score", "replicate", "lab", "warm"]
MARKUP = "[Mr. Powell|1] spoke. [Powell|1] thanked [Ms. Rice|2]."


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {
        "key.txt": MARKUP,
        "prose.txt": "Ada Byron sold her horse [sic].",
        "other.txt": "[Ann|1] left.",
        "broken.txt": "[Ann|1] saw [Bo|2 leave.",
        "empty.txt": "",
        "binary.csv": "\0\1",
        "damaged.json": '{"format": "idmodels weights", ',
        "newer.json": '{"format": "idmodels weights", "version": 99}',
        "old.conllu": "precious",
    }
    for name, text in texts.items():
        Path(name).write_text(text, encoding="utf-8")
    frame_of(PEOPLE).to_csv("people.csv", index=False)
    frame_of(PEOPLE).assign(who=document_of(PEOPLE).gold.labels).to_csv("known.csv", index=False)


def run_command(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def read_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples(command):
    assert f"Examples:\n    idmodels {command}" in run_command(f"{command} --help")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "idmodels", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert "numpy" not in imports


def test_compare():
    assert all(f"Model {k}" in run_command("compare") for k in (1, 2, 3))
    assert "Ms. Rice" in run_command(
        "compare key.txt --weights shared --method exact --html page.html"
    )
    assert "Ms. Rice" in Path("page.html").read_text(encoding="utf-8")
    assert "Hybrid" in run_command("compare prose.txt --model hybrid --model model3")
    assert "Okonkwo" in run_command("compare people.csv")
    assert "Mr. Powell" in run_command("compare --puzzle powell")


def test_compare_picks_a_document():
    stories = idm.stories()[:3]
    idm.write(stories, "three.jsonl")
    for which in (2, stories[1].name):
        assert run_command(f"compare three.jsonl --document {which}").startswith(stories[1].name)


def test_resolve_prints_entities():
    assert "Mr. Powell | Powell\n" in run_command("resolve key.txt")
    assert "Ada Byron | her\n" in run_command("resolve prose.txt")
    assert "11 rows, 7 entities" in run_command("resolve people.csv")


def test_a_text_past_the_limit_is_refused_before_it_is_parsed(monkeypatch):
    lengths, analyse = [], parser.analyze_tokens
    monkeypatch.setattr(parser, "analyze_tokens", lambda t: lengths.append(len(t)) or analyse(t))
    Path("long.txt").write_text("Ann met Bo in Leeds. " * 5_000, encoding="utf-8")
    result = CliRunner().invoke(app, ["resolve", "long.txt", "--model", "model1"])
    assert "up to 10,000 mentions, and long.txt has about 15,000" in result.stderr
    assert max(lengths) < 7_000  # of 30,000 tokens


def test_entities_are_listed_by_size_and_filtered_by_type():
    text = "In [Paris], [Ms. Rice] met [Mr. Powell]." + " Later [Mr. Powell] spoke." * 9
    Path("long.txt").write_text(text, encoding="utf-8")
    listed = [line.split(maxsplit=1) for line in run_command("resolve long.txt").splitlines()[1:]]
    assert listed == [["2", "Mr. Powell (10)"], ["0", "Paris"], ["1", "Ms. Rice"]]
    run_command("resolve long.txt --type person --output entities.csv")
    table = pd.read_csv("entities.csv")[["entity", "name", "mention_count", "gender"]]
    assert table.to_numpy().tolist() == [
        [2, "Mr. Powell", 10, "male"],
        [1, "Ms. Rice", 1, "female"],
    ]


@pytest.mark.parametrize("model", ["antecedent", "model3", "hybrid", "single-link"])
@pytest.mark.parametrize("text", [MARKUP, "Hello!"])
def test_any_system_writes_a_table_of_entities(model, text):
    Path("text.txt").write_text(text, encoding="utf-8")
    run_command(f"resolve text.txt --model {model} --output entities.xlsx")
    table = pd.read_excel("entities.xlsx")
    assert table["mention_count"].sum() == text.count("[")


@pytest.mark.parametrize("extension", ["txt", "conll", "conllu", "jsonl"])
def test_resolve_writes_what_score_reads(extension):
    assert run_command(f"resolve key.txt --model model2 --output out.{extension}") == ""
    assert json.loads(run_command(f"score key.txt out.{extension} --json"))["conll"]["f1"] == 1


def test_a_table_gains_a_column_and_merged_records():
    run_command("resolve people.csv --output out.csv --merged merged.csv")
    given, written, merged = (
        Path(name).read_text(encoding="utf-8").splitlines()
        for name in ("people.csv", "out.csv", "merged.csv")
    )
    labels = ["entity", *document_of(PEOPLE).gold.labels]
    assert written == [f"{line},{label}" for line, label in zip(given, labels, strict=True)]
    assert merged[0] == written[0] == "id,name,email,phone,city,entity"
    assert merged[4].endswith(",ZOE MULLER,zoe@example.com,0117 496 0444,Bristol,3")


@pytest.mark.parametrize("model", ["model1", "model2", "model3"])
def test_a_merged_entity_of_one_row_is_that_row(model):
    lines = [
        "id,name,country,mentions,note,entity",
        "C1,Maria Okonkwo,NA,17,none,100",
        "C2,Zoë Müller,DE,3,+44 20 7946 0301,200",
    ]
    Path("two.csv").write_bytes("\n".join(lines).encode("cp1252"))
    run_command(f"resolve two.csv --merged merged.csv --encoding cp1252 --model {model}")
    written = Path("merged.csv").read_text(encoding="cp1252").splitlines()
    assert written == [f"{line},{k}" for line, k in zip(lines, ["entity_2", 0, 1], strict=True)]


def test_a_workbook_is_resolved_and_scored():
    idm.write(idm.read("known.csv")[0].source, "known.xlsx")
    run_command("resolve known.xlsx --label who --sheet Sheet1 --output out.xlsx")
    run_command("resolve known.csv --label who --output out.csv")
    assert run_command("score known.xlsx out.xlsx --label who") == run_command(
        "score known.csv out.csv --label who"
    )


def test_score_can_leave_out_singletons():
    Path("part.txt").write_text(MARKUP.replace("[Ms. Rice|2]", "Ms. Rice"), encoding="utf-8")
    for option, recall in [("", 2 / 3), ("--no-singletons", 1)]:
        scores = json.loads(run_command(f"score key.txt part.txt --json {option}"))
        assert scores["bcub"]["recall"] == pytest.approx(recall)


def test_train_resolve_and_score_a_table():
    run_command("train known.csv --label who --output weights.json")
    assert not [name for name in idm.load("weights.json").weights_ if "who" in name]
    run_command("resolve people.csv --model weights.json --output out.csv")
    found = idm.score(document_of(PEOPLE).gold, idm.read("out.csv")[0].gold)
    assert run_command("score known.csv out.csv --label who") == f"{found}\n"
    frame_of(PEOPLE).drop(columns="email").to_csv("fewer.csv")
    result = CliRunner().invoke(app, ["resolve", "fewer.csv", "--model", "weights.json"])
    assert "['email'], which fewer lacks" in result.stderr


@pytest.mark.parametrize("model", idm.models.MODELS)
def test_train_each_model_on_text(model):
    idm.write(idm.stories()[:3], "three.jsonl")
    run_command(f"train three.jsonl key.txt --model {model} --output weights.json")
    assert idm.load("weights.json").key == model
    assert "Ms. Rice" in run_command("resolve key.txt --model weights.json")


def test_replicate():
    line = "replicate --corpus stories --mentions proper --features paper --model model3 --jobs 1"
    assert "Single link" in run_command(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("resolve absent.txt", "absent.txt: cannot be read"),
        ("resolve broken.txt --output old.conllu", "broken.txt, line 1"),
        ("resolve empty.txt --output old.conllu", "empty"),
        ("resolve binary.csv", "binary"),
        ("resolve key.txt --model model4", "neither a weights file nor one of"),
        ("resolve key.txt --model damaged.json --output old.conllu", "damaged"),
        ("resolve key.txt --model newer.json", "newer"),
        ("resolve key.txt --output key.txt", "in use"),
        ("resolve key.txt --output out.docx", "names no format"),
        ("resolve key.txt --output nowhere/out.txt", "no directory"),
        ("resolve key.txt --type animal", "one of person, organization"),
        ("resolve key.txt --type person --model model3", "has no types"),
        ("resolve key.txt --type person --output old.conllu", "--type filters"),
        ("resolve people.csv --type person", "--type filters"),
        ("resolve key.txt --encoding klingon", "no encoding"),
        ("resolve people.csv --sheet People", "only an .xlsx"),
        ("resolve key.txt --label who", "is text"),
        ("resolve key.txt --merged out.txt", "needs a table"),
        ("resolve people.csv --output old.conllu", "only as .csv"),
        ("resolve people.csv --model hybrid", "table"),
        ("resolve people.csv --label who", "no column is called 'who'"),
        ("train people.csv --output weights.json", "--label"),
        ("train prose.txt --output old.conllu", "no entity labels"),
        ("train key.txt --output key.txt", "in use"),
        ("train key.txt --model best --output weights.json", "no model 'best'"),
        ("score key.txt other.txt", "different documents"),
        ("score known.csv key.txt --label who", "different documents"),
        ("score known.csv people.csv --label who", "people.csv"),
        ("compare key.txt --document 2", "no document '2'"),
        ("compare key.txt --html key.txt", "in use"),
        ("compare --method magic", "unknown method"),
        ("replicate --corpus ace", "ace"),
        ("lab key.txt", "is a file"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(line, cause):
    before = read_files()
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (1, "")
    (message,) = result.stderr.splitlines()
    assert cause in message
    assert read_files() == before


@pytest.mark.parametrize(
    "command",
    [
        "resolve people.csv --output",
        "resolve people.csv --merged",
        "resolve people.csv --review",
        "link people.csv known.csv --output",
        "link people.csv known.csv --review",
        "train known.csv --label who --output",
        "compare --html",
    ],
)
def test_no_command_replaces_an_answered_review(command):
    Path("answers.csv").write_text("Same,Left,Right\nyes,0,1\n", encoding="utf-8")
    before = read_files()
    result = CliRunner().invoke(app, [*command.split(), "answers.csv"], catch_exceptions=False)
    assert result.exit_code == 1
    assert result.stderr.startswith("error: answers.csv: the file holds answers")
    assert read_files() == before


def test_a_merged_record_is_one_row_and_conflicts_are_reported():
    lines = [
        "id,name,email,street,town,postcode,amount",
        "C1,Ann Lee,ann@example.org,1 High St,Newcastle,NE1 1AA,10.00",
        "C2,Ann Lee,ann@example.org,22 Longmeadow Road,York,YO1 7HH,25.00",
    ]
    Path("ann.csv").write_text("\n".join(lines), encoding="utf-8")
    result = CliRunner().invoke(app, ["resolve", "ann.csv", "--merged", "merged.csv"])
    _, row = Path("merged.csv").read_text(encoding="utf-8").splitlines()
    assert row.removesuffix(",0") in lines[1:]
    notes = [line for line in result.stderr.splitlines() if "conflicting values" in line]
    assert [line.split("'")[1] for line in notes] == ["id", "street", "town", "postcode", "amount"]
    assert "'York'" in notes[2] and "'Newcastle'" in notes[2]


def test_redirected_output_is_utf8_with_control_characters_escaped():
    Path("odd.csv").write_text("name\n\x1b[2J[bold]王\nŁukasz\n", encoding="utf-8")
    command = [sys.executable, "-m", "idmodels", "resolve", "odd.csv"]
    result = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert r"\x1b[2J[bold]王" in result.stdout.decode("utf-8")
    assert "Łukasz" in result.stdout.decode("utf-8")


def test_lab_copies_keeps_work_and_opens_after_compiling(monkeypatch):
    for name in ("00_first.ipynb", "01_next.ipynb", ".ipynb_checkpoints/00.ipynb"):
        Path("source", name).parent.mkdir(exist_ok=True)
        Path("source", name).write_bytes(b"lesson")
    steps = []
    monkeypatch.setattr(course, "get_course_directory", lambda: Path("source"))
    monkeypatch.setattr(compiling, "compile_all_kernels", lambda: steps.append("compile"))
    monkeypatch.setattr(classroom, "_run_jupyter", lambda command: steps.append(command) or 0)
    assert "copied 2 files" in run_command("lab mine --no-open")
    assert not steps
    Path("mine/00_first.ipynb").write_bytes(b"my work")
    Path("mine/01_next.ipynb").unlink()
    assert "copied 1 file, kept 1" in run_command("lab mine")
    assert [path.read_bytes() for path in sorted(Path("mine").iterdir())] == [b"my work", b"lesson"]
    assert steps[0] == "compile"
    assert steps[1][2:4] == ["jupyterlab", str(Path("mine/00_first.ipynb").resolve())]


def test_warm():
    assert "ready" in run_command("warm")
