"""Files that other programs write, and the mistakes that they invite."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import medlvq
from medlvq.io import _limits, read_labels, read_matrix

IDENTITY = np.array([[100, 97.5, 81.25], [97.5, 100, 80], [81.25, 80, 100]])
NAMES = ["p", "q", "r"]
CELLS = [(a, b, IDENTITY[i, j]) for i, a in enumerate(NAMES) for j, b in enumerate(NAMES)]


def blast(a, b, value):
    return f"{a}\t{b}\t{value:.3f}\t450\t3\t0\t1\t450\t1\t450\t1e-80\t812\n"


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{a}\t{b}\t{value:.3f}\t450\n" for a, b, value in CELLS),
        "".join(blast(*cell) for cell in CELLS) + blast("r", "p", 55),
        "".join(
            "# BLASTP 2.16.0+\n# 3 hits found\n" * (cell[1] == "p") + blast(*cell) for cell in CELLS
        ),
        "#\n#  Percent Identity  Matrix - created by Clustal2.1\n#\n\n"
        + "".join(f"  {i + 1}: {NAMES[i]}  {'  '.join(map(str, IDENTITY[i]))}\n" for i in range(3)),
    ],
    ids=["four columns", "two alignments", "comments", "clustal"],
)
def test_alignment_tools(text):
    Path("file").write_text(text)
    pd.testing.assert_frame_equal(read_matrix("file"), pd.DataFrame(IDENTITY, NAMES, NAMES))


def test_containers(matrix):
    with zipfile.ZipFile("d.qza", "w") as archive:
        archive.writestr("1f/data/distance-matrix.tsv", matrix.to_csv(sep="\t"))
        archive.writestr("1f/provenance/action/metadata.tsv", "id")
    pd.testing.assert_frame_equal(read_matrix("d.qza"), matrix)
    with Path("compared").open("wb") as stream:
        np.save(stream, IDENTITY)
    np.testing.assert_array_equal(read_matrix("compared"), IDENTITY)
    Path("d.meg").write_text("#MEGA\n!Title x;\n#p\n#q\n0.1\n")
    with pytest.raises(ValueError, match="from MEGA as CSV"):
        read_matrix("d.meg")


@pytest.mark.parametrize("layout", ["triangle", "pairs"])
def test_similarities_without_a_diagonal(command, matrix, layout):
    S, ids = 99 - matrix, matrix.index
    if layout == "triangle":
        rows = ("\t".join([ids[i], *map("{:.4f}".format, S.iloc[i, :i])]) for i in range(30))
        Path("s.txt").write_text("30\n" + "\n".join(rows))
    else:
        S.where(np.tri(30, k=-1, dtype=bool)).stack().dropna().to_csv("s.txt", header=False)
    assert "pass --similarity" in command("fit s.txt y.csv -o m.json").err
    result = command("evaluate s.txt y.csv --similarity --model maxent --positive ill")
    assert (result.err, result.out.splitlines()[1].split()[1]) == ("", "1.000")
    table = read_matrix("s.txt")
    model = medlvq.KNeighbors(1, metric="precomputed_similarity").fit(table, read_labels("y.csv"))
    assert model.score(table, read_labels("y.csv")) == 1


def test_a_header_that_r_renamed_is_matched(command, matrix, samples):
    ids = [f"{i}-a b" for i in range(30)]
    matrix.set_axis(ids).set_axis([f"X{i}.a.b" for i in range(30)], axis=1).iloc[:, ::-1].to_csv(
        "d.csv"
    )
    samples["kind"].set_axis(ids).to_csv("y.csv")
    assert "class sizes:   ill (12), well (18)" in command("fit d.csv y.csv -o m.json").out
    labels = [line.split(",")[1] for line in command("predict m.json d.csv").out.splitlines()[1:]]
    assert labels == list(samples["kind"])


def test_labels_that_qiime_declares_missing_and_those_that_only_look_so():
    rows = "a\tgut\tRome, IT\nb\tnot provided\tOslo, NO\n"
    Path("y.tsv").write_text(f"# by A, B\nid\tsite\tcity\n#q2:missing\tINSDC:missing\n{rows}")
    assert read_labels("y.tsv", "site").to_dict() == {"a": "gut", "b": None}
    Path("y.tsv").write_text(f"id\tsite\tcity\n{rows}")
    with pytest.warns(UserWarning, match="'not provided' is read as a label"):
        read_labels("y.tsv", "site")


def test_a_hidden_sheet_is_passed_over_and_whole_floats_are_shown_as_a_sheet_shows_them():
    book = openpyxl.Workbook()
    for sheet, label in (book.active, "old"), (book.create_sheet(), "new"):
        for row in ["id", "kind"], [7, label], [8, "other"]:
            sheet.append(row)
    book.worksheets[0].sheet_state, book.active = "hidden", 1
    book.save("first.xlsx")
    with zipfile.ZipFile("first.xlsx") as source, zipfile.ZipFile("y.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<v>7</v>", b"<v>7.0</v>"))
    assert read_labels("y.xlsx").to_dict() == {"7": "new", "8": "other"}


def test_limits_are_met_before_the_file_is_split(monkeypatch):
    monkeypatch.setattr(_limits, "MAX_ROWS", 10)
    Path("y.csv.gz").write_bytes(gzip.compress(b"id,kind\n" + b"a,b\n" * 20) + b"damaged")
    Path("d.csv").write_text(("1," * 200_000 + "\n") * 7 + "\0")
    for read, path in (read_labels, "y.csv.gz"), (read_matrix, "d.csv"):
        with pytest.raises(ValueError, match="limit"):
            read(path)


def test_control_characters_are_shown_as_text(command, samples):
    samples["kind"].replace("ill", "\x1b[31mill").to_csv("y.csv")
    for line in "fit d.csv y.csv -o m.json", "evaluate d.csv y.csv --model knn":
        result = command(line)
        assert "\\x1b[31mill" in result.out
        assert "\x1b" not in result.out + result.err
