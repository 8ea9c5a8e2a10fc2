from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from medlvq.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The message of a command that failed as it should: in one line, with no results."""
        assert self.status != 0
        assert self.out == ""
        (line,) = [line for line in self.err.splitlines() if not line.startswith("Note: ")]
        assert line.startswith("Error: ")
        return line


@pytest.fixture
def command(capsys):
    """Run a command line, split at spaces, in this process."""

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def samples():
    """Ten patients with three samples each. The kinds lie well apart, and the sites do not."""
    columns = {
        "kind": ["ill"] * 12 + ["well"] * 18,
        "site": ["gut", "palm", "tongue"] * 10,
        "patient": np.repeat(list("abcdefghij"), 3),
    }
    return pd.DataFrame(columns, index=pd.Index([f"s{i:02}" for i in range(30)], name="id"))


@pytest.fixture
def matrix(samples):
    points = np.random.default_rng(0).normal(size=(30, 2))
    points[:12] += 8
    ids = list(samples.index)
    return pd.DataFrame(cdist(points, points).round(4), index=ids, columns=ids)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, matrix, samples):
    monkeypatch.chdir(tmp_path)
    matrix.to_csv("d.csv")
    samples[::-1].to_csv("samples.csv")
    samples["kind"][::-1].to_csv("y.csv")
