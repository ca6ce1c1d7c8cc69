// Presenter mode. addPresenterButton(el, name), called once `el` is filled, adds a button that moves the children
// of `el` to a full-window dialog. The dialog has a larger font, so give sizes in `em`; its ".plot-area" takes the
// remaining height. Its toolbar holds the first sliders, the primary buttons and the status of the enclosing layout.
// In the app, the URL then ends in #present=name, or in #present=name.2 for the page's second plot of that name.
const POLL_INTERVAL_MS = 250;
const MAX_SLIDERS = 2;
const EXPAND_ICON = `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4"/></svg>`;

const queryVisible = (root, selector) => [...queryDeep(root, selector)].filter((element) => element.checkVisibility());
const isAppPage = () => document.querySelector("main.app") !== null; // false in a notebook
const setUrlHash = (hash) => isAppPage() && history.replaceState(null, "", location.pathname + location.search + hash);

// Moves sliders to `toolbar`, and adds proxies of the primary buttons. Returns a function that moves the sliders back.
function moveControls(layoutRoot, toolbar) {
  const sliders = queryVisible(layoutRoot, ".slider").slice(0, MAX_SLIDERS);
  const parents = sliders.map((slider) => slider.parentNode);
  const proxies = queryVisible(layoutRoot, ".primary")
    .flatMap((host) => [...(host.shadowRoot?.querySelectorAll("button") ?? [])])
    .map((button) => createElement("button", { className: "primary", onclick: () => button.click() }, button.textContent));
  toolbar.prepend(...sliders, ...proxies);
  return () => sliders.forEach((slider, i) => parents[i].append(slider));
}

// Returns the text of a lost connection, of an error, or of the status of a dimmed or unfinished result.
function getStatusText(layoutRoot, el) {
  const lostMessage = isAppPage() && document.querySelector("#lost:not([hidden]) > span:not([hidden])");
  if (lostMessage) return lostMessage.textContent;
  const isDimmed = getComputedStyle(el).getPropertyValue("--opacity") !== "";
  const [message] = queryVisible(layoutRoot, `[role="alert"], [role="status"]${isDimmed ? "" : ":has(progress)"}`);
  return message?.querySelector("p")?.textContent ?? "";
}

function addPresenterButton(el, name) {
  const label = "Fill the window";
  const button = createElement("button", { className: "present", innerHTML: EXPAND_ICON, title: label, ariaLabel: label, onclick: openDialog });
  button.dataset.name = name;
  el.append(button);
  let removeDialog = null; // set while the dialog is open

  function getUrlHash() {
    const sameName = queryVisible(document, "button.present").filter((other) => other.dataset.name === name);
    return `#present=${encodeURIComponent(name)}.${sameName.indexOf(button) + 1}`.replace(/\.1$/, "");
  }

  function closeDialog() {
    removeDialog();
    setUrlHash("");
  }

  function showAdjacentPlot(offset) {
    const buttons = queryVisible(document, "button.present");
    removeDialog();
    buttons.at((buttons.indexOf(button) + offset) % buttons.length).click();
  }

  function openDialog() {
    const content = [...el.children].filter((child) => child !== button);
    const layoutRoot = findLayoutRoot(el);
    const dialog = createElement("dialog", { className: "presenter", ariaLabel: "Presenter view", oncancel: closeDialog });
    const status = createElement("div", { className: "status" });
    const navigation = createElement(
      "div",
      { className: "navigation" },
      createElement("button", { ariaPressed: false, onclick: ({ target }) => (target.ariaPressed = dialog.classList.toggle("concealed")) }, "Hide the answer"),
      createElement("button", { ariaLabel: "Previous plot", onclick: () => showAdjacentPlot(-1) }, "‹"),
      createElement("button", { ariaLabel: "Next plot", onclick: () => showAdjacentPlot(1) }, "›"),
      createElement("button", { onclick: closeDialog }, "Close"),
    );
    const toolbar = createElement("div", { className: "bar" }, status, navigation);
    setUrlHash(getUrlHash());
    const restoreControls = moveControls(layoutRoot, toolbar);
    dialog.append(...content, toolbar);
    el.append(dialog);
    dialog.showModal();
    toolbar.querySelector('input[type="range"], button').focus({ focusVisible: false });
    dialog.onkeydown = (event) => {
      const offset = { PageUp: -1, PageDown: 1 }[event.key]; // the keys of a presentation remote
      if (!offset) return;
      event.preventDefault();
      showAdjacentPlot(offset);
    };
    // The dialog of a hidden plot would be invisible but modal. The hash stays, to reopen it with the plot.
    const timer = setInterval(() => {
      if (button.checkVisibility() && dialog.open) status.textContent = getStatusText(layoutRoot, el);
      else removeDialog();
    }, POLL_INTERVAL_MS);
    removeDialog = () => {
      removeDialog = null;
      clearInterval(timer);
      restoreControls();
      el.prepend(...content);
      dialog.close();
      dialog.remove();
    };
  }

  function syncWithUrl() {
    if (!isAppPage()) return;
    const isRequested = location.hash.startsWith("#present=") && button.checkVisibility() && location.hash === getUrlHash();
    if (isRequested && !removeDialog) button.click();
    if (!isRequested) removeDialog?.();
  }

  new ResizeObserver(() => setTimeout(() => removeDialog || syncWithUrl(), POLL_INTERVAL_MS)).observe(button);
  addEventListener("hashchange", syncWithUrl);
}
