"""Matrices, queries and labels as pandas and R write them: each is read rightly or refused."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import medlvq
from medlvq.io import read_matrix

IDS = {
    "words": lambda i: f"s{i}",
    "from 0": str,
    "from 1": lambda i: str(i + 1),
    "whole": lambda i: str(101 + i),
    "scattered": lambda i: str(1000 + 37 * i * i),
    "dotted": lambda i: f"10317.{i + 1:09}",
    "padded": lambda i: f"{i + 1:03}",
    "mixed": lambda i: "Reference" if i == 0 else str(200 + i),
}
# How each layout is written, and whether it carries the ids of the rows and of the columns.
LAYOUTS = {
    "pandas": (lambda t: t.to_csv(), True, True),
    "pandas, tabs": (lambda t: t.to_csv(sep="\t"), True, True),
    "pandas, named index": (lambda t: t.to_csv(index_label="strain"), True, True),
    "pandas, no index": (lambda t: t.to_csv(index=False), False, True),
    "pandas, no header": (lambda t: t.to_csv(header=False), True, False),
    "pandas, bare": (lambda t: t.to_csv(header=False, index=False), False, False),
    "pandas, pairs": (lambda t: t.stack().to_csv(header=False), True, True),
    "write.csv": (lambda t: as_r(t), True, True),
    "write.table": (lambda t: as_r(t, sep=" ", index_label=False), True, True),
    "write.csv, no row names": (lambda t: as_r(t, index=False), False, True),
}
CASES = st.tuples(
    st.sampled_from(list(IDS)),
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from([4, 6, 12, 45]),
    st.booleans(),
    st.integers(0, 99),
)
seeded = settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


def as_r(table, **options):
    return table.to_csv(quoting=csv.QUOTE_NONNUMERIC, **options)


def study(kind, size, are_whole, rng):
    """The training matrix, the queries' matrix, and the labels of both."""
    labels = rng.permutation(np.arange(size) % 2), rng.integers(0, 2, rng.choice([1, 3, size]))
    train, new = (30 * y + rng.uniform(0, 9, len(y)) for y in labels)
    ids = [IDS[kind](i) for i in range(size + len(new))]
    tables = [
        pd.DataFrame(np.abs(x[:, None] - train), rows, ids[:size])
        for x, rows in ((train, ids[:size]), (new, ids[size:]))
    ]
    tables = [np.ceil(t).astype(int) if are_whole else t.round(4) for t in tables]
    return *tables, *(np.array(["a", "b"])[y] for y in labels)


def write_labels(ids, y, rng):
    table = pd.DataFrame({"strain": ids, "kind": y}).sample(frac=1, random_state=rng)
    numbered = table.set_axis(np.arange(1, len(y) + 1).astype(str))
    series = table.set_index("strain")["kind"]
    forms = [table.to_csv(index=False), table.to_csv(), as_r(numbered), series.to_csv()]
    Path("y.csv").write_text(rng.choice([*forms, series.rename(None).rename_axis(None).to_csv()]))


@seeded
@given(CASES)
def test_training_matrices_and_labels(command, case):
    kind, layout, size, are_whole, seed = case
    (write, has_rows, has_columns), rng = LAYOUTS[layout], np.random.default_rng(seed)
    D, _, y, _ = study(kind, size, are_whole, rng)
    is_shuffled = has_rows and has_columns and seed % 2
    Path("d.csv").write_text(write(D.iloc[:, rng.permutation(size)] if is_shuffled else D))
    write_labels(D.index, y, rng)
    if not has_rows and not has_columns:
        Path("y.csv").write_text("\n".join(y))
    result = command("fit d.csv y.csv -o m.json --model medoid")
    assert result.status == 0, result.err
    model = medlvq.load("m.json")
    assert model.n_features_in_ == size
    assert list(model.predict(D if has_rows or has_columns else D.to_numpy())) == list(y)


@seeded
@given(CASES)
def test_queries(command, case):
    kind, layout, size, are_whole, seed = case
    (write, has_rows, has_columns), rng = LAYOUTS[layout], np.random.default_rng(seed)
    D, Q, y, truth = study(kind, size, are_whole, rng)
    model = medlvq.NearestMedoid().fit(D, y)
    medlvq.save(model, "m.json")
    if has_columns:
        Q = Q.iloc[:, model.prototype_indices_ if seed % 3 == 0 else rng.permutation(size)]
    Path("q.csv").write_text(write(Q))
    result = command("predict m.json q.csv")
    if result.status:
        assert not has_columns or ("pairs" in layout and Q.size < 3), result.err
        assert "--format" in result.error or "column for each" in result.error
        return
    predicted = pd.read_csv(io.StringIO(result.out), dtype=str)
    assert list(predicted["label"]) == list(truth)
    assert not has_rows or list(predicted["id"]) == list(Q.index)


@seeded
@given(CASES)
def test_without_known_ids_a_doubt_is_an_error(case):
    kind, layout, size, are_whole, seed = case
    (write, has_rows, has_columns), rng = LAYOUTS[layout], np.random.default_rng(seed)
    table = study(kind, size, are_whole, rng)[seed % 2]
    assume(len(table) > 2 or has_columns or not are_whole)  # or nothing sets an id apart
    if has_rows and has_columns and seed % 3:
        table = table.iloc[:, rng.permutation(size)]
    Path("d.csv").write_text(write(table))
    try:
        found = read_matrix("d.csv")
    except ValueError as error:
        assert "format=" in str(error)  # noqa: PT017
        return
    if "pairs" in layout:
        found = found.loc[table.index, table.columns]
    np.testing.assert_array_equal(found, table)
