"""The statements in the lessons and the guide are true. Sampled ones are checked on their own components."""

import math
import re
from functools import cache

import numpy as np
import pytest
from scipy import stats

import lmpcore as lmp
from lmpapp.components.diagnostics import Reweighting
from lmpapp.components.questions import Exercise, Prediction, Task
from lmpapp.course.cell_runner import run_cells
from lmpapp.course.notebooks import NOTEBOOKS, read_cells
from lmpcore.exact.elicitation import InfeasibleMomentsError
from lmpcore.exact.restaurant import thinned_urn_means
from lmpcore.experiments.stability import is_more_stable
from lmpcore.model.structures import PAPER_STRUCTURES
from lmpcore.posterior.diagnostics import MAX_RHAT, MIN_ESS
from lmpcore.posterior.run_options import RunOptions
from lmpcore.textbook.gibbs import compute_conditional
from lmpcore.textbook.random_measure import draw_stick_weights

P0, P0_WIDE = (lmp.BaseMeasure(variance).probability((-1, 1)) for variance in (1, 9))
# Derived from the text of each question, independently of its solution.
ANSWERS = {
    "0": [3 / 5 * 4 / 6, 72],
    "1": [1 / 3, 200 / 101],
    "2": [4 * math.erf(1 / 3 / math.sqrt(2)), 4 / 5],
    "3": [10, 0.75 / 0.6 + 0.25 / 0.2],
    "4": [1, 4],
    "5": [0.8 / 1.3, 80_000],
    "6": [0.68 / math.erf(0.99445788 / 5 / math.sqrt(2)), 961 / 61],
    "7": [1 / 6.4, 11 / 13],
    "8": [1.15, 0.7 + 2.795],
    "9": [math.sqrt(4 + math.log(20)), 6 / 13],
    "10": [math.sqrt(225 * 3 / 16), 25],
    "11": [(0.015 * 0.95**20 + 0.14 * 0.8**20) / (0.3 * 0.95**20 + 0.7 * 0.8**20), 3 / 5],
    "12": [(1 + 2 * 1.2 + 3 * 1.6) / 3.8, 1990**2 / 100_990],
}


@cache
def get_outputs(number, output_type):
    results = run_cells(NOTEBOOKS[str(number)])
    return [output for result in results for output in result.outputs if isinstance(output, output_type)]


def read_markdown(number):
    return "\n".join(cell.source for cell in read_cells(NOTEBOOKS[str(number)]) if not cell.is_code)


def get_revealed_component(number, answer, index=0):
    """Return the component that follows the `index`-th prediction whose correct option is `answer`."""
    predictions = [prediction for prediction in get_outputs(number, Prediction) if prediction.right == answer]
    return predictions[index].then


def run_component(component):
    component.start_run()
    component.controller.wait_for_result()
    assert not component.controller.job.error
    return getattr(component, "output", None)


def run_tasks(number):
    """Run each `Task` of the lesson, and return the numbers in each one's result text."""
    numbers_by_task = []
    for task in get_outputs(number, Task):
        run_component(task)
        numerals = re.findall(r"\d[\d,]*(?:\.\d+)?", task.controller.job.result)
        numbers_by_task.append([float(value.replace(",", "")) for value in numerals])
    return numbers_by_task


def compute_mean_k(n, theta, sigma=0.0, p0=1.0):
    return lmp.count_moments(lmp.cluster_count_pmf(n, theta, sigma, p0))[0]


@pytest.mark.parametrize("number", [*filter(str.isdigit, NOTEBOOKS)])
def test_exercise_solutions_match_independent_answers(number):
    assert [exercise.answer for exercise in get_outputs(number, Exercise)] == pytest.approx(ANSWERS[number])


def test_lesson_0_predictions():
    draws = get_revealed_component(0, "Close to the vertices")
    draws.settings.mass = 0.1
    assert int(re.search(r"(\d+)%", draws.plots["simplex"].figure.caption)[1]) > 80
    largest_increment, under_base = parse_caption_numbers(
        get_revealed_component(0, "A step function"), "prior-cdfs"
    )
    assert largest_increment > 10 * under_base
    assert parse_caption_numbers(get_revealed_component(0, "At n = 10"), "posterior-cdfs") == [0.5, 0.5]
    urn = get_revealed_component(0, "It converges to a random limit")
    simulated, exact = (layer.y for layer in urn.plots["urn-limit"].figure.layers)
    assert exact == pytest.approx(0.1) and simulated == pytest.approx(exact, abs=4 * math.sqrt(0.09 / 1000))


