// Redraws one plotly chart in place. Streamlit's own is remounted at each tick, and flickers.

const loadPlotly = (src) =>
  (window.rulescopePlotly ??= new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => delete window.rulescopePlotly; // The next drawing tries again.
    document.head.append(script);
  }));

const LINE_HEIGHT = 17; // In pixels, of a chart's text.

const linesOf = (text) => String(text).split("<br>");

// Returns a layout's axes, or only those of the side "x" or "y".
const axesOf = (layout, side = "[xy]") =>
  Object.keys(layout)
    .filter((key) => key.match(`^${side}axis\\d*$`))
    .map((key) => layout[key]);

// A heading with a long name in it wraps. Even without one, the Save button needs a line.
function makeRoomOnTop(layout) {
  const headings = (layout.annotations ?? []).filter(({ y, yref }) => y === 1 && yref === "paper");
  const nLines = Math.max(1, ...headings.map(({ text }) => linesOf(text).length));
  layout.margin.t = Math.max(layout.margin.t, 9 + LINE_HEIGHT * nLines);
}

// Puts each panel, with its heading, below the last, and the legend below them all.
function stack(traces, layout, width) {
  const panels = ["", "2"].filter((suffix) => layout[`xaxis${suffix}`]);
  if (panels.length > 1) {
    const tall = Math.min(240, layout.height - 80); // Of one panel, in pixels.
    const gap = 90; // Room for an axis's title and the next panel's heading.
    const whole = panels.length * (tall + gap) - gap;
    layout.height = whole + layout.margin.t + layout.margin.b;
    panels.forEach((suffix, place) => {
      const [x, y] = [layout[`xaxis${suffix}`], layout[`yaxis${suffix}`]];
      const top = 1 - (place * (tall + gap)) / whole;
      x.domain = [y.ticktext ? Math.min(0.6, 160 / width) : 0, 1]; // Room for names.
      y.domain = [Math.max(0, top - tall / whole), top];
      Object.assign(layout.annotations[place], { x: 0, y: top });
      for (const { colorbar } of traces.filter((trace) => trace.yaxis === `y${suffix}`)) {
        Object.assign(colorbar ?? {}, { y: top, yanchor: "top", len: tall / whole });
      }
    });
  }
  if (layout.showlegend) {
    const listed = traces.filter((trace) => trace.showlegend !== false);
    const room = 20 * listed.flatMap(({ name }) => linesOf(name)).length + 20;
    layout.legend = { x: 0, y: 0, yref: "container", yanchor: "bottom" };
    layout.height += room;
  }
  layout.dragmode = false; // A finger on the chart scrolls the page.
}

export default function ({ parentElement, data, setStateValue }) {
  if (!data.figure) return void loadPlotly(data.script);
  const chart = parentElement.querySelector(".live-chart");
  const report = (pick) => setStateValue("click", { pick, session: data.session, at: Date.now() });
  let width;
  const draw = async () => {
    if (!chart.clientWidth || chart.clientWidth === width) return;
    width = chart.clientWidth;
    const { data: traces, layout } = JSON.parse(data.figure);
    makeRoomOnTop(layout);
    if (width < layout.meta.narrow) stack(traces, layout, width);
    if (layout.meta.around) { // It grows with the window, but not into a tower.
      const room = Math.min(window.innerHeight - layout.meta.around, width);
      layout.height = Math.max(layout.height, room);
    }
    chart.style.height = `${layout.height}px`;
    const Plotly = await loadPlotly(data.script);
    const style = getComputedStyle(chart);
    Object.assign(layout, { width, font: { color: style.color, family: style.fontFamily, size: 13 } });
    layout.hoverlabel = { namelength: -1, ...layout.hoverlabel }; // Or it cuts names at 15 letters.
    if (layout.hovermode === "x unified") { // Its box would take the chart's clear background.
      layout.hoverlabel.bgcolor = style.getPropertyValue("--st-background-color");
    }
    noteRanges(chart, layout);
    // By default a double click also fits the axes to the data, so that it hits another point.
    Plotly.react(chart, traces, layout, { displayModeBar: false, doubleClick: "reset" });
    chart.classList.toggle("clickable", data.clickable);
    if (data.clickable) listenForClicks(chart, report);
    else chart.onpointerdown = null;
    offerSaving(parentElement.querySelector(".chart-save"), data);
  };
  draw();
  chart.resizes?.disconnect();
  chart.resizes = new ResizeObserver(draw);
  chart.resizes.observe(chart);
}
