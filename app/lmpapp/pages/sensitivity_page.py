"""The Sensitivity page: the posterior explorer or the sweep, each built when it is first shown."""

from typing import Any

import panel as pn

from ..components.posterior_explorer import PosteriorExplorer
from ..components.sweep_view import SweepView
from ..settings.analysis import AnalysisSettings
from ..settings.explorer_settings import ExplorerSettings, SensitivitySettings
from ..widgets.controls import make_control
from ..widgets.layout import make_column


class SensitivityPage(pn.viewable.Viewer):
    def __init__(
        self, settings: SensitivitySettings, fit: AnalysisSettings, sliders: ExplorerSettings
    ) -> None:
        super().__init__()
        self.settings = settings
        self.views: dict[str, Any] = {}
        self._builders = {
            "explorer": lambda: PosteriorExplorer(fit, sliders),
            "sweep": lambda: SweepView(fit, settings.sweep),
        }
        self._containers: dict[str, pn.Column] = {}
        self._layout = make_column()
        self._is_visible = True
        settings.param.watch(lambda _: self.set_visible(self._is_visible), "view")
        self.set_visible(True)

    def set_visible(self, visible: bool) -> None:
        """Show the selected view. A hidden view computes nothing for changed settings."""
        self._is_visible = visible
        selected = self.settings.view
        if selected not in self.views:
            self.views[selected] = self._builders[selected]()
            layout = self.views[selected].__panel__()
            sidebar = layout[0]
            sidebar.insert(0, make_control(self.settings, "view"))
            self._containers[selected] = make_column(layout)
            self._layout.append(self._containers[selected])
        for name, view in self.views.items():
            self._containers[name].visible = name == selected
            view.set_visible(visible and name == selected)

    def start_run(self) -> None:
        """Run the sweep, which must be the selected view."""
        self.views["sweep"].start_run()

    def stop_runs(self) -> None:
        self.set_visible(False)
        for view in self.views.values():
            view.controller.reset_state()

    def __panel__(self) -> pn.Column:
        return self._layout
