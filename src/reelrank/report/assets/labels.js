// Plotly lets labels collide. This puts each at the nearest free spot, with a line back to its dot.

const LABEL_HEIGHT = 15;

function overlap(a, b) {
  const along = (middle, size) => Math.max(0, (a[size] + b[size]) / 2 - Math.abs(a[middle] - b[middle]));
  return along("x", "width") * along("y", "height");
}

function* spotsAround(dot, width) {
  for (let reach = 9; reach < 130; reach += 12) {
    for (const turn of [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 7, 15, 3, 11, 5, 13]) {
      const [cos, sin] = [Math.cos((turn * Math.PI) / 8), Math.sin((turn * Math.PI) / 8)];
      const x = dot.x + cos * (reach + width / 2);
      yield { x, y: dot.y + sin * (reach + LABEL_HEIGHT / 2), width, height: LABEL_HEIGHT };
    }
  }
}

async function placeLabels(chart, trace) {
  const { xaxis, yaxis, font } = chart._fullLayout;
  const [plotWidth, plotHeight] = [xaxis._length, yaxis._length];
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `${font.size}px ${font.family}`;
  const boxes = ({ x, y }) => x.map((_, i) => ({ x: xaxis.d2p(x[i]), y: yaxis.d2p(y[i]), width: 14, height: 14 }));
  const plot = { x: plotWidth / 2, y: plotHeight / 2, width: plotWidth, height: plotHeight };
  const isInside = (spot) =>
    Math.abs(spot.x - plot.x) <= (plot.width - spot.width) / 2 &&
    Math.abs(spot.y - plot.y) <= (plot.height - spot.height) / 2;
  const taken = chart.data.flatMap(boxes);
  const annotations = boxes(trace).map((dot, i) => {
    const cost = (spot) => taken.reduce((sum, box) => sum + overlap(spot, box), isInside(spot) ? 0 : 1e6);
    const spots = [...spotsAround(dot, ruler.measureText(trace.labels[i]).width + 6)];
    const best = spots.reduce((a, b) => (cost(b) < cost(a) ? b : a));
    taken.push(best);
    return {
      text: trace.labels[i],
      xref: "paper",
      yref: "paper",
      x: dot.x / plotWidth,
      y: 1 - dot.y / plotHeight,
      ax: best.x - dot.x,
      ay: best.y - dot.y,
      xanchor: "center",
      yanchor: "middle",
      arrowhead: 0,
      arrowwidth: 0.7,
      arrowcolor: "#6b7280",
      standoff: 5,
      borderpad: 0,
      bgcolor: "rgba(255, 255, 255, 0.8)",
    };
  });
  await Plotly.relayout(chart, { annotations });
}
