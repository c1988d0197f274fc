// Pointing at the map shows a leaf, and what the tool would do to it. Only a click, a tap or Enter changes the tree.

import { figures, set, state } from "./bench.js";
import { draw } from "./charts.js";
import { $, oneAtATime } from "./common.js";
import { STEPS, listen, marksOf, placeOf, pointAt, stepped, store, tell } from "./map.js";

const EDITS = ["vertical", "horizontal", "prune"];
let place = null;
let touched = false;

const look = oneAtATime(async () => {
  const wanted = () => place && state.model === "tree";
  const reply = wanted() && (await pointAt(place));
  await draw("map", wanted() && reply ? reply.layers : { pointed: [], knife: [] });
  tell(wanted() && reply ? reply.vote : "", [$("map")], place, figures.map);
});

function goTo(next) {
  if (!place && !next) return;
  place = next;
  look();
}

/** True if the tool changed the tree. */
function useTool(at) {
  const edit = EDITS.indexOf(state.tool);
  if (edit < 0 || state.model !== "tree") return false;
  store("cuts", [...marksOf("cuts"), [edit, ...at].join("_")]);
  return true;
}

const handlers = {
  pointerdown: (event) => (touched = event.pointerType === "touch"),
  pointermove: (event) => event.pointerType === "touch" || goTo(placeOf(event, figures.map)),
  // A finger that scrolls makes no click. One that cuts has nothing more to be shown.
  click(event) {
    const at = placeOf(event, figures.map);
    goTo(useTool(at) && touched ? null : at);
  },
  keydown(event) {
    if (!(event.key in STEPS) && event.key !== "Enter") return;
    event.preventDefault();
    goTo(stepped(event, place, figures.map));
    if (event.key === "Enter") useTool(place);
  },
  pointerleave: (event) => event.pointerType === "touch" || goTo(null),
  blur: () => goTo(null),
};
listen($("map"), handlers, () => figures.map);

// Changes made by hand belong to the tree that they were made on. This runs before the control's own change.
$("controls").addEventListener("input", ({ target }) => ["leaves", "n"].includes(target.name) && (state.cuts = ""), true);

$("bench").addEventListener("drawn", () => {
  $("undo").disabled = !state.cuts;
  $("undo").parentElement.hidden = state.model !== "tree";
  if (place) look();
});
$("undo").addEventListener("click", () => set({ cuts: "" }));
