// Redraws one plotly chart in place. Streamlit's own is remounted at each tick, and flickers.
const loadPlotly = (src) =>
  (window.rulescopePlotly ??= new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => delete window.rulescopePlotly; // The next drawing tries again.
    document.head.append(script);
  }));

// Puts each panel, with its heading, below the last, and the legend below them all.
function stack(traces, layout, width) {
  const panels = ["", "2"].filter((own) => layout[`xaxis${own}`]);
  if (panels.length > 1) {
    const [tall, gap] = [Math.min(240, layout.height - 80), 90];
    const whole = panels.length * (tall + gap) - gap;
    layout.height = whole + layout.margin.t + layout.margin.b;
    panels.forEach((own, place) => {
      const [x, y] = [layout[`xaxis${own}`], layout[`yaxis${own}`]];
      const top = 1 - (place * (tall + gap)) / whole;
      x.domain = [y.ticktext ? Math.min(0.6, 160 / width) : 0, 1]; // Room for names.
      y.domain = [Math.max(0, top - tall / whole), top];
      Object.assign(layout.annotations[place], { x: 0, y: top });
      for (const { colorbar } of traces.filter((trace) => trace.yaxis === `y${own}`)) {
        Object.assign(colorbar ?? {}, { y: top, yanchor: "top", len: tall / whole });
      }
    });
  }
  if (layout.showlegend) {
    const room = 20 * traces.filter((trace) => trace.showlegend !== false).length + 20;
    layout.legend = { x: 0, y: 0, yref: "container", yanchor: "bottom" };
    layout.height += room;
  }
  layout.dragmode = false; // A finger on the chart scrolls the page.
}

export default function ({ parentElement, data, setTriggerValue }) {
  if (!data.figure) return void loadPlotly(data.script);
  const chart = parentElement.querySelector(".live-chart");
  let width;
  const draw = async () => {
    if (!chart.clientWidth || chart.clientWidth === width) return;
    width = chart.clientWidth;
    const { data: traces, layout } = JSON.parse(data.figure);
    if (width < layout.meta.narrow) stack(traces, layout, width);
    if (layout.meta.around) { // It grows with the window, but not into a tower.
      const room = Math.min(window.innerHeight - layout.meta.around, width);
      layout.height = Math.max(layout.height, room);
    }
    chart.style.height = `${layout.height}px`;
    const Plotly = await loadPlotly(data.script);
    const { color, fontFamily } = getComputedStyle(chart);
    Object.assign(layout, { width, font: { color, family: fontFamily, size: 13 } });
    // By default a double click also fits the axes to the data, so that it hits another point.
    Plotly.react(chart, traces, layout, { displayModeBar: false, doubleClick: "reset" });
    chart.removeAllListeners("plotly_click");
    if (data.clickable) {
      chart.querySelectorAll(".nsewdrag").forEach((area) => (area.style.cursor = "pointer"));
      chart.on("plotly_click", ({ points: [{ customdata }] }) => {
        if (customdata !== undefined) setTriggerValue("clicked", customdata);
      });
    }
  };
  draw();
  chart.resizes?.disconnect();
  chart.resizes = new ResizeObserver(draw);
  chart.resizes.observe(chart);
}
