// Plotly lets labels collide. These stand in a column beside the plot, each with a line to its dot.

const [LABEL_HEIGHT, LABEL_GAP, LABEL_SIZE] = [15, 12, 10];

function labelRoom(trace) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `${LABEL_SIZE}px ${getComputedStyle(document.body).fontFamily}`;
  return LABEL_GAP + 6 + Math.max(...trace.labels.map((label) => ruler.measureText(label).width));
}

// As near to these rising heights as they can be without touching, between 0 and the limit.
function spread(heights, limit) {
  const places = [];
  for (const height of heights) places.push(Math.max(height, (places.at(-1) ?? -Infinity) + LABEL_HEIGHT));
  for (let i = places.length - 1; i >= 0; i--) {
    places[i] = Math.min(places[i], (places[i + 1] ?? limit + LABEL_HEIGHT) - LABEL_HEIGHT);
  }
  return places;
}

// Each place in turn goes to the dot that it sees highest up. All the others then lie below that line, so none crosses it.
function assign(dots, edge, places) {
  const left = [...dots];
  return places.map((place) => {
    const slope = (dot) => (dot.y - place) / (edge - dot.x);
    left.sort((a, b) => slope(a) - slope(b) || b.x - a.x);
    return { dot: left.shift(), place };
  });
}

async function placeLabels(chart, trace) {
  const { xaxis, yaxis } = chart._fullLayout;
  const [width, height] = [xaxis._length, yaxis._length];
  const { color } = trace.marker;
  const dots = trace.labels.map((text, i) => ({
    text, x: xaxis.d2p(trace.x[i]), y: yaxis.d2p(trace.y[i]), color: Array.isArray(color) ? color[i] : color,
  }));
  const edge = width + LABEL_GAP;
  const pairs = assign(dots, edge, spread(dots.map((dot) => dot.y).sort((a, b) => a - b), height));
  const paper = { xref: "paper", yref: "paper" };
  const [across, up] = [(x) => x / width, (y) => 1 - y / height];
  await Plotly.relayout(chart, {
    annotations: pairs.map(({ dot, place }) => ({
      ...paper, text: dot.text, x: across(edge), y: up(place), xanchor: "left", yanchor: "middle",
      showarrow: false, borderpad: 0, font: { size: LABEL_SIZE },
    })),
    shapes: pairs.map(({ dot, place }) => ({
      ...paper, type: "line", x0: across(dot.x), y0: up(dot.y), x1: across(edge), y1: up(place),
      line: { width: 0.9, color: dot.color },
    })),
  });
}
