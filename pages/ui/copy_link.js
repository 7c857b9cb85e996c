// A button that copies a link, and then shows it with a note.
export default function ({ parentElement, data }) {
  const [button, shown] = parentElement.querySelector(".copy-link").children;
  const [field, note] = shown.children;
  const link = new URL(data.address, location.href).href;
  button.textContent = data.title;
  if (field.value !== link) shown.hidden = true; // What was copied is out of date.
  field.value = link;
  button.onclick = () => {
    shown.hidden = false;
    field.select();
    // navigator.clipboard does not exist on plain http, which is how a class is often served.
    const isCopied = document.execCommand("copy");
    note.textContent = `${isCopied ? "Copied." : "Copy it from here."} ${data.note}`;
    shown.scrollIntoView({ block: "nearest" });
  };
}
