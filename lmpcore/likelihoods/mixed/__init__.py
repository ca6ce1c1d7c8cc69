"""The mixed model: a normal, binomial or Poisson response, covariates, and groups that share one atom.

Row i has the linear predictor intercept + x_i·β + the atom of its group. The partition is of the groups. The
family is a run-time value, so that all of these models share one compilation.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...distributions import Normal, VariancePrior
from ...mcmc.interfaces.likelihood import Likelihood, Units
from ...mcmc.mode_search import ModeSearch
from ...mcmc.state import SIMD_WIDTH, InitialState, pad_for_simd
from ...mcmc.variance_prior import InverseGammaPrior, standardize_variance_prior
from . import allocation, iteration, split_merge, summaries  # noqa: F401 (they register implementations)
from .cells import (
    Cells,
    MixedRows,
    compute_log_normalizers,
    compute_saturated_log_likelihoods,
    has_single_trials,
    merge_cells,
)
from .initial_states import MODE_TOLERANCE, InitialStateSearch
from .statistics import FAMILY_CODES, MAX_SLOPES, MixedData, Workspace, allocate_workspace
from .working_model import CoefficientPriors, compute_group_profiles, fit_reference

__all__ = ["MixedLikelihood", "MixedRows"]

_LOG_V2_TOLERANCE = 0.2  # the least distance between two modes


class MixedLikelihood(Likelihood):
    """The likelihood of `rows`, with the base mean `mu` and priors of the `coefficients` and of `v2`.

    `slope_names` name the covariates' draws. `candidate_labels`, by group, is a further start for the chains.
    Unless `predicts_atom`, the predictive distribution includes the noise variance v².
    """

    data: MixedData
    trace_fields = ("v2", "intercept", "slopes")
    move_names = ("coefficients", "split", "merge")
    jump_probability = 0.25

    def __init__(
        self,
        rows: MixedRows,
        mu: float,
        coefficients: Sequence[Normal],
        v2: VariancePrior | None,
        slope_names: Sequence[str],
        candidate_labels: np.ndarray | None = None,
        predicts_atom: bool = True,
    ) -> None:
        y = np.asarray(rows.y, dtype=float)
        sizes = np.ones(y.size) if rows.sizes is None else np.asarray(rows.sizes, dtype=float)
        center = 0.0
        scale = 1.0
        v2_prior = InverseGammaPrior(0.0, 1.0)
        if rows.family == "normal":
            center = float(np.median(y))
            scale = float(y.std())
            if rows.sizes is not None:
                scale = max(scale, float(np.median(sizes)))
                v2 = float(np.median(sizes**2))
                sizes = v2 / sizes**2
            assert v2 is not None
            v2_prior = standardize_variance_prior(v2, scale**2)
        self.units = Units(np.array([center]), np.array([scale]), scale**2)
        self.predicts_atom = predicts_atom
        self.trace_shapes = {"slopes": (MAX_SLOPES,)}
        self._reports_v2 = rows.family == "normal" and rows.sizes is None
        self.group_count = int(rows.groups.max()) + 1
        self._candidate_labels = candidate_labels

        # With covariates the intercept absorbs the offset of μ from the center, and the atoms have mean 0.
        self.base_mean = 0.0 if coefficients else (mu - center) / scale
        self._names = ("intercept", *slope_names)[: len(coefficients)]
        x_sds = rows.x.std(axis=0)
        self._coefficient_units = scale / np.array([1, *x_sds])[: len(coefficients)]
        self._coefficient_origins = (center - mu) * (np.arange(len(coefficients)) == 0)
        self._priors = CoefficientPriors(
            ([prior.mean for prior in coefficients] - self._coefficient_origins) / self._coefficient_units,
            self._coefficient_units**2 / [prior.var for prior in coefficients],
        )
        x = np.vstack([np.ones(y.size), ((rows.x - rows.x.mean(axis=0)) / x_sds).T])[: len(coefficients)]
        cells = Cells(rows.family, (y - center) / scale, x, rows.groups, sizes)
        self.set_rows(cells.select_cells(np.argsort(rows.groups, kind="stable")), v2_prior)

    def make_workspace(self) -> Workspace:
        return allocate_workspace(self.data)

    def convert_trace(self, trace: np.ndarray) -> dict[str, np.ndarray]:
        draws = {"v2": trace["v2"] * self.units.variance} if self._reports_v2 else {}
        coefficients = self._coefficient_origins + self._coefficient_units * self._get_coefficients(trace)
        return draws | {name: coefficients[..., index] for index, name in enumerate(self._names)}

    def generate_initial_states(self, search: ModeSearch) -> Iterator[InitialState]:
        candidates = InitialStateSearch(
            search, self._reference, self._priors, self.data.v2_prior, self.data.cell_count
        )
        return candidates.generate_states(self._candidate_labels)

    def summarize_mode(self, trace: np.ndarray) -> dict[str, Any]:
        return {
            "log_v2": np.log(trace["v2"]).mean(),
            "intercept": trace["intercept"].mean(),
            "slopes": trace["slopes"].mean(axis=0),
        }

    def compute_mode_statistics(self, trace: np.ndarray) -> list[tuple[np.ndarray, float]]:
        tolerances = MODE_TOLERANCE * self._reference.coefficient_sds
        slopes = zip(self._get_coefficients(trace).T[1:], tolerances[1:], strict=True)
        return [*slopes, (np.log(trace["v2"]), _LOG_V2_TOLERANCE)]

    def compute_log_mode_volume(self, trace: np.ndarray) -> float:
        sds = self._get_coefficients(trace).std(axis=0)
        return float(np.log(np.maximum(sds, 1e-3 * self._reference.coefficient_sds))[1:].sum())

    def draw_projection(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._reference.working.compute_residuals(self._get_coefficients(parameters)[0])

    def _get_coefficients(self, trace: np.ndarray) -> np.ndarray:
        coefficients = np.concatenate([trace["intercept"][..., None], trace["slopes"]], axis=-1)
        return coefficients[..., : len(self._names)]

    def set_rows(self, rows: Cells, v2_prior: InverseGammaPrior) -> None:
        """Set `data` from the standardized `rows`. The units and the coefficients' priors do not change."""
        cells = merge_cells(rows)
        self._reference = fit_reference(cells, self._priors, v2_prior.estimate_variance(0, 0.0))
        working = self._reference.working
        profiles = compute_group_profiles(cells, self._reference)
        # The summaries convert a group's log density to the user's units as if it were that of one value.
        extra_row_counts = np.bincount(rows.groups) - 1
        self.relative_cost = 1 + (cells.y.size + cells.x.size // 4) // (4 * self.group_count)
        self.data = MixedData(
            family=FAMILY_CODES[cells.family],
            has_single_trials=has_single_trials(cells),
            cell_count=cells.y.size,
            anchor_cell=self._reference.anchor_cell,
            y=pad_for_simd(cells.y, 0),
            x=np.ascontiguousarray(cells.x),
            groups=cells.groups.astype(np.uint32),
            sizes=pad_for_simd(cells.sizes, 0),
            group_starts=np.append(cells.group_starts, np.full(1 + SIMD_WIDTH, cells.y.size)),
            totals=pad_for_simd(cells.sum_by_group(cells.y), 0),
            cross_totals=np.ascontiguousarray(cells.sum_by_group(cells.x * cells.y)),
            saturated_log_likelihoods=compute_saturated_log_likelihoods(cells),
            log_normalizers=compute_log_normalizers(rows) - extra_row_counts * np.log(self.units.scale),
            working_y=working.y,
            working_x=working.x,
            weights=pad_for_simd(working.weights, 0),
            within_scatter=working.within_scatter,
            within_estimate=working.within_estimate,
            within_squares=working.within_squares,
            total_scatter=working.within_scatter + (working.weights * working.x) @ working.x.T,
            profile_shifts=profiles.shifts,
            profile_weights=profiles.weights,
            flat_sides=profiles.flat_sides,
            v2_prior=v2_prior,
            prior_means=self._priors.means,
            prior_precisions=self._priors.precisions,
        )
