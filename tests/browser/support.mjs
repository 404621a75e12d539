// Makes pages through the sqlite3 shell, as a user would, and opens them from disk.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";

const root = fileURLToPath(new URL("../..", import.meta.url));
const extension = resolve(root, process.env.ODX_EXTENSION ?? "build/odx.so");

export const demoTable = `.import --csv '${join(root, "demo/patients.csv")}' patients`;

const programs = {
  chrome: ["chromium", "chromium-browser", "google-chrome"],
  firefox: ["firefox-esr", "firefox"],
};

function findBrowser(kind) {
  const found = programs[kind]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
  assert.ok(found, `the browser tests need ${programs[kind][0]} on PATH`);
  return found;
}

// Through Puppeteer, since Playwright drives only its own build of Firefox.
export const launch = (kind, downloads) =>
  puppeteer.launch({
    browser: kind,
    executablePath: findBrowser(kind),
    defaultViewport: { width: 1200, height: 900 },
    ...(kind === "chrome"
      ? {
          args: ["--disable-gpu", "--disable-quic", "--no-sandbox"],
          downloadBehavior: { policy: "allow", downloadPath: downloads },
        }
      : {
          extraPrefsFirefox: {
            "browser.download.folderList": 2,
            "browser.download.dir": downloads,
            "browser.download.alwaysOpenPanel": false,
          },
        }),
  });

// Monthly visits at three sites. Each patient has a weight and a potassium of their own.
export const visitsTable = (patients, each, more = []) => `
  CREATE TABLE visits AS
  WITH numbered AS (
    SELECT value AS n, value / ${each} AS p, value % ${each} AS visit
    FROM generate_series(0, ${patients * each - 1}))
  SELECT printf('P%04d', p) AS patient, date('2024-01-15', visit || ' months') AS date,
    CASE p % 3 WHEN 0 THEN 'north' WHEN 1 THEN 'south' ELSE 'west' END AS site,
    round(78 + 14 * sin(p * p * 1.3) + sin(n * n * 0.7), 1) AS weight,
    round(4.3 + 0.3 * sin(p * p * 2.1) + 0.2 * sin(n * n * 1.9), 2) AS potassium,
    round(140 + 2 * sin(p * p * 0.9) + 2 * sin(n * n * 2.3), 1) AS sodium
    ${more.map((column) => `, ${column}`).join("")}
  FROM numbered;`;

// A page whose 5,000 patients each have one finding with a history of 12 visits, among 12 columns.
// With `every` at 100, one patient in a hundred has.
export const manyFindings = (viewer, every) =>
  viewer.write(
    [
      visitsTable(
        5000,
        12,
        Array.from(
          { length: 8 },
          (_, i) => `round(50 + 9 * sin(p * p + ${i}) + sin(n * n * ${i + 3}.1), 1) AS x${i}`,
        ),
      ),
      "CREATE TABLE past AS SELECT * FROM visits LIMIT 2400;",
      `SELECT odx_fit('m', 'past', '{"id": "patient", "time": "date", "alpha": 0.00001}');`,
      `UPDATE visits SET weight = 10 * weight WHERE rowid % ${12 * every} = 6;`,
    ],
    "odx_report('m', 'visits')",
  ).file;

// Charts are drawn once they come near the screen.
async function drawAll(page) {
  for (const figure of await page.locator("figure:visible").all()) {
    await figure.scrollIntoViewIfNeeded();
    await figure.locator(".chart").waitFor();
  }
}

export class Viewer {
  #browser;
  #pages = 0;
  folder = mkdtempSync(join(tmpdir(), "odx-pages-"));

  async start() {
    this.#browser = await chromium.launch({
      executablePath: findBrowser("chrome"),
      args: ["--disable-gpu", "--disable-quic"],
    });
  }

  async stop() {
    await this.#browser?.close();
    rmSync(this.folder, { recursive: true });
  }

  // Runs `setup`, and saves the value of the SQL expression `page`. Also gives what `setup` printed.
  write(setup, page) {
    const file = join(this.folder, `${++this.#pages}.html`);
    const input = [`.load '${extension}'`, ...setup, `SELECT writefile('${file}', ${page});`];
    const output = execFileSync("sqlite3", ["-bail"], { input: input.join("\n") });
    return { file, printed: output.toString().trim().split("\n").slice(0, -1) };
  }

  // Gives the drawn page to `inspect`, and fails if it logged an error or asked for anything.
  async view(file, settings, inspect) {
    const context = await this.#browser.newContext({ offline: true, ...settings });
    const page = await context.newPage();
    const url = pathToFileURL(file).href;
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url() === url || faults.push(request.url()));
    await page.goto(url);
    if (settings.javaScriptEnabled !== false) await drawAll(page);
    await inspect(page, faults);
    await context.close();
    assert.deepEqual(faults, []);
  }
}
