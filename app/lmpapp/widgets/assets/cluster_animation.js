// Plays the posterior draws that figures/clusters.py has serialized. It sends nothing to the server.
const COORDINATE_RANGE = 1000; // the JSON's coordinates run from 0 to this value on both axes
const STYLE_CHAR_OFFSET = "0".charCodeAt(0); // a frame encodes each row's style index as one character
const FRAME_INTERVAL_MS = 900;
const MAX_TRANSITION_ROWS = 150; // a CSS transition repaints every mark at the display's frame rate
const HIT_RADIUS_PX = 14;
const UNASSIGNED_COLOR = "#8a8a8a";

// `area` is the { left, width, height } of the plot area within `svg`, in pixels.
function drawAxes(svg, animation, em, { left, width, height }) {
  const labels = appendSvg(svg, "g", { "text-anchor": "middle" });
  let previousLabelEnd = -Infinity;
  for (const [position, label] of animation.x.ticks) {
    const x = left + (position * width) / COORDINATE_RANGE;
    const halfWidth = 0.27 * em * label.length;
    appendSvg(svg, "path", { class: "axis", d: `M${x} ${height}v${0.3 * em}` });
    if (x - halfWidth < Math.max(previousLabelEnd, 0) || x + halfWidth > left + width) continue;
    appendSvg(labels, "text", { class: "muted", x, y: height + 1.25 * em }, label);
    previousLabelEnd = x + halfWidth + 0.6 * em;
  }
  for (const [position, label] of animation.y.ticks) {
    const y = height - (position * height) / COORDINATE_RANGE;
    appendSvg(svg, "path", { class: "axis", d: `M${left} ${y}h${-0.3 * em}` });
    appendSvg(svg, "text", { class: "muted", x: left - 0.45 * em, y: Math.max(y + 0.3 * em, 0.8 * em), "text-anchor": "end" }, label);
  }
  appendSvg(svg, "path", { class: "axis", d: `M${left} ${animation.y.label ? 0 : height}V${height}h${width}` });
  const shrinkToFit = (text, length) => (text.style.fontSize = `${Math.min(1, length / (text.getComputedTextLength() || 1))}em`);
  shrinkToFit(appendSvg(labels, "text", { x: left + width / 2, y: height + 2.5 * em }, animation.x.label), width);
  shrinkToFit(appendSvg(labels, "text", { transform: `translate(${0.9 * em} ${height / 2}) rotate(-90)` }, animation.y.label), height);
}

