"""The coefficients of a regression under each fit, for a CSV file and for display."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

import lmpcore as lmp
from lmpcore.experiments.findings import CURVE_LABELS
from lmpcore.formatting import find_min_width, format_estimate


def build_coefficient_table(fits: Mapping[tuple[str, str], lmp.Fit]) -> pd.DataFrame:
    """Return `Fit.coefficients` of each of `fits`, on the link scale, by structure, stage and term."""
    return pd.concat({key: fit.coefficients for key, fit in fits.items()}, names=["structure", "setting"])


def format_coefficient_table(fits: Mapping[tuple[str, str], lmp.Fit]) -> pd.DataFrame:
    """Return each slope as "mean (low to high)", with a column for each fit. For counts it is a ratio."""
    first_fit = next(iter(fits.values()))
    slopes = np.array([fit.coefficients[["mean", "low", "high"]].iloc[1:] for fit in fits.values()])
    if first_fit.data.link.ratio_name:
        slopes = np.exp(np.minimum(slopes, 700))
    rows = [  # terms differ in their units, so each has its own precision
        [format_estimate(*estimate, width=find_min_width(estimates)) for estimate in estimates]
        for estimates in slopes.transpose(1, 0, 2)
    ]
    columns = pd.MultiIndex.from_tuples([(CURVE_LABELS[structure], stage) for structure, stage in fits])
    return pd.DataFrame(rows, first_fit.coefficients.index[1:], columns)


def describe_coefficients(data: lmp.Dataset) -> str:
    if not data.link.ratio_name:
        return "Each slope's posterior mean (95% interval), per unit of its covariate."
    return (
        f"Each {data.link.ratio_name} (95% posterior interval), per unit of its covariate. "
        "The CSV file has their logs, the slopes."
    )
