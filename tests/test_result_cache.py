"""Equal runs are computed once, unsubscribing does not affect others, and uploads are never shared."""

import threading

import numpy as np
import pytest
from browser_driver import wait_until

import lmpcore as lmp
from lmpapp.components.comparison import computation
from lmpapp.components.comparison_view import ComparisonView
from lmpapp.components.counting import Certainty
from lmpapp.components.sweep_view import SweepView
from lmpapp.runtime.job_queue import JOB_QUEUE, JobQueue
from lmpapp.runtime.result_cache import RESULT_CACHE, ResultCache, SharedWork
from lmpapp.runtime.run_state import ResultState
from lmpapp.settings.analysis import AnalysisSettings, SweepSettings
from lmpapp.settings.resolved_analysis import REGISTERED_DATASETS, Analysis, Source


class BlockedWork:
    """Work that counts its calls, and finishes when `release` is set."""

    def __init__(self):
        self.call_count = 0
        self.release = threading.Event()

    def __call__(self, check_cancelled):
        self.call_count += 1
        yield "partial"
        while not self.release.wait(0.005):
            check_cancelled()
        yield "final"


class Subscriber:
    def __init__(self, cache, work):
        self.notification_count = 0
        self.job = cache.subscribe(work, self)

    def __call__(self):
        self.notification_count += 1


@pytest.fixture
def cache():
    return ResultCache(queue=JobQueue(slot_count=2, max_length=3))


def test_subscribers_share_one_job_and_a_cache_hit_bypasses_a_full_queue(cache):
    work = BlockedWork()
    subscribers = [Subscriber(cache, SharedWork("key", work)) for _ in range(300)]
    work.release.set()
    assert {subscriber.job.wait_for_result() for subscriber in subscribers} == {"final"}
    wait_until(lambda: all(subscriber.notification_count for subscriber in subscribers))
    other_work = BlockedWork()
    for _ in range(3):
        Subscriber(cache, other_work)
    late_subscriber = Subscriber(cache, SharedWork("key", work))
    other_work.release.set()
    assert late_subscriber.job.finished
    assert late_subscriber.job.result == "final"
    assert late_subscriber.notification_count == 1
    assert work.call_count == 1


def test_job_continues_while_it_has_a_subscriber(cache):
    work = BlockedWork()
    first, second = (Subscriber(cache, SharedWork("key", work)) for _ in range(2))
    first.job.unsubscribe(first)
    first.job.unsubscribe(first)
    work.release.set()
    assert second.job.wait_for_result() == "final"
    assert work.call_count == 1


def test_job_without_subscribers_is_cancelled_and_not_cached(cache):
    work = BlockedWork()
    first = Subscriber(cache, SharedWork("key", work))
    wait_until(lambda: first.job.result)
    first.job.unsubscribe(first)
    second = Subscriber(cache, SharedWork("key", work))
    assert first.job.wait_for_result() == "partial"
    work.release.set()
    assert second.job.wait_for_result() == "final"
    assert work.call_count == 2


def test_failure_is_not_cached(cache):
    def raise_error(_):
        yield "partial"
        raise MemoryError

    failed = Subscriber(cache, SharedWork("key", raise_error))
    failed.job.wait_for_result()
    assert failed.job.error
    assert Subscriber(cache, SharedWork("key", lambda _: ["fine"])).job.wait_for_result() == "fine"


@pytest.mark.parametrize(("cancel_first", "expected_call_count"), [(False, 1), (True, 2)])
def test_different_jobs_share_a_step(cache, cancel_first, expected_call_count):
    step = BlockedWork()

    def run_work(check_cancelled):
        yield from cache.get_or_compute(SharedWork("step", step), check_cancelled)

    first = Subscriber(cache, run_work)
    wait_until(lambda: first.job.result)
    second = Subscriber(cache, run_work)
    if cancel_first:
        first.job.unsubscribe(first)
        first.job.wait_for_result()
    step.release.set()
    assert second.job.wait_for_result() == "final"
    assert step.call_count == expected_call_count


def test_cache_evicts_the_least_recently_used_and_skips_an_oversized_result():
    cache = ResultCache(capacity=2_500_000)
    for key, megabytes in (("a", 1), ("b", 1), ("a", 1), ("c", 1), ("oversized", 3)):
        result = {"view": np.zeros(megabytes * 1_000_000, np.uint8)[:5]}
        Subscriber(cache, SharedWork(key, lambda _, result=result: [result])).job.wait_for_result()
    assert [key for key in ("a", "b", "c", "oversized") if cache.get_result(key)] == ["a", "c"]


