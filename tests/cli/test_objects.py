"""``--objects`` and `read_objects`: the files that users hold."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import medlvq
from medlvq.io import read_objects

SMILES = {"a1": "CCO", "b2": "c1ccccc1", "c3": "N#N"}
PEPTIDES = {"a1": "KWKLFKKI", "b2": "GIGKFLHS", "c3": "DEDE"}
TEXTS = {"a1": "#1 fan, really", "b2": 'say "no"; twice', "c3": "two\nlines"}


def lines(pattern, objects):
    return "".join(pattern.format(*pair) + "\n" for pair in objects.items())


def sdf():
    from rdkit import Chem

    blocks = (Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)) for smiles in SMILES.values())
    return "".join(
        f"{name}{block}> <kind>\nx\n\n$$$$\n" for name, block in zip(SMILES, blocks, strict=True)
    )


STRING_FILES = [
    ("molecules", "t.csv", "id,note,SMILES\n" + lines("{},x,{}", SMILES), True),
    ("molecules", "t.csv", "smiles;name\n" + lines("{1};{0}", SMILES), True),
    ("molecules", "t.tsv", "Made on Monday\ncompound\tstructure\n" + lines("{}\t{}", SMILES), True),
    ("molecules", "t.smi", lines("{1} {0}", SMILES), True),
    ("molecules", "t.smi", "SMILES Name\n" + lines("{1} {0}", SMILES), True),
    ("molecules", "t.txt", lines("{1}", SMILES), False),
    ("molecules", "t.sdf", sdf, True),
    ("sequences", "t", lines(">{} of a frog, green\n{}\n", PEPTIDES).replace("KL", "k\nl"), True),
    ("sequences", "t.csv", "accession,peptide\n" + lines("{},{}", PEPTIDES), True),
    ("sequences", "t.csv", "peptide\n" + lines("{1}", PEPTIDES), False),
    ("text", "t.csv", pd.Series(TEXTS, name="review").to_csv(index_label="id"), True),
    ("text", "t.csv", pd.Series(TEXTS, name="Text").to_csv(index=False), False),
    (
        "text",
        "t.tsv",
        pd.DataFrame({"text": TEXTS, "id": {name: name for name in TEXTS}}).to_csv(
            index=False, sep="\t"
        ),
        True,
    ),
]


@pytest.mark.parametrize("saving", ["plain", "windows", "gzip"])
@pytest.mark.parametrize(("kind", "name", "text", "has_ids"), STRING_FILES)
def test_strings(kind, name, text, has_ids, saving):
    text = text() if callable(text) else text
    content = ("\ufeff" + text.replace("\n", "\r\n") if saving == "windows" else text).encode()
    path = Path(name + ".gz" * (saving == "gzip"))
    path.write_bytes(gzip.compress(content) if saving == "gzip" else content)
    expected = {"molecules": SMILES, "sequences": PEPTIDES, "text": TEXTS}[kind]
    assert read_objects(path, kind).to_dict() == (
        expected if has_ids else dict(enumerate(expected.values()))
    )


TABLE = pd.DataFrame(
    [[1.5, 2, 0], [4, 0, 6.25], [7, 8, 9], [1, 1, 2]], ["a", "b", "c", "d"], ["p", "q", "r"]
)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("vectors", TABLE.to_csv()),
        ("vectors", TABLE.to_csv(sep=";", decimal=",", index_label="patient")),
        ("vectors", TABLE.to_csv(sep=" ", index_label=False)),
        ("series", TABLE.set_axis([0, 1, 2], axis=1).to_csv()),
        ("series", TABLE.to_csv(header=False)),
        ("abundances", TABLE.to_csv(index_label="#SampleID", sep="\t")),
        (
            "abundances",
            "# Constructed from biom file\n"
            + TABLE.T.assign(taxonomy="k__A; p__B").to_csv(sep="\t", index_label="#OTU ID"),
        ),
    ],
)
def test_numbers(kind, text):
    Path("t").write_text(text)
    found = read_objects("t", kind)
    np.testing.assert_array_equal(found, TABLE)
    assert list(found.index) == list(TABLE.index)


def test_remarks_and_totals_are_no_values_and_doubtful_numbers_are_refused():
    TABLE.assign(note="ok", Total=TABLE.sum(axis=1)).to_csv("t.csv")
    with pytest.warns(UserWarning, match="'note', 'Total' holds no values"):
        np.testing.assert_array_equal(read_objects("t.csv", "abundances"), TABLE)
    Path("t.csv").write_text("#OTU ID,a,b\nk__A; g__x,703,2\nk__A; g__y,1.403,5\n")
    with pytest.raises(ValueError, match="thousands"):
        read_objects("t.csv", "abundances")
    Path("t.csv").write_text("id,u,v\na,1,2\nb,3 cm,4\n")
    with pytest.raises(ValueError, match="line 3, 'u'"):
        read_objects("t.csv", "vectors")


def test_a_workbook_and_series_of_unequal_lengths_behind_their_labels():
    TABLE.to_excel("t.xlsx")
    pd.testing.assert_frame_equal(
        read_objects("t.xlsx", "vectors"), TABLE.astype(float), check_index_type=False
    )
    Path("t.tsv").write_text("1\t0.5\t2\t3\n2\t4\n1\t5\t6\tNaN\n")
    expected = [[0.5, 2, 3], [4, np.nan, np.nan], [5, 6, np.nan]]
    np.testing.assert_array_equal(read_objects("t.tsv", "series", label_column=1), expected)


@pytest.fixture
def molecules():
    smiles = [f"{'C' * n}{end}" for end in ("O", "c1ccccc1") for n in range(1, 11)]
    table = pd.DataFrame(
        {"structure": smiles, "kind": ["alcohol"] * 10 + ["arene"] * 10, "size": [*range(10)] * 2},
        [f"m{i}" for i in range(20)],
    )
    table.to_csv("m.csv", index_label="id")
    return table


def predicted(result):
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out), index_col="id")


FIT = "m.csv --objects molecules --label-column kind"


@pytest.mark.parametrize(
    "options", ["", "--model lvq", "--metric maccs --groups size --cache c.db"]
)
def test_from_a_table_to_predictions(command, molecules, options):
    assert command(f"fit {FIT} -o m.json {options}").status == 0
    assert "CCO" in command("info m.json").out or "lvq" in options
    assert Path("c.db").exists() == ("cache" in options)
    molecules[::-1].assign(smiles="N").to_csv("new.csv")  # The column that fit used comes first.
    assert (
        predicted(command("predict m.json new.csv"))["label"].to_dict()
        == molecules["kind"].to_dict()
    )


def test_bad_objects_are_counted_dropped_or_left_empty(command, molecules):
    molecules.loc["m2", "structure"], molecules.loc["m15", "kind"] = "C1C", None
    molecules.to_csv("m.csv")
    error = command(f"fit {FIT} -o m.json").error
    assert all(
        part in error
        for part in ("2 of the 20", "line 4, 'm2'", "line 17, 'm15' has no label", "--drop-missing")
    )
    assert "'m15'" in command(f"fit {FIT} -o m.json --drop-missing").err
    result = command("predict m.json m.csv")
    assert list(predicted(result)["label"].isna()) == [name == "m2" for name in molecules.index]
    assert "line 4" in result.err


def test_the_report_draws_molecules(command, molecules):
    assert (
        command(f"evaluate {FIT} --model lvq --model kernel --prototypes 1 --report r.html").status
        == 0
    )
    assert Path("r.html").read_text().count('class="portrait"') >= 2


def test_labels_in_a_headerless_file_are_never_taken_for_values(command):
    rows = np.random.default_rng(0).normal(size=(20, 12)) + 3 * (np.arange(20) % 2)[:, None]
    np.savetxt("u.txt", np.c_[np.arange(20) % 2 + 1, rows], fmt="%.7e", delimiter="  ")
    assert "--label-column" in command("fit u.txt --objects series -o m.json").error
    command("fit u.txt --objects series --label-column 1 -o m.json")
    assert "--label-column 1" in command("predict m.json u.txt").error
    assert list(predicted(command("predict m.json u.txt --label-column 1"))["label"]) == [1, 2] * 10


@pytest.mark.parametrize("is_across", [False, True])
def test_samples_down_or_across_and_taxa_by_name(command, samples, is_across):
    counts = np.random.default_rng(0).poisson(
        np.where(samples[["kind"]] == "ill", [9, 1, 5, 3], [1, 9, 5, 3])
    )
    table = pd.DataFrame(counts, samples.index, [101, 102, 103, 104]).rename_axis(None)
    (table.T if is_across else table).to_csv("t.csv")
    command("fit t.csv y.csv --objects abundances -o m.json")
    new = table[[103, 102, 101]].assign(unheard_of=7)
    (new if is_across else new.T).to_csv("new.csv")
    result = command("predict m.json new.csv")
    assert "1 of the 4 taxa" in result.err
    expected = medlvq.load("m.json").decision_function(table.mul([1, 1, 1, 0]))
    np.testing.assert_allclose(predicted(result)["score"].abs(), np.abs(expected))


def test_a_copy_of_the_labels_among_the_measurements_is_left_out(command, samples):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), samples.index, ["u", "v"])
    table.assign(kind=1 * (samples["kind"] == "ill")).to_csv("t.csv")
    command("fit t.csv y.csv --objects vectors -o m.json")
    assert list(medlvq.load("m.json").feature_names_in_) == ["u", "v"]
    table[["v"]].to_csv("new.csv")
    assert "no column 'u'" in command("predict m.json new.csv").error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("m.csv", "--objects"),
        (f"{FIT} --metric ecfp", "morgan, maccs"),
        (f"{FIT} --similarity", "for matrices"),
        ("m.csv --objects text --label-column kind", "--object-column"),
        ("m.csv y.csv --objects molecules", "no label for any"),
    ],
)
def test_a_mistake_is_named(command, molecules, line, cause):
    assert cause in command(f"fit {line} -o m.json").error
