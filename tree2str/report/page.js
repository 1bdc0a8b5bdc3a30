"use strict";
// The page's tables, and the lighting of words. Tables' data reaches the page only as text nodes.
const DATA = JSON.parse(document.getElementById("data").textContent);
const MEANINGS = new Map(Object.entries(DATA.labels));
const PAGE = 25;
const DECIMALS = { probability: 3, first: 2, low: 2, high: 2, coverage: 2, cases: 0 };
const LABEL_COLUMNS = ["head", "dependent", "sister", "tag", "head_relation", "relation",
  "children", "reordered", "parent", "label"];
// In a rule, a label stands before a round bracket or inside a variable: VP( ate [0:NP] ).
const RULE_LABEL = /(\S+)\( |\[\d+:(\S+)\]/g;

const fold = (text) => text.normalize("NFC").toLowerCase();

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function labelsIn(column, text) {
  if (LABEL_COLUMNS.includes(column)) return text.replace(/[₁-₉]/g, "").split(" ");
  if (column !== "source") return [];
  return [...text.matchAll(RULE_LABEL)].flatMap((match) => (match[1] ?? match[2]).split(/\+|\.\./));
}

// A table's rows, each with what a search reads: its text, and its whole words and meanings.
function entriesOf({ columns, rows, examples, thin, minor }) {
  return rows.map((values, n) => {
    const cells = values.filter((value) => typeof value === "string");
    const labels = cells.flatMap((cell, column) => labelsIn(columns[column], cell));
    const meanings = labels.map((label) => MEANINGS.get(label) ?? "").join(" ");
    const text = ` ${fold(cells.join(" "))} `;
    const words = `${text}${fold(labels.join(" "))} ${fold(meanings).replace(/[,:()]/g, "")} `;
    return { values, text, words, examples: examples?.[n], thin: thin?.[n], minor: minor?.[n] };
  });
}

// Lower is better: the words as they were typed, then in any order, then inside longer words.
function closeness(entry, terms) {
  if (!terms.length) return entry.minor ? 1 : 0;
  if (entry.text.includes(` ${terms.join(" ")} `)) return 0;
  const whole = (term) => entry.words.includes(` ${term} `);
  if (terms.every(whole)) return 1;
  return terms.every((term) => whole(term) || entry.text.includes(term)) ? 2 : Infinity;
}

// An empty cell comes last in either direction.
function byColumn({ column, falling }) {
  const collate = new Intl.Collator().compare;
  return (one, other) => {
    const [a, b] = [one.values[column], other.values[column]];
    if (a === "" || b === "") return (a === "") - (b === "");
    return (falling ? -1 : 1) * (typeof a === "number" ? a - b : collate(a, b));
  };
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
  add(cell, "small", "Words of one colour are linked to each other. The links are automatic.");
  return row;
}

function addTextCell(row, column, text) {
  const cell = add(row, "td");
  if (!text && column === "target") return add(cell, "small", "(nothing)");
  add(cell, "bdi", text);
  const labels = labelsIn(column, text).filter((label) => MEANINGS.has(label));
  if (labels[0] === text) add(cell, "small", " " + MEANINGS.get(text));
  else cell.title = [...new Set(labels)].map((label) => `${label}: ${MEANINGS.get(label)}`).join("\n");
}

function addRow(body, columns, { values, examples, thin }) {
  const row = add(body, "tr", "", thin ? "thin" : "");
  values.forEach((value, n) => {
    if (typeof value !== "number") return addTextCell(row, columns[n], value);
    const text = value.toFixed(DECIMALS[columns[n]] ?? (columns.includes("cases") ? 0 : 1));
    if (!["probability", "first"].includes(columns[n])) return add(row, "td", text, "number");
    add(row, "td", thin ? "? " + text : text, "number bar").style.setProperty("--share", 100 * value + "%");
  });
  if (!examples?.length) return;
  let shown = null;
  const button = add(add(row, "td"), "button", "examples");
  button.ariaExpanded = "false";
  button.onclick = () => {
    if (shown) shown.remove();
    shown = shown ? null : exampleRow(examples, values.length + 1);
    if (shown) row.after(shown);
    button.ariaExpanded = String(Boolean(shown));
  };
}

// Fills `holder` with a search box and a table. If the table is cut, `searchWhole` may fetch more.
function showTable(holder, name, table, searchWhole = null) {
  const typed = holder.querySelector("input")?.value ?? "";
  holder.replaceChildren();
  add(holder, "p", table.notes);
  const search = Object.assign(add(holder, "input"), {
    type: "search", placeholder: "Search words or labels", ariaLabel: `Search ${name}`,
    autocomplete: "off", dir: "auto", value: typed,
  });
  const status = Object.assign(add(holder, "span", "", "status"), { role: "status" });
  const grid = add(add(holder, "div", "", "scroll"), "table");
  const [header, body] = [add(add(grid, "thead"), "tr"), add(grid, "tbody")];
  const more = add(holder, "button", "Show more", "more");
  const held = entriesOf(table);
  let [fetched, sorting, found, limit] = [null, null, [], PAGE];

  function remark() {
    if (!found.length && DATA.unseen?.some((word) => fold(word) === fold(search.value.trim()))) {
      return "Training never saw this word.";
    }
    if (!table.cut) return "";
    if (fetched?.error) return `The whole table was not searched: ${fetched.error}`;
    if (fetched?.cut) return "The list is cut: rarer rows match too.";
    if (fetched) return "The rest of the table was searched too, as “inspect” searches it.";
    if (searchWhole) return "The table is cut here, but a search covers all of it.";
    return `The table is cut: rare rows are left out. “tree2str inspect MODEL ${name}” has them all.`;
  }

  function draw() {
    for (const entry of found.slice(body.querySelectorAll("tr:not(.example)").length, limit)) {
      addRow(body, table.columns, entry);
    }
    status.textContent = `${Math.min(limit, found.length)} of ${found.length} rows. ${remark()}`;
    more.hidden = found.length <= limit;
  }

  function select() {
    const terms = fold(search.value).split(/[ \t]+/).filter(Boolean);
    const extra = fetched?.rows ? entriesOf(fetched) : [];
    const repeated = new Set(extra.map((entry) => JSON.stringify(entry.values)));
    const own = extra.length ? held.filter((e) => !repeated.has(JSON.stringify(e.values))) : held;
    const ranked = [
      ...extra.map((entry) => [Math.min(closeness(entry, terms), 2), entry]),
      ...own.map((entry) => [closeness(entry, terms), entry]),
    ];
    found = ranked.filter(([rank]) => rank < Infinity).sort((a, b) => a[0] - b[0]).map(([, e]) => e);
    if (sorting) found.sort(byColumn(sorting));
    limit = PAGE;
    body.replaceChildren();
    draw();
  }

  table.columns.forEach((title, column) => {
    const numeric = typeof table.rows[0]?.[column] === "number";
    const cell = add(header, "th", "", numeric ? "number" : "");
    add(cell, "button", title).onclick = () => {
      sorting = { column, falling: sorting?.column === column ? !sorting.falling : numeric };
      for (const other of header.children) other.ariaSort = null;
      cell.ariaSort = sorting.falling ? "descending" : "ascending";
      select();
    };
  });
  search.oninput = () => {
    const query = search.value;
    fetched = null;
    select();
    if (!searchWhole || !table.cut || !query.trim()) return;
    setTimeout(async () => {  // Wait for a pause in the typing.
      if (search.value !== query) return;
      const answer = await searchWhole(query).catch((error) => ({ error: error.message }));
      if (search.value !== query) return;
      fetched = answer;
      select();
    }, 200);
  };
  more.onclick = () => {
    const last = body.lastElementChild;
    limit += 4 * PAGE;
    draw();
    last.nextElementSibling.tabIndex = -1;
    last.nextElementSibling.focus();
  };
  search.oninput();
}

// Lights a word or a step, and all that goes with it, in each drawing of its sentence.
function light(element, reveal) {
  const sentence = element.closest(".derivation");
  const keysOf = (keyed) => keyed.dataset.key.split(" ");
  const lights = JSON.parse(sentence.dataset.lights);
  const keys = new Set(keysOf(element).flatMap((key) => [key, ...(lights[key] ?? [])]));
  sentence.classList.add("lighting");
  for (const other of sentence.querySelectorAll("[data-key]")) {
    other.classList.toggle("lit", keysOf(other).some((key) => keys.has(key)));
  }
  const readout = sentence.querySelector(".readout");
  readout.replaceChildren();
  const word = sentence.querySelector(`button[data-key="${element.dataset.key}"]`);
  if (word && !["source", "target"].includes(word.dataset.role)) add(readout, "span", `${word.dataset.role}: `);
  for (const step of sentence.querySelectorAll(".steps .lit")) {
    readout.append(...step.cloneNode(true).childNodes, " ");
    const label = step.firstChild.textContent;
    if (MEANINGS.has(label)) add(readout, "small", `(${label}: ${MEANINGS.get(label)}) `);
  }
  if (!reveal) return;
  for (const figure of sentence.querySelectorAll("figure")) {
    const lit = [...figure.querySelectorAll("text.lit")].filter((text) => text.dataset.key[0] !== "r");
    if (!lit.length || figure.contains(element)) continue;
    const [box, frame] = [lit[0].getBoundingClientRect(), figure.getBoundingClientRect()];
    figure.scrollLeft += (box.left + box.right - frame.left - frame.right) / 2;
  }
}

for (const type of ["pointerover", "click", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    if (target.matches?.(".derivation :not(path)[data-key]")) {
      light(target, type !== "pointerover" || target.matches("button"));
    } else if (target.matches?.(".derivation text") && !target.firstElementChild) {
      if (!MEANINGS.has(target.textContent)) return;
      const tip = document.createElementNS(target.namespaceURI, "title");
      tip.textContent = MEANINGS.get(target.textContent);
      target.append(tip);
    }
  });
}

document.addEventListener("keydown", (event) => {
  const line = event.target.closest("[role=toolbar]");
  if (!line || event.altKey || event.ctrlKey || event.metaKey) return;
  const [forward, back] = line.dir === "rtl" ? ["ArrowLeft", "ArrowRight"] : ["ArrowRight", "ArrowLeft"];
  const next = {
    [forward]: event.target.nextElementSibling, [back]: event.target.previousElementSibling,
    Home: line.firstElementChild, End: line.lastElementChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  for (const word of line.children) word.tabIndex = word === next ? 0 : -1;
  next.focus();
});

// Whatever is scrolled to, or takes the focus, stays clear of the header.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--header", target.offsetHeight + "px");
}).observe(document.querySelector("header"));

