// Typesets TeX. MathJax is large, so Bokeh's copy of it is fetched at the first formula.
// The static site and a notebook have no server to fetch it from, and define `window.lmpMathJax` themselves.
const OPERATOR_PATTERN = /^(?:[=+]|\\(?:approx|propto|sim|times|to))$/;

function loadMathJax() {
  window.lmpMathJax ??= new Promise((resolve, reject) => {
    const bokehScript = document.querySelector('script[src*="/bokeh.min.js"], script[src*="/bokeh.js"]');
    const src = bokehScript.src.replace(/bokeh(\.min)?\.js/, "bokeh-mathjax$1.js");
    document.head.append(createElement("script", { src, onload: () => resolve(getMathJaxModule()), onerror: reject }));
  });
  return window.lmpMathJax;
}

// Splits `tex` before each token that matches `operatorPattern`, follows a space, and is outside all brackets.
function splitFormula(tex, operatorPattern) {
  if (tex.includes("\\tag")) return [tex]; // a numbered equation takes the whole width
  const parts = [""];
  let depth = 0;
  for (const [token] of tex.matchAll(/\\[a-zA-Z]+|\\.|./gs)) {
    if (/^(?:[{([]|\\(?:left|begin))$/.test(token)) depth += 1;
    if (/^(?:[})\]]|\\(?:right|end))$/.test(token)) depth -= 1;
    if (depth === 0 && operatorPattern.test(token) && /\S(?:\s|\\;)+$/.test(parts.at(-1))) parts.push("");
    parts[parts.length - 1] += token;
  }
  return parts;
}

// Returns an element for each equation of a displayed formula. A narrow page wraps between them, and then at operators.
function typesetEquations(tex, tex2svg) {
  const typesetTerm = (term) => tex2svg(`{} ${term.replace(/^\\qquad/, "")}`, { display: true });
  return splitFormula(tex, /^\\qquad$/).map((equation) =>
    createElement("span", { className: "equation" }, ...splitFormula(equation, OPERATOR_PATTERN).map(typesetTerm)),
  );
}

// Replaces the TeX in each `.math` element of `container` by SVG images.
async function typesetFormulas(container) {
  for (const formula of container.querySelectorAll(".math:not([role])")) {
    const tex = formula.textContent;
    const { tex2svg } = await loadMathJax();
    formula.setAttribute("role", "math");
    formula.setAttribute("aria-label", tex);
    formula.replaceChildren(...(formula.matches("div") ? typesetEquations(tex, tex2svg) : [tex2svg(tex, { display: false })]));
  }
}
