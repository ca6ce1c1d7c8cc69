import ast
import subprocess
import sys
from pathlib import Path

from lmpcore.model.links import COUNT_LINKS


def get_loaded_modules(statement):
    code = f"{statement}; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_core_loads_no_app_library_even_indirectly():
    modules = get_loaded_modules("import lmpcore, lmpcore.paper")
    assert modules.isdisjoint({"lmpapp", "panel", "bokeh", "holoviews", "param"})


def test_first_page_loads_no_unused_slow_library():
    modules = get_loaded_modules("from lmpapp.pages.shell import Shell; Shell({})")
    assert modules.isdisjoint({"holoviews", "matplotlib", "arviz_stats", "scipy.optimize", "scipy.stats"})


def test_only_its_link_and_its_kernels_name_a_count_likelihood():
    root = Path(__file__).parents[1]
    paths = {
        path.relative_to(root).as_posix()
        for path in [*root.glob("lmpcore/**/*.py"), *root.glob("app/**/*.py")]
        if any(
            isinstance(node, ast.Constant) and node.value in COUNT_LINKS
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
        )
    }
    outside = {path for path in paths if not path.startswith("lmpcore/likelihoods/mixed/")}
    assert outside == {"lmpcore/model/links.py", "lmpcore/data/bundled.py"}
