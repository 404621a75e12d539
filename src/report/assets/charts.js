// Makes each figure's chart from the table inside it, so that the two cannot differ.
/* global historyChart */
/* exported chartMakers */
"use strict";

/**
 * @typedef {{height: number, data: object[], layout: Record<string, unknown>}} Chart
 * @typedef {{band: string, name: string, value: string, expected: string, reading: string,
 *   deviation: number, warning: number, extreme: number, withheld: boolean}} Bar
 */

const rootStyle = getComputedStyle(document.documentElement);
const fontFamily = getComputedStyle(document.body).fontFamily;
const fontSize = 12;
const barHeight = 34;
const ruler = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);

/** @param {string} name of a colour in the style sheet */
const colour = (name) => rootStyle.getPropertyValue(`--${name}`).trim();

/** @param {string} text which plotly would otherwise read as markup */
const escaped = (text) => text.replace(/[&<>]/g, (letter) => `&#${letter.charCodeAt(0)};`);

/** @param {string} text a figure as the page writes it; NaN for a dash */
const numberOf = (text) => Number(text.replace(/,/g, ""));

/** @param {HTMLTableRowElement} line */
const cellsOf = (line) => Array.from(line.cells, (cell) => cell.textContent ?? "");

/** @param {number[]} values */
const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

/**
 * @param {string} text
 * @param {boolean} [bold]
 */
function widthOf(text, bold) {
  ruler.font = `${bold ? "bold " : ""}${fontSize}px ${fontFamily}`;
  return ruler.measureText(text).width;
}

/**
 * Breaks text into lines, between words where it can, so that no letter of a label is lost.
 * @param {string} text
 * @param {number} width
 * @param {boolean} [bold]
 */
