// Redraws one plotly chart in place. Streamlit's own is remounted at each tick, and flickers.
const loadPlotly = (src) =>
  (window.rulescopePlotly ??= new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  }));

export default function ({ parentElement, data, setTriggerValue }) {
  const chart = parentElement.querySelector(".live-chart");
  const { data: traces, layout } = JSON.parse(data.figure);
  chart.style.height = `${layout.height}px`;
  loadPlotly(data.script).then((Plotly) => {
    const { color, fontFamily } = getComputedStyle(chart);
    layout.font = { color, family: fontFamily, size: 13 };
    Plotly.react(chart, traces, layout, { displayModeBar: false, responsive: true });
    chart.removeAllListeners("plotly_click");
    if (data.clickable) {
      chart.querySelectorAll(".nsewdrag").forEach((area) => (area.style.cursor = "pointer"));
      chart.on("plotly_click", ({ points }) => setTriggerValue("clicked", points[0].customdata));
    }
  });
}
