// Renders a question from JSON, grades it and stores the answer.
// Requires answer_storage.js, grading.js, formulas.js and landmarks.js.
//
// The view of each kind of question is built from (question, saveAnswer, readAnswer), and has `elements`,
// `isAnswered(answer)`, `summarizeAnswer(answer)` and `update(answer, { reveal, blank })`.
// A question's `because`, `working` and hints are HTML from the lesson. Everything stored is text.
const SYNC_DEBOUNCE_MS = 250;
const EMPTY_ANSWER = { at: 0, attempts: [], text: "", opened: false };
const RIGHT_CHOICE_PREFIX = "You had it:";

const escapeHtml = (text) => createElement("p", {}, text).innerHTML;

function setFeedback(element, grade, headlineHtml = "", bodyHtml = "") {
  const symbol = { right: "✓ ", wrong: "✗ " }[grade] ?? "";
  const html = headlineHtml && `<p>${symbol}${headlineHtml}</p>${bodyHtml}`;
  if (element.sourceHtml === html) return; // a screen reader announces every replacement
  Object.assign(element, { className: `feedback ${grade}`, innerHTML: html, sourceHtml: html });
  typesetFormulas(element);
}

function createPredictionView({ options, right, because }, saveAnswer) {
  const buttons = options.map((option) => createElement("button", { onclick: () => saveAnswer({ attempts: [option] }) }, option));
  const prompt = createElement("p", { className: "remark screen-only" }, "Choose one to go on. A wrong guess costs nothing.");
  const feedback = createElement("div", { role: "status" });
  const isAnswered = ({ attempts }) => attempts.length > 0;
  // A choice that is no longer an option keeps its stored summary: it is never mapped to another option.
  const summarizeAnswer = ({ attempts: [choice], summary = "" }) => {
    if (!options.includes(choice)) return summary;
    return choice === right ? `${RIGHT_CHOICE_PREFIX} “${right}”.` : `You chose “${choice}”. The answer: “${right}”.`;
  };
  return {
    elements: [prompt, createElement("div", { className: "row" }, ...buttons), feedback],
    isAnswered,
    summarizeAnswer,
    update(answer, { reveal, blank }) {
      const [choice] = answer.attempts;
      const isClosed = reveal || isAnswered(answer);
      prompt.hidden = isClosed || blank;
      buttons.forEach((button, i) => {
        button.disabled = isClosed || blank;
        button.className = isClosed && options[i] === right ? "right" : options[i] === choice ? "wrong" : "";
      });
      if (isAnswered(answer)) {
        const summary = summarizeAnswer(answer);
        const note = options.includes(choice) ? "" : '<p class="remark">The options have been reworded since you chose.</p>';
        setFeedback(feedback, summary.startsWith(RIGHT_CHOICE_PREFIX) ? "right" : "wrong", escapeHtml(summary), note + because);
      } else setFeedback(feedback, "", reveal ? escapeHtml(`The answer: “${right}”.`) : "", because);
    },
  };
}

// Calls `onOpen` when the student opens the solution, but not when `reveal` does.
function createSolutionView({ working, code, shown }, onOpen) {
  const body = [createElement("div", { innerHTML: working }), createElement("pre", {}, code)];
  if (shown) body.push(createElement("p", {}, `The answer is ${shown}.`));
  const details = createElement("details", {}, createElement("summary", {}, "Worked solution"), ...body);
  const lockedNotice = createElement("p", { className: "remark screen-only" }, "The worked solution opens once you have tried.");
  let isRevealed = false;
  typesetFormulas(details);
  details.ontoggle = () => details.open && !isRevealed && onOpen();
  return {
    elements: [lockedNotice, details],
    update(isAttempted, { reveal, blank }) {
      details.hidden = !(isAttempted || reveal);
      lockedNotice.hidden = blank || !details.hidden;
      if (details.hidden || reveal !== isRevealed) details.open = reveal;
      isRevealed = reveal;
    },
  };
}

function createExerciseView(question, saveAnswer, readAnswer) {
  const input = createElement("input", { type: "text", autocomplete: "off", maxLength: 40 });
  const checkButton = createElement("button", { className: "primary screen-only" }, "Check");
  const feedback = createElement("div", { role: "status" });
  const gradingRule = createElement("p", { className: "remark" }, describeGradingRule(question));
  const attemptHistory = createElement("p", { className: "remark" });
  const solution = createSolutionView(question, () => saveAnswer({ opened: true }));
  input.oninput = () => saveAnswer({ text: input.value });
  input.onkeyup = (event) => event.key === "Enter" && checkButton.click();
  checkButton.onclick = () => {
    const { attempts } = readAnswer();
    const { grade, message } = gradeAnswer(question, input.value);
    if (grade === "invalid") setFeedback(feedback, grade, message);
    else if (attempts.at(-1) !== input.value) saveAnswer({ attempts: [...attempts, input.value] });
  };
  const isAnswered = ({ attempts }) => attempts.length > 0;
  const summarizeAnswer = ({ attempts, opened }) => {
    const graded = attempts.map((text) => `${text} (${gradeAnswer(question, text).grade === "right" ? "right" : "wrong"})`).join(", then ");
    return graded && `You answered ${graded}.${opened ? " You opened the solution." : ""}`;
  };
  const row = createElement("div", { className: "row" }, createElement("label", {}, "Your answer", input), checkButton);
  return {
    elements: [row, gradingRule, feedback, attemptHistory, ...solution.elements],
    isAnswered,
    summarizeAnswer,
    update(answer, mode) {
      if (input.value !== answer.text) input.value = answer.text;
      input.disabled = checkButton.disabled = mode.reveal || mode.blank;
      const isChecked = answer.attempts.at(-1) === answer.text;
      const { grade, message } = isChecked ? gradeAnswer(question, answer.text) : { grade: "" };
      setFeedback(feedback, grade, message);
      attemptHistory.textContent = answer.attempts.some((text) => text !== answer.text) ? summarizeAnswer(answer) : "";
      solution.update(isAnswered(answer), mode);
    },
  };
}

