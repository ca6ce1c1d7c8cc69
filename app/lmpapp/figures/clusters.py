"""The data colored by cluster: a whole animation as JSON for the browser, or one frame as a Figure."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

import lmpcore as lmp
from lmpcore.experiments.findings import CURVE_NAMES
from lmpcore.formatting import format_number, join_words
from lmpcore.validation import validate_integer

from . import palette
from .animation import ClusterAnimation, Frame, FrameSequence, select_displayed_rows
from .crp import format_count
from .figure import MIDDLE, Area, Figure, Layer, Points, Range, Style, Ticks
from .fits import describe_excluded_rows
from .projections import Projection, apply_affine_transform, build_projection
from .response_axis import compute_response_ticks, describe_response_axis, label_response_axis
from .structures import STYLES

FORMAT_VERSION = 1
_CANVAS_SIZE = 1000  # coordinates are serialized as integers, on a square with this side length
_MAX_COMPONENTS = 12  # those with smaller weights would be too transparent to see
_STYLE_CODE_OFFSET = ord("0")  # a row's style index in a frame is encoded as one character


class ClusterFigures:
    """The views of an `animation` of `data`, or of `data` alone if it is None.

    `coordinates` selects the two columns of multivariate data to plot.
    """

    def __init__(
        self,
        data: lmp.Dataset,
        prior: lmp.Prior,
        animation: ClusterAnimation | None = None,
        coordinates: Sequence[int] = (0, 1),
    ) -> None:
        self.data = data.select_mixture_rows(prior)
        self._source_data = data
        self._unit_name = data.observations.unit_name
        self._exclusion_note = describe_excluded_rows(data, self.data)
        self.sequences = animation.sequences if animation else {}
        self.row_indices = (
            animation.row_indices if animation else select_displayed_rows(self.data.observations)
        )
        zero_line = animation.zero_line if animation else None
        self.projection = build_projection(self.data, prior, self.row_indices, coordinates, zero_line)
        self.structures = list(dict.fromkeys(structure for structure, _ in self.sequences))
        self.inflations = sorted({inflation for _, inflation in self.sequences})

    def figure(self, structure: str, inflation: float, draw: int | None = None) -> Figure:
        """Return one frame of the animation as a figure.

        Parameters
        ----------
        structure : str
            One of `structures`.
        inflation : float
            One of `inflations`.
        draw : int, optional
            The index of a posterior draw, from 0 to 39. By default, the best partition is plotted.

        Returns
        -------
        Figure
            The rows in the color and marker of their clusters, over the components of the draw.

        Examples
        --------
        >>> from lmpapp.figures.animation import build_animation
        >>> data = lmp.load_dataset("batting")
        >>> fit = lmp.sample(data.y, data.prior, draws=20)
        >>> figures = ClusterFigures(data, fit.prior, build_animation({("local-mass", 1): fit}))
        >>> figures.figure("local-mass", 1, draw=0).title
        'Local mass, calibrated'
        """
        projection = self.projection
        sequence = self.sequences[structure, inflation]
        frame = sequence.best_frame
        if draw is not None:
            frame = sequence.frames[validate_integer("draw", draw, 0, len(sequence.frames) - 1)]
        if frame is None:
            raise lmp.InputError("draw is None, but a preview has no best partition. Give a draw's index.")
        layers: list[Layer] = [Area(projection.middle[:, 0], projection.middle[:, 1], MIDDLE, "middle")]
        for color_index, _, transform in _select_components(projection, frame):
            x, y = apply_affine_transform(projection.outline, transform).T
            layers.append(Area(x, y, Style(palette.get_color(color_index), alpha=0.2)))
        points = Points(
            projection.x,
            projection.y,
            Style("#000000"),
            colors=tuple(map(palette.get_color, frame.color_indices)),
            markers=tuple(map(palette.get_marker, frame.color_indices)),
            hover=tuple(self._format_row_names()),
        )
        subject = "The best partition" if draw is None else "This draw"
        figure = Figure(
            f"{CURVE_NAMES[structure].capitalize()}, {_describe_inflation(inflation).lower()}",
            f"{subject} has {format_count(frame.cluster_count, 'cluster')}, "
            f"with {frame.middle_cluster_count} in the middle.",
            projection.x_label,
            projection.y_label or "Density",
            [*layers, points],
            projection.x_range,
            projection.y_range,
            hold_axes=False,
        )
        return label_response_axis(figure, self._source_data)

    def to_json(self) -> str:
        """Return the payload of cluster_animation.js: the projection, and each inflation's frames."""
        projection = self.projection
        scale, origin = self._compute_canvas_transform()
        y_ticks = _compute_ticks(projection.y_range) if projection.y_label else ()
        panels = [
            {"title": CURVE_NAMES[name].capitalize(), "color": STYLES[name].color} for name in self.structures
        ]
        column_labels, values = self._get_displayed_columns()
        payload: dict[str, Any] = {
            "format": FORMAT_VERSION,
            **palette.serialize_palette(),
            "x": self._serialize_x_axis(),
            "y": _serialize_axis(projection.y_label, projection.y_range, y_ticks),
            "points": _round_to_integers((np.column_stack([projection.x, projection.y]) - origin) * scale),
            "cellSize": projection.cell_size and (scale * projection.cell_size).round(1).tolist(),
            "isMiddleVertical": projection.is_middle_vertical,
            "errors": None if projection.errors is None else _round_to_integers(projection.errors * scale[1]),
            "names": self._format_row_names(),
            "valueLabels": column_labels,
            "values": [[f"{value:,.6g}" for value in row] for row in values],
            "middle": _round_to_integers((projection.middle - origin) * scale),
            "outline": palette.format_svg_path(projection.outline),
            "panels": panels or [{"title": f"Data: {self.data.title}", "color": "#1a1a1a"}],
            "stops": [self._serialize_inflation(inflation) for inflation in self.inflations],
            "legend": self._format_legend(f"; {projection.legend}"),
            "bestLegend": self._format_legend(", and the paler the less sure that is"),
        }
        return json.dumps(payload, separators=(",", ":"), ensure_ascii=False, allow_nan=False)

    def _serialize_x_axis(self) -> dict[str, Any]:
        data = self._source_data
        x_range = self.projection.x_range
        if data.link.is_count:
            return _serialize_axis(
                describe_response_axis(data), x_range, compute_response_ticks(data, x_range)
            )
        return _serialize_axis(self.projection.x_label, x_range, _compute_ticks(x_range))

    def _serialize_inflation(self, inflation: float) -> dict[str, Any]:
        sequences = [self.sequences[structure, inflation] for structure in self.structures]
        caption = self._format_caption(inflation)
        if not all(sequence.converged for sequence in sequences):
            caption += " Not converged."
        return {
            "inflation": inflation,
            "factor": f"× {format_number(inflation)}",
            "label": _describe_inflation(inflation),
            "caption": caption,
            "sequences": [self._serialize_sequence(sequence) for sequence in sequences],
        }

    def _serialize_sequence(self, sequence: FrameSequence) -> dict[str, Any]:
        return {
            "frames": [self._serialize_frame(frame) for frame in sequence.frames],
            "firstFrame": sequence.find_typical_frame(),
            "best": sequence.best_frame and self._serialize_frame(sequence.best_frame),
            "certainty": None if sequence.certainty is None else _round_to_integers(100 * sequence.certainty),
        }

    def _serialize_frame(self, frame: Frame) -> dict[str, Any]:
        scale, origin = self._compute_canvas_transform()
        transform_scale = np.tile(scale, 3)
        transform_offset = np.concatenate([np.zeros(4), origin])
        return {
            "styleIndices": "".join(map(chr, _STYLE_CODE_OFFSET + frame.color_indices % palette.STYLE_COUNT)),
            "clusters": frame.cluster_count,
            "middle": frame.middle_cluster_count,
            "components": [
                [
                    color_index,
                    round(100 * weight),
                    *_round_to_integers((transform - transform_offset) * transform_scale),
                ]
                for color_index, weight, transform in _select_components(self.projection, frame)
            ],
        }

    def _compute_canvas_transform(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `scale` and `origin` such that canvas coordinates are (data − origin) × scale."""
        low, high = np.array([self.projection.x_range, self.projection.y_range]).T
        return _CANVAS_SIZE / (high - low), low

    def _format_caption(self, inflation: float) -> str:
        phrases = []
        for structure in self.structures:
            mean = self.sequences[structure, inflation].mean_middle_cluster_count
            phrase = f"{mean:.1f} under {CURVE_NAMES[structure]}"
            if inflation != 1:
                calibrated_mean = self.sequences[structure, 1].mean_middle_cluster_count
                phrase = f"from {calibrated_mean:.1f} to {phrase}"
            phrases.append(phrase)
        counts = join_words(phrases)
        if inflation == 1:
            return f"{self.data.title}: on average, the middle's clusters number {counts}."
        condition = f"a prior {format_number(inflation)} times as vague"
        return (
            f"{self.data.title}: with {condition}, the middle's clusters go on average {counts}. "
            "Ideally, vagueness would not move that number."
        )

    def _format_legend(self, suffix: str) -> str:
        projection = self.projection
        if self.sequences:
            text = f"Each mark is a {self._unit_name}, in the colour and shape of its cluster{suffix}."
            if not projection.is_middle_vertical:
                text += " The middle is shaded yellow."
        else:
            text = f"Each mark is a {self._unit_name} of the data, and the middle is shaded."
        row_count = len(self.data.y)
        if self.row_indices.size < row_count:
            text += f" Of the {row_count:,} rows, {self.row_indices.size} are drawn, evenly spread by rank."
        is_visible = _is_within(projection.x, projection.x_range) & _is_within(
            projection.y, projection.y_range
        )
        if clipped_count := int(np.sum(~is_visible)):
            text += f" Far off the picture: {format_count(clipped_count, 'row')}."
        return text + self._exclusion_note

    def _format_row_names(self) -> list[str]:
        names = (str(self.data.labels[index])[:80] for index in self.row_indices)
        return [f"Row {name}" if name.isdigit() else name for name in names]

    def _get_displayed_columns(self) -> tuple[list[str], np.ndarray]:
        """Return the labels of the data's columns, and their values in the displayed rows."""
        data = self.data
        link = self._source_data.link
        labels = [describe_response_axis(self._source_data)] if link.is_count else list(data.y_labels)
        columns = [link.compute_mean(data.y[self.row_indices])]
        for column, label in ((data.x, data.x_label), (data.se, data.se_label or "standard error")):
            if column is not None:
                labels.append(label)
                columns.append(column[self.row_indices])
        return labels, np.column_stack(columns)


def _select_components(projection: Projection, frame: Frame) -> list[tuple[int, float, np.ndarray]]:
    """Return the color index, weight and affine transform of the largest components, by decreasing weight."""
    if frame.mixture is None:
        return []
    weights = frame.mixture.weights
    transforms = projection.compute_transforms(frame.mixture)
    return [
        (int(frame.cluster_color_indices[index]), float(weights[index]), transforms[index])
        for index in np.argsort(-weights)[:_MAX_COMPONENTS]
    ]


def _describe_inflation(inflation: float) -> str:
    return "Calibrated" if inflation == 1 else f"Inflated × {format_number(inflation)}"


def _is_within(values: np.ndarray, axis_range: Range) -> np.ndarray:
    return (axis_range[0] <= values) & (values <= axis_range[1])


def _serialize_axis(label: str, axis_range: Range, ticks: Ticks) -> dict[str, Any]:
    low, high = axis_range
    canvas_ticks = [(round(_CANVAS_SIZE * (value - low) / (high - low)), text) for value, text in ticks]
    return {"label": label, "ticks": canvas_ticks}


def _compute_ticks(axis_range: Range) -> Ticks:
    """Return round ticks that divide `axis_range` into at most 7 steps."""
    low, high = axis_range
    length = high - low
    decade = 10 ** np.floor(np.log10(length / 7))
    step = next(decade * mantissa for mantissa in (1, 2, 5, 10) if length / (decade * mantissa) <= 7)
    values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0  # + 0.0 turns −0 into 0
    return tuple((value, f"{value:,.12g}".replace("-", "−")) for value in values)


def _round_to_integers(values: np.ndarray) -> list:
    return np.clip(values, -1e6, 1e6).round().astype(int).tolist()
