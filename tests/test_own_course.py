"""A lecturer's notebooks and data sets, served with `--lessons` and `--data`."""

import re
from pathlib import Path

import nbformat
import pytest
from browser_driver import run_lmp_serve
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.course.notebooks import find_lessons
from lmpapp.settings.catalog import _read_datasets

AUTHORING_GUIDE = (Path(__file__).parents[1] / "docs" / "authoring.md").read_text("utf-8")
CELL_SOURCES = [
    "%matplotlib inline\nimport pandas as pd\ntable = pd.read_csv('Tree heights.csv')\n"
    "print('<b>rows', len(table))",
    "table.head(2)",
    "import matplotlib.pyplot as plt\nplt.plot(table.height)\nplt.show()",
    "import holoviews as hv\nhv.extension('bokeh')\nhv.Curve([1, 3, 2])",
    "from IPython.display import Math, display\ndisplay(Math(r'\\frac{a}{b}'))",
    "x = 1\nx / 0",
    *re.findall(r"^```py\n(.*?)^```", AUTHORING_GUIDE, re.DOTALL | re.MULTILINE),
]


def write_notebook(path, *sources):
    nbformat.write(
        new_notebook(cells=[new_markdown_cell(f"# On {path.stem}"), *map(new_code_cell, sources)]), path
    )


def test_lessons_are_sorted_by_number(tmp_path):
    for name in ("10-last", "02 Second", "2-twin", "Extra reading"):
        write_notebook(tmp_path / f"{name}.ipynb")
    assert list(find_lessons(tmp_path)) == ["2", "2-twin", "10", "extra-reading"]


def test_serve_rejects_invalid_lessons_and_data(tmp_path):
    with pytest.raises(SystemExit, match="not a directory with notebooks"):
        main(["serve", "--lessons", str(tmp_path)])
    (tmp_path / "1.ipynb").write_text("not JSON")
    with pytest.raises(SystemExit, match=r"1\.ipynb cannot be read"):
        main(["serve", "--lessons", str(tmp_path)])
    (tmp_path / "galaxies.csv").write_text("y\n1\n2\n4\n")
    with pytest.raises(SystemExit, match="taken"):
        main(["serve", "--data", str(tmp_path / "galaxies.csv")])


def test_server_shows_custom_lessons_and_data(tmp_path, open_tab):
    write_notebook(tmp_path / "week one.ipynb", *CELL_SOURCES)
    data_file = tmp_path / "Tree heights.csv"
    data_file.write_text("height\n" + "\n".join(str(i * i % 17) for i in range(23)))
    with run_lmp_serve("--lessons", str(tmp_path), "--data", str(data_file)) as server:
        tab = open_tab(f"{server.url}?page=lessons", height=3000)
        tab.wait_for_text("<b>rows 23")
        tab.wait_for_text("Error in week one.ipynb, cell 7, line 2. ZeroDivisionError")
        for selector in ("table.dataframe", "article img", ".math svg", ".bk-Figure canvas"):
            tab.page.locator(selector).first.wait_for()
        tab.click_button("Fewer")
        tab.wait_for_text("Data: Tree heights")
        tab.wait_for_text("Your answer, in words")
        assert tab.page.get_by_text("Error in").count() == 1
        tab.page.goto(f"{server.url}?page=compare&fit.data=tree-heights")
        tab.wait_for_text("of the 23 observations")
        tab.page.goto("about:blank")


def test_table_with_repeated_labels_is_offered_both_grouped_and_as_independent_rows():
    datasets, _ = _read_datasets(Path(lmp.__file__).with_name("data") / "sleep.csv")
    by_title = {data.title: (data, source) for data, source in datasets if data.y_label == "reaction"}
    assert list(by_title) == ["sleep: reaction, grouped by subject", "sleep: reaction, as independent rows"]
    for (data, source), group_count in zip(by_title.values(), (18, 180), strict=True):
        assert data.observations.group_count == group_count
        assert lmp.select(source.table, **source.select_options).prior == data.prior
    assert data.name == "sleep: reaction"  # from which the key in a link is made
