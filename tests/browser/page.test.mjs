import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { after, before, test } from "node:test";
import { Viewer, demoTable } from "./support.mjs";

const viewer = new Viewer();
before(() => viewer.start());
after(() => viewer.stop());

const desktop = { viewport: { width: 1200, height: 900 } };
const phone = { viewport: { width: 360, height: 700 } };
const fills = {
  normal: "rgb(76, 136, 196)",
  warning: "rgb(242, 161, 39)",
  extreme: "rgb(193, 39, 45)",
};

const fit = (options) => `SELECT odx_fit('m', 'patients', '${JSON.stringify(options)}');`;
const report = (options) => `odx_report('m', NULL, '${JSON.stringify(options)}')`;

// A table of `rows` rows numbered by `value`, with one SQL expression a column.
const series = (rows, columns) =>
  `CREATE TABLE patients AS SELECT ${columns.join(", ")} FROM generate_series(1, ${rows});`;
const wave = (seed) => `round(50 + 5 * sin(value * value * ${seed}), 2)`;

// What the first row's chart shows, from the top down, in pixels.
const chartOf = (page) =>
  page
    .locator("article .chart")
    .first()
    .evaluate((chart) => {
      const all = (selector) => [...chart.querySelectorAll(selector)];
      const zero = chart.querySelector(".barlayer .point path").getBoundingClientRect().left;
      const [warning, extreme] = all(".scatterlayer .trace").map((trace) =>
        [...trace.querySelectorAll(".point")].map(
          (mark) => mark.getBoundingClientRect().left - zero,
        ),
      );
      return {
        labels: all(".ytick text").map((label) =>
          [...label.querySelectorAll(".line")].map((line) =>
            line.textContent.replaceAll("\u200b", ""),
          ),
        ),
        lengths: all(".barlayer .point path").map((bar) => bar.getBBox().width),
        fills: all(".barlayer .point path").map((bar) => bar.style.fill),
        words: all(".textpoint").map((word) => word.textContent.replaceAll("\u200b", "")),
        warning,
        extreme,
      };
    });

test("bars and marks are odx_explain's deviations and cutoffs, in its order and bands", async () => {
  const { file, printed } = viewer.write(
    [
      demoTable,
      fit({ id: "patient", method: "knn", k: 10, features: ["age", "weight", "hgb", "glucose"] }),
      `SELECT odx_explain('m', 3) -> 'features';`,
    ],
    report({ id: "P0003" }),
  );
  const explained = JSON.parse(printed.at(-1));
  await viewer.view(file, desktop, async (page) => {
    const chart = await chartOf(page);
    assert.deepEqual(
      chart.labels.map(([name]) => name),
      explained.map((part) => part.feature),
    );
    assert.deepEqual(
      chart.fills,
      explained.map((part) => fills[part.band]),
    );
    const pixels = chart.extreme[0] / explained[0].cutoff_extreme;
    const isNear = (drawn, figure) => Math.abs(drawn - pixels * figure) < 1 + 0.01 * drawn;
    explained.forEach((part, i) => {
      assert.ok(isNear(chart.lengths[i], part.deviation), `the bar of ${part.feature}`);
      assert.ok(isNear(chart.warning[i], part.cutoff_warning), `the thin mark of ${part.feature}`);
      assert.ok(isNear(chart.extreme[i], part.cutoff_extreme), `the thick mark of ${part.feature}`);
      assert.ok(chart.labels[i][1].startsWith(`${part.value}, expected `));
    });
    assert.equal(await page.locator(".modebar, a[href]").count(), 0);
  });
  assert.ok(statSync(file).size < 1.6e6);
});

test("a wild bar is cut short in words, and a missing cell is marked", async () => {
  const columns = [
    `iif(value = 1, 65511, ${wave(1)}) age`,
    `${wave(2)} hgb`,
    `${wave(3)} hct`,
    `iif(value = 1, NULL, ${wave(4)}) urea`,
  ];
  const { file } = viewer.write([series(300, columns), fit({ method: "knn" })], report({ top: 1 }));
  await viewer.view(file, phone, async (page) => {
    const chart = await chartOf(page);
    assert.equal(chart.words[0], "extremeoff scale");
    assert.ok(chart.extreme.every((mark) => mark > chart.lengths[0] / 10));
    assert.deepEqual(chart.labels.at(-1), ["urea", "missing"]);
    assert.equal(chart.lengths.length, 3);
  });
});

