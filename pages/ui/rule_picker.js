// A list in which a click, Enter or Space picks a line. It keeps its place while the page redraws.
export default function ({ parentElement, data, setTriggerValue }) {
  const list = parentElement.querySelector(".rule-picker");
  const lines = () => list.querySelectorAll("[data-pick]");
  const mark = (pick) => lines().forEach((own) => (own.ariaPressed = own.dataset.pick === pick));
  if (list.shown !== data.html) {
    list.innerHTML = list.shown = data.html;
    lines().forEach((own) => Object.assign(own, { role: "button", tabIndex: 0 }));
  }
  mark(data.picked);
  const { top, bottom } = list.getBoundingClientRect();
  const picked = list.querySelector('[aria-pressed="true"]')?.getBoundingClientRect();
  if (picked && list.picked !== data.picked && (picked.bottom < top || picked.top > bottom)) {
    list.scrollTop += picked.top - top - 40;
  }
  list.picked = data.picked;
  list.onclick = ({ target }) => {
    const pick = target.closest("[data-pick]")?.dataset.pick;
    if (!pick) return;
    mark(pick);
    setTriggerValue("picked", pick);
    // On a phone, what opens is below the list.
    const opened = document.querySelector(".st-key-opened");
    if (opened?.getBoundingClientRect().left < list.getBoundingClientRect().right) {
      opened.scrollIntoView({ behavior: "smooth" });
    }
  };
  list.onkeydown = (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    event.target.click();
  };
}
