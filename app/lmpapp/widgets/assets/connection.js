// Handles Bokeh's events `connection_lost` and `client_reconnected`, with the banner #lost of shell.html.
// Bokeh retries by itself for half a minute. Once reconnected, it renders the whole page again.
const SCROLL_RESTORE_MS = 10000;
const STALL_TIMEOUT_MS = 15000;
let stallTimer = null;
let offlineScrollY = 0;
const recordScrollY = () => (offlineScrollY = scrollY);

// Holds the scroll position `y` while the page grows back, until the user acts or SCROLL_RESTORE_MS have passed.
function restoreScrollY(y) {
  const observer = new ResizeObserver(() => scrollTo(0, y));
  const stopObserving = () => observer.disconnect();
  observer.observe(document.querySelector("main"));
  for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, stopObserving, { once: true, capture: true });
  setTimeout(stopObserving, SCROLL_RESTORE_MS);
}

function showRetrying(banner, isRetrying) {
  banner.querySelector(".retrying").hidden = !isRetrying;
  banner.querySelector(".failed").hidden = isRetrying;
}

export default function (_args, _document, event) {
  const banner = document.getElementById("lost");
  banner.hidden = event.event_name === "client_reconnected";
  clearTimeout(stallTimer);
  if (banner.hidden) {
    removeEventListener("scroll", recordScrollY);
    restoreScrollY(offlineScrollY);
  } else {
    recordScrollY();
    addEventListener("scroll", recordScrollY);
    showRetrying(banner, event.timeout !== null);
    // An attempt stalls without any event if the connection broke in the middle of a message.
    stallTimer = setTimeout(() => showRetrying(banner, false), event.timeout + STALL_TIMEOUT_MS);
  }
}
