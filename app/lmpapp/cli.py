"""The entry point and argument parser of the `lmp` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

from .commands import freeze_imports


def main(arguments: Sequence[str] | None = None) -> None:
    # On Windows a pipe defaults to cp1252, which cannot encode σ.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with freeze_imports():
        from lmpcore import InputError, TableQuestion
        from lmpcore.errors import CountDataError

        from .commands.column_options import format_likelihood_options
        from .commands.reading_options import format_keyword
        from .runtime.compilation import announce_compilation

        options = _build_parser().parse_args(arguments)
    try:
        with announce_compilation(partial(print, file=sys.stderr)):
            options.command(options)
    except TableQuestion as question:
        sys.exit(f"lmp: {question.format_message(format_keyword, ' ')}")
    except CountDataError as error:
        sys.exit("\n  ".join([f"lmp: {error}", *map(format_likelihood_options, error.likelihoods)]))
    except (InputError, OSError) as error:
        sys.exit(f"lmp: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


class _StoreOnceAction(argparse.Action):
    """Like argparse's "store" action, but rejects a repeated option instead of keeping its last value."""

    seen = False

    def __call__(self, parser: Any, namespace: Any, values: Any, option: str | None = None) -> None:
        if self.seen:
            previous = getattr(namespace, self.dest)
            parser.error(f"{option} is given twice, as {previous} and as {values}. Give it once.")
        self.seen = True
        setattr(namespace, self.dest, values)


def _build_parser() -> argparse.ArgumentParser:
    from .commands import analyse, copy_lessons, predict, reproduce, serve_options, site

    parser = argparse.ArgumentParser(
        "lmp", description="What a vague base measure does to a nonparametric model."
    )
    parser.add_argument("--version", action="version", version=version("local-mass-priors"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    commands = [
        ("serve", serve_options.add_options, "Open the app."),
        ("site", site.add_options, "Write the course as a website that needs no server."),
        ("check", analyse.add_check_options, "Find the clusters, and the choices of the prior that matter."),
        ("compare", analyse.add_compare_options, "Compare the prior structures on a data set or a file."),
        ("sweep", analyse.add_sweep_options, "Draw whole sensitivity curves."),
        ("predict", predict.add_options, "Predict the response and the cluster of new rows."),
        ("reproduce", reproduce.add_options, "Write the paper's figures and tables, and a report."),
        ("lessons", copy_lessons.add_options, "Copy the lesson notebooks, keeping any that are in DIR."),
    ]
    for name, add_options, description in commands:
        subparser = subparsers.add_parser(name, help=description, description=description)
        subparser.register("action", None, _StoreOnceAction)
        add_options(subparser)
    return parser
