import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import idmodels as idm
from idmodels.corpus import FormatError
from idmodels.corpus.tables import merged

BORN = datetime.datetime(1978, 4, 12)


@pytest.fixture
def book(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["Exported", "by the shop"])
        sheet = book.add_worksheet("People")
        zip_code, date = (book.add_format({"num_format": f}) for f in ("00000", "dd/mm/yyyy"))
        sheet.write_row(0, 0, ["name", "zip", "born", "amount", 2024])
        sheet.write_row(1, 0, ["Zoë", "00501", "NA", 0.1 + 0.2, True])
        sheet.write_string(2, 0, "=A1")
        sheet.write(2, 1, 2134, zip_code)
        sheet.write(2, 2, BORN, date)
        sheet.write_formula(2, 3, "=3+4", value=7)
    return tmp_path / "in.xlsx"


def read_cells(path):
    return [[cell.value for cell in row] for row in openpyxl.load_workbook(path).active]


def test_cells_are_read_as_text_from_the_sheet_with_a_table(book):
    with pytest.warns(UserWarning, match="'People', and not 'Read me'"):
        (doc,) = idm.read(book)
    assert list(doc.table) == ["name", "zip", "born", "amount", "2024"]
    assert doc.table.to_numpy().tolist() == [
        ["Zoë", "00501", "NA", "0.3", "True"],
        ["=A1", "02134", "1978-04-12", "7", ""],
    ]
    assert len(idm.read(book, sheet="Read me")[0].mentions) == 1
    with pytest.raises(FormatError, match=r"the sheets are \['Read me', 'People'\]"):
        idm.read(book, sheet="Firms")


@pytest.mark.parametrize("change", [lambda doc: doc, merged])
def test_cells_go_back_as_what_they_were(book, tmp_path, change):
    (doc,) = idm.read(book, sheet="People")
    idm.write(change(doc.with_entities([0, 1])), tmp_path / "out.xlsx")
    assert read_cells(tmp_path / "out.xlsx")[1:] == [
        ["Zoë", "00501", "NA", 0.3, True, 0],
        ["=A1", 2134, BORN, 7, None, 1],
    ]
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["People"]
    assert [sheet["A3"].data_type, sheet["B3"].number_format] == ["s", "00000"]
    assert sheet["C3"].number_format == "dd/mm/yyyy"


def test_text_stays_text(tmp_path):
    cells = ["02134", "1e5", "=SUM(A1)", "{=A1}", "1/2", " a\r\nb\x1b", "TRUE", "http://a.example"]
    idm.write(pd.DataFrame({"cell": cells}), tmp_path / "a.xlsx")
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert {(cell.data_type, cell.hyperlink) for cell in column} == {("s", None)}
    assert idm.read(tmp_path / "a.xlsx")[0].source["cell"].tolist() == cells


def test_a_frames_values_keep_their_kind_unless_a_workbook_would_change_them(tmp_path):
    frame = pd.DataFrame({"n": [1, 2**60], "x": [0.5, None], "on": [BORN, BORN.replace(1850)]})
    idm.write(frame, tmp_path / "a.xlsx")
    assert read_cells(tmp_path / "a.xlsx")[1:] == [[1, 0.5, BORN], [str(2**60), None, "1850-04-12"]]


def replace_in_archive(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old.encode() in content for content in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(old.encode(), new.encode()))


def test_a_formula_with_no_saved_result_is_read_as_its_text(tmp_path):
    frame = pd.DataFrame({"name": ["=Ann", "Bo"], "town": ["York", "Hull"]})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine="openpyxl")
    assert idm.read(tmp_path / "a.xlsx")[0].table["name"].tolist() == ["=Ann", "Bo"]


