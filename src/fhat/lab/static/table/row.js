// The form for one row, whose prediction and reasons follow each keystroke.

import { $, ask, oneAtATime, say, tag } from "../common.js";
import { offer } from "./files.js";

let model = null; // its address
let inputs = [];

function control({ kind, value, levels, complete }, id) {
  if (complete) {
    const select = tag("select", { id });
    offer(select, "(missing)", levels, value);
    return [select];
  }
  const input = tag("input", { id, type: kind === "number" ? "number" : "text", step: "any", value, placeholder: "(missing)" });
  if (!levels) return [input];
  input.setAttribute("list", `${id}-levels`);
  return [input, tag("datalist", { id: `${id}-levels` }, ...levels.map((level) => new Option(level)))];
}

export function showFields(address, fields) {
  model = address;
  const controls = document.createDocumentFragment();
  for (const [place, field] of fields.entries()) {
    const id = `input-${place}`;
    const label = tag("label", { htmlFor: id }, field.name, " ", tag("small", {}, field.hint ?? ""));
    controls.append(tag("div", { className: "control" }, label, ...control(field, id)));
  }
  $("inputs").replaceChildren(controls);
  inputs = [...$("inputs").querySelectorAll("input, select")];
  $("verdict").hidden = $("why").hidden = true;
  update();
}

function valueOf(input) {
  if (input.validity.badInput) throw new Error(`Give a number for "${input.labels[0].firstChild.data}", or leave it empty.`);
  if (input.value === "") return null;
  return input.type === "number" ? input.valueAsNumber : input.value;
}

function show({ target, prediction, chances = "", range = "", reasons = [], notes }) {
  $("predicted-name").textContent = `Predicted ${target}`;
  $("predicted").textContent = prediction;
  $("spread").textContent = [chances, range].filter(Boolean).join(". ");
  $("row-notes").replaceChildren(...notes.map((note) => tag("li", {}, note)));
  const longest = Math.max(...reasons.map(({ size = 0 }) => Math.abs(size)));
  const line = ({ label, text, size }) => {
    const bar = tag("i", { className: size < 0 ? "down" : "up" });
    bar.style.width = `${size ? (50 * Math.abs(size)) / longest : 0}%`;
    return tag("tr", {}, tag("th", { scope: "row" }, label), tag("td", { className: "bar" }, bar), tag("td", {}, text));
  };
  $("reasons").replaceChildren(...reasons.map(line));
  $("verdict").hidden = false;
  $("why").hidden = !reasons.length;
}

const update = oneAtATime(async () => {
  const asked = model;
  try {
    const reply = await ask(`${asked}/row`, { method: "POST", body: JSON.stringify(inputs.map(valueOf)) });
    if (asked !== model) return;
    show(reply);
    say($("row-problem"), null);
  } catch (error) {
    if (asked === model) say($("row-problem"), error);
  }
});

$("inputs").addEventListener("input", update);
