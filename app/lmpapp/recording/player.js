// Plays back a recorded component: each input looks up a recorded state.
const PRELOAD_MARGIN = "50%"; // a component's states load once it is this close to the viewport
const URL_DEBOUNCE_MS = 100; // browsers rate-limit history.replaceState
const NO_MORE_STATES = "This page holds no more. For more, start the live app: lmp serve";

function createDials(part, query) {
  const entries = (part.dials ?? []).map(({ name, stops, initial }) => {
    const requestedIndex = stops.findIndex((stop) => String(stop) === query.get(name));
    return [name, { stops, initial, index: requestedIndex < 0 ? stops.indexOf(initial) : requestedIndex }];
  });
  return Object.fromEntries(entries);
}

// Returns the element `host`, and `run`, which shows the result of a component that samples.
// If `isStandalone`, the component shows its result at once, and keeps its dials in the URL.
function mountPart(part, isStandalone = false) {
  if (part.follow_up !== undefined) return mountQuestion(part);
  const query = new URLSearchParams(isStandalone ? location.search : "");
  const dials = createDials(part, query);
  const status = createElement("p", { className: "small", role: "status", hidden: true });
  let recording = null;
  let hasInput = false;

  const setStatus = (text) => Object.assign(status, { textContent: text, hidden: !text });
  const setLoading = (isLoading) => {
    setStatus(isLoading ? "Loading…" : "");
    tree.host.style.opacity = isLoading ? 0.4 : "";
  };
  const loadRecording = async () => (recording = await loadPack(part.states_pack));
  const showState = () => {
    // The branch of a hidden dial has a single entry.
    const stateIndex = Object.values(dials).reduce((branch, { index }) => branch[index] ?? branch[0], recording.index);
    tree.update(recording.states[stateIndex]);
  };
  const applyDials = () => {
    hasInput = true;
    if (isStandalone) updateUrl(Object.entries(dials).map(([name, { stops, initial, index }]) => [name, stops[index], initial]));
    if (recording) return showState();
    setLoading(true);
    loadRecording().then(() => {
      setLoading(false);
      showState();
    }, showLoadError);
  };
  const handleClick = ({ dial: name, increment, values }) => {
    if (values) return selectNearestStops({ values });
    const dial = dials[name];
    const isFirstRun = name === part.run_dial && !hasInput;
    const nextIndex = increment ? dial.stops.findIndex((stop) => stop >= dial.stops[dial.index] + increment) : 0;
    const wrapMessage = dial.stops.length > 1 ? "Back at the first." : "It gives the same again.";
    setStatus(nextIndex < 0 && !isFirstRun ? `${wrapMessage} ${NO_MORE_STATES}` : "");
    if (!isFirstRun) dial.index = Math.max(nextIndex, 0);
    applyDials();
  };
  // A preset, or a click or a drag on a plot, sends `values` by dial name. On a logarithmic slider, distances are ratios.
  const selectNearestStops = ({ values = {} }) => {
    for (const [name, { stops, model }] of Object.entries(dials).filter(([name]) => name in values)) {
      const getDistance = (stop) => Math.abs(model.log ? Math.log(stop / values[name]) : stop - values[name]);
      model.value = stops.reduce((nearest, stop) => (getDistance(stop) < getDistance(nearest) ? stop : nearest));
    }
  };
  const bindControl = (model, { kind, tag, label }) => {
    if (kind === "button") model.on("click", () => handleClick(part.buttons[label]));
    model.on("message", selectNearestStops);
    const dial = dials[tag];
    if (!dial) return;
    dial.model = model;
    model.value = dial.stops[dial.index];
    model.on("value", () => {
      dial.index = Math.max(0, dial.stops.indexOf(model.value));
      setStatus("");
      applyDials();
    });
  };

  const tree = createViewTree(part, bindControl);
  const host = createShadowHost(page.theme_stylesheets);
  host.shadowRoot.append(tree.host, status);
  if (part.exhibit_file && window === top) {
    const link = createElement("a", { href: part.exhibit_file }, "Open alone, or embed");
    host.shadowRoot.append(createElement("p", { className: "small exhibit-link" }, link));
  }
  if (part.states_pack) {
    waitUntilVisible(host, { rootMargin: PRELOAD_MARGIN }).then(loadRecording).catch(showLoadError);
    if (isStandalone && (part.run_dial || query.size)) applyDials();
  }
  return { host, run: () => part.run_dial && applyDials() };
}

let urlTimer = null;

// Each of `settings` is [name, value, default value]. As in the live app, the URL omits default values.
function updateUrl(settings) {
  const changed = settings.filter(([, value, defaultValue]) => value !== defaultValue);
  const query = new URLSearchParams(changed.map(([name, value]) => [name, value]));
  clearTimeout(urlTimer);
  urlTimer = setTimeout(() => {
    history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}${location.hash}`);
    dispatchEvent(new Event("lmp-url-change"));
  }, URL_DEBOUNCE_MS);
}
