// Tells what a click on a chart picks. It is joined with live_chart.js into one module.
//
// Plotly's own click reports what was last hovered, which may be 50 ms old, and is lost if a tick
// redraws the chart while the button is down. So we look when it goes down, and tell when it is up.

const DOUBLE_CLICK_MS = 500; // The default of Windows and macOS.
const CLICK_SLACK = 8; // In pixels. Plotly takes a longer move for a drag.

const isNear = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) < CLICK_SLACK;

// Returns the customdata of the point under the pointer, or else the meta.pick of its trace.
function pickUnder(chart, event) {
  let points = [];
  const note = (hover) => (points = hover.points);
  window.Plotly.Fx.unhover(chart); // After this, the next hover is answered at once.
  chart.on("plotly_hover", note);
  window.Plotly.Fx.hover(chart, event, event.target.dataset.subplot);
  chart.removeListener("plotly_hover", note);
  const picks = points.map((point) => point.customdata ?? point.data.meta?.pick);
  return picks.find((pick) => pick != null);
}

// In a chart whose rows are picked whole, a row's name stands for the middle of the row.
function pressedOnPlot(chart, { target, clientX, clientY }) {
  if (target.matches(".nsewdrag")) return { target, clientX, clientY };
  if (chart.layout?.hovermode !== "y") return undefined;
  const plot = chart.querySelector(".nsewdrag");
  const { left, right, top, bottom } = plot.getBoundingClientRect();
  const isOnName = clientX < left && top < clientY && clientY < bottom;
  return isOnName ? { target: plot, clientX: (left + right) / 2, clientY } : undefined;
}

// Notes the axes' ranges, just before a chart is drawn. Plotly then changes them to follow a zoom.
function noteRanges(chart, layout) {
  chart.givenRanges = axesOf(layout).map((axis) => [axis, axis.range && String(axis.range)]);
}

const isZoomed = (chart) =>
  chart.givenRanges.some(([axis, given]) => !axis.autorange && String(axis.range) !== given);

function listenForClicks(chart, report) {
  chart.onpointerdown = (down) => {
    const pressed = down.button === 0 && pressedOnPlot(chart, down);
    if (!pressed) return;
    const before = chart.lastPress;
    chart.lastPress = down;
    if (before && down.timeStamp - before.timeStamp < DOUBLE_CLICK_MS && isNear(before, down)) {
      return clearTimeout(chart.waitingClick); // A double click counts once at most.
    }
    const pick = pickUnder(chart, pressed);
    if (pick === undefined) return;
    const press = new AbortController();
    const release = (up) => {
      press.abort();
      if (up.type === "pointercancel" || !isNear(down, up)) return;
      // On a zoomed chart a double click only zooms out, so wait and see whether this is one.
      if (isZoomed(chart)) chart.waitingClick = setTimeout(report, DOUBLE_CLICK_MS, pick);
      else report(pick);
    };
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, release, { signal: press.signal });
    }
  };
}
