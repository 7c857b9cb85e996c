// Saves a chart as a picture for a paper or a slide, or its numbers as a table.
// It is joined with live_chart.js into one module, and uses that file's helpers.

// In pixels. At the width of a page's text, the chart's letters then come out at about 8 points.
const SAVED = { width: 720, widthOfTwoPanels: 900, height: 420, edge: 16 };
const PNG_SCALE = 3; // Over 300 dots to the inch at that width, and more than a projector has.
const PRINT_FONT = { color: "#222", family: "Arial, Helvetica, sans-serif", size: 13 };

// Returns the width in pixels of the longest line of some of plotly's texts.
function widthOf(texts) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `${PRINT_FONT.size}px ${PRINT_FONT.family}`;
  return Math.max(0, ...texts.flatMap(linesOf).map((line) => pen.measureText(line).width));
}

// The page may explain a chart's colours beside it. A picture needs a legend for those.
function completeLegend(traces, layout) {
  const headings = (layout.annotations ?? []).map(({ text }) => text).join("\n");
  const names = new Set();
  for (const trace of traces) {
    const isInHeading = headings.includes(`</span> ${trace.name}`);
    const hasKey = trace.name && trace.type !== "heatmap" && !trace.meta?.decorative;
    trace.showlegend ??= Boolean(hasKey && !isInHeading && !names.has(trace.name));
    if (trace.showlegend) names.add(trace.name);
  }
  layout.showlegend = names.size > 0;
  if (!layout.showlegend) return;
  layout.legend = { xref: "container", x: 0.99, xanchor: "right", y: 1, yanchor: "top" };
  layout.width += widthOf([...names]) + 60;
  // A legend that is taller than the plot would scroll, which a picture cannot.
  const tall = [...names].reduce((sum, name) => sum + LINE_HEIGHT * linesOf(name).length + 4, 20);
  layout.height = Math.max(layout.height, tall + layout.margin.t + layout.margin.b + SAVED.edge);
}

// Makes the picture larger by what the axes' whole names take, so that the plot keeps its size.
function makeRoomForNames(layout) {
  const leftNames = widthOf(layout.yaxis?.ticktext ?? []);
  for (const axis of axesOf(layout, "y").filter(({ ticktext }) => ticktext)) {
    const rowHeight = LINE_HEIGHT * Math.max(...axis.ticktext.map((name) => linesOf(name).length));
    const [bottom, top] = axis.domain ?? [0, 1];
    const tall = ((rowHeight + 8) * axis.ticktext.length) / (top - bottom);
    layout.height = Math.max(layout.height, tall + layout.margin.t + layout.margin.b);
    const extra = Math.max(0, widthOf(axis.ticktext) - 120); // Short names fit as it is.
    if (axis.anchor === "x2" && layout.xaxis2.domain?.[0] > 0) {
      // These names stand in the gap between two panels, so that gap must grow.
      const [before, after] = [layout.width, layout.width + extra];
      const [left, right] = [layout.xaxis.domain, layout.xaxis2.domain];
      left[1] *= before / after;
      right[0] = (right[0] * before + extra) / after;
      layout.annotations[1].x = right[0];
    }
    layout.width += extra;
  }
  for (const axis of axesOf(layout, "x").filter(({ when_saved }) => when_saved)) {
    const longest = widthOf(axis.ticktext) + 20;
    const thickest = LINE_HEIGHT * Math.max(...axis.ticktext.map((name) => linesOf(name).length));
    const isUpright = longest * axis.ticktext.length > 1.5 * SAVED.width;
    const [across, down] = isUpright ? [thickest + 8, longest] : [longest, thickest];
    layout.width = Math.max(layout.width, across * axis.ticktext.length + leftNames + 100);
    layout.height += down;
    axis.tickangle = isUpright ? -90 : 0;
  }
}

