// Helpers shared by every script. build_script in resources.py prepends this file.

// A string in `children` becomes a text node, never markup.
function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Returns an element in which glossary.js marks the glossary's terms.
const createGlossaryText = (text) => createElement("lmp-terms", { textContent: text });

// Like querySelectorAll, but it descends into shadow roots.
function* queryDeep(root, selector) {
  for (const element of root.querySelectorAll("*")) {
    if (element.matches(selector)) yield element;
    if (element.shadowRoot) yield* queryDeep(element.shadowRoot, selector);
  }
}

// Returns the shadow root of the layout that holds `element` with its controls and plots, or an empty fragment.
function findLayoutRoot(element) {
  let host = element.getRootNode().host;
  while (host && !host.matches(".control-layout")) host = host.getRootNode().host;
  return host?.shadowRoot ?? document.createDocumentFragment();
}

function decodeBase64(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

// Resolves once `element` is within `rootMargin` of the viewport, or after `timeoutMs` if that is given.
function waitUntilVisible(element, { rootMargin, timeoutMs }) {
  return new Promise((resolve) => {
    const finishWaiting = () => {
      observer.disconnect();
      resolve();
    };
    const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && finishWaiting(), { rootMargin });
    observer.observe(element);
    if (timeoutMs) setTimeout(finishWaiting, timeoutMs);
  });
}
