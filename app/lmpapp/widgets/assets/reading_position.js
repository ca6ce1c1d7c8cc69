// Stores and restores the scroll position in each lesson. Requires answer_storage.js and landmarks.js.
//
// A position is { at, landmark, offset }: the landmark's top is `offset` pixels below the top of the viewport.
// Without a landmark, it is the top of the page.
const POSITIONS_KEY = "lmp-positions-1";
const LANDMARK_OFFSET_PX = 64; // below the sticky menu
const QUESTION_OFFSET_PX = 240; // leaves the prompt visible
const SAVE_DEBOUNCE_MS = 200;
const INPUT_EVENTS = ["wheel", "keydown", "pointerdown", "focusin"];

// Returns the stored position in `lesson`, else that of its last answer, else the top with `at` equal to 0.
function readPosition(lesson) {
  const [[landmark, { at }] = [null, { at: 0 }]] = Object.entries(readLessonRecord(lesson).answers).sort(([, a], [, b]) => b.at - a.at);
  return readItem(POSITIONS_KEY)?.[lesson] ?? { at, landmark, offset: QUESTION_OFFSET_PX };
}

function writePosition(lesson, position) {
  writeItem(POSITIONS_KEY, { ...readItem(POSITIONS_KEY), [lesson]: { ...position, at: Date.now() } });
}

// Returns the most recently read of `lessons`, or undefined if none was read.
function findLastReadLesson(lessons) {
  const times = lessons.map((lesson) => readPosition(lesson).at);
  return lessons.find((_, index) => times[index] > 0 && times[index] === Math.max(...times));
}

function measurePosition(lesson) {
  if (scrollY === 0) return {};
  const positions = [...getLandmarks(lesson)]
    .filter(([, element]) => element.checkVisibility())
    .map(([landmark, element]) => ({ landmark, offset: element.getBoundingClientRect().top }));
  return positions.sort((a, b) => Math.abs(a.offset) - Math.abs(b.offset))[0] ?? {};
}

// Scrolls to `position`, and then stores each new position in `lesson` while `element` is visible, until `signal`
// aborts. Cells and plots render one by one, so the scroll is repeated at each layout until the first user input.
function trackPosition(element, lesson, position, signal) {
  let target = position;
  let saveTimer = null;
  const scrollToTarget = () => {
    const landmark = getLandmarks(lesson).get(target?.landmark);
    if (landmark?.checkVisibility()) scrollBy(0, landmark.getBoundingClientRect().top - target.offset);
  };
  const savePosition = () => element.checkVisibility() && writePosition(lesson, target?.landmark ? target : measurePosition(lesson));
  const followAnchor = () => {
    target = { landmark: getUrlLandmark(), offset: LANDMARK_OFFSET_PX };
    scrollToTarget();
  };
  const observer = new ResizeObserver(() => {
    if (element.checkVisibility()) scrollToTarget();
    else target ??= readPosition(lesson); // another page of the app is open
  });
  const addListener = (name, listener) => addEventListener(name, listener, { signal, capture: true, passive: true });

  history.scrollRestoration = "manual";
  document.documentElement.style.scrollPaddingTop = `${LANDMARK_OFFSET_PX}px`; // for the keyboard's focus
  scrollTo(0, 0);
  writePosition(lesson, position);
  observer.observe(document.querySelector("main"));
  for (const name of INPUT_EVENTS) addListener(name, () => element.checkVisibility() && (target = null));
  addListener("scroll", () => {
    clearTimeout(saveTimer);
    saveTimer = setTimeout(savePosition, SAVE_DEBOUNCE_MS);
  });
  addListener("pagehide", savePosition);
  addListener("hashchange", followAnchor);
  // A link to the current URL causes no hashchange.
  addListener("click", (event) => event.composedPath().some(({ href }) => href === location.href) && followAnchor());
  signal.addEventListener("abort", () => {
    observer.disconnect();
    clearTimeout(saveTimer);
  });
}

// Returns the position at which to open `lesson`. A link or the menu opens it at its anchor or its top, unless it
// is the last lesson read. A reload, Back and Forward (`isHistoryNavigation`) restore the stored position.
function chooseInitialPosition(lesson, lastReadLesson, isHistoryNavigation) {
  if (isHistoryNavigation) return readPosition(lesson);
  if (getUrlLandmark()) return { landmark: getUrlLandmark(), offset: LANDMARK_OFFSET_PX };
  return lesson === lastReadLesson ? readPosition(lesson) : {};
}