@pytest.fixture
def sampler_calls(monkeypatch):
    """The `previews` argument of each comparison that is sampled."""
    calls = []
    original = Analysis.iterate_comparisons

    def record_call(analysis, check_cancelled, previews, **options):
        calls.append(previews)
        return original(analysis, check_cancelled, previews, **options)

    JOB_QUEUE.cancel_all()  # waiting jobs from other tests would disable previews
    wait_until(lambda: not JOB_QUEUE.jobs)
    RESULT_CACHE.clear()
    monkeypatch.setattr(Analysis, "iterate_comparisons", record_call)
    monkeypatch.setattr(computation, "has_page", lambda: False)  # a browser test may have left an event loop
    return calls


def run_views(*views):
    with JOB_QUEUE.lock:  # so that no job finishes before the next starts
        for view in views:
            view.start_run()
    for view in views:
        view.controller.wait_for_result()
        assert view.controller.result_state is ResultState.CURRENT
    return views


def test_views_with_different_plots_share_their_fits(sampler_calls):
    views = run_views(
        *(ComparisonView(draws=20, plots=[plot]) for plot in ("data", "clusters", "clustering"))
    )
    assert sampler_calls == [False]
    assert len({id(view.output.result) for view in views}) == 1


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"inflation": 3}, {"draws": 24}, {"chains": 2}, {"clusters": 5}, {"tilted": True}],
)
def test_different_settings_are_sampled_separately(sampler_calls, change):
    values = {"data": "galaxies", "draws": 20}
    run_views(ComparisonView(**values), ComparisonView(**values | change))
    assert len(sampler_calls) == 2


@pytest.mark.parametrize(("is_served", "expected_call_count"), [(False, 2), (True, 1)])
def test_table_is_shared_only_if_the_server_provides_it(
    sampler_calls, monkeypatch, is_served, expected_call_count
):
    table = (lmp.load_dataset("galaxies"), Source("mine.csv", b""))
    if is_served:
        monkeypatch.setitem(REGISTERED_DATASETS, "mine", table)
    for _ in range(2):
        run_views(ComparisonView(AnalysisSettings(data="own", upload=table, draws=20)))
    assert len(sampler_calls) == expected_call_count


def test_views_of_a_subsample_share_the_job_and_its_progress(sampler_calls):
    first, second = run_views(*(ComparisonView(data="galaxies", subsample=40, draws=5000) for _ in range(2)))
    assert len(sampler_calls) == 1
    assert first.controller.job.progress is second.controller.job.progress


def test_changing_one_views_settings_does_not_cancel_the_others_run(sampler_calls):
    first, second = (ComparisonView(data="galaxies", draws=2000) for _ in range(2))
    first.start_run()
    second.start_run()
    first.settings.seed = -1
    second.controller.wait_for_result()
    assert second.output.is_final
    assert first.output is None
    assert len(sampler_calls) == 1


def test_colors_depend_neither_on_previews_nor_on_earlier_runs(sampler_calls, monkeypatch):
    (without_previews,) = run_views(ComparisonView(data="galaxies", draws=600))
    RESULT_CACHE.clear()
    monkeypatch.setattr(computation, "has_page", lambda: True)
    (with_previews,) = run_views(ComparisonView(data="galaxies", draws=600, seed=5))
    with_previews.settings.seed = 0
    with_previews.controller.wait_for_result()
    assert sampler_calls == [False, True, True]
    assert with_previews.animation_view.animation == without_previews.animation_view.animation


def test_sweeps_and_experiments_are_shared():
    sweeps = run_views(*(SweepView(sweep=SweepSettings(points=3), draws=20) for _ in range(2)))
    assert sweeps[0].output is sweeps[1].output
    views = run_views(Certainty("schools"), Certainty("schools"), Certainty("bcg"))
    figure, same_data_figure, other_data_figure = (view.plots["best"].figure for view in views)
    assert figure is same_data_figure
    assert figure is not other_data_figure
    run_views(views[0])  # the next click uses the next seed
    assert views[0].plots["best"].figure is not figure
