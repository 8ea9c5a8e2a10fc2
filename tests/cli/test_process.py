"""What shows only in a process of its own."""

import os
import subprocess
import sys

import pytest


def python(*args, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([sys.executable, *args], encoding="utf-8", check=False, **options)


def test_help_loads_nothing_heavy():
    result = python("-X", "importtime", "-m", "medlvq", "--help")
    assert "evaluate" in result.stdout
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "sklearn", "matplotlib"}


@pytest.mark.parametrize("package", ["click", "pandas"])
def test_a_missing_extra_is_one_line(package):
    code = f"import sys; sys.modules[{package!r}] = None; from medlvq.cli import main; main()"
    result = python("-c", code, "fit", "d.csv", "y.csv", "-o", "m.json")
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "'cli' extra" in line


@pytest.mark.skipif(os.name != "posix", reason="Windows reports a closed pipe in another way")
def test_a_closed_pipe_ends_quietly(command):
    command("fit d.csv y.csv -o m.json")
    reader, writer = os.pipe()
    os.close(reader)
    result = python("-m", "medlvq", "predict", "m.json", "d.csv", stdout=writer)
    os.close(writer)
    assert result.stderr == ""


def test_importing_leaves_global_settings_alone():
    code = """
import warnings, matplotlib, numpy, pandas, sklearn.metrics, sklearn.model_selection, sys
def state():
    return dict(dict.items(matplotlib.rcParams)), warnings.filters[:], str(numpy.random.get_state())
before = state()
import medlvq.cli.report, medlvq.plot
print(state() == before, "matplotlib.pyplot" in sys.modules)
"""
    assert python("-c", code).stdout == "True False\n"