function createTaskView(question, saveAnswer, readAnswer) {
  const textarea = createElement("textarea", { rows: 4, maxLength: 20000 });
  const printCopy = createElement("p", { className: "print-only" }); // a printed textarea clips a long answer
  const firstAttempt = createElement("p", { className: "remark" });
  // The text at the first opening of the solution is stored as the only attempt.
  const solution = createSolutionView(question, () => readAnswer().opened || saveAnswer({ opened: true, attempts: [textarea.value] }));
  textarea.oninput = () => saveAnswer({ text: textarea.value });
  const isAnswered = ({ text }) => text.trim() !== "";
  const describeFirstAttempt = ({ attempts: [attempt], text }) =>
    attempt === undefined || attempt === text ? "" : `Before you opened the solution: ${attempt}`;
  return {
    elements: [createElement("label", {}, "Your answer, in words", textarea), printCopy, firstAttempt, ...solution.elements],
    isAnswered,
    summarizeAnswer: (answer) => [answer.text && `You wrote: ${answer.text}`, describeFirstAttempt(answer)].filter(Boolean).join("\n"),
    update(answer, mode) {
      if (textarea.value !== answer.text) textarea.value = answer.text;
      textarea.disabled = mode.blank;
      printCopy.textContent = answer.text;
      firstAttempt.textContent = describeFirstAttempt(answer);
      solution.update(answer.opened || isAnswered(answer), mode);
    },
  };
}

const VIEW_FACTORIES = { prediction: createPredictionView, exercise: createExerciseView, task: createTaskView };

export function render({ model, el }) {
  const question = JSON.parse(model.question);
  const { lesson, key, prompt, saved, in_notebook: inNotebook, later_anchors: laterAnchors = [] } = question;
  const readAnswer = () => ({ ...EMPTY_ANSWER, ...readLessonRecord(lesson).answers[key] });
  const saveAnswer = (changes) => {
    const answer = { ...readAnswer(), at: Date.now(), prompt, ...changes };
    updateLessonRecord(lesson, (record) => (record.answers[key] = { ...answer, summary: view.summarizeAnswer(answer) }));
  };
  const view = VIEW_FACTORIES[question.kind](question, saveAnswer, readAnswer);
  const riskNotice = createElement("p", { className: "notice warning screen-only" });
  const container = el.appendChild(createElement("div", { className: "question" }, ...view.elements, riskNotice));
  container.dataset.lmSuppressShortcuts = true; // JupyterLab would treat typing as keyboard shortcuts
  getLandmarks(lesson).set(key, container);
  // A notebook that was saved on another computer may hold a newer answer.
  if (saved?.at > Math.max(readAnswer().at, readLessonRecord(lesson).cleared)) saveAnswer(saved);
  // Add a missing prompt, and grade the attempts by the current rule. The answer keeps its time.
  if (readAnswer().at) saveAnswer(readAnswer());

  let syncTimer = null;
  const syncModel = (answer) => {
    model.answered = view.isAnswered(answer);
    model.opened = answer.opened && !model.blank;
    // Only a notebook's kernel receives the answer. A server learns only that there is one.
    if (inNotebook) model.answer = JSON.stringify({ format: STORAGE_FORMAT, ...answer });
  };
  const update = () => {
    const answer = readAnswer();
    view.update(model.blank ? EMPTY_ANSWER : answer, { reveal: model.reveal, blank: model.blank });
    // The toolbar's warning may be out of the viewport, so it is repeated below the newest answer.
    const isNewest = !model.blank && answer.at > readDownloadTime() && answer.at === getLastModified(readLessonRecord(lesson));
    const risk = isNewest ? describeStorageRisk(inNotebook) : "";
    riskNotice.textContent = risk && `${risk} Download your work, at the top of the lesson.`;
    clearTimeout(syncTimer);
    syncTimer = setTimeout(() => syncModel(answer), view.isAnswered(answer) === model.answered ? SYNC_DEBOUNCE_MS : 0);
  };
  const updateSkipped = () => (model.skipped = laterAnchors.some((anchor) => `#${anchor}` === getUrlLandmark()));
  const controller = new AbortController();
  subscribeToAnswers(update, controller.signal);
  addEventListener("hashchange", updateSkipped, { signal: controller.signal });
  update();
  setTimeout(updateSkipped);
  model.on("reveal", update);
  model.on("blank", update);
  model.on("remove", () => {
    controller.abort();
    clearTimeout(syncTimer);
  });
}
