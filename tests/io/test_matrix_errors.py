"""A bad or ambiguous matrix file gives one line with the cause."""

import gzip
import io
import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from medlvq.io import _limits, read_matrix


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (",a,b\n", "no rows of numbers"),
        (",a,b\na,0,1\na,1,0\n", "'a' appears twice, on lines 2 and 3"),
        (",a,a\na,0,1\nb,1,0\n", "'a' appears twice, on line 1"),
        ("2\na 0 1\na 1 0\n", "'a' appears twice"),
        (",a,b\na,0,1\n,1,0\n", "line 3 has an empty id"),
        (",a,b,c\na,0,n/a,2\nb,1,0,3\nc,2,3,0\n", "line 2, cell 3: 'n/a' is not a number"),
        (",a,b,c\na,x\nb,1,0\nc,2,3,0\n", "line 2, cell 2: 'x' is not a number"),
        ("x,1.5,2.5\n1.5,0,3.5\n4.5,3,0\n", "line 1, cell 1: 'x' is not a number"),
        ("a,b,c\n,1,2\n1,0,3\n2,3,0\n", "line 2"),
        (",a,b,c\na,0,,2\nb,1,0,3\nc,2,3,0\n", r"line 2 \(row 'a'\), column 'b'.*missing"),
        (",a,b\na,0,inf\nb,1,0\n", "infinite"),
        (",a,b,c\na,0,1,2\nb,1,0\nc,2,3,0\n", "line 3.*2 values.*needs 3"),
        (",a,b,c\na,0\nc,1,0\nb,2,3,0\n", "row 2 of this triangle is 'c' but column 2 is 'b'"),
        ("b,1\nc,2,3\nd,4,5,6\n", "first object seems to lack a row"),
        (";a;b\na;0;1.234,5\nb;1.234,5;0\n", "line 2: '1.234,5' has a thousands separator"),
        ("\ta\tb\na\t0\t1,234\nb\t1,234\t0\n", "decimal mark or a thousands separator"),
        (",a,b,c\nq,817,3.313,2.963\n", "decimal mark or a thousands separator"),
        ("b a 1\nc a 2\nd c 3\n", "3 of the 6 pairs are missing.*cutoff"),
        ("q a 1\nq b 2\nr a 3\n", "1 of the 4 pairs are missing, such as 'r' with 'b'"),
        ("b a 1\nc a 2\nc b 3\nc a 4\n", "'c', 'a' is listed twice"),
        ("b a NA\nc a 2\nc b 3\n", "line 1.*missing"),
        ("b,a,1\nc,a,2,5\nc,b,3\n", "line 2.*3 cells"),
        ("3\na 0 1 2\nb 1 0 3\n", "declares 3 objects but 2 rows"),
        ("3\na 0 1 2\nb 1 0\nc 2 3 0\n", "line 3.*2 values"),
        (",é\né,0\n".encode("latin-1"), "not UTF-8"),
    ],
)
def test_errors_name_the_file_and_the_cause(write, content, cause):
    with pytest.raises(ValueError, match=f"file.txt: .*{cause}"):
        read_matrix(write(content))


@pytest.mark.parametrize(
    ("text", "shapes"),
    [
        ("2 1 0.5\n3 1 0.25\n3 2 0.75\n", {"pairs": (3, 3), "numbers": (3, 3)}),
        ("a 1 0.5\na 2 0.25\nb 1 3\nb 2 4\n", {"pairs": (2, 2)}),
        ("0,1\n0,0.5\n0.5,0\n", {"no-row-ids": (2, 2), "numbers": (3, 2)}),
        ("7,0,5\n8,5,0\n", {"no-header": (2, 2), "numbers": (2, 3)}),
        ("patient,a,b\n7,0.5,0.25\n", {"table": (1, 2), "no-row-ids": (1, 3)}),
        ("ref,1,2\nq,0.5,0.25\n", {"table": (1, 2), "no-header": (2, 2)}),
    ],
)
def test_an_ambiguous_file_names_the_formats_that_decide(write, text, shapes):
    path = write(text)
    with pytest.raises(ValueError, match="could") as error:
        read_matrix(path)
    for format, shape in shapes.items():
        assert f"--format {format}" in str(error.value)
        assert read_matrix(path, format=format).shape == shape


