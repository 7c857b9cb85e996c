// A list in which a click, Enter or Space picks a line. It keeps its place while the page redraws.
// To the Tab key it is one stop, and the arrow keys move inside it. Picking a line hands the focus
// to the panel that shows it, and Escape hands it back.
const PANEL = ".st-key-opened";
const LINES = "[data-pick], summary";
const LINES_IN_A_PAGE = 10;

export default function ({ parentElement, data, setTriggerValue }) {
  const list = parentElement.querySelector(".rule-picker");
  const focused = list.contains(document.activeElement) && document.activeElement;
  const isNewText = list.shown !== data.html;
  const isNewPick = list.picked !== data.picked;
  if (isNewText) fill(list, data.html);
  if (isNewText || isNewPick) mark(list, data.picked);
  if (isNewPick) scrollToPicked(list);
  if (isNewText && focused) focusAgain(list, focused.dataset.pick);
  list.picked = data.picked;

  list.onclick = ({ target }) => {
    const pick = target.closest("[data-pick]")?.dataset.pick;
    if (!pick) return;
    mark(list, pick);
    setTriggerValue("picked", pick);
    focusPanel(list);
  };
  list.onkeydown = (event) => {
    if (!["Enter", " "].includes(event.key) || !event.target.dataset.pick) return;
    event.preventDefault();
    event.target.click();
  };
  if (data.opens) whenPanelIsDrawn(() => focusPanel(list));
  // This runs again with each drawing, and a listener that is added twice counts once.
  document.addEventListener("keydown", leavePanel);
}

const linesOf = (list) => [...list.querySelectorAll(LINES)];
const tabStop = (list) => linesOf(list).find(isTabStop);

function fill(list, html) {
  list.innerHTML = html;
  list.shown = html;
  const lines = linesOf(list);
  moveByKeys(lines, (line, key) => lineAfterKey(lines, line, key));
}

function mark(list, pick) {
  for (const line of list.querySelectorAll("[data-pick]")) {
    line.role = "button";
    line.ariaPressed = line.dataset.pick === pick;
  }
  makeTabStop(linesOf(list), list.querySelector('[aria-pressed="true"]') ?? linesOf(list)[0]);
}

// A live list is drawn anew at each tick, and the focus stays with its line if that is still there.
function focusAgain(list, pick) {
  const line = linesOf(list).find(({ dataset }) => pick && dataset.pick === pick) ?? tabStop(list);
  makeTabStop(linesOf(list), line);
  line?.focus({ preventScroll: true });
}

function scrollToPicked(list) {
  const { top, bottom } = list.getBoundingClientRect();
  const picked = list.querySelector('[aria-pressed="true"]')?.getBoundingClientRect();
  if (picked && (picked.bottom < top || picked.top > bottom)) list.scrollTop += picked.top - top - 40;
}

function lineAfterKey(lines, line, key) {
  const place = lines.indexOf(line);
  const wanted = {
    ArrowUp: place - 1,
    ArrowDown: place + 1,
    PageUp: place - LINES_IN_A_PAGE,
    PageDown: place + LINES_IN_A_PAGE,
    Home: 0,
    End: lines.length - 1,
  }[key];
  if (wanted === undefined) return undefined;
  return lines[Math.max(0, Math.min(wanted, lines.length - 1))];
}

function focusPanel(list) {
  const panel = document.querySelector(PANEL);
  if (!panel) return;
  Object.assign(panel, { tabIndex: -1, role: "region", ariaLabel: "The picked rule or label" });
  panel.focus({ preventScroll: true });
  const isBelowList = panel.getBoundingClientRect().left < list.getBoundingClientRect().right;
  if (isBelowList) panel.scrollIntoView({ behavior: "smooth" }); // As on a phone.
}

// A page arrives piece by piece, and the list comes before the panel.
function whenPanelIsDrawn(act) {
  const isDrawn = () => document.querySelector(`${PANEL} button`);
  if (isDrawn()) return act();
  new MutationObserver((_, observer) => {
    if (!isDrawn()) return;
    observer.disconnect();
    act();
  }).observe(document.body, { childList: true, subtree: true });
}

function leavePanel({ key, target }) {
  // A button that goes when it is pressed, such as Switch off, leaves the focus on the body.
  const isInPanel = target.closest(PANEL) || target === document.body;
  const closesMenu = target.ariaExpanded === "true" || document.querySelector('[role="dialog"]');
  const list = document.querySelector(".rule-picker");
  if (key === "Escape" && list && isInPanel && !closesMenu) tabStop(list)?.focus();
}
