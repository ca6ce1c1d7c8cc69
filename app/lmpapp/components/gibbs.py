"""A Gibbs sampler that the student advances one observation at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import lmpcore as lmp
from lmpcore.exact.enumeration import exact_posterior
from lmpcore.textbook.gibbs import compute_conditional, resample_label

from ..figures import sampler
from ..figures.figure import Figure
from ..settings.exhibit_settings import GibbsSettings
from ..widgets.controls import make_button
from ..widgets.layout import make_row
from .base.recordable import ButtonAction
from .exhibit import Exhibit


class GibbsStep(Exhibit):
    """The state of a Gibbs sampler, with buttons that advance it.

    Parameters
    ----------
    y : sequence of float
        Observations, few enough to enumerate their partitions.
    prior : lmpcore.Prior
        A prior with fixed parameters. A slider replaces its `theta`.
    tally : bool
        If True, plot the histogram of K over the iterations so far. Otherwise plot the assignment
        probabilities of the next observation.

    Examples
    --------
    >>> prior = lmp.Prior(structure="independence", theta=1, tau2=4, v2=0.25)
    >>> view = GibbsStep([-1.4, 0.3, 2.9], prior)
    >>> view.run_steps(6)
    >>> int(view.counts.sum())
    2
    """

    state_budget = 200
    labels: np.ndarray  # the cluster of each observation
    next_index: int  # the observation that the next step reassigns
    counts: np.ndarray  # counts[k] is the number of iterations that ended with k clusters

    def __init__(self, y: Sequence[float], prior: lmp.Prior, tally: bool = False) -> None:
        self.y = np.array(y, dtype=float)
        self.prior = prior
        self._shows_histogram = tally
        self._rng = np.random.default_rng(0)
        self._reset_state()
        plots = ["gibbs-clusters", "gibbs-tally" if tally else "gibbs-chances"]
        super().__init__(GibbsSettings(mass=prior.theta), plots)

    def figures(self, settings: GibbsSettings) -> dict[str, Figure]:
        if settings.mass != self.prior.theta:  # the counts so far belong to a different posterior
            self.prior = replace(self.prior, theta=settings.mass)
            self.counts[:] = 0
        figures = {
            "gibbs-clusters": sampler.plot_current_partition(
                self.y, self.labels, self.next_index, self._caption
            )
        }
        if self._shows_histogram:
            exact_pmf = exact_posterior(self.y, self.prior).k_pmf
            return figures | {
                "gibbs-tally": sampler.plot_sampled_against_exact(self.counts, exact_pmf, "iteration")
            }
        options = compute_conditional(self.y, self.labels, self.next_index, self.prior)
        return figures | {
            "gibbs-chances": sampler.plot_assignment_probabilities(self.y[self.next_index], options)
        }

    def run_steps(self, step_count: int) -> None:
        """Reassign `step_count` observations, scanning from the last to the first, and redraw."""
        self._step_count += step_count
        for _ in range(step_count):
            index = self.next_index
            previous_label = self.labels[index]
            self.labels = resample_label(self.y, self.labels, index, self.prior, self._rng)
            self.next_index = (index - 1) % self.y.size
            if index == 0:
                self.counts[np.unique(self.labels).size] += 1
            self._caption = self._describe_step(index, previous_label)
        self.redraw_plots()

    def build_sidebar(self) -> list[Any]:
        buttons = [
            make_button(label, partial(self.run_steps, action.increment), primary=True)
            if action.increment
            else make_button(label, self._restart_chain)
            for label, action in self.get_button_actions().items()
        ]
        return [make_row(*buttons), *super().build_sidebar()]

    def get_button_actions(self) -> dict[str, ButtonAction]:
        n = self.y.size
        if self._shows_histogram:
            increments = {"One iteration": n, "100 iterations": 100 * n, "Start again": 0}
            stops = [*range(0, 10 * n, n), *range(100 * n, 501 * n, 100 * n)]
        else:
            increments = {"One step": 1, "Start again": 0}
            stops = list(range(5 * n + 1))
        return {label: ButtonAction("steps", stops, increment) for label, increment in increments.items()}

    def show_state(self, values: Mapping[str, Any]) -> None:
        """Replay the chain to `values["steps"]`, with the same random numbers for every mass."""
        if values["mass"] != self.settings.mass or values["steps"] <= self._step_count:
            self._rng = np.random.default_rng(0)
            self._reset_state()
        super().show_state(values)
        self.run_steps(values["steps"] - self._step_count)

    def _describe_step(self, index: int, previous_label: int) -> str:
        label = self.labels[index]
        if label == previous_label:
            verb = "stayed in"
        elif np.sum(self.labels == label) == 1:
            verb = "opened"
        else:
            verb = "joined"
        return f"y = {self.y[index]:g} {verb} cluster {label + 1}."

    def _restart_chain(self) -> None:
        self._reset_state()
        self.redraw_plots()

    def _reset_state(self) -> None:
        self.labels = np.zeros(self.y.size, dtype=int)
        self.next_index = self.y.size - 1
        self.counts = np.zeros(self.y.size + 1, dtype=int)
        self._step_count = 0
        self._caption = "All start together."
