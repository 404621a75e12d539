// The chart of a patient's values over time, made from the table inside its figure.
/* global cellsOf, colour, escaped */
/* exported historyChart */

/**
 * @param {HTMLTableRowElement[]} lines
 * @param {HTMLTableElement} table
 * @returns {Chart}
 */
function historyChart(lines, table) {
  const [timeName, unit] = cellsOf(table.rows[0]);
  const points = lines.map((line) => {
    const [time, ...figures] = cellsOf(line);
    const [value, expected, low, high] = figures.map((text) => (text ? Number(text) : NaN));
    return { time, value, expected, low, high, suspect: "suspect" in line.dataset };
  });
  /** @type {(some: typeof points, figure: "value" | "expected" | "low" | "high") => object} */
  const trace = (some, figure) => ({
    type: "scatter",
    mode: "lines",
    x: some.map((point) => point.time),
    y: some.map((point) => point[figure]),
  });
  const banded = points.filter((point) => !Number.isNaN(point.expected));
  const others = points.filter((point) => !point.suspect);
  const suspect = points.filter((point) => point.suspect);
  const figures = [...points.map(({ value }) => value), ...banded.map(({ low }) => low)];
  // On a linear axis a slipped decimal would flatten the rest.
  const isLog = Math.min(...figures) > 0 && Math.max(...figures) > 8 * Math.min(...figures);
  const isDated = Number.isNaN(Number(points[0].time));
  const edge = { line: { width: 0 }, showlegend: false };
  return {
    height: 220,
    data: [
      { ...trace(banded, "low"), ...edge },
      {
        ...trace(banded, "high"),
        ...edge,
        name: "95% band",
        showlegend: true,
        fill: "tonexty",
        fillcolor: colour("band"),
      },
      {
        ...trace(others, "value"),
        showlegend: false,
        mode: "lines+markers",
        line: { color: colour("normal"), width: 1.5 },
      },
      // The band of a lone point has no width, so the suspect's own is also drawn as a whisker.
      {
        ...trace(suspect, "expected"),
        mode: "markers",
        showlegend: false,
        marker: { symbol: "line-ew", size: 8, line: { width: 1.5, color: colour("faint") } },
        error_y: {
          array: suspect.map((point) => point.high - point.expected),
          arrayminus: suspect.map((point) => point.expected - point.low),
          color: colour("faint"),
          thickness: 1,
        },
      },
      {
        ...trace(suspect, "value"),
        name: "suspect",
        mode: "markers+text",
        text: suspect.map((point) => String(point.value)),
        textposition: "top center",
        textfont: { color: colour("extreme") },
        cliponaxis: false,
        marker: { color: colour("extreme"), size: 11, symbol: "diamond" },
      },
    ],
    layout: {
      showlegend: true,
      legend: { orientation: "h", x: 0, y: 1.08, yanchor: "bottom", traceorder: "normal" },
      margin: { l: 56, r: 20, t: 36, b: 40 },
      xaxis: {
        type: isDated ? "date" : "linear",
        title: { text: isDated ? "" : escaped(timeName), font: { size: 12 } },
        showgrid: false,
        zeroline: false,
      },
      yaxis: {
        type: isLog ? "log" : "linear",
        title: { text: escaped(unit) + (isLog ? " (log scale)" : ""), font: { size: 12 } },
        minorloglabels: "complete",
        nticks: 6,
        gridcolor: colour("rule"),
        zeroline: false,
      },
    },
  };
}
