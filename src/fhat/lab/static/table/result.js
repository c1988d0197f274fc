// What a comparison or a saved model gives: the report, the form for one row, and predictions for a file.

import { $, all, ask, say } from "../common.js";
import { showModel } from "./predict.js";
import { showFields } from "./row.js";

const frame = $("report");
const paper = $("paper").attachShadow({ mode: "open" });
const views = all("#views button");

let shown = null; // the token of the model on the page
let prepared = null; // and of the one that its forms are for

/** The forms wait until they are looked at, since they need the model in the server's memory. */
async function prepare() {
  if (prepared === shown) return;
  const token = (prepared = shown);
  const address = `/api/models/${encodeURIComponent(token)}`;
  $("using").hidden = true;
  say($("model-problem"), null);
  try {
    const about = await ask(address);
    if (token !== shown) return;
    $("about").textContent = [about.heading, ...about.notes].join(" ");
    showFields(address, about.fields);
    showModel(address, about);
    $("using").hidden = false;
  } catch (error) {
    if (token !== shown) return;
    prepared = null;
    say($("model-problem"), error);
  }
}

function look(view) {
  for (const button of views) button.ariaPressed = button.value === view;
  $("result").dataset.view = view;
  if (view !== "report") prepare();
}

export function hideResult() {
  shown = prepared = null;
  $("result").hidden = true;
}

/** `token` is a finished comparison's if `compared`, and otherwise a saved model's. */
export function showResult(token, compared) {
  $("result").hidden = false;
  if (token === shown) return;
  shown = token;
  $("result").classList.toggle("compared", compared);
  $("title").textContent = compared ? "The answer" : "Your saved model";
  if (compared) {
    $("get-report").href = `/api/jobs/${token}/report`;
    $("get-model").href = `/api/jobs/${token}/model`;
    frame.contentWindow.location.replace($("get-report").href);
  }
  look(compared ? "report" : "row");
  $("views").scrollIntoView({ block: "nearest" });
}

for (const button of views) button.addEventListener("click", () => look(button.value));

// The frame grows to the report's height, so that the page has one scroll bar.
frame.addEventListener("load", () => {
  const root = frame.contentDocument.documentElement;
  new ResizeObserver(() => (frame.style.height = `${root.offsetHeight + 1}px`)).observe(root);
});

// A browser prints a frame as one tall picture, cut wherever a page ends. A copy breaks between figures.
addEventListener("beforeprint", () => {
  const parts = frame.contentDocument.querySelectorAll("body > style, .fhat-report");
  paper.replaceChildren(...[...parts].map((part) => document.importNode(part, true)));
});
addEventListener("afterprint", () => paper.replaceChildren());
