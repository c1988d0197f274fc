// Names each curve on the chart itself, at the spot along it that covers least of anything else.

import { tag } from "./common.js";

const TALL = 16;
const SIDES = [[0, -1], [0, 1], [-1, -1], [1, -1], [-1, 1], [1, 1], [-1, 0], [1, 0]];
// What it costs to cover one point of each kind of layer. Marks that follow a slider cost nothing unless they
// are named, so that names stay still while it moves.
const WEIGHTS = { line: 1, level: 1, outline: 1, dots: 1, spans: 0.5, lines: 0.1, words: 10 };
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 12.5px ${getComputedStyle(document.body).fontFamily}`;

export const matters = (layer) => layer.label || layer.kind in WEIGHTS;

const some = (points, most) => points.filter((_, index) => index % Math.ceil(points.length / most) === 0);
const within = (place, margin, size) => Math.max(margin, Math.min(place, size - margin));

function along(from, to) {
  const count = Math.min(Math.ceil(Math.hypot(to[0] - from[0], to[1] - from[1]) / 6), 200) || 1;
  const points = [];
  for (let step = 0; step < count; step++) points.push(from.map((start, axis) => start + ((to[axis] - start) * step) / count));
  return points;
}

/** Points along a layer, in pixels. A point in an area also carries the area's thickness there. */
function trace(kind, rows, view) {
  const [x, y] = [view.scale("x"), view.scale("y")];
  const [width, height] = [x.range()[1], y.range()[0]];
  const joined = (points) => points.slice(1).flatMap((point, at) => along(points[at], point));
  const top = (row) => Math.max(y(row.y), 0);
  const kinds = {
    level: () => along([0, y(rows[0].y)], [width, y(rows[0].y)]),
    marker: () => along([x(rows[0].x), 0], [x(rows[0].x), height]),
    line: () => joined(rows.map((row) => [x(row.x), y(row.y)])),
    area: () => joined(rows.map((row) => [x(row.x), (top(row) + y(row.y2)) / 2, y(row.y2) - top(row)])),
    spans: () => rows.flatMap((row) => along([x(row.x), y(row.y)], [x(row.x2), y(row.y2)])),
    boxes: () => rows.map((row) => [(x(row.x) + x(row.x2)) / 2, top(row)]),
    outline: () => rows[0].coordinates.flat().map((point) => [x(point[0]), y(point[1])]),
  };
  const points = kinds[kind]?.() ?? some(rows, 300).map((row) => [x(row.x), y(row.y)]);
  return some(points.filter(([across, down]) => across >= 0 && across <= width && down >= 0 && down <= height), 300);
}

/** A layer's first row may hold `words`, which replace its usual name. */
export function label(holder, view, layers, drawing) {
  const [width, height] = [view.scale("x").range()[1], view.scale("y").range()[0]];
  const shown = Object.entries(layers)
    .filter(([name, layer]) => drawing[name]?.length && matters(layer))
    .map(([name, layer]) => ({ ...layer, words: drawing[name][0].words ?? layer.label, points: trace(layer.kind, drawing[name], view) }));
  const placed = [];

  const obstacles = shown.flatMap((layer) => {
    const weight = WEIGHTS[layer.kind] ?? (layer.kind === "area" ? 0 : 1);
    return weight ? layer.points.map(([x, y]) => ({ x, y, layer, weight })) : [];
  });

  function cost(spot, nearby) {
    let sum = -spot.x / width / 2;
    for (const other of placed) if (Math.abs(other.x - spot.x) < other.half + spot.half + 6 && Math.abs(other.y - spot.y) < TALL) sum += 500;
    for (const { x, y, layer, weight } of nearby) {
      const gap = Math.max(Math.abs(x - spot.x) - spot.half, Math.abs(y - spot.y) - TALL / 2);
      sum += weight * (gap < 2 ? 3 : gap < 14 && layer !== spot.layer ? 0.2 : 0);
    }
    return sum;
  }

  // Layers with the fewest spots to choose from go first.
  for (const layer of shown.filter(({ words }) => words).sort((a, b) => a.points.length - b.points.length)) {
    const half = ruler.measureText(layer.words).width / 2;
    const clear = layer.kind === "here" ? 10 : 5;
    const spots = some(layer.points, 20).flatMap(([x, y, thickness]) => {
      const nearby = obstacles.filter((other) => Math.abs(other.y - y) < 40 && Math.abs(other.x - x) < 2 * half + 24);
      // Where two curves run together, a name could belong to either.
      const rival = (other) => other.layer !== layer && other.layer.kind === "line" && Math.abs(other.x - x) + Math.abs(other.y - y) < 10;
      const shared = layer.kind === "line" && nearby.some(rival);
      const base = (shared ? 12 : 0) - Math.min(thickness ?? 0, 60) / 2;
      return (layer.kind === "area" ? (thickness > 2 ? [[0, 0]] : []) : SIDES).map(([right, down], rank) => {
        const [across, high] = [x + right * (half + clear), y + down * (TALL / 2 + clear)];
        const spot = { layer, half, x: within(across, half + 2, width), y: within(high, TALL / 2, height) };
        spot.cost = base + cost(spot, nearby) + Math.hypot(spot.x - across, spot.y - high) / 4 + rank / 20;
        return spot;
      });
    });
    if (spots.length) placed.push(spots.reduce((best, spot) => (spot.cost < best.cost ? spot : best)));
  }
  const { left, top } = view.padding();
  const names = placed.map(({ layer, x, y }) =>
    tag("span", { className: layer.kind, style: `left: ${left + x}px; top: ${top + y}px; --tone: ${layer.colour}` }, layer.words),
  );
  holder.querySelector(".labels").replaceChildren(...names);
}
