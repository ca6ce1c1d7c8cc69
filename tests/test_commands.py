"""The compare, sweep and serve commands."""

import json
import re
import runpy
import socket
from urllib.request import urlopen
from xml.etree import ElementTree

import pandas as pd
import psutil
import pytest
from browser_driver import run_lmp_serve, run_panel_serve

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.commands.serve import get_lan_addresses

MARKUP_LABEL = '<b>x</b> "$a_$" {y}'


def run_json(capsys, *arguments):
    main([*arguments, "--json"])
    return json.loads(capsys.readouterr().out)


def test_compare_prints_table_and_verdict(capsys):
    main(["compare", "mammals"])
    output = " ".join(capsys.readouterr().out.split())
    assert all(phrase in output for phrase in ("Allison", "mean K", "Local mass is more stable here"))
    assert "R-hat" not in output


def test_no_cell_of_the_summary_wraps(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    main(["compare", "rats", "--draws", "20"])
    output = capsys.readouterr().out
    assert len(re.findall(r"proportion 0\.\d+ to [01]\.\d+", output)) == 2 and "Clusters, mean K" in output


@pytest.mark.parametrize("command", ["compare", "sweep --values 3 25"])
def test_details_fit_100_columns_and_user_text_is_not_markup(command, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("COLUMNS", "300")
    name = "[bold]a[/b] :smile:"
    pd.DataFrame({name: [1, 2, 4, 8, 9, 7], "b": [3, 1, 4, 1, 5, 9]}).to_csv(tmp_path / "y.csv", index=False)
    main([*command.split(), "--y", name, "--y", "b", "--draws", "20", "--details", str(tmp_path / "y.csv")])
    output = capsys.readouterr().out
    assert max(map(len, output.splitlines())) <= 100 and "…" not in output
    assert name in output and "Base measure" in output and "outside" in output


def test_compare_json_matches_library_result(capsys):
    output = run_json(capsys, "compare", "batting", "--sigma", "0.2", "--inflation", "100", "--seed", "3")
    y = lmp.load_dataset("batting").y
    result = lmp.compare(y, lmp.calibrate(y, sigma=0.2), inflation=100, seed=3)
    assert pd.DataFrame(output["stability"]).set_index("structure").equals(result.stability)
    assert [fit["k"] for fit in output["fits"]] == list(result.summary["k"])


@pytest.mark.slow
def test_sweep_accepts_values_and_writes_files(capsys, tmp_path):
    output = run_json(
        capsys, "sweep", "batting", "--over", "sigma", "--values", "0", "0.3", "--out", str(tmp_path)
    )
    assert len(output["sweep"]) == 8
    repeated = runpy.run_path(str(tmp_path / "repeat_sweep.py"))["result"]
    assert list(repeated["clustering"]) == [row["clustering"] for row in output["sweep"]]


@pytest.mark.slow
def test_user_text_is_escaped_in_every_file(capsys, tmp_path):
    path = tmp_path / "data.csv"
    output_directory = tmp_path / "out"
    table = pd.DataFrame(
        {"who": ["=1+1", "@b", "-c", "d", "e"], MARKUP_LABEL: [1, 2, 4, 8, 9], "=1+1": [3, 1, 4, 1, 5]}
    )
    table.to_csv(path, index=False)
    arguments = ["compare", str(path), "--y", MARKUP_LABEL, "--x", "=1+1", "--out", str(output_directory)]
    output = run_json(capsys, *arguments)

    assert "<b>x" not in (output_directory / "report.html").read_text("utf-8")
    assert {MARKUP_LABEL, "=1+1"} <= set(
        ElementTree.parse(output_directory / "data.svg").getroot().itertext()
    )
    partition = pd.read_csv(output_directory / "partition.csv")
    assert list(partition["label"]) == ["'=1+1", "'@b", "'-c", "d", "e"]
    assert list(partition.columns[1:3]) == [f"y: {MARKUP_LABEL}", "x: =1+1"]
    assert (
        runpy.run_path(str(output_directory / "repeat_comparison.py"))["result"].verdict()
        == output["verdict"]
    )

    main(arguments)  # rewriting identical files succeeds
    original_content = (output_directory / "fits.csv").read_bytes()
    with pytest.raises(SystemExit, match="exists and differs"):
        main([*arguments, "--seed", "1"])
    assert (output_directory / "fits.csv").read_bytes() == original_content


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "mamals"], "neither a file nor one of: mammals"),
        (["compare", "mammals", "--sigma", "1"], "needs 0 ≤ σ < 1"),
        (["compare", "mammals", "--draws", "many"], "not a number"),
        (["compare", "mammals", "--y", "brain_g"], "bundled data set"),
        (["sweep", "mammals", "--points", "999"], "from 2 to 50"),
        (["sweep", "mammals", "--points", "0"], "from 2 to 50"),
        (["sweep", "mammals", "--points", "3", "--values", "1", "2"], "--points has no effect"),
        (["sweep", "mammals", "--points", "9", "--values", "1", "2"], "--points has no effect"),
        (["sweep", "mammals", "--inflation", "100"], "--inflation has no effect with --over inflation"),
    ],
)
def test_invalid_arguments_exit_with_message(arguments, message):
    with pytest.raises(SystemExit, match=message):
        main(arguments)


def get_listening_addresses(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    return {entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN}


@pytest.mark.slow
def test_server_binds_loopback_unless_classroom(capfd):
    with run_lmp_serve() as server:
        assert get_listening_addresses(server) == {"127.0.0.1"}
    with run_lmp_serve("--classroom") as server:
        assert get_listening_addresses(server) == {"0.0.0.0"}
        urlopen(server.url).close()
    output = capfd.readouterr().out
    assert all(f"For the board: http://{address}:" in output for address in get_lan_addresses())


def test_port_in_use_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as occupied, pytest.raises(SystemExit, match="is in use"):
        main(["serve", "--no-browser", "--port", str(occupied.getsockname()[1])])


def test_panel_serve_runs_same_app(open_tab):
    with run_panel_serve() as server:
        tab = open_tab(server.url + "app?page=compare&compare.run=true")
        tab.wait_for_text("Local mass is more stable here")
        tab.close()
