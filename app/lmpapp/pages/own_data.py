"""The Your data page: import a table, choose its columns, see the data, and set the prior."""

from collections.abc import Callable

import panel as pn

import lmpcore as lmp

from ..components.elicitation import Elicitation
from ..settings.analysis import CLUSTER_COUNT_SETTINGS, OWN_DATA, AnalysisSettings
from ..widgets.controls import make_button
from ..widgets.data_import.data_picker import READING_MESSAGE, DataPicker
from ..widgets.layout import make_column, make_grid, make_row
from ..widgets.text import Text, make_heading

_INVITATION = (
    "Bring a table with one row for each observation, and find its clusters and whether they depend on "
    "the prior. The table stays in this session's memory: it is never saved, and never put in a link."
)


class OwnDataPage(pn.viewable.Viewer):
    """The import step beside the columns and a plot of the data, above the controls of the prior.

    Parameters
    ----------
    settings : AnalysisSettings
        Receives the data set and the prior.
    onward : dict
        Maps the label of each button to its callback.

    Examples
    --------
    >>> page = OwnDataPage(AnalysisSettings(), onward={})
    >>> page.picker.load_file("masses.csv", b"mass\\n3.4\\n1.5\\n465")
    >>> page.picker.controller.wait_for_result()
    >>> page.settings.get_dataset_or_none().y.tolist()
    [3.4, 1.5, 465.0]
    """

    live_only_feature = "Bringing your own data"  # a recording shows a notice instead of this page

    def __init__(self, settings: AnalysisSettings, onward: dict[str, Callable[[], None]]) -> None:
        super().__init__()
        self.settings = settings
        self.picker = DataPicker(settings)
        self.elicitation = Elicitation(settings)
        self._onward = onward
        self._shows_default_data = False

    def __panel__(self) -> pn.viewable.Viewable:
        settings = self.settings
        picker = self.picker
        elicitation = self.elicitation
        controls = elicitation.controls
        buttons = [
            make_button(label, callback, primary=index == 0)
            for index, (label, callback) in enumerate(self._onward.items())
        ]

        def show_default_data() -> None:
            self._shows_default_data = True
            settings.data = lmp.DATASETS[0]
            update_visibility()

        invitation = make_column(make_heading("Your data"), Text(_INVITATION))
        example_button = make_row(make_button("No table? Use a bundled data set", show_default_data))
        data_menu = make_column(controls["data"])
        columns = make_column(picker.notice, picker.columns)
        prior_error = make_column(elicitation.error_message, controls.likelihood_buttons)
        # The minimum height keeps the buttons in position while the table is read again.
        plot = make_column(elicitation.plots["your-data"], prior_error, styles={"min-height": "19em"})
        result = make_column(plot, make_row(*buttons))
        import_step = make_row(
            make_column(invitation, picker, example_button, styles={"flex": "4 1 28em", "max-width": "52em"}),
            make_column(data_menu, columns, result, styles={"flex": "3 1 24em"}),
        )
        import_step.styles = {"gap": "0.8em 1.8em", "align-items": "flex-start"}
        prior_controls = controls.make_column(
            [*CLUSTER_COUNT_SETTINGS, "spread", "process", "sigma", "dirichlet_concentration"]
        )
        prior = make_column(
            make_heading("The prior"),
            make_grid(
                prior_controls,
                elicitation.plots["implied"],
                make_column(*controls.make_advanced_sections(include_cluster_count=False)),
                min_width=290,
                columns=3,
            ),
            elicitation.description,
        )

        def update_visibility(*_: object) -> None:
            is_own = settings.data == OWN_DATA
            is_bundled = not is_own and (
                settings.data != lmp.DATASETS[0] or self._shows_default_data or picker.file is not None
            )
            has_data = is_bundled or isinstance(settings.upload, tuple)
            is_reading = settings.upload == READING_MESSAGE
            invitation.visible = picker.file is None
            example_button.visible = picker.file is None and not is_bundled
            data_menu.visible = is_bundled
            prior_error.visible = has_data  # the import step shows its own errors
            if not is_reading:  # else the layout would jump at every tick
                columns.visible = is_own and picker.has_table
                result.visible = has_data
                prior.visible = has_data

        settings.param.watch(update_visibility, ["data", "upload"], onlychanged=False)
        update_visibility()
        return make_column(import_step, prior)