def test_lesson_1_cluster_count_grows_logarithmically():
    options = [prediction.right for prediction in get_outputs(1, Prediction)]
    assert options[:2] == [f"About {compute_mean_k(100, 1):.0f}", "It gains about two"]
    assert (
        round(compute_mean_k(1000, 1) - compute_mean_k(100, 1))
        == round(compute_mean_k(10_000, 1) - compute_mean_k(1000, 1))
        == 2
    )
    rng = np.random.default_rng(0)
    first = np.array([draw_stick_weights(1, 3, 0, rng)[0] for _ in range(2000)])
    assert abs(first.mean() - 1 / (1 + 3)) < 4 * first.std() / np.sqrt(first.size)
    ((mass, clusters_n, clusters),) = run_tasks(1)
    assert compute_mean_k(100, mass) == pytest.approx(10, abs=0.02) and clusters_n == 200 and clusters < 15


def test_lesson_2_wide_base_lowers_the_count_in_the_middle():
    curves = get_revealed_component(2, "Fewer than the other").settings.build_widening().curves
    assert (curves.mean_independence < curves.mean_baseline)[1:].all()
    assert curves.tv_independence[[5, 50, 500]].is_monotonic_increasing
    long_curves = lmp.prior_curves(5000, 1, 0, P0, P0_WIDE)
    assert (long_curves.mean_baseline - long_curves.mean_independence).is_monotonic_increasing
    ((_, before, _, after, _),) = run_tasks(2)
    assert before < 10 and after > 90


def test_lesson_3_local_mass_preserves_the_pmf():
    curves = get_revealed_component(3, "The whole distribution of K").settings.build_widening().curves
    assert 2 < curves.theta_matched[500] < 3 and curves.tv_local_mass.max() < 1e-12
    data = get_revealed_component(3, "No, whatever the gamma").settings.build_analysis()
    assert f"{data.data.y.size} galaxies" in read_markdown(
        3
    ) and f"central {data.prior.middle_prob:.0%}" in read_markdown(3)
    with pytest.raises(InfeasibleMomentsError):
        lmp.elicit_gamma(data.data.y.size, 4, 0.5**2)
    ((small_study, _, large_study, _),) = run_tasks(3)
    assert large_study < small_study


def test_lesson_4_pitman_yor_growth_and_limit():
    assert compute_mean_k(4000, 1, 0.5) / compute_mean_k(1000, 1, 0.5) == pytest.approx(
        2, rel=0.03
    )  # like √n
    assert compute_mean_k(5000, 1, 0.5, 0.68) == pytest.approx(1 + (1 / 0.5 + 1) * 0.68 / 0.32, rel=0.01)
    pmf = lmp.cluster_count_pmf(100_000, 1, 0.5)
    assert 1 < pmf[21] / pmf[20] < 1.1
    last = get_revealed_component(4, "No, but it is closer").settings.build_widening().curves.iloc[-1]
    assert 0.1 < last.tv_local_mass < last.tv_independence
    assert thinned_urn_means(500, 1, 0.5, 0.68)[-1] > 2 * compute_mean_k(500, 1, 0.5, 0.68)
    assert thinned_urn_means(500, 1, 0, 0.68)[-1] == pytest.approx(compute_mean_k(500, 1, 0, 0.68))
    ((simulated, error, exact, urn_mean),) = run_tasks(4)
    assert abs(simulated - exact) < 4 * error < urn_mean - simulated


def test_lesson_5_sampler_and_monte_carlo_error():
    assert (
        f"less than {MAX_RHAT}" in read_markdown(5)
        and f"ask for {MIN_ESS:,}" in read_markdown(5)
        and RunOptions().chains == 4
    )
    gibbs = get_revealed_component(5, "To a new cluster")
    options = compute_conditional(gibbs.y, gibbs.labels, gibbs.next_index, gibbs.prior)
    assert gibbs.y[gibbs.next_index] == 2.9 and options.prior[-1] < 0.5 < options.posterior[-1]

    check = get_revealed_component(5, "It is 10 times smaller")
    check.settings.draws = 2000
    run_component(check)
    sampled, exact = (layer.y for layer in check.plots["check-k"].figure.layers)
    assert "Converged" in check.run_controls.status.object.text
    assert (np.abs(sampled - exact) < 4 * np.sqrt(exact * (1 - exact) / MIN_ESS)).all()

    result = run_component(get_revealed_component(5, "Always above 0")).result
    assert (result.stability.clustering > 0).all() and result.winner() == "cannot tell"
    ((rhat, ess, mean, error, exact_mean),) = run_tasks(5)
    assert rhat < MAX_RHAT and ess > MIN_ESS and abs(mean - exact_mean) > 10 * error