test("a withheld bar has the same length whatever the neighbour's value", async () => {
  const lengths = [];
  for (const neighbour of [70, 90]) {
    const columns = [`CASE value WHEN 1 THEN 200 WHEN 2 THEN ${neighbour} ELSE ${wave(1)} END hgb`];
    const { file } = viewer.write(
      [series(300, columns), fit({ method: "knn", k: 1 })],
      report({ top: 1 }),
    );
    await viewer.view(file, desktop, async (page) => {
      const chart = await chartOf(page);
      assert.deepEqual(chart.labels, [["hgb", "200, expected value withheld"]]);
      assert.ok(chart.lengths[0] > chart.extreme[0]);
      lengths.push(chart.lengths[0] / chart.extreme[0]);
    });
  }
  assert.equal(lengths[0], lengths[1]);
});

test("labels that look like markup, templates or numbers are shown as typed", async () => {
  const name = "</script><b>%{y}";
  const title = `<img src=x> {{body}} <!-- &amp; "q"`;
  const category = `<a href="x">&lt;`;
  const columns = [
    "printf('%03d', value) patient",
    `iif(value = 7, 900, ${wave(1)}) "${name}"`,
    `${wave(2)} a`,
    `${wave(3)} b`,
    `${wave(4)} "007"`,
    `iif(value % 2, '${category}', 'plain') kind`,
  ];
  const { file } = viewer.write(
    [series(200, columns), fit({ id: "patient", method: "knn" })],
    report({ id: "007", title, labels: { a: "größe", b: "größe" } }),
  );
  await viewer.view(file, desktop, async (page) => {
    assert.equal(await page.title(), title);
    assert.equal(await page.textContent("h1"), title);
    assert.equal(await page.textContent("article h3 bdi"), "007");
    assert.ok((await page.textContent("article .sentence")).includes(name));
    const { labels } = await chartOf(page);
    assert.deepEqual(labels.map(([first]) => first).sort(), [
      "007",
      name,
      "größe",
      "größe",
      "kind",
    ]);
    assert.ok(labels.some(([, detail]) => detail.startsWith(category)));
    assert.equal(await page.locator("img, a").count(), 0);
  });
});

test("the page's policy lets no other script run", async () => {
  const { file } = viewer.write([demoTable, fit({ id: "patient" })], report({ top: 1 }));
  await viewer.view(file, desktop, async (page, faults) => {
    const refusal = page.waitForEvent("console");
    await page.evaluate(() => {
      const script = document.createElement("script");
      script.textContent = "document.title = 'ran'";
      document.body.append(script);
    });
    await refusal;
    assert.match(faults.pop(), /Content Security Policy/);
    assert.notEqual(await page.title(), "ran");
  });
});

test("without JavaScript the figures are in a table", async () => {
  const { file } = viewer.write([demoTable, fit({ id: "patient" })], report({ id: "P0001" }));
  await viewer.view(file, { ...desktop, javaScriptEnabled: false }, async (page) => {
    assert.equal(await page.locator(".chart").count(), 0);
    assert.match(await page.locator("article").innerText(), /This row is not flagged[^]*Expected/);
    assert.ok(await page.locator("table.bars tbody tr").first().isVisible());
  });
});

test("200 columns with long names stay readable on a phone", async () => {
  const columns = Array.from(
    { length: 200 },
    (_, i) => `iif(value = 1, 99, ${wave(i + 1)}) concentration_in_serum_of_analyte_${i}`,
  );
  const { file } = viewer.write([series(120, columns), fit({ method: "knn" })], report({ top: 1 }));
  await viewer.view(file, phone, async (page) => {
    const boxes = await page
      .locator("article .ytick text")
      .evaluateAll((labels) => labels.map((label) => label.getBoundingClientRect().toJSON()));
    assert.equal(boxes.length, 12);
    boxes.forEach((box, i) =>
      assert.ok(box.left >= 0 && (i === 0 || box.top >= boxes[i - 1].bottom)),
    );
    assert.match(await page.locator("article").innerText(), /Other columns: 188 extreme/);
    assert.equal(await page.locator("table.bars tbody tr").count(), 200);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });
  assert.ok(statSync(file).size < 1.6e6);
});

