// The served page. All HTML that it inserts comes from the server, which escapes users' text.
const KEY = new URLSearchParams(location.search).get("api_key") ?? "";
const part = (id) => document.getElementById(id);

async function ask(action, fields) {
  const response = await fetch(`workbench/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...fields, api_key: KEY }),
  }).catch(() => { throw new Error("the server does not answer"); });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function say(place, text, isError = false) {
  place.textContent = text;
  place.classList.toggle("warned", isError);
}

// Runs a form's requests one after another, so that a slow answer cannot replace a later one.
function inTurn(place) {
  let last = Promise.resolve();
  return (work) => {
    last = last.then(async () => {
      say(place, "Working…");
      say(place, (await work()) ?? "");
    }).catch((error) => say(place, error.message, true));
  };
}

async function loadTables() {
  for (const name of DATA.names) {
    const holder = document.querySelector(`#${name} > .rows`);
    const search = (query) => ask("table", { name, query });
    await search("").then(
      (table) => showTable(holder, name, table, search),
      (error) => say(holder, error.message, true));
  }
}

const turn = inTurn(part("message"));
let translated = "";  // the source that the page shows the translation of

async function translate(source) {
  const { html, text } = await ask("translate", { source });
  translated = source;
  part("result").innerHTML = html;
  part("target-text").value = text;
  part("target-form").hidden = part("legend").hidden = false;
  enableButtons();
}

part("source-form").onsubmit = (event) => {
  event.preventDefault();
  const source = part("source-text").value;
  turn(() => {
    part("target-form").hidden = true;
    for (const id of ["explanation", "result"]) part(id).replaceChildren();
    return translate(source);
  });
};

// A correction must not go to another sentence than the one in the box.
function enableButtons() {
  for (const button of part("target-form").querySelectorAll("button")) {
    button.disabled = part("source-text").value !== translated;
  }
}
part("source-text").oninput = enableButtons;

part("target-form").onsubmit = (event) => {
  event.preventDefault();
  const pair = { source: translated, target: part("target-text").value };
  const saving = event.submitter.name === "save";
  turn(async () => {
    part("explanation").replaceChildren();
    if (!saving) {
      part("explanation").innerHTML = (await ask("explain", pair)).html;
      return "";
    }
    const { kept } = await ask("correct", pair);
    await translate(pair.source);
    await loadTables();  // They replace the old ones, with any search that was begun in those.
    return kept ? "Learned, and saved to the file of corrections."
      : "Learned until the server stops. To keep corrections, start it with --corrections FILE.";
  });
};

for (const box of document.querySelectorAll(".entry textarea")) {
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.form.querySelector("button").click();
  };
}

// The order profile also takes the questions of `inspect MODEL order`.
function addProfileForm(section) {
  const form = add(section, "form", "", "entry");
  const query = add(add(form, "label", "Ask the profile "), "input");
  Object.assign(query, { placeholder: "obj, NOUN amod, head-word=eat", autocomplete: "off" });
  const by = add(add(form, "label", "Divide by "), "select");
  by.autocomplete = "off";
  for (const name of ["", ...DATA.properties]) by.add(new Option(name || "nothing more", name));
  add(form, "button", "Ask");
  const status = Object.assign(add(section, "p"), { role: "status" });
  const [answer, run] = [add(section, "div", "", "answer"), inTurn(status)];
  form.onsubmit = (event) => {
    event.preventDefault();
    run(async () => {
      answer.replaceChildren();
      const { figure, ...table } = await ask("profile", { query: query.value, by: by.value });
      answer.innerHTML = figure;
      showTable(add(answer, "div"), "order", table);
    });
  };
}

if (DATA.names.includes("order")) addProfileForm(part("order"));
loadTables();
