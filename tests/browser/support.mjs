// Makes pages through the sqlite3 shell, as a user would, and opens them from disk in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../..", import.meta.url));
const extension = resolve(root, process.env.ODX_EXTENSION ?? "build/odx.so");

export const demoTable = `.import --csv '${join(root, "demo/patients.csv")}' patients`;

function findChromium() {
  const found = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
  assert.ok(found, "the browser tests need chromium on PATH");
  return found;
}

export class Viewer {
  #browser;
  #pages = 0;
  folder = mkdtempSync(join(tmpdir(), "odx-pages-"));

  async start() {
    this.#browser = await chromium.launch({
      executablePath: findChromium(),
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
    if (settings.javaScriptEnabled !== false) await page.waitForSelector("body[data-drawn]");
    await inspect(page, faults);
    await context.close();
    assert.deepEqual(faults, []);
  }
}
