// The list of a table's columns, where each can be left out or taken as categories, and the doubts that they leave.

import { $, tag } from "../common.js";

const KINDS = { number: "Numbers", date: "Dates", text: "Categories", boolean: "Yes or no" };
const MOST_LISTED = 100;
const MOST_DOUBTS = 3;

export class Columns {
  #columns = [];
  #chosen = { drop: new Set(), as_text: new Set() };

  /** `changed(field)` is called when the user sets one of `form`'s fields, or one of ours, from here. */
  constructor(form, changed) {
    this.form = form;
    this.changed = changed;
    $("find").addEventListener("input", () => this.#list());
  }

  reset(wanted) {
    this.#chosen = { drop: new Set(wanted.getAll("drop")), as_text: new Set(wanted.getAll("as_text")) };
    $("find").value = "";
    $("listing").open = true;
    this.show(null);
  }

  /** Our fields, as pairs for a query. */
  get fields() {
    const pairs = Object.entries(this.#chosen).flatMap(([field, names]) => [...names].sort().map((name) => [field, name]));
    return pairs.filter(([field, name]) => field !== "drop" || this.#dropped(name));
  }

  #dropped(name) {
    return this.#chosen.drop.has(name) && name !== this.form.elements.target.value;
  }

  named(name) {
    return this.#columns.find((column) => column.name === name);
  }

  /** The columns that stop the table being read. */
  get doubtful() {
    return this.#columns.filter(({ name, doubt }) => doubt && !this.#dropped(name));
  }

  /** With null, nothing is shown. Choices about columns that the table no longer has are forgotten. */
  show(columns) {
    this.#columns = columns ?? [];
    const names = new Set(this.#columns.map(({ name }) => name));
    for (const chosen of columns ? Object.values(this.#chosen) : []) {
      for (const name of chosen) if (!names.has(name)) chosen.delete(name);
    }
    $("listing").hidden = !columns;
    $("find").hidden = names.size <= MOST_LISTED;
    if ($("find").hidden) $("find").value = "";
    $("find").placeholder = `${MOST_LISTED} are listed. Find any by name`;
    this.redraw();
  }

  redraw() {
    this.#list();
    this.#doubts();
  }

  #set(field, name, on) {
    this.#chosen[field][on ? "add" : "delete"](name);
    this.#doubts();
    this.changed(field);
  }

  #list() {
    const body = $("columns").tBodies[0];
    const focused = body.contains(document.activeElement) && document.activeElement.ariaLabel;
    const sought = $("find").value.toLowerCase();
    const found = this.#columns.filter(({ name }) => name.toLowerCase().includes(sought));
    // However far down it lies, a column that the user has changed stays in sight.
    const changed = new Set(this.fields.map(([, name]) => name));
    const listed = found.filter(({ name }, place) => place < MOST_LISTED || changed.has(name));
    body.replaceChildren(...listed.map((column) => this.#row(column)));
    [...body.querySelectorAll("input, select")].find((control) => control.ariaLabel === focused)?.focus();
  }

  #row({ name, kind, gaps, values, doubt }) {
    const retyped = this.#chosen.as_text.has(name);
    let type = KINDS.text;
    if (kind !== "text" || retyped || doubt) {
      const found = doubt ? "In doubt" : retyped ? "Work it out" : KINDS[kind];
      type = tag("select", { ariaLabel: `Type of ${name}` }, new Option(found, ""), new Option(KINDS.text, "text", false, retyped));
      type.addEventListener("change", () => this.#set("as_text", name, type.value));
    }
    const out = tag("input", { type: "checkbox", ariaLabel: `Leave out ${name}`, checked: this.#dropped(name) });
    out.disabled = name === this.form.elements.target.value;
    out.addEventListener("change", () => this.#set("drop", name, out.checked));
    return tag(
      "tr",
      { className: doubt ? "doubtful" : "" },
      tag("th", { scope: "row" }, name),
      tag("td", {}, type),
      tag("td", { className: "count" }, gaps.toLocaleString("en")),
      tag("td", { className: "values" }, values),
      tag("td", { className: "out" }, tag("label", {}, out)),
    );
  }

  #doubts() {
    const { doubtful } = this;
    const shown = doubtful.slice(0, MOST_DOUBTS).map(({ name, doubt, ways }) => {
      const out = name === this.form.elements.target.value ? [] : [{ field: "drop", label: "Leave the column out" }];
      const buttons = [...ways, ...out].map((way) =>
        tag("button", { type: "button", onclick: () => this.#settle(name, way) }, way.label),
      );
      return tag("div", { className: "problem", role: "alert" }, tag("p", {}, doubt), ...buttons);
    });
    const more = doubtful.length - shown.length;
    if (more) shown.push(tag("p", { className: "more" }, `Columns in doubt after these: ${more.toLocaleString("en")}.`));
    $("doubts").replaceChildren(...shown);
  }

  #settle(name, { field, value }) {
    if (field in this.#chosen) {
      this.#set(field, name, true);
      return this.#list();
    }
    const input = this.form.elements[field];
    if (Array.isArray(value)) {
      const quoted = value.map((word) => `"${word.replaceAll('"', '""')}"`);
      input.value = [input.value, ...quoted].filter(Boolean).join(", ");
    } else {
      input.value = { true: "True", false: "False" }[value] ?? value;
    }
    input.closest("details").open = true;
    this.changed(field);
  }
}
