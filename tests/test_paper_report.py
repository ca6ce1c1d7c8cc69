"""`lmp reproduce`, and the report code that it shares with the Paper page."""

import re
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from lmpapp.cli import main
from lmpapp.commands.reproduce import reproduce_paper
from lmpapp.export.paper_report import build_item_sections, get_required_cases
from lmpapp.export.paper_study import Study
from lmpapp.pages.paper_page import PaperPage
from lmpapp.pages.shell import Navigation
from lmpapp.runtime.result_cache import RESULT_CACHE
from lmpapp.settings.analysis import AnalysisSettings
from lmpapp.settings.paper_settings import ITEM_TITLES, PaperSettings
from lmpapp.settings.prior_settings import PriorSettings
from lmpapp.settings.query_string import apply_query
from lmpcore.paper import Case, Plan, time_points

pytestmark = pytest.mark.slow


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def make_user_table():
    values = np.random.default_rng(0).lognormal(size=(20, 3)).round(3)
    table = pd.DataFrame(values, columns=["<b>x</b>", "=1+1", "$a_{1}$"])
    table.iloc[3, 1] = np.nan
    return table.assign(protein=[f"p{row}" for row in range(20)])


@pytest.fixture(scope="module")
def report_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("paper")
    main(["reproduce", "--out", str(directory)])
    return directory


def test_default_run_converges_and_writes_every_figure_and_table(report_directory):
    files = read_files(report_directory)
    assert {f"figure-{n}.svg" for n in range(1, 9)} | {f"table-{n}.csv" for n in range(1, 6)} <= set(files)
    fits = pd.read_csv(report_directory / "convergence.csv")
    assert len(fits) == 4 * 2 * (8 + 1) and fits["converged"].all()
    for number in range(1, 6):
        table = pd.read_csv(report_directory / f"table-{number}.csv")
        assert (table[["ours", "mcse", "printed"]] > 0).all(axis=None)
    report = files["report.html"].decode()
    assert "All 72 fits converged" in report and report.count("<img") == sum(".svg" in name for name in files)
    assert not re.search(r'(src|href)="(?!data:|#)', report)


def test_claims_link_to_their_items_and_failed_ones_are_struck_out(report_directory):
    page = BeautifulSoup((report_directory / "report.html").read_text("utf-8"), "html.parser")
    claims = pd.read_csv(report_directory / "claims.csv")
    rows = page.select(".claims tbody tr")
    assert len(rows) == len(claims) and all(page.select_one(row.a["href"]) for row in rows)
    failed = claims.query("outcome == 'did not hold'")["claim"].tolist()
    assert [row.s.text for row in rows if row.s] == [row.td.text for row in rows[: len(failed)]] == failed


def test_synthetic_data_are_labeled_in_every_file(report_directory):
    for name, content in read_files(report_directory).items():
        if name.startswith(("table-", "figure-3", "figure-4", "claims", "slips", "convergence", "report")):
            assert b"synthetic" in content, name
        assert b"reproduction" not in content.lower()


def test_mammals_claims_have_reference_outcomes(report_directory):
    claims = pd.read_csv(report_directory / "claims.csv").query("where == 'Figure 6'")
    outcomes = dict(zip(claims["claim"], claims["outcome"], strict=True))
    assert outcomes["Local mass gives more stable clustering."] == "held"
    assert [outcome for claim, outcome in outcomes.items() if "When calibrated" in claim] == ["did not hold"]
    slips = pd.read_csv(report_directory / "slips.csv", index_col="quantity")
    assert round(slips.at["prior mean of p0", "ours"], 2) == 0.47


def test_claim_noise_floor_appears_in_cited_item(report_directory):
    plan = Plan(time_points())
    checked_count = 0
    for claim in pd.read_csv(report_directory / "claims.csv").to_dict("records"):
        if noise_floor := re.search(r"noise floor (\S+)\.$", claim["evidence"]):
            item = "-".join(re.findall(r"(Table|Figure) (\d)", claim["where"])[0]).lower()
            study = Study(plan)
            for case in get_required_cases(item, plan):
                study.run_case(case)
            (section,) = build_item_sections(item, study)
            time = re.search(r"For (?:t = )?(\d+)", claim["evidence"])
            cells = {
                cell
                for table in section.get_display_tables()
                for label, row in table.iterrows()
                if not time or time[1] in re.findall(r"\d+", label)
                for cell in row
            }
            assert noise_floor[1] in cells, claim
            checked_count += 1
    assert checked_count == 9
    assert "follow it in the downloaded report" in (report_directory / "report.html").read_text("utf-8")


