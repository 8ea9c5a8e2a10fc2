"""Label tables, and joining them to a matrix."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from medlvq.io import _limits, align, read_labels, read_matrix

SITES = {"a": "gut", "b": "skin", "c": "gut"}


@pytest.mark.parametrize("column", [None, "site"])
@pytest.mark.parametrize(
    "text",
    [
        "patient,site\na,gut\nb,skin\nc,gut\n",
        "\ufeffid;Site \r\n\r\na;gut;\r\nb;skin;\r\nc;gut;\r\n;;\r\n",
        'id, site\na, "gut"\n b , "skin"\nc, "gut"',
        "Our samples, by site\n\npatient\tsite\na\tgut\nb\tskin\nc\tgut\n",
        "# Notes\n#SampleID\tsite\n#q2:types\tcategorical\na\tgut\n# Late\nb\tskin\nc\tgut\n",
        '"","site"\n"a","gut"\n"b","skin"\n"c","gut"\n',
        '"site"\n"a" "gut"\n"b" "skin"\n"c" "gut"\n',
        '"","sample","site"\n"1","a","gut"\n"2","b","skin"\n"3","c","gut"\n',
        "site,id\ngut,a\nskin,b\ngut,c\n",
        ",id,site\n,a,gut\n,b,skin\n,c,gut\n",
    ],
)
def test_ways_of_saving(write, text, column):
    assert read_labels(write(text), column).to_dict() == SITES


def test_two_columns_need_no_header(write):
    assert read_labels(write("a\tgut\nb\tskin\nc\tgut\n")).to_dict() == SITES


def test_gzip(write):
    path = write(gzip.compress(b"id,site\na,gut\nb,skin\nc,gut\n"), "labels.csv.gz")
    assert read_labels(path).to_dict() == SITES


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet()
    for row in ["Visits"], [], ["patient", "age", "ill"], ["001", 30, 1], [2, 41.5, 0], ["c", 9]:
        sheet.append(row)
    workbook.save(tmp_path / "labels.XLSX")
    assert read_labels(tmp_path / "labels.XLSX", "ill").to_dict() == {
        "001": "1",
        "2": "0",
        "c": None,
    }


def test_ids_and_labels_stay_text(write):
    texts = ["001", "1e5", "NA", "None", "=1+1", "<script>", "$x$"]
    path = write("id,label\n" + "".join(f"{text},{text}\n" for text in texts))
    with (
        pytest.warns(UserWarning, match="'NA' is read as a label"),
        pytest.warns(UserWarning, match="'None' is read as a label"),
    ):
        assert read_labels(path).to_dict() == {text: text for text in texts}


def test_a_lone_column_of_labels_with_spaces(write):
    labels = ["left palm", "right palm"] * 2
    assert list(read_labels(write("\n".join(["site", *labels])))) == labels


@pytest.mark.parametrize(("typed", "read"), [("Gut", "Gut"), ("gut ", "gut"), (" gut", "gut")])
def test_labels_that_differ_by_case_or_spaces(write, typed, read):
    with pytest.warns(UserWarning, match=f"'gut', '{typed}' differ only by case or spaces"):
        assert list(read_labels(write(f"id,site\na,gut\nb,{typed}\n"))) == ["gut", read]


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("id,site,age\na,gut,3\n", None, "--label-column.*'site', 'age'"),
        ("id,site,age\na,gut,3\n", "sex", "no column 'sex'.*'site', 'age'"),
        ("id,site,site\na,gut,skin\n", "site", "2 columns are called 'site'"),
        ("id,site\na,gut\na,skin\n", None, "'a' appears twice, on lines 2 and 3"),
        ("id,site\na,gut\n,skin\n", None, "line 3 has an empty id"),
        ("id,site\na,gut\nb,palm, left\nc,gut\n", None, "line 3 has 3 cells"),
        ('id,site\na,"gut\nb,skin\n', None, "line 2 does not end"),
        ("id,site\n", None, "no rows"),
        ("", None, "no rows"),
    ],
)
def test_errors(write, text, column, cause):
    with pytest.raises(ValueError, match=cause):
        read_labels(write(text), column)


def test_a_file_that_is_no_workbook(write):
    with pytest.raises(ValueError, match="not a whole xlsx"):
        read_labels(write("id,site\n", "labels.xlsx"))


def test_the_size_limit_holds_after_unpacking(write, monkeypatch):
    monkeypatch.setattr(_limits, "MAX_LABEL_BYTES", 100)
    with pytest.raises(ValueError, match="over the limit"):
        read_labels(write(gzip.compress(b"a,gut\n" * 50), "labels.gz"))


def test_align_joins_by_id_in_the_order_of_the_rows(write):
    matrix = read_matrix(write(",c,a,b\na,2,0,1\nb,3,1,0\nc,0,2,3\n"))
    labels = read_labels(write("id,site\nz,\nc,gut\nb,skin\ny,ear\na,eye\n"))
    X, y = align(matrix, labels)
    assert_array_equal(X, [[0, 1, 2], [1, 0, 3], [2, 3, 0]])
    assert list(y) == ["eye", "skin", "gut"]
    assert list(matrix.columns) == ["c", "a", "b"]


@pytest.mark.parametrize("text", ["id,site\nc,gut\nb,skin\na,gut\n", "site\ngut\nskin\ngut\n"])
def test_an_array_is_joined_by_position_and_stays_on_disk(write, tmp_path, text):
    np.save(tmp_path / "matrix.npy", np.eye(3, dtype=np.float32))
    X, y = align(read_matrix(tmp_path / "matrix.npy"), read_labels(write(text)))
    assert list(y) == ["gut", "skin", "gut"]
    np.load(tmp_path / "matrix.npy", mmap_mode="r+")[0, 1] = 7
    assert X[0, 1] == 7
    assert X.dtype == np.float32


@pytest.mark.parametrize(
    ("rows", "columns", "labels", "cause"),
    [
        ("abd", "abd", SITES, "no label for 'd'"),
        ("abc", "abc", {**SITES, "b": None}, "no label for 'b'"),
        ("xyz", "xyz", SITES, "any of the matrix's ids.*'x'.*'a'"),
        ("abc", "abd", SITES, "'c' only among the rows, and 'd' only among the columns"),
        ("aab", "aab", SITES, "repeat the id 'a'"),
        ("abc", "abc", ["gut", "skin", "gut"], "labels have none"),
        (None, None, {"a": "gut"}, "3 rows.*1 labels"),
    ],
)
def test_align_errors(rows, columns, labels, cause):
    matrix = pd.DataFrame(np.eye(3), rows and list(rows), columns and list(columns))
    with pytest.raises(ValueError, match=cause):
        align(matrix, pd.Series(labels))


def test_align_refuses_reordered_columns_when_the_rows_have_no_ids(write):
    matrix = read_matrix(write("b,a,c\n1.5,0,2\n0,1.5,3\n3,2,0\n"))
    with pytest.raises(ValueError, match="ids on one axis only"):
        align(matrix, pd.Series(SITES))
