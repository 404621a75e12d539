// The lists of findings and of cases. Only the lines in view are in the document.
/* global cardAt, dataOf, watchFigures */

/**
 * @typedef {{name: string, heading: string, use: "text" | "figure" | "choice" | "detail"}} Column
 * @typedef {string | [shown: string, saved: string]} Cell
 * @typedef {{card: number | null, pile: number, cells: string[], saved: string[], text?: string}} Line
 */

const linesAtOnce = 25;
const moreLines = 200;
const smallestPile = 5;
const collator = new Intl.Collator("en", { numeric: true });

/** @param {string} text */
const isNumber = (text) => /^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {...(Node | string)} children
 */
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * A spreadsheet takes text that begins like a formula for one, unless an apostrophe comes first.
 * @param {string} text
 * @param {boolean} mayBeNumber
 */
function csvCell(text, mayBeNumber) {
  if (text === "" || (mayBeNumber && isNumber(text))) return text;
  return `"${/^\s*[=+\-@]/.test(text) ? "'" : ""}${text.replace(/"/g, '""')}"`;
}

/**
 * Numbers by size, before any text.
 * @param {string} a
 * @param {string} b
 */
function compareCells(a, b) {
  const [x, y] = [a, b].map((text) => Number(text.replace(/^[<>](?=\d+%$)|%$/g, "")));
  if (Number.isNaN(x) !== Number.isNaN(y)) return Number.isNaN(x) ? 1 : -1;
  return x - y || collator.compare(a, b);
}

/**
 * Gathers each pile at the place of its first line.
 * @param {Line[]} lines
 */
function folded(lines) {
  /** @type {Map<number, Line[]>} */
  const piles = new Map();
  for (const line of lines.filter((line) => line.pile !== 0)) {
    if (!piles.get(line.pile)?.push(line)) piles.set(line.pile, [line]);
  }
  return lines.flatMap((line) => {
    const pile = piles.get(line.pile) ?? [];
    if (pile.length < smallestPile) return [[line]];
    return pile[0] === line ? [pile] : [];
  });
}

class List {
  /** @param {Element} section whose id is the plural of what it lists */
  constructor(section) {
    /** @type {{columns: Column[], lines: [number | null, number, ...Cell[]][]}} */
    const data = dataOf(section);
    this.noun = section.id.slice(0, -1);
    this.columns = data.columns;
    /** @type {Line[]} */
    this.lines = data.lines.map(([card, pile, ...cells]) => ({
      card,
      pile,
      cells: cells.map((cell) => (typeof cell === "string" ? cell : cell[0])),
      saved: cells.map((cell) => (typeof cell === "string" ? cell : cell[1])),
    }));
    this.matching = this.lines;
    this.inTable = [...this.columns.keys()].filter(
      (j) => this.columns[j].use !== "detail" && this.lines.some((line) => line.cells[j] !== ""),
    );
    this.order = { column: -1, sign: 1 };
    /** @type {Map<number, HTMLSelectElement>} */
    this.filters = new Map();
    this.search = element("input", { type: "search", oninput: () => this.update() });
    this.status = element("p", { className: "aside" });
    this.status.setAttribute("role", "status");
    this.headings = this.inTable.map((j) => this.heading(j));
    this.body = element("tbody", {});
    /** @type {((count: number) => void) | undefined} */
    this.showMore = undefined;

    const head = element("thead", {}, element("tr", {}, ...this.headings));
    const table = element("table", { className: "lines" }, head, this.body);
    const box = element("div", { className: "scrolls" }, table);
    section.querySelector("script")?.after(this.controls(), this.status, box);
    this.update();
    watchFigures(section);
    addEventListener("beforeprint", () => this.showMore?.(Infinity));
  }

  controls() {
    const labels = [element("label", {}, "Search", this.search)];
    for (const j of this.inTable.filter((j) => this.columns[j].use === "choice")) {
      const values = [...new Set(this.lines.map((line) => line.cells[j]))].filter(Boolean);
      // A menu is no way to choose among so many; the search finds them.
      if (values.length > 2000) continue;
      const options = values.sort(compareCells).map((value) => new Option(value, value));
      const filter = element("select", { onchange: () => this.update() }, new Option("all", ""));
      filter.append(...options);
      filter.name = this.columns[j].name;
      this.filters.set(j, filter);
      labels.push(element("label", {}, this.columns[j].heading, filter));
    }
    const download = element("button", { onclick: () => this.download() }, "Download CSV");
    return element("div", { className: "controls" }, ...labels, download);
  }

  /** @param {number} j */
  heading(j) {
    // Ascending, descending, and then as the page came.
    const onclick = () => {
      const { column, sign } = this.order;
      this.order = column !== j ? { column: j, sign: 1 } : { column: sign > 0 ? j : -1, sign: -1 };
      this.update();
    };
    const button = element("button", { onclick }, this.columns[j].heading);
    return element("th", { scope: "col", className: this.columns[j].use }, button);
  }

  update() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = [...this.filters].filter(([, filter]) => filter.value !== "");
    const wanted = chosen.map(([j, filter]) => ({ j, value: filter.value }));
    this.matching = this.lines.filter(
      (line) =>
        wanted.every(({ j, value }) => line.cells[j] === value) &&
        words.every((word) => this.textOf(line).includes(word)),
    );
    // An id that is typed in full means that patient, though 17 is also part of many values.
    const typed = this.search.value.trim().toLowerCase();
    if (typed && this.columns[0].name === "id") {
      const isOwn = (/** @type {Line} */ line) => line.cells[0].trim().toLowerCase() === typed;
      if (this.lines.some(isOwn)) this.matching = this.matching.filter(isOwn);
    }
    this.sort();