def test_page_matches_command_and_runs_only_required_cases(report_directory):
    RESULT_CACHE.clear()
    page = PaperPage(PaperSettings(item="figure-4"))
    page.controller.wait_for_result()
    assert set(page.study.runs) == set(page.study.plan.get_protein_cases())
    assert page.build_report().render_csv_files() == {
        name: (report_directory / name).read_bytes() for name in ("figure-4.csv", "figure-4-spread.csv")
    }


def test_output_is_reproducible_and_reports_nonconvergence(tmp_path):
    for name in ("first", "again"):
        RESULT_CACHE.clear()
        with pytest.raises(ValueError, match=r"Not converged: t = 0 \(Dirichlet\)"):
            reproduce_paper(tmp_path / name, 3, draws=30)
    assert read_files(tmp_path / "first") == read_files(tmp_path / "again")
    assert "72 of the 72 fits have NOT converged" in (tmp_path / "first/report.html").read_text("utf-8")
    assert set(pd.read_csv(tmp_path / "first/claims.csv").query("data != 'exact'")["outcome"]) == {
        "cannot tell"
    }

    first, other = (Study(Plan(time_points(), seed, 30)) for seed in (3, 4))
    for study in (first, other):
        study.run_case(Case("dirichlet", 0))
    assert not first.records["dirichlet", 0].stability.equals(other.records["dirichlet", 0].stability)


def test_user_table_is_escaped_uncached_and_not_labeled_synthetic(tmp_path):
    make_user_table().to_csv(tmp_path / "mine.csv", index=False)
    RESULT_CACHE.clear()
    with pytest.raises(ValueError, match="Not converged"):
        reproduce_paper(tmp_path / "out", 0, tmp_path / "mine.csv", draws=30)
    other_session = Study(Plan(time_points(), 0, 30))
    assert {case.time for case in other_session.plan.get_cases() if other_session.has_run(case)} == {None}
    files = read_files(tmp_path / "out")
    for name, content in files.items():
        assert b"synthetic" not in content.lower(), name
        if name.endswith(".csv"):
            assert (
                not pd.read_csv(tmp_path / "out" / name)
                .astype(str)
                .map(lambda cell: str(cell)[0] == "=")
                .any(axis=None)
            )
        else:
            assert b"<b>x</b>" not in content, name
    assert b"&lt;b&gt;x&lt;/b&gt;" in files["report.html"] and b"19 of 20 rows" in files["report.html"]
    assert b"$a_{1}$" in files["figure-4.svg"]
    table = pd.read_csv(tmp_path / "out/table-3.csv")
    assert (
        table["time"].unique().tolist() == ["<b>x</b>", "'=1+1", "$a_{1}$"] and table["printed"].isna().all()
    )


def test_every_item_renders_with_one_time_point():
    page = PaperPage()
    page.table_form.load_file("", make_user_table().iloc[:, :1].to_csv(index=False).encode())
    page.table_form.controller.wait_for_result()
    assert page.settings.item == "figure-3"
    for item in ITEM_TITLES:
        page.settings.item = item
        page.controller.wait_for_result()
        assert not page.convergence_warnings.object.text
        assert not page.run_controls.error.object.text and page.sections[0].text, item


def test_invalid_seed_is_rejected_before_run(tmp_path):
    with pytest.raises(SystemExit, match="The seed is -1"):
        main(["reproduce", "--out", str(tmp_path / "out"), "--seed", "-1"])
    assert not (tmp_path / "out").exists()
    page = PaperPage(PaperSettings(item="table-1", seed=0.5))
    assert "whole number" in page.run_controls.error.object.text and page.controller.job is None


def test_documented_links_are_valid():
    text = (Path(__file__).parents[1] / "docs/paper.md").read_text("utf-8")
    groups = {
        "": Navigation(),
        "paper.": PaperSettings(),
        "prior.": PriorSettings(),
        "fit.": AnalysisSettings(),
    }
    for link in re.findall(r"`\?(page=[^`]+)`", text):
        assert not apply_query(groups, dict(parse_qsl(link))), link
