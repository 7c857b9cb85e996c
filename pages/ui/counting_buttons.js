// Buttons of which every click counts. The clicks so far are state, which a later message repeats.
export default function ({ parentElement, data, setStateValue }) {
  const row = parentElement.querySelector(".counting-buttons");
  row.log ??= { series: Math.random(), clicks: [] };
  data.forEach(({ title, help, disabled }, place) => {
    const button = row.children[place] ?? row.appendChild(document.createElement("button"));
    Object.assign(button, { className: "plain-button", textContent: title, title: help, disabled });
    button.onclick = () => {
      row.log = { ...row.log, clicks: [...row.log.clicks, title] };
      setStateValue("log", row.log);
    };
  });
}