def test_lesson_5_warm_up_and_predictive_check():
    view = get_revealed_component(5, "Mostly where each chain started")
    run_component(view)
    early_low, early_high, first_late, second_late = parse_caption_numbers(view, "warm-up-k")
    assert early_high - early_low > max(5, 2 * abs(first_late - second_late))

    view = get_revealed_component(5, "Only the mixture")
    run_component(view)
    assert parse_caption_numbers(view, "replicates-normal")[-1] > 0.98
    assert 0.1 < parse_caption_numbers(view, "replicates-mixture")[-1] < 0.9


def test_lesson_6_mammals_prior_and_comparison():
    output = run_component(get_revealed_component(6, "It falls under independence only"))
    result = output.result
    prior = result.prior
    intercept, slope = prior.coefficients
    k = result.summary.k
    for phrase in (
        f"{output.analysis.data.y.size} species",
        f"mean {slope.mean} and variance 1/{1 / slope.var:g}",
        f"mean {intercept.mean} and variance {intercept.var}",
        f"shape {prior.tau2.shape} and scale {prior.tau2.scale}",
        f"shape {prior.theta.shape} and scale {prior.theta.scale}: "
        f"about {compute_mean_k(62, prior.theta):.0f} ",
        f"central {prior.middle_prob:.0%}",
        f"by {result.inflation:g} ",
    ):
        assert phrase in read_markdown(6)
    assert prior.v2 == prior.tau2 and result.winner() == "local-mass"
    assert k["independence", "inflated"] < k["independence", "calibrated"] - 1
    assert abs(k["local-mass", "inflated"] - k["local-mass", "calibrated"]) < 0.3
    assert k["local-mass", "calibrated"] > k["independence", "calibrated"]
    before, after = (result.fits["independence", s].coclustering.mean() for s in ("calibrated", "inflated"))
    assert after > before + 0.1
    for measure in ("estimation", "prediction_tv"):
        assert result.stability[measure].max() < 2 * result.stability[measure].min()
    (low, high, *_), (_, p0, reference) = run_tasks(6)
    assert high - low < 0.02 and p0 < reference


@pytest.mark.slow
def test_lesson_6_the_mammals_show_no_groups_and_the_galaxies_do():
    view = get_revealed_component(6, "All, or nearly all, in one group")
    shifts = {}
    run_component(view)
    mammals, galaxies = (view.plots[f"best-{name}"].figure.layers[0] for name in ("mammals", "galaxies"))
    assert np.bincount(mammals.y.astype(int)).max() >= 60
    sorted_labels = galaxies.y[galaxies.x.argsort()]
    assert (
        sorted_labels[6] != sorted_labels[7] and sorted_labels[-4] != sorted_labels[-3]
    )  # the two wide gaps
    for name in ("mammals", "galaxies"):
        before, sd, after, mcse, _ = parse_caption_numbers(view, f"learnt-{name}")
        assert round(before) == 4 and 0 < mcse < 0.1
        shifts[name] = abs(after - before) / sd
    assert shifts["mammals"] < 0.6 and shifts["galaxies"] > 1.5


def test_lesson_7_gamma_local_mass_does_not_preserve_k():
    table = run_component(get_revealed_component(7, "It falls, as under independence")).table
    gamma = table.loc["local-mass"]
    fixed = table.loc["local-mass-fixed"]
    assert gamma.k.iloc[1] > gamma.k.iloc[0] - 0.3 and gamma.k.iloc[-1] < gamma.k.iloc[0] - 1
    assert fixed.k.iloc[-1] > fixed.k.iloc[0] and gamma.index[-1] == pytest.approx(10_000)
    assert is_more_stable(fixed.iloc[-1], gamma.iloc[-1], "clustering")


