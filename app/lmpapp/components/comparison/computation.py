"""The background work of a comparison: sampling, and everything that the view draws from its rounds."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.cpu import get_usable_cpu_count
from lmpcore.posterior.progress import Progress, ProgressCallback

from ...export.result_summaries import summarize_comparison
from ...export.summary import Summary
from ...figures import posterior
from ...figures.animation import ClusterAnimation, build_animation, key_fits_by_inflation
from ...figures.clusters import ClusterFigures
from ...figures.data import data_and_fit
from ...figures.figure import Figure
from ...figures.fits import CoordinatePair
from ...figures.partitions import plot_partitions
from ...runtime.job_queue import JOB_QUEUE
from ...runtime.result_cache import RESULT_CACHE, SharedWork
from ...runtime.scheduling import has_page
from ...settings.resolved_analysis import Analysis
from ..live_plot import warm_plot_cache
from .details import SummaryTables, render_summary_tables

MAX_AUTO_RUN_ROWS = 2000  # a larger data set is sampled only when the button is pressed


class OutputOptions(NamedTuple):
    """The parts of the output that a view needs. Views share a job only if these are equal."""

    include_tables: bool
    include_animation: bool
    include_data_plot: bool
    axes: CoordinatePair


class ComparisonOutput(NamedTuple):
    analysis: Analysis
    result: lmp.Comparison
    options: OutputOptions
    is_final: bool  # only the final output has the expensive summaries
    figures: dict[str, Figure]
    tables: SummaryTables
    min_ess: float
    animation: ClusterAnimation | None
    animation_json: str
    summary: Summary


def create_sampling_work(
    analysis: Analysis, previews: bool = False, progress: ProgressCallback | None = None
) -> SharedWork:
    """Return work that yields the comparison of `analysis`. Views with different plots share it."""
    sample = partial(
        analysis.iterate_comparisons, previews=previews, progress=progress, fit_cache=RESULT_CACHE.fits
    )
    return SharedWork(analysis.get_cache_key("fits"), sample)


def create_comparison_work(
    analysis: Analysis, options: OutputOptions, label_probabilities: np.ndarray | None
) -> SharedWork:
    """Return work that yields a `ComparisonOutput` for each preview, and then the final one.

    `label_probabilities`, from an earlier animation of the same fits, colours the first preview.
    """
    is_watched = has_page()
    progress: deque[Progress] = deque(maxlen=1)

    def run_comparison(check_cancelled: CancellationCheck) -> Iterator[ComparisonOutput]:
        # Previews of a short run would only delay the jobs that are waiting.
        is_long = len(analysis.data.y) > MAX_AUTO_RUN_ROWS
        previews = is_watched and (is_long or not JOB_QUEUE.has_waiting_jobs)
        sampling = create_sampling_work(analysis, previews, progress.append)
        preview_labels = label_probabilities
        for result in RESULT_CACHE.get_or_compute(sampling, check_cancelled):
            if previews and result is not RESULT_CACHE.get_result(sampling.key):
                output = _build_output(analysis, result, options, preview_labels, is_final=False)
                if output.animation is not None:
                    preview_labels = output.animation.label_probabilities
                yield output
        check_cancelled()
        if options.include_tables:  # the tables need these cached properties of every fit
            with ThreadPoolExecutor(get_usable_cpu_count()) as pool:
                list(pool.map(attrgetter("best_partition", "loo"), result.fits.values()))
        # The final colours do not depend on the previews, so they are the same in every session.
        yield _build_output(analysis, result, options, None, is_final=True)

    return SharedWork(analysis.get_cache_key("comparison", options), run_comparison, progress)


def build_preview_figures(analysis: Analysis, axes: CoordinatePair) -> dict[str, Figure]:
    """Return the figure of the data without fits, by plot name."""
    return _prepare_figures(analysis.data, {"data": data_and_fit(analysis.data, analysis.prior, axes=axes)})


def project_output(output: ComparisonOutput, axes: CoordinatePair) -> ComparisonOutput:
    """Return `output` with its figures and its animation in the plane `axes`."""
    if axes == output.options.axes:
        return output
    data = output.analysis.data
    include_density = output.is_final and output.options.include_data_plot
    figures = posterior.build_coordinate_figures(data, output.result, include_density, axes)
    return output._replace(
        options=output.options._replace(axes=axes),
        figures=output.figures | _prepare_figures(data, figures),
        animation_json=_serialize_animation(data, output.result, output.animation, axes),
    )


def _build_output(
    analysis: Analysis,
    result: lmp.Comparison,
    options: OutputOptions,
    label_probabilities: np.ndarray | None,
    is_final: bool,
) -> ComparisonOutput:
    data = analysis.data
    figures = posterior.build_comparison_figures(
        data, result, is_final and options.include_data_plot, options.axes
    )
    animation = None
    if options.include_animation:
        fits = key_fits_by_inflation(result.fits, result.inflation)
        animation = build_animation(fits, label_probabilities, preview=not is_final)
        if is_final:
            figures["partitions"] = plot_partitions(result, animation)
    return ComparisonOutput(
        analysis=analysis,
        result=result,
        options=options,
        is_final=is_final,
        figures=_prepare_figures(data, figures),
        tables=render_summary_tables(data, result, is_final) if options.include_tables else SummaryTables(),
        min_ess=min(fit.min_ess for fit in result.fits.values()),
        animation=animation,
        animation_json=_serialize_animation(data, result, animation, options.axes),
        summary=summarize_comparison(result, is_final),
    )


def _serialize_animation(
    data: lmp.Dataset, result: lmp.Comparison, animation: ClusterAnimation | None, axes: CoordinatePair
) -> str:
    return ClusterFigures(data, result.prior, animation, axes).to_json() if animation else ""


def _prepare_figures(data: lmp.Dataset, figures: dict[str, Figure]) -> dict[str, Figure]:
    """Warm the plot cache. The figure of data with known errors is also offered to the taller forest plot."""
    if data.se is not None and data.x is None:
        figures = figures | {"forest": figures["data"]}
    return warm_plot_cache(figures)
