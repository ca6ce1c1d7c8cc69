"""The options of `select`, for every command that analyses a data set."""

import argparse
import inspect
from pathlib import Path
from typing import Any

import lmpcore as lmp
from lmpcore.errors import InputError
from lmpcore.model.links import LINKS

from ..settings.analysis import OWN_DATA
from ..settings.resolved_analysis import Source
from .reading_options import get_reading_options

COLUMN_OPTIONS = [name for name in inspect.signature(lmp.select).parameters if name not in ("table", "name")]


def format_likelihood_options(likelihood: str) -> str:
    return f"--likelihood {likelihood} [--{LINKS[likelihood].size_name} COLUMN] [--group COLUMN]"


def add_column_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing columns")
    group.add_argument("--y", action="append", metavar="COLUMN", help="the response; once for each dimension")
    group.add_argument(
        "--x",
        action="append",
        metavar="COLUMN",
        help="once for each covariate; a text column is a factor; also 'log(COLUMN)' or 'factor(COLUMN)'",
    )
    group.add_argument(
        "--reference",
        action="append",
        metavar="COLUMN=LEVEL",
        help="of a factor, or of a text response with two levels (default: the first in sorted order)",
    )
    group.add_argument(
        "--likelihood",
        choices=list(LINKS),
        help="of the response (default: normal)",
    )
    group.add_argument("--trials", metavar="COLUMN", help="of a binomial response (default: 1)")
    group.add_argument("--exposure", metavar="COLUMN", help="of a Poisson response (default: 1)")
    group.add_argument("--group", metavar="COLUMN", help="rows with one value share a random intercept")
    group.add_argument("--independent-rows", action="store_true", help="no groups, even if labels repeat")
    group.add_argument("--se", metavar="COLUMN", help="the response's known standard errors")
    group.add_argument("--variance", metavar="COLUMN", help="or its known variances")
    group.add_argument("--ci", nargs=2, metavar=("LOWER", "UPPER"), help="or its confidence limits")
    group.add_argument("--ci-level", type=float, metavar="P", help="their level (default: 0.95)")
    group.add_argument("--trust-errors", action="store_true", help="even if a heading contradicts the choice")
    group.add_argument("--label", metavar="COLUMN", help="the names of the rows")
    group.add_argument("--log-y", action="store_true", help="take the log of the response")
    group.add_argument("--log-x", action="store_true", help="take the log of every numeric covariate")


def resolve_data_settings(options: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that select `options.data`: a bundled data set, or a file, which is read."""
    column_options = _get_column_options(options)
    read_options = get_reading_options(options)
    path = Path(options.data)
    if options.data.lower() in lmp.DATASETS and not path.is_file():
        if read_options or column_options:
            raise InputError(
                f"{options.data} is a bundled data set, with its columns chosen. Leave out the file options."
            )
        return {"data": options.data.lower()}
    if not path.expanduser().exists():
        raise InputError(f"{options.data!r} is neither a file nor one of: {', '.join(lmp.DATASETS)}.")
    source = Source(options.data, None, read_options, column_options)
    data = lmp.select(source.table, **column_options, name=path.name)
    return {"data": OWN_DATA, "upload": (data, source)}


def describe_columns(data: lmp.Dataset) -> str:
    covariates = "" if data.x is None else f" on {data.x_label}"
    errors = "" if data.se is None else f", with known errors ({data.se_label})"
    return f"{data.title}: {data.y_label}{covariates}{errors}."


def list_columns(data: lmp.Dataset) -> dict[str, Any]:
    """Return the names of the columns of `data` by role, for JSON."""
    labels = {
        "x": data.x_label,
        "se": data.se_label,
        "trials": data.trials_label,
        "exposure": data.exposure_label,
        "group": data.group_label,
    }
    return {"y": data.y_labels, "terms": data.x_labels} | {
        role: label or None for role, label in labels.items()
    }


def _get_column_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return the given options, as keywords of `select`."""
    values = {name: getattr(options, name) for name in COLUMN_OPTIONS}
    keywords = {name: value for name, value in values.items() if value is not None and value is not False}
    if "reference" in keywords:
        if invalid := [text for text in keywords["reference"] if "=" not in text]:
            raise InputError(f"--reference must have the form COLUMN=LEVEL; got {invalid[0]!r}.")
        keywords["reference"] = dict(text.split("=", 1) for text in keywords["reference"])
    return keywords
