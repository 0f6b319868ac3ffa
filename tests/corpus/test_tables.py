import csv
import io

import pandas as pd
import pytest
from hypothesis import given, strategies as st

import idmodels as idm
from idmodels.corpus import FormatError, delimited
from idmodels.corpus.layout import Row
from idmodels.corpus.tables import merged
from idmodels.partition import list_labels

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CLEAN = 'name,zip,town\nZoë Müller,02134,NA\n"Lee, Ann",00501,Leeds\n王小明,10001,York\n'
FIELDS = [
    ["Zoë Müller", "02134", "NA"],
    ["Lee, Ann", "00501", "Leeds"],
    ["王小明", "10001", "York"],
]


def save_text(directory, text, name="in.csv"):
    (directory / name).write_bytes(text.encode())
    return directory / name


def rewrite_table(directory, text, labels, name="out.csv", label=None):
    (doc,) = idm.read(save_text(directory, text), label)
    idm.write(doc.with_entities(labels), directory / name)
    return (directory / name).read_bytes().decode()


def format_rows(separator):
    return "".join(separator.join(row) + "\n" for row in [["name", "zip", "town"], *FIELDS])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "\n" + CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("Leeds", "Leeds,,"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("ë ", "e\u0308\xa0"),
        CLEAN.replace('"Lee, Ann"', ' "Lee, Ann" '),
        *map(format_rows, [";", "|", "\t", " ; "]),
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, text):
    (doc,) = idm.read(save_text(tmp_path, text))
    assert list(doc.table) == ["name", "zip", "town"]
    assert doc.table.to_numpy().tolist() == FIELDS


@pytest.mark.parametrize("title", ["Customers\n", "Customers,,\n,,\n", "Customers, 2024\n\n"])
def test_a_title_is_reported_and_written_back(tmp_path, title):
    with pytest.warns(UserWarning, match="title 'Customers"):
        (doc,) = idm.read(save_text(tmp_path, title + CLEAN))
    assert doc.table.to_numpy().tolist() == FIELDS
    doc = doc.with_entities([0, 1, 2])
    for written in (doc, merged(doc)):
        for name in ("out.csv", "out.tsv", "out.xlsx"):
            idm.write(written, tmp_path / name)
            with pytest.warns(UserWarning, match="title 'Customers"):
                assert idm.read(tmp_path / name)[0].table.to_numpy().tolist() == FIELDS
        text = (tmp_path / "out.csv").read_text(encoding="utf-8")
        assert text.startswith(title + "name,zip,town,entity\n")


def test_one_column_keeps_its_commas(tmp_path):
    (doc,) = idm.read(save_text(tmp_path, "firm\nAcme, Inc.\nAcme\nBolt\n"))
    assert doc.table["firm"].tolist() == ["Acme, Inc.", "Acme", "Bolt"]


def test_unnamed_and_repeated_columns_and_short_rows(tmp_path):
    text = ",a,a\n0,x,y\n1,z\n"
    assert list(idm.read(save_text(tmp_path, text))[0].table) == ["column 1", "a", "a (3)"]
    assert rewrite_table(tmp_path, text, [0, 1]) == ",a,a,entity\n0,x,y,0\n1,z,,1\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a\0b", "binary"),
        ("name,town\n", "at least one row"),
        ('{"name": "Ann"}\n{"name": "Bo"}\n', "not a table"),
        ('name,town\nAnn,York\n"Bo,Leeds\nCy,Hull\n', "line 3: the double quote"),
        ("name,town\nAnn,York\nEk, Bo,Leeds\nCy,Hull\n", "line 3: this row has 3 cells"),
        ('name,town\nAnn,York\n"Bo,Leeds\nCy,5"\nDi,Hull', "line 3: a stray double quote"),
        ("name,town\nAnn,York,a,b\nBo,Hull,c,d\nCy,Ely,e,f", "line 2: this row has 4 cells"),
        ("name\nLee, Ann\nEk, Bo\n", "'name' is a title or the name of the only column"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, cause):
    with pytest.raises(FormatError, match=f"in.csv.*{cause}"):
        idm.read(save_text(tmp_path, text))


def test_rows_come_back_unchanged_in_their_own_style(tmp_path):
    text = "\ufeffname;zip\r\n Ann ;007\r\nNA;\r\n"
    expected = "\ufeffname;zip;entity\r\n Ann ;007;0\r\nNA;;0\r\n"
    assert rewrite_table(tmp_path, text, [5, 5]) == expected
    assert rewrite_table(tmp_path, text, [5, 5], "out.tsv") == expected.replace(";", "\t")


