"""Every layout, and every ordinary way of saving it, gives the same matrix."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from medlvq.io import read_matrix

VALUES = [[0, 1.5, 2, 3], [1.5, 0, 4, 5], [2, 4, 0, 6.25], [3, 5, 6.25, 0]]

# A slash ends a line.
NAMED = {
    "table": ",a,b,c,d/a,0,1.5,2,3/b,1.5,0,4,5/c,2,4,0,6.25/d,3,5,6.25,0",
    "corner": "samples,a,b,c,d/a,0,1.5,2,3/b,1.5,0,4,5/c,2,4,0,6.25/d,3,5,6.25,0",
    "mash table": "#query,a,b,c,d/a,0,1.5,2,3/b,1.5,0,4,5/c,2,4,0,6.25/d,3,5,6.25,0",
    "short header": "a,b,c,d/a,0,1.5,2,3/b,1.5,0,4,5/c,2,4,0,6.25/d,3,5,6.25,0",
    "no row ids": "a,b,c,d/0,1.5,2,3/1.5,0,4,5/2,4,0,6.25/3,5,6.25,0",
    "no header": "a,0,1.5,2,3/b,1.5,0,4,5/c,2,4,0,6.25/d,3,5,6.25,0",
    "dashed diagonal": ",a,b,c,d/a,-,1.5,2,3/b,1.5,-,4,5/c,2,4,-,6.25/d,3,5,6.25,-",
    "lower": ",a,b,c,d/a,0/b,1.5,0/c,2,4,0/d,3,5,6.25,0",
    "lower, no diagonal": ",a,b,c,d/a/b,1.5/c,2,4/d,3,5,6.25",
    "lower, no header": "a,0/b,1.5,0/c,2,4,0/d,3,5,6.25,0",
    "lower, no header or diagonal": "a/b,1.5/c,2,4/d,3,5,6.25",
    "lower, as R prints it": ",a,b,c/b,1.5/c,2,4/d,3,5,6.25",
    "lower, NA": ",a,b,c,d/a,NA,NA,NA,NA/b,1.5,NA,NA,NA/c,2,4,NA,NA/d,3,5,6.25,NA",
    "upper": ",a,b,c,d/a,0,1.5,2,3/b,0,4,5/c,0,6.25/d,0",
    "upper, no diagonal": ",a,b,c,d/a,1.5,2,3/b,4,5/c,6.25/d",
    "upper, NA": ",a,b,c,d/a,NA,1.5,2,3/b,NA,NA,4,5/c,NA,NA,NA,6.25/d,NA,NA,NA,NA",
    "lower pairs": "b,a,1.5/c,a,2/c,b,4/d,a,3/d,b,5/d,c,6.25",
    "upper pairs, header": "from,to,distance/a,b,1.5/a,c,2/a,d,3/b,c,4/b,d,5/c,d,6.25",
    "pairs, row numbers": ",x,y,value/1,a,b,1.5/2,a,c,2/3,a,d,3/4,b,c,4/5,b,d,5/6,c,d,6.25",
    "molten": "/".join(
        f"{a},{b},{VALUES[i][j]}" for i, a in enumerate("abcd") for j, b in enumerate("abcd")
    ),
    "phylip": "4/a,0,1.5,2,3/b,1.5,0,4,5/c,2,4,0,6.25/d,3,5,6.25,0",
    "phylip lower": ",4/a/b,1.5/c,2,4/d,3,5,6.25",
    "phylip lower, diagonal": "4/a,0/b,1.5,0/c,2,4,0/d,3,5,6.25,0",
    "phylip upper": "4/a,1.5,2,3/b,4,5/c,6.25/d",
}
BARE = {
    "square": "0,1.5,2,3/1.5,0,4,5/2,4,0,6.25/3,5,6.25,0",
    "lower": "0/1.5,0/2,4,0/3,5,6.25,0",
    "lower, no diagonal": "1.5/2,4/3,5,6.25",
    "upper": "0,1.5,2,3/0,4,5/0,6.25/0",
    "upper, no diagonal": "1.5,2,3/4,5/6.25",
}
SAVED = {
    "commas": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "byte-order mark, CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n") + ",,,\n",
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "title": lambda text: "Distances between the samples\n\n" + text,
    "quotes": lambda text: "".join(
        '"' + line.replace(",", '","') + '"\n' for line in text.splitlines()
    ),
}


def lines(text):
    return text.replace("/", "\n") + "\n"


def assert_matrix(matrix, rows, columns, values):
    assert (list(matrix.index), list(matrix.columns)) == (list(rows), list(columns))
    assert_array_equal(matrix.to_numpy(), values)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", NAMED)
def test_layouts_with_ids(write, layout, saved):
    matrix = read_matrix(write(SAVED[saved](lines(NAMED[layout]))))
    assert_matrix(matrix, "abcd", "abcd", VALUES)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", BARE)
def test_layouts_without_ids(write, layout, saved):
    matrix = read_matrix(write(SAVED[saved](lines(BARE[layout]))))
    assert isinstance(matrix.index, pd.RangeIndex)
    assert isinstance(matrix.columns, pd.RangeIndex)
    assert_array_equal(matrix.to_numpy(), VALUES)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c,d/a,,1.5,2,3/b,1.5,,4,5/c,2,4,,6.25/d,3,5,6.25,",
        ",a,b,c,d/a,0,1.5,2,3/b,,0,4,5/c,,,0,6.25/d,,,,0",
        ",1.5,2,3/1.5,,4,5/2,4,,6.25/3,5,6.25,",
        ",1.5,2,3/,,4,5/,,,6.25/,,,",
        "0,1.5,2,3/,0,4,5/,,0,6.25/,,,0",
        "Samples,4/Made,today/" + NAMED["table"],
        "snp-dists 0.8.2" + NAMED["table"],
        "# a,b,c,d/" + BARE["square"],
    ],
)
def test_empty_cells_and_notes(write, text):
    assert_array_equal(read_matrix(write(lines(text))).to_numpy(), VALUES)


def test_a_half_of_zeros_is_mirrored_with_a_warning(write):
    path = write(pd.DataFrame(np.tril(VALUES), list("abcd"), list("abcd")).to_csv())
    with pytest.warns(UserWarning, match="all zeros"):
        assert_matrix(read_matrix(path), "abcd", "abcd", VALUES)


@pytest.mark.parametrize(
    "ids",
    [
        ["001", "1e5", "NA", "None"],
        ["1", "2", "3", "4"],
        ["10317.01", "10317.10", "10317.1", "blank"],
        ["=1+1", "<script>", "$x$", "#4"],
        ["Sample 1", 'the "b", too', "Zoë", "插敞"],
    ],
)
@pytest.mark.parametrize(
    "options", [{}, {"sep": "\t"}, {"index_label": "id"}, {"index_label": False}]
)
def test_ids_stay_text(write, ids, options):
    path = write(pd.DataFrame(VALUES, ids, ids).to_csv(**options))
    assert_matrix(read_matrix(path), ids, ids, VALUES)


def test_ids_in_pairs_stay_text(write):
    ids = ["001", "1e5", "NA", "None"]
    text = "".join(f"{ids[i]} {ids[j]} {VALUES[i][j]}\n" for i in range(4) for j in range(i))
    assert_matrix(read_matrix(write(text), format="pairs"), ids, ids, VALUES)


@pytest.mark.parametrize(
    ("text", "rows", "values"),
    [
        (",a,b,c/q,1,2.5,3", "q", [[1, 2.5, 3]]),
        ("a,b,c/q,1,2.5,3", "q", [[1, 2.5, 3]]),
        ("id,a,b,c/7,1,2.5,3/8,4,5,6", "78", [[1, 2.5, 3], [4, 5, 6]]),
        ("a,b,c/0.5,2,3", [0], [[0.5, 2, 3]]),
        ("a,b,c/.1,2,3/.4,5,6/.7,8,9", [0, 1, 2], [[0.1, 2, 3], [0.4, 5, 6], [0.7, 8, 9]]),
        ("q a 1/q b 2/q c 3/r c 6/r b 5/r a 4", "qr", [[1, 2, 3], [4, 5, 6]]),
        ("a a 0/a b 2/a c 3", "a", [[0, 2, 3]]),
    ],
)
def test_queries_against_references(write, text, rows, values):
    assert_matrix(read_matrix(write(lines(text))), rows, "abc", values)


def test_mash_lists_the_reference_first(write):
    path = write("a\tq\t0.1\t0\t900/1000\nb\tq\t0.2\t1e-9\t800/1000\n")
    assert_matrix(read_matrix(path), "q", "ab", [[0.1, 0.2]])


def test_pairs_keep_both_directions(write):
    assert_matrix(read_matrix(write("a b 1\nb a 2\n")), "ab", "ab", [[0, 1], [2, 0]])


@pytest.mark.parametrize(
    "ids",
    [
        ["Salmo gair", "H. Sapiens", "Chimp", "Cow 2"],
        ["Sample 1", "Sample 2", "Sample 3", "Sample 4"],
        ["Turkey 1", "Cow 2", "Dog 3", "Cat 4"],
        ["1", "2", "3", "4"],
        ["a_name_of_more_than_ten", "b", "Sample_00012", "d"],
    ],
)
@pytest.mark.parametrize("gap", [" ", "\n "], ids=["unwrapped", "wrapped"])
@pytest.mark.parametrize("shape", ["square", "lower", "upper"])
def test_phylip_names(write, ids, gap, shape):
    text = "    4\n"
    for i, (name, row) in enumerate(zip(ids, VALUES, strict=True)):
        values = {"square": row, "lower": row[:i], "upper": row[i + 1 :]}[shape]
        text += f"{name:<10} " + gap.join(f"{value:.6f}" for value in values) + "\n"
    assert_matrix(read_matrix(write(text)), ids, ids, VALUES)


def test_phylip_names_may_touch_a_value_and_minus_one_is_kept(write):
    path = write("2\ncatcatcat10.0 -1.0\nSalmo gair-1.0 0.0\n")
    ids = ["catcatcat1", "Salmo gair"]
    assert_matrix(read_matrix(path), ids, ids, [[0, -1], [-1, 0]])


@pytest.mark.parametrize("layout", ["table", "lower", "pairs", "phylip"])
def test_files_longer_than_the_lines_that_decide_the_layout(write, layout):
    size = 330
    half = np.tril(np.random.default_rng(0).random((size, size)), -1)
    ids = [f"s {i}" for i in range(size)]
    frame = pd.DataFrame(half + half.T, ids, ids)
    rows = zip(ids, frame.to_numpy().tolist(), strict=True)
    text = {
        "table": lambda: frame.to_csv(),
        "lower": lambda: frame.where(half > 0).to_csv(),
        "pairs": lambda: frame.melt(ignore_index=False).to_csv(),
        "phylip": lambda: (
            f"{size}\n"
            + "".join(f"{name:<10}" + "\n ".join(map(str, r)) + "\n" for name, r in rows)
        ),
    }[layout]()
    path = write(gzip.compress(text.encode(), compresslevel=1), "matrix.GZ")
    assert_matrix(read_matrix(path), ids, ids, frame.to_numpy())


@pytest.mark.parametrize(
    "options", [{}, {"sep": " "}, {"sep": ";", "decimal": ","}, {"index": False}, {"quoting": 2}]
)
@pytest.mark.parametrize("last_id", ["last", " é "])
def test_a_tall_table_reads_as_a_short_one_does(write, options, last_id):
    ids = [*(f"{i:03}" for i in range(99)), last_id]
    table = pd.DataFrame(np.random.default_rng(0).random((100, 4)).round(5), ids, list("abcd"))
    text = "A title\n\n" + table.to_csv(**options)
    expected = table.reset_index(drop=True) if "index" in options else table.rename(index=str.strip)
    pd.testing.assert_frame_equal(read_matrix(write(text)), expected)
    cell = str(table.iloc[80, 1]).replace(".", options.get("decimal", "."))
    for fault, cause in ("NA", "line 84.*missing"), ("x", "line 84.*not a number"):
        with pytest.raises(ValueError, match=cause):
            read_matrix(write(text.replace(cell, fault)))
    if "index" not in options:
        with pytest.raises(ValueError, match="'007' appears twice, on lines 11 and 103"):
            read_matrix(
                write("A title\n\n" + table.rename(index={last_id: "007"}).to_csv(**options))
            )