// Puts the caption above the chart and its title.
function addCaption(layout) {
  const text = [layout.meta.caption, layout.title?.text].filter(Boolean).join("<br>");
  if (!text) return;
  const above = layout.meta.caption ? LINE_HEIGHT * linesOf(layout.meta.caption).length + 8 : 0;
  layout.margin.t += above;
  layout.height += above;
  layout.width = Math.max(layout.width, widthOf([text]) * 1.2 + 2 * SAVED.edge); // It may be bold.
  // Anchored by its first line's foot, a title stays in place however many lines it has.
  const corner = { x: 0, y: 1 - (SAVED.edge + 12) / layout.height, xanchor: "left", yanchor: "bottom" };
  layout.title = { font: { size: 14 }, ...layout.title, ...corner, pad: { l: SAVED.edge }, text };
}

// Returns the whole chart in dark on white, whatever the theme, the window and the zoom.
function forPrint(figure) {
  const { data: traces, layout } = JSON.parse(figure);
  for (const part of [...traces, ...axesOf(layout)]) Object.assign(part, part.when_saved);
  makeRoomOnTop(layout);
  for (const side of ["l", "r", "t", "b"]) layout.margin[side] += SAVED.edge;
  layout.margin.l += SAVED.edge; // The axis title would otherwise grow the margin to its very edge.
  Object.assign(layout, {
    width: layout.xaxis2?.domain?.[0] > 0 ? SAVED.widthOfTwoPanels : SAVED.width,
    // A chart with a row for each name is as tall as those need.
    height: Math.max(layout.height, layout.yaxis?.ticktext ? 0 : SAVED.height) + 2 * SAVED.edge,
    font: PRINT_FONT,
    paper_bgcolor: "#fff",
    plot_bgcolor: "#fff",
  });
  makeRoomForNames(layout);
  completeLegend(traces, layout);
  addCaption(layout);
  return { data: traces, layout };
}

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

async function makeFile(format, data) {
  if (format === "csv") {
    const packed = new Blob([bytesOf(data.table)]).stream();
    const table = await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).blob();
    // Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
    return new Blob(["\ufeff", table], { type: "text/csv" });
  }
  const figure = forPrint(data.figure);
  const [width, height] = [figure.layout.width, figure.layout.height].map(Math.ceil);
  const options = { format, width, height, scale: format === "png" ? PNG_SCALE : 1 };
  const image = await window.Plotly.toImage(figure, { ...options, imageDataOnly: true });
  if (format === "png") return new Blob([bytesOf(image)], { type: "image/png" });
  // The mark in safe_text.SOFT_BREAK is unseen in a browser, but other programs may draw a box.
  return new Blob([image.replaceAll("\u200b", "")], { type: "image/svg+xml" });
}

function download(file, name) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // Safari reads it only after asking.
}

// A tick calls this anew, and leaves the menu open and the focus where it is.
function offerSaving(menu, data) {
  const failure = menu.querySelector("[role=alert]");
  const close = () => {
    menu.open = false;
    menu.querySelector("summary").focus({ preventScroll: true });
  };
  menu.hidden = false;
  menu.onkeydown = (event) => void (event.key === "Escape" && close());
  menu.ontoggle = () => {
    menu.whileOpen?.abort();
    failure.hidden = true;
    if (!menu.open) return;
    menu.whileOpen = new AbortController();
    const leave = (event) => void (menu.open &&= menu.contains(event.target));
    for (const type of ["pointerdown", "keyup"]) {
      document.addEventListener(type, leave, { capture: true, signal: menu.whileOpen.signal });
    }
  };
  menu.onclick = async ({ target, detail: nClicks }) => {
    const format = target.closest("button")?.dataset.format;
    if (!format || nClicks > 1) return;
    try {
      // The menu stays open, for another format, and so that a double click misses the chart.
      download(await makeFile(format, data), `${data.fileName}.${format}`);
    } catch (error) {
      console.error(error);
      failure.hidden = false;
    }
  };
}