FORMULAS = [
    "=A1", "=total", "=SUM (1)", " -3+A1", "+$B$2", "-2*(A1)", "+SUM(1,2)", "-SUM (1)", "@SUM(1)",
    '=HYPERLINK("http://example.com")', "+cmd|' /C calc'!A0", "-Sheet2!B", "\t=A:A", "=1:1",
    "+Sales[Net]", "-R1C1", "+'file:///a.ods'#$S.total", "＝SUM(1)", "-1+\nSUM(1)",
    "=1+1", "=", "==>", " =2", "＝1",
]  # fmt: skip
NOT_FORMULAS = [
    "+44 20 7946 0301", "+44 (0)20 7946 0301", "+1 (555) 010-0199 x123", "+1 555 010 0199 (x12)",
    "+1-800-FLOWERS", "+1 555 010 0199 (home)", "-$5.00", "-€1.200,50", "-5 USD", "-R5.00", "-1e5",
    "-12%", "@amara_d", "@bob99", "@amara (work)", "-", "--", "- call back", "a=SUM(1)",
]  # fmt: skip


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_only_formulas_are_escaped_once_and_counted(tmp_path, name):
    frame = pd.DataFrame({"=head": FORMULAS + NOT_FORMULAS, "n": "x"})
    with pytest.warns(UserWarning, match=f"apostrophe before {len(FORMULAS) + 1} cells"):
        idm.write(frame, tmp_path / name)
    with open(tmp_path / name, encoding="utf-8", newline="") as file:
        cells = [row[0] for row in csv.reader(file, delimiter="\t" if "tsv" in name else ",")]
    assert cells == ["'=head", *("'" + cell for cell in FORMULAS), *NOT_FORMULAS]
    (doc,) = idm.read(tmp_path / name)
    assert doc.table["=head"].tolist() == [cell.strip() for cell in frame["=head"]]
    idm.write(doc, tmp_path / f"again_{name}")
    assert (tmp_path / f"again_{name}").read_bytes() == (tmp_path / name).read_bytes()


def test_a_users_entity_column_is_kept_and_ours_is_read_back(tmp_path):
    text = "entity,town\nAcme,York\nACME,York\n"
    assert (
        rewrite_table(tmp_path, text, [0, 0]) == "entity,town,entity_2\nAcme,York,0\nACME,York,0\n"
    )
    (doc,) = idm.read(tmp_path / "out.csv")
    assert (list(doc.table), doc.gold) == (["entity", "town"], idm.Partition([0, 0]))


def test_the_label_is_no_field_but_is_written_back(tmp_path):
    text = "name,Who\nAnn,a\nAnne, a\nBo,\nCy,\n"
    (doc,) = idm.read(save_text(tmp_path, text), "who")
    assert (list(doc.table), list_labels(doc.gold)) == (["name"], [0, 0, None, None])
    idm.write(doc.select([1, 3]), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b"name,Who,entity\nAnne, a,0\nCy,,\n"
    with pytest.raises(ValueError, match="no column is called 'id'"):
        idm.read(tmp_path / "in.csv", "id")


def test_a_frame_is_left_alone():
    frame = pd.DataFrame({"name": [" Ann", None], 7: [1.5, 2], "who": [1, 1]}, index=["x", "x"])
    before = frame.copy()
    doc = idm.Document.from_table(frame, "who")
    assert [m.fields for m in doc.mentions] == [{"name": "Ann", "7": 1.5}, {"name": None, "7": 2}]
    pd.testing.assert_frame_equal(frame, before)


CELLS = st.text(st.sampled_from("ab0é ,;|\t\"'\n\r"), max_size=6)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_cells_survive_a_round_trip_and_the_csv_module_agrees(pairs, separator):
    rows = [["id", "x", "y"], *([str(k), *pair] for k, pair in enumerate(pairs))]
    text = delimited.render_rows([(Row(0, row), []) for row in rows], separator, "\n")
    assert list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)) == rows
    found, used = delimited.parse_table(text, separator)
    assert ([row.cells for row in [found.header, *found.rows]], used) == (rows, separator)


