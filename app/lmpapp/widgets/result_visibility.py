"""Show a result at full opacity only while it belongs to the current settings."""

from collections.abc import Sequence

import panel as pn

from ..runtime.run_controller import RunController
from ..runtime.run_state import ResultState
from .layout import set_dimmed


def bind_result_views(controller: RunController, views: Sequence[pn.viewable.Viewable]) -> None:
    """Hide `views` while the result of `controller` is absent, and dim them while it is stale."""

    def render_state(*_: object) -> None:
        visible = controller.result_state is not ResultState.ABSENT
        for view in views:
            if view.visible != visible:
                view.visible = visible
            set_dimmed(view, controller.result_state is ResultState.STALE)

    controller.param.watch(render_state, "result_state")
    render_state()


def bind_downloads(controller: RunController, downloads: Sequence[pn.widgets.FileDownload]) -> None:
    """Show `downloads` only while the result of `controller` is final and current."""

    def render_state(*_: object) -> None:
        for download in downloads:
            download.visible = controller.result_state is ResultState.CURRENT

    controller.param.watch(render_state, "result_state")
    render_state()
