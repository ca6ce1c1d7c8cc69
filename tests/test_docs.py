"""The documentation's examples run, its links resolve, and its limits match the code."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import lmpcore as lmp
from lmpapp.cli import main
from lmpcore import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def extract_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def extract_anchors(page):
    """Return the anchors that GitHub gives to the headings of `page`."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def extract_commands(page):
    return [
        line
        for block in extract_code_blocks(page, "sh")
        for line in block.splitlines()
        if line.startswith("lmp ")
    ]


@pytest.fixture(autouse=True)
def example_files(tmp_path, monkeypatch):
    mammals = pd.read_csv(Path(lmp.__file__).parent / "data" / "mammals.csv")
    mammals.set_axis(["species", "body", "brain"], axis=1).to_csv(tmp_path / "measurements.csv", index=False)
    mammals.iloc[:20, 1:2].to_csv(tmp_path / "proteins.csv", index=False)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if extract_code_blocks(page, "python")], ids=lambda page: page.name
)
@pytest.mark.slow
def test_python_examples_run_and_print(page, capsys):
    exec("\n".join(extract_code_blocks(page, "python")), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("command", [command for page in PAGES for command in extract_commands(page)])
@pytest.mark.slow
def test_command_examples_run_and_print(command, capsys):
    main(shlex.split(command, comments=True)[1:])
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!http|\?)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not anchor or anchor in extract_anchors(target), f"{name}#{anchor}"


def test_reference_lists_every_public_name_and_limit():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in lmp.__all__ if name not in text] == []
    table = text.split("## Limits")[1]
    for name in ("ROWS", "COLUMNS", "CURVE_N", "DRAWS", "CHAINS", "SWEEP_POINTS", "COCLUSTERING_N"):
        assert f" {getattr(limits, 'MAX_' + name):,} " in table
