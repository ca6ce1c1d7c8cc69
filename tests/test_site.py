"""The static site without a browser: packs, stops, recorded states, reproducibility and the manifest."""

import base64
import json
import re
from pathlib import Path

import bokeh.plotting
import numpy as np
import pytest
from bokeh.model import DataModel
from bokeh.models import CustomJS
from hypothesis import given, settings
from hypothesis import strategies as st
from site_helpers import read_files, run_lmp_site, unpack_script, write_lesson

import lmpcore as lmp
from lmpapp.components.comparison_view import ComparisonView
from lmpapp.components.gibbs import GibbsStep
from lmpapp.components.prior_explorer import PriorExplorer
from lmpapp.components.restaurant import TableCount
from lmpapp.course.notebooks import NOTEBOOKS
from lmpapp.export.report import Report
from lmpapp.figures.bokeh_plot import serialize_model
from lmpapp.pages.cell_views import iterate_cell_views
from lmpapp.recording.packing import make_pack
from lmpapp.recording.plot_encoding import compact_content, renumber_model_ids
from lmpapp.recording.recorder import Recorder
from lmpapp.settings.base import Number
from lmpapp.settings.slider_steps import discretize_slider
from lmpapp.site.build import list_build_jobs
from lmpapp.site.manifest import MANIFEST_NAME, validate_site_directory, write_site
from lmpapp.site.navigation import add_navigation

