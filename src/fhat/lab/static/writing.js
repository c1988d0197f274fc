// Written explanations. Each keystroke goes into the browser's own storage, and stays there until the history has it.

import { $, all, ask, complain, oneAtATime, tag } from "./common.js";

export const post = (name, body = {}) => ask(`/api/practice/${name}`, { method: "POST", body: JSON.stringify(body) });
const unsent = () => Object.entries(localStorage).filter(([key]) => key.startsWith("unsent:"));

// A box writes to a draft of its own. `seen` is the time of the saved text that it started from.
const boxes = all("[data-task]").map((task) => {
  const box = { task, item: task.dataset.task, area: task.querySelector("textarea"), draft: crypto.randomUUID(), seen: "" };
  box.area.oninput = () => {
    const { item, draft, seen, area } = box;
    localStorage[`unsent:${draft}`] = JSON.stringify({ item, draft, seen, text: area.value });
    synchronise();
  };
  return box;
});

/** Shows the saved versions of one explanation, which come newest first. */
function takeUp(box, [latest, ...earlier]) {
  if (latest && latest.draft !== box.draft && latest.at !== box.seen) {
    if (box.area.value && !latest.text.includes(box.area.value)) {
      box.task.querySelector(".changed").hidden = false;
      box.task.querySelector(".versions").open = true;
    }
    Object.assign(box, { draft: crypto.randomUUID(), seen: latest.at }).area.value = latest.text;
  }
  box.area.disabled = false;
  const others = earlier.filter(({ text }) => !latest.text.includes(text));
  box.task.querySelector(".versions").hidden = !others.length;
  box.task.querySelector(".versions div").replaceChildren(...others.map(({ text }) => tag("blockquote", {}, text)));
}

async function exchange() {
  try {
    for (const [key, entry] of unsent()) {
      await post("write", JSON.parse(entry));
      if (localStorage[key] === entry) localStorage.removeItem(key);
    }
  } catch (error) {
    Object.assign($("saved"), { className: "weak", textContent: "Not saved yet. This browser keeps your text until the lab can save it." });
    throw error;
  }
  const written = await post("writings");
  for (const box of boxes) if (!localStorage[`unsent:${box.draft}`]) takeUp(box, written[box.item] ?? []);
  if ($("saved").className || $("task").offsetParent) complain(null);
  Object.assign($("saved"), { className: "", textContent: unsent().length ? "Saving…" : "It is saved as you type." });
}

// Any tab sends what another has left, so the lock keeps an older text from arriving after a newer one.
export const synchronise = oneAtATime(() => navigator.locks.request("writings", exchange));

// Loading and saving both carry on if the lab was stopped and started again.
const unloaded = () => $("task").offsetParent && boxes.some(({ area }) => area.disabled);
setInterval(() => (unsent().length || unloaded()) && synchronise(), 1000);
addEventListener("focus", () => $("task").offsetParent && synchronise());
addEventListener("beforeunload", (event) => $("saved").className && event.preventDefault());

function showTask() {
  sessionStorage.task = $("task").value;
  for (const { task, item } of boxes) task.hidden = item !== $("task").value;
}
if (boxes.some(({ item }) => item === sessionStorage.task)) $("task").value = sessionStorage.task;
$("task").onchange = showTask;
showTask();
