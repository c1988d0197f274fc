// The page's live charts. A drawing holds rows for a chart's layers, and its axis limits.

import { $, tag } from "./common.js";
import { label, matters } from "./labels.js";

export const setup = JSON.parse($("setup").textContent);
const charts = {};

async function embed(name) {
  const holder = $(name);
  const specification = setup.charts[name];
  const size = () => ({ width: holder.clientWidth || 300, height: holder.clientHeight || 300 });
  const options = { renderer: "svg", actions: false, tooltip: false, hover: false, defaultStyle: false };
  holder.append(tag("div"), tag("div", { className: "labels" }));
  const { view } = await vegaEmbed(holder.firstChild, { ...specification, ...size(), background: null }, options);
  const drawing = {};
  let visible = false; // kept here, because asking the browser would make it lay the page out in mid-draw
  const relabel = () => visible && label(holder, view, specification.usermeta, drawing);
  const fit = () => view.width(size().width).height(size().height);
  new ResizeObserver(() => (visible = holder.clientWidth > 0) && view.runAsync(null, fit).then(relabel)).observe(holder);
  return { view, drawing, relabel, texts: {} };
}

/** Swaps only the layers and limits that differ from what the chart has. True if any did. */
export async function draw(name, parts) {
  const { view, drawing, relabel, texts } = await (charts[name] ??= embed(name));
  const changed = Object.entries(parts).filter(([part, value]) => texts[part] !== (texts[part] = JSON.stringify(value)));
  if (!changed.length) return false;
  await view.runAsync(null, () => {
    for (const [part, value] of changed) {
      drawing[part] = value;
      if (part in setup.charts[name].datasets) view.data(part, value);
      else view.signal(part, value);
    }
  });
  const layers = setup.charts[name].usermeta;
  if (changed.some(([part]) => ["across", "up"].includes(part) || (part in layers && matters(layers[part])))) relabel();
  return true;
}
