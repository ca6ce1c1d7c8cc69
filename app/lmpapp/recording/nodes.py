"""Serialize one Panel object to a node: the JSON data from which view_tree.js renders it."""

from functools import cache
from html import escape
from typing import Any

import panel as pn
from bokeh.models import LayoutDOM

from ..figures.bokeh_plot import get_root_id, serialize_model
from ..widgets.markdown_view import MarkdownView, render_markdown
from ..widgets.output_view import render_output
from ..widgets.plot_view import PlotView
from ..widgets.resources import STYLESHEETS
from ..widgets.text import Html
from .plot_encoding import compact_content, renumber_model_ids

Node = dict[str, Any]
HIDDEN_STYLE = {"display": "none"}
_LAYOUT_PARAMETERS = set(pn.custom.JSComponent.param)


def render_live_only_notice(subject: str, plural: bool = False) -> str:
    """Return the HTML of a notice that `subject` needs `lmp serve`."""
    verb = "need" if plural else "needs"
    sentence = f"{escape(subject)} {verb} the live app."
    return f'<p class="small live-only">{sentence} Start it with <code>lmp serve</code>.</p>'


def serialize_style(view: Any) -> Node:
    """Return the CSS classes, inline style and style sheets of `view`."""
    sizes = {"min-width": view.min_width, "max-width": view.max_width}
    style = {name: f"{size}px" for name, size in sizes.items() if size} | dict(view.styles)
    if view.margin:
        sides = [view.margin] if isinstance(view.margin, int) else view.margin
        style["margin"] = " ".join(f"{side}px" for side in sides)
    if view.align == "end":
        style["align-self"] = "end"
    classes = list(view.css_classes)
    if view.sizing_mode == "stretch_width" or not isinstance(view, pn.widgets.Widget):
        classes.append("lmp-wide")
    return {
        "classes": classes,
        "style": style if view.visible else HIDDEN_STYLE,
        "stylesheets": [sheet for sheet in view.stylesheets if isinstance(sheet, str)],
    }


def serialize_leaf(view: Any) -> Node:
    """Return the node of a `view` that is not a row or a column."""
    if isinstance(view, Html):
        return serialize_style(view.object) | {"kind": "html", "text": view.object.text}
    if isinstance(view, pn.custom.JSComponent):
        return _serialize_js_component(view)
    if isinstance(view, pn.widgets.Button):
        return serialize_style(view) | {"kind": "button", "label": view.label}
    if isinstance(view, pn.widgets.Select):
        model = {"label": view.label, "options": list(view.options.items()), "value": view.value}
        return serialize_style(view) | {"kind": "select", "tag": view.tags[0], **model}
    return _serialize_third_party_view(view)


def _serialize_js_component(view: Any) -> Node:
    """Return the node of `view`, in which the keys that start with a dot are properties of its model."""
    node = serialize_style(view)
    node |= {f".{name}": getattr(view, name) for name in _list_model_properties(view.__class__)}
    node |= {"kind": "script", "source": view._esm, "type": type(view).__name__}
    node["stylesheets"] = [*view._stylesheets, *node["stylesheets"]]
    if view.tags:
        node["tag"] = view.tags[0]
    if isinstance(view, PlotView):
        node[".skeleton"] = renumber_model_ids(view.skeleton)
        node["needs_bokeh"] = True
        if view.content:
            logarithmic = view.figure.log_x or view.figure.log_y
            root = get_root_id(node[".skeleton"])
            node[".content"] = compact_content(view.content, logarithmic) | {"root": root}
    return node


@cache
def _list_model_properties(component_class: Any) -> list[str]:
    return [name for name in component_class.param if name not in _LAYOUT_PARAMETERS]


def _serialize_third_party_view(view: Any) -> Node:
    """Return the node of a pane or widget from a lecturer's own cell."""
    content = getattr(view, "object", None)
    if isinstance(view, pn.pane.HoloViews):
        import holoviews as hv

        content = hv.render(content, backend="bokeh")
    if isinstance(content, LayoutDOM):
        return {
            "kind": "bokeh",
            "item": renumber_model_ids(serialize_model(content)),
            "needs_bokeh": True,
            "classes": ["lmp-wide"],
            "stylesheets": STYLESHEETS,
        }
    if isinstance(view, pn.pane.Markdown | pn.pane.HTML) and isinstance(content, str):
        return serialize_leaf(MarkdownView(render_markdown(content)))
    if isinstance(view, pn.Spacer):
        return serialize_leaf(Html())
    html = None if content is None or callable(content) else render_output(content)
    if isinstance(html, str):
        return serialize_leaf(MarkdownView(html))
    return serialize_leaf(Html(render_live_only_notice("This part of the page")))
