"""Rows of a table, read as sets of present features or as records of (attribute, value) pairs."""

from itertools import chain
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from medlvq._util.checks import check_choice
from medlvq._util.typing import Array, Indices
from medlvq.proximity._base import Proximity, check_table
from medlvq.proximity._values import as_real_array, check_finite, dense


class TableProximity(Proximity):
    """A measure between the rows of a table of categories."""

    is_similarity = symmetric = True
    _takes_table = True
    rows = "records"

    def _read(self, X: Any) -> Array:
        X = dense(X)
        if check_choice("rows", self.rows, ("sets", "records")) == "sets":
            return _read_sets(X)
        table = np.asarray(X)
        if table.dtype.kind in "US" and not hasattr(X, "dtype"):
            table = np.array(X, dtype=object)  # or numbers beside text would become text
        check_finite(check_table(table))
        if table.dtype == object:
            is_missing = (
                X.isna() if hasattr(X, "isna") else (table == np.array(None)) | (table != table)
            )
            if np.any(is_missing):
                row, column = np.argwhere(np.asarray(is_missing))[0]
                raise ValueError(f"X[{row}, {column}] is missing (NaN or None): give it a value.")
        return table

    def _check_context(self, A: Array) -> None:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"{type(self).__name__} learns a context: call fit first.")
        if A.shape[1] != self.n_features_in_:
            raise ValueError(
                f"The rows have {A.shape[1]} features, but the context has {self.n_features_in_}."
            )


def _read_sets(X: Any) -> Array:
    remedy = "With rows='sets' a row holds 0 and 1; for categories pass rows='records'."
    if np.asarray(X, dtype=None if hasattr(X, "dtype") else object).dtype.kind in "US":
        raise ValueError(f"X holds text. {remedy}")
    table = check_table(as_real_array(X))
    if table.dtype != bool and (is_bad := (table != 0) & (table != 1)).any():
        row, column = np.argwhere(is_bad)[0]
        value = "NaN" if np.isnan(table[row, column]) else table[row, column]
        raise ValueError(f"X[{row}, {column}] is {value}. {remedy}")
    return table


def distinct_values(table: Array) -> list[list[Any]]:
    """The values of each attribute, in order of appearance."""
    return [list(dict.fromkeys(column.tolist())) for column in table.T]


def value_codes(known: list[list[Any]], *tables: Array) -> list[Indices]:
    """The tables with each value as its place in `known`. New values get the places after those."""
    codes = [np.empty(table.shape, dtype=np.intp) for table in tables]
    for attribute, values in enumerate(known):
        columns = [table[:, attribute].tolist() for table in tables]
        code_of = {value: code for code, value in enumerate(dict.fromkeys(chain(values, *columns)))}
        for table_codes, column in zip(codes, columns, strict=True):
            table_codes[:, attribute] = np.fromiter(map(code_of.__getitem__, column), np.intp)
    return codes


def packed(rows: Array) -> Array:
    """Rows of bits as rows of 64-bit words, the first bit lowest."""
    octets = np.packbits(rows.astype(bool, copy=False), axis=1, bitorder="little")
    words = np.zeros((len(octets), -(-octets.shape[1] // 8)), "<u8")
    words.view(np.uint8)[:, : octets.shape[1]] = octets
    return words.astype(np.uint64, copy=False)