def test_lesson_7_local_mass_needs_a_tight_prior():
    view = get_revealed_component(7, "About as far as under independence")
    loose = run_component(view).result
    assert loose.prior.theta == lmp.Gamma(1, 1) and loose.inflation == 25
    changes = loose.stability.clustering_per_pair
    assert changes["local-mass"] > max(0.1, 0.75 * changes["independence"])
    paper_gamma = lmp.load_dataset("mammals").prior.theta
    view.settings.param.update(theta_shape=paper_gamma.shape, theta_scale=paper_gamma.scale)
    view.controller.wait_for_result()
    tight_changes = view.output.result.stability.clustering_per_pair
    assert tight_changes["local-mass"] < min(changes["local-mass"], tight_changes["independence"]) / 3


def test_lesson_7_a_group_in_the_tail_splits():
    view = get_revealed_component(7, "Local mass")
    run_component(view)
    bars = [layer.y for layer in view.plots["tail"].figure.layers if layer.y.size == 1]
    assert bars[0] - bars[1] > 2 * abs(bars[2] - bars[3])
    assert "Local mass is more stable" in view.run_controls.status.object.text


def test_lesson_7_misplaced_middle_is_less_stable_and_wide_middle_has_no_effect():
    output = run_component(get_revealed_component(7, "Independence"))
    result = output.result
    low, high = result.prior.middle
    y = output.analysis.data.y
    assert result.winner() == "independence" and np.sum((low < y) & (y < high)) == 3 and y.max() < high
    assert result.summary.theta["local-mass", "inflated"] < result.summary.theta["local-mass", "calibrated"]
    (task,) = get_outputs(7, Task)
    verdict = task.solution()
    assert "strongly under local mass and independence" in verdict and "more stable" not in verdict


def test_lesson_7_predictive_stability_depends_on_the_data():
    view = get_revealed_component(7, "Independence", index=1)
    result = run_component(view).result
    assert (result.winner(), result.winner("prediction_tv")) == ("local-mass", "independence")
    assert f"{view.output.analysis.data.y.size} baseball players" in read_markdown(7)
    view.settings.data = "galaxies"
    view.controller.wait_for_result()
    assert view.output.result.winner("prediction_tv") == "local-mass"


def test_lesson_7_ten_dimensions():
    explorer = get_revealed_component(7, "Over 10,000")
    explorer.settings.dimensions = 10
    assert explorer.settings.build_widening().curves.theta_matched[500] > 10_000


def parse_caption_numbers(view, plot):
    return [float(numeral) for numeral in re.findall(r"\d+\.\d+", view.plots[plot].figure.caption)]


def get_best_cluster_sizes(view, plot):
    return np.bincount(view.plots[plot].figure.layers[0].y.astype(int))[1:]


@pytest.mark.slow
def test_lesson_8_one_normal_is_not_one_cluster():
    view = get_revealed_component(8, "It falls toward 0")
    run_component(view)
    probabilities = view.plots["one-cluster"].figure.layers[0].y
    assert (
        probabilities.size == len(view.sizes)
        and probabilities[-1] < probabilities[0] / 3
        and probabilities.max() < 1 / (1 + 1)
    )
    assert f"from {view.sizes[0]} values to {view.sizes[-1]:,}" in read_markdown(8)
    assert parse_caption_numbers(view, "one-density")[0] < 0.04 and list(
        get_best_cluster_sizes(view, "one-best")
    ) == [1000]
    (task,) = get_outputs(8, Task)
    normal, skewed = task.solution().split("Skewed")
    assert "+" not in normal and "+" in skewed


@pytest.mark.slow
def test_lesson_8_finite_mixture_favours_one_cluster():
    view = get_revealed_component(8, "It rises, but slowly")
    run_component(view)
    probabilities = view.plots["one-cluster"].figure.layers[0].y
    assert probabilities[-1] > max(probabilities[0], 0.5) and probabilities.max() < 0.99


def test_lesson_8_label_switching_and_assignment_certainty():
    view = get_revealed_component(8, "In the low-density gap between them")
    run_component(view)
    mean, _ = parse_caption_numbers(view, "by-label")
    member_mean, sd = parse_caption_numbers(view, "by-member")
    y = view.data.y
    assert abs(mean - y.mean()) < 0.3 and round(member_mean) == 2 and sd < 0.15
    neighbor_counts = [np.sum(abs(y - center) < 0.25) for center in (2, mean, 4.5)]
    assert neighbor_counts[1] < min(neighbor_counts[0], neighbor_counts[2]) / 2

    view = get_revealed_component(8, "The seven slowest")
    run_component(view)
    certainty = view.plots["certainty"].figure.layers[1].y[view.data.y.argsort()]
    assert certainty[:7].min() > max(0.9, certainty[9:-5].max()) and certainty[9:-5].min() < 0.6


