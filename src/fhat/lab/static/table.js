// Your table. The address holds the table's token and the question, so a reload finds the same answer.

import { $, ask, complain, tag } from "./common.js";

const form = $("order");
let table = null;
let comparison = null; // the address of the one that is running
let turn = 0; // goes up with each thing the user asks for, so that replies to earlier ones are dropped

const filled = (fields) => new URLSearchParams([...fields].filter(([, value]) => value));
const asked = () => filled([["table", table], ...new FormData(form)]);

async function attempt(work) {
  const mine = ++turn;
  if (comparison) ask(comparison, { method: "DELETE" }).catch(complain);
  comparison = null;
  complain(null);
  $("result").hidden = $("recipe").hidden = true;
  try {
    await work(() => mine === turn);
  } catch (error) {
    if (mine === turn) complain(error);
  }
  if (mine !== turn) return;
  comparison = null;
  $("working").hidden = true;
}

function showProgress({ doing, done, steps }) {
  $("working").hidden = false;
  if ($("doing").textContent !== doing) $("doing").textContent = doing;
  if (steps) $("progress").value = done / steps;
  else $("progress").removeAttribute("value");
}

async function describe(wanted, current) {
  table = wanted.get("table");
  form.hidden = false;
  $("question").hidden = true;
  $("notes").replaceChildren();
  for (const field of $("reading").querySelectorAll("[name]")) field.value = wanted.get(field.name) ?? "";
  showProgress({ doing: "Reading the table" });
  const about = await ask(`/api/tables/${encodeURIComponent(table)}?${wanted}`).catch((error) => {
    if (current()) $("reading").open = true;
    throw error;
  });
  if (!current()) return;
  const names = about.columns.map((column) => column.name);
  $("name").textContent = about.name;
  $("size").textContent = `${about.rows.toLocaleString("en")} rows, ${names.length.toLocaleString("en")} columns. Drop another file to replace it.`;
  $("notes").replaceChildren(...about.notes.map((note) => tag("li", {}, note)));
  for (const [field, none] of [["target", "Choose…"], ["group", "Nothing"], ["time", "Nothing"]]) {
    const chosen = wanted.get(field);
    const options = names.map((name) => new Option(name, name, false, name === chosen));
    form.elements[field].replaceChildren(new Option(none, ""), ...options);
  }
  form.elements.target.required = true;
  form.elements.task.value = wanted.get("task") ?? "";
  const box = (name) => tag("input", { type: "checkbox", name: "drop", value: name, checked: wanted.has("drop", name) });
  $("columns").replaceChildren(...names.map((name) => tag("label", {}, box(name), name)));
  $("question").hidden = false;
}

async function compare(current) {
  history.replaceState(null, "", `?${asked()}`);
  showProgress({ doing: "Starting" });
  const started = await ask(`/api/tables/${encodeURIComponent(table)}/comparisons?${asked()}`, { method: "POST" });
  const address = `/api/comparisons/${started.comparison}`;
  if (current()) comparison = address;
  while (current()) {
    const status = await ask(address);
    if (!current() || status.stage === "stopped") return;
    if (status.stage === "failed") throw new Error(status.error);
    if (status.stage === "finished") {
      $("get-report").href = `${address}/report`;
      $("get-model").href = `${address}/model`;
      $("report").contentWindow.location.replace(`${address}/report`);
      $("python").textContent = started.python;
      $("result").hidden = $("recipe").hidden = false;
      return;
    }
    showProgress(status);
    await new Promise((resume) => setTimeout(resume, 150));
  }
}

function take(file) {
  if (!file) return;
  attempt(async (current) => {
    if (file.size > $("file").dataset.most) throw new Error("That file is too large for the page. Run: fhat lab FILE");
    showProgress({ doing: "Taking the file" });
    const stored = await ask(`/api/tables?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
    if (!current()) return;
    const wanted = new URLSearchParams(stored);
    history.replaceState(null, "", `?${wanted}`);
    $("name").textContent = file.name;
    $("size").textContent = "Drop another file to replace it.";
    await describe(wanted, current);
    form.elements.target.focus();
  });
}

$("file").addEventListener("change", ({ target }) => {
  take(target.files[0]);
  target.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take(event.dataTransfer.files[0]);
  });
}

$("reading").addEventListener("change", () => attempt((current) => describe(asked(), current)));
$("stop").addEventListener("click", () => attempt(async () => {}));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!$("question").hidden) attempt(compare);
});

// The frame grows to the report's height, so that the page has one scroll bar.
$("report").addEventListener("load", ({ target }) => {
  const root = target.contentDocument.documentElement;
  new ResizeObserver(() => (target.style.height = `${root.offsetHeight + 1}px`)).observe(root);
});

const opened = new URLSearchParams(location.search);
if (opened.has("table")) {
  attempt(async (current) => {
    await describe(opened, current);
    if (current() && form.elements.target.value) await compare(current);
  });
}
