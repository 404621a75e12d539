// Draws a figure's chart once it comes near the screen, and again when its width or colours change.
/* global chartMakers, colour, fontFamily, fontSize */
/* exported watchFigures */

// A chart takes a tenth of a second. Beyond so many, the print has the tables of their figures.
const mostPrintedCharts = 150;

/** @param {HTMLElement} figure */
const lookOf = (figure) => `${figure.clientWidth} ${colour("ink")}`;

/** @param {Element} element */
const isFolded = (element) => element.closest("details:not([open])") !== null;

/** @param {HTMLElement} figure */
function draw(figure) {
  if (isFolded(figure) || figure.clientWidth === 0 || figure.dataset.look === lookOf(figure))
    return;
  figure.dataset.look = lookOf(figure);
  const table = figure.getElementsByTagName("table")[0];
  const width = figure.clientWidth;
  const maker = chartMakers[figure.dataset.chart ?? ""];
  const { height, data, layout } = maker(Array.from(table.tBodies[0].rows), width, table);
  let canvas = figure.querySelector(".chart");
  if (!canvas) {
    canvas = document.createElement("div");
    canvas.className = "chart";
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", "A chart of the figures that follow");
    figure.prepend(canvas);
  }
  const font = { family: fontFamily, size: fontSize, color: colour("ink") };
  const clear = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
  Plotly.newPlot(
    canvas,
    data,
    { width, height, font, showlegend: false, ...clear, ...layout },
    { staticPlot: true, displayModeBar: false, showSendToCloud: false, displaylogo: false },
  );
}

/** @type {Set<HTMLElement>} */
const nearScreen = new Set();
/** @type {HTMLElement[]} */
let waiting = [];
let turn = 0;

// One chart a turn, so that the page answers in between.
function drawNext() {
  const figure = waiting.shift();
  document.body.toggleAttribute("data-drawn", !figure);
  if (!figure) return;
  turn = setTimeout(drawNext);
  draw(figure);
}

function drawNearScreen() {
  // Plotly comes after this script.
  if (document.readyState === "loading") return;
  clearTimeout(turn);
  document.body.removeAttribute("data-drawn");
  waiting = [...nearScreen];
  turn = setTimeout(drawNext);
}

const nearness = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) nearScreen.add(/** @type {HTMLElement} */ (target));
      else nearScreen.delete(/** @type {HTMLElement} */ (target));
    }
    drawNearScreen();
  },
  { rootMargin: "400px 0px" },
);

// A table that is wider than its place says so, and can be scrolled by keyboard.
const overflow = new ResizeObserver((entries) => {
  const boxes = entries.map(({ target }) => /** @type {HTMLElement} */ (target.parentElement));
  const areWide = boxes.map((box) => box && box.scrollWidth > box.clientWidth + 1);
  boxes.forEach((box, i) => {
    box?.classList.toggle("wide", areWide[i]);
    if (areWide[i]) box.tabIndex = 0;
    else box?.removeAttribute("tabindex");
  });
});

/** @param {ParentNode} part of the page, which is new */
function watchFigures(part) {
  for (const figure of part.querySelectorAll("figure")) {
    figure.getElementsByTagName("details")[0].open = false;
    nearness.observe(figure);
  }
  for (const table of part.querySelectorAll(".scrolls > table")) overflow.observe(table);
}

function prepareToPrint() {
  document.documentElement.classList.add("paper");
  for (const details of document.querySelectorAll("details.prints")) {
    details.setAttribute("open", "");
  }
  const figures = Array.from(document.querySelectorAll("figure")).filter((one) => !isFolded(one));
  figures.slice(0, mostPrintedCharts).forEach(draw);
  for (const figure of figures.slice(mostPrintedCharts)) {
    figure.querySelector(".chart")?.remove();
    delete figure.dataset.look;
    figure.getElementsByTagName("details")[0].open = true;
  }
}

document.querySelector("[data-folded]")?.removeAttribute("open");
document.documentElement.classList.add("scripted");
watchFigures(document);
addEventListener("DOMContentLoaded", drawNearScreen);
addEventListener("resize", drawNearScreen);
addEventListener("toggle", drawNearScreen, true);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawNearScreen);
addEventListener("beforeprint", prepareToPrint);
addEventListener("afterprint", () => {
  document.documentElement.classList.remove("paper");
  drawNearScreen();
});
