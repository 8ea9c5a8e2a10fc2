import ast
import pickle
from pathlib import Path

import numpy as np
import pytest

import medlvq
from medlvq.cli._console import _WORDS, reason


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit absent.csv y.csv -o m.json", "'absent.csv' does not exist"),
        ("fit d.csv y.csv", "--output"),
        ("fit d.csv y.csv -o m.json --model forest", "'lvq', 'maxent'"),
        ("fit d.csv y.csv -o m.json --prototypes 0", "--prototypes"),
        ("fit d.csv y.csv -o m.json --objective luck", "--objective 'luck'; choose from accuracy"),
        (
            "fit d.csv y.csv -o m.json --positive sick",
            "--positive is 'sick', but the labels are 'i",
        ),
        ("fit d.csv y.csv -o m.json --format xml", "choose from"),
        ("fit d.csv samples.csv -o m.json", "pass --label-column with one of 'kind', 'site'"),
        ("fit d.csv y.csv -o absent/m.json", "no folder absent"),
        ("fit d.csv y.csv -o ./y.csv", "also an input"),
        ("evaluate d.csv y.csv --report d.csv", "also an input"),
        ("evaluate d.csv y.csv --groups ward", "no column 'ward'; choose from 'kind'"),
        ("evaluate d.csv y.csv --groups kind", "only one group for 'ill', 'well'"),
        ("predict d.csv d.csv", "d.csv"),
        ("train", "No such command"),
    ],
)
def test_a_mistake_is_one_line(command, line, words):
    assert words in command(line).error


@pytest.mark.parametrize("line", ["fit d.csv y.csv -o old", "evaluate d.csv y.csv --report old"])
def test_a_bad_cell_is_named_and_the_old_output_kept(command, matrix, line):
    matrix.loc["s20", "s07"] = -1
    matrix.to_csv("d.csv")
    Path("old").write_text("as it was")
    error = command(line).error
    assert "the cell at row 's20', column 's07' is -1" in error
    assert "pass --similarity" in error
    assert Path("old").read_text() == "as it was"


def test_one_class(command, samples):
    samples.assign(kind="ill")["kind"].to_csv("y.csv")
    assert "Every object has the label 'ill'" in command("fit d.csv y.csv -o m.json").error


def test_a_stray_label_gets_a_warning(command, samples):
    samples.loc["s00", "kind"] = "ill."
    samples["kind"].to_csv("y.csv")
    assert (
        "Warning: There is only one object for 'ill.'" in command("fit d.csv y.csv -o m.json").err
    )


def test_a_warning_is_one_line_however_many_folds_raise_it(command):
    result = command("evaluate d.csv y.csv --similarity --positive ill --model medoid")
    assert result.err == (
        "Warning: Judging by its diagonal, the matrix holds dissimilarities. "
        "If so, leave out --similarity.\n"
    )


def test_ctrl_c_ends_quietly(command, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(medlvq.MedianLVQ, "fit", interrupt)
    result = command("fit d.csv y.csv -o m.json --positive ill")
    assert (result.status, result.err.strip()) == (130, "")
    assert not Path("m.json").exists()


def test_the_command_has_words_for_every_phrase_of_the_library():
    sources = (path.read_text("utf-8") for path in Path(medlvq.__file__).parent.rglob("*.py"))
    calls = [node for source in sources for node in ast.walk(ast.parse(source))]
    phrases = [call for call in calls if getattr(getattr(call, "func", 0), "id", 0) == "Phrase"]
    assert {phrase.args[1].value for phrase in phrases} == _WORDS.keys()


def test_an_error_keeps_its_parts_on_the_way_from_a_worker():
    with pytest.raises(ValueError, match=r"X\[0, 1\] is NaN") as caught:
        medlvq.KNeighbors().fit(np.array([[0, np.nan], [1, 0]]), [0, 1])
    error = pickle.loads(pickle.dumps(caught.value))
    assert reason(error).startswith("the cell [0, 1] (counted from 0) is NaN")


def test_a_users_own_text_is_never_reworded(command, samples):
    samples.assign(kind="X holds {it}")["kind"].to_csv("y.csv")
    assert "the label 'X holds {it}'" in command("fit d.csv y.csv -o m.json").error


def test_the_options_that_settle_a_doubt_are_named_as_flags(command):
    Path("d.csv").write_text("1,2,0.5\n1,3,0.5\n2,3,0.5\n3,4,0.5\n")
    assert command("fit d.csv y.csv -o m").error.endswith("--format pairs or --format numbers.")
