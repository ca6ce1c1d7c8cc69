"""Render recorded parts as an HTML document, in the app's page template."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from bokeh.util.paths import bokehjs_path

from ..course.glossary import GLOSSARY
from ..widgets.resources import STYLESHEETS, build_script, read_assets
from .packing import Pack, make_pack
from .recorder import Recorder

_PAGE_FORMAT = 2  # of a page's data; each page embeds the script that reads it
_DIRECTORY = Path(__file__).parent
_SCRIPTS = ("loader.js", "view_tree.js", "player.js", "lesson_page.js", "main.js")


@cache
def pack_libraries() -> dict[str, Pack]:
    """Return the scripts of the installed BokehJS and its MathJax, by library name."""
    files = {"bokeh": "bokeh.min.js", "mathjax": "bokeh-mathjax.min.js"}
    directory = bokehjs_path() / "js"
    return {name: make_pack((directory / file).read_text("utf-8")) for name, file in files.items()}


def render_document(
    title: str, content: Mapping[str, Any], navigation_html: str = "", inline_packs: tuple[Pack, ...] = ()
) -> bytes:
    """Return a page in which main.js shows `content`. Without `navigation_html` it has no header."""
    page = make_pack(
        {
            "format": _PAGE_FORMAT,
            "libraries": {name: library.name for name, library in pack_libraries().items()},
            "base_stylesheet": read_assets(_DIRECTORY / "view_tree.css"),
            "theme_stylesheets": STYLESHEETS,
            **content,
        }
    )
    html = _read_template(_DIRECTORY.parent / "pages" / "shell.html").render(
        base=_read_template(_DIRECTORY / "base.html"),
        title=title,
        headerless=not navigation_html,
        is_lesson="lesson" in content,
        tokens=read_assets("tokens.css"),
        glossary=GLOSSARY,
        embed=str,
        roots={"navigation": navigation_html, "content": ""},
        script=build_script("printing.js", *(_DIRECTORY / name for name in _SCRIPTS)),
        packs=(*inline_packs, page),
        page_pack_name=page.name,
    )
    return html.encode()


def render_standalone_document(view: Any) -> bytes:
    """Record `view`, and return a page that embeds its states and the libraries that it needs."""
    recorder = Recorder()
    part = recorder.record_view(view)
    libraries = [pack_libraries()[name] for name in sorted(recorder.libraries)]
    title = "; ".join(part["titles"]) or "Local-mass priors"
    return render_document(title, {"parts": [part]}, inline_packs=(*libraries, *recorder.packs.values()))


@cache
def _read_template(path: Path) -> jinja2.Template:
    return jinja2.Template(path.read_text("utf-8"))
