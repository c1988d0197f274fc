// Pointing at the maps shows a place's neighbours. A click or a tap changes points only if a tool is chosen.

import { figures, query, set, state, write } from "./bench.js";
import { draw } from "./charts.js";
import { $, ask, complain, oneAtATime } from "./common.js";

const MOST_MARKS = 100;
const maps = [$("knn"), $("rule")];
let place = null; // [x, y] in the world's units
let held = null; // the point being moved: a row of the sample, or -1, -2 and so on for an added one
let pressed = null; // where on the screen a press began

const tidy = (value) => Number(value.toFixed(2));
const between = (share, [low, high]) => tidy(low + Math.min(Math.max(share, 0.02), 0.98) * (high - low));
const guided = () => $("bench").matches(".guided");
const tool = () => (guided() ? "look" : document.querySelector("[name=tool]:checked").value);
const side = () => figures.knn.across[1] - figures.knn.across[0];

function placeOf(event) {
  const box = event.currentTarget.getBoundingClientRect();
  return [
    between((event.clientX - box.left) / box.width, figures.knn.across),
    between((box.bottom - event.clientY) / box.height, figures.knn.up),
  ];
}

/** The row of the point nearest to `place`, if one is within `reach`, a share of the map's side. */
function rowNear(reach) {
  const gap = (point) => Math.hypot(point.x - place[0], point.y - place[1]);
  const nearest = [...figures.knn.blues, ...figures.knn.oranges].reduce((a, b) => (gap(b) < gap(a) ? b : a));
  return gap(nearest) < reach * side() ? nearest.row : null;
}

const marksOf = (name) => state[name].match(name === "removed" ? /[^_]+/g : /[^_]+_[^_]+_[^_]+/g) ?? [];

function store(name, marks) {
  if (marks.length <= MOST_MARKS) set({ [name]: marks.join("_") });
  else complain(new Error(`At most ${MOST_MARKS} points can be ${name}. Undo your changes to go on.`));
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

/** The vote is told on the map that is being pointed at, a little above or below the place. */
function tell(vote) {
  write({ vote });
  if (!vote) return;
  const map = maps.find((each) => each.offsetParent && each.matches(":hover, :focus")) ?? maps.find((each) => each.offsetParent);
  if (!map) return;
  if ($("vote").parentElement !== map) map.append($("vote"));
  const down = (map.clientHeight * (figures.knn.up[1] - place[1])) / side();
  const above = down > 90 && map.getBoundingClientRect().top + down > 220;
  $("vote").style.top = `${Math.min(down + (above ? -90 : 55), map.clientHeight - 20)}px`;
}

const look = oneAtATime(async () => {
  const wanted = () => place && held === null;
  const reply = wanted() && (await ask(`/api/knn/neighbours?${query()}&x=${place[0]}&y=${place[1]}`));
  const probe = place ? [{ x: place[0], y: place[1] }] : [];
  const shown = wanted() && reply;
  const layers = shown ? reply.layers : { spokes: [], reach: [] };
  await Promise.all([draw("knn", { probe, ...layers }), draw("rule", { probe })]);
  tell(shown && place ? reply.vote : "");
});

function goTo(next) {
  place = next;
  if (place && held !== null) moveHeld();
  look();
}

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function key(event) {
  if (!(event.key in STEPS) && !["Enter", " ", "Escape"].includes(event.key)) return;
  event.preventDefault();
  const { across, up } = figures.knn;
  const [right, above] = STEPS[event.key] ?? [0, 0];
  const stride = event.shiftKey ? 0.1 : 0.02;
  const shareOf = (axis, low) => (place ? (place[axis] - low) / side() : 0.5);
  goTo([between(shareOf(0, across[0]) + right * stride, across), between(shareOf(1, up[0]) + above * stride, up)]);
  if (event.key === "Enter") useTool(0.05);
  if (event.key === " " && !guided()) held = held === null ? rowNear(Infinity) : null;
  if (event.key === "Escape") held = null;
  if (event.key === " ") goTo(place);
}

const reachOf = (event) => (event.pointerType === "mouse" ? 8 : 18) / event.currentTarget.clientWidth;

const handlers = {
  pointerdown(event) {
    if (event.button) return;
    place = placeOf(event);
    // A finger may be starting to scroll, so it picks a point up only with the Move tool.
    const grabs = tool() === "move" || (event.pointerType === "mouse" && tool() !== "remove" && !guided());
    held = grabs ? rowNear(reachOf(event)) : null;
    pressed = [event.clientX, event.clientY];
    event.currentTarget.setPointerCapture(event.pointerId);
  },
  pointermove(event) {
    if (pressed && Math.hypot(event.clientX - pressed[0], event.clientY - pressed[1]) < 3) return;
    pressed = null;
    goTo(placeOf(event));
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

for (const map of maps) {
  Object.assign(map, { tabIndex: 0, role: "application" });
  map.setAttribute("aria-describedby", "hint");
  for (const [type, handle] of Object.entries(handlers)) {
    map.addEventListener(type, (event) => void (figures.knn && handle(event)), { passive: false });
  }
}

$("bench").addEventListener("drawn", () => {
  $("undo").disabled = !state.added && !state.moved && !state.removed;
  const example = document.querySelector(".step:not([inert]) [data-look]");
  if (!maps.some((map) => map.matches(":hover, :focus"))) place = example && JSON.parse(example.dataset.look);
  look();
});
$("undo").addEventListener("click", () => set({ added: "", moved: "", removed: "" }));