def test_an_unknown_format_lists_the_known_ones(write):
    with pytest.raises(ValueError, match=r"'csv'.*table.*pairs, phylip, npy"):
        read_matrix(write("0"), format="csv")


@pytest.mark.parametrize("name", ["absent.csv", "absent.npy", "absent.gz"])
def test_a_missing_file(tmp_path, name):
    with pytest.raises(FileNotFoundError, match=name):
        read_matrix(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("40000\na 0 1\nb 1 0\n", "declares 40,000 objects but 2 rows"),
        ("4000000000\na 0 1\nb 1 0\n", "over the limit"),
        ("".join(f",s{i}" for i in range(40_000)) + "\ns0,0,1\ns1,1,0\n", "names 40,000 columns"),
        ("".join(f"s{i} s{i + 1} 1\n" for i in range(40_000)), "799,980,000 of the"),
    ],
    ids=["phylip", "phylip over the limit", "table", "pairs"],
)
def test_objects_that_are_only_declared_get_no_matrix(write, text, cause):
    path = write(text)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause):
            read_matrix(path)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_VALUES", "MAX_LINE_CHARACTERS"])
def test_limits(write, monkeypatch, limit):
    monkeypatch.setattr(_limits, limit, 2)
    with pytest.raises(ValueError, match="over the limit"):
        read_matrix(write("0,1,2\n1,0,3\n2,3,0\n"))


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(np.array([[{}]], dtype=object)), "Python objects"),
        (npy(np.ones(3)), "squareform"),
        (npy(np.ones((2, 2), complex)), "real numbers"),
        (npy(np.ones((9, 9)))[:-8], "not a whole"),
    ],
    ids=["pickle", "condensed", "complex", "cut short"],
)
def test_bad_arrays(write, content, cause):
    with pytest.raises(ValueError, match=cause):
        read_matrix(write(content, "matrix.npy"))


SOUND_FILES = [
    ("table.csv", b'"","a","b","c"\n"a",0,1.5,2\n"b",1.5,0,3\n"c",2,3,0\n'),
    ("table.csv", b";1;2;3\n1;0\n2;1,5;0\n3;2;3;0\n"),
    ("bare.txt", b"0 1.5 2\n1.5 0 3\n2 3 0\n"),
    ("pairs.txt", b"b a 1.5\nc a 2\nc b 3\n"),
    ("mash.tsv", b"a\tq\t0.1\t0\t9/10\nb\tq\t0.2\t0\t8/10\n"),
    ("phylip.txt", b"  3\nSalmo gair 0.0 1.5\n 2.0\nb          1.5 0.0\n 3.0\nc 2.0 3.0\n 0.0\n"),
    ("table.gz", gzip.compress(b",a,b\na,0,1\nb,1,0\n", mtime=0)),
    ("matrix.npy", npy(np.eye(3))),
]
SCRAPS = st.binary(max_size=2) | st.text('019.,;-e"# \t\n\xa0aN', max_size=4).map(str.encode)
EDITS = st.lists(
    st.tuples(st.integers(0, 200), st.sampled_from([0, 1, 2, 7, 200]), SCRAPS), max_size=4
)


@settings(
    max_examples=500,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    file=st.sampled_from(SOUND_FILES),
    edits=EDITS,
    format=st.none() | st.sampled_from(["table", "numbers", "pairs", "phylip"]),
)
def test_a_damaged_file_gives_a_matrix_or_a_clear_error(write, file, edits, format):
    name, content = file
    for position, length, scrap in edits:
        at = position % (len(content) + 1)
        content = content[:at] + scrap + content[at + length :]
    path = write(content, name)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            outcome = read_matrix(path, format=format)
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        # The readers' own messages are one line, with a remedy after a semicolon.
        assert outcome.startswith(str(path))
        assert "; " in outcome
        assert "\n" not in outcome
    else:
        assert outcome.size
        assert name.endswith(".npy") or np.isfinite(outcome.to_numpy()).all()
