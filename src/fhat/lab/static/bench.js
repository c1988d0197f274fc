// Ties a page's controls and guided steps to its address, and its figures and sentences to the server's replies.

import { draw, setup } from "./charts.js";
import { $, all, ask, complain, oneAtATime, tag } from "./common.js";

const [DECIMAL, PERCENT] = ["decimal", "percent"].map((style) => new Intl.NumberFormat("en", { style, maximumSignificantDigits: 4 }));
const { defaults } = setup;
const steps = all(".step");
let step; // the guided step on show, or undefined for the full controls
let attempt; // the thing to try that the address opened, if any
let limits = {};

/** Each control's value, as text. */
export const state = {};
/** The latest reply's figures. */
export let figures = {};

// The address. With no settings it opens the guide, and with settings but no step, the full controls.

const known = (search) => Object.fromEntries([...new URLSearchParams(search)].filter(([name]) => Object.hasOwn(defaults, name)));
const usual = () => ({ ...defaults, ...known(step?.dataset.settings) });
const beyond = (values) => new URLSearchParams(Object.entries(state).filter(([name, value]) => value !== String(values[name]))).toString();
export const query = () => beyond(defaults);

function address() {
  const [changes, number] = [beyond(usual()), steps.indexOf(step) + 1];
  if (!step) return `?${changes || "step=all"}`;
  return changes ? `?step=${number}&${changes}` : number > 1 ? `?step=${number}` : location.pathname;
}

function open(search) {
  const settings = known(search);
  step = steps[(new URLSearchParams(search).get("step") ?? (Object.keys(settings).length ? "all" : 1)) - 1];
  showStep();
  apply({ ...usual(), ...settings });
  attempt = all(".attempt").find(matches);
  showClaim();
  if (attempt) feature(attempt.dataset.figure);
}

// Back undoes one gesture: all that happens between a press and its release shares an entry in the history.
// Browsers limit how often a page may rewrite its address, so within a gesture that waits for a pause.
let held = false;
let sharing = false;
let pause;
const rewrite = () => history.replaceState(null, "", address());

function remember() {
  clearTimeout(pause);
  if (sharing) pause = setTimeout(rewrite, 120);
  else if (new URL(address(), location).search !== location.search) {
    history.pushState(null, "", address());
    sharing = held;
  }
}

for (const type of ["pointerdown", "keydown", "pointerup", "keyup", "popstate"]) {
  const mark = (event) => {
    if (event.repeat) return;
    clearTimeout(pause);
    if (type === "popstate") open(location.search);
    else if (sharing) rewrite();
    [held, sharing] = [type.endsWith("down"), false];
  };
  addEventListener(type, mark, true);
}

export function set(changes) {
  apply(changes);
  remember();
}

// What is on show

/** Leaves alone what has not changed, which spares the browser a layout. */
function say(slot, words) {
  if (words !== undefined && words !== slot.textContent) slot.textContent = words;
}

export function write(text) {
  for (const slot of all("[data-text]")) say(slot, text[slot.dataset.text]);
}

/** The guide and a narrow screen show one figure at a time. */
function feature(name) {
  for (const each of all("[data-panel]")) each.ariaCurrent = each.dataset.panel === name;
}

const refresh = oneAtATime(async () => {
  const [asked, guide] = [query(), step];
  try {
    const reply = await ask(`/api${location.pathname}?${asked}`);
    // A layer that the last reply drew, and this one does not, is emptied.
    const emptied = (name) => Object.fromEntries(Object.keys(figures[name] ?? {}).map((layer) => [layer, []]));
    figures = Object.fromEntries(Object.entries(reply.figures).map(([name, parts]) => [name, { ...emptied(name), ...parts }]));
    if (JSON.stringify(limits) !== JSON.stringify((limits = reply.limits))) showControls();
    const names = Object.keys(figures);
    const blank = Object.fromEntries((guide?.dataset.without.match(/\S+/g) ?? []).map((layer) => [layer, []]));
    const changed = await Promise.all(names.map((name) => draw(name, { ...figures[name], ...(name === guide?.dataset.figure && blank) })));
    write(reply.text);
    $("python").textContent = reply.python;
    complain(null);
    const moved = names.filter((_, place) => changed[place]);
    if (!step && !matches(attempt) && moved.length && !moved.some((name) => $(name).offsetParent)) feature(moved[0]);
    $("bench").dataset.shown = asked;
    $("bench").dispatchEvent(new Event("drawn"));
  } finally {
    if (asked === query() && guide === step) $("bench").ariaBusy = "false";
  }
});

function showControls() {
  for (const select of all("#controls select")) select.value = state[select.name];
  for (const slider of all("[data-stops]")) {
    const stops = JSON.parse(slider.dataset.stops);
    const gap = (stop) => Math.abs(stop - state[slider.name]);
    const stop = stops.toSorted((a, b) => gap(a) - gap(b) || a - b)[0];
    const format = "percent" in slider.dataset ? PERCENT : DECIMAL;
    slider.value = stops.indexOf(stop);
    slider.style.setProperty("--filled", slider.value / slider.max);
    slider.ariaValueText = format.format(Math.min(stop, limits[slider.name] ?? stop));
    say(slider.previousElementSibling, slider.ariaValueText);
  }
  for (const control of $("controls").children) {
    const [name, value] = control.dataset.only?.split("=") ?? [];
    control.hidden = state[name] !== value || (!!step && step.dataset.control !== control.dataset.name);
  }
}

function showStep() {
  const number = steps.indexOf(step) + 1;
  $("bench").classList.toggle("guided", !!step);
  for (const each of steps) each.inert = each !== step;
  all(".progress a").forEach((dot, place) => (dot.ariaCurrent = place === number - 1 ? "step" : null));
  if (!step) return;
  feature(step.dataset.figure);
  Object.assign($("before"), { search: `step=${number - 1}`, inert: number === 1 });
  Object.assign($("onward"), number < steps.length ? { search: `step=${number + 1}`, text: "Next" } : { search: "step=all", text: "Try it all" });
}

const matches = (link) => !!link && !step && !beyond({ ...defaults, ...known(link.search) });

/** A claim stays when the controls move on, marked as past, so that the figures do not jump under the pointer. */
function showClaim() {
  for (const link of all(".attempt")) link.ariaCurrent = matches(link);
  $("claim").hidden = !attempt;
  say($("claim"), attempt?.lastElementChild.textContent);
  $("claim").classList.toggle("past", !matches(attempt));
}

function apply(changes) {
  for (const name in defaults) if (name in changes) state[name] = String(changes[name]);
  $("bench").ariaBusy = "true";
  refresh();
  showControls();
  showClaim();
}

// What the user does

$("controls").addEventListener("input", ({ target }) => {
  const { stops } = target.dataset;
  set({ [target.name]: stops ? JSON.parse(stops)[target.value] : target.value });
});

for (const button of all(".redraw")) {
  button.onclick = () => set({ ...known(button.dataset.clears), [button.name]: (Number(state[button.name]) || 0) + 1 });
}

for (const link of all('main a[href^="?"]')) {
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open(link.search);
    remember();
    const { top, bottom } = $("bench").getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) $("bench").scrollIntoView();
    document.querySelector(".panel[aria-current=true]").scrollIntoView({ block: "nearest" });
  };
}

for (const { dataset } of all(".panel")) {
  const tab = tag("button", { type: "button", onclick: () => feature(dataset.panel) }, dataset.tab);
  $("tabs").appendChild(tab).dataset.panel = dataset.panel;
}
feature($("tabs").firstChild.dataset.panel);
open(location.search);
