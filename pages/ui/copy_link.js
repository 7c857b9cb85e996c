// A button that copies a link, and then shows it with a note.
export default function ({ parentElement, data }) {
  const [button, shown] = parentElement.querySelector(".copy-link").children;
  const [field, note] = shown.children;
  const link = new URL(data.address, location.href).href;
  const copy = () => {
    shown.hidden = false;
    field.select();
    // navigator.clipboard does not exist on plain http, which is how a class is often served.
    const isCopied = document.execCommand("copy");
    note.textContent = `${isCopied ? "Copied." : "Copy it from here."} ${data.note}`;
    shown.scrollIntoView({ block: "nearest" });
  };
  button.textContent = data.title;
  button.onclick = copy;
  if (field.value !== link) {
    field.value = link;
    // If nothing was touched since the click, this is a setting that was being typed just then.
    if (document.activeElement === field) copy();
    else shown.hidden = true;
  }
}