// Returns the panel of one structure. `updateLayout` draws what all frames share, and `drawFrame` styles it.
// An animation with a `cellSize` is a dot plot of univariate data, whose components are density curves.
function createPanel(parent) {
  const root = parent.appendChild(createElement("div", { className: "panel" }));
  root.innerHTML = `<header><span class="title"></span><span class="count" title="Those with at least one row in the middle"></span></header><svg role="img"></svg>`;
  const [title, count, svg] = root.querySelectorAll(".title, .count, svg");
  const components = new Map(); // paths by style index
  let animation, layoutKey, background, marks, positions, highlight, radius, left;

  function updateLayout(newAnimation, panelData) {
    animation = newAnimation;
    const { points, middle, errors, cellSize } = animation;
    setGlossaryText(title, panelData.title);
    root.style.setProperty("--structure", panelData.color);
    root.classList.toggle("no-transitions", points.length > MAX_TRANSITION_ROWS);
    const em = getFontSize(svg);
    const key = JSON.stringify([svg.clientWidth, svg.clientHeight, em, points, middle, animation.x, animation.y, errors]);
    if (key === layoutKey) return; // the elements are kept, so new draws of the same data get a transition
    layoutKey = key;
    left = animation.y.label ? em * (1.9 + 0.52 * Math.max(...animation.y.ticks.map(([, label]) => label.length))) : 0;
    const width = Math.max(svg.clientWidth - left, 1);
    const height = Math.max(svg.clientHeight - 2.9 * em, 1);
    const xScale = width / COORDINATE_RANGE;
    const yScale = height / COORDINATE_RANGE;
    svg.replaceChildren();
    fitViewBox(svg);
    components.clear();
    const plotArea = appendSvg(svg, "svg", { x: left, width, height });
    background = appendSvg(plotArea, "g", { transform: `matrix(${xScale} 0 0 ${-yScale} 0 ${height})` });
    appendSvg(background, "polygon", { class: "middle", points: middle.join(" ") });
    drawAxes(svg, animation, em, { left, width, height });
    if (animation.isMiddleVertical) {
      const x = ((Math.max(middle[0][0], 0) + Math.min(middle[1][0], COORDINATE_RANGE)) / 2) * xScale;
      appendSvg(plotArea, "text", { class: "middle-name", x, y: 1.15 * em, "text-anchor": "middle" }, "the middle");
    }
    const preferredRadius = cellSize
      ? Math.min(0.47 * cellSize[0] * xScale, 0.62 * cellSize[1] * yScale)
      : 0.18 * Math.sqrt((width * height) / points.length);
    radius = Math.min(Math.max(preferredRadius, 2.2), 0.55 * em);
    positions = points.map(([x, y]) => [x * xScale, height - y * yScale]);
    errors?.forEach((error, i) => {
      const [x, y] = positions[i];
      appendSvg(plotArea, "path", { class: "whisker", d: `M${x} ${y - error * yScale}v${2 * error * yScale}` });
    });
    marks = positions.map((position) => appendSvg(plotArea, "path", { class: "mark", transform: `translate(${position}) scale(${radius})` }));
    highlight = appendSvg(plotArea, "circle", { class: "highlight", r: 0 });
  }

  function drawFrame(frame, certainty) {
    marks.forEach((mark, i) => {
      const styleIndex = frame ? frame.styleIndices.charCodeAt(i) - STYLE_CHAR_OFFSET : 0;
      mark.setAttribute("d", getShape(animation, styleIndex));
      mark.style.fill = frame ? getColor(animation, styleIndex) : UNASSIGNED_COLOR;
      mark.style.fillOpacity = certainty ? 0.2 + 0.008 * certainty[i] : 1;
    });
    for (const component of components.values()) component.style.fillOpacity = component.style.strokeOpacity = 0;
    for (const [styleIndex, weightPercent, ...matrix] of frame?.components ?? []) {
      if (!components.has(styleIndex)) {
        const color = getColor(animation, styleIndex);
        components.set(styleIndex, appendSvg(background, "path", { class: "component", d: animation.outline, fill: color, stroke: color }));
      }
      // A density curve shows its weight by its height, and any other component by its opacity.
      const opacity = animation.cellSize ? 1 : Math.min(1, 0.15 + weightPercent / 30);
      Object.assign(components.get(styleIndex).style, {
        transform: `matrix(${matrix})`,
        fillOpacity: (animation.cellSize ? 0.24 : 0.12) * opacity,
        strokeOpacity: 0.85 * opacity,
      });
    }
    count.innerHTML = frame ? `<b>${frame.middle}</b> of ${frame.clusters} cluster${frame.clusters === 1 ? "" : "s"} in the middle` : "";
    svg.ariaLabel = `${title.textContent}: ${animation.x.label}. ${count.textContent}`;
  }

  // Returns the index of the row at the pointer, or null.
  function findRow({ clientX, clientY }) {
    const bounds = svg.getBoundingClientRect();
    const distances = positions.map(([x, y]) => Math.hypot(bounds.left + left + x - clientX, bounds.top + y - clientY));
    const minDistance = Math.min(...distances);
    return minDistance < radius + HIT_RADIUS_PX ? distances.indexOf(minDistance) : null;
  }

  // Returns the bounding box of the highlight. A `row` of null removes it.
  function highlightRow(row) {
    setAttributes(highlight, row === null ? { r: 0 } : { cx: positions[row][0], cy: positions[row][1], r: 1.4 * radius + 2 });
    return highlight.getBoundingClientRect();
  }

  return { root, svg, updateLayout, drawFrame, findRow, highlightRow };
}

