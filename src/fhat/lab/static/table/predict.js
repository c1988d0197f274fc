// Predictions for a second file.

import { $, ask, say, tag } from "../common.js";
import { addressOf, filled, offerSheets, receive, upload } from "./files.js";
import { Runner } from "./jobs.js";

const form = $("predicting");
const runner = new Runner($("predicting-bar"));
const [title, hint] = $("drop-rows").querySelectorAll("b, span");
const blank = [title.textContent, hint.textContent];

let model = null; // its address
let table = null;
let turn = 0; // goes up with each file and each model, so that replies about earlier ones are dropped

function clear() {
  runner.cancel();
  say($("predicting-problem"), null);
  $("predictions").hidden = true;
}

function forgetFile() {
  turn++;
  table = null;
  clear();
  [title.textContent, hint.textContent] = blank;
  for (const field of form.querySelectorAll("[name=keep], .how [name]")) field.value = "";
  offerSheets(form, []);
  $("predict").disabled = true;
}

export function showModel(address, { intervals, reasons }) {
  model = address;
  form.reset();
  forgetFile();
  for (const [field, offered] of [[form.elements.interval, intervals], [form.elements.why, reasons]]) {
    field.disabled = field.parentElement.hidden = !offered;
  }
  form.elements.interval.value = "0.9";
}

async function predict() {
  say($("predicting-problem"), null);
  const ended = await runner.run(`${model}/predictions?${filled([["table", table], ...new FormData(form)])}`);
  if (ended?.stage === "stopped") runner.showStopped();
  if (ended?.stage !== "finished") return;
  const [names, ...rows] = ended.first;
  const line = (kind, cells) => tag("tr", {}, ...cells.map((cell) => tag(kind, {}, cell)));
  $("preview").tHead.replaceChildren(line("th", names));
  $("preview").tBodies[0].replaceChildren(...rows.map((cells) => line("td", cells)));
  $("count").textContent = ended.count;
  $("predicting-notes").replaceChildren(...ended.notes.map((note) => tag("li", {}, note)));
  $("get-predictions").href = `/api/jobs/${ended.job}/predictions`;
  $("predictions").hidden = false;
}

async function take(file) {
  forgetFile();
  const mine = turn;
  runner.show({ doing: "Taking the file" });
  try {
    const token = await upload(file);
    const about = await ask(`${addressOf(token)}/file`);
    if (mine !== turn) return;
    table = token;
    title.textContent = about.name;
    hint.textContent = "Drop another file to replace it.";
    offerSheets(form, about.sheets);
    $("predict").disabled = false;
    await predict();
  } catch (error) {
    if (mine !== turn) return;
    runner.show();
    say($("predicting-problem"), error);
  }
}

receive($("drop-rows"), form, take);
runner.button.addEventListener("click", () => {
  turn++;
  runner.cancel();
  runner.showStopped();
});
// The predictions on the page always belong to the settings beside them.
form.addEventListener("input", ({ target }) => target.name && table && clear());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  predict().catch((error) => say($("predicting-problem"), error));
});