@pytest.mark.parametrize(
    ("xml", "expected"), [("><f>A2-A2</f><v>0</v>", "0"), (' t="str"><f>A2-A2</f><v></v>', "")]
)
def test_a_saved_result_can_be_zero_or_empty(tmp_path, xml, expected):
    frame = pd.DataFrame({"n": [1, 2], "balance": "=A2-A2"})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    replace_in_archive(tmp_path / "a.xlsx", "><f>A2-A2</f><v>0</v>", xml)
    assert idm.read(tmp_path / "a.xlsx")[0].table["balance"].tolist() == [expected] * 2


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (datetime.datetime(1900, 1, 1), "1900-01-01"),
        (datetime.datetime(1900, 1, 1, 6), "1900-01-01 06:00:00"),
        (datetime.datetime(1900, 3, 1), "1900-03-01"),
        (datetime.timedelta(hours=30), "30:00:00"),
        (datetime.timedelta(minutes=-90), "-1:30:00"),
        (datetime.time(6), "06:00:00"),
    ],
)
def test_dates_and_durations_survive_a_round_trip(tmp_path, value, text):
    idm.write(pd.DataFrame({"name": ["Ann"], "when": [value]}), tmp_path / "a.xlsx")
    (doc,) = idm.read(tmp_path / "a.xlsx")
    idm.write(doc, tmp_path / "b.xlsx")
    assert doc.table["when"].tolist() == [text]
    assert (
        read_cells(tmp_path / "a.xlsx")[1] == read_cells(tmp_path / "b.xlsx")[1] == ["Ann", value]
    )


def test_a_time_zone_is_preserved_as_text(tmp_path):
    idm.write(pd.DataFrame({"at": [pd.Timestamp("2024-01-05 09:00+02:00")]}), tmp_path / "a.xlsx")
    assert read_cells(tmp_path / "a.xlsx")[1] == ["2024-01-05 09:00:00+02:00"]


def test_title_rows_keep_their_position(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Customers"], [], ["name", "town"], ["Ann", "York"], ["Bo", "Hull"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(UserWarning, match="title 'Customers'"):
        (doc,) = idm.read(tmp_path / "a.xlsx")
    idm.write(doc.with_entities([0, 1]), tmp_path / "b.xlsx")
    expected = [["Customers", None, None], [None] * 3, ["name", "town", "entity"]]
    assert read_cells(tmp_path / "b.xlsx")[:3] == expected
    assert openpyxl.load_workbook(tmp_path / "b.xlsx").active.freeze_panes == "A4"


@pytest.mark.parametrize(
    ("name", "expected"), [("x" * 40, "x" * 31), ("😀" * 16, "😀" * 15), ("'Q1/Q2'", "Q1_Q2")]
)
def test_an_invalid_sheet_name_is_made_valid(book, tmp_path, name, expected):
    replace_in_archive(book, 'name="People"', f'name="{name}"')
    idm.write(idm.read(book, sheet=name), tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames == [expected]


def test_a_strict_workbook_is_identified_and_not_replaced(book):
    for part in ("spreadsheetml/{}main", "officeDocument/{}relationships"):
        transitional = "schemas.openxmlformats.org/" + part.format("2006/")
        replace_in_archive(book, transitional, "purl.oclc.org/ooxml/" + part.format(""))
    with pytest.raises(FormatError, match=r"Strict Open XML.*save it as Excel Workbook"):
        idm.read(book)
    with pytest.raises(FormatError, match=r"Strict Open XML.*Write to another file"):
        idm.write(pd.DataFrame({"a": [1]}), book)


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_workbook_with_a_hidden_sheet_is_not_replaced(book, state):
    replace_in_archive(book, 'name="People"', f'name="People" state="{state}"')
    before = book.read_bytes()
    with pytest.raises(FormatError, match=r"other sheets would be lost.*People"):
        idm.write(pd.DataFrame({"a": [1]}), book)
    assert book.read_bytes() == before


def test_nothing_is_cut_or_overwritten_in_silence(book, tmp_path):
    before = book.read_bytes()
    with pytest.raises(FormatError, match="other sheets would be lost"):
        idm.write(idm.read(book, sheet="People"), book)
    with pytest.raises(FormatError, match="row 2 does not fit"):
        idm.write(pd.DataFrame({"a": ["x" * 40_000]}), tmp_path / "long.xlsx")
    assert book.read_bytes() == before and list(tmp_path.iterdir()) == [book]