export function render({ model, el }) {
  el.innerHTML = `<div class="animation">
    <div class="transport">
      <div>
        <button class="play"></button>
        <button aria-label="Previous draw" title="Previous draw">${renderIcon("Previous")}</button>
        <button aria-label="Next draw" title="Next draw">${renderIcon("Next")}</button>
        <button>Best partition</button>
        <span class="small position"></span>
      </div>
      <div class="stops"></div>
    </div>
    <div class="panels plot-area"></div>
    <div class="caption"></div><div class="small legend"></div><div class="tooltip" hidden></div>
  </div>`;
  const [root, transport, position, stopControls, panelContainer, caption, legend, tooltip] = el.querySelectorAll(
    ".animation, .transport, .position, .stops, .panels, .caption, .legend, .tooltip",
  );
  const [playButton, previousButton, nextButton, bestButton] = el.querySelectorAll("button");
  const panels = [];
  let animation = null;
  let stopIndex = 0; // selects the inflation
  let drawIndex = 0;
  let isBestSelected = false;
  let stopControlsKey = "";

  function update() {
    const stop = animation.stops[stopIndex];
    const drawCount = stop && Math.min(...stop.sequences.map((sequence) => sequence.frames.length));
    const showsBest = isBestSelected && Boolean(stop?.sequences[0].best); // an unfinished run has only draws
    drawIndex = stop ? (drawIndex + drawCount) % drawCount : 0;
    panels.forEach((panel, i) => {
      const sequence = stop?.sequences[i];
      if (showsBest) panel.drawFrame(sequence.best, sequence.certainty);
      else panel.drawFrame(sequence?.frames[(sequence.firstFrame + drawIndex) % sequence.frames.length]);
    });
    bestButton.ariaPressed = isBestSelected;
    position.textContent = showsBest || !stop ? "" : `Draw ${drawIndex + 1} of ${drawCount}`;
    setGlossaryText(caption, stop?.caption ?? "");
    legend.textContent = showsBest ? animation.bestLegend : animation.legend;
    stopControls.querySelectorAll("button").forEach((button, i) => (button.ariaPressed = i === stopIndex));
    const slider = stopControls.querySelector("input");
    if (slider) {
      slider.value = stopIndex;
      slider.ariaValueText = stop.label;
      slider.nextElementSibling.value = stop.factor;
    }
  }

  function advanceDraw(offset) {
    drawIndex += offset;
    isBestSelected = false;
    if (animation) update();
  }

  function selectStop(index) {
    stopIndex = index;
    update();
  }

  // Two stops get a pair of buttons, and more get a slider.
  function renderStopControls() {
    const { stops } = animation;
    stopControls.replaceChildren();
    if (stops.length > 2) {
      stopControls.innerHTML = `<label>Inflation<input type="range" aria-label="Inflation slider" max="${stops.length - 1}"><output></output></label>`;
      stopControls.querySelector("input").addEventListener("input", ({ target }) => selectStop(target.valueAsNumber));
    } else if (stops.length === 2) {
      stopControls.append(...stops.map(({ label }, i) => createElement("button", { onclick: () => selectStop(i) }, label)));
    }
  }

  // Highlights `row` in every panel, and shows its values in the panel with `panelIndex`.
  function updateTooltip(panelIndex, row) {
    const anchor = panels.map((panel) => panel.highlightRow(row))[panelIndex];
    tooltip.hidden = row === null;
    if (tooltip.hidden) return;
    const lines = animation.valueLabels.map((label, i) => `${label}: ${animation.values[row][i]}`);
    const certainty = isBestSelected && animation.stops[stopIndex]?.sequences[panelIndex].certainty;
    if (certainty) lines.push(`with this cluster in ${certainty[row]}% of draws`);
    tooltip.textContent = [animation.names[row], ...lines].join("\n");
    const bounds = root.getBoundingClientRect();
    const left = anchor.left + anchor.width / 2 - bounds.left - tooltip.offsetWidth / 2;
    tooltip.style.left = `${Math.max(0, Math.min(left, bounds.width - tooltip.offsetWidth))}px`;
    tooltip.style.top = `${Math.max(0, anchor.top - bounds.top - tooltip.offsetHeight - 6)}px`;
  }

  function addPanel() {
    const index = panels.length;
    const panel = createPanel(panelContainer);
    for (const name of ["pointermove", "pointerdown"]) panel.svg.addEventListener(name, (event) => updateTooltip(index, panel.findRow(event)));
    panel.svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || updateTooltip(index, null));
    panels.push(panel);
  }

  function updateLayout() {
    if (!animation || !panelContainer.clientWidth) return; // the ResizeObserver calls again once it is visible
    panels.forEach((panel, i) => panel.updateLayout(animation, animation.panels[i]));
    update();
  }

  function loadAnimation() {
    animation = model.animation ? JSON.parse(model.animation) : null;
    root.hidden = !animation;
    if (!animation) return;
    transport.hidden = !animation.stops.length;
    tooltip.hidden = true;
    while (panels.length > animation.panels.length) panels.pop().root.remove();
    while (panels.length < animation.panels.length) addPanel();
    const key = JSON.stringify([model.inflation, animation.stops.map(({ label }) => label)]);
    if (key !== stopControlsKey) {
      stopControlsKey = key;
      stopIndex = Math.max(0, animation.stops.findIndex(({ inflation }) => inflation === model.inflation));
      renderStopControls();
    }
    updateLayout();
  }

  const player = createPlayer(playButton, panelContainer, () => advanceDraw(1), FRAME_INTERVAL_MS);
  player.setPlaying(!reducedMotion.matches);
  previousButton.onclick = player.withPause(() => advanceDraw(-1));
  nextButton.onclick = player.withPause(() => advanceDraw(1));
  bestButton.onclick = player.withPause(() => {
    isBestSelected = !isBestSelected;
    update();
  });
  const observer = new ResizeObserver(updateLayout);
  observer.observe(panelContainer);
  addPresenterButton(el, "clusters");
  model.on(["animation", "inflation"], loadAnimation);
  model.on("remove", () => {
    observer.disconnect();
    player.dispose();
  });
  loadAnimation();
}
