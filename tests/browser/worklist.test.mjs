// What a data manager does with the list, in both browsers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Viewer, launch, manyFindings, visitsTable } from "./support.mjs";

const viewer = new Viewer();
after(() => viewer.stop());

// Patients 0 to 79 have a slipped decimal in their fourth potassium, and 100 to 107 a sodium of 999.
// Patient 150 has a visit with no values. Four ids would be formulas in a spreadsheet.
const formulas = ["=1+1", "+1+1", "-1+1", '@SUM(1,"<b>")'];
const setup = [
  visitsTable(300, 8),
  "UPDATE visits SET potassium = round(10 * potassium, 1) WHERE rowid % 8 = 4 AND rowid < 640;",
  "UPDATE visits SET sodium = 999 WHERE rowid % 8 = 2 AND rowid BETWEEN 800 AND 864;",
  "UPDATE visits SET weight = NULL, potassium = NULL, sodium = NULL WHERE rowid = 1201;",
  ...formulas.map((id, i) => `UPDATE visits SET patient = '${id}' WHERE patient = 'P000${i}';`),
  "UPDATE visits SET weight = 123.456 WHERE patient = 'P0200';",
  `SELECT odx_fit('m', 'visits', '{"id": "patient", "time": "date", "alpha": 0.001,
    "features": ["weight", "potassium", "sodium"]}');`,
];
const report = (options) =>
  `odx_report('m', 'visits', '${JSON.stringify({ date: "2024-09-01", ...options })}')`;
const cellsQuery = (options) => `
  SELECT json_group_array(json_object('row', row, 'id', id, 'feature', feature, 'value', value,
    'low', low, 'high', high, 'kind', kind, 'key', key))
  FROM odx_cells('m', 'visits', '${JSON.stringify(options)}');`;

const cohort = viewer.write(
  [...setup, cellsQuery({ id: "P0042", all: true }), cellsQuery({})],
  report({ context: "site" }),
);
const [ownCells, findings] = cohort.printed.slice(-2).map((line) => JSON.parse(line));
const onePatient = viewer.write(setup, report({ id: "P0042" })).file;

const linesOf = (page) =>
  page.$$eval("#findings .line", (lines) =>
    lines.map((line) =>
      Object.fromEntries([...line.cells].map((cell) => [cell.dataset.name, cell.textContent])),
    ),
  );
const importing = (file) => `.import --csv '${file}' reviewed`;

