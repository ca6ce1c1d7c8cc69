"""The paper's claims, paraphrased, each with the test that decides it."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from ..distributions import Gamma
from ..exact.base_measure import BaseMeasure
from ..exact.law import conditional_count_pmf, count_moments, prior_curves
from ..model.structures import PAPER_STRUCTURES
from . import printed
from .cases import MAMMAL_CASES, PROCESSES, Case, Plan
from .claim_tests import (
    SMALL_CHANGE,
    ClaimResult,
    ClaimTest,
    check_positive,
    check_within,
    combine_outcomes,
    make_direction_test,
    make_shrinkage_test,
    make_small_change_test,
    make_stability_test,
    run_claim_test,
)
from .summary import CaseSummaries, CaseSummary, Estimate

FIGURE_2_SIGMA = 0.5  # our choice; the paper does not state it
MAIN_CLAIM = "gives more stable clustering"  # of local mass; several claims state it, for different data
_TOLERANCE = 1e-9  # for rounding error in the exact computations


class Claim(NamedTuple):
    where: str
    claim: str
    data: str
    outcome: str
    evidence: str


def claims_table(plan: Plan, records: CaseSummaries) -> pd.DataFrame:
    """Return the outcome of each of the paper's claims.

    A sampled claim is decided only by a margin of over three Monte Carlo standard errors. It holds if it
    holds in all of its cases, and fails if it fails in one.

    Parameters
    ----------
    plan : Plan
        The data and the seed.
    records : dict of Case to CaseSummary
        A summary of every case of `plan`.

    Returns
    -------
    DataFrame
        One row per claim, with the columns `where`, `claim`, `data`, `outcome` and `evidence`.

    Examples
    --------
    >>> from lmpcore.paper import time_points
    >>> plan = Plan(time_points(pd.DataFrame({"t = 0": range(30)})), draws=20)
    >>> records = {case: CaseSummary.from_comparison(plan.run(case)) for case in plan.get_cases()}
    >>> claims_table(plan, records).loc[0, ["where", "outcome"]].tolist()
    ['Remark 1, Figure 1', 'held']
    """
    claims = evaluate_exact_claims()
    for where, statement, cases, test in _list_sampled_claims(plan):
        if cases:
            result = _run_on_cases(test, plan, {case: records[case] for case in cases})
            claims.append(Claim(where, statement, plan.get_data(cases[0]).name, *result))
    return pd.DataFrame(claims)


def evaluate_exact_claims() -> list[Claim]:
    """Return the claims that need no sampling."""
    p0, p0_wide = (BaseMeasure(variance).probability((-1, 1)) for variance in (1, 9))
    figure_1, figure_2 = (prior_curves(500, 1, sigma, p0, p0_wide).loc[2:] for sigma in (0, FIGURE_2_SIGMA))
    gamma = printed.MASS_PRIORS[1]
    n = printed.PROTEIN_COUNT
    baseline_mean, wide_mean = (
        count_moments(
            conditional_count_pmf(n, Gamma(gamma.shape, gamma.scale * printed.MIDDLE_PROB / p), 0, p)
        )[0]
        for p in (printed.MIDDLE_PROB, p0_wide)
    )

    def make_claim(where: str, statement: str, margin: float, evidence: str) -> Claim:
        return Claim(where, statement, "exact", check_positive(Estimate(margin, 0)), evidence)

    return [
        make_claim(
            "Remark 1, Figure 1",
            "With M* held at one value, widening the base leaves the law of K in the middle as it was.",
            _TOLERANCE - figure_1["tv_local_mass"].max(),
            f"The largest total variation up to n = 500 is {figure_1['tv_local_mass'].max():.2g}.",
        ),
        make_claim(
            "Remark 3, Figure 1",
            "Under independence, widening the base lowers the expected number of clusters in the middle.",
            (figure_1["mean_baseline"] - figure_1["mean_independence"]).min(),
            f"At n = 500 it goes from {figure_1.at[500, 'mean_baseline']:.3f} to "
            f"{figure_1.at[500, 'mean_independence']:.3f}.",
        ),
        make_claim(
            "Definition 1",
            "With a gamma M*, the law of the clusters, given all in the middle, is the same for any base.",
            _TOLERANCE - abs(baseline_mean - wide_mean),
            f"For n = {n}, the true conditional mean of K is {baseline_mean:.3f} at "
            f"p0 = {printed.MIDDLE_PROB} and {wide_mean:.3f} at p0 = {p0_wide:.3f}. "
            "Only its average over the prior of M* is the same.",
        ),
        make_claim(
            "Definition 2, Figure 2",
            "Under Pitman–Yor, matching the mean of K brings its law nearer to the baseline.",
            (figure_2["tv_independence"] - figure_2["tv_local_mass"]).min(),
            f"With our σ = {FIGURE_2_SIGMA} and θ = 1, the total variation at n = 500 goes from "
            f"{figure_2.at[500, 'tv_independence']:.2f} to {figure_2.at[500, 'tv_local_mass']:.2f}.",
        ),
    ]


def _list_sampled_claims(plan: Plan) -> list[tuple[str, str, list[Case], ClaimTest]]:
    """Return (where, statement, cases, test) for each claim that needs sampling."""
    local_mass, independence = PAPER_STRUCTURES
    protein_cases = plan.get_protein_cases()
    first_cases = [case for case in protein_cases if case.time == 0]
    later_cases = [case for case in protein_cases if case.time]
    dirichlet_mammals = [Case("dirichlet")]
    pitman_yor_mammals = [Case("pitman-yor")]
    tolerance_text = f"by under {SMALL_CHANGE:g} posterior standard deviations"
    # fmt: off
    return [
        ("Tables 1(a), 2(a)", "Under local mass, inflation raises M (or θ).",
         protein_cases, make_direction_test("theta", local_mass, +1)),
        ("Tables 1(b), 2(b)", f"Under independence, M (or θ) changes little: by under {SMALL_CHANGE:.0%}.",
         protein_cases, make_small_change_test("theta", independence, relative=True)),
        ("Table 3", f"Local mass {MAIN_CLAIM} at every time point.",
         protein_cases, make_stability_test("clustering")),
        ("Figure 4", "Local mass gives more stable estimates (outliers included) at every time point.",
         protein_cases, make_stability_test("estimation")),
        ("Figure 4", "Independence pulls the estimates in the middle together, more than local mass does.",
         protein_cases, make_shrinkage_test("middle_spread")),
        ("Table 4", "After the first time point, local mass predicts more stably in total variation.",
         later_cases, make_stability_test("prediction_tv")),
        ("Table 5", "After the first time point, local mass predicts more stably in squared error.",
         later_cases, make_stability_test("prediction_ise")),
        ("Table 4", "At the first time point, it is independence that predicts more stably.",
         first_cases, make_stability_test("prediction_tv", independence)),
        ("Figure 6", f"When calibrated, the two structures agree: their means of K differ {tolerance_text}.",
         dirichlet_mammals, _check_calibrated_agreement),
        ("Figure 6", "Under local mass, inflation lowers the number of clusters.",
         dirichlet_mammals, make_direction_test("k", local_mass, -1)),
        ("Figure 6", "Under independence, the inflated fit mostly has one or two clusters.",
         dirichlet_mammals, _check_few_clusters),
        ("Figure 6", f"Local mass {MAIN_CLAIM}.",
         dirichlet_mammals, make_stability_test("clustering")),
        ("Figure 7", "Local mass gives more stable estimates.",
         dirichlet_mammals, make_stability_test("estimation")),
        ("Figure 7", "Independence pulls the estimates together, and more than local mass does.",
         dirichlet_mammals, make_shrinkage_test("spread")),
        ("Figure 8(a)", f"Under local mass, the slope changes little: {tolerance_text}.",
         dirichlet_mammals, make_small_change_test("slope", local_mass)),
        ("Figure 8(b)", f"Under local mass, v² changes little: {tolerance_text}.",
         dirichlet_mammals, make_small_change_test("v2", local_mass)),
        ("Figure 8(c)", f"Under independence, the slope changes little: {tolerance_text}.",
         dirichlet_mammals, make_small_change_test("slope", independence)),
        ("Figure 8(d)", "Under independence, inflation raises v².",
         dirichlet_mammals, make_direction_test("v2", independence, +1)),
        ("§3.2, with Figure 6",
         f"Under Pitman–Yor too (with our prior), local mass {MAIN_CLAIM}.",
         pitman_yor_mammals, make_stability_test("clustering")),
        ("§4, with Figure 7",
         "Local mass predicts more stably in the centre (the paper shows it for the proteins only).",
         MAMMAL_CASES, make_stability_test("prediction_tv")),
    ]
    # fmt: on


def _run_on_cases(test: ClaimTest, plan: Plan, summaries: CaseSummaries) -> ClaimResult:
    """Return the combined outcome of `test`, with the evidence of the last case that has that outcome."""
    results = {case: run_claim_test(test, summary) for case, summary in summaries.items()}
    counts = Counter(result.outcome for result in results.values())
    outcome = combine_outcomes(list(counts))
    deciding_cases = [case for case, result in results.items() if result.outcome == outcome]
    evidence = results[deciding_cases[-1]].evidence
    if len(results) == 1:
        return ClaimResult(outcome, f"{PROCESSES[deciding_cases[0].process]}: {evidence}.")
    counts_text = ", ".join(f"{name} in {count}" for name, count in counts.most_common())
    scope = f"Of {len(results)} comparisons: {counts_text}"
    if len(counts) == 1:
        scope = f"The same outcome in {len(results)} comparisons"
    label = plan.get_label(deciding_cases[-1])
    return ClaimResult(outcome, f"{scope}. For {label}: {evidence}.")


def _check_calibrated_agreement(summary: CaseSummary) -> ClaimResult:
    local, independent = (summary.get_mean("k", structure, "calibrated") for structure in PAPER_STRUCTURES)
    difference = local.subtract(independent)
    tolerance = SMALL_CHANGE * summary.get_sd("k", "local-mass")
    return ClaimResult(
        check_within(difference, tolerance),
        f"mean K is {local.value:.2f} under local mass and {independent.value:.2f} under independence, "
        f"error {difference.mcse:.1g}, where a gap of {tolerance:.2f} is allowed",
    )


def _check_few_clusters(summary: CaseSummary) -> ClaimResult:
    probability = summary.get_mean("few", "independence", "inflated")
    return ClaimResult(
        check_positive(Estimate(probability.value - 0.5, probability.mcse)),
        f"that has probability {probability.value:.3f}, error {probability.mcse:.1g}",
    )