def test_lesson_9_two_values():
    view = get_revealed_component(9, "One cluster, for certain")
    local_mass, independence = (layer.y for layer in view.plots["two-values"].figure.layers)
    assert (view.settings.gap, view.v2**0.5) == (1, 0.25)
    assert (
        local_mass[0] == pytest.approx(independence[0]) and independence[0] > 0.9 and independence[-1] < 0.01
    )
    assert (
        local_mass[-1] == pytest.approx(local_mass[local_mass.size // 2], abs=1e-3) and local_mass[-1] > 0.9
    )


@pytest.mark.slow
def test_lesson_9_tilted_k_converges_with_inflation():
    k = run_component(get_revealed_component(9, "It moves a little, then stays")).table.k
    tilted = k["tilted"].to_numpy()
    assert 0.5 < tilted[-1] - tilted[0] < 1.5 and np.ptp(tilted[2:]) < 0.3
    assert k["local-mass"].iloc[-1] < k["local-mass"].iloc[0] - 2 and np.ptp(k["local-mass-fixed"]) < 1.5


@pytest.mark.slow
def test_lesson_9_limitations_of_the_tilted_prior():
    view = get_revealed_component(9, "The paper's local mass")
    result = run_component(view).result
    k_change = result.summary.k.xs("inflated", level=1) - result.summary.k.xs("calibrated", level=1)
    assert result.winner() == "local-mass" and abs(k_change["local-mass"]) < 0.5 < k_change["tilted"]
    view.settings.inflation = 10_000
    assert run_component(view).result.winner() == "tilted"

    view = get_revealed_component(9, "About half")
    run_component(view)
    outside, score = (
        {layer.label: layer.y[-1] for layer in view.plots[name].figure.layers if layer.label}
        for name in ("outside", "held-out")
    )
    assert 0.4 < outside["the tilted prior"] < 0.6 and view.inflations[-1] == 10_000
    assert sorted(score, key=score.get) == ["the tilted prior", "local mass", "independence"]
    ((k, _, high, wide_k, _, wide_high),) = run_tasks(9)
    assert abs(wide_k - k) < 1.5 and high < 40_000 and wide_high > 300_000


def test_lesson_10_the_schools():
    output = run_component(get_revealed_component(10, "About 12"))
    data = output.analysis.data
    assert (round(data.y[0]), round(data.se[0]), round(data.y.mean())) == (28, 15, 9)
    assert all(round(output.result.fits[s, "calibrated"].latent_mean[0]) == 12 for s in PAPER_STRUCTURES)
    fits = run_component(get_revealed_component(10, "It joins all the others, near 8")).result.fits
    for structure in PAPER_STRUCTURES:
        assert fits[structure, "inflated"].latent_mean == pytest.approx(np.full(8, 8), abs=0.5)
    assert fits["tilted", "inflated"].latent_mean[0] == pytest.approx(20, abs=1)
    assert lmp.load_dataset("bcg").y.size == 13 and "Thirteen trials" in read_markdown(10)


@pytest.mark.slow
def test_lesson_10_spreads():
    def measure_elpd_difference():
        run_component(view)
        return map(float, re.search(r"by (\S+) ± (\S+)", view.run_controls.status.object.text).groups())

    view = get_revealed_component(10, "The tight group, and the broad one in several parts")
    elpd_difference, error = measure_elpd_difference()
    common = get_best_cluster_sizes(view, "spread-common")
    own = get_best_cluster_sizes(view, "spread-own")
    assert common[0] == 100 and common.size > 4 and list(own) == [100, 100] and elpd_difference > 2 * error
    for view.settings.data in ("faithful", "acidity"):
        elpd_difference, error = measure_elpd_difference()
        assert abs(elpd_difference) < 2 * error


@pytest.mark.slow
def test_lesson_10_the_penguins():
    result = run_component(get_revealed_component(10, "Three large groups, and hardly anything else")).result
    fit = result.fits["local-mass", "calibrated"]
    ratios = result.stability.loc["local-mass"] / result.stability.loc["independence"]
    assert ratios.clustering_middle < 0.5 < ratios.clustering
    distances = np.linalg.norm((fit.y - fit.prior.mu) / fit.prior.scales, axis=1)
    assert 0.4 < np.mean(distances > fit.prior.middle) < 0.5
    sizes = np.sort(np.bincount(fit.best_partition))
    assert round(fit.draws.k.mean()) == 6 and sizes[-3] > 50 and sizes[:-3].sum() < 10
    assert np.mean([np.sort(mixture.weights)[-3:].sum() for mixture in fit.mixtures()]) > 0.85
    assert f"{len(fit.y)} penguins" in read_markdown(
        10
    ) and f"which is {fit.prior.spread_df:g} in" in read_markdown(10)
    ((_, matches_2d, row_count, _, matches_4d, _),) = run_tasks(10)
    assert 0.9 * row_count < matches_2d < matches_4d


def test_lesson_11_the_rats():
    output = run_component(get_revealed_component(11, "Between 0.03 and 0.1"))
    data = output.analysis.data
    assert (data.y[0], data.trials[0]) == (0, 20)
    for phrase in (
        f"each of {data.y.size} experiments",
        f"{data.y.sum() / data.trials.sum():.0%} of the rats",
        f"{np.sum(data.y == 0)} of these experiments",
    ):
        assert phrase in read_markdown(11)
    calibrated = output.result.fits["local-mass", "calibrated"]
    risk = calibrated.group_estimates["mean"].iloc[0]
    assert (
        0.03 < risk < 0.1 and round(calibrated.draws.k.mean()) == 5 and calibrated.best_partition.max() == 1
    )

    result = run_component(get_revealed_component(11, "It falls by more than half")).result
    inflated = result.fits["local-mass", "inflated"]
    assert inflated.group_estimates["mean"].iloc[0] < risk / 2
    assert inflated.draws.k.mean() > calibrated.draws.k.mean() + 1
    assert np.mean([mixture.atoms[mixture.labels[0], 0] < -6 for mixture in inflated.mixtures(400)]) > 0.5


def test_lesson_11_random_intercepts_narrow_the_slope():
    output = run_component(get_revealed_component(11, "It is smaller"))
    data = output.analysis.data
    assert (data.y.size, np.unique(data.groups).size, np.unique(data.x).size) == (180, 18, 10)
    slope_sd = output.result.fits["local-mass", "calibrated"].coefficients["sd"].iloc[-1]
    assert slope_sd < 0.75 * stats.linregress(data.x, data.y).stderr


def test_lesson_12_noise_prior_moves_k_more_than_the_base_variance():
    view = get_revealed_component(12, "The noise variance")
    means = []
    for inflation, noise in ((1, 1), (10, 1), (1, 10)):
        view.show_state({"inflation": inflation, "noise": noise})
        means.append(view.output.estimates["local-mass"].k_mean)
    assert means[0] - means[2] > max(1, 2 * abs(means[0] - means[1]))


def test_lesson_12_reweighting_fails_from_one_prior_and_succeeds_from_three():
    single = get_revealed_component(12, "The estimate is wrong, with a small MCSE")
    single.settings.mass = 0.0001
    estimate, mcse, exact = parse_caption_numbers(single, "reweighted")
    assert single.k_draws.size == 300 and single.k_draws.min() > 1
    assert exact < 1.5 and estimate - exact > 0.5 and mcse < 0.01
    (pooled,) = get_outputs(12, Reweighting)
    for mass in pooled.dials()["mass"]:
        pooled.settings.mass = mass
        estimate, mcse, exact = parse_caption_numbers(pooled, "reweighted")
        assert abs(estimate - exact) <= 4 * mcse + 0.01  # the caption has two decimals
    ((estimate, mcse, direct, direct_mcse),) = run_tasks(12)
    assert abs(estimate - direct) < 4 * math.hypot(mcse, direct_mcse)


def test_guide_larger_prior_mean_of_k_raises_the_posterior_mean():
    data = lmp.load_dataset("mammals")
    priors = data.prior, lmp.calibrate(data.y, data.x, recipe=data.recipe, clusters=10, clusters_var=9)
    default_mean, larger_mean = (lmp.sample(data.y, prior, data.x).draws.k.mean() for prior in priors)
    assert larger_mean > 2 * default_mean
