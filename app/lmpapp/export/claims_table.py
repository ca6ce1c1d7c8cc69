"""The paper's claims as a table: a mark, the claim, the evidence, and a link to its figure or table."""

import re
from pathlib import Path

import jinja2
import pandas as pd

from lmpcore.experiments.comparison import CANNOT_TELL
from lmpcore.paper.claim_tests import FAILED, HELD
from lmpcore.paper.claims import MAIN_CLAIM

# Each outcome's mark and CSS class, in the order of the table.
_MARKS = {FAILED: ("✗", "failed"), CANNOT_TELL: ("?", "undecided"), HELD: ("✓", "held")}


def summarize_claims(claims: pd.DataFrame) -> str:
    """Return the counts of the outcomes of `claims`, from `claims_table`, and of the main claim's."""
    held, failed, undecided = (sum(claims["outcome"] == outcome) for outcome in (HELD, FAILED, CANNOT_TELL))
    ending = f"; for {undecided} this run cannot tell" if undecided else ""
    main_outcomes = claims.loc[claims["claim"].str.contains(MAIN_CLAIM), "outcome"]
    main_count = sum(main_outcomes == HELD)
    return (
        f"Of the paper's {len(claims)} claims, {held} held here and {failed} did not{ending}. The main one, "
        f"that local mass {MAIN_CLAIM}, held in {main_count} of its {len(main_outcomes)} tests."
    )


def render_claims_html(claims: pd.DataFrame) -> str:
    """Return the headline and the table of `claims`. A link's target is "#" and the name of an item."""
    rows = [
        row | {"mark": mark, "css_class": css_class, "item": _find_item(row["where"])}
        for outcome, (mark, css_class) in _MARKS.items()
        for row in claims[claims["outcome"] == outcome].to_dict("records")
    ]
    source = Path(__file__).with_name("claims_table.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True).render(headline=summarize_claims(claims), rows=rows)


def _find_item(citation: str) -> str:
    """Return the first figure or table in `citation`. Definition 1 has none, but the conditional law."""
    match = re.search(r"(Figure|Table)s? (\d)", citation)
    return f"{match[1].lower()}-{match[2]}" if match else "conditional"
