// A picture's squares and symbols are one stop for the Tab key, and the arrow keys move among them.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function centre(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

// Left and right go in reading order, and so reach everything. Up and down keep to a column.
function neighbour(cells, cell, [right, down]) {
  if (right) return cells[cells.indexOf(cell) + right];
  const [x, y] = centre(cell);
  const distance = (other) => Math.hypot(centre(other)[0] - x, centre(other)[1] - y);
  const ahead = cells.filter((other) => (centre(other)[1] - y) * down > cell.offsetHeight / 2);
  return ahead.sort((one, other) => distance(one) - distance(other))[0];
}

// Calls `redraw`, and leaves the stop, and the focus if it was there, at the same place.
function asOneTabStop(board, redraw) {
  const cellsOf = () => [...board.querySelectorAll("[data-control]")];
  const place = Math.max(0, cellsOf().findIndex(isTabStop));
  const hadFocus = cellsOf()[place]?.matches(":focus");
  redraw();

  const cells = cellsOf();
  const enabled = cells.filter((cell) => !cell.disabled);
  const stop = cells.slice(place).find((cell) => !cell.disabled) ?? enabled.at(-1);
  makeTabStop(cells, stop);
  moveByKeys(cells, (cell, key) => {
    const arrow = ARROWS[key];
    if (!arrow) return undefined;
    if (arrow[1] && cell.matches("select")) return undefined; // There, up and down pick a symbol.
    return neighbour(enabled, cell, arrow) ?? cell; // At an edge it stays, and nothing scrolls.
  });
  if (hadFocus) stop?.focus({ preventScroll: true });
}
