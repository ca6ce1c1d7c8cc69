"""The figures of one fit on the scale of its response: groups, coefficients and the predictive check."""

import lmpcore as lmp
from lmpcore.experiments.comparison import STAGES

from .coefficients import plot_coefficients
from .figure import Figure
from .group_estimates import plot_group_estimates
from .predictive_check import plot_predictive_check

MODEL_PLOTS = ("data", "coefficients", "replicates")


def build_model_figures(data: lmp.Dataset, fit: lmp.Fit, coordinate: int = 0) -> dict[str, Figure]:
    """Return those of `MODEL_PLOTS` that apply to the model."""
    fits = {(fit.prior.structure, STAGES[1]): fit}  # only that stage gets its structure's color and label
    figures = {}
    if data.observations.has_group_estimates:
        figures["data"] = plot_group_estimates(data, fit.prior, fits)
    if data.x is not None:
        figures["coefficients"] = plot_coefficients(data, fits)
    return figures | {"replicates": plot_predictive_check(data, fit, coordinate)}
