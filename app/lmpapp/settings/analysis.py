"""The settings of an analysis: the data set, the prior and the run length."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
import param

import lmpcore as lmp
from lmpcore import limits
from lmpcore.data.bundled import TITLES
from lmpcore.errors import InputError
from lmpcore.experiments.sweep import SWEEP_LABELS
from lmpcore.model.calibration import DEFAULT_CLUSTERS_MEAN, override_hyperparameters
from lmpcore.model.links import LINKS
from lmpcore.posterior.run_options import RunOptions
from lmpcore.validation import validate_positive

from .base import POSITIVE_RANGE, PROCESS_LABELS, SEED_RANGE, VARIANCE_RANGE, Number, Settings, make_selector
from .resolved_analysis import REGISTERED_DATASETS, Analysis, Source

OWN_DATA = "own"
CLUSTER_COUNT_SETTINGS = ("clusters", "give_or_take", "strength")
GAMMA_SETTINGS = ("theta_shape", "theta_scale")
REGRESSION_SETTINGS = ("intercept_mean", "intercept_var", "slope_mean", "slope_var")
_NOISE_PRIOR_SETTINGS = ("v2_shape", "v2_scale")
# These are in the units of one data set, and invalid for another.
_UNIT_DEPENDENT_SETTINGS = (
    "known_noise", "mu", "mu_var", "middle_low", "middle_high", "middle_radius", "tau2", "tau2_scale",
    "v2_scale", *REGRESSION_SETTINGS,
)  # fmt: skip
_COLUMN_SETTINGS = ("likelihood", "log_y", "log_x")
# These are chosen for one uploaded table, and may be wrong for the next.
TABLE_SETTINGS = (*_COLUMN_SETTINGS, "spread", "subsample", *_UNIT_DEPENDENT_SETTINGS)
_REAL_RANGE = (-1e100, 1e100)  # the same as for data values
_POSITIVE_SETTING_SUFFIXES = ("_shape", "_scale", "_var", "known_noise", "tau2")
_CALIBRATE_KEYWORDS = (
    "clusters",
    "theta",
    "tau2",
    "mu",
    "middle_prob",
    "spread",
    "spread_df",
    "keep_outliers",
)
# Shared by all sessions, so that equal runs have the identical Dataset. The app never mutates one.
_load_cached_dataset = cache(lmp.load_dataset)
_draw_cached_subsample = lru_cache(maxsize=64)(lmp.Dataset.subsampled)


def _get_link_scale(data: lmp.Dataset) -> tuple[str, ...]:
    return data.likelihood, data.trials_label, data.exposure_label


def _is_row_subset(subset: lmp.Dataset, superset: lmp.Dataset) -> bool:
    """Return whether both have the same columns, and every value of `subset` occurs in `superset`."""
    labels = [
        (data.y_labels, data.x_label, data.se_label, *_get_link_scale(data)) for data in (subset, superset)
    ]
    column_pairs = [(getattr(subset, name), getattr(superset, name)) for name in ("y", "x", "se")]
    return labels[0] == labels[1] and all(
        inner is outer if inner is None or outer is None else np.isin(inner, outer).all()
        for inner, outer in column_pairs
    )


class AnalysisSettings(Settings):
    """The data set, prior and run length of a comparison or a sweep. Views can share one instance.

    Parameters
    ----------
    **values
        `data`, the name of a bundled data set; `process`, "dirichlet", "pitman-yor" or "finite-mixture";
        and the prior and run options of `lmp compare`, with underscores for hyphens.
        A number left at None is automatic.

    Examples
    --------
    >>> AnalysisSettings(data="galaxies", inflation=100).get_changed_values()
    {'data': 'galaxies', 'inflation': 100}
    """

    decimal = make_selector("Decimal mark", {"auto": "Work it out", "point": "Point", "comma": "Comma"})
    data = make_selector("Data set", {**TITLES, OWN_DATA: "Your own data"})
    columns = param.String(label="Columns", doc="The model's columns by position, for one file.")
    likelihood = make_selector("Likelihood", {name: link.title.capitalize() for name, link in LINKS.items()})
    log_y = param.Boolean(False, label="Take the log of the response")
    log_x = param.Boolean(False, label="Take the log of the covariate")
    process = make_selector("Process", PROCESS_LABELS)
    sigma = Number(0.1, softbounds=(0, 0.9), step=0.01, label="Discount σ")
    dirichlet_concentration = Number(
        1.0,
        softbounds=(0.1, 5),
        log=True,
        allowed_range=limits.DIRICHLET_CONCENTRATION_RANGE,
        label="Concentration a of the weights",
    )
    inflation = Number(
        25.0, softbounds=(1, 10_000), log=True, allowed_range=VARIANCE_RANGE, label="Inflation"
    )
    spread = make_selector("Spread of the clusters", {"common": "One spread", "own": "Own spreads"})
    tilted = param.Boolean(
        None, label="Add our tilted prior (not peer reviewed)", doc="None selects the page's default."
    )
    clusters = Number(softbounds=(1.5, 30), log=True, label="About this many clusters")
    give_or_take = Number(
        softbounds=(0.5, 10), log=True, allowed_range=(1e-3, 1e6), label="Standard deviation of K"
    )
    strength = make_selector(
        "Prior on M* or θ", {"gamma": "Gamma", "fixed": "Fixed at its mean", "log-normal": "Log-normal"}
    )
    theta = Number(allowed_range=POSITIVE_RANGE, label="Fixed M or θ")
    theta_shape = Number(allowed_range=(1e-3, 1e6), label="M or θ: gamma shape")
    theta_scale = Number(allowed_range=POSITIVE_RANGE, label="M or θ: gamma scale (1 / rate)")
    tau2 = Number(label="Fixed base variance τ²")
    recipe = make_selector(
        "Calibration",
        {
            "auto": "The data set's own",
            "default": "Our default",
            "paper-location": "The paper's §3.1",
            "paper-mammals": "The paper's §3.2",
        },
    )
    keep_outliers = param.Boolean(False, label="Keep outliers and repeated values in the mixture")
    middle_prob = Number(
        softbounds=(0.05, 0.99), step=0.01, allowed_range=(1e-6, 0.9999), label="Probability of the middle"
    )
    middle_low = Number(allowed_range=_REAL_RANGE, label="Middle, lower end")
    middle_high = Number(allowed_range=_REAL_RANGE, label="Middle, upper end")
    middle_radius = Number(allowed_range=POSITIVE_RANGE, label="Middle, radius")
    known_noise = Number(label="Known noise variance v²")
    v2_shape = Number(label="Noise v²: inverse-gamma shape")
    v2_scale = Number(label="Noise v²: inverse-gamma scale")
    spread_df = Number(allowed_range=(2.01, 1e6), label="Own spread: degrees of freedom")
    mu = Number(allowed_range=_REAL_RANGE, label="Base centre μ")
    mu_var = Number(label="Base centre μ: prior variance")
    tau2_shape = Number(label="Base τ²: inverse-gamma shape")
    tau2_scale = Number(label="Base τ²: inverse-gamma scale")
    intercept_mean = Number(label="Intercept: prior mean")
    intercept_var = Number(label="Intercept: prior variance")
    slope_mean = Number(label="Slope: prior mean")
    slope_var = Number(label="Slope: prior variance")
    subsample = Number(integer=True, allowed_range=(2, limits.MAX_ROWS), label="Random subsample: rows")
    draws = Number(integer=True, allowed_range=(8, limits.MAX_DRAWS), label="Draws per chain")
    chains = Number(4, integer=True, allowed_range=(1, limits.MAX_CHAINS), label="Chains")
    seed = Number(0, integer=True, allowed_range=SEED_RANGE, label="Seed")
    upload = param.Parameter(
        doc="The user's (Dataset, Source), or the error message that rejected their table. Not in links."
    )

    @classmethod
    def get_control_names(cls) -> list[str]:
        return [name for name in super().get_control_names() if name != "upload"]

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        self._record_unit_dataset()
        self.param.watch(self._record_unit_dataset, list(_UNIT_DEPENDENT_SETTINGS))
        self.param.watch(self._reset_unit_dependent_settings, ["data", "upload"])
        self.param.watch(self._reset_unsupported_spread, "data")

    def _record_unit_dataset(self, *_: object) -> None:
        """Record the data set in whose units the unit-dependent settings are given."""
        self._unit_dataset = self.get_dataset_or_none()

    def _reset_unit_dependent_settings(self, *_: object) -> None:
        """Reset them if the new data set has different measurements from the one that they were set for."""
        previous = self._unit_dataset
        current = self.get_dataset_or_none()
        self._unit_dataset = current or previous
        if not previous or not current:
            return
        any_set = any(getattr(self, name) is not None for name in _UNIT_DEPENDENT_SETTINGS)
        if any_set and not (_is_row_subset(previous, current) or _is_row_subset(current, previous)):
            self.param.update(dict.fromkeys(_UNIT_DEPENDENT_SETTINGS))

    def _reset_unsupported_spread(self, *_: object) -> None:
        if not self.can_choose_spread():
            self.spread = "common"

    def can_choose_spread(self) -> bool:
        data = self.get_dataset_or_none()
        return data is None or (data.y.ndim == 1 and data.x is None and data.se is None and not data.is_mixed)

    def reset_table_settings(self, **values: Any) -> None:
        """Reset the settings that belong to the previous table, and assign `values` in the same update."""
        defaults = {name: type(self).param[name].default for name in TABLE_SETTINGS}
        self.param.update(defaults | values)

    def keep_unit_dependent_settings(self) -> None:
        """Declare that the next data set has the same units as the previous one."""
        self._unit_dataset = None

    def get_link_values(self) -> dict[str, Any]:
        """Omit the settings of an uploaded table: after a reload they would apply to whichever came next.

        `columns` stays, since it applies only to the same file.
        """
        values = super().get_link_values()
        if self.upload is None:
            return values
        omitted = TABLE_SETTINGS if self.data == OWN_DATA else (*_COLUMN_SETTINGS, "columns")
        return {name: value for name, value in values.items() if name not in omitted}

    def apply_subsample(self, data: lmp.Dataset) -> lmp.Dataset:
        """Return the rows of `data` that are analysed."""
        if self.subsample is None:
            return data
        self.validate_setting("subsample")
        self.validate_setting("seed")
        draw_subsample = lmp.Dataset.subsampled if self.data == OWN_DATA else _draw_cached_subsample
        return draw_subsample(data, int(self.subsample), int(self.seed))

    def get_dataset_and_source(self) -> tuple[lmp.Dataset, Source | None]:
        """Return the selected data set and, unless it is bundled, its source."""
        if self.data != OWN_DATA:
            return REGISTERED_DATASETS.get(self.data) or (_load_cached_dataset(self.data), None)
        if isinstance(self.upload, tuple):
            return self.upload
        raise InputError(
            self.upload
            or "No table is loaded, and a link never carries one. Add yours on the Your data page."
        )

    def get_dataset_or_none(self) -> lmp.Dataset | None:
        """Return the selected data set, or None if the user's table is missing or was rejected."""
        if self.data == OWN_DATA and not isinstance(self.upload, tuple):
            return None
        return self.get_dataset_and_source()[0]

    def validate_setting(self, name: str) -> None:
        super().validate_setting(name)
        if name.endswith(_POSITIVE_SETTING_SUFFIXES):
            validate_positive(f"“{self.param[name].label}”", getattr(self, name))

    def find_inapplicable_settings(self) -> dict[str, str]:
        """Map each setting that has no effect to the reason, which completes "It has no effect …".

        The app hides these settings, and the command line rejects them.
        """
        data = self.get_dataset_or_none()
        is_multivariate = data is not None and data.y.ndim > 1
        has_known_errors = data is not None and data.se is not None
        has_counts = data is not None and data.link.is_count
        has_mixed_model = data is not None and data.is_mixed
        has_own_spread = is_multivariate or self.spread == "own"
        rules = [
            (self.process == "dirichlet", ["sigma"], "under the Dirichlet process"),
            (self.process == "finite-mixture", ["sigma"], "in a finite mixture"),
            (self.process != "finite-mixture", ["dirichlet_concentration"], "except in a finite mixture"),
            (self._has_gamma_settings(), CLUSTER_COUNT_SETTINGS, "when the gamma prior of M or θ is given"),
            (self.theta is not None, CLUSTER_COUNT_SETTINGS + GAMMA_SETTINGS, "when M or θ is fixed"),
            (self.tau2 is not None, ["tau2_shape", "tau2_scale"], "when τ² is fixed"),
            (self.known_noise is not None, _NOISE_PRIOR_SETTINGS, "when the noise variance is known"),
            (
                has_known_errors,
                ["known_noise", *_NOISE_PRIOR_SETTINGS, "recipe"],
                "with known standard errors",
            ),
            (has_counts, ["known_noise", *_NOISE_PRIOR_SETTINGS], "with counts"),
            (has_mixed_model, ["recipe", "keep_outliers"], "with counts, groups or several covariates"),
            (data is None or data.x is None, REGRESSION_SETTINGS, "without a covariate"),
            (has_own_spread, ["recipe"], "when each cluster has its own spread"),
            (has_own_spread, ["mu_var"], "when each cluster has its own spread"),
            (
                data is not None and data.x is not None,
                ["mu_var"],
                "with a covariate, where the intercept has a prior",
            ),
            (not has_own_spread, ["spread_df"], "with a common spread"),
            (
                is_multivariate,
                ["mu", "middle_low", "middle_high"],
                "in several dimensions, where the middle is a ball",
            ),
            (is_multivariate, ["spread"], "in several dimensions, where each cluster has its own spread"),
            (not is_multivariate, ["middle_radius"], "in one dimension, where the middle has two ends"),
        ]
        return {name: reason for condition, names, reason in rules if condition for name in names}

    def build_analysis(self) -> Analysis:
        """Validate the settings, and return an Analysis of the paper's structures, plus `tilted` if set."""
        data, source = self.get_dataset_and_source()
        inapplicable = self.find_inapplicable_settings()
        overrides = {
            name: value for name, value in self.get_changed_values().items() if name not in inapplicable
        }
        for name in overrides:
            self.validate_setting(name)
        data = self.apply_subsample(data)
        options = RunOptions(self.draws, self.chains)
        recipe = "default" if "recipe" in inapplicable else overrides.get("recipe", data.recipe)
        prior = self._build_prior(data, overrides, recipe)
        analysis = Analysis(
            data, source, prior, float(self.inflation), options.draws, options.chains, int(self.seed)
        )
        return analysis.with_tilted() if self.tilted else analysis

    def get_requested_cluster_moments(self) -> tuple[float, float] | None:
        """Return the requested mean and sd of K (sd 0 if unspecified), or None if neither applies."""
        is_theta_given = self.theta is not None or self._has_gamma_settings()
        if is_theta_given or (self.clusters is None and self.give_or_take is None):
            return None
        return self.clusters or DEFAULT_CLUSTERS_MEAN, self.give_or_take or 0.0

    def _has_gamma_settings(self) -> bool:
        return self.theta_shape is not None or self.theta_scale is not None

    def _build_prior(self, data: lmp.Dataset, overrides: dict[str, Any], recipe: str) -> lmp.Prior:
        if gamma_parameters := [overrides[name] for name in GAMMA_SETTINGS if name in overrides]:
            if len(gamma_parameters) == 1:
                raise InputError(
                    "The gamma prior of M or θ needs a shape and a scale. Give both, or neither."
                )
            overrides = overrides | {"theta": lmp.Gamma(*gamma_parameters)}
        cluster_count_sd = overrides.get("give_or_take")
        bounds = (overrides.get("middle_low"), overrides.get("middle_high"))
        has_bounds = bounds != (None, None)
        middle = bounds if has_bounds else overrides.get("middle_radius")
        if middle is not None and self.middle_prob is not None:
            extent = "ends" if has_bounds else "radius"
            raise InputError(f"The middle is set by its probability or by its {extent}, not both. Empty one.")
        prior = lmp.calibrate(
            data.observations,
            recipe=recipe,
            sigma=self.sigma if self.process == "pitman-yor" else 0.0,
            dirichlet_concentration=self.dirichlet_concentration
            if self.process == "finite-mixture"
            else None,
            clusters_var=None if cluster_count_sd is None else cluster_count_sd**2,
            theta_family=self.strength,
            v2=overrides.get("known_noise"),
            middle=middle,
            **{name: overrides[name] for name in _CALIBRATE_KEYWORDS if name in overrides},
        )
        if "mu_var" in overrides:
            prior = replace(prior, mu=lmp.Normal(np.asarray(prior.base_mean).item(), overrides["mu_var"]))
        return override_hyperparameters(prior, **overrides)


class RunSettings(Settings):
    """Whether a view runs."""

    run = param.Boolean(False, label="Run, and follow the settings")


class CompareSettings(RunSettings):
    """Whether a comparison runs, and the two columns (counted from 1) of multivariate data to plot."""

    across = Number(1, integer=True, label="Across")
    up = Number(2, integer=True, label="Up")


class SweepSettings(Settings):
    """The settings of a sensitivity sweep.

    Parameters
    ----------
    over : {"inflation", "middle", "sigma", "noise"}
        The quantity to vary.
    points : int
        The number of values on each curve.
    run : bool
        Whether the sweep starts when the page opens.

    Examples
    --------
    >>> SweepSettings(points=5).get_changed_values()
    {'points': 5}
    """

    over = make_selector(
        "Vary",
        {
            "inflation": "The inflation",
            "middle": "The width of the middle",
            "sigma": SWEEP_LABELS["sigma"],
            "noise": "The noise prior",
        },
    )
    points = Number(9, softbounds=(3, 25), step=1, integer=True, label="Points on each curve")
    run = param.Boolean(False, label="Run when the page opens")
