"""Scripts that the releases 01a29f0 and 7b2bf05 exported for ambiguous tables still repeat their analyses.

The archive has each release's scripts, their synthetic tables, and in responses.json the y that the release
read from each. It must never be edited.
"""

import json
import re
import runpy
import zipfile
from pathlib import Path

import pytest

import lmpcore as lmp

RELEASES = ("01a29f0", "7b2bf05")
ARCHIVE = Path(__file__).with_name("reference") / "released-table-scripts.zip"


@pytest.fixture(autouse=True)
def extract_archive(release, tmp_path, monkeypatch):
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path / release)


def run_and_check_script(name):
    namespace = runpy.run_path(f"{name}.py")
    assert namespace["data"].y.tolist() == json.loads(Path("responses.json").read_text())[name]
    return namespace


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", ["repeated", "repeated_sweep"])
def test_script_with_repeated_labels_runs_unchanged_because_it_states_its_prior(name):
    data = run_and_check_script(name)["data"]
    with pytest.raises(lmp.TableQuestion, match="repeated measures"):
        lmp.calibrate(data.observations)


@pytest.mark.parametrize(
    ("release", "name", "function", "option"),
    [
        *[(release, "annotated", "read_table", "annotated={'score': 'missing'}") for release in RELEASES],
        *[(release, "hidden", "read_table", "hidden_rows=True") for release in RELEASES],
        ("01a29f0", "code", "read_table", "missing='none'"),
        ("01a29f0", "year", "read_table", "header_row=0"),
        ("7b2bf05", "variance", "select", "trust_errors=True"),
    ],
)
def test_script_runs_once_it_has_the_option_that_its_question_names(name, function, option, capsys):
    script = Path(f"{name}.py")
    with pytest.raises(lmp.TableQuestion, match=re.escape(option)):
        runpy.run_path(script)
    source = re.sub(rf"(lmp\.{function}\([^)]*)\)", rf"\1, {option})", script.read_text("utf-8"))
    script.write_text(source, "utf-8")
    assert run_and_check_script(name)["result"].verdict() in capsys.readouterr().out