test("every chart of the open cards is printed, even before it is drawn", async () => {
  const columns = [`${wave(1)} hgb`, `${wave(2)} hct`];
  const { file } = viewer.write(
    [series(300, columns), fit({ method: "knn", contamination: 0.2 })],
    report({ top: 12 }),
  );
  await viewer.view(file, desktop, async (page) => {
    await page.addInitScript(() => (window.setTimeout = () => 0));
    await page.reload();
    await page.click("#rows > summary");
    assert.equal(await page.locator("article .chart").count(), 0);
    const text = execFileSync("pdftotext", ["-", "-"], {
      input: await page.pdf({ format: "A4" }),
    }).toString();
    assert.equal(text.match(/\d, expected \d/g).length, 24);
    assert.match(text, /48 more rows are not shown/);
  });
});

test("a case base's page has a proposal and a chart for each new case", async () => {
  const { file } = viewer.write(
    [
      demoTable,
      fit({ id: "patient", outcome: "diagnosis", k: 9 }),
      "CREATE TABLE today AS SELECT * FROM patients LIMIT 3;",
    ],
    `odx_report('m', 'today', '{"precedents": true}')`,
  );
  await viewer.view(file, phone, async (page) => {
    assert.equal(await page.locator("article .chart").count(), 3);
    assert.match(
      await page.locator(".proposal").first().innerText(),
      /Proposed diagnosis: \w[^]*%/,
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });
});

test("a wild Cook's distance lies above the cutoff, and the others below it", async () => {
  const columns = [
    `iif(value = 9, 90, ${wave(1)}) hct`,
    `iif(value = 9, 2, ${wave(1)} / 3 + ${wave(2)} / 9) hgb`,
  ];
  const { file } = viewer.write(
    [series(100, columns)],
    `odx_influence_report('patients', '{"response": "hgb", "features": "hct"}')`,
  );
  await viewer.view(file, desktop, async (page) => {
    const tops = (selector) =>
      page
        .locator(selector)
        .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().top));
    const [cutoff] = await tops(".layer-above .shapelayer path");
    const points = await tops(".scatterlayer .point");
    assert.equal(points.length, 100);
    assert.equal(points.filter((top) => top < cutoff).length, 1);
    assert.equal((await page.locator(".textpoint").allTextContents()).join(""), "9");
  });
});

test("the line where flags begin is at the threshold, not at a flagged score", async () => {
  const { file } = viewer.write(
    [
      series(100, [`iif(value <= 5, 50 * value * value + 100, ${wave(1)}) AS x`]),
      fit({ method: "db", k: 3, radius: 0.77, scale: "none" }),
    ],
    report({ top: 1 }),
  );
  await viewer.view(file, desktop, async (page) => {
    const chart = page.locator("#spread .js-plotly-plot");
    assert.equal(await chart.evaluate((plot) => plot.layout.shapes[0].x0), 0.77);
  });
});

test("a threshold beyond the last bar is given in words, with no line", async () => {
  const { file } = viewer.write(
    [series(40, [`${wave(1)} AS x`]), fit({ method: "db", k: 3, radius: 30, scale: "none" })],
    report({}),
  );
  await viewer.view(file, desktop, async (page) => {
    assert.equal(await page.locator("#spread .shapelayer path").count(), 0);
    assert.match(await page.textContent("#spread .annotation"), /flags begin at 30/);
  });
});

test("neighbouring influential rows do not overprint, and a wide table says that it scrolls", async () => {
  const columns = [
    `iif(value IN (501, 502, 503), 70, ${wave(1)}) hct`,
    `iif(value IN (501, 502, 503), 2, ${wave(1)} / 3 + ${wave(2)} / 9) hgb`,
  ];
  const { file } = viewer.write(
    [series(600, columns)],
    `odx_influence_report('patients', '{"response": "hgb", "features": "hct"}')`,
  );
  await viewer.view(file, phone, async (page) => {
    assert.match((await page.locator(".textpoint").allTextContents()).join(""), /^50\d$/);
    assert.match(await page.textContent(".headline"), /"hgb" on "hct"/);
    const hint = await page
      .locator("#rows .scrolls")
      .evaluate((box) => getComputedStyle(box, "::before").content);
    assert.match(hint, /Scroll sideways/);
  });
});

test("the page and its charts follow dark mode, and print in dark ink", async () => {
  const { file } = viewer.write([demoTable, fit({ id: "patient" })], report({ id: "P0001" }));
  await viewer.view(file, { ...desktop, colorScheme: "dark" }, async (page) => {
    const ink = () =>
      page
        .locator(".ytick text")
        .first()
        .evaluate((label) => label.style.fill);
    const paper = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.deepEqual([paper, await ink()], ["rgb(20, 25, 31)", "rgb(228, 233, 238)"]);
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    assert.equal(await ink(), "rgb(28, 39, 51)");
  });
});
