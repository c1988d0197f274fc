// The practice page. Marking and choosing happen on the server; text only ever reaches the page as text.

import { $, all, complain, tag } from "./common.js";
import { post, synchronise } from "./writing.js";

const LETTERS = "ABCDEFGH";
const topics = () => all("#topics input:checked").map((box) => box.value);
let mode;

function fillTable(table, rows) {
  table.replaceChildren();
  rows.forEach((row, place) => table.insertRow().append(...row.map((cell) => tag(place ? "td" : "th", {}, cell))));
}

const paragraphs = (lines) => lines.map((line) => tag("p", {}, line));

// Steps run in order.
let queue = Promise.resolve();
let running = 0;
function run(work) {
  running += 1;
  queue = queue.then(work).then(() => complain(null), complain).finally(() => (running -= 1));
}

// A press does nothing while a step is running. Nor does the second half of a double tap or a double Enter, which
// would land on whatever has taken the first one's place, before the student has seen it.
let before = {};
function secondHalf({ currentTarget: button, timeStamp: time, detail: pointer, clientX, clientY }) {
  const [x, y] = pointer ? [clientX, clientY] : [0, 0];
  if (button !== before.button && time - before.time < 500 && Math.hypot(x - before.x, y - before.y) < 40) return true;
  before = { button, time, x, y };
  return false;
}
const pressed = (work) => (event) => {
  event?.preventDefault();
  if (!running && !(event && secondHalf(event))) run(work);
};

// Questions

let turn;
const round = () => ({
  round: (sessionStorage.round ??= crypto.randomUUID()),
  topics: topics(),
  skipped: Number(sessionStorage.skipped ?? 0),
});

function curve([header, ...rows]) {
  const drawn = (name, attributes, text = "") => {
    const shape = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const pair of Object.entries(attributes)) shape.setAttribute(...pair);
    return Object.assign(shape, { textContent: text });
  };
  const top = Math.max(...rows.flatMap((row) => row.slice(1).map(Number)));
  const x = (place) => 16 + (268 * place) / (rows.length - 1);
  const picture = drawn("svg", { viewBox: "0 0 300 210", role: "img", "aria-label": "The table, drawn as two curves" });
  picture.append(drawn("path", { d: "M4 24V172H296", fill: "none", stroke: "var(--grey)" }));
  ["var(--blue)", "var(--red)"].forEach((colour, line) => {
    const heights = rows.map((row) => 170 - (140 * row[line + 1]) / top);
    const points = heights.map((y, place) => `${x(place)},${y}`).join(" ");
    picture.append(drawn("polyline", { points, stroke: colour, "stroke-dasharray": line ? "none" : "6 4" }));
    // The held-out curve is named above its higher end, and the training curve under its last stretch.
    const right = !line || heights.at(-1) < heights[0];
    const name = line ? { x: right ? 290 : 12, y: 22 } : { x: x(rows.length - 2), y: Math.min(heights.at(-2) + 16, 167) };
    picture.append(drawn("text", { ...name, fill: colour, "text-anchor": right ? "end" : "start" }, header[line + 1]));
  });
  const label = (at, y, text) => drawn("text", { x: at, y, "text-anchor": "middle" }, text);
  picture.append(...rows.map((row, place) => label(x(place), 188, row[0])), label(150, 205, `${header[0]} (more flexible →)`));
  return picture;
}

function optionButton(text, index) {
  const button = tag("button", { ariaKeyShortcuts: LETTERS[index] }, tag("kbd", {}, LETTERS[index]), tag("span", {}, text));
  button.onclick = pressed(() => answer(`${LETTERS[index]})`, index));
  return button;
}

function showDots(results) {
  const dot = (_, place) => tag("li", { className: { true: "right", false: "wrong" }[results[place]] ?? "" });
  $("dots").replaceChildren(...Array.from({ length: turn.count }, dot));
}

function setOpen(open) {
  for (const control of all("#options button, #typed")) control.disabled = !open;
  $("help").hidden = $("check").hidden = !open;
  $("feedback").hidden = open;
  $("again").textContent = "";
}

async function nextQuestion() {
  const slow = setTimeout(() => ($("waiting").hidden = false), 700);
  showQuestion(await post("next", round()).finally(() => clearTimeout(slow)));
  delete sessionStorage.reading;
}

function showQuestion(next) {
  turn = next;
  $("waiting").hidden = true;
  $("asking").hidden = !!turn.summary;
  $("ending").hidden = !turn.summary;
  if (turn.summary) return $("summary").replaceChildren(...paragraphs(turn.summary));
  $("where").textContent = [`Question ${turn.number}`, turn.topic, turn.reason].filter(Boolean).join(" · ");
  showDots(turn.results);
  $("prompt").textContent = turn.prompt;
  fillTable($("given"), turn.table);
  $("curve").replaceChildren(...(turn.curve ? [curve(turn.table)] : []));
  $("options").replaceChildren(...(turn.options ?? []).map(optionButton));
  $("form").hidden = !!turn.options;
  $("rule").textContent = turn.rule ?? "Choose one, or press its letter.";
  $("review").hidden = !sessionStorage.marked;
  $("skip").hidden = !turn.skippable;
  $("typed").value = "";
  setOpen(true);
}

/** Brings as much of a part into sight as fits, and always its beginning. */
function reveal(part) {
  for (const each of [part, part.firstElementChild]) each.scrollIntoView({ block: "nearest" });
}