@pytest.mark.parametrize(
    "header", ["name,town,,", "name,,,", "Kunde,Ort,,", ",name,,", "name,,,town", "#,name,,"]
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("last", ["ab", "12"])
def test_a_header_with_unnamed_columns_is_no_title(tmp_path, header, gap, last):
    rows = [["Ann", "York", "vip", last[0]], ["Bo", "Hull", "new", last[1]], [*"wxy", last[1]]]
    text = gap.join([header, *map(",".join, rows)])
    assert idm.read(save_text(tmp_path, text))[0].table.to_numpy().tolist() == rows


@pytest.mark.parametrize(
    "above",
    [
        "sep=,\n",
        "# Exported: 2024-01-05\n# Source: shop\n",
        "Person,Address,\n",
        "Exported by,Ann,\nDate,2024-01-05,\n,,\n",
        "Name,,\n",
    ],
)
def test_other_rows_above_the_header(tmp_path, above):
    with pytest.warns(UserWarning, match="above the header 'name, zip, town'"):
        assert idm.read(save_text(tmp_path, above + CLEAN))[0].table.to_numpy().tolist() == FIELDS


def test_a_missing_header_is_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="'Zoë Müller, 02134, NA' is taken for the names"):
        idm.read(save_text(tmp_path, CLEAN.partition("\n")[2]))
    assert len(idm.read(save_text(tmp_path, "firm,2023,2024\nAcme,5,6\nBolt,7,8"))[0].mentions) == 2


@pytest.mark.parametrize(
    "rows",
    [
        [['"Bo', "Leeds"], ["Cy", '5"'], ["Di", "Hull"]],
        [["Ann", '"York'], ["Bo", 'Leeds"']],
        [['"Bo', "Leeds"], ['Cy"', "Hull"]],
        [['"Bo', '5"'], ['"Big" Jim', "Hull"]],
        [['"Bo', "Leeds"], ["Cy", ""], ["Di", '"Hull"']],
    ],
)
def test_a_quote_in_a_tsv_file_swallows_nothing(tmp_path, rows):
    lines = ["\t".join(row).strip() for row in [["name", "town"], *rows]]
    (doc,) = idm.read(save_text(tmp_path, "\n".join(lines), "in.tsv"))
    assert doc.table.to_numpy().tolist() == rows
    idm.write(doc.with_entities([0] * len(rows)), tmp_path / "out.tsv")
    written = (tmp_path / "out.tsv").read_text(encoding="utf-8").splitlines()
    assert written[1:] == ["\t".join([*row, "0"]) for row in rows]


def test_a_spreadsheets_tsv_keeps_its_quoted_cells(tmp_path):
    text = 'name\ttown\n"Lee, ""Ann"""\t"1 High St\nYork"\nBo\tHull\n'
    (doc,) = idm.read(save_text(tmp_path, text, "in.tsv"))
    assert doc.table.to_numpy().tolist() == [['Lee, "Ann"', "1 High St\nYork"], ["Bo", "Hull"]]


def test_quotes_come_back_as_they_were_typed(tmp_path):
    text = '"name","size"\n"Ann",5" disk\n"Big" Jim, "7"\n'
    assert rewrite_table(tmp_path, text, None) == text


SALES = ["name,town,amount", "Ann,York,10.50", "Bo,Hull,20", "Cy,York,$1000"]


@pytest.mark.parametrize(
    ("at", "row", "what"),
    [
        (4, "Total,,1030.50", "a total"),
        (4, "GRAND TOTAL:,,999", "a total"),
        (4, ',Summe,"1.030,50"', "a total"),
        (4, ",,1030.5", "a total"),
        (4, "Total,3,1030.5", "a total"),
        (4, "Total (3 customers),,1030.5", "a total"),
        (3, "North Total,,30.5", "a total"),
        (2, "Subtotal,,10.5", "a total"),
        (1, ",,(USD)", "a row of units"),
        (3, "name,town,amount", "the header again"),
        (4, "Source: the till,,", "a note"),
        (4, "Printed 2024-01-05,,", "a note"),
        (4, "(3 rows),,", "a note"),
    ],
)
def test_a_row_that_is_no_record_is_named_and_written_back(tmp_path, at, row, what):
    text = "\n".join([*SALES[:at], row, *SALES[at:]])
    with pytest.warns(UserWarning, match=f"line {at + 1} is {what}, not a record"):
        written = rewrite_table(tmp_path, text, [0, 1, 0]).splitlines()
        (again,) = idm.read(tmp_path / "out.csv")
    assert written.pop(at) == row + ("," if what != "the header again" else ",entity")
    assert written == [f"{line},{k}" for line, k in zip(SALES, ["entity", 0, 1, 0], strict=True)]
    assert again.gold == idm.Partition([0, 1, 0])


@pytest.mark.parametrize(
    "name",
    ["Printed Circuits Ltd", "Generated Power 2000", "Exported Teas", "4 Records", "# 1 Plumbing"],
)
def test_a_last_row_with_only_a_name_is_a_record(tmp_path, name):
    (doc,) = idm.read(save_text(tmp_path, f"firm,town\nAcme,York\nBolt,Hull\n{name},\n"))
    assert merged(doc.with_entities([0, 1, 2])).table.firm.tolist() == ["Acme", "Bolt", name]


