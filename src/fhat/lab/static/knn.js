// Pointing at the maps shows a place's neighbours. A click or a tap changes points only if a tool is chosen.

import { figures, set, state } from "./bench.js";
import { draw } from "./charts.js";
import { $, oneAtATime } from "./common.js";
import { STEPS, listen, marksOf, placeOf, pointAt, sideOf, stepped, store, tell } from "./map.js";

const maps = [$("knn"), $("rule")];
let place = null; // [x, y] in the world's units
let held = null; // the point being moved: a row of the sample, or -1, -2 and so on for an added one
let pressed = null; // where on the screen a press began

const guided = () => $("bench").matches(".guided");
const tool = () => (guided() ? "look" : document.querySelector("[name=tool]:checked").value);

/** The row of the point nearest to `place`, if one is within `reach`, a share of the map's side. */
function rowNear(reach) {
  const gap = (point) => Math.hypot(point.x - place[0], point.y - place[1]);
  const nearest = [...figures.knn.blues, ...figures.knn.oranges].reduce((a, b) => (gap(b) < gap(a) ? b : a));
  return gap(nearest) < reach * sideOf(figures.knn) ? nearest.row : null;
}

/** What a click, a tap or Enter does at `place`. */
function useTool(reach) {
  const colour = ["blue", "orange"].indexOf(tool());
  const row = tool() === "remove" ? rowNear(reach) : null;
  if (colour >= 0) store("added", [...marksOf("added"), [colour, ...place].join("_")]);
  else if (row < 0) store("added", marksOf("added").toSpliced(-1 - row, 1));
  else if (row !== null) store("removed", [...new Set([...marksOf("removed"), String(row)])]);
}

function moveHeld() {
  const [added, own] = [marksOf("added"), -1 - held];
  if (own >= 0) store("added", added.with(own, [parseInt(added[own]), ...place].join("_")));
  else store("moved", [...marksOf("moved").filter((mark) => parseInt(mark) !== held), [held, ...place].join("_")]);
}

const look = oneAtATime(async () => {
  const wanted = () => place && held === null;
  const reply = wanted() && (await pointAt(place));
  const probe = place ? [{ x: place[0], y: place[1] }] : [];
  const shown = wanted() && reply;
  const layers = shown ? reply.layers : { spokes: [], reach: [] };
  await Promise.all([draw("knn", { probe, ...layers }), draw("rule", { probe })]);
  tell(shown && place ? reply.vote : "", maps, place, figures.knn);
});

function goTo(next) {
  place = next;
  if (place && held !== null) moveHeld();
  look();
}

function key(event) {
  if (!(event.key in STEPS) && !["Enter", " ", "Escape"].includes(event.key)) return;
  event.preventDefault();
  goTo(stepped(event, place, figures.knn));
  if (event.key === "Enter") useTool(0.05);
  if (event.key === " " && !guided()) held = held === null ? rowNear(Infinity) : null;
  if (event.key === "Escape") held = null;
  if (event.key === " ") goTo(place);
}

const reachOf = (event) => (event.pointerType === "mouse" ? 8 : 18) / event.currentTarget.clientWidth;

const handlers = {
  pointerdown(event) {
    if (event.button) return;
    place = placeOf(event, figures.knn);
    // A finger may be starting to scroll, so it picks a point up only with the Move tool.
    const grabs = tool() === "move" || (event.pointerType === "mouse" && tool() !== "remove" && !guided());
    held = grabs ? rowNear(reachOf(event)) : null;
    pressed = [event.clientX, event.clientY];
    event.currentTarget.setPointerCapture(event.pointerId);
  },
  pointermove(event) {
    if (pressed && Math.hypot(event.clientX - pressed[0], event.clientY - pressed[1]) < 3) return;
    pressed = null;
    goTo(placeOf(event, figures.knn));
    event.currentTarget.style.cursor = held !== null ? "grabbing" : guided() || rowNear(reachOf(event)) === null ? "" : "grab";
  },
  pointerup(event) {
    if (pressed) useTool(reachOf(event));
    pressed = held = null;
    look();
  },
  pointerleave: (event) => event.pointerType === "touch" || leave(),
  pointercancel: leave,
  // A finger that holds a point drags it. Any other scrolls the page.
  touchmove: (event) => held !== null && event.preventDefault(),
  keydown: key,
  blur: () => pressed || leave(),
};

function leave() {
  pressed = held = null;
  goTo(null);
}

for (const map of maps) listen(map, handlers, () => figures.knn);

$("bench").addEventListener("drawn", () => {
  $("undo").disabled = !state.added && !state.moved && !state.removed;
  const example = document.querySelector(".step:not([inert]) [data-look]");
  if (!maps.some((map) => map.matches(":hover, :focus"))) place = example && JSON.parse(example.dataset.look);
  look();
});
$("undo").addEventListener("click", () => set({ added: "", moved: "", removed: "" }));
