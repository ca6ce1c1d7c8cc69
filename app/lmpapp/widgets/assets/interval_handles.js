// Two handles on a plot, which drag the ends of an interval on its x axis.
// `model.interval` holds both ends, and `model.interval_settings` their settings' names: "" for a fixed end.
const HANDLE_THROTTLE_MS = 25;
const HANDLE_STEPS_PER_UNIT = 20;

// `getFrame` returns Bokeh's view of the plot's frame, or null. Returns a function that repositions the handles.
function createIntervalHandles(model, plotArea, getFrame) {
  const handles = model.interval_settings.map((_, index) => {
    const handle = plotArea.appendChild(createElement("div", { className: "handle", hidden: true, title: "Drag to move this end" }));
    let timer = null;
    let value = null; // of the drag in progress
    const sendValue = (released) => model.send_msg({ values: { [model.interval_settings[index]]: value }, released });

    handle.onpointerdown = (event) => {
      event.preventDefault(); // else the drag selects text
      handle.setPointerCapture(event.pointerId);
    };
    handle.onpointermove = (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const { x_scale: scale, x_range: range } = getFrame();
      const toStep = (x) => Math.round(x * HANDLE_STEPS_PER_UNIT);
      const [low, high] = model.interval.map(toStep);
      const [min, max] = index === 0 ? [toStep(range.start), high - 1] : [low + 1, toStep(range.end)];
      const step = toStep(scale.invert(event.clientX - plotArea.getBoundingClientRect().left));
      value = Math.min(Math.max(step, min), max) / HANDLE_STEPS_PER_UNIT;
      timer ??= setTimeout(() => {
        timer = null;
        sendValue(false);
      }, HANDLE_THROTTLE_MS);
    };
    handle.onlostpointercapture = () => {
      clearTimeout(timer);
      timer = null;
      if (value !== null) sendValue(true);
      value = null;
    };
    return handle;
  });
  return () => handles.forEach((handle, index) => {
    const frame = getFrame();
    handle.hidden = !frame || !model.interval.length || !model.interval_settings[index];
    if (handle.hidden) return;
    const { top, height } = frame.bbox;
    Object.assign(handle.style, { left: `${frame.x_scale.compute(model.interval[index])}px`, top: `${top}px`, height: `${height}px` });
  });
}
