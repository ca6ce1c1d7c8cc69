"""Distances between the posteriors under two priors, with their Monte Carlo noise floors and errors."""

from collections.abc import Callable, Mapping
from itertools import combinations, islice

import numpy as np

from ..posterior.fit import Fit

MEASURES = {
    "clustering": "Clustering difference",
    "clustering_middle": "Clustering difference, pairs in the middle",
    "clustering_rest": "Clustering difference, other pairs",
    "estimation": "Estimation difference",
    "prediction_tv": "Prediction, central 90% only: total variation",
    "prediction_ise": "Prediction, central 90% only: integrated squared error",
}
REGRESSION_MEASURES = MEASURES | {"slope": "Change in the slope, in posterior sds"}
Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]  # between two stacks of summaries, row by row
Row = Mapping[str, float]


def measure_stability(calibrated: Fit, inflated: Fit) -> dict[str, float]:
    """Return each measure with its noise floor (`…_noise`) and Monte Carlo error (`…_mcse`), and more."""
    calibrated = calibrated.mixture_fit
    inflated = inflated.mixture_fit
    fits = (calibrated, inflated)
    data = calibrated.data
    i, j = np.triu_indices(calibrated.tracked.size, 1)
    is_in_middle = calibrated.prior.region.contains(calibrated.positions)[calibrated.tracked]
    is_middle_pair = is_in_middle[i] & is_in_middle[j]
    pair_count = data.n * (data.n - 1) / 2

    def compute_clustering_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return pair_count / i.size * np.abs(a - b).sum(axis=-1)  # the tracked pairs may be a subset

    def compute_rms_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.sqrt(np.mean((a - b) ** 2, axis=-1))

    pairs = [np.array([chain.coclustering[i, j] for chain in fit.summarize_chains()]) for fit in fits]
    latent_means = [
        np.array([(chain.latent_mean / data.residual_sds).ravel() for chain in fit.summarize_chains()])
        for fit in fits
    ]
    estimates = {
        "clustering": _estimate_distance(compute_clustering_distance, pairs),
        "clustering_middle": _estimate_distance(
            compute_clustering_distance, [chains[:, is_middle_pair] for chains in pairs]
        ),
        "clustering_rest": _estimate_distance(
            compute_clustering_distance, [chains[:, ~is_middle_pair] for chains in pairs]
        ),
        "estimation": _estimate_distance(compute_rms_distance, latent_means),
        "prediction_tv": _estimate_predictive_distance(calibrated, inflated, power=1),
        "prediction_ise": _estimate_predictive_distance(calibrated, inflated, power=2),
    }
    if slope_changes := [_estimate_parameter_change(*fits, name) for name in data.rows.slope_names]:
        estimates["slope"] = max(slope_changes, key=lambda change: change[0])
    widths = [
        np.diff(data.rows.link.compute_mean(np.array(fit.predictive_interval())), axis=0) for fit in fits
    ]
    return {
        name + suffix: float(value)
        for name, values in estimates.items()
        for suffix, value in zip(("", "_noise", "_mcse"), values, strict=True)
    } | {
        "clustering_per_pair": float(estimates["clustering"][0] / pair_count),
        "together_calibrated": float(pairs[0].mean()),
        "together": float(pairs[1].mean()),
        "interval_ratio": float(np.max(widths[1] / widths[0])),
        "outside_share_calibrated": calibrated.outside_share,
        "outside_share": inflated.outside_share,
    }


def get_interval_columns(fit: Fit) -> dict[str, float]:
    """Return the ends of the 95% predictive interval; for d > 1 they are numbered by coordinate."""
    d = fit.data.dimensions
    suffixes = [f"_{index + 1}" for index in range(d)] if d > 1 else [""]
    return {
        f"predictive_{end}{suffix}": float(value)
        for end, values in zip(("low", "high"), fit.predictive_interval(), strict=True)
        for suffix, value in zip(suffixes, np.ravel(values), strict=True)
    }


def normalise_densities(densities: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Return each of `densities` conditional on the range of `grid`."""
    return densities / np.trapezoid(densities, grid)[..., None]


def is_more_stable(first: Row, second: Row, measure: str) -> bool:
    """Return whether `first` changed less than `second`, by over three times the larger noise floor."""
    # Noise adds to the root of a squared error. On the square itself, it would pass for a lead.
    power = 0.5 if measure == "prediction_ise" else 1
    lead = second[measure] ** power - first[measure] ** power
    return bool(lead > 3 * max(first[f"{measure}_noise"], second[f"{measure}_noise"]) ** power)


def find_most_stable(rows: Mapping[str, Row], measure: str) -> list[str]:
    """Return the key of the row that changed least, and then any others that it does not clearly lead."""
    best, *others = sorted(rows, key=lambda name: rows[name][measure])
    return [best, *(name for name in others if not is_more_stable(rows[best], rows[name], measure))]


def _estimate_parameter_change(calibrated: Fit, inflated: Fit, name: str) -> np.ndarray:
    """Return the change in a posterior mean, its noise floor and its error, in calibrated posterior sds."""
    before, after = (fit.parameter_diagnostics[name] for fit in (calibrated, inflated))
    mcse = np.hypot(before.mcse, after.mcse)
    noise_floor = mcse * (2 / np.pi) ** 0.5
    return np.array([abs(after.mean - before.mean), noise_floor, mcse]) / before.sd


def _estimate_predictive_distance(calibrated: Fit, inflated: Fit, power: int) -> np.ndarray:
    """Estimate ∫|f₁ − f₂|^power on the central 90%. For d > 1, average over coordinates, in units of s."""
    data = calibrated.data

    def estimate_marginal(coordinate: int) -> np.ndarray:
        grid = calibrated.central_grids[coordinate]
        sd = data.residual_sds[coordinate]
        scores = grid / sd

        def compute_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            difference = normalise_densities(a, scores) - normalise_densities(b, scores)
            return np.trapezoid(np.abs(difference) ** power, scores)

        densities = [fit.compute_chain_densities(grid, coordinate) for fit in (calibrated, inflated)]
        unit = sd ** (1 - power) if data.dimensions == 1 else 1
        return unit * _estimate_distance(compute_distance, densities, power)

    return np.mean([estimate_marginal(coordinate) for coordinate in range(data.dimensions)], axis=0)


def _estimate_distance(distance: Distance, fits: list[np.ndarray], degree: int = 1) -> np.ndarray:
    """Return the distance, its noise floor and its jackknife error, from two fits' chain summaries."""
    means = [chains.mean(axis=0) for chains in fits]
    # The errors of two independent fits add in squares.
    floor = sum(_estimate_noise(distance, chains, degree) ** (2 / degree) for chains in fits) ** (degree / 2)
    variance = 0.0
    for chains, mean, other_mean in zip(fits, means, means[::-1], strict=True):
        jackknife_distances = distance(mean + (mean - chains) / (len(chains) - 1), other_mean)
        variance += (len(chains) - 1) * float(jackknife_distances.var())
    return np.array([distance(*means), floor, variance**0.5])


def _estimate_noise(distance: Distance, chains: np.ndarray, degree: int) -> float:
    """Return the distance between halves of `chains`, rescaled to that of their mean from the true value."""
    count = len(chains)
    half = count // 2
    half_sums = chains[list(islice(combinations(range(count), half), 3))].sum(axis=1)
    between = distance(half_sums / half, (chains.sum(axis=0) - half_sums) / (count - half)).mean()
    return float(between * (half * (count - half) / count**2) ** (degree / 2))
