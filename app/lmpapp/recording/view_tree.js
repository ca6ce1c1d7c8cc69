// Renders the snapshots of view_tree.py. A component's own script runs as under Panel, on a substitute model.
const stylesheetCache = new Map();
const moduleCache = new Map();

function getStylesheet(css) {
  return getOrCreate(stylesheetCache, css, () => {
    const stylesheet = new CSSStyleSheet();
    stylesheet.replaceSync(css);
    return stylesheet;
  });
}

function createShadowHost(stylesheets) {
  const host = createElement("div");
  host.attachShadow({ mode: "open" }).adoptedStyleSheets = [page.base_stylesheet, ...stylesheets].map(getStylesheet);
  return host;
}

function importModule(source) {
  return getOrCreate(moduleCache, source, () => import(URL.createObjectURL(new Blob([source], { type: "text/javascript" }))));
}

// Returns an observable object with Panel's `on(names, listener)` and `send_msg`. It stores a plain object as JSON.
function createModel() {
  const values = {};
  const subscriptions = [];
  const emitEvent = (name, value) => {
    for (const { listener } of subscriptions.filter(({ names }) => names.includes(name))) listener(value);
  };
  const methods = {
    emitEvent,
    on: (names, listener) => subscriptions.push({ names: [names].flat(), listener }),
    send_msg: (data) => emitEvent("message", data),
  };
  return new Proxy(values, {
    get: (_, name) => methods[name] ?? values[name],
    set(_, name, value) {
      if (value?.constructor === Object) value = JSON.stringify(value);
      if (values[name] !== value) {
        values[name] = value;
        emitEvent(name);
      }
      return true;
    },
  });
}

// By node kind: a function that fills the node's shadow root.
const RENDERERS = {
  row() {},
  column() {},
  nested(root, model, node, part) {
    root.append(mountPart(part.nested[model.index]).host);
  },
  html(root, model) {
    const body = root.appendChild(createElement("div"));
    const update = () => (body.innerHTML = model.text);
    model.on("text", update);
    update();
  },
  button(root, model) {
    root.append(createElement("button", { className: "bk-btn bk-btn-default", onclick: () => model.emitEvent("click") }, model.label));
  },
  select(root, model) {
    const menu = createElement("select", { className: "bk-input", id: "menu" }, ...model.options.map(([label]) => new Option(label)));
    const update = () => (menu.selectedIndex = model.options.findIndex(([, value]) => value === model.value));
    menu.onchange = () => (model.value = model.options[menu.selectedIndex][1]);
    model.on("value", update);
    update();
    root.append(createElement("label", { htmlFor: "menu" }, model.label), menu);
  },
  async bokeh(root, model) {
    const container = root.appendChild(createElement("div"));
    await loadLibrary("bokeh");
    await Bokeh.embed.embed_item(JSON.parse(model.item), container);
  },
  async script(root, model, node) {
    const className = node.type.replace(/\B[A-Z]/g, "-$&").toLowerCase();
    const el = root.appendChild(createElement("div", { className }));
    if (node.needs_bokeh) await loadLibrary("bokeh");
    const { render } = await importModule(node.source);
    el.append(render({ model, el }) ?? "");
    model.emitEvent("after_render");
  },
};

// Updates of off-screen plots are deferred until they enter the viewport, or until input is idle.
const IDLE_DELAY_MS = 400;
const FLUSH_INTERVAL_MS = 30;
const visibleHosts = new WeakSet();
const pendingUpdates = new Map();
let flushTimer = null;

function flushUpdate(host) {
  pendingUpdates.get(host)?.();
  pendingUpdates.delete(host);
}

function scheduleFlush(delayMs) {
  clearTimeout(flushTimer);
  if (!pendingUpdates.size) return;
  flushTimer = setTimeout(() => {
    flushUpdate(pendingUpdates.keys().next().value);
    scheduleFlush(FLUSH_INTERVAL_MS);
  }, delayMs);
}

const visibilityObserver = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) {
      visibleHosts.add(target);
      flushUpdate(target);
    } else visibleHosts.delete(target);
  }
});

// Copies the keys of `node` that differ from `applied` to `model`. For a script, only those with a leading dot.
function updateModel(model, node, applied) {
  for (const key in node) {
    if (key.startsWith(".") !== (node.kind === "script") || node[key] === applied[key]) continue;
    applied[key] = node[key];
    model[key.replace(".", "")] = node[key];
  }
}

// Renders `part.nodes`, and calls `onCreate(model, node)` before each node is first rendered.
// Returns the root element `host`, and `update(snapshot)`, which applies the differences from the last snapshot.
function createViewTree(part, onCreate = () => {}) {
  const views = new Map();
  const renderNode = (id, snapshot) => {
    const node = snapshot[id];
    const isNew = !views.has(id);
    const view = getOrCreate(views, id, () => ({ host: createShadowHost(node.stylesheets ?? []), model: createModel(), node: {}, applied: {} }));
    const { host, model, node: previous, applied } = view;
    const hasChanged = (key) => node[key] !== previous[key] && JSON.stringify(node[key]) !== JSON.stringify(previous[key]);
    if (hasChanged("classes")) host.className = [`lmp-${node.kind}`, "solid", ...node.classes].join(" ");
    if (hasChanged("style")) host.style.cssText = Object.entries(node.style).map((entry) => entry.join(":")).join(";");
    pendingUpdates.set(host, () => updateModel(model, node, applied));
    // In presenter mode a plot is visible in a dialog, wherever its host is.
    const canDefer = !isNew && node.needs_bokeh && !visibleHosts.has(host) && !hasChanged("style") && !host.shadowRoot.querySelector("dialog");
    if (!canDefer) flushUpdate(host);
    if (isNew && node.needs_bokeh) visibilityObserver.observe(host);
    const children = node.children?.map((childId) => renderNode(childId, snapshot));
    if (hasChanged("children")) host.shadowRoot.replaceChildren(...children);
    view.node = node;
    if (isNew) {
      onCreate(model, node);
      Promise.resolve().then(() => RENDERERS[node.kind](host.shadowRoot, model, node, part)).catch(showLoadError);
    }
    return host;
  };
  const update = (snapshot) => {
    renderNode(0, snapshot);
    scheduleFlush(IDLE_DELAY_MS);
  };
  return { host: renderNode(0, part.nodes), update };
}
