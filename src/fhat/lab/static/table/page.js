// Your table. The address holds the file's token and the last question, so a reload finds the same answer.

import { $, ask, complain, tag } from "../common.js";
import { Columns } from "./columns.js";
import { addressOf, filled, offer, offerSheets, receive, upload } from "./files.js";
import { Runner } from "./jobs.js";
import { hideResult, showResult } from "./result.js";

const form = $("order");
const { target, task, group, time, use } = form.elements;
const runner = new Runner($("working"));
const columns = new Columns(form, changed);
const readingFields = ["sheet", "as_text", ...[...$("reading").querySelectorAll("[name]")].map(({ name }) => name)];
const generalUses = use.length;

let table = null;
let turn = 0; // goes up with each file and each reading of it, so that replies about earlier ones are dropped
let reading = Promise.resolve(false); // the latest reading, and whether it worked
let answered = null; // the question that the answer on the page is for

const asked = () => filled([["table", table], ...new FormData(form), ...columns.fields]);
const remember = (query) => history.replaceState(null, "", `?${query}`);

function markAge() {
  $("stale").hidden = answered === null || answered === `${asked()}`;
}

function changed(field) {
  if (readingFields.includes(field)) load(() => describe(asked()));
  if (field === "target") columns.redraw();
  if (field === "target" || field === "task") offerCosts(new URLSearchParams());
  markAge();
}

/** A field for each class of the target, if it has classes. */
function offerCosts(wanted) {
  const { kind, classes = [] } = columns.named(target.value) ?? {};
  const classified = task.value ? task.value === "classification" : kind !== "number" || classes.length === 2;
  const fields = (classified ? classes : []).map((label, place) => {
    const [id, name] = [`cost-${place}`, `cost:${label}`];
    const input = tag("input", { id, name, type: "number", min: 0, step: "any", placeholder: "1", value: wanted.get(name) });
    return tag("div", { className: "control" }, tag("label", { htmlFor: id }, label), input);
  });
  $("costs").lastElementChild.replaceChildren(...fields);
  $("costs").hidden = !fields.length;
}

/** Runs a step that reads the file, in place of any earlier one. The step gives a function that shows what it found. */
function load(step, doing = "Reading the table") {
  const mine = ++turn;
  $("loading").textContent = `${doing}…`;
  const attempt = async () => {
    try {
      const show = await step(() => mine === turn);
      if (mine !== turn) return false;
      complain(null);
      show();
      return true;
    } catch (error) {
      if (mine !== turn) return false;
      complain(error);
      $("question").hidden = true;
      $("notes").replaceChildren();
      $("reading").firstElementChild.open = true;
      columns.show(null);
      return false;
    } finally {
      if (mine === turn) $("loading").textContent = "";
      markAge();
    }
  };
  return (reading = attempt());
}

/** Reads the table as `wanted` says. The lists keep what they hold when the reply comes, unless `chosen` is given. */
async function describe(wanted, chosen) {
  const how = filled([...wanted].filter(([field]) => readingFields.includes(field)));
  const about = await ask(`${addressOf(table)}?${how}`);
  return () => {
    const names = about.columns.map(({ name }) => name);
    const times = about.columns.filter(({ kind }) => kind === "number" || kind === "date").map(({ name }) => name);
    $("size").textContent = `${about.rows.toLocaleString("en")} rows, ${names.length.toLocaleString("en")} columns. Drop another file to replace it.`;
    $("notes").replaceChildren(...about.notes.map((note) => tag("li", {}, note)));
    chosen ??= asked();
    offer(target, "Choose…", names, chosen.get("target"));
    offer(group, "Nothing", names, chosen.get("group"));
    offer(time, "Nothing", times, chosen.get("time"));
    columns.show(about.columns);
    offerCosts(chosen);
    $("question").hidden = false;
  };
}

function offerModels(names, chosen) {
  use.length = generalUses;
  const known = [...use.options].map(({ value }) => value);
  use.append(...[...new Set([...names, chosen])].filter((name) => !known.includes(name)).map((name) => new Option(name, name)));
  use.value = chosen;
}

function setAnswered(question) {
  answered = question;
  $("recipe").hidden = question === null;
  markAge();
}

/** Starts afresh on the file that `wanted` names, with only the settings that it holds. */
async function open(wanted, current) {
  const file = await ask(`${addressOf(wanted.get("table"))}/file`);
  if (!current()) return null;
  table = wanted.get("table");
  $("name").textContent = file.name;
  $("size").textContent = "Drop another file to replace it.";
  $("drop").classList.add("taken");
  if (file.model) return () => showResult(table, false);
  $("reading").hidden = false;
  for (const field of form.querySelectorAll("[name]")) field.value = wanted.get(field.name) ?? "";
  offerSheets(form, file.sheets, wanted.get("sheet"));
  offerModels([], wanted.get("use") ?? "");
  columns.reset(wanted);
  return describe(wanted, wanted);
}

async function take(file) {
  runner.cancel();
  hideResult();
  setAnswered(null);
  complain(null);
  $("question").hidden = $("reading").hidden = true;
  $("reading").firstElementChild.open = false;
  $("notes").replaceChildren();
  offerSheets(form, []);
  columns.show(null);
  const store = async (current) => {
    const wanted = new URLSearchParams({ table: await upload(file) });
    if (current()) remember(wanted);
    return open(wanted, current);
  };
  if (await load(store, "Taking the file")) target.focus();
}

async function compare() {
  // A field that was just left may have started a reading.
  for (let awaited = null; awaited !== reading; ) await (awaited = reading);
  if (!(await reading) || $("question").hidden || !form.reportValidity()) return;
  if (columns.doubtful.length) return $("doubts").querySelector("button").focus();
  const question = asked();
  remember(question);
  complain(null);
  const ended = await runner.run(`${addressOf(table)}/comparisons?${question}`);
  if (ended?.stage === "stopped") stop();
  if (ended?.stage !== "finished") return;
  $("python").textContent = ended.python;
  $("listing").open = false;
  showResult(ended.job, true);
  offerModels(ended.contenders, use.value);
  setAnswered(`${question}`);
}

function stop() {
  runner.cancel();
  runner.showStopped();
  const query = new URLSearchParams(location.search);
  query.set("stopped", "yes");
  remember(query);
}

target.required = true;
receive($("drop"), window, take);
runner.button.addEventListener("click", stop);
form.addEventListener("input", markAge);
form.addEventListener("change", (event) => changed(event.target.name));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  compare().catch(complain);
});

const opened = new URLSearchParams(location.search);
if (opened.has("table") && (await load((current) => open(opened, current)))) {
  if (opened.has("stopped")) runner.showStopped();
  else if (target.value) form.requestSubmit();
}