function wrapped(text, width, bold) {
  const lines = [""];
  for (const word of text.match(/[^\s_]*[\s_]?/g) ?? []) {
    for (const piece of widthOf(word, bold) > width ? word : [word]) {
      if (widthOf(lines[lines.length - 1] + piece.trimEnd(), bold) > width) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines.map((line) => line.trimEnd());
}

/**
 * @param {HTMLTableRowElement} line
 * @returns {Bar}
 */
function readBar(line) {
  const [name, value, expected, reading, ...figures] = cellsOf(line);
  const [deviation, warning, extreme] = figures.map(numberOf);
  const band = line.className;
  const withheld = band !== "none" && Number.isNaN(deviation);
  return { band, name, value, expected, reading, deviation, warning, extreme, withheld };
}

/**
 * A withheld bar has no figures. It borrows the usual marks, and ends in the middle of its band.
 * @param {Bar[]} bars
 */
function sketchWithheld(bars) {
  const extreme = median(bars.map((bar) => bar.extreme).filter((cutoff) => cutoff > 0)) ?? 1;
  for (const bar of bars.filter((bar) => bar.withheld)) {
    const share = { normal: 0.25, warning: 0.75 }[bar.band] ?? 1.5;
    Object.assign(bar, { deviation: share * extreme, warning: extreme / 2, extreme });
  }
}

/**
 * Where the axis ends: a wild bar is cut short, but never before a mark that decides a band.
 * @param {Bar[]} bars
 */
function axisEnd(bars) {
  const extremes = bars.map((bar) => bar.extreme).filter((cutoff) => cutoff > 0);
  const longest = Math.max(0, ...bars.map((bar) => bar.deviation), ...extremes);
  const deciding = bars.map((bar) => (bar.band === "normal" ? bar.warning : bar.extreme));
  const roomy = Math.max(4 * (median(extremes) ?? 0), 1.3 * Math.max(0, ...deciding));
  return Math.min(longest, roomy || longest) || 1;
}

/**
 * @param {Bar} bar
 * @param {number} width
 * @returns {{text: string, lines: number, width: number}}
 */
function barLabel(bar, width) {
  const compared = bar.withheld ? "expected value withheld" : `expected ${bar.expected}`;
  // A value can equal the mean of its neighbours and still be far from each of them.
  const varies = bar.value === bar.expected && bar.band !== "normal" ? " (similar rows vary)" : "";
  const detail = bar.band === "none" ? bar.value : `${bar.value}, ${compared}${varies}`;
  const names = wrapped(bar.name, width, true);
  const details = wrapped(detail, width);
  return {
    text: [...names.map((line) => `<b>${escaped(line)}</b>`), ...details.map(escaped)].join("<br>"),
    lines: names.length + details.length,
    width: Math.max(...names.map((line) => widthOf(line, true)), ...details.map((d) => widthOf(d))),
  };
}

/**
 * @param {HTMLTableRowElement[]} lines
 * @param {number} width
 * @returns {Chart}
 */
function barsChart(lines, width) {
  const bars = lines.map(readBar);
  sketchWithheld(bars);
  const labels = bars.map((bar) => barLabel(bar, Math.min(230, 0.42 * width)));
  // The axis counts pixels, so that a label of several lines gets its room.
  let height = 0;
  const middles = labels.map((label) => {
    const room = barHeight + 15.6 * (label.lines - 2);
    height += room;
    return height - room / 2;
  });
  const drawn = bars.filter((bar) => bar.band !== "none");
  const y = middles.filter((_, i) => bars[i].band !== "none");
  const end = axisEnd(drawn);
  const left = Math.max(0.25 * width, ...labels.map((label) => label.width + 12));
  const right = 64;
  const edge = end * (1 + 7 / (width - left - right));

  const trace = {
    type: "bar",
    orientation: "h",
    x: drawn.map((bar) => Math.min(bar.deviation, end)),
    y,
    width: 14,
    marker: {
      color: drawn.map((bar) => (bar.withheld ? colour("paper") : colour(bar.band))),
      line: {
        color: drawn.map((bar) => colour(bar.band)),
        width: drawn.map((bar) => (bar.withheld ? 2 : 0)),
      },
    },
  };
  /** @type {(cutoff: "warning" | "extreme", thickness: number) => object} */
  const marks = (cutoff, thickness) => ({
    type: "scatter",
    mode: "markers",
    name: cutoff,
    x: drawn.map((bar) => (bar[cutoff] <= end ? bar[cutoff] : null)),
    y,
    cliponaxis: false,
    marker: { symbol: "line-ns", size: 15, line: { width: thickness, color: colour("ink") } },
  });
  const readings = {
    type: "scatter",
    mode: "text",
    x: bars.map(() => edge),
    y: middles,
    text: bars.map((bar) => {
      const word = bar.reading.replace(" ", "<br>");
      if (bar.deviation > end) return `<b>${word}</b><br>off scale`;
      return bar.band === "extreme" || bar.band === "warning" ? `<b>${word}</b>` : word;
    }),
    textposition: "middle right",
    textfont: { color: bars.map((bar) => colour(bar.band === "extreme" ? "extreme" : "faint")) },
    cliponaxis: false,
  };

  return {
    height: height + 4,
    data: [trace, marks("warning", 1), marks("extreme", 3), readings],
    layout: {
      margin: { l: left, r: right, t: 2, b: 2, pad: 0, autoexpand: false },
      xaxis: { range: [0, edge], showticklabels: false, showgrid: false, zeroline: false },
      yaxis: {
        range: [height, 0],
        tickvals: middles,
        ticktext: labels.map((label) => label.text),
        ticklabelstandoff: 6,
        ticklabeloverflow: "allow",
        gridcolor: colour("rule"),
        zeroline: false,
      },
    },
  };
}

/**
 * @param {HTMLTableRowElement[]} lines
 * @returns {Chart}
 */
function spreadChart(lines) {
  const starts = lines.map((line) => Number(line.dataset.from));
  const step = starts[1] - starts[0];
  /** @type {(cell: number, name: string, marker: object) => object} */
  const counts = (cell, name, marker) => ({
    type: "bar",
    name,
    x: starts.map((start) => start + step / 2),
    y: lines.map((line) => numberOf(cellsOf(line)[cell])),
    width: 0.9 * step,
    marker,
  });
  // Among many rows the flagged ones make bars too low to see, so a line shows where they begin.
  // Where that is beyond the last bar, words at the edge take the line's place.
  const mark = document.getElementById("threshold");
  const threshold = Number(mark?.dataset.score);
  const x = Math.min(threshold, starts[starts.length - 1] + step);
  const isBeyond = x < threshold;
  const border = {
    type: "line",
    yref: "paper",
    x0: x,
    x1: x,
    y0: 0,
    y1: 1,
    line: { color: colour("extreme"), width: 1, dash: "dot" },
  };
  const word = {
    x,
    y: 1,
    yanchor: "bottom",
    yref: "paper",
    text: isBeyond ? `flags begin at ${mark?.textContent} →` : "flags begin",
    xanchor: x > median(starts) ? "right" : "left",
    showarrow: false,
    font: { color: colour("extreme") },
  };
  return {
    height: 180,
    data: [
      counts(1, "not flagged", { color: colour("normal") }),
      counts(2, "flagged", { color: colour("extreme") }),
    ],
    layout: {
      barmode: "stack",
      ...(Number.isNaN(x) ? {} : { shapes: isBeyond ? [] : [border], annotations: [word] }),
      margin: { l: 44, r: 4, t: 20, b: 38 },
      xaxis: { title: { text: "score (the last bar holds all higher ones)", font: { size: 12 } } },
      yaxis: { title: { text: "rows", font: { size: 12 } }, gridcolor: colour("rule") },
    },
  };
}

/**
 * In order, leaving out each label that would cover an earlier one or its point.
 * @template {{x: number, y: number, row: string}} Point
 * @param {Point[]} points placed in pixels
 */
function withRoom(points) {
  /** @type {Point[]} */
  const kept = [];
  for (const point of points) {
    const covers = (/** @type {Point} */ other) =>
      Math.abs(other.x - point.x) < (widthOf(other.row) + widthOf(point.row)) / 2 + 8 &&
      Math.abs(other.y - point.y) < 2 * fontSize;
    if (!kept.some(covers)) kept.push(point);
  }
  return kept;
}

/**
 * @param {HTMLTableRowElement[]} lines
 * @param {number} width
 * @returns {Chart}
 */
function cooksChart(lines, width) {
  const cutoffs = [...new Set(document.getElementById("cooks")?.dataset.cutoffs?.split(" "))].map(
    Number,
  );
  const peaks = lines.map(cellsOf).map(([row, distance, flagged]) => ({
    row,
    distance: numberOf(distance),
    flagged: flagged === "yes",
  }));
  const distances = [...cutoffs, ...peaks.map((peak) => peak.distance).filter((d) => d > 0)];
  const range = [
    Math.log10(Math.min(...distances)) - 0.3,
    Math.log10(Math.max(...distances)) + 0.6,
  ];
  const rows = peaks.map((peak) => Number(peak.row));
  const span = 1.15 * (Math.max(...rows) - Math.min(...rows)) || 1;
  const named = withRoom(
    peaks
      .filter((peak) => peak.flagged)
      .sort((a, b) => b.distance - a.distance)
      .slice(0, 8)
      .map(({ row, distance }) => ({
        row,
        x: ((width - 84) * Number(row)) / span,
        y: (230 * Math.log10(distance)) / (range[1] - range[0]),
      })),
  ).map(({ row }) => row);
  /** @type {(flagged: boolean, name: string, marker: object) => object} */
  const points = (flagged, name, marker) => {
    const chosen = peaks.filter((peak) => peak.flagged === flagged && peak.distance > 0);
    return {
      type: "scatter",
      mode: "markers+text",
      name,
      x: chosen.map((peak) => Number(peak.row)),
      y: chosen.map((peak) => peak.distance),
      text: chosen.map((peak) => (named.includes(peak.row) ? peak.row : "")),
      textposition: "top center",
      cliponaxis: false,
      marker,
    };
  };

  return {
    height: 320,
    data: [
      points(false, "not flagged", { color: colour("normal"), size: 5 }),
      points(true, "flagged", { color: colour("extreme"), size: 9, symbol: "diamond" }),
    ],
    layout: {
      showlegend: true,
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
      margin: { l: 64, r: 20, t: 30, b: 40 },
      shapes: cutoffs.map((cutoff) => ({
        type: "line",
        xref: "paper",
        x0: 0,
        x1: 1,
        y0: cutoff,
        y1: cutoff,
        name: `cutoff ${Number(cutoff.toPrecision(3))}`,
        showlegend: true,
        line: { color: colour("ink"), width: 1.5, dash: "dash" },
      })),
      xaxis: { title: { text: "row" }, tickformat: ",d", showgrid: false, zeroline: false },
      // On a linear axis one wild row would flatten all the others.
      yaxis: {
        type: "log",
        range,
        title: { text: "Cook’s distance (log scale)" },
        exponentformat: "power",
        gridcolor: colour("rule"),
      },
    },
  };
}

/**
 * @type {Record<string,
 *   (lines: HTMLTableRowElement[], width: number, table: HTMLTableElement) => Chart>}
 */
const chartMakers = {
  bars: barsChart,
  spread: spreadChart,
  cooks: cooksChart,
  history: (lines, _, table) => historyChart(lines, table),
};