for (const kind of ["chrome", "firefox"]) {
  describe(kind, () => {
    let browser;
    let page;
    const faults = [];
    before(async () => {
      browser = await launch(kind, viewer.folder);
      page = await browser.newPage();
      page.on("pageerror", (error) => faults.push(error.message));
      page.on(
        "request",
        (request) => /^(file|blob|data):/.test(request.url()) || faults.push(request.url()),
      );
    });
    after(async () => {
      await browser?.close();
      assert.deepEqual(faults, []);
    });
    const open = (file) => page.goto(pathToFileURL(file).href);

    async function download() {
      const file = join(viewer.folder, "findings-2024-09-01.csv");
      rmSync(file, { force: true });
      await page.click("#findings .controls button");
      for (let tries = 0; tries < 600 && !(existsSync(file) && statSync(file).size > 0); ++tries) {
        await pause(50);
      }
      const input = `${importing(file)}\n.mode json\nSELECT * FROM reviewed;`;
      return { file, rows: JSON.parse(execFileSync("sqlite3", ["-bail"], { input })) };
    }

    test("a patient is found, and their history opened, by keyboard alone", async () => {
      await open(cohort.file);
      await page.focus("#findings input");
      await page.keyboard.type("p0042");
      const [line, ...others] = await linesOf(page);
      const series = ownCells.filter((cell) => cell.feature === "potassium");
      series.sort((a, b) => a.row - b.row);
      assert.deepEqual(
        [line.id, line.time, line.site, line.feature, line.value, line.kind, others],
        ["P0042", "2024-04-15", "north", "potassium", String(series[3].value), "decimal", []],
      );
      for (let tabs = 0; tabs < 20 && !(await page.$(".line button:focus")); ++tabs) {
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
      const chart = await page.waitForSelector(".panel .history .js-plotly-plot");
      const [low, high, rest, , suspect] = await chart.evaluate((plot) =>
        plot.data.map(({ x, y }) => ({ x, y })),
      );
      assert.deepEqual(suspect, { x: ["2024-04-15"], y: [series[3].value] });
      assert.deepEqual(
        rest.y,
        series.filter((_, i) => i !== 3).map((cell) => cell.value),
      );
      series.forEach((cell, i) => {
        // The page rounds to a fiftieth of the band.
        const step = (cell.high - cell.low) / 50;
        assert.ok(Math.abs(low.y[i] - cell.low) < step && Math.abs(high.y[i] - cell.high) < step);
      });
    });

    test("filters narrow the list, a pile is one line, and headings sort", async () => {
      await open(cohort.file);
      await page.select("select[name=feature]", "sodium");
      await page.select("select[name=kind]", "code");
      assert.deepEqual(
        (await linesOf(page)).map(({ id, value }) => [id, value]),
        [["8 rows", "999"]],
      );
      await page.click(".pile button");
      assert.equal((await linesOf(page)).length, 9);

      await page.select("select[name=feature]", "");
      await page.select("select[name=kind]", "not_judged");
      assert.deepEqual(
        (await linesOf(page)).map(({ id }) => id),
        ["P0150"],
      );

      await page.select("select[name=kind]", "decimal");
      await page.click("#findings thead th:nth-child(6) button");
      await page.click("#findings thead th:nth-child(6) button");
      await page.click(".more button");
      const values = findings.filter((one) => one.kind === "decimal").map((one) => one.value);
      const shown = (await linesOf(page)).map(({ value }) => Number(value));
      assert.deepEqual(
        [...new Set(shown)],
        [...new Set(values)].sort((a, b) => b - a),
      );
    });

    test("the download has every finding in order, and its text stays text", async () => {
      await open(cohort.file);
      const { rows } = await download();
      assert.ok(findings.length >= 88);
      assert.equal(Object.keys(rows[0])[0], "key");
      assert.deepEqual(
        rows.slice(0, -1).map(({ key }) => key),
        findings.map(({ key }) => key),
      );
      assert.equal(rows.at(-1).kind, "not_judged");
      for (const id of formulas)
        assert.ok(
          rows.some((row) => row.id === `'${id}`),
          id,
        );
    });

    test("the download has the table's own names and every digit", async () => {
      const labels = { potassium: "K (mmol/L)", site: "Hospital" };
      const { file } = viewer.write(
        [...setup, "UPDATE visits SET potassium = 41.23456789012 WHERE rowid = 2004;"],
        report({ rows: 2004, labels, context: "site" }),
      );
      await open(file);
      const [line] = await linesOf(page);
      assert.deepEqual([line.feature, line.value], [labels.potassium, "41.23457"]);
      const [saved] = (await download()).rows;
      assert.deepEqual(
        [saved.feature, saved.value, saved.site],
        ["potassium", "41.23456789012", line.site],
      );
      assert.ok(line.site);
    });

    test("the shown lines, once downloaded, are left out of the next page", async () => {
      await open(cohort.file);
      await page.select("select[name=site]", "north");
      const { file, rows } = await download();
      assert.ok(rows.length > 25 && rows.every(({ site }) => site === "north"));
      const next = viewer.write(
        [...setup, importing(file)],
        `odx_report('m', 'visits', json_object('context', 'site', 'date', '2024-09-01',
           'reviewed', (SELECT json_group_array(key) FROM reviewed)))`,
      );
      await open(next.file);
      const left = (await download()).rows;
      assert.equal(left.length, findings.length + 1 - rows.length);
      assert.ok(left.every(({ site }) => site !== "north"));
    });

    test("a page with history holds its patient's visits, and no other patient", async () => {
      await open(onePatient);
      await page.waitForSelector(".history .js-plotly-plot");
      assert.equal(await page.title(), "Report on patient P0042");
      assert.equal((await page.$$("#rows .history tbody tr")).length, 8);
      const idsIn = (text) => new Set(text.match(/P0\d{3}/g));
      for (const text of [readFileSync(onePatient, "utf8"), await page.content()]) {
        assert.deepEqual([...idsIn(text)], ["P0042"]);
        assert.ok(!text.includes("123.456"));
      }
      const listed = idsIn(`${findings.map(({ id }) => id)} P0150`);
      assert.deepEqual(idsIn(readFileSync(cohort.file, "utf8")), listed);
    });

    if (kind !== "chrome") return;
    test("5,000 findings with their histories take under 5 MB, and the last one opens", async () => {
      const file = manyFindings(viewer, 1);
      assert.ok(statSync(file).size < 5e6, `${statSync(file).size} bytes`);
      await open(file);
      assert.match(
        await page.$eval("[role=status]", (status) => status.textContent),
        /^5,\d{3} findings/,
      );
      await page.type("#findings input", "P4999");
      await page.click(".line button");
      await page.waitForSelector(".panel .history .js-plotly-plot");
      assert.equal(await page.$eval(".panel h3 bdi", (id) => id.textContent), "P4999");
    });
  });
}
