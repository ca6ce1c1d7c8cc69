"""The site's page for a lesson, and one page for each of the lesson's exhibits."""

import re
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup

from lmpcore.errors import InputError

from ..components.questions import Question, Task
from ..course.notebooks import NOTEBOOKS, make_slug, read_title
from ..pages.cell_views import iterate_cell_views
from ..pages.lesson_frame import (
    MENU_HEIGHT,
    get_next_lesson,
    make_lesson_footer,
    make_lesson_header,
    make_lesson_menu,
)
from ..recording.recorder import Part, Recorder
from ..settings.lesson_settings import LessonSettings
from ..widgets.markdown_view import MarkdownView
from .navigation import get_lesson_file
from .page_group import PageGroup

# The controls of the header and the footer, which recording/lesson_page.js implements.
_SUPPORTED_CONTROLS = ("number", "whole", "answers", "Run every experiment", "Print", "Next lesson")
# In HTML, or in the JSON of a question, where a backslash precedes each quotation mark.
_LIVE_LESSON_URL = re.compile(r'(href=\\?")\?page=lessons&amp;lessons\.number=([^"]+?)(?=#|\\?")')


def build_lesson_pages(key: str) -> PageGroup:
    """Run the lesson `NOTEBOOKS[key]`, and return its pages. Raise InputError if a cell fails."""
    group = PageGroup(read_title(NOTEBOOKS[key]))
    settings = LessonSettings(number=key)
    header = make_lesson_header(settings, open_notebook=lambda _: None, run_all=lambda: None)
    headers = []
    for whole in (False, True):
        settings.whole = whole
        headers.append(group.recorder.record_static(header, _SUPPORTED_CONTROLS))
    lesson = {
        "menu": group.recorder.record_static(make_lesson_menu(settings), _SUPPORTED_CONTROLS),
        "menu_height": MENU_HEIGHT,
        "headers": headers,
        "parts": list(_record_cells(key, group)),
        "footer": group.recorder.record_static(make_lesson_footer(settings), _SUPPORTED_CONTROLS),
        "files": {
            name: get_lesson_file(other_key)
            for other_key, path in NOTEBOOKS.items()
            for name in (path.stem, other_key)
        },
        "next_key": get_next_lesson(key),
    }
    group.add_page(get_lesson_file(key), group.title, "Lessons", lesson=lesson)
    return group


def _record_cells(key: str, group: PageGroup) -> Iterator[Part]:
    """Yield a part for each view of the lesson `key`, and add its exhibits to `group`."""
    heading = group.title
    for result, views in iterate_cell_views(NOTEBOOKS[key]):
        if result.error:
            raise InputError(result.error)
        exhibit_count = 0
        for view in views:
            if isinstance(view, MarkdownView):
                heading = _find_last_heading(view.html) or heading
                view.html = _rewrite_lesson_urls(view.html)
            elif isinstance(view, Question):
                view.box.question = _rewrite_lesson_urls(view.box.question)
            part = _record_view(view, result.name, group.recorder)
            candidate = part.get("follow_up") or part
            if candidate.get("is_exhibit") and not isinstance(view, Task):
                exhibit_count += 1
                suffix = f"-{exhibit_count}" if exhibit_count > 1 else ""
                # The cell id keeps an exhibit's URL stable when other cells are edited.
                group.add_exhibit(f"{key}-{make_slug(result.cell.id)}{suffix}", heading, candidate)
            yield part


def _rewrite_lesson_urls(text: str) -> str:
    return _LIVE_LESSON_URL.sub(lambda match: match[1] + get_lesson_file(match[2]), text)


def _record_view(view: Any, cell_name: str, recorder: Recorder) -> Part:
    try:
        return recorder.record_view(view)
    except InputError as error:
        raise InputError(f"{cell_name}: {error}") from None


def _find_last_heading(html: str) -> str:
    headings = BeautifulSoup(html, "html.parser").find_all("h2")
    return headings[-1].get_text() if headings else ""
