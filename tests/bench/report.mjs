// The size of a page with 50 planted errors and with 5,000, and how soon its list can be used.
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { Viewer, launch, manyFindings } from "../browser/support.mjs";

const runs = 7;
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

// In milliseconds: from the start of loading until the list is there, and then for one search.
function measure() {
  const search = document.querySelector("#findings input");
  const start = performance.now();
  search.value = "P4900";
  search.dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  const [{ domContentLoadedEventEnd: loaded }] = performance.getEntriesByType("navigation");
  return [performance.getEntriesByName("usable")[0].startTime, loaded, performance.now() - start];
}

const viewer = new Viewer();
const files = { 50: manyFindings(viewer, 100), 5000: manyFindings(viewer, 1) };
console.log("| browser | errors | MB | list usable, ms | charts ready, ms | a search, ms |");
for (const kind of ["chrome", "firefox"]) {
  const browser = await launch(kind, viewer.folder);
  const times = { 50: [], 5000: [] };
  for (let run = 0; run < runs; ++run) {
    for (const [findings, file] of Object.entries(files)) {
      const page = await browser.newPage();
      await page.goto(pathToFileURL(file).href);
      times[findings].push(await page.evaluate(measure));
      await page.close();
    }
  }
  await browser.close();
  for (const [findings, file] of Object.entries(files)) {
    const medians = [0, 1, 2].map((i) => Math.round(median(times[findings].map((run) => run[i]))));
    const size = (statSync(file).size / 1e6).toFixed(1);
    console.log(`| ${[kind, findings, size, ...medians].join(" | ")} |`);
  }
}
await viewer.stop();
