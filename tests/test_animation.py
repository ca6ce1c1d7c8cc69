"""The cluster animation: its frames, its JSON payload and the player component."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from scipy import stats

import lmpcore as lmp
from lmpapp.components.cluster_player import ClusterPlayer
from lmpapp.figures import palette
from lmpapp.figures.animation import MAX_DISPLAYED_ROWS, build_animation
from lmpapp.figures.clusters import ClusterFigures
from lmpapp.figures.projections import apply_affine_transform, build_projection


def test_color_and_marker_pairs_are_distinct():
    styles = {(palette.get_color(index), palette.get_marker(index)) for index in range(palette.STYLE_COUNT)}
    assert len(styles) == palette.STYLE_COUNT


@cache
def fit_and_animate(name, spread=None, draws=100):
    data = lmp.load_dataset(name)
    prior = lmp.calibrate(data.observations, spread=spread) if spread else data.prior
    fits = {
        (structure, inflation): lmp.sample(
            data.observations, prior.with_structure(structure).inflated(inflation), draws=draws
        )
        for structure in ("local-mass", "independence")
        for inflation in (1, 1000)
    }
    return data, prior, fits, build_animation(fits)


MODELS = [
    ("galaxies", None),
    ("galaxies", "own"),
    ("mammals", None),
    ("schools", None),
    ("bcg-latitude", None),
    ("penguins-all", None),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "spread"), MODELS)
def test_payload_frames_match_the_posterior_draws(name, spread):
    data, prior, fits, animation = fit_and_animate(name, spread)
    pictures = ClusterFigures(data, prior, animation)
    payload = json.loads(pictures.to_json())
    fit = fits["independence", 1000]
    assert [panel["title"] for panel in payload["panels"]] == ["Local mass", "Independence"]
    assert np.min(payload["points"]) >= 0 and np.max(payload["points"]) <= 1000
    sequence = payload["stops"][1]["sequences"][1]
    inside = prior.region.contains(fit.positions)
    partitions = [mixture.labels for mixture in fit.mixtures(40)] + [fit.best_partition]
    for frame, labels in zip([*sequence["frames"], sequence["best"]], partitions, strict=True):
        color_codes = np.array(list(frame["styleIndices"]))
        displayed_labels = labels[animation.row_indices]
        assert np.array_equal(
            color_codes[:, None] == color_codes, displayed_labels[:, None] == displayed_labels
        )
        assert (frame["clusters"], frame["middle"]) == (len(set(labels)), len(set(labels[inside])))
    assert pictures.figure("independence", 1000, 3).layers[-1].x.size == len(data.y)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["galaxies", "mammals", "bcg", "bcg-latitude", "penguins"])
def test_shaded_polygon_contains_exactly_the_rows_in_the_middle(name):
    data, prior, fits, animation = fit_and_animate(name)
    scene = ClusterFigures(data, prior, animation).projection
    x = data.y[animation.row_indices] if scene.cell_size else scene.x  # a dot plot moves x to its bin center
    shaded = Path(scene.middle).contains_points(np.column_stack([x, scene.y]))
    assert np.array_equal(
        shaded, prior.region.contains(fits["local-mass", 1].positions)[animation.row_indices]
    )


def test_shaded_polygon_follows_the_within_group_slope():
    rng = np.random.default_rng(0)
    group = np.arange(60) % 2
    x = 5 * group + rng.normal(size=60)
    data = lmp.select(pd.DataFrame({"x": x, "y": x - 12 * group + 0.5 * rng.normal(size=60)}), "y", "x")
    prior = lmp.calibrate(data.observations)
    animation = build_animation({("local-mass", 1): lmp.sample(data.observations, prior, draws=100)})
    run, rise = np.diff(ClusterFigures(data, prior, animation).projection.middle[:2], axis=0)[0]
    assert data.observations.slope < -0.5 and rise / run == pytest.approx(1, abs=0.2)


@pytest.mark.slow
def test_component_outlines_match_the_mixture_parameters():
    def get_first_component(name, coordinates=(0, 1)):
        data, prior, _, animation = fit_and_animate(name)
        scene = build_projection(data, prior, animation.row_indices, coordinates)
        mixture = animation.sequences["local-mass", 1].frames[0].mixture
        return data, mixture, apply_affine_transform(scene.outline, scene.compute_transforms(mixture)[0])

    _, mixture, vertices = get_first_component("galaxies")
    density = stats.norm.pdf(vertices[:, 0], mixture.atoms[0, 0], mixture.covariances[0, 0, 0] ** 0.5)
    np.testing.assert_allclose(vertices[:, 1], mixture.weights[0] * density)
    data, mixture, vertices = get_first_component("bcg-latitude")
    line = mixture.atoms[0, 0] + mixture.slope * (vertices[:, 0] - data.x.mean())
    np.testing.assert_allclose((vertices[:, 1] - line) ** 2, mixture.covariances[0, 0, 0])
    _, mixture, vertices = get_first_component("penguins-all", (3, 1))
    offsets = vertices - mixture.atoms[0, [3, 1]]
    covariance = mixture.covariances[0][np.ix_([3, 1], [3, 1])]
    np.testing.assert_allclose(np.sum(offsets @ np.linalg.inv(covariance) * offsets, axis=1), 4)


@pytest.mark.slow
def test_inflation_merges_middle_clusters_of_galaxies_and_mammals_have_one_cluster():
    *_, animation = fit_and_animate("galaxies", draws=500)
    means = {key: sequence.mean_middle_cluster_count for key, sequence in animation.sequences.items()}
    assert means["independence", 1000] < 2 < means["local-mass", 1000]
    assert not animation.note
    # The seven slowest galaxies are well separated, and have the same modal color in all four fits.
    modal_colors = [
        np.bincount(np.ravel([frame.color_indices[:7] for frame in sequence.frames])).argmax()
        for sequence in animation.sequences.values()
    ]
    assert len(set(modal_colors)) == 1
    assert "no cluster structure" in fit_and_animate("mammals", draws=500)[-1].note


@pytest.mark.slow
def test_payload_size_is_bounded_for_many_rows():
    rng = np.random.default_rng(0)
    y = rng.normal(size=100_000) + 6 * rng.integers(3, size=100_000)
    data = lmp.Dataset("synthetic", y, "y", np.arange(y.size))
    animation = build_animation({("local-mass", 1): lmp.sample(y, data.prior, draws=8, chains=1)})
    payload = ClusterFigures(data, data.prior, animation).to_json()
    assert len(payload) < 40_000 and f"Of the 100,000 rows, {MAX_DISPLAYED_ROWS} are drawn" in payload


@pytest.mark.slow
def test_second_player_reuses_the_cached_animation():
    first, second = (ClusterPlayer("schools", 25, inflations=[]) for _ in range(2))
    assert first.pictures().inflations == [1, 25]
    second.start_run()
    assert second.controller.job.finished and second.pictures().sequences is first.pictures().sequences


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": "planets"}, "planets"),
        ({"inflation": -1}, "inflation is -1"),
        ({"structures": "tilted"}, "Give a list"),
        ({"data": "penguins", "coordinates": (0, 2)}, "index in coordinates is 2"),
        ({"data": "penguins", "coordinates": (1, 1)}, "two distinct column indices"),
    ],
)
def test_player_rejects_invalid_arguments(arguments, message):
    with pytest.raises(lmp.InputError, match=message):
        ClusterPlayer(**arguments)
