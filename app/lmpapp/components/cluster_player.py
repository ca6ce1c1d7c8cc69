"""One data set under each prior structure, coloured by cluster, with an inflation slider."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import panel as pn

import lmpcore as lmp
from lmpcore import limits
from lmpcore.cancellation import CancellationCheck
from lmpcore.model.prior import validate_prior
from lmpcore.model.structures import PAPER_STRUCTURES, validate_structures
from lmpcore.posterior.run_options import RunOptions
from lmpcore.posterior.sampling import get_last_result, iterate_fits, spawn_seeds
from lmpcore.validation import validate_range

from ..export.analysis_report import describe_data
from ..figures.animation import ClusterAnimation, build_animation
from ..figures.clusters import ClusterFigures
from ..runtime.result_cache import SharedWork
from ..runtime.run_controller import RunController
from ..runtime.run_state import RunState
from ..runtime.scheduling import is_served
from ..widgets.cluster_animation import ClusterAnimationView
from ..widgets.layout import make_column
from ..widgets.run_controls import RunControls
from ..widgets.text import Text
from .base.recordable import Recordable

INFLATIONS = (1, 3, 10, 25, 100, 300, 1000)


class AnimationRequest(NamedTuple):
    """Everything that the animation depends on: its key in the result cache."""

    data: str | lmp.Dataset
    prior: lmp.Prior
    structures: tuple[str, ...]
    inflations: tuple[float, ...]
    coordinates: tuple[int, ...]


class AnimationOutput(NamedTuple):
    animation: ClusterAnimation
    json: str


class ClusterPlayer(Recordable):
    """An animation of posterior draws, with the data coloured by cluster.

    Every inflation is fitted when the player is first shown. The fits are then shared by all sessions.

    Parameters
    ----------
    data : str or Dataset
        A data set, or the name of a bundled one.
    inflation : float
        The initial value of the slider.
    prior : Prior, optional
        By default, the data set's own prior.
    structures : sequence of str
        The prior structures, each of which gets a panel.
    inflations : sequence of float
        The values of the slider. 1 and `inflation` are always included.
    coordinates : tuple of int
        The indices of the two plotted columns of multivariate data.

    Examples
    --------
    >>> ClusterPlayer("galaxies", inflations=[1, 25]).data.y.size
    82
    """

    def __init__(
        self,
        data: str | lmp.Dataset = "galaxies",
        inflation: float = 1,
        *,
        prior: lmp.Prior | None = None,
        structures: Sequence[str] = PAPER_STRUCTURES,
        inflations: Sequence[float] = INFLATIONS,
        coordinates: tuple[int, int] = (0, 1),
    ) -> None:
        super().__init__()
        self.data = data if isinstance(data, lmp.Dataset) else lmp.load_dataset(data)
        slider_values = {
            float(validate_range("The inflation", value, 1 / limits.MAX_INFLATION, limits.MAX_INFLATION))
            for value in (1, inflation, *inflations)
        }
        self._request = AnimationRequest(
            data=data,
            prior=self.data.prior if prior is None else validate_prior(prior),
            structures=validate_structures(structures),
            inflations=tuple(sorted(slider_values)),
            coordinates=tuple(coordinates),
        )
        self.animation: ClusterAnimation | None = None
        self.animation_view = ClusterAnimationView(
            animation=self._build_pictures(None).to_json(), inflation=inflation
        )
        self.controller = RunController()
        self.run_controls = RunControls(self.controller, "Run the sampler", self.start_run)
        self.controller.param.watch(self._update_buttons, "state")
        self._update_buttons()

    def start_run(self) -> None:
        self.controller.start_run(lambda: SharedWork(self._request, self._fit_all), self._show_output)

    def pictures(self) -> ClusterFigures:
        """Wait for the fits, and return the frames: `.figure(structure, inflation, draw)` is one of them."""
        if self.animation is None:
            if self.controller.job is None:
                self.start_run()
            self.controller.wait_for_result()
        return self._build_pictures(self.animation)

    def build_layout(self) -> pn.viewable.Viewable:
        if is_served():
            self.start_run()
        else:  # a notebook blocks until the result is ready, as for any other cell
            self.pictures()
        controls = self.run_controls
        credit = Text(describe_data(self.data), kind="small")
        return make_column(controls.error, self.animation_view, controls.status, controls.buttons, credit)

    def _update_buttons(self, *_: object) -> None:
        """The player starts by itself, so it needs a button only after a cancellation."""
        self.run_controls.buttons.visible = self.controller.state is RunState.CANCELLED

    def _build_pictures(self, animation: ClusterAnimation | None) -> ClusterFigures:
        return ClusterFigures(self.data, self._request.prior, animation, self._request.coordinates)

    def _fit_all(self, check_cancelled: CancellationCheck) -> Iterator[AnimationOutput | float]:
        """Yield the completed fraction after each fit, and then the animation."""
        request = self._request
        keys = [(structure, value) for value in request.inflations for structure in request.structures]
        fits = {}
        for (structure, inflation), seed in zip(keys, spawn_seeds(0, len(keys)), strict=True):
            prior = request.prior.with_structure(structure).inflated(inflation)
            rounds = iterate_fits(
                self.data.observations, [prior], [seed], RunOptions(check_cancelled=check_cancelled)
            )
            fits[structure, inflation] = get_last_result(rounds)[0]
            yield len(fits) / len(keys)
        animation = build_animation(fits)
        yield AnimationOutput(animation, self._build_pictures(animation).to_json())

    def _show_output(self, output: AnimationOutput | float, finished: bool) -> None:
        if isinstance(output, AnimationOutput):
            self.animation = output.animation
            self.animation_view.animation = output.json
            self.controller.set_status(output.animation.note)
        else:
            self.controller.set_status(
                "Fitting each structure at each inflation, once only.", progress=output
            )