deterministic = settings(derandomize=True, deadline=None, max_examples=100)
texts = st.text() | st.sampled_from(["</script>" * 4, "[0]", "a long text that is often repeated"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda children: st.lists(children, max_size=4) | st.dictionaries(texts, children, max_size=4),
)


@deterministic
@given(json_values)
def test_pack_round_trips_and_contains_no_markup(value):
    script = make_pack(value).script
    assert json.dumps(unpack_script(script)) == json.dumps(value)
    assert "<" not in script


@deterministic
@given(st.integers(1, 500), st.integers(1, 10**5), st.booleans(), st.booleans(), st.integers(2, 50))
def test_stops_include_both_bounds_and_respect_max_count(start, length, log, is_integer, max_count):
    low = start if is_integer else start / 100
    high = start + length if is_integer else (start + length) / 100
    number = Number(softbounds=(low, high), log=log, integer=is_integer, step=1 if is_integer else 0.01)
    stops = discretize_slider(number, max_count)
    assert stops == sorted(set(stops)) and (stops[0], stops[-1]) == (low, high) and len(stops) <= max_count
    assert all(isinstance(stop, int) == is_integer for stop in stops)


@deterministic
@given(st.sampled_from([0, 1, 1e9]), st.sampled_from([1e-80, 1e-3, 1, 1e80]), st.booleans())
def test_float32_is_used_only_within_tolerance(offset, scale, logarithmic):
    values = offset + scale * np.geomspace(1e-60, 1, 30)
    array = {"base64": base64.b64encode(values.tobytes()).decode(), "dtype": "float64"}
    axis = {"start": 0, "end": 1}
    (encoded,) = compact_content(json.dumps({"x": axis, "y": axis, "arrays": [array]}), logarithmic)["arrays"]
    decoded = np.frombuffer(base64.b64decode(encoded["base64"]), encoded["dtype"])
    assert np.all(abs(decoded - values) <= 1e-5 * (values if logarithmic else np.ptp(values)))


def test_report_gets_links_to_the_other_pages():
    html = add_navigation(Report("Paper", []).render_html(), "Paper").decode()
    assert html.index("<body>") < html.index('<a href="index.html">Prior</a>') < html.index("<h1>")


def test_renumbering_does_not_modify_user_text():
    item = {"root_id": "p9", "id": "p7", "other": {"id": "p9"}, "text": 'p9 "id": "p7"'}
    assert json.loads(renumber_model_ids(json.dumps(item))) == item | {
        "root_id": "p0",
        "id": "p1",
        "other": {"id": "p0"},
    }


def record_view(view):
    """Record `view`, and return a function from dial values to the JSON of that state."""
    recorder = Recorder()
    part = recorder.record_view(view)
    recording = unpack_script(recorder.packs[part["states_pack"]].script)

    def get_state_json(**values):
        branch = recording["index"]
        for dial in part["dials"]:
            branch = branch[dial["stops"].index(values.get(dial["name"], dial["initial"])) % len(branch)]
        return json.dumps(recording["states"][branch], ensure_ascii=False)

    return get_state_json


def test_recorded_states_match_their_stops():
    view = PriorExplorer(controls=["process", "mass", "sigma"], plots=["mean"], n_max=50)
    get_state_json = record_view(view.with_stops(mass=[0.5, 4], sigma=[0.2]))
    p0 = lmp.BaseMeasure().probability((-1, 1))
    for process, theta, sigma in [("dirichlet", 0.5, 0), ("dirichlet", 4, 0), ("pitman-yor", 1, 0.2)]:
        mean = lmp.count_moments(lmp.cluster_count_pmf(50, theta, sigma, p0))[0]
        assert f"expects {mean:.3g} clusters" in get_state_json(
            process=process, mass=theta, sigma=sigma or 0.5
        )
    assert view.settings.get_changed_values() == {"n_max": 50}


def test_hidden_slider_stays_at_initial_value():
    view = PriorExplorer(controls=["union", "middle_high"], plots=["middle"]).with_stops(middle_high=[0])
    view.controls.visibility_rules["middle_high"] = lambda: not view.settings.union
    live = PriorExplorer(plots=["middle"], union=True)
    assert live.plots["middle"].figure.caption in record_view(view)(union=True, middle_high=0)


def test_recorded_gibbs_sampler_matches_live_sampler():
    y = [-1.4, 0.3, 2.9]
    prior = lmp.Prior(structure="independence", theta=1, tau2=4, v2=0.25)
    get_state_json = record_view(GibbsStep(y, prior).with_stops(mass=[5]))
    for mass in (1, 5):
        live = GibbsStep(y, prior)
        live.settings.mass = mass
        for steps in range(1, 8):
            live.run_steps(1)
            assert all(
                plot.figure.caption in get_state_json(mass=mass, steps=steps) for plot in live.plots.values()
            )


def test_invalid_stops_and_too_many_states_are_rejected():
    with pytest.raises(lmp.InputError, match=r"recorded controls of TableCount \(mass, n\); got 'sigma'"):
        TableCount().with_stops(sigma=[0.5])
    with pytest.raises(lmp.InputError, match="“Mass M” is 'many'"):
        TableCount().with_stops(mass=["many"])
    with pytest.raises(lmp.InputError, match="states together"):
        Recorder().record_view(ComparisonView(controls=["seed"]).with_stops(seed=range(1000)))


# The values that each lesson's text tells the student to set, by cell id and dial.
REQUESTED_VALUES = {
    "1": {"cell-6": {"mass": [1, 2.57], "n": [100, 200, 1000]}},
    "2": {"cell-6": {"wide_variance": [9]}, "cell-10": {"wide_variance": [10_000]}},
    "3": {"cell-12": {"clusters": [4], "give_or_take": [2, 0.5]}},
    "4": {"cell-6": {"sigma": [0], "p0": [1]}, "cell-8": {"sigma": [0]}, "cell-10": {"sigma": [0]}},
    "5": {"cell-10": {"draws": [20, 2000]}, "cell-12": {"draws": [None, 10_000]}},
    "7": {
        "cell-10": {"middle_low": [30_000, None, -80_000], "middle_high": [35_000, None, 120_000]},
        "cell-12": {"data": ["batting", "galaxies"]},
        "cell-14": {"dimensions": [10]},
    },
    "9": {
        "predict-batting": {"inflation": [25, 10_000]},
        "predict-price": {"data": ["galaxies", "acidity", "batting"]},
    },
    "10": {
        "predict-pooling": {"inflation": [10_000]},
        "predict-spread": {"data": ["synthetic", "faithful", "acidity"]},
    },
    "12": {
        "predict-explorer": {"inflation": [1, 10], "noise": [1, 10]},
        "predict-weights": {"mass": [0.0001, 1]},
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("lesson", REQUESTED_VALUES)
def test_every_value_requested_by_a_lesson_is_a_stop(lesson):
    cells = iterate_cell_views(NOTEBOOKS[lesson])  # lazy, so the cells after the last request do not run
    for cell_id, requested in REQUESTED_VALUES[lesson].items():
        dials = next(views for result, views in cells if result.cell.id == cell_id)[0].then.dials()
        assert all(set(values) <= set(dials[name]) for name, values in requested.items()), (cell_id, dials)


def test_compare_page_is_built_after_a_lesson_on_its_data():
    batches = {job.name: job.batch for job in list_build_jobs(0)}
    assert [batches[name] for name in ("penguins", "rats", "10", "epilepsy")] == [
        "10",
        "11",
        "10",
        "epilepsy",
    ]


def test_rebuild_replaces_only_files_in_manifest(tmp_path):
    write_site({"index.html": b"one", "data/old.js": b""}, tmp_path)
    (tmp_path / "CNAME").write_text("mine")
    write_site({"index.html": b"two", "data/new.js": b""}, tmp_path)
    expected_files = read_files(tmp_path)
    assert set(map(str, expected_files)) == {MANIFEST_NAME, "CNAME", "index.html", str(Path("data/new.js"))}
    assert expected_files[Path("index.html")] == b"two"
    with pytest.raises(lmp.InputError, match="CNAME was not written by"):
        write_site({"index.html": b"three", "CNAME": b""}, tmp_path)
    assert read_files(tmp_path) == expected_files
    (tmp_path / "index.html").write_text("my own words")
    with pytest.raises(lmp.InputError, match=r"index\.html was edited"):
        validate_site_directory(tmp_path)


def test_rebuild_replaces_site_with_released_manifest(tmp_path):
    (tmp_path / "old.html").write_bytes(b"")
    empty_file_digest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    manifest = {"format": 1, "files": {"old.html": empty_file_digest}}
    (tmp_path / ".lmp-site.json").write_text(json.dumps(manifest))
    write_site({"index.html": b""}, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".lmp-site.json", "index.html"]


@pytest.mark.parametrize(
    "manifest", ["", "[]", '{"format": 2, "files": {}}', '{"format": 1, "files": {"../x": ""}}']
)
def test_invalid_manifest_is_rejected(tmp_path, manifest):
    (tmp_path / MANIFEST_NAME).write_text(manifest)
    with pytest.raises(lmp.InputError, match="damaged, or from a later version"):
        validate_site_directory(tmp_path)


@pytest.mark.slow
def test_site_command_rejects_foreign_directory_failing_lesson_and_too_many_rows(tmp_path):
    write_lesson(tmp_path / "1.ipynb", "# One", wrong="1 / 0")
    (tmp_path / "big.csv").write_text("\n".join(map(str, np.linspace(0, 1, 10_001))))
    expected_files = read_files(tmp_path)
    for arguments, message in [
        ([tmp_path], "did not write"),
        ([tmp_path / "site", "--lessons", tmp_path], "Error in 1.ipynb, cell 2, line 1. ZeroDivisionError"),
        ([tmp_path / "site", "--data", tmp_path / "big.csv"], "10,001 rows"),
    ]:
        result = run_lmp_site(["1"], *arguments)
        assert result.returncode == 1 and message in result.stderr.splitlines()[-1]
    assert read_files(tmp_path) == expected_files


def test_serialized_plot_defines_only_the_custom_models_it_uses():
    plot = bokeh.plotting.figure()
    initial_json = serialize_model(plot)

    class Parent(DataModel):
        pass

    class Child(Parent):
        pass

    assert serialize_model(plot) == initial_json
    plot.js_on_change("width", CustomJS(args={"child": Child()}, code=""))
    names = [
        definition["name"].rpartition(".")[2]
        for definition in json.loads(serialize_model(plot))["doc"]["defs"]
    ]
    assert names == ["Parent", "Child"]


@pytest.mark.slow
def test_build_is_reproducible_for_a_seed(tmp_path):
    write_lesson(
        tmp_path / "1.ipynb",
        "# One $x$",
        imports="import holoviews as hv\nfrom lmpapp.components.restaurant import Sticks",
        sticks="Sticks().with_stops(mass=[1])",
        curve="hv.Curve([1, 3, 2]) * hv.Points([(1, 2)])",
    )
    builds = []
    for number, (seed, job_names) in enumerate([(7, ["1", "schools"])] * 2 + [(8, ["schools"])]):
        output_directory = tmp_path / f"site-{number}"
        result = run_lmp_site(
            job_names,
            output_directory,
            "--lessons",
            tmp_path,
            "--seed",
            seed,
            PYTHONHASHSEED=str(number),
        )
        assert result.returncode == 0, result.stderr
        builds.append(read_files(output_directory))
    assert builds[0] == builds[1]
    assert builds[0][Path("compare-schools.html")] != builds[2][Path("compare-schools.html")]
    assert not any(re.search(rb'(src|href)="(https?:)?//', page) for page in builds[0].values())
