"""The observations of an analysis, with their labels and provenance."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..model.calibration import calibrate
from ..model.covariates import Coding
from ..model.links import LINKS, Link
from ..model.observations import Observations, validate_observations
from ..model.prior import Prior
from ..model.subsample import Subsample
from .options import TableQuestion


class Omission(NamedTuple):
    """A row that was left out, and its line in the file, if it came from one."""

    line: int | None
    label: str
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """Observations with their names, as from `load_dataset` or `select`.

    Attributes
    ----------
    y, x, se : ndarray
        The response, with a column for each of `y_labels`; covariates and known standard errors, or None.
        Several covariates are n × p, with a column for each of `x_labels`.
    likelihood : {"normal", "binomial", "poisson"}
    trials, exposure, groups : ndarray
        Each row's number of trials, exposure and group label, or None.
    group_question : TableQuestion or None
        Set if labels repeat and no group was chosen. It is raised when a model is calibrated to these data.
    labels : ndarray
        A name for each row.
    omissions : tuple of Omission
        The rows of the file that were left out. `left_out` groups their labels by reason.
    recipe : str
        The calibration that `prior` uses.
    observations : Observations
        All of those columns together. It can be passed as `y` to `calibrate`, `sample` and `compare`.

    Examples
    --------
    >>> import lmpcore as lmp
    >>> lmp.load_dataset("galaxies").subsampled(20, seed=1).y.size
    20
    """

    name: str
    y: np.ndarray
    y_label: str
    labels: np.ndarray
    x: np.ndarray | None = None
    x_label: str = ""
    credit: str = ""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    recipe: str = "default"
    se: np.ndarray | None = None
    se_label: str = ""
    y_labels: tuple[str, ...] = ()
    omissions: tuple[Omission, ...] = ()
    sheet: str = ""
    subsample: Subsample | None = None
    likelihood: str = "normal"
    trials: np.ndarray | None = None
    trials_label: str = ""
    exposure: np.ndarray | None = None
    exposure_label: str = ""
    groups: np.ndarray | None = None
    group_label: str = ""
    group_question: TableQuestion | None = None
    coding: Coding | None = None  # of `x`, from `encode_covariates`
    display_name: str = ""  # if `name` is an identifier
    y_levels: tuple[str, ...] = ()  # the texts that y = 0 and y = 1 stand for, if the column held text

    def __post_init__(self) -> None:
        object.__setattr__(self, "y_labels", self.y_labels or (self.y_label,))
        if self.coding and not self.x_label:
            object.__setattr__(self, "x_label", ", ".join(one.name for one in self.coding.covariates))

    @property
    def title(self) -> str:
        return self.display_name or self.name

    @property
    def link(self) -> Link:
        """The link function and response scale of `likelihood`."""
        return LINKS[self.likelihood]

    @property
    def size_label(self) -> str:
        """The name of the column of trials or exposure, if there is one."""
        return self.trials_label or self.exposure_label

    @property
    def is_mixed(self) -> bool:
        """As `observations.is_mixed`, but also for columns that cannot be fitted."""
        return Observations(self.y, self.x, likelihood=self.likelihood, groups=self.groups).is_mixed

    @property
    def x_labels(self) -> tuple[str, ...]:
        return self.observations.x_names

    @cached_property
    def observations(self) -> Observations:
        data = validate_observations(
            self.y,
            self.x if self.x is None or self.coding is None else self.coding.label_columns(self.x),
            self.se,
            self.labels,
            likelihood=self.likelihood,
            trials=self.trials,
            exposure=self.exposure,
            groups=self.groups,
        )
        return replace(
            data,
            subsample=self.subsample,
            coding=self.coding or data.coding,
            group_question=self.group_question,
        )

    def subsampled(self, rows: int, seed: int = 0) -> Dataset:
        """Return `rows` random rows with their labels, or `self` if it has no more."""
        return self._replace_rows(self.observations.draw_subsample(rows, seed))

    def select_mixture_rows(self, prior: Prior) -> Dataset:
        """Return the rows that the mixture describes under `prior`, or `self` if it describes all.

        With counts, groups or several covariates they are the groups, as positions on the link scale.
        """
        subset = self.observations.get_mixture_data(prior.keep_outliers)
        if subset.source is None:
            return self._replace_rows(subset)
        label = self.y_label
        if self.observations.has_group_estimates:
            label = f"{self.link.scale_name} of {label}"
        scale_suffix = f" of the {self.link.scale_name}" if self.link.is_count else ""
        return Dataset(
            self.name,
            subset.y,
            label if self.x is None else f"{label}, at the mean of x",
            self.observations.group_names,
            credit=self.credit,
            display_name=self.display_name,
            se=subset.se,
            se_label="" if subset.se is None else f"standard error{scale_suffix}",
            subsample=self.subsample,
        )

    def _replace_rows(self, subset: Observations) -> Dataset:
        if subset is self.observations:
            return self
        assert subset.names is not None
        arrays: dict[str, Any] = subset.arrays
        return replace(self, **arrays, labels=subset.names, subsample=subset.subsample)

    @property
    def prior(self) -> Prior:
        return calibrate(self.observations, recipe=self.recipe)
