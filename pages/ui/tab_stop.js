// Makes a group of elements one stop for the Tab key, within which other keys move the focus.
// It is joined into the module of each component that uses it.

const isTabStop = (element) => element.getAttribute("tabindex") === "0";

function makeTabStop(group, stop) {
  for (const element of group) element.tabIndex = element === stop ? 0 : -1;
}

// `destination(element, key)` returns the element to move to, or undefined for any other key.
function moveByKeys(group, destination) {
  for (const element of group) {
    element.onfocus = () => makeTabStop(group, element);
    element.onkeydown = (event) => {
      // With a modifier the keys are the browser's, as Alt and Left is Back.
      if (event.target !== element || event.altKey || event.ctrlKey || event.metaKey) return;
      const next = destination(element, event.key);
      if (!next) return;
      event.preventDefault();
      next.focus();
    };
  }
}
