// <lmp-terms> finds the glossary's terms in its text. A hover, a tap or the focus shows a term's definition.
// A term is underlined once in a passage: a layout of controls and plots, or else the element itself.
// With the attribute `focusable`, each underlined term is a tab stop. GLOSSARY is [name, pattern, definition] from glossary.py.
const EXCLUDED_ELEMENTS = "h1, h2, h3, h4, th, button, summary, cite, code, svg, .title, .key";
const markedTermsByPassage = new WeakMap(); // each value maps a term's name to its underlined element
const TERM_PATTERN = new RegExp(
  `(?<![\\p{L}\\d_-])(?:${GLOSSARY.map(([, pattern]) => `(${pattern})`).join("|")})(?![\\p{L}\\d_*])`,
  "gu",
);

function getEntry(match) {
  const [name, , definition] = GLOSSARY[match.findLastIndex(Boolean) - 1];
  return { name, definition };
}

const findDefinitions = (text) => [...text.matchAll(TERM_PATTERN)].map(getEntry).map(({ name, definition }) => `${name}: ${definition}`);

class GlossaryText extends HTMLElement {
  connectedCallback() {
    if (this.querySelector(".term")) return;
    const walker = document.createTreeWalker(this, NodeFilter.SHOW_TEXT);
    const textNodes = [];
    while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(EXCLUDED_ELEMENTS)) textNodes.push(walker.currentNode);
    const passage = findLayoutRoot(this).host ?? this;
    if (!markedTermsByPassage.has(passage)) markedTermsByPassage.set(passage, new Map());
    const markedTerms = markedTermsByPassage.get(passage);
    for (const term of textNodes.flatMap(wrapTerms)) {
      if (markedTerms.get(term.entry.name)?.isConnected) continue;
      markedTerms.set(term.entry.name, term);
      term.classList.add("marked");
      if (this.hasAttribute("focusable")) Object.assign(term, { tabIndex: 0, ariaDescription: term.entry.definition });
    }
  }
}

// Wraps each term of `textNode` in a span, and returns the spans in reading order.
function wrapTerms(textNode) {
  const terms = [...textNode.data.matchAll(TERM_PATTERN)].reverse().map((match) => {
    const word = textNode.splitText(match.index);
    word.splitText(match[0].length);
    const term = createElement("span", { className: "term", entry: getEntry(match) });
    word.replaceWith(term);
    term.append(word);
    return term;
  });
  return terms.reverse();
}

function installGlossaryTooltip() {
  const tooltip = createElement("div", { popover: "manual", role: "tooltip" });
  tooltip.style.cssText = `inset: auto; margin: 0; width: max-content; max-width: min(24em, 88vw); padding: 0.5em 0.8em;
    border: 0; border-radius: 5px; background: #262626; color: white; pointer-events: none;
    font: var(--text, 15px)/1.35 Helvetica, Arial, sans-serif;`;
  document.body.append(tooltip);
  const hideTooltip = () => tooltip.togglePopover(false);
  const update = (event) => {
    const term = event.composedPath()[0];
    if (!term.entry) return hideTooltip();
    // A tap on a term in a label must not open the on-screen keyboard.
    if (event.type === "click" && term.closest("label")?.control.type === "text") event.preventDefault();
    tooltip.replaceChildren(createElement("b", {}, `${term.entry.name}: `), term.entry.definition);
    tooltip.style.fontSize = `max(var(--text, 15px), 0.8 * ${getComputedStyle(term).fontSize})`;
    tooltip.togglePopover(true);
    const { left, top, bottom } = term.getBoundingClientRect();
    tooltip.style.left = `${Math.max(4, Math.min(left, innerWidth - tooltip.offsetWidth - 20))}px`;
    tooltip.style.top = `${bottom + tooltip.offsetHeight + 6 < innerHeight ? bottom + 6 : top - tooltip.offsetHeight - 6}px`;
  };
  // Unlike pointerover and focusin, these events cross a shadow boundary for a move within one shadow root.
  for (const name of ["pointermove", "click"]) addEventListener(name, update, true);
  addEventListener("keyup", (event) => (event.key === "Tab" ? update(event) : hideTooltip()), true);
  addEventListener("scroll", hideTooltip, true);
}

if (!customElements.get("lmp-terms")) {
  customElements.define("lmp-terms", GlossaryText);
  installGlossaryTooltip();
}
