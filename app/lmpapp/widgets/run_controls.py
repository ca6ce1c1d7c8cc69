"""Views of a `RunController`: its start and cancel buttons, its status and its error."""

from collections.abc import Callable

from ..runtime.run_controller import RunController
from .controls import make_button
from .layout import make_row
from .text import Text


def make_status_text(controller: RunController) -> Text:
    text = Text(kind="verdict")

    def render_state(*_: object) -> None:
        text.set_text(*controller.status.paragraphs, progress=controller.status.progress)

    controller.param.watch(render_state, "status")
    render_state()
    return text


def make_error_text(controller: RunController) -> Text:
    text = Text(controller.error, kind="error")
    controller.param.watch(lambda _: text.set_text(controller.error), "error")
    return text


class RunControls:
    """`buttons`, `status` and `error`, for the caller to lay out. The button `label` calls `start`."""

    def __init__(self, controller: RunController, label: str, start: Callable[[], None]) -> None:
        self.status = make_status_text(controller)
        self.error = make_error_text(controller)
        cancel_button = make_button("Cancel", controller.cancel_run)
        self.buttons = make_row(make_button(label, start, primary=True), cancel_button)

        def render_state(*_: object) -> None:
            # Hidden, not disabled: BokehJS fails if `disabled` changes during a page's first render.
            cancel_button.visible = controller.state.has_active_run

        controller.param.watch(render_state, "state")
        render_state()
