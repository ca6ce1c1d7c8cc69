"""Build the site's page groups in a process pool."""

import gc
import multiprocessing
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from lmpcore.cpu import get_usable_cpu_count
from lmpcore.errors import InputError

from ..course.notebooks import NOTEBOOKS, read_cells
from ..export.output_directory import Files
from ..recording.document import pack_libraries
from ..runtime.result_cache import RESULT_CACHE
from ..settings.catalog import register_datasets, register_lessons
from ..settings.resolved_analysis import REGISTERED_DATASETS
from . import app_pages
from .lesson_pages import build_lesson_pages
from .page_group import PageGroup

_MAX_ROWS = 10_000  # of a lecturer's data set, which is fitted at several inflations
_MAX_WORKERS = 8  # bounds the memory use


class BuildJob(NamedTuple):
    """The jobs of one `batch` run in one process, so that a Compare page reuses the fits of a lesson."""

    name: str  # a lesson's key, a data set's name or a page's
    batch: str
    build_pages: Callable[[], PageGroup]


def register_course(lessons_directory: Path | None, data_files: Sequence[Path]) -> list[str]:
    """Register a lecturer's lessons and data sets in this process. Return one line for each data set."""
    if lessons_directory:
        register_lessons(lessons_directory)
    lines = register_datasets(data_files)
    for dataset, _ in REGISTERED_DATASETS.values():
        if len(dataset.y) > _MAX_ROWS:
            raise InputError(
                f"{dataset.name} has {len(dataset.y):,} rows, and a site allows {_MAX_ROWS:,}. Use a sample."
            )
    return lines


def list_build_jobs(seed: int) -> list[BuildJob]:
    """Return the jobs in the order of the exhibit index, after the report, which is among the longest."""
    code_by_lesson = {
        key: "".join(cell.source for cell in read_cells(notebook) if cell.is_code)
        for key, notebook in NOTEBOOKS.items()
    }
    return [
        BuildJob("paper", "paper", partial(app_pages.build_paper_page, seed)),
        BuildJob("prior", "prior", app_pages.build_prior_pages),
        *(BuildJob(key, key, partial(build_lesson_pages, key)) for key in NOTEBOOKS),
        *(
            BuildJob(
                name, _select_batch(name, code_by_lesson), partial(app_pages.build_compare_pages, name, seed)
            )
            for name in app_pages.list_dataset_names()
        ),
        BuildJob("sensitivity", "sensitivity", partial(app_pages.build_sensitivity_pages, seed)),
    ]


def build_site(jobs: Sequence[BuildJob], lessons_directory: Path | None, data_files: Sequence[Path]) -> Files:
    """Run `jobs` in spawned workers, each initialized with `register_course`. Return the site's files."""
    batches: dict[str, list[BuildJob]] = {}
    for job in jobs:
        batches.setdefault(job.batch, []).append(job)
    pool = ProcessPoolExecutor(
        max_workers=min(get_usable_cpu_count(), _MAX_WORKERS),
        mp_context=multiprocessing.get_context("spawn"),
        initializer=_initialize_worker,
        initargs=(lessons_directory, data_files),
    )
    groups_by_job: dict[BuildJob, PageGroup] = {}
    try:
        largest_first = sorted(batches.values(), key=len, reverse=True)  # so that the workers finish together
        futures = {pool.submit(_run_batch, batch): batch for batch in largest_first}
        with tqdm(desc="Computing", total=len(jobs), unit="page", disable=None, leave=False) as progress_bar:
            for future in as_completed(futures):  # `result` raises at the first failure
                groups_by_job.update(zip(futures[future], future.result(), strict=True))
                progress_bar.update(len(futures[future]))
    finally:
        pool.shutdown(cancel_futures=True)
    groups = [groups_by_job[job] for job in jobs]
    files = dict(library.to_file() for library in pack_libraries().values())
    for group in (*groups, app_pages.build_text_pages(groups)):
        files |= group.collect_files()
    return files


def _select_batch(dataset_name: str, code_by_lesson: dict[str, str]) -> str:
    """Return the key of the lesson whose code names the data set most often, or else `dataset_name`."""
    quoted_name = re.compile(f"[\"']{re.escape(dataset_name)}[\"']")
    counts = {key: len(quoted_name.findall(code)) for key, code in code_by_lesson.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else dataset_name


def _initialize_worker(lessons_directory: Path | None, data_files: Sequence[Path]) -> None:
    register_course(lessons_directory, data_files)
    gc.freeze()  # the imported modules are never freed, so collections need not traverse them


def _run_batch(batch: list[BuildJob]) -> list[PageGroup]:
    with RESULT_CACHE.fits.retain_fits():
        return [job.build_pages() for job in batch]
