"""``--also``: the same objects under several metrics."""

import io

import numpy as np
import pandas as pd
import pytest

import medlvq


@pytest.fixture
def layers(files, samples):
    """One matrix tells gut from the rest, and the other, in another order, tongue."""
    ids, rng, tables = samples.index.to_numpy(), np.random.default_rng(0), []
    for site in "gut", "tongue":
        x = 6.0 * (samples["site"] == site).to_numpy() + rng.normal(size=30)
        tables.append(pd.DataFrame(np.abs(x - x[:, None]).round(4), ids, ids))
    tables[0].to_csv("gut.csv")
    tables[1].iloc[::-1, rng.permutation(30)].to_csv("tongue.csv")
    return tables


DATA = "gut.csv samples.csv --label-column site --also tongue.csv"


@pytest.mark.parametrize(
    ("option", "kind"), [("", "KernelMaxEnt"), ("--model maxent", "MedianMaxEnt")]
)
def test_fit_info_and_predict(command, layers, samples, option, kind):
    assert kind in command(f"fit {DATA} -o m.json {option}").out
    lines = [line.split() for line in command("info m.json").out.splitlines()]
    first = lines.index(["metric", "importance", "evaluations"]) + 1
    assert [line[0] for line in lines[first : first + 2]] == ["gut", "tongue"]
    predicted = pd.read_csv(io.StringIO(command("predict m.json gut.csv --also tongue.csv").out))
    assert list(predicted["label"]) == list(samples["site"])
    expected = medlvq.load("m.json").decision_function(np.dstack(layers)).max(axis=1)
    np.testing.assert_allclose(predicted["score"], expected)
    assert "'gut', 'tongue'" in command("predict m.json gut.csv").error
    layers[1][1:].to_csv("fewer.csv")
    assert "'s00'" in command("predict m.json gut.csv --also fewer.csv").error


def test_a_model_that_takes_one_metric_gets_the_first(command, layers):
    assert "--also has no effect" in command(f"fit {DATA} -o m.json --model lvq").err
    assert "leave out --also" in command("predict m.json gut.csv --also tongue.csv").error
    result = command(f"evaluate {DATA} --model kernel --model medoid --report r.html")
    mcc = {line.split()[0]: line.split()[1] for line in result.out.splitlines()[1:4]}
    assert float(mcc["kernel"]) > 0.8 > float(mcc["medoid"]) > 0.3
    assert command(f"evaluate {DATA} --model kernel --report r.html").status == 0


def test_a_fault_names_the_file(command, layers):
    layers[1].iloc[1:, 1:].to_csv("tongue.csv")
    assert all(word in command(f"fit {DATA} -o m.json").error for word in ("tongue.csv", "'s00'"))
    np.save("tongue.npy", layers[1].to_numpy())
    assert "ids to both" in command(f"fit {DATA[:-3]}npy -o m.json").error
    layers[1].loc["s03", "s04"] = -5
    layers[1].to_csv("tongue.csv")
    assert "row 's03', column 's04'" in command(f"fit {DATA} -o m.json").error
