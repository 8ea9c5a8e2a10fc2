"""The manual's code runs, its links lead somewhere, and the examples work."""

import doctest
import inspect
import re
import runpy
import shlex
from pathlib import Path

import pytest

import medlvq
from medlvq.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def code_of(page):
    """Each block of Python, and the output that follows it, if any does."""
    pattern = r"^```python\n(.*?)^```(?:\n\n```output\n(.*?)^```)?"
    return re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(code_of, PAGES)), ids=lambda page: page.name)
def test_the_code_runs_and_prints_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block, shown in code_of(page):
        exec(compile(block, page.name, "exec"), namespace)
        printed = capsys.readouterr().out
        assert not shown or printed.split() == shown.split()


def test_each_recipe_prints_what_the_page_shows(tmp_path, monkeypatch, capsys):
    """A recipe is a shell session: `cat` shows a file, and ... stands for any text."""
    monkeypatch.chdir(tmp_path)
    sessions = re.findall(
        r"^```console\n(.*?)^```",
        (ROOT / "docs/objects.md").read_text("utf-8"),
        re.DOTALL | re.MULTILINE,
    )
    assert len(sessions) == 6
    for step in re.split(r"^\$ ", "".join(sessions), flags=re.MULTILINE)[1:]:
        line, _, shown = step.partition("\n")
        program, *words = shlex.split(line)
        if program == "cat":
            Path(words[0]).write_text(shown)
            continue
        with pytest.raises(SystemExit, match="0"):
            main(words)
        assert doctest.OutputChecker().check_output(
            shown, capsys.readouterr().out, doctest.ELLIPSIS
        )


def public_objects():
    modules = (medlvq, medlvq.objectives, medlvq.proximity, medlvq.io)
    return [getattr(module, name) for module in modules for name in module.__all__]


@pytest.mark.parametrize("public", public_objects(), ids=lambda public: public.__name__)
def test_the_example_in_a_docstring_runs(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(public.__doc__, {}, public.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert not failed
    assert attempted or public in (medlvq.load, medlvq.show_versions)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_api_page_has_the_real_signatures():
    listing = re.search(r"```text\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)[
        1
    ]
    listed = re.findall(r"(\w+)\((.*?)\)", listing, re.DOTALL)
    assert len(listed) == 7
    for name, arguments in listed:
        real = inspect.signature(getattr(medlvq, name)).parameters.values()
        written = inspect.signature(
            eval(f"lambda {' '.join(arguments.split())}: 0")
        ).parameters.values()
        assert [(p.name, p.kind, p.default) for p in real] == [
            (p.name, p.kind, p.default) for p in written
        ]


@pytest.mark.parametrize("name", ["strings", "fingerprints"])
def test_an_example_learns_its_task(name, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert float(re.search(r"F1 +(\S+)", capsys.readouterr().out)[1]) > 0.7


def test_the_demo_prints_measures_and_writes_its_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "demo.py"))
    assert len(re.findall(r"^\w+ +0\.[789]\d+ +0\.", capsys.readouterr().out, re.MULTILINE)) == 3
    assert "KernelMaxEnt" in (tmp_path / "demo-report.html").read_text("utf-8")


def test_github_gets_the_same_workflow():
    copy = ROOT / ".github/workflows/wheels.yml"
    if not (ROOT / ".git").exists() and not copy.exists():
        pytest.skip("not a clone")
    assert copy.read_text() == (ROOT / "wheels.yml").read_text()
