import pandas as pd
import pytest

import idmodels as idm
from idmodels.corpus import FormatError

FRAME = pd.DataFrame({"name": ["Ann", "Bo"]})


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", "Same,Left,Right\nyes,0,1\n", "utf-8-sig"),
        ("a.csv", '"left"; "right"; "SAME "\r\n0;1;\r\n0;2;Zoë says no\r\n', "cp1252"),
        ("a.CSV", "Checked by Ann\n\nsame,left,right\n✓,0,1,extra cell\n", "utf-8"),
        ("a.txt", "same\tleft\tright\nno\t0\t1\n", "utf-16"),
        ("a.tsv", "same\tleft\tright\nno\t0\t1\n", "utf-8"),
    ],
)
def test_an_answered_review_is_not_replaced(tmp_path, name, text, encoding):
    path = tmp_path / name
    path.write_bytes(text.encode(encoding))
    with pytest.raises(FormatError, match=f"{name}: the file holds answers"):
        idm.write(FRAME, path)
    with pytest.raises(FormatError, match="holds answers"):
        idm.write(idm.Document.from_table(FRAME), path)
    assert path.read_bytes() == text.encode(encoding)


def test_an_answered_workbook_is_not_replaced(tmp_path):
    idm.write(pd.DataFrame({"Same": [False], "Left": 0, "Right": 1}), tmp_path / "a.xlsx")
    with pytest.raises(FormatError, match="holds answers"):
        idm.write(FRAME, tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    "content", [b"", b"same,left,right\n ,0,1\n", b"name,same\nAnn,yes\n", b'name\n"Zo\xeb\n']
)
def test_a_file_without_answers_is_replaced(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    idm.write(FRAME, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"name\nAnn\nBo\n"