@pytest.mark.parametrize("row", ["Total,Paris,55", "Total Fitness,,55", ",,55", "Di,,1030.5"])
def test_a_firm_may_be_called_total(tmp_path, row, recwarn):
    assert len(idm.read(save_text(tmp_path, "\n".join([*SALES, row])))[0].mentions) == 4
    assert len(recwarn) == row.startswith("Total,")


@pytest.mark.parametrize(
    "text", [*map(format_rows, "\t;|"), CLEAN, "name\tnote\nAnn\tCall her.\nBo\tHe left.\n"]
)
def test_a_table_saved_as_txt(tmp_path, text):
    (doc,) = idm.read(save_text(tmp_path, text, "in.txt"))
    assert next(iter(doc.table)) == "name" and len(doc.mentions) == text.count("\n") - 1
    idm.write(doc, tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_bytes() == text.encode()


@pytest.mark.parametrize(
    "text",
    [
        "\tAnn left early\n\tShe was tired\n",
        "Notes\tMay\nAnn\t\tcame late\nShe\t\t\tleft\nand so\nBo\t\t\t\tstayed\n",
        "ANN:\tHello\nBO:\tHi\n",
        "Ann\tI saw him there.\nBo\tSo did I.\n",
        "1.\tAnn came\n2.\tShe left\n",
        "Ann came, she saw\nBo came, he left\n",
        "Ann paid 1,000 for it.\nBo paid 2,000.\n",
        "[Ann|1]\t[her|1]\n[Bo|2]\t[him|2]\n",
        "[Ann|1] left\n[she|1] ran\n",
    ],
)
def test_prose_with_tabs_or_commas_is_no_table(tmp_path, text):
    assert idm.read(save_text(tmp_path, text, "in.txt"))[0].table is None


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.csv", "cp1252"), ("a.txt", "utf-16"), ("a.tsv", "mac_roman")]
)
def test_another_encoding_is_named_and_kept(tmp_path, name, encoding):
    text = "name\ttown\r\nZoë\tKöln\r\n"
    (tmp_path / name).write_bytes(text.encode(encoding))
    with pytest.raises(FormatError, match=r"--encoding or encoding=, such as cp1252.*utf-16"):
        idm.read(tmp_path / name)
    with pytest.raises(FormatError, match="no encoding 'klingon'"):
        idm.read(tmp_path / name, encoding="klingon")
    (doc,) = idm.read(tmp_path / name, encoding=encoding)
    assert doc.mentions[0].fields == {"name": "Zoë", "town": "Köln"}
    for asked in (None, "utf-8"):
        idm.write(doc, tmp_path / f"b{name}", asked)
        assert (tmp_path / f"b{name}").read_bytes() == text.encode(asked or encoding)
    with pytest.raises(FormatError, match="ascii has no 'ë'"):
        idm.write(doc, tmp_path / "c.csv", "ascii")


def test_merged_rows_keep_every_column_and_invent_nothing(tmp_path):
    text = "id;name;note;note;entity\nC9;A. Lee;N/A; x ;7\nC10;Ann Lee;vip;;8\nC11; Bo;none;NA;9\n"
    doc = idm.read(save_text(tmp_path, text))[0].with_entities([0, 0, 1])
    idm.write(merged(doc), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines() == [
        "id;name;note;note;entity;entity_2",
        "C10;Ann Lee;vip; x ;8;0",
        "C11; Bo;none;NA;9;1",
    ]
    preferred = pd.DataFrame({"name": ["A. Lee", "Cy"], "note": ["", ""]})
    assert merged(doc, preferred).source.iloc[:, :3].to_numpy().tolist() == [
        ["C9", "A. Lee", "N/A"],
        ["C11", " Bo", "none"],
    ]


@given(st.lists(st.tuples(*[st.sampled_from(["", "a", "bb", "NA"])] * 3), min_size=1, max_size=5))
def test_a_merged_row_is_one_input_row_and_its_conflicts_list_every_other_value(rows):
    frame = pd.DataFrame(rows, columns=["x", "y", "z"])
    result = merged(idm.Document.from_table(frame).with_entities([0] * len(rows)))
    (merged_row,) = result.source.to_numpy().tolist()
    assert any(all(a in ("", b) for a, b in zip(row, merged_row, strict=True)) for row in rows)
    for column, kept in zip(frame, merged_row, strict=True):
        omitted = result.conflicts.omitted[result.conflicts.column == column]
        assert sorted([kept, *omitted]) == (sorted(set(frame[column]) - {""}) or [""])