async function advance() {
  await nextQuestion();
  $(turn.summary ? "another" : turn.options ? "prompt" : "typed").focus({ preventScroll: true });
  reveal($(turn.summary ? "ending" : "asking"));
}

async function answer(typed, chosen) {
  const { after, item, seed } = turn;
  const marked = await post("answer", { ...round(), after, item, seed, typed });
  if (marked.again) {
    $("again").textContent = `${marked.again} This does not count against you.`;
    return $("typed").select();
  }
  sessionStorage.marked = JSON.stringify({ asked: turn, marked, typed, chosen });
  showMark();
}

/** The last mark is kept, so that it outlasts a reload and can be called back. */
function showMark() {
  const { asked, marked, typed, chosen } = JSON.parse(sessionStorage.marked);
  const outcome = marked.right ? "right" : "wrong";
  sessionStorage.reading = true;
  showQuestion(asked);
  $("typed").value = typed;
  $("options").children[chosen]?.classList.add(outcome);
  $("options").children[marked.option]?.classList.add("right");
  $("verdict").className = outcome;
  showDots(marked.results);
  $("verdict").textContent = marked.verdict;
  $("note").textContent = marked.note;
  $("result").textContent = marked.solution.pop();
  $("steps").replaceChildren(...marked.solution.map((step) => tag("li", {}, step)));
  $("reading").textContent = marked.reading && `Read ${marked.reading}.`;
  $("page").hidden = !marked.page;
  if (marked.page) Object.assign($("page"), { href: marked.page.address, textContent: `Try it in the lab: ${marked.page.title}` });
  $("checkpoint").replaceChildren(...paragraphs(marked.checkpoint));
  setOpen(false);
  $("next").focus({ preventScroll: true });
  reveal($("feedback"));
}

$("check").onclick = pressed(() => answer($("typed").value));
$("give-up").onclick = pressed(() => answer("?"));
$("skip").onclick = pressed(() => {
  sessionStorage.skipped = turn.number;
  return advance();
});
for (const button of all("#review, #review-last")) button.onclick = pressed(showMark);
$("next").onclick = pressed(advance);
$("another").onclick = pressed(() => {
  delete sessionStorage.round;
  delete sessionStorage.skipped;
  return advance();
});

// Flashcards

let card;
const sitting = crypto.randomUUID();

async function nextCard(result = {}) {
  card = await post("card", { round: sitting, topics: topics(), ...result });
  $("card-topic").textContent = card.topic ?? "";
  $("card-note").textContent = card.note;
  $("front").textContent = card.front ?? "No more cards are due.";
  $("back").textContent = card.back ?? "";
  $("back").hidden = $("grades").hidden = true;
  $("turn").hidden = !card.item;
}

$("turn").onclick = pressed(() => {
  $("back").hidden = $("grades").hidden = false;
  $("turn").hidden = true;
  $("knew").focus();
});
for (const [id, knew] of [["knew", true], ["forgot", false]]) {
  $(id).onclick = pressed(() => nextCard({ item: card.item, after: card.after, knew }).then(() => $("turn").focus()));
}

// Progress

async function showProgress(change) {
  const { topics: rows, exam } = await post("progress", change);
  const cells = (row) => [row.title, `${row.tried}/${row.skills}`, row.recent ? `${row.right}/${row.recent}` : "", row.due + row.cards_due, row.verdict];
  fillTable($("standings"), [["Topic", "Tried", "Right", "Due", "Standing"], ...rows.map(cells)]);
  rows.forEach((row, place) => {
    $("standings").rows[place + 1].lastChild.className = { "needs work": "weak", "looks solid": "solid" }[row.verdict] ?? "";
  });
  $("exam").value = exam;
  $("exam-note").textContent = exam ? `Reviews come more often as ${exam} gets near.` : "Set a date, and reviews will be brought forward to fit before it.";
}

$("exam-form").onsubmit = (event) => {
  event.preventDefault();
  run(() => showProgress({ exam: $("exam").value }));
};

// The page as a whole

const modes = {
  questions: () => turn ?? (sessionStorage.reading ? showMark() : advance()),
  cards: () => nextCard().then(() => $("turn").focus()),
  explain: () => void synchronise(), // it reports its own troubles
  progress: () => showProgress(),
};

/** An address that names no mode, such as the skip link's, leaves the student where they were. */
function show() {
  const wanted = [location.hash.slice(1), sessionStorage.mode, "questions"].find((name) => Object.hasOwn(modes, name));
  if (wanted === mode) return;
  sessionStorage.mode = mode = wanted;
  for (const link of all(".modes a")) link.ariaCurrent = link.hash === `#${mode}` ? "true" : null;
  for (const section of all("[data-mode]")) section.hidden = section.dataset.mode !== mode;
  $("topics").hidden = !["questions", "cards"].includes(mode);
  run(modes[mode]);
}

$("topics").onchange = () => {
  sessionStorage.topics = JSON.stringify(topics());
  run(async () => {
    turn = undefined;
    delete sessionStorage.reading;
    await (mode === "cards" ? nextCard() : nextQuestion());
  });
};

addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("[type=text]")) return;
  const button = all("[aria-keyshortcuts]:enabled").find((each) => each.offsetParent && each.ariaKeyShortcuts === event.key.toUpperCase());
  button?.onclick();
});

for (const box of all("#topics input")) box.checked = JSON.parse(sessionStorage.topics ?? "[]").includes(box.value);
addEventListener("hashchange", show);
show();
