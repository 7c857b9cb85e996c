// Shows a lesson's picture. It is patched in place, so that shapes glide and the focus stays.
// A film plays here, and costs the server nothing.
const FILM_MS = 6000;
const LONGEST_FRAME_MS = 900;
const players = new WeakMap();
const lastShown = new WeakMap();

// Makes an element's children like those of `wanted`, keeping each node that is of the same kind.
// A slot is left as it is, since the film's frames fill it.
function patch(parent, wanted) {
  const fresh = [...wanted.childNodes];
  fresh.forEach((node, place) => {
    const old = parent.childNodes[place];
    if (!old) return parent.append(node);
    if (old.nodeName !== node.nodeName) return old.replaceWith(node);
    if (node.nodeType === Node.TEXT_NODE) return (old.data = node.data);
    for (const name of old.getAttributeNames()) {
      if (!node.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of node.attributes) old.setAttribute(name, value);
    const { value } = node;
    if (!node.dataset.slot) patch(old, node);
    if (old.nodeName === "SELECT") old.value = value;
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

function fill(element, html) {
  const wanted = element.cloneNode();
  wanted.innerHTML = html;
  patch(element, wanted);
}

export default function ({ parentElement, data, setTriggerValue }) {
  const board = parentElement.querySelector(".board");
  const last = data.frames.length - 1;
  // Streamlit may draw the same picture again, which must not rewind its film.
  const picture = JSON.stringify(data);
  const before = lastShown.get(board);
  const openingFrame = data.opensAtStart ? 0 : last;
  let frame = before?.picture === picture ? before.frame : openingFrame;

  const stop = () => {
    clearInterval(players.get(board));
    board.classList.remove("playing");
  };
  const show = (place) => {
    frame = place;
    lastShown.set(board, { picture, frame });
    board.classList.toggle("undecided", data.opensAtStart && frame < last);
    for (const slot of board.querySelectorAll("[data-slot]")) {
      fill(slot, data.frames[place][slot.dataset.slot]);
    }
    board.querySelector(".player input").value = place;
  };
  const play = () => {
    show(frame < last ? frame + 1 : 0);
    board.classList.add("playing");
    const next = () => (frame < last ? show(frame + 1) : stop());
    players.set(board, setInterval(next, Math.min(FILM_MS / last, LONGEST_FRAME_MS)));
  };
  const send = ({ dataset: { control, place }, value }) =>
    setTriggerValue("edit", { control, place: place ? Number(place) : null, value: Number(value) });

  stop();
  board.classList.remove("undecided");
  asOneTabStop(board, () => fill(board, data.html));
  if (last >= 0) show(frame);
  board.onclick = ({ target }) => {
    const button = target.closest("button");
    if (!button) return;
    if (button.dataset.control) send(button);
    else if (board.classList.contains("playing")) stop();
    else play();
  };
  board.oninput = ({ target }) => {
    if (target.dataset.control) return send(target);
    stop();
    show(Number(target.value));
  };
  return stop;
}
