// What every page does in the browser, without the server. It is run once in a tab.

// A second click would land on whichever button has taken the first one's place.
function ignoreSecondClick(event) {
  const button = event.target.closest(".stButton button, .stFormSubmitButton button");
  if (button && event.detail > 1 && !button.closest(".st-key-step")) {
    event.stopImmediatePropagation();
    event.preventDefault();
  }
}

// A browser opens its file dialog only during a click, so the welcome's button cannot ask the server.
function bringFile(event) {
  if (event.target.closest(".st-key-bring-file button")) {
    event.stopPropagation();
    document.querySelector('[class*="st-key-upload_"] input[type="file"]')?.click();
  }
}

// Streamlit puts a popover at the end of the document, and leaves the focus on its button.
function focusOpenedPopover() {
  const isOnItsButton = document.activeElement.matches('[data-testid="stPopoverButton"]');
  const popover = document.querySelector('[data-testid="stPopoverBody"]:not([data-was-focused])');
  if (isOnItsButton && popover) {
    Object.assign(popover, { tabIndex: -1 }).dataset.wasFocused = true;
    requestAnimationFrame(() => popover.focus({ preventScroll: true })); // By then it is in place.
  }
}

document.addEventListener("click", ignoreSecondClick, true);
document.addEventListener("click", bringFile, true);
new MutationObserver(focusOpenedPopover).observe(document.body, { childList: true, subtree: true });
