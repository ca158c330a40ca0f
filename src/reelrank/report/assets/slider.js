// The λ control. Every stop was computed in SQL, so nothing is ranked here.

function showTop(stop) {
  const table = document.querySelector(".top table");
  const body = table.tBodies[0];
  body.replaceChildren();
  for (const cells of stop.rows) {
    const row = body.insertRow();
    cells.forEach((textContent, i) => {
      Object.assign(row.insertCell(), { textContent, className: table.rows[0].cells[i].className });
    });
  }
  document.querySelector(".top .finding").textContent = stop.topFinding;
}

function showPulls(stop) {
  const chart = document.querySelector(".pull .chart");
  const { x: places, y: plain } = chart.data[1];
  const x = places.flatMap((place) => [place, place, null]);
  const y = plain.flatMap((mean, i) => [mean, stop.damped[i], null]);
  document.querySelector(".pull .finding").textContent = stop.pullFinding;
  return Plotly.restyle(chart, { x: [x, places], y: [y, stop.damped] }, [0, 2]);
}

async function startSlider() {
  const stops = JSON.parse(document.getElementById("stops").textContent);
  const slider = document.getElementById("damping");
  if (!slider) return;
  await drawChart(document.querySelector(".pull .chart"));
  const show = () => {
    const stop = stops[slider.value];
    slider.setAttribute("aria-valuetext", stop.damping);
    document.getElementById("damping-value").textContent = stop.damping;
    document.getElementById("damping-command").textContent = `reelrank top --damping ${stop.damping}`;
    showTop(stop);
    return showPulls(stop);
  };
  slider.value = stops.findIndex((stop) => stop.isStart);
  slider.addEventListener("input", show);
  return show();
}
