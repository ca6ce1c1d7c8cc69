"""Set a live component to every combination of its dials' stops, and record what it shows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import panel as pn

from lmpcore.errors import InputError

from ..widgets.plot_view import PlotView
from ..widgets.text import Html
from .nodes import HIDDEN_STYLE, render_live_only_notice
from .packing import Pack, make_pack
from .view_tree import Snapshot, ViewTree

Part = dict[str, Any]  # one recorded component: the argument of mountPart in player.js
_MAX_BUDGET_MULTIPLE = 20


class StateSpace(NamedTuple):
    """The states of a component to record."""

    component_name: str
    dials: dict[str, list[Any]]  # the stops of each dial
    initial_values: dict[str, Any]
    buttons: dict[str, dict[str, Any]]  # by label: a dial and its increment, or the values of several dials
    run_dial: str | None  # the dial that counts sampler runs
    state_budget: int
    show_state: Callable[[Mapping[str, Any]], None]


@dataclass
class Recorder:
    """Accumulates the resources of the parts that it records."""

    packs: dict[str, Pack] = field(default_factory=dict)  # of states, which a page loads on demand
    libraries: set[str] = field(default_factory=set)

    def record_view(self, view: Any) -> Part:
        """Return the recording of `view`.

        A component may define `record_with(recorder)`, or name in `live_only_feature` what it needs a server
        for. Anything else is recorded in its current state.
        """
        if hasattr(type(view), "record_with"):
            part: Part = view.record_with(self)
            return part
        if feature := getattr(type(view), "live_only_feature", None):
            return self.record_static(Html(f'<div class="verdict">{render_live_only_notice(feature)}</div>'))
        return self.record_static(pn.panel(view)) | {"is_exhibit": isinstance(view, PlotView)}

    def record_static(self, layout: Any, supported_controls: tuple[str, ...] = ()) -> Part:
        """Return the current state of `layout`. The page's own script handles `supported_controls`."""
        tree = ViewTree(layout, supported_controls)
        return self._build_part(tree, tree.take_snapshot())

    def record_states(self, layout: Any, space: StateSpace) -> Part:
        """Record `layout` in every state of `space`, and restore its initial state."""
        tree = ViewTree(layout, [*space.dials, *space.buttons])
        if space.run_dial is None:
            space.show_state(space.initial_values)
        initial_snapshot = _restrict_controls(tree.take_snapshot(), space.dials)
        _validate_state_count(space, initial_snapshot)
        space.show_state(space.initial_values)
        part = self._build_part(tree, initial_snapshot)
        index, states = _enumerate_states(tree, space)
        space.show_state(space.initial_values)  # the settings may be shared, or displayed in a notebook
        pack = make_pack({"index": index, "states": states})
        self.packs[pack.name] = pack
        return part | {
            "dials": [
                {"name": name, "stops": stops, "initial": space.initial_values[name]}
                for name, stops in space.dials.items()
            ],
            "buttons": space.buttons,
            "run_dial": space.run_dial,
            "states_pack": pack.name,
        }

    def _build_part(self, tree: ViewTree, snapshot: Snapshot) -> Part:
        self.libraries |= tree.libraries
        nested = [self.record_view(component) for component in tree.nested_components]
        return {"nodes": snapshot, "nested": nested, "titles": tree.get_plot_titles()}


def _is_control_hidden(dial: str, snapshot: Snapshot) -> bool:
    return any(node.get("tag") == dial and node["style"] == HIDDEN_STYLE for node in snapshot.values())


def _validate_state_count(space: StateSpace, snapshot: Snapshot) -> None:
    state_count = math.prod(
        len(stops) for name, stops in space.dials.items() if not _is_control_hidden(name, snapshot)
    )
    limit = _MAX_BUDGET_MULTIPLE * space.state_budget
    if state_count > limit:
        raise InputError(
            f"The controls of this {space.component_name} have {state_count:,} states together, and the "
            f"limit is {limit:,}. Give it fewer controls, or fewer values with `with_stops`."
        )


def _enumerate_states(tree: ViewTree, space: StateSpace) -> tuple[Any, list[Snapshot]]:
    """Return the states' indices, in lists nested by dial, and the states.

    A dial whose control is hidden stays at its initial value, and its list has one entry.
    """
    # Each state gets the axis ranges that the live plot has after a direct change from the initial state.
    initial_ranges = {plot: plot.ranges for plot in tree.plots}
    states: list[Snapshot] = []

    def record_state(values: dict[str, Any]) -> int:
        for plot, ranges in initial_ranges.items():
            plot.ranges = ranges
        space.show_state(values)
        states.append(_drop_stale_plots(_restrict_controls(tree.take_snapshot(), space.dials)))
        return len(states) - 1

    def visit_dials(values: dict[str, Any]) -> Any:
        if len(values) == len(space.dials):
            return record_state(values)
        name = list(space.dials)[len(values)]
        initial_value = space.initial_values[name]
        initial_branch = visit_dials(values | {name: initial_value})
        if _is_control_hidden(name, states[-1]):
            return [initial_branch]
        return [
            initial_branch if stop == initial_value else visit_dials(values | {name: stop})
            for stop in space.dials[name]
        ]

    return visit_dials({}), states


def _drop_stale_plots(snapshot: Snapshot) -> Snapshot:
    """Remove the data of dimmed plots, so that they keep the last state viewed, not the last recorded."""
    for node in snapshot.values():
        if "stale" in node["classes"] and ".content" in node:
            del node[".content"], node[".skeleton"]
    return snapshot


def _restrict_controls(snapshot: Snapshot, dials: dict[str, list[Any]]) -> Snapshot:
    """Limit each dial's control to its stops, and zero its value, which the browser maintains."""
    for node in snapshot.values():
        if stops := dials.get(node.get("tag", "")):
            for name in {"value", ".value", ".releases"} & node.keys():
                node[name] = 0
            for name in {"options", ".options"} & node.keys():
                node[name] = [option for option in node[name] if option[1] in stops]
            if ".stops" in node:
                node[".stops"] = stops
    return snapshot
