"""The result of a check."""

import textwrap
from dataclasses import dataclass

import pandas as pd

from ...posterior.fit import Fit
from .alternatives import format_alternatives
from .answer import describe_cluster_table, describe_clusters, describe_effects, format_cluster_table
from .ranking import format_ranking
from .recommendation import build_check_headline, recommend_fit

_LINE_WIDTH = 100


@dataclass(frozen=True, eq=False, repr=False)
class PriorCheck:
    """The result of `check_prior`. `print` shows the whole answer.

    Attributes
    ----------
    fit : Fit
        A direct fit under the checked prior.
    clusters : DataFrame
        One row for each cluster of `fit.best_partition`: its `kind` ("cluster", or the name of a class
        outside the mixture), `size` and `probability` of being apart, and the posterior medians of its
        `share`, `centre` and `spread`, each with the `_low` and `_high` ends of a 95% credible interval.
        `stable` says whether it keeps its rows under every variant that matters.
    effects : DataFrame
        The same for any coefficients, pooled effect and heterogeneity.
    table : DataFrame
        The largest changes that each choice makes, sorted by `clustering_per_pair`.
    variants : DataFrame
        The measures of `Comparison.stability`, by choice and variant.
    alternatives : DataFrame
        The variants that `advice` weighs against `fit`: each one's best `partition`, and its lead in the
        leave-one-out score.
    remarks : list of str
        On the measures other than the clustering, and on inflation.
    suggestions : list of str
        What to try next.
    methods_text : str
        A paragraph for the methods section of a paper.
    """

    fit: Fit
    clusters: pd.DataFrame
    effects: pd.DataFrame
    table: pd.DataFrame
    variants: pd.DataFrame
    alternatives: pd.DataFrame
    remarks: list[str]
    suggestions: list[str]
    methods_text: str

    @property
    def headline(self) -> str:
        """The number of clusters, and the choices that move them most, in one sentence."""
        return build_check_headline(self.fit, self.table, self.variants)

    @property
    def advice(self) -> str:
        """Which fit to report."""
        return recommend_fit(self.fit, self.table, self.alternatives)

    @property
    def recommendation(self) -> str:
        """Which choices matter, which fit to report, and what to try next; a line for each."""
        lines = [" ".join([self.headline, *self.remarks]), self.advice, " ".join(self.suggestions)]
        return "\n".join(filter(None, lines))

    def __repr__(self) -> str:
        fit = self.fit
        parts: list[str | pd.DataFrame] = [
            " ".join([self.headline, *self.remarks]),
            format_ranking(self.table, fit.prior),
            " ".join([self.advice, *self.suggestions]),
            format_alternatives(fit, self.alternatives),
            f"{describe_clusters(fit)} {describe_cluster_table(fit)} {describe_effects(fit, self.effects)}",
            format_cluster_table(fit, self.clusters),
            f"Methods: {self.methods_text}",
        ]
        return "\n\n".join(
            textwrap.fill(part, _LINE_WIDTH, break_on_hyphens=False)
            if isinstance(part, str)
            else part.to_string(index=False, line_width=_LINE_WIDTH)
            for part in parts
            if len(part)
        )
