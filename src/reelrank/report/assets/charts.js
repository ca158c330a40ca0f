// Draws the figure that follows each .chart element, in one common look.

const AXIS = {
  automargin: true,
  fixedrange: true, // so that a finger on a chart scrolls the page
  gridcolor: "#eceef2",
  zerolinecolor: "#c9ced6",
  ticklabelstandoff: 4,
  title: { standoff: 8, font: { size: 12, color: "#566070" } },
};
const LOOK = {
  font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#1f2937" },
  margin: { l: 10, r: 12, t: 10, b: 10 },
  legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
  hovermode: "closest",
  dragmode: false,
  bargap: 0.25,
  xaxis: { ...AXIS, tickangle: 0, nticks: 7 },
  yaxis: AXIS,
};

// Plotly's minor ticks on a log axis read as bare digits.
function tidyLogAxes({ data, layout }) {
  for (const side of ["x", "y"]) {
    const axis = layout[`${side}axis`];
    if (axis.type !== "log") continue;
    const values = data.flatMap((trace) => trace[side]);
    const steps = Math.max(...values) / Math.min(...values) > 300 ? [1] : [1, 2, 5];
    const form = axis.hoverformat.endsWith("%") ? { style: "percent" } : { notation: "compact" };
    axis.tickvals = Array.from({ length: 17 }, (_, i) => steps.map((step) => step * 10 ** (i - 7))).flat();
    axis.ticktext = axis.tickvals.map((value) => value.toLocaleString("en", { ...form, maximumSignificantDigits: 3 }));
  }
}

async function drawChart(chart) {
  const figure = JSON.parse(chart.nextElementSibling.textContent);
  const labelled = figure.data.find((trace) => trace.labels);
  tidyLogAxes(figure);
  const layout = { ...figure.layout, width: chart.clientWidth, template: { layout: LOOK } };
  if (labelled) layout.margin = { r: labelRoom(labelled) };
  await Plotly.newPlot(chart, figure.data, layout, { displayModeBar: false });
  const finish = async () => {
    if (labelled) await placeLabels(chart, labelled);
    chart.dataset.drawnAt = chart.layout.width;
  };
  await finish();
  new ResizeObserver(async () => {
    if (!chart.clientWidth || chart.clientWidth === chart.layout.width) return;
    await Plotly.relayout(chart, { width: chart.clientWidth });
    await finish();
  }).observe(chart);
}

// Those near the window come first, and the others whenever the page is idle.
async function drawCharts() {
  const waiting = new Set(document.querySelectorAll(".chart:not(.js-plotly-plot)"));
  const draw = (chart) => waiting.delete(chart) && drawChart(chart);
  const watcher = new IntersectionObserver(
    (changes) => changes.forEach(({ isIntersecting, target }) => isIntersecting && draw(target)),
    { rootMargin: "600px" },
  );
  waiting.forEach((chart) => watcher.observe(chart));
  for (const chart of waiting) {
    await new Promise((resume) => (window.requestIdleCallback ?? setTimeout)(resume));
    await draw(chart);
  }
}
