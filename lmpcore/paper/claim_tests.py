"""Tests of the paper's claims, with the outcomes "held", "did not hold" and "cannot tell"."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..experiments.comparison import CANNOT_TELL
from ..formatting import format_number
from ..model.structures import PAPER_STRUCTURES
from .summary import CaseSummary, Estimate

HELD = "held"
FAILED = "did not hold"
SMALL_CHANGE = 0.2  # our threshold for "changes little", which the paper does not quantify


class ClaimResult(NamedTuple):
    outcome: str
    evidence: str


ClaimTest = Callable[[CaseSummary], ClaimResult]


def check_positive(margin: Estimate) -> str:
    """Return the outcome of `margin` > 0, which is undecided within three Monte Carlo standard errors."""
    if not abs(margin.value) > 3 * margin.mcse:
        return CANNOT_TELL
    return HELD if margin.value > 0 else FAILED


def check_within(difference: Estimate, tolerance: float) -> str:
    """Return the outcome of |`difference`| < `tolerance`."""
    return check_positive(Estimate(tolerance - abs(difference.value), difference.mcse))


def combine_outcomes(outcomes: Sequence[str]) -> str:
    """Return the three-valued conjunction of `outcomes`."""
    if FAILED in outcomes:
        return FAILED
    return CANNOT_TELL if CANNOT_TELL in outcomes else HELD


def run_claim_test(test: ClaimTest, summary: CaseSummary) -> ClaimResult:
    """Return the result of `test`, or an undecided result if a fit in `summary` has not converged."""
    if summary.convergence_message:
        return ClaimResult(CANNOT_TELL, "a fit has not converged")
    return test(summary)


def make_stability_test(measure: str, structure: str = "local-mass") -> ClaimTest:
    """Return the test that `structure` is the more stable one on `measure`."""

    def run_test(summary: CaseSummary) -> ClaimResult:
        winner = summary.winners[measure]
        if winner == structure:
            outcome = HELD
        elif winner in PAPER_STRUCTURES:
            outcome = FAILED
        else:
            outcome = CANNOT_TELL
        local_mass, independence = summary.stability[measure]
        noise_floor = summary.stability[f"{measure}_noise"].max()
        return ClaimResult(
            outcome,
            f"the change on inflating is {format_number(local_mass)} under local mass and "
            f"{format_number(independence)} under independence, noise floor {format_number(noise_floor, 2)}",
        )

    return run_test


def make_direction_test(name: str, structure: str, sign: int) -> ClaimTest:
    """Return the test that inflation raises (`sign` +1) or lowers (−1) the posterior mean of `name`."""

    def run_test(summary: CaseSummary) -> ClaimResult:
        change = summary.compute_change(name, structure)
        outcome = check_positive(Estimate(sign * change.value, change.mcse))
        return ClaimResult(outcome, f"it goes {_describe_change(summary, name, structure)}")

    return run_test


def make_small_change_test(name: str, structure: str, relative: bool = False) -> ClaimTest:
    """Return the test that inflation changes the posterior mean of `name` by under SMALL_CHANGE units.

    The unit is the calibrated fit's posterior standard deviation or, if `relative`, its posterior mean.
    """

    def run_test(summary: CaseSummary) -> ClaimResult:
        if relative:
            tolerance = SMALL_CHANGE * summary.get_mean(name, structure, "calibrated").value
        else:
            tolerance = SMALL_CHANGE * summary.get_sd(name, structure)
        return ClaimResult(
            check_within(summary.compute_change(name, structure), tolerance),
            f"it goes {_describe_change(summary, name, structure)}, where a change of "
            f"{format_number(tolerance, 2)} is allowed",
        )

    return run_test


def make_shrinkage_test(name: str) -> ClaimTest:
    """Return the test that inflation lowers the spread `name` under independence, and lowers it most."""

    def run_test(summary: CaseSummary) -> ClaimResult:
        local_mass, independence = (summary.compute_change(name, structure) for structure in PAPER_STRUCTURES)
        shrinks = check_positive(Estimate(-independence.value, independence.mcse))
        shrinks_more = check_positive(local_mass.subtract(independence))
        return ClaimResult(
            combine_outcomes([shrinks_more, shrinks]),
            f"their sd goes {_describe_change(summary, name, 'local-mass')}, under local mass, and "
            f"{_describe_change(summary, name, 'independence')}, under independence",
        )

    return run_test


def _describe_change(summary: CaseSummary, name: str, structure: str) -> str:
    before, after = (summary.get_mean(name, structure, stage).value for stage in ("calibrated", "inflated"))
    return f"from {before:.4g} to {after:.4g}, error {summary.compute_change(name, structure).mcse:.1g}"