    const all = counted(this.lines.length, this.noun);
    const terms = wanted.map(({ j, value }) => `${this.columns[j].heading}: ${value}`);
    if (typed) terms.unshift(`“${this.search.value.trim()}”`);
    this.status.textContent = terms.length
      ? `${this.matching.length.toLocaleString("en")} of ${all} (${terms.join("; ")})`
      : all;
    const end = element("tr", { hidden: true });
    this.body.replaceChildren(end);
    this.showMore = this.show(folded(this.matching), end).more;
  }

  /** @param {Line} line */
  textOf(line) {
    return (line.text ??= line.cells
      .filter((_, j) => this.columns[j].name !== "key")
      .join("\n")
      .toLowerCase());
  }

  sort() {
    const { column, sign } = this.order;
    this.headings.forEach((heading, i) => {
      if (this.inTable[i] !== column) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    });
    if (column < 0) return;
    this.matching.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
      a === "" || b === "" ? Number(a === "") - Number(b === "") : sign * compareCells(a, b),
    );
  }

  /**
   * Puts the first of `groups` before `end`, which becomes the button for more.
   * @param {Line[][]} groups each a line or a pile
   * @param {HTMLTableRowElement} end
   */
  show(groups, end) {
    /** @type {{row: HTMLTableRowElement, close: () => void}[]} */
    const shown = [];
    const button = element("button", {});
    /** @param {number} count */
    const more = (count) => {
      for (const group of groups.slice(shown.length, shown.length + count)) {
        shown.push(this.line(group));
        end.before(shown[shown.length - 1].row);
      }
      end.hidden = shown.length === groups.length;
      button.textContent = `Show more (${counted(groups.length - shown.length, "line")} left)`;
    };
    button.onclick = () => {
      const next = shown.length;
      more(moreLines);
      shown[next].row.querySelector("button")?.focus();
    };
    end.className = "more";
    end.append(element("td", { colSpan: this.inTable.length }, button));
    more(linesAtOnce);
    const close = () => {
      for (const line of shown) {
        line.close();
        line.row.remove();
      }
      end.remove();
    };
    return { more, close };
  }

  /** @param {Line[]} group */
  line(group) {
    const texts = this.inTable.map((j) =>
      group.every((line) => line.cells[j] === group[0].cells[j]) ? group[0].cells[j] : "",
    );
    if (group.length > 1) texts[0] = counted(group.length, "row");
    const button = element("button", {}, texts[0] || "no id");
    button.setAttribute("aria-expanded", "false");
    const row = element("tr", { className: group.length > 1 ? "line pile" : "line" });
    this.inTable.forEach((j, i) => {
      const { name, heading, use } = this.columns[j];
      const cell = element(i ? "td" : "th", { className: use }, i ? texts[i] : button);
      Object.assign(cell.dataset, { name, heading });
      if (name === "kind" || name === "status") row.dataset.kind = texts[i];
      row.append(cell);
    });

    /** @type {(() => void) | undefined} */
    let shut;
    row.onclick = () => {
      if (shut) shut();
      shut = shut ? undefined : this.open(group, row);
      button.setAttribute("aria-expanded", String(Boolean(shut)));
    };
    return { row, close: () => shut?.() };
  }

  /**
   * Shows a pile's lines, or a line's card, under `row`. Returns what takes them away again.
   * @param {Line[]} group
   * @param {HTMLTableRowElement} row
   */
  open(group, row) {
    const under = element("tr", {});
    row.after(under);
    if (group.length > 1) {
      const lines = group.map((line) => [line]);
      return this.show(lines, under).close;
    }
    const [{ card, cells }] = group;
    const panel = element("div", { className: "panel" }, card === null ? "" : cardAt(card));
    const reason =
      cells[this.columns.findIndex(({ name, use }) => name === "reason" && use === "detail")];
    if (reason && !panel.textContent?.includes(reason)) {
      panel.prepend(element("p", { className: "headline" }, `${reason}.`));
    }
    under.className = "opened";
    under.append(element("td", { colSpan: this.inTable.length }, panel));
    watchFigures(panel);
    return () => under.remove();
  }

  download() {
    // The key comes first, so that files with different columns can be imported into one table.
    const isKey = this.columns.map(({ name, use }) => Number(name === "key" && use === "detail"));
    const order = [...this.columns.keys()].sort((a, b) => isKey[b] - isKey[a]);
    const lines = [
      order.map((j) => csvCell(this.columns[j].name, false)),
      ...this.matching.map(({ saved }) =>
        order.map((j) => csvCell(saved[j], this.columns[j].use === "figure")),
      ),
    ];
    // The byte-order mark makes Excel read UTF-8.
    const text = `\ufeff${lines.map((cells) => `${cells.join(",")}\r\n`).join("")}`;
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    const date = document.querySelector(".origin time")?.textContent;
    element("a", { href, download: `${this.noun}s-${date}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

for (const section of document.querySelectorAll("section.list")) new List(section);
performance.mark("usable");
