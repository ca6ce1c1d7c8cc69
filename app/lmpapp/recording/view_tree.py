"""Snapshots of a Panel layout as JSON data, which view_tree.js renders."""

from collections.abc import Collection
from functools import cache
from typing import Any

import panel as pn

from lmpcore.formatting import join_words

from ..widgets.plot_view import PlotView
from ..widgets.text import Html
from .nodes import Node, render_live_only_notice, serialize_leaf, serialize_style

Snapshot = dict[int, Node]  # by node id, which is stable between snapshots; the root's is 0


class ViewTree:
    """The layout `root`. A notice replaces each control that is not in `supported_controls`.

    `supported_controls` holds setting names and button labels. `nested_components` lists the recordable
    components found inside `root`, which are recorded separately.
    """

    def __init__(self, root: Any, supported_controls: Collection[str] = ()) -> None:
        self.nested_components: list[Any] = []
        self.plots: list[PlotView] = []
        self.libraries: set[str] = set()
        self._root = root
        self._supported_controls = supported_controls
        self._node_ids: dict[Any, int] = {}

    def take_snapshot(self) -> Snapshot:
        snapshot: Snapshot = {}
        self._add_node(self._root, snapshot)
        return snapshot

    def get_plot_titles(self) -> list[str]:
        return list(dict.fromkeys(plot.figure.title for plot in self.plots if plot.figure and plot.visible))

    def _get_node_id(self, key: Any) -> int:
        if key not in self._node_ids:
            self._node_ids[key] = len(self._node_ids)
            if isinstance(key, PlotView):
                self.plots.append(key)
        return self._node_ids[key]

    def _add_node(self, view: Any, snapshot: Snapshot) -> int:
        node_id = self._get_node_id(view)
        if view is not self._root and (owner := getattr(view, "owner", None)) is not None:
            if owner not in self.nested_components:
                self.nested_components.append(owner)
            index = self.nested_components.index(owner)
            snapshot[node_id] = {"kind": "nested", "index": index, "classes": ["lmp-wide"]}
        elif isinstance(view, pn.Column | pn.Row):
            kind = "row" if isinstance(view, pn.Row) else "column"
            children = self._add_children(view, snapshot)
            snapshot[node_id] = serialize_style(view) | {"kind": kind, "children": children}
        else:
            snapshot[node_id] = serialize_leaf(view)
            self.libraries |= _get_required_libraries(snapshot[node_id])
        return node_id

    def _add_children(self, layout: Any, snapshot: Snapshot) -> list[int]:
        unsupported = [child for child in layout if self._needs_server(child)]
        child_ids = [self._add_node(child, snapshot) for child in layout if child not in unsupported]
        labels = [f"“{_get_label(child)}”" for child in unsupported if child.visible]
        if labels:
            notice_id = self._get_node_id((layout, "notice"))
            snapshot[notice_id] = _serialize_notice(tuple(labels))
            child_ids.insert(layout.index(unsupported[-1]) + 1 - len(unsupported), notice_id)
        return child_ids

    def _needs_server(self, view: Any) -> bool:
        if "collapsible" in view.css_classes:
            return True
        if isinstance(view, pn.widgets.Widget) or view.tags:
            return next(iter(view.tags), getattr(view, "label", None)) not in self._supported_controls
        return False


@cache
def _serialize_notice(labels: tuple[str, ...]) -> Node:
    return serialize_leaf(Html(render_live_only_notice(join_words(labels), plural=len(labels) > 1)))


def _get_label(view: Any) -> str:
    control = view[0] if "collapsible" in view.css_classes else view
    label = getattr(control, "title", "") or getattr(control, "label", "")
    return label or next(iter(view.tags), "A control")


def _get_required_libraries(node: Node) -> set[str]:
    if 'class="math' in node.get(".html", "") or r"class=\"math" in node.get(".question", ""):
        return {"bokeh", "mathjax"}
    return {"bokeh"} if "needs_bokeh" in node else set()
