// The tooltip of a plot: the values at the pointer, looked up in the plot's data sources.
// A row of the tooltip is [text], or [text, color] if it belongs to one layer.
const HIT_RADIUS_PX = 14;
const TOOLTIP_OFFSET_PX = 16;

function formatValue(value) {
  const maximumSignificantDigits = Math.max(4, Math.ceil(Math.log10(Math.abs(value) + 1)));
  const isTiny = value !== 0 && Math.abs(value) < 1e-4;
  const text = isTiny ? value.toExponential(2) : value.toLocaleString("en-US", { maximumSignificantDigits });
  return text.replace("-", "−");
}

function createAxisScale(axis, range, lengthPx) {
  const isLog = axis.type === "LogAxis";
  const transform = isLog ? Math.log : Number;
  const getTickLabel = (value) => axis.major_label_overrides.get?.(Math.round(value))?.text;
  return {
    label: axis.axis_label.text,
    getDistancePx: (a, b) => (lengthPx * Math.abs(transform(a) - transform(b))) / Math.abs(transform(range.end) - transform(range.start)),
    describe: (value) => `${axis.axis_label.text}: ${(!isLog && getTickLabel(value)) || formatValue(value)}`,
    contains: (value) => (value - range.start) * (value - range.end) <= 0,
  };
}

function findNearest(count, getDistance) {
  let nearest = { index: -1, distance: Infinity };
  for (let index = 0; index < count; index++) {
    const distance = getDistance(index);
    if (distance < nearest.distance) nearest = { index, distance };
  }
  return nearest;
}

function getHeatmapRows(layer, x, y) {
  const [image] = layer.image;
  const [values] = layer.values;
  const [names] = layer.names;
  const size = image.shape[0];
  const [row, column] = [y, x].map((position) => Math.min(size - 1, Math.floor((size * (position - layer.x[0])) / layer.size[0])));
  const pair = names.length ? `${names[column]} and ${names[row]}` : `${column + 1} and ${row + 1}`;
  return [[pair], [`${layer.name ?? "Value"}: ${formatValue(values[image[row * size + column]])}`]];
}

const isNamedCurve = (layer) => layer.kind === "Line" && layer.name && !layer.hover;

// Returns the rows of the nearest point within the hit radius, or null. Unnamed markers of a curve are skipped.
function getPointRows(layers, xScale, yScale, x, y) {
  const isCurveMarker = (layer) => !layer.hover && !layer.name && layers.some((other) => isNamedCurve(other) && other.color === layer.color);
  const [nearest] = layers
    .filter((layer) => (layer.kind === "Line" && layer.hover) || (layer.kind === "Points" && !isCurveMarker(layer)))
    .map((layer) => {
      const getDistance = (i) => Math.hypot(xScale.getDistancePx(layer.x[i], x), yScale.getDistancePx(layer.y[i], y));
      return { layer, ...findNearest(layer.x.length, getDistance) };
    })
    .sort((a, b) => a.distance - b.distance);
  if (!(nearest?.distance < HIT_RADIUS_PX)) return null;
  const { layer, index } = nearest;
  if (layer.hover) return [[layer.hover[index]]];
  const nameRows = layer.name ? [[layer.name, layer.color]] : [];
  return [...nameRows, [xScale.describe(layer.x[index])], [yScale.describe(layer.y[index])]];
}

// Returns the values of the curves and bars at `x`, grouped by grid point, since layers may have different grids.
function getSeriesRows(layers, xScale, yScale, x) {
  const hits = [];
  for (const layer of layers.filter((layer) => layer.kind === "Bars" || isNamedCurve(layer))) {
    const { index, distance } = findNearest(layer.x.length, (i) => (isNaN(layer.y[i]) ? NaN : xScale.getDistancePx(layer.x[i], x)));
    const bracketsX = (neighbor) => (layer.x[index] - x) * (layer.x[neighbor] - x) <= 0;
    const isHit = layer.kind === "Bars"
      ? Math.abs(layer.x[index] - x) <= layer.width[index] / 2
      : distance < HIT_RADIUS_PX || (layer.x.length > 2 && (bracketsX(index - 1) || bracketsX(index + 1)));
    if (isHit) hits.push({ layer, index });
  }
  const groups = Map.groupBy(hits, ({ layer, index }) => (layer.hover ? "" : xScale.describe(layer.x[index])));
  return [...groups].flatMap(([heading, group]) => [
    ...(heading ? [[heading]] : []),
    ...group.map(({ layer, index }) => [layer.hover?.[index] ?? `${layer.name ?? yScale.label}: ${formatValue(layer.y[index])}`, layer.color]),
  ]);
}

function getTooltipRows(plot, x, y) {
  const xScale = createAxisScale(plot.below[0], plot.x_range, plot.inner_width);
  const yScale = createAxisScale(plot.left[0], plot.y_range, plot.inner_height);
  if (!xScale.contains(x) || !yScale.contains(y)) {
    const label = x < plot.x_range.start ? yScale.label : y < plot.y_range.start ? xScale.label : "";
    return findDefinitions(label).map((definition) => [definition]);
  }
  const layers = plot.renderers.map(({ name, tags: [kind, color], data_source }) => ({ ...data_source.data, name, kind, color }));
  const heatmap = layers.find((layer) => layer.kind === "Heatmap" && layer.image.length);
  if (heatmap) return getHeatmapRows(heatmap, x, y);
  return getPointRows(layers, xScale, yScale, x, y) ?? getSeriesRows(layers, xScale, yScale, x);
}

// Returns the CSS offset of a tooltip of `size`: after `pointer` if it fits within `limit`, else before it.
function getTooltipOffset(pointer, size, limit) {
  const fitsAfter = pointer + TOOLTIP_OFFSET_PX + size < limit;
  return `${Math.max(0, fitsAfter ? pointer + TOOLTIP_OFFSET_PX : pointer - TOOLTIP_OFFSET_PX - size)}px`;
}

function createTooltip(container) {
  const tooltip = container.appendChild(createElement("div", { className: "tooltip", hidden: true }));
  const hide = () => (tooltip.hidden = true);
  container.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  const showTooltip = (plot, { x, y, sx, sy }) => {
    const rows = getTooltipRows(plot, x, y).map(([textContent, color]) => {
      const row = createElement("div", { textContent });
      if (color) row.style.borderColor = color;
      return row;
    });
    tooltip.replaceChildren(...rows);
    tooltip.hidden = !rows.length;
    tooltip.style.left = getTooltipOffset(sx, tooltip.offsetWidth, container.clientWidth);
    tooltip.style.top = getTooltipOffset(sy, tooltip.offsetHeight, container.clientHeight);
  };
  const attach = (plot) => ["mousemove", "tap"].forEach((name) => plot.on_event(name, (event) => showTooltip(plot, event)));
  return { attach, hide };
}
