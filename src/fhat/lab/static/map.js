// What the pages with a square map share: the place that is pointed at, and the words that are shown beside it.
// A square is a drawing, with its limits under `across` and `up`. A place is [x, y] in the world's units.

import { query, set, state, write } from "./bench.js";
import { $, ask, complain } from "./common.js";

const MOST_MARKS = 100;
export const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const tidy = (value) => Number(value.toFixed(2));
const between = (share, [low, high]) => tidy(low + Math.min(Math.max(share, 0.02), 0.98) * (high - low));
export const sideOf = (square) => square.across[1] - square.across[0];

/** The server's layers for this place, and its vote. */
export const pointAt = ([x, y]) => ask(`/api${location.pathname}/pointed?${query()}&x=${x}&y=${y}`);

/** A control's marks, each of them "tag_x_y", or a bare tag for a removed point. */
export const marksOf = (name) => state[name].match(name === "removed" ? /[^_]+/g : /[^_]+_[^_]+_[^_]+/g) ?? [];

export function store(name, marks) {
  if (marks.length <= MOST_MARKS) set({ [name]: marks.join("_") });
  else complain(new Error(`The page keeps at most ${MOST_MARKS} changes of one kind. Undo yours to go on.`));
}

export function placeOf(event, { across, up }) {
  const box = event.currentTarget.getBoundingClientRect();
  return [between((event.clientX - box.left) / box.width, across), between((box.bottom - event.clientY) / box.height, up)];
}

/** Where a key leads from `place`, or from the middle if there is none. */
export function stepped(event, place, square) {
  const [step, stride] = [STEPS[event.key] ?? [0, 0], event.shiftKey ? 0.1 : 0.02];
  return [square.across, square.up].map((limits, axis) => {
    const share = place ? (place[axis] - limits[0]) / sideOf(square) : 0.5;
    return between(share + step[axis] * stride, limits);
  });
}

/** The vote is told on the map that is being pointed at, a little above or below the place. */
export function tell(vote, maps, place, square) {
  write({ vote });
  if (!vote) return;
  const map = maps.find((each) => each.offsetParent && each.matches(":hover, :focus")) ?? maps.find((each) => each.offsetParent);
  if (!map) return;
  if ($("vote").parentElement !== map) map.append($("vote"));
  const down = (map.clientHeight * (square.up[1] - place[1])) / sideOf(square);
  const above = down > 90 && map.getBoundingClientRect().top + down > 220;
  $("vote").style.top = `${Math.min(down + (above ? -90 : 55), map.clientHeight - 20)}px`;
}

/** Lets a map take the keyboard, and gives it its handlers, which wait until `ready` says that it is drawn. */
export function listen(map, handlers, ready) {
  Object.assign(map, { tabIndex: 0, role: "application" });
  map.setAttribute("aria-describedby", "hint");
  for (const [type, handle] of Object.entries(handlers)) {
    map.addEventListener(type, (event) => void (ready() && handle(event)), { passive: false });
  }
}
