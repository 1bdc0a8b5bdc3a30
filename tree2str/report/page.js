"use strict";
// Search, sorting and paging for the report's tables. Data reaches the page only as text nodes.
const PAGE = 25;
const DECIMALS = { probability: 3, first: 2, low: 2, high: 2, coverage: 2, cases: 0 };

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function exampleRow(examples, width) {
  const row = document.createElement("tr");
  row.className = "example";
  const cell = add(row, "td");
  cell.colSpan = width;
  for (const [source, sourceParts, target, targetParts] of examples) {
    for (const [words, parts] of [[source, sourceParts], [target, targetParts]]) {
      const line = add(cell, "div");
      line.dir = "auto";
      words.forEach((word, n) => add(line, "span", word + " ", parts[n] < 0 ? "" : "part" + parts[n]));
    }
  }
  return row;
}

function addRow(body, columns, values, examples, thin) {
  const row = add(body, "tr", "", thin ? "thin" : "");
  values.forEach((value, n) => {
    if (typeof value !== "number") return add(row, "td", value);
    const text = value.toFixed(DECIMALS[columns[n]] ?? (columns.includes("cases") ? 0 : 1));
    if (!["probability", "first"].includes(columns[n])) return add(row, "td", text, "number");
    add(row, "td", thin ? "? " + text : text, "number bar").style.setProperty("--share", 100 * value + "%");
  });
  if (!examples?.length) return;
  let shown = null;
  add(add(row, "td"), "button", "examples").onclick = () => {
    if (shown) shown.remove();
    shown = shown ? null : exampleRow(examples, values.length + 1);
    if (shown) row.after(shown);
  };
}

function setUp(section, { columns, rows, examples, thin, minor }) {
  const [search, status, table, more] = ["input", ".status", "table", ".more"].map((selector) =>
    section.querySelector(selector));
  const fold = (text) => text.normalize("NFC").toLowerCase();
  const texts = rows.map((row) => " " + fold(row.filter((v) => typeof v === "string").join(" ")) + " ");
  const header = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  let order = rows.map((_, n) => n);
  let limit = PAGE;

  function draw() {
    // Rows with the whole words come first, then rows that only contain the letters.
    const query = fold(search.value).trim().replace(/ +/g, " ");
    const matching = order.filter((n) => texts[n].includes(query));
    const whole = (n) => texts[n].includes(" " + query + " ");
    // Before any search or sorting, a word's minor translations wait until the end.
    const early = query || header.querySelector("[aria-sort]") ? whole : (n) => !minor?.[n];
    const found = [...matching.filter(early), ...matching.filter((n) => !early(n))];
    body.replaceChildren();
    for (const n of found.slice(0, limit)) addRow(body, columns, rows[n], examples?.[n], thin?.[n]);
    status.textContent = `${Math.min(limit, found.length)} of ${found.length} rows`;
    more.hidden = found.length <= limit;
  }

  columns.forEach((name, column) => {
    const numeric = typeof rows[0]?.[column] === "number";
    const cell = add(header, "th", "", numeric ? "number" : "");
    add(cell, "button", name).onclick = () => {
      const was = cell.getAttribute("aria-sort");
      const falling = was ? was === "ascending" : numeric;
      for (const other of header.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", falling ? "descending" : "ascending");
      const compare = numeric ? (a, b) => a - b : new Intl.Collator().compare;
      order.sort((a, b) => (falling ? -1 : 1) * compare(rows[a][column], rows[b][column]));
      draw();
    };
  });
  search.oninput = () => { limit = PAGE; draw(); };
  more.onclick = () => { limit += 4 * PAGE; draw(); };
  draw();
}

const tables = JSON.parse(document.getElementById("data").textContent);
for (const [name, table] of Object.entries(tables)) setUp(document.getElementById(name), table);
